"""Run commands through policy, in a warm sandbox, at most once."""
