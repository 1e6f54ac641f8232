"""Store a transcript's events a batch at a time. The cursor commits with the events that it covers."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from sayonce.agents.transcripts import TranscriptReader, reader_for, recognise
from sayonce.errors import SayonceError
from sayonce.memory import ingest
from sayonce.memory.capture.rollbacks import roll_back
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest.gate import screened, screened_call
from sayonce.model import Channel, Event, EventKind, Json, Project
from sayonce.sources.transcripts import lines
from sayonce.sources.transcripts.places import is_switched_off
from sayonce.strings import digest

SKIPPED_ROWS = "transcripts:skipped_rows"
LIVE_CURSORS, BACKFILL_CURSORS = "transcripts:cursor:", "backfill:cursor:"
_NOT_CAPTURED = "events of a place or a time for which capture is off"
_BATCH_EVENTS = 25  # Hooks wait for the transaction, so it stays short.
_BATCH_BYTES = 256 << 10
_ROWS_TO_RECOGNISE = 50
# Seconds of silence after which the last message counts as the reply, where no row ends the turn.
# A session with hooks can wait longer for certainty, since they report the reply at once.
_QUIET, _QUIET_WITH_HOOKS = 3.0, 120.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Cursor:
    offset: int = 0  # In bytes, always at the end of a row.
    mark: str = ""
    reader: Json = field(default_factory=dict)
    stamp: str = ""  # Of the file, once all of it is stored.
    withheld: bool = False  # Some of it was left out because its project is excluded.


@dataclass(slots=True, kw_only=True)
class TranscriptReport:
    agent: str
    added: int = 0  # Events.
    prompts: int = 0  # Among those added.
    unchanged: int = 0  # Events that were known.
    left_out: Counter[str] = field(default_factory=Counter)  # By cause.


class TranscriptImport:
    """One transcript on its way into the store."""

    def __init__(
        self,
        ctx: LocalContext,
        agent: str,
        path: Path,
        *,
        prefix: str | None,
        wanted: Callable[[Event], bool] = lambda event: True,
        project: Callable[[], Project] | None = None,
    ) -> None:
        """Go on from the cursor kept under `prefix`. Without one, read the file whole, as it stands."""
        self._ctx = ctx
        self._wanted = wanted
        self._fallback = project
        self._key = prefix and prefix + digest(path)
        self.path = path
        self.report = TranscriptReport(agent=agent)
        self.cursor = Cursor(**ctx.store.state.get(self._key, {})) if self._key else Cursor()
        self.reply_due: float | None = None  # When to read again, for a reply that is held back.
        self.has_hooks = False
        self._unpacked: BinaryIO | None = None  # Kept, or each batch would unpack all before it again.

    def advance(self) -> bool:
        """Store the next batch, and return whether more can be read now."""
        with self.path.open("rb") as file:
            status = os.fstat(file.fileno())
            cursor, self._unpacked = self.cursor, self._unpacked or lines.unpacked(self.path)

            def mark(offset: int) -> str:
                return stamp_of(status) if self._unpacked else lines.mark(file, offset)

            if cursor.mark != mark(cursor.offset):
                cursor = Cursor()  # Events have keys, so reading it again doubles nothing.
                self._unpacked = lines.unpacked(self.path)
            patterns = self._ctx.config.privacy.patterns
            reader = reader_for(self.report.agent, self.path, cursor.reader, patterns)
            content = self._unpacked or file
            most = self._ctx.scheduler.batch_size(_BATCH_EVENTS)
            events, offset, more = _next_batch(content, cursor.offset, reader, self.report.left_out, most)
            cursor = replace(cursor, offset=offset, mark=mark(offset), stamp="")
        if not more:
            events += self._closing_reply(reader, status.st_mtime)
            cursor = replace(cursor, stamp=stamp_of(status))
        self._store([replace(event, time=event.time or status.st_mtime) for event in events], reader, cursor)
        return more

    def _closing_reply(self, reader: TranscriptReader, written_at: float) -> list[Event]:
        self.reply_due = None
        if not reader.holds_reply:
            return []
        if self._key:
            last = reader.position
            heard = self._ctx.store.events.of_session(last.session or "", last=20)
            self.has_hooks = any(event.channel is Channel.HOOK for event in heard)
            quiet = _QUIET_WITH_HOOKS if self.has_hooks else _QUIET
            silent_since = min(last.time or written_at, written_at)
            if abs(self._ctx.now() - silent_since) < quiet:
                self.reply_due = silent_since + quiet
                return []
        return reader.finish()

    def _store(self, events: list[Event], reader: TranscriptReader, cursor: Cursor) -> None:
        ctx, report, last = self._ctx, self.report, reader.position
        events = list(filter(self._wanted, events))
        # Finding a project may run git, so it comes before the transaction.
        held = [last] if reader.holds_words and self._wanted(last) else []
        examples = {event.cwd: event for event in events + held}
        projects = {cwd: self._project(event) for cwd, event in examples.items()}
        here = projects[last.cwd] if held else None
        reader.screen_calls(lambda call: screened_call(ctx, call, last))
        excluded = ctx.projects.exclusions.current
        if excluded.deleted and excluded.holder([last.cwd]) in excluded.deleted:
            reader.relocate(str(ctx.home))  # Not even its folder's name is kept. Nothing is read from there.
        withheld = cursor.withheld or any(project and project.excluded for project in projects.values())
        ctx.scheduler.yield_to_foreground()
        with ctx.store.write():
            for event in events:
                project = projects[event.cwd]
                past = event.time < ctx.installed_at
                stored = project and ingest.record(ctx, replace(event, project_id=project.id, past=past))
                if not (project and (stored or screened(ctx, event, project))):
                    report.left_out[_NOT_CAPTURED] += 1
                    continue
                if not stored:
                    report.unchanged += 1
                    continue
                report.added += 1
                if event.kind is EventKind.PROMPT:
                    report.prompts += 1
            for key in reader.rolled_back:
                roll_back(ctx, key, last.session)
            if not (here and screened(ctx, last, here)):  # The cursor must not keep what an event could not.
                reader.drop_held()
                self.reply_due = None
            stamp = "" if self.reply_due else cursor.stamp
            cursor = replace(cursor, stamp=stamp, reader=reader.state, withheld=withheld)
            if self._key:
                ctx.store.state.set(self._key, asdict(cursor))
            if self._key and reader.unknown:
                ctx.store.state.set(SKIPPED_ROWS, ctx.store.state.get(SKIPPED_ROWS, 0) + reader.unknown)
        self.cursor = cursor

    def _project(self, event: Event) -> Project | None:
        ctx, named = self._ctx, os.path.isabs(event.cwd)
        if self._fallback:
            return ctx.projects.at(event.cwd) if named and os.path.isdir(event.cwd) else self._fallback()
        if named:
            return None if is_switched_off(event, ctx.home) else ctx.projects.at(event.cwd)
        session = ctx.store.events.session(event.session or "")
        if session and session.project_id:
            return ctx.store.projects.get(session.project_id)
        # It names no folder, so it could belong to any project for which capture was ever off.
        return None if any(paused for paused, _, _ in ctx.store.projects.pauses()) else ctx.projects.at("")


def read_transcript(
    ctx: LocalContext, path: Path, project: Callable[[], Project] | None = None
) -> TranscriptReport:
    """Store all of one transcript, of whichever agent. Reading it again adds nothing.

    `project` gives the project for a session whose folder is not on this machine.
    """
    try:
        with path.open("rb") as file:
            first = islice(lines.rows_from(lines.unpacked(path) or file, 0), _ROWS_TO_RECOGNISE)
            agent = recognise([row for row, _ in first if row])
        if agent is None:
            raise SayonceError(
                f"{path} is no transcript as a supported agent writes one: "
                "JSON Lines in UTF-8. Import the agent's own file."
            )
        reading = TranscriptImport(ctx, agent, path, prefix=None, project=project)
        while reading.advance():
            ctx.scheduler.yield_to_foreground()
    except OSError as error:
        raise SayonceError(
            f"{path} cannot be read ({error.strerror}). Check it, or copy it again."
        ) from error
    return reading.report


def first_folder(agent: str, path: Path) -> str:
    """Return the folder in which a transcript's session began, or "" if it names none."""
    reader = reader_for(agent, path)
    with suppress(OSError), path.open("rb") as file:
        for row, _ in islice(lines.rows_from(lines.unpacked(path) or file, 0), _ROWS_TO_RECOGNISE):
            reader.read(row or {})
            if os.path.isabs(reader.position.cwd):
                return reader.position.cwd
    return ""


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def _next_batch(
    file: BinaryIO, start: int, reader: TranscriptReader, left_out: Counter[str], most: int
) -> tuple[list[Event], int, bool]:
    events: list[Event] = []
    offset = start
    for row, offset in lines.rows_from(file, start):
        unknown = reader.unknown
        events += reader.read(row or {})  # An empty row is of no known kind, and is counted.
        if row is None:
            left_out[f"rows that are no JSON object, or over {lines.LONGEST_ROW >> 20} MiB"] += 1
        elif reader.unknown > unknown:
            left_out["rows of a kind that this version does not know"] += reader.unknown - unknown
        if len(events) >= most or offset - start >= _BATCH_BYTES:
            return events, offset, True
    if file.tell() - offset > len(b"\r\n"):
        left_out["last rows that are cut short"] += 1
    return events, offset, False
