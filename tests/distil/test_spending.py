"""A compressing model as its user meets it: off by default, capped, harmless when it fails or hangs."""

import json
import os
import re
import threading

import pytest
from clients.rig import ClaudeCode
from clients.scripted import Step
from distil.remote import NOTE
from harness import eventually, sizes


@pytest.fixture
def shop(home):
    return home.repository()


def use(home, model, **settings):
    home.configure(compress={"provider": "openai", "url": model.url, "model": "small"} | settings)


def work(home, shop, more=""):
    """A turn of three events, in a conversation of its own."""
    session = os.urandom(8).hex()
    home.say(f"Fix the cart. {more}", shop, session)
    home.ran(f"sed -i s/a/b/ cart.py # {more}", shop, session, output=more)
    home.hook("Stop", shop, session, last_assistant_message=f"Fixed the total of the cart. {more}")


def work_and_wait(home, shop, turns=1):
    for _ in range(turns):
        work(home, shop)
        home.api("GET", "/status", wait=60)


@sizes(30, 1_000)
def test_by_default_no_event_costs_a_model_call(home, shop, model, size):
    home.env |= {f"{maker}_BASE_URL": model.url for maker in ("ANTHROPIC", "OPENAI")}
    home.env |= {f"{maker}_API_KEY": "key" for maker in ("ANTHROPIC", "OPENAI")}
    (claude := home.path / "claude").write_text('#!/bin/sh\ntouch "$HOME/called"\n')
    claude.chmod(0o700)
    home.env["PATH"] = f"{home.path}:{home.env['PATH']}"
    home.configure(compress={"url": model.url, "model": "small"})
    for _ in range(0, size, 3):
        work(home, shop)

    assert home.settle()["events"] >= size
    assert model.requests == [] and not (home.path / "called").exists()


def test_a_cap_of_ten_calls_outlasts_a_kill_and_a_restart_and_status_shows_the_usage(home, shop, model):
    use(home, model, daily_calls=10)
    work_and_wait(home, shop, 6)
    home.kill()
    work_and_wait(home, shop, 6)
    home.stop()
    work_and_wait(home, shop)

    assert len(model.requests) == 10
    assert re.search("daily calls 10, .*calls 10, input tokens 700", home.run("status").stdout)


def test_a_quota_error_stops_calls_also_across_a_restart(home, shop, model):
    model.status, model.raw = 429, "Quota exceeded"
    use(home, model)
    work_and_wait(home, shop, 2)
    home.stop()
    work_and_wait(home, shop)

    assert len(model.requests) == 1
    assert "429" in home.run("status").stdout


def test_a_model_that_only_asks_for_a_login_costs_no_work_and_one_line_warns(home, shop, model):
    model.raw = '{"choices": [{"message": {"content": "Not logged in. Please run /login."}}]}'
    use(home, model)
    work(home, shop)

    [warning] = [line for line in home.briefing(shop).splitlines() if "compress" in line]

    assert "not fully working" in warning and "Not logged in" in home.run("status").stdout
    found = home.results("search", "total of the cart", "--kind", "observation", cwd=shop)
    assert "Fixed the total" in found[0]["text"]


def test_the_model_gets_no_secret_no_tool_and_nothing_of_an_excluded_project(home, shop, model):
    secrets = {
        "ghp_" + "Zq7" * 12: "{}",
        "s3cr3tpassw0rd": "DB_PASSWORD={}",
        "tops3cret99": "postgres://admin:{}@db.example.com/shop",
        "MIIEvQIBADANBgkqhkiG9w0B": "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----",
    }
    hidden = home.repository("hidden")
    work(home, hidden, "quokka before")
    home.run("projects", "exclude", cwd=hidden)
    use(home, model)
    work(home, hidden, "quokka after")
    work(home, shop, " ".join(form.format(secret) for secret, form in secrets.items()))
    home.settle()

    [request] = model.requests
    assert "DB_PASSWORD" in json.dumps(request) and "tools" not in request
    assert [word for word in (*secrets, "quokka") if word in json.dumps(request)] == []


def test_hooks_capture_and_brief_while_the_model_hangs(home, shop, model):
    released = threading.Event()
    model.meanwhile = released.wait
    work(home, shop)
    home.stop()
    use(home, model)
    try:
        threading.Thread(target=home.request, args=["GET", "/api/v1/status?wait=60"]).start()
        eventually(lambda: model.requests)
        home.say("From now on, always keep prices in integer cents.", shop)
        work(home, shop)
        assert "integer cents" in home.hook("SessionStart", shop, "next", source="startup")
        assert len(model.requests) == 1
    finally:
        released.set()
    assert NOTE["title"] in [memory["title"] for memory in home.everything()]


def test_claude_code_as_the_model_fires_no_hook_has_no_tool_and_is_not_captured(home, shop):
    with ClaudeCode(home.env, shop) as claude:
        (home.path / "bin").mkdir()
        (home.path / "bin/claude").symlink_to(claude.program)
        home.env = claude.env | {"PATH": f"{home.path}/bin:{claude.env['PATH']}"}
        theirs = [{"hooks": [{"type": "command", "command": 'touch "$HOME/fired"'}]}]
        (home.path / ".claude").mkdir(exist_ok=True)
        (home.path / ".claude/settings.json").write_text(json.dumps({"hooks": {"Stop": theirs}}))
        home.run("install", "claude-code", "--yes", "--no-backfill")
        work(home, shop)
        [observation] = (memory for memory in home.everything() if memory["kind"] == "observation")
        events = home.settle()["events"]

        claude.model.fallback = Step(json.dumps([NOTE | {"id": observation["id"]}]))
        home.configure(compress={"provider": "claude-code"})

        assert home.settle()["events"] == events
        assert home.results("show", observation["id"])[0]["title"] == NOTE["title"]
        assert [request.get("tools") or [] for request in claude.model.requests] == [[]]
        assert not (home.path / "fired").exists()
        assert not list(home.path.glob(".claude/projects/**/*.jsonl"))
