"""The PostgreSQL store as one token sees it. It implements the protocols of `memory/ports.py`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict

from sayonce.model import Delivery, Event, EventKind, Filter, Project, Review, ReviewKind, Tombstone
from sayonce.team.store.graph import Graph
from sayonce.team.store.memories import Memories, not_the_author
from sayonce.team.store.scoped import Scoped


class TeamStore:
    def __init__(self, db: Scoped) -> None:
        self.db = db
        self.write, self.after_commit = db.write, db.after_commit
        self.memories = Memories(db)
        self.tombstones = Tombstones(db)
        self.graph = Graph(db, self.memories)
        self.projects = Projects(db)
        self.reviews = Reviews(self.memories)


class Tombstones:
    def __init__(self, db: Scoped) -> None:
        self._db = db

    def add(self, tombstone: Tombstone, *, withdrawn: bool = False) -> None:
        self._db.change(
            """INSERT INTO sayonce.tombstones
                (project_id, changed_by, uid, text_digest, ref_digest, time, withdrawn)
            SELECT id, %(member)s, %(uid)s, %(text_digest)s, %(ref_digest)s, %(time)s, %(withdrawn)s
            FROM projects WHERE id = %(project_id)s ON CONFLICT DO NOTHING""",
            **asdict(tombstone),
            withdrawn=withdrawn,
            member=self._db.grant.member,
        )

    def lift(self, uid: str) -> None:
        """Let the token's holder share again what they had withdrawn."""
        self._db.change(
            """DELETE FROM sayonce.tombstones WHERE project_id IN (SELECT id FROM projects)
            AND uid = %(uid)s AND withdrawn AND changed_by = %(member)s""",
            uid=uid,
            member=self._db.grant.member,
        )

    def matching(self, uid: str, text_digest: str | None, ref_digest: str | None) -> list[Tombstone]:
        """Return those for this uid, and the member's own for these words. Others may still say them."""
        sql = """SELECT uid, project_id, text_digest, ref_digest, time FROM tombstones WHERE uid = %(uid)s
            OR changed_by = %(member)s AND (text_digest = %(text)s OR ref_digest = %(ref)s)"""
        rows = self._db.rows(sql, uid=uid, text=text_digest, ref=ref_digest, member=self._db.grant.member)
        return [Tombstone(**row) for row in rows]


class Projects:
    def __init__(self, db: Scoped) -> None:
        self._grant = db.grant

    def names(self) -> list[str]:
        return [space.name for space in self._grant.spaces]

    def get(self, project_id: str) -> Project | None:
        spaces = (space for space in self._grant.spaces if space.id == project_id)
        return next((Project(id=space.id, name=space.name) for space in spaces), None)

    def mark_used(self, project_id: str, time: float) -> None:
        """Do nothing: only watchers ask when a project was used, and a server has none."""

    def paused_since(self, project_id: str | None) -> None:
        """Return None: a server captures nothing, so it cannot be paused."""


class Reviews:
    """Nobody sits at the server to settle a question. Each machine raises its own as memories arrive."""

    def __init__(self, memories: Memories) -> None:
        self._memories = memories

    def raise_once(self, review: Review, *, unless_settled_after: float = 0.0) -> bool:
        if review.kind is ReviewKind.PROPOSAL and (memory := self._memories.get(review.memory_id)):
            raise not_the_author(memory)
        return False

    def about(self, memory_id: int) -> list[Review]:
        return []

    def open(self, where: Filter) -> list[Review]:
        return []

    def close(self, review: Review, action: str, reason: str, now: float) -> None:
        """Do nothing: the server keeps no reviews."""

    def settle(self, memory_id: int, action: str, reason: str, now: float, kind: object = None) -> None:
        """Do nothing: the server keeps no reviews."""


class EmptyEventLog:
    """Events and deliveries never leave a machine, so the server reads none and records none."""

    def get_many(self, ids: Sequence[int]) -> list[Event]:
        return []

    def last_of(self, session: str, kinds: Sequence[EventKind]) -> None:
        return None

    def times_delivered(self, memory_id: int) -> int:
        return 0

    def log_deliveries(self, deliveries: Sequence[Delivery]) -> None:
        pass

    def log_listing(self, memory_id: int, time: float) -> None:
        pass
