"""The commands, as a person or a script uses them."""

import json
import os
import pty
import re
import subprocess
from datetime import UTC, datetime

import click
import pytest
from harness import SAYONCE, eventually
from sources.rig import LONG_AGO, row

from sayonce.cli import cli


def test_a_saved_memory_can_be_listed_found_and_shown(shared_home):
    home, shop = shared_home, shared_home.repository("basics")
    saved = home.json(
        "save",
        "-t",
        "Queue",
        "It stays in Postgres.",
        "--memory-type",
        "Decision",
        "--tags",
        "a, b",
        cwd=shop,
    )
    assert (saved["kind"], saved["title"], saved["tags"]) == ("decision", "Queue", ["a", "b"])
    for command in (
        ["list"],
        ["recent"],
        ["query", "postgres"],
        ["timeline"],
        ["show", f"#{saved['id']}"],
        [],
    ):
        assert "It stays in Postgres." in home.run(*command, cwd=shop).stdout
    assert home.results("list", "--kind", "rules", cwd=shop) == []
    assert home.results("search", "postgres", "--project", "basics")[0]["score"] > 0


def test_a_replaced_memory_stays_as_history(shared_home):
    home, shop = shared_home, shared_home.repository("history")
    old = home.json("save", "Staging listens on 7100.", cwd=shop)
    then = datetime.now(UTC).isoformat()
    new = home.json("save", "Staging moved to port 7300.", "--replaces", old["id"], cwd=shop)
    assert [m["id"] for m in home.results("search", "staging", cwd=shop)] == [new["id"]]
    assert [m["id"] for m in home.results("search", "staging", "--as-of", then, cwd=shop)] == [old["id"]]
    assert "7100" in home.run("show", new["id"]).stdout


def test_context_can_be_written_to_a_file(shared_home):
    shop = shared_home.repository("file")
    shared_home.run("save", "-", stdin="Always use pnpm.", cwd=shop)
    shared_home.run("context", "-o", "CONTEXT.md", cwd=shop)
    assert "Always use pnpm." in (shop / "CONTEXT.md").read_text()


def test_context_keeps_the_users_file_and_puts_no_global_memory_in_a_repository(shared_home):
    shop = shared_home.repository("theirs")
    shared_home.run("save", "Always use pnpm.", cwd=shop)
    private = shared_home.json("save", "--global", "Always call me Captain.", cwd=shop)
    (shop / "CLAUDE.md").write_bytes(b"# Mine\r\n")
    for name in ("CLAUDE.md", "CLAUDE.md", "NEW.md", "NEW.md", shared_home.path / "outside.md"):
        shared_home.run("context", "-o", name, cwd=shop)
    shared_home.api("POST", "/forget", {"ids": [private["id"]]})
    assert (shop / "CLAUDE.md").read_bytes().startswith(b"# Mine\r\n")
    for text in ((shop / name).read_text() for name in ("CLAUDE.md", "NEW.md")):
        assert text.count("Always use pnpm.") == 1 and "Captain" not in text
    assert "Captain" in (shared_home.path / "outside.md").read_text()


def test_stored_text_cannot_steer_the_terminal(shared_home):
    saved = shared_home.json("save", "title \x1b]0;owned\x07 and \x9b2J")
    shown = shared_home.run("show", saved["id"]).stdout + shared_home.run("list").stdout
    assert "owned" in shown and not set(shown) & set("\x1b\x07\x9b")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serch", "x"], "Did you mean search?"),
        (["show", "twelve"], "is no id"),
        (["show", "987654"], "no memory #987654"),
        (["save", " "], "nothing to remember"),
        (["save", "x", "-T", "rool"], "Choose from"),
        (["list", "--since", "01/02/2026"], "2026-"),
        (["list", "--project", "a", "--all-projects"], "not both"),
        (["config", "briefing.token", "5"], "Did you mean briefing.tokens?"),
        (["config", "briefing.tokens", "many"], "whole number"),
        (["config", "privacy.patterns", "("], "no regular expression"),
    ],
)
def test_a_mistake_is_told_its_cause_and_cure(shared_home, arguments, cause):
    done = shared_home.run(*arguments, check=False)
    assert done.returncode and not done.stdout
    assert cause in done.stderr


