"""What a prompt brings up of the work of earlier sessions."""

import pytest
from distil.conversations import Conversation

from sayonce.memory import ingest
from sayonce.memory.capture.prompts import process_prompt
from sayonce.memory.delivery import relevance
from sayonce.model import Memory

CAUSE = "The invoice export drops Swiss customers because the country list lacks CH."
REPORT = "The invoice export now writes Swiss customers to a separate sheet."
ABOUT_EXPORT = "why does the invoice export treat Swiss customers like that?"


@pytest.fixture(autouse=True)
def other_memories(talk):
    for name in ("cart", "login", "footer", "sitemap", "coupon", "avatar", "newsletter", "wishlist"):
        ingest.remember(talk.core, Memory(text=f"The {name} has an owner.", project_id=talk.project.id))


def told(talk, prompt):
    talk.memories()
    found = relevance.bearing_on(talk.core, prompt, (talk.project.id, None), session="later", exclude=set())
    return [memory.text for memory in found]


def works(talk, reply):
    session = Conversation(talk.core, talk.folder, ago=0)
    session.time = talk.time = talk.time + 10
    session.says("Look at the invoice export for Swiss customers")
    session.edits("export.py")
    session.replies(reply)


@pytest.mark.parametrize(
    "prompt", ["commit and push", "ok, go on", "run the tests", "create a PR and merge it"]
)
def test_a_routine_prompt_reaches_no_model(talk, prompt, monkeypatch):
    works(talk, "Ran the tests, committed and pushed, then created a PR and merged it.")
    monkeypatch.delattr("sayonce.memory.search.prompts.bearing_on")
    monkeypatch.delattr("sayonce.language.detect.detector.scorer_for")
    assert process_prompt(talk.core, talk.says(prompt)) == []
    assert told(talk, prompt) == []


def test_a_finding_is_told_without_its_files_or_its_sessions_summary(talk):
    works(talk, CAUSE)
    assert told(talk, ABOUT_EXPORT) == [CAUSE]


def test_a_report_ends_when_its_files_change_again_but_a_cause_does_not(talk):
    works(talk, REPORT)
    works(talk, CAUSE)
    works(talk, "Rewrote the module around one table.")
    assert told(talk, ABOUT_EXPORT) == [CAUSE]


def test_a_cause_ends_when_its_files_are_changed_on_the_same_subject(talk):
    works(talk, CAUSE)
    works(talk, REPORT)
    assert told(talk, ABOUT_EXPORT) == [REPORT]
    works(talk, "Rewrote the module around one table.")
    assert told(talk, ABOUT_EXPORT) == []


def test_the_users_correction_takes_the_place_of_what_it_corrects(talk):
    old = "Staging logs are shipped to the Grafana Cloud service by the agent in the cluster."
    question = "Which service are the staging logs shipped to?"
    talk.reads("logging.yaml")
    talk.replies(old)
    assert told(talk, question) == [old]

    later = Conversation(talk.core, talk.folder, ago=300)
    correction = "That's out of date: we moved staging logs from Grafana Cloud to Datadog."
    assert told(talk, correction) == []  # Its own memory is not stored yet.
    process_prompt(talk.core, later.says(correction))
    [line] = told(talk, question)
    assert "to Datadog" in line
    ingest.remove(talk.core, talk.observations())
    assert told(talk, "Which service do we use for staging logs?") == [line]
