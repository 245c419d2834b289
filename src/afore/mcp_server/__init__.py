"""The MCP front end: reads a tool call, runs one action, and returns its text."""
