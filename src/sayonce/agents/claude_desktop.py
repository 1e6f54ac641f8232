"""Claude Desktop. It has no hooks, so all goes through MCP."""

from sayonce.agents.base import Agent

AGENT = Agent(name="claude-desktop", title="Claude Desktop", hears=frozenset())
