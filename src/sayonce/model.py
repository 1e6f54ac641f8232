"""The records that every layer shares. Times are seconds since the epoch, and ISO 8601 in JSON."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sayonce.details import Details, EventDetails
from sayonce.strings import digest

Json = dict[str, Any]
DAY = 86_400.0
UNREACHABLE_TAG = "unreachable"  # A commit that no branch reaches.
CLAUDE_MEMORY_TAG = "claude-memory"  # Read from Claude Code's own memory files.


class Kind(StrEnum):
    RULE = "rule"
    FEEDBACK = "feedback"
    DECISION = "decision"
    SECURITY = "security"
    SKILL = "skill"
    PROMPT = "prompt"
    OBSERVATION = "observation"
    FIX = "fix"
    COMMIT = "commit"
    SESSION_SUMMARY = "session_summary"
    NOTE = "note"


STANDING = (Kind.RULE, Kind.FEEDBACK, Kind.DECISION, Kind.SECURITY, Kind.SKILL)
EPISODIC = tuple(kind for kind in Kind if kind not in STANDING)


class Origin(StrEnum):
    USER = "user"
    AGENT = "agent"
    TOOL = "tool"
    GIT = "git"
    IMPORT = "import"
    TEAM = "team"


ENFORCEABLE = (Origin.USER, Origin.TEAM)


class Status(StrEnum):
    ACTIVE = "active"
    CANDIDATE = "candidate"
    SUPERSEDED = "superseded"
    QUARANTINED = "quarantined"


class CaughtBy(StrEnum):
    """What picked a rule out of the user's typed words. Kept in `details["caught_by"]`."""

    DETECTOR = "detector"
    CURATOR = "curator"
    AGENT = "agent"  # It quoted them to `memory_save`.


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """What is searched and shown. Until it is stored, its `id` is 0."""

    text: str
    id: int = 0
    uid: str = ""
    kind: Kind = Kind.NOTE
    origin: Origin = Origin.USER
    status: Status = Status.ACTIVE
    title: str = ""
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # Relative to the project's root.
    project: str | None = None  # The name, filled in on reading; only `project_id` is stored.
    project_id: str | None = None  # None for the user's global memories.
    session: str | None = None
    agent: str | None = None
    author: str | None = None
    ref: str | None = None
    sources: tuple[int, ...] = ()  # Event ids.
    time: float = 0.0  # When it was said or happened.
    valid_until: float | None = None
    recorded_at: float = 0.0
    retired_at: float | None = None
    replaces: tuple[str, ...] = ()  # Uids.
    pinned: bool = False
    enforced: bool = False
    shared: bool = False  # The user has given it to the project's team.
    repeats: int = 0  # Times it was said again, after the first.
    repeated_at: float | None = None
    used_at: float | None = None
    stale: str | None = None
    importance: float = 0.0
    details: Details = field(default_factory=Details)
    score: float | None = None
    found_by: tuple[str, ...] = ()  # With `score`: the retrievers that found it.

    @property
    def standing(self) -> bool:
        return self.kind in STANDING

    @property
    def paths(self) -> tuple[str, ...]:
        """The globs of the only files for which it holds, or none if it holds for all."""
        globs = self.details.get("paths")
        return tuple(map(str, globs)) if isinstance(globs, list) else ()

    @property
    def unconfirmed(self) -> bool:
        """Whether it was caught in a prompt, and the user has not saved or confirmed it since."""
        return "caught_by" in self.details and not self.details.get("confirmed")

    @property
    def scripted(self) -> bool:
        """Whether only a headless run said it, so that it outweighs nothing."""
        return self.unconfirmed and bool(self.details.get("headless"))

    @property
    def instruction_file(self) -> str:
        """The file that it is a line of, such as CLAUDE.md, if any."""
        return str(file) if (file := self.details.get("file")) and self.origin is Origin.IMPORT else ""

    def is_kept_by(self, agent: str | None) -> bool:
        """Whether it was read from that agent's own memory files, so that the agent knows it already."""
        return CLAUDE_MEMORY_TAG in self.tags and self.origin is Origin.IMPORT and self.agent == agent

    @property
    def last_said(self) -> float:
        return max(self.time, self.repeated_at) if self.repeated_at else self.time

    @property
    def times_said(self) -> list[float]:
        times = [self.time, *self.details.get("said_again", ())]
        return times if self.last_said in times else [*times, self.last_said]

    def held_at(self, time: float) -> bool:
        return self.time <= time and (self.valid_until is None or time < self.valid_until)

    def may_replace(self, old: Memory) -> bool:
        """Return whether it has the authority to end `old` without a review."""
        if self.origin is not Origin.USER:
            return self.origin is old.origin and not (old.pinned or old.shared)
        if not self.unconfirmed or old.status is Status.CANDIDATE:
            return True
        if old.pinned or old.enforced or self.scripted:
            return False
        # A model's choice among the user's words does not outweigh what the user saved or confirmed.
        vouched_for = old.origin is Origin.USER and not old.unconfirmed
        return self.details["caught_by"] == CaughtBy.DETECTOR or not vouched_for

    @property
    def curator_title(self) -> str:
        """The title, if the curator worded it. It must never pass for the user's words."""
        return self.title if self.details.get("curated") and self._has_own_title else ""

    @property
    def full_text(self) -> str:
        """The text, with its title where that adds something."""
        if self.curator_title:
            return f"{self.text}\nCurator: {self.title}"
        return f"{self.title}\n{self.text}" if self._has_own_title else self.text

    @property
    def _has_own_title(self) -> bool:
        title = self.title.rstrip("…")  # If it was made from the text, its spacing was evened.
        return not (self.text.startswith(title) or " ".join(self.text[:1_200].split()).startswith(title))

    @property
    def current_text(self) -> str:
        """The text, with today's names for the files and symbols that were renamed after it was said."""
        names = self.details.get("renamed")
        if not names or not isinstance(names, dict):
            return self.text
        cited = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(rf"(?<![\w/-])(?:{cited})(?![\w-])", lambda old: str(names[old.group()]), self.text)

    def to_json(self) -> Json:
        row = {name: getattr(self, name) for name in _JSON_ORDER}
        row |= {name: iso(row[name]) for name in TIME_FIELDS if row[name] is not None}
        row |= {name: list(row[name]) for name in LIST_FIELDS}
        if self.score is None:
            del row["score"], row["found_by"]
        return row

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Memory:
        """Read what `to_json` wrote. Keys from a later version are ignored."""
        known = {name: row[name] for name in _JSON_ORDER if row.get(name) is not None}
        known |= {name: datetime.fromisoformat(known[name]).timestamp() for name in TIME_FIELDS & set(known)}
        known |= {name: tuple(known[name]) for name in LIST_FIELDS & set(known)}
        for name, enum in (("kind", Kind), ("origin", Origin), ("status", Status)):
            if name in known:
                known[name] = enum(known[name])
        return cls(**known)


