"""The doors that HTTP opens: routes, MCP tools and the viewer. They hold no logic of their own."""
