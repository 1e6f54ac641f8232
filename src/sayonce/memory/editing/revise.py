"""Rule on a memory. An agent may settle a candidate or change its own notes; the rest it can only propose."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from enum import StrEnum

from sayonce.details import Details, filled
from sayonce.edge.trim import clean
from sayonce.errors import NotAllowedError, SayonceError
from sayonce.language.compare import Relation
from sayonce.language.deadlines import end_of
from sayonce.language.injection import find_injection
from sayonce.language.triggers import checks_of
from sayonce.language.triggers.scopes import given_scope
from sayonce.memory import ingest
from sayonce.memory.context import Context
from sayonce.memory.ingest import Outcome, Stored, transitions
from sayonce.memory.ingest.reconcile import activate, ask_about_rivals, needs_the_user, reinstate, supersede
from sayonce.memory.ingest.related import is_statement, related_to
from sayonce.memory.ports import MemoryStore
from sayonce.memory.queries.browse import existing, predecessors, status_key, successors
from sayonce.model import Caller, CaughtBy, Kind, Memory, Origin, Project, Review, ReviewKind, Status
from sayonce.strings import one_line


class Ruling(StrEnum):
    CONFIRM = "confirm"  # It is right. Of a pair, it replaces the other.
    KEEP = "keep"  # Leave things as they are, and close the question.
    REWORD = "reword"
    REJECT = "reject"  # It never held. What it replaced comes back.
    RETIRE = "retire"  # It held, and no longer does.


def revise(
    ctx: Context,
    caller: Caller,
    memory_id: int,
    ruling: Ruling,
    text: str = "",
    reason: str = "",
    *,
    shown: Collection[str] | None = None,
    edited_from: str | None = None,
) -> Stored:
    """Rule on a memory. Given the keys of the questions that were `shown`, it answers only those.

    `edited_from` is the text that a rewording started from. If either is out of date, nothing changes.
    """
    reason = clean(reason, 1_000, ctx.config.privacy.patterns).strip()
    if ruling is Ruling.REWORD and not text.strip():
        raise SayonceError("Rewording needs the new text.")
    with ctx.store.write():
        memory = existing(ctx.store, memory_id)
        _check_still_open(ctx.store, [memory], shown)
        reviews = _open_reviews(ctx.store, memory)
        if caller.agent and not _is_open_to_agents(ctx, memory, ruling, reviews):
            return _propose(ctx, caller, memory, ruling, text, reason)
        if ruling is Ruling.REWORD:
            check_current(ctx.store, memory, edited_from)
            if text.split() == memory.text.split() and not caller.agent:
                return Stored(memory, Outcome.UNCHANGED)
        reviews = [review for review in reviews if shown is None or review.key in shown]
        for review in reviews:
            ctx.store.reviews.close(review, ruling, reason, ctx.now())
        match ruling:
            case Ruling.CONFIRM | Ruling.KEEP if memory.status is Status.SUPERSEDED and not caller.agent:
                _check_not_expired(ctx, memory)
                versions = [*successors(ctx.store, memory), *predecessors(ctx.store, memory)]
                return reinstate(ctx, transitions.confirm(ctx, memory), versions)
            case Ruling.CONFIRM:
                return _confirm(ctx, caller, memory, reviews, answers_all=shown is None)
            case Ruling.KEEP:
                return _keep(ctx, _vouched_for(ctx, caller, memory), reviews)
            case Ruling.REWORD:
                return _reword(ctx, caller, memory, text)
            case _:
                return _withdraw(ctx, memory, ruling, reason)


def revise_all(
    ctx: Context,
    caller: Caller,
    ids: list[int],
    ruling: Ruling,
    reason: str = "",
    shown: Collection[str] | None = None,
) -> list[Stored]:
    """Rule on all of them, or on none. Each is returned as it stands at the end."""
    with ctx.store.write():
        memories = [existing(ctx.store, memory_id) for memory_id in dict.fromkeys(ids)]
        _check_still_open(ctx.store, memories, shown)
        # Of two that disagree, the later one must have the last word.
        memories.sort(key=lambda memory: (memory.last_said, memory.id))
        results = []
        for memory in memories:
            now = existing(ctx.store, memory.id)
            if now.status is Status.SUPERSEDED and memory.status is not Status.SUPERSEDED:
                results.append(Stored(now, Outcome.UPDATED))  # Another of them has just replaced it.
                continue
            keys = None if shown is None else _open_keys(ctx.store, now).intersection(shown)
            results.append(revise(ctx, caller, memory.id, ruling, reason=reason, shown=keys))
        return [replace(stored, memory=existing(ctx.store, stored.memory.id)) for stored in results]


def check_current(store: MemoryStore, memory: Memory, edited_from: str | None = None) -> None:
    """Refuse to build on a version that has been replaced or changed."""
    is_history = memory.status is Status.SUPERSEDED
    for successor in successors(store, memory) if is_history else ():
        raise SayonceError(
            f'#{memory.id} has been replaced by #{successor.id} "{one_line(successor.text, 200)}", '
            f"so nothing was saved. Change #{successor.id} instead."
        )
    if edited_from is not None and (is_history or edited_from != memory.text):
        raise SayonceError(f"#{memory.id} has ended or changed meanwhile, so nothing was saved. Look again.")


def _check_not_expired(ctx: Context, memory: Memory) -> None:
    can_expire = memory.standing and memory.kind is not Kind.SKILL and not memory.instruction_file
    if can_expire and (end := end_of(memory.text, memory.last_said)) and end <= ctx.now():
        raise SayonceError(
            f"#{memory.id} names an end that has passed, so it would expire again at once. "
            'Restate it with a new end, or none: sayonce save "..." -T rule'
        )


def _open_reviews(store: MemoryStore, memory: Memory) -> list[Review]:
    return [review for review in store.reviews.about(memory.id) if review.settled_at is None]


def _open_keys(store: MemoryStore, memory: Memory) -> set[str]:
    keys = {review.key for review in _open_reviews(store, memory)}
    # Once a candidate is part of a review, accepting it is no longer the same question.
    is_question = memory.status is Status.QUARANTINED or (memory.status is Status.CANDIDATE and not keys)
    return keys | {status_key(memory)} if is_question else keys


def _check_still_open(store: MemoryStore, memories: list[Memory], shown: Collection[str] | None) -> None:
    if shown and not {key for memory in memories for key in _open_keys(store, memory)}.issuperset(shown):
        raise SayonceError("That question has been settled or has changed, so nothing was done. Look again.")


def mark(
    ctx: Context,
    caller: Caller,
    memory_id: int,
    *,
    pinned: bool | None = None,
    enforced: bool | None = None,
    make_global: bool = False,
    only_in: Project | None = None,
) -> Memory:
    if caller.agent:
        raise NotAllowedError(
            "Only the user pins, enforces or makes global. Ask them to, in their own terminal."
        )
    with ctx.store.write():
        memory = existing(ctx.store, memory_id)
        if (pinned or enforced) and memory.status is not Status.ACTIVE:
            raise SayonceError(
                f"#{memory.id} is {memory.status}. First run `sayonce review {memory.id} confirm`."
            )
        if make_global and memory.instruction_file:
            raise SayonceError(
                f"#{memory.id} is a line of {memory.instruction_file}. "
                'For every project, restate it: sayonce save --global "..."'
            )
        if enforced:
            _check_enforceable(memory)
        if pinned or enforced:
            memory = transitions.confirm(ctx, memory)
        memory = transitions.mark(ctx, memory, pinned=pinned, enforced=enforced)
        return _move(ctx, memory, only_in) if make_global or only_in else memory


def _move(ctx: Context, memory: Memory, project: Project | None) -> Memory:
    """Move it, and take in the same rule if that stands there already."""
    if project and memory.shared and memory.project_id != project.id:  # It may have another team.
        memory = transitions.unshare(ctx, memory)
    memory = transitions.move(ctx, memory, project)
    if memory.status is Status.ACTIVE and memory.origin is Origin.USER and is_statement(memory):
        for twin in twins_of(ctx, memory):
            if not twin.shared:  # Or it would end for the team.
                memory = transitions.merge(ctx, memory, twin)
    return memory


def twins_of(ctx: Context, memory: Memory) -> list[Memory]:
    """Return the user's other active memories that say the same in the same place."""
    return [
        other
        for other, relation in related_to(ctx, memory)
        if relation is Relation.REPEAT and other.standing == memory.standing
        if (other.status, other.origin, other.project_id) == (Status.ACTIVE, Origin.USER, memory.project_id)
    ]


