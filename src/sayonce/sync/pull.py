"""Take in the team's changes. A teammate's memory follows the server; the user's own, only the user."""

from dataclasses import replace

from sayonce.details import without
from sayonce.errors import SayonceError, UnavailableError
from sayonce.language.compare import Relation
from sayonce.memory import ingest
from sayonce.memory.editing import forget, sharing
from sayonce.memory.editing.forget_plan import make_plan
from sayonce.memory.ingest import transitions
from sayonce.memory.ingest.reconcile import supersede
from sayonce.memory.ingest.related import is_statement, related_to
from sayonce.model import Memory, Origin, Review, ReviewKind, Status
from sayonce.store import team_notices
from sayonce.strings import digest, one_line
from sayonce.sync import wire
from sayonce.sync.channel import Base, Channel, connect, understood
from sayonce.sync.wire import Record, SharedText

_MAX_CONFLICTS = 2


def pull(channel: Channel) -> tuple[int, bool]:
    """One page, which is safe to apply twice. Returns how many memories changed, and whether more wait."""
    ctx, position = channel.ctx, channel.cursor("pulled")
    page = understood(wire.Page, connect(channel.link).get(channel.path, after=position))
    arrived: list[str] = []
    changed: set[str] = set()
    # Words first, so that a replacement is here when the end of what it replaces is weighed.
    for step in (_take_words, _take_status, _take_marks, _take_objections):
        for record in (record for record in page.records if record.words):
            ctx.scheduler.yield_to_foreground()
            with ctx.store.write():
                known = ctx.store.memories.by_uid(record.uid)
                if step(channel, record):
                    changed.add(record.uid)
                    if known is None or known.status is Status.SUPERSEDED:
                        arrived.append(record.uid)
    if page.records and not channel.personal:
        _note_states(channel, page.records)
    changed |= {record.uid for record in page.records if not record.words and _take_end(channel, record)}
    # While catching up, the other side of a dispute may be about to end. `dream` asks later.
    if not page.more:
        for uid in arrived:
            ctx.scheduler.yield_to_foreground()
            _ask_about_rivals(channel, uid)
    if page.cursor != position:
        channel.advance("pulled", page.cursor)
    return len(changed), page.more and page.cursor > position


def _take_words(channel: Channel, record: Record) -> bool:
    ctx, words = channel.ctx, record.words
    if words is None or words.kind not in channel.kinds:
        return False
    known, base = ctx.store.memories.by_uid(record.uid), channel.base(record.uid)
    try:
        if known is None:
            return _add(channel, record, words)
        if channel.project_id is None and known.project_id and not base:
            known = transitions.move(ctx, known, None)  # It was made global.
        if not _is_synced(channel, known):
            return False
        base = base or replace(channel.seen(known, Base()), here=known.status)
        draft, own = _draft(channel, record, words), known.origin is not Origin.TEAM
        waits_to_be_sent = own and channel.seen(known, base).words != base.words
        # The team's copy lacks what is private, which the author's must not lose.
        is_echo = own and not channel.personal and words.text == known.text
        if waits_to_be_sent or is_echo or not _follows(channel, known, record.author):
            channel.agree(record.uid, base)
            return False
        edited = wire.reword(ctx, known, draft)
    except UnavailableError:
        raise
    except SayonceError:  # It is too long, or nothing is left of it once redacted.
        return False
    if edited.enforced and not own and edited.text != known.text:
        edited = transitions.mark(ctx, edited, enforced=False)
        _tell_of_lifting(channel, known, "reworded")
    here = edited.status if edited.status is not known.status else base.here
    channel.agree(record.uid, replace(channel.seen(edited, base), here=here))
    return edited != known


def _add(channel: Channel, record: Record, words: SharedText) -> bool:
    ctx, draft = channel.ctx, _draft(channel, record, words)
    if record.status == "superseded":
        ended = record.valid_until or draft.time
        draft = replace(draft, status=Status.SUPERSEDED, valid_until=ended, retired_at=ctx.now())
    stored = ingest.remember(ctx, draft, compare=False)
    if stored.outcome is not ingest.Outcome.ADDED:
        return False
    memory = stored.memory
    if channel.personal:  # Whether to share it is asked where it was said. Its marks follow.
        memory = transitions.keep_private(ctx, memory)
    elif memory.origin is not Origin.TEAM:
        memory = transitions.share(ctx, memory)
    if memory.status is Status.ACTIVE:
        memory = _take_place(channel, record, memory)
    channel.agree(record.uid, channel.seen(memory, Base(here=memory.status, there=record.state)))
    return True


