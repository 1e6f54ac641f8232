"""Put an unsure catch to the agent, which has the context and is running anyway."""

from collections.abc import Sequence

from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import Outcome, Stored
from sayonce.memory.ingest.reconcile import needs_the_user
from sayonce.memory.search.standing import Scope
from sayonce.model import Kind, Memory, Origin, Status
from sayonce.strings import one_line

MOST = 3  # In one session.
_LIKELY = 0.35  # The detector's confidence.
_LIKELY_AS_WELL = 0.5  # Beside a sure catch, a less likely one is mostly its reason.
_COMPARED = 200
_SAME_TOPIC = 0.5  # A cosine.


def worth_asking(caught: Sequence[Stored], *, beside_a_sure_one: bool) -> Memory | None:
    added = (one.memory for one in caught if one.outcome is Outcome.ADDED)
    unsure = [memory for memory in added if memory.status is Status.CANDIDATE]
    unsure = [one for one in unsure if not needs_the_user(one)]
    best = max(unsure, key=_confidence, default=None)
    return best if best and _confidence(best) >= (_LIKELY_AS_WELL if beside_a_sure_one else _LIKELY) else None


def about(ctx: LocalContext, candidate: Memory, scope: Scope) -> str:
    question = (
        f'Should "{one_line(candidate.text, 200)}" hold beyond this task? Without asking the user, call '
        f"memory_revise with id {candidate.id} and action confirm, reword (with text) or reject."
    )
    if older := _on_the_same_topic(ctx, candidate, scope):
        question += f' Only if it contradicts #{older.id} "{one_line(older.text, 120)}", retire that one.'
    return question


def _on_the_same_topic(ctx: LocalContext, candidate: Memory, scope: Scope) -> Memory | None:
    """Terse news, such as "CI has 4 cores now", often shares too few words with what it ends."""
    earlier = [
        memory
        for memory in ctx.standing.of(scope)[:_COMPARED]
        if memory.origin is Origin.USER and memory.kind is not Kind.SKILL and memory.time < candidate.time
    ]
    cosines = ctx.index.cosines(candidate.text, earlier)
    near = (memory for memory in earlier if cosines.get(memory.id, 0) >= _SAME_TOPIC)
    return max(near, key=lambda memory: cosines[memory.id], default=None)


def _confidence(memory: Memory) -> float:
    return float(memory.details.get("confidence", 0))
