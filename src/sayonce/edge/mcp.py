"""The part of MCP that needs no store, which the stdio bridge and the HTTP endpoint share."""

from sayonce.edge import VERSION
from sayonce.edge.surrogates import parse_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PROTOCOLS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")  # Those that begin with `initialize`.
_PARSE_ERROR, _INVALID_REQUEST, _METHOD_NOT_FOUND = -32700, -32600, -32601


class MessageError(ValueError):
    def __init__(self, reason: str, code: int = _INVALID_REQUEST) -> None:
        super().__init__(reason)
        self.reply = reply_to({"id": None}, error(code, reason))


def read(data: bytes) -> "tuple[list[dict[str, Any]], bool]":
    """Return the requests that want a reply, and whether they came as a batch, which 2025-03-26 allows."""
    try:
        message = parse_json(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        raise MessageError("That message is not JSON.", _PARSE_ERROR) from None
    is_batch = isinstance(message, list)
    messages = message if is_batch else [message]
    if not messages or not all(isinstance(one, dict) for one in messages):
        raise MessageError("A message is one JSON object, or a list of them.")
    return [one for one in messages if "id" in one and "method" in one], is_batch


def reply_to(request: "dict[str, Any]", outcome: "dict[str, Any]") -> "dict[str, Any]":
    return {"jsonrpc": "2.0", "id": request["id"]} | outcome


def answer(request: "dict[str, Any]", offer: "dict[str, Any]") -> "dict[str, Any]":
    """Return the `result` or `error` for anything but a call. `offer` has `tools` and `instructions`."""
    match request["method"]:
        case "initialize":
            asked = parameters(request).get("protocolVersion")
            protocol = asked if asked in PROTOCOLS else PROTOCOLS[-1]
            return {"result": {"protocolVersion": protocol} | introduction(offer)}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": {"tools": offer["tools"]}}
    return error(_METHOD_NOT_FOUND, "Method not found")


def introduction(offer: "dict[str, Any]") -> "dict[str, Any]":
    facts = {"capabilities": {"tools": {}}, "serverInfo": {"name": "sayonce", "version": VERSION}}
    return facts | ({"instructions": offer["instructions"]} if offer.get("instructions") else {})


def parameters(request: "dict[str, Any]") -> "dict[str, Any]":
    return request["params"] if isinstance(request.get("params"), dict) else {}


def tool_result(text: str, *, failed: bool = False) -> "dict[str, Any]":
    return {"result": {"content": [{"type": "text", "text": text}], "isError": failed}}


def error(code: int, reason: str) -> "dict[str, Any]":
    return {"error": {"code": code, "message": reason}}
