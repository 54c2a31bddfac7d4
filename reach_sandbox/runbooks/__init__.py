"""Steps that run in order or in parallel, survive a crash, and roll back."""
