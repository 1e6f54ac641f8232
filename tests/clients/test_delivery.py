"""What sayonce has to say reaches the model through the real Claude Code, and never stops it."""

import json
import shutil

import pytest
from clients.rig import ClaudeCode
from clients.scripted import Step

RULE = "Never run make: it wipes the build cache. Use just instead."


@pytest.fixture
def claude(home):
    with ClaudeCode(home.env, home.repository()) as client:
        home.run("install", "claude-code", "--yes", "--no-backfill")
        yield client


def test_a_rule_comes_back_at_the_command_that_breaks_it_and_stops_it_once_enforced(home, claude):
    home.run("save", RULE, "-T", "rule", cwd=claude.project)
    (rule,) = home.standing(claude.project)
    built, build = claude.project / "built", claude.shell("touch built; make all")

    turns = claude.converse("Build it", claude.shell("ls"), build, Step("Built."))
    opening, after_ls, after_make = (turn.count("wipes the build cache") for turn in turns)
    assert opening == after_ls < after_make
    built.unlink()  # A reminder lets the command run.

    home.run("enforce", rule["id"], cwd=claude.project)
    refusal = json.loads(claude.converse("Build it", build, Step("I may not."))[-1])
    blocks = [
        block for message in refusal["messages"] for block in message["content"] if isinstance(block, dict)
    ]
    (result,) = (block for block in blocks if block["type"] == "tool_result")
    assert result["is_error"] and "wipes the build cache" in json.dumps(result)
    assert not built.exists()


def test_the_fix_that_worked_before_comes_back_at_the_same_failure(home, claude):
    script = '[ -e ledger.seed ] || { echo "FixtureError: the ledger table is empty" >&2; exit 1; }\n'
    (claude.project / "check.sh").write_text(script)
    check, seed = claude.shell("sh check.sh"), claude.shell("cp README.md ledger.seed")
    claude.converse("Get the check to pass", check, seed, check, Step("It passes."))
    home.settle()
    (claude.project / "ledger.seed").unlink()

    before, after = claude.converse("How is it going?", check, Step("I see."))
    assert after.count("cp README.md ledger.seed") > before.count("cp README.md ledger.seed")


def test_the_briefing_of_a_huge_store_reaches_the_model_whole(home, claude):
    home.configure(briefing={"tokens": 100_000})
    home.stop()
    rows = (
        {"kind": "rule", "ref": str(n), "text": f"Always keep module m{n} apart. " + "Giá 🛒 rõ ràng. " * 30}
        for n in range(300)
    )
    home.run("import", "-", stdin="\n".join(map(json.dumps, rows)), cwd=claude.project)
    pinned = home.json("save", "Never deploy on Fridays.", cwd=claude.project)
    home.run("pin", pinned["id"])
    home.say("No, that's wrong. Never log card numbers.", claude.project)
    home.settle()
    assert len(home.run("context", cwd=claude.project).stdout.encode()) > 8000

    opening = claude.converse("What next?", Step("Nothing."))[0]
    block = opening[opening.index("<sayonce project=") :].partition("</sayonce>")
    assert block[1] and len(block[0]) > 3000, "cut, as the client does to a long output"
    assert "Never deploy on Fridays." in block[0] and "Never log card numbers." in block[0]


def test_the_agent_works_on_when_sayonce_has_been_deleted(home, claude):
    home.stop()
    shutil.rmtree(home.store)
    turns = claude.converse("Count", claude.shell("echo $((6 * 7)) items"), Step("Done."))
    assert len(turns) == 2 and "42 items" in turns[1]
    assert "sayonce-hook" not in turns[1]
