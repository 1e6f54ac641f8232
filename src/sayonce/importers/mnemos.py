"""mnemos's database and its export, whose keys differ from the columns only in their case."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from sayonce.importers.entries import Draft, Entry, LeftOut
from sayonce.importers.fields import Fields, Tables, folded, leave_out
from sayonce.memory.maintenance.skill_text import Skill
from sayonce.model import Kind, Memory, Status
from sayonce.strings import digest

NAME = "mnemos"
WORDS = {"observations": ("content",), "skills": ("name",), "sessions": ("id",)}  # What each table has.

_KINDS = {
    "architecture": Kind.DECISION,
    "bugfix": Kind.FIX,
    "convention": Kind.RULE,
    "correction": Kind.FEEDBACK,
    "decision": Kind.DECISION,
    "episodic": Kind.OBSERVATION,
    "preference": Kind.RULE,
}
_CORRECTION = re.compile(
    r"\*\*Tried:\*\*\s(?>(?P<tried>.*?)\n\*\*Wrong because:\*\*\s)(?P<wrong_because>.*?)\n"
    r"\*\*Fix:\*\*\s(?P<fix>.*)",
    re.DOTALL,
)
_LONGEST_CORRECTION = 20_000
_LABELS = {"fix": "Fix", "tried": "Tried", "wrong_because": "Wrong because", "trigger_context": "When"}


class MnemosReader:
    def __init__(self, tables: Tables, now: float) -> None:
        self._tables = tables
        self._now = now
        self._invalid = {row.key("id") for row in tables.each("observations") if row.get("invalidated_at")}
        self._replaced: dict[str, list[str]] = defaultdict(list)
        for link in tables.each("observation_links"):
            if link.key("link_type") == "supersedes":
                self._replaced[link.key("source_id")].append(link.key("target_id"))
        self._touched: dict[str, dict[str, None]] = defaultdict(dict)
        for touch in tables.each("file_touches"):
            self._touched[touch.key("session_id")][touch.key("path")] = None
        self._cues: dict[str, list[str]] = defaultdict(list)
        for cue in tables.each("observation_cues"):
            self._cues[cue.key("observation_id")].append(cue.key("cue"))

    def __iter__(self) -> Iterator[Entry[Draft]]:
        yield from self._tables.drafts(
            {
                "observations": self._observation,
                "sessions": self._session,
                "skills": _skill,
                "rumination_candidates": leave_out("its queue of reviews, which `dream` draws up afresh"),
            }
        )

    def _observation(self, row: Fields) -> Draft:
        kind = folded(row.text("obs_type", "type"))
        if kind == "dream":
            raise LeftOut("its housekeeping journal")
        text = _correction(row) if kind == "correction" else row.text("content", "title")
        rating = row.number("importance")
        # An export has no links, but names the rows that this one was derived from.
        derived = [parent for parent in row.strings("derived_from") if parent in self._invalid]
        replaced = dict.fromkeys([*self._replaced.get(row.key("id"), ()), *derived])
        memory = Memory(
            kind=_KINDS.get(kind, Kind.NOTE),
            title=row.text("title"),
            text=f"{text}\nWhy: {row.text('rationale')}" if row.text("rationale") else text,
            tags=(*row.strings("tags"), *self._cues.get(row.key("id"), ())),
            session=row.text("session_id") or None,
            time=row.time("valid_from", "created_at") or 0.0,
            used_at=row.time("last_accessed_at"),
            replaces=tuple(digest(NAME, old) for old in replaced),
            details={"signal": rating / 10} if rating else {},
        )
        return _placed(self._with_status(memory, row), row, row.text("project"))

    def _with_status(self, memory: Memory, row: Fields) -> Memory:
        retired = row.time("invalidated_at")
        if row.text("trust_tier") == "raw" and not retired:
            details = memory.details | {"suspicion": "was quarantined in mnemos"}
            return replace(memory, status=Status.QUARANTINED, details=details)
        until = min(filter(None, [row.time("valid_until"), row.time("expires_at"), retired]), default=None)
        if until and (retired or until <= self._now):
            return replace(memory, status=Status.SUPERSEDED, valid_until=until, retired_at=retired)
        return replace(memory, valid_until=until)

    def _session(self, row: Fields) -> Draft:
        parts = {name.capitalize(): row.text(name) for name in ("goal", "summary", "reflection")}
        if any(parts.values()) and row.text("status") != "ok":
            parts["Outcome"] = row.text("status")
        memory = Memory(
            kind=Kind.SESSION_SUMMARY,
            title=row.text("goal"),
            text="\n".join(f"{label}: {part}" for label, part in parts.items() if part),
            tags=row.strings("outcome_tags"),
            files=tuple(self._touched.get(row.key("id"), ())),
            session=row.text("id"),
            time=row.time("ended_at", "started_at") or 0.0,
        )
        return _placed(memory, row, row.text("project"))


def _correction(row: Fields) -> str:
    """Return a correction with its fix first, since a briefing may have room for one line."""
    content = row.text("content", "title")
    if len(content) > _LONGEST_CORRECTION or not (found := _CORRECTION.fullmatch(content)):
        return content
    parts = Fields(row.mapping("structured") | found.groupdict())
    return "\n".join(f"{label}: {parts.text(name)}" for name, label in _LABELS.items() if parts.text(name))


def _skill(row: Fields) -> Draft:
    tags = row.strings("tags")
    skill = Skill(name="", when=row.text("description"), avoid=row.text("pitfalls"), do=row.text("procedure"))
    memory = Memory(
        kind=Kind.SKILL,
        title=row.text("name"),
        text=skill.text,
        tags=tuple(tag for tag in tags if not tag.startswith(("project:", "promoted-origin:"))),
        time=row.time("updated_at", "created_at") or 0.0,
    )
    return _placed(memory, row, next((t.partition(":")[2] for t in tags if t.startswith("project:")), ""))


def _placed(memory: Memory, row: Fields, project: str) -> Draft:
    ref, agent = row.required("id"), row.text("agent_id")
    agent = "" if agent == "default" else agent
    memory = replace(memory, uid=digest(NAME, ref), ref=ref, project=project or None, agent=agent or None)
    return Draft(memory, is_global=not project)
