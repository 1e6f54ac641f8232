"""Fit a new statement among the earlier ones: as a repeat, a change or a neighbour.

Which replaces which follows when things were said, not when they were read, since transcripts are read
in any order. `Memory.may_replace` says who has the authority.
"""

from collections.abc import Sequence
from dataclasses import replace

from sayonce.language.compare import Relation, compare
from sayonce.language.deadlines import end_of, has_undated_end, is_for_good
from sayonce.memory.context import Context
from sayonce.memory.ingest import transitions
from sayonce.memory.ingest.outcome import Outcome, Stored
from sayonce.memory.ingest.related import Related, is_statement, related_to
from sayonce.model import Kind, Memory, Origin, ReviewKind, Status
from sayonce.strings import digest, text_digest

_CLOCK_SLACK = 60.0  # Seconds.
_MAX_CONFLICTS = 2


def reconcile(
    ctx: Context, memory: Memory, related: Related, *, counts: bool, promotable: bool = False
) -> Stored:
    """Store a statement. A `promotable` candidate stands if it changes a rule, or rewords a candidate."""
    related = [(_not_in_future(ctx, other), relation) for other, relation in related]
    changed = _changed(memory, related)
    if promotable and any(old.status is Status.ACTIVE and old.last_said < memory.time for old in changed):
        memory = replace(memory, status=Status.ACTIVE)
    for other, relation in related:
        if relation is Relation.REPEAT and _continues(memory, other, changed):
            stored = _repeat(ctx, other, memory, counts=counts, promotable=promotable)
            if stored.outcome is Outcome.REPEATED and _counts_as_said(memory) and _counts_as_said(other):
                return _end_rivals(ctx, stored.memory, memory, changed)
            return stored
    return _take_place(ctx, transitions.add(ctx, memory), related)


def needs_the_user(memory: Memory) -> bool:
    """Return whether only the user can put it in force: a script passed it on, or nothing would end it."""
    if memory.scripted and memory.status is not Status.ACTIVE:
        return True
    return memory.unconfirmed and has_undated_end(memory.text, memory.time)


def activate(ctx: Context, memory: Memory) -> Stored:
    """Put a memory in force, unless it needs the user, and let it replace what it changes."""
    if needs_the_user(memory):
        held = transitions.demote(ctx, memory) if memory.status is Status.ACTIVE else memory
        return Stored(held, Outcome.UNCHANGED)
    active = transitions.activate(ctx, memory)
    return _take_place(ctx, active, related_to(ctx, active) if is_statement(active) else [])


def reinstate(ctx: Context, memory: Memory, versions: Sequence[Memory]) -> Stored:
    """Put a retired memory back, in place of these versions of it and of what repeats or contradicts it."""
    active = replace(memory, status=Status.ACTIVE)
    rivals = {version.id: version for version in versions}
    for other, relation in related_to(ctx, active) if is_statement(active) else []:
        is_beside = other.status is Status.ACTIVE and other.project_id == memory.project_id
        if is_beside and relation in (Relation.CHANGE, Relation.REPEAT):
            rivals[other.id] = other
    memory, ended = transitions.reinstate(ctx, memory, list(rivals.values()))
    ask_about_rivals(ctx, memory)
    return Stored(memory, Outcome.UPDATED, tuple(ended))


def ask_about_rivals(ctx: Context, memory: Memory, since: float = 0.0) -> None:
    """Raise a review where it may disagree with what stands, and was stored after that time."""
    if is_statement(memory):
        related = [pair for pair in related_to(ctx, memory) if pair[0].recorded_at > since]
        _ask_about_doubts(ctx, Stored(memory, Outcome.UPDATED), related)


