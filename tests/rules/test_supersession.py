"""What stands after a series of statements, whoever made them and in whatever order they were read."""

import itertools
from dataclasses import replace
from typing import Any

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import Outcome, Stored, remember
from sayonce.model import Filter, Kind, Memory, Origin, ReviewKind, Status

_NUMBERS = itertools.count()


class Project:
    def __init__(self, core: LocalContext) -> None:
        self.core = core
        self.id = core.projects.ensure(f"project-{next(_NUMBERS)}").id
        self.where = Filter(projects=(self.id,))

    def say(self, text: str, time: float = 0, **fields: Any) -> Stored:
        fields = {"kind": Kind.RULE, "project_id": self.id} | fields
        return remember(self.core, Memory(text=text, time=time, **fields))

    def standing(self, as_of: float | None = None) -> list[str]:
        return sorted(
            memory.text for memory in self.core.store.memories.find(replace(self.where, as_of=as_of))
        )

    def questions(self) -> list[ReviewKind]:
        return [review.kind for review in self.core.store.reviews.open(self.where)]


def test_new_value_replaces_the_old_and_leaves_its_neighbour(core: LocalContext) -> None:
    project = Project(core)
    old = project.say("staging listens on 7100", 10).memory
    project.say("metrics listens on 7200", 20)
    new = project.say("staging now listens on 7300", 30).memory

    assert project.standing() == ["metrics listens on 7200", "staging now listens on 7300"]
    assert project.standing(as_of=25) == ["metrics listens on 7200", "staging listens on 7100"]
    assert (new.replaces, project.questions()) == ((old.uid,), [])


def test_repeat_in_other_words_is_counted(core: LocalContext) -> None:
    project = Project(core)
    first = project.say("Use pnpm, not npm.", 10).memory
    again = project.say("I told you, don't use npm.", 20)
    assert (again.outcome, again.memory.id, again.memory.repeats) == (Outcome.REPEATED, first.id, 1)
    assert project.standing() == ["Use pnpm, not npm."]


def test_text_with_two_rules_is_queued_when_one_changes(core: LocalContext) -> None:
    project = Project(core)
    project.say("Use pnpm and indent with tabs.", 10)
    project.say("Indent with 2 spaces.", 20)
    assert (len(project.standing()), project.questions()) == (2, [ReviewKind.CONFLICT])


def test_agent_only_proposes_to_replace_the_user(core: LocalContext) -> None:
    project = Project(core)
    project.say("Use pnpm.", 10)
    assert project.say("Use npm, not pnpm.", 20, origin=Origin.AGENT).outcome is Outcome.PROPOSED
    assert (project.standing(), project.questions()) == (["Use pnpm."], [ReviewKind.PROPOSAL])


def test_agent_that_repeats_the_user_strengthens_nothing(core: LocalContext) -> None:
    project = Project(core)
    project.say("Use pnpm.", 10)
    assert project.say("Use pnpm.", 20, origin=Origin.AGENT).memory.repeats == 0


def test_user_who_repeats_the_agent_makes_it_their_own(core: LocalContext) -> None:
    project = Project(core)
    project.say("Use pnpm.", 10, origin=Origin.AGENT)
    assert project.say("Always use pnpm.", 20).memory.origin is Origin.USER
    assert project.standing() == ["Always use pnpm."]


def test_candidate_replaces_nothing_until_it_is_said_surely(core) -> None:
    project = Project(core)
    project.say("Use pnpm.", 10)
    project.say("use yarn", 20, status=Status.CANDIDATE, session="a")
    assert project.standing() == ["Use pnpm."]
    project.say("use yarn", 30, session="b")
    assert project.standing() == ["use yarn"]


def test_exception_to_a_global_rule_can_be_made_and_withdrawn(core: LocalContext) -> None:
    project = Project(core)
    project.say("Use pnpm.", 10, project_id=None)
    project.say("Use npm.", 20)
    assert project.standing() == ["Use npm."]
    project.say("Use pnpm.", 30)
    assert project.standing() == ["Use pnpm."]
    assert core.store.memories.count(Filter(projects=(None,))) == 1


def test_pin_passes_to_the_new_version_and_enforcement_does_not(core: LocalContext) -> None:
    project = Project(core)
    project.say("Use pnpm.", 10, pinned=True, enforced=True)
    new = project.say("Use bun.", 20).memory
    assert (new.pinned, new.enforced) == (True, False)


def test_old_transcript_does_not_revive_what_a_since_replaced_rule_had_ended(core: LocalContext) -> None:
    project = Project(core)
    project.say("Use Postgres for the queue.", 20)
    project.say("Don't use Postgres for the queue.", 30)
    project.say("Use Redis for the queue.", 10)
    assert project.standing() == ["Don't use Postgres for the queue."]


SAYINGS = [
    *(f"Use {tool}." for tool in ("pnpm", "npm", "yarn")),
    *(f"{service} listens on {port}." for service in ("Staging", "Metrics") for port in (7100, 7200, 7300)),
    *("Always add docstrings.", "Never add docstrings."),
    *("Use Redis for the queue.", "Use Postgres for the queue.", "Don't use Postgres for the queue."),
]


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_order_of_reading_changes_neither_what_stands_nor_what_stood(
    core: LocalContext, data: st.DataObject
) -> None:
    start = data.draw(st.integers(0, len(SAYINGS) - 3))
    texts = data.draw(st.lists(st.sampled_from(SAYINGS[start : start + 5]), min_size=2, max_size=7))
    said = [(text, 10.0 * number) for number, text in enumerate(texts, 1)]
    in_order, shuffled = Project(core), Project(core)
    with core.store.write():
        for text, time in said:
            in_order.say(text, time)
        for text, time in data.draw(st.permutations(said)):
            shuffled.say(text, time)

    assert texts[-1] in in_order.standing()
    for moment in (None, *(time + 5 for _, time in said)):
        assert shuffled.standing(moment) == in_order.standing(moment)


def test_two_sentences_of_one_prompt_do_not_replace_each_other(core: LocalContext) -> None:
    project = Project(core)
    for text in ("Start queue names with 'q_'.", "Stop prefixing queue names."):
        project.say(text, 10, session="a")
    assert (len(project.standing()), project.questions()) == (2, [ReviewKind.CONFLICT])
