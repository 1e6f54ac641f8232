"""Bring our own export back: into an empty home as it was, ids included, or beside what is here."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields, make_dataclass, replace
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from sayonce.dates import parse_time
from sayonce.edge.redact import redact
from sayonce.errors import SayonceError
from sayonce.importers.entries import LeftOut, Report
from sayonce.importers.export import TIMES, VERSION
from sayonce.importers.loader import count
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import Outcome
from sayonce.model import (
    TIME_FIELDS,
    Delivery,
    Event,
    Json,
    Memory,
    Origin,
    Project,
    Review,
    Status,
    Tombstone,
)

Record = TypeVar("Record")
_LARGEST_ID = 2**40  # To keep a larger one would use up the ids of this store.
_LARGEST_NUMBER = 2**53
_EXCLUDED = "of an excluded project"
_ORPHAN = "about a memory that did not come in"


@dataclass(frozen=True, slots=True)
class _Pause:
    project_id: str | None
    started_at: float
    ended_at: float | None


@dataclass(frozen=True, slots=True)
class _Keys:
    keys: tuple[tuple[str, str], ...] = ()


class Restorer:
    def __init__(self, ctx: LocalContext, report: Report) -> None:
        self._ctx = ctx
        self._store = ctx.store
        self._report = report
        # From the ids in the file to those here.
        self._projects: dict[str, str] = {}
        self._events: dict[int, int] = {}
        self._memories: dict[int, int] = {}
        self._excluded = ctx.projects.exclusions.current  # Not those that the file itself brings.
        self._left_out: set[str] = set()
        self._forgotten_there: list[int] = []
        self._changed: list[int] = []
        self.is_complete = False
        self._by_type: dict[str, Callable[[Json], None]] = {
            "header": check_version,
            "project": self._project,
            "event": self._event,
            "memory": self._memory,
            "tombstone": self._tombstone,
            "review": self._review,
            "delivery": self._delivery,
            "pause": self._pause,
            "end": self._end,
        }

    def keep(self, row: Json) -> None:
        if (restore := self._by_type.get(str(row.get("type")))) is None:
            raise SayonceError(
                f"In an export, `type` is one of: {', '.join(self._by_type)}. Correct that line."
            )
        restore(row)

    def note_changes(self) -> None:
        if self._forgotten_there:
            self._report.notes.append(
                "Forgotten there, and only retired here, since an import destroys nothing. To destroy the "
                f"words and their copies: sayonce forget {' '.join(map(str, self._forgotten_there))}"
            )
        if self._changed:
            self._report.notes.append(
                f"Retired or restored there, and now here too: {_listed(self._changed)}."
            )

    def _project(self, row: Json) -> None:
        exported, keys = _parsed(Project, row), _parsed(_Keys, row).keys
        exported = replace(exported, name=self._redacted(exported.name) or "unnamed")
        table = self._store.projects
        project = table.get(exported.id) or self._same_repository(exported, dict(keys))
        folders = [exported.root or "", *(value for kind, value in keys if kind in ("git", "path"))]
        identity = [exported.id, project.id if project else "", *(f"{kind}:{value}" for kind, value in keys)]
        deleted = project and project.id in self._excluded.deleted
        if deleted or self._excluded.holder(folders, identity):
            self._left_out.add(exported.id)
            if deleted or project is None:  # Not even its name comes in.
                raise LeftOut(_EXCLUDED)
        self._count("projects", is_new=project is None)
        if project is None:
            names = (f"{exported.name}-{n}" if n > 1 else exported.name for n in range(1, 10_000))
            name = next(name for name in names if not table.named(name))
            project = replace(exported, name=name, parent_id=self._projects.get(exported.parent_id or ""))
            table.save(project)
        elif project.id != exported.id:
            table.add_key(project.id, "id", exported.id)
        for kind, value in keys:
            # Forks share a root commit. Any other key that is in use here says what it means here.
            if kind in ("root", "deleted") or not table.with_key(kind, value):
                table.add_key(project.id, kind, value)
        self._projects[exported.id] = project.id

    def _same_repository(self, exported: Project, keys: dict[str, str]) -> Project | None:
        table = self._store.projects

        def may_be(project: Project) -> bool:
            known = dict(table.keys(project.id))
            decisive = next((kind for kind in ("remote", "root") if kind in known and kind in keys), None)
            is_another = decisive and (decisive, keys[decisive]) not in table.keys(project.id)
            return not is_another and project.id not in self._projects.values()

        found = [
            p for kind in ("remote", "root", "git", "path") for p in table.with_key(kind, keys.get(kind, ""))
        ]
        named = table.named(exported.name)
        if named and not (named.root and exported.root):  # One of the two was only ever a name.
            found.append(named)
        return next(filter(may_be, found), None)

    def _event(self, row: Json) -> None:
        event = _parsed(Event, row)
        known = self._store.events.by_key(event.key)
        placed = replace(
            event,
            id=self._free(event.id, "events"),
            project_id=self._here(event.project_id, is_new=not known),
        )
        stored = known or ingest.restore_event(self._ctx, placed)
        if not known and row.get("waiting"):
            self._store.events.mark([stored.id], distilled=False)
            self._store.after_commit(self._ctx.scheduler.notify)
        if row.get("curated"):
            self._store.events.mark_curated([stored.id])
        self._events[event.id] = stored.id
        self._count("events", is_new=not known)

    def _memory(self, row: Json) -> None:
        memory = _parsed(Memory, row)
        if not memory.uid:
            raise SayonceError("It has no `uid`, as each memory of an export must. Import it by itself.")
        placed = replace(
            memory,
            id=self._free(memory.id, "memories"),
            project_id=self._here(memory.project_id, is_new=not self._store.memories.by_uid(memory.uid)),
            stale=memory.stale and self._redacted(memory.stale),
            sources=tuple(self._events[source] for source in memory.sources if source in self._events),
        )
        stored = ingest.restore(self._ctx, placed)
        if stored.outcome is not Outcome.FORGOTTEN:
            self._memories[memory.id] = stored.memory.id
        if stored.outcome is Outcome.UPDATED:
            self._changed.append(stored.memory.id)
        else:
            count(self._report, stored)

    def _tombstone(self, row: Json) -> None:
        tombstone = _parsed(Tombstone, row)
        if here := self._store.memories.by_uid(tombstone.uid):
            spared = tombstone.traces and tombstone.traces.spares_user and here.origin is Origin.USER
            if spared or max(here.last_said, here.details.get("activated_at", 0.0)) > tombstone.time:
                self._report.notes.append(
                    f"#{here.id} was forgotten there, but said or restored here since. "
                    "`sayonce forget` removes it."
                )
                raise LeftOut("tombstones of memories that are kept here")
            if here.status is not Status.SUPERSEDED:
                ingest.retire(self._ctx, here, "forgotten on another machine")
            self._forgotten_there.append(here.id)
            return
        self._count("tombstones", is_new=not self._store.tombstones.get(tombstone.uid))
        project_id = self._projects.get(tombstone.project_id or "", tombstone.project_id)
        self._store.tombstones.add(replace(tombstone, project_id=project_id))

    def _review(self, row: Json) -> None:
        # An export of 0.1.0 says so only in words.
        review = _parsed(Review, {"disagree": str(row.get("evidence")).startswith("They disagree")} | row)
        review = replace(
            review,
            memory_id=self._memory_here(review.memory_id),
            other_id=review.other_id and self._memory_here(review.other_id),
            evidence=self._redacted(review.evidence),
            reason=review.reason and self._redacted(review.reason),
        )
        # It may have been settled here since.
        same = ("kind", "memory_id", "other_id", "raised_at", "evidence")
        known = self._store.reviews.about(review.memory_id)
        is_new = all(any(getattr(old, name) != getattr(review, name) for name in same) for old in known)
        if is_new:
            self._store.reviews.add(review)
        self._count("reviews", is_new=is_new)

    def _delivery(self, row: Json) -> None:
        delivery = _parsed(Delivery, row)
        delivery = replace(
            delivery,
            memory_id=self._memory_here(delivery.memory_id),
            project_id=self._here(delivery.project_id),
            trigger=self._redacted(delivery.trigger),
        )
        is_new = not self._store.deliveries.has(delivery)
        if is_new:
            self._store.deliveries.add([delivery])
        self._count("deliveries", is_new=is_new)

    def _pause(self, row: Json) -> None:
        pause = _parsed(_Pause, row)
        project_id = self._here(pause.project_id)
        is_new = (project_id, pause.started_at) not in [known[:2] for known in self._store.projects.pauses()]
        if is_new:
            self._store.projects.pause(project_id, pause.started_at, pause.ended_at)
            self._ctx.projects.exclusions.refresh()
            if project_id is None and pause.ended_at is None:
                self._report.notes.append(
                    "Capture was paused there, so it is here. `sayonce resume` ends that."
                )
        self._count("pauses", is_new=is_new)

    def _end(self, _: Json) -> None:
        self.is_complete = True

    def _free(self, wanted: int, table: str) -> int:
        """Return the wanted id if it is above all that are in use, as in an empty home. Else return 0."""
        return wanted if self._store.db.last_id(table) < wanted < _LARGEST_ID else 0

    def _here(self, project_id: str | None, *, is_new: bool = False) -> str | None:
        if project_id in self._left_out and (is_new or project_id not in self._projects):
            raise LeftOut(_EXCLUDED)
        if project_id is not None and project_id not in self._projects:
            raise SayonceError("Its project is not in the file. Export it again.")
        return project_id and self._projects[project_id]

    def _memory_here(self, memory_id: int) -> int:
        if memory_id not in self._memories:
            raise LeftOut(_ORPHAN)
        return self._memories[memory_id]

    def _redacted(self, text: str) -> str:
        return redact(text, self._ctx.config.privacy.patterns)

    def _count(self, name: str, *, is_new: bool) -> None:
        if is_new:
            self._report.added[name] += 1
        else:
            self._report.known += 1


def _listed(ids: list[int]) -> str:
    return ", ".join(f"#{one}" for one in ids[:20]) + (f" and {len(ids) - 20:,} more" if ids[20:] else "")


def check_version(header: Json) -> None:
    if str(header.get("version")).removesuffix(".0") != str(VERSION):
        raise SayonceError(
            f"This export is in format {header.get('version')}, and only {VERSION} can be read. "
            "Run `sayonce upgrade`."
        )


def _parsed(shape: type[Record], row: Json) -> Record:
    times = {key: parse_time(row[key]) for key in (*TIMES, *TIME_FIELDS) if row.get(key) is not None}
    try:
        # Through JSON, which refuses deep nesting before SQLite meets it.
        record = _adapter(shape).validate_json(json.dumps(row | times))  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        name = f"`{'.'.join(map(str, first['loc']))}`" if first["loc"] else "It"
        raise SayonceError(f"{name} is wrong ({first['msg']}). Correct that line.") from error
    for name in row:
        if (
            isinstance(value := getattr(record, name, None), int | float)
            and not abs(value) <= _LARGEST_NUMBER
        ):
            raise SayonceError(f"`{name}` is out of range. Correct that line.")
    return shape(**{one.name: getattr(record, one.name) for one in fields(record)})


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    """Return a validator for a record. Its `details` pass as any object, so that no key is lost."""
    details: list[Any] = [("details", Json, field(default_factory=dict))] if shape in (Event, Memory) else []
    return TypeAdapter(make_dataclass(shape.__name__, details, bases=(shape,), frozen=True, kw_only=True))