def supersede(
    ctx: Context,
    memory: Memory,
    olds: Sequence[Memory],
    *,
    approved: bool = False,
    at: float | None = None,
) -> Stored:
    """Let a stored memory replace others, or, where it may not, propose that to the user."""
    if memory.status is Status.QUARANTINED:
        return Stored(memory, Outcome.ADDED)
    if protected := [old for old in olds if not (approved or memory.may_replace(old))]:
        return Stored(transitions.propose(ctx, memory, protected), Outcome.PROPOSED)
    if memory.kind is Kind.NOTE:
        memory = replace(memory, kind=next((old.kind for old in olds if old.standing), Kind.NOTE))
    memory, ended = transitions.succeed(ctx, memory, olds, at or memory.last_said)
    return Stored(memory, Outcome.ADDED, tuple(ended))


def _not_in_future(ctx: Context, memory: Memory) -> Memory:
    """Redate what a fast clock stamped, which would otherwise outrank all that is said until then."""
    now = ctx.now()
    if memory.last_said <= now + _CLOCK_SLACK or memory.status is Status.SUPERSEDED:
        return memory
    times = [time if time <= now else now - _CLOCK_SLACK for time in memory.times_said]
    return transitions.keep_sayings(ctx, memory, times, memory.repeats)


def _changed(memory: Memory, related: Related) -> list[Memory]:
    # A project's rule does not end a global one. `StandingCache` leaves that out in the project.
    rivals = (other for other, relation in related if relation is Relation.CHANGE)
    return [other for other in rivals if other.project_id == memory.project_id]


def _continues(memory: Memory, other: Memory, changed: list[Memory]) -> bool:
    """Return whether it is one more saying of `other`, with no change between the two."""
    if other.project_id != memory.project_id and (changed or other.status is Status.SUPERSEDED):
        return False
    if memory.shared and not other.shared:  # The earlier words are private, and stay so.
        return False
    if _says_anew(memory, other) or _outlasts(memory, other):
        return False
    change = _next_change(memory, changed)
    return not (change and change[0] < other.time) and not _outranks(memory, other)


def _says_anew(memory: Memory, other: Memory) -> bool:
    """Return whether the user says what a script's candidate says. That may say more, so it gains nothing."""
    is_users = memory.origin is Origin.USER and not memory.scripted
    return is_users and other.scripted and other.status is Status.CANDIDATE


def _outlasts(memory: Memory, other: Memory) -> bool:
    """Return whether it says for good what another prompt said for a while. Merged, it would end too."""
    if memory.status is not Status.ACTIVE or set(memory.sources) & set(other.sources):
        return False
    return is_for_good(memory.text) and end_of(other.text, other.last_said) is not None


def _next_change(memory: Memory, changed: list[Memory]) -> tuple[float, Memory] | None:
    """Return the first thing said after it that ends it, and when."""
    later = [
        (time, other)
        for other in changed
        if (_counts_as_said(other) or not _counts_as_said(memory)) and other.may_replace(memory)
        for time in other.times_said
        if time > memory.last_said
    ]
    return min(later, key=lambda change: change[0], default=None)


def _counts_as_said(memory: Memory) -> bool:
    return memory.status is not Status.CANDIDATE


def _take_place(ctx: Context, memory: Memory, related: Related) -> Stored:
    changed = _changed(memory, related)
    change = _next_change(memory, changed)
    stored = Stored(memory, Outcome.ADDED)
    if memory.status is Status.ACTIVE:
        olds = [old for old in changed if old.held_at(memory.last_said)]
        olds += [old for old, relation in related if relation is Relation.REPEAT and _outranks(memory, old)]
        # What is already overtaken, or was never in force, is not worth a proposal.
        olds = [
            old for old in olds if memory.may_replace(old) or (old.status is Status.ACTIVE and not change)
        ]
        stored = _replace_sayings(ctx, memory, olds, memory.last_said) if olds else stored
    if change:
        [successor] = ctx.store.memories.get_many([change[1].id])
        ended = supersede(ctx, successor, [stored.memory], at=change[0]).replaced[0]
        return Stored(ended, Outcome.ADDED)
    if stored.memory.status is Status.ACTIVE:
        _ask_about_doubts(ctx, stored, related)
    return stored


