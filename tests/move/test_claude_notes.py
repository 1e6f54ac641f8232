"""What Claude Code writes in its own memory files reaches the other agents, and is not told back to it."""

import json
import os
from pathlib import Path

import pytest
from forgetting import forget
from move.moving import bring, everything, holds, saying

from sayonce.agents import claude_memory, transcripts
from sayonce.daemon.hooks import Hooks
from sayonce.importers.claude_watcher import ClaudeMemoryWatcher
from sayonce.importers.discovery import found
from sayonce.memory import ingest
from sayonce.memory.delivery import brief
from sayonce.memory.editing.save import save
from sayonce.memory.maintenance import skills
from sayonce.model import (
    Action,
    Caller,
    Channel,
    Event,
    EventKind,
    Filter,
    HookCall,
    Kind,
    Memory,
    Moment,
    ToolCall,
)
from sayonce.sinks.context_file import ContextFile
from sayonce.sources.transcripts import places
from sayonce.strings import digest

NPM = "Never run `npm install` in the walrus service."


class Notes:
    def __init__(self, core, root):
        root.mkdir()
        self.core, self.root, self.project = core, root, core.projects.at(str(root))
        self.folder = claude_memory.projects_folder() / claude_memory.slug(self.project.root) / "memory"
        places.note_folders(core, transcripts.folders())

    def write(self, name, text, *, age=0):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"---\ntype: feedback\n---\n{text}\n")
        os.utime(file, (self.core.now() - age,) * 2)
        return self.standing()

    def delete(self, name):
        (self.folder / name).unlink()
        return self.standing()

    def standing(self):
        watcher = ClaudeMemoryWatcher(self.core)  # Anew each time, as after a restart.
        while watcher.step():
            pass
        assert watcher.pending() == 0
        return sorted(memory.text for memory in self.core.store.memories.find(Filter()))


@pytest.fixture
def notes(core, tmp_path):
    return Notes(core, tmp_path.resolve() / "shop")


def test_a_note_is_followed_through_edits_deletion_and_return(notes):
    assert notes.write("a.md", "Use tabs.") == ["Use tabs."]
    assert notes.write("web/a.md", "Use pnpm.") == ["Use pnpm.", "Use tabs."]
    assert notes.write("a.md", "Use spaces.") == ["Use pnpm.", "Use spaces."]
    assert notes.write("a.md", "Use tabs.") == ["Use pnpm.", "Use tabs."]
    assert notes.delete("a.md") == ["Use pnpm."]
    assert notes.write("a.md", "Use tabs.") == ["Use pnpm.", "Use tabs."]
    assert not bring(notes.core, notes.folder).added


def test_older_notes_wait_for_an_import_and_are_not_doubled(notes, core):
    assert notes.write("a.md", "Use tabs.", age=3_600) == []
    bring(core, found()["Claude Code"])
    uid_in_0_1_0 = digest("claude-memory", notes.project.id, f"a.md@{digest('Use tabs.')[:8]}")
    assert notes.write("a.md", "Use tabs.") == ["Use tabs."]
    assert [memory.uid for memory in everything(core)] == [uid_in_0_1_0]
    assert notes.delete("a.md") == []


def test_what_the_user_ended_or_forgot_does_not_return_with_an_edit(notes, core):
    notes.write("a.md", "Use tabs.")
    ingest.retire(core, saying(core, "Use tabs"), "rejected")
    assert notes.write("a.md", "Use tabs.") == []
    notes.write("b.md", NPM)
    forget(core, [saying(core, "walrus")])
    assert notes.write("b.md", f"{NPM}\nDeploy on Tuesdays.") == ["Deploy on Tuesdays."]
    assert notes.write("renamed.md", NPM) == ["Deploy on Tuesdays."]
    assert not holds(core.home, "walrus")


