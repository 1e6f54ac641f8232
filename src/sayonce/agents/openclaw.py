"""OpenClaw. Our plugin for it sends payloads in the common form."""

from pathlib import Path

from sayonce.agents import places
from sayonce.agents.base import Agent
from sayonce.model import Moment


def _folder() -> Path:
    return places.chosen("OPENCLAW_STATE_DIR", Path.home() / ".openclaw")


AGENT = Agent(
    name="openclaw",
    title="OpenClaw",
    folder=_folder,
    hears=frozenset(Moment) - {Moment.AFTER_TOOL},
    hears_before_tool=False,
)
