"""A past session as Markdown, with what has been learned or overturned since."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from datetime import datetime
from itertools import islice

from sayonce.errors import NotFoundError, SayonceError
from sayonce.memory.context import LocalContext
from sayonce.memory.queries.browse import speaker_of
from sayonce.model import STANDING, Event, EventKind, Filter, Json, Kind, Memory, Origin, Session, Status
from sayonce.store import Store
from sayonce.strings import one_line

_LEARNED = 20
_MARKERS = {EventKind.INTERRUPT: "The user interrupted.", EventKind.COMPACT: "The context was compacted."}


def replay(ctx: LocalContext, name: str, project_id: str | None, hidden: Set[str] = frozenset()) -> Json:
    """Recount a session, named by its id, the start of one, or `last` for the project's latest."""
    session = _find(ctx.store, name, project_id, hidden)
    store = ctx.store
    project = store.projects.get(session.project_id) if session.project_id else None
    own = store.memories.find(Filter(session=session.name, statuses=()), oldest_first=True)
    given = store.memories.get_many(
        sorted({one.memory_id for one in store.deliveries.in_session(session.name)})
    )
    overturned = [
        memory
        for memory in {memory.id: memory for memory in (*own, *given)}.values()
        if memory.status is Status.SUPERSEDED
        and not (hidden and ctx.projects.is_excluded(memory.project_id))
        and (memory.valid_until or 0.0) > session.last_at
        and not memory.details.get("retired", "").startswith("merged")
    ]
    scope = ctx.projects.scope(project) if project else (None,)
    later = store.memories.find(Filter(projects=scope, kinds=(*STANDING, Kind.FIX), since=session.last_at))
    learned = [memory for memory in later if memory.session != session.name]
    facts = [session.agent, project.name if project else "", session.branch and f"branch {session.branch}"]
    sections = {
        "Conversation": _conversation(store.events.of_session(session.name), own),
        "Remembered from it": [_item(m) for m in own if m.standing and m.status is Status.ACTIVE],
        "Overturned since": [_overturned(ctx.store, memory) for memory in overturned],
        "Learned since": [_item(memory) for memory in learned[:_LEARNED]]
        + ([f"- and {len(learned) - _LEARNED} more"] if len(learned) > _LEARNED else []),
    }
    lines = [f"# Session {_escaped(session.name)}", "", _escaped(", ".join(filter(None, facts)))]
    lines[-1] += f". From {_clock(session.started_at)} to {_clock(session.last_at)}."
    for title, body in sections.items():
        lines += ["", f"## {title}", "", "\n".join(body).strip()] if body else []
    return {
        "session": session.name,
        "markdown": re.sub(r"\n{3,}", "\n\n", "\n".join(lines)) + "\n",
        "overturned": [memory.to_json() for memory in overturned],
        "learned": [memory.to_json() for memory in learned[:_LEARNED]],
    }


def _find(store: Store, name: str, project_id: str | None, hidden: Set[str]) -> Session:
    def shown(sessions: list[Session]) -> list[Session]:
        return [session for session in sessions if session.name not in hidden]

    events = store.events
    if name not in hidden and (exact := events.session(name)):
        return exact
    latest = shown(events.sessions(project_id, 20))
    found = _last(store, latest) if name == "last" else shown(events.sessions(None, 5, prefix=name))
    if len(found) == 1:
        return found[0]
    if found:
        raise SayonceError(f"Several sessions start with {name!r}: {_listed(found)}. Give more of the id.")
    cure = f"The latest here: {_listed(latest[:5])}." if latest else "None has been captured in this project."
    raise NotFoundError(f"There is no session {name!r}. {cure}")


def _last(store: Store, latest: list[Session]) -> list[Session]:
    """A window that was opened and never used does not count, unless there is nothing else."""
    used = (one for one in latest if store.events.of_session(one.name, [EventKind.PROMPT], last=1))
    return list(islice(used, 1)) or latest[:1]


def _listed(sessions: Sequence[Session]) -> str:
    return ", ".join(f"{session.name} ({_clock(session.last_at)})" for session in sessions)


def _conversation(events: Sequence[Event], memories: Sequence[Memory]) -> list[str]:
    """Where raw events have expired, the memories made from them stand in."""
    moments = [(event.time, list(_event(event))) for event in events]
    for memory in memories:
        if memory.sources or memory.standing or memory.status is not Status.ACTIVE:
            continue
        speaker = "Generated" if memory.origin is Origin.AGENT else "User"
        said = _speech(speaker, memory.time, memory.text) if memory.kind is Kind.PROMPT else [_item(memory)]
        moments.append((memory.time, said))
    return [line for _, lines in sorted(moments, key=lambda moment: moment[0]) for line in lines]


def _event(event: Event) -> Iterator[str]:
    if event.kind in (EventKind.PROMPT, EventKind.REPLY):
        yield from _speech(speaker_of(event), event.time, event.text)
    elif event.kind in _MARKERS:
        yield f"\n*{_MARKERS[event.kind]}*\n"
    elif call := event.tool:
        what = one_line(call.command or ", ".join(call.files), 200)
        result = " (refused)" if call.rejected else " (failed)" if call.failed else ""
        yield f"- {_escaped(call.name)} {_code(what)}".rstrip() + result


def _speech(speaker: str, time: float, text: str) -> list[str]:
    # Quoted line by line, so that a heading or an open code fence in it ends with it.
    return [
        "",
        f"**{speaker}**, {_clock(time)}",
        "",
        *(f"> {line}".rstrip() for line in text.splitlines()),
        "",
    ]


def _overturned(store: Store, memory: Memory) -> str:
    successors = store.memories.replacing(memory.uid)
    outcome = "".join(f"\n  - Now {_item(later).removeprefix('- ')}" for later in successors)
    return _item(memory) + (
        outcome or f"\n  - Retired: {_escaped(memory.details.get('retired', 'no reason given'))}"
    )


def _item(memory: Memory) -> str:
    words = _escaped(one_line(memory.full_text, 300))
    return f"- #{memory.id} {words} ({memory.kind}, {_clock(memory.time)[:10]})"


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return text and (f"{fence} {text} {fence}" if "`" in text else f"`{text}`")


def _escaped(text: str) -> str:
    return re.sub(r"([<\[*])", r"\\\1", " ".join(text.split()))


def _clock(time: float) -> str:
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M")
