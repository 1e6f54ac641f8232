"""Read the transcripts and the git history that came before sayonce, newest first.

The request and its progress are in the store, so the work goes on after a restart.
"""

import logging
import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

from sayonce.agents import AGENTS
from sayonce.errors import NotFoundError, SayonceError
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest.forgotten import event_without_forgotten
from sayonce.model import Json
from sayonce.sources.commits import log, memories, recording
from sayonce.sources.commits.recording import Checkout
from sayonce.sources.polling import Switch
from sayonce.sources.transcripts import places
from sayonce.sources.transcripts.places import TranscriptFile
from sayonce.sources.transcripts.reading import BACKFILL_CURSORS, TranscriptImport, first_folder
from sayonce.strings import digest

logger = logging.getLogger(__name__)
_PROGRESS = "backfill:progress"
_CHOICE = "backfill:choice"
_TIPS = "backfill:tips:"
_MOST_PROBLEMS = 20
_READ_AT_ONCE = 500  # Commits.
# Events are distilled in the order of arrival, so a live one would wait behind any that we run ahead by.
_MOST_WAITING = 250
_STALLED_SECONDS = 5.0


@dataclass(slots=True, kw_only=True)
class Progress:
    running: bool = False
    transcripts: int = 0
    bytes: int = 0
    bytes_read: int = 0
    commits: int = 0
    commits_read: int = 0
    prompts_added: int = 0
    commits_added: int = 0
    unreadable: int = 0  # Transcripts and repositories.
    problems: list[str] = field(default_factory=list)  # The first of those, each with its cause.
    left_out: dict[str, int] = field(default_factory=dict)  # Rows and events, by cause.


@dataclass(frozen=True, slots=True, kw_only=True)
class Choice:
    """What to read. An empty field sets no condition."""

    folder: str = ""  # Of the one project.
    agents: Sequence[str] = ()


_EVERYTHING = Choice()


def progress(ctx: LocalContext) -> Progress:
    return Progress(**ctx.store.state.get(_PROGRESS, {}))


def is_reading_commits(ctx: LocalContext) -> bool:
    """Return whether commits are being read. Vectors and the graph wait, so keywords work sooner."""
    now = progress(ctx)
    return now.running and now.commits_read < now.commits


def survey(ctx: LocalContext, choice: Choice) -> Json:
    """Return what a backfill would read, in all and by project. Transcripts may name more repositories."""
    found: dict[str, Json] = {}

    def row(name: str, folder: str) -> Json:
        return found.setdefault(folder, {"name": name, "folder": folder, "transcripts": 0, "commits": 0})

    total, skipped = Progress(), 0
    for transcript, origin in _with_origins(ctx, _unread_transcripts(ctx, choice)):
        if origin is None:
            skipped += 1
        elif choice.folder in ("", origin[1]):
            row(*origin)["transcripts"] += 1
            total.transcripts += 1
            total.bytes += transcript.status.st_size
    for checkout, _, names in _unread_commits(ctx, Progress(), choice):
        if names:
            row(checkout.project.name, checkout.project.root or "")["commits"] += len(names)
            total.commits += len(names)
    projects = sorted(found.values(), key=lambda one: (-one["transcripts"], one["name"]))
    return asdict(total) | {"projects": projects, "excluded_transcripts": skipped}


def folder_named(ctx: LocalContext, name: str) -> str:
    """Return the folder of a project, which may be known only from the transcripts that wait."""
    if project := ctx.store.projects.named(name):
        if project.excluded:
            raise SayonceError(f"{name} is excluded. `sayonce projects exclude --undo {name}` changes that.")
        return project.root or name
    origins = {origin for _, origin in _with_origins(ctx, _unread_transcripts(ctx, Choice())) if origin}
    folders = sorted(folder for called, folder in origins if name in (called, folder))
    if len(folders) > 1:
        raise SayonceError(f"{name} could be {' or '.join(folders)}. Give --project one of these.")
    if not folders:
        raise NotFoundError(
            f"No history of a project named {name!r} waits. `sayonce backfill --dry-run` lists them."
        )
    return folders[0]


