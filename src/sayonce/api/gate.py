"""Refuse an agent's HTTP request that names anything of an excluded project, whichever route it is for."""

from contextlib import suppress

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from sayonce.api.callers import ID_FIELDS, ids_in
from sayonce.api.scope import TheCaller, TheContext
from sayonce.errors import NotFoundError
from sayonce.memory.context import LocalContext
from sayonce.memory.queries import gate
from sayonce.model import Caller, Json


async def hide_excluded(request: Request, ctx: TheContext, caller: TheCaller) -> None:
    if not caller.agent:
        return
    fields: Json = {}
    with suppress(ValueError, TypeError, RecursionError):  # The route refuses a body that is malformed.
        fields |= await request.json()
    query = request.query_params
    ids = [fields, request.path_params, {name: query.getlist(name) for name in ID_FIELDS}]
    await run_in_threadpool(_check, ctx, caller, dict(query), [one for part in ids for one in ids_in(part)])


def _check(ctx: LocalContext, caller: Caller, query: dict[str, str], ids: list[int]) -> None:
    gate.check(ctx, caller, ctx.store.projects.named(query.get("project", "")), ids)
    if "session" in query and query["session"] in gate.hidden_sessions(ctx, caller):
        raise NotFoundError("That session is of a project that the user has excluded.")
    for folder in filter(None, (query.get("cwd"), query.get("path"))):
        if gate.hidden_from(ctx, caller):
            gate.check(ctx, caller, ctx.projects.at(folder, register=False))
