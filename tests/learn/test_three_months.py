"""One project lives through ninety days of hooks, with the real detector, distiller and model."""

import itertools

import pytest
from learn.world import World, noise

from sayonce import agents
from sayonce.daemon.hooks import Hooks
from sayonce.daemon.jobs.upkeep import Dreaming, SizeCap
from sayonce.memory import ingest
from sayonce.memory.capture import distil
from sayonce.memory.maintenance import disk, skills
from sayonce.memory.maintenance.stats import stats
from sayonce.model import STANDING, Filter, ReviewKind

CAP_MEGABYTES = 2
NAGGING = "Always use pnpm, never npm."
RELATED = {
    8: "No, never edit a migration that has already been applied.",
    31: "No, never write a migration without a downgrade step.",
    66: "No, never drop a column in the same migration that stops using it.",
}
UNRELATED = {
    12: "No, never log the request body.",
    40: "No, that's wrong: always write the README in British English.",
    70: "No, never catch bare exceptions.",
}
RULES = {0: "From now on, always store prices as integer cents."} | dict.fromkeys([1, 20, 45, 80], NAGGING)


class Agent:
    def __init__(self, world: World) -> None:
        self._world, self._responder, self._ids = world, Hooks(world.core), itertools.count()

    def send(self, session: str, event: str, **fields: object) -> str:
        world = self._world
        world.now += 20
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(world.root), **fields}
        call = agents.parse_hook("claude-code", payload, str(next(self._ids)), world.now)
        stored = [ingest.record(world.core, one) for one in call.events]
        return self._responder.respond(call, stored).context

    def work(self, day: int, remark: str | None) -> None:
        session = f"day-{day}"
        self.send(session, "SessionStart", source="startup")
        self.send(session, "UserPromptSubmit", prompt=f"Build report {day} and look at its output")
        for step in range(12):
            call = {"tool_name": "Bash", "tool_input": {"command": f"make report-{day}-{step}"}}
            output = {"stdout": noise(day * 100 + step)}
            self.send(session, "PostToolUse", **call, tool_use_id=f"{day}-{step}", tool_response=output)
        self.send(session, "Stop", last_assistant_message=f"Report {day} is built.")
        if remark:
            self.send(session, "UserPromptSubmit", prompt=remark)


@pytest.mark.long
def test_three_months_stay_small_lose_no_rule_make_one_skill_and_raise_the_nagging_rule(world: World) -> None:
    core, agent, dreaming = world.core, Agent(world), Dreaming(world.core)
    world.configure(max_megabytes=CAP_MEGABYTES)
    core.index.catch_up()
    remarks, sizes = RULES | RELATED | UNRELATED, []

    for day in range(90):
        agent.work(day, remarks.get(day))
        world.wait(1)
        while distil.step(core):
            pass
        core.index.catch_up()
        dreaming.step()
        SizeCap(core).step()
        on_disk = disk.by_file(core.home)
        sizes.append(on_disk["database"] + on_disk["journal"])

    assert CAP_MEGABYTES * 800_000 < max(sizes) <= CAP_MEGABYTES * 1_000_000
    standing = core.store.memories.find(Filter(kinds=STANDING))
    evidence = {event.text: m for m in standing for event in core.store.events.get_many(m.sources)}
    assert evidence.keys() == set(remarks.values())
    [skill] = world.skills()
    assert skills.sources_of(core.store, skill) == [evidence[text] for text in RELATED.values()]
    assert (ReviewKind.REPEATED, evidence[NAGGING].id) in world.open_reviews()
    assert sum(week["repeats_after_delivery"] for week in stats(core, ())["weeks"]) == 3
    briefing = agent.send("after", "SessionStart", source="startup")
    assert briefing.count("downgrade step") == briefing.count("integer cents") == 1
