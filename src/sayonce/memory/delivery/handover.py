"""What a session needs to go on after a compaction or a resume, in a size that never grows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from sayonce.language import excerpts
from sayonce.language.blanking import pieces
from sayonce.memory.capture.distil.observations import DISCOVERY
from sayonce.memory.capture.distil.summaries import current_progress, still_open
from sayonce.memory.delivery.recent import since_then
from sayonce.model import STANDING, Event, Filter, Kind, Memory, Origin, Status
from sayonce.patterns import Pattern
from sayonce.store import Store
from sayonce.strings import one_line, tokens

_OBSERVATIONS_READ = 200
_PROMPTS_READ = 150  # From each end.
_LONGEST_READ = 20_000
_LONGEST_QUOTE = 400
_SHORT_PROMPT = 160
_MOST_QUOTES = 100
_MOST_REQUESTS = 4  # That set no limit. Earlier ones have been answered.
# How things stood at that moment, which is no account of work.
_REMARK = Pattern(r"(?i)(?:there(?:['’]s| is| are)(?! now\b)|(?:it )?(?:looks like|seems|appears))\b")


def handover(store: Store, session: str, max_tokens: int, told: Set[int] = frozenset()) -> str:
    """Plain text within `max_tokens`, or "" for a session of which nothing is known.

    `told` are the ids of the standing memories that are given beside it.
    """
    noted = store.events.session(session)
    project = store.projects.get(noted.project_id or "") if noted else None
    if project is None:
        return ""
    where = Filter(session=session)
    find = store.memories.find
    seen = find(replace(where, kinds=(Kind.OBSERVATION,)), _OBSERVATIONS_READ)
    done = [memory for memory in seen if DISCOVERY not in memory.tags]
    summaries = find(replace(where, kinds=(Kind.SESSION_SUMMARY,)), 1)
    progress = current_progress(store, session, project.id, seen)
    standing = find(replace(where, kinds=STANDING, statuses=()), _PROMPTS_READ)
    prompts = _instructions(store, session, standing)
    first = next((prompt for prompt in prompts if prompt.time > progress.merged_at), None)
    goal = first.text if first else ""
    room = _Room(max_tokens)
    goal_lines = room.take("", [f"First request: {excerpts.quoted(goal, max_tokens)}"] if goal else [], 1)
    open_lines = room.take("", still_open(seen[::-1], progress), 0.4)
    files = excerpts.listed(progress.in_hand, 6)
    file_lines = room.take("", [f"Files in hand: {files}"] if files else [], 0.3)
    news = since_then(store, summaries[0]) if summaries else []
    news_lines = room.take("Meanwhile, outside this session:", news, 0.2)
    active = [memory for memory in standing if memory.status is Status.ACTIVE]
    decided = (_decision(memory) for memory in active if memory.id not in told and memory.text not in goal)
    decision_lines = room.take("Decided in this session:", decided, 0.3)
    reports = [memory for memory in done if "told" in memory.details and memory.time > progress.landed_at]
    work = (f"#{memory.id} {memory.title}" for memory in reports[:2] if not _REMARK.match(memory.title))
    work_lines = room.take("Done most recently (memory_get has the detail):", work, 0.25)
    shown = "\n".join([*decision_lines, *(memory.text for memory in active if memory.id in told)])
    others = [prompt for prompt in prompts if prompt is not first and prompt.text not in shown]
    said = _later_lines(others, progress.landed_at, room)
    return "\n".join(
        [*goal_lines, *said, *decision_lines, *work_lines, *file_lines, *open_lines, *news_lines]
    )


class _Room:
    def __init__(self, left: int) -> None:
        self._left = left

    def take(self, heading: str, lines: Iterable[str], share: float) -> list[str]:
        """Return the lines that fit in a share of what is left, under their heading."""
        taken = [heading] if heading else []
        start, cost = len(taken), tokens(f"{heading}\n")
        for line in lines:
            if cost + tokens(f"{line}\n") <= self._left * share:
                taken.append(line)
                cost += tokens(f"{line}\n")
        if len(taken) == start:
            return []
        self._left -= cost
        return taken


def _instructions(store: Store, session: str, standing: Sequence[Memory]) -> list[Event]:
    """The user's prompts in order, without those that only steer and without rules since replaced."""
    replaced = [
        memory.text
        for memory in standing
        if memory.status is Status.SUPERSEDED and memory.valid_until != memory.time
    ]
    prompts = store.threads.prompts_at_ends(session, _PROMPTS_READ)
    prompts = [replace(p, text=excerpts.without(p.text[:_LONGEST_READ], replaced)) for p in prompts]
    return [prompt for prompt in prompts if excerpts.ask(prompt.text[:400], 80)]


def _later_lines(later: Sequence[Event], landed_at: float, room: _Room) -> list[str]:
    """The latest requests come first for room, then limits set at any time, then the other requests.

    A request from before the last commit has been served, and only its limits are kept.
    """
    whole: list[tuple[int, str]] = []
    limits: list[tuple[int, str]] = []
    for position, prompt in enumerate(later):
        text, served = prompt.text, prompt.time < landed_at and prompt is not later[-1]
        constraints = excerpts.constraints(pieces(text)) if served or position < len(later) - 2 else ""
        if constraints:
            limits.append((position, text if len(text) <= _SHORT_PROMPT else constraints))
        elif not served:
            whole.insert(0, (position, text))
    # An early limit is the likeliest to be lost in a compaction, so they are taken from both ends.
    limits = [limits[-1 - turn // 2 if turn % 2 else turn // 2] for turn in range(len(limits))]
    places: dict[str, int] = {}
    for position, text in [*whole[:2], *limits, *whole[2:_MOST_REQUESTS]][:_MOST_QUOTES]:
        places.setdefault(f"- {excerpts.quoted(text, _LONGEST_QUOTE)}", position)
    lines = room.take("The user also said, in this order:", places, 1)
    return lines[:1] + sorted(lines[1:], key=places.__getitem__)


def _decision(memory: Memory) -> str:
    whose = "" if memory.origin is Origin.USER else " (the agent's note)"
    return f"#{memory.id} {one_line(memory.text, 200)}{whose}"