TIME_FIELDS = frozenset({"time", "valid_until", "recorded_at", "retired_at", "repeated_at", "used_at"})
LIST_FIELDS = frozenset({"tags", "files", "sources", "replaces", "found_by"})
_JSON_ORDER = tuple(dict.fromkeys(["id", "uid", "kind", "title", *(f.name for f in fields(Memory))]))


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Which memories a listing or a search may return. An empty tuple sets no condition."""

    projects: tuple[str | None, ...] = ()  # Project ids; None stands for the global memories.
    kinds: tuple[Kind, ...] = ()
    statuses: tuple[Status, ...] = (Status.ACTIVE,)
    origins: tuple[Origin, ...] = ()
    tag: str | None = None
    file: str | None = None  # That file, or anything in that folder.
    agent: str | None = None
    session: str | None = None
    since: float | None = None
    until: float | None = None
    as_of: float | None = None  # What held at that time, even if it was replaced later.
    in_instruction_file: bool | None = None  # Only for listings of the local store.
    without_ids: tuple[int, ...] = ()  # Likewise.


class Action(StrEnum):
    """What a tool call did, whatever its agent calls the tool."""

    READ = "read"
    SEARCH = "search"
    EDIT = "edit"
    RUN = "run"
    PLAN = "plan"  # It changed the agent's to-do list.
    OTHER = "other"


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolCall:
    name: str
    action: Action = Action.OTHER
    call_id: str = ""  # The agent's own id, where it has one.
    command: str = ""  # The shell command, the search pattern, or a short form of other input.
    files: tuple[str, ...] = ()  # As the agent gave them; ingest makes them relative to the root.
    diff: str = ""  # For an edit: lines that start with "+", "-", " " or "@@".
    created: bool = False  # The edit made a new file.
    exit_code: int | None = None
    failed: bool | None = None  # None where the agent does not say.
    rejected: bool = False  # The user refused the call.


class EventKind(StrEnum):
    PROMPT = "prompt"  # A human's words, and nothing else.
    TOOL = "tool"  # A finished call; `text` is its output.
    REPLY = "reply"  # The agent's final message of a turn.
    INTERRUPT = "interrupt"
    START = "start"
    COMPACT = "compact"
    END = "end"
    COMMIT = "commit"
    FILE = "file"


class Channel(StrEnum):
    HOOK = "hook"
    TRANSCRIPT = "transcript"
    GIT = "git"
    FILES = "files"


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One fact as captured. Until it is stored, its `id` is 0.

    `key` is the same each time one channel reports this fact, so a replay is stored once. Across
    channels, ingest pairs events of one session by their call id, or else by their command or text.
    """

    key: str
    kind: EventKind
    channel: Channel
    time: float
    text: str = ""
    agent: str | None = None
    session: str | None = None
    cwd: str = ""  # Ingest finds the project from this, unless `project_id` is set.
    tool: ToolCall | None = None
    branch: str = ""
    subagent: str = ""  # Its id, if a subagent of `session` did this.
    headless: bool = False  # A script may have sent the prompt.
    past: bool = False  # Read from history that predates sayonce.
    details: EventDetails = field(default_factory=EventDetails)
    id: int = 0
    project_id: str | None = None

    @property
    def is_users_word(self) -> bool:
        """Of a prompt: whether the user typed it, and has not rolled it back."""
        return not (self.details.get("generated") or self.details.get("rolled_back"))


