"""Let no request past without a live token, or beyond the limits of size and rate."""

import math
import time

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sayonce.api.guard import bounded
from sayonce.errors import UnavailableError
from sayonce.team.access import grant_for, token_hash
from sayonce.team.database import Database

HEALTH = "/healthz"
UNKNOWN_TOKEN = (
    "The server does not know this token: it is mistyped or revoked. Ask its operator for a new one."
)
_NO_TOKEN = "Send a token from `sayonce team token`, as `Authorization: Bearer TOKEN`."


class Guard:
    def __init__(self, app: ASGIApp, database: Database, rate: int) -> None:
        self._app = app
        self._database = database
        self._rate = rate
        self._allowances: dict[bytes, tuple[float, float]] = {}  # Requests left, and when. Known tokens only.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == HEALTH:
            await self._app(scope, receive, send)
        elif refusal := await self._admit(scope):
            await refusal(scope, receive, send)
        else:
            await self._app(scope, bounded(receive), send)

    async def _admit(self, scope: Scope) -> JSONResponse | None:
        token = bearer(Headers(scope=scope).get("authorization", ""))
        try:
            grant = await run_in_threadpool(grant_for, self._database, token) if token else None
        except UnavailableError as error:
            return JSONResponse({"error": str(error)}, 503)
        if grant is None:
            return JSONResponse(
                {"error": UNKNOWN_TOKEN if token else _NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"}
            )
        if wait := self._spend(token_hash(token)):
            reason = f"A token may send {self._rate:,} requests a minute. Try again in {wait} s."
            return JSONResponse({"error": reason}, 429, {"Retry-After": str(wait)})
        scope.setdefault("state", {})["grant"] = grant
        return None

    def _spend(self, key: bytes) -> int:
        """Return 0 if the request may go on, else the seconds until one may."""
        now = time.monotonic()
        left, then = self._allowances.get(key, (self._rate, now))
        left = min(self._rate, left + (now - then) * self._rate / 60)
        self._allowances[key] = (left - (left >= 1), now)
        return 0 if left >= 1 else math.ceil((1 - left) * 60 / self._rate)


def bearer(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""
