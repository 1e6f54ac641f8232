"""What a browser holds in place of the token: a one-time link, then a cookie and a key.

A browser sends a cookie to every port of a host, so another local server may come to see it. The cookie
therefore only reads. To write, a page also needs the key, which the browser keeps for this port alone.
Both are signed with the token, so they outlive the daemon, and end when the token is replaced.
"""

import hmac
import re
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from sayonce.model import DAY

KEY_HEADER = "Sayonce-Key"
LINK_SECONDS = 300
COOKIE_SECONDS = int(30 * DAY)
_COOKIE = re.compile(r"([a-z0-9-]*)\.([0-9]{1,12})\.([0-9a-f]{64})")


@dataclass(frozen=True, slots=True)
class Ticket:
    agent: str  # The agent in whose shell the link was made. Empty for the user.
    page: str
    expires: float


class Passes:
    def __init__(self, token: str, clock: Callable[[], float] = time.time) -> None:
        self._token = token.encode()
        self._clock = clock
        self._tickets: dict[str, Ticket] = {}
        self.cookie_name = f"sayonce-{self._signed('name')[:12]}"  # Two homes may share one browser.

    def issue(self, agent: str, page: str) -> str:
        now, secret = self._clock(), secrets.token_urlsafe(24)
        self._tickets = {one: ticket for one, ticket in self._tickets.items() if ticket.expires > now}
        self._tickets[secret] = Ticket(re.sub(r"[^a-z0-9]", "-", agent.lower()), page, now + LINK_SECONDS)
        return secret

    def redeem(self, secret: str) -> Ticket | None:
        ticket = self._tickets.pop(secret, None)
        return ticket if ticket and ticket.expires > self._clock() else None

    def cookie(self, agent: str) -> str:
        claim = f"{agent}.{int(self._clock()) + COOKIE_SECONDS}"
        return f"{claim}.{self._signed(f'cookie {claim}')}"

    def holder(self, cookies: dict[str, str]) -> str | None:
        """The agent that the cookie was made for, or "" for the user. None without a good one."""
        if parts := _COOKIE.fullmatch(cookies.get(self.cookie_name, "")):
            agent, expires, signature = parts.groups()
            genuine = hmac.compare_digest(signature, self._signed(f"cookie {agent}.{expires}"))
            if genuine and int(expires) > self._clock():
                return agent
        return None

    def key(self, agent: str) -> str:
        return self._signed(f"key {agent}")

    def _signed(self, text: str) -> str:
        return hmac.new(self._token, f"viewer {text}".encode(), "sha256").hexdigest()