class Moment(StrEnum):
    """The points in a session at which an agent can be told something."""

    START = "start"
    RESUME = "resume"
    AFTER_COMPACTION = "after_compaction"
    SUBAGENT_START = "subagent_start"
    PROMPT = "prompt"
    BEFORE_TOOL = "before_tool"
    AFTER_TOOL = "after_tool"
    TURN_END = "turn_end"  # An answer here makes the turn go on.


@dataclass(frozen=True, slots=True, kw_only=True)
class HookCall:
    """One hook payload, in our terms."""

    agent: str
    session: str
    cwd: str
    events: tuple[Event, ...] = ()
    moment: Moment | None = None  # None where nothing we say would reach the model.
    tool: ToolCall | None = None  # The call about to run, or just run.
    subagent: str = ""
    can_remind: bool = True  # False where a BEFORE_TOOL answer can only deny; AFTER_TOOL then reminds.
    can_ask: bool = False  # The user can be asked whether the call may run.
    shows_notices: bool = True  # False where no person would see one.
    project: Project | None = field(default=None, compare=False)  # Otherwise it is found from `cwd`.
    may_drop_briefing: bool = False  # The first prompt must then bring it again.


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """What a hook hands back. Each part may be empty."""

    context: str = ""  # For the model.
    notice: str = ""  # One line for the user.
    denial: str = ""  # The reason to refuse a tool call.
    question: str = ""  # Put to the user in place of that refusal, where the client can ask.


@dataclass(frozen=True, slots=True, kw_only=True)
class Caller:
    """Who asks for a change. Only the user has the user's authority."""

    agent: str | None = None  # None for the user.
    session: str | None = None

    @property
    def origin(self) -> Origin:
        return Origin.AGENT if self.agent else Origin.USER


@dataclass(frozen=True, slots=True, kw_only=True)
class Project:
    id: str
    name: str
    root: str | None = None  # Where it was last seen; None if it came only by import.
    parent_id: str | None = None  # A submodule also reads its parent's memories.
    excluded: bool = False
    used_at: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Session:
    agent: str
    name: str  # The agent's own id.
    project_id: str | None
    started_at: float
    last_at: float
    branch: str = ""


class ReviewKind(StrEnum):
    CANDIDATE = "candidate"
    QUARANTINED = "quarantined"
    CONFLICT = "conflict"  # With `other_id`, the older memory.
    PROPOSAL = "proposal"  # An agent wants to replace the memory by `other_id`, or to retire it.
    STALE = "stale"
    REPEATED = "repeated"  # Still being corrected, although it was delivered.
    UNUSED = "unused"


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    """A question about a memory that only a person can settle."""

    kind: ReviewKind
    memory_id: int
    other_id: int | None = None
    evidence: str = ""
    raised_at: float = 0.0
    settled_at: float | None = None
    action: str | None = None
    reason: str | None = None
    disagree: bool = False  # Of a conflict: the two are not merely too alike to tell.

    @property
    def key(self) -> str:
        """A short name, by which a ruling says which question it answers."""
        return digest(self.kind, self.memory_id, self.other_id, self.raised_at)[:8]


@dataclass(frozen=True, slots=True, kw_only=True)
class Delivery:
    """A memory put in front of an agent."""

    memory_id: int
    project_id: str | None
    session: str
    time: float
    # One of briefing, prompt, cue, denial, ask, fix, news, question and fetch. For a step left out:
    # held (at the call that it must precede), step (at the turn's end) or skipped (at the next prompt).
    reason: str
    tokens: int
    trigger: str = ""  # The command or file that called it up.
    outcome: str | None = None
    id: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Traces:
    """What `forget` blanked, as digests. The last three lists hold marks of passages (`blanking.mark_of`)."""

    sessions: list[str]  # Where the memory was said or delivered.
    spares_user: bool  # Someone else forgot it, so it stops none of the user's prompts or commits.
    emptied: list[str]  # The fingerprints of events that were its raw form.
    at_source: list[str]  # Stopped in all that those sessions held by then.
    in_sessions: list[str]  # Stopped in the agent's work in those sessions.
    anywhere: list[str]  # Stopped in all that the project held by then.


@dataclass(frozen=True, slots=True, kw_only=True)
class Tombstone:
    """Keeps a rescan or a sync from bringing a forgotten memory back. Holds no text."""

    uid: str
    project_id: str | None
    text_digest: str
    ref_digest: str | None
    time: float
    traces: Traces | None = None  # Without them, it stops sentences that have its `text_digest`.


@dataclass(frozen=True, slots=True)
class Completion:
    """A language model's answer, and what it cost."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    cut_short: bool = False  # It reached the limit of tokens, which its reasoning counts against too.


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
