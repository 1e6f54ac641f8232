"""Fit a new statement among the earlier ones: a repeat, a change or a neighbour.

Which replaces which follows when things were said, not when they were read, and only the user
replaces the user.
"""

from collections.abc import Sequence
from dataclasses import replace

from sayonce.memory.core import Core
from sayonce.memory.importance import importance
from sayonce.memory.ingest import writing
from sayonce.memory.ingest.outcome import Outcome, Stored
from sayonce.memory.relate import Relation, compare
from sayonce.model import STANDING, Filter, Kind, Memory, Origin, Review, ReviewKind, Status, text_digest

_LIVE = (Status.ACTIVE, Status.CANDIDATE)
_SAID = tuple(kind for kind in STANDING if kind is not Kind.SKILL)
_SAVERS = (Origin.USER, Origin.AGENT)
_MAX_COMPARED = 1_000  # The newest statements; `dream` looks further back, when no agent waits.
_MAX_NOTES = 200
_MAX_CONFLICTS = 2
LONG_TEXT = 600  # Longer than this it is a document, which one sentence cannot overturn.
REPEAT_TIMES_KEPT = 50

Related = list[tuple[Memory, Relation]]


def is_statement(memory: Memory) -> bool:
    """Rows with a `ref` are records of another system, and are never merged."""
    stated = memory.kind in _SAID or (memory.kind is Kind.NOTE and memory.origin in _SAVERS)
    return stated and memory.ref is None and memory.status in _LIVE


def reconcile(core: Core, memory: Memory, *, counts: bool) -> Stored:
    related = _related(core, memory)
    for earlier, relation in related:
        if relation is Relation.REPEAT and not _outranks(memory, earlier):
            return _repeat(core, earlier, memory, counts=counts)
    return _take_place(core, writing.add(core, memory), related)


def activate(core: Core, memory: Memory) -> Stored:
    """Make a candidate or a quarantined memory active, and let it replace what it changes."""
    details = {key: value for key, value in memory.details.items() if key not in ("inferred", "suspicion")}
    active = replace(memory, status=Status.ACTIVE, valid_until=None, retired_at=None, details=details)
    active = writing.update(core, active)
    return _take_place(core, active, _related(core, active) if is_statement(active) else [])


def supersede(core: Core, memory: Memory, olds: Sequence[Memory], *, approved: bool = False) -> Stored:
    """Let a stored memory replace others, or, where it may not, propose that to the user."""
    if memory.status is Status.QUARANTINED:
        return Stored(memory, Outcome.ADDED)
    protected = [old for old in olds if not (approved or _may_replace(memory, old))]
    if protected:
        memory = writing.update(core, replace(memory, status=Status.CANDIDATE))
        for old in protected:
            evidence = f"{memory.author or memory.agent or memory.origin} proposes to replace it"
            _ask(core, ReviewKind.PROPOSAL, old, memory, evidence)
        return Stored(memory, Outcome.PROPOSED)
    retired = tuple(
        writing.retire(core, old, f"replaced by #{memory.id}", until=memory.last_said) for old in olds
    )
    memory = replace(
        memory,
        kind=next((old.kind for old in olds if old.standing), memory.kind)
        if memory.kind is Kind.NOTE
        else memory.kind,
        pinned=memory.pinned or any(old.pinned for old in olds),
        replaces=tuple(dict.fromkeys([*memory.replaces, *(old.uid for old in olds)])),
    )
    return Stored(writing.update(core, memory), Outcome.ADDED, retired)


def _related(core: Core, memory: Memory) -> Related:
    """The live statements that it bears on, active ones first."""
    where = Filter(projects=tuple({memory.project_id, None}), statuses=_LIVE)
    others = core.store.memories.find(replace(where, kinds=_SAID), _MAX_COMPARED)
    if memory.origin in _SAVERS:
        others += core.store.memories.find(replace(where, kinds=(Kind.NOTE,), origins=_SAVERS), _MAX_NOTES)
    others = [other for other in others if other.id != memory.id]
    # Imports come by the thousand, and would each wait for the model.
    cosines = core.index.cosines(memory.text, others) if others and memory.origin in _SAVERS else {}
    words = text_digest(memory.text)
    related: Related = []
    for other in others:
        if text_digest(other.text) == words:
            related.append((other, Relation.REPEAT))
        elif max(len(memory.text), len(other.text)) <= LONG_TEXT:
            newer, older = (memory, other) if memory.last_said >= other.last_said else (other, memory)
            relation = compare(newer.text, older.text, cosines.get(other.id))
            if relation is not Relation.NEIGHBOUR:
                related.append((other, relation))
    return sorted(related, key=lambda pair: pair[0].status is not Status.ACTIVE)


