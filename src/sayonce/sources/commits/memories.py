"""Turn a recorded commit into a memory. An amend or a rebase updates the one that it had."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sayonce.details import Details, filled
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import transitions
from sayonce.model import UNREACHABLE_TAG, Event, Kind, Memory, Origin
from sayonce.sources.commits import log, message, origin
from sayonce.strings import digest

_REVERTED = "commits:reverted:"
_UNREACHABLE = "commits:unreachable:"
_NO_BRANCH = "no branch reaches this commit"
_SHORT = 7
_BATCH = 25  # Hooks wait for the transaction, so it stays short.


def remember(ctx: LocalContext, commits: Sequence[Event]) -> int:
    """Store a memory for each of these new commits, and return their number. History has no stored events."""
    batch: dict[str, Memory] = {}
    stored = 0
    for event in commits:
        memory = _draft(ctx, event)
        if batch and ("rewrites" in event.details or (memory and memory.uid in batch)):
            stored += _store(ctx, batch)  # It builds on a memory of this batch.
            memory = _draft(ctx, event)
        if memory:
            batch[memory.uid] = memory
        if len(batch) >= ctx.scheduler.batch_size(_BATCH):
            stored += _store(ctx, batch)
    return stored + _store(ctx, batch)


def _draft(ctx: LocalContext, event: Event) -> Memory | None:
    """Return the commit's memory, or None if it needs none. May run git, so call it outside a transaction."""
    details, memories = event.details, ctx.store.memories
    uid = digest("commit", event.project_id, details["change"])
    earlier = [
        old for name in details.get("rewrites", ())[:1] if (old := memories.by_ref(event.project_id, name))
    ]
    time = event.time
    if earlier:
        uid, time = earlier[0].uid, earlier[0].time  # A rebase does not move the work.
    elif twin := memories.by_uid(uid):
        if twin.ref == details["hash"]:
            return None
        if _are_in_line(Path(event.cwd), twin.ref or "", details["hash"]):
            uid = digest("commit", event.project_id, details["hash"])  # Alike, and both were made.
        elif twin.time > event.time or details["hash"] in twin.details.get("formerly", ()):
            return None
        else:
            earlier = [twin]
    said = message.parse(event.text or "(no message)", merge=details.get("merge", False))
    extras: Details = {
        "type": said.type,
        "own": not details.get("foreign"),
        "signal": said.signal or 0.0,
        "reverts": said.reverts,
        "formerly": [name for old in earlier for name in (*old.details.get("formerly", ()), old.ref) if name][
            -20:
        ],
    }
    memory = Memory(
        uid=uid,
        kind=Kind.COMMIT,
        origin=Origin.GIT,
        text=said.text,
        tags=said.tags,
        files=tuple(details.get("files", ())),
        project_id=event.project_id,
        author=details.get("author"),
        ref=details["hash"],
        sources=(event.id,) if event.id else (),
        time=time,
        details=filled(extras),
    )
    source = next((old for old in earlier if old.session), None) or origin.call_behind(ctx, event)
    return replace(memory, session=source.session, agent=source.agent) if source else memory


def _store(ctx: LocalContext, batch: dict[str, Memory]) -> int:
    """Store and empty the batch, and return its size."""
    ctx.scheduler.yield_to_foreground()
    with ctx.store.write():
        for memory in batch.values():
            stored = ingest.refresh(ctx, memory)
            if reverts := memory.details.get("reverts"):
                # Kept aside as well, because history is read newest first.
                ctx.store.state.set(_REVERTED + reverts, memory.ref)
            _show_revert(ctx, _show_reach(ctx, stored.memory))
    count = len(batch)
    batch.clear()
    return count


def link(ctx: LocalContext, event: Event) -> bool:
    """Look again for the call that made a commit, which may be reported after it. True once found."""
    call = origin.committing_call(ctx, event)
    if call:
        with ctx.store.write():
            memory = ctx.store.memories.by_ref(event.project_id, event.details["hash"])
            if memory and not (memory.session and "formerly" in memory.details):
                ingest.rewrite(ctx, replace(memory, session=call.session, agent=call.agent))
    return call is not None


def note_reach(ctx: LocalContext, project_id: str, *, gone: Sequence[str], arrived: Sequence[str]) -> None:
    """Mark the commits that have left every branch, and unmark those that are back."""
    state = ctx.store.state
    back = state.under(_UNREACHABLE).keys() & arrived
    for name in (*back, *gone):
        ctx.scheduler.yield_to_foreground()
        with ctx.store.write():
            if name in back:
                state.delete(_UNREACHABLE + name)
            else:  # Kept aside, because the commit may have no memory yet.
                state.set(_UNREACHABLE + name, True)
            if memory := ctx.store.memories.by_ref(project_id, name):
                _show_reach(ctx, memory)


def _show_reach(ctx: LocalContext, memory: Memory) -> Memory:
    """Tag and flag a commit of which no version is on a branch, or take that back."""
    versions = (memory.ref, *memory.details.get("formerly", ()))
    tags = tuple(tag for tag in memory.tags if tag != UNREACHABLE_TAG)
    if all(ctx.store.state.get(f"{_UNREACHABLE}{name}") for name in versions):
        return transitions.flag(ctx, replace(memory, tags=(*tags, UNREACHABLE_TAG)), _NO_BRANCH)
    if tags != memory.tags or memory.stale == _NO_BRANCH:
        return transitions.unflag(ctx, replace(memory, tags=tags), "a branch reaches it again")
    return memory


def _are_in_line(root: Path, one: str, other: str) -> bool:
    return log.is_ancestor(root, one, other) or log.is_ancestor(root, other, one)


def _show_revert(ctx: LocalContext, memory: Memory) -> None:
    """Mark it if it stands reverted, and likewise the commit that it reverts."""
    if by := ctx.store.state.get(f"{_REVERTED}{memory.ref}"):
        undone = not ctx.store.state.get(_REVERTED + by)
        tags = (*(tag for tag in memory.tags if tag != "reverted"), *(["reverted"] if undone else []))
        if undone:
            transitions.flag(ctx, replace(memory, tags=tags), f"reverted by {by[:_SHORT]}")
        else:
            transitions.unflag(ctx, replace(memory, tags=tags), "the revert was reverted")
    reverts = memory.details.get("reverts")
    if reverts and (target := ctx.store.memories.by_ref(memory.project_id, reverts)):
        _show_revert(ctx, target)
