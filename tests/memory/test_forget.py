"""`forget` does what its plan lists and no more, and what it blanked does not come back."""

import contextlib
import sqlite3
import time
from dataclasses import replace

import pytest
from distil.conversations import Conversation
from forgetting import forget

from sayonce.daemon.context import open_context
from sayonce.daemon.repair import repair
from sayonce.errors import DamagedError, SayonceError, UnavailableError
from sayonce.importers.export import export_lines
from sayonce.memory import ingest
from sayonce.memory.capture.prompts import process_prompt
from sayonce.memory.editing import forget as forgetting
from sayonce.memory.editing.revise import Ruling, revise
from sayonce.memory.editing.save import save
from sayonce.model import Caller, EventKind, Filter, Kind, Memory, Tombstone
from sayonce.store import backups
from sayonce.strings import text_digest

RULE = "From now on, always deploy through the zanzibar bastion host."


@pytest.fixture
def talk(core, tmp_path):
    return Conversation(core, tmp_path / "shop")


def say(talk, text):
    event = talk.says(text)
    process_prompt(talk.core, event)
    return talk.core.store.memories.from_events([event.id])


def saved(talk, text, caller=None, **more):
    return save(talk.core, caller or Caller(), talk.project, Memory(text=text), **more).memory


def texts(core):
    return {memory.text for memory in core.store.memories.find(Filter(statuses=()))}


def exported(core):
    return "".join(map(str, export_lines(core, None))).lower()


@pytest.mark.parametrize("ago", [900, 300])
def test_prompts_that_only_share_a_sentence_stay_and_are_listed(core, talk, ago):
    other = Conversation(core, talk.folder, ago=ago)
    kept = {"Run the tests and commit.", "Rename Cart to Basket. Run the tests and commit."}
    for text in kept:
        say(other, text)
    reply = other.replies("I will run the tests and commit.")

    plan = forget(core, say(talk, "The door code is zanzibar. Run the tests and commit."))

    assert texts(core) == kept == {memory.text for memory in plan.remaining.values()}
    assert core.store.events.get_many([reply.id]) == [reply]
    assert "zanzibar" not in exported(core)
    unread = Conversation(core, talk.folder, ago=2_000).says("Add tax. Run the tests and commit.")
    assert unread.text == "Add tax. Run the tests and commit."


def test_an_agent_that_forgets_its_note_changes_none_of_the_users_words(core, talk):
    said = "The invoice export drops the last row."
    agent = Caller(agent="claude-code", session=talk.session)
    say(talk, said)

    forgetting.forget(core, agent, [saved(talk, said, agent, kind=Kind.NOTE).id])

    assert texts(core) == {said}
    assert [memory.text for memory in say(talk, said)] == [said]


def test_the_preview_is_what_happens_and_a_changed_plan_is_refused(core, talk):
    [rule] = [memory for memory in say(talk, f"Fix the cart. {RULE}") if memory.standing]
    stale = forgetting.preview(core, Caller(), [rule.id])
    talk.edits("cart.py")
    talk.replies(f"Fixed the rounding in the cart. {RULE}")
    say(talk, RULE)
    before = {memory.id: memory.text for memory in talk.memories()}
    with pytest.raises(SayonceError, match="nothing was forgotten"):
        forgetting.forget(core, Caller(), [rule.id], stale.key)

    plan = forgetting.preview(core, Caller(), [rule.id])
    forgetting.forget(core, Caller(), [rule.id], plan.key)

    after = before | {number: memory.text for number, memory in plan.blanked.items()}
    assert {m.id: m.text for m in talk.memories()} == {n: after[n] for n in after.keys() - plan.destroyed}
    assert len(plan.destroyed) == 2 and "zanzibar" not in exported(core)


def test_earlier_wordings_go_and_a_different_rule_that_it_replaced_stays(core, talk):
    old = saved(talk, "Deploy by hand.")
    rule = saved(talk, "Alwys deploy through zanzibar.", replaces=[old.id])
    for text in ("Always deploy thru zanzibar.", "Deploy only through zanzibar."):
        rule = revise(core, Caller(), rule.id, Ruling.REWORD, text).memory

    assert list(forget(core, [rule]).remaining) == [old.id]
    assert texts(core) == {old.text}


