import pytest
from learn.world import World

from sayonce.memory.maintenance import outcomes
from sayonce.memory.maintenance.stats import stats
from sayonce.model import Kind, Memory


def results(world: World, memory: Memory) -> list[str | None]:
    world.wait(1)
    outcomes.record_outcomes(world.core)
    return [delivery.outcome for delivery in world.core.store.deliveries.of_memory(memory.id)]


@pytest.mark.parametrize(
    ("reason", "commands", "expected"),
    [
        ("cue", ["npm install", "ls", "pnpm install"], "changed"),
        ("cue", ["npm install", "npm test"], "ignored"),
        ("cue", ["npm install", "ls"], "none"),
        ("denial", ["cd web && pnpm install"], "changed"),
        ("denial", ["npm install"], "ignored"),
    ],
)
def test_reminder_is_judged_by_what_ran_next(
    world: World, reason: str, commands: list[str], expected: str
) -> None:
    rule = world.keep("Use pnpm, never npm.")
    world.deliver(rule, reason, trigger="npm install")
    world.run("pnpm install", session="another")
    for command in commands:
        world.run(command)

    assert results(world, rule) == [expected]


def test_looking_around_with_the_same_program_is_no_change_of_command(world: World) -> None:
    rule = world.keep("Never run `git push --force`.")
    world.deliver(rule, "denial", trigger="git push --force")
    world.run("git status")
    world.deliver(rule, "denial", "s2", trigger="git push --force")
    world.run("git push", session="s2")

    assert results(world, rule) == ["none", "changed"]


@pytest.mark.parametrize(
    ("failures", "expected"), [([True, False], "passed"), ([True], "failed"), ([], "none")]
)
def test_fix_is_judged_by_the_failing_command(world: World, failures: list[bool], expected: str) -> None:
    fix = world.keep("pytest failed: no module named yaml. What worked: uv sync", Kind.FIX)
    world.run("pytest -q", failed=True)
    world.deliver(fix, "fix", trigger="pytest -q")
    world.run("uv sync")
    for failed in failures:
        world.run("pytest -q | tail", failed=failed)
        outcomes.record_outcomes(world.core)

    assert results(world, fix) == [expected]


def test_one_fetch_counts_once(world: World) -> None:
    offered, sought = world.keep("The logo is in Figma.", Kind.NOTE), world.keep("Staging sleeps.", Kind.NOTE)
    world.deliver(offered, "prompt")
    world.deliver(offered, "fetch", session="")
    world.deliver(sought, "fetch", session="")

    assert results(world, offered) == ["fetched", "none"]
    assert results(world, sought) == ["fetched"]


def test_stats_count_repeats_by_week_and_list_only_what_was_observed(world: World) -> None:
    failing, silent = world.say("Prices are integer cents."), world.say("Sign every commit.")
    helpful = world.say("Use pnpm, never npm.")
    world.wait(7)
    for memory in (failing, silent):
        world.deliver(memory, "briefing", "s2")
    world.say("Prices are integer cents.", session="s2")
    world.say("Sign every commit.", session="s3")
    world.deliver(helpful, "denial", "s2", trigger="npm ci")
    world.run("pnpm install", session="s2")

    report = stats(world.core, (world.project.id,))

    assert [week["refused"] for week in report["weeks"][-2:]] == [0, 1]
    names = ("sessions", "standing", "deliveries", "tokens", "helped", "repeats", "repeats_after_delivery")
    weeks = [[week[name] for name in names] for week in report["weeks"][-2:]]
    assert weeks == [[1, 3, 0, 0, 0, 0, 0], [2, 0, 3, 30, 1, 2, 1]]
    assert [row["id"] for row in report["most_useful"]] == [helpful.id]
    assert [row["id"] for row in report["least_useful"]] == [failing.id]
    assert stats(world.core, ("another project",))["today"]["tokens"] == 0
