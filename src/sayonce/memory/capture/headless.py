"""Hold what a hook caught to a script's authority, once a transcript shows that the run was headless.

Copilot's hook cannot tell, nor Codex's while its transcript is unreadable. The prompt is processed again.
"""

from collections.abc import Callable
from dataclasses import replace

from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import transitions
from sayonce.model import Event, Memory, Status


def demote_if_headless(ctx: LocalContext, prompt_id: int, may_stand: Callable[[Event, str], bool]) -> None:
    """Take back the repeats that it counted, what it replaced, and each rule that may not stand."""
    if not any(event.headless for event in ctx.store.events.get_many([prompt_id])):
        return
    with ctx.store.write():
        for prompt in ctx.store.events.get_many([prompt_id]):
            for memory in ctx.store.memories.from_events([prompt_id]):
                if memory.time < prompt.time:
                    transitions.drop_saying(ctx, memory, prompt.time)
                elif memory.unconfirmed and not (memory.scripted or memory.repeats):
                    _demote(ctx, memory, prompt, stands=may_stand(prompt, memory.text))


def _demote(ctx: LocalContext, rule: Memory, prompt: Event, *, stands: bool) -> None:
    rule = transitions.rewrite(ctx, replace(rule, details=rule.details | {"headless": True}))
    if rule.project_id is None:
        rule = transitions.move(ctx, rule, ctx.store.projects.get(prompt.project_id or ""))
    if rule.status is not Status.ACTIVE:
        return
    olds = transitions.restore_replaced(ctx, rule)
    if olds:
        transitions.propose(ctx, replace(rule, replaces=()), olds)
    elif not stands:
        transitions.demote(ctx, rule)
