"""Work off the events that wait, the latest session first.

Events are marked last, and a memory that is made again takes the place of the earlier one. So a crash
loses nothing and doubles nothing.
An open turn is distilled as far as it has come, and again as it grows: no turn waits for an end
that a killed agent would never send.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sayonce.errors import UnavailableError
from sayonce.memory import ingest
from sayonce.memory.capture import failures
from sayonce.memory.capture.distil import fixes, summaries
from sayonce.memory.capture.distil.observations import observe, uid_at
from sayonce.memory.capture.distil.turns import Stretch, Window, runs_in, window_at
from sayonce.memory.context import LocalContext
from sayonce.model import Event, EventKind, Filter, Kind, Memory, Origin
from sayonce.store import Store

KINDS = (
    EventKind.TOOL,
    EventKind.REPLY,
    EventKind.INTERRUPT,
    EventKind.START,
    EventKind.COMPACT,
    EventKind.END,
)
_WORK = tuple(kind for kind in KINDS if kind is not EventKind.START)
_CATCH_UP_SECONDS = 0.03
_CATCH_UP_STEPS = 4
_JUST_NOW = 60.0
_STILL_RUNNING = 2.0  # Seconds since a turn's last call.
_RECALLED_READ = 100
_DELIVERIES_READ = 1_000
_LONG_TURN = 1_800.0


def pending(store: Store) -> int:
    return store.events.count_waiting(KINDS)


def step(ctx: LocalContext) -> bool:
    """Distil a few turns of one session. False if nothing was waiting."""
    event = ctx.store.threads.next_waiting(KINDS)
    if event:
        _distil(ctx, event)
    return event is not None


def catch_up(ctx: LocalContext, project_id: str, *, with_running_turns: bool = True) -> None:
    """Distil what has just happened in a project, for as long as an agent can wait."""
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    until = math.inf if with_running_turns else ctx.now() - _STILL_RUNNING
    for _ in range(_CATCH_UP_STEPS):
        event = ctx.store.threads.next_waiting(_WORK, project_id, calls_until=until)
        # On a busy machine one step can use up the time, and the turn that just ended is still wanted.
        if event is None or (time.monotonic() > deadline and event.time < ctx.now() - _JUST_NOW):
            return
        if event.past:  # History comes in whole windows, of which one can take a third of a second.
            return
        _distil(ctx, event)


def rejudge_old_fixes(ctx: LocalContext) -> None:
    """Derive the fixes of 0.1.0 again, once. Those that today's rule does not find stay unproven."""
    if ctx.store.state.get("fixes_rejudged"):
        return
    captured = ctx.store.memories.find(Filter(kinds=(Kind.FIX,), origins=(Origin.TOOL,)))
    for old in filter(fixes.is_unproven, captured):
        ctx.scheduler.yield_to_foreground()
        for success in ctx.store.events.get_many(old.sources[-1:]):
            window = window_at(ctx.store, success)
            cures, read = _derive(ctx, window, ())[1], window.earlier + window.events
            with ctx.store.write():
                if ctx.store.events.get_many([event.id for event in read]) == read:  # Nothing was forgotten.
                    for cure in cures:
                        fixes.keep(ctx, cure)
    ctx.store.state.set("fixes_rejudged", True)


def _distil(ctx: LocalContext, event: Event) -> None:
    try:
        if event.session:
            _distil_window(ctx, event.session, event)
        else:
            ctx.store.events.mark([event.id], distilled=True)
    except UnavailableError:
        raise
    except Exception:
        failures.set_aside(ctx, event)


