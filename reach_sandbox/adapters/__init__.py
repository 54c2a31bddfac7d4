"""Commands with names and typed parameters, for programs and models to call."""
