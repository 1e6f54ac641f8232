"""Find transcripts, and tell those that came before sayonce from those that are news."""

import glob
import json
import os
import re
import stat
from collections import deque
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sayonce.agents import AGENTS, claude_code
from sayonce.agents.shapes import mapping
from sayonce.memory.context import LocalContext
from sayonce.model import Event
from sayonce.sources.transcripts import lines
from sayonce.strings import digest

_FOLDERS = "transcripts:folders"
_CHOICE = "transcripts:choice"
_OLD = "transcripts:old:"
_LIKE_A_TRANSCRIPT = re.compile(r"^(?:rollout|session)-|\.jsonl\.")
_UNKNOWN_FORMAT = "is in a format that this version does not know"
_TAIL_BYTES = 64 << 10
_TIMESTAMP = re.compile(rb'"timestamp": ?"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)')


@dataclass(frozen=True, slots=True)
class TranscriptFile:
    agent: str
    path: str
    status: os.stat_result
    is_linked: bool = False  # It lies below a symlink.


def note_folders(ctx: LocalContext, folders: Mapping[str, str]) -> None:
    """Look in these from now on, whatever environment a later daemon has. What they hold is history."""
    for agent, folder in folders.items():
        if agent in AGENTS and [agent, folder] not in ctx.store.state.get(_FOLDERS, []):
            old = [found for found in _within(agent, folder, {}) if _began_before(found, ctx.installed_at)]
            with ctx.store.write():
                for found in old:
                    ctx.store.state.set(_old_key(found), True)
                if [agent, folder] not in (known := ctx.store.state.get(_FOLDERS, [])):
                    ctx.store.state.set(_FOLDERS, [*known, [agent, folder]])


def folders_of(ctx: LocalContext, agent: str) -> list[str]:
    return [folder for name, folder in ctx.store.state.get(_FOLDERS, []) if name == agent]


def find(
    ctx: LocalContext, left_out: dict[str, str] | None = None, *, but: Container[str] = ()
) -> Iterator[TranscriptFile]:
    """Yield the transcripts of all agents `but` these. `left_out` gets each path passed over, and why."""
    for agent, folder in ctx.store.state.get(_FOLDERS, []):
        if agent not in but:
            yield from _within(agent, folder, {} if left_out is None else left_out)


def unchosen_agents(ctx: LocalContext, wired: Sequence[str]) -> list[str]:
    """Return the agents that were on this machine, and were left unwired, when the user last chose."""
    choice = ctx.store.state.get(_CHOICE, {"wired": [], "unchosen": []})
    if wired and list(wired) != choice["wired"]:
        present = {agent for agent, folder in ctx.store.state.get(_FOLDERS, []) if os.path.isdir(folder)}
        ctx.store.state.set(_CHOICE, choice := {"wired": wired, "unchosen": sorted(present - set(wired))})
    return list(choice["unchosen"])


def is_old(ctx: LocalContext, found: TranscriptFile) -> bool:
    """Return whether it may hold history, which is left to a backfill."""
    return (
        found.is_linked or found.path.endswith(lines.COMPRESSED) or bool(ctx.store.state.get(_old_key(found)))
    )


def cause_of(error: OSError) -> str:
    return f"cannot be read ({error.strerror})"


def is_switched_off(event: Event, home: Path) -> bool:
    """Return whether this is a program's helper session, or its settings set SAYONCE_DISABLED."""
    folder = Path(event.cwd)
    if folder.is_relative_to(home) or folder.parts[-2:] == (".claude-mem", "observer-sessions"):
        return True
    if event.agent != claude_code.AGENT.name:
        return False
    levels = (level / ".claude" for level in (folder, *folder.parents) if level != Path.home())
    files = [level / name for level in levels for name in ("settings.local.json", "settings.json")]
    for file in (*files, claude_code.AGENT.folder() / "settings.json"):
        with suppress(OSError, ValueError, RecursionError):
            environment = mapping(mapping(json.loads(file.read_bytes())).get("env"))
            if "SAYONCE_DISABLED" in environment:
                return str(environment["SAYONCE_DISABLED"]) not in ("", "0")
    return False


def _old_key(found: TranscriptFile) -> str:
    # By name, since Codex moves a session to another folder when it is archived. Copilot's all have one name.
    name = os.path.basename(found.path).removesuffix(lines.COMPRESSED)
    is_shared = any(name in endings for _, endings in AGENTS[found.agent].transcripts)
    return _OLD + digest(found.agent, found.path if is_shared else name)


def _began_before(found: TranscriptFile, installed_at: float) -> bool:
    """Return whether the transcript predates the install, or was under way during it."""
    if found.status.st_mtime < installed_at:
        return True
    try:
        with open(found.path, "rb") as file:
            file.seek(max(0, found.status.st_size - _TAIL_BYTES))
            times = _TIMESTAMP.findall(file.read(_TAIL_BYTES))
    except OSError:
        return False
    installed = datetime.fromtimestamp(installed_at, UTC).strftime("%Y-%m-%dT%H:%M:%S").encode()
    return any(time >= installed for time in times)


def _within(agent: str, folder: str, left_out: dict[str, str]) -> Iterator[TranscriptFile]:
    for subfolders, endings in AGENTS[agent].transcripts:
        for top in glob.glob(subfolders, root_dir=folder):
            for entry, is_linked in _files_below(os.path.join(folder, top), left_out):
                if entry.name.endswith(endings):
                    yield TranscriptFile(agent, entry.path, entry.stat(), is_linked)
                elif _LIKE_A_TRANSCRIPT.search(entry.name):
                    left_out[entry.path] = _UNKNOWN_FORMAT


def _files_below(top: str, left_out: dict[str, str]) -> Iterator[tuple[os.DirEntry[str], bool]]:
    """Yield each file, and whether a symlink led there. No folder is entered twice."""
    folders, seen = deque([(top, False)]), set()
    while folders:
        folder, is_linked = folders.popleft()
        entries = []
        with _noting(folder, left_out):
            status = os.stat(folder)
            if (identity := (status.st_dev, status.st_ino)) not in seen:
                seen.add(identity)
                entries = list(os.scandir(folder))
        for entry in entries:
            with _noting(entry.path, left_out):
                if entry.is_dir() and entry.is_symlink():
                    folders.append((entry.path, True))  # Last, so that a folder keeps its own name.
                elif entry.is_dir():
                    folders.appendleft((entry.path, is_linked))
                elif stat.S_ISREG(entry.stat().st_mode):
                    yield entry, is_linked


@contextmanager
def _noting(path: str, left_out: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if os.path.lexists(path):  # Else it was deleted just now.
            left_out[path] = cause_of(error)
