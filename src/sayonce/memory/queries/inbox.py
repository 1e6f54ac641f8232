"""What waits for review, each with the evidence that a person needs to answer it."""

from sayonce.language.injection import reveal_hidden, suspect_span
from sayonce.memory.context import Context
from sayonce.memory.ingest.sanitise import scanned_text
from sayonce.memory.queries import browse
from sayonce.model import EventKind, Filter, Json, Memory, ReviewKind
from sayonce.strings import one_line

_AROUND = 160  # Characters on each side.
_SHOWN = 1_000  # Later questions come without the words around them.


def inbox(ctx: Context, where: Filter) -> list[Json]:
    """Return the questions. A review's `suspect` or `around` is the words before, its own, and after."""
    rows = []
    for place, question in enumerate(browse.questions(ctx.store, where)):
        row = question.to_json()
        if question.kind is ReviewKind.QUARANTINED:
            row["review"]["suspect"] = _suspect(question.memory)
        elif place < _SHOWN:
            said = question.other if question.kind is ReviewKind.PROPOSAL else question.memory
            row["review"]["around"] = said and _around(ctx, said)
        rows.append(row)
    return rows


def _suspect(memory: Memory) -> list[str]:
    """Return all of its text with nothing hidden, cut in three at the suspect words."""
    text = scanned_text(memory)
    start, end = suspect_span(text)
    return [reveal_hidden(part) for part in (text[:start], text[start:end], text[end:].rstrip())]


def _around(ctx: Context, memory: Memory) -> list[str] | None:
    """Return its place in the prompt that it was caught in, if that said more."""
    for event in browse.sources(ctx, memory)[::-1]:
        before, found, after = event.text.partition(memory.text)
        if event.kind is EventKind.PROMPT and found and (before or after).strip():
            return [one_line(before[::-1], _AROUND)[::-1], one_line(found, 60), one_line(after, _AROUND)]
    return None
