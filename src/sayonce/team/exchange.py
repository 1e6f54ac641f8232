"""The server's side of sync: take a machine's changes, and hand out everyone's in the order of commit.

Only its author changes a memory for all. What anyone else sends about it becomes a proposal to them.
"""

from dataclasses import replace

from sayonce.config import Config
from sayonce.errors import NotFoundError, SayonceError, UnavailableError
from sayonce.memory import ingest
from sayonce.memory.context import Context
from sayonce.model import Json, Memory, Status, Tombstone
from sayonce.strings import digest, text_digest
from sayonce.sync import wire
from sayonce.sync.wire import Page, Push, Pushed, PushedChange, Record, SharedText
from sayonce.team.access import OPERATOR, Grant, Space
from sayonce.team.context import Server, TeamContext
from sayonce.team.database import Database
from sayonce.team.store.memories import COLUMNS, memory_of


def push(ctx: TeamContext, space: Space, batch: Push) -> Pushed:
    """Apply a batch. Sending it again changes nothing, and one bad memory holds up no other."""
    refused = {}
    with ctx.store.write():
        for change in batch.changes:
            try:
                with ctx.store.db.attempt():
                    _apply(ctx, space, change)
            except UnavailableError:
                raise
            except SayonceError as error:
                refused[change.uid] = str(error)
    return Pushed(refused=refused, protocol=2)


def pull(ctx: TeamContext, space: Space, after: int) -> Page:
    db = ctx.store.db
    with db.holding():
        # Both reads stop at one committed change, so the second cannot run ahead of the first.
        [last] = db.values("SELECT seq FROM projects")
        if last <= after:
            return Page(records=[], cursor=after, more=False)
        span = f"WHERE seq > %(after)s AND seq <= %(last)s ORDER BY seq LIMIT {wire.BATCH + 1}"
        columns = f"{COLUMNS}, seq, changed_by, proposed_to, objections, marks"
        rows = db.rows(f"SELECT {columns} FROM memories m {span}", after=after, last=last)
        rows += db.rows(
            f"SELECT uid, seq, changed_by, withdrawn FROM tombstones {span}", after=after, last=last
        )
    records: list[Record] = []
    size = 0
    for count, row in enumerate(sorted(rows, key=lambda row: row["seq"])):
        if count == wire.BATCH or size > wire.BATCH_CHARACTERS:
            return Page(records=records, cursor=after, more=True)
        if not row.get("proposed_to") or ctx.grant.member in (row["author"], *row["proposed_to"]):
            records.append(_record(row, ctx.grant.member, space))
            size += len(row.get("text", ""))
        after = row["seq"]
    return Page(records=records, cursor=last, more=False)


def remove(database: Database, uid: str, *, confirm: bool) -> list[Memory]:
    """As the operator, destroy a shared memory, whoever wrote it. Without `confirm`, only return it."""
    sql = """SELECT id, name, owner, parent_id, remotes, roots FROM sayonce.projects
        WHERE owner IS NULL AND id IN (SELECT project_id FROM sayonce.memories WHERE uid = %(uid)s)"""
    found = []
    for space in (Space(**row) for row in database.rows(sql, {"uid": uid})):
        grant = Grant(member=OPERATOR, read_only=False, all_projects=False, spaces=(space,))
        ctx = Server(database, Config()).context(grant)
        with ctx.store.write():
            if memory := ctx.store.memories.by_uid(uid):
                found.append(memory)
                if confirm:
                    ingest.remove(ctx, [memory])
                    ctx.store.tombstones.add(_tombstone(space, uid, memory, ctx.now()))
    if not found:
        raise NotFoundError(f"No shared memory has the uid {uid!r}. `sayonce show ID --json` gives it.")
    return found


def _record(row: Json, member: str, space: Space) -> Record:
    if "text" not in row:  # Under the author's name, a withdrawal would read as their own `forget`.
        changed_by = "(its author)" if row["withdrawn"] else row["changed_by"]
        return Record(uid=row["uid"], changed_by=changed_by, withdrawn=row["withdrawn"])
    memory = memory_of(row)
    return Record(
        uid=memory.uid,
        changed_by=row["changed_by"],
        author=row["author"],
        words=SharedText.of(memory, personal=bool(space.owner)),
        # What is quarantined here goes out as it came, and each machine scans it again.
        status="superseded" if memory.status is Status.SUPERSEDED else "active",
        valid_until=memory.valid_until,
        pending=memory.status is Status.CANDIDATE,
        objections=row["objections"] if member == memory.author else {},
        marks=row["marks"],
    )


