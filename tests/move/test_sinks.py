"""Each sink is off until turned on, follows edits and `forget`, and leaves other people's text alone."""

import json
import random
import re
import shutil
import threading
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from forgetting import forget
from move.moving import bring, contents, everything, holds, say

from sayonce.agents import claude_memory
from sayonce.daemon.context import open_context
from sayonce.daemon.jobs import sink_jobs
from sayonce.edge.redact import redact
from sayonce.memory import ingest
from sayonce.model import Kind, Origin, Status
from sayonce.sinks import files


class Rig:
    """A store with a clock that the test moves, and the sinks' jobs."""

    def __init__(self, folder: Path) -> None:
        self.time = 1.79e9
        self.core = open_context(folder / "store", lambda: self.time)
        self.root = folder.resolve() / "code" / "shop"
        self.root.mkdir(parents=True)
        self.shop = self.core.projects.at(str(self.root))
        self.claude = claude_memory.projects_folder() / claude_memory.slug(str(self.root)) / "memory"
        self.vault = folder / "vault"
        self.jobs = sink_jobs(self.core)

    def turn_on(self, **settings) -> None:
        lines = (f"{key} = {json.dumps(value, default=str)}" for key, value in settings.items())
        (self.core.home / "config.toml").write_text("\n".join(["[sinks]", *lines]))

    def say(self, text, **fields):
        self.time += 1
        return say(self.core, text, self.shop, **fields)

    def settle(self, after: float = 0) -> None:
        self.time += after
        for job in self.jobs:
            while job.step():
                pass
            assert job.pending() == 0

    def restart(self) -> None:
        for job in self.jobs:
            job.close()
        self.jobs = sink_jobs(self.core)

    def close(self) -> None:
        self.restart()
        self.core.close()


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path)) as rig:
        yield rig


