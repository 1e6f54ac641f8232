"""HTTP routes, MCP tools and the viewer. They hold no logic of their own."""
