"""Send memories to a Memory API, in mnemonic's `POST /save` form, until the server has taken them."""

from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import quote

from sayonce import http
from sayonce.config import SinkSettings
from sayonce.errors import SayonceError, UnavailableError
from sayonce.memory.context import LocalContext
from sayonce.memory.delivery import render
from sayonce.model import DAY, Json, Kind, Memory, Status
from sayonce.sinks.feed import Sink, quotes_a_session
from sayonce.store.memories import Change
from sayonce.strings import digest

_TIMEOUT = 5.0
_TYPES = {
    Kind.RULE: "feedback",
    Kind.FEEDBACK: "feedback",
    Kind.DECISION: "decision",
    Kind.SECURITY: "security",
    Kind.SESSION_SUMMARY: "session_summary",
}
_REFUSED = (400, 413, 422)  # This memory is at fault, and asking again would hold up the others.
_CANNOT_DELETE = (400, 404, 405, 501)


class MemoryApi(Sink):
    name = "api"
    batch = 20
    longest_wait = 300.0

    def __init__(self, ctx: LocalContext, destination: str) -> None:
        super().__init__(ctx, destination)
        self._client = http.client_for(destination, _TIMEOUT)
        self._warned: dict[str, float] = {}

    @staticmethod
    def wanted(settings: SinkSettings) -> str:
        return settings.api_url.strip().rstrip("/").removesuffix("/save")

    def apply(self, changes: Sequence[Change]) -> None:
        self._drop_warnings(before=self.ctx.now() - DAY)
        for change in changes:
            if self.ctx.scheduler.stopping:
                raise UnavailableError("The daemon is stopping.")
            # Read again: it may have been forgotten while the server took its time over the others.
            self._follow(change.uid, self.ctx.store.memories.by_uid(change.uid))

    def close(self) -> None:
        self._drop_warnings(before=float("inf"))
        self._client.close()

    def _follow(self, uid: str, memory: Memory | None) -> None:
        state, key = self.ctx.store.state, f"sinks:api:sent:{digest(self.destination, uid)}"
        body = _body(memory) if memory and self._is_shared(memory) else None
        sent = state.get(key)
        if body and sent != digest(body):
            if not sent:
                state.set(key, "?")  # The server may store it although we never hear so.
            headers = {"X-Memory-Id": quote(uid), "Idempotency-Key": digest(uid, body)}
            if (status := self._ask("POST", "/save", _REFUSED, body, headers)) in _REFUSED:
                self._warn(
                    "refused", f"The Memory API refused #{memory and memory.id} ({status}). See its log."
                )
            state.set(key, digest(body))
        elif sent and not body:
            status = self._ask("DELETE", f"/memories/{quote(uid, safe='')}", _CANNOT_DELETE)
            if status in _CANNOT_DELETE and self.ctx.store.tombstones.get(uid):  # Not if it only expired.
                self._warn(
                    "kept", f"The Memory API did not delete a forgotten memory ({status}). Remove it there."
                )
            state.delete(key)

    def _is_shared(self, memory: Memory) -> bool:
        if quotes_a_session(memory) or memory.status is not Status.ACTIVE:
            return False
        project = self.ctx.store.projects.get(memory.project_id) if memory.project_id else None
        return not (project and project.excluded)

    def _ask(
        self,
        method: str,
        path: str,
        final: Sequence[int],
        body: Json | None = None,
        headers: Json | None = None,
    ) -> int:
        import httpx2

        key = self.ctx.config.sinks.api_key.strip()
        if not (key.isascii() and key.isprintable()):
            raise SayonceError("sinks.api_key holds a character that a header cannot. Paste the key again.")
        http.guard_key(self.destination, key, "sinks", allow_http=self.ctx.config.sinks.allow_http)
        headers = (headers or {}) | ({"Authorization": f"Bearer {key}"} if key else {})
        try:
            # Streamed, so that a reply of any size is never read.
            with self._client.stream(method, self.destination + path, json=body, headers=headers) as reply:
                status = reply.status_code
        except (httpx2.UnsupportedProtocol, httpx2.InvalidURL, UnicodeError) as error:
            raise SayonceError("sinks.api_url must be an address such as https://host/path.") from error
        except httpx2.HTTPError as error:
            raise UnavailableError(
                f"The server does not answer ({type(error).__name__}). Check sinks.api_url."
            ) from error
        if status // 100 == 2 or status in final:
            return status
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise SayonceError(f"The server refuses the key ({status}). Check sinks.api_key.")
        cure = "It will be asked again." if status >= 500 or status == 429 else "Check sinks.api_url."
        raise UnavailableError(f"The server answers {status}. {cure}")

    def _warn(self, about: str, warning: str) -> None:
        """Show a warning for a day, since nothing tells us when the user has dealt with it."""
        self.ctx.health.report(f"sinks:api:{about}", warning)
        self._warned[f"sinks:api:{about}"] = self.ctx.now()

    def _drop_warnings(self, before: float) -> None:
        for key in [key for key, time in self._warned.items() if time < before]:
            del self._warned[key]
            self.ctx.health.clear(key)


def _body(memory: Memory) -> Json:
    return {
        "title": memory.title,
        "content": render.only_for(memory) + memory.text,
        "memory_type": _TYPES.get(memory.kind, "note"),
        "tags": ",".join(memory.tags),
        "write_obsidian": True,
    }
