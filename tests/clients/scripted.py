"""A scripted model on loopback, which speaks Anthropic Messages, OpenAI Responses and Gemini.

A request that offers tools is a turn of the agent, and gets the next step of the script whose phrase
comes last in the user's text. Anything else, such as a title or a finished script, gets `fallback`.
"""

import json
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
_USAGE = {"input_tokens": 100, "output_tokens": 10}


@dataclass(frozen=True)
class Step:
    """One turn of the model: some text, a tool call, or both."""

    text: str = ""
    tool: str = ""
    arguments: Json | str = field(default_factory=dict)  # A string is a free-form call, in Responses only.


Script = list[Step | Callable[[str], Step]]  # A function is given the request, as text, and decides.


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts: dict[str, Script] = {}
        self.fallback: Step | Callable[[str], Step] = Step("Done.")
        self.requests: list[Json] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def turns(self) -> list[str]:
        """All that the model was sent at each turn of the agent, as JSON text."""
        return [_as_text(body) for body in self.requests if _offers_tools(body)]

    def answer(self, body: Json) -> Step:
        self.requests.append(body)
        text = _user_text(body)
        phrase = max((phrase for phrase in self.scripts if phrase in text), key=text.rfind, default=None)
        script = self.scripts[phrase] if phrase and _offers_tools(body) else []
        step = script.pop(0) if script else self.fallback
        return step(_as_text(body)) if callable(step) else step


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        if path.endswith(("count_tokens", ":countTokens")):
            self._send("application/json", '{"input_tokens": 100, "totalTokens": 100}')
        elif path.endswith(":generateContent"):
            self._send("application/json", json.dumps(_gemini(self.server.answer(body))))
        elif path.endswith(":streamGenerateContent"):
            self._send("text/event-stream", f"data: {json.dumps(_gemini(self.server.answer(body)))}\n\n")
        elif path.endswith("/messages"):
            self._stream(_anthropic(self.server.answer(body), body["model"]))
        elif path.endswith("/responses"):
            self._stream(_responses(self.server.answer(body)))
        else:
            self.send_error(404)

    def do_GET(self) -> None:
        self.send_error(404)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _stream(self, events: Iterator[Json]) -> None:
        self._send(
            "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        )

    def _send(self, content_type: str, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _anthropic(step: Step, model: str) -> Iterator[Json]:
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": message | {"stop_reason": None, "usage": _USAGE}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": step.text})] if step.text else []
    if step.tool:
        call = {"type": "tool_use", "id": _id("toolu"), "name": step.tool, "input": {}}
        blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}))
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if step.tool else "end_turn"
    yield {"type": "message_delta", "usage": _USAGE, "delta": {"stop_reason": reason}}
    yield {"type": "message_stop"}


def _responses(step: Step) -> Iterator[Json]:
    response = {"id": _id("resp")}
    yield {"type": "response.created", "response": response}
    if step.text:
        content = [{"type": "output_text", "text": step.text}]
        message = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
        yield {"type": "response.output_item.done", "item": message}
    if step.tool:
        call = {"type": "function_call", "arguments": json.dumps(step.arguments)}
        if isinstance(step.arguments, str):
            call = {"type": "custom_tool_call", "input": step.arguments}
        yield {
            "type": "response.output_item.done",
            "item": call | {"call_id": _id("call"), "name": step.tool},
        }
    yield {"type": "response.completed", "response": response | {"usage": _USAGE | {"total_tokens": 110}}}


def _gemini(step: Step) -> Json:
    parts: list[Json] = [{"text": step.text}] if step.text else []
    if step.tool:
        parts.append({"functionCall": {"name": step.tool, "args": step.arguments}})
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    }


def _id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def _as_text(body: Json) -> str:
    return json.dumps(body, ensure_ascii=False)


def _messages(body: Json) -> list[Json]:
    return body.get("messages") or body.get("input") or body.get("contents") or []


def _offers_tools(body: Json) -> bool:
    return bool(body.get("tools")) or any(message.get("tools") for message in _messages(body))  # Codex's way.


def _user_text(body: Json) -> str:
    texts: list[str] = []
    for message in _messages(body):
        if message.get("role") == "user":
            content = message.get("content") or message.get("parts") or []
            texts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return "\n".join(texts)
