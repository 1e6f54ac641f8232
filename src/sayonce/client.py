"""A small client of the HTTP API. It needs only the standard library."""

from __future__ import annotations

import http.client
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode, urlsplit

from sayonce import errors
from sayonce.edge import paths, web
from sayonce.edge.surrogates import valid_name

if TYPE_CHECKING:
    from sayonce.model import Memory

_ERRORS = {
    error.http_status: error
    for error in (errors.NotFoundError, errors.NotAllowedError, errors.TooLargeError, errors.UnavailableError)
} | {401: errors.NotAllowedError, 429: errors.UnavailableError}


class Client:
    """Talks to this machine's daemon, which it starts if need be, or to a server at `url`.

    With no `project`, the daemon's client works in the project of the current folder.
    Plain HTTP to another host would show the token to the network, and needs `allow_http`.
    Every failure is a `SayonceError` whose message names the cause.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        project: str | None = None,
        allow_http: bool = False,
    ) -> None:
        self._connection = Connection(url, token, allow_http=allow_http)
        self._place = {"project": project} if project or url else {"cwd": paths.current_folder()}

    def search(self, query: str, limit: int = 10) -> list[Memory]:
        """Return the memories that match, best first."""
        return _memories(self._connection.get("/search", q=query, limit=limit, **self._place)["results"])

    def recent(self, limit: int = 10) -> list[Memory]:
        return _memories(self._connection.get("/memories", limit=limit, **self._place)["results"])

    def get(self, memory_id: int) -> Memory:
        return _memories([self._connection.get(f"/memories/{int(memory_id)}")])[0]

    def save(
        self, text: str, *, title: str = "", kind: str | None = None, tags: Sequence[str] = ()
    ) -> Memory:
        """Save a memory. With no `kind`, the text's wording decides."""
        draft = {"text": text, "title": title, "kind": kind, "tags": list(tags)}
        return _memories([self._connection.post("/memories", draft, **self._place)])[0]

    def context(self, topic: str = "") -> str:
        """Return the briefing that a new session would get."""
        return str(self._connection.get("/context", topic=topic, **self._place)["text"])


def _memories(rows: Iterable[Mapping[str, Any]]) -> list[Memory]:
    from sayonce.model import Memory  # The commands that only print start faster without it.

    return [Memory.from_json(row) for row in rows]


class Connection:
    """Requests to routes under /api/v1. Keyword arguments become the query; None is left out."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float | None = None,
        allow_http: bool = False,
    ) -> None:
        if url and url.strip().lower().startswith("http:") and not (allow_http or web.is_loopback(url)):
            raise errors.NotAllowedError(
                f"{url} is plain HTTP to another host, so nothing was sent. Use https://, or on a network "
                "that you trust give --allow-http (in Python, allow_http=True)."
            )
        self._url, self._token, self._timeout = url, token, timeout or (60.0 if url else None)

    def get(self, path: str, /, **query: Any) -> Any:
        return self.request("GET", path, None, **query)

    def post(self, path: str, body: Any = None, /, **query: Any) -> Any:
        return self.request("POST", path, body, **query)

    def request(self, method: str, path: str, body: Any = None, /, **query: Any) -> Any:
        with self.open(
            method, path, None if body is None else json.dumps(body).encode(), **query
        ) as response:
            try:
                return json.load(response)
            except ValueError:
                raise errors.UnavailableError(
                    f"{self._url} is not a sayonce server. Check the URL."
                ) from None

    @contextmanager
    def open(
        self, method: str, path: str, content: bytes | Iterable[bytes] | None = None, /, **query: Any
    ) -> Iterator[http.client.HTTPResponse]:
        """Send a request and yield its response as a stream. `content` may be a stream too."""
        server, token = ({"url": self._url}, self._token or "") if self._url else _local_daemon()
        url = server["url"]
        place = urlsplit(url)
        if place.scheme not in ("http", "https") or not place.hostname:
            raise errors.SayonceError(f"{url!r} is no server's address. It starts with https:// or http://.")
        headers = {"Authorization": f"Bearer {quote(token.strip())}", "Content-Type": "application/json"}
        if agent := web.calling_agent():
            headers[web.AGENT_HEADER] = agent
            headers[web.SESSION_HEADER] = quote(os.environ.get("CLAUDE_CODE_SESSION_ID", ""))
        given = {name: value for name, value in query.items() if value is not None}
        encoded = urlencode(given, doseq=True, quote_via=lambda text, *_: quote(valid_name(str(text)), ""))
        target = f"{place.path.rstrip('/')}/api/v1{path}?{encoded}"
        kind = http.client.HTTPSConnection if place.scheme == "https" else http.client.HTTPConnection
        if self._url:
            connection = kind(place.netloc, timeout=self._timeout)
        else:
            connection = web.connection_to(server, self._timeout)
        try:
            try:
                connection.request(method, target, content, headers)
            except (BrokenPipeError, ConnectionResetError):
                if connection.sock is None:  # Otherwise it may have said why it stopped reading.
                    raise
            response = connection.getresponse()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise self._broken(url, error) from error
        try:
            if response.status >= 300:
                raise _ERRORS.get(response.status, errors.SayonceError)(_reason(response))
            yield response
        except (ConnectionResetError, TimeoutError, http.client.HTTPException) as error:
            raise self._broken(url, error) from error
        finally:
            connection.close()

    def _broken(self, url: str, error: Exception) -> errors.SayonceError:
        cure = "Check that the server is running." if self._url else "Run the command again."
        return errors.UnavailableError(f"The connection to {url} failed ({error}). {cure}")


def _local_daemon() -> tuple[dict[str, Any], str]:
    try:
        return web.started(paths.home()), paths.token(paths.home())
    except OSError as error:
        raise errors.UnavailableError(str(error)) from error


def _reason(response: http.client.HTTPResponse) -> str:
    try:
        return str(json.loads(response.read(65_536))["error"])
    except (ValueError, KeyError, TypeError):
        return f"The server answered {response.status} {response.reason}."
