"""The one line that the user sees, and the agent does not."""

from collections.abc import Sequence

from sayonce.memory.core import Core
from sayonce.memory.deliver import voice
from sayonce.memory.ingest import Outcome, Stored
from sayonce.memory.scan import defuse
from sayonce.model import Memory, Status, one_line


def at_start(core: Core) -> str:
    if problems := core.problems():
        return f"sayonce: {one_line(problems[0], 300)}"
    if (since := core.store.projects.paused_since(None)) is not None:  # A forgotten pause loses weeks.
        return f"sayonce: capture is paused (since {voice.ago(since, core.now())}). To go on: sayonce resume"
    return ""


def after_prompt(caught: Sequence[Stored]) -> str:
    retired = [
        f"sayonce: retired {_quoted(s.memory)}. Undo: sayonce review {s.memory.id} confirm"
        for s in caught
        if s.outcome is Outcome.UPDATED and s.memory.status is Status.SUPERSEDED
    ]
    return "\n".join(filter(None, [*retired, _what_was_kept(caught)]))


def _what_was_kept(caught: Sequence[Stored]) -> str:
    kept = [s for s in caught if s.outcome is not Outcome.UNCHANGED and s.memory.status is Status.ACTIVE]
    if not kept:
        return ""
    first, quoted = kept[0].memory, _quoted(kept[0].memory)
    if kept[0].outcome is Outcome.PROPOSED:
        return f"sayonce: {quoted} still stands. To end it: sayonce review"
    if kept[0].outcome is Outcome.REPEATED:
        return f"sayonce: you have now said {quoted} {voice.times(first.repeats + 1)}."
    replaced = "".join(f" in place of #{old.id}" for old in kept[0].replaced[:1])
    others = "".join(f", #{stored.memory.id}" for stored in kept[1:])
    return f"sayonce: remembered {quoted}{replaced}{others}. Undo: sayonce review {first.id} reject"


def _quoted(memory: Memory) -> str:
    return f'#{memory.id} "{defuse(one_line(memory.text, 70)).rstrip(".")}"'
