"""What an agent starts and waits for: the hook and the MCP bridge. Standard library only."""

VERSION = "0.1.0"
