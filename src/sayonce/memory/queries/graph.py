"""What the memories say about the things that they name."""

from __future__ import annotations

import difflib
from dataclasses import replace

from sayonce.language.entities.names import KNOWN, folded, is_everyday
from sayonce.memory.context import Context, LocalContext
from sayonce.memory.ports import MemoryStore
from sayonce.model import Filter, Json, Memory, iso
from sayonce.strings import one_line

_SHOWN = 20
_LATEST = 2_000  # Of an entity's memories, those that its edges are drawn from.
_LATEST_OVERALL = 20_000


def neighbourhood(ctx: Context, entity: str, where: Filter, limit: int = _SHOWN, beside: str = "") -> Json:
    """Return an entity, its edges and neighbours, and its memories, or those that name `beside` too."""
    ctx.index.refresh_graph()  # So that what was just saved is in it.
    store = ctx.store
    asked = one_line(entity, 200)
    key, mentioning = _resolved(ctx.store, asked, where)
    entries = [entry for entry, _ in mentioning[:_LATEST]]
    around = {row["entity"]: row for row in store.graph.entities_in(entries)}
    if key not in around and (folder := _folder(store, asked, where)):
        return folder
    if key not in around:
        names = {row["name"].casefold(): row["name"] for row in entities(ctx, where, 2_000)}
        close = "".join(
            f" Did you mean {names[one]}?" for one in difflib.get_close_matches(asked.casefold(), names, 1)
        )
        return {"found": False, "entity": asked, "message": f"The graph has no entity named {asked}.{close}"}
    neighbours = [row for other, row in around.items() if other != key][:_SHOWN]
    edges = [edge for edge in store.graph.edges(key, entries) if {edge[0], edge[2]} <= around.keys()][:_SHOWN]
    edges += [
        (key, "co_mentioned", row["entity"], store.graph.memories_behind(row["entity"], entries))
        for row in neighbours
    ]
    listed = [entry for entry, _ in mentioning]
    if beside:
        both = {entry for entry, _ in _resolved(store, beside, where)[1]}
        listed = [entry for entry in listed if entry in both]
    memories = store.graph.memories(listed[: max(200, limit)]).values()
    return {
        "found": True,
        "entity": around[key]["name"],
        "type": around[key]["type"],
        "mentions": len(mentioning),
        "first_seen": iso(mentioning[-1][1]),
        "last_seen": iso(mentioning[0][1]),
        "edges": [
            {
                "source": around[source]["name"],
                "relation": relation,
                "target": around[target]["name"],
                "weight": len(ids),
                "memories": ids[:_SHOWN],
            }
            for source, relation, target, ids in edges
        ],
        "neighbors": [_public(row) for row in neighbours],
        "memories": [m.to_json() for m in sorted(memories, key=lambda m: (not m.standing, -m.time))[:limit]],
    }


def entities(ctx: Context, where: Filter, limit: int) -> list[Json]:
    """Return those most mentioned in the latest memories, each with its `name`, `type` and `mentions`.

    What every project names, such as Git or its own name, comes last.
    """
    ctx.index.refresh_graph()
    rows = ctx.store.graph.entities(where, limit and limit + _SHOWN, _LATEST_OVERALL)
    return [_public(row) for row in sorted(rows, key=_says_little)[: limit or None]]


def names_in(ctx: LocalContext, memory: Memory) -> list[str]:
    """Return the entities of one memory, read from its text and not from the graph."""
    return [entity.name for entity in ctx.index.linker.read(memory).entities]


def describe(neighbourhood: Json) -> str:
    if not neighbourhood["found"]:
        return str(neighbourhood["message"])
    count, first, last = (
        neighbourhood["mentions"],
        neighbourhood["first_seen"][:10],
        neighbourhood["last_seen"][:10],
    )
    noun = "memory" if count == 1 else "memories"
    lines = [
        f"{neighbourhood['entity']} ({neighbourhood['type']}): {count:,} {noun}, "
        + (f"on {last}." if first == last else f"from {first} to {last}.")
    ]
    for edge in [edge for edge in neighbourhood["edges"] if edge["relation"] != "co_mentioned"][:10]:
        ids = " ".join(f"#{memory_id}" for memory_id in edge["memories"][:3])
        lines.append(f"  {edge['source']} {edge['relation'].replace('_', ' ')} {edge['target']} ({ids})")
    if near := [f"{row['name']} ({row['mentions']})" for row in neighbourhood["neighbors"][:12]]:
        lines.append(f"Mentioned with: {', '.join(near)}.")
    for row in neighbourhood["memories"][:10]:
        memory = Memory.from_json(row)
        whose = f" ({memory.origin})" if memory.standing and memory.origin != "user" else ""
        lines.append(
            f"#{memory.id} {memory.kind}{whose} {row['time'][:10]} {one_line(memory.full_text, 160)}"
        )
    return "\n".join(lines)


def _folder(store: MemoryStore, path: str, where: Filter) -> Json | None:
    """Return the same for a folder, from the memories about the files in it."""
    inside = replace(where, file=path)
    if not (path and (memories := store.memories.find(inside, _LATEST))):
        return None
    return {
        "found": True,
        "entity": path,
        "type": "folder",
        "mentions": store.memories.count(inside),
        "first_seen": iso(store.memories.find(inside, 1, oldest_first=True)[0].time),
        "last_seen": iso(memories[0].time),
        "edges": [],
        "neighbors": [
            _public(r) for r in sorted(store.graph.entities(inside, _SHOWN, _LATEST), key=_says_little)
        ],
        "memories": [m.to_json() for m in sorted(memories, key=lambda m: not m.standing)[:_SHOWN]],
    }


def _says_little(row: Json) -> bool:
    return row["type"] == "project" or is_everyday(row["name"])


def _resolved(store: MemoryStore, asked: str, where: Filter) -> tuple[str, list[tuple[int, float]]]:
    """Find an entity by its name, another spelling of it, or the end of its path."""
    graph, path, known = store.graph, asked.casefold().removeprefix("./"), KNOWN.get(folded(asked))
    keys = [known.key] if known else graph.files_named(path) if "." in path else []
    folder = folded(path.rstrip("/").rpartition("/")[2])  # A module is known by its name alone.
    for key in [*keys, folded(asked), KNOWN[folder].key if folder in KNOWN else folder]:
        if mentioning := graph.mentioning(key, where):
            return key, mentioning
    return "", []


def _public(row: Json) -> Json:
    return {name: row[name] for name in ("name", "type", "mentions")}
