"""One summary for each conversation, made from its observations, which outlast its events."""

from collections.abc import Sequence
from dataclasses import replace

from sayonce.memory import ingest
from sayonce.memory.core import Core
from sayonce.memory.distil import wording
from sayonce.memory.distil.observations import DISCOVERY, TITLE_LIMIT
from sayonce.memory.distil.runs import Aim, settles
from sayonce.memory.scan import suspicion
from sayonce.model import Event, Filter, Json, Kind, Memory, Origin, digest, one_line

_OBSERVATIONS_READ = 60
_PROMPTS_READ = 5
_ASK_LIMIT = 200
_STOP_LIMIT = 240


def summarise(core: Core, latest: Event) -> None:
    """Bring the summary of this event's conversation up to date. One that did nothing has none."""
    where = Filter(projects=(latest.project_id,), session=latest.session)
    seen = core.store.memories.find(replace(where, kinds=(Kind.OBSERVATION,)), _OBSERVATIONS_READ)[::-1]
    if not seen:
        return
    summaries = core.store.memories.find(replace(where, kinds=(Kind.SESSION_SUMMARY,), statuses=()), 1)
    known = next((summary for summary in summaries if summary.ref is None), None)
    prompts = core.store.threads.prompts_at_ends(latest.session or "", _PROMPTS_READ)
    asks = {ask: p.id for p in prompts if (ask := wording.ask(p.text, _ASK_LIMIT)) and not suspicion(ask)}
    goal, last_ask = next(iter(asks), ""), next(reversed(asks), "")
    done = [memory for memory in seen if DISCOVERY not in memory.tags]
    files = dict.fromkeys(file for memory in [*done[::-1], *filter(None, [known])] for file in memory.files)
    session = core.store.events.session(latest.session or "")
    branch = session.branch if session else ""
    open_lines = still_open(seen)
    lines = [
        goal and f"Asked: {goal}",
        last_ask != goal and f"Last asked: {last_ask}",
        *_section("Done", done, 6),
        *_section("Learned", [memory for memory in seen if _is_finding(memory)], 3),
        *open_lines,
        files and f"Files: {wording.listed(files, 8)}",
        branch and f"Branch: {branch}",
    ]
    stopped = [_headline((done or seen)[-1], _STOP_LIMIT), *open_lines[:2]]
    summary = Memory(
        uid=known.uid if known else digest("summary", latest.project_id, latest.session),
        kind=Kind.SESSION_SUMMARY,
        origin=Origin.AGENT,
        title=one_line(goal or seen[0].title, TITLE_LIMIT),
        text="\n".join(line for line in lines if line),
        files=tuple(files),
        project_id=latest.project_id,
        session=latest.session,
        agent=latest.agent,
        time=seen[-1].time,
        sources=(asks[goal],) if goal else (),
        details={
            "branch": branch,
            "stopped": [line for line in stopped if line],
            "worked": bool(done or open_lines),
        },
    )
    ingest.refresh(core, summary)


def where_work_stopped(summary: Memory) -> str:
    """One to three short lines: the last thing done, and what is still open."""
    lines = summary.details.get("stopped")
    if not isinstance(lines, list):  # It was imported.
        lines = summary.text.splitlines()
    return "\n".join([one_line(str(line), _STOP_LIMIT) for line in lines if line][:3])


def still_open(observations: Sequence[Memory]) -> list[str]:
    """Checks that have not passed since they failed, and what the last piece of work left. Oldest first in."""
    failing: list[tuple[tuple[Aim, ...], Json]] = []
    for memory in observations:
        for outcome in memory.details.get("outcomes", ()):
            aims = tuple(Aim(program, tuple(targets)) for program, *targets in outcome["aims"])
            failing = [(old, failure) for old, failure in failing if not settles(aims, old)]
            if outcome["failed"] and (outcome["check"] or memory is observations[-1]):
                failing.append((aims, outcome))
    lines = [f"Still failing: {outcome['line']}" for _, outcome in reversed(failing[-3:])]
    worked = [memory for memory in observations if not _is_finding(memory)]
    if worked and (left := worked[-1].details.get("open")) and left not in _headline(worked[-1], _STOP_LIMIT):
        lines.insert(1, f"Left open: {left}")
    return lines


def _is_finding(memory: Memory) -> bool:
    return DISCOVERY in memory.tags and not memory.text.startswith("`")


def _headline(memory: Memory, limit: int) -> str:
    """Whole sentences of its first line. A bare failure has none: `still_open` reports that."""
    first = memory.text.partition("\n")[0]
    if any(outcome["failed"] and outcome["line"] == first for outcome in memory.details.get("outcomes", ())):
        return ""
    return wording.opening(first, limit)


def _section(name: str, observations: Sequence[Memory], most: int) -> list[str]:
    items = list(dict.fromkeys(filter(None, (_headline(memory, 160) for memory in observations))))
    if len(items) == 1:
        return [f"{name}: {items[0]}"]
    heading = f"{name}, most recently:" if len(items) > most else f"{name}:"
    return [heading, *(f"- {item}" for item in items[-most:])] if items else []
