"""Judge again the rules that 0.1.0 detected, most of which were pasted text, tasks or passing remarks.

Those that would not stand today become candidates, unless the user has vouched for them. It needs the
model, so it is a job and not a migration. A rule of 0.1.0 has a `confidence` and no `caught_by`.
"""

from dataclasses import replace

from sayonce.details import Details, filled
from sayonce.language.authorship import generated_in, request_in, typed_text
from sayonce.language.detect import detect
from sayonce.language.text.negation import is_negated
from sayonce.memory.capture.prompts import stands_at_once
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import transitions
from sayonce.model import STANDING, CaughtBy, Filter, Memory, Origin, ReviewKind, Status

_OLD_SURE = 0.8  # Below this confidence, 0.1.0 made a candidate.
_OLD_PLAIN = 0.95  # Below this, it marked a rule as inferred until the user confirmed it.
_DEMOTED_SO_FAR = "demoted_so_far"


def rejudge_old_rules(ctx: LocalContext) -> None:
    where = Filter(kinds=STANDING, origins=(Origin.USER,), statuses=(Status.ACTIVE, Status.CANDIDATE))
    for old in ctx.store.memories.find(where):
        if "confidence" not in old.details or "caught_by" in old.details:
            continue
        ctx.scheduler.yield_to_foreground()
        stands = old.status is Status.ACTIVE and _stands_today(ctx, old)
        with ctx.store.write():
            for memory in ctx.store.memories.get_many([old.id]):  # The user may have changed it since.
                _settle(ctx, memory, stands=stands)
    if count := ctx.store.state.get(_DEMOTED_SO_FAR, 0):  # Told only now, so that one notice counts all.
        with ctx.store.write():
            ctx.store.state.delete(_DEMOTED_SO_FAR)
            ctx.store.state.set("demoted_by_upgrade", ctx.store.state.get("demoted_by_upgrade", 0) + count)


def _settle(ctx: LocalContext, old: Memory, *, stands: bool) -> None:
    prompts = ctx.store.events.get_many(old.sources)
    headless = bool(prompts) and all(prompt.headless for prompt in prompts)
    added: Details = {"caught_by": CaughtBy.DETECTOR, "headless": headless}
    memory = transitions.rewrite(ctx, replace(old, details=old.details | filled(added)))
    if memory.status is not Status.ACTIVE:
        return
    ctx.store.state.set(f"announced:{memory.id}", True)
    if _was_confirmed(ctx, old):
        transitions.confirm(ctx, memory)
    elif not stands:
        transitions.demote(ctx, memory)
        ctx.store.reviews.settle(
            memory.id, "withdrawn", "it no longer stands", ctx.now(), ReviewKind.CONFLICT
        )
        ctx.store.state.set(_DEMOTED_SO_FAR, ctx.store.state.get(_DEMOTED_SO_FAR, 0) + 1)


def _was_confirmed(ctx: LocalContext, old: Memory) -> bool:
    reviews = ctx.store.reviews.about(old.id)
    if old.pinned or old.enforced or any(review.action in ("confirm", "keep") for review in reviews):
        return True
    # 0.1.0 kept no record of a confirmation, but removed the mark of a guess. So did other things.
    unmarked = old.details["confidence"] < _OLD_PLAIN and not old.details.get("inferred")
    asked_an_agent = any(one.reason == "question" for one in ctx.store.deliveries.of_memory(old.id))
    return unmarked and not old.repeats and not (asked_an_agent and old.details["confidence"] < _OLD_SURE)


def _stands_today(ctx: LocalContext, old: Memory) -> bool:
    if old.details.get("accepted"):  # The agent's words, to which the user said yes.
        return False
    events = ctx.store.events.get_many(old.sources)
    # The events may have expired.
    prompts = [(event.text, event.headless) for event in events] or [(old.text, False)]
    for message, headless in prompts:
        request = "" if generated_in(message) else request_in(message)
        if old.repeats and len({text for text, _ in prompts}) > 1 and _was_typed(old.text[-40:], request):
            return True
        if old.repeats and (not events or request.strip() == old.text):
            return True
        for catch in detect(request, ctx.index.embedder):
            overlaps = catch.text in old.text or old.text in catch.text
            # Stored without the heading of its list, a ban reads as an order.
            same_sense = is_negated(old.text) or not is_negated(catch.text)
            stands = stands_at_once(catch, headless=headless) or (catch.firm and bool(old.replaces))
            if overlaps and same_sense and stands:
                return True
    return False


def _was_typed(words: str, request: str) -> bool:
    """Return whether these words were typed. Between pasted lines, one that reads as prose is pasted too."""
    before, _, after = request.partition(words)
    at_an_end = any(typed_text(part).split() == part.split() for part in (before, after))
    return at_an_end and words in typed_text(request)
