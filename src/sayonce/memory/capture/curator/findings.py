"""Store what the curator found, in one transaction with the mark that those prompts are read."""

from dataclasses import replace

from sayonce.details import Details, filled
from sayonce.memory import ingest
from sayonce.memory.capture.curator.answer import Answer, Finding
from sayonce.memory.capture.curator.batches import Batch, is_guess
from sayonce.memory.capture.prompts import may_stand
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import Outcome, Stored, reconcile, transitions
from sayonce.model import CaughtBy, Event, Json, Memory, Origin, Status
from sayonce.store import Store
from sayonce.strings import digest


def apply(ctx: LocalContext, batch: Batch, answer: Answer) -> list[Json] | None:
    """Return what changed, or None if the batch must be read again because some of it was forgotten."""
    request, memories = batch.request, ctx.store.memories
    ids = {label: rule.id for label, rule in request.rules.items()}
    said = [
        (event, finding if event is first else replace(finding, repeats=finding.id, replaces=""))
        for finding in answer.findings
        for first in [request.prompts[finding.prompt].event]
        for event in [first, *batch.copies.get(first.id, [])]
        if event is first or event.session != first.session  # In one session, it was only retried.
    ]
    outcomes: dict[int, str] = {}
    with ctx.store.write():
        current = ctx.store.events.get_many([event.id for event in batch.events])
        if [event.text for event in current] != [event.text for event in batch.events]:
            return None
        for rule in memories.get_many([ids[label] for label in answer.wrong]):
            if rule.status is Status.ACTIVE and is_guess(rule):
                transitions.restore_replaced(ctx, rule)
                outcomes[transitions.demote(ctx, rule).id] = "demoted"
        for event, finding in sorted(said, key=lambda pair: pair[0].time):
            if stored := _store(ctx, event, finding, ids):
                ids.setdefault(finding.id, stored.memory.id)
                if stored.outcome is not Outcome.UNCHANGED:
                    outcomes.setdefault(stored.memory.id, stored.outcome)
                outcomes |= {old.id: "replaced" for old in stored.replaced}
        ctx.store.events.mark_curated(event.id for event in batch.events)
        return [one.to_json() | {"outcome": outcomes[one.id]} for one in memories.get_many(list(outcomes))]


def _store(ctx: LocalContext, prompt: Event, finding: Finding, ids: dict[str, int]) -> Stored | None:
    if not may_stand(prompt, finding.text):
        finding = replace(finding, doubtful=True)
    draft = ingest.admit(_draft(prompt, finding), ctx.config.privacy.patterns, ctx.now())
    taken = _taken_from(ctx.store, prompt, draft.text)
    may_change = not (prompt.headless or finding.doubtful)
    old = _standing(ctx.store, ids.get(finding.replaces)) if may_change else None
    olds = [old] if old and old.project_id == draft.project_id and old.last_said < draft.time else []
    if settled := [memory for memory in taken if finding.doubtful or not _is_unsettled_guess(memory)]:
        return _replacing(ctx, Stored(settled[0], Outcome.UNCHANGED), olds, draft.time)
    same = _standing(ctx.store, ids.get(finding.repeats))
    if same and same.origin is Origin.USER and same.id not in {memory.id for memory in taken}:
        if not may_change or prompt.id in same.sources:
            return Stored(same, Outcome.UNCHANGED)
        for copy in taken:
            same = transitions.merge(ctx, same, copy)
        return Stored(transitions.repeat(ctx, same, draft), Outcome.REPEATED)
    if not taken:
        stored = ingest.remember(ctx, draft, replacing=olds, counts=may_change)
        return None if stored.outcome is Outcome.FORGOTTEN else stored
    return _replacing(ctx, _adopt(ctx, taken, draft), olds, draft.time)


def _replacing(ctx: LocalContext, stored: Stored, olds: list[Memory], time: float) -> Stored:
    """Let a stored rule replace others, if it has no more than the curator's authority."""
    rule = stored.memory
    olds = [old for old in olds if old.id != rule.id and _standing(ctx.store, old.id)]
    if olds and rule.status is Status.ACTIVE and rule.unconfirmed and rule.details.get("curated"):
        return reconcile.supersede(ctx, rule, olds, at=time)
    return stored


def _adopt(ctx: LocalContext, guesses: list[Memory], draft: Memory) -> Stored:
    """Make one rule of the detector's guesses at these words. It keeps the id that agents may have seen."""
    kept, *others = sorted(guesses, key=lambda guess: guess.status is not Status.ACTIVE)
    for other in others:
        kept = transitions.merge(ctx, kept, other)
    kept = replace(kept, text=draft.text, title=draft.title, kind=draft.kind)
    kept = transitions.rewrite(ctx, replace(kept, details=kept.details | draft.details))
    if draft.project_id is None:
        kept = transitions.move(ctx, kept, None)
    stored = reconcile.activate(ctx, kept)
    is_new = stored.outcome is not Outcome.ADDED or all(g.status is not Status.ACTIVE for g in guesses)
    return stored if is_new else replace(stored, outcome=Outcome.UPDATED)


def _draft(prompt: Event, finding: Finding) -> Memory:
    flags: Details = {"curated": True, "vague": finding.vague, "headless": prompt.headless}
    return Memory(
        uid=digest(prompt.key, finding.text),
        text=finding.text,
        title=finding.title,
        kind=finding.kind,
        origin=Origin.USER,
        status=Status.CANDIDATE if finding.doubtful else Status.ACTIVE,
        project_id=None if finding.everywhere and not prompt.headless else prompt.project_id,
        session=prompt.session,
        agent=prompt.agent,
        sources=(prompt.id,),
        time=prompt.time,
        details=filled(flags) | {"caught_by": CaughtBy.CURATOR},
    )


def _taken_from(store: Store, prompt: Event, text: str) -> list[Memory]:
    """Return the memories that already hold some of these words of this prompt."""
    start, end = _span(text, prompt.text) or (0, len(prompt.text))
    taken = []
    for memory in store.memories.from_events([prompt.id]):
        span = _span(memory.text, prompt.text) if memory.standing else None
        if span and span[0] < end and start < span[1]:
            is_neighbour = memory.details.get("curated") and not (span[0] <= start and end <= span[1])
            taken += [] if is_neighbour else [memory]
    return taken


def _span(words: str, text: str) -> tuple[int, int] | None:
    """Return where the words lie in the text, counting no spaces."""
    words, text = "".join(words.split()).casefold().rstrip(".!。"), "".join(text.split()).casefold()
    return (at, at + len(words)) if (at := text.find(words)) >= 0 else None


def _is_unsettled_guess(memory: Memory) -> bool:
    """Tell whether it is a guess on which nobody has ruled. One that lapsed was merely not taken up."""
    if memory.status is Status.SUPERSEDED:
        return bool(memory.details.get("lapsed"))
    from_earlier_release = memory.status is Status.CANDIDATE and "caught_by" not in memory.details
    return is_guess(memory) or from_earlier_release


def _standing(store: Store, memory_id: int | None) -> Memory | None:
    memory = store.memories.get(memory_id) if memory_id else None
    return memory if memory and memory.status is Status.ACTIVE else None
