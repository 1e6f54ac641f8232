"""Work out all that forgetting some memories destroys, blanks and leaves. Nothing is changed here.

A text is a copy because of where and when it was written, and never only because it shares a sentence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sayonce.language.blanking import Blanker, pieces, words_of
from sayonce.memory.ingest import forgotten
from sayonce.memory.ingest.forgotten import DERIVED, blanked_event, blanked_memory, is_near
from sayonce.model import STANDING, Event, EventKind, Filter, Json, Kind, Memory, Origin, Tombstone, Traces
from sayonce.store import Store, copies
from sayonce.strings import digest, text_digest

_MADE_OF_OTHERS = (Kind.SESSION_SUMMARY, Kind.SKILL)  # Their sentences belong to memories that stay.
_DISTINCTIVE_LETTERS = 10  # A shorter text, such as "go on", is blanked only where it came from.
_DISTINCTIVE_WORDS = 4
_MAX_PHRASES = 100
_NEVER = float("inf")


@dataclass(slots=True)
class Plan:
    destroyed: dict[int, Memory] = field(default_factory=dict)
    blanked: dict[int, Memory] = field(default_factory=dict)  # As they will read.
    events: dict[int, Event] = field(default_factory=dict)  # Likewise.
    remaining: dict[int, Memory] = field(default_factory=dict)  # They have its words, but are no copies.
    remaining_events: set[int] = field(default_factory=set)
    tombstones: list[Tombstone] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)  # To blank in reviews, deliveries and cursors.

    @property
    def key(self) -> str:
        """A digest that changes if other memories would be destroyed or blanked."""
        return digest(sorted(self.destroyed), sorted(self.blanked))

    def to_json(self, hidden: frozenset[str] = frozenset()) -> Json:
        """Return it without the memories of the `hidden` projects."""
        lists = {"results": self.destroyed, "blanked": self.blanked, "remaining": self.remaining}
        counts = {"events": len(self.events), "remaining_events": len(self.remaining_events)}
        rows = {
            name: [one.to_json() for one in found.values() if one.project_id not in hidden]
            for name, found in lists.items()
        }
        return rows | counts | {"plan": self.key}


def make_plan(store: Store, named: Sequence[Memory], now: float, *, by_user: bool = True) -> Plan:
    """Plan to forget these memories. Unless the user asks, the user's own words are left as they are."""
    plan = Plan(destroyed={memory.id: memory for memory in named})
    for memory in named:
        for earlier, is_wording in _history(store, memory):
            is_taken = is_wording and (by_user or earlier.origin is memory.origin)
            (plan.destroyed if is_taken else plan.remaining).setdefault(earlier.id, earlier)
    traces = [_Tracer(store, plan, memory, by_user=by_user) for memory in plan.destroyed.values()]
    plan.tombstones = [tracer.trace(now) for tracer in traces]
    for copy in list(plan.blanked.values()):
        if forgotten.is_blank(copy):
            plan.destroyed[copy.id] = store.memories.get(copy.id) or copy
            del plan.blanked[copy.id]
    for tracer in traces:
        tracer.note_remaining()
    plan.remaining = {key: one for key, one in plan.remaining.items() if key not in plan.destroyed}
    return plan


def _history(store: Store, memory: Memory) -> list[tuple[Memory, bool]]:
    """Return what it replaced, each with whether that is only an earlier wording of it."""
    found: dict[int, tuple[Memory, bool]] = {}
    words = text_digest(memory.text)
    if memory.standing:  # It may have been retired, and said again.
        for old in store.memories.find(Filter(projects=(memory.project_id,), kinds=STANDING, statuses=())):
            was_undone = old.details.get("rewords") == memory.uid and old.details.get("retired") == "undone"
            if was_undone or (old.retired_at and text_digest(old.text) == words):
                found[old.id] = old, True
    wordings = [memory, *(old for old, _ in found.values())]
    while wordings:
        newer = wordings.pop()
        for older in map(store.memories.by_uid, newer.replaces):
            if older and older.retired_at and older.id not in found:
                merged = older.details.get("retired", "").startswith("merged into")
                is_wording = merged or newer.details.get("rewords") == older.uid
                found[older.id] = older, is_wording
                if is_wording:
                    wordings.append(older)
    return list(found.values())


