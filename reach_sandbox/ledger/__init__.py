"""SQLite: every decision and result, and the keys that make a job run at most once."""
