"""Remember what made a failing command pass, and find it again by the error's signature.

A fix needs a stated error, a proven pass of the same target, and a cure that can be named. Else none is kept.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from sayonce.details import Details
from sayonce.memory import ingest
from sayonce.memory.capture.distil import cures
from sayonce.memory.context import LocalContext
from sayonce.memory.ports import MemoryStore
from sayonce.model import DAY, Event, Filter, Kind, Memory, Origin, Status
from sayonce.patterns import Pattern
from sayonce.store import Store
from sayonce.strings import digest, one_line
from sayonce.toolchain.outputs import Problem
from sayonce.toolchain.runs import RunPurpose, ShellRun, run_of

_REF = "error:"
_RECURRING_TAG = "needed-twice"
_RECURRING_LASTS = 60 * DAY  # Once agents are told, it fails no more, so only time can end it.
_MOST_RECURRING = 3
_FOLDERS = Pattern(r"(?<![\w@.~/\\-])(?:[A-Za-z]:|~|\.{1,2})?[/\\](?:[^\s/\\:'\"]+[/\\])+")
_VARYING = Pattern(r"\b0x[0-9a-f]+|\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b|(?<![a-z\d])\d+(?:\.\d+)*")
# A number after a word that calls it a code, or one that could be an HTTP status and is no line or amount.
_CODE = Pattern(
    r"(?:(?:\b(?:status|code|err(?:no|or)|signal|sqlstate|http\S{0,300})[ :=(\[]{1,3}|\bora-)"
    r"-?\d{1,5}|(?<![\w.:/#-])(?<!line )[45][0-5]\d)\b(?![.:/-]\d| ?(?:m?s|[kmg]?b|bytes)\b)",
    re.IGNORECASE,
)
_ASSERTION = Pattern(r"assert|expect|\bwant\b|^$", re.IGNORECASE)
_SOURCE_LINE = Pattern(r"(?<![^/\\])([^/\\]+):\d+$")


@dataclass(frozen=True, slots=True)
class Recovery:
    attempts: list[ShellRun]  # The failures, oldest first.
    success: ShellRun


def failed(event: Event) -> bool:
    """Did a command fail? A search that finds nothing did not; tests piped into `tail` may have."""
    run = run_of(event)
    return run is not None and run.purpose is not RunPurpose.LOOK and bool(run.failed)


def known_fix(store: Store, scope: Sequence[str | None], event: Event) -> Memory | None:
    """Return what cured this error before, in one of these projects."""
    run = run_of(event)
    for ref in filter(None, (_ref(problem) for problem in (run.problems if run else ()))):
        for project_id in scope:
            fix = store.memories.by_ref(project_id, ref)
            if fix and fix.status is Status.ACTIVE and not is_unproven(fix):
                return fix
    return None


def is_unproven(memory: Memory) -> bool:
    """Return whether it is a fix that 0.1.0 captured, and that today's rule has not found again."""
    return memory.kind is Kind.FIX and (memory.ref or "").startswith(_REF) and "cure" not in memory.details


def recurring(store: MemoryStore, project_id: str, now: float) -> list[Memory]:
    """Return the fixes of commands that twice had to be run another way on this machine."""
    where = Filter(projects=(project_id,), kinds=(Kind.FIX,), origins=(Origin.TOOL,), tag=_RECURRING_TAG)
    found = store.memories.find(replace(where, since=now - _RECURRING_LASTS), _MOST_RECURRING)
    return [fix for fix in found if not fix.stale]


def recoveries(earlier: Sequence[ShellRun], runs: Sequence[ShellRun]) -> Iterator[Recovery]:
    """Yield each of `runs` that passes where an earlier one failed."""
    failures: list[ShellRun] = []
    for position, run in enumerate([*earlier, *runs]):
        if run.failed and run.purpose is not RunPurpose.LOOK:
            failures.append(run)
        elif attempts := [one for one in failures if run.settles(one) and cures.same_place(one, run)]:
            failures = [failure for failure in failures if failure not in attempts]
            if position >= len(earlier):
                yield Recovery(attempts, run)


def fixes_of(recovery: Recovery, events: Sequence[Event], runs: Sequence[ShellRun]) -> Iterator[Memory]:
    """One for each error met on the way: what was done from its last sighting until it was gone."""
    steps = [*recovery.attempts, recovery.success]
    place = {event.id: position for position, event in enumerate(events)}
    for failure, following in pairwise(steps):
        ref = _ref(failure.problems[0]) if failure.explained else None
        later = steps[steps.index(following) :]
        if not ref or any(ref == _ref(problem) for run in later for problem in run.problems):
            continue
        start, end = place[failure.event.id], place[following.event.id]
        between = [run for run in runs if start < place[run.event.id] < end]
        cure = cures.cure_of(failure, following, events[start + 1 : end], between)
        # Another error may only hide this one, so a step on the way counts only for commands that ran.
        if cure and (following is recovery.success or (following.explained and cure.sort == "command")):
            yield _fix(failure, cure, ref, recovery.success.event)


def keep(ctx: LocalContext, fix: Memory) -> None:
    """Store it as the one fix of its error in the project, unless that has a later one."""
    known = ctx.store.memories.by_ref(fix.project_id, fix.ref or "")
    if known and (known.shared or known.origin is Origin.TEAM):  # The team's words change only by choice.
        return
    latest = known if known and known.time > fix.time and not is_unproven(known) else fix
    if "needed" in latest.details:  # History is read latest first, and a turn may be distilled again.
        times = sorted({time for one in (known, fix) if one for time in one.details.get("needed", ())})
        tags = (_RECURRING_TAG,) if len(times) > 1 else ()
        latest = replace(latest, tags=tags, details=latest.details | {"needed": times[-5:]})
    ingest.refresh(ctx, replace(latest, uid=known.uid) if known else latest)


def _ref(problem: Problem) -> str | None:
    """The same for one error at another time, line or checkout. None if it is too bare to tell apart."""
    place = ""
    if source := _SOURCE_LINE.search(problem.place):
        place = source[1]
    elif _ASSERTION.search(problem.message):
        place = problem.place.rpartition("/")[2]
    message = _VARYING.sub("0", _FOLDERS.sub("", problem.message).lower())
    if not place and len(re.findall(r"[^\W\d]{2,}", message)) < 3:
        return None
    codes = [re.sub(r".*\D", "", code) for code in _CODE.findall(problem.message)]
    return _REF + digest(place, message, *codes)[:12]


def _fix(failure: ShellRun, cure: cures.Cure, ref: str, success: Event) -> Memory:
    error = failure.problems[0]
    details: Details = {"cure": cure.sort}
    if cure.sort == "invocation":
        details["needed"] = [failure.event.time]
    return Memory(
        uid=digest("fix", success.project_id, ref),
        ref=ref,
        kind=Kind.FIX,
        origin=Origin.TOOL,
        title=one_line(f"Fix for {error if _ASSERTION.search(error.message) else error.message}", 90),
        text=f"`{failure.label}` failed: {error}\nWhat worked: {cure.text}",
        files=cure.files,
        project_id=success.project_id,
        session=success.session,
        agent=success.agent,
        time=success.time,
        sources=tuple(sorted({failure.event.id, *cure.sources, success.id})),
        details=details,
    )
