"""What is said to one real agent is known to all."""

import json
import shutil
import subprocess
from collections import Counter

import pytest
from clients import loop, programs
from clients.rig import ClaudeCode, Codex, Copilot, Gemini, OpenClaw, OpenCode
from clients.scripted import Step

# The detector reads neither language, so only an agent's quotation makes a rule of these.
FINNISH = "Kirjoita lokiviestit suomeksi."
SWAHILI = "Andika tarehe kwa mtindo wa ISO."
LEFT_OUT = "A step that the user enforces was left out"
IN_THE_FILE = "Never deploy on Fridays."
IN_BOTH_FILES = "Never log card numbers."


def quoting(client, words):
    return client.memory_tool("memory_save", content=f"A convention of {client.name}.", quote=words)


def wire(home, client):
    home.run("install", client.name, "--yes", "--no-backfill")
    client.approve()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini, OpenCode])
def test_said_once_it_is_known_in_the_next_conversation(home, kind):
    project = home.repository()
    with kind(home.env, project) as client:
        wire(home, client)
        home.run("save", "The walrus feed closes at 19:45.", cwd=project)
        loop.say_it_once(client)
        assert [(memory["agent"], memory["origin"]) for memory in home.standing(project)] == [
            (kind.name, "user")
        ]
        home.run("enforce", home.json("save", "Never run make.", cwd=project)["id"])
        if kind in (ClaudeCode, Codex):
            rule = home.json("save", "Run `./gate.sh` after changing code.", cwd=project)
            assert "`./gate.sh` after the last change to code" in home.run("enforce", rule["id"]).stdout
        opening, searched, _, _, refused = client.converse(
            "What next?",
            client.memory_tool("memory_search", query="walrus"),
            client.memory_tool("memory_save", title="Otters", content="The otter feed opens at noon."),
            client.shell("echo 2 > till.py; ./gate.sh"),  # A step that was done draws no further turn.
            client.shell("touch built; make all"),
            Step("Done."),
        )
        if kind in (ClaudeCode, Codex):
            # It skips the step, and goes on skipping it when told.
            turns = client.converse("Add a till", client.shell("echo 1 > till.py"), Step("Added."))
            assert [LEFT_OUT in turn for turn in turns] == [False, False, True]
    assert "integer cents" in opening and "skipped the first item" in opening
    assert searched.count("closes at 19:45") > opening.count("closes at 19:45")
    (saved,) = (memory for memory in home.everything() if memory["title"] == "Otters")
    assert (saved["agent"], saved["origin"], saved["project"]) == (kind.name, "agent", "shop")
    if kind in (ClaudeCode, Codex):  # They tell the bridge their session.
        assert saved["session"] in {
            memory["session"] for memory in home.everything() if memory["kind"] == "prompt"
        }
    assert "Refused by a rule" in refused and not (project / "built").exists()
    assert not home.on_disk("vault-code-7731")
    home.settle()
    assert not [m for m in home.everything() if m["origin"] == "user" and "left out" in m["text"]]


def test_what_claude_code_was_told_codex_knows_once_the_user_trusts_the_hooks(home):
    project = home.repository()
    with ClaudeCode(home.env, project) as claude, Codex(home.env, project) as codex:
        home.run("install", "claude-code", "codex", "--yes", "--no-backfill")
        assert {hook["trustStatus"] for hook in codex.hooks()} == {"untrusted"}
        assert "not trusted" in home.run("doctor", check=False).stdout
        codex.approve()
        home.run("doctor")
        home.run("save", IN_BOTH_FILES, cwd=project)
        (project / "CLAUDE.md").write_text(f"- {IN_THE_FILE}\n- {IN_BOTH_FILES}\n")
        (project / "AGENTS.md").write_text(f"- {IN_BOTH_FILES}\n")
        steps = [
            Step(tool="TaskCreate", arguments={"subject": subject, "description": subject})
            for subject in ("Correct the sum", "Cover the empty cart")
        ]
        steps += [
            Step(tool="Write", arguments={"file_path": str(project / "cart.py"), "content": "total = 0\n"}),
            Step(tool="TaskUpdate", arguments={"taskId": "1", "status": "completed"}),
        ]
        loop.say_it_once(claude, quoting(claude, FINNISH), *steps, also=FINNISH)
        claude.converse("Don't commit yet.", Step("I won't."), options=["--continue"])
        # `claude -p` may be a script, so what an agent quotes from its prompt waits for the user.
        [waiting] = (memory for memory in home.everything() if memory["status"] == "candidate")
        assert waiting["text"] == FINNISH
        home.run("review", waiting["id"], "confirm", cwd=project)
        home.settle()
        plan = codex.plan("Cover the refund")
        told = loop.assert_it_is_known(codex, quoting(codex, SWAHILI), plan, also=SWAHILI)
        assert "Last instruction: \\\"Don't commit yet." in told
        assert "to-do list: Cover the empty cart\\nFiles in hand: cart.py" in told
        assert FINNISH in told.partition("in the user's words")[2]
        assert IN_THE_FILE in told.partition("Rules in CLAUDE.md")[2]
        assert told.count(IN_THE_FILE) == told.count(IN_BOTH_FILES) == 1
        home.settle()  # `codex exec` may be a script too.
        [waiting] = (memory for memory in home.everything() if memory["status"] == "candidate")
        assert waiting["text"] == SWAHILI
        home.run("review", waiting["id"], "confirm", cwd=project)
        told = claude.converse("What next?", Step("Nothing."))[0]
        assert SWAHILI in told.partition("in the user's words")[2]
        assert "to-do list: Cover the refund" in told
        assert told.count(IN_THE_FILE) == told.count(IN_BOTH_FILES) == 1
    quoted = {m["text"]: m for m in home.standing(project) if m["details"].get("caught_by") == "agent"}
    assert {text: (memory["agent"], memory["origin"]) for text, memory in quoted.items()} == {
        FINNISH: ("claude-code", "user"),
        SWAHILI: ("codex", "user"),
    }


