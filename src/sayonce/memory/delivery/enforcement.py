"""Find the enforced rule that a tool call would break, and word its refusal."""

from collections.abc import Sequence

from sayonce.language.triggers import matching, triggers_for
from sayonce.memory.delivery import render
from sayonce.model import Answer, Memory, ToolCall
from sayonce.strings import one_line
from sayonce.toolchain.workspace import Workspace


def refusal(rules: Sequence[Memory], call: ToolCall, workspace: Workspace) -> tuple[Memory, Answer] | None:
    """Return the rule and the answer. One that forbids outright comes before one that asks."""
    asking = None
    for rule in rules:
        trigger = matching(triggers_for(rule), call, workspace, everywhere=not rule.project_id)
        if not (trigger and trigger.forbids):
            continue
        denial = f"Refused by a rule that the user enforces: #{rule.id} {render.words(rule)}"
        if rule.stale:
            denial += (
                f"\nTell the user that it may be outdated: {one_line(rule.stale, 120)}. "
                f"Only they can end it, with `sayonce enforce {rule.id} --off` in their own terminal."
            )
        if not trigger.asks:
            return rule, Answer(denial=render.block([denial]))
        way_out = (
            "Ask the user. Their yes does not lift this refusal: they can do it themselves, or run "
            f"`sayonce enforce {rule.id} --off` in their own terminal."
        )
        question = f"sayonce: your rule #{rule.id} wants you asked first: {one_line(rule.text, 300)}"
        asking = asking or (rule, Answer(denial=render.block([denial, way_out]), question=question))
    return asking
