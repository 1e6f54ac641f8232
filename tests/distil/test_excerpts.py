"""An excerpt of a reply says nothing that the whole reply does not."""

import pytest

from sayonce.language import excerpts
from sayonce.memory.delivery.handover import handover

FACT = "The staging database rejects the migration."
CLAIM = "Dropping the orders table would be harmless."


@pytest.mark.parametrize("turn", ["However,", "But", "Actually,", "Wait,", "That said,", "Hmm, wait:"])
def test_an_excerpt_does_not_end_on_what_is_then_taken_back(turn):
    reversal = f"{turn} the finance team reads it every night."
    whole = f"{FACT} {CLAIM} {reversal}"
    sentences = excerpts.statements(whole)
    assert excerpts.gist(sentences, 100) == excerpts.opening(whole, 100) == FACT
    assert excerpts.gist(sentences, 200) == excerpts.opening(whole, 200) == whole
    assert excerpts.gist(sentences[1:], 50) == excerpts.first_claim(sentences[1:]) == f"{CLAIM} {reversal}"
    assert excerpts.opening(f"{CLAIM} {reversal}", 50) == ""


def test_a_word_that_only_starts_like_a_reversal_is_none():
    assert excerpts.opening(f"{CLAIM} Buttons in the admin page use another one.", 50) == CLAIM


@pytest.mark.parametrize(
    "reply",
    [
        'The badge now reads "not yet shipped" for new orders.',
        "Removed the `TODO: round` comment from the cart.",
        "A release page with:\n- the upgrade steps\n- a table of shops that still need a key",
        "It still needs two queries, but it no longer locks the table.",
    ],
)
def test_finished_work_is_not_left_open(reply):
    sentences = excerpts.statements(reply)
    assert sentences and excerpts.left_open(sentences) == ""


@pytest.mark.parametrize(
    "reply",
    [
        'The "refund" test still fails on `main`.',
        "The cart is fixed, but the invoice still needs rounding.",
        "The import still fails, but now with a timeout.",
        "The linter still fails on one file. However, that file is generated.",
        "Next steps: round the invoice; update the page.",
    ],
)
def test_unfinished_work_is_left_open(reply):
    assert excerpts.left_open(excerpts.statements(f"{FACT} {reply}")) == reply


@pytest.mark.parametrize(
    ("reply", "is_work"),
    [
        ("There is a stale worker holding the queue lock.", False),
        ("Looks like the mail server is down at the moment.", False),
        ("There is now a retry around the queue lock.", True),
    ],
)
def test_a_remark_on_how_things_stand_is_not_handed_over_as_done(talk, reply, is_work):
    talk.says("Get the queue running again")
    talk.edits("queue.py")
    talk.replies(reply)
    talk.memories()
    assert (reply in handover(talk.core.store, talk.session, 700)) is is_work


def test_a_cause_from_further_down_is_not_passed_off_as_the_next_sentence():
    opening, cause = "The upload is rejected.", "The root cause is a stale index."
    between = "Then I looked into the search, which has been slow ever since the last release."
    assert excerpts.gist([opening, between, cause], 70) == f"{opening} […] {cause}"
    assert excerpts.gist([opening, cause, between], 70) == f"{opening} {cause}"
