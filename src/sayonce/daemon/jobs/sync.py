"""Keep joined projects in step with their team's server. Until one has joined, this costs a `stat`."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from sayonce.daemon.jobs import Job
from sayonce.edge import paths
from sayonce.errors import SayonceError
from sayonce.memory.core import Core
from sayonce.model import Json

if TYPE_CHECKING:
    from sayonce.sync.syncer import Syncer


class Sync(Job):
    name = "team"
    on_news = True
    delay = 1.0

    def __init__(self, core: Core) -> None:
        self._core = core

    def step(self) -> bool:
        syncer = self._syncer()
        self.interval = 5.0 if syncer else Job.interval
        return syncer.step() if syncer else False

    def status(self) -> Json:
        with contextlib.suppress(SayonceError):  # `step` reports it.
            if syncer := self._syncer():
                rows = syncer.status()
                return {"team": {"projects": len(rows), "behind": sum(bool(row["error"]) for row in rows)}}
        return {}

    def _syncer(self) -> Syncer | None:
        if not (self._core.home / paths.TEAM).exists():
            return None
        from sayonce.sync.syncer import syncer_of

        return syncer_of(self._core)


def jobs(core: Core) -> list[Job]:
    return [Sync(core)]
