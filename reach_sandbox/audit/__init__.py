"""What a policy lets through, and what an edit changes. Nothing here runs a command."""