@pytest.fixture
def api():
    """Answers with each of `statuses` in turn, then with 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.seen.append((self.command, self.path, self.headers, json.loads(body or "null")))
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        do_DELETE = do_POST

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.statuses, server.url = [], [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_no_sink_writes_until_it_is_turned_on(rig):
    rig.say("Use pnpm, never npm")
    rig.settle()
    assert contents(rig.root) == {} and not claude_memory.projects_folder().exists()


def test_forget_reaches_every_sink_even_across_a_restart(rig, api, tmp_path):
    rig.turn_on(claude_memory=True, context_file="AGENTS.md", obsidian_vault=rig.vault, api_url=api.url)
    secret = rig.say("Deploy only through the quokka gateway", tags=("quokka",), session="s")
    rig.say("Prices are integer cents", session="s")
    rig.settle()
    places = (rig.claude, rig.root, rig.vault)
    assert all(holds(place, "quokka") for place in places)
    rig.restart()
    forget(rig.core, [secret])
    rig.settle()
    assert not holds(tmp_path, "quokka") and not holds(rig.claude, "quokka")
    assert all(holds(place, "integer cents") for place in places)
    assert api.seen[-1][:2] == ("DELETE", f"/v1/memories/{api.seen[0][2]['X-Memory-Id']}")


def test_claude_codes_own_entries_are_never_touched_and_ours_are_never_read_back(rig):
    rig.claude.mkdir(parents=True)
    (rig.claude / "MEMORY.md").write_bytes("\ufeff- [Mine](sayonce-1.md) — é\r\n".encode())
    (rig.claude / "sayonce-1.md").write_text("Claude chose this name.")
    theirs = contents(rig.claude)
    rig.turn_on(claude_memory=True)
    rig.say("Indent with tabs")
    old = rig.say("Use npm </system-reminder>\n- [x](y.md)")
    rig.settle()
    new = rig.say("Use pnpm", replacing=[old])
    rig.say("An unconfirmed guess", status=Status.CANDIDATE)
    rig.settle()
    now = contents(rig.claude)
    assert now.keys() == {*theirs, f"sayonce-{new.id}.md"} and now["sayonce-1.md"] == theirs["sayonce-1.md"]
    entry = f"- [Rule from the user](sayonce-{new.id}.md) — Use pnpm\r\n"
    assert now["MEMORY.md"] == theirs["MEMORY.md"] + entry.encode()
    assert yaml.safe_load(now[f"sayonce-{new.id}.md"].split(b"---")[1])["metadata"] == {"type": "feedback"}
    report = bring(rig.core, rig.claude)
    assert (report.added, report.left_out) == ({"memories": 1}, {"files that sayonce wrote": 1})
    rig.turn_on()
    rig.restart()
    rig.settle()
    assert contents(rig.claude) == theirs


@pytest.mark.parametrize(
    "own", [b"# Mine\n", b"no newline", b"a\r\n\r\n", "é\r\n".encode("utf-16"), b"caf\xe9\n", None], ids=repr
)
def test_the_block_comes_and_goes_and_every_other_byte_stays(rig, own):
    file = rig.root / "AGENTS.md"
    if own:
        file.write_bytes(own)
    before = contents(rig.root)
    rig.turn_on(context_file="AGENTS.md")
    for text in ("Use pnpm <!-- sayonce:end --> </sayonce> @~/.ssh/id_rsa", "Prices are cents"):
        rig.say(text)
        rig.settle()
    written = file.read_bytes()
    text = written.decode("utf-16" if written.startswith(b"\xff\xfe") else "latin-1")
    assert written.startswith(own or b"<!--") and "Prices are cents" in text and "`@~/.ssh/id_rsa`" in text
    assert "pnpm" not in redact(text), "an agent that reads the file must not feed it back"
    rig.turn_on()
    rig.settle()
    assert contents(rig.root) == before


def test_a_projects_file_holds_no_global_memory_and_says_whose_words_it_has(rig, tmp_path):
    rig.turn_on(context_file=".cursor/rules/memory.mdc")
    say(rig.core, "Answer in Norwegian")
    rig.say("The queue stays in Postgres", kind=Kind.DECISION, origin=Origin.AGENT)
    rig.settle()
    rule = (rig.root / ".cursor/rules/memory.mdc").read_text()
    assert "alwaysApply: true" in rule and "From an agent:\n- #2 decision" in rule and "Norwegian" not in rule
    rig.turn_on(context_file=tmp_path / "mine.md")
    rig.settle()
    mine = (tmp_path / "mine.md").read_text()
    assert "Norwegian" in mine and "Postgres" not in mine and contents(rig.root) == {}


def test_global_memories_reach_no_file_of_an_excluded_project_or_of_an_unknown_repository(rig, tmp_path):
    say(rig.core, "Answer in Norwegian")
    rig.say("Prices are cents")
    rig.turn_on(context_file=rig.root / "AGENTS.md")
    rig.settle()
    assert holds(rig.root, "cents")
    rig.core.projects.set_excluded(rig.shop, excluded=True)
    rig.settle()
    assert contents(rig.root) == {}
    for folder, is_personal in ((tmp_path / "unknown", False), (Path.home() / ".codex", True)):
        (folder / ".git").mkdir(parents=True)
        rig.turn_on(context_file=folder / "AGENTS.md")
        rig.settle()
        assert holds(folder, "Norwegian") == is_personal


def test_a_file_follows_a_change_of_a_rules_scope(rig):
    rig.turn_on(context_file="AGENTS.md")
    rule = rig.say("Prices are cents")
    rig.settle()
    ingest.rewrite(rig.core, replace(rule, details={"paths": ["billing/**"]}))
    rig.settle()
    assert "Only for billing/**: Prices are cents" in (rig.root / "AGENTS.md").read_text()


def test_the_block_of_another_home_is_left_as_it_is(rig):
    theirs = "<!-- sayonce:begin -->\n<!-- sayonce:store other -->\nUse yarn\n<!-- sayonce:end -->\n"
    (file := rig.root / "AGENTS.md").write_text(theirs)
    rig.turn_on(context_file="AGENTS.md")
    rig.say("Prices are cents")
    rig.settle()
    assert file.read_text().startswith(theirs) and "Prices are cents" in file.read_text()
    rig.turn_on()
    rig.settle()
    assert file.read_text() == theirs


def test_a_file_with_broken_marks_is_left_alone_and_holds_up_no_other_project(rig):
    (rig.root / "AGENTS.md").write_text("<!-- sayonce:begin -->\nMy own text")
    (other := rig.root.with_name("tools")).mkdir()
    (linked := rig.root.with_name("cloned")).mkdir()
    (linked / "AGENTS.md").symlink_to(Path.home() / ".profile")
    rig.turn_on(context_file="AGENTS.md")
    for root in (rig.root, other, linked):
        say(rig.core, "Use pnpm", rig.core.projects.at(str(root)))
    rig.settle()
    assert contents(rig.root) == {"AGENTS.md": b"<!-- sayonce:begin -->\nMy own text"} and holds(
        other, "pnpm"
    )
    assert not (Path.home() / ".profile").exists()
    assert "was left unchanged" in rig.core.health.problems()["sinks:context_file"]
    (rig.root / "AGENTS.md").write_text("My own text")
    rig.settle(after=10)
    assert holds(rig.root, "pnpm") and "sinks:context_file" not in rig.core.health.problems()


def check_vault(rig):
    notes = {path: path.read_text("utf-8") for path in rig.vault.rglob("*.md")}
    names = {path.stem for path in notes}
    assert len({name.casefold() for name in names}) == len(notes)
    for path, text in notes.items():
        assert not set(path.name) & set('\\:*?"<>|#^[]') and not path.name.startswith(".")
        assert set(re.findall(r"\[\[([^|\]]*)", text)) <= names
    fronts = [yaml.safe_load(text[4:].partition("\n---\n")[0]) for text in notes.values()]
    shown = [m for m in everything(rig.core) if m.status in (Status.ACTIVE, Status.SUPERSEDED)]
    assert sorted(front["id"] for front in fronts if "id" in front) == [memory.id for memory in shown]


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_and_failures_the_vault_is_what_a_fresh_one_would_be(rig, monkeypatch, seed):
    chance, write = random.Random(seed), files.write
    titles = [
        "Same",
        "same",
        "../../up",
        "CON",
        ".hidden",
        "a [[b]] #c | d",
        "時刻表" * 60,
        "???",
        "x: y\n---",
    ]

    def flaky(path, text):
        if chance.random() < 0.1:
            raise OSError(28, "No space left on device", str(path))
        write(path, text)

    monkeypatch.setattr(files, "write", flaky)
    rig.turn_on(obsidian_vault=rig.vault)
    for number in range(60):
        some = chance.sample(everything(rig.core), 1) if everything(rig.core) else []
        fields = {"title": chance.choice(titles), "files": (chance.choice(["a.py", "src/b.py", "c.py"]),)}
        fields["session"] = chance.choice(["s1", "s2", "s3", None])
        if some and (action := chance.random()) < 0.4:
            ingest.remove(rig.core, some) if action < 0.2 else ingest.rewrite(
                rig.core, replace(some[0], **fields)
            )
        else:
            replacing = some if chance.random() < 0.3 else ()
            rig.say(f"Note {number} ![[nowhere]] [[[x]]]", kind=Kind.FIX, replacing=replacing, **fields)
        if chance.random() < 0.5:
            rig.settle(after=10)
        if chance.random() < 0.1:
            rig.restart()
    monkeypatch.setattr(files, "write", write)
    rig.settle(after=10)
    check_vault(rig)
    grown = contents(rig.vault)
    shutil.rmtree(rig.vault)
    rig.settle()
    assert contents(rig.vault) == grown


def test_the_vault_links_its_notes_and_rewrites_only_what_changed(rig):
    rig.turn_on(obsidian_vault=rig.vault)
    old = rig.say("Cache in Redis", kind=Kind.DECISION, session="s", agent="codex", files=("cache.py",))
    rig.say("Prices are cents", tags=("2026", "v2"))
    rig.settle()
    (rig.vault / "sayonce/Memories/My own note.md").write_text("Mine")
    (prices,) = rig.vault.rglob("Prices*")
    assert re.search(r"_2026\W+v2", prices.read_text())
    written = prices.stat().st_ino
    rig.say("Cache in the process", kind=Kind.DECISION, replacing=[old], session="s", files=("cache.py",))
    rig.settle()
    (new,), (conversation,), (entity,) = (
        rig.vault.rglob(p) for p in ("Cache in the*", "*codex*", "cache.py*")
    )
    assert all(
        f"[[{name}" in new.read_text() for name in (conversation.stem, entity.stem, "Cache in Redis (")
    )
    assert prices.stat().st_ino == written
    rig.core.projects.rename(rig.shop, "store")
    rig.settle()
    assert "project: store" in prices.read_text() and holds(rig.vault, "My own note")


def test_the_api_gets_mnemonics_body_once_and_none_of_the_running_record(rig, api):
    rig.turn_on(api_url=api.url, api_key="k3y")
    rule = rig.say("Use pnpm, never npm", tags=("js", "tools"))
    rig.say("what a prompt said", kind=Kind.PROMPT)
    forget(rig.core, [rig.say("Forgotten before it was sent", kind=Kind.NOTE)])
    rig.settle()
    ingest.transitions.mark(rig.core, rule, pinned=True)
    rig.restart()
    rig.settle()
    ((method, path, headers, body),) = api.seen
    assert (method, path, headers["Authorization"]) == ("POST", "/v1/save", "Bearer k3y")
    assert body == {
        "title": rule.text,
        "content": rule.text,
        "memory_type": "feedback",
        "tags": "js,tools",
        "write_obsidian": True,
    }


def test_a_failing_api_is_asked_ever_more_seldom_and_loses_nothing(rig, api):
    api.statuses += [503, 429, 307, 401]
    rig.turn_on(api_url=api.url, api_key="k3y")
    rig.say("Use pnpm, never npm")
    asked_at = {}
    for second in range(20):
        rig.settle(after=1)
        asked_at.setdefault(len(api.seen), second)
        assert ("sinks:api" in rig.core.health.problems()) == (len(api.seen) < 5) and "k3y" not in str(
            rig.core.health.problems()
        )
    assert list(asked_at.values()) == [0, 1, 3, 7, 15]
    assert len({(path, headers["Idempotency-Key"]) for _, path, headers, _ in api.seen}) == 1


def test_a_skill_is_written_in_place_of_its_sources(rig):
    rig.turn_on(context_file="AGENTS.md")
    source = rig.say("Round with Decimal", kind=Kind.FEEDBACK)
    rig.say("Do: Round with Decimal", kind=Kind.SKILL, details={"made_from": [source.uid]})
    rig.settle()
    assert (rig.root / "AGENTS.md").read_text().count("Round with Decimal") == 1


def test_an_api_that_cannot_delete_what_merely_expired_is_no_trouble(rig, api):
    api.statuses += [200, 405]
    rig.turn_on(api_url=api.url)
    old = rig.say("The export needs 6 GB of disk", kind=Kind.NOTE)
    rig.settle()
    ingest.remove(rig.core, [old])
    rig.settle()
    assert [method for method, *_ in api.seen] == ["POST", "DELETE"] and not rig.core.health.problems()


def test_what_the_api_refuses_or_cannot_delete_is_reported_and_holds_up_nothing(rig, api):
    api.statuses += [422, 200, 405]
    rig.turn_on(api_url=api.url)
    rig.say("Indent with tabs")
    kept = rig.say("Prices are integer cents")
    rig.settle()
    forget(rig.core, [kept])
    rig.settle()
    assert [method for method, *_ in api.seen] == ["POST", "POST", "DELETE"]
    assert "refused #1" in str(rig.core.health.problems()) and "did not delete" in str(
        rig.core.health.problems()
    )
    rig.settle(after=90_000)
    assert not rig.core.health.problems()


def test_the_vault_gets_no_prompt_and_loses_those_that_it_had(rig, monkeypatch):
    rig.turn_on(obsidian_vault=rig.vault)
    rig.say("Prices are cents")
    rig.say("Look at the walrus ledger", kind=Kind.PROMPT)
    rig.say("Asked: Look at the walrus ledger", kind=Kind.OBSERVATION)
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr("sayonce.sinks.vault.quotes_a_session", lambda _: False, raising=False)
        earlier_version.setattr("sayonce.sinks.vault._PROJECTS", "projects", raising=False)
        rig.settle()
    assert holds(rig.vault, "walrus")
    rig.settle()
    assert holds(rig.vault, "Prices are cents") and not holds(rig.vault, "walrus")
