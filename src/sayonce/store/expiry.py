"""What retention may remove, longest unused first, and what it must leave."""

from collections.abc import Sequence
from dataclasses import dataclass

from sayonce.model import STANDING
from sayonce.store import Store
from sayonce.store.database import among, as_json

_STANDING = f"m.kind IN ({', '.join(repr(kind.value) for kind in STANDING)})"
# A candidate that lapsed without ever being active was only a guess of the detector.
_GUESS = "(m.status = 'superseded' AND json_extract(m.details, '$.lapsed') IS 1)"
_BEHIND_A_SKILL = """m.uid IN (SELECT source.value
    FROM memories skill, json_each(skill.details, '$.made_from') source
    WHERE skill.kind = 'skill' AND skill.status != 'superseded' AND source.type = 'text')"""
_KEPT = f"(m.pinned OR {_STANDING} AND NOT {_GUESS} OR {_BEHIND_A_SKILL})"
_CAPTURED = f"""(NOT m.shared AND (m.origin IN ('tool', 'git') OR {_GUESS}
    OR m.origin IN ('user', 'agent') AND json_extract(m.details, '$.saved') IS NULL
    AND m.kind IN ('prompt', 'observation', 'fix', 'session_summary') AND m.session IS NOT NULL))"""
_IDLE_SINCE = "max(m.recorded_at, coalesce(m.used_at, 0), coalesce(m.repeated_at, 0))"
# What a row costs beyond its text: keys and indexes, and for a memory its vector.
_EVENT_OVERHEAD, _MEMORY_OVERHEAD = 350, 1_200
EXPIRIES_KEPT = 20_000  # In the outbox, for a sink or a team that is out of reach for months.
_TRIMMED_AT = "outbox_trimmed_at"


@dataclass(frozen=True, slots=True)
class Row:
    id: int
    kind: str
    project_id: str | None
    idle_since: float
    size: int  # An estimate, in bytes.


def events(store: Store, before: float) -> list[Row]:
    """Select the events that are not the evidence behind a memory that stays."""
    rows = store.db.rows(
        f"""SELECT id, iif(distilled, kind, 'waiting'), project_id, recorded_at,
            length(CAST(data || text AS BLOB)) + {_EVENT_OVERHEAD}
        FROM events WHERE recorded_at < ? AND id NOT IN (SELECT event_id FROM memory_sources
            WHERE memory_id IN (SELECT m.id FROM memories m WHERE {_KEPT}))
        ORDER BY recorded_at, time, id""",
        [before],
    )
    return [Row(*row) for row in rows]


def memories(store: Store, before: float, *, captured: bool) -> list[Row]:
    """Episodic ones: either those that were captured, or those that were saved, imported or shared."""
    rows = store.db.rows(
        f"""SELECT m.id, m.kind, m.project_id, {_IDLE_SINCE},
            2 * length(CAST(m.title || m.details || m.text AS BLOB)) + {_MEMORY_OVERHEAD}
        FROM memories m WHERE {_IDLE_SINCE} < ? AND NOT {_KEPT} AND {_CAPTURED} = ?
        ORDER BY 4, m.time, m.id""",
        [before, captured],
    )
    return [Row(*row) for row in rows]


def remove_events(store: Store, ids: Sequence[int]) -> None:
    """Leaves any that became evidence since they were listed."""
    store.db.run(
        f"""DELETE FROM events WHERE {among("id")} AND NOT EXISTS (SELECT 1 FROM memory_sources
            JOIN memories m ON m.id = memory_id WHERE event_id = events.id
            AND (m.pinned OR {_STANDING} AND NOT {_GUESS}))""",
        [as_json(ids)],
    )


def trim_logs(store: Store, before: float) -> None:
    """Old deliveries, old sessions of which nothing is left, and the outbox's oldest notes of expiry."""
    store.db.run(
        """DELETE FROM changes WHERE seq IN (SELECT seq FROM changes
            WHERE memory_id NOT IN (SELECT id FROM memories) AND uid NOT IN (SELECT uid FROM tombstones)
            AND seq <= ? ORDER BY seq DESC LIMIT -1 OFFSET ?)""",
        [store.state.get(_TRIMMED_AT, 0), EXPIRIES_KEPT],
    )
    store.state.set(_TRIMMED_AT, store.memories.last_change())  # Readers have until the next run.
    store.db.run("DELETE FROM deliveries WHERE time < ?", [before])
    store.db.run(
        """DELETE FROM sessions WHERE last_at < ?
        AND NOT EXISTS (SELECT 1 FROM events WHERE session = sessions.name)
        AND NOT EXISTS (SELECT 1 FROM memories WHERE session = sessions.name)""",
        [before],
    )


def bytes_in_use(store: Store) -> int:
    pages = store.db.value("PRAGMA page_count") - store.db.value("PRAGMA freelist_count")
    return int(pages * store.db.value("PRAGMA page_size"))
