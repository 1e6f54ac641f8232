"""Take back what one command of the user's changed. What has changed again since is never overwritten."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import cast

from sayonce.details import Details
from sayonce.errors import NotAllowedError, NotFoundError, SayonceError
from sayonce.memory.context import Context, LocalContext
from sayonce.memory.ingest import reconcile, transitions
from sayonce.model import Caller, Json, Kind, Memory, Origin, Status, Tombstone, iso
from sayonce.store import journal
from sayonce.store.journal import Entry, Step
from sayonce.strings import digest

_SLIP_SECONDS = 3_600.0  # What was added longer ago is retired, so one undo too many destroys nothing.
_DRIFTS = "importance"  # It fades by itself, which is no change.
_NOTHING = "There is nothing to undo. To take back a rule caught from a prompt: sayonce review ID reject"


@dataclass(frozen=True, slots=True)
class Undone:
    entry: Entry
    restored: list[Memory]  # As they are now.
    withdrawn: list[Memory]  # The command had added them.
    kept: list[Memory]  # They have changed since, or depend on one that has.

    def to_json(self) -> Json:
        lists = {"results": self.restored, "withdrawn": self.withdrawn, "kept": self.kept}
        rows = {name: [memory.to_json() for memory in memories] for name, memories in lists.items()}
        return {"action": self.entry.action, "time": iso(self.entry.time)} | rows


@contextmanager
def undoable(ctx: Context, caller: Caller, action: str) -> Iterator[Json]:
    """Record the user's changes as one entry. If there are any, the dict then has its id as `undo`."""
    entry, receipt = Entry(action=action, time=ctx.now()), Json()
    with nullcontext() if caller.agent else journal.recording(entry):
        yield receipt
    if entry.steps:
        receipt["undo"] = entry.id


def undo(ctx: LocalContext, caller: Caller, entry_id: str | None = None) -> Undone:
    """Take back this entry, or else the latest. It leaves the journal, even if it is too late for it."""
    if caller.agent:
        raise NotAllowedError("Only the user undoes a change. Ask them to, in their own terminal.")
    with ctx.store.write():
        if (entry := ctx.store.journal.get(entry_id)) is None:
            raise NotFoundError("That can no longer be undone." if entry_id else _NOTHING)
        ctx.store.journal.remove(entry.id)
        undone = _take_back(ctx, entry)
    if undone.kept and not (undone.restored or undone.withdrawn):
        raise SayonceError(
            f"The {entry.action} was not undone: #{undone.kept[0].id} or its successor has changed since, "
            "and that was kept. The next undo takes back the change before it."
        )
    return undone


def _take_back(ctx: LocalContext, entry: Entry) -> Undone:
    store = ctx.store
    ids = {one: None for step in entry.steps for one in (step.memory_id, step.other_id) if one}
    memories = {memory.id: memory for memory in store.memories.get_many(list(ids))}
    earlier = {key: journal.state_of(memory) for key, memory in memories.items()}
    added, changed = set(), set()
    for step in reversed(entry.steps):
        state = earlier[step.memory_id]
        if step.review:
            continue
        if any(state.get(name) != value for name, value in step.after.items() if name != _DRIFTS):
            changed.add(step.memory_id)
        if step.before is None:
            added.add(step.memory_id)
        state |= step.before or {}
    targets = {key: _with_state(ctx, memory, earlier[key]) for key, memory in memories.items()}
    kept = _with_dependents(changed, memories, entry.steps)
    restored = [transitions.put_back(ctx, targets[key]) for key in memories if key not in kept | added]
    ended = {memory.id for memory in restored if memory.status is Status.SUPERSEDED}
    for step in reversed(entry.steps):
        pair = {step.memory_id, step.other_id}
        if step.review and pair.isdisjoint(kept) and (step.before is None or pair.isdisjoint(ended)):
            store.reviews.take_back(step)
    for memory_id in ended:
        store.reviews.settle(memory_id, "retire", "undone", ctx.now())
    withdrawn = [memories[key] for key in sorted(added - kept)]
    for memory in withdrawn:
        _withdraw(ctx, targets[memory.id])
    for memory in restored:
        if memory.status is Status.ACTIVE and memories[memory.id].status is not Status.ACTIVE:
            reconcile.ask_about_rivals(ctx, memory, since=entry.time)
    return Undone(entry, restored, withdrawn, [memories[key] for key in sorted(kept)])


def _with_dependents(changed: set[int], memories: dict[int, Memory], steps: Sequence[Step]) -> set[int]:
    """Add each memory that replaces one of these, is replaced by one, or was reviewed beside one."""
    by_uid = {memory.uid: memory.id for memory in memories.values()}
    links = [{step.memory_id, step.other_id} for step in steps if step.other_id]
    links += [{one.id, by_uid[uid]} for one in memories.values() for uid in one.replaces if uid in by_uid]
    kept = set(changed)
    while more := {key for link in links if link & kept for key in link} - kept:
        kept |= more
    return kept


def _with_state(ctx: LocalContext, memory: Memory, state: Json) -> Memory:
    details = {name[1:]: value for name, value in state.items() if name[0] == "." and value is not None}
    fields = {name: value for name, value in state.items() if name[0] != "."}
    fields |= {name: tuple(state[name]) for name in ("replaces", "tags", "files")}
    fields |= {
        "kind": Kind(state["kind"]),
        "origin": Origin(state["origin"]),
        "status": Status(state["status"]),
    }
    if state["project_id"] != memory.project_id:  # Its project may have been merged into another since.
        project = ctx.store.projects.get(state["project_id"] or "")
        if state["project_id"] and project is None:
            fields["project_id"] = memory.project_id
        else:
            fields["project"] = project and project.name
    return replace(memory, details=cast(Details, details), **fields)


def _withdraw(ctx: LocalContext, added: Memory) -> None:
    """Remove what a slip added. It stays as history if an agent has been told it, or it is not new."""
    if ctx.events.times_delivered(added.id) or ctx.now() - added.recorded_at > _SLIP_SECONDS:
        transitions.retire(ctx, added, "undone", until=added.time)
        return
    transitions.remove(ctx, [added])
    # A team that has it drops it too. The digest is not of its words, which may be saved again.
    ctx.store.tombstones.add(
        Tombstone(
            uid=added.uid,
            project_id=added.project_id,
            text_digest=digest(added.uid),
            ref_digest=None,
            time=ctx.now(),
        )
    )
