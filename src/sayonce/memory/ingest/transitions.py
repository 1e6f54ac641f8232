"""Every change of a stored memory, each under its name.

Nothing else sets a memory's status, time lines, pin, enforcement, sharing, project, count or staleness,
and the index and the caches follow from here. Pass a memory that was read in the caller's transaction.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sayonce.details import Details, filled, without
from sayonce.language.compare import Relation, compare
from sayonce.language.triggers import checks_of
from sayonce.memory.context import Context
from sayonce.memory.ingest.importance import importance
from sayonce.memory.ingest.sanitise import quarantine_if_suspect
from sayonce.model import ENFORCEABLE, Memory, Origin, Project, Review, ReviewKind, Status

TIMES_KEPT = 50
_STATE = (
    "status",
    "valid_until",
    "retired_at",
    "pinned",
    "enforced",
    "shared",
    "project",
    "project_id",
    "repeats",
    "repeated_at",
    "stale",
)


def add(ctx: Context, memory: Memory) -> Memory:
    with ctx.store.write():
        project = ctx.store.projects.get(memory.project_id) if memory.project_id else None
        if project and (memory.project, memory.project_id) != (project.name, project.id):
            memory = replace(memory, project=project.name, project_id=project.id)
        stored = ctx.store.memories.add(memory)
        ctx.index.add(stored)
        _notify(ctx, stored)
    return stored


def remove(ctx: Context, memories: Sequence[Memory]) -> None:
    """Destroy memories. Only `forget`, retention and `undo` may."""
    with ctx.store.write():
        ctx.index.remove(memories)
        ctx.store.memories.remove(memory.id for memory in memories)
        _notify(ctx, *memories)


def rewrite(ctx: Context, memory: Memory) -> Memory:
    """Store new content, which must be redacted already. The state stays as it is stored."""
    with ctx.store.write():
        stored = ctx.store.memories.get(memory.id) or memory
        return _save(ctx, replace(memory, **{name: getattr(stored, name) for name in _STATE}))


def put_back(ctx: Context, memory: Memory) -> Memory:
    """Store an earlier state of it whole. Only `undo` may."""
    stored = ctx.store.memories.get(memory.id)
    return unshare(ctx, memory) if stored and stored.shared and not memory.shared else _save(ctx, memory)


def rescan(ctx: Context, memory: Memory) -> Memory:
    """Quarantine a reworded memory if its words are suspect, and release it if they no longer are."""
    if memory.status is Status.QUARANTINED:
        memory = replace(_without(memory, "suspicion"), status=Status.ACTIVE)
    return _save(ctx, quarantine_if_suspect(memory))


def activate(ctx: Context, memory: Memory) -> Memory:
    """Put it in force. `reconcile.activate` also lets it replace what it changes."""
    memory = _without(memory, "suspicion", "retired", "was_enforced", "was_pinned", "demoted_at", "lapsed")
    if memory.status is not Status.ACTIVE:
        memory = replace(memory, details=memory.details | {"activated_at": ctx.now()})
    return _save(ctx, replace(memory, status=Status.ACTIVE, valid_until=None, retired_at=None))


def confirm(ctx: Context, memory: Memory) -> Memory:
    """Record that the user vouches for it."""
    if memory.unconfirmed:
        memory = replace(memory, details=memory.details | {"confirmed": True})
    return _save(ctx, replace(memory, stale=None))


def demote(ctx: Context, memory: Memory) -> Memory:
    """Make it a candidate, which no agent is told until someone confirms it."""
    details = memory.details | {"demoted_at": ctx.now()}
    return _save(ctx, replace(memory, status=Status.CANDIDATE, details=details))


def propose(ctx: Context, memory: Memory, olds: Sequence[Memory]) -> Memory:
    """Hold it as a candidate, and ask the user whether it replaces these."""
    if memory.origin is Origin.USER:
        evidence = "A prompt says otherwise"
    else:
        evidence = f"{memory.author or memory.agent or memory.origin} proposes to replace it"
    with ctx.store.write():
        for old in olds:
            ask(ctx, ReviewKind.PROPOSAL, old, memory, evidence)
        return _save(ctx, replace(memory, status=Status.CANDIDATE))


def ask(
    ctx: Context, kind: ReviewKind, memory: Memory, other: Memory, evidence: str, *, disagree: bool = False
) -> None:
    """Raise a review of a pair, unless that question has been asked before."""
    ctx.store.reviews.raise_once(
        Review(
            kind=kind,
            memory_id=memory.id,
            other_id=other.id,
            evidence=evidence,
            disagree=disagree,
            raised_at=ctx.now(),
        )
    )


def retire(ctx: Context, memory: Memory, reason: str, *, until: float | None = None) -> Memory:
    """Close both time lines and keep it as history. What was never active was never true."""
    now = ctx.now()
    end = max(memory.time, until or now) if memory.status is Status.ACTIVE else memory.time
    closed = replace(
        memory, status=Status.SUPERSEDED, valid_until=end, retired_at=now, pinned=False, enforced=False
    )
    with ctx.store.write():
        ctx.store.reviews.settle(memory.id, "retire", reason, now)
        notes = filled(Details(retired=reason, was_enforced=memory.enforced, was_pinned=memory.pinned))
        return _save(ctx, replace(closed, details=memory.details | notes))


def reject(ctx: Context, memory: Memory, reason: str) -> Memory:
    """Retire it as never true, and bring back what it replaced."""
    with ctx.store.write():
        rejected = retire(ctx, memory, reason, until=memory.time)
        restore_replaced(ctx, memory)
    return rejected


def expire(ctx: Context, memory: Memory, end: float) -> Memory:
    """Retire it at the end that it named, and bring back the rules to which it was an exception."""
    with ctx.store.write():
        expired = retire(ctx, memory, "the end that it named has come", until=end)
        restore_replaced(ctx, replace(memory, replaces=tuple(_set_aside_by(ctx, memory))))
    return expired


def _set_aside_by(ctx: Context, memory: Memory) -> Iterator[str]:
    """Yield the uids of what it replaced, looking past its copies and its earlier wordings."""
    for old in filter(None, map(ctx.store.memories.by_uid, memory.replaces)):
        is_copy = old.details.get("retired") == f"merged into #{memory.id}"
        is_reworded = memory.details.get("rewords") == old.uid
        if is_copy or (is_reworded and compare(memory.text, old.text) is not Relation.CHANGE):
            yield from _set_aside_by(ctx, old)
        else:
            yield old.uid


def may_be_enforced(memory: Memory) -> bool:
    """Return whether its words are the user's, a teammate's or an instruction file's."""
    return memory.origin in ENFORCEABLE or bool(memory.instruction_file)


