"""The memories table, with the methods of the local one that ingest and recall call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from psycopg.types.json import Json as AsJson
from psycopg.types.json import Jsonb

from sayonce.errors import NotAllowedError, SayonceError
from sayonce.memory.search.searchable import fields_of
from sayonce.model import Filter, Json, Kind, Memory, Origin, Status
from sayonce.team.access import OPERATOR
from sayonce.team.store.scoped import Scoped

_LISTS = ("replaces", "tags", "files")
_FIXED = ("project_id", "uid", "origin", "author", "session", "agent", "ref", "recorded_at")
_CHANGING = ("kind", "status", "time", "valid_until", "retired_at", "importance", "title", "text", "details")
_FIELDS = (*_FIXED, *_CHANGING, *_LISTS)
_WRITTEN = (*_CHANGING, *_LISTS, "changed_by", "length", "labels")
_WORDS = "sayonce.words_of(%(title_terms)s, %(label_terms)s, %(body_terms)s)"
_MOST_TERMS = 30_000  # A tsvector holds 1 MB.
COLUMNS = ", ".join(f"m.{name}" for name in ("id", *_FIELDS))


class Memories:
    def __init__(self, db: Scoped) -> None:
        self._db = db
        self._names = {space.id: space.name for space in db.grant.spaces}

    def add(self, memory: Memory) -> Memory:
        """Insert a memory, with the token's holder as its author."""
        if memory.project_id not in self._names:
            raise SayonceError("This token reaches several projects. Name one with `project`.")
        memory = replace(memory, author=self._db.grant.member)
        names = (*_FIXED, *_WRITTEN)
        [row] = self._db.change(
            f"""INSERT INTO sayonce.memories ({", ".join(names)}, words)
            VALUES ({", ".join(f"%({name})s" for name in names)}, {_WORDS}) RETURNING id""",
            **self._row(memory),
        )
        return replace(memory, id=row["id"])

    def update(self, memory: Memory) -> None:
        self._require_author([memory.id])
        self._db.change(
            f"""UPDATE sayonce.memories SET {", ".join(f"{name} = %({name})s" for name in _WRITTEN)},
            words = {_WORDS} WHERE id = (SELECT id FROM memories WHERE id = %(id)s)""",
            **self._row(memory),
            id=memory.id,
        )

    def touch(self, memory_id: int) -> None:
        """Have every machine pull it again."""
        self._set(memory_id, "seq = 0")

    def set_marks(self, memory_id: int, marks: Mapping[Any, bool]) -> None:
        self._set(memory_id, "marks = marks || %(marks)s", marks=Jsonb(marks))

    def add_objection(self, memory_id: int, time: float) -> None:
        """Record that the token's holder asks its author to end it."""
        self._set(memory_id, "objections = objections || %(one)s", one=Jsonb({self._db.grant.member: time}))

    def proposed_to(self, memory_id: int) -> list[str]:
        [members] = self._db.values("SELECT proposed_to FROM memories WHERE id = %(id)s", id=memory_id)
        return list(members)

    def propose(self, memory_id: int, members: list[str]) -> None:
        """Hold it back from the team until one of these members accepts it."""
        self._set(memory_id, "status = 'candidate', proposed_to = %(members)s", members=members)

    def answer(self, memory_id: int, time: float, *, accepted: bool) -> None:
        """Settle a proposal, as a member to whom it was made."""
        declined = "status = 'superseded', valid_until = time, retired_at = %(time)s"
        released = "status = CASE WHEN details::jsonb ? 'suspicion' THEN 'quarantined' ELSE 'active' END"
        outcome = f"{released}, proposed_to = '{{}}'" if accepted else declined
        self._set(memory_id, f"{outcome}, changed_by = %(member)s", member=self._db.grant.member, time=time)

    def remove(self, ids: Iterable[int]) -> None:
        ids = list(ids)
        self._require_author(ids)
        sql = "DELETE FROM sayonce.memories WHERE id IN (SELECT id FROM memories WHERE id = ANY (%(ids)s))"
        self._db.change(sql, ids=ids)

    def get(self, memory_id: int) -> Memory | None:
        return next(iter(self.get_many([memory_id])), None)

    def get_many(self, ids: Sequence[int]) -> list[Memory]:
        found = self._select("m.id = ANY (%(ids)s::bigint[])", ids=list(ids)) if ids else []
        by_id = {memory.id: memory for memory in found}
        return [by_id[memory_id] for memory_id in ids if memory_id in by_id]

    def by_uid(self, uid: str) -> Memory | None:
        return next(iter(self._select("m.uid = %(uid)s", uid=uid)), None)

    def by_ref(self, project_id: str | None, ref: str) -> Memory | None:
        found = self._select("m.project_id = %(project)s AND m.ref = %(ref)s", project=project_id, ref=ref)
        return next(iter(found), None)

    def replacing(self, uid: str) -> list[Memory]:
        return self._select("m.replaces != '{}' AND m.replaces @> %(uids)s::text[]", uids=[uid])

    def pinned(self) -> list[Memory]:
        """Return none: a pin holds on one person's machine."""
        return []

    def find(
        self, where: Filter, limit: int = 0, offset: int = 0, *, oldest_first: bool = False
    ) -> list[Memory]:
        condition, parameters = conditions(where)
        order = "m.time, m.id" if oldest_first else "m.time DESC, m.id DESC"
        page = f"ORDER BY {order} LIMIT %(limit)s OFFSET %(offset)s"
        return self._select(f"{condition} {page}", **parameters, limit=limit or None, offset=offset)

    def texts(self, where: Filter, held_after: float, limit: int) -> dict[int, str]:
        condition, parameters = conditions(where)
        sql = f"""SELECT m.id, m.text FROM memories m
            WHERE {condition} AND (m.valid_until IS NULL OR m.valid_until > greatest(m.time, %(after)s))
            ORDER BY m.time DESC, m.id DESC LIMIT %(limit)s"""
        rows = self._db.rows(sql, **parameters, after=held_after, limit=limit)
        return {row["id"]: row["text"] for row in rows}

    def around(self, anchor: Memory, where: Filter, before: int, after: int) -> list[Memory]:
        condition, parameters = conditions(where)
        parameters |= {"time": anchor.time, "id": anchor.id, "before": before, "after": after}
        side = f"{condition} AND (m.time, m.id) {{}} (%(time)s, %(id)s) ORDER BY"
        earlier = self._select(f"{side.format('<')} m.time DESC, m.id DESC LIMIT %(before)s", **parameters)
        later = self._select(f"{side.format('>')} m.time, m.id LIMIT %(after)s", **parameters)
        return [*reversed(earlier), anchor, *later]

    def count(self, where: Filter) -> int:
        return sum(self.counts_by_kind(where).values())

    def counts_by_kind(self, where: Filter) -> dict[str, int]:
        condition, parameters = conditions(where)
        sql = f"SELECT m.kind, count(*) FROM memories m WHERE {condition} GROUP BY 1 ORDER BY 1"
        return {row["kind"]: row["count"] for row in self._db.rows(sql, **parameters)}

    def _set(self, memory_id: int, assignments: str, **parameters: Any) -> None:
        row = "id = (SELECT id FROM memories WHERE id = %(id)s)"
        self._db.change(f"UPDATE sayonce.memories SET {assignments} WHERE {row}", id=memory_id, **parameters)

    def _require_author(self, ids: list[int]) -> None:
        """Refuse anyone but the author and the operator, by whichever route or tool they come."""
        for memory in self.get_many(ids):
            if self._db.grant.member not in (memory.author, OPERATOR):
                raise not_the_author(memory)

    def _select(self, condition: str, **parameters: Any) -> list[Memory]:
        rows = self._db.rows(f"SELECT {COLUMNS} FROM memories m WHERE {condition}", **parameters)
        return [replace(memory_of(row), project=self._names[row["project_id"]]) for row in rows]

    def _row(self, memory: Memory) -> Json:
        fields = fields_of(memory)
        row = {name: getattr(memory, name) for name in _FIELDS}
        return row | {
            **{name: list(row[name]) for name in _LISTS},
            **{name: row[name].value for name in ("kind", "origin", "status")},
            **{name: row[name].replace("\0", "") for name in ("title", "text")},
            "details": AsJson(memory.details),
            "changed_by": self._db.grant.member,
            "length": fields.length,
            "labels": len(fields.labels),
            "title_terms": fields.title,
            "label_terms": fields.labels,
            "body_terms": fields.body[:_MOST_TERMS],
        }


