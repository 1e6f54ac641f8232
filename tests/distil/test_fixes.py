from dataclasses import replace
from pathlib import Path

import pytest
from distil.conversations import Conversation, printed

from sayonce.memory import ingest
from sayonce.memory.capture import distil
from sayonce.memory.capture.distil import fixes
from sayonce.memory.delivery.briefing import brief
from sayonce.model import Kind


def known_fix(talk: Conversation, command: str, output: str) -> str | None:
    talk.memories()
    fix = fixes.known_fix(talk.core.store, (talk.project.id, None), talk.command(command, output, 1))
    return fix and fix.text


def test_a_fix_holds_the_error_and_what_cured_it(talk: Conversation) -> None:
    talk.fixes_the_cart()
    assert known_fix(talk, "pytest -x", printed("pytest-fail").replace("250", "70")) == (
        "`pytest` failed: tests/test_cart.py::TestTotal::test_two_items: assert 250 == 350\n"
        "What worked: Edited cart.py (total)\n"
        "- return sum(prices[1:])\n"
        "+ return sum(prices)"
    )
    assert known_fix(talk, "pytest", printed("pytest-fail").replace("two_items", "refund")) is None


def test_an_error_is_known_again_from_another_command_but_not_in_another_project(
    talk: Conversation, tmp_path: Path
) -> None:
    talk.runs("pytest", printed("pytest-import"), 2)
    talk.replies("The tests cannot start.")
    talk.memories()
    talk.says("Install it, then")
    talk.runs("uv sync --extra payments")
    talk.runs("pytest", printed("pytest-pass"))

    crash = printed("python-crash")
    assert "Ran `uv sync --extra payments`" in str(known_fix(talk, "python pay.py", crash))
    assert known_fix(talk, "python pay.py", crash.replace("stripe", "yaml")) is None
    assert known_fix(Conversation(talk.core, tmp_path / "blog"), "python pay.py", crash) is None


def test_ports_times_and_checkouts_are_no_part_of_an_error(talk: Conversation) -> None:
    talk.runs("npm start", "Error: cannot lock /home/a/shop/db.sock for 127.0.0.1:5432 (run 9f3ab12c4d)", 1)
    talk.runs("docker compose up -d db")
    talk.runs("npm run start")
    again = "Error: cannot lock /work/b/db.sock for 127.0.0.1:6001 (run 77aa01be90)"
    assert "docker compose up -d db" in str(known_fix(talk, "npm start", again))


def test_running_it_another_way_is_a_fix(talk: Conversation) -> None:
    talk.runs("pytest", "bash: line 1: pytest: command not found", 127)
    talk.runs("TZ=UTC uv run pytest", printed("pytest-pass"))
    assert "Ran it as `TZ=UTC uv run pytest`" in str(
        known_fix(talk, "pytest", "bash: pytest: command not found")
    )


def test_each_error_on_the_way_gets_its_own_cure(talk: Conversation) -> None:
    talk.runs("pytest", printed("pytest-import"), 2)
    talk.edits("red_herring.py")
    talk.runs("pytest", printed("pytest-import"), 2)
    talk.runs("pip install stripe")
    talk.fixes_the_cart()
    cures = [fix.text.splitlines()[1] for fix in talk.memories(Kind.FIX)]
    assert cures == ["What worked: Ran `pip install stripe`", "What worked: Edited cart.py (total)"]


def test_a_variant_that_failed_too_is_no_cure(talk):
    talk.runs("git pull", "fatal: Unable to create '.git/index.lock': File exists.", 128)
    talk.runs("rm .git/index.lock && git pull", "rm: .git/index.lock: No such file or directory", 1)
    talk.runs("git pull")
    assert talk.memories(Kind.FIX) == []


def test_a_flaky_test_makes_no_fix(talk: Conversation) -> None:
    talk.runs("pytest", printed("pytest-fail"), 1)
    talk.runs("cat cart.py")
    talk.runs("pytest -v", printed("pytest-pass"))
    assert talk.memories(Kind.FIX) == []


