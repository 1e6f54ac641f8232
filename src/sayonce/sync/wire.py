"""What travels between a machine and the team's server, and how it becomes a memory at either end."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal, cast

from pydantic import BaseModel, Field

from sayonce.details import Details, without
from sayonce.language.injection import find_injection
from sayonce.memory import ingest
from sayonce.memory.context import Context
from sayonce.memory.ingest import transitions
from sayonce.memory.ingest.sanitise import MAX_FILES
from sayonce.model import Json, Kind, Memory, Origin
from sayonce.strings import digest

BATCH = 200
BATCH_CHARACTERS = 300_000  # With one more memory of the greatest length, still within a request's limit.
_AUTHORITY = ("caught_by", "confirmed", "headless")
_PERSONAL_DETAILS = (*_AUTHORITY, "accepted", "branch", "stopped", "talk", "todos", "in_hand", "tried")
MARKS: tuple[Mark, ...] = ("pinned", "enforced", "shared")

Time = Annotated[float, Field(ge=0, le=1e11)]
Uid = Annotated[str, Field(min_length=1, max_length=200)]
SharedStatus = Literal["active", "superseded"]
Mark = Literal["pinned", "enforced", "shared"]


class SharedText(BaseModel):
    """What the author said. Sources and use stay on each machine."""

    text: str
    title: str = ""
    kind: Kind = Kind.NOTE
    origin: Origin = Origin.USER
    time: Time = 0.0
    tags: list[str] = []
    files: list[str] = []
    ref: str | None = None
    session: str | None = None
    agent: str | None = None
    replaces: list[Uid] = Field([], max_length=1_000)
    details: Json = {}

    @classmethod
    def of(cls, memory: Memory, *, personal: bool) -> SharedText:
        return cls(
            text=memory.text,
            title=memory.title,
            kind=memory.kind,
            origin=Origin(memory.details.get("said_by", memory.origin)),
            time=min(max(memory.time, 0.0), 1e11),
            tags=list(memory.tags),
            files=[file for file in memory.files if _is_inside(file)],
            ref=memory.ref,
            session=memory.session if personal else None,
            agent=memory.agent if personal else None,
            replaces=[uid for uid in memory.replaces[-1_000:] if 0 < len(uid) <= 200],
            details=dict(_details(memory.details, personal=personal)),
        )

    def fingerprint(self) -> str:
        return digest(self.model_dump_json())

    def draft(self, uid: str, project_id: str | None, author: str, *, personal: bool) -> Memory:
        """Return it as a teammate's memory, whatever origin it claims."""
        return Memory(
            uid=uid,
            project_id=project_id,
            origin=Origin.TEAM,
            author=author,
            text=self.text,
            title=self.title,
            kind=self.kind,
            time=self.time,
            tags=tuple(self.tags),
            # Ingest scans only words and tags.
            files=tuple(
                file for file in self.files[:MAX_FILES] if _is_inside(file) and not find_injection(file)
            ),
            ref=self.ref if self.ref and not find_injection(self.ref) else None,
            session=self.session if personal else None,
            agent=self.agent if personal else None,
            replaces=tuple(self.replaces),
            details=_details(self.details, personal=personal) | {"said_by": self.origin.value},
        )


class PushedChange(BaseModel):
    """Only the parts that this machine changed, so that changes to different parts never collide."""

    uid: Uid
    words: SharedText | None = None
    edited_from: str = ""  # The digest of the text that the new words were made from.
    status: SharedStatus | None = None
    valid_until: Time | None = None
    forgotten: bool = False
    withdrawn: bool = False  # Its author takes it back, and keeps it.
    again: bool = False  # Its author knows that it was taken back, and shares it once more.
    marks: dict[Mark, bool] = {}  # Only to a personal space.


class Push(BaseModel):
    changes: list[PushedChange] = Field(max_length=BATCH)


class Pushed(BaseModel):
    refused: dict[str, str]  # The reason, by uid.
    protocol: Literal[2]  # An earlier server would pass over a withdrawal in silence.


class Record(BaseModel):
    """A memory as the server has it now. It has no words once it is forgotten or withdrawn."""

    uid: Uid
    changed_by: str
    author: str = ""
    words: SharedText | None = None
    status: SharedStatus = "active"
    valid_until: Time | None = None
    withdrawn: bool = False
    pending: bool = False  # It would replace another member's memory, and they have yet to answer.
    objections: dict[str, Time] = {}  # For its author: who asked them to end it, and when.
    marks: dict[Mark, bool] = {}

    @property
    def state(self) -> str:
        return "candidate" if self.pending else self.status


class Page(BaseModel):
    records: list[Record]
    cursor: int
    more: bool


class Join(BaseModel):
    """A project's git identity."""

    name: str = Field(min_length=1, max_length=200)
    remotes: list[Annotated[str, Field(max_length=500)]] = Field([], max_length=20)
    roots: list[Annotated[str, Field(max_length=100)]] = Field([], max_length=20)
    personal: bool = False
    dry_run: bool = False


class Joined(BaseModel):
    member: str
    read_only: bool
    project: str
    spaces: dict[
        str, str
    ]  # By role: "shared", and in personal mode "summaries" (this project's) and "global".


def reword(ctx: Context, known: Memory, draft: Memory) -> Memory:
    """Give a stored memory new words, which are redacted and scanned like any others."""
    fresh = ingest.admit(replace(draft, origin=known.origin), ctx.config.privacy.patterns, ctx.now())
    known = replace(known, replaces=tuple(dict.fromkeys([*known.replaces, *fresh.replaces])))
    if _wording(fresh) == _wording(known):
        if known.unconfirmed and fresh.details.get("confirmed"):
            known = replace(known, details=known.details | {"confirmed": True})
        return transitions.rewrite(ctx, known)  # A person's ruling on these words holds.
    if known.origin is not Origin.TEAM:
        fresh.details.pop("said_by", None)
    reworded = replace(
        known,
        **{name: getattr(fresh, name) for name in ("text", "title", "kind", "time", "tags", "files")},
        details=without(known.details, "reading", "paths") | fresh.details,
    )
    return transitions.rescan(ctx, transitions.rewrite(ctx, reworded))


def revive(ctx: Context, known: Memory) -> Memory:
    """Put a memory back in force. History is not scanned on arrival, so it is now."""
    return transitions.rescan(ctx, transitions.activate(ctx, known))


def _wording(memory: Memory) -> tuple[object, ...]:
    return memory.full_text, memory.tags, memory.kind, memory.paths, memory.details.get("reading")


def _details(details: Mapping[str, object], *, personal: bool) -> Details:
    """Keep the keys that may travel. Others may quote a prompt, or would reach an agent unscanned."""
    kept = {key: details[key] for key in _PERSONAL_DETAILS if personal and key in details}
    kept |= {key: str(details[key]) for key in ("reading", "cure") if details.get(key)}
    if isinstance(globs := details.get("paths"), list):
        kept["paths"] = list(map(str, globs[:MAX_FILES]))
    return cast(Details, kept | {flag: True for flag in ("curated", "vague") if details.get(flag)})


def _is_inside(file: str) -> bool:
    path = file.replace("\\", "/")
    return not (path.startswith("/") or ".." in path.split("/") or file[1:2] == ":")
