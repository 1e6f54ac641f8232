"""Find the statements of one project that repeat or contradict each other.

Ingest compares a new statement with the recent ones. Pairs still arise: from an import, a teammate,
two projects joined, or a rewording that came before the embedder was loaded.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from sayonce.language.compare import Relation, compare
from sayonce.language.compare.statement import read
from sayonce.language.triggers.scopes import share_scope
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import transitions
from sayonce.memory.ingest.related import is_statement
from sayonce.memory.maintenance.change import DreamChange
from sayonce.model import Kind, Memory, Origin, Status
from sayonce.strings import text_digest

_NEAREST = 20
_POSTINGS = 200  # Of a common word, only the latest statements are counted.

Pair = tuple[Memory, Memory]  # The newer, then the older.


def related(ctx: LocalContext, memories: Sequence[Memory]) -> dict[Relation, list[Pair]]:
    """Find related pairs, comparing each statement with those that share the most words with it."""
    statements = [m for m in memories if is_statement(m) or (m.standing and m.kind is not Kind.SKILL)]
    statements.sort(key=lambda memory: (memory.last_said, memory.id))
    found: dict[Relation, list[Pair]] = defaultdict(list)
    postings: dict[str, list[int]] = defaultdict(list)
    for at, newer in enumerate(statements):
        ctx.scheduler.yield_to_foreground()
        words = text_digest(newer.text)
        handles = [words, *sorted(read(newer.text).handles)]
        shared = Counter(other for handle in handles for other in postings[handle][-_POSTINGS:])
        for other, _ in shared.most_common(_NEAREST):
            older = statements[other]
            if not share_scope(newer, older):
                continue
            found[Relation.REPEAT if other in postings[words] else _relation(ctx, newer, older)].append(
                (newer, older)
            )
        for handle in handles:
            postings[handle].append(at)
    return found


def merges(ctx: LocalContext, repeats: Sequence[Pair]) -> Iterator[DreamChange]:
    """Copies join the memory with the best standing: the user's, then the oldest."""
    gone: set[int] = set()
    for kept, copy in sorted(
        (sorted(pair, key=_precedence) for pair in repeats), key=lambda p: _precedence(p[0])
    ):
        may_go = copy.origin is kept.origin or (kept.origin is Origin.USER and copy.origin is Origin.AGENT)
        keeps_standing = (kept.standing or not copy.standing) and (kept.shared or not copy.shared)
        statements = is_statement(kept) and is_statement(copy)
        if may_go and keeps_standing and statements and gone.isdisjoint((kept.id, copy.id)):
            gone.add(copy.id)
            yield DreamChange("merged", copy, f"into #{kept.id}", partial(_merge, ctx, kept.id, copy))


def _relation(ctx: LocalContext, newer: Memory, older: Memory) -> Relation:
    relation = compare(newer.text, older.text)
    cosine = None
    if relation is Relation.UNSURE and is_statement(newer) and is_statement(older):
        cosine = ctx.index.cosines(newer.text, [older]).get(older.id)
        relation = compare(newer.text, older.text, cosine)
    # "Never npm" repeats a part of "use pnpm, never npm". Only what says the same both ways is a copy.
    if relation is Relation.REPEAT and compare(older.text, newer.text, cosine) is not Relation.REPEAT:
        return Relation.NEIGHBOUR
    return relation


def _precedence(memory: Memory) -> tuple[bool, bool, bool, float, int]:
    return (memory.origin is not Origin.USER, not memory.standing, not memory.shared, memory.time, memory.id)


def _merge(ctx: LocalContext, kept_id: int, copy: Memory) -> None:
    kept = ctx.store.memories.get(kept_id)  # Read again: it may just have taken in another copy.
    if kept and kept.status is Status.ACTIVE:
        transitions.merge(ctx, kept, copy)