def _check_enforceable(memory: Memory) -> None:
    if not (memory.standing and transitions.may_be_enforced(memory)):
        raise NotAllowedError(
            f"Only your own rule or a teammate's can be enforced, and #{memory.id} is neither. "
            f'Restate it: sayonce save "..." -T rule --replaces {memory.id}'
        )
    if not checks_of(memory):
        raise SayonceError(
            f"#{memory.id} names no command, path or package to refuse, and no step to check, so it "
            "cannot be enforced. "
            f"Name one: sayonce review {memory.id} reword 'Never run `COMMAND`.'"
            " or 'Run `COMMAND` after changing code.'"
        )


def _is_open_to_agents(ctx: Context, memory: Memory, ruling: Ruling, reviews: list[Review]) -> bool:
    asked = {review.kind for review in reviews}
    if memory.status is Status.QUARANTINED or "suspicion" in memory.details or ReviewKind.PROPOSAL in asked:
        return False
    if memory.origin is Origin.TEAM and memory.status is Status.CANDIDATE:  # The team would get the answer.
        return False
    if memory.origin is Origin.AGENT and not (memory.pinned or memory.shared):
        return True
    if ruling in (Ruling.REJECT, Ruling.RETIRE):
        return memory.status is Status.CANDIDATE
    if ReviewKind.CONFLICT in asked:  # Taking a side would retire the other.
        return False
    if memory.enforced:  # Or an agent that removed its line from a file could close the question of that.
        return False
    if memory.status is Status.CANDIDATE:
        rivals = (other for other, relation in related_to(ctx, memory) if relation is Relation.CHANGE)
        return not (needs_the_user(memory) or any(rival.enforced for rival in rivals))
    return memory.status is Status.ACTIVE and ruling is not Ruling.REWORD


