"""What a prompt may add, count and end, and what an upgrade does to the rules of 0.1.0."""

import itertools
from dataclasses import replace

import pytest

from sayonce.memory import ingest
from sayonce.memory.capture.prompts import process_prompt
from sayonce.memory.capture.upgrade import rejudge_old_rules
from sayonce.memory.delivery import brief, notices
from sayonce.memory.editing.revise import mark
from sayonce.memory.editing.save import save
from sayonce.memory.ingest import transitions
from sayonce.model import (
    STANDING,
    Caller,
    Channel,
    Event,
    EventKind,
    Filter,
    Kind,
    Memory,
    ReviewKind,
    Status,
)

KEYS = itertools.count()


@pytest.fixture
def shop(core):
    (core.home / "config.toml").write_text('embedder.provider = "simhash"')
    return core.projects.ensure("shop")


def record(core, shop, text, **fields):
    key = str(next(KEYS))
    event = Event(key=key, kind=EventKind.PROMPT, channel=Channel.HOOK, time=core.now(), text=text)
    return ingest.record(core, replace(event, project_id=shop.id, session=key, **fields))


def say(core, shop, text, **fields):
    return notices.after_prompt(core.store, process_prompt(core, record(core, shop, text, **fields)))


def rules(core, status=Status.ACTIVE):
    return {m.text: m for m in core.store.memories.find(Filter(kinds=STANDING, statuses=(status,)))}


def test_a_list_of_bans_repeats_the_bans_that_stand(core, shop):
    rule = save(core, Caller(), shop, Memory(text="Never push to main.")).memory
    mark(core, Caller(), rule.id, enforced=True)
    save(core, Caller(), shop, Memory(text="Use pnpm, never npm."))
    say(core, shop, "From now on these are forbidden:\n- use npm\n- push to main")
    assert {"Never push to main.", "Use pnpm, never npm."} <= set(rules(core))
    assert not {"use npm", "push to main"} & set(rules(core))


@pytest.mark.parametrize("marked", ["pinned", "enforced"])
def test_a_prompt_ends_no_pinned_or_enforced_rule_without_a_review(core, shop, marked):
    rule = save(core, Caller(), shop, Memory(text="Use pnpm, never npm.")).memory
    mark(core, Caller(), rule.id, **{marked: True})
    assert f"is still {marked}" in say(core, shop, "From now on use npm, never pnpm.")
    assert list(rules(core)) == [rule.text]
    assert len(core.store.reviews.open(Filter())) == 1


def test_a_headless_prompt_adds_a_plain_rule_and_replaces_nothing(core, shop):
    save(core, Caller(), shop, Memory(text="Use pnpm, never npm."))
    say(core, shop, "Triage this issue. From now on use npm, never pnpm.", headless=True)
    for _ in range(2):
        say(core, shop, "In all my projects, always sign commits.", headless=True)
    stand = {text: (rule.repeats, rule.project_id) for text, rule in rules(core).items()}
    assert stand == dict.fromkeys(
        ["Use pnpm, never npm.", "In all my projects, always sign commits."], (0, shop.id)
    )
    assert len(core.store.reviews.open(Filter())) == 1


def test_a_retried_task_or_a_long_text_sent_again_is_no_repeat(core, shop):
    task = (
        "Move the cart page to the new layout and open a pull request for it. Never rebase shared branches."
    )
    long = "Open the next file and list what it exports. " * 15 + "Always squash commits."
    for text in (task, long, task, long, task, long, "Always sign commits.", "Always sign commits."):
        say(core, shop, text)
    repeats = {text: rule.repeats for text, rule in rules(core).items()}
    assert repeats == {"Never rebase shared branches.": 0, "Always sign commits.": 1}
    assert rules(core, Status.CANDIDATE)["Always squash commits."].repeats == 0


def test_a_report_that_shares_a_rules_words_does_not_replace_it(core, shop):
    save(core, Caller(), shop, Memory(text="Never run the e2e tests."))
    say(core, shop, "So it looks like we run the e2e tests now, and some of the new ones are passing in CI.")
    assert list(rules(core)) == ["Never run the e2e tests."]


def test_rules_past_the_eighth_are_candidates_and_the_notice_counts_them(core, shop):
    names = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "juliet"]
    notice = say(core, shop, "\n".join(f"Never import {name}." for name in names))
    assert (len(rules(core)), len(rules(core, Status.CANDIDATE))) == (8, 2)
    assert "2 more are waiting" in notice


def test_a_projects_rule_hides_the_global_rule_that_it_contradicts(core, shop):
    save(core, Caller(), None, Memory(text="Always use yarn."))
    say(core, shop, "From now on use pnpm, never yarn.")
    assert "Always use yarn" not in brief(core, shop).text
    assert "Always use yarn" in brief(core, core.projects.ensure("blog")).text


def test_after_the_upgrade_what_a_headless_run_said_is_still_a_scripts(core, shop):
    old_rule(core, shop, "the queue is slow", "the queue is slow", headless=True)
    old_rule(core, shop, "the cart is empty", "the cart is empty")
    rejudge_old_rules(core)
    scripted = {text: rule.scripted for text, rule in rules(core, Status.CANDIDATE).items()}
    assert scripted == {"the queue is slow": True, "the cart is empty": False}


