"""claude-mem's three tools with its arguments, for skills and prompts that were written against them."""

from sayonce.api.mcp.request import ToolRequest
from sayonce.api.mcp.tools import Tool, bounded, memory_get, memory_timeline
from sayonce.memory.queries.filters import build_filter
from sayonce.memory.queries.search import search as search_memories

_KINDS = {"observations": "observation,fix,note,decision", "sessions": "session_summary", "prompts": "prompt"}
_AGENTS = {"claude": "claude-code", "gemini-cli": "gemini"}


def search(
    request: ToolRequest,
    query: str = "",
    limit: int = 20,
    platformSource: str = "",
    type: str = "",
    obs_type: str = "",
    dateStart: str = "",
    dateEnd: str = "",
    offset: int = 0,
    orderBy: str = "",
) -> list[str]:
    """Step 1: an index of matching memories, with ids. type: observations, sessions or prompts.
    obs_type: comma-separated from bugfix, feature, refactor, discovery, change, decision.
    orderBy: date_desc or date_asc.
    """
    ctx, agent = request.ctx, _AGENTS.get(platformSource, platformSource)
    where = build_filter(
        request.scope, ctx.now(), kinds=[_KINDS.get(type, "")], agent=agent, since=dateStart, until=dateEnd
    )
    types = {name.strip() for name in (obs_type or ("" if type in _KINDS else type)).split(",")} - {""}
    start = max(0, min(offset, 1_000))
    wanted = start + bounded(limit)
    depth = wanted * 10 if types else wanted
    if query:
        found = search_memories(ctx, query, where, depth)
    else:
        found = ctx.store.memories.find(where, depth, oldest_first=orderBy == "date_asc")
    found = [m for m in found if not types or types & {m.kind, str(m.details.get("type")), *m.tags}][
        start:wanted
    ]
    if orderBy in ("date_asc", "date_desc"):
        found.sort(key=lambda memory: memory.time, reverse=orderBy == "date_desc")
    return [f"Found {len(found)} result(s).", *request.index(found)]


def timeline(
    request: ToolRequest,
    anchor: int | None = None,
    query: str = "",
    depth_before: int = 10,
    depth_after: int = 10,
) -> list[str]:
    """Step 2: what happened around a memory, given by its id as anchor, or by a query."""
    return memory_timeline(request, anchor, query, depth_before, depth_after)


def get_observations(request: ToolRequest, ids: list[int], orderBy: str = "", limit: int = 100) -> list[str]:
    """Step 3: the full details of the memories with these ids."""
    if orderBy in ("date_asc", "date_desc"):
        found = request.ctx.store.memories.get_many(ids)
        ids = [m.id for m in sorted(found, key=lambda m: m.time, reverse=orderBy == "date_desc")] or ids
    return memory_get(request, ids[: bounded(limit)])


TOOLS: tuple[Tool, ...] = (search, timeline, get_observations)