def _take_place(channel: Channel, record: Record, memory: Memory) -> Memory:
    """A teammate's replacement of the user's memory is a proposal. The user's, of a teammate's, holds."""
    ctx = channel.ctx
    olds = [old for old in map(ctx.store.memories.by_uid, memory.replaces) if old and channel.covers(old)]
    if channel.is_mine(memory):
        theirs = [old for old in olds if old.status is Status.ACTIVE and not channel.is_mine(old)]
        return supersede(ctx, memory, theirs, approved=True).memory if theirs else memory
    for own in ctx.store.memories.replacing_any([memory.uid]):  # It came first, from another machine.
        if own.status is Status.ACTIVE and channel.is_mine(own):
            return ingest.retire(ctx, memory, f"replaced by #{own.id}", until=own.time)
    mine = [old for old in olds if channel.is_mine(old) and (record.pending or old.status is Status.ACTIVE)]
    return transitions.propose(ctx, memory, mine) if mine or record.pending else memory


def _draft(channel: Channel, record: Record, words: SharedText) -> Memory:
    draft = words.draft(record.uid, channel.project_id, record.author, personal=channel.personal)
    if "global" in channel.link.spaces and record.author == channel.link.member:  # In personal mode.
        details = without(draft.details, "said_by")
        origin = Origin.IMPORT if words.origin is Origin.TEAM else words.origin
        draft = replace(draft, origin=origin, author=None, details=details)
    return draft


def _take_status(channel: Channel, record: Record) -> bool:
    ctx, (memory, base) = channel.ctx, _local(channel, record)
    if memory is None or base.there == record.state:
        return False
    before, was_pending = memory, base.there == Status.CANDIDATE
    who = one_line(record.changed_by, 40)
    if not _follows(channel, memory, record.changed_by):
        if record.status == "superseded" and memory.status is Status.ACTIVE:
            memory = _make_private(channel, memory, f"{who} {'declined' if was_pending else 'retired'}")
    elif record.status == "superseded" and memory.status is not Status.SUPERSEDED:
        memory = ingest.retire(ctx, memory, f"by {who}", until=record.valid_until)
        _tell_of_lifting(channel, before, "retired")
    elif record.state == "active" and memory.status is Status.SUPERSEDED:
        if channel.is_mine(memory) or base.here == Status.SUPERSEDED:  # Otherwise the user has muted it.
            memory = wire.revive(ctx, memory)
    elif record.state == "active" and was_pending and memory.status is Status.CANDIDATE:
        ctx.store.reviews.settle(memory.id, "confirm", f"by {who}", ctx.now())
        memory = wire.revive(ctx, memory)
    here = memory.status if memory.status is not before.status else base.here
    channel.agree(record.uid, replace(base, here=here, there=record.state))
    return memory != before


def _take_marks(channel: Channel, record: Record) -> bool:
    """Pin, enforce and share as the user did on another machine."""
    ctx, (memory, base) = channel.ctx, _local(channel, record)
    changed = {name: value for name, value in record.marks.items() if value != base.marks.get(name, False)}
    if not (memory and changed and channel.personal and record.author == channel.link.member):
        return False
    before = memory
    if memory.status is Status.ACTIVE:
        enforced = changed.get("enforced") if memory.origin is Origin.USER else None
        memory = transitions.mark(ctx, memory, pinned=changed.get("pinned"), enforced=enforced)
    if changed.get("shared", memory.shared) != memory.shared:
        memory = transitions.unshare(ctx, memory) if memory.shared else transitions.share(ctx, memory)
    channel.agree(record.uid, replace(base, marks=base.marks | changed))
    return memory != before


def _take_objections(channel: Channel, record: Record) -> bool:
    """Ask the author about teammates who tried to end their memory."""
    ctx, (memory, base) = channel.ctx, _local(channel, record)
    names = [one_line(name, 40) for name, time in record.objections.items() if time > base.objected_at]
    if not (memory and names):
        return False
    channel.agree(record.uid, replace(base, objected_at=max(record.objections.values())))
    reviews = ctx.store.reviews.about(memory.id)
    asked = any(review.kind is ReviewKind.PROPOSAL and review.settled_at is None for review in reviews)
    if asked or memory.status is not Status.ACTIVE:
        return False
    evidence = f"{', '.join(names[:5])} would have it end for the whole team"
    review = Review(kind=ReviewKind.PROPOSAL, memory_id=memory.id, evidence=evidence, raised_at=ctx.now())
    return ctx.store.reviews.raise_once(review, unless_settled_after=ctx.now())


