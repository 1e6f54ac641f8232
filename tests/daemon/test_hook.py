"""The agent never waits for us, never breaks because of us, and loses nothing it sent."""

import json
import os
import shutil
import socket
import sqlite3
import threading
from contextlib import closing, contextmanager, suppress

import pytest
from harness import Home, eventually

from sayonce.daemon import lock
from sayonce.edge import line, spool

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")


def prompts(home):
    return sorted(memory["text"] for memory in home.everything() if memory["kind"] == "prompt")


@contextmanager
def impostor(home, behave):
    """Hold the daemon's lock and socket, and treat each connection as `behave` does."""
    connections = []
    patience = home.env.pop("SAYONCE_HOOK_SECONDS")

    def serve(server):
        while True:
            try:
                connections.append(server.accept()[0])
                behave(connections[-1])
            except OSError:
                return

    with lock.held(home.store, 0), socket.socket(socket.AF_UNIX) as server:
        server.bind(str(home.store / "daemon.sock"))
        server.listen()
        threading.Thread(target=serve, args=[server], daemon=True).start()
        yield
        server.shutdown(socket.SHUT_RDWR)
    home.env["SAYONCE_HOOK_SECONDS"] = patience
    for connection in connections:
        connection.close()


def hang(connection):
    pass


def die_mid_reply(connection):
    connection.recv(1 << 16)
    connection.sendall(b'%10d %10d\n{"hookSpecificOutput": {"permissionDecision": "de' % (0, 500))
    connection.close()


@pytest.mark.parametrize("behave", [hang, die_mid_reply])
def test_a_daemon_that_hangs_or_dies_neither_blocks_the_agent_nor_loses_its_prompt(home, behave):
    shop = home.repository()
    with impostor(home, behave):
        for event in EVENTS:
            assert home.hook_output(event, shop, prompt="Retry uploads with jitter", tool_name="Bash") == {}
    assert prompts(home) == ["Retry uploads with jitter"]


@pytest.mark.parametrize(
    "stdin",
    [b"", b"{", b"[]", b"\xff\xfe\x00", b'{"hook_event_name": 7, "cwd": []}', b"[" * 100_000],
    ids=["empty", "cut", "list", "binary", "wrong types", "deep"],
)
def test_broken_input_is_passed_over_in_silence(shared_home, stdin):
    shared_home.settle()
    for agent in ("claude-code", "--no-such-flag"):
        done = shared_home.fire(stdin, agent=agent)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert "Traceback" not in (shared_home.store / "logs/daemon.log").read_text()


def test_an_event_sent_while_the_daemon_is_down_starts_it_and_is_stored_once(home):
    shop = home.repository()
    home.ran("make build", shop, output="built")
    eventually(home.pid)
    [event] = eventually(lambda: home.settle() and stored_commands(home))
    assert event == "make build"
    assert not spool.waiting(str(home.store))


def stored_commands(home):

    with closing(sqlite3.connect(home.store / "memory.db")) as db:
        return [
            json.loads(data)["tool"]["command"]
            for (data,) in db.execute("SELECT data FROM events WHERE kind = 'tool'")
        ]


def test_a_spooled_event_that_was_stored_before_a_crash_is_not_doubled(home):
    shop = home.repository()
    with impostor(home, hang):
        home.say("Retry uploads with jitter", shop)
    [path] = spool.waiting(str(home.store))
    copy = shutil.copy(path, home.path)
    assert prompts(home) == ["Retry uploads with jitter"]
    shutil.copy(copy, path)
    assert prompts(home) == ["Retry uploads with jitter"]


def test_a_briefing_that_came_too_late_is_given_at_the_first_prompt(home):
    shop = home.repository()
    home.run("save", "Always keep prices in integer cents.", cwd=shop)
    home.stop()
    with impostor(home, hang):
        assert home.hook("SessionStart", shop, source="startup") == ""
    assert "integer cents" in home.say("Redraw the logo.", shop)
    assert home.say("Make it blue.", shop) == ""


def test_the_first_conversation_after_a_reboot_gets_its_briefing(home):
    shop = home.repository()
    home.run("save", "Always keep prices in integer cents.", cwd=shop)
    home.kill()
    assert "integer cents" in home.hook("SessionStart", shop, source="startup")


