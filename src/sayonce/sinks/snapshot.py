"""Sinks that an agent reads by itself. They hold what stands now, and are taken away when turned off."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

from sayonce import links
from sayonce.errors import SayonceError
from sayonce.memory.context import LocalContext
from sayonce.memory.delivery.priority import without_sources_of_skills
from sayonce.memory.search.standing import without_covered_notes
from sayonce.model import STANDING, Filter, Kind, Memory, Origin, Project
from sayonce.sinks.feed import Sink
from sayonce.store.memories import Change
from sayonce.strings import digest

_SPEAKERS = {
    Origin.USER: "the user",
    Origin.AGENT: "an agent",
    Origin.IMPORT: "an import",
    Origin.TEAM: "a teammate",
}


class SnapshotSink(Sink):
    batch = 500

    def __init__(self, ctx: LocalContext, destination: str) -> None:
        super().__init__(ctx, destination)
        self._key = f"sinks:{self.name}:places"
        self._projects: list[tuple[object, ...]] | None = None  # As they were when all was last in step.
        self._shown: dict[Path, str] = {}

    @abstractmethod
    def places(self, projects: Sequence[tuple[Project, Path]]) -> dict[Path, list[Memory]]:
        """Return what belongs where, given each project with its root."""

    @abstractmethod
    def show(self, place: Path, memories: Sequence[Memory]) -> None:
        """Write the memories there. With none, leave nothing of ours."""

    def apply(self, changes: Sequence[Change]) -> None:
        projects = [p for p in self.ctx.store.projects.all() if p.root and not p.excluded]
        layout: list[tuple[object, ...]] = [
            (p.id, p.root, p.parent_id) for p in sorted(projects, key=lambda p: p.id)
        ]
        layout.append(tuple(link.project_id for link in links.load(self.ctx.home)))
        if layout == self._projects and all(c.memory and not c.memory.standing for c in changes):
            return
        self._projects = None
        roots = ((project, Path(project.root or "")) for project in projects)
        self._show_all(self.places([(project, root) for project, root in roots if root.is_dir()]))
        self._projects = layout

    def withdraw(self) -> None:
        self._show_all({})

    def standing(self, scope: tuple[str | None, ...]) -> list[Memory]:
        """Return standing memories, most important first. The cache is skipped: it may lag a commit."""
        memories = self.ctx.store.memories.find(
            Filter(projects=scope, kinds=STANDING, in_instruction_file=False)
        )
        return sorted(
            without_sources_of_skills(without_covered_notes(self.ctx.store, scope, memories)),
            key=lambda m: (not m.pinned, m.origin is not Origin.USER, m.kind is Kind.SKILL, -m.repeats),
        )

    def _show_all(self, wanted: dict[Path, list[Memory]]) -> None:
        state = self.ctx.store.state
        known = state.get(self._key, [])
        in_use = sorted(str(place) for place, memories in wanted.items() if memories)
        if (both := sorted({*known, *in_use})) != known:
            state.set(self._key, both)  # Before writing, so that a crash cannot hide a place from `forget`.
        failures: list[Exception] = []
        for place in map(Path, both):
            memories = wanted.get(place, [])
            contents = digest(*((m.id, m.kind, m.origin, m.title, m.text, m.details) for m in memories))
            try:
                if self._shown.get(place) != contents:
                    self._shown.pop(place, None)
                    self.show(place, memories)
                    self._shown[place] = contents
            except (SayonceError, OSError) as error:  # It must not hold up the other projects.
                failures.append(error)
        if failures:
            raise failures[0]
        if in_use != both:
            state.set(self._key, in_use)


def speaker(memory: Memory) -> str:
    return (
        "Claude Code's notes"
        if memory.is_kept_by("claude-code")
        else _SPEAKERS.get(memory.origin, memory.origin)
    )
