"""One daemon for each home, which starts whatever is left lying about, and ends cleanly."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from harness import SAYONCE, daemons_of, eventually, processes_of, sizes

import sayonce
from sayonce.edge import VERSION


def test_plain_status_never_starts_the_daemon(home):
    state = home.json("status")
    assert state["running"] is False
    assert {"pid", "url", "version", "embedder", "events", "memories", "pending"} <= set(state)
    assert not daemons_of(home)


@sizes(3, 20)
def test_twenty_hooks_after_hard_kills_leave_one_process_and_every_event(home, size):
    shop = home.repository()
    for _ in range(size):
        home.json("start", "-d")
        home.kill()
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda n: home.say(f"task number {n}", shop, f"s{n}"), range(20)))
    assert sum(memory["kind"] == "prompt" for memory in home.everything()) == 20
    eventually(lambda: processes_of(home) == [home.pid()])


def test_sigterm_ends_the_daemon_cleanly(home):
    with subprocess.Popen([SAYONCE, "start"], env=home.env, stderr=subprocess.PIPE) as daemon:
        assert eventually(home.pid) == daemon.pid
        home.run("save", "The walrus feed closes at 19:45.")
        daemon.send_signal(signal.SIGTERM)
        assert daemon.wait(30) == 0
        assert b"Traceback" not in daemon.stderr.read()
    assert not (home.store / "daemon.sock").exists()
    assert home.results("search", "walrus")


def test_a_busy_port_and_a_dead_daemons_files_do_not_prevent_a_start(home):
    with socket.create_server(("127.0.0.1", 0)) as other, subprocess.Popen(["sleep", "600"]) as sleeper:
        try:
            (home.store / "daemon.lock").write_text(str(sleeper.pid))
            (home.store / "daemon.sock").touch()
            port = other.getsockname()[1]
            state = home.json("start", "-d", env={"SAYONCE_PORT": str(port)})
            assert not state["url"].endswith(f":{port}")
            home.run("save", "Always use pnpm.", cwd=(shop := home.repository()))
            assert "pnpm" in home.briefing(shop)
            home.run("stop")
            assert sleeper.poll() is None
            other.setblocking(False)
            with pytest.raises(BlockingIOError):
                other.accept()
        finally:
            sleeper.kill()


def test_a_newer_version_takes_over_once_and_no_event_is_lost(home):
    shop = home.repository()
    newer = home.path / "newer"
    shutil.copytree(Path(sayonce.__file__).parent, newer / "sayonce")
    version_file = newer / "sayonce/edge/__init__.py"
    version_file.write_text(version_file.read_text().replace(VERSION, "99.0.0"))
    home.settle()
    for n in range(50):
        hook = (newer / "sayonce" if n % 2 else Path(sayonce.__file__).parent) / "edge/hook.py"
        payload = json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": str(shop), "prompt": f"task {n}"})
        command = [sys.executable, "-IS", hook, home.store, "claude-code"]
        subprocess.run(command, input=payload, text=True, env=home.env, check=True, capture_output=True)
    assert home.settle()["version"] == "99.0.0"
    assert sum(memory["kind"] == "prompt" for memory in home.everything()) == 50
    assert (home.store / "logs/daemon.log").read_text().count("Handing over") == 1


def test_a_newer_schema_is_refused_untouched_and_the_agent_is_warned(home):
    home.run("save", "Use pnpm.")
    home.run("stop")
    with closing(sqlite3.connect(home.store / "memory.db")) as db:
        db.execute("PRAGMA user_version = 9999")
    before = (home.store / "memory.db").read_bytes()
    refused = home.run("list", check=False)
    assert refused.returncode and "newer sayonce" in refused.stderr
    assert "not capturing" in home.hook("SessionStart", home.path, source="startup")
    assert (home.store / "memory.db").read_bytes() == before


def test_everything_of_ours_is_owner_only(home):
    before = os.umask(0)
    try:
        home.say("Always use pnpm.", home.repository())
        home.settle()
    finally:
        os.umask(before)
    ours = [path for path in (home.store, *home.store.rglob("*")) if path.name != "config.toml"]
    assert [path for path in ours if path.exists() and stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_mistake_in_the_config_is_reported_while_capture_goes_on(home):
    shop = home.repository()
    home.settle()
    (home.store / "config.toml").write_text("[briefing]\ntokns = 500\n")
    home.say("From now on, always use pnpm.", shop)
    briefing = home.briefing(shop)
    assert "Did you mean briefing.tokens?" in briefing
    assert "pnpm" in briefing


def test_a_bad_port_setting_is_named(home):
    refused = home.run("start", "-d", env={"SAYONCE_PORT": "http"}, check=False)
    assert refused.returncode and "SAYONCE_PORT is 'http'" in refused.stderr


def test_the_tracing_settings_of_the_users_own_project_do_not_reach_the_daemon(home):
    tracing = {
        "FASTAPI_OTEL_AUTO_CONFIGURE": "true",
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{home.env['OLLAMA_HOST']}",
    }
    home.run("save", "Red car", env=tracing)
    assert "telemetry" not in "".join(log.read_text() for log in (home.store / "logs").iterdir()).lower()


def test_a_briefing_needs_neither_the_web_stack_nor_the_model():
    code = "import sys, sayonce.daemon.main; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"fastapi", "pydantic", "mcp", "numpy", "onnxruntime", "httpx2"} & set(loaded)


def test_a_hook_that_is_answered_does_not_import_os(home):
    home.settle()
    hook = [sys.executable, "-IS", "-Ximporttime", Path(sayonce.__file__).parent / "edge/hook.py"]
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(home.path)})
    done = subprocess.run(
        [*hook, home.store, "claude-code"], input=payload, capture_output=True, text=True, env=home.env
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sayonce.edge.ipc" in imported and not {"os", "json", "re"} & imported


AS_ON_WINDOWS = """
import json, os, subprocess, types
from sayonce.edge import spawn

spawn.sys = types.SimpleNamespace(platform="win32")
subprocess.CREATE_NO_WINDOW, subprocess.CREATE_NEW_PROCESS_GROUP = 0x08000000, 0x200
start = subprocess.Popen.__init__

def noted(self, command, *, creationflags=0, **options):
    with open(os.path.expanduser("~/spawned"), "a") as file:
        print(json.dumps([" ".join(map(str, command)), creationflags]), file=file)
    start(self, command, **options)

subprocess.Popen.__init__ = noted
"""


def test_on_windows_neither_the_daemon_nor_its_children_get_a_window(home):
    """As far as it shows elsewhere: in the flags that each process is started with."""
    shop = home.repository()
    (claude := home.path / "claude").write_text("#!/bin/sh\n")
    claude.chmod(0o700)
    home.env |= {
        "PATH": f"{home.path}:{home.env['PATH']}",
        "HF_HOME": str(home.path / "no-models"),
        "HF_HUB_OFFLINE": "1",
    }
    home.configure(embedder={}, compress={"provider": "claude-code"})
    home.preload(AS_ON_WINDOWS)
    home.settle()
    home.ran("sed -i s/a/b/ cart.py", shop)
    home.hook("Stop", shop, last_assistant_message="Fixed the total of the cart.")
    home.settle()
    home.stop()

    spawned = dict(map(json.loads, (home.path / "spawned").read_text().splitlines()))
    for program in ("-m sayonce.daemon", "git ", "download.py", str(claude)):
        assert any(program in command for command in spawned), program
    assert [command for command, flags in spawned.items() if not flags & 0x08000000] == []
