"""MCP over streamable HTTP. It keeps no session and opens no stream, so a client outlives a restart."""

import json
from collections.abc import Mapping

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from sayonce.api.mcp.server import ToolServer
from sayonce.edge import mcp
from sayonce.model import Json

_PROTOCOL_HEADER = "mcp-protocol-version"
_WITHOUT_HANDSHAKE = "2026-07-28"  # It has `server/discover` instead, and each result states its type.
_PROTOCOLS = (*mcp.PROTOCOLS, _WITHOUT_HANDSHAKE)
_UNSUPPORTED_PROTOCOL = -32022
_MAX_BATCH = 20  # The team server counts a batch as one request.


class Endpoint:
    """Takes POST requests. The application checks their Host, Origin and token."""

    def __init__(self, tools: ToolServer) -> None:
        self._tools = tools

    async def post(self, request: Request) -> Response:
        try:
            messages, is_batch = mcp.read(await request.body())
            if len(messages) > _MAX_BATCH:
                raise mcp.MessageError(f"A batch holds up to {_MAX_BATCH} requests.")
        except mcp.MessageError as error:
            return _response(error.reply, 400)
        if not messages:
            return Response(status_code=202)
        protocol = request.headers.get(_PROTOCOL_HEADER, mcp.PROTOCOLS[-1])
        if protocol not in _PROTOCOLS and messages[0]["method"] != "initialize":
            refusal = mcp.error(_UNSUPPORTED_PROTOCOL, "Unsupported protocol version")
            refusal["error"]["data"] = {"supported": _PROTOCOLS, "requested": protocol}
            return _response(mcp.reply_to(messages[0], refusal), 400)
        replies = [await run_in_threadpool(self._reply, request.headers, one) for one in messages]
        return _response(replies if is_batch else replies[0])

    def _reply(self, headers: Mapping[str, str], message: Json) -> Json:
        method, has_handshake = message["method"], headers.get(_PROTOCOL_HEADER) != _WITHOUT_HANDSHAKE
        if method == "tools/call":
            outcome = self._tools.call(headers, mcp.parameters(message))
        elif method == "server/discover" and not has_handshake:
            facts = mcp.introduction(self._tools.offer)
            facts["_meta"] = {"io.modelcontextprotocol/serverInfo": facts.pop("serverInfo")}
            outcome = {"result": facts | {"supportedVersions": _PROTOCOLS}}
        else:
            outcome = mcp.answer(message, self._tools.offer)
        if "result" in outcome and not has_handshake:
            caching = {} if method == "tools/call" else {"cacheScope": "private", "ttlMs": 0}
            outcome["result"] |= {"resultType": "complete"} | caching
        return mcp.reply_to(message, outcome)


def _response(content: object, status: int = 200) -> Response:
    return Response(json.dumps(content, separators=(",", ":")), status, media_type="application/json")
