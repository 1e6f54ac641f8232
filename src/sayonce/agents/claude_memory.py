"""Claude Code's own memory: a folder for each project, one fact a file, and an index of them."""

import re
from pathlib import Path

from sayonce.agents import AGENTS

INDEX = "MEMORY.md"
OUR_PREFIX = "sayonce-"
IMPORTED_TAG = "claude-memory"
INDEX_LINE = re.compile(r"\s*[-*] \[.*?\]\(([^()]+\.md)\).*")


def projects_folder() -> Path:
    return AGENTS["claude-code"].folder() / "projects"


def slug(path: str) -> str:
    """As JavaScript replaces them, a character beyond the basic plane makes two dashes."""
    return re.sub("[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", path)


def is_ours(text: str) -> bool:
    """By its front matter."""
    return "source: sayonce" in map(str.strip, text.partition("\n---")[0].splitlines())