def test_a_setting_is_changed_in_place_and_a_key_is_never_shown(home):
    (home.store / "config.toml").write_text("# mine\n[briefing]\ntokens = 300  # short\n")
    home.run("config", "briefing.tokens", "500")
    shown = home.run("config", "compress.api_key", "k-123456").stdout + home.run("config").stdout
    assert "briefing.tokens = 500" in shown and "k-123456" not in shown
    assert "# mine\n[briefing]\ntokens = 500  # short" in (home.store / "config.toml").read_text()
    assert home.json("config", "briefing.tokens", "--unset") == {"briefing.tokens": 800}


def test_a_review_is_settled_with_one_key_in_a_terminal(shared_home):
    home, shop = shared_home, shared_home.repository("keys")
    rule = home.json("save", "Use pnpm.", cwd=shop)
    home.run("save", "Use yarn.", "--replaces", rule["id"], cwd=shop, env={"CLAUDECODE": "1"})
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([SAYONCE, "review"], cwd=shop, env=home.env, **terminal) as review:
        shown = b""
        while b"[q] quit" not in shown:
            shown += os.read(ours, 4096)
        while review.poll() is None:  # A key that is pressed before the terminal is switched is dropped.
            os.write(ours, b"y")
            try:
                review.wait(0.5)
            except subprocess.TimeoutExpired:
                continue
    os.close(ours)
    os.close(theirs)
    assert b"Use pnpm." in shown and b"Use yarn." in shown
    assert [memory["text"] for memory in home.standing(shop)] == ["Use yarn."]


def test_the_rules_in_a_transcript_are_offered_and_settled_in_bulk(shared_home):
    home, shop = shared_home, shared_home.repository("firstrun")
    rules = ["always use pnpm", "never mock the database", "always keep prices in cents", "never force-push"]
    transcript = home.path / "history.jsonl"
    said = [f"From now on, {rule}." for rule in [*rules, rules[2]]]
    transcript.write_bytes(b"".join(row(shop, text, at=LONG_AGO + 7_200 * n) for n, text in enumerate(said)))
    assert "4 possible rules" in home.run("import", transcript, cwd=shop).stdout
    assert "possible rule" not in home.run("import", transcript, cwd=shop).stdout
    assert "firstrun: 4 possible rules waiting" in home.run(cwd=shop).stdout
    assert "4 possible rules are waiting" in home.run("context", cwd=shop).stderr
    ids = [memory["id"] for memory in home.results("review", cwd=shop)]
    assert "no memory #999999" in home.run("review", *ids, 999_999, "confirm", check=False).stderr
    assert not home.standing(shop)

    ours, theirs = pty.openpty()
    os.write(ours, b"9\n1\nn\n")
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    subprocess.run([SAYONCE, "review"], cwd=shop, env=home.env, timeout=60, check=True, **terminal)
    os.close(ours)
    os.close(theirs)
    assert ["cents" in memory["text"] for memory in home.standing(shop)] == [True]
    assert home.run("review", *ids[1:], "reject").stdout.count("no longer applies") == 3


def test_colour_is_for_a_terminal_that_has_not_declined_it(shared_home):
    shop = shared_home.repository("colours")
    shared_home.run("save", "Use pnpm.", cwd=shop)

    def in_terminal(**env):
        ours, theirs = pty.openpty()
        subprocess.run([SAYONCE], cwd=shop, env=shared_home.env | env, stdout=theirs, check=True)
        shown = b""
        while b"Next:" not in shown:
            shown += os.read(ours, 4096)
        os.close(ours)
        os.close(theirs)
        return shown.decode()

    assert "\x1b[" in in_terminal()
    for shown in (in_terminal(NO_COLOR="1"), shared_home.run(cwd=shop).stdout):
        assert "Use pnpm." in shown and "\x1b" not in shown


