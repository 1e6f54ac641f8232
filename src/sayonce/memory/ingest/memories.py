"""Store a memory once: unless it is known, was forgotten, or repeats what already stands."""

from collections.abc import Sequence
from dataclasses import replace

from sayonce.details import Details, filled
from sayonce.language.deadlines import has_undated_end
from sayonce.memory.context import Context, LocalContext
from sayonce.memory.ingest import forgotten, transitions
from sayonce.memory.ingest.outcome import Outcome, Stored
from sayonce.memory.ingest.reconcile import reconcile, supersede
from sayonce.memory.ingest.related import is_statement, related_ahead
from sayonce.memory.ingest.sanitise import admit
from sayonce.memory.ports import MemoryStore
from sayonce.model import Memory, Origin, Status
from sayonce.strings import digest, text_digest


def remember(
    ctx: Context,
    draft: Memory,
    *,
    replacing: Sequence[Memory] = (),
    counts: bool = True,
    compare: bool = True,
    promotable: bool = False,
) -> Stored:
    """Store what was said, saved or imported. A known `uid` or `ref` changes nothing.

    `replacing` names what it supersedes; otherwise that is worked out from its words.
    Without `counts`, a repeat strengthens nothing: a script may be the one repeating it.
    Without `compare`, it is stored beside the others whatever it says, and `dream` looks at it later.
    """
    memory = admit(draft, ctx.config.privacy.patterns, ctx.now())
    if (
        memory.unconfirmed
        and memory.status is not Status.QUARANTINED
        and has_undated_end(memory.text, memory.time)
    ):
        # Nothing would ever end it, so it stands only if the user confirms it.
        memory, replacing, counts, promotable = replace(memory, status=Status.CANDIDATE), (), False, False
    compares = compare and not replacing and is_statement(memory) and not _known(ctx.store, memory)
    related = related_ahead(ctx, memory) if compares else None
    with ctx.store.write():
        if known := _known(ctx.store, memory):
            return Stored(known, Outcome.UNCHANGED)
        if _was_forgotten(ctx.store, memory):
            return Stored(memory, Outcome.FORGOTTEN)
        if replacing:
            return supersede(ctx, transitions.add(ctx, memory), replacing)
        if related:
            return reconcile(ctx, memory, related(), counts=counts, promotable=promotable)
        return Stored(transitions.add(ctx, memory), Outcome.ADDED)


def refresh(ctx: Context, draft: Memory) -> Stored:
    """Store what we derived ourselves, in place of the earlier version with the same `uid`."""
    memory = admit(draft, ctx.config.privacy.patterns, ctx.now())
    with ctx.store.write():
        if _was_forgotten(ctx.store, memory):
            return Stored(memory, Outcome.FORGOTTEN)
        known = ctx.store.memories.by_uid(memory.uid)
        if known is None:
            return Stored(transitions.add(ctx, memory), Outcome.ADDED)
        state = (
            "id",
            "project",
            "recorded_at",
            "status",
            "pinned",
            "shared",
            "used_at",
            "stale",
            "valid_until",
            "retired_at",
        )
        memory = replace(memory, **{name: getattr(known, name) for name in state})
        memory = replace(memory, sources=tuple(sorted({*known.sources, *memory.sources})))
        choices = Details(
            private=known.details.get("private", False), unshared=known.details.get("unshared", False)
        )
        memory = replace(memory, details=memory.details | filled(choices))
        if memory == known:
            return Stored(known, Outcome.UNCHANGED)
        memory = transitions.rewrite(ctx, memory)
        if memory.shared and _words(memory) != _words(known):  # The user has not seen these words.
            memory = transitions.unshare(ctx, memory)
        if memory.text != known.text:  # A person's ruling on the same words holds.
            memory = transitions.rescan(ctx, memory)
        return Stored(memory, Outcome.UPDATED)


def restore(ctx: LocalContext, exported: Memory) -> Stored:
    """Store a row of our own export as it was, or follow its later state. Its `id` must be 0 or unused."""
    memory = admit(exported, ctx.config.privacy.patterns, ctx.now(), restoring=True)
    with ctx.store.write():
        if known := _known(ctx.store, memory):
            is_copy = known.uid == memory.uid and known.origin is not Origin.TEAM  # That follows the server.
            later = transitions.catch_up(ctx, known, memory) if is_copy else known
            return Stored(later, Outcome.UNCHANGED if later.status is known.status else Outcome.UPDATED)
        memory = forgotten.memory_without_forgotten(ctx.store, memory)
        if ctx.store.tombstones.get(memory.uid) or forgotten.is_blank(memory):
            return Stored(memory, Outcome.FORGOTTEN)
        return Stored(transitions.add(ctx, memory), Outcome.ADDED)


def _words(memory: Memory) -> tuple[object, ...]:
    return memory.text, memory.title, memory.tags, memory.files


def _known(store: MemoryStore, memory: Memory) -> Memory | None:
    by_uid = store.memories.by_uid(memory.uid)
    return by_uid or (store.memories.by_ref(memory.project_id, memory.ref) if memory.ref else None)


def _was_forgotten(store: MemoryStore, memory: Memory) -> bool:
    """Reading it again does not bring it back. Saying it again does."""
    words, ref = (None, digest(memory.ref)) if memory.ref else (text_digest(memory.text), None)
    for tombstone in store.tombstones.matching(memory.uid, words, ref):
        same_place = tombstone.project_id in (memory.project_id, None)
        said_since = memory.time > tombstone.time and not ref and memory.origin is not Origin.IMPORT
        spared = tombstone.traces and tombstone.traces.spares_user and memory.origin is Origin.USER
        if tombstone.uid == memory.uid or (same_place and not said_since and not spared):
            return True
    return False
