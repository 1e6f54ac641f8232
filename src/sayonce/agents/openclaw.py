"""OpenClaw. Our plugin for it sends payloads in the common form."""

from sayonce.agents.base import Agent
from sayonce.model import Moment

AGENT = Agent(
    name="openclaw",
    title="OpenClaw",
    hears=frozenset(Moment) - {Moment.AFTER_TOOL},
    hears_before_tool=False,
)
