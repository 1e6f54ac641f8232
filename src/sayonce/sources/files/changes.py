"""Find what someone changed between two snapshots, leaving out what git did, and word it as events."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sayonce import git
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest.sanitise import MAX_FILES
from sayonce.model import Channel, Event, EventKind, Kind, Memory, Origin
from sayonce.sources.files.snapshot import Snapshot
from sayonce.store import calls
from sayonce.strings import digest

_STALE_LOCK_SECONDS = 30.0
_CLOCK_SLACK = 2.0  # File times are coarser than the clock.
_UNDER_WAY = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_MOST_NAMED = 12
_SAME_EDIT_SECONDS = 60.0
_MODULES = {"added": "New module", "removed": "Deleted module", "moved": "Moved module"}


@dataclass(frozen=True, slots=True, kw_only=True)
class TreeChange:
    what: Literal["added", "removed", "moved", "changed"]
    path: str
    time: float
    dependency: str = ""  # Empty if it is about the module at `path`.
    before: str = ""  # The old version, or the old path.
    after: str = ""


def git_is_writing(root: Path) -> bool:
    try:
        return time.time() - (git.git_dir(root) / "index.lock").stat().st_mtime < _STALE_LOCK_SECONDS
    except OSError:
        return False


def _is_under_way(root: Path) -> bool:
    """Return whether a rebase, merge, cherry-pick or revert has stopped halfway."""
    own = git.git_dir(root)
    if any((own / name).exists() for name in _UNDER_WAY):
        return True
    in_tables = ("CHERRY_PICK_HEAD", "REVERT_HEAD") if (own / "reftable").is_dir() else ()
    return any(git.ask(root, "rev-parse", "--quiet", "--verify", name) for name in in_tables)


def between(root: Path, old: Snapshot, new: Snapshot) -> list[TreeChange]:
    if old.stash != new.stash or _is_under_way(root):
        return []
    switched = _switched(root, old.head, new.head)

    def is_edit(path: str) -> bool:
        """Return whether the file itself changed, and not only what .gitignore says of it."""
        recent = changed_at(root, path) >= old.time - _CLOCK_SLACK
        there = path in new.modules or path in new.manifests
        return path not in switched and (recent if there else not os.path.lexists(root / path))

    added, removed = (sorted(filter(is_edit, a.modules - b.modules)) for a, b in ((new, old), (old, new)))
    changes = _module_changes(root, added, removed)
    for path in sorted(old.manifests.keys() | new.manifests.keys()):
        before, after = old.manifests.get(path, {}), new.manifests.get(path, {})
        if before is not None and after is not None and before != after and is_edit(path):
            changes += _dependency_changes(path, changed_at(root, path), before, after)
    return changes


def changed_at(root: Path, path: str) -> float:
    """Return when a path was changed, or if it is gone, its nearest folder that remains."""
    for level in (root / path, *(root / path).parents):
        try:
            status = level.lstat()
        except OSError:
            continue
        return min(time.time(), max(status.st_mtime, status.st_ctime))
    return time.time()


def _switched(root: Path, old_head: str, new_head: str) -> set[str]:
    """Return the paths that a checkout, pull, merge or reset changed. A commit changes no file."""
    if old_head == new_head or not (old_head and new_head):
        return set()
    for entry in (git.ask(root, "log", "--walk-reflogs", "-50", "--format=%H %gs") or "").splitlines():
        name, _, action = entry.partition(" ")
        if name == old_head:
            return set()
        if not action.startswith("commit") or action.startswith("commit (merge)"):
            break
    return set((git.ask(root, "diff-tree", "-r", "-z", "--name-only", old_head, new_head) or "").split("\0"))


def _module_changes(root: Path, added: list[str], removed: list[str]) -> list[TreeChange]:
    names = Counter(map(os.path.basename, removed))
    origins = {os.path.basename(path): path for path in removed if names[os.path.basename(path)] == 1}
    changes = []
    for path in added:
        origin = origins.pop(os.path.basename(path), "")
        when = changed_at(root, path)
        changes.append(TreeChange(what="moved" if origin else "added", path=path, time=when, before=origin))
    moved = {change.before for change in changes}
    gone = (path for path in removed if path not in moved)
    return changes + [TreeChange(what="removed", path=path, time=changed_at(root, path)) for path in gone]


def _dependency_changes(
    path: str, when: float, before: dict[str, str], after: dict[str, str]
) -> list[TreeChange]:
    return [
        TreeChange(
            what="added" if name not in before else "removed" if name not in after else "changed",
            path=path,
            time=when,
            dependency=name,
            before=before.get(name, ""),
            after=after.get(name, ""),
        )
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name)
    ]


def events(project_id: str, root: Path, changes: Sequence[TreeChange]) -> list[Event]:
    """Return an event for each manifest, and one for each way in which modules changed."""
    groups: dict[str, list[TreeChange]] = defaultdict(list)
    for change in changes:
        groups[change.path if change.dependency else change.what].append(change)
    return [_event(project_id, root, group) for group in groups.values()]


def draft(ctx: LocalContext, event: Event) -> Memory | None:
    """Return the event's memory, or None for modules that an agent's own edit made."""
    files, topic = event.details.get("files"), event.details.get("topic")
    if not files:
        return None
    window = (event.time - _SAME_EDIT_SECONDS, event.time + _SAME_EDIT_SECONDS)
    edits = calls.editing(ctx.store, event.project_id or "", files, *window)
    if topic == "added" and {file for edit in edits if edit.tool for file in edit.tool.files} >= set(files):
        return None
    return Memory(
        uid=digest("file", event.key),
        kind=Kind.OBSERVATION,
        origin=Origin.TOOL,
        text=event.text,
        tags=("change", "dependency" if topic == "dependency" else "module"),
        files=tuple(files),
        project_id=event.project_id,
        sources=(event.id,),
        time=event.time,
        details={"type": "change"},
    )


def _event(project_id: str, root: Path, group: list[TreeChange]) -> Event:
    first, time = group[0], max(change.time for change in group)
    named = ", ".join(map(_describe, group[:_MOST_NAMED]))
    if len(group) > _MOST_NAMED:
        named += f" and {len(group) - _MOST_NAMED} more"
    plural = "s" if len(group) > 1 else ""
    opening = f"Dependencies in {first.path}:" if first.dependency else _MODULES[first.what] + plural
    return Event(
        key=f"file:{digest(root, time, opening, named)}",
        kind=EventKind.FILE,
        channel=Channel.FILES,
        time=time,
        text=f"{opening} {named}",
        project_id=project_id,
        details={
            "topic": "dependency" if first.dependency else first.what,
            "files": list(dict.fromkeys(change.path for change in group))[:MAX_FILES],
        },
    )


def _describe(change: TreeChange) -> str:
    if not change.dependency:
        return f"{change.before} to {change.path}" if change.before else change.path
    if change.what == "changed":
        return f"changed {change.dependency} from {change.before or 'any'} to {change.after or 'any'}"
    return f"{change.what} {change.dependency} {change.after or change.before}".rstrip()
