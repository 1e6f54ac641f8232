"""Find the tool calls that made a commit or changed a file."""

from collections.abc import Sequence

from sayonce.model import Event
from sayonce.store import Store
from sayonce.store.database import as_json

_WINDOW = "project_id = ?1 AND kind = 'tool' AND time BETWEEN ?2 AND ?3"


def any_between(store: Store, project_id: str, since: float, until: float) -> bool:
    return bool(store.db.value(f"SELECT 1 FROM events WHERE {_WINDOW} LIMIT 1", [project_id, since, until]))


def running(store: Store, project_id: str, program: str, since: float, until: float) -> list[Event]:
    """Shell calls whose command holds this word, oldest first."""
    condition = """data LIKE '%"action":"run"%' AND instr(json_extract(data, '$.tool.command'), ?4)"""
    return store.events.select(
        f"{_WINDOW} AND {condition} ORDER BY time", [project_id, since, until, program]
    )


def editing(
    store: Store, project_id: str, files: Sequence[str], since: float, until: float, limit: int = 200
) -> list[Event]:
    """Edits that succeeded on any of these files, newest first."""
    condition = """data LIKE '%"action":"edit"%' AND EXISTS (
        SELECT 1 FROM json_each(data, '$.tool.files') WHERE value IN (SELECT value FROM json_each(?4)))
        AND NOT coalesce(json_extract(data, '$.tool.failed'), 0)
        AND NOT coalesce(json_extract(data, '$.tool.rejected'), 0)"""
    parameters = [project_id, since, until, as_json(list(files)), limit]
    return store.events.select(f"{_WINDOW} AND {condition} ORDER BY time DESC LIMIT ?5", parameters)
