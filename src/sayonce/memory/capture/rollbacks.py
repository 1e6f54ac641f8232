"""Undo what came of a prompt that the user took back, by a rewind or a rollback in their client."""

from dataclasses import replace

from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import transitions
from sayonce.model import Event, EventKind, Kind, Memory, Status

_REASON = "its prompt was taken back"


def roll_back(ctx: LocalContext, key: str, session: str | None) -> None:
    """Mark the prompt with this event key as taken back, and reject what rests on it alone."""
    with ctx.store.write():
        prompt = ctx.store.events.by_key(key)
        # What a fork takes back still holds in its parent.
        if prompt is None or prompt.session != session or prompt.details.get("rolled_back"):
            return
        ctx.store.events.update(replace(prompt, details=prompt.details | {"rolled_back": True}))
        if reject_if_rolled_back(ctx, prompt):
            # A prompt that a hook heard since may have seemed to say nothing new beside this one.
            later = ctx.store.events.of_session(session or "", [EventKind.PROMPT], since=prompt.time)
            ctx.store.events.mark([event.id for event in later], distilled=False)


def reject_if_rolled_back(ctx: LocalContext, prompt: Event) -> bool:
    """Return whether there was anything to undo. The store is asked, since `prompt` may be out of date."""
    if not any(event.details.get("rolled_back") for event in ctx.store.events.get_many([prompt.id])):
        return False
    with ctx.store.write():
        made = [m for m in ctx.store.memories.from_events([prompt.id]) if m.standing or m.kind is Kind.PROMPT]
        for memory in made:
            _take_back(ctx, memory, prompt)
    return bool(made)


def _take_back(ctx: LocalContext, memory: Memory, prompt: Event) -> None:
    if any(time != prompt.time for time in memory.times_said):
        transitions.drop_saying(ctx, memory, prompt.time)
    elif memory.status is Status.SUPERSEDED:
        transitions.annul(ctx, memory)
    elif not (memory.pinned or memory.enforced or memory.details.get("confirmed")):
        transitions.reject(ctx, memory, _REASON)