def _propose(ctx: Context, caller: Caller, memory: Memory, ruling: Ruling, text: str, reason: str) -> Stored:
    if memory.status is not Status.ACTIVE or ruling in (Ruling.CONFIRM, Ruling.KEEP):
        raise NotAllowedError(f"Only the user can settle #{memory.id}, with `sayonce review`.")
    if ruling is Ruling.REWORD:
        return ingest.remember(ctx, _rewording(caller, memory, text), replacing=[memory])
    evidence = f"{caller.agent} proposes to retire it" + (f": {reason}" if reason else "")
    review = Review(kind=ReviewKind.PROPOSAL, memory_id=memory.id, evidence=evidence, raised_at=ctx.now())
    if not any(one.disagree and one.other_id == memory.id for one in _open_reviews(ctx.store, memory)):
        ctx.store.reviews.raise_once(review, unless_settled_after=ctx.now())
    return Stored(memory, Outcome.PROPOSED)


def _confirm(
    ctx: Context, caller: Caller, memory: Memory, reviews: list[Review], *, answers_all: bool
) -> Stored:
    memory = _vouched_for(ctx, caller, memory)
    stored = Stored(memory, Outcome.UPDATED) if memory.status is Status.ACTIVE else activate(ctx, memory)
    if stored.outcome is Outcome.ADDED:
        stored = replace(stored, outcome=Outcome.UPDATED)
    rivals = [
        other for other in _paired_with(ctx.store, memory, reviews) if other.status is not Status.SUPERSEDED
    ]
    if rivals and stored.memory.status is not Status.SUPERSEDED:
        stored = supersede(ctx, transitions.activate(ctx, stored.memory), rivals, approved=not caller.agent)
    if answers_all and not caller.agent:
        # Activating it may have proposed again what the user has just approved.
        ctx.store.reviews.settle(memory.id, Ruling.CONFIRM, "", ctx.now(), ReviewKind.PROPOSAL)
    return stored