def request(ctx: LocalContext, choice: Choice = _EVERYTHING) -> Progress:
    """Start one, unless one is running."""
    with ctx.store.write():
        if not progress(ctx).running:
            ctx.store.state.set(_PROGRESS, asdict(Progress(running=True)))
            ctx.store.state.set(_CHOICE, asdict(choice))
            ctx.store.after_commit(ctx.scheduler.notify)
        return progress(ctx)


class Backfill:
    def __init__(self, ctx: LocalContext) -> None:
        self._ctx = ctx
        self._work: Iterator[None] | None = None

    def step(self) -> bool:
        if not progress(self._ctx).running:
            return False
        work, self._work = self._work or self._run(), None  # After an error, it starts from the cursors.
        for _ in work:
            self._work = work
            return True
        return False

    def pending(self) -> int:
        now = progress(self._ctx)
        return max(1, now.commits - now.commits_read) if now.running else 0

    def _run(self) -> Iterator[None]:
        done, stuck = progress(self._ctx), 0
        choice = Choice(**self._ctx.store.state.get(_CHOICE, {}))
        # Transcripts come first: they name the repositories, and the session behind each commit.
        for part in (self._read_transcripts(done, choice), self._read_commits(done, choice)):
            for _ in part:
                self._ctx.store.state.set(_PROGRESS, asdict(done))
                yield
                stuck = yield from self._wait_for_distilling(stuck + _MOST_WAITING)
        yield from self._wait_for_distilling(0)  # It has ended once what it read can be searched.
        done.running = False
        self._ctx.store.state.delete(_CHOICE)
        self._ctx.store.state.set(_PROGRESS, asdict(done))
        self._ctx.scheduler.notify()

    def _wait_for_distilling(self, most: int) -> Generator[None, None, int]:
        """Yield until at most this many events wait. Return how many are stuck, as during a download."""
        least, since = float("inf"), time.monotonic()
        while (waiting := self._ctx.store.events.count_waiting()) > most:
            if waiting < least:
                least, since = waiting, time.monotonic()
            elif time.monotonic() - since >= _STALLED_SECONDS:
                return waiting
            time.sleep(0.05)
            yield
        return min(waiting, max(0, most - _MOST_WAITING))

    def _read_transcripts(self, done: Progress, choice: Choice) -> Iterator[None]:
        ctx, switch = self._ctx, Switch(self._ctx, "transcripts")
        passed_over: dict[str, str] = {}
        origins = list(_with_origins(ctx, _unread_transcripts(ctx, choice, passed_over)))
        if excluded := sum(origin is None for _, origin in origins):
            done.left_out["transcripts of excluded places"] = excluded
        for name, cause in passed_over.items():
            _note_unreadable(done, f"{name} {cause}.")
        unread = [found for found, origin in origins if origin and choice.folder in ("", origin[1])]
        left = sum(found.status.st_size for found in unread)
        done.transcripts, done.bytes = max(done.transcripts, len(unread)), max(done.bytes, left)
        for found in unread:
            path = Path(found.path)
            if ctx.store.state.get(BACKFILL_CURSORS + digest(path), {}).get("stamp"):
                ctx.store.state.delete(BACKFILL_CURSORS + digest(path))  # Read before, but withheld.
            reading = TranscriptImport(
                ctx,
                found.agent,
                path,
                prefix=BACKFILL_CURSORS,
                wanted=lambda event: switch.was_on(event.time),
            )
            prompts_before, more = done.prompts_added, True
            while more and switch.is_on():
                try:
                    more = reading.advance()
                except OSError as error:
                    _note_unreadable(done, f"{path} {places.cause_of(error)}.")
                    break
                done.prompts_added = prompts_before + reading.report.prompts
                done.bytes_read = done.bytes - left + min(reading.cursor.offset, found.status.st_size)
                yield
            left -= found.status.st_size
            done.left_out = dict(Counter(done.left_out) + reading.report.left_out)
        done.bytes_read = done.bytes

    def _read_commits(self, done: Progress, choice: Choice) -> Iterator[None]:
        """Store commits as memories without events: git keeps the record, and events double the cost."""
        ctx, switch = self._ctx, Switch(self._ctx, "git")
        unread = _unread_commits(ctx, done, choice)
        done.commits = done.commits_read + sum(len(names) for _, _, names in unread)
        for checkout, tips, names in unread:
            try:
                for start in range(0, len(names), _READ_AT_ONCE):
                    if not switch.is_on():
                        return
                    commits = log.read(checkout.root, names[start : start + _READ_AT_ONCE])
                    events = recording.new_events(ctx, checkout, commits, switch)
                    events = [event_without_forgotten(ctx.store, one, "", 0.0) for one in events]
                    done.commits_added += memories.remember(ctx, events)
                    done.commits_read += len(commits)
                    yield
                    if ctx.projects.is_excluded(checkout.project.id):
                        break
                else:
                    ctx.store.state.set(_TIPS + digest(checkout.root), tips)
            except log.UnreadableError as error:
                _note_unreadable(done, error)


