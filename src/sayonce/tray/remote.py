"""What the widget asks of the daemon. Each call blocks, so the widget makes them off its own thread."""

from dataclasses import dataclass
from pathlib import Path

from sayonce.client import Connection
from sayonce.daemon import lock
from sayonce.edge import paths, web
from sayonce.errors import SayonceError
from sayonce.model import Json

_HITS = 20
_SECONDS = 20.0


@dataclass(frozen=True, slots=True, kw_only=True)
class State:
    running: bool = False
    paused: bool = False
    trouble: str = ""
    memories_today: int = 0
    rules_today: int = 0
    reviews: int = 0


class Remote:
    def __init__(self) -> None:
        self._home = paths.home()
        self._api = Connection(timeout=_SECONDS)  # It starts the daemon if need be.

    def state(self) -> State:
        """This never starts the daemon, or Stop would last only until the next look."""
        try:
            if not (daemon := web.running(self._home, _SECONDS)):
                return State(trouble=paths.trouble(self._home))
            api = Connection(daemon["url"], paths.token(self._home), timeout=_SECONDS)
            pulse, counts = api.get("/internal/pulse"), api.get("/internal/counts")
        except (SayonceError, OSError) as error:
            return State(trouble=str(error))
        return State(
            running=True,
            paused=pulse["paused"],
            trouble=next(iter(pulse["troubles"]), ""),
            memories_today=counts["today"]["memories"],
            rules_today=counts["today"]["standing"],
            reviews=counts["reviews"],
        )

    def search(self, query: str) -> list[Json]:
        """In every project. Without a query, the latest."""
        found = self._api.get("/search" if query.strip() else "/memories", q=query, limit=_HITS)
        return list(found["results"])

    def projects(self) -> list[str]:
        """The one last worked in comes first."""
        return [row["name"] for row in self._api.get("/projects")["projects"] if not row["excluded"]]

    def save(self, text: str, project: str | None) -> Json:
        return dict(self._api.post("/memories", {"text": text}, project=project))

    def link(self, page: str, project: str | None) -> str:
        return str(self._api.post("/internal/link", page=page, project=project)["url"])

    def set_paused(self, paused: bool) -> None:
        self._api.post("/pause" if paused else "/resume")

    def start(self) -> None:
        self._api.get("/internal/pulse")

    def stop(self) -> None:
        lock.stop_holder(Path(self._home))
