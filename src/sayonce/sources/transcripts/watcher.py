"""Follow every transcript as it grows, and catch up on what was written while the daemon was away."""

import heapq
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sayonce.agents import transcripts
from sayonce.memory.context import LocalContext
from sayonce.model import DAY
from sayonce.sources.polling import Switch, Throttle
from sayonce.sources.transcripts import places
from sayonce.sources.transcripts.places import TranscriptFile
from sayonce.sources.transcripts.reading import BACKFILL_CURSORS, LIVE_CURSORS, TranscriptImport, stamp_of
from sayonce.strings import digest

_ACTIVE_SECONDS = 600.0  # A file written this lately is checked at every step, the others less often.
_MOST_ACTIVE = 20


def _written_at(found: TranscriptFile) -> float:
    return found.status.st_mtime


class TranscriptWatcher:
    def __init__(self, ctx: LocalContext, unchosen: Callable[[], list[str]]) -> None:
        self._ctx = ctx
        self._unchosen = unchosen
        self._switch = Switch(ctx, "transcripts")
        self._throttle = Throttle(shortest=4.0)
        self._lock = threading.Lock()  # `pending` is asked from other threads.
        self._stamps: dict[str, str] = {}  # By path: the file as it was when last dealt with.
        self._active: dict[str, TranscriptFile] = {}
        self._due: dict[str, TranscriptFile] = {}
        self._holding: dict[str, tuple[TranscriptFile, TranscriptImport]] = {}
        self._swept_at = 0.0
        self._unfinished: TranscriptImport | None = None
        self._unreadable: dict[str, str] = {}  # By path: the cause.
        self._passed_over: dict[str, str] = {}
        places.note_folders(ctx, transcripts.folders())

    @property
    def problems(self) -> dict[str, str]:
        return {path: f"{path} {cause}." for path, cause in (self._passed_over | self._unreadable).items()}

    def step(self) -> bool:
        if not self._switch.is_on():
            return False
        with self._lock:
            if self._ctx.now() - self._swept_at > DAY:
                self._drop_deleted()
            if not self._due:
                self._look(everywhere=self._throttle.is_over)
            if self._due:
                # The latest first: after days away, the open session matters most.
                self._read(max(self._due.values(), key=_written_at))
            return bool(self._due)

    def pending(self) -> int:
        if not self._switch.is_on():
            return 0
        if self._due:
            return len(self._due)
        with self._lock:
            self._look(everywhere=True)
            return len(self._due) + sum(not reading.has_hooks for _, reading in self._holding.values())

    def _look(self, *, everywhere: bool) -> None:
        now = self._ctx.now()
        if everywhere:
            with self._throttle.after():
                self._active = {}
                passed_over: dict[str, str] = {}
                for found in places.find(self._ctx, passed_over, but=self._unchosen()):
                    self._consider(found, now)
                self._passed_over = passed_over
        else:
            for found in heapq.nlargest(_MOST_ACTIVE, self._active.values(), key=_written_at):
                with suppress(OSError):
                    self._consider(replace(found, status=os.stat(found.path)), now)
        for path, (found, reading) in self._holding.items():
            if now >= (reading.reply_due or 0.0):
                self._due[path] = found

    def _consider(self, found: TranscriptFile, now: float) -> None:
        if found.status.st_mtime > max(now - _ACTIVE_SECONDS, self._ctx.installed_at):
            self._active[found.path] = found
        stamp = stamp_of(found.status)
        if found.path not in self._stamps:
            is_history = found.status.st_mtime < self._ctx.installed_at and places.is_old(self._ctx, found)
            saved = self._ctx.store.state.get(LIVE_CURSORS + digest(Path(found.path)), {})
            self._stamps[found.path] = stamp if is_history else saved.get("stamp", "")
        if stamp != self._stamps[found.path]:
            self._due[found.path] = found

    def _read(self, found: TranscriptFile) -> None:
        ctx = self._ctx
        # A resumed session is parsed from its start, but what it held before is left to backfill.
        start = ctx.installed_at if places.is_old(ctx, found) else 0.0
        reading, self._unfinished = self._unfinished, None
        if not (reading and reading.path == Path(found.path)):
            reading = TranscriptImport(
                ctx,
                found.agent,
                Path(found.path),
                prefix=LIVE_CURSORS,
                wanted=lambda event: event.time >= start and self._switch.was_on(event.time),
            )
        self._holding.pop(found.path, None)
        self._unreadable.pop(found.path, None)
        del self._due[found.path]  # If it fails, the others go first and a later look finds it again.
        try:
            if reading.advance():
                self._due[found.path], self._unfinished = found, reading
                return
        except FileNotFoundError:
            return
        except OSError as error:
            self._unreadable[found.path] = places.cause_of(error)
        self._stamps[found.path] = stamp_of(found.status)
        if reading.reply_due:
            self._holding[found.path] = (found, reading)

    def _drop_deleted(self) -> None:
        """Drop the cursors of deleted transcripts. The marks of history, set only once, stay."""
        self._swept_at, store = self._ctx.now(), self._ctx.store
        present = {found.path for found in places.find(self._ctx)}
        self._stamps = {path: stamp for path, stamp in self._stamps.items() if path in present}
        self._unreadable = {path: cause for path, cause in self._unreadable.items() if path in present}
        names = {digest(Path(path)) for path in present}
        for prefix in (LIVE_CURSORS, BACKFILL_CURSORS):
            for name in store.state.under(prefix).keys() - names:
                store.state.delete(prefix + name)
