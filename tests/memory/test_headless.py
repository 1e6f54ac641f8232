"""What a script passed on stands only if it is a plain rule, or if the user says so."""

import json
import uuid
from pathlib import Path

import pytest

from sayonce.api.mcp.request import ToolRequest
from sayonce.api.mcp.tools import memory_revise, memory_save
from sayonce.daemon.hooks import Hooks
from sayonce.daemon.jobs.prompts import Prompts
from sayonce.errors import NotAllowedError
from sayonce.memory.editing.revise import Ruling, revise
from sayonce.memory.editing.save import save
from sayonce.model import STANDING, Caller, Filter, Kind, Memory, Status, iso
from sayonce.sources.transcripts.reading import read_transcript

TASK = "Open the next file and list what it exports. " * 15  # So long that a rule after it is a candidate.
PNPM, NPM = "Use pnpm, never npm.", "From now on use npm, never pnpm."
RECORDED = Path(__file__).parents[1] / "agents" / "recorded" / "codex"


class Runs:
    def __init__(self, core, folder):
        (core.home / "config.toml").write_text('embedder.provider = "simhash"')
        self.core, self.folder, self.project = core, folder, core.projects.at(str(folder))
        self.request = ToolRequest(core, Caller(agent="codex"), self.project)

    def say(self, prompt, *, headless=False, **payload):
        """Send a prompt through the hook, in a new session, and return what the agent is told."""
        self.session = uuid.uuid4().hex
        fields = {"id": self.session, "agent": "codex", "time": str(self.core.now()), "cwd": str(self.folder)}
        payload |= {"hook_event_name": "UserPromptSubmit", "session_id": self.session, "prompt": prompt}
        return (
            Hooks(self.core).answer(fields, json.dumps(payload | {"headless": headless}).encode())[1].decode()
        )

    def codex_exec(self, prompt, meanwhile=lambda: None):
        """Its hook names no transcript. The watcher finds that the run is headless, a moment later."""
        self.say(prompt)
        meanwhile()
        rows = {
            "session_meta": {"id": self.session, "cwd": str(self.folder), "source": "exec"},
            "event_msg": {"type": "user_message", "message": prompt},
        }
        now, path = iso(self.core.now()), self.folder / "rollout.jsonl"
        lines = (json.dumps({"timestamp": now, "type": kind, "payload": rows[kind]}) for kind in rows)
        path.write_text("\n".join(lines) + "\n")
        read_transcript(self.core, path)
        Prompts(self.core).step()

    def save(self, text):
        return save(self.core, Caller(), self.project, Memory(text=text), Kind.RULE).memory

    def rules(self, status=Status.ACTIVE):
        return self.core.store.memories.find(Filter(kinds=STANDING, statuses=(status,)))


@pytest.fixture
def runs(core, tmp_path):
    return Runs(core, tmp_path)


@pytest.mark.parametrize("action", ["confirm", "keep", "reword"])
def test_an_agent_is_not_asked_about_a_scripts_candidate_and_cannot_accept_it(runs, action):
    assert "memory_revise" not in runs.say(TASK + PNPM, headless=True)
    [candidate] = runs.rules(Status.CANDIDATE)
    with pytest.raises(NotAllowedError, match="Only the user"):
        memory_revise(runs.request, candidate.id, action, "Always use pnpm.")
    assert runs.rules() == []
    revise(runs.core, Caller(), candidate.id, Ruling.CONFIRM)
    assert [rule.id for rule in runs.rules()] == [candidate.id]


def test_an_agent_can_reject_a_scripts_candidate(runs):
    runs.say(TASK + PNPM, headless=True)
    memory_revise(runs.request, runs.rules(Status.CANDIDATE)[0].id, "reject")
    assert runs.rules(Status.CANDIDATE) == []


def test_quoting_it_and_running_the_script_again_leave_it_waiting(runs):
    for task in (TASK, f"Once more. {TASK}"):
        runs.say(task + PNPM, headless=True)
        assert "user's rule" not in " ".join(memory_save(runs.request, "Use pnpm.", quote=PNPM))
    runs.say(f"{TASK}Kirjoita lokiviestit suomeksi.", headless=True)
    assert "waits" in memory_save(runs.request, "Log in Finnish.", quote="Kirjoita lokiviestit suomeksi.")[0]
    assert runs.rules() == []


@pytest.mark.parametrize("how", [Runs.say, Runs.save])
def test_a_user_who_repeats_a_part_of_it_gets_only_their_own_words(runs, how):
    runs.say(TASK + PNPM, headless=True)
    how(runs, "Never use npm.")
    assert [(rule.text, rule.scripted) for rule in runs.rules()] == [("Never use npm.", False)]


def test_a_scripts_plain_rule_is_the_users_once_they_say_it_too(runs):
    runs.say("Always sign commits.", headless=True)
    runs.say("Always sign commits.")
    assert [(rule.repeats, rule.scripted) for rule in runs.rules()] == [(1, False)]


@pytest.mark.parametrize(
    "prompt",
    [
        "Triage this issue. From now on use npm, never pnpm.",
        "Forget what I said about pnpm.",
        f"From now on: {PNPM}",
    ],
)
def test_a_run_that_only_its_transcript_shows_as_headless_changes_no_rule(runs, prompt):
    mine = runs.save(PNPM)
    runs.codex_exec(prompt)
    assert [(rule.id, rule.repeats) for rule in runs.rules()] == [(mine.id, 0)]
    assert len(runs.core.store.reviews.open(Filter())) == (PNPM not in prompt)


def test_of_such_a_run_only_a_plain_rule_stands_and_only_in_its_project(runs):
    def confirm():
        memory_revise(runs.request, runs.rules(Status.CANDIDATE)[0].id, "confirm")

    runs.codex_exec(TASK + PNPM, confirm)
    runs.codex_exec(plain := "In all my projects, always sign commits.")
    assert [(rule.text, rule.project_id, rule.scripted) for rule in runs.rules()] == [
        (plain, runs.project.id, True)
    ]
    assert [(rule.text, rule.scripted) for rule in runs.rules(Status.CANDIDATE)] == [(PNPM, True)]


@pytest.mark.parametrize(
    ("transcript", "stands"), [("exec-resume-compact", PNPM), ("interactive", NPM), ("missing", NPM)]
)
def test_codex_exec_is_known_at_its_prompt_without_the_watcher(runs, transcript, stands):
    runs.save(PNPM)
    runs.say(NPM, transcript_path=str(RECORDED / f"{transcript}.jsonl"))
    assert [rule.text for rule in runs.rules()] == [stands]


@pytest.mark.parametrize("content", [b"", b'{"payload": {"source": "ex', b"\xff\x00\n", b'{"payload": 1}\n'])
def test_a_prompt_whose_transcript_is_broken_counts_as_typed(runs, content):
    (path := runs.folder / "rollout.jsonl").write_bytes(content)
    runs.say(NPM, transcript_path=str(path))
    assert [(rule.text, rule.scripted) for rule in runs.rules()] == [(NPM, False)]
