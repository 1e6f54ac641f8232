"""Notice that an instruction file has changed, in any checkout that is in use."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from sayonce import git
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest.gate import is_captured, is_open
from sayonce.memory.search.instructions import VIEWS
from sayonce.model import DAY, Memory, Project
from sayonce.sources.instructions import lines
from sayonce.sources.instructions.files import Files, folders_down_to, nested_folders, stamp
from sayonce.strings import digest

_CURSORS = "instruction_files:"  # By root, as the views are.
_IN_USE = 7 * DAY  # A checkout that has rested longer is looked at when a session starts in it.
_BYTES_AT_ONCE = 16_000  # A starting session waits for no more than this to be read.
_LOCK_SECONDS = 0.2
_USER = Project(id="", name="")


class _Cursor(TypedDict):
    """All that a reading depends on, but for the files themselves."""

    project: str | None
    folders: list[str]
    is_on: bool
    exclusions: str


@dataclass(frozen=True, slots=True)
class _Place:
    root: Path | None  # None for the user's own files.
    project: Project | None

    @property
    def key(self) -> str:
        return str(self.root or "")


class InstructionWatcher:
    def __init__(self, ctx: LocalContext) -> None:
        self._ctx = ctx
        self._lock = threading.Lock()
        self._visited: dict[str, list[str]] = {}  # By root: the subfolders in which sessions began.
        self._tracked: dict[str, tuple[str, list[str]]] = {}  # By root: git's index, and its subfolders.
        self._compared: dict[str | None, object] = {}

    def catch_up(self, cwd: str, project: Project) -> None:
        """Read the files of a session that starts in this folder. Long ones are left to `step`."""
        ctx = self._ctx
        if not project.id or project.excluded:
            return
        root = ctx.projects.root_of(cwd, project)
        folders = {*self._visited.get(str(root), ()), *folders_down_to(root, Path(cwd).resolve())}
        self._visited[str(root)] = sorted(folders)
        if self._lock.acquire(timeout=_LOCK_SECONDS):
            try:
                for place in (_Place(None, None), _Place(root, project)):
                    self._follow(place, is_awaited=True)
                standing = ctx.standing.of(ctx.projects.scope(project))
                if standing is not self._compared.get(project.id) and self._is_small(standing):
                    lines.store_pairs(ctx, project, lambda: None)
            finally:
                self._lock.release()

    def step(self) -> None:
        ctx = self._ctx
        places = self._places()
        for place in places:
            if place.root and git.work_tree(place.root) == place.root:
                index = stamp(str(git.git_dir(place.root) / "index"))
                if index != self._tracked.get(place.key, ("", []))[0]:
                    self._tracked[place.key] = index, nested_folders(place.root)
            if self._is_behind(place):
                with self._lock:
                    self._follow(place, is_awaited=False)
        for project in dict.fromkeys(place.project for place in places):
            # The cache hands out the same list until a standing memory changes.
            standing = ctx.standing.of(ctx.projects.scope(project) if project else (None,))
            if standing is not self._compared.get(project_id := project.id if project else None):
                with self._lock:
                    lines.retire_unlisted(ctx, project_id, ctx.scheduler.yield_to_foreground)
                if project:
                    lines.store_pairs(ctx, project, ctx.scheduler.yield_to_foreground)
                self._compared[project_id] = standing

    def _places(self) -> list[_Place]:
        ctx = self._ctx
        used = {project.id: project for project in ctx.projects.in_use(ctx.now() - _IN_USE)}
        roots = {project.root or "": project for project in used.values()}
        for root, cursor in ctx.store.state.under(_CURSORS).items():
            if (project := ctx.store.projects.get(cursor["project"] or "")) and project.id in used:
                roots.setdefault(root, project)
        for root in self._visited.keys() - roots.keys():
            if (project := ctx.projects.at(root, register=False)).id and not project.excluded:
                roots[root] = project
        return [_Place(None, None), *(_Place(Path(root), project) for root, project in roots.items())]

    def _cursor(self, place: _Place) -> _Cursor:
        stored = self._ctx.store.state.get(_CURSORS + place.key, {}).get("folders", [])
        tracked = self._tracked.get(place.key, ("", []))[1]
        folders = {*stored, *tracked, *self._visited.get(place.key, ())}
        return {
            "project": place.project.id if place.project else None,
            "folders": sorted(folders) if place.root else [],
            "is_on": self._ctx.config.capture.instructions,
            "exclusions": digest(
                *((one.start, one.end) for one in self._ctx.projects.exclusions.current.periods)
            ),
        }

    def _is_behind(self, place: _Place) -> bool:
        stored = self._ctx.store.state.get(_CURSORS + place.key, {})
        stamps = stored.pop("stamps", {})
        return stored != self._cursor(place) or any(stamp(path) != known for path, known in stamps.items())

    def _follow(self, place: _Place, *, is_awaited: bool) -> None:
        """Bring the store up to date with one place, unless a hook would wait too long for that."""
        ctx, project = self._ctx, place.project
        if ctx.config.is_suspended or not (
            self._is_behind(place) and is_captured(ctx, project or _USER, ctx.now())
        ):
            return
        cursor = self._cursor(place)
        # At home, the "project's" files are the user's own.
        is_read = cursor["is_on"] and not (place.root and Path.home().resolve().is_relative_to(place.root))
        files = files_of(ctx, place.root, project, cursor["folders"]) if is_read else None
        found = files.found if files else []
        if is_awaited and (
            sum(file.size for file in found) > _BYTES_AT_ONCE or not ctx.store.db.frees_within(0.05)
        ):
            return
        if found or ctx.store.state.get(VIEWS + place.key):
            pause = (lambda: None) if is_awaited else ctx.scheduler.yield_to_foreground
            lines.store_view(ctx, place.key, project.id if project else None, found, pause)
            self._compared.clear()
        if place.root and not os.path.isdir(place.root):  # A worktree that was removed.
            ctx.store.state.delete(_CURSORS + place.key)
            self._visited.pop(place.key, None)
        else:
            ctx.store.state.set(_CURSORS + place.key, {**cursor, "stamps": files.stamps if files else {}})

    def _is_small(self, standing: Sequence[Memory]) -> bool:
        size = sum(len(memory.text) for memory in standing)
        return size <= _BYTES_AT_ONCE and self._ctx.store.db.frees_within(0.05)


def files_of(
    ctx: LocalContext, root: Path | None, project: Project | None, folders: Sequence[str] = ()
) -> Files:
    """Return the instruction files of a checkout or of the user, but none in an excluded place."""
    return Files(root, folders, is_open=lambda path: is_open(ctx, project or _USER, ctx.now(), [str(path)]))
