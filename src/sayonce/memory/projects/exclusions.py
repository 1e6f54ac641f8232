"""Keep the list of excluded places, and the projects that lie in them.

An excluded project has its flag and an open pause. Its places are its checkouts and all below them.
Three kinds of key belong here: "place" is one more folder of it, "covered" says that it is excluded
only for lying in another, and "deleted" is the mark of a folder or name that is no longer stored.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sayonce.config import Config
from sayonce.edge import paths, places
from sayonce.edge.files import write_atomically
from sayonce.edge.surrogates import valid_name
from sayonce.errors import SayonceError
from sayonce.memory.projects import repositories
from sayonce.memory.search.standing import StandingCache
from sayonce.model import Project
from sayonce.store import Store

PLACE, COVERED, DELETED = "place", "covered", "deleted"


@dataclass(frozen=True, slots=True)
class Period:
    """A time in which capture was off at these places. It has no end while they are excluded."""

    project_id: str
    marks: frozenset[str]
    start: float
    end: float | None


@dataclass(frozen=True, slots=True)
class Excluded:
    """The exclusions as they stood at one moment."""

    ids: frozenset[str] = frozenset()
    deleted: frozenset[str] = frozenset()
    periods: Sequence[Period] = ()

    def holder(
        self, folders: Iterable[str], keys: Iterable[str] = (), time: float | None = None
    ) -> str | None:
        """Return the id of a project that keeps one of these paths or keys out: now, or at this time."""
        periods = [p for p in self.periods if p.end is None or (time is not None and p.start <= time < p.end)]
        marks = places.marks_around(folders) | set(map(places.mark, keys)) if periods else set()
        return next((period.project_id for period in periods if not marks.isdisjoint(period.marks)), None)


class Exclusions:
    def __init__(
        self,
        store: Store,
        standing: StandingCache,
        home: Path,
        settings: Callable[[], Config],
        now: Callable[[], float],
    ) -> None:
        self._store, self._table, self._standing = store, store.projects, standing
        self._home, self._settings, self._now = home, settings, now
        self.current = Excluded()
        self.refresh()

    def refresh(self) -> None:
        """Exclude the projects that lie in an excluded one, and tell the hook the places."""
        if not any(project_id for project_id, _, _ in self._table.pauses()):
            (self._home / paths.EXCLUDED).unlink(missing_ok=True)  # It may have outlived its database.
            return
        with self._store.write():
            for project in self.within([p for p in self._table.all() if p.excluded]):
                if not project.excluded:
                    self._switch(project, excluded=True)
                    self._table.add_key(project.id, COVERED, project.id)
            projects = {project.id: project for project in self._table.all()}
            self.current = current = Excluded(
                frozenset(project.id for project in projects.values() if project.excluded),
                frozenset(self._table.ids_with(DELETED)),
                [
                    Period(project_id, self._marks(projects[project_id]), start, end)
                    for project_id, start, end in self._table.pauses()
                    if project_id
                ],
            )
            marks = {mark for period in current.periods if period.end is None for mark in period.marks}
            if marks != places.excluded_marks(str(self._home)):
                write_atomically(self._home / paths.EXCLUDED, "\n".join(sorted(marks)).encode())

    def exclude(self, project: Project) -> None:
        with self._store.write():
            self._switch(project, excluded=True)
            self._table.drop_key(COVERED, project.id)
            self.refresh()

    def include(self, project: Project) -> None:
        """End its exclusion, and that of what was excluded only for lying in it."""
        covered = self._table.ids_with(COVERED)
        with self._store.write():
            for other in self._table.all():
                if other.excluded and other.id not in (project.id, *covered) and self._holds(other, project):
                    where = other.root or other.name
                    raise SayonceError(
                        f"{project.name} lies in {where}, which is excluded. "
                        f"`sayonce projects exclude --undo {where}` ends that."
                    )
            for inner in self.within([project]):
                if inner.id in (project.id, *covered):
                    self._switch(inner, excluded=False)
                    self._table.drop_key(COVERED, inner.id)
            self.refresh()

    def extend(self, project: Project, folder: str) -> None:
        """Remember one more folder of an excluded project."""
        key = (DELETED, places.mark(folder)) if project.id in self.current.deleted else (PLACE, folder)
        if key not in self._table.keys(project.id):
            self._table.add_key(project.id, *key)
            self.refresh()

    def erase(self, outer: Project, inner: Sequence[Project]) -> None:
        """Replace their names and keys by marks, which keep all of their past out for good."""
        covered = self._table.ids_with(COVERED)
        marks = {project.id: self._lasting_marks(project, covered) for project in (outer, *inner)}
        for project_id in covered & marks.keys():  # They go on being excluded for as long as the outer one.
            marks[outer.id] |= marks[project_id]
        with self._store.write():
            for project in (outer, *inner):
                self._table.save(Project(id=project.id, name=f"deleted-{project.id[:8]}", excluded=True))
                self._table.erase(project.id, marks[project.id])
                if project.id in covered:
                    self._switch(project, excluded=False)
            if outer.root and is_home(Path(outer.root)):  # It has no mark, and tells nothing.
                self._table.add_key(outer.id, "path", outer.root)
            self.refresh()

    def within(self, outer: Sequence[Project]) -> list[Project]:
        """Return these projects, and all that lie in their places."""
        found = {project.id: project for project in outer}
        others = {p: self._homes(p) for p in self._table.all() if p.id not in found} if outer else {}
        added = list(outer)
        while added:
            marks = {mark for project in added for mark in self._marks(project)}
            added = [p for p, homes in others.items() if p.id not in found and not marks.isdisjoint(homes)]
            found |= {project.id: project for project in added}
        return list(found.values())

    def folders(self, project: Project) -> set[str]:
        """Return the folders at and below which the project lies. A home folder stands only for itself."""
        keys = self._table.keys(project.id)
        names = {project.name, *(value for kind, value in keys if kind == "name")}
        folders = {str(resolved(f)) for f, name in self._settings().projects.items() if name in names}
        folders |= {value for kind, value in keys if kind in ("path", "worktree")} | {project.root or ""}
        folders |= {value.removesuffix(f"{os.sep}.git") for kind, value in keys if kind == "git"}
        folders = {folder for folder in folders if folder and not is_home(Path(folder))}
        return folders | {value for kind, value in keys if kind == PLACE}

    def _holds(self, outer: Project, inner: Project) -> bool:
        """Return whether one lies in the other. Two repositories that took turns at a path do not."""
        return inner.id in {p.id for p in self.within([outer])} and outer.root != inner.root

    def _homes(self, project: Project) -> set[str]:
        """Return the marks around its clones. Being a submodule counts only if it has no clone of its own."""
        repositories_of = [value for kind, value in self._table.keys(project.id) if kind == "git"]
        clones = [folder for folder in repositories_of if not repositories.is_submodule(Path(folder))]
        return places.marks_around(clones or self.folders(project))

    def _marks(self, project: Project) -> frozenset[str]:
        erased = (value for kind, value in self._table.keys(project.id) if kind == DELETED)
        return frozenset([*map(places.mark, [project.id, *self.folders(project)]), *erased])

    def _lasting_marks(self, project: Project, covered: set[str]) -> set[str]:
        marks = {*self._marks(project), places.mark(name_key(project.name))}
        if project.id in covered and project.parent_id:  # Others may use a submodule too.
            return marks
        keys = self._table.keys(project.id)
        identity = "remote" if "remote" in dict(keys) else "root"
        return marks | {places.mark(f"{kind}:{value}") for kind, value in keys if kind == identity}

    def _switch(self, project: Project, *, excluded: bool) -> None:
        self._table.save(replace(self._table.get(project.id) or project, excluded=excluded))
        (self._table.pause if excluded else self._table.resume)(project.id, self._now())
        if excluded and project.root and os.path.exists(os.path.join(project.root, ".git")):
            for folder in repositories.worktrees(Path(project.root)):  # They may be removed unseen.
                self._table.add_key(project.id, "worktree", folder)
        self._standing.changed()


def name_key(name: str) -> str:
    return f"name:{name.casefold()}"


def resolved(folder: str) -> Path:
    storable = valid_name(folder.replace("\0", ""))
    return Path(os.path.realpath(os.path.expanduser(storable or "~")))


def is_home(folder: Path) -> bool:
    """Return whether this is the user's home folder, or one above it."""
    return resolved("~").is_relative_to(folder)
