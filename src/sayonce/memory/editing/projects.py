"""Describe projects, join two that are one, and exclude or delete one."""

import os
from collections.abc import Callable
from dataclasses import replace

from sayonce.errors import SayonceError
from sayonce.memory.context import LocalContext
from sayonce.memory.editing import exclusion, forget
from sayonce.memory.ingest import transitions
from sayonce.memory.projects.exclusions import DELETED
from sayonce.memory.queries import browse
from sayonce.memory.queries.instructions import each_rule_once
from sayonce.model import STANDING, Filter, Json, Memory, Project, iso

_CURSORS = (
    "instructions:",
    "instruction_files:",
    "transcripts:cursor:",
    "backfill:cursor:",
    "claude_memory:",
)
_BATCH = 200  # Memories in one transaction, so that hooks get their turn.


def listing(ctx: LocalContext) -> list[Json]:
    """A folder in which a command was merely run is left out."""
    projects = sorted(ctx.store.projects.all(), key=lambda project: -project.used_at)
    deleted = ctx.store.projects.ids_with(DELETED)
    rows = (_row(ctx, project) for project in projects)
    return [r for r in rows if r["memories"] or r["used_at"] or (r["excluded"] and r["id"] not in deleted)]


def overview(ctx: LocalContext, project: Project) -> Json:
    where = Filter(projects=ctx.projects.scope(project))
    return _row(ctx, project) | {"reviews": len(browse.questions(ctx.store, where))}


def merge(ctx: LocalContext, source: Project, target: Project) -> Project:
    if source.id == target.id:
        raise SayonceError(f"{source.name} cannot be merged into itself. Name two projects.")
    if excluded := next((project for project in (source, target) if project.excluded), None):
        raise SayonceError(
            f"{excluded.name} is excluded, so nothing was merged. "
            f"`sayonce projects exclude --undo {excluded.name}` changes that."
        )
    ctx.projects.keep_configured_name(source)
    left = Filter(projects=(source.id,), statuses=())
    while True:  # In batches, so that hooks get their turn; the last one also moves the rest.
        with ctx.store.write():
            if not (batch := ctx.store.memories.find(left, _BATCH)):
                ctx.store.projects.merge(source.id, target.id)
                merged = replace(
                    target,
                    root=target.root or source.root,
                    parent_id=None if target.parent_id == source.id else target.parent_id,
                    used_at=max(target.used_at, source.used_at),
                )
                ctx.store.projects.save(merged)
                ctx.projects.exclusions.refresh()
                ctx.standing.changed()
                return merged
            for memory in batch:
                transitions.move(ctx, memory, target)
        ctx.scheduler.yield_to_foreground()


def locate(ctx: LocalContext, name: str, cwd: str, *, create: bool) -> Project:
    """Return the project of this name, or else of this folder. Without either, that which holds `cwd`."""
    if not name:
        project = ctx.projects.at(cwd)
        return project if project.id else ctx.projects.place(cwd, create=create)
    folder = os.path.join(cwd, os.path.expanduser(name))
    is_path = name.startswith((".", "~")) or os.path.isabs(name)
    may_be_folder = "/" in name or os.path.exists(folder)
    if not is_path and (ctx.store.projects.named(name) or not may_be_folder):
        return ctx.projects.named(name)
    return ctx.projects.place(folder, create=create)


def holdings(ctx: LocalContext, project: Project) -> Json:
    """Count what is stored of a project and of those that lie in it, which is what `delete` destroys."""
    projects, events, memories = _contents(ctx, project)
    return {
        "name": project.name,
        "root": project.root,
        "excluded": project.excluded,
        "within": [one.name for one in projects[1:]],
        "events": len(events),
        "memories": len(memories),
        "standing": sum(memory.standing for memory in memories),
    }


def delete(ctx: LocalContext, project: Project, let_sinks_follow: Callable[[], object]) -> None:
    """Destroy all that is stored of a project and of those that lie in it. Their places stay excluded."""
    store, exclusions = ctx.store, ctx.projects.exclusions
    exclusions.exclude(project)
    let_sinks_follow()  # And what was recorded is distilled, so that nothing follows the removal.
    projects, events, memories = _contents(ctx, project)
    for start in range(0, len(memories), _BATCH):
        transitions.remove(ctx, memories[start : start + _BATCH])
        ctx.scheduler.yield_to_foreground()
    folders = {folder for one in projects for folder in exclusions.folders(one)}
    with store.write():
        transitions.remove(
            ctx, store.memories.find(Filter(projects=tuple(p.id for p in projects), statuses=()))
        )
        store.projects.remove_events(events)
        store.journal.clear()  # Or an undo could move a global rule back into it.
        store.state.delete_mentioning(_CURSORS, folders)
        exclusions.erase(project, projects[1:])
        store.state.set(forget.PURGE_DUE, True)
    let_sinks_follow()
    store.state.set(forget.PURGE_DUE, True)  # Again, for what the sinks had noted.
    forget.purge(ctx)


def _contents(ctx: LocalContext, project: Project) -> tuple[list[Project], list[int], list[Memory]]:
    """Return the projects, events and memories in its places. A rule made global stays."""
    store, exclusions = ctx.store, ctx.projects.exclusions
    projects = [
        p for p in exclusions.within([project]) if p is project or p.id not in exclusions.current.deleted
    ]
    ids = tuple(one.id for one in projects)
    events = store.projects.events_of(ids, {f for one in projects for f in exclusions.folders(one)})
    events = sorted({*events, *(event.id for event in exclusion.events_around(ctx, project))})
    around = [*store.memories.from_events(events), *exclusion.memories_around(ctx, project)]
    elsewhere = {memory.id: memory for memory in around if memory.project_id not in (*ids, None)}
    return projects, events, [*store.memories.find(Filter(projects=ids, statuses=())), *elsewhere.values()]


def _row(ctx: LocalContext, project: Project) -> Json:
    kinds = ctx.store.memories.counts_by_kind(each_rule_once(ctx, Filter(projects=(project.id,))))
    return {
        "id": project.id,
        "name": project.name,
        "root": project.root,
        "excluded": project.excluded,
        "used_at": iso(project.used_at) if project.used_at else None,
        "memories": sum(kinds.values()),
        "standing": sum(kinds.get(kind, 0) for kind in STANDING),
        "kinds": kinds,
    }
