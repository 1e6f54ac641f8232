"""Keep hook events on disk, redacted, while the daemon cannot take them.

The daemon removes a file only after storing its event, and knows an event by its id. So a crash can
cause a second replay, but neither a loss nor a double.
"""

import contextlib
import json
import os
import re
import time
from typing import Any

from sayonce.edge import paths, places
from sayonce.edge.files import decode, write_atomically
from sayonce.edge.gate import clean_payload

_WATCHED_AGENTS = ("claude-code", "codex", "gemini")
_WATCHER_OFF = r"(?m)^[^#\n]*transcripts\s*=\s*false"
_ABOUT_PRIVACY = r"(?im)^(?:[^\S\n]|[\[\"'])*[\w.]*(?:priv|pat+e?r?n)"  # A key or table, even if misspelt.
_PATTERNS_KEY = r"(?m)^[^\S\n]*(?:privacy\.)?patterns\s*="
_GAP_TOLD_SECONDS = 86_400
MAX_EVENTS, MAX_BYTES = 20_000, 200_000_000


def put(home: str, fields: dict[str, str], payload: dict[str, Any]) -> None:
    """Write an event to the spool. Raises ValueError while the user's patterns cannot be read."""
    if (allowed := places.screened(home, fields.get("cwd", ""), payload)) is None:
        return
    entry = {"fields": fields, "payload": clean_payload(allowed, _users_patterns(home))}
    name = f"{time.time_ns():020}-{fields['id']}.json"
    write_atomically(os.path.join(paths.private_folder(home, paths.SPOOL), name), json.dumps(entry).encode())


def waiting(home: str) -> list[str]:
    """Return the spooled files, oldest first."""
    folder = os.path.join(home, paths.SPOOL)
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".json")]
    except OSError:
        return []


def is_full(home: str) -> bool:
    size = 0
    with contextlib.suppress(OSError), os.scandir(os.path.join(home, paths.SPOOL)) as entries:
        for count, entry in enumerate(entries, 1):
            size += entry.stat().st_size
            if count >= MAX_EVENTS or size >= MAX_BYTES:
                return True
    return False


def read(path: str) -> tuple[dict[str, str], dict[str, Any]]:
    """Raises ValueError for a damaged file."""
    with open(path, "rb") as file:
        match json.load(file):
            case {"fields": {"id": str(), "agent": str(), "time": str()} as fields, "payload": dict(payload)}:
                return dict(fields), payload
    raise ValueError("not a spooled event")


def set_aside(home: str, path: str) -> None:
    folder = paths.private_folder(home, paths.SPOOL, paths.UNREADABLE)
    os.replace(path, os.path.join(folder, os.path.basename(path)))


def note_gap(home: str, fields: dict[str, str], payload: dict[str, Any]) -> bool:
    """Note that an event is on no disk, unless a transcript has it. Returns whether the note is new."""
    if not is_in_transcript(home, fields, payload):
        with contextlib.suppress(OSError):
            is_new = not gap(home)
            write_atomically(os.path.join(home, paths.GAP), b"")
            return is_new
    return False


def gap(home: str) -> str:
    """Return the warning about events that could not be kept, for a day after the last of them."""
    with contextlib.suppress(OSError):
        if time.time() - (last := os.stat(os.path.join(home, paths.GAP)).st_mtime) < _GAP_TOLD_SECONDS:
            return (
                f"Some events up to {time.strftime('%Y-%m-%d %H:%M', time.localtime(last))} were lost, since "
                "privacy.patterns could not be read or the disk was full. Say any rule of that time again."
            )
    return ""


def is_in_transcript(home: str, fields: dict[str, str], payload: dict[str, Any]) -> bool:
    """Return whether the transcript watcher will read this event, so that the spool may leave it out."""
    if fields["agent"] not in _WATCHED_AGENTS or not os.path.isfile(str(payload.get("transcript_path"))):
        return False
    with contextlib.suppress(ValueError):
        return not re.search(_WATCHER_OFF, _settings(home))
    return False


def _settings(home: str) -> str:
    try:
        with open(os.path.join(home, paths.CONFIG), "rb") as file:
            return decode(file.read())
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ValueError(error) from error


def _users_patterns(home: str) -> list[str]:
    """Return `privacy.patterns`, also from a file that has a mistake elsewhere."""
    text = _settings(home)
    if not re.search(_ABOUT_PRIVACY, text):
        return []
    import tomllib

    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        settings = {"privacy": _patterns_alone(text)}
    match settings.get("privacy"):
        case {"patterns": list(patterns)}:
            try:
                return [re.compile(pattern).pattern for pattern in patterns]
            except (TypeError, re.error) as error:
                raise ValueError(error) from error
        case {} as privacy if not privacy:
            return []
    raise ValueError("no list of patterns")


def _patterns_alone(text: str) -> dict[str, Any]:
    """Parse the one assignment to `patterns` by itself. Raises ValueError if the mistake may be in it."""
    import tomllib

    _, rest = re.split(_PATTERNS_KEY, text)
    lines = rest.splitlines()
    for end in range(1, len(lines) + 1):
        with contextlib.suppress(tomllib.TOMLDecodeError):
            found = tomllib.loads("patterns =" + "\n".join(lines[:end]))
            if not re.match(r"\s*[\"'\]]", "\n".join(lines[end:])):  # Or the list was closed too early.
                return found
    raise ValueError("the patterns cannot be read")
