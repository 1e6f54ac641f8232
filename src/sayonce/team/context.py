"""Wire the server's parts together: a context for each request, on one token's view of the store."""

from __future__ import annotations

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from sayonce.config import Config
from sayonce.errors import NotFoundError, UnavailableError
from sayonce.health import Health
from sayonce.language.entities import extract
from sayonce.language.entities.names import Vocabulary
from sayonce.memory.context import Context
from sayonce.memory.search.local import read_query
from sayonce.model import STANDING, Filter, Memory, Project
from sayonce.scheduling import Scheduler
from sayonce.team.access import Grant, Space
from sayonce.team.database import Database
from sayonce.team.store import EmptyEventLog, TeamStore
from sayonce.team.store.candidates import Meaning, TeamSource
from sayonce.team.store.scoped import Scoped
from sayonce.team.vectors import TeamEmbedding

_IDLE = 2.0  # Seconds between looks for what other servers have stored.
_STANDING_READ = 1_000
logger = logging.getLogger(__name__)


class Server:
    """What the requests of one process share."""

    def __init__(self, database: Database, config: Config) -> None:
        self.database = database
        self.config = config
        self.scheduler = Scheduler()
        # By project. A push that waits here holds no thread or connection that other requests need.
        self.turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.health = Health()
        self.embedding = TeamEmbedding(database, config, self.scheduler, self.health)

    def context(self, grant: Grant, project: str = "") -> TeamContext:
        """Build a request's context. Given a project, it reaches only that and its personal spaces."""
        if project:
            grant = replace(grant, spaces=_within(grant, _named(grant, project)))
        store = TeamStore(Scoped(self.database, grant))
        return TeamContext(
            grant=grant,
            store=store,
            events=EmptyEventLog(),
            index=_Index(store, self.embedding),
            standing=_Standing(store),
            projects=_Projects(grant),
            settings=lambda: self.config,
            now=lambda: round(time.time(), 3),
            scheduler=self.scheduler,
            health=Health(),  # The server's own problems go to its operator's log, not to members.
        )

    def embed_until_stopped(self) -> None:
        seen, told = 0, set[str]()
        while not self.scheduler.stopping:
            try:
                self.embedding.open()
                problems = {*self.health.problems().values(), self.embedding.fallback_reason} - {""}
                for problem in problems - told:
                    logger.warning("%s", problem)
                told = problems
                if self.embedding.step():
                    continue
            except UnavailableError:
                pass  # It is logged already.
            except Exception:
                logger.exception("Embedding failed")
            seen = self.scheduler.wait_for_work(seen, _IDLE)


@dataclass(frozen=True, kw_only=True, eq=False)
class TeamContext(Context):
    store: TeamStore
    grant: Grant

    def only_project(self) -> Project | None:
        """Return the token's project if it has just one, which a request then need not name."""
        spaces = self.grant.shared or self.grant.spaces
        return self.store.projects.get(spaces[0].id) if len(spaces) == 1 else None


class _Projects:
    def __init__(self, grant: Grant) -> None:
        self._grant = grant

    def scope(self, project: Project) -> tuple[str | None, ...]:
        return tuple(space.id for space in _within(self._grant, _named(self._grant, project.name)))

    def is_excluded(self, project_id: str | None) -> bool:
        """Return False: exclusions are kept on each member's machine."""
        return False


class _Standing:
    """The standing memories, read anew each time: another server may have changed them."""

    def __init__(self, store: TeamStore) -> None:
        self._store = store

    def of(self, scope: tuple[str | None, ...]) -> list[Memory]:
        found = self._store.memories.find(Filter(projects=scope, kinds=STANDING), _STANDING_READ)
        return list({memory.uid: memory for memory in found}.values())  # A personal space has copies.

    def changed(self, *, enforced: bool = False) -> None:
        """Do nothing: there is no cache."""


class _Index:
    """Keywords are a column of the memory's own row, the graph is written with it, and vectors follow."""

    def __init__(self, store: TeamStore, embedding: TeamEmbedding) -> None:
        self._store = store
        self.embedding = embedding
        self.embedder_name = embedding.name

    @contextmanager
    def source(self, query: str, where: Filter) -> Iterator[TeamSource]:
        model, db = self.embedding.model, self._store.db
        words, vector = read_query(self.embedding, query, model)
        with db.holding():
            meaning = None
            if model and vector is not None:
                meaning = Meaning(model, vector, self.embedding.centre(db, model))
            yield TeamSource(self._store, words, where, meaning)

    def add(self, memory: Memory) -> None:
        self._store.graph.add(memory.id, extract.read(memory, Vocabulary()))

    def update(self, before: Memory, after: Memory) -> None:
        if (before.full_text, before.tags, before.files) != (after.full_text, after.tags, after.files):
            self._store.graph.remove(before.id)
            self.add(after)

    def remove(self, memories: Sequence[Memory]) -> None:
        """Do nothing: what was derived from a row is deleted with it."""

    def refresh_graph(self) -> None:
        """Do nothing: `add` has written the graph."""

    def cosines(self, text: str, others: Sequence[Memory]) -> dict[int, float]:
        model = self.embedding.model
        if not (model and model.in_process and model.understands):
            return {}
        vectors = model.embed([text, *(other.text for other in others[:6])])
        return dict(
            zip((other.id for other in others), np.dot(vectors[1:], vectors[0]).tolist(), strict=False)
        )


def _named(grant: Grant, name: str) -> Space:
    """Return the space of this name. One that is another's fails like one that does not exist."""
    if space := next((space for space in grant.spaces if space.name == name), None):
        return space
    names = ", ".join(space.name for space in grant.shared[:30]) or "none yet"
    raise NotFoundError(f"This token reaches no project named {name[:120]!r}. It reaches: {names}.")


def _within(grant: Grant, project: Space) -> tuple[Space, ...]:
    if project.owner:
        return (project,)
    return (
        project,
        *(space for space in grant.spaces if space.owner and space.parent_id in (project.id, None)),
    )
