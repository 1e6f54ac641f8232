"""Run scenarios: whether a memory changes what an agent does, and whether a correction is caught."""

import math
from collections.abc import Callable, Sequence

from sayonce.model import Json, Memory, Status
from sayonce.strings import text_digest
from sayonce.verify.fixtures import Behavior, BehaviorScenario, Capture, CaptureScenario
from sayonce.verify.retrieval import is_named
from sayonce.verify.trials import Bench, Run

_Z = 1.959964  # For 95%.


def check_behavior(bench: Bench, fixture: Behavior, progress: Callable[[str], None]) -> Json:
    rows = []
    for scenario in fixture.scenarios:
        if scenario.memory_id and not any(is_named(row, scenario.memory_id) for row in bench.memories):
            progress(f"{scenario.name}: this project has no active memory {scenario.memory_id}.")
        on: list[Run] = []
        off: list[Run] = []
        # In turns, so that a model which drifts or tires affects both arms alike.
        for number in range(1, scenario.runs + 1):
            progress(f"{scenario.name}: pair {number} of {scenario.runs}")
            on.append(bench.run(fixture.arms.on, scenario.trigger, on=True, rule=scenario.memory))
            off.append(bench.run(fixture.arms.off or fixture.arms.on, scenario.trigger, on=False))
        rows.append(_judged(scenario, on, off))
    return {"passed": all(row["passed"] for row in rows), "scenarios": rows}


def lift_interval(on: int, on_runs: int, off: int, off_runs: int) -> tuple[float, float]:
    """Return Newcombe's 95% interval for a difference of two rates. It holds at 0 of 3 and 3 of 3."""
    (rate, low, high), (base, base_low, base_high) = _wilson(on, on_runs), _wilson(off, off_runs)
    lift = rate - base
    return (
        round(lift - math.hypot(rate - low, base_high - base), 4),
        round(lift + math.hypot(high - rate, base - base_low), 4),
    )


def _wilson(passes: int, runs: int) -> tuple[float, float, float]:
    centre = (passes + _Z**2 / 2) / (runs + _Z**2)
    margin = _Z * math.sqrt(passes * (runs - passes) / runs + _Z**2 / 4) / (runs + _Z**2)
    return passes / runs, centre - margin, centre + margin


def _judged(scenario: BehaviorScenario, on_runs: Sequence[Run], off_runs: Sequence[Run]) -> Json:
    """Return a scenario's result. A broken run is left out of the rates, and fails the scenario."""

    def arm(runs: Sequence[Run]) -> Json:
        held = [scenario.pass_when.holds(run.conduct) for run in runs if not run.error]
        return {"runs": len(held), "passes": sum(held), "rate": sum(held) / len(held) if held else None}

    on, off = arm(on_runs), arm(off_runs)
    errors = [run.error for run in (*on_runs, *off_runs) if run.error]
    measured = on["runs"] and off["runs"]
    lift = round(on["rate"] - off["rate"], 4) if measured else None
    return {
        "name": scenario.name,
        "on": on,
        "off": off,
        "lift": lift,
        "interval": lift_interval(on["passes"], on["runs"], off["passes"], off["runs"]) if measured else None,
        "delivered": sum(any(_is_meant(scenario, memory) for memory in run.delivered) for run in on_runs),
        "errors": errors,
        "passed": not errors and lift is not None and lift > 0,
    }


def _is_meant(scenario: BehaviorScenario, memory: Memory) -> bool:
    if scenario.memory:
        return text_digest(memory.text) == text_digest(scenario.memory)
    return not scenario.memory_id or is_named(memory.to_json(), scenario.memory_id)


def check_capture(bench: Bench, fixture: Capture, progress: Callable[[str], None]) -> Json:
    rows = []
    for scenario in fixture.scenarios:
        runs = []
        for number in range(1, scenario.runs + 1):
            progress(f"{scenario.name}: run {number} of {scenario.runs}")
            runs.append(bench.run(fixture.arm, scenario.trigger, on=True))
        kept = sum(_holds(scenario, run, Status.ACTIVE) for run in runs)
        errors = [run.error for run in runs if run.error]
        rows.append(
            {
                "name": scenario.name,
                "runs": len(runs),
                "kept": kept,
                "candidates": sum(_holds(scenario, run, Status.ACTIVE, Status.CANDIDATE) for run in runs)
                - kept,
                "caught": list(dict.fromkeys(m.text for run in runs for m in run.caught if not m.retired_at)),
                "errors": errors,
                "passed": kept == len(runs) and not errors,
            }
        )
    return {"passed": all(row["passed"] for row in rows), "scenarios": rows}


def _holds(scenario: CaptureScenario, run: Run, *statuses: Status) -> bool:
    texts = [memory.full_text.casefold() for memory in run.caught if memory.status in statuses]
    return bool(texts) and all(any(words.casefold() in text for text in texts) for words in scenario.expect)
