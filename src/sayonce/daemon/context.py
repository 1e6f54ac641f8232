"""Open a home's store, and wire together the parts that work on it."""

import time
from collections.abc import Callable
from pathlib import Path

from sayonce import config
from sayonce.edge import paths
from sayonce.health import Health
from sayonce.memory.context import LocalContext
from sayonce.memory.projects import Projects
from sayonce.memory.search.indexer import Index
from sayonce.memory.search.standing import StandingCache
from sayonce.scheduling import Scheduler
from sayonce.store import Store
from sayonce.store.event_log import LocalEventLog


def open_context(
    home: Path, clock: Callable[[], float] = time.time, *, has_jobs: bool = False
) -> LocalContext:
    """Build the context of a home. With `has_jobs`, the embedder counts as loading until a job opens it."""

    def now() -> float:
        return round(clock(), 3)  # So that a time survives its ISO form unchanged.

    home = Path(paths.private_folder(str(home)))
    health, scheduler = Health(), Scheduler()
    settings = _SettingsFile(home, health).current
    store = Store(home / paths.DATABASE)
    standing = StandingCache(store, home / paths.NOTHING_ENFORCED)
    if not store.state.get("installed_at"):
        store.state.set("installed_at", now())
        standing.signal_enforcement()
    return LocalContext(
        store=store,
        events=LocalEventLog(store),
        index=Index(store, settings, scheduler, health, opens_soon=has_jobs),
        standing=standing,
        projects=Projects(store, standing, home, settings, now),
        settings=settings,
        now=now,
        scheduler=scheduler,
        health=health,
        home=home,
        installed_at=store.state.get("installed_at"),
    )


class _SettingsFile:
    def __init__(self, home: Path, health: Health) -> None:
        self._home = home
        self._health = health
        self._config = config.Config()
        self._stamp: tuple[int, int] | None = None

    def current(self) -> config.Config:
        """Return the settings as they are on disk. A key with a mistake has its default."""
        try:
            status = (self._home / paths.CONFIG).stat()
            stamp = (status.st_mtime_ns, status.st_size)
        except OSError:
            stamp = None
        if stamp != self._stamp:
            self._config, mistake = config.load_valid(self._home)
            if mistake:
                self._health.report("config", mistake)
            else:
                self._health.clear("config")
            self._stamp = stamp
        return self._config
