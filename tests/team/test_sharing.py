"""A memory is private until its author shares it, and only its author changes it for all."""

import random
import re
from dataclasses import replace

import pytest
from team.machine import settle

from sayonce import Client, links
from sayonce.client import Connection
from sayonce.edge.fallback import may_enforce
from sayonce.errors import NotAllowedError, SayonceError, UnavailableError
from sayonce.memory import ingest
from sayonce.memory.editing import revise, sharing, undo
from sayonce.memory.maintenance import dream
from sayonce.model import Caller, Kind, Memory, Origin, Status
from sayonce.sinks.context_file import ContextFile

PNPM = "Use pnpm, never npm."
BUN = "Use bun."
CENTS = "Prices are integer cents."
GATEWAY = "Deploy only through the thornwicket gateway."
CAUGHT = "From now on, always run the tests with heronmark."


def store(machine, text, **fields):
    return ingest.remember(machine.core, Memory(text=text, project_id=machine.project.id, **fields)).memory


def space_of(machine):
    return links.load(machine.core.home)[0].spaces["shared"]


def on_server(database, machine):
    """Return all that the server holds under the team's scope, as one text."""
    tables = ("memories", "tombstones", "words", "mentions", "edges")
    sql = " UNION ALL ".join(
        f"SELECT t::text FROM sayonce.{name} t WHERE project_id = %(id)s" for name in tables
    )
    return str(database.rows(sql, {"id": space_of(machine)}))


@pytest.fixture
def trio(member):
    """Alice has shared one rule with Bob and Carol."""
    machines = member("alice"), member("bob"), member("carol")
    machines[0].save(PNPM)
    settle(*machines)
    return machines


def test_what_is_caught_or_saved_by_an_agent_stays_until_it_is_shared(member, database):
    alice, bob = member("alice"), member("bob")
    assert "remembered" in alice.say(CAUGHT)
    fix = store(alice, "`make` failed: heronmark=hunter2", kind=Kind.FIX, origin=Origin.TOOL, ref="error:1")
    summary = store(alice, "Fixed the heronmark cart.", kind=Kind.SESSION_SUMMARY, origin=Origin.TOOL)
    alice.save("The heronmark queue stays.", agent="codex"), alice.save("Call me heronmark.", private=True)
    alice.join()
    settle(alice, bob)
    assert not bob.all() and "heronmark" not in on_server(database, alice)
    with pytest.raises(NotAllowedError):
        sharing.set_shared(alice.core, Caller(agent="codex"), [fix], shared=True)
    alice.share(CAUGHT), alice.share(fix.text), alice.share(summary.text)
    settle(alice, bob)
    assert bob.active() == {CAUGHT, fix.text, summary.text}
    assert (bob.find(summary.text).kind, alice.find(summary.text).kind) == (Kind.NOTE, Kind.SESSION_SUMMARY)


def test_joining_shares_what_was_saved_by_hand_or_what_is_chosen(member):
    alice, bob = member("alice", join=False), member("bob")
    alice.say(CAUGHT), alice.save(PNPM), alice.save(CENTS, private=True)
    offer = alice.join()
    assert [one["text"] for one in offer["results"]] == [PNPM]
    assert {one["text"] for one in offer["private"]} == {CAUGHT, CENTS}
    alice.join(share=[alice.find(CAUGHT).id])
    alice.join()
    settle(alice, bob)
    assert bob.active() == {CAUGHT}


def test_nothing_that_surrounds_a_shared_rule_goes_with_it(member, database):
    alice, bob = member("alice"), member("bob")
    details = {"caught_by": "curator", "curated": True, "reading": "heronmark", "tried": "ran heronmark"}
    earlier = alice.save("Use heronmark.", private=True)
    store(alice, PNPM, kind=Kind.RULE, title="heronmark", details=details, replaces=(earlier.uid,))
    alice.share(PNPM)
    store(alice, PNPM, kind=Kind.RULE, tags=("heronmark",), files=("heronmark.md",))
    alice.say("For heronmark's sake, prices are integer cents.")
    alice.save("Always keep prices in integer cents, heronmark says.", private=True)
    alice.save("Always keep prices in integer cents.")
    settle(alice, bob)
    assert bob.active() == {PNPM, "Always keep prices in integer cents."}
    assert (alice.find(PNPM).title, alice.find(PNPM).repeats) == ("heronmark", 1)
    alice.rule(PNPM, "retire", reason="heronmark said so")
    settle(alice, bob)
    held = on_server(database, alice)
    assert "heronmark" not in held and earlier.uid not in held and not bob.on_disk("heronmark")


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": Kind.SKILL, "details": {"anchor": "a", "made_from": ["a"]}},
        {"origin": Origin.IMPORT, "tags": ("claude-memory",), "agent": "claude-code"},
        {"kind": Kind.RULE, "origin": Origin.IMPORT, "details": {"file": "AGENTS.md"}},
        {"kind": Kind.RULE, "status": Status.CANDIDATE},
        {"kind": Kind.RULE, "details": {"vague": True}},
    ],
)
def test_what_is_not_the_users_own_settled_words_cannot_be_shared(core, fields):
    memory = Memory(text=PNPM, project_id=core.projects.ensure("shop").id, **fields)
    with pytest.raises(SayonceError, match="Nothing was shared"):
        sharing.set_shared(core, Caller(), [ingest.remember(core, memory).memory], shared=True)


