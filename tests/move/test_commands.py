"""Import, export and the sinks, through the installed command."""

import sqlite3
import subprocess
from contextlib import closing

import pytest
from clients.rig import ClaudeCode, Codex
from harness import SAYONCE, Home, eventually
from move.moving import SAMPLES, contents, database, holds, jsonl


def test_rows_from_a_pipe_join_the_current_project_and_a_bad_one_is_named(shared_home):
    shop = shared_home.repository("piped")
    rows = '{"text": "Ferries sail at dawn"}\n{oops}\n{"text": "Use pnpm", "kind": "Rule"}\n'
    done = shared_home.run("import", "-", cwd=shop, stdin=rows, check=False)
    assert done.returncode == 1 and "Imported 2 memories" in done.stdout and "line 2: " in done.stderr
    (hit,) = shared_home.results("search", "ferries", cwd=shop)[:1]
    assert (hit["text"], hit["project"], hit["origin"]) == ("Ferries sail at dawn", "piped", "import")
    assert "Use pnpm" in shared_home.briefing(shop)


def test_a_missing_file_is_named(shared_home):
    done = shared_home.run("import", "nowhere.jsonl", check=False)
    assert done.returncode == 1 and "nowhere.jsonl" in done.stderr


def test_an_imported_secret_reaches_neither_the_disk_nor_an_export(shared_home, tmp_path):
    secret = "ghp_" + "Zq8" * 12
    row = dict.fromkeys(
        ("text", "title", "tags", "files", "ref", "uid", "session", "project"), f"with {secret}"
    )
    assert shared_home.json("import", jsonl(tmp_path / "rows", row))["added"] == {"memories": 1}
    shared_home.settle()
    assert not shared_home.on_disk(secret) and secret not in shared_home.run("export").stdout


def test_what_was_said_in_one_home_is_known_in_the_next(home, tmp_path):
    shop = home.repository()
    home.say("From now on, use pnpm, never npm. Цены в øre ⛴️", shop)
    before, backup = home.everything(), home.run("export").stdout
    with Home(home.path / "next") as other:
        refused = other.run("import", "-", stdin=backup, check=False, env={"CLAUDECODE": "1"})
        assert "your own terminal" in refused.stderr
        other.run("import", "-", stdin=backup)
        assert other.everything() == before
        assert "pnpm" in other.briefing(shop)


def test_an_import_destroys_nothing_and_retires_what_was_forgotten_elsewhere(home):
    shop = home.repository()
    rule = home.json("save", "Always deploy through the heronmark gateway.", cwd=shop)
    earlier = home.run("export").stdout
    with Home(home.path / "next") as other:
        other.run("import", "-", stdin=earlier)
        assert "heronmark" in other.briefing(shop)
        home.run("forget", rule["id"], "--confirm")

        report = other.run("import", "-", stdin=home.run("export").stdout).stdout
        other.run("import", "-", stdin=earlier)
        assert [(one["text"], one["status"]) for one in other.everything() if one["uid"] == rule["uid"]] == [
            (rule["text"], "superseded")
        ]
        assert "heronmark" not in other.briefing(shop)
        home.run("import", "-", stdin=other.run("export").stdout)
        assert not home.on_disk("heronmark")

        other.run(*report.rpartition("sayonce ")[2].split(), "--confirm")
        assert not other.on_disk("heronmark")


def test_an_import_that_is_killed_loses_and_doubles_nothing_when_run_again(home, tmp_path):
    file = jsonl(
        tmp_path / "rows", *({"text": f"Sailing {n} is late", "project": "big"} for n in range(2_000))
    )
    home.settle()
    with subprocess.Popen(
        [SAYONCE, "import", file], env=home.env, stderr=subprocess.PIPE, text=True
    ) as first:
        eventually(lambda: home.api("GET", "/status")["memories"])
        home.kill()
        assert "again" in first.stderr.read() and first.wait() == 1
    report = home.json("import", file)
    assert report["known"] > 0 and report["known"] + report["added"]["memories"] == 2_000
    with closing(sqlite3.connect(home.store / "memory.db")) as store:
        assert store.execute("SELECT count(*), count(DISTINCT text) FROM memories").fetchone() == (
            2_000,
            2_000,
        )


def test_install_offers_what_it_finds_and_takes_only_what_is_accepted(home):
    for name, place in (("claude-mem", ".claude-mem/claude-mem.db"), ("mnemonic", ".mnemonic/memory.db")):
        database(home.path / place, (SAMPLES / f"{name}.sql").read_text("utf-8"))
    said = home.run("install", "--no-backfill", stdin="y\nn\n").stdout
    assert "Imported 14 memories from claude-mem" in said and "sayonce import ~/.mnemonic/memory.db" in said
    assert {memory["project"] for memory in home.everything()} == {"ferrybook"}
    assert "kept under mnemonic" in home.run("install", "--yes", "--no-backfill").stdout


def test_sinks_follow_a_conversation_feed_nothing_back_and_forget(home):
    shop, vault = home.repository(), home.path / "vault"
    before = contents(shop)
    home.configure(sinks={"claude_memory": True, "context_file": "AGENTS.md", "obsidian_vault": "~/vault"})
    home.say("From now on, always deploy through the quokka gateway.", shop)
    (rule,) = home.standing(shop)
    assert all(holds(place, "quokka") for place in (shop, vault, home.path / ".claude"))
    home.ran("cat AGENTS.md", shop, session="two", output=(shop / "AGENTS.md").read_text())
    assert [memory["repeats"] for memory in home.standing(shop)] == [0]
    home.run("forget", rule["id"], "--confirm", cwd=shop)
    assert home.settle()["sink_obsidian_vault"] == {"waiting": 0}
    assert (
        not holds(vault, "quokka")
        and not holds(home.path / ".claude", "quokka")
        and not home.on_disk("quokka")
    )
    assert contents(shop) == before and "quokka" not in home.run("export").stdout


@pytest.mark.parametrize(
    ("kind", "sink"), [(ClaudeCode, {"claude_memory": True}), (Codex, {"context_file": "AGENTS.md"})]
)
def test_a_real_agent_with_no_hooks_learns_a_rule_from_a_sink(home, kind, sink):
    shop = home.repository("my shop.é")
    home.configure(sinks=sink)
    with kind(home.env, shop) as client:
        home.run("save", "Always deploy through the quokka gateway.", "-T", "rule", cwd=shop)
        home.settle()
        assert "quokka gateway" in client.converse("Look around")[0]


def test_an_export_redirected_to_a_file_is_readable_only_by_its_owner(shared_home):
    command = ["sh", "-c", 'umask 022; "$0" export > backup.jsonl', SAYONCE]
    subprocess.run(command, cwd=shared_home.path, env=shared_home.env, check=True)
    assert (shared_home.path / "backup.jsonl").stat().st_mode & 0o777 == 0o600