def test_the_timeline_of_a_global_memory_shows_the_project_around_it(home):
    shop = home.repository()
    home.run("save", "The walrus feed closes at 19:45.", cwd=shop)
    home.run("save", "Always be brief.", "--global", cwd=shop)
    assert "walrus" in home.run("timeline", cwd=shop).stdout


def test_the_shell_can_complete_commands(home):
    completing = {"_SAYONCE_COMPLETE": "bash_complete", "COMP_WORDS": "sayonce sea", "COMP_CWORD": "1"}
    assert home.run(env=completing).stdout.split() == ["plain,search"]


def test_review_spells_out_how_to_accept_a_proposal(shared_home):
    home, shop = shared_home, shared_home.repository("proposal")
    mine = home.json("save", "The queue stays in Postgres.", "-T", "decision", cwd=shop)["id"]
    agent = {"CLAUDECODE": "1"}
    theirs = home.json("save", "The queue is in Redis.", "--replaces", mine, cwd=shop, env=agent)["id"]
    assert (
        f"accept the change: sayonce review {theirs} confirm | keep mine: sayonce review {mine} keep"
        in home.run("review", cwd=shop).stdout
    )
    assert "every id before the action" in home.run("review", theirs, "reject", mine, check=False).stderr
    assert f"in place of #{mine}" in home.run("review", "confirm", theirs).stdout


def test_enforcing_several_tells_which_were_enforced_and_which_not(shared_home):
    home, shop = shared_home, shared_home.repository("several")
    vague, plain = (
        home.json("save", text, cwd=shop)["id"] for text in ("Always be brief.", "Never use npm.")
    )
    done = home.run("enforce", vague, plain, check=False)
    assert done.returncode == 1 and f"#{vague} names no" in done.stderr and "[enforced] Never" in done.stdout


def test_a_time_may_be_counted_back_from_today(shared_home):
    home, shop = shared_home, shared_home.repository("yesterday")
    home.run("save", "Staging is on port 7300.", cwd=shop)
    assert home.results("list", "--kind", "note", "--since", "Yesterday", cwd=shop)
    assert home.results("list", "--kind", "note", "--until", "2 weeks ago", cwd=shop) == []


def test_context_prints_exactly_what_a_conversation_is_told(shared_home):
    home, shop = shared_home, shared_home.repository("exactly")
    home.run("save", "Always use Redis for the queue.", cwd=shop)
    assert home.briefing(shop) == home.run("context", cwd=shop).stdout.strip()


def test_replay_last_passes_over_a_conversation_in_which_nothing_was_said(shared_home):
    home, shop = shared_home, shared_home.repository("replayed")
    home.say("Fix the cart total.", shop, "worked")
    home.briefing(shop)
    assert home.json("replay", "last", cwd=shop)["session"] == "worked"


def test_an_excluded_project_has_no_briefing_to_show(shared_home):
    home, shop = shared_home, shared_home.repository("excluded")
    home.run("save", "Always use Redis for the queue.", cwd=shop)
    home.run("projects", "exclude", cwd=shop)
    assert home.json("context", cwd=shop)["text"] == ""


def test_mnemonics_flags_work_on_the_commands_that_we_share(shared_home):
    home, shop = shared_home, shared_home.repository("mnemonic")
    note = home.json("save", "-t", "Otters", "They feed at dawn.", "-T", "note", "--tags", "zoo", cwd=shop)
    for command in (["query", "otters"], ["similar", "They feed at dawn."], ["recent"]):
        assert [memory["id"] for memory in home.results(*command, "-l", 1, cwd=shop)] == [note["id"]]
    days = home.json("stats", "-d", 100, cwd=shop)["days"]
    assert len(days) == 100 and sum(day["memories"] for day in days) >= 1
    (queries := home.path / "queries.jsonl").write_text(
        f'{{"query": "otters", "relevant": [{note["id"]}]}}\n'
    )
    assert home.json("eval", "--file", queries, cwd=shop)["queries"] == 1
    assert home.json("cleanup", "-d", 0, "-t", 0, cwd=shop)["saved"] == {}
    assert home.json("cleanup", "-d", 0, "-t", 1, cwd=shop)["saved"] == {"note": 1}


