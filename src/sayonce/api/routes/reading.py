"""Search, list and look into memories."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse

from sayonce.api.callers import LARGEST_ID
from sayonce.api.scope import MemoryId, OneProject, SharedContext, TheCheckout, Where
from sayonce.memory.delivery import brief
from sayonce.memory.queries import browse
from sayonce.memory.queries.browse import existing
from sayonce.memory.queries.inbox import inbox
from sayonce.memory.queries.instructions import each_rule_once
from sayonce.memory.queries.search import MAX_QUERY
from sayonce.memory.queries.search import search as search_memories
from sayonce.model import Json, Memory

router = APIRouter(tags=["read"])
Depth = Annotated[int, Query(ge=0, le=100)]


def results(memories: Iterable[Memory]) -> JSONResponse:
    """Return them as JSON directly: FastAPI's own conversion takes longer than the search."""
    return JSONResponse({"results": [memory.to_json() for memory in memories]})


@router.get("/search")
def search(
    ctx: SharedContext,
    where: Where,
    q: Annotated[str, Query(max_length=MAX_QUERY)] = "",
    limit: Annotated[int, Query(ge=1, le=200)] = 10,
) -> JSONResponse:
    """The memories that match, best first."""
    with ctx.scheduler.foreground():
        return results(search_memories(ctx, q, where, limit))


@router.get("/memories")
def list_memories(
    ctx: SharedContext,
    where: Where,
    limit: Annotated[int, Query(ge=0, le=LARGEST_ID, description="0 is no limit.")] = 50,
    offset: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
) -> JSONResponse:
    """Newest first."""
    return results(ctx.store.memories.find(each_rule_once(ctx, where), limit, offset))


@router.get("/memories/{memory_id}")
def show(ctx: SharedContext, memory_id: MemoryId) -> Json:
    """A memory, with the `events` behind it, its `history` and its `reviews`."""
    return browse.story(ctx, existing(ctx.store, memory_id))


@router.get("/timeline")
def timeline(
    ctx: SharedContext,
    where: Where,
    id: Annotated[int | None, Query(ge=0, le=LARGEST_ID)] = None,
    q: Annotated[str, Query(max_length=MAX_QUERY)] = "",
    before: Depth = 5,
    after: Depth = 5,
) -> Json:
    """What came before and after a memory: the one named, the best match, or else the latest."""
    anchor = browse.anchor(ctx, where, id, q)
    around = browse.timeline(ctx.store, anchor, before, after, where) if anchor else []
    return {"anchor": anchor and anchor.id, "results": [memory.to_json() for memory in around]}


@router.get("/context")
def context(
    ctx: SharedContext,
    project: OneProject,
    checkout: TheCheckout,
    topic: Annotated[str, Query(max_length=MAX_QUERY)] = "",
    limit: Annotated[int, Query(ge=0, le=200, description="Of matches for the topic.")] = 8,
    agent: Annotated[
        str, Query(description="Whose briefing. By default, as if it loaded every instruction file.")
    ] = "",
    cwd: str = "",
    overview: Annotated[bool, Query(description="Add the main entities, if there is room.")] = False,
    with_global: Annotated[bool, Query(description="Include the global memories.")] = True,
    rules_only: Annotated[bool, Query(description="Leave out where work stopped.")] = False,
) -> Json:
    """The briefing that a new session would get, and why each memory is in it."""
    return brief(
        ctx,
        project,
        checkout=checkout,
        agent=agent,
        cwd=cwd,
        topic=topic,
        matches=limit,
        overview=overview,
        with_global=with_global,
        rules_only=rules_only,
    ).to_json()


@router.get("/reviews")
def reviews(ctx: SharedContext, where: Where) -> Json:
    """The memories that wait for a ruling, each with its `review`."""
    return {"results": inbox(ctx, where)}
