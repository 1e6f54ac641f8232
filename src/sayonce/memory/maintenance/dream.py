"""Consolidate the store. The result follows from the store and the time, so a second run changes nothing."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from sayonce.details import Details
from sayonce.language.compare import Relation
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest.importance import importance
from sayonce.memory.maintenance import outcomes, pairs, retention, reviews, skills
from sayonce.memory.maintenance.change import DreamChange
from sayonce.model import DAY, STANDING, Filter, Json, Kind, Memory, Status

_one_at_a_time = threading.Lock()
_LAPSE_DAYS = 30
_BATCH = 500


def dream(ctx: LocalContext, projects: Sequence[str | None] = (), *, dry_run: bool = False) -> Json:
    """Consolidate these projects, or all. Retention always concerns the whole store."""
    with _one_at_a_time:
        outcomes.record_outcomes(ctx)
        changes: list[DreamChange] = []
        for project_id in projects or (None, *(project.id for project in ctx.store.projects.all())):
            if not ctx.scheduler.stopping:
                changes += _consolidate(ctx, project_id, dry_run)
        expired = retention.due(ctx)
        decayed = _decay(ctx, tuple(projects), dry_run, {row.id for row in expired.captured})
        if not dry_run:
            expired = retention.expire(ctx, expired)
        return {
            "dry_run": dry_run,
            "changes": [change.to_json() for change in changes],
            "decayed": decayed,
            "expired_events": len(expired.events),
            "expired_memories": len(expired.captured),
        }


def _consolidate(ctx: LocalContext, project_id: str | None, dry_run: bool) -> list[DreamChange]:
    def made(changes: Iterable[DreamChange]) -> list[DreamChange]:
        return [change for change in changes if dry_run or change.apply(ctx)]

    where = Filter(projects=(project_id,), kinds=(*STANDING, Kind.NOTE), in_instruction_file=False)
    related = pairs.related(ctx, ctx.store.memories.find(where))
    done = made(pairs.merges(ctx, related[Relation.REPEAT]))
    # A dry run changes nothing, so each step is told what the ones before it took out of force.
    leaving = {change.memory.id for change in done}
    repeated = {pair[1].id for pair in related[Relation.REPEAT] if dry_run and pair[0].id in leaving}
    live = ctx.store.memories.find(replace(where, statuses=(Status.ACTIVE, Status.CANDIDATE)))
    done += made(_lapses(ctx, [memory for memory in live if memory.id not in leaving | repeated]))
    leaving = {change.memory.id for change in done}
    done += made(skills.changes(ctx, project_id, leaving))
    leaving |= {change.memory.id for change in done if change.action == "dissolved"}
    active = {memory.id: memory for memory in ctx.store.memories.find(where) if memory.id not in leaving}
    contradictions = [
        (active[newer.id], active[older.id])
        for newer, older in related[Relation.CHANGE]
        if newer.id in active and older.id in active
    ]
    return done + made(reviews.changes(ctx, list(active.values()), contradictions))


def _decay(ctx: LocalContext, projects: tuple[str | None, ...], dry_run: bool, expiring: set[int]) -> int:
    now = ctx.now()
    due: list[tuple[int, float]] = []
    for memory in ctx.store.memories.each(Filter(projects=projects)):
        ctx.scheduler.yield_to_foreground()
        if memory.id not in expiring and (value := importance(memory, now)) != memory.importance:
            due.append((memory.id, value))
    if due and not dry_run:
        for start in range(0, len(due), _BATCH):
            ctx.scheduler.yield_to_foreground()
            ctx.store.memories.set_importance(dict(due[start : start + _BATCH]))
        ctx.standing.changed()
    return len(due)


def _lapses(ctx: LocalContext, memories: Sequence[Memory]) -> Iterator[DreamChange]:
    """Retire the candidates that the user was told of a month ago, and did not take up."""
    notices = ctx.store.state.get("review_notices", {})
    for memory in (memory for memory in memories if memory.status is Status.CANDIDATE):
        since = max(memory.last_said, memory.recorded_at, memory.details.get("demoted_at", 0.0))
        if any(since < told <= ctx.now() - _LAPSE_DAYS * DAY for told in notices.get(memory.project_id, ())):
            reason = f"nobody took it up in {_LAPSE_DAYS} days"
            never_active: Details = {} if "demoted_at" in memory.details else {"lapsed": True}
            lapsed = replace(memory, details=memory.details | never_active)
            yield DreamChange("lapsed", memory, reason, partial(ingest.retire, ctx, lapsed, reason))
