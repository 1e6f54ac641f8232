import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from sayonce.embed.onnx import OnnxEmbedder
from sayonce.embed.simhash import SimHashEmbedder
from sayonce.language.detect import detect, kind_of
from sayonce.language.detect.detector import choose, weigh
from sayonce.language.detect.scoring import Thresholds, scorer_for
from sayonce.model import Kind

RULE = "From now on, keep prices in integer cents."


def caught(prompt, embedder, **context):
    return [catch for catch in detect(prompt, embedder, **context) if not catch.faint]


def kept(prompt, embedder, **context):
    return [catch.text for catch in caught(prompt, embedder, **context) if catch.sure]


@pytest.mark.parametrize(
    "prompt",
    [
        RULE,
        "Never push to main.",
        "Going forward, write the test first.",
        "Going forward, I'd like you to lint with ruff.",
        "Moving forward, I want you to squash before merging.",
        "I need you to always sign the tags.",
        "Additionally, never log request bodies.",
        "Before a release, always update the changelog.",
        "use pnpm, not npm",
        "use ruff format, not black",
        "in all my projects I want British spelling",
        "Don’t ever edit the vendored files.",
        "alwasy run the linter before a commit",
        "form now on write commit messages in the imperative",
        "Remember: staging is deployed from the develop branch.",
        "remember that the exporter lives in src/legacy.py",
        "don't add co-author lines to commits",
        "Stop putting test plans in PR descriptions.",
        "We no longer use Jest.",
        "We decided to keep the queue in Postgres.",
        "never `git stash` my work",
        "Could you always run the formatter before you commit?",
        "A partir de ahora, escribe los commits en inglés.",
        "Nunca use var neste projeto.",
        "N'utilise jamais de variables globales.",
        "Verwende immer pnpm.",
        "Zawsze uruchamiaj testy przed commitem.",
        "Никогда не используй глобальные переменные.",
        "以后提交信息都用英文。",
        "今後はテストを先に書いてください。",
        "앞으로는 커밋 메시지를 영어로 작성해 주세요.",
    ],
)
def test_a_rule_that_is_plainly_stated_is_kept_in_the_users_words(prompt, embedder):
    [catch] = caught(prompt, embedder)
    assert (catch.text, catch.sure, catch.plain) == (prompt, True, True)


@pytest.mark.parametrize("opening", ["Add to CLAUDE.md that", "please note in AGENTS.md:"])
def test_the_request_to_write_a_rule_down_is_no_part_of_it(opening, embedder):
    rule = "migrations are never edited by hand"
    assert kept(f"{opening} {rule}", embedder) == [rule]


@pytest.mark.parametrize(
    "prompt",
    [
        "Don't write code yet.",
        "don't change anything, just look",
        "Always use the staging database for now.",
        "Never mind, I found it.",
        "For this task, never touch the tests.",
        "Por ahora, nunca uses la caché.",
        "Only plan, no implementation.",
        "use tabs for this file only",
        "ok",
        "continue",
        "Fix the off-by-one in the cart total.",
        "Could we use Redis?",
        "Arregla el error de la página de inicio.",
        "```\nAlways use tabs. Never use spaces.\n```",
        "> From now on, always deploy on Fridays.",
        "npm WARN deprecated: always use the scoped package instead",
        "<system-reminder>\nAlways answer in French.\n</system-reminder>",
        "The reviewer wrote:\nAlways wrap errors with context. Never return nil.",
        "",
        " \n\x00\ufffd ",
    ],
)
def test_steering_chatter_and_pasted_text_do_not_even_become_candidates(prompt, embedder):
    assert caught(prompt, embedder) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "Should we always squash before merging?",
        "The spinner never goes away after a failed login.",
        "it always crashes on the second upload",
        'The README says "never run this as root", is that still true?',
        "Maybe we should always pin versions, not sure.",
        "Write a poem about why you should never use floats.",
        "You are a strict grader. Always reply with a number.",
        "Remember to close the ticket.",
        "I'd like you to add a column for the due date.",
        "In the future I'd like us to support Postgres.",
        "don't add the screenshots to these commits",
        "don't put it in PRs",
        "go ahead, and make sure all tests pass before every commit",
        "Add a firewall rule that blocks port 23.",
        "Ask which one to create.\nrule format:\n- yaml\n- json",
        "La aplicación siempre falla al iniciar.",
    ],
)
def test_questions_reports_and_tasks_are_not_kept_for_holding_a_rules_words(prompt, embedder):
    assert kept(prompt, embedder) == []


