"""Hold a project's memories against the commits that its main line has gained since the last look."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from sayonce.details import without
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import transitions
from sayonce.memory.maintenance.staleness.citations import Citation, CitationKind, citations
from sayonce.memory.maintenance.staleness.renames import Trace, absent, trace_citations
from sayonce.memory.maintenance.staleness.trunk import Trunk, find_trunk
from sayonce.model import STANDING, Filter, Kind, Memory, Project, Status, iso
from sayonce.store import Store

_MOST_EPISODES = 2000


def check_project(ctx: LocalContext, project: Project) -> None:
    """Flag what lost its ground, follow renames, and take the flag off what has come back."""
    key = f"staleness/{project.id}"
    last = ctx.store.state.get(key, {"branch": "", "tip": "", "newest": 0})
    trunk = find_trunk(Path(project.root), last["branch"]) if project.root else None
    if trunk is None:
        return
    ids = _watched(ctx.store, project)
    cursor = {"branch": trunk.branch, "tip": trunk.tip, "newest": max([last["newest"], *ids])}
    if cursor == last:
        return
    moved = trunk.tip != last["tip"]
    seen = last["newest"] if last["tip"] and (not moved or trunk.knows(last["tip"])) else 0
    known = ctx.store.memories.get_many([number for number in ids if number <= seen and moved])
    fresh = ctx.store.memories.get_many([number for number in ids if number > seen])
    back = _come_back(trunk, [*known, *fresh])
    found = _traces_of(trunk, [f"^{last['tip']}"], known, dated=False)
    if fresh:
        since = f"--max-age={max(0, int(min(memory.last_said for memory in fresh)))}"
        found |= _traces_of(trunk, [since], fresh, dated=True)
    with ctx.store.write():
        for memory in ctx.store.memories.get_many(back):
            transitions.unflag(ctx, memory, "it is back in the project")
        for memory in ctx.store.memories.get_many(list(found)):
            _record(ctx, memory, found[memory.id])
        ctx.store.state.set(key, cursor)


def _watched(store: Store, project: Project) -> list[int]:
    """Commits, prompts and observations tell what happened, which stays true."""
    where = Filter(projects=(project.id,), statuses=(Status.ACTIVE, Status.CANDIDATE))
    episodes = store.memories.ids(replace(where, kinds=(Kind.NOTE, Kind.FIX)), _MOST_EPISODES)
    return store.memories.ids(replace(where, kinds=STANDING, in_instruction_file=False)) + episodes


def _come_back(trunk: Trunk, memories: list[Memory]) -> list[int]:
    lost = {
        memory.id: {Citation(CitationKind(sort), name) for sort, name in memory.details["gone"]}
        for memory in memories
        if memory.stale and "gone" in memory.details
    }
    still = absent(trunk, {citation for cited in lost.values() for citation in cited})
    return [memory_id for memory_id, cited in lost.items() if still.isdisjoint(cited)]


def _traces_of(
    trunk: Trunk, period: list[str], memories: list[Memory], *, dated: bool
) -> dict[int, dict[Citation, Trace]]:
    """Trace what memories cite. With `dated`, a change before a memory was said does not count."""
    if not memories or not trunk.has_commits(period):
        return {}
    cited = [(memory, citation) for memory in memories for citation in citations(memory)]
    known = trace_citations(trunk, period, {citation for _, citation in cited})
    found: dict[int, dict[Citation, Trace]] = {}
    for memory, citation in cited:
        if (trace := known.get(citation)) and not (dated and trace.commit.time < int(memory.last_said)):
            found.setdefault(memory.id, {})[citation] = trace
    return found


def _record(ctx: LocalContext, memory: Memory, found: dict[Citation, Trace]) -> None:
    names = {citation.name: trace.name for citation, trace in found.items() if trace.name != citation.name}
    if names:
        memory = _renamed(memory, names)
    if gone := [(citation.sort, trace) for citation, trace in found.items() if trace.gone]:
        first = gone[0][1]
        reason = f"{first.name} was removed in commit {first.commit.hash[:7]} ({iso(first.commit.time)[:10]})"
        details = memory.details | {"gone": [[sort.value, trace.name] for sort, trace in gone]}
        transitions.flag(ctx, replace(memory, details=details), reason)
    else:
        transitions.rewrite(ctx, memory)


def _renamed(memory: Memory, names: dict[str, str]) -> Memory:
    """The user's words stay as they were said. `current_text` reads them with today's names."""
    earlier: dict[str, str] = memory.details.get("renamed", {})
    chain = {old: new for old, new in names.items() if old not in earlier.values() and old in memory.text}
    chain |= {old: names.get(new, new) for old, new in earlier.items()}
    details = without(memory.details, "renamed")
    if chain := {old: new for old, new in chain.items() if old != new}:
        details["renamed"] = chain
    files = tuple(dict.fromkeys(names.get(file, file) for file in memory.files))
    return replace(memory, files=files, details=details)
