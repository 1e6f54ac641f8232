"""Memory goes to the right project, and off means off."""

import json
import os

import pytest


@pytest.fixture
def home(shared_home):
    shared_home.settle()
    return shared_home


def project_of(home, folder):
    return home.api("GET", "/internal/project", cwd=str(folder))


def test_two_repositories_of_one_name_stay_apart(home):
    first, second = home.repository("a/app"), home.repository("b/app")
    home.run("save", "Always use pnpm.", cwd=first)
    assert home.standing(second) == []
    assert [project_of(home, folder)["name"] for folder in (first, second)] == ["app", "b/app"]


def test_a_subfolder_a_worktree_a_clone_and_a_rename_keep_the_project(home):
    shop = home.repository("moving")
    home.git(shop, "remote", "add", "origin", "git@example.com:team/moving.git")
    known = project_of(home, shop)["id"]
    (shop / "src").mkdir()
    home.git(shop, "worktree", "add", "-q", shop.with_name("tree"))
    home.git(shop, "clone", "-q", shop, clone := shop.with_name("clone"))
    home.git(clone, "remote", "set-url", "origin", "https://example.com/team/moving")
    assert {project_of(home, one)["id"] for one in (shop / "src", shop.with_name("tree"), clone)} == {known}
    assert project_of(home, shop.rename(shop.with_name("renamed")))["id"] == known


def test_a_fork_stays_apart_until_it_is_merged(home):
    original = home.repository("original")
    home.git(original, "remote", "add", "origin", "https://example.com/team/original")
    home.git(original, "clone", "-q", original, fork := original.with_name("fork"))
    home.git(fork, "remote", "set-url", "origin", "https://example.com/me/fork")
    home.run("save", "Always use pnpm.", cwd=original)
    home.run("save", "Never commit to main.", cwd=fork)
    assert len(home.standing(fork)) == 1
    assert "--confirm" in home.run("projects", "merge", "fork", "original", check=False).stderr
    home.run("projects", "merge", "fork", "original", "--confirm")
    assert len(home.standing(fork)) == len(home.standing(original)) == 2
    assert home.results("search", "commit main", "--kind", "rule", cwd=original)


def test_a_plain_folder_keeps_its_project_through_git_init(home):
    (notes := home.path / "notes").mkdir()
    home.run("save", "Always write in British English.", cwd=notes)
    home.git(notes, "init", "-q")
    assert len(home.standing(notes)) == 1


def test_a_submodule_reads_its_parents_memory(home):
    parent, library = home.repository("parent"), home.repository("library")
    home.git(parent, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor")
    home.run("save", "Always use pnpm.", cwd=parent)
    assert "pnpm" in home.briefing(parent / "vendor")


def test_a_name_in_the_config_overrides_all_else(home):
    front, back = home.repository("front"), home.repository("back")
    home.configure(projects={str(front): "store", str(back): "store"})
    home.run("save", "Always use pnpm.", cwd=front)
    assert [memory["project"] for memory in home.standing(back)] == ["store"]


def test_an_unknown_project_is_an_error_with_a_suggestion(home):
    home.run("save", "A note.", cwd=home.repository("billing"))
    assert "Did you mean billing?" in home.run("list", "--project", "biling", check=False).stderr


def test_an_excluded_project_is_neither_captured_nor_briefed(home):
    secret = home.repository("secret")
    home.run("save", "Always use pnpm.", cwd=secret)
    home.run("projects", "exclude", cwd=secret)
    assert home.say("From now on, always use quokka.", secret) == ""
    home.fire(json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "quokka again"}).encode(), secret)
    assert home.briefing(secret) == ""
    assert "excluded" in home.run("save", "quokka", cwd=secret, check=False).stderr
    assert home.on_disk("quokka") == []
    home.run("projects", "exclude", "secret", "--undo")
    assert "pnpm" in home.briefing(secret)


def test_what_happens_during_a_pause_is_never_captured(home):
    shop = home.repository("resting")
    home.run("pause")
    home.say("From now on, always use wombat.", shop)
    assert home.json("status")["paused"]
    home.run("resume")
    home.say("From now on, always use pnpm.", shop)
    assert "pnpm" in home.briefing(shop)
    assert home.on_disk("wombat") == []


def test_a_whole_conversation_changes_nothing_in_the_repository(home):
    shop = home.repository("untouched")
    files = [shop / name for name in ("src/cart/total.py", "src/tax.py", "build/out.js", ".gitignore")]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("build/\n")
    home.git(shop, "add", ".")
    home.git(shop, "commit", "-qm", "Add the cart")
    os.utime(files[0], (1, 1))  # Now `git status` would rewrite the index.

    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in shop.rglob("*")}

    before = snapshot()
    home.briefing(shop)
    home.say("From now on, never edit src/tax.py by hand.", shop)
    for file in files:
        call = {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": "build/"}}
        for event in ("PreToolUse", "PostToolUse"):
            home.hook(event, file.parent, **call, tool_use_id=file.name)
    home.ran("pnpm test", shop / "src", exit_code=1, output="1 failed")
    home.hook("Stop", shop, last_assistant_message="One test still fails.")
    home.hook("SessionEnd", shop)
    home.run("dream")
    assert "tax.py" in home.briefing(shop / "src/cart")
    assert snapshot() == before
