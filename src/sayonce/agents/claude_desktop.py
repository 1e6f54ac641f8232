"""Claude Desktop. It has no hooks, so all goes through MCP."""

from pathlib import Path

from sayonce.agents import places
from sayonce.agents.base import Agent


def _folder() -> Path:
    return places.application_data() / "Claude"


AGENT = Agent(name="claude-desktop", title="Claude Desktop", folder=_folder, hears=frozenset())
