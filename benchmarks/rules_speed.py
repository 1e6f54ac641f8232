"""What do rules cost a hook?

    python benchmarks/rules_speed.py [--rules N]

Times storing one more rule (the prompt hook waits for that) and matching a tool call against every
rule's cues, beside the cost of storing a memory that is compared with nothing.
"""

from __future__ import annotations

import argparse
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from supersession import PAIRS, read_pairs

from sayonce.daemon.context import open_context
from sayonce.language.triggers import matching, triggers_of
from sayonce.memory.ingest import transitions
from sayonce.memory.ingest.memories import remember
from sayonce.model import Action, Kind, Memory, ToolCall
from sayonce.strings import digest

T = TypeVar("T")


def report(name: str, work: Callable[[T], object], inputs: Iterable[T]) -> None:
    times = []
    for item in inputs:
        start = time.process_time()
        work(item)
        times.append((time.process_time() - start) * 1000)
    slow = statistics.quantiles(times, n=20)[-1]
    print(f"{name:<28} median {statistics.median(times):6.2f} ms   p95 {slow:6.2f}   first {times[0]:6.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=300)
    count = parser.parse_args().rules
    with_cues = [
        block.split("\n")[0] for block in (PAIRS.parent / "triggers.txt").read_text("utf-8").split("\n\n")[1:]
    ]
    pairs = list(read_pairs(PAIRS / "development.txt"))
    rules = list(itertools.islice(itertools.cycle([*with_cues, *(old for _, old, _ in pairs)]), count))
    print(f"{count} standing rules; processor time")
    with tempfile.TemporaryDirectory() as home:
        core = open_context(Path(home))
        rule = Memory(text="", kind=Kind.RULE, project_id=core.projects.ensure("shop").id)
        for number, text in enumerate(rules):
            transitions.add(core, replace(rule, text=text, uid=digest(number), time=1))
        said = [new for _, _, new in pairs[::4]]
        report(
            "store a prompt", lambda text: remember(core, replace(rule, text=text, kind=Kind.PROMPT)), said
        )
        report("store a rule", lambda text: remember(core, replace(rule, text=text)), said)
        core.close()

    def match(call: ToolCall) -> object:
        return [text for text in rules if matching(triggers_of(text), call)]

    lines = (f"cd web && git add src/{n}.ts && git commit -m 'Fix {n}' | tee log" for n in range(200))
    report("match a command", match, (ToolCall(name="Bash", action=Action.RUN, command=c) for c in lines))
    diffs = (f"+const total{n} = price(cart);\n" * 40 for n in range(200))
    edits = (ToolCall(name="Edit", action=Action.EDIT, files=("src/cart.ts",), diff=diff) for diff in diffs)
    report("match an edit of 40 lines", match, edits)


if __name__ == "__main__":
    main()
