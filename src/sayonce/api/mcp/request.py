"""Who calls a tool, and how the answers to all tools are laid out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sayonce.errors import SayonceError
from sayonce.memory.context import Context
from sayonce.memory.delivery import render
from sayonce.memory.queries import browse
from sayonce.model import Caller, Delivery, Event, Kind, Memory, Origin, Project, Status
from sayonce.strings import one_line, tokens

MAX_RESULTS = 100
_FETCH_TOKENS = 20_000  # Claude Code refuses a result of more than 25,000.
_MEMORY_BYTES = 3 * _FETCH_TOKENS
_RAW_CHARACTERS = 6_000


@dataclass(frozen=True, slots=True)
class ToolRequest:
    ctx: Context
    caller: Caller
    project: Project | None  # None where the client has no folder and named none: all projects.
    everywhere: tuple[str | None, ...] = ()  # The scope of all projects, where some are hidden.
    check: Callable[[list[int]], None] = lambda ids: None  # Refuses the request, given the memories it names.
    checkout: Path | None = None  # The root of the worktree that the client is in.

    @property
    def scope(self) -> tuple[str | None, ...]:
        return self.ctx.projects.scope(self.project) if self.project else self.everywhere

    def one_project(self) -> Project:
        if self.project is None:
            names = self.ctx.store.projects.names()[:30]
            raise SayonceError(f"Give `project`, one of: {', '.join(names) or '(there is none yet)'}.")
        return self.project

    def index(self, memories: Iterable[Memory], anchor: Memory | None = None) -> list[str]:
        """One short line each, with what it would cost to fetch."""
        lines = []
        for memory in memories:
            self.ctx.events.log_listing(memory.id, self.ctx.now())
            whole = render.flat(memory.full_text, 200 if memory.standing else 90)
            cost = f" (~{tokens(memory.full_text)} tokens)" if whole.endswith("…") else ""
            here = "> " if anchor and memory.id == anchor.id else ""
            lines.append(f"{here}{self._label(memory)}: {render.only_for(memory)}{whole}{cost}")
        return lines

    def full_texts(self, memories: Sequence[Memory], *, raw: bool) -> list[str]:
        """Full text, sources and history, for as many as fit. Counts as use."""
        ctx, lines = self.ctx, list[str]()
        given: list[Delivery] = []
        for memory in memories:
            text = "\n".join(self._full_text(memory, raw=raw))
            if len(data := text.encode()) > _MEMORY_BYTES:
                head = data[:_MEMORY_BYTES].decode("utf-8", "ignore")
                text = f"{head}\nCut here. `sayonce show {memory.id}` prints all of it."
            if given and tokens("\n".join([*lines, text])) > _FETCH_TOKENS:
                lines.append(
                    f"No room for {', '.join(f'#{m.id}' for m in memories[len(given) :])}. Ask again."
                )
                break
            lines.append(text + "\n")
            ctx.events.log_listing(memory.id, ctx.now())
            session, project_id = self.caller.session or "", self.project.id if self.project else None
            given.append(
                Delivery(
                    memory_id=memory.id,
                    project_id=project_id,
                    session=session,
                    time=ctx.now(),
                    reason="fetch",
                    tokens=tokens(text),
                )
            )
        ctx.events.log_deliveries(given)
        return lines

    def _label(self, memory: Memory) -> str:
        is_note = memory.origin is Origin.TEAM or (
            memory.origin is Origin.AGENT and memory.kind is not Kind.SESSION_SUMMARY
        )
        notes = [
            memory.kind,
            render.source(memory) if memory.standing or is_note or memory.is_kept_by(memory.agent) else "",
            render.byline(memory),
            "" if memory.status is Status.ACTIVE else memory.status,
            "possibly stale" if memory.stale else "",
            "" if self.project else memory.project or "",
            render.day(memory.last_said, self.ctx.now()),
        ]
        return f"#{memory.id} {', '.join(filter(None, notes))}"

    def _full_text(self, memory: Memory, *, raw: bool) -> list[str]:
        if memory.status is Status.QUARANTINED:
            return [f"#{memory.id} is quarantined until the user has reviewed it."]
        events = browse.sources(self.ctx, memory)
        facts = {
            "Files": ", ".join(memory.files[:20]),
            "Only for": ", ".join(memory.paths),
            "Tags": ", ".join(memory.tags),
            "Ref": memory.ref,
            "Tried": memory.details.get("tried"),
            "An agent read it as": memory.details.get("reading"),
            "Said": memory.repeats and f"{memory.repeats + 1} times",
            "Possibly stale": memory.stale,
            "Ended": memory.details.get("retired"),
            "From": memory.session and f"{memory.agent or 'session'} {memory.session[:8]}",
        }
        lines = [
            self._label(memory),
            memory.full_text,
            *(f"{name}: {fact}" for name, fact in facts.items() if fact),
        ]
        if versions := [v for v in browse.history(self.ctx, memory) if v.status is not Status.QUARANTINED]:
            lines += ["Other versions:", *self.index(versions)]
        if raw:
            lines += [_raw(event) for event in events]
        elif any(event.tool and event.text for event in events):
            lines.append("`raw` adds the captured tool output.")
        return lines


def _raw(event: Event) -> str:
    call = event.tool
    heading = f"{call.name} {call.command or ' '.join(call.files)}" if call else event.kind
    text = event.text or (call.diff if call else "")
    if len(text) > _RAW_CHARACTERS:
        text = f"{text[: _RAW_CHARACTERS // 2]}\n[…]\n{text[-_RAW_CHARACTERS // 2 :]}"
    return f"--- {one_line(heading, 300)}\n{text}"
