from dataclasses import replace

from distil.conversations import Conversation, printed
from forgetting import forget

from sayonce.memory import ingest
from sayonce.memory.capture import distil
from sayonce.memory.capture.distil import summaries
from sayonce.memory.delivery import recent
from sayonce.memory.delivery.handover import handover as hand_over
from sayonce.model import Event, EventKind, Filter, Kind, Memory, Origin
from sayonce.strings import tokens


def rule(talk: Conversation, prompt: Event, text: str, replacing: tuple[Memory, ...] = ()) -> Memory:
    place = {"project_id": talk.project.id, "session": talk.session, "time": prompt.time}
    draft = Memory(text=text, kind=Kind.RULE, sources=(prompt.id,), **place)
    return ingest.remember(talk.core, draft, replacing=replacing).memory


def test_one_summary_is_kept_current(talk: Conversation) -> None:
    talk.fixes_the_cart()
    first = talk.summary()
    talk.says("ok, continue")
    talk.says("Could you add refunds as well")
    talk.edits("refund.py", created=True)
    talk.runs("npm test", printed("jest-fail"), 1)
    reply = "Added full refunds.\n\n## Next steps\n- Partial refunds\n\nShall I go on?"
    talk.record(talk.event(EventKind.REPLY, reply, branch="refunds"))

    summary = talk.summary()
    assert summary.id == first.id
    assert summary.text.splitlines() == [
        "Asked: Fix the cart total",
        "Last asked: Add refunds as well",
        "Done:",
        "- Fixed the total: it skipped the first item.",
        "- Added full refunds.",
        "Still failing at its last run: `npm test`: 1 failed, 1 passed "
        "(total › two items: Expected: 350, Received: 250)",
        "Left open: Next steps: Partial refunds.",
        "Files: refund.py, cart.py",
        "Branch: refunds",
    ]
    assert summaries.where_work_stopped(summary) == [
        "Added full refunds.",
        'The user asked: "Fix the cart total"',
        *summary.text.splitlines()[5:7],
        "Files in hand: refund.py, cart.py",
    ]


def test_the_next_conversation_need_not_wait_for_the_background(talk: Conversation) -> None:
    talk.fixes_the_cart()
    distil.catch_up(talk.core, talk.project.id)
    [summary] = talk.core.store.memories.find(Filter(kinds=(Kind.SESSION_SUMMARY,)))
    assert summaries.where_work_stopped(summary) == ["Fixed the total: it skipped the first item. (cart.py)"]


def test_a_new_session_waits_for_a_turn_that_was_cut_off_but_not_one_that_runs(
    talk: Conversation,
) -> None:
    call = talk.reads("cart.py")
    for seconds_later, waiting in ((1, 1), (5, 0)):
        later = replace(talk.core, now=lambda seconds=seconds_later: call.time + seconds)
        distil.catch_up(later, talk.project.id, with_running_turns=False)
        assert distil.pending(talk.core.store) == waiting


def test_an_agent_that_reports_no_tool_calls_still_has_a_summary(talk: Conversation) -> None:
    talk.says("Fix the cart total")
    talk.replies("I fixed the off-by-one in cart.py. test_refund still fails.")
    stopped = summaries.where_work_stopped(talk.summary())
    assert stopped[::2] == ["Fixed the off-by-one in cart.py.", "Left open: test_refund still fails."]


def test_a_rule_is_not_copied_where_it_would_outlive_its_replacement(talk: Conversation) -> None:
    rule(talk, talk.says("Always install with yarn."), "Always install with yarn.")
    talk.replies(
        "Understood: I always install with yarn. Every package in this project will use yarn from now on."
    )
    rule(talk, talk.says("Add the tax table. Never use floats."), "Never use floats.")
    talk.edits("tax.py")
    assert talk.summary().text == "Asked: Add the tax table.\nDone: Edited tax.py\nFiles: tax.py"


def test_a_forgotten_prompt_leaves_summary_and_handover(talk: Conversation) -> None:
    prompt = talk.says("Move the walrus feed to the night shift")
    draft = Memory(text=prompt.text, kind=Kind.PROMPT, project_id=talk.project.id, sources=(prompt.id,))
    stored = ingest.remember(talk.core, draft).memory
    talk.edits("feeds.py")
    assert "walrus" in talk.summary().text
    forget(talk.core, [stored])
    talk.edits("times.py")
    assert "walrus" not in str(talk.memories()) + hand_over(talk.core.store, talk.session, 500)