def test_a_damaged_spool_file_is_set_aside_and_holds_up_nothing(home):
    shop = home.repository()
    with impostor(home, hang):
        home.say("Retry uploads with jitter", shop)
    (home.store / "spool/00000000000000000001-aa.json").write_bytes(b'{"fields": {"id"')
    assert prompts(home) == ["Retry uploads with jitter"]
    [spool_check] = [
        check for check in home.api("GET", "/internal/diagnosis")["checks"] if check["name"] == "spool"
    ]
    assert not spool_check["ok"]


def test_the_spool_holds_no_secret_and_no_private_text(home):
    shop = home.repository()
    home.configure(privacy={"patterns": [r"ACME-\d+"]})
    with impostor(home, hang):
        home.say("Use password=hunter2hunter2 for ACME-4471 <private>my diagnosis</private> today", shop)
        assert home.on_disk("today")
        assert not any(map(home.on_disk, ["hunter2hunter2", "ACME-4471", "my diagnosis"]))


def test_disabled_hooks_do_nothing(home):
    shop = home.repository()
    assert (
        home.hook_output("UserPromptSubmit", shop, prompt="Always use pnpm.", env={"SAYONCE_DISABLED": "1"})
        == {}
    )
    assert sorted(path.name for path in home.store.iterdir()) == ["bin", "config.toml"]


def test_a_home_too_long_for_a_socket_is_reached_by_a_port_that_proves_itself(home):

    (deep := home.path / ("long-" * 25)).mkdir()
    with Home(deep) as far:
        shop = far.repository()
        far.settle()
        assert (far.store / "daemon.port").exists()
        far.say("From now on, always use pnpm.", shop)
        assert "pnpm" in far.briefing(shop)


def test_a_stranger_on_the_daemons_old_port_is_sent_nothing(home):
    received = []

    def listen(server):
        while True:
            try:
                connection = server.accept()[0]
            except OSError:
                return
            with connection:
                received.append(connection.recv(4096))
                connection.sendall(os.urandom(48))
                with suppress(ConnectionError):
                    received.append(connection.recv(4096))

    (home.store / "token").write_text("a-token")
    with lock.held(home.store, 0), socket.create_server(("127.0.0.1", 0)) as stranger:
        (home.store / "daemon.port").write_text(str(stranger.getsockname()[1]))
        threading.Thread(target=listen, args=[stranger], daemon=True).start()
        home.say("Retry uploads with jitter", home.path, env={"SAYONCE_HOOK_SECONDS": "1"})
        stranger.shutdown(socket.SHUT_RDWR)
    assert received and all(len(data) in (0, line.NONCE_BYTES) for data in received)
    assert prompts(home) == ["Retry uploads with jitter"]


def test_a_huge_tool_result_is_cut_to_its_ends_and_errors_and_kept(shared_home):
    shop = shared_home.repository("huge")
    shared_home.settle()
    filler = "compiling one more module\n" * 400_000
    shared_home.ran(
        "make all", shop, output=f"first line\n{filler}error: undefined symbol frob\n{filler}last line"
    )
    shared_home.settle()
    assert all(map(shared_home.on_disk, ["first line", "undefined symbol frob", "last line"]))
    assert sum(path.stat().st_size for path in shared_home.store.glob("memory.db*")) < 8 << 20


def test_input_past_the_limit_is_still_noted(shared_home):
    shop = shared_home.repository("vast")
    before = shared_home.settle()["events"]
    names = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": str(shop), "tool_name": "Bash"}
    done = shared_home.fire(json.dumps(names | {"tool_response": "x" * (line.MAX_BODY + 1)}).encode())
    assert (done.returncode, done.stdout) == (0, b"")
    assert shared_home.settle()["events"] > before
    assert shared_home.on_disk("too large to keep")


def test_half_an_emoji_and_other_alphabets_survive_a_legacy_code_page(shared_home):
    shop = shared_home.repository("Zoë Test")
    shared_home.settle()
    legacy = {"PYTHONIOENCODING": "cp1252", "LANG": "C"}
    shared_home.say("Tiếng Việt, кириллица 🎉 \ud83d end", shop, env=legacy)
    [found] = shared_home.results("search", "кириллица", cwd=shop, env=legacy)
    assert found["text"] == "Tiếng Việt, кириллица 🎉 \ufffd end"
    assert found["project"] == "Zoë Test"