def _apply(ctx: TeamContext, space: Space, change: PushedChange) -> None:
    known = ctx.store.memories.by_uid(change.uid)
    if known and known.author != ctx.grant.member:
        _hear_teammate(ctx, known, change)
    elif change.forgotten:
        ingest.remove(ctx, [known] if known else [])
        ctx.store.tombstones.add(_tombstone(space, change.uid, known, ctx.now()))
    elif not change.withdrawn:
        _update(ctx, space, known, change)
    elif known:
        ingest.remove(ctx, [known])
        ctx.store.tombstones.add(_tombstone(space, change.uid, None, ctx.now()), withdrawn=True)


def _hear_teammate(ctx: TeamContext, known: Memory, change: PushedChange) -> None:
    """Take an answer to a proposal, or pass an objection on to the author. Their words never change."""
    memories, ends = ctx.store.memories, change.forgotten or change.status == "superseded"
    if known.status is Status.CANDIDATE and ctx.grant.member in memories.proposed_to(known.id):
        if ends or change.status:
            memories.answer(known.id, ctx.now(), accepted=not ends)
    elif ends:
        memories.add_objection(known.id, ctx.now())


def _update(ctx: TeamContext, space: Space, known: Memory | None, change: PushedChange) -> None:
    member, memories, memory = ctx.grant.member, ctx.store.memories, known
    if change.words:
        draft = change.words.draft(change.uid, space.id, member, personal=bool(space.owner))
        draft = replace(draft, time=min(draft.time, ctx.now()))
        memory = (
            _edit(ctx, space, known, draft, change.edited_from) if known else _add(ctx, space, draft, change)
        )
    if memory is None:
        return
    if change.status == "superseded" and memory.status is not Status.SUPERSEDED:
        memory = ingest.retire(ctx, memory, f"by {member}", until=change.valid_until)
    elif change.status == "active" and memory.status is Status.SUPERSEDED:
        memory = wire.revive(ctx, memory)
    if memory.status is not Status.SUPERSEDED and (members := memories.proposed_to(memory.id)):
        memories.propose(memory.id, members)  # No change by its author accepts it.
    if change.marks and space.owner:
        memories.set_marks(memory.id, change.marks)
    elif memory == known:  # The sender may have passed over a version while its own was waiting.
        memories.touch(memory.id)


def _add(ctx: TeamContext, space: Space, draft: Memory, change: PushedChange) -> Memory | None:
    """Store it in place of its author's older memories, or as a proposal if it replaces another's."""
    member, memories = ctx.grant.member, ctx.store.memories
    if change.again:
        ctx.store.tombstones.lift(draft.uid)
    olds = list(filter(None, map(memories.by_uid, draft.replaces)))
    # A new wording of a proposal is a proposal on the same memories.
    inherited = [uid for old in olds if memories.proposed_to(old.id) for uid in old.replaces]
    olds += filter(None, map(memories.by_uid, inherited))
    draft = replace(draft, replaces=tuple(dict.fromkeys([*draft.replaces, *inherited])))
    stored = ingest.remember(ctx, draft, compare=False)
    if stored.outcome is ingest.Outcome.FORGOTTEN and change.again:
        raise SayonceError("It was removed for good.")
    if stored.outcome is not ingest.Outcome.ADDED:
        return None
    standing = [old for old in olds if old.status is not Status.SUPERSEDED]
    if others := sorted({old.author for old in standing if old.author and old.author != member}):
        memories.propose(stored.memory.id, others)
    if change.status != "superseded" and not space.owner:  # A private one may have stood between them.
        for old in (old for old in standing if old.author == member):
            ingest.retire(ctx, old, f"by {member}", until=draft.time)
    return memories.get(stored.memory.id)


def _edit(ctx: Context, space: Space, known: Memory, draft: Memory, edited_from: str) -> Memory:
    """Apply a rewording. Of two made at once, the later holds; a personal space keeps the earlier."""
    if text_digest(draft.text) == edited_from != text_digest(known.text):  # An old copy, offered again.
        return known
    edited = wire.reword(ctx, known, draft)
    overtaken = text_digest(known.text) not in (edited_from, text_digest(edited.text))
    if space.owner and known.standing and overtaken:
        version = replace(known, uid=digest(known.uid, known.text), ref=None, replaces=())
        stored = ingest.remember(ctx, version, compare=False)
        if stored.outcome is ingest.Outcome.ADDED:
            ingest.retire(ctx, stored.memory, "reworded on another machine")
            edited = replace(edited, replaces=(*edited.replaces, version.uid))
    return ingest.rewrite(ctx, edited)


def _tombstone(space: Space, uid: str, known: Memory | None, now: float) -> Tombstone:
    return Tombstone(
        uid=uid,
        project_id=space.id,
        text_digest=text_digest(known.text) if known else "",
        ref_digest=digest(known.ref) if known and known.ref else None,
        time=now,
    )