def test_a_promoted_rule_counts_once_and_its_line_is_named_when_it_ends(shared_home):
    home, shop = shared_home, shared_home.repository("promoted")
    rule = home.json("save", "Always keep prices in integer cents.", cwd=shop)["id"]
    before = home.run(cwd=shop).stdout.splitlines()[0].partition(", and")[0]
    home.run("promote", rule, "--to", "CLAUDE.md", "--confirm", cwd=shop)
    (shop / "GEMINI.md").write_text((shop / "CLAUDE.md").read_text())
    home.briefing(shop)
    assert home.rows("SELECT count(*) FROM memories WHERE text LIKE 'Always keep prices in integer%'") == [3]
    overview = eventually(lambda: (shown := home.run(cwd=shop).stdout).count("integer cents") == 1 and shown)
    assert overview.startswith(f"{before}, and") and f"#{rule} " in overview
    assert "CLAUDE.md:" in home.run("show", rule).stdout
    assert home.run("list", "--kind", "rule", cwd=shop).stdout.count("integer cents") == 1

    told = home.hook_output(
        "UserPromptSubmit", shop, "promoted", prompt="Forget the rule about integer cents."
    )
    assert re.search(rf"retired #{rule} .*\n.*\.md:\d+ still says it", told["systemMessage"])
    home.run("review", rule, "confirm")
    assert re.search(r"still read it in .*CLAUDE\.md:\d", home.run("review", rule, "retire").stdout)
    assert home.run(cwd=shop).stdout.count("integer cents") == 1  # The files' line takes its place.


def test_a_notice_names_every_new_rule_and_its_undo_takes_back_just_those(shared_home):
    home, shop = shared_home, shared_home.repository("notices")
    old = home.json("save", "Never force push.", cwd=shop)["id"]
    home.settle()
    prompt = "Never force push. Always keep prices in cents. Never mock the database."
    told = home.hook_output("UserPromptSubmit", shop, "notices", prompt=prompt)["systemMessage"]
    assert "cents" in told and "mock" in told and f"now said #{old}" in told
    home.run(*re.search("Undo: sayonce (.*)", told)[1].split())
    assert [rule["id"] for rule in home.standing(shop) if rule["project"]] == [old]


def test_a_list_says_when_it_was_cut(shared_home):
    home, shop = shared_home, shared_home.repository("cut")
    for text in ("The walrus feed closes at 19:45.", "Staging is on port 7300."):
        home.run("save", text, cwd=shop)
    assert "-l 0" in home.run("list", "-l", 1, cwd=shop).stderr
    assert not home.run("list", cwd=shop).stderr


def test_install_does_not_offer_the_commits_of_its_own_source(home):
    source, shop = home.repository("source"), home.repository("shop")
    installed = home.path / "site" / "sayonce-0.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: sayonce\nVersion: 0\n")
    (installed / "direct_url.json").write_text(json.dumps({"url": source.as_uri(), "dir_info": {}}))
    env = {"PYTHONPATH": str(installed.parent)}
    assert "commit" not in home.run("install", "--yes", cwd=source, env=env).stdout
    assert "1 commit" in home.run("install", "--yes", cwd=shop, env=env).stdout


def test_every_example_runs_the_command_that_it_is_shown_for():
    def check(command, name):
        lines = (command.epilog or "").splitlines()
        assert all(name in line for line in lines if line.startswith("  ")), name
        if isinstance(command, click.Group):
            context = click.Context(command)
            for inner in command.list_commands(context):
                check(command.get_command(context, inner), f"{name} {inner}")

    check(cli, "sayonce")


def test_after_an_uninstall_doctor_points_to_install_and_not_to_resume(home):
    home.run("install", "claude-code", "--yes")
    home.run("uninstall", "--yes")
    told = home.run("doctor", check=False).stdout
    assert "was uninstalled" in told and "resume" not in told