def test_a_shared_summary_that_is_derived_anew_is_private_again(member):
    alice, bob = member("alice"), member("bob")
    summary = store(alice, "Fixed the cart.", kind=Kind.SESSION_SUMMARY, origin=Origin.TOOL)
    alice.share(summary.text)
    settle(alice, bob)
    ingest.refresh(alice.core, replace(summary, text="Fixed the cart, and complained about Bob."))
    settle(alice, bob)
    assert not bob.all()


def test_a_private_replacement_leaves_the_teams_rule_until_it_is_shared(trio, database):
    alice, bob, _ = trio
    before, said = on_server(database, alice), "From now on, use npm, never pnpm."
    assert "your team still has #1" in alice.say(said)
    settle(alice, bob)
    assert on_server(database, alice) == before and (alice.active(), bob.active()) == ({said}, {PNPM})
    assert [one.text for one in sharing.shared_in(alice.core.store, alice.project.id)] == [PNPM]
    assert not alice.save(BUN, replaces=said).shared
    alice.share(BUN)
    settle(alice, bob)
    assert bob.active() == {BUN} and bob.find(said) is None


def test_taking_back_clears_the_team_keeps_the_authors_copies_and_can_be_undone(member, database):
    laptop, desktop, bob = member("alice", personal=True), member("alice", personal=True), member("bob")
    laptop.save(f"{GATEWAY} Mostly.")
    settle(laptop, desktop, bob)
    laptop.rule(f"{GATEWAY} Mostly.", "reword", GATEWAY)
    settle(laptop, desktop, bob)
    bob.mark(GATEWAY, pinned=True)
    laptop.share(GATEWAY, False)
    laptop.sync()
    desktop.join()  # It offers everything again, before it has heard.
    settle(desktop, laptop, bob)
    assert "thornwicket" not in on_server(database, bob) and not bob.on_disk("thornwicket")
    assert laptop.active() == desktop.active() == {GATEWAY} and not desktop.find(GATEWAY).shared
    desktop.share(GATEWAY)
    settle(desktop, laptop, bob)
    assert bob.active() == {GATEWAY} and laptop.find(GATEWAY).shared


def test_undoing_a_share_or_moving_it_to_another_project_takes_it_back(trio):
    alice, bob, _ = trio
    alice.save(CENTS, private=True)
    with undo.undoable(alice.core, Caller(), "share"):
        alice.share(CENTS)
    alice.mark(PNPM, make_global=True)
    settle(alice, bob)
    assert bob.active() == {PNPM, CENTS}
    undo.undo(alice.core, Caller())
    alice.mark(PNPM, only_in=alice.core.projects.ensure("blog"))
    settle(alice, bob)
    assert not bob.all() and alice.active() == {PNPM, CENTS}


def test_a_share_whose_answer_was_lost_can_be_taken_back(trio, monkeypatch):
    alice, bob, _ = trio
    alice.share(PNPM, False), alice.sync(), alice.share(PNPM)

    def unanswered(connection, path, body):
        connection.request("POST", path, body)
        raise UnavailableError("The connection broke.")

    with monkeypatch.context() as patched, pytest.raises(UnavailableError):
        patched.setattr(Connection, "post", unanswered)
        alice.sync()
    alice.share(PNPM, False)
    settle(alice, bob)
    assert not bob.all()


def test_own_machines_get_private_rules_with_their_marks(member, server, issue):
    laptop, bob = member("alice", personal=True), member("bob", personal=True)
    bob.save(CENTS), bob.sync(), laptop.sync()
    (
        laptop.say(CAUGHT),
        laptop.save(PNPM, private=True),
        laptop.save("Use floats.", replaces=CENTS, private=True),
    )
    laptop.mark(PNPM, enforced=True), laptop.mark(CAUGHT, pinned=True)
    desktop = member("alice", personal=True)
    settle(laptop, desktop, bob)
    assert desktop.active() == {CAUGHT, PNPM, "Use floats."}
    assert desktop.find(PNPM).enforced and desktop.find(CAUGHT).pinned
    assert may_enforce(str(desktop.core.home))
    desktop.mark(PNPM, enforced=False), laptop.mark(PNPM, pinned=True), desktop.join()
    settle(desktop, laptop, bob)
    assert laptop.find(PNPM).pinned and desktop.find(PNPM).pinned
    assert not laptop.find(PNPM).enforced and not desktop.find(PNPM).enforced
    assert bob.active() == {one.text for one in Client(server.url, issue("auditor")).recent()} == {CENTS}