def restore_replaced(ctx: Context, memory: Memory) -> list[Memory]:
    """Put back and return what it replaced, with the pin and the enforcement that had passed to it."""
    restored = []
    for old in map(ctx.store.memories.by_uid, memory.replaces):
        if old and old.status is Status.SUPERSEDED and old.valid_until != old.time:
            is_only_claimed = memory.origin is Origin.TEAM and old.origin is not Origin.TEAM
            if is_only_claimed and old.details.get("retired") != f"replaced by #{memory.id}":
                continue  # A teammate may name any memory, also one that the user ended for other reasons.
            enforced = may_be_enforced(old) and bool(old.details.get("was_enforced"))
            restored.append(activate(ctx, replace(old, pinned=memory.pinned, enforced=enforced)))
    return restored


def reinstate(ctx: Context, memory: Memory, rivals: Sequence[Memory]) -> tuple[Memory, list[Memory]]:
    """Put a retired memory back with its marks, in place of these. Returns it, and them as history."""
    pinned = bool(memory.details.get("was_pinned")) or any(rival.pinned for rival in rivals)
    enforced = may_be_enforced(memory) and bool(memory.details.get("was_enforced"))
    with ctx.store.write():
        ended = [retire(ctx, rival, f"#{memory.id} was restored") for rival in rivals]
        return activate(ctx, replace(memory, pinned=pinned, enforced=enforced)), ended


def inherit_count(ctx: Context, memory: Memory, earlier: Memory) -> Memory:
    """Let a new wording count as often said as the earlier one."""
    memory = replace(memory, repeats=earlier.repeats)
    return _save(ctx, replace(memory, importance=importance(memory, ctx.now())))