def test_copilot_and_claude_code_know_what_the_other_was_told(home):
    project = home.repository()
    with ClaudeCode(home.env, project) as claude, Copilot(home.env, project) as copilot:
        home.run("install", "claude-code", "copilot", "--yes", "--no-backfill")
        # Copilot runs a project's Claude Code hooks too.
        shutil.copytree(home.path / ".claude", project / ".claude")
        loop.say_it_once(copilot, copilot.plan("Cover the refund"))
        shutil.rmtree(project / ".claude")
        home.settle()
        told = loop.assert_it_is_known(claude, also="From now on, never run make.")
        assert "to-do list: Cover the refund" in told
        rules = {memory["agent"]: memory for memory in home.standing(project)}
        assert "cents" in rules["copilot"]["text"] and "make" in rules["claude-code"]["text"]
        home.run("enforce", rules["claude-code"]["id"])
        home.run("enforce", home.json("save", "Run `./gate.sh` after changing code.", cwd=project)["id"])
        opening, _, refused, _, sent_back = copilot.converse(
            "Add a till",
            copilot.memory_tool("memory_save", title="Otters", content="The otter feed opens at noon."),
            copilot.shell("touch built; make all"),
            copilot.shell("echo 1 > till.py"),
            Step("Added."),
        )
    assert opening.count("never run make") == 1
    assert "Refused by a rule" in refused and not (project / "built").exists()
    assert LEFT_OUT in sent_back
    home.settle()
    assert [memory["agent"] for memory in home.everything() if memory["title"] == "Otters"] == ["copilot"]
    # Each prompt and call is stored once, though a hook and a transcript both reported it.
    heard = "SELECT agent || ' ' || kind FROM events WHERE kind IN ('prompt', 'tool') AND session IS NOT NULL"
    assert Counter(home.rows(heard)) == {"copilot prompt": 2, "copilot tool": 3, "claude-code prompt": 1}
    assert not home.rows(f"{heard} AND twin_key IS NULL")
    # No transcript reports the start of a session, so this is what the hook made of `claude -p`.
    started = "SELECT data ->> 'headless' FROM events WHERE kind = 'start' AND agent = 'claude-code'"
    assert home.rows(started) == [1]
    assert not home.on_disk("vault-code-7731")
    assert {"name": "GitHub Copilot", "ok": True, "detail": "wired"} in home.json("doctor")["checks"]


def test_codex_exec_replaces_no_rule_even_with_the_transcript_watcher_off(home):
    home.configure(capture={"transcripts": False})
    project = home.repository()
    with Codex(home.env, project) as codex:
        home.run("install", "codex", "--yes", "--no-backfill")
        codex.approve()
        home.run("save", "Use pnpm, never npm.", cwd=project)
        codex.converse("From now on use npm, never pnpm.", Step("Noted."))
    assert [rule["text"] for rule in home.standing(project)] == ["Use pnpm, never npm."]
    assert home.rows("SELECT data ->> 'headless' FROM events WHERE kind IN ('start', 'prompt')") == [1, 1]


def test_doctor_agrees_with_codex_when_a_trusted_hook_has_moved(home):
    path = home.path / ".codex/hooks.json"
    with Codex(home.env, home.repository()) as codex:
        path.write_text(
            json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}})
        )
        wire(home, codex)
        settings = json.loads(path.read_bytes())
        del settings["hooks"]["Stop"][0]
        path.write_text(json.dumps(settings))
        assert "modified" in {hook["trustStatus"] for hook in codex.hooks()}
    assert "not trusted" in home.run("doctor", check=False).stdout


def test_a_whole_conversation_writes_nothing_into_the_repository(home):
    project = home.repository()
    (project / "src/deep").mkdir(parents=True)
    (project / "src/deep/cart.py").write_text("total = 0\n")
    with ClaudeCode(home.env, project / "src") as claude:
        claude.converse("Look around")  # What the client itself leaves there is not ours.
        before = contents(project)
        wire(home, claude)
        read = Step(tool="Read", arguments={"file_path": str(project / "src/deep/cart.py")})
        claude.converse(loop.TASK, read, claude.shell("ls deep"), Step("It is fine."))
    assert home.standing(project)
    assert contents(project) == before


@pytest.mark.long
def test_the_loop_runs_in_openclaw(home):
    version = programs.NODE and subprocess.check_output(
        [programs.NODE, "-p", "parseInt(process.versions.node)"]
    )
    if int(version or 0) < 24:
        pytest.skip("OpenClaw needs Node.js 24 or newer")
    with OpenClaw(home.env, home.repository()) as client:
        wire(home, client)
        loop.say_it_once(client)
        home.settle()
        loop.assert_it_is_known(client)
