"""A hook pays no more for a long session than for a short one, and does not wait for distilling."""

from contextlib import ExitStack
from dataclasses import replace

from distil.conversations import Conversation
from forgetting import forget

from sayonce.memory import ingest
from sayonce.memory.capture import distil
from sayonce.memory.capture.distil import progress, summaries
from sayonce.memory.delivery.handover import handover
from sayonce.model import Filter, Kind, Memory


def test_catching_up_and_handing_over_do_not_walk_the_session(talk):
    core, store = talk.core, talk.core.store

    def work_after(count):
        """Return SQLite's steps for a turn that follows so many more calls and observations."""
        for _ in range(count):
            place = {"project_id": talk.project.id, "session": talk.session, "time": talk.time}
            store.memories.add(Memory(text="Looked", uid=talk.runs("ls").key, kind=Kind.OBSERVATION, **place))
        talk.replies("Done.")
        store.db.run("UPDATE events SET distilled = 1")
        talk.fixes_the_cart()
        steps = []
        with store.db.reader() as connection:
            connection.set_progress_handler(lambda: steps.append(1), 10)
            distil.catch_up(core, talk.project.id)
            catching_up = len(steps)
            assert "Files in hand: cart.py" in handover(store, talk.session, 700)
            connection.set_progress_handler(None, 0)
        assert not distil.pending(store)
        return catching_up, len(steps) - catching_up

    with store.write():  # So that one connection does all the reading.
        short, long = work_after(250), work_after(1_000)

    assert long[0] < 1.2 * short[0] and long[1] < 1.2 * short[1]


def test_only_the_first_and_the_last_of_many_commits_are_parsed(talk, monkeypatch):
    commits = [talk.runs(f"git commit -m 'Step {n}'", f"[main 1a2b3c4] Step {n}") for n in range(50)]
    parsed, run_of = [], progress.run_of
    monkeypatch.setattr(progress, "run_of", lambda event: parsed.append(event.id) or run_of(event))

    found = progress.progress_of(talk.core.store, talk.session, talk.project.id)

    assert (found.subject, found.landed_at) == ("Step 0", commits[-1].time)
    assert sorted(parsed) == [commits[0].id, commits[-1].id]


def test_a_call_whose_details_are_no_strict_json_is_stored_all_the_same(talk):
    talk.record(replace(talk.command("git commit"), details={"seconds": float("nan")}))
    assert talk.core.store.events.count() == 1


def test_a_hook_that_comes_while_distilling_writes_waits_for_one_memory(talk, monkeypatch):
    for _ in range(3):
        talk.fixes_the_cart()
    core, refresh, committed = talk.core, ingest.refresh, []

    def refresh_as_a_hook_comes(ctx, draft):
        if not committed:
            hook.enter_context(core.scheduler.foreground())
        committed.append(core.store.db.committed_rows("SELECT count(*) FROM memories")[0][0])
        return refresh(ctx, draft)

    monkeypatch.setattr(ingest, "refresh", refresh_as_a_hook_comes)
    with ExitStack() as hook:
        distil.step(core)

    assert committed[:2] == [0, 1]
    assert not distil.pending(core.store) and len(talk.observations()) == 3


def test_the_summary_is_drafted_without_the_lock_and_again_if_something_was_forgotten(
    talk: Conversation, monkeypatch
):
    prompt = talk.says("Move the walrus feed to the night shift")
    draft = Memory(text=prompt.text, kind=Kind.PROMPT, project_id=talk.project.id, sources=(prompt.id,))
    stored = ingest.remember(talk.core, draft).memory
    talk.edits("feeds.py")
    draft_summary, locked = summaries.draft_summary, []

    def draft_then_forget(*arguments):
        with talk.core.store.db.reader() as connection:
            locked.append(connection.in_transaction)
        summary = draft_summary(*arguments)
        if len(locked) == 1:
            assert "walrus" in summary.text
            forget(talk.core, [stored])
        return summary

    monkeypatch.setattr(summaries, "draft_summary", draft_then_forget)
    distil.step(talk.core)

    [summary] = talk.core.store.memories.find(Filter(kinds=(Kind.SESSION_SUMMARY,)))
    assert locked == [False, True]
    assert "walrus" not in str(summary)
