"""A language model at work, with no hands but the coordinator's."""