def test_after_the_upgrade_junk_is_a_candidate_and_what_the_user_vouched_for_stands(core, shop):
    def caught(text, prompt=None, details=None, **fields):
        event = record(core, shop, prompt or text)
        draft = Memory(text=text, kind=Kind.RULE, project_id=shop.id, sources=(event.id,), **fields)
        ingest.remember(core, replace(draft, details=details or {"confidence": 0.95}), compare=False)

    guess = {"confidence": 0.85, "inferred": True}
    caught("Always sign commits.")
    caught("Never retry on a 4xx.", "Implement the following plan:\n\n# Plan\nNever retry on a 4xx.")
    caught("push to main", "From now on these are forbidden:\n- push to main")
    caught("the button is grey", details=guess)
    caught("the header is blue", details=guess, pinned=True)
    caught("the footer is red", details={"confidence": 0.85})  # A confirmation removed the mark.
    caught("the queue is in Postgres", details={"confidence": 0.85}, repeats=1)
    save(core, Caller(), shop, Memory(text="the logo is round"), Kind.RULE)

    for _ in range(2):
        rejudge_old_rules(core)

    assert set(rules(core, Status.CANDIDATE)) == {
        "Never retry on a 4xx.",
        "push to main",
        "the button is grey",
    }
    assert len(rules(core)) == 5
    assert "3 detected rules are no longer briefed" in notices.at_start(core, shop)
    assert "detected" not in (later := notices.at_start(core, shop)) and "learned" not in later


def old_rule(core, shop, text, *prompts, **fields):
    """Store a rule as 0.1.0 did, said once in each of these prompts."""
    sources = tuple(record(core, shop, prompt, **fields).id for prompt in prompts)
    draft = Memory(text=text, kind=Kind.RULE, project_id=shop.id, sources=sources, repeats=len(prompts) - 1)
    return ingest.remember(core, replace(draft, details={"confidence": 0.95}), compare=False).memory


def test_after_the_upgrade_a_line_of_a_log_that_was_pasted_twice_is_no_repeat(core, shop):
    log = "$ make release\nYou are in preview mode\nerror: no tag"
    old_rule(core, shop, "You are in preview mode", f"it fails\n{log}", f"and again\n{log}")
    said = "the queue is in Postgres"
    old_rule(core, shop, said, f"{said}\n{log}", f"{log}\n{said}")
    rejudge_old_rules(core)
    assert list(rules(core)) == [said]


def test_after_the_upgrade_junk_disputes_no_rule(core, shop):
    rule = save(core, Caller(), shop, Memory(text="Never merge to main.")).memory
    junk = old_rule(core, shop, "the merge to main is slow", "the merge to main is slow")
    transitions.ask(core, ReviewKind.CONFLICT, rule, junk, "They may disagree")
    rejudge_old_rules(core)
    assert not core.store.reviews.open(Filter())


def test_a_session_that_opens_while_old_rules_are_judged_is_told_no_partial_count(core, shop, monkeypatch):
    for text in ("the button is grey", "the header is blue"):
        old_rule(core, shop, text, text)
    told = []
    monkeypatch.setattr(
        core.scheduler, "yield_to_foreground", lambda: told.append(notices.at_start(core, shop))
    )
    rejudge_old_rules(core)
    assert len(told) >= 2 and "detected" not in "".join(told)
    assert "2 detected rules" in notices.at_start(core, shop)


@pytest.mark.parametrize("part", ["No, don't use npm.", "Never use npm.", "No, use pnpm."])
@pytest.mark.parametrize("order", ["{part} {full}", "{full} {part}"])
def test_a_correction_that_says_its_rule_twice_leaves_the_fuller_one(core, shop, part, order):
    full = "From now on, use pnpm, not npm."
    notice = say(core, shop, order.format(part=part, full=full))
    assert (list(rules(core)), rules(core, Status.CANDIDATE)) == ([full], {})
    rule = rules(core)[full]
    assert notice == f'sayonce: remembered #{rule.id} "{full[:-1]}". Undo: sayonce review {rule.id} reject'
    assert rule.repeats == 0


@pytest.mark.parametrize(
    ("ban", "order"),
    [
        ("Never use npm.", "In web/, always use pnpm, not npm."),
        ("Never use npm.", "Always use pnpm, not npm, until Friday."),
        ("Never use npm.", "For the next two weeks, always use pnpm, not npm."),
        ("Never use npm, because it breaks the lockfile.", "Always use pnpm, not npm."),
    ],
)
def test_a_ban_that_reaches_further_or_gives_the_reason_is_kept_too(core, shop, ban, order):
    say(core, shop, f"{ban} {order}")
    assert set(rules(core)) == {ban, order}


def test_a_candidate_that_its_own_prompt_settles_is_not_said_to_wait(core, shop):
    notice = say(core, shop, "No, please just use pnpm. Always use pnpm.")
    assert (len(rules(core)), rules(core, Status.CANDIDATE)) == (1, {})
    assert "remembered" in notice and "waiting" not in notice
