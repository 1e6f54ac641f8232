"""A rule can be taken back as it was given: in a prompt."""

import pytest

from sayonce.memory import ingest
from sayonce.memory.capture.prompts import process_prompt
from sayonce.memory.capture.withdrawals import withdrawal_in
from sayonce.memory.ingest import transitions
from sayonce.model import STANDING, Channel, Event, EventKind, Filter

SEMICOLONS = "From now on, always end statements with semicolons."


@pytest.fixture
def shop(shared_home, request):
    shared_home.settle()
    return shared_home.repository(request.node.name[-40:])


def notice(home, shop, prompt):
    return home.hook_output("UserPromptSubmit", shop, shop.name, prompt=prompt).get("systemMessage", "")


def test_a_withdrawn_rule_leaves_the_briefing_and_can_be_brought_back(shared_home, shop):
    home = shared_home
    rule = home.json("save", SEMICOLONS, cwd=shop)["id"]
    home.run("save", "Use pnpm, never npm.", cwd=shop)
    told = notice(home, shop, "ok forget what i said about the semicolon, its fine")
    assert f"retired #{rule}" in told and f"sayonce review {rule} confirm" in told
    briefing = home.briefing(shop)
    assert "pnpm" in briefing and "semicolon" not in briefing
    assert home.results("review", cwd=shop) == []
    home.run("review", rule, "confirm", cwd=shop)
    assert SEMICOLONS in home.briefing(shop)


def test_a_withdrawal_that_could_mean_several_rules_ends_none(shared_home, shop):
    home = shared_home
    rules = {
        home.json("save", text, cwd=shop)["id"] for text in ("Never mock in tests.", "Always run tests.")
    }
    assert "still stands" in notice(home, shop, "Forget the rule about tests.")
    assert {rule["id"] for rule in home.standing(shop)} == rules
    assert {rule["id"] for rule in home.results("review", cwd=shop)} == rules


def test_taking_back_a_request_does_not_end_a_rule_on_the_same_thing(shared_home, shop):
    home = shared_home
    home.run("save", "Never mock the database in tests.", cwd=shop)
    notice(home, shop, "Could you rename the tests?")
    assert "still stands" in notice(home, shop, "forget what I said about the tests")
    assert len(home.standing(shop)) == 1


def test_a_prompt_does_not_lift_an_enforced_rule(shared_home, shop):
    home = shared_home
    rule = home.json("save", "Never force push.", cwd=shop)["id"]
    home.run("enforce", rule, cwd=shop)
    assert "still stands" in notice(home, shop, "forget what I said about force pushing")
    assert [kept["enforced"] for kept in home.standing(shop)] == [True]


def test_a_new_rule_beside_a_withdrawal_is_kept(shared_home, shop):
    home = shared_home
    home.run("save", SEMICOLONS, cwd=shop)
    told = notice(home, shop, "Forget what I said about semicolons. From now on, always use pnpm.")
    assert [rule["text"] for rule in home.standing(shop)] == ["From now on, always use pnpm."]
    assert "retired" in told and "remembered" in told


@pytest.mark.parametrize(
    "prompt",
    [
        "don't forget what I said about semicolons",
        "did you forget what I said about semicolons?",
        "forget what I said about semicolons for now",
        "ignore what I said about semicolons, just this once",
        "drop the no-console rule",
        "go back to the main branch",
        "don't go back to redis for the queue",
        'the ticket says "forget the rule about semicolons"',
        "forget what I said about it",
        "Forget what I said about semicolons. Just this once.",
        "never mind the tests",
        "actually mocks are fine for this test",
        "actually mocks are not fine",
    ],
)
def test_other_talk_of_forgetting_withdraws_nothing(prompt):
    assert withdrawal_in(prompt) is None


class Session:
    def __init__(self, core):
        self.core, self.project, self.time = core, core.projects.ensure("shop").id, core.now() - 1_000
        self.where = Filter(projects=(self.project,), kinds=STANDING)

    def say(self, *texts, **fields):
        for text in texts:
            self.time += 10
            given = {
                "kind": EventKind.PROMPT,
                "channel": Channel.HOOK,
                "session": "one",
                "project_id": self.project,
            } | fields
            event = Event(key=str(self.time), agent="claude-code", text=text, time=self.time, **given)
            event = ingest.record(self.core, event)
            if event.kind is EventKind.PROMPT:
                process_prompt(self.core, event)
        return event

    @property
    def rules(self):
        return self.core.store.memories.find(self.where)

    @property
    def state(self):
        return sorted(rule.text for rule in self.rules), len(self.core.store.reviews.open(self.where))


MOCKS = "Never mock the database in tests."


@pytest.mark.parametrize(
    ("rule", "change_of_mind"),
    [
        ("Never commit generated files.", "Forget what I said about committing."),
        ("Use pnpm, not npm.", "Actually, npm is fine now. Forget that rule about pnpm."),
        ("Use pnpm, not npm.", "scrap that rule about pnpm"),
        ("Use pnpm, not npm.", "forget that pnpm rule"),
        (MOCKS, "scratch that"),
        (MOCKS, "never mind, ignore that"),
        (MOCKS, "actually mocks are fine for the db"),
        ("Never use lodash.", "Actually, you can use lodash."),
    ],
)
def test_a_change_of_mind_ends_the_rule_and_states_none(core, rule, change_of_mind):
    session = Session(core)
    session.say("Always use tabs.", rule)
    assert len(session.rules) == 2
    session.say(change_of_mind)
    assert session.state == (["Always use tabs."], 0)


@pytest.mark.parametrize("words", ["Forget that rule about pnpm for now.", "scrap that pnpm thing"])
def test_dismissing_a_rule_is_never_a_repeat_of_it(core, words):
    session = Session(core)
    session.say("From now on, use pnpm, not npm.", words)
    assert [rule.repeats for rule in session.rules] == [0]


def test_scratch_that_brings_back_what_the_rule_replaced(core):
    session = Session(core)
    session.say("Always use pnpm.", "From now on, always use yarn.", "Oh wait, scratch that.")
    assert session.state == (["Always use pnpm."], 0)


def test_scratch_that_is_about_the_last_thing_said(core):
    session = Session(core)
    session.say(MOCKS, "Add a login page.", "scratch that", "Always use tabs. Actually, scratch that.")
    assert session.state == ([MOCKS], 0)


@pytest.mark.parametrize("doubt", ["request", "question", "exception", "session", "pinned", "headless"])
def test_a_change_of_mind_that_is_not_plain_or_not_allowed_raises_a_review(core, doubt):
    session = Session(core)
    rule = "Never use mocks." if doubt == "exception" else MOCKS
    session.say(f"{rule} Now add a login page." if doubt == "request" else rule)
    if doubt == "question":
        session.say("Shall I rewrite the existing tests?", kind=EventKind.REPLY)
    if doubt == "pinned":
        transitions.mark(core, session.rules[0], pinned=True)
    words = "never mind" if doubt in ("request", "question") else "actually mocks are fine for the db"
    session.say(words, headless=doubt == "headless", session="two" if doubt == "session" else "one")
    assert session.state == ([rule], 1)


def test_a_withdrawal_holds_when_the_same_prompt_changes_another_rule(core):
    session = Session(core)
    session.say("Always use tabs.", "Always use npm.")
    session.say("Forget what I said about tabs. From now on use pnpm in this repo, not npm.")
    assert session.state == (["From now on use pnpm in this repo, not npm."], 0)