def test_what_others_did_since_is_told(talk: Conversation) -> None:
    talk.fixes_the_cart()
    summary = talk.summary()
    assert recent.since_then(talk.core.store, summary) == []

    codex = Conversation(talk.core, talk.folder, "codex", ago=100)
    codex.edits("tax.py")
    codex.replies("Added the reduced rate for books.")
    commit = Memory(text="Round once", kind=Kind.COMMIT, origin=Origin.GIT, project_id=talk.project.id)
    for offset, files in ((-5, ("old.py",)), (4, ("tax.py",)), (5, ("cart.py",)), (6, ("cart.py", "tax.py"))):
        last = ingest.remember(talk.core, replace(commit, time=summary.time + offset, files=files)).memory
    other = codex.summary()

    assert recent.since_then(talk.core.store, summary) == [
        f'Since then: 2 commits, touching cart.py, tax.py; the last is #{last.id} "Round once".',
        f"#{other.id} codex: Added the reduced rate for books.",
    ]
    assert "Added the reduced rate" in hand_over(talk.core.store, talk.session, 500)


def test_the_handover_holds_the_first_instruction_after_twenty_compactions(talk: Conversation) -> None:
    talk.says("Port the shop to the new client, module by module.")
    talk.says("Don't touch anything under vendor/.")
    sizes = []
    for compaction in range(20):
        for turn in range(5):
            talk.says(f"Now port module {compaction}.{turn}, and keep its public names as they are.")
            talk.edits(f"module_{compaction}_{turn}.py")
            if turn == 4:
                talk.runs("pytest", printed("pytest-fail"), 1)
            talk.replies(f"Ported module {compaction}.{turn} to the new client.")
        talk.record(talk.event(EventKind.COMPACT))
        last = talk.observations()[-1]
        handover = hand_over(talk.core.store, talk.session, 400)
        sizes.append(tokens(handover))

    assert 350 < min(sizes[5:]) <= max(sizes) <= 400
    for wanted in (
        '"Port the shop to the new client, module by module."',
        '"Don\'t touch anything under vendor/."',
        "Now port module 19.4",
        f"#{last.id} Ported module 19.4",
        "module_19_4.py",
        "Still failing at its last run: `pytest`: 1 failed",
    ):
        assert wanted in handover


def test_the_handover_keeps_a_limit_buried_in_a_long_goal_and_drops_a_replaced_rule(
    talk: Conversation,
) -> None:
    talk.says("Rewrite the importer. " + "The old one reads rows slowly. " * 200 + "Never change the schema.")
    old = rule(talk, talk.says("Install with yarn."), "Install with yarn.")
    new = rule(talk, talk.says("Install with pnpm."), "Install with pnpm.", (old,))
    handover = hand_over(talk.core.store, talk.session, 300)
    assert "Rewrite the importer." in handover
    assert "Never change the schema." in handover
    assert f"#{new.id} Install with pnpm." in handover
    assert "yarn" not in handover
    assert handover.count("pnpm") == 1
    assert all(tokens(hand_over(talk.core.store, talk.session, room)) <= room for room in (0, 10, 60, 300))


def test_neither_a_rule_said_again_nor_its_lead_in_is_taken_for_the_request(talk: Conversation) -> None:
    rule(talk, talk.says("cart total is wrong, fix it. btw always use uv, not pip"), "always use uv, not pip")
    talk.edits("cart.py")
    rule(talk, talk.says("I TOLD you, uv not pip"), "Use uv, not pip.")
    talk.says("yeah ok cool")
    talk.says("forget what I said about tabs")
    talk.edits("tax.py")
    asked = [line for line in talk.summary().text.splitlines() if "asked:" in line.lower()]
    assert asked == ["Asked: Cart total is wrong, fix it."]
    talk.says("install stripe")
    talk.edits("pay.py")
    assert "Last asked: Install stripe" in talk.summary().text
