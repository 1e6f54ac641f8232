"""Store drafts in their projects, each under a uid that is the same every time its row is read."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import PurePosixPath, PureWindowsPath

from sayonce.edge.redact import drop_blocks, redact
from sayonce.importers.entries import Draft, LeftOut, Report
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import Outcome, Stored
from sayonce.memory.ingest.gate import is_open
from sayonce.memory.ingest.related import is_statement
from sayonce.model import Memory, Origin, Project, Status
from sayonce.strings import digest

_REPEAT = "import:repeat:"
_MAX_COMPARED = 500
_APART = (
    "A new project joins a folder only if they share a path, a commit or files. "
    "Otherwise `sayonce projects merge NAME INTO` joins them."
)


class DraftLoader:
    def __init__(
        self, ctx: LocalContext, report: Report, current: Callable[[], Project], peer: str | None
    ) -> None:
        self._ctx = ctx
        self._report = report
        self._mapper = ProjectMapper(ctx, report, current, peer)
        self._peer = peer
        self._statements = 0

    def keep(self, draft: Draft) -> None:
        store, memory = self._ctx.store, draft.memory
        if not drop_blocks(memory.text).strip():
            raise LeftOut("empty, or wholly private")
        uid = memory.uid or self._uid(draft)
        if known := store.memories.by_uid(uid):
            self._count_known(memory, known)
            return
        if not memory.ref and store.state.get(_REPEAT + uid):
            self._report.known += 1
            return
        placed = self._placed(draft, uid)
        stored = ingest.remember(
            self._ctx, placed, replacing=draft.replacing, compare=self._may_compare(placed)
        )
        if stored.outcome is not Outcome.UNCHANGED:
            count(self._report, stored)
            return
        self._count_known(memory, stored.memory)
        if not memory.ref:
            # Else, once what it repeats is replaced, a second import would bring it in as news.
            store.state.set(_REPEAT + uid, True)

    def _may_compare(self, memory: Memory) -> bool:
        """Return whether to compare it with all earlier statements, which is slow for a large file."""
        if not is_statement(memory):
            return False
        self._statements += 1
        if self._statements == _MAX_COMPARED + 1:
            self._report.notes.append(
                f"Only the first {_MAX_COMPARED} rules and decisions were compared with each other. "
                "`sayonce dream` looks at the rest."
            )
        return self._statements <= _MAX_COMPARED

    def _uid(self, draft: Draft) -> str:
        memory = draft.memory
        place = None if draft.is_global else memory.project or self._mapper.current().id
        if memory.ref:
            return digest("import", place, memory.ref)
        # With no secrets in it: a digest of a short one could be reversed.
        words = (redact(memory.title), redact(memory.text))
        return digest("import", place, memory.kind, memory.time, memory.session, *words)

    def _placed(self, draft: Draft, uid: str) -> Memory:
        memory = draft.memory
        project = None if draft.is_global else self._mapper.project_of(memory)
        if project and project.excluded:
            raise LeftOut(f"of the excluded project {project.name}")
        if project and not is_open(self._ctx, project, memory.time or self._ctx.now(), memory.files):
            raise LeftOut("of an excluded place")
        if project and not project.root:
            self._mapper.note_folder(project, memory.files)
        if memory.status is Status.SUPERSEDED:
            ended = memory.valid_until or memory.retired_at or memory.time or self._ctx.now()
            memory = replace(memory, valid_until=ended, retired_at=memory.retired_at or ended)
        return replace(
            memory,
            uid=uid,
            origin=Origin.IMPORT,
            author=memory.author or self._peer,
            project=project.name if project else None,
            project_id=project.id if project else None,
            files=tuple(_relative(file, project) for file in memory.files) if project else memory.files,
        )

    def _count_known(self, memory: Memory, known: Memory) -> None:
        if memory.ref and known.origin is Origin.IMPORT and memory.text != known.text:
            again = ingest.admit(memory, self._ctx.config.privacy.patterns, 0.0, restoring=True)
            if again.text != known.text:
                raise LeftOut("under a ref that is already here with other text")
        self._report.known += 1


def count(report: Report, stored: Stored) -> None:
    if stored.outcome is Outcome.FORGOTTEN:
        raise LeftOut("forgotten earlier")
    if stored.outcome is Outcome.UNCHANGED:
        report.known += 1
        return
    report.added["memories"] += 1
    report.projects[stored.memory.project or "(global)"] += 1
    if stored.memory.status is Status.QUARANTINED:
        report.quarantined += 1
    elif stored.memory.status is not Status.ACTIVE:
        report.inactive += 1


class ProjectMapper:
    """`peer` names the tool that wrote the rows. Peers know a project by its folder's name alone."""

    def __init__(
        self, ctx: LocalContext, report: Report, current: Callable[[], Project], peer: str | None
    ) -> None:
        self._ctx = ctx
        self._report = report
        self._peer = peer
        self.current = cache(current)
        self.named = cache(self._named)

    def project_of(self, memory: Memory) -> Project:
        if memory.project_id and (project := self._ctx.store.projects.get(memory.project_id)):
            return project
        if memory.project:
            return self.named(memory.project)
        return (self._by_evidence(memory) if self._peer else None) or self.current()

    def note_folder(self, project: Project, files: Sequence[str]) -> None:
        """Let a project that is only a name be found again in the folder that its files name."""
        for file in files:
            if file.startswith("/") and (inside := _relative(file, project)) != file:
                folder = os.path.realpath(file.removesuffix(inside))
                if not self._ctx.store.projects.with_key("path", folder):
                    self._ctx.store.projects.add_key(project.id, "path", folder)

    @cached_property
    def _projects(self) -> list[Project]:
        return self._ctx.store.projects.all()

    def _named(self, name: str) -> Project:
        if self._peer:
            alike = [project for project in self._projects if name.casefold() in _names(project)]
            alike = [project for project in alike if not project.root] or alike  # Kept apart earlier.
            if len(alike) == 1:
                return alike[0]
            if alike:
                apart = f"{name} ({self._peer})"
                self._report.notes.append(
                    f"{name} could be {' or '.join(sorted(project.name for project in alike))}, "
                    f"so it is kept apart as {apart!r}. `sayonce projects merge` joins it to one."
                )
                name = apart
        spelled = [p.name for p in self._ctx.store.projects.all() if p.name.casefold() == name.casefold()]
        if not (spelled or any("projects merge" in note for note in self._report.notes)):
            self._report.notes.append(_APART)
        return self._ctx.projects.ensure(spelled[0] if len(spelled) == 1 else name)

    def _by_evidence(self, memory: Memory) -> Project | None:
        """Return the project that has this commit, or whose root holds one of these files."""
        for project in self._projects:
            if memory.ref and self._ctx.store.memories.by_ref(project.id, memory.ref):
                return project
        holders = [
            project
            for project in self._projects
            for file in memory.files
            if project.root and _inside(file, project.root)
        ]
        return max(holders, key=lambda project: len(project.root or ""), default=None)


def _relative(file: str, project: Project) -> str:
    """Return the path from the project's root, which may have lain elsewhere when the row was written."""
    if not file.startswith(("/", "\\")) and file[1:3] not in (":\\", ":/"):
        return file
    if inside := project.root and _inside(file, project.root):
        return inside
    parts = (PurePosixPath if file.startswith("/") else PureWindowsPath)(file).parts
    names = _names(project)
    start = next((index for index, part in enumerate(parts[:-1], 1) if part.casefold() in names), None)
    return "/".join(parts[start:]) if start else file


def _inside(file: str, root: str) -> str | None:
    file, root = file.replace("\\", "/"), root.replace("\\", "/").rstrip("/") + "/"
    return file.removeprefix(root) if file.startswith(root) else None


def _names(project: Project) -> set[str]:
    return {project.name.casefold(), PureWindowsPath(project.root or project.name).name.casefold()}
