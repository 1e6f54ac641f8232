"""claude-mem's database, from schema 4 on, and the file that its export script writes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sayonce.importers.entries import Draft, Entry, LeftOut
from sayonce.importers.fields import Fields, Tables
from sayonce.language import markup
from sayonce.model import Kind, Memory, Status
from sayonce.strings import digest

NAME = "claude-mem"
EXPORTED_AS = {"sessions": "sdk_sessions", "summaries": "session_summaries", "prompts": "user_prompts"}
_SUMMARY = ("request", "completed", "learned", "investigated", "next_steps", "notes")
WORDS = {  # The fields that hold each table's text.
    "observations": ("narrative", "text", "facts", "subtitle"),
    "session_summaries": _SUMMARY,
    "user_prompts": ("prompt_text",),
    "sdk_sessions": ("content_session_id", "claude_session_id", "memory_session_id", "sdk_session_id"),
}

# Schema 17 renamed both.
_AGENTS_ID = ("content_session_id", "claude_session_id")
_OBSERVERS_ID = ("memory_session_id", "sdk_session_id")
_KINDS = {
    "bugfix": Kind.FIX,
    "decision": Kind.DECISION,
    "security_alert": Kind.SECURITY,
    "security_note": Kind.SECURITY,
}
_NOT_SAID = (
    "claude-mem-context",
    "persisted-output",
    "system-instruction",
    "system-reminder",
    "system_instruction",
    "task-notification",
)


@dataclass(frozen=True, slots=True)
class _Session:
    name: str | None = None
    project: str = ""
    agent: str | None = None


class ClaudeMemReader:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._sessions: dict[tuple[str, str], _Session] = {}
        self._with_prompts: set[_Session] = set()
        for row in tables.each("sdk_sessions"):
            platform = str(row.get("platform_source") or "claude")
            agent = "claude-code" if platform == "claude" else platform
            session = _Session(row.key(*_AGENTS_ID) or None, row.key("project"), agent)
            for by, names in (("row", ["id"]), ("agent", _AGENTS_ID), ("observer", _OBSERVERS_ID)):
                if row.key(*names):
                    self._sessions[by, row.key(*names)] = session

    def __iter__(self) -> Iterator[Entry[Draft]]:
        yield from self._tables.drafts(
            {
                "observations": self._observation,
                "session_summaries": self._summary,
                "user_prompts": self._prompt,
                "sdk_sessions": self._first_prompt,
            }
        )

    def _observation(self, row: Fields) -> Draft:
        kind, subtitle = row.text("type"), _said(row, "subtitle")
        manual = subtitle == "Manual memory"
        facts = "\n".join(f"- {markup.without(fact, _NOT_SAID)}" for fact in row.strings("facts"))
        body = _said(row, "narrative", "text")
        concepts = (concept.partition(":")[0].strip() for concept in row.strings("concepts"))
        memory = Memory(
            kind=Kind.NOTE if manual else _KINDS.get(kind, Kind.OBSERVATION),
            title=_said(row, "title"),
            text="\n".join(filter(None, [body, facts, "" if manual else subtitle])) or _said(row, "title"),
            tags=(*([] if manual else [kind]), *concepts),
            files=(*row.strings("files_modified"), *row.strings("files_read")),
        )
        if kind == "sensitive":  # Its word for what must not reach other work.
            details = memory.details | {"suspicion": "was marked sensitive in claude-mem"}
            memory = replace(memory, status=Status.QUARANTINED, details=details)
        return _placed(memory, row, self._session_of(row), _ref("", row))

    def _summary(self, row: Fields) -> Draft:
        parts = ((name.replace("_", " ").capitalize(), _said(row, name)) for name in _SUMMARY)
        memory = Memory(
            kind=Kind.SESSION_SUMMARY,
            title=_said(row, "request"),
            text="\n".join(f"{label}: {part}" for label, part in parts if part),
            files=(*row.strings("files_edited"), *row.strings("files_read")),
        )
        return _placed(memory, row, self._session_of(row), _ref("S", row))

    def _prompt(self, row: Fields) -> Draft:
        session = self._session_of(row)
        self._with_prompts.add(session)
        text = _said(row, "prompt_text")
        memory = Memory(kind=Kind.PROMPT, text="" if text == "[media prompt]" else text)
        first = row.key("prompt_number") == "1" and session.name
        return _placed(memory, row, session, f"P@{session.name}" if first else _ref("P", row))

    def _first_prompt(self, row: Fields) -> Draft | None:
        """Return the prompt in a session's row: the only copy before schema 10, and in an export."""
        session = self._session_of(row)
        if session in self._with_prompts or not row.get("user_prompt"):
            return None
        memory = Memory(kind=Kind.PROMPT, text=_said(row, "user_prompt"))
        return _placed(memory, row, session, f"P@{session.name}")

    def _session_of(self, row: Fields) -> _Session:
        keys = (
            ("row", row.key("session_db_id")),
            ("observer", row.key(*_OBSERVERS_ID)),
            ("agent", row.key(*_AGENTS_ID)),
        )
        orphan = _Session(row.key(*_AGENTS_ID, *_OBSERVERS_ID) or None)
        return next((self._sessions[key] for key in keys if key in self._sessions), orphan)


def _placed(memory: Memory, row: Fields, session: _Session, ref: str) -> Draft:
    project = row.text("merged_into_project", "project") or session.project
    if project == "observer-sessions":
        raise LeftOut("claude-mem's record of its own observer")
    return Draft(
        replace(
            memory,
            uid=digest(NAME, ref),
            ref=ref,
            project=project.partition("/")[0] or project or None,  # A worktree is "parent/worktree".
            session=session.name,
            agent=session.agent,
            time=_time(row),
        )
    )


def _ref(prefix: str, row: Fields) -> str:
    """Return the row's id with its time, which tells the rows of two machines apart."""
    return f"{prefix}{row.required('id')}@{round(_time(row) * 1000)}"


def _time(row: Fields) -> float:
    return row.time("created_at", "created_at_epoch", "started_at", "started_at_epoch") or 0.0


def _said(row: Fields, *names: str) -> str:
    return markup.without(row.text(*names), _NOT_SAID)
