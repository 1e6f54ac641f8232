"""Read a session's events in their order, a bounded number at a time.

A thread is the events of one session in one project. Any of its events stands for it.
"""

import math
from collections.abc import Sequence
from enum import Enum

from sayonce.model import Action, Event, EventKind
from sayonce.store.database import Database, among, as_json
from sayonce.store.events import Events

_THREAD = "session IS ? AND +project_id IS ?"
_LATEST_FIRST = "ORDER BY time DESC, id DESC"
_WAITING = f"NOT distilled AND {among('+kind')}"


def _calls(action: Action, *containing: str) -> str:
    condition = f"kind = 'tool' AND json_valid(data) AND json_extract(data, '$.tool.action') = '{action}'"
    texts = " OR ".join(f"instr(json_extract(data, '$.tool.command'), '{text}')" for text in containing)
    return f"{condition} AND ({texts})" if texts else condition


class CallSort(Enum):
    """Each is the condition of the partial index of its name, so a change needs a migration."""

    PLANNING = _calls(Action.PLAN)
    EDITING = _calls(Action.EDIT)
    LANDING = _calls(Action.RUN, "commit", "--continue", "pr merge", "mr merge")  # May commit or merge.
    WRITING = _calls(Action.RUN, "sed -", "cat >", "cat <<", "echo ", "printf ")  # May write a file.


class Threads:
    def __init__(self, db: Database, events: Events) -> None:
        self._db = db
        self._events = events

    def is_waiting(self, event: Event) -> bool:
        return bool(self._db.value("SELECT NOT distilled FROM events WHERE id = ?", [event.id]))

    def next_waiting(
        self, kinds: Sequence[EventKind], project_id: str | None = None, *, calls_until: float = math.inf
    ) -> Event | None:
        """The first waiting event of the thread that has the latest one: live work precedes history."""
        wanted = as_json(list(kinds))
        latest = self._db.rows(
            f"""SELECT session, project_id FROM events INDEXED BY events_waiting_by_time
            WHERE {_WAITING} AND coalesce(project_id = ?, 1) AND (+kind != 'tool' OR +time <= ?)
            ORDER BY time DESC LIMIT 1""",
            [wanted, project_id, calls_until],
        )
        first = f"""id = (SELECT id FROM events INDEXED BY events_waiting_by_session
            WHERE {_THREAD} AND {_WAITING} ORDER BY time, id LIMIT 1)"""
        return next(iter(self._events.select(first, [*latest[0], wanted])), None) if latest else None

    def before(self, event: Event, limit: int, kind: EventKind | None = None) -> list[Event]:
        """Oldest first."""
        condition = f"{_in_thread('<')} AND coalesce(+kind = ?, 1) {_LATEST_FIRST} LIMIT ?"
        return self._events.select(condition, [*_place(event), kind, limit])[::-1]

    def starting_at(self, event: Event, limit: int) -> list[Event]:
        return self._events.select(f"{_in_thread('>=')} ORDER BY time, id LIMIT ?", [*_place(event), limit])

    def calls_since_other_kind(self, event: Event) -> int:
        """How many tool calls in a row come before this event."""
        earlier = f"FROM events WHERE {_in_thread('<')}"
        other = self._db.rows(
            f"SELECT time, id {earlier} AND +kind != 'tool' {_LATEST_FIRST} LIMIT 1", _place(event)
        )
        sql = f"SELECT count(*) {earlier} AND (time, id) > (?, ?)"
        return int(self._db.value(sql, [*_place(event), *(other[0] if other else (float("-inf"), 0))]))

    def last_of(self, session: str, project_id: str | None, kinds: Sequence[EventKind]) -> Event | None:
        """Return the latest event of these kinds that is not a subagent's."""
        # With `session IS ?`, SQLite could not use the index, which leaves out events of no session.
        condition = f"session = ? AND +project_id IS ? AND {among('+kind')}"
        condition += " AND json_extract(data, '$.subagent') IS NULL"
        parameters = [session, project_id, as_json(list(kinds))]
        return next(iter(self._events.select(f"{condition} {_LATEST_FIRST} LIMIT 1", parameters)), None)

    def calls(
        self, session: str, project_id: str | None, sort: CallSort, after: float, limit: int
    ) -> list[Event]:
        """Return the last calls of one sort, oldest first."""
        ids = f"""SELECT id FROM events INDEXED BY calls_{sort.name.lower()}
            WHERE session = ? AND project_id IS ? AND time > ? AND {sort.value} {_LATEST_FIRST} LIMIT ?"""
        return self._events.select(f"id IN ({ids}) ORDER BY time, id", [session, project_id, after, limit])

    def last_told(self, session: str, limit: int) -> list[int]:
        """Return the memory ids of a session's last deliveries, oldest first."""
        sql = f"SELECT memory_id FROM deliveries WHERE session = ? {_LATEST_FIRST} LIMIT ?"
        return self._db.values(sql, [session, limit])[::-1]

    def prompts_at_ends(self, session: str, count: int) -> list[Event]:
        """A session's first and last so many typed prompts, oldest first, less rollbacks."""
        ids = "SELECT id FROM events INDEXED BY prompts_by_session WHERE session = ?1 AND kind = 'prompt'"
        ids += " AND json_extract(data, '$.details.rolled_back') IS NULL"
        ids += " AND json_extract(data, '$.details.generated') IS NULL"
        condition = f"id IN ({ids} ORDER BY time, id LIMIT ?2) OR id IN ({ids} {_LATEST_FIRST} LIMIT ?2)"
        return self._events.select(f"{condition} ORDER BY time, id", [session, count])


def _in_thread(comparison: str) -> str:
    return f"session = ? AND +project_id IS ? AND (time, id) {comparison} (?, ?)"


def _place(event: Event) -> list[object]:
    return [event.session, event.project_id, event.time, event.id]
