"""What a sink must do, and the feed that retries it. The cursor moves only once it has taken the changes."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from sayonce.backoff import Backoff
from sayonce.config import SinkSettings
from sayonce.errors import SayonceError
from sayonce.memory.context import LocalContext
from sayonce.model import Json, Kind, Memory
from sayonce.store.memories import Change
from sayonce.strings import digest

_IDLE_SECONDS = 5.0  # How soon a sink that was turned on is noticed, if nothing else happens.


def quotes_a_session(memory: Memory) -> bool:
    """Return whether it is a prompt, or made of prompts and tool calls. Those stay in the store."""
    is_automatic_summary = memory.kind is Kind.SESSION_SUMMARY and bool(memory.sources)
    return is_automatic_summary or memory.kind in (Kind.PROMPT, Kind.OBSERVATION)


class Sink(ABC):
    """A copy of the memories elsewhere. Its state holds only digests, so `forget` finds nothing there."""

    name: ClassVar[str]
    batch: ClassVar[int] = 100
    longest_wait: ClassVar[float] = 10.0  # Seconds between attempts, while it keeps failing.

    def __init__(self, ctx: LocalContext, destination: str) -> None:
        self.ctx = ctx
        self.destination = destination

    @staticmethod
    @abstractmethod
    def wanted(settings: SinkSettings) -> str:
        """Return the destination that the settings ask for; empty while the sink is off."""

    @abstractmethod
    def apply(self, changes: Sequence[Change]) -> None:
        """Take the changes. Called at every step, even with none; after an error, they come again."""

    def needs_everything(self) -> bool:
        """Return whether it must be fed again from the start. Asked before each `apply`."""
        return False

    def withdraw(self) -> None:  # noqa: B027
        """Clean up after the sink was turned off, or pointed elsewhere."""

    def close(self) -> None:  # noqa: B027
        """Release connections."""


class Feed:
    def __init__(self, ctx: LocalContext, kind: type[Sink]) -> None:
        self._ctx = ctx
        self._kind = kind
        self.name = f"sink_{kind.name}"
        self._key = f"sinks:{kind.name}"
        self._lock = threading.Lock()
        self._sink: Sink | None = None
        self._settings = ctx.config.sinks
        self._backoff = Backoff(1.0, kind.longest_wait, ctx.now)

    def step(self) -> bool:
        """Deliver one batch, and return whether more is waiting."""
        with self._lock:
            if self._settings != (settings := self._ctx.config.sinks):
                self._settings = settings
                self._backoff.reset()  # The new settings may be the cure.
            # While the settings have a mistake, "off" may only be their default.
            if self._backoff.remaining or (
                "config" in self._ctx.health.problems() and not self._kind.wanted(settings)
            ):
                return False
            try:
                more = self._deliver()
            except (SayonceError, OSError) as error:
                self._back_off(error)
                return False
            self._backoff.reset()
            self._ctx.health.clear(self._key)
            return more

    def interval(self) -> float:
        return min(_IDLE_SECONDS, self._backoff.remaining or _IDLE_SECONDS)

    def pending(self) -> int:
        """Return 0 while the sink fails: `status --wait` reports that, and does not wait it out."""
        return 0 if self._backoff.is_failing else self._waiting()

    def status(self) -> Json:
        return {self.name: {"waiting": self._waiting()}} if self._kind.wanted(self._ctx.config.sinks) else {}

    def close(self) -> None:
        if self._sink:
            self._sink.close()
            self._sink = None

    def _waiting(self) -> int:
        wanted = self._kind.wanted(self._ctx.config.sinks)
        return self._ctx.store.memories.count_changes(self._cursor(wanted)) if wanted else 0

    def _deliver(self) -> bool:
        store = self._ctx.store
        if (sink := self._current()) is None:
            return False
        if sink.needs_everything():
            store.state.delete(self._cursor_key(sink.destination))
        changes = store.memories.changes(self._cursor(sink.destination), sink.batch)
        sink.apply([change for change in changes if not (change.memory and change.memory.instruction_file)])
        if changes:
            store.state.set(self._cursor_key(sink.destination), changes[-1].seq)
        return len(changes) == sink.batch

    def _current(self) -> Sink | None:
        state, wanted = self._ctx.store.state, self._kind.wanted(self._settings)
        if (earlier := state.get(self._key, "")) != wanted:
            self.close()
            if earlier:
                self._kind(self._ctx, earlier).withdraw()
            state.set(self._key, wanted)
        if wanted and not self._sink:
            self._sink = self._kind(self._ctx, wanted)
        return self._sink

    def _cursor(self, destination: str) -> int:
        return int(self._ctx.store.state.get(self._cursor_key(destination), 0))

    def _cursor_key(self, destination: str) -> str:
        """Return a key for each destination, so that going back to an earlier one catches it up."""
        return f"{self._key}:cursor:{digest(destination)}"

    def _back_off(self, error: Exception) -> None:
        if isinstance(error, OSError):
            cause = (
                f"{error.filename} cannot be written ({error.strerror}). Check its permissions and the disk."
            )
        else:
            cause = str(error)
        self._ctx.health.report(self._key, f"The {self._kind.name} sink is behind. {cause}")
        self._backoff.fail()
