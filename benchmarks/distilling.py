"""How much distilling saves, and what it costs.

python benchmarks/distilling.py TRANSCRIPT...          ratios, in tokens
python benchmarks/distilling.py --show TRANSCRIPT...   also the memories and the next briefing
python benchmarks/distilling.py --speed                times, as ratios within one run
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from searching import scratch_core

from sayonce import rows
from sayonce.agents import transcripts
from sayonce.api.mcp.request import ToolRequest
from sayonce.memory import ingest
from sayonce.memory.capture import distil
from sayonce.memory.capture.distil import fixes
from sayonce.memory.context import LocalContext
from sayonce.memory.delivery import brief, handover
from sayonce.model import Action, Caller, Channel, Event, EventKind, Filter, Kind, Memory, ToolCall
from sayonce.strings import tokens

OUTPUTS = Path(__file__).parent.parent / "tests" / "distil" / "outputs"
EVENTS_A_TURN = 9
LIVE_TURNS = 15


def drain(core: LocalContext) -> None:
    while distil.step(core):
        pass


def events_in(path: Path) -> list[Event]:
    parsed = [row for _, row in rows.read_all(path)]
    reader = transcripts.reader_for(transcripts.recognise(parsed[:20]) or "", path)
    return [event for row in parsed for event in reader.read(row)] + reader.finish()


def raw_tokens(events: list[Event]) -> int:
    """Commands, diffs and output. The content of a file that was read is not captured, so not counted."""
    return sum(tokens(e.text + e.tool.command + e.tool.diff) for e in events if e.tool)


def print_ratio(name: str, raw: int, kept: int) -> None:
    print(f"{name:32} {raw:7,} to {kept:5,}  {raw / max(1, kept):5.1f}")


def ratios(paths: list[Path], show: bool) -> None:
    raw = kept = 0
    with scratch_core() as core:
        for path in paths:
            events = events_in(path)
            stored = [one for event in events if (one := ingest.record(core, event))]
            drain(core)
            made = core.store.memories.find(Filter(session=stored[0].session), oldest_first=True)
            text = sum(tokens(m.full_text) for m in made if m.kind in (Kind.OBSERVATION, Kind.FIX))
            raw, kept = raw + raw_tokens(events), kept + text
            print_ratio(path.name, raw_tokens(events), text)
            if show and (project := core.store.projects.get(stored[0].project_id or "")):
                print(
                    *(f"#{m.id} {m.kind}\n{m.full_text}" for m in made),
                    brief(core, project).text,
                    sep="\n\n",
                    end="\n\n",
                )
        print_ratio("tool traffic to observations", raw, kept)
        disclosure(core)


def disclosure(core: LocalContext) -> None:
    """Twenty observations fetched whole, against their index and three of average size."""
    request = ToolRequest(core, Caller(agent="codex"), core.store.projects.all()[0])
    found = core.store.memories.find(Filter(kinds=(Kind.OBSERVATION,)))

    def mean(cost: Callable[[Memory], list[str]]) -> float:
        return statistics.mean(tokens("\n".join(cost(memory))) for memory in found)

    line = mean(lambda memory: request.index([memory]))
    text, raw = (mean(lambda memory, raw=raw: request.full_texts([memory], raw=raw)) for raw in (False, True))
    print(f"{len(found)} observations, in tokens: index {line:.0f}, text {text:.0f}, with raw {raw:.0f}")
    for name, whole, fetched in (
        ("text / text", text, text),
        ("raw / raw", raw, raw),
        ("raw / text", raw, text),
    ):
        print(f"20 whole to index and 3 fetched, {name:12} {20 * whole / (20 * line + 3 * fetched):5.1f}")


def turns(project_id: str, count: int) -> Iterator[Event]:
    """One conversation, each turn of which reads, fails, edits and passes."""
    failing, passing = ((OUTPUTS / f"pytest-{name}.txt").read_text("utf-8") for name in ("fail", "pass"))
    test = ToolCall(name="Bash", action=Action.RUN, command="pytest -q", failed=False)
    clock = itertools.count(int(time.time()) - 10 * count)
    for turn in range(count):
        edit = ToolCall(name="Edit", action=Action.EDIT, files=(f"module{turn}.py",), diff="-old\n+new")
        for kind, text, tool in (
            (EventKind.PROMPT, f"Fix the total in module {turn}", None),
            *[(EventKind.TOOL, "a line of code\n" * 200, replace(test, command="cat cart.py"))] * 4,
            (EventKind.TOOL, failing.replace("two_items", f"case{turn}"), replace(test, failed=True)),
            (EventKind.TOOL, "", edit),
            (EventKind.TOOL, passing, test),
            (EventKind.REPLY, f"Fixed the total in module {turn}: it skipped the first item.", None),
        ):
            place = {"agent": "codex", "session": "long", "project_id": project_id, "time": next(clock)}
            tool = tool and replace(tool, call_id=str(place["time"]))
            yield Event(key=str(place), kind=kind, channel=Channel.HOOK, text=text, tool=tool, **place)


def milliseconds(work: Callable[[], object], repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) * 1000 / repeats


def costs(count: int, others: int) -> dict[str, float]:
    with scratch_core() as core:
        project = core.projects.ensure("shop")
        events = list(turns(project.id, count + LIVE_TURNS))
        history = count * EVENTS_A_TURN
        with core.store.write():
            for number in range(others):
                core.store.memories.add(
                    Memory(text="Other", uid=str(number), kind=Kind.FIX, project_id=project.id)
                )
            for event in events[:history]:
                ingest.record(core, event)
        found = {"a turn of history": milliseconds(lambda: drain(core)) / count}
        catching_up = []
        for start in range(history, len(events), EVENTS_A_TURN):
            for event in events[start : start + EVENTS_A_TURN]:
                ingest.record(core, event)
            catching_up.append(milliseconds(lambda: distil.catch_up(core, project.id)))
        found["catching up on a turn"] = statistics.median(catching_up)
        failure = events[5]
        assert fixes.known_fix(core.store, [project.id], failure)
        found["finding a fix"] = milliseconds(lambda: fixes.known_fix(core.store, [project.id], failure), 200)
        found["a hand-over"] = milliseconds(lambda: handover.handover(core.store, "long", 700), 10)
        return found


def speed() -> None:
    small, large = costs(300, 0), costs(3_000, 50_000)
    print(f"{'processor ms':24} {'300 turns':>10} {'3,000 turns, 50,000 memories':>30} ratio")
    for name, cost in small.items():
        print(f"{name:24} {cost:10.2f} {large[name]:30.2f} {large[name] / cost:5.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("transcripts", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    if arguments.speed:
        speed()
    elif arguments.transcripts:
        ratios(arguments.transcripts, arguments.show)
    else:
        parser.error("give transcripts, or --speed")
