"""Give each background job a thread, and keep one job's failure from stopping any other."""

from __future__ import annotations

import importlib
import logging
import pkgutil
import threading
import time
from collections.abc import Sequence

from sayonce.daemon import jobs as job_modules
from sayonce.daemon import trouble
from sayonce.daemon.jobs import Job
from sayonce.errors import SayonceError
from sayonce.memory.core import Core
from sayonce.model import Json

logger = logging.getLogger(__name__)
_LONGEST_RETRY = 300.0


class Workers:
    def __init__(self, core: Core, stopping: threading.Event, own_jobs: Sequence[Job]) -> None:
        self._core = core
        self._stopping = stopping
        self._workers = [_Worker(core, job, stopping) for job in (*own_jobs, *self._found_jobs())]
        for worker in self._workers:
            worker.start()

    def pending(self) -> dict[str, int]:
        return {worker.job.name: count for worker in self._workers if (count := worker.job.pending())}

    def status(self) -> Json:
        return {key: value for worker in self._workers for key, value in worker.job.status().items()}

    def settle(self, seconds: float) -> bool:
        """Step every job until nothing is left that can be done. False if the time ran out first."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self._stopping.is_set():
            before = self._core.store.memories.last_change(), self._core.store.events.last_id()
            busy = [worker.step_unless_busy() for worker in self._workers]
            changed = before != (self._core.store.memories.last_change(), self._core.store.events.last_id())
            stuck = {worker.job.name for worker in self._workers if worker.failures}
            if not (changed or any(busy) or self.pending().keys() - stuck):
                return True
            time.sleep(0.02)
        return False

    def close(self) -> None:
        self._core.pace.stop()
        deadline = time.monotonic() + 3.0
        for worker in self._workers:
            worker.join(max(0.0, deadline - time.monotonic()))
            worker.job.close()

    def _found_jobs(self) -> list[Job]:
        found: list[Job] = []
        for module in pkgutil.iter_modules(job_modules.__path__):
            try:
                found += importlib.import_module(f"{job_modules.__name__}.{module.name}").jobs(self._core)
            except Exception as error:
                logger.exception("The job %s could not start", module.name)
                self._core.troubles[module.name] = trouble.explained(self._core.home, error)
        return found


class _Worker(threading.Thread):
    def __init__(self, core: Core, job: Job, stopping: threading.Event) -> None:
        super().__init__(name=job.name, daemon=True)
        self.job = job
        self.failures = 0
        self._core = core
        self._stopping = stopping
        self._stepping = threading.Lock()
        self._draining = False

    def run(self) -> None:
        seen = 0
        while not self._stopping.is_set():
            self._draining = True
            while not self._stopping.is_set() and self._step():
                self._core.pace.give_way()
            self._draining = False
            if self.failures:
                self._stopping.wait(min(2.0**self.failures, _LONGEST_RETRY))
            elif self.job.on_news:
                seen = self._core.pace.wait_for_news(seen, self.job.interval)
                self._stopping.wait(self.job.delay)
            else:
                self._stopping.wait(self.job.interval)

    def step_unless_busy(self) -> bool:
        """Step on the caller's thread. True if there is more, or if this thread is still at it."""
        return self._draining or self._step()

    def _step(self) -> bool:
        core, name = self._core, self.job.name
        with self._stepping:
            try:
                more = self.job.step()
            except Exception as error:
                if not self.failures and not self._stopping.is_set():
                    logger.error("%s failed: %s", name, error, exc_info=not isinstance(error, SayonceError))
                self.failures = min(self.failures + 1, 10)
                core.troubles[name] = trouble.explained(core.home, error)
                return False
            if self.failures:
                self.failures = 0
                core.troubles.pop(name, None)
            return more
