"""One stream of memories between this store and a server, and what the two last agreed on."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sayonce.client import Connection
from sayonce.errors import UnavailableError
from sayonce.links import Link
from sayonce.memory.context import LocalContext
from sayonce.model import STANDING, Kind, Memory, Origin, Status
from sayonce.strings import digest, text_digest
from sayonce.sync.wire import Mark, SharedText

Answer = TypeVar("Answer", bound=BaseModel)
_TIMEOUT = 30.0
# By role, in the order of syncing: the user's own machines first, since they know what was taken back.
_KINDS = {
    "summaries": (*STANDING, Kind.FIX, Kind.NOTE, Kind.SESSION_SUMMARY),
    "global": (*STANDING, Kind.NOTE),
    "shared": (*STANDING, Kind.FIX, Kind.NOTE),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Base:
    """A memory as it was at the last exchange. Comparing with it tells which side changed what.

    It holds digests, no text. The default stands for one that may or may not have reached the server.
    """

    words: str = ""
    text: str = ""
    here: str = Status.ACTIVE  # Its status on this machine,
    there: str = Status.ACTIVE  # and on the server, which differs where the user has the last word.
    forgotten: bool = False  # On the server.
    withdrawn: bool = False
    again: bool = False  # It was withdrawn, and may have been shared once more.
    objected_at: float = 0.0  # The latest objection that was put to the user.
    marks: dict[Mark, bool] = field(default_factory=dict)

    @property
    def is_gone(self) -> bool:
        return self.forgotten or self.withdrawn


class Channel:
    def __init__(self, ctx: LocalContext, link: Link, role: str, project_id: str | None) -> None:
        self.ctx = ctx
        self.link = link
        self.project_id = project_id
        self.personal = role != "shared"
        self.kinds = _KINDS[role]
        self.path = f"/sync/{link.spaces.get(role)}"
        self.key = f"sync:{digest(self.path, project_id and link.project_id)[:16]}:"
        self._state = ctx.store.state

    def cursor(self, name: str) -> int:
        return int(self._state.get(self.key + name, 0))

    def advance(self, name: str, position: int) -> None:
        self._state.set(self.key + name, position)

    def base(self, uid: str) -> Base | None:
        stored = self._state.get(f"{self.key}base:{uid}")
        return None if stored is None else Base(**stored)

    def agree(self, uid: str, base: Base) -> None:
        self._state.set(f"{self.key}base:{uid}", asdict(base))

    def covers(self, memory: Memory) -> bool:
        """Return whether it is this channel's concern. A team keeps what was made global after it got it."""
        if self.personal:
            return memory.project_id == self.project_id and memory.kind in self.kinds
        return memory.project_id in (self.project_id, None)

    def starts_with(self, memory: Memory) -> bool:
        """Return whether a personal channel takes it on. What each machine derives or reads itself stays."""
        is_read = memory.instruction_file or (memory.is_kept_by("claude-code") and memory.project_id)
        is_captured = memory.kind is Kind.NOTE and memory.origin in (Origin.TOOL, Origin.GIT)
        return memory.status is Status.ACTIVE and not (is_read or is_captured or "anchor" in memory.details)

    def is_mine(self, memory: Memory) -> bool:
        return memory.origin is not Origin.TEAM or memory.author == self.link.member

    def seen(self, memory: Memory, base: Base) -> Base:
        """The base, with this memory's words."""
        words = SharedText.of(memory, personal=self.personal).fingerprint()
        return replace(base, words=words, text=text_digest(memory.text))

    def start_over(self) -> None:
        """Offer everything again and read everything again, which mends a server restored from a backup."""
        with self.ctx.store.write():
            for uid, stored in self._state.under(f"{self.key}base:").items():
                memory, old = self.ctx.store.memories.by_uid(uid), Base(**stored)
                if memory is None:
                    self.agree(uid, Base(text=old.text))
                elif memory.origin is not Origin.TEAM:
                    # A mark is sent again, and so is its lifting if that has yet to go.
                    marks = {name: was and not getattr(memory, name) for name, was in old.marks.items()}
                    # A share is not, since another machine may have taken it back.
                    marks["shared"] = memory.shared or memory.details.get("unshared", False)
                    base = Base(text=old.text, forgotten=old.forgotten, again=old.withdrawn, marks=marks)
                    self.agree(uid, replace(base, objected_at=old.objected_at))
            self.advance("pushed", 0)
            self.advance("pulled", 0)


def channels_of(ctx: LocalContext, link: Link) -> Iterator[Channel]:
    """Return a link's channels, or none while its project is excluded."""
    project = ctx.store.projects.get(link.project_id)
    if project and not project.excluded:
        for role in (role for role in _KINDS if role in link.spaces):
            yield Channel(ctx, link, role, None if role == "global" else project.id)


def connect(link: Link) -> Connection:
    return Connection(link.url, link.token, timeout=_TIMEOUT, allow_http=link.allow_http)


def understood(shape: type[Answer], answer: Any) -> Answer:
    try:
        return shape.model_validate(answer)
    except ValidationError as error:
        raise UnavailableError(
            "The server's answer was not understood. Check its URL, and upgrade sayonce here and there."
        ) from error
