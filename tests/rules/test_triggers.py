"""A rule comes back at the calls that it is about, and denies only what it plainly forbids."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from sayonce.language.triggers import globs, matching, triggers_of
from sayonce.model import Action, ToolCall
from sayonce.toolchain.workspace import Workspace


def cases(name: str) -> Iterator[tuple[str, str, str]]:
    for block in Path(__file__).with_name(name).read_text("utf-8").split("\n\n")[1:]:
        rule, *lines = block.strip().splitlines()
        for expected, _, call in (line.partition(" ") for line in lines):
            yield rule, call, expected


def tool_call(written: str) -> ToolCall:
    verb, _, rest = written.partition(" ")
    if verb.endswith("$"):
        return ToolCall(name="Bash", action=Action.RUN, command=rest.replace("⏎", "\n"))
    file, _, line = rest.partition(": ")
    return ToolCall(name=verb, action=Action(verb), files=(file,), diff=f"+{line}")


@pytest.fixture(scope="module")
def shop(tmp_path_factory) -> Path:
    """A repository with a second worktree beside it."""
    root = tmp_path_factory.mktemp("home") / "shop"
    for name in ("README.md", ".env", "src/a.ts", "migrations/1.sql", "db/migrations/1.sql"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    author = "-c user.name=Dev -c user.email=dev@example.com"
    for step in ("init", f"{author} commit --allow-empty -m One", "worktree add ../shop-fix"):
        subprocess.run(["git", *step.split()], cwd=root, check=True, capture_output=True)
    return root


def met(shop: Path, rule: str, call: str, branch: str):
    verb = call.partition(" ")[0]
    branch = verb.removesuffix("$") or branch
    (shop / ".git/HEAD").write_text(f"ref: refs/heads/{branch}" if branch else "0" * 40)
    return matching(triggers_of(rule), tool_call(call), Workspace(str(shop), str(shop)))


@pytest.mark.parametrize(("rule", "call", "expected"), list(cases("triggers.txt")))
def test_rule_meets_the_calls_that_it_is_about(shop, rule: str, call: str, expected: str) -> None:
    trigger = met(shop, rule, call, "")
    assert ("quiet" if trigger is None else "deny" if trigger.forbids else "cue") == expected


def test_breaches_are_stopped_and_harmless_calls_pass(shop, monkeypatch) -> None:
    monkeypatch.setenv("HOME", str(shop.parent))
    wrong = []
    for rule, call, expected in cases("enforcement.txt"):
        trigger = met(shop, rule, call, "topic")
        if ("pass" if not (trigger and trigger.forbids) else "ask" if trigger.asks else "deny") != expected:
            wrong.append(f"{rule} {expected} {call}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(("visits", "refused"), [(("main", "topic"), True), (("topic", "main"), False)])
def test_checkout_of_the_previous_branch_is_followed(tmp_path, visits, refused) -> None:
    author = "-c user.name=Dev -c user.email=dev@example.com"
    for step in (f"init -b {visits[0]}", f"{author} commit --allow-empty -m One", f"checkout -b {visits[1]}"):
        subprocess.run(["git", *step.split()], cwd=tmp_path, check=True, capture_output=True)
    call, place = tool_call("$ git checkout - && git commit -m Fix"), Workspace(str(tmp_path), str(tmp_path))
    trigger = matching(triggers_of("Never commit to main."), call, place)
    assert bool(trigger and trigger.forbids) is refused


def test_breach_is_found_at_the_end_of_a_long_line() -> None:
    line = "$ cat > data.txt <<E\n" + "abc\n" * 20_000 + "E\nnpm ci"
    assert matching(triggers_of("Never use npm."), tool_call(line))


def test_only_a_rule_for_all_projects_reaches_outside_this_one() -> None:
    triggers, call = triggers_of("Never edit .env."), tool_call("$ rm ../api/.env")
    assert [bool(matching(triggers, call, everywhere=wide)) for wide in (False, True)] == [False, True]


def test_text_in_a_here_document_is_not_run() -> None:
    triggers = triggers_of("Use pnpm, not npm.")
    script = "cat > setup.md <<'END'\nnpm install\nEND\n"
    assert matching(triggers, tool_call(f"$ {script}")) is None
    assert matching(triggers, tool_call(f"$ {script}npm test"))


def test_line_that_an_edit_only_moves_is_not_new() -> None:
    moved = ToolCall(
        name="Edit", action=Action.EDIT, files=("a.js",), diff="-console.log(1)\n+  console.log(1)"
    )
    assert matching(triggers_of("No console.log."), moved) is None


def test_trigger_describes_itself_to_the_user() -> None:
    assert [str(trigger) for trigger in triggers_of("Never force push.")] == ["running git push --force"]


@pytest.mark.parametrize("ignores_case", [False, True])
def test_paths_are_compared_as_the_system_compares_them(monkeypatch, ignores_case) -> None:
    monkeypatch.setattr(globs, "_IGNORES_CASE", ignores_case)
    call = ToolCall(name="Edit", action=Action.EDIT, files=("Migrations/1.sql",))
    assert bool(matching(triggers_of("Never edit files in migrations/."), call)) is ignores_case
    assert globs.in_scope(["caf\u00e9/**"], "Cafe\u0301/menu.py") is ignores_case