def _distil_window(ctx: LocalContext, session: str, event: Event) -> None:
    window = window_at(ctx.store, event, ctx.scheduler.yield_to_foreground)
    drafts, cures = _derive(ctx, window, _recalled(ctx, session, window.events[-1].time))
    writes: deque[Callable[[], None]] = deque()
    writes += (partial(_keep, ctx, *pair) for pair in zip(window.stretches, drafts, strict=True))
    writes += (partial(fixes.keep, ctx, cure) for cure in cures)
    while writes:
        ctx.scheduler.yield_to_foreground()
        was_awaited = ctx.scheduler.is_awaited  # Then this is the hook's own work, or it has yielded in vain.
        with ctx.store.write():
            if _is_outdated(ctx.store, event, window):
                return
            writes.popleft()()
            while writes and (was_awaited or not ctx.scheduler.is_awaited):
                writes.popleft()()
    _finish(ctx, session, event, window)


def _finish(ctx: LocalContext, session: str, event: Event, window: Window) -> None:
    """Mark a window's events, and renew the summary with them."""
    ctx.scheduler.yield_to_foreground()
    drafted_at = ctx.store.memories.last_change()
    summary = summaries.draft_summary(ctx, event.project_id, session)
    ctx.scheduler.yield_to_foreground()
    with ctx.store.write():
        if _is_outdated(ctx.store, event, window):
            return
        if ctx.store.memories.last_change() != drafted_at:  # The draft may quote what is now forgotten.
            summary = summaries.draft_summary(ctx, event.project_id, session)
        if summary:
            ingest.refresh(ctx, summary)
        ctx.store.events.mark([one.id for one in window.events if one.kind in KINDS], distilled=True)
        if window.rest_of_turn:  # A call that came late has moved the cuts in all the rest.
            ctx.store.events.mark([window.rest_of_turn.id], distilled=False)


def _is_outdated(store: Store, event: Event, window: Window) -> bool:
    """Hooks did not wait while we read. `forget` or another thread may have been here since."""
    ids = [one.id for one in window.events]
    return not store.threads.is_waiting(event) or store.events.get_many(ids) != window.events


def _derive(
    ctx: LocalContext, window: Window, recalled: Sequence[str]
) -> tuple[list[Memory | None], list[Memory]]:
    runs = [run for stretch in window.stretches for run in stretch.runs]
    has_success = any(run.failed is False and run.targets for run in runs)
    earlier = runs_in(window.earlier, ctx.scheduler.yield_to_foreground) if has_success else []
    recoveries = list(fixes.recoveries(earlier, runs))
    events, all_runs = window.earlier + window.events, earlier + runs
    cures = [cure for recovery in recoveries for cure in fixes.fixes_of(recovery, events, all_runs)]
    settled = {recovery.success.event.id: recovery.attempts[0] for recovery in recoveries}
    drafts = []
    for stretch in window.stretches:
        ctx.scheduler.yield_to_foreground()
        drafts.append(observe(stretch, settled, recalled))
    return drafts, cures


def _recalled(ctx: LocalContext, session: str, until: float) -> list[str]:
    """What we told this session of others. An agent that repeats it has found nothing new."""
    ids = dict.fromkeys(ctx.store.threads.last_told(session, _DELIVERIES_READ))
    # Most clients do not say which session calls a tool, so those answers are told by their time.
    listed = ctx.events.listed_between(until - _LONG_TURN, until)
    memories = ctx.store.memories.get_many(list({*list(ids)[-_RECALLED_READ:], *listed}))
    return [memory.text for memory in memories if memory.session != session]


def _keep(ctx: LocalContext, stretch: Stretch, draft: Memory | None) -> None:
    """Store a stretch's observation in place of those made from an earlier view of it."""
    uids = set(map(uid_at, stretch.events))
    made = ctx.store.memories.from_events([event.id for event in stretch.events])
    earlier = sorted((memory for memory in made if memory.uid in uids), key=lambda memory: memory.id)
    if draft and earlier:
        known = earlier.pop(0)
        draft = replace(draft, uid=known.uid)
        if known.details.get("basis") == draft.details["basis"]:  # Its words may be a model's, or blanked.
            draft = replace(known, sources=draft.sources, time=draft.time)
    if draft:
        ingest.refresh(ctx, draft)
    if outdated := [memory for memory in earlier if not memory.pinned]:
        ingest.remove(ctx, outdated)
