"""Look into the store without a query: a memory's story, its neighbours in time, and open reviews."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace

from sayonce.errors import NotFoundError
from sayonce.language.triggers import triggers_for
from sayonce.language.triggers.steps import steps_for
from sayonce.memory.context import Context, LocalContext
from sayonce.memory.ports import MemoryStore
from sayonce.memory.queries import search
from sayonce.memory.queries.instructions import each_rule_once, lines_saying
from sayonce.model import (
    Event,
    EventKind,
    Filter,
    Json,
    Kind,
    Memory,
    Project,
    Review,
    ReviewKind,
    Status,
    iso,
)
from sayonce.strings import digest

_MAX_VERSIONS = 50
_MAX_SOURCES = 50
_SPARE_HITS = 10  # To take the place of those that an agent is not shown.
_LONGEST_TURN = 1_800.0  # Seconds.


@dataclass(frozen=True, slots=True)
class Question:
    """A review, with the memories that it is about."""

    kind: ReviewKind
    memory: Memory
    other: Memory | None
    evidence: str
    key: str

    def to_json(self) -> Json:
        other = self.other and self.other.to_json()
        return self.memory.to_json() | {
            "review": {"key": self.key, "kind": self.kind, "evidence": self.evidence, "other": other}
        }


def existing(store: MemoryStore, memory_id: int) -> Memory:
    if memory := store.memories.get(memory_id):
        return memory
    raise NotFoundError(f"There is no memory #{memory_id}. It may have been forgotten; search gives the ids.")


def questions(store: MemoryStore, where: Filter) -> list[Question]:
    """Return what waits for review: first what changes what agents are told, then the candidates."""
    memories, asked = store.memories, []
    for review in store.reviews.open(replace(where, statuses=(Status.ACTIVE, Status.CANDIDATE))):
        if memory := memories.get(review.memory_id):
            other = memories.get(review.other_id) if review.other_id else None
            asked.append(Question(review.kind, memory, other, review.evidence, review.key))
    asked.sort(key=_urgency)
    covered = {memory.id for question in asked for memory in (question.memory, question.other) if memory}
    for memory in memories.find(replace(where, statuses=(Status.QUARANTINED,))):
        why = str(memory.details.get("suspicion", ""))
        asked.append(Question(ReviewKind.QUARANTINED, memory, None, why, status_key(memory)))
    candidates = memories.find(replace(where, statuses=(Status.CANDIDATE,)))
    for memory in sorted(
        candidates, key=lambda memory: (-memory.repeats, -memory.details.get("confidence", 0))
    ):
        if memory.id not in covered:
            asked.append(
                Question(ReviewKind.CANDIDATE, memory, None, "It may be meant to last", status_key(memory))
            )
    return asked


def status_key(memory: Memory) -> str:
    """Return the key of the question that a candidate or a quarantined memory is in itself."""
    return digest(memory.status, memory.id)[:8]


def _urgency(question: Question) -> tuple[bool, bool, bool]:
    about = [memory for memory in (question.memory, question.other) if memory]
    return not any(m.enforced for m in about), not any(m.pinned for m in about), question.other is None


def successors(store: MemoryStore, memory: Memory) -> list[Memory]:
    """Return the active memories that took its place, directly or through others."""
    return _in_force_along(memory, lambda one: store.memories.replacing(one.uid))


def predecessors(store: MemoryStore, memory: Memory) -> list[Memory]:
    """Return the memories whose place it once took, and that are active again."""
    return _in_force_along(memory, lambda one: filter(None, map(store.memories.by_uid, one.replaces)))


def _in_force_along(memory: Memory, following: Callable[[Memory], Iterable[Memory]]) -> list[Memory]:
    seen, unvisited, active = {memory.id}, [memory], list[Memory]()
    while unvisited:
        for other in following(unvisited.pop()):
            if other.id not in seen:
                seen.add(other.id)
                (active if other.status is Status.ACTIVE else unvisited).append(other)
    return active


def times_delivered(ctx: Context, memory: Memory) -> int:
    """Count its deliveries, with those of its earlier wordings."""
    count = 0
    for _ in range(_MAX_VERSIONS):
        count += ctx.events.times_delivered(memory.id)
        uid = memory.details.get("rewords")
        if not (uid and (earlier := ctx.store.memories.by_uid(uid))):
            break
        memory = earlier
    return count


def history(ctx: Context, memory: Memory) -> list[Memory]:
    """Return its other versions, oldest first."""
    memories, found, unvisited = ctx.store.memories, {memory.id: memory}, [memory]
    while unvisited and len(found) < _MAX_VERSIONS:
        version = unvisited.pop()
        for other in (*map(memories.by_uid, version.replaces), *memories.replacing(version.uid)):
            if other and other.id not in found and _may_go_with(ctx, memory, other.project_id):
                found[other.id] = other
                unvisited.append(other)
    return sorted((other for other in found.values() if other.id != memory.id), key=lambda m: (m.time, m.id))


def sources(ctx: Context, memory: Memory) -> list[Event]:
    events = ctx.events.get_many(memory.sources[-_MAX_SOURCES:])
    return [event for event in events if _may_go_with(ctx, memory, event.project_id)]


def _may_go_with(ctx: Context, memory: Memory, project_id: str | None) -> bool:
    """A global rule does not bring along the excluded project in which it was said."""
    return project_id == memory.project_id or not ctx.projects.is_excluded(project_id)


def search_for_agent(ctx: Context, query: str, where: Filter, limit: int) -> list[Memory]:
    """Search, but skip a prompt that only restates a listed rule, and put the one being answered last."""

    def is_being_answered(prompt: Memory) -> bool:
        turn = ctx.events.last_of(prompt.session or "", (EventKind.PROMPT, EventKind.REPLY))
        return turn is not None and turn.id in prompt.sources and ctx.now() - turn.time < _LONGEST_TURN

    kept: list[Memory] = []
    for hit in search.search(ctx, query, where, 2 * limit + _SPARE_HITS):
        wider = [*kept, hit]
        wider = [one for one in wider if not any(_restates(one, rule) for rule in wider if rule.standing)]
        if len(wider) <= limit:
            kept = wider
    return sorted(kept, key=lambda hit: hit.kind is Kind.PROMPT and is_being_answered(hit))


def _restates(prompt: Memory, rule: Memory) -> bool:
    is_its_source = prompt.kind is Kind.PROMPT and not set(prompt.sources).isdisjoint(rule.sources)
    return is_its_source and len(rule.text) > 0.6 * len(prompt.text)


def status_lines(ctx: Context, project: Project | None, scope: tuple[str | None, ...]) -> list[str]:
    """Return the counts of memories, the open reviews and any problem, for one project or all."""
    where = Filter(projects=scope)
    kinds = ctx.store.memories.counts_by_kind(each_rule_once(ctx, where))
    counts = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    lines = [f"{project.name if project else 'All projects'}: {counts or 'no memory yet'}."]
    if project is None:
        lines.append(f"Projects: {', '.join(ctx.store.projects.names()[:30])}.")
    if waiting := questions(ctx.store, where):
        lines.append(f"For review: {', '.join(f'#{one.memory.id} {one.kind}' for one in waiting[:20])}.")
    if ctx.store.projects.paused_since(None) is not None:
        lines.append("Capture is paused.")
    return [*lines, f"Embedder: {ctx.index.embedder_name}.", *ctx.problems()]


def anchor(ctx: Context, where: Filter, memory_id: int | None, query: str) -> Memory | None:
    """Return the memory named, the best match, or else the latest."""
    if memory_id is not None:
        return existing(ctx.store, memory_id)
    found = search.search(ctx, query, where, 1) if query else ctx.store.memories.find(where, 1)
    return next(iter(found), None)


def timeline(store: MemoryStore, anchor: Memory, before: int, after: int, asked: Filter) -> list[Memory]:
    """Return the memories around an anchor, oldest first. A global one stands in the `asked` projects."""
    where = Filter(
        projects=(anchor.project_id,) if anchor.project_id else asked.projects,
        statuses=(Status.ACTIVE, Status.SUPERSEDED),
    )
    return store.memories.around(anchor, where, before, after)


def story(ctx: Context, memory: Memory) -> Json:
    return memory.to_json() | {
        "events": [event_json(event) for event in sources(ctx, memory)],
        "history": [version.to_json() for version in history(ctx, memory)],
        "reviews": [_review_json(review) for review in ctx.store.reviews.about(memory.id)],
        **checks_json(memory),
        "delivered": times_delivered(ctx, memory),
        "also_in": _places_in_files(ctx, memory),
    }


def _places_in_files(ctx: Context, memory: Memory) -> list[str]:
    """Return the file and number of each other line that says the same."""
    if not (memory.standing and isinstance(ctx, LocalContext)):
        return []
    lines = lines_saying(memory, ctx.standing.of(tuple(dict.fromkeys((memory.project_id, None)))))
    return [f"{line.instruction_file}:{line.details.get('line')}" for line in lines]


def event_json(event: Event) -> Json:
    shown = {name: getattr(event, name) for name in ("id", "kind", "agent", "session", "branch", "text")}
    speaker = speaker_of(event) if event.kind is EventKind.PROMPT else None
    return shown | {"time": iso(event.time), "tool": event.tool and asdict(event.tool), "speaker": speaker}


def speaker_of(event: Event) -> str:
    """Return whose words a prompt or a reply holds."""
    if event.kind is EventKind.REPLY:
        return "Subagent" if event.subagent else "Agent"
    if event.details.get("generated"):
        speaker = "User's choice" if event.details.get("chosen") else "Generated"
    else:
        speaker = "Headless run" if event.headless else "User"
    return f"{speaker}, taken back" if event.details.get("rolled_back") else speaker


def checks_json(memory: Memory) -> Json:
    """Return the calls at which it comes up, and the steps that it asks for."""
    if not (memory.standing and memory.status is Status.ACTIVE):
        return {"cues": [], "steps": []}
    cues = [{"text": str(cue), "forbids": cue.forbids, "asks": cue.asks} for cue in triggers_for(memory)]
    return {"cues": cues, "steps": list(map(str, steps_for(memory)))}


def _review_json(review: Review) -> Json:
    settled = iso(review.settled_at) if review.settled_at else None
    return asdict(review) | {"key": review.key, "raised_at": iso(review.raised_at), "settled_at": settled}