def _note_states(channel: Channel, records: list[Record]) -> None:
    """Record how each rule stands for the team, which a committed context file follows."""
    with channel.ctx.store.write():
        for record in records:
            memory, _ = _local(channel, record)
            if memory and memory.standing and record.words:
                ingest.rewrite(
                    channel.ctx, replace(memory, details=memory.details | {"for_team": record.state})
                )


def _take_end(channel: Channel, record: Record) -> bool:
    """Destroy what is gone from the server. The user's own stays, unless they forgot it themselves."""
    ctx = channel.ctx
    with ctx.store.db.copying, ctx.store.write():
        memory, base = ctx.store.memories.by_uid(record.uid), channel.base(record.uid)
        if memory and not channel.covers(memory) and not base:
            return False
        if memory or record.withdrawn:
            channel.agree(record.uid, Base(forgotten=not record.withdrawn, withdrawn=record.withdrawn))
        if memory is None:
            return False
        if not _follows(channel, memory, record.changed_by):
            if not memory.shared or (base and base.is_gone):
                return False
            _make_private(channel, memory, "" if record.withdrawn else f"{record.changed_by} removed")
            return True
        _tell_of_lifting(channel, memory, "removed")
        plan = make_plan(ctx.store, [memory], ctx.now(), by_user=memory.origin is not Origin.TEAM)
        if record.withdrawn:  # These keep its words out of old transcripts, and let it be shared again.
            plan.tombstones = [
                replace(one, uid=digest(one.uid, ctx.now()), text_digest="", ref_digest=None)
                for one in plan.tombstones
            ]
        forget.apply(ctx, plan)  # The daemon picks a quiet time to rewrite the file.
    return True


def _local(channel: Channel, record: Record) -> tuple[Memory | None, Base]:
    """Return this machine's copy and its base, if the channel keeps that copy in step."""
    memory, base = channel.ctx.store.memories.by_uid(record.uid), channel.base(record.uid)
    return (memory, base) if memory and base and _is_synced(channel, memory) else (None, Base())


def _is_synced(channel: Channel, memory: Memory) -> bool:
    is_private = not (memory.shared or memory.origin is Origin.TEAM)
    return channel.covers(memory) and (channel.personal or not is_private)


def _follows(channel: Channel, memory: Memory, member: str) -> bool:
    """Return whether a change by this member applies to it without the user's say."""
    return memory.origin is Origin.TEAM or member == channel.link.member


def _make_private(channel: Channel, memory: Memory, cause: str) -> Memory:
    if cause:
        notice = f"{one_line(cause, 60)} #{memory.id}, so it now holds for you alone."
        team_notices.add(channel.ctx.store, channel.project_id, notice)
    return sharing.take_back(channel.ctx, memory)


def _tell_of_lifting(channel: Channel, memory: Memory, verb: str) -> None:
    if memory.enforced and memory.origin is Origin.TEAM:
        notice = f"Your teammate's #{memory.id} was {verb}, so it is no longer enforced."
        team_notices.add(channel.ctx.store, channel.project_id, notice)


def _ask_about_rivals(channel: Channel, uid: str) -> None:
    """Two people who could not see each other's words may disagree. Both stay until a person chooses."""
    ctx = channel.ctx
    memory = ctx.store.memories.by_uid(uid)
    if memory is None or memory.status is not Status.ACTIVE or not is_statement(memory):
        return
    rivals = ctx.store.memories.replacing_any(memory.replaces) if memory.replaces else []
    rivals += ctx.store.memories.replacing(uid)  # If its author has kept it all the same.
    rivals += [other for other, relation in related_to(ctx, memory) if relation is Relation.CHANGE]
    standing = {one.id: one for one in rivals if one.status is Status.ACTIVE and one.id != memory.id}
    for other in list(standing.values())[:_MAX_CONFLICTS]:
        older, newer = sorted([other, memory], key=lambda one: (one.last_said, one.id))
        transitions.ask(
            ctx, ReviewKind.CONFLICT, newer, older, "They disagree, on different machines", disagree=True
        )
