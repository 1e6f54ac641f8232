"""What a release stored opens whole, and the docs are current."""

import gzip
import json
import re
import runpy
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from sayonce.store import Store, schema

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
SOURCE = ROOT / "src/sayonce"
RELEASES = sorted(path.name for path in (HERE / "stored").iterdir())
generate = runpy.run_path(str(ROOT / "scripts/generate.py"))
# They depend on when the store is opened, or on the code of a project that is not here.
LOCAL = {"importance", "used_at", "stale"}


def test_the_generated_files_are_current():
    stale = [path.name for path, text in generate["generated"]().items() if path.read_text("utf-8") != text]
    assert stale == [], "run: python scripts/generate.py"


def test_every_command_has_an_example():
    assert [name for name, context in list(generate["commands"]())[1:] if not context.command.epilog] == []


def test_every_link_in_the_docs_leads_somewhere():
    broken = []
    for page in (*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")):
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            headings = (
                re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M) if anchor and path.exists() else []
            )
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not path.exists() or (anchor and anchor not in slugs):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert broken == []


def test_every_file_that_the_contributors_pages_name_exists():
    text = (ROOT / "docs/architecture.md").read_text("utf-8") + (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    named = re.findall(r"`(\w[\w/]*(?:/|\.py|\.json))`", text)
    assert len(named) > 50
    assert [name for name in named if not (ROOT / name).exists() and not (SOURCE / name).exists()] == []


def records(text):
    return [json.loads(line) for line in text.splitlines()][1:]


def unpack(home, release):
    packed = (HERE / "stored" / release / "memory.db.gz").read_bytes()
    (home.store / "memory.db").write_bytes(gzip.decompress(packed))


@pytest.fixture
def home(home):
    """What a release stored is old by now, and must not expire under the test."""
    home.configure(retention={"event_days": 0, "memory_days": 0})
    return home


def holds(now, then):
    """Return whether a record has all that it had. It may gain keys, and so may a memory's `details`."""
    kept = {key: value for key, value in then.items() if key not in LOCAL}
    details = kept.pop("details", {}) if then["type"] == "memory" else {}
    return kept.items() <= now.items() and details.items() <= now.get("details", {}).items()


def assert_holds_all(home, release):
    now = records(home.run("export", "--all-projects").stdout)
    then = records((HERE / "stored" / release / "export.jsonl").read_text("utf-8"))
    assert len(then) > 30
    for record in then:
        assert any(holds(candidate, record) for candidate in now), record
    assert "pnpm" in home.run("context", "--project", "shop").stdout
    assert home.results("search", "备份", "--project", "shop")


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_database_opens_whole_with_todays_schema(home, release, tmp_path):
    unpack(home, release)
    assert_holds_all(home, release)
    home.stop()
    Store(tmp_path / "fresh.db").close()
    assert schema_of(home.store / "memory.db") == schema_of(tmp_path / "fresh.db")


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_export_imports_whole(home, release):
    home.run("import", HERE / "stored" / release / "export.jsonl")
    assert_holds_all(home, release)


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_spool_is_stored_whole(home, release):
    unpack(home, release)
    shutil.copytree(HERE / "stored" / release / "spool", home.store / "spool")
    [rule] = [one for one in home.everything() if one["kind"] == "rule" and "UTC" in one["text"]]
    assert (rule["status"], rule["origin"]) == ("active", "user")
    kinds = home.rows("SELECT kind FROM events WHERE session = 'spooled' ORDER BY time")
    assert kinds == ["prompt", "tool", "reply"]
    assert list((home.store / "spool").rglob("*.json")) == []


@pytest.mark.parametrize("release", RELEASES)
def test_the_first_call_after_an_upgrade_is_held_to_the_enforced_rules(home, release):
    unpack(home, release)
    shop = home.repository()
    home.configure(projects={str(shop): "shop"})
    call = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}
    assert "Refused" in home.hook("PreToolUse", shop, **call)


@pytest.mark.parametrize("release", RELEASES)
def test_what_a_release_forgot_stays_forgotten(home, release):
    unpack(home, release)
    row = {"text": "A passing thought about otters.", "project": "shop"}
    home.run("import", "-", stdin=json.dumps(row))
    home.settle()
    assert home.on_disk("otters") == []


def test_a_kill_at_the_end_of_the_migration_leaves_the_database_as_it_was(home):
    unpack(home, "0.1.0")
    database = home.store / "memory.db"
    before = schema_of(database)
    last = len(list(schema.MIGRATIONS.glob("*.sql")))
    script = f"""
import os, pathlib, signal
from sayonce.store import Store
from sayonce.store.database import Database

def run_or_die(self, sql, *rest, run=Database.run):
    if sql == "PRAGMA user_version = {last}":
        os.kill(os.getpid(), signal.SIGKILL)
    return run(self, sql, *rest)

Database.run = run_or_die
Store(pathlib.Path({str(database)!r}))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert (schema_of(database), home.rows("PRAGMA user_version")) == (before, [2])
    assert_holds_all(home, "0.1.0")


def schema_of(path):
    with closing(sqlite3.connect(path)) as db:
        return sorted(db.execute("SELECT name, sql FROM sqlite_schema WHERE sql IS NOT NULL"))
