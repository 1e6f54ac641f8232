"""Keep each sink in step with the memories. A slow one holds up no other."""

from sayonce.daemon.jobs import Job
from sayonce.memory.core import Core
from sayonce.model import Json
from sayonce.sinks import SINKS, Feed

_IDLE = 5.0  # Seconds. How soon a sink that was turned on is noticed, if nothing else happens.


class SinkJob(Job):
    on_news = True

    def __init__(self, name: str, feed: Feed) -> None:
        self.name = f"sink_{name}"
        self.interval = _IDLE
        self._feed = feed

    def step(self) -> bool:
        more = self._feed.step()
        self.interval = min(_IDLE, self._feed.retry_in or _IDLE)
        return more

    def pending(self) -> int:
        """Nothing while it fails: `status --wait` reports the trouble, and does not wait it out."""
        return 0 if self._feed.is_failing else self._feed.waiting()

    def status(self) -> Json:
        status = self._feed.status()
        return {self.name: status} if status else {}

    def close(self) -> None:
        self._feed.close()


def jobs(core: Core) -> list[Job]:
    return [SinkJob(kind.name, Feed(core, kind)) for kind in SINKS]
