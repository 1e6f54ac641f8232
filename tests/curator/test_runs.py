"""What the curator sends, when, at what cost, and what becomes of prompts when its model fails."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from curator.stage import quoting

from sayonce.errors import SayonceError
from sayonce.memory.capture.curator import Curator
from sayonce.model import EventKind

BUN = "wir nehmen hier bun statt npm"


def tasks(stage, count, start=0, **more):
    for number in range(start, start + count):
        stage.type(f"now fix the total on page {number} of the checkout", **more)


def test_while_it_is_off_nothing_is_sent_and_a_dry_run_shows_the_very_requests(stage):
    stage.configure(provider="off")
    tasks(stage, 60)
    tasks(stage, 2, project="blog")
    stage.curator.step()
    with pytest.raises(SayonceError, match="provider agent"):
        stage.run()
    plan = stage.curator.preview()
    assert stage.model.requests == [] and plan["prompts"] == 62

    stage.configure()
    report = stage.run()
    assert stage.model.requests == [request["text"] for request in plan["requests"]]
    assert report["requests"] == 2 and 0 < report["tokens"] - plan["tokens"] < 50


def test_no_secret_excluded_project_or_generated_prompt_is_sent(stage):
    stage.type("the quokka is ours", project="hidden")
    stage.core.store.db.run("UPDATE projects SET excluded = 1 WHERE name = 'hidden'")
    stage.type("summarise the quokka", details={"generated": True})
    stage.type("undo the quokka", details={"rolled_back": True})
    stage.record(EventKind.REPLY, "I named it quokka-7.")
    stage.type(f"log in with ghp_{'Zq7' * 12} as quokka-8 please")
    with (stage.core.home / "config.toml").open("a") as config:
        config.write('[privacy]\npatterns = ["quokka-[0-9]"]\n')

    assert stage.run()["unread"] == 0
    [request] = stage.model.requests
    assert "log in with" in request and "quokka" not in request and "Zq7" not in request


def test_with_agent_each_prompt_goes_to_its_own_agent_and_the_others_wait(stage):
    stage.configure(provider="agent")
    for agent in ("claude-code", "codex", "gemini"):
        stage.type(f"typed to {agent}", agent=agent, session=agent)

    plan = stage.curator.preview()
    assert [(one["provider"], one["text"]) for one in plan["requests"]] == [
        (agent, f'["P1","","typed to {agent}"]') for agent in ("claude-code", "codex")
    ]
    assert "1 typed to gemini wait" in plan["note"]


def test_the_daemon_reads_when_a_session_ends_and_sixty_prompts_take_three_requests(stage):
    tasks(stage, 5)
    stage.curator.step()
    assert stage.model.requests == []

    for start in range(5, 60, 5):
        stage.record(EventKind.END)
        stage.curator.step()
        assert stage.model.requests
        tasks(stage, 5, start)
    stage.clock.advance(seconds=3_700)
    stage.curator.step()

    status = stage.curator.status()
    assert (len(stage.model.requests), status["unread"]) == (3, 0) and status["tokens_in_all"] < 60 * 150


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (429, "429"),
        (500, "500"),
        ("Please log in.", "Please log in"),
        ('{"lasting": [{"pro', "cut short"),
        ("stall", "1 seconds"),
    ],
)
def test_a_failure_loses_nothing_is_explained_and_is_tried_again_later(stage, answer, cause):
    stage.configure(timeout=1)
    stage.type(BUN)
    report = stage.run(stage.model.stall if answer == "stall" else lambda rows: answer)
    assert report["unread"] == 1 and cause in stage.curator.status()["problem"]

    stage.model.script = quoting(BUN)
    stage.curator.step()
    assert len(stage.model.requests) == 1
    stage.clock.advance(days=0.3)
    stage.curator.step()
    assert stage.standing() == [BUN] and stage.curator.status()["problem"] is None


def test_an_answer_that_is_cut_short_is_asked_for_again_in_parts(stage):
    tasks(stage, 11)
    stage.type(BUN)
    report = stage.run(lambda rows: json.dumps(quoting(BUN)(rows))[: 13 if len(rows) > 4 else None])
    assert (report["unread"], report["problem"], stage.standing()) == (0, None, [BUN])


def test_a_prompt_that_always_fails_holds_up_no_other_and_is_not_skipped(stage):
    tasks(stage, 5)
    stage.type("the poison is in this one")
    tasks(stage, 5, 5)
    stage.type(BUN)
    stage.model.script = lambda rows: 400 if "poison" in str(rows) else quoting(BUN)(rows)
    for _ in range(20):
        stage.clock.advance(seconds=4_000)
        stage.curator.step()
    assert (stage.standing(), stage.curator.status()["unread"]) == ([BUN], 1)

    assert stage.run(quoting("the poison is in this one"))["unread"] == 0


def test_the_daily_cap_holds_across_a_restart_and_the_rest_is_read_on_the_next_days(stage):
    stage.configure(daily_tokens=1_500)
    tasks(stage, 60)
    report = stage.run()
    assert (
        0 < report["unread"] < 60 and report["tokens_today"] <= 1_500 and "daily_tokens" in report["problem"]
    )
    assert Curator(stage.core).run()["requests"] == 0

    stage.clock.advance(days=1)
    assert stage.run()["unread"] == 0


def test_two_runs_at_once_send_and_store_once(stage):
    stage.type(BUN)
    stage.model.script = quoting(BUN)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: stage.run(), range(2)))
    assert len(stage.model.requests) == 1 and [rule.repeats for rule in stage.rules()] == [0]


def test_no_reply_from_a_folder_that_was_excluded_later_is_sent(stage):
    shop = stage.project()
    stage.record(EventKind.REPLY, "Acme pays late.", cwd=f"{shop.root}/client")
    stage.type("now tidy the cart", cwd=shop.root)
    projects = stage.core.projects
    projects.set_excluded(projects.place(f"{shop.root}/client", create=True), excluded=True)
    stage.run()
    [sent] = stage.model.requests
    assert "tidy the cart" in sent and "Acme" not in sent