def test_a_teammates_retiring_only_mutes_it_and_outlasts_the_authors_changes(trio):
    alice, bob, carol = trio
    bob.rule(PNPM, "retire")
    settle(bob, alice, carol)
    assert alice.active() == carol.active() == {PNPM} and not alice.questions()
    for ruling in ("retire", "confirm"):
        alice.rule(PNPM, ruling)
        settle(*trio)
    assert (bob.active(), carol.active()) == (set(), {PNPM})


@pytest.mark.parametrize("in_place", [True, False])
def test_enforcing_a_teammates_rule_holds_here_and_for_those_words(trio, in_place):
    alice, bob, _ = trio
    bob.mark(PNPM, enforced=True)
    settle(*trio)
    assert [one.find(PNPM).enforced for one in trio] == [False, True, False]
    assert may_enforce(str(bob.core.home))
    if in_place:
        ingest.rewrite(alice.core, replace(alice.find(PNPM), text="Never use git.", title="Never use git."))
    else:
        alice.rule(PNPM, "reword", "Never use git.")
    settle(*trio)
    assert bob.active() == {"Never use git."} and not any(one.enforced for one in bob.all())
    assert "no longer enforced" in bob.notices()


@pytest.mark.parametrize("agrees", [True, False])
def test_a_teammates_replacement_holds_for_them_and_is_a_proposal_to_the_author(trio, server, agrees):
    alice, bob, carol = trio
    bob.save("Use yarn.", replaces=PNPM), bob.sync()
    bob.rule("Use yarn.", "reword", BUN)
    settle(bob, alice, carol)
    assert [one.active() for one in trio] == [{PNPM}, {BUN}, {PNPM}] and carol.find(BUN) is None
    assert [one.text for one in Client(server.url, carol.token).recent()] == [PNPM]
    assert alice.questions() == [("proposal", PNPM)]
    with pytest.raises(NotAllowedError):
        revise.revise(alice.core, Caller(agent="codex"), alice.find(BUN).id, revise.Ruling.CONFIRM)
    alice.rule(*((BUN, "confirm") if agrees else (PNPM, "keep")))
    settle(*trio)
    assert alice.active() == carol.active() == {BUN if agrees else PNPM} and bob.active() == {BUN}
    assert ("alice declined" in bob.notices()) != agrees and not alice.questions()


@pytest.mark.parametrize("change", [{"forgotten": True}, {"status": "superseded"}])
def test_the_server_makes_a_proposal_of_what_an_earlier_client_would_end(trio, server, change):
    alice, bob, carol = trio
    push = {"changes": [{"uid": alice.find(PNPM).uid} | change]}
    Connection(server.url, bob.token).post(f"/sync/{space_of(bob)}", push)
    settle(*trio)
    assert alice.active() == carol.active() == {PNPM}
    assert (alice.questions(), carol.questions()) == ([("proposal", PNPM)], [])
    alice.rule(PNPM, "keep"), alice.join()
    settle(*trio)
    assert not alice.questions()


def test_a_teammate_can_neither_withdraw_nor_forget_for_others(trio, server):
    alice, bob, carol = trio
    push = {"changes": [{"uid": alice.find(PNPM).uid, "withdrawn": True}]}
    Connection(server.url, bob.token).post(f"/sync/{space_of(bob)}", push)
    bob.forget(PNPM)
    settle(bob, alice, carol)
    assert [one.active() for one in trio] == [{PNPM}, set(), {PNPM}]


def test_an_authors_forget_spares_a_teammates_own_words(member):
    alice, bob, carol = member("alice"), member("bob"), member("carol")
    said = store(bob, f"Ship it today. {GATEWAY}", kind=Kind.PROMPT)
    bob.save(GATEWAY, private=True), alice.save(GATEWAY)
    own = bob.find(GATEWAY)
    settle(alice, bob)
    alice.forget(GATEWAY)
    settle(alice, bob)
    assert {(one.id, one.text) for one in bob.all()} == {(said.id, said.text), (own.id, GATEWAY)}
    bob.share(GATEWAY)
    settle(bob, carol)
    assert carol.active() == {GATEWAY}


def test_one_remote_agent_cannot_change_anothers_note(server, issue):
    owner, other = issue("nightly"), issue("weekly")
    note = Client(server.url, owner).save(PNPM, kind="rule")
    text, failed = server.tool(other, "memory_revise", id=note.id, action="retire")
    assert failed and "nightly's" in text
    assert not server.tool(owner, "memory_revise", id=note.id, action="retire")[1]


