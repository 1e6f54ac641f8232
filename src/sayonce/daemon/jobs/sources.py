"""The watchers and the backfill, and the job that turns commits and file changes into memories."""

from collections.abc import Mapping
from typing import Any

from sayonce.daemon.jobs import Job
from sayonce.memory.core import Core
from sayonce.model import Json
from sayonce.sources import backfill
from sayonce.sources.commits.watcher import GitWatcher
from sayonce.sources.describe import Describer
from sayonce.sources.files.watcher import FileWatcher
from sayonce.sources.transcripts.reading import SKIPPED_ROWS
from sayonce.sources.transcripts.watcher import TranscriptWatcher

_POLL_SECONDS = 2.0


class Transcripts(TranscriptWatcher, Job):
    name = "transcripts"
    interval = _POLL_SECONDS

    def status(self) -> Json:
        return _report(self, self.problems, skipped_rows=self._core.store.state.get(SKIPPED_ROWS, 0))


class Commits(GitWatcher, Job):
    name = "git"
    interval = _POLL_SECONDS

    def status(self) -> Json:
        return _report(self, self.problems)


class Files(FileWatcher, Job):
    name = "files"
    on_news = True  # A project's first prompt starts the watch.

    def step(self) -> bool:
        more = super().step()
        self.interval = self.delay if self.is_stirred else _POLL_SECONDS
        return more

    def status(self) -> Json:
        return _report(self, self.problems)


class History(backfill.Backfill, Job):
    name = "backfill"
    on_news = True


class Describe(Describer, Job):
    name = "commits and files"
    on_news = True


def _report(job: Job, problems: Mapping[Any, str], **counts: int) -> Json:
    """Nothing while all is well. These are no `troubles`, which every conversation would be told."""
    facts = counts | {"problem": " ".join(list(problems.values())[:3])}
    return {job.name: shown} if (shown := {name: fact for name, fact in facts.items() if fact}) else {}


def jobs(core: Core) -> list[Job]:
    return [Transcripts(core), Commits(core), Files(core), History(core), Describe(core)]