def annul(ctx: Context, memory: Memory) -> Memory:
    """Record that a retired memory was never true. Its successors then replace what it replaced."""
    with ctx.store.write():
        for successor in ctx.store.memories.replacing(memory.uid):
            replaces = tuple(dict.fromkeys([*successor.replaces, *memory.replaces]))
            _save(ctx, replace(successor, replaces=replaces))
        return _save(ctx, replace(memory, valid_until=memory.time))


def succeed(ctx: Context, memory: Memory, olds: Sequence[Memory], time: float) -> tuple[Memory, list[Memory]]:
    """Let it take the place and the pins of others from this time on. Returns it, and them as history.

    Enforcement passes on if it still forbids the same. An agent's wording takes the place of the user's only
    by their approval, and is theirs from then on.
    """
    ended = [_end(ctx, old, f"replaced by #{memory.id}", time) for old in olds]
    adopted = memory.origin is Origin.AGENT and any(old.origin is Origin.USER for old in olds)
    origin = Origin.USER if adopted else memory.origin
    refused = {call for old in olds if old.enforced for call in checks_of(old)}
    kept = refused & checks_of(memory) if refused and origin is Origin.USER else set()
    memory = replace(
        memory,
        origin=origin,
        enforced=memory.enforced or (bool(kept) and (adopted or kept == refused)),
        pinned=memory.pinned or any(old.pinned for old in olds),
        replaces=tuple(dict.fromkeys([*memory.replaces, *(old.uid for old in olds)])),
    )
    return _save(ctx, memory), ended


def repeat(ctx: Context, memory: Memory, again: Memory) -> Memory:
    """Count `again`, which says the same, as further sayings of `memory`."""
    merged = replace(memory, sources=tuple(sorted({*memory.sources, *again.sources})))
    if again.shared or not memory.shared:  # Or private tags and files would reach the team.
        tags, files = dict.fromkeys([*memory.tags, *again.tags]), dict.fromkeys([*memory.files, *again.files])
        merged = replace(merged, tags=tuple(tags), files=tuple(files))
    if again.origin is Origin.USER and set(memory.sources).isdisjoint(again.sources):
        merged = said_at(merged, [*memory.times_said, *again.times_said], memory.repeats + again.repeats + 1)
    if again.origin is Origin.USER and not again.scripted:
        merged = _without(merged, "headless")
    if again.origin is Origin.USER and memory.unconfirmed and not again.unconfirmed:
        merged = replace(merged, details=merged.details | {"confirmed": True})
    return _save(ctx, replace(merged, importance=importance(merged, ctx.now())))


def merge(ctx: Context, kept: Memory, copy: Memory) -> Memory:
    """Retire a stored copy, and give `kept` all that the copy had earned."""
    with ctx.store.write():
        retire(ctx, copy, f"merged into #{kept.id}")
        kept = replace(
            kept,
            pinned=kept.pinned or copy.pinned,
            enforced=kept.enforced or copy.enforced,
            replaces=(*kept.replaces, copy.uid),
        )
        return repeat(ctx, kept, copy)


def catch_up(ctx: Context, memory: Memory, copy: Memory) -> Memory:
    """Retire or activate it as its copy from another machine was, if that happened later."""
    memory = replace(memory, replaces=tuple(dict.fromkeys([*memory.replaces, *copy.replaces])))
    is_open = memory.status is not Status.QUARANTINED and copy.status in (Status.ACTIVE, Status.SUPERSEDED)
    if not is_open or copy.status is memory.status or _settled_at(copy) <= _settled_at(memory):
        return _save(ctx, memory)
    if copy.status is Status.SUPERSEDED:
        ended = retire(ctx, memory, "on another machine", until=copy.valid_until)
        return _save(ctx, replace(ended, retired_at=copy.retired_at))
    active = activate(ctx, replace(memory, pinned=copy.pinned, enforced=copy.enforced))
    details = active.details | filled(Details(activated_at=_settled_at(copy), confirmed=not copy.unconfirmed))
    return _save(ctx, replace(active, details=details))


def keep_sayings(ctx: Context, memory: Memory, times: list[float], repeats: int) -> Memory:
    """Leave it only these of the times at which it was said."""
    return _save(ctx, said_at(memory, times, repeats))


