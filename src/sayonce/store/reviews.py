"""The reviews table: questions about memories, and how each was settled."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sayonce.model import Filter, Review, ReviewKind
from sayonce.store.database import Database
from sayonce.store.journal import Journal, Step
from sayonce.store.memories import conditions

_ONE = "kind = ? AND memory_id = ? AND other_id IS ? AND raised_at = ? AND settled_at IS ?"


class Reviews:
    def __init__(self, db: Database, journal: Journal) -> None:
        self._db = db
        self._journal = journal

    def add(self, review: Review) -> None:
        self._db.insert("reviews", asdict(review))

    def raise_once(self, review: Review, *, unless_settled_after: float = 0.0) -> bool:
        """Add it, unless that question is open, or was settled after its newest evidence."""
        with self._db.write():
            if self.is_known(review, unless_settled_after):
                return False
            self.add(review)
            self._journal.note_review(review, settled_at=None)
        return True

    def is_known(self, review: Review, settled_after: float) -> bool:
        return any(
            known.kind is review.kind
            and {known.memory_id, known.other_id} == {review.memory_id, review.other_id}
            and (known.settled_at is None or known.settled_at >= settled_after)
            for known in self.about(review.memory_id)
        )

    def about(self, memory_id: int) -> list[Review]:
        return self._select("r.memory_id = ?1 OR r.other_id = ?1", [memory_id])

    def open(self, where: Filter) -> list[Review]:
        """Unsettled reviews of the memories that pass this filter."""
        condition, parameters = conditions(where)
        return self._select(f"r.settled_at IS NULL AND {condition}", parameters)

    def all(self) -> list[Review]:
        return self._select("1", [])

    def settle(
        self, memory_id: int, action: str, reason: str, now: float, kind: ReviewKind | None = None
    ) -> None:
        """Close the open reviews that concern this memory: all of them, or those of one kind."""
        with self._db.write():
            for review in self.about(memory_id):
                if review.settled_at is None and kind in (None, review.kind):
                    self.close(review, action, reason, now)

    def close(self, review: Review, action: str, reason: str, now: float) -> None:
        """Settle this one open review."""
        one = [review.kind, review.memory_id, review.other_id, review.raised_at, None]
        with self._db.write():
            sql = f"UPDATE reviews SET settled_at = ?, action = ?, reason = ? WHERE {_ONE}"
            self._db.run(sql, [now, action, reason, *one])
            self._journal.note_review(review, settled_at=now)

    def take_back(self, step: Step) -> None:
        """Delete a review that this step raised, or reopen one that it settled, unless it has changed."""
        review = step.review or {}
        one = [review["kind"], step.memory_id, step.other_id, review["raised_at"], step.after["settled_at"]]
        reopen = "UPDATE reviews SET settled_at = NULL, action = NULL, reason = NULL"
        self._db.run(f"{'DELETE FROM reviews' if step.before is None else reopen} WHERE {_ONE}", one)

    def _select(self, condition: str, parameters: Sequence[Any]) -> list[Review]:
        sql = f"SELECT r.* FROM reviews r CROSS JOIN memories m ON m.id = r.memory_id WHERE {condition}"
        rows = self._db.rows(f"{sql} ORDER BY r.raised_at, r.rowid", parameters)
        return [_review(**row) for row in rows]


def _review(kind: str, disagree: int, **others: Any) -> Review:
    return Review(kind=ReviewKind(kind), disagree=bool(disagree), **others)