def _note_unreadable(done: Progress, error: Exception | str) -> None:
    logger.warning("Backfill skipped: %s", error)
    if str(error) not in done.problems:
        done.unreadable += 1
        done.problems = [*done.problems, str(error)][:_MOST_PROBLEMS]


def _unread_transcripts(
    ctx: LocalContext, choice: Choice, passed_over: dict[str, str] | None = None
) -> list[TranscriptFile]:
    if not ctx.config.capture.transcripts:
        return []
    cursors = ctx.store.state.under(BACKFILL_CURSORS)
    finished = {name for name, cursor in cursors.items() if cursor["stamp"] and not cursor["withheld"]}
    chosen = places.find(ctx, passed_over, but=AGENTS.keys() - (choice.agents or AGENTS))
    old = (found for found in chosen if places.is_old(ctx, found))
    unread = (found for found in old if digest(Path(found.path)) not in finished)
    return sorted(unread, key=lambda found: -found.status.st_mtime)


def _with_origins(
    ctx: LocalContext, transcripts: list[TranscriptFile]
) -> Iterator[tuple[TranscriptFile, tuple[str, str] | None]]:
    """Yield each with the name and folder of the project in which it began, or None if that is excluded."""

    @cache
    def origin(folder: str) -> tuple[str, str] | None:
        project = ctx.projects.at(folder, register=False)
        root = project.root or str(ctx.projects.original_of(folder))
        return None if project.excluded else (project.name or Path(root).name, root)

    return ((found, origin(first_folder(found.agent, Path(found.path)))) for found in transcripts)


def _unread_commits(
    ctx: LocalContext, done: Progress, choice: Choice
) -> list[tuple[Checkout, list[str], list[str]]]:
    """Return each repository with its branch tips and its unread commits, newest first."""
    unread = []
    for checkout in recording.checkouts(ctx) if ctx.config.capture.git else ():
        if choice.folder not in ("", checkout.project.root):
            continue
        ctx.scheduler.yield_to_foreground()
        try:
            tips = log.tips(checkout.root)
            names = log.between(checkout.root, tips, ctx.store.state.get(_TIPS + digest(checkout.root), ()))
        except log.UnreadableError as error:
            _note_unreadable(done, error)
            continue
        if len(names) == log.MOST_COMMITS:
            cause = f"repositories read only as far as their newest {log.MOST_COMMITS:,} commits"
            done.left_out[cause] = done.left_out.get(cause, 0) + 1
        unread.append((checkout, tips, recording.unknown(ctx, checkout, names)))
    return unread
