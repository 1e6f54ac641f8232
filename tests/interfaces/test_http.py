"""Loopback proves nothing: every route wants the token, and bad input gets a clear answer."""

import re
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pkgutil import iter_modules

import pytest
from harness import Home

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


def test_many_writers_and_readers_from_no_database_never_meet_a_lock(home):
    shop = home.repository()

    def write(writer):
        home.run("save", f"Writer {writer} began.", cwd=shop)
        client = sayonce.Client(home.url, home.token, project="shop")
        for n in range(25):
            client.save(f"saw w{writer}x{n}", kind="observation")
            assert client.search(f"w{writer}x{n}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    assert sum(memory["text"].startswith("saw ") for memory in home.everything()) == 200
    assert home.api("GET", "/internal/diagnosis")["checks"][0] == {
        "name": "database",
        "ok": True,
        "detail": "whole",
    }
