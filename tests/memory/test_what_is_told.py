"""Agents are told nothing of a folder that was excluded later, and only typed words as the user's."""

import subprocess

import pytest

from sayonce.api.mcp.request import ToolRequest
from sayonce.api.mcp.tools import memory_recent
from sayonce.errors import NotFoundError
from sayonce.memory import ingest
from sayonce.memory.capture import distil
from sayonce.memory.capture.distil import summaries
from sayonce.memory.capture.prompts import process_prompt
from sayonce.memory.delivery.handover import handover
from sayonce.memory.editing.exclusion import set_excluded
from sayonce.memory.editing.save import save
from sayonce.memory.queries import gate, search
from sayonce.model import Caller, Channel, Event, EventKind, Filter, Kind, Memory
from sayonce.sources import why


@pytest.fixture
def shop(scratch_home):
    (root := scratch_home / "shop").joinpath("client").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", str(root)], check=True)
    return root


def say(core, folder, text, **details):
    place = {
        "agent": "codex",
        "session": "s",
        "cwd": str(folder),
        "project_id": core.projects.at(str(folder)).id,
    }
    event = Event(
        kind=EventKind.PROMPT,
        channel=Channel.HOOK,
        key=text,
        text=text,
        time=core.now(),
        details=details,
        **place,
    )
    process_prompt(core, ingest.record(core, event))


def test_what_was_stored_of_a_subfolder_is_hidden_while_that_is_excluded(core, shop):
    project = core.projects.at(str(shop))
    scope = core.projects.scope(project)
    say(core, shop / "client", "From now on, always bill Acme in euros.")
    notes = [
        ingest.remember(
            core, Memory(text=f"Invoices are in {file}", files=(file,), project_id=project.id), compare=False
        ).memory
        for file in ("client/acme.py", "clients.py")
    ]
    guard = Memory(
        text="Never edit client/.", kind=Kind.RULE, files=("client",), enforced=True, project_id=project.id
    )
    ingest.remember(core, guard)

    def told():
        found = search.search(core, "invoices", Filter(projects=scope), 9)
        return {memory.text for memory in [*core.standing.of(scope), *found]}

    before = told()
    assert len(before) == 4
    client = set_excluded(core, core.projects.place(str(shop / "client"), create=True), excluded=True)
    assert told() == {notes[1].text, guard.text}
    with pytest.raises(NotFoundError):
        gate.check(core, Caller(agent="codex"), project, [notes[0].id])
    set_excluded(core, client, excluded=False)
    assert told() == before


def test_generated_and_rolled_back_prompts_are_not_quoted(core, clock, shop):
    for text, details in [
        ("Implement the plan for the refund queue", {"generated": True}),
        ("Fix the cart total", {}),
        ("Rewrite the whole checkout in another language", {"rolled_back": True}),
    ]:
        say(core, shop, text, **details)
        clock.advance(days=0.001)
    assert handover(core.store, "s", 500) == 'First request: "Fix the cart total"'
    step = why._with_session(core, core.projects.at(str(shop)), why.Step(time=core.now()), "s", core.now())
    assert [prompt["text"] for prompt in step.prompts] == ["Fix the cart total"]


def test_the_tools_list_a_rule_for_some_files_with_its_scope(core):
    shop = core.projects.ensure("shop")
    save(core, Caller(), shop, Memory(text="Never use floats.", details={"paths": ["billing/**"]}), Kind.RULE)
    [line] = memory_recent(ToolRequest(core, Caller(agent="codex"), shop))
    assert line.endswith("Only for billing/**: Never use floats.")


def test_a_summary_that_quotes_work_in_a_subfolder_is_hidden_with_it(core, shop):
    project = core.projects.at(str(shop))
    for folder, asked in ((shop, "Explain the cart total"), (shop / "client", "Explain the Acme contract")):
        say(core, folder, asked)
        reply = (
            f"The {folder.name} folder works out each sum from a list of prices, adds the tax that is due, "
        )
        reply += "and only then rounds the result to whole cents."
        place = {"agent": "codex", "session": "s", "cwd": str(folder), "time": core.now()}
        ingest.record(core, Event(kind=EventKind.REPLY, channel=Channel.HOOK, key=reply, text=reply, **place))
        while distil.step(core):
            pass

    def kinds_naming_acme():
        found = core.store.memories.find(Filter(projects=(project.id,)))
        return {memory.kind for memory in found if "Acme" in memory.text}

    assert Kind.SESSION_SUMMARY in kinds_naming_acme()
    set_excluded(core, core.projects.place(str(shop / "client"), create=True), excluded=True)
    assert kinds_naming_acme() == set()
    summaries.summarise(core, project.id, "s")
    assert kinds_naming_acme() == set()