def test_history_read_later_does_not_replace_a_newer_fix(talk: Conversation) -> None:
    for conversation, cure in (
        (talk, "uv sync"),
        (Conversation(talk.core, talk.folder, ago=1e7), "pip install stripe"),
    ):
        conversation.runs("pytest", printed("pytest-import"), 2)
        conversation.runs(cure)
        conversation.runs("pytest", printed("pytest-pass"))
        assert "uv sync" in str(known_fix(talk, "pytest", printed("pytest-import")))


@pytest.mark.parametrize(
    ("failing", "passing", "settled"),
    [
        ("pytest tests/test_cart.py -x", "cd . && uv run python -m pytest --tb short | tail", True),
        ("pytest", "pytest tests/test_cart.py", True),
        ("ruff check . && pytest", "pytest", True),
        ("pytest", "pytest tests/test_tax.py", False),
        ("pytest tests/test_cart.py", "pytest tests/test_cart.py -k empty", False),
        ("pytest", "pytest --collect-only", False),
        ("ruff check . && pytest", "ruff check .", False),
    ],
)
def test_a_failure_ends_only_when_the_failing_test_passes(
    talk: Conversation, failing: str, passing: str, settled: bool
) -> None:
    talk.runs(failing, printed("pytest-fail"), 1)
    talk.replies("One test fails.")
    talk.edits("cart.py")
    talk.runs(passing, printed("pytest-pass"))
    assert bool(talk.memories(Kind.FIX)) is settled
    assert ("Still failing" not in talk.summary().text) is settled


NO_DATABASE = "Error: cannot reach the database server"


@pytest.mark.parametrize(
    ("again", "output", "fixed"),
    [
        ("make test", "", True),
        ("cd . && make test && echo done", "", True),
        ("set -o pipefail; make test | tail", "", True),
        ("make test 2>&1 | tail", printed("pytest-pass"), True),
        ("make test | tail -1", "done", False),
        ("make test || true", "", False),
        ("make test > log 2>&1; echo done", "done", False),
        ("make test &", "", False),
        ("test -f ok || make test", "", False),
        ("make test | tail", printed("pytest-pass") + "\nmake: *** [Makefile:4: test] Error 1", False),
        ("make test", "Command running in background with ID: b1", False),
        ("git stash && make test", "", False),
        ("SKIP_DB=1 make test", "", False),
        ("cd web && make test", "", False),
    ],
)
def test_only_a_proven_pass_of_the_same_code_makes_a_fix(talk, again, output, fixed):
    talk.runs("make test", NO_DATABASE, 2)
    talk.edits("settings.py")
    talk.runs(again, output)
    assert bool(talk.memories(Kind.FIX)) is fixed


@pytest.mark.parametrize(
    ("error", "between"),
    [
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", "npm install"),
        ("Error: Command timed out after 2m 0s", "npm install"),
        ("Error: Permission to use Bash has been denied", "npm install"),
        ("the last line of a log", "npm install"),
        ("[mail] the webhook secret is missing\n" + "step done\n" * 20, "npm install"),
        ("Results of the run: 25 passed, 2 failed", "npm install"),
        ("12:00 WARN the signing key is not set", "npm install"),
        ("Error: the request timed out", "npm install"),
        (NO_DATABASE, "jobctl status deploy"),
    ],
)
def test_no_fix_without_an_error_of_the_project_and_a_cure(talk, error, between):
    talk.runs("./deploy", error, 1)
    talk.runs(between)
    talk.runs("./deploy")
    assert talk.memories(Kind.FIX) == []


