"""The MCP server: the commands as tools, and facts as resources. Only this package imports the SDK."""
