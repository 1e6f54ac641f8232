"""List a set of tools and call them, whatever the transport. A tool's signature is its schema."""

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any
from urllib.parse import quote, unquote

from pydantic import BaseModel, ValidationError, create_model

from sayonce import agents
from sayonce.api.callers import caller_of, ids_in
from sayonce.api.mcp import claude_mem, tools
from sayonce.api.mcp.request import ToolRequest
from sayonce.api.mcp.why import memory_why
from sayonce.edge import mcp, web
from sayonce.edge.surrogates import parse_json
from sayonce.errors import SayonceError
from sayonce.memory.context import LocalContext
from sayonce.memory.delivery import render
from sayonce.memory.queries import gate
from sayonce.model import Caller, Json

logger = logging.getLogger(__name__)
RequestFactory = Callable[[Mapping[str, str], str], ToolRequest]  # Takes headers, and a project's name.
TOOLSETS = {"sayonce": (*tools.TOOLS, memory_why), "claude-mem": claude_mem.TOOLS}


class ToolServer:
    def __init__(self, toolset: Sequence[tools.Tool], request_factory: RequestFactory) -> None:
        self._tools = {tool.__name__: tool for tool in toolset}
        self._request_factory = request_factory

    @cached_property
    def offer(self) -> Json:
        return _offer(list(self._tools.values()))

    def call(self, headers: Mapping[str, str], parameters: Json) -> Json:
        """Answer `tools/call`. Every failure is a result, since the model is to read it."""
        name = str(parameters.get("name"))
        try:
            return mcp.tool_result(self._run(name, headers, parameters.get("arguments") or {}))
        except SayonceError as error:
            reason = str(error)
        except OverflowError:
            reason = "That number is too large to be an id."
        except Exception as error:
            logger.exception("The tool %s failed", name)
            reason = f"An unexpected {type(error).__name__} occurred. The server's log has the details."
        return mcp.tool_result(reason, failed=True)

    def _run(self, name: str, headers: Mapping[str, str], given: object) -> str:
        if (tool := self._tools.get(name)) is None:
            raise SayonceError(f"There is no tool {name[:100]}. Use one of: {', '.join(self._tools)}.")
        arguments = _validated(tool, given)
        request = self._request_factory(headers, arguments.pop("project"))
        request.check(ids_in(arguments))
        with request.ctx.scheduler.foreground():
            return render.block(tool(request, **arguments))


def local_server(ctx: LocalContext, toolset: str) -> ToolServer:
    return ToolServer(TOOLSETS[toolset], partial(_local_request, ctx))


def call_from_bridge(ctx: LocalContext, call: Json) -> Json:
    """Answer a call that came on the private line, where fields stand for the headers of HTTP."""
    agent, folder = agents.mcp_caller(call["client"], call["folder"])
    fields = {web.AGENT_HEADER: agent, web.FOLDER_HEADER: folder, web.SESSION_HEADER: call["session"]}
    headers = {header: quote(value) for header, value in fields.items()}
    return local_server(ctx, call["toolset"]).call(headers, call["params"])


def catalogue() -> Json:
    """Return what the bridge offers without the daemon."""
    return {name: _offer(toolset) for name, toolset in TOOLSETS.items()}


def _local_request(ctx: LocalContext, headers: Mapping[str, str], name: str) -> ToolRequest:
    caller, folder = caller_of(headers), unquote(headers.get(web.FOLDER_HEADER, ""))
    project = ctx.projects.named(name) if name else ctx.projects.at(folder) if folder else None
    caller = Caller(agent=caller.agent or "mcp", session=caller.session)
    check = partial(gate.check, ctx, caller, project)
    scope = () if project else gate.everywhere(ctx, caller)
    checkout = ctx.projects.root_of(folder, project) if project and not name else None
    return ToolRequest(ctx, caller, project, scope, check, checkout)


@cache
def _arguments_model(tool: tools.Tool) -> type[BaseModel]:
    """Return a model of the tool's parameters, with `project` in place of its request."""
    fields: dict[str, Any] = {
        own.name: (own.annotation, ... if own.default is own.empty else own.default)
        for own in list(inspect.signature(tool, eval_str=True).parameters.values())[1:]
    }
    return create_model(tool.__name__, **fields, project=(str, ""))


def _validated(tool: tools.Tool, given: object) -> Json:
    if not isinstance(given, dict):
        raise SayonceError(f"The arguments for {tool.__name__} must be one JSON object.")
    arguments = dict(given)
    model = _arguments_model(tool)
    for name, field in model.model_fields.items():  # Some clients send a list or a null as a string.
        if field.annotation is not str and isinstance(arguments.get(name), str):
            with suppress(ValueError, RecursionError):
                if isinstance(parsed := parse_json(arguments[name]), list | None):
                    arguments[name] = parsed
    try:
        return dict(model.model_validate(arguments))
    except ValidationError as error:
        faults = dict.fromkeys(f"{fault['loc'][0]}: {fault['msg']}." for fault in error.errors())
        raise SayonceError(f"Wrong arguments for {tool.__name__}. {' '.join(faults)}") from error


def _offer(toolset: Sequence[tools.Tool]) -> Json:
    instructions = tools.INSTRUCTIONS if tools.memory_search in toolset else None
    return {"instructions": instructions, "tools": [_listed(tool) for tool in toolset]}


def _listed(tool: tools.Tool) -> Json:
    hints = {"readOnlyHint": tool not in tools.WRITING}
    if tool in tools.WRITING:  # What they replace stays as history.
        hints |= {"destructiveHint": False, "openWorldHint": False}
    return {
        "name": tool.__name__,
        "description": " ".join((tool.__doc__ or "").split()),
        "inputSchema": _slim(_arguments_model(tool).model_json_schema()),
        "annotations": hints,
    }


def _slim(schema: Json) -> Json:
    """Drop the titles, empty defaults and second types that tell a model nothing."""
    properties = {}
    for name, described in schema["properties"].items():
        merged = described | described.get("anyOf", [{}])[0]
        properties[name] = {
            key: value for key, value in merged.items() if value and key not in ("title", "anyOf")
        }
    return {key: value for key, value in schema.items() if key != "title"} | {"properties": properties}
