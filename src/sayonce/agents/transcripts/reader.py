"""What all transcript readers share: the little that must be remembered from one row to the next."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from sayonce.agents import prompts, tools
from sayonce.agents.shapes import mapping
from sayonce.edge.places import WITHHELD
from sayonce.edge.redact import redact
from sayonce.language.authorship.wrappers import request_in
from sayonce.model import Action, Channel, Event, EventKind, Json, ToolCall
from sayonce.strings import digest

_MOST_OPEN_CALLS = 64
_MOST_TURNS = 50  # That a rollback can reach.
_LONGEST_HELD_TEXT = 50_000


class TranscriptReader(ABC):
    """Turns the rows of one transcript into events, and can stop and go on at any row."""

    agent: ClassVar[str]

    def __init__(self, path: Path | None, state: Json | None, patterns: Sequence[str]) -> None:
        saved = deepcopy(state or {})
        self.unknown = 0  # Rows of a kind that this version does not know.
        self.rolled_back: list[str] = []  # Keys of the prompts that the user took back, latest first.
        self._path = path
        self._patterns = patterns
        self._place: Json = saved.get("place", {"time": 0.0})  # The fields that the next event gets.
        self._notes: Json = saved.get("notes", {})  # The format's own, free of anyone's words.
        self._reply: Json = saved.get("reply", {})  # The last message, while more may follow.
        self._calls = {
            slot: ToolCall(**call | {"action": Action(call["action"]), "files": tuple(call["files"])})
            for slot, call in saved.get("calls", {}).items()
        }

    @property
    def state(self) -> Json:
        """Return where reading stands: redacted, bounded in size, and ready to be saved as JSON."""
        calls = {
            slot: asdict(call) | {"command": self._redacted(call.command), "diff": self._redacted(call.diff)}
            for slot, call in self._calls.items()
        }
        reply = self._reply and self._reply | {"text": self._redacted(self._reply["text"])}
        return deepcopy({"place": self._place, "notes": self._notes, "reply": reply, "calls": calls})

    @property
    def position(self) -> Event:
        """Return an empty event with the time, folder and session of the last row."""
        return self._event(EventKind.REPLY, "")

    @property
    def holds_reply(self) -> bool:
        """Return whether `finish` would give an event."""
        return bool(self._reply.get("final") and self._reply["text"])

    @property
    def holds_words(self) -> bool:
        return bool(self._reply or self._calls)

    def drop_held(self) -> None:
        """Keep none of the words that wait for a later row. A call's trace holds none."""
        self._reply = {}
        self._calls = {slot: call for slot, call in self._calls.items() if call.name == WITHHELD}

    def screen_calls(self, screened: Callable[[ToolCall], ToolCall]) -> None:
        """Replace each call that waits for its result by as much of it as may be kept."""
        self._calls = {slot: screened(call) for slot, call in self._calls.items()}

    def relocate(self, folder: str) -> None:
        self._place |= {"cwd": folder, "branch": ""}

    def read(self, row: Json) -> list[Event]:
        """Return the events that this row completes. No shape of row raises."""
        self._advance_clock(mapping(row).get("timestamp"))
        events = self._read(mapping(row))
        if events is None:
            self.unknown += 1
        return events or []

    def finish(self) -> list[Event]:
        """Return the closing reply of a file gone quiet, in formats that do not mark a turn's end."""
        reply, self._reply = self._reply, {}
        if not reply.get("final") or not reply["text"]:
            return []
        return [replace(self._event(EventKind.REPLY, reply["id"], reply["text"]), time=reply["time"])]

    @staticmethod
    @abstractmethod
    def recognises(row: Json) -> bool: ...

    @abstractmethod
    def _read(self, row: Json) -> list[Event] | None:
        """Return the row's events, or None for a row of an unknown kind."""

    def _advance_clock(self, timestamp: object) -> None:
        try:
            moment = datetime.fromisoformat(str(timestamp))
        except ValueError:
            return
        if 1970 < moment.year < 2286:  # Any other is damage, and might not even be printable.
            self._place["time"] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def _event(self, kind: EventKind, row_id: str, text: str = "") -> Event:
        # The session is no part of the key: a fork copies its parent's rows under a new one.
        identity = row_id or digest(self._place["time"], text)
        return Event(
            key=f"{self.agent}:{kind}:{identity}",
            kind=kind,
            channel=Channel.TRANSCRIPT,
            text=text,
            agent=self.agent,
            **{"session": "unnamed", **self._place},
        )

    def _prompt(self, row_id: str, message: str) -> list[Event]:
        events = [] if self._place.get("subagent") else self._said(row_id, message)
        return [*self.finish(), *events] if events else []

    def _said(self, row_id: str, message: str) -> list[Event]:
        """Return a message's prompts, which are the user's even when it was a subagent that asked."""
        template = self._event(EventKind.PROMPT, row_id, "" if row_id else request_in(message))
        return self._in_turn(prompts.from_message(message, template))

    def _answers(self, call: ToolCall, response: object, row_id: str) -> list[Event]:
        return self._in_turn(prompts.from_answers(call, response, self._event(EventKind.PROMPT, row_id)))

    @property
    def _turns(self) -> list[Json]:
        """Return the latest turns, each with its `mark` in this format and the `keys` of its prompts."""
        turns: list[Json] = self._notes.setdefault("turns", [])
        return turns

    def _begin_turn(self, mark: str = "") -> None:
        self._turns.append({"mark": mark, "keys": []})
        del self._turns[:-_MOST_TURNS]

    def _in_turn(self, events: list[Event]) -> list[Event]:
        if self._turns:
            self._turns[-1]["keys"] += [event.key for event in events]
        return events

    def _roll_back(self, count: int) -> None:
        for _ in range(min(count, len(self._turns))):
            self.rolled_back += reversed(self._turns.pop()["keys"])

    def _rewind_to(self, *marks: str) -> None:
        """Take back the first turn that has one of these marks, and all after it."""
        found = [place for place, turn in enumerate(self._turns) if turn["mark"] and turn["mark"] in marks]
        self._roll_back(len(self._turns) - found[0] if found else 0)

    def _mark(self, kind: EventKind, row_id: str) -> list[Event]:
        if self._place.get("subagent"):
            return []
        if kind is EventKind.INTERRUPT:
            self._reply = {}
        return [*self.finish(), self._event(kind, row_id)]

    def _hold_reply(self, row_id: str, text: str, final: bool = True) -> None:
        if not self._place.get("subagent"):
            text = self._bounded(text.strip())
            identity = row_id or digest(self._place["time"], text)
            self._reply = {"id": identity, "text": text, "final": final, "time": self._place["time"]}

    def _open_call(self, slot: str, call: ToolCall) -> None:
        if not self._place.get("subagent"):
            self._reply = {}  # What came before a call was commentary.
        if not tools.is_ours(call):
            call = tools.without_file_secrets(call)
            self._calls[slot] = replace(
                call, command=self._bounded(call.command), diff=self._bounded(call.diff)
            )
        if len(self._calls) > _MOST_OPEN_CALLS:
            del self._calls[next(iter(self._calls))]

    def _tool(self, result: tools.Result, row_id: str = "") -> list[Event]:
        call = result[0]
        identity = row_id or digest(self._place["time"], call.name, call.command, call.files)
        return tools.tool_events(result, self._event(EventKind.TOOL, identity))

    def _redacted(self, text: str) -> str:
        return redact(text, self._patterns)

    def _bounded(self, text: str) -> str:
        # Masked before the cut, which could otherwise leave half of a secret unrecognised.
        return text if len(text) <= _LONGEST_HELD_TEXT else self._redacted(text)[:_LONGEST_HELD_TEXT]
