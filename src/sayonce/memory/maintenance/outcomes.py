"""Connect each delivery to what followed it. Only what was observed counts; most deliveries show nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import StrEnum

from sayonce.language.triggers import matching, triggers_of
from sayonce.memory.context import LocalContext
from sayonce.model import DAY, Action, Delivery, Event, EventKind, Filter, Memory, ToolCall
from sayonce.store import Store, activity
from sayonce.toolchain.invocations import invocations

_WINDOW = 3_600.0  # Seconds. What happens later is not put down to the delivery.
_NEXT_CALLS = 10
_REPEATS_LOOKED_AT = 30 * DAY  # A transcript may be read long after the session.


class Result(StrEnum):
    FETCHED = "fetched"  # The agent asked for the full text.
    CHANGED = "changed"  # After a reminder or a denial, it ran something else in the command's place.
    PASSED = "passed"  # After a known fix, the failing command passed.
    IGNORED = "ignored"  # It did the forbidden thing again.
    FAILED = "failed"  # The command still failed.
    REPEATED = "repeated"  # The user had to say it again.
    NONE = "none"


HELPED = (Result.FETCHED, Result.CHANGED, Result.PASSED)
DID_NOT_HELP = (Result.IGNORED, Result.FAILED, Result.REPEATED)


def record_outcomes(ctx: LocalContext) -> None:
    """Store the result of each delivery that has one by now."""
    now = ctx.now()
    for memory in activity.said_again(ctx.store, Filter(statuses=()), now - _REPEATS_LOOKED_AT):
        _connect_repeats(ctx.store, memory)
    waiting = activity.without_outcome(ctx.store)
    fetches = activity.fetches(ctx.store, waiting[0].time) if waiting else []
    for delivery in waiting:
        ctx.scheduler.yield_to_foreground()
        result = _result(ctx.store, delivery, fetches)
        if result in HELPED or result is Result.IGNORED or now > delivery.time + _WINDOW:
            ctx.store.deliveries.set_outcome(delivery.id, result)


def _connect_repeats(store: Store, memory: Memory) -> None:
    """Blame the last delivery before each repeat: of the memory, or of the skill that stood in for it."""
    for said in store.events.get_many(memory.sources):
        if said.kind is not EventKind.PROMPT or not said.session or said.time <= memory.time:
            continue
        earlier = [
            delivery
            for delivery in store.deliveries.in_session(said.session)
            if delivery.time < said.time and delivery.reason != "question"
        ]
        carriers = {
            delivered.id
            for delivered in store.memories.get_many(list({one.memory_id for one in earlier}))
            if delivered.id == memory.id or memory.uid in delivered.details.get("made_from", ())
        }
        last = next((one for one in reversed(earlier) if one.memory_id in carriers), None)
        if last and last.outcome != Result.REPEATED:
            store.deliveries.set_outcome(last.id, Result.REPEATED)


def _result(store: Store, delivery: Delivery, fetches: Sequence[Delivery]) -> Result:
    result = Result.NONE
    if delivery.reason in ("cue", "denial", "fix"):
        later = store.events.of_session(
            delivery.session, [EventKind.TOOL], since=delivery.time, until=delivery.time + _WINDOW
        )
        if delivery.reason == "fix":
            result = _after_fix(delivery, later)
        elif memory := store.memories.get(delivery.memory_id):
            result = _after_cue(delivery, memory, [event.tool for event in later if event.tool])
    if result is Result.NONE and delivery.reason == "fetch":
        # Where something was delivered before it, that delivery gets the credit.
        earlier = store.deliveries.of_memory(delivery.memory_id)
        return result if any(_led_to(one, delivery) for one in earlier) else Result.FETCHED
    if result is Result.NONE and any(_led_to(delivery, fetch) for fetch in fetches):
        return Result.FETCHED
    return result


def _led_to(delivery: Delivery, fetch: Delivery) -> bool:
    # An MCP server is not told which session it serves.
    same_place = (
        delivery.session == fetch.session if fetch.session else delivery.project_id == fetch.project_id
    )
    in_time = 0 <= fetch.time - delivery.time <= _WINDOW
    return delivery.memory_id == fetch.memory_id and delivery.reason != "fetch" and same_place and in_time


def _after_fix(delivery: Delivery, later: Sequence[Event]) -> Result:
    again = [
        event.tool.failed
        for event in later
        if event.time > delivery.time
        and event.tool
        and event.tool.action is Action.RUN
        and _same_command(event.tool.command, delivery.trigger)
    ]
    return Result.PASSED if False in again else Result.FAILED if True in again else Result.NONE


def _after_cue(delivery: Delivery, memory: Memory, calls: list[ToolCall]) -> Result:
    forbidden = [cue for cue in triggers_of(memory.current_text) if cue.forbids and not cue.branch]
    cued = ToolCall(name="", action=Action.RUN, command=delivery.trigger)
    if not matching(forbidden, cued):
        return Result.NONE  # A mere reminder, or one at an edit: no later call shows whether it was heeded.
    if delivery.reason == "cue" and calls and _same_command(calls[0].command, delivery.trigger):
        calls = calls[1:]  # The model reads a reminder only after the cued call has run.
    programs = {run.program for run in invocations(delivery.trigger) if run.program != "cd"}
    named = set(re.findall(r"[\w-]+", memory.text.lower()))
    purpose = {run.words[:1] for run in invocations(delivery.trigger)}
    for call in calls[:_NEXT_CALLS]:
        if call.action is not Action.RUN or call.rejected:
            continue
        if matching(forbidden, call):
            return Result.IGNORED
        for run in invocations(call.command):
            if run.words[:1] in purpose if run.program in programs else run.program in named:
                return Result.CHANGED
    return Result.NONE


def _same_command(one: str, other: str) -> bool:
    """Whatever folder it changes to first, and whatever its output is piped through."""
    first, second = ([run for run in invocations(line) if run.program != "cd"][:1] for line in (one, other))
    return bool(first) and first == second
