"""mnemonic's database and its export. It has no projects, except on the facts of later builds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from sayonce.importers.entries import Draft, Entry, LeftOut
from sayonce.importers.fields import Fields, Tables, folded, leave_out
from sayonce.model import Kind, Memory, Status
from sayonce.strings import digest

NAME = "mnemonic"

_KINDS = {folded(kind): kind for kind in (Kind.DECISION, Kind.FEEDBACK, Kind.SECURITY, Kind.SESSION_SUMMARY)}
_GENERIC_TITLES = ("User correction", "Conversation decision")
_FILE_CHANGE = re.compile(r"(?:File created|File deleted|Dependency changed): (.+)")


def memory_of(row: Fields) -> Draft:
    title, text = row.text("title"), row.text("content", "title")
    importance = row.number("importance")
    memory = _identified(
        row,
        Memory(
            kind=_KINDS.get(folded(row.text("memory_type")), Kind.NOTE),
            title="" if title in _GENERIC_TITLES else title,
            text=text,
            tags=row.strings("tags", separator=","),
            session=row.text("session_id") or None,
            time=row.time("timestamp", "created_at") or 0.0,
            used_at=row.time("last_accessed_at"),
            details={"signal": round(importance, 2)} if importance else {},
        ),
    )
    # It files commits and changed manifests as decisions, which here would stand for ever.
    source, commit = row.strings("source"), Fields(row.mapping("metadata"))
    if source == ("GitWatcher",):
        ref = commit.text("commit_id") or memory.ref
        memory = replace(memory, kind=Kind.COMMIT, title=title.partition("\n")[0], ref=ref)
    elif source == ("FileWatcher",):
        memory = replace(memory, kind=Kind.OBSERVATION, files=tuple(_FILE_CHANGE.findall(text)))
    return Draft(memory)


class MnemonicReader:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._replaced: dict[str, list[str]] = defaultdict(list)  # By the id of what replaced them.
        for table in ("memories", "conclusions"):
            for row in tables.each(table):
                if row.key("superseded_by"):
                    self._replaced[row.key("superseded_by")].append(digest(NAME, row.key("id")))
        self._replacers = {
            row.key("id"): row
            for table in ("memories", "conclusions")
            if self._replaced
            for row in tables.each(table)
            if row.key("id") in self._replaced
        }
        self._slots = {row.key("id"): row for row in tables.each("fact_slots")}
        values = sorted(tables.each("fact_values"), key=lambda row: row.key("valid_from_ms").zfill(20))
        self._copied_facts = {row.key("legacy_fact_id") for row in values}
        self._next_value: dict[str, Fields] = {}
        latest: dict[str, str] = {}
        for row in values:
            if row.key("status") == "active":
                if earlier := latest.get(row.key("slot_id")):
                    self._next_value[earlier] = row
                    self._replaced[row.key("id")].append(digest(NAME, earlier))
                latest[row.key("slot_id")] = row.key("id")

    def __iter__(self) -> Iterator[Entry[Draft]]:
        yield from self._tables.drafts(
            {
                "memories": lambda row: self._with_history(row, memory_of(row).memory),
                "conclusions": self._conclusion,
                "facts": self._fact,
                "fact_values": self._fact_value,
                "followups": _followup,
                "edges": leave_out("edges of its graph, which is built again from the text"),
            }
        )

    def _with_history(self, row: Fields, memory: Memory) -> Draft:
        memory = replace(memory, replaces=tuple(self._replaced.get(row.key("id"), ())))
        if row.key("superseded_by"):
            later = self._replacers.get(row.key("superseded_by"))
            ended = later.time("timestamp", "created_at") if later else None
            memory = replace(memory, status=Status.SUPERSEDED, valid_until=max(ended or 0.0, memory.time))
        return Draft(memory)

    def _conclusion(self, row: Fields) -> Draft:
        memory = Memory(
            title=row.text("subject"), text=row.text("statement"), time=row.time("created_at") or 0.0
        )
        return self._with_history(row, _identified(row, memory))

    def _fact(self, row: Fields) -> Draft | None:
        return None if row.key("id") in self._copied_facts else Draft(_stated(row, row, row.time("valid_to")))

    def _fact_value(self, row: Fields) -> Draft | None:
        if row.text("kind") == "retraction":
            return None
        if row.text("status") == "rejected":
            raise LeftOut("facts that were rejected")
        later = self._next_value.get(row.key("id"))
        slot = self._slots.get(row.key("slot_id"), Fields({}))
        memory = _stated(slot, row, later.time("valid_from") if later else None)
        if row.text("status") == "pending_review":
            memory = replace(memory, status=Status.CANDIDATE)
        return self._with_history(row, memory)


def _stated(slot: Fields, row: Fields, until: float | None) -> Memory:
    about = " ".join(filter(None, map(slot.text, ("subject", "predicate", "qualifier"))))
    memory = Memory(
        text=f"{about}: {row.text('value')}",
        project=slot.text("scope") or None,
        time=row.time("valid_from", "created_at") or 0.0,
        valid_until=until,
        status=Status.SUPERSEDED if until else Status.ACTIVE,
    )
    return _identified(row, memory)


def _followup(row: Fields) -> Draft:
    if row.text("status") != "open":
        raise LeftOut("follow-ups that are not open")
    memory = Memory(
        text=row.text("title"),
        tags=("follow-up",),
        project=row.text("project") or None,
        time=row.time("created_at") or 0.0,
    )
    return Draft(_identified(row, memory))


def _identified(row: Fields, memory: Memory) -> Memory:
    return replace(memory, uid=digest(NAME, row.required("id")), ref=row.text("id"))