def _end_rivals(ctx: Context, memory: Memory, again: Memory, changed: list[Memory]) -> Stored:
    """Let a repeat, too, end what contradicted it when it was said."""
    olds = [old for old in changed if old.held_at(again.time) and again.may_replace(old)]
    if not olds:
        return Stored(memory, Outcome.REPEATED)
    ended = [_part_before(ctx, old, again.time) for old in olds]
    return replace(supersede(ctx, memory, ended, approved=True, at=again.time), outcome=Outcome.REPEATED)


def _replace_sayings(ctx: Context, memory: Memory, olds: list[Memory], time: float) -> Stored:
    ended = [_part_before(ctx, old, time) if memory.may_replace(old) else old for old in olds]
    return supersede(ctx, memory, ended, at=time)


def _part_before(ctx: Context, memory: Memory, time: float) -> Memory:
    """Split off the earlier sayings of a rule that was said both before and after a change."""
    before = [said for said in memory.times_said if said <= time]
    after = memory.times_said[len(before) :]
    if not (before and after and _counts_as_said(memory)):
        return memory
    repeats = max(memory.repeats - len(before), len(after) - 1)
    transitions.keep_sayings(ctx, replace(memory, replaces=()), after, repeats)
    earlier = replace(
        memory, id=0, uid=digest(memory.uid, before[0], time), status=Status.ACTIVE, pinned=False
    )
    return transitions.add(ctx, transitions.said_at(earlier, before, len(before) - 1))


def _ask_about_doubts(ctx: Context, stored: Stored, related: Related) -> None:
    memory, gone = stored.memory, {old.id for old in stored.replaced}
    standing = [
        (other, relation)
        for other, relation in related
        if other.status is Status.ACTIVE
        and other.id not in gone
        and (other.project_id == memory.project_id or not memory.may_replace(other))
    ]
    doubts = [(other, True) for other, relation in standing if relation is Relation.CHANGE]
    doubts += [(other, False) for other, relation in standing if relation is Relation.UNSURE]
    for other, disagree in doubts[:_MAX_CONFLICTS]:
        older, newer = sorted([other, memory], key=lambda one: (one.last_said, one.id))
        evidence = "They disagree" if disagree else "They may disagree"
        transitions.ask(ctx, ReviewKind.CONFLICT, newer, older, evidence, disagree=disagree)


def _repeat(ctx: Context, earlier: Memory, again: Memory, *, counts: bool, promotable: bool) -> Stored:
    waits = earlier.status is Status.CANDIDATE
    if set(again.sources) & set(earlier.sources):  # One prompt, read again by a reader that is surer.
        if waits and again.status is Status.ACTIVE:
            return activate(ctx, replace(earlier, details=earlier.details | again.details))
        return Stored(earlier, Outcome.UNCHANGED)
    if again.origin is not Origin.USER or not counts:
        return Stored(earlier, Outcome.UNCHANGED)
    stronger = transitions.repeat(ctx, earlier, again)
    if earlier.stale and again.time >= earlier.last_said:
        stronger = transitions.unflag(ctx, stronger, "it was said again")
    # The same words again may be a task that was retried or pasted. Other words were typed anew.
    reworded = again.session != earlier.session and text_digest(again.text) != text_digest(earlier.text)
    if waits and (again.status is Status.ACTIVE or (promotable and reworded)):
        stored = activate(ctx, stronger)
        return stored if stored.outcome is Outcome.PROPOSED else replace(stored, outcome=Outcome.REPEATED)
    return Stored(stronger, Outcome.REPEATED)


def _outranks(memory: Memory, earlier: Memory) -> bool:
    """Return whether saying the same thing gives it a standing that the earlier memory lacks."""
    if memory.status is not Status.ACTIVE or memory.project_id != earlier.project_id:
        return False
    if earlier.status is Status.SUPERSEDED or not memory.may_replace(earlier):
        return False
    if memory.shared and not earlier.shared and compare(earlier.text, memory.text) is Relation.REPEAT:
        return True
    gains_authority = memory.origin is Origin.USER and earlier.origin is not Origin.USER
    return gains_authority or _says_anew(memory, earlier) or (memory.standing and not earlier.standing)