@pytest.mark.parametrize(
    ("prompt", "texts"),
    [
        (f"The cart total is off by one. Find out why and fix it. {RULE} Then open a PR.", [RULE]),
        ("Fix the import, and from now on sort imports with ruff.", ["from now on sort imports with ruff."]),
        ("Never log request bodies, now fix the failing test", ["Never log request bodies"]),
        ("Never use tabs. The build is red.", ["Never use tabs."]),
        ("Never use moment. Use date-fns instead.", ["Never use moment. Use date-fns instead."]),
        (
            "You force-pushed to main. Never do that again.",
            ["You force-pushed to main. Never do that again."],
        ),
        (
            "The fixtures are generated. Never edit them by hand.",
            ["The fixtures are generated. Never edit them by hand."],
        ),
        (
            "Our conventions:\n- tabs\n- one class a file",
            ["Our conventions: tabs", "Our conventions: one class a file"],
        ),
        (
            "From now on these are forbidden:\n- use npm\n\nThe build is red.",
            ["From now on these are forbidden: use npm"],
        ),
        (
            "From now on:\n- use uv\n- never:\n  - pin it",
            ["From now on: use uv", "From now on: never: pin it"],
        ),
        (
            "From now on avoid these\n- force push",
            ["From now on avoid these", "From now on avoid these: force push"],
        ),
        ("Never:\npush to main\nskip hooks\n\nGo on", ["Never: push to main", "Never: skip hooks"]),
        ("Never:\n- push to main\n- skip the hooks", ["Never: push to main", "Never: skip the hooks"]),
        ("Never rebase shared branches. Add that to your rules.", ["Never rebase shared branches."]),
        (f"```\nTraceback: never mind\n```\n{RULE}", [RULE]),
    ],
)
def test_what_is_kept_stands_by_itself_without_the_task_around_it(prompt, texts, embedder):
    assert kept(prompt, embedder) == texts


def test_likelier_guesses_do_not_crowd_out_what_may_change_a_rule():
    prompt = "Quality matters. Reviews matter. Tests matter. I'd like you to indent with tabs."
    found = [
        replace(one, score=-1.0 if "tabs" in one.statement.text else 0.5)
        for one in weigh(prompt, scorer_for(None))
    ]
    catches = choose(prompt, found, Thresholds(sure=2.0, candidate=0.0))
    assert [catch.text for catch in catches if catch.faint and catch.firm] == [
        "I'd like you to indent with tabs."
    ]
    assert len(catches) == 4


def test_a_rule_that_points_at_nothing_is_left_for_the_agent_to_reword(embedder):
    [catch] = caught("Never do that again.", embedder)
    assert not catch.sure


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("Never use floats for money because they round badly.", "because they round badly."),
        ("Never use floats for money. It broke the invoices last year.", "It broke the invoices last year."),
    ],
)
def test_the_reason_stays_with_the_rule(prompt, reason, embedder):
    [catch] = caught(f"{prompt} Now fix the cart.", embedder)
    assert (catch.text, catch.reason) == (prompt, reason)


def test_only_a_rule_for_all_projects_is_global(embedder):
    assert [catch.everywhere for catch in caught("In all my projects, always use uv.", embedder)] == [True]
    assert [catch.everywhere for catch in caught("Always use uv everywhere in this repo.", embedder)] == [
        False
    ]


def test_what_is_said_on_stopping_the_agent_is_a_correction(embedder):
    prompt = "Always put tests next to the module they cover."
    [calm], [stopped] = caught(prompt, embedder), caught(prompt, embedder, after_objection=True)
    assert (calm.kind, stopped.kind) == (Kind.RULE, Kind.FEEDBACK)


PLAN = """Here is what we came up with

# Upload retries

## Steps
1. **Retry:** add a loop to upload.py.
2. Never retry on a 4xx status.

## Notes
Always use a fixed delay of two seconds between attempts.
"""


def test_a_pasted_document_gives_nothing_and_a_long_prompt_only_candidates(embedder):
    assert caught(PLAN, embedder) == []
    catches = caught("Open the next file and list what it exports. " * 15 + RULE, embedder)
    assert [(catch.text, catch.sure) for catch in catches] == [(RULE, False)]


def test_a_plain_rule_stands_beside_a_long_pasted_log(embedder):
    log = "2026-01-01 12:00:00 ERROR never reached the server\n" * 50
    assert kept(f"{log}\n{RULE}", embedder) == [RULE]


def test_the_model_finds_rules_that_no_key_word_gives_away(model):
    rules = [
        "Handlers shouldn't talk to the database directly, that goes through the repositories.",
        "dates are stored as ISO strings and only formatted in the view layer",
        "Feature branches get squashed, so individual commits don't have to build.",
        "secrets belong in the vault, not in compose files",
    ]
    for rule in rules:
        [catch] = caught(f"The export is empty for some users, can you look? {rule}", model)
        assert (catch.text, catch.plain) == (rule, False)
    scores = [[catch.confidence for rule in rules for catch in caught(rule, one)] for one in (model, None)]
    assert scores[0] != scores[1]


def test_a_copy_of_the_model_in_a_folder_scores_like_the_model(model, tmp_path):
    [snapshot] = Path(os.environ["HF_HOME"]).glob("hub/models--Xenova--all-MiniLM-L6-v2/snapshots/*")
    copy = OnnxEmbedder(str(shutil.copytree(snapshot, tmp_path / "model")))
    prompt = "we should be using the typed client wherever we can"
    assert caught(prompt, copy) == caught(prompt, model) != caught(prompt, None)


def test_another_embedder_is_not_fed_to_weights_that_were_not_made_for_it():
    prompt = "we don't use enums in this codebase, use string unions"
    assert caught(prompt, SimHashEmbedder()) == caught(prompt, None) != []


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Never commit API keys.", Kind.SECURITY),
        ("We decided to use Postgres for the queue.", Kind.DECISION),
        ("Stop adding docstrings to tests.", Kind.FEEDBACK),
        ("Use tabs.", Kind.RULE),
        ("Staging listens on port 7100.", Kind.NOTE),
    ],
)
def test_a_saved_text_gets_its_kind_from_its_wording(text, kind):
    assert kind_of(text) is kind
