"""Is the memory worth having? Its own score is how often the user had to say something again."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from sayonce.memory.capture import curator
from sayonce.memory.context import LocalContext
from sayonce.memory.maintenance import disk, outcomes
from sayonce.memory.maintenance.outcomes import DID_NOT_HELP, HELPED, Result
from sayonce.memory.queries.instructions import each_rule_once
from sayonce.model import STANDING, Filter, Json, Status
from sayonce.store import Store, activity
from sayonce.store.activity import Tally

WEEKS = 12
_LISTED = 5
_TOOK_HOLD = (Status.ACTIVE, Status.SUPERSEDED)


def stats(ctx: LocalContext, scope: tuple[str | None, ...], last_days: int = 0) -> Json:
    """Days and weeks are those of the local clock, and a week starts on Monday."""
    outcomes.record_outcomes(ctx)
    today = date.fromtimestamp(ctx.now())
    mondays = [today - timedelta(days=today.weekday(), weeks=back) for back in reversed(range(WEEKS))]
    dates = [today - timedelta(days=back) for back in reversed(range(last_days))]
    since = _midnight(min(mondays + dates))
    counted = each_rule_once(ctx, Filter(projects=scope))
    made = activity.memories_by_quarter_hour(ctx.store, replace(counted, since=since))
    repeats = [
        said
        for memory in activity.said_again(ctx.store, Filter(projects=scope, statuses=_TOOK_HOLD), since)
        for said in memory.details.get("said_again", [memory.repeated_at or 0.0])
    ]

    def period(first: date, days: int) -> Json:
        start, end = _midnight(first), _midnight(first + timedelta(days=days))
        tallies = activity.tallies(ctx.store, scope, start, end)
        new = [(kind, count) for when, kind, count in made if start <= when < end]
        return {
            "start": first.isoformat(),
            "sessions": activity.sessions(ctx.store, scope, start, end),
            "memories": sum(count for _, count in new),
            "standing": sum(count for kind, count in new if kind in STANDING),
            **_summed(tallies),
            "repeats": sum(start <= said < end for said in repeats),
            "repeats_after_delivery": _count(tallies, [Result.REPEATED]),
        }

    tallies = activity.tallies(ctx.store, scope, _midnight(mondays[0]), float("inf"))
    return {
        "kinds": ctx.store.memories.counts_by_kind(counted),
        "today": period(today, 1),
        "days": [period(day, 1) for day in dates],
        "weeks": [period(monday, 7) for monday in mondays],
        "outcomes": {result.value: _count(tallies, [result]) for result in (*HELPED, *DID_NOT_HELP)},
        **_usefulness(ctx.store, tallies, scope),
        "curator": curator.usage(ctx),
        "disk": disk.by_file(ctx.home),
    }


def _usefulness(store: Store, tallies: Sequence[Tally], scope: Sequence[str | None]) -> Json:
    """A memory with no observed outcome is on neither list: silence may mean that it was obeyed."""
    by_memory: dict[int, list[Tally]] = defaultdict(list)
    for tally in tallies:
        by_memory[tally.memory_id].append(tally)
    balance = Counter(
        {memory_id: _count(own, HELPED) - _count(own, DID_NOT_HELP) for memory_id, own in by_memory.items()}
    )

    def listed(ranking: Counter[int]) -> list[Json]:
        memories = store.memories.get_many([memory_id for memory_id, _ in ranking.most_common(50)])
        return [
            {"id": memory.id, "title": memory.title}
            | _summed(by_memory[memory.id])
            | {"did_not_help": _count(by_memory[memory.id], DID_NOT_HELP)}
            for memory in memories
            if memory.status is Status.ACTIVE and (not scope or memory.project_id in scope)
        ][:_LISTED]

    return {"most_useful": listed(+balance), "least_useful": listed(-balance)}


def _summed(tallies: Sequence[Tally]) -> Json:
    return {
        "deliveries": sum(tally.count for tally in tallies),
        "tokens": sum(tally.tokens for tally in tallies),
        "refused": sum(tally.refused for tally in tallies),
        "helped": _count(tallies, HELPED),
    }


def _count(tallies: Sequence[Tally], results: Sequence[Result]) -> int:
    return sum(tally.count for tally in tallies if tally.outcome in results)


def _midnight(day: date) -> float:
    return datetime.combine(day, time.min).timestamp()
