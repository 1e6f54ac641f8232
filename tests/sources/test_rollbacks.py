import json
import time
from datetime import UTC, datetime

import pytest

from sayonce.agents import parse_hook
from sayonce.memory import ingest
from sayonce.memory.capture.prompts import process_prompt
from sayonce.memory.editing.revise import Ruling, mark, revise
from sayonce.model import STANDING, Caller, EventKind, Filter, Kind, Origin
from sayonce.sources.transcripts.reading import read_transcript

NPM = "From now on, always use npm for installs."
PNPM = "From now on, use pnpm instead of npm for installs."
TASK = "Tidy the cart"


class Session:
    """A session of one agent, whose transcript is read on demand."""

    def __init__(self, core, folder, agent="claude-code", name="s"):
        self.core, self.folder, self.agent, self.name = core, folder, agent, name
        self.rows, self.chain = [], ["root"]
        if agent == "codex":
            self.add(type="session_meta", payload={"id": name, "cwd": str(folder)})
        elif agent == "gemini":
            self.add(sessionId=name, projectHash="0")
        elif agent == "copilot":
            self.add(type="session.start", data={"sessionId": name})

    def add(self, **row):
        time.sleep(0.002)  # Events are dated to the millisecond.
        self.rows.append({"timestamp": datetime.now(UTC).isoformat(), **row})

    def say(self, text, *, hook=False):
        row_id = f"{self.name}{len(self.rows)}"
        if self.agent == "codex":
            self.add(type="event_msg", payload={"type": "user_message", "message": text})
        elif self.agent == "gemini":
            self.add(type="user", id=row_id, content=text)
        elif self.agent == "copilot":
            self.add(type="user.message", id=row_id, data={"content": text})
        else:
            self.add(
                type="user",
                uuid=row_id,
                parentUuid=self.chain[-1],
                sessionId=self.name,
                message={"content": text},
            )
        self.chain.append(row_id)
        if hook:
            event = "BeforeAgent" if self.agent == "gemini" else "UserPromptSubmit"
            payload = {
                "hook_event_name": event,
                "session_id": self.name,
                "cwd": str(self.folder),
                "prompt": text,
            }
            process_prompt(
                self.core,
                ingest.record(self.core, parse_hook(self.agent, payload, row_id, time.time()).events[0]),
            )
        return self

    def rewind(self, turns=1):
        if self.agent == "codex":
            self.add(type="event_msg", payload={"type": "thread_rolled_back", "num_turns": turns})
        elif self.agent == "gemini":
            self.add(**{"$rewindTo": self.chain[-turns]})
        del self.chain[-turns:]
        return self

    def rules(self):
        path = self.folder / f"{self.name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in self.rows))
        read_transcript(self.core, path, lambda: self.core.projects.at(str(self.folder)))
        for event in self.core.store.events.waiting([EventKind.PROMPT], 100):
            process_prompt(self.core, event)
        return [memory.text for memory in found(self.core, *STANDING)]


def found(core, *kinds):
    return core.store.memories.find(Filter(kinds=kinds))


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini"])
@pytest.mark.parametrize("hook", [False, True])
def test_a_rewound_prompt_leaves_no_rule_and_what_it_replaced_comes_back(core, tmp_path, agent, hook):
    session = Session(core, tmp_path, agent).say(NPM, hook=hook).say(PNPM, hook=hook).say("Go on", hook=hook)
    assert session.rewind(2).say(TASK, hook=hook).rules() == session.rules() == [NPM]
    assert [e.text for e in core.store.events.each() if e.details.get("rolled_back")] == [PNPM, "Go on"]
    assert {memory.text for memory in found(core, Kind.PROMPT)} == {NPM, TASK}
    assert [event.text for event in core.store.threads.prompts_at_ends("s", 5)] == [NPM, TASK]


def test_the_reason_of_a_stop_hook_that_copilot_reports_as_a_prompt_leaves_no_rule(core, tmp_path):
    session = Session(core, tmp_path, "copilot").say(NPM, hook=True)
    session.add(type="hook.end", data={"hookType": "agentStop", "output": {"reason": PNPM}})
    assert session.say(PNPM, hook=True).rules() == [NPM]


@pytest.mark.parametrize("hooks", [(False, False), (True, False), (True, True)])
def test_a_rule_that_is_sent_again_after_a_rewind_stands_as_said_once(core, tmp_path, hooks):
    session = Session(core, tmp_path, "codex").say(NPM, hook=hooks[0])
    assert session.rules() == [NPM]
    assert session.rewind().say(NPM, hook=hooks[1]).rules() == [NPM]
    assert found(core, *STANDING)[0].repeats == 0


@pytest.mark.parametrize(
    "vouch",
    [
        lambda core, rule, folder: mark(core, Caller(), rule.id, pinned=True),
        lambda core, rule, folder: revise(core, Caller(), rule.id, Ruling.CONFIRM),
        lambda core, rule, folder: Session(core, folder, name="other").say(NPM).rules(),
    ],
    ids=["pinned", "confirmed", "said elsewhere"],
)
def test_a_rule_with_other_backing_outlives_a_rewind(core, tmp_path, vouch):
    session = Session(core, tmp_path).say(NPM, hook=True)
    vouch(core, found(core, *STANDING)[0], tmp_path)
    assert session.rewind().say(TASK).rules() == [NPM]


def test_rejecting_a_retyped_rule_brings_back_the_one_before_the_rewind(core, tmp_path):
    yarn = "From now on, use yarn instead of pnpm for installs."
    session = Session(core, tmp_path).say(NPM, hook=True).say(PNPM, hook=True)
    assert session.rewind().say(yarn, hook=True).rules() == [yarn]
    revise(core, Caller(), found(core, *STANDING)[0].id, Ruling.REJECT)
    assert session.rules() == [NPM]


def test_a_rewind_in_a_fork_leaves_the_parents_rule(core, tmp_path):
    parent, fork = Session(core, tmp_path).say(NPM), Session(core, tmp_path, name="fork")
    assert parent.rules() == [NPM]
    fork.rows = [row | {"sessionId": "fork"} for row in parent.rows]
    assert fork.say(TASK).rules() == [NPM]


def test_a_row_written_twice_or_a_clients_own_retry_is_no_rewind(core, tmp_path):
    session = Session(core, tmp_path).say(NPM).say(TASK)
    session.rows += [session.rows[0], session.rows[0] | {"uuid": "retry", "isMeta": True}]
    assert session.rules() == [NPM]
    assert not any(event.details for event in core.store.events.each())


def test_a_generated_plan_is_searchable_but_not_the_users(core, tmp_path):
    assert Session(core, tmp_path).say(f"Implement the following plan:\n\n# Installs\n\n{NPM}").rules() == []
    [plan] = found(core, Kind.PROMPT)
    assert (plan.title, plan.origin) == ("Implement the plan: Installs", Origin.AGENT)


def test_a_repeat_that_was_taken_back_is_subtracted_once(core, tmp_path):
    for name in "abc":
        session = Session(core, tmp_path, "codex", name).say(NPM, hook=True)
    session.rewind()
    (path := tmp_path / "rollout.jsonl").write_text("".join(json.dumps(row) + "\n" for row in session.rows))
    read_transcript(core, path)
    for prompt in core.store.events.waiting([EventKind.PROMPT], 10):
        process_prompt(core, prompt)
    assert [rule.repeats for rule in core.store.memories.find(Filter(kinds=STANDING))] == [1]
