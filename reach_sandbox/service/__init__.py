"""The resident coordinator, and the duties that it tends."""
