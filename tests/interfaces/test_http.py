"""Loopback proves nothing: every route wants the token, and bad input gets a clear answer."""

import json
import re
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pkgutil import iter_modules

import pytest
from harness import SAYONCE, Home, sizes

import sayonce.api.routes


def routes():
    """Also the internal ones, which the description leaves out."""
    package = sayonce.api.routes
    modules = (import_module(f"{package.__name__}.{one.name}") for one in iter_modules(package.__path__))
    found = [
        (method, "/api/v1" + re.sub(r"\{.*?\}", "1", route.path))
        for module in modules
        for route in module.router.routes
        for method in route.methods
    ]
    return [*found, ("POST", "/mcp"), ("POST", "/mcp/claude-mem")]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.com"}, 403),
        ({"Host": "127.0.0.1.example.com"}, 403),
    ],
)
def test_every_route_refuses_a_stranger(shared_home, headers, status):
    answers = {route: shared_home.request(*route, headers=headers).status_code for route in routes()}
    assert len(answers) > 20
    assert {route for route, answered in answers.items() if answered != status} == set()


def test_two_homes_share_neither_token_nor_memories(shared_home, home):
    shared_home.run("save", "The walrus feed closes at 19:45.")
    assert home.api("GET", "/search", q="walrus")["results"] == []
    foreign = {"Authorization": f"Bearer {home.token}"}
    assert shared_home.request("GET", "/api/v1/memories", headers=foreign).status_code == 401


@pytest.mark.parametrize(
    ("method", "path", "content", "status", "cause"),
    [
        ("GET", "/search?q=a&limit=201", None, 422, "limit"),
        ("GET", "/search?q=" + "a" * 10_001, None, 422, "10000"),
        ("GET", "/search?q=a&as_of=whenever", None, 400, "not a date"),
        ("GET", "/search?q=a&project=nowhere", None, 404, "no project"),
        ("GET", "/memories/" + "9" * 30, None, 422, "memory_id"),
        ("GET", "/context", None, 400, "one project"),
        ("POST", "/memories", b'{"text": "a", "tgas": []}', 422, "tgas"),
        ("POST", "/memories", b"{", 422, "JSON"),
        ("POST", "/memories", b"[" * 100_000, 400, "body"),
        ("POST", "/memories", b'{"text": "%b"}' % (b"a" * 300_000), 413, "200,000"),
        ("POST", "/memories", b'{"text": "%b"}' % (b"a" * (5 << 20)), 413, "4 MB"),
    ],
    ids=range(11),
)
def test_bad_input_is_told_its_cause(shared_home, method, path, content, status, cause):
    answer = shared_home.request(
        method, f"/api/v1{path}", content=content, headers={"Content-Type": "application/json"}
    )
    assert answer.status_code == status
    assert cause in answer.json()["error"]


def test_the_python_client_saves_and_finds_in_the_current_project(scratch_home, monkeypatch):
    with Home(scratch_home) as home:
        monkeypatch.chdir(home.repository())
        client = sayonce.Client()
        saved = client.save("Always use pnpm.", tags=["tools"])
        assert isinstance(saved, sayonce.Memory) and (saved.kind, saved.project) == ("rule", "shop")
        assert client.search("pnpm")[0].id == client.get(saved.id).id == saved.id
        assert "pnpm" in client.context()
        with pytest.raises(sayonce.SayonceError, match="no memory #999"):
            client.get(999)


WRITER = """
import sys, sayonce
client = sayonce.Client()
for n in range(int(sys.argv[2])):
    client.save(f"saw w{sys.argv[1]}x{n}", kind="observation")
"""


@sizes(50, 200)
def test_eight_writers_an_import_and_searches_from_no_database_never_meet_a_lock(home, size):
    shop, file, over = home.repository(), home.path / "rows.jsonl", threading.Event()
    file.write_text("".join(json.dumps({"text": f"imported note {n}"}) + "\n" for n in range(25 * size)))
    commands = [[sys.executable, "-c", WRITER, str(writer), str(size)] for writer in range(8)]

    def run(command):
        done = subprocess.run(command, cwd=shop, env=home.env, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr

    def search():
        found = 0
        while not over.is_set():
            found += len(home.api("GET", "/search", q="saw imported", cwd=str(shop))["results"])
        return found

    assert not (home.store / "memory.db").exists()
    with ThreadPoolExecutor(10) as pool:
        searching = pool.submit(search)
        try:
            list(pool.map(run, [*commands, [SAYONCE, "import", file]]))
        finally:
            over.set()
    assert searching.result()
    words = Counter(text.split()[0] for text in home.rows("SELECT text FROM memories"))
    assert (words["saw"], words["imported"]) == (8 * size, 25 * size)
    assert home.rows("PRAGMA integrity_check") == ["ok"]
    assert "locked" not in (home.store / "logs/daemon.log").read_text()


def test_no_route_and_no_command_gives_a_key_away(home):
    keys = {"api_key": "open-sesame"}
    home.configure(embedder={"provider": "simhash"} | keys, compress=keys, sinks=keys)
    home.run("save", "Always use pnpm.", cwd=home.repository())
    readable = [path for method, path in routes() if method == "GET" and "pulse" not in path]
    shown = [home.request("GET", path).text for path in readable]
    for command in ("config", "config --json", "config sinks.api_key", "status --json", "doctor --json"):
        shown.append(home.run(*command.split(), check=False).stdout)
    assert "pnpm" in "".join(shown) and "sinks.api_key" in "".join(shown)
    assert [text for text in shown if "open-sesame" in text or home.token in text] == []
