"""OpenCode. Our plugin for it sends payloads in the common form."""

from pathlib import Path

from sayonce.agents import places
from sayonce.agents.base import Agent
from sayonce.agents.wiring import SERVER, Launchers, OwnFile, Purpose, Setting, SharedFile, Wiring

_SEED = '{\n  "$schema": "https://opencode.ai/config.json"\n}\n'  # OpenCode would add this itself.


def _human_words(prompt: str) -> str:
    """`opencode run` puts an argument that has spaces in quotes, and escapes the quotes inside."""
    words = prompt.strip()
    inner = words[1:-1]
    quoted = words.startswith('"') and words.endswith('"') and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if quoted else words


def _folder() -> Path:
    return places.xdg_config() / "opencode"


def _wiring(launchers: Launchers) -> Wiring:
    with_comments = _folder() / "opencode.jsonc"
    settings = with_comments if with_comments.exists() else _folder() / "opencode.json"
    server = Setting(Purpose.MCP, ("mcp", SERVER), {"type": "local", "command": launchers.bridge_arguments()})
    return [
        OwnFile(_folder() / "plugins" / "sayonce.js", launchers.plugin(AGENT.name)),
        SharedFile(settings, (server,), relaxed=True, seed=_SEED),
    ]


AGENT = Agent(
    name="opencode",
    title="OpenCode",
    folder=_folder,
    programs=("opencode",),
    wiring=_wiring,
    human_words=_human_words,
    hears_before_tool=False,
)
