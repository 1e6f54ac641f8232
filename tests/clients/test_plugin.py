"""The plugin, installed from this repository's marketplace by the real Claude Code."""

import json
import shutil
import subprocess

import pytest
from clients import loop
from clients.rig import ClaudeCode
from clients.scripted import Step
from harness import eventually
from install.source import REPOSITORY, copy_source

from sayonce.edge import launchers


@pytest.fixture
def claude(home):
    with ClaudeCode(home.env, home.repository()) as client:
        client.run("plugin", "marketplace", "add", str(copy_source(home.path / "the source")))
        client.run("plugin", "install", "sayonce@sayonce")
        home.settle()
        yield client


def memory_tools(turn):
    return [tool["name"] for tool in json.loads(turn)["tools"] if tool["name"].endswith("__memory_search")]


def test_the_loop_runs_with_the_plugin_alone(home, claude):
    loop.say_it_once(claude)
    home.settle()
    loop.assert_it_is_known(claude)
    assert memory_tools(claude.model.turns()[0]) == ["mcp__plugin_sayonce_sayonce__memory_search"]
    assert {"name": "Claude Code", "ok": True, "detail": "wired"} in home.json("doctor")["checks"]


def test_plugin_and_settings_together_run_each_hook_once(home, claude):
    home.run("install", "claude-code", "--yes", "--no-backfill")
    home.run("save", "Never deploy on Fridays.", cwd=claude.project)
    calls, hook = home.path / "calls", home.store / "bin/sayonce-hook"
    hook.write_text(hook.read_text().replace("exec ", f"echo >>{calls}\nexec "))

    (opening,) = claude.converse("Hello", Step("Hello."))
    assert opening.count("Never deploy on Fridays.") == 1
    assert memory_tools(opening) == ["mcp__sayonce__memory_search"]
    assert len(calls.read_text()) == len(["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"])

    wired = json.loads((home.path / ".claude/settings.json").read_bytes())["hooks"]
    assert set(json.loads((REPOSITORY / "plugin/hooks.json").read_bytes())["hooks"]) == set(wired)


def test_its_commands_remember_recall_and_forget(home, claude):
    claude.converse("/sayonce:remember the walrus feed closes at 19:45")
    (memory,) = home.standing(claude.project)
    assert memory["origin"] == "user" and "walrus feed closes at 19:45" in memory["text"]

    search = Step(tool="mcp__plugin_sayonce_sayonce__memory_search", arguments={"query": "walrus"})
    before, after = claude.converse(
        "/sayonce:recall walrus", search, Step("At 19:45."), phrase="remembers about"
    )
    assert after.count("closes at 19:45") > before.count("closes at 19:45")

    assert "Nothing was forgotten" in claude.converse(f"/sayonce:forget {memory['id']}")[0]
    assert home.standing(claude.project)
    # The rule, and the prompt that held nothing else.
    assert "Forgot 2 memories" in claude.converse(f"/sayonce:forget #{memory['id']} --confirm")[0]
    assert not home.standing(claude.project)


def test_after_uninstall_the_plugin_starts_nothing(home, claude):
    assert "/plugin uninstall" in home.run("uninstall", "--yes").stdout
    assert claude.converse("Hello", Step("Hello."))
    assert not home.pid() and not list(home.path.glob(".claude/plugins/data/*/install.log"))


def test_the_plugin_reinstalls_only_its_own_copy_after_a_failure_or_an_update(home):
    data = home.path / "data"

    def start(version, **variables):
        root = home.path / version
        shutil.copytree(REPOSITORY / "plugin", root / "plugin", dirs_exist_ok=True)
        (root / "install.sh").write_text(f"echo {version} >>{home.path}/installs\n")
        env = home.env | {"CLAUDE_PLUGIN_DATA": str(data)} | variables
        command = ["sh", root / "plugin/run.sh", "start"]
        return subprocess.run(command, input=b"", env=env, capture_output=True).stdout

    home.settle()  # Else the hook starts a daemon, which may make the folder again after it is deleted.
    start("beside-another-copy")
    home.stop()
    shutil.rmtree(home.store)
    assert "pipx" in json.loads(start("windows", OS="Windows_NT"))["systemMessage"]
    start("first")
    start("first")
    eventually((home.path / "installs").exists)
    (data / "install.log").write_text("install.sh: the installation failed\n")
    assert "trying again" in json.loads(start("first"))["systemMessage"]
    eventually(lambda: len((home.path / "installs").read_text().split()) == 2)
    home.configure()
    home.settle()  # A daemon writes the launchers as it starts, so none may start after one is broken below.
    start("first")
    start("second")
    eventually(lambda: "second" in (home.path / "installs").read_text())
    assert (home.path / "installs").read_text().split() == ["first", "first", "second"]
    (home.store / "bin" / launchers.BRIDGE).write_text(
        launchers.shell_script(launchers.BRIDGE, ["/gone/python"])
    )
    start("second")
    eventually(lambda: (home.path / "installs").read_text().count("second") == 2)
