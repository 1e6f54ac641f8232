"""Tell whether a path lies in an excluded place. The hook asks too, so nothing excluded is spooled.

A place is known by a digest of its path, so that one which was deleted leaves no name behind.
"""

import contextlib
import hashlib
import os
import re
import sys
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from sayonce.edge import paths
from sayonce.edge.surrogates import valid_name

WITHHELD = "withheld"  # The name of a tool call of which nothing else is kept.
_TOOL_INPUT = ("tool_input", "tool_info", "command", "file_path")
_TRACE = ("hook_event_name", "session_id", "conversation_id", "tool_use_id", "cwd", "agent_id")
_READ_BY_HOOK, _MOST_STRINGS = 20_000, 200  # The daemon looks at all of it.
_WORD = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|((?:\\ |[^\s"'`;|&<>()=,])+)""")
_PATH_IN_OUTPUT = re.compile(r"""[^\s"'`:;,()<>\[\]=]+""")
_HOME = re.compile(r"^\$(?:HOME\b|\{HOME\})")
_LONGEST_PATH = 1_000
_MOST_FOLDER_CHANGES = 8


def mark(name: str) -> str:
    """Return the digest of a path, or of another key of a project."""
    folded = name.casefold() if sys.platform in ("darwin", "win32") else name
    return hashlib.sha256(folded.encode("utf-8", "replace")).hexdigest()[:32]


def marks_around(places: Iterable[str]) -> set[str]:
    """Return the marks of these paths and of all above them, also through links and worktrees."""
    seen: set[str] = set()
    due = [
        spelling(valid_name(place.replace("\0", "")))
        for place in filter(None, places)
        for spelling in (os.path.abspath, os.path.realpath)
    ]
    while due:
        if (level := due.pop()) not in seen:
            seen.add(level)
            due.append(os.path.dirname(level))
            with contextlib.suppress(OSError, ValueError):
                due += _git_folder_of(level)
    return set(map(mark, seen))


def named_in_command(command: str, cwd: str) -> set[str]:
    """Return each word as a path, from each folder that the command may have been in."""
    words = _words(command)
    words += [inner for word in words if " " in word for inner in _words(word)]  # As in `sh -c "…"`.
    folders = [cwd]
    for before, word in pairwise(words):
        if before in ("cd", "pushd", "-C") and len(folders) <= _MOST_FOLDER_CHANGES:
            folders.append(os.path.join(folders[-1], word))
    named = {(os.path.join(folder, word), "/" in word) for folder in folders for word in set(words)}
    return {path for path, is_path in named if is_path or os.path.lexists(path)}


def named_in_output(output: str, cwd: str) -> set[str]:
    """Return the folders of the files that a search, a listing or a diff printed."""
    starts = (line.partition(":")[0] for line in output.splitlines())  # A path there may hold spaces.
    words = {*_PATH_IN_OUTPUT.findall(output), *starts}
    found = {word.rpartition("/")[0] for word in words if "/" in word and len(word) <= _LONGEST_PATH}
    found |= {path[2:] for path in found if path.startswith(("a/", "b/"))}
    return {os.path.join(cwd, os.path.expanduser(path.replace("\0", ""))) for path in found if path}


def screened(home: str, cwd: str, payload: dict[str, Any]) -> dict[str, Any] | None:
    """Return as much of a hook's payload as may wait in the spool."""
    if not (excluded := excluded_marks(home)):
        return payload
    cwd = os.path.join(cwd, *_strings(payload.get("cwd")))
    named = {cwd, *_strings(payload.get("workspace_roots"))}
    for text in _strings([payload.get(name) for name in _TOOL_INPUT]):
        named |= {os.path.join(cwd, text[:_LONGEST_PATH]), *named_in_command(text[:_READ_BY_HOOK], cwd)}
    for text in _strings([payload.get("tool_response"), payload.get("tool_result")]):
        named |= named_in_output(text[:_READ_BY_HOOK], cwd)
    if excluded.isdisjoint(marks_around(named)):
        return payload
    trace = {name: value for name, value in payload.items() if name in _TRACE}
    return trace | {"tool_name": WITHHELD} if "tool_name" in payload else None


def excluded_marks(home: str) -> set[str]:
    """Return the marks of the excluded places, as the daemon last wrote them."""
    try:
        with open(os.path.join(home, paths.EXCLUDED), encoding="ascii", errors="replace") as file:
            return set(file.read().split())
    except FileNotFoundError:
        return set()


def disable_session(home: str, session: str) -> None:
    """Note that this session runs with SAYONCE_DISABLED, so that its transcript is not read either."""
    folder = paths.private_folder(home, paths.DISABLED_SESSIONS)
    os.close(paths.owner_only(os.path.join(folder, mark(session)), os.O_CREAT | os.O_WRONLY))


def is_session_disabled(home: str, session: str) -> bool:
    return os.path.exists(os.path.join(home, paths.DISABLED_SESSIONS, mark(session)))


def _strings(value: object) -> list[str]:
    found: list[str] = []
    due = [value]
    while due and len(found) < _MOST_STRINGS:
        match due.pop():
            case str(text):
                found.append(text)
            case dict(inner):
                due += inner.values()
            case list(inner):
                due += inner
    return found


def _words(command: str) -> list[str]:
    words = ("".join(parts).replace("\\ ", " ").replace("\0", "") for parts in _WORD.findall(command))
    return [os.path.expanduser(_HOME.sub("~", word)) for word in words if 0 < len(word) <= _LONGEST_PATH]


def _git_folder_of(folder: str) -> list[str]:
    """Return where a worktree or a submodule keeps its repository."""
    if not os.path.isfile(marker := os.path.join(folder, ".git")):
        return []
    with open(marker, "rb") as file:
        target = os.fsdecode(file.readline(4_096)).removeprefix("gitdir:").strip()
    return [os.path.realpath(os.path.join(folder, target))]