def _take_place(core: Core, memory: Memory, related: Related) -> Stored:
    # A project's rule is an exception to a global one, and does not end it.
    related = [(other, relation) for other, relation in related if other.project_id == memory.project_id]
    changed = [other for other, relation in related if relation is Relation.CHANGE]
    for later in changed:
        newer = later.last_said > memory.last_said
        if newer and (later.status is Status.ACTIVE or memory.status is Status.CANDIDATE):
            if _may_replace(later, memory):
                return Stored(supersede(core, later, [memory]).replaced[0], Outcome.ADDED)
            _ask(core, ReviewKind.CONFLICT, later, memory, "They disagree")
    if memory.status is not Status.ACTIVE:
        return Stored(memory, Outcome.ADDED)
    olds = [other for other in changed if other.last_said <= memory.last_said]
    olds += [other for other, relation in related if relation is Relation.REPEAT and _outranks(memory, other)]
    olds = [old for old in olds if old.status is Status.ACTIVE or _may_replace(memory, old)]
    stored = supersede(core, memory, olds) if olds else Stored(memory, Outcome.ADDED)
    unsure = [
        other for other, relation in related if relation is Relation.UNSURE and other.status is Status.ACTIVE
    ]
    if stored.memory.status is Status.ACTIVE:
        for other in unsure[:_MAX_CONFLICTS]:
            older, newer_one = sorted([other, memory], key=lambda one: (one.last_said, one.id))
            _ask(core, ReviewKind.CONFLICT, newer_one, older, "They may disagree")
    return stored


def _repeat(core: Core, earlier: Memory, again: Memory, *, counts: bool) -> Stored:
    same_words_heard_twice = bool(set(again.sources) & set(earlier.sources))
    if again.origin is not Origin.USER or not counts or same_words_heard_twice:
        if same_words_heard_twice and earlier.status is Status.CANDIDATE and again.status is Status.ACTIVE:
            stored = activate(core, earlier)  # The model, once loaded, is surer than the grammar was.
            return replace(stored, memory=writing.update(core, replace(stored.memory, details=again.details)))
        return Stored(earlier, Outcome.UNCHANGED)
    times = sorted([earlier.time, *earlier.details.get("said_again", ()), again.time])
    details = earlier.details | {"said_again": times[1:][-REPEAT_TIMES_KEPT:]}
    stronger = replace(
        earlier,
        time=times[0],
        repeated_at=max(earlier.last_said, again.time),
        repeats=earlier.repeats + 1,
        sources=tuple(sorted({*earlier.sources, *again.sources})),
        tags=tuple(dict.fromkeys([*earlier.tags, *again.tags])),
        details={key: value for key, value in details.items() if key != "inferred"},
    )
    stronger = writing.update(core, replace(stronger, importance=importance(stronger, core.now())))
    if earlier.status is Status.CANDIDATE and (
        again.status is Status.ACTIVE or again.session != earlier.session
    ):
        return replace(activate(core, stronger), outcome=Outcome.REPEATED)
    return Stored(stronger, Outcome.REPEATED)


def _outranks(memory: Memory, earlier: Memory) -> bool:
    """Does saying the same thing give it a standing that the earlier memory lacks?"""
    if memory.status is not Status.ACTIVE or memory.project_id != earlier.project_id:
        return False
    gains_authority = memory.origin is Origin.USER and earlier.origin is not Origin.USER
    return gains_authority or (memory.standing and not earlier.standing and _may_replace(memory, earlier))


def _may_replace(memory: Memory, old: Memory) -> bool:
    return memory.origin is Origin.USER or (memory.origin is old.origin and not old.pinned)


def _ask(core: Core, kind: ReviewKind, memory: Memory, other: Memory, evidence: str) -> None:
    review = Review(
        kind=kind, memory_id=memory.id, other_id=other.id, evidence=evidence, raised_at=core.now()
    )
    core.store.reviews.raise_once(review)
