"""Other programs' protocols: MCP, and the hooks of coding agents."""