def _keep(ctx: Context, memory: Memory, reviews: list[Review]) -> Stored:
    if memory.status is not Status.ACTIVE:
        return replace(activate(ctx, memory), outcome=Outcome.UPDATED)
    for other in _paired_with(ctx.store, memory, [r for r in reviews if r.kind is ReviewKind.PROPOSAL]):
        if other.status is Status.CANDIDATE:
            ingest.retire(ctx, other, f"#{memory.id} was kept")
    return Stored(memory, Outcome.UPDATED)


def _reword(ctx: Context, caller: Caller, memory: Memory, text: str) -> Stored:
    if caller.agent and memory.origin is Origin.USER:  # A candidate, whose quotation stays the user's.
        reading = clean(text, 600, ctx.config.privacy.patterns).strip()
        if why := find_injection(reading):
            raise NotAllowedError(f"That wording was refused: {why}.")
        read = _vouched_for(ctx, caller, replace(memory, details=memory.details | {"reading": reading}))
        return replace(activate(ctx, read), outcome=Outcome.UPDATED)
    stored = ingest.remember(ctx, _rewording(caller, memory, text), replacing=[memory])
    if not stored.replaced:
        return stored
    reworded = transitions.inherit_count(ctx, stored.memory, memory)
    if memory.enforced and checks_of(reworded):
        reworded = transitions.mark(ctx, reworded, enforced=True)
    ask_about_rivals(ctx, reworded)
    return replace(stored, memory=reworded)


def _rewording(caller: Caller, memory: Memory, text: str) -> Memory:
    return Memory(
        text=text,
        kind=memory.kind if memory.standing else Kind.NOTE,
        origin=caller.origin,
        agent=caller.agent,
        session=caller.session,
        project_id=memory.project_id,
        shared=memory.shared or memory.origin is Origin.TEAM,  # Of a teammate's, it goes as a proposal.
        tags=() if memory.shared and "caught_by" in memory.details else memory.tags,
        files=memory.files,
        details=filled(
            Details(
                rewords=memory.uid,
                made_from=memory.details.get("made_from", []),
                paths=list(given_scope(memory)),
            )
        ),
    )


def _withdraw(ctx: Context, memory: Memory, ruling: Ruling, reason: str) -> Stored:
    if memory.status is Status.SUPERSEDED:
        return Stored(memory, Outcome.UNCHANGED)
    if ruling is Ruling.REJECT:
        return Stored(transitions.reject(ctx, memory, reason or "rejected"), Outcome.UPDATED)
    return Stored(transitions.retire(ctx, memory, reason or "no longer holds"), Outcome.UPDATED)


def _paired_with(store: MemoryStore, memory: Memory, reviews: list[Review]) -> list[Memory]:
    ids = {
        one for review in reviews for one in (review.memory_id, review.other_id) if one and one != memory.id
    }
    return store.memories.get_many(sorted(ids))


def _vouched_for(ctx: Context, caller: Caller, memory: Memory) -> Memory:
    """Record who says that it is right. An agent's word does not make it confirmed."""
    if not caller.agent:
        return transitions.confirm(ctx, memory)
    if memory.unconfirmed and memory.status is Status.CANDIDATE:
        memory = replace(memory, details=memory.details | {"caught_by": CaughtBy.AGENT})
    return transitions.unflag(ctx, memory, f"{caller.agent} says that it holds")