class _Tracer:
    """Follows one memory's words, and adds what it finds to the plan."""

    def __init__(self, store: Store, plan: Plan, memory: Memory, *, by_user: bool) -> None:
        self._store, self._plan, self._memory, self._by_user = store, plan, memory, by_user
        # A rule or a note may be looked up from any session. A captured text is often a stock phrase.
        saved = memory.kind not in DERIVED
        whole = [memory.text] if len("".join(words_of(memory.text))) >= _DISTINCTIVE_LETTERS else []
        parts = [] if memory.kind in _MADE_OF_OTHERS else pieces(memory.full_text)
        sentences = [part for part in parts if len(words_of(part)) >= _DISTINCTIVE_WORDS][:_MAX_PHRASES]
        self._saved, self._phrases = saved, [*whole, *sentences]
        self._at_source = Blanker([memory.text, *sentences], memory.text if saved else "")
        self._in_sessions = Blanker(self._phrases, memory.text if saved else "")
        self._anywhere = Blanker(whole if saved else [])
        self._verbatim = Blanker(self._phrases)
        self._sources = store.events.get_many(memory.sources)
        self._siblings = store.memories.from_events(memory.sources)
        self._since = self._sessions_reached()
        openings = self._verbatim.openings
        self._events = [e for e in copies.events_quoting(store, openings) if self._is_near(e.project_id)]
        self._memories = [m for m in copies.memories_quoting(store, openings) if self._is_near(m.project_id)]

    def trace(self, now: float) -> Tombstone:
        """Plan to blank every copy, and return the tombstone that stops the same passages."""
        memory = self._memory
        raw = [event for event in self._sources if self._may_change(event) and _is_made_of(memory, event)]
        self._plan.events |= {event.id: forgotten.emptied(event) for event in raw}
        self._blank_events()
        self._blank_memories()
        self._plan.phrases += self._phrases
        traces = Traces(
            sessions=sorted(self._since),
            emptied=self._store.events.fingerprints([event.id for event in raw]),
            at_source=sorted(self._at_source.marks) if self._saved else [],
            in_sessions=sorted(self._in_sessions.marks | self._verbatim.marks),
            anywhere=sorted(self._anywhere.marks),
            spares_user=not self._by_user,
        )
        return Tombstone(
            uid=memory.uid,
            project_id=memory.project_id,
            text_digest=text_digest(memory.text),
            ref_digest=digest(memory.ref) if memory.ref else None,
            time=now,
            traces=traces,
        )

    def note_remaining(self) -> None:
        """List what will still have its words once the whole plan is applied."""
        plan = self._plan
        for event in self._events:
            after = plan.events.get(event.id, event)
            if blanked_event(after, self._verbatim) != after:
                plan.remaining_events.add(event.id)
        for other in self._memories:
            text = plan.blanked.get(other.id, other).full_text
            if self._verbatim(text) != text:
                plan.remaining[other.id] = other
        if self._memory.kind is Kind.PROMPT:
            plan.remaining |= {other.id: other for other in self._siblings if other.kind not in DERIVED}

    def _sessions_reached(self) -> dict[str, float]:
        """Return the sessions where it was said or delivered, and since when."""
        memory = self._memory
        carriers = [memory.id, *(other.id for other in self._siblings if other.kind in DERIVED)]
        arrivals = [(memory.session, memory.time), *((e.session, e.time) for e in self._sources)]
        arrivals += [(one.session, one.time) for one in self._store.deliveries.of_memories(carriers)]
        since: dict[str, float] = {}
        for session, time in arrivals:
            if session:
                since[session] = min(time, since.get(session, _NEVER))
        return since

    def _blank_events(self) -> None:
        events = [*self._sources, *self._events]
        for session, time in self._since.items() if self._saved else ():
            events += self._store.events.of_session(session, [EventKind.REPLY], since=time)
        for event in {event.id: event for event in events}.values():
            if self._may_change(event) and (blank := self._blanker_of_event(event)):
                after = blanked_event(self._plan.events.get(event.id, event), blank)
                if after != event:
                    self._plan.events[event.id] = after

    def _blanker_of_event(self, event: Event) -> Blanker | None:
        if event.id in self._memory.sources:
            return self._at_source
        if event.kind is EventKind.PROMPT:  # The user said it there too.
            return None
        if event.time >= self._since.get(event.session or "", _NEVER):
            return self._in_sessions if event.kind is EventKind.REPLY else self._verbatim
        # In its own sessions, the command that saved it is a little older than it is.
        return self._anywhere if event.time >= self._memory.time or event.session in self._since else None

    def _blank_memories(self) -> None:
        plan = self._plan
        others = {m.id: m for m in (*self._memories, *self._store.memories.from_events(list(plan.events)))}
        others |= {other.id: other for other in self._siblings}
        for other in sorted(others.values(), key=lambda one: one.kind is Kind.SKILL):  # Skills quote others.
            is_open = other.origin in (Origin.AGENT, Origin.TOOL) and not other.pinned
            if other.id in plan.destroyed or not (is_open or self._by_user):
                continue
            if blank := self._blanker_of_memory(other):
                after = blanked_memory(plan.blanked.get(other.id, other), blank)
                if after != other:
                    plan.blanked[other.id] = after

    def _blanker_of_memory(self, other: Memory) -> Blanker | None:
        memory, plan = self._memory, self._plan
        if other.kind is Kind.COMMIT and memory.kind is Kind.COMMIT:
            return None
        if not set(memory.sources).isdisjoint(other.sources):
            return self._at_source if other.kind in DERIVED else self._verbatim
        if other.kind is Kind.PROMPT:
            return None
        changed = {one.uid for one in (memory, *plan.blanked.values())}
        if not changed.isdisjoint(other.details.get("made_from", ())):
            return self._verbatim
        if other.time >= self._since.get(other.session or "", _NEVER):
            return self._in_sessions if other.kind in DERIVED else self._verbatim
        is_later = other.time >= memory.time or not plan.events.keys().isdisjoint(other.sources)
        return self._anywhere if is_later else None

    def _may_change(self, event: Event) -> bool:
        return self._by_user or event.kind not in (EventKind.PROMPT, EventKind.COMMIT)

    def _is_near(self, project_id: str | None) -> bool:
        return is_near(self._memory.project_id, project_id)


def _is_made_of(memory: Memory, event: Event) -> bool:
    """Return whether this event is the raw form of the memory, which would say the same in other words."""
    if memory.kind is Kind.SESSION_SUMMARY:
        return event.kind is EventKind.REPLY
    return not memory.standing and (event.kind is not EventKind.PROMPT or memory.kind is Kind.PROMPT)