def test_a_tombstone_alone_stops_all_that_was_blanked(core, talk, tmp_path):
    events = [
        talk.event(EventKind.PROMPT, f"ok thanks, and {RULE}"),
        talk.command(f"echo '{RULE}' >> NOTES", f"wrote: {RULE.upper()}"),
        talk.event(EventKind.REPLY, "Deploys go via the Zanzibar bastion host in future. The cart is next."),
    ]
    stored = [talk.record(event) for event in events]
    place = {"project_id": talk.project.id, "session": talk.session, "time": stored[0].time}
    draft = Memory(text=RULE, kind=Kind.RULE, sources=(stored[0].id,), **place)
    plan = forget(core, [ingest.remember(core, draft).memory])

    with contextlib.closing(open_context(tmp_path / "empty")) as empty:
        empty.store.tombstones.add(*plan.tombstones)
        again = [ingest.record(empty, event) for event in events]
        assert [(e.text, e.tool) for e in again] == [(e.text, e.tool) for e in plan.events.values()]
        assert "zanzibar" not in exported(empty)


def test_a_tombstone_without_traces_stops_its_sentence_in_every_field(core, talk):
    fields = {"project_id": None, "ref_digest": None, "time": time.time()}
    core.store.tombstones.add(Tombstone(uid="old", text_digest=text_digest(RULE), **fields))
    assert talk.says(f"Fix the cart. {RULE}").text == "Fix the cart. [forgotten]"
    assert talk.runs(f"cat <<E\n{RULE}\nE").tool.command == "cat <<E\n[forgotten]\nE"


def test_an_older_export_brings_back_no_copy(core, talk):
    prompt, rule = sorted(say(talk, f"Fix the cart. {RULE}"), key=lambda memory: memory.standing)
    [event] = core.store.events.get_many(prompt.sources)
    forget(core, [rule])

    ingest.restore_event(core, replace(event, id=0, key="expired"))
    ingest.restore(core, replace(prompt, id=0, uid="expired"))

    assert "zanzibar" not in exported(core)


@pytest.mark.parametrize("was_stored_so", [False, True])
def test_a_rule_dated_in_the_future_gives_way_to_what_is_said_now(core, talk, clock, was_stored_so):
    wrong = "From now on, use npm, never pnpm."
    if was_stored_so:
        save(core, Caller(), talk.project, Memory(text=wrong, time=clock() + 3e6))
    else:
        say(Conversation(core, talk.folder, ago=-3e6), wrong)
    talk.time = clock() + 0.5
    say(talk, "From now on, use pnpm, never npm.")
    [rule] = [memory for memory in core.store.memories.find(Filter()) if memory.standing]
    assert "use pnpm" in rule.text


def test_a_backup_is_given_up_only_once_its_successor_exists(core, talk, monkeypatch):
    secret = saved(talk, "The door code is zanzibar.")
    backup = backups.make(core.store.db, "daily")

    def full(_descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as disk, pytest.raises(UnavailableError, match="still on the disk"):
        disk.setattr("os.fsync", full)
        forget(core, [secret])
    assert backups.newest_first(core.store.db.path) == [backup]

    forgetting.purge(core)
    [renewed] = backups.newest_first(core.store.db.path)
    assert b"zanzibar" not in renewed.read_bytes()


def test_while_another_program_reads_only_the_checkpoint_is_tried_again(core, talk, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    secret, sizes = saved(talk, "The door code is zanzibar."), []
    with contextlib.closing(sqlite3.connect(core.store.db.path)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM memories")
        for attempt in (lambda: forget(core, [secret]), lambda: forgetting.purge(core)):
            with pytest.raises(UnavailableError, match="Another program is reading"):
                attempt()
            sizes.append((core.home / "memory.db-wal").stat().st_size)
    forgetting.purge(core)
    assert sizes[0] == sizes[1]
    assert not any(b"zanzibar" in file.read_bytes() for file in core.home.glob("memory.db*"))


def test_a_deleted_database_is_refused_and_then_restored(tmp_path):
    home = tmp_path / "home"
    with contextlib.closing(open_context(home)) as ctx:
        ingest.remember(ctx, Memory(text=RULE))
        backups.make(ctx.store.db, "daily")
    (home / "memory.db").unlink()
    with pytest.raises(DamagedError, match="doctor --repair"):
        open_context(home)

    repair(home)

    with contextlib.closing(open_context(home)) as ctx:
        assert texts(ctx) == {RULE}