def not_the_author(memory: Memory) -> NotAllowedError:
    return NotAllowedError(
        f"That would change #{memory.id}, which is {memory.author}'s, so nothing was saved. "
        "A person can propose it, on a machine that has joined."
    )


def memory_of(row: Json) -> Memory:
    values = {name: row[name] for name in ("id", *_FIELDS)}
    values.update({name: tuple(row[name]) for name in _LISTS})
    values.update(kind=Kind(row["kind"]), origin=Origin(row["origin"]), status=Status(row["status"]))
    return Memory(**values)


def conditions(where: Filter) -> tuple[str, Json]:
    """Return a filter as SQL on the table `m`, with its parameters."""
    held = """m.time <= %(as_of)s
        AND (m.status = 'active' OR m.status = 'superseded' AND m.valid_until > %(as_of)s)"""
    projects = [project for project in where.projects if project] or ([""] if where.projects else [])
    file = where.file and where.file.removeprefix("./").rstrip("/") + "/"
    given: dict[str, tuple[str, Any]] = {
        # With `=`, an index also gives the order.
        "project": ("m.project_id = %(project)s", projects[0] if len(projects) == 1 else None),
        "projects": ("m.project_id = ANY (%(projects)s)", projects if len(projects) > 1 else None),
        "kinds": ("m.kind = ANY (%(kinds)s)", list(map(str, where.kinds)) or None),
        "origins": ("m.origin = ANY (%(origins)s)", list(map(str, where.origins)) or None),
        "statuses": (
            "m.status = ANY (%(statuses)s)",
            list(map(str, where.statuses)) if where.statuses and where.as_of is None else None,
        ),
        "as_of": (held, where.as_of),
        "tag": ("EXISTS (SELECT FROM unnest(m.tags) tag WHERE lower(tag) = lower(%(tag)s))", where.tag),
        "file": ("EXISTS (SELECT FROM unnest(m.files) file WHERE starts_with(file || '/', %(file)s))", file),
        "agent": ("m.agent = %(agent)s", where.agent),
        "session": ("m.session = %(session)s", where.session),
        "since": ("m.time >= %(since)s", where.since),
        "until": ("m.time <= %(until)s", where.until),
    }
    used = {name: pair for name, pair in given.items() if pair[1] is not None}
    condition = " AND ".join(sql for sql, _ in used.values()) or "true"
    return condition, {name: value for name, (_, value) in used.items()}