@pytest.mark.parametrize(
    ("cured", "other"),
    [
        ("Error: request failed with status code 404", "Error: request failed with status code 401"),
        (
            "curl: (22) The requested URL returned error: 404",
            "curl: (22) The requested URL returned error: 403",
        ),
        ("Error: the server answered 500 to us", "Error: the server answered 429 to us"),
        ("ERROR 1045 (28000): the query was refused", "ERROR 1142 (28000): the query was refused"),
    ],
)
def test_another_code_is_another_error(talk, cured, other):
    talk.runs("./sync", cured, 1)
    talk.edits("urls.py")
    talk.runs("./sync")
    assert known_fix(talk, "./sync", cured) and not known_fix(talk, "./sync", other)


def test_a_push_that_was_refused_for_another_reason_is_another_error(talk):
    refusal = " ! [rejected] main -> main ({})\nerror: failed to push some refs to 'origin'"
    talk.runs("git push", refusal.format("fetch first"), 1)
    talk.runs("git pull --rebase")
    talk.runs("git push")
    assert "git pull --rebase" in str(known_fix(talk, "git push", refusal.format("fetch first")))
    assert known_fix(talk, "git push", refusal.format("protected branch")) is None


@pytest.mark.parametrize(
    ("later", "stale"), [("npx jest", True), ("npm test | tail -1", True), ("npx tsc", False)]
)
def test_nothing_still_fails_after_the_same_check_ran_under_another_name(talk, later, stale):
    talk.runs("npm test", printed("jest-fail"), 1)
    talk.replies("One test fails.")
    talk.edits("cart.js")
    talk.runs(later)
    assert ("Still failing" not in talk.summary().text) is stale


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        ("sh: 1: go: not found", f"export PATH=/opt/{'toolchains/' * 8}go/bin:$PATH && go test ./..."),
        ("go: cannot find main module here", "cd backend && go test ./..."),
        ("Error: build constraints exclude all Go files", "go test -tags=sqlite ./..."),
    ],
)
def test_a_cure_that_was_needed_twice_is_briefed_whole(talk, error, cure):
    for ago, briefed in ((900, False), (600, True)):
        session = Conversation(talk.core, talk.folder, ago=ago)
        session.runs("go test ./...", error, 1)
        session.runs(f"{cure} 2>&1 | tail -5", printed("go-pass"))
        session.memories()
        session.replies("The tests pass.")  # The turn is distilled a second time.
        session.memories()
        assert (f"Ran it as `{cure}`" in brief(talk.core, talk.project).text) is briefed


@pytest.mark.parametrize(("again", "told"), [("make test", True), ("make test || true", False)])
def test_an_old_fix_is_told_only_if_todays_rule_finds_it_too(talk, again, told):
    other = Conversation(talk.core, talk.folder.with_name("other"))
    for session, passing in ((other, "make test"), (talk, again)):
        session.runs("make test", NO_DATABASE, 2)
        session.edits("settings.py")
        success = session.runs(passing)
    [fix] = other.memories(Kind.FIX)
    ingest.remove(talk.core, talk.memories(Kind.FIX))
    old = replace(fix, id=0, uid="old", project_id=talk.project.id, sources=(success.id,), details={})
    ingest.remember(talk.core, old)
    assert known_fix(talk, "make test", NO_DATABASE) is None

    distil.rejudge_old_fixes(talk.core)

    assert bool(known_fix(talk, "make test", NO_DATABASE)) is told
    assert talk.core.store.memories.by_uid("old").status == "active"


@pytest.mark.parametrize(
    ("again", "is_cure"),
    [
        ("cd {folder} && go test ./cart/... ./tax/...", False),
        ("go test ./cart/... tools/bin/report", False),
        ("/opt/go/bin/go test ./cart/...", True),
        ("GOWORK=off go test ./cart/... ./tax/...", True),
    ],
)
def test_one_more_path_to_work_on_is_no_cure(talk, again, is_cure):
    error = "Error: lstat ./cart/: no such file or directory"
    talk.runs("go test ./cart/...", error, 1)
    talk.runs(again.format(folder=talk.folder), printed("go-pass"))
    assert any("Ran it as" in memory.text for memory in talk.memories()) is is_cure
