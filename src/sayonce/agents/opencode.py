"""OpenCode. Our plugin for it sends payloads in the common form."""

from pathlib import Path

from sayonce.agents import places
from sayonce.agents.base import Agent


def _human_words(prompt: str) -> str:
    """`opencode run` puts an argument that has spaces in quotes, and escapes the quotes inside."""
    words = prompt.strip()
    inner = words[1:-1]
    quoted = words.startswith('"') and words.endswith('"') and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if quoted else words


def _folder() -> Path:
    return places.xdg_config() / "opencode"


AGENT = Agent(
    name="opencode", title="OpenCode", folder=_folder, human_words=_human_words, hears_before_tool=False
)
