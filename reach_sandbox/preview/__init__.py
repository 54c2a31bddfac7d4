"""Run on a copy-on-write view of the workspace, look at the changes, then apply or discard."""
