"""Exclude a project, together with what the project around it had stored of its folder.

Those memories move to the excluded project, which every way out already hides, and back when that ends.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import transitions
from sayonce.model import Event, Filter, Kind, Memory, Project

_PAGE = 200


def set_excluded(ctx: LocalContext, project: Project, *, excluded: bool) -> Project:
    """Exclude a project or end that, and move the memories that tell of its folders."""
    store, key = ctx.store, f"excluded:moved:{project.id}"
    ids = [memory.id for memory in memories_around(ctx, project)] if excluded else []
    with store.write():
        project = ctx.projects.set_excluded(project, excluded=excluded)
        homes = dict(store.state.get(key, {}))  # The former project of each, by uid.
        for memory in store.memories.get_many(ids):
            homes[memory.uid] = memory.project_id
            transitions.move(ctx, memory, project)
        for uid in [] if excluded else list(homes):
            moved, home = store.memories.by_uid(uid), store.projects.get(homes.pop(uid))
            if moved and home and moved.project_id == project.id:
                transitions.move(ctx, moved, home)
        store.state.set(key, homes)
    return project


def events_around(ctx: LocalContext, project: Project) -> Iterator[Event]:
    """Yield the events of outer projects that happened in this one's folders, or to files there."""
    for outer_id, root, inner in _outer_projects(ctx, project):
        yield from (
            event for event in ctx.store.events.each(outer_id) if _reaches(root, _paths(event), inner)
        )


def memories_around(ctx: LocalContext, project: Project) -> Iterator[Memory]:
    """Yield the memories of outer projects that tell of this one's folders, and the summaries of them."""
    for outer_id, root, inner in _outer_projects(ctx, project):
        where = Filter(projects=(outer_id,), statuses=())
        found = {memory.id: memory for memory in _memories_reaching(ctx, where, root, inner)}
        quoted = (Kind.PROMPT, Kind.OBSERVATION)
        sessions = {memory.session for memory in found.values() if memory.kind in quoted} - {None}
        summaries = ctx.store.memories.each(replace(where, kinds=(Kind.SESSION_SUMMARY,)))
        yield from (found | {one.id: one for one in summaries if one.session in sessions}).values()


def _memories_reaching(
    ctx: LocalContext, where: Filter, root: str, folders: tuple[str, ...]
) -> Iterator[Memory]:
    """Yield the memories whose files or source events lie in these folders."""
    memories = ctx.store.memories.each(where)
    while page := list(islice(memories, _PAGE)):
        events = ctx.store.events.get_many([source for memory in page for source in memory.sources])
        there = {event.id for event in events if _reaches(root, _paths(event), folders)}
        for memory in page:
            # An enforced rule may guard that very folder, and a file's lines follow their file.
            if memory.enforced or memory.instruction_file:
                continue
            inside = there.intersection(memory.sources)
            also_said_outside = memory.standing and len(inside) < len(memory.sources)
            if (inside and not also_said_outside) or _reaches(root, memory.files, folders):
                yield memory


def _outer_projects(ctx: LocalContext, project: Project) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """Yield the id and the root of each project around this one, and this one's folders in it."""
    folders = tuple(os.path.join(folder, "") for folder in ctx.projects.exclusions.folders(project))
    for outer in ctx.store.projects.all():
        root = os.path.join(outer.root or "", "")
        inner = tuple(folder for folder in folders if folder.startswith(root) and folder != root)
        if outer.id != project.id and outer.root and inner:
            yield outer.id, root, inner


def _paths(event: Event) -> tuple[str, ...]:
    return (event.cwd, *(event.tool.files if event.tool else ()), *event.details.get("files", ()))


def _reaches(root: str, paths: tuple[str, ...], folders: tuple[str, ...]) -> bool:
    return any((os.path.normpath(os.path.join(root, path)) + os.sep).startswith(folders) for path in paths)