def drop_saying(ctx: Context, memory: Memory, time: float) -> None:
    """Stop counting one of the several times at which it was said. A second call changes nothing."""
    others = [said for said in memory.times_said if said != time]
    if others and others != memory.times_said:
        keep_sayings(ctx, memory, others, max(memory.repeats - 1, 0))


def mark(ctx: Context, memory: Memory, *, pinned: bool | None = None, enforced: bool | None = None) -> Memory:
    """Pin or enforce it, or end that. None leaves a mark as it is."""
    marks = {"pinned": pinned, "enforced": enforced}
    given: dict[str, Any] = {name: value for name, value in marks.items() if value is not None}
    return _save(ctx, replace(memory, **given))


def share(ctx: Context, memory: Memory) -> Memory:
    """Give it to the project's team. Only the user's choice may lead here."""
    return _save(ctx, replace(_without(memory, "private", "unshared"), shared=True))


def unshare(ctx: Context, memory: Memory) -> Memory:
    """Make it private again. The next sync takes it from the team."""
    details = memory.details | {"private": True, "unshared": True}
    return _save(ctx, replace(memory, shared=False, details=details))


def keep_private(ctx: Context, memory: Memory) -> Memory:
    """Record that the user chose not to share it."""
    return _save(ctx, replace(memory, details=memory.details | {"private": True}))


def move(ctx: Context, memory: Memory, project: Project | None) -> Memory:
    """Give it to another project, or with None make it global."""
    project_id, name = (project.id, project.name) if project else (None, None)
    return _save(ctx, replace(memory, project_id=project_id, project=name))


def flag(ctx: Context, memory: Memory, reason: str) -> Memory:
    """Show it as possibly stale, and ask the user about it if it is a rule in force."""
    with ctx.store.write():
        if memory.standing and memory.status is Status.ACTIVE:
            review = Review(kind=ReviewKind.STALE, memory_id=memory.id, evidence=reason, raised_at=ctx.now())
            ctx.store.reviews.raise_once(review, unless_settled_after=ctx.now() + 1)
        return _save(ctx, replace(memory, stale=reason))


def unflag(ctx: Context, memory: Memory, reason: str) -> Memory:
    """Stop showing it as possibly stale."""
    with ctx.store.write():
        ctx.store.reviews.settle(memory.id, "keep", reason, ctx.now(), ReviewKind.STALE)
        return _save(ctx, replace(_without(memory, "gone"), stale=None))


def said_at(memory: Memory, times: list[float], repeats: int) -> Memory:
    """Return it as said at these times. Stores nothing."""
    first, *again = sorted(times)
    details = _without(memory, "said_again").details | ({"said_again": again[-TIMES_KEPT:]} if again else {})
    return replace(memory, time=first, repeated_at=max(again, default=None), repeats=repeats, details=details)


def _settled_at(memory: Memory) -> float:
    """Return when it was last retired, or else last said, activated or demoted."""
    times = (memory.details.get("activated_at", 0.0), memory.details.get("demoted_at", 0.0))
    return memory.retired_at or max(memory.last_said, *times)


def _end(ctx: Context, old: Memory, reason: str, time: float) -> Memory:
    if old.status is not Status.SUPERSEDED:
        return retire(ctx, old, reason, until=time)
    # It is history already, and now turns out to have ended sooner.
    for former in ctx.store.memories.replacing(old.uid):
        _save(ctx, replace(former, replaces=tuple(uid for uid in former.replaces if uid != old.uid)))
    end = min(old.valid_until or time, time)
    return _save(ctx, replace(old, valid_until=end, details=old.details | {"retired": reason}))


def _without(memory: Memory, *keys: str) -> Memory:
    return replace(memory, details=without(memory.details, *keys))


def _save(ctx: Context, memory: Memory) -> Memory:
    with ctx.store.write():
        before = ctx.store.memories.get(memory.id)
        if before is not None and before != memory:
            ctx.store.memories.update(memory)
            ctx.index.update(before, memory)
            _notify(ctx, before, memory)
    return memory


def _notify(ctx: Context, *memories: Memory) -> None:
    if any(memory.standing for memory in memories):
        ctx.standing.changed(enforced=any(memory.enforced for memory in memories))
    ctx.store.after_commit(ctx.scheduler.notify)
