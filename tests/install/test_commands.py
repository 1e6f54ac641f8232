"""`install`, `uninstall` and `doctor`, as a user runs them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import Home, eventually, processes_of

from sayonce.edge import relay

INSTALL = ("install", "--yes", "--no-backfill")
SETTINGS = '\ufeff{"model": "opus", "hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}}'


@pytest.fixture
def user(scratch_home):
    """With spaces and accents in the home's path, and no agent's program on PATH."""
    folder = scratch_home / "Zoë O'Test"
    folder.mkdir()
    with Home(folder) as home:
        home.env["PATH"] = str(Path(sys.executable).parent)
        yield home


@pytest.fixture
def settings(user):
    path = user.path / ".claude/settings.json"
    path.parent.mkdir()
    path.write_text(SETTINGS, "utf-8")
    return path


def installed_hook(settings, event):
    return json.loads(settings.read_bytes())["hooks"][event][-1]["hooks"][0]["command"]


def fire(user, command, **payload):
    stdin = json.dumps({"session_id": "one", "cwd": str(user.path), **payload}, ensure_ascii=False).encode()
    return subprocess.run(
        ["/bin/sh", "-c", command], input=stdin, env=user.env, capture_output=True, timeout=30
    )


def failures(user, *flags):
    done = user.run("doctor", "--json", *flags, check=False)
    failed = {
        check["name"]: check["detail"] for check in json.loads(done.stdout)["checks"] if not check["ok"]
    }
    assert bool(done.returncode) == bool(failed)
    return failed


def test_with_no_agent_install_still_ends_with_a_running_daemon(user):
    assert "no coding agent" in user.run("init", "--no-backfill").stdout
    assert user.json("status")["running"]
    assert [path.name for path in user.path.iterdir()] == [".sayonce"]


def test_nothing_changes_without_consent(user, settings):
    assert "~/.claude/settings.json" in user.run("install", "--dry-run").stdout
    assert not user.pid()
    user.run("install", "--no-backfill", stdin="n\n")
    assert "--yes" in user.run("install", "--no-backfill").stderr
    assert user.run("install", "claude-code", check=False).returncode
    assert settings.read_text("utf-8") == SETTINGS and not (user.path / ".claude.json").exists()

    user.run("install", "--no-backfill", stdin="y\nn\n")
    wired = settings.read_text("utf-8")
    assert "sayonce-hook" in wired and "mcp__sayonce" not in wired
    user.run("uninstall", stdin="n\n")
    assert user.run("uninstall", check=False).returncode
    assert settings.read_text("utf-8") == wired and user.pid()


def test_with_json_the_talk_goes_to_standard_error(user, settings):
    def wired(*command, **options):
        done = user.run(*command, "--json", **options)
        report = json.loads(done.stdout)
        assert {"agent": "claude-code", "path": str(settings)} in report["planned"]
        assert "~/.claude/settings.json" in done.stderr
        return [row["agent"] for row in report["agents"] if row["wired"]]

    assert wired("install", "--dry-run") == []
    assert wired("install", "--no-backfill", stdin="y\ny\n") == ["claude-code"]
    assert wired("uninstall", stdin="n\n") == ["claude-code"]
    assert wired("uninstall", "--yes") == []


def test_the_installed_hook_works_and_after_uninstall_does_nothing(user, settings):
    user.run(*INSTALL)
    wired = settings.read_bytes()
    assert "already wired" in user.run(*INSTALL).stdout and settings.read_bytes() == wired
    merged = json.loads(wired)
    assert merged["model"] == "opus" and merged["hooks"]["SessionStart"].pop(0) == {
        "hooks": [{"command": "mine"}]
    }
    assert {json.dumps(groups).count("sayonce-hook") for groups in merged["hooks"].values()} == {1}
    command, words = installed_hook(settings, "UserPromptSubmit"), "Sửa giỏ hàng, корзина 🛒"
    fire(user, command, hook_event_name="UserPromptSubmit", prompt=words)
    assert [memory["text"] for memory in user.everything()] == [words]

    user.run("uninstall", "--yes")
    assert settings.read_text("utf-8") == SETTINGS and not (user.path / ".claude.json").exists()
    late = fire(user, command, hook_event_name="SessionStart")  # From a conversation that is still open.
    assert (late.returncode, late.stdout, late.stderr) == (0, b"", b"")
    assert not user.pid() and not (user.store / "daemon.starting").exists()
    eventually(lambda: not processes_of(user))
    assert [memory["text"] for memory in user.everything()] == [words]


def test_after_uninstall_nothing_is_recorded_until_the_next_install(user, settings):
    user.run(*INSTALL)
    user.run("uninstall", "--yes")
    user.run("export")
    assert not user.pid(), "one read left a daemon behind"
    user.say("Tidy the cart while uninstalled", user.path)
    user.run(*INSTALL)
    user.say("Tidy the cart again", user.path)
    assert [memory["text"] for memory in user.everything()] == ["Tidy the cart again"]

    user.run("pause")
    user.run("uninstall", "--yes")
    user.run(*INSTALL)
    assert user.json("status")["paused"], "the user's own pause was lifted"


def test_one_agent_can_be_unwired_and_the_last_ends_it_all(user, settings):
    user.run(*INSTALL, "codex", "claude-code")
    wired = settings.read_bytes()
    assert "Unwired: Codex" in user.run("uninstall", "codex", "--yes").stdout
    assert settings.read_bytes() == wired and not (user.path / ".codex").exists() and user.pid()
    user.run("uninstall", "claude-code", "--yes")
    assert settings.read_text("utf-8") == SETTINGS and not user.pid()


def test_one_agents_broken_file_is_left_alone_and_the_others_are_wired(user, settings):
    settings.write_bytes(b'{"model": ')
    done = user.run(*INSTALL, "claude-code", "gemini", check=False)
    assert done.returncode and f"{settings} is not valid JSON" in done.stderr
    assert settings.read_bytes() == b'{"model": '
    assert "sayonce-hook" in (user.path / ".gemini/settings.json").read_text("utf-8")


def test_doctor_finds_a_broken_launcher_and_a_lost_hook_and_repair_mends_both(user, settings):
    user.run(*INSTALL)
    assert failures(user) == {}
    assert user.settle()["events"] == 0

    for launcher in (user.store / "bin").iterdir():
        launcher.write_text("#!/bin/sh\nexit 0\n")
    settings.write_text(SETTINGS, "utf-8")
    assert set(failures(user)) == {"hook", "MCP server", "Claude Code"}
    assert failures(user, "--repair") == {}


def test_doctor_reports_a_daemon_that_cannot_start(user):
    (user.store / "memory.db").mkdir()
    assert "memory.db" in failures(user)["daemon"]


def test_a_hook_gives_up_before_its_agent_would_and_no_agent_waits_over_ten_seconds(user, monkeypatch):
    files = {
        ".claude/settings.json": 1,
        ".codex/hooks.json": 1,
        ".gemini/settings.json": 1_000,
        ".cursor/hooks.json": 1,
    }
    user.run(*INSTALL, "claude-code", "codex", "gemini", "cursor")
    monkeypatch.delenv("SAYONCE_HOOK_SECONDS")
    plugin = Path(__file__).parents[2] / "plugin/hooks.json"
    for file, per_second in (files | {plugin: 1}).items():
        text = (user.path / file).read_text("utf-8")
        seconds = [int(timeout) / per_second for timeout in re.findall(r'"timeout": (\d+)', text)]
        assert len(seconds) == len(re.findall(r'"command": "(?!/bin/sh")', text)) > 0
        assert relay._patience() < min(seconds) and max(seconds) <= 10
