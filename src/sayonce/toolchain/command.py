"""A simple command of a shell line, and what the line tells of its input and output."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from sayonce.toolchain.options import split

# What a line cannot tell keeps its `$`. These stand for places and names that the caller may know.
START, ROOT, UNKNOWN = "$PWD", "$CLAUDE_PROJECT_DIR", "$()"
_LONGEST_PIPE = 10


@dataclass(slots=True)
class Command:
    words: list[str] = field(default_factory=list)
    folder: str = START
    reads: list[str] = field(default_factory=list)  # The files of its redirections.
    writes: list[str] = field(default_factory=list)
    document: str = ""  # Its here-document or here-string.
    ended_by: str = ""  # The operator after it, such as "&&" or "|".
    piped_from: Command | None = field(default=None, repr=False, compare=False)
    substituted: Command | None = field(default=None, repr=False, compare=False)  # Of its last `$(...)`.
    launched: bool = False  # By `uv run`, `npx`, `python -m` or the like.


def text_into(command: Command) -> str:
    """Return the standard input of a command, as far as the line spells it out."""
    source = pipe_source(command, ("cat", "tee"))
    return command.document or (text_from(source) if source else "")


def pipe_source(command: Command, filters: tuple[str, ...]) -> Command | None:
    """Return the command whose output is piped into this one, through any of these filters."""
    source = command.piped_from
    for _ in range(_LONGEST_PIPE):
        if source and source.piped_from and source.words and source.words[0] in filters:
            source = source.piped_from
    return source


def files_into(command: Command) -> list[str]:
    """Return the paths or patterns under which lie the names that are piped into a command."""
    source = pipe_source(command, ("head", "tail", "sort", "uniq"))
    return files_listed(source) if source else []


def text_from(command: Command) -> str:
    """Return the output of a command, as far as the line spells it out."""
    match command.words:
        case ["echo" | "printf", *words]:
            return " ".join(word for word in words if not re.fullmatch(r"-[neE]+|%s(\\n)?", word)).replace(
                "\\n", "\n"
            )
        case ["cat"] | ["cat", "-"] | ["tee", *_]:
            return command.document
    return ""


def files_listed(command: Command) -> list[str]:
    """Return the paths or patterns under which lie the names that a command prints."""
    match command.words:
        case ["find", *words]:
            roots = list(takewhile(lambda word: not word.startswith(("-", "!", "(")), words)) or ["."]
            tests = list(takewhile(lambda word: word not in ("-not", "!"), words))
            tests = tests[tests.index("-prune") :] if "-prune" in tests else tests
            names = [name for test, name in pairwise(tests) if test in ("-name", "-iname", "-path")]
            return [f"{root}/{name}" for root in roots[:20] for name in names[:20] or [UNKNOWN]]
        case ["ls", *words] | ["git", "ls-files", *words]:
            return [word for word in words if not word.startswith("-")]
        case ["grep" | "rg" as program, *words]:
            return [f"{place}/{UNKNOWN}" for place in split(program, words)[0][1:]]
    return text_from(command).split()