def test_the_operator_removes_for_all_but_the_author(trio, database):
    from sayonce.team import exchange

    alice, bob, _ = trio
    uid = alice.find(PNPM).uid
    assert exchange.remove(database, uid, confirm=False) and "pnpm" in on_server(database, alice)
    exchange.remove(database, uid, confirm=True)
    settle(alice, bob)
    assert not bob.all() and alice.active() == {PNPM} and "operator) removed #1" in alice.notices()
    alice.share(PNPM)
    settle(alice, bob)
    assert not bob.all() and "cannot store #1" in str(alice.core.problems())


def test_a_committed_file_is_the_same_for_every_member(trio, scratch_home):
    alice, bob, carol = trio
    bob.say(CAUGHT), bob.save(CENTS), carol.save(GATEWAY, private=True), carol.rule(PNPM, "retire")
    alice.save("Use heronmark.", replaces=PNPM, private=True), bob.save(BUN, replaces=PNPM)
    settle(*trio)
    written = set()
    for number, machine in enumerate(trio):
        (root := scratch_home / f"clone-{number}").mkdir()
        (root / "AGENTS.md").write_text("# Shop\n")
        machine.core.store.projects.save(replace(machine.project, root=str(root)))
        ContextFile(machine.core, "AGENTS.md").apply([])
        written.add((root / "AGENTS.md").read_text())
    [text] = written
    assert re.findall(r"(?m)^- .*", text) == [f"- rule: {CENTS}", f"- rule: {PNPM}"]


def test_what_keeps_coming_up_is_suggested_once_and_only_here(member):
    alice = member("alice")
    for _ in range(2):
        store(alice, PNPM, kind=Kind.RULE), alice.save(CENTS, private=True)
    store(alice, GATEWAY, kind=Kind.RULE)
    for count in (1, 2):
        store(alice, f"Cure {count}.", kind=Kind.FIX, origin=Origin.TOOL, details={"needed": [1.0] * count})
    assert {one.text for one in sharing.suggestions(alice.core.store, alice.project.id)} == {PNPM, "Cure 2."}
    for is_new in (True, False):
        sharing.suggest_once(alice.core.store, alice.project.id)
        assert ("2 private memories keep coming up" in alice.notices()) == is_new
    assert alice.sync()["sent"] == 0


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 11))])
def test_random_use_never_lets_private_words_reach_the_team(member, database, seed):
    chance = random.Random(seed)
    laptop, desktop, bob = member("alice", personal=True), member("alice", personal=True), member("bob")
    machines, words, given = (laptop, desktop, bob), {}, set()
    actions = ["sync"] * 4 + [
        "save",
        "private",
        "say",
        "agent",
        "share",
        "share",
        "unshare",
        "reword",
        "retire",
    ]
    for number in range(110):
        machine, action = chance.choice(machines), chance.choice(actions)
        word = "zq" + "".join(chance.choices("bcdfghjklmnpqrstvwxz", k=8))
        words[word] = machine
        text = f"From now on, always use {word} for {chance.choice(['logs', 'builds', f'task{number}'])}."
        old = chance.choice([None, *(one for one in machine.all() if one.standing and not one.retired_at)])
        if action == "sync":
            machine.sync()
        elif action == "say":
            machine.say(text)
        elif action in ("save", "private", "agent"):
            private, agent = action == "private", "codex" if action == "agent" else None
            saved = machine.save(
                text, replaces=chance.choice([None, old and old.text]), private=private, agent=agent
            )
            given |= {saved.text} if action == "save" and saved.text == text else set()
        elif old is None or old.status is not Status.ACTIVE:
            dream.dream(machine.core)
        elif action == "reword":
            machine.rule(old.text, "reword", text)
            given |= {text} if old.shared or old.origin is Origin.TEAM else set()
        elif action == "retire":
            machine.rule(old.text, "retire", reason=word)
        elif old.origin is not Origin.TEAM:
            machine.share(old.text, action == "share")
            given |= {old.text} if action == "share" else set()
        if action == "sync":
            held = on_server(database, bob)
            assert all(word in str(given) for word in words if word in held)
    settle(*machines)
    shared = " ".join(one.text for machine in machines for one in machine.all() if one.shared)
    held, private = on_server(database, bob), [word for word in words if word not in shared]
    assert any(word in held for word in words) and any(word in str(given) for word in private)
    assert not [word for word in private if word in held]
    assert not [word for word in private if (laptop if words[word] is bob else bob).on_disk(word)]
    own = [
        {(one.text, one.shared) for one in machine.all() if one.standing and one.status is Status.ACTIVE}
        for machine in (laptop, desktop)
    ]
    assert {one for one in own[0] ^ own[1] if words[re.search(r"zq\w+", one[0])[0]] is not bob} == set()
