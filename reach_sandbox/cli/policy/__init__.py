"""`reach policy`"""