def test_what_was_written_in_a_pause_or_an_excluded_project_stays_out(notes, core):
    notes.write("a.md", "Use tabs.")
    core.store.projects.pause(None, core.now())
    assert notes.write("a.md", f"Use tabs.\n{NPM}") == ["Use tabs."]
    core.store.projects.resume(None, core.now())
    assert notes.write("a.md", f"Use tabs.\n{NPM}\nUse pnpm.") == ["Use tabs.\nUse pnpm."]
    core.projects.set_excluded(notes.project, excluded=True)
    notes.write("b.md", "Feed the walrus.")
    assert not holds(core.home, "walrus")


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_moved_folder_is_followed(notes, core, is_shared):
    settings = (
        Path.home() / ".claude/settings.json" if is_shared else notes.root / ".claude/settings.local.json"
    )
    settings.parent.mkdir()
    settings.write_text(json.dumps({"autoMemoryDirectory": "~/notes"}))
    notes.folder = Path.home() / "notes"
    notes.write("MEMORY.md", "- [Tabs](a.md)")
    assert notes.write("a.md", "Use tabs.") == ["Use tabs."]
    assert saying(core, "Use tabs").project == (None if is_shared else "shop")
    core.projects.set_excluded(notes.project, excluded=True)
    assert notes.write("b.md", NPM) == ["Use tabs."]


@pytest.mark.parametrize("agent", ["codex", "claude-code"])
def test_only_other_agents_are_told(notes, core, agent):
    responder = Hooks(core)

    def told(session, moment, text="", **more):
        prompt = Event(key="", kind=EventKind.PROMPT, channel=Channel.HOOK, time=core.now(), text=text)
        call = HookCall(
            agent=agent, session=session, cwd=str(notes.root), moment=moment, events=(prompt,), **more
        )
        return responder.respond(call, ()).context

    told("open", Moment.START)
    notes.write("a.md", NPM)
    answers = [
        told("open", Moment.PROMPT, "Go on"),
        told("new", Moment.START),
        told("asks", Moment.PROMPT, "May I run npm install in the walrus service?"),
        told(
            "runs", Moment.BEFORE_TOOL, tool=ToolCall(name="Bash", action=Action.RUN, command="npm install")
        ),
    ]
    assert [f"{NPM} (Claude Code's note" in answer for answer in answers] == [agent == "codex"] * 4
    assert agent == "codex" or not any(answers)


def test_a_note_is_not_briefed_beside_the_users_word_and_does_not_outlive_it(notes, core):
    def briefed():
        return sorted(item.memory.text for item in brief(core, notes.project, agent="codex").items)

    def say(text):
        return save(core, Caller(), notes.project, Memory(text=text), Kind.RULE).memory

    other = "Never log card numbers."
    say("Use pnpm, not npm.")
    semicolons = say("Always use semicolons.")
    notes.write("a.md", "Use pnpm, never npm.\n\n**Why:** The user said so, after a broken lockfile.")
    notes.write("b.md", "Always use semicolons. The linter in CI fails without them.")
    notes.write("c.md", "Indent with tabs.")
    notes.write("d.md", other)
    assert briefed() == ["Always use semicolons.", "Indent with tabs.", other, "Use pnpm, not npm."]
    say("Use bun, not pnpm.")
    say("Indent with spaces.")
    ingest.retire(core, semicolons, "no longer holds")
    assert briefed() == ["Indent with spaces.", other, "Use bun, not pnpm."]
    in_a_sink = ContextFile(core, "AGENTS.md").standing((notes.project.id,))
    assert sorted(memory.text for memory in in_a_sink) == briefed()
    notes.write("b.md", "Always use semicolons.")  # The user may have asked for them again.
    assert "Always use semicolons." in briefed()


def test_notes_are_gathered_into_no_skill(notes, core):
    for name in ("Pin the version of", "Read the changelog of", "Never patch"):
        notes.write(f"{name}.md", f"{name} `walrus` in src/walrus.py.")
    assert not list(skills.changes(core, notes.project.id, set()))
