"""The server and the two members' stores of each release open whole, and go on syncing.

In 0.1.0's, Alice (personal) shared three rules and enforced the first. Bob shared one, and retired her third.
"""

import gzip
import json
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from team.machine import Machine, settle

from sayonce import Client, links
from sayonce.daemon.context import open_context
from sayonce.memory.editing import sharing

STORED = Path(__file__).with_name("stored")
RELEASES = sorted(path.name for path in STORED.iterdir())
PNPM, CENTS = "Use pnpm, never npm.", "Prices are integer cents."
GREEN, LOGS, GERMAN = "Deploys wait for a green build.", "Logs are JSON lines.", "Answer me in German."
MEMORIES = "SELECT id, uid, text, status FROM {}memories"


class Team:
    """A release's server, restored and running on today's code."""

    def __init__(self, release, url, operator, folder, stack):
        import psycopg
        from team.cluster import Server

        from sayonce.team.database import Database

        self.stored, self.folder, self.stack = STORED / release / "team", folder, stack
        with psycopg.connect(url) as connection:
            connection.execute(gzip.decompress((self.stored / "server.sql.gz").read_bytes()))
            self.rows_before = set(connection.execute(MEMORIES.format("sayonce.")))
        self.server = stack.enter_context(Server(url, operator.env))
        self.database = stack.enter_context(closing(Database(url)))

    def rows(self):
        return {tuple(row.values()) for row in self.database.rows(MEMORIES.format("sayonce."))}

    def token(self, name):
        from sayonce.team import access

        return access.issue(self.database, name, ["shop"], read_only=False)

    def unpack(self, name):
        """Return the home of a member as the release left it."""
        (home := self.folder / name).mkdir(mode=0o700)
        (home / "memory.db").write_bytes(gzip.decompress((self.stored / f"{name}.db.gz").read_bytes()))
        [link] = json.loads((self.stored / f"{name}.json").read_text())["links"]
        link |= {"url": self.server.url, "token": self.token(name)}
        (home / "team.json").write_text(json.dumps({"links": [link]}))
        return home

    def upgraded(self, home):
        with closing(sqlite3.connect(home / "memory.db")) as old:
            rows = set(old.execute(MEMORIES.format("")))
        machine = self._machine(home, links.load(home)[0].token, join=False)
        assert {(one.id, one.uid, one.text, one.status) for one in machine.all()} == rows
        return machine

    def newcomer(self, name):
        return self._machine(self.folder / f"new-{name}", self.token(name), join=True)

    def _machine(self, home, token, join):
        core = self.stack.enter_context(closing(open_context(home)))
        (home / "config.toml").write_text('embedder.provider = "simhash"')
        return Machine(core, "shop", self.server.url, token, personal=True, join=join)


@pytest.fixture
def team(release, postgres, operator, scratch_home):
    with ExitStack() as stack:
        yield Team(release, postgres.new_database(), operator, scratch_home, stack)


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_team_opens_whole_and_goes_on_syncing(team):
    assert len(team.rows_before) > 3 and team.rows() == team.rows_before
    alice, bob = (team.upgraded(team.unpack(name)) for name in ("alice", "bob"))
    before = alice.active(), bob.active()
    settle(alice, bob)
    assert (alice.active(), bob.active()) == before
    assert alice.find(PNPM).enforced

    alice.forget(CENTS), bob.save("Logs are logfmt.", replaces=LOGS)
    carol = team.newcomer("carol")
    settle(alice, bob, carol)
    for member in (alice, bob, carol):
        assert member.active() & {PNPM, CENTS, LOGS, "Logs are logfmt."} == {PNPM, "Logs are logfmt."}


@pytest.mark.parametrize("release", ["0.1.0"])
def test_what_was_shared_stays_shared_and_can_be_taken_back(team):
    alice, bob = (team.upgraded(team.unpack(name)) for name in ("alice", "bob"))
    assert {one.text for one in alice.all() if one.shared} == {PNPM, CENTS}
    assert {one.text for one in bob.all() if one.shared} == {LOGS}
    assert "sayonce share ID --off" in alice.notices() and "--off" not in alice.notices()
    for one in (alice, bob):
        rules = sharing.team_rules(one.core.store, one.project.id)
        assert {rule.text for rule in rules} == {PNPM, CENTS, LOGS}
    desktop = team.newcomer("alice")
    settle(alice, bob, desktop)
    on_server = {one.text for one in Client(team.server.url, bob.token).recent()}
    assert bob.active() == on_server == {PNPM, CENTS, LOGS}
    assert desktop.active() == {PNPM, CENTS, GREEN, LOGS, GERMAN} and desktop.find(PNPM).enforced

    alice.share(CENTS, False), alice.share(GREEN), bob.save("Logs are logfmt.", replaces=LOGS)
    settle(alice, bob, desktop)
    assert bob.active() == {PNPM, GREEN, "Logs are logfmt."}
    assert alice.active() == desktop.active() == bob.active() | {CENTS, GERMAN}


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_member_who_upgrades_late_gets_what_the_old_version_passed_over(team):
    desktop = team.newcomer("alice")
    desktop.save("Name my branches after birds.", private=True)
    settle(desktop)
    home = team.unpack("alice")
    [latest] = team.database.rows("SELECT max(seq) AS seq FROM sayonce.projects")
    with closing(sqlite3.connect(home / "memory.db")) as old, old:  # As 0.1.0 does with such a rule.
        old.execute("UPDATE state SET value = ? WHERE key GLOB 'sync:*:pulled'", [latest["seq"]])

    alice = team.upgraded(home)
    settle(alice)

    assert "Name my branches after birds." in alice.active()
