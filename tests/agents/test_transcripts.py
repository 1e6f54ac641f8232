import hashlib
import json
from collections import Counter

import pytest
from agents.recordings import damaged, hook_events, read, rows, texts

from sayonce.agents.shapes import unpacked
from sayonce.agents.transcripts import folders, reader_for, recognise
from sayonce.edge.surrogates import parse_json

HUMAN_TURNS = {
    "claude-code/headless": ["Fix the cart total"],
    "claude-code/interactive": [
        "Drop the old test",
        "Remove the cart module",
        "No, never delete cart.py",
        "Run the long check",
        "Run the slow check",
        "Also, we always use pytest here",
        "/check cart.py",
    ],
    "claude-code/resume-autocompact": ["Check the tests", "Which files are involved?", "Deploy it"],
    "claude-code/api-error": ["Deploy it"],
    "claude-code/after-clear": [],
    "claude-code/subagent": [],
    "codex/exec-resume-compact": ["Fix the cart total", "What is left to do?"],
    "codex/interactive": ["Run the long check", "Never mind, keep it as it is"],
    "codex/function-calls": ["Go now"],
    "codex/subagent-parent": ["Go now"],
    "codex/subagent": [],
    "copilot/resume": ["Fix the cart total", "What is left?"],
    "gemini/resume": ["Fix the cart total", "What is left to do?"],
}
each_transcript = pytest.mark.parametrize("name", HUMAN_TURNS)


def agent_of(name):
    return name.partition("/")[0]


def events_of(name):
    return read(agent_of(name), rows(name))


def claude_row(kind, content, **fields):
    return {"type": kind, "sessionId": "s", "message": {"content": content}, **fields}


def claude_call(call_id, command):
    return claude_row(
        "assistant", [{"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}]
    )


def codex_row(row_type, kind, **payload):
    return {"type": row_type, "timestamp": "2025-10-01T10:00:00Z", "payload": {"type": kind, **payload}}


@each_transcript
def test_a_transcript_is_recognised_and_yields_exactly_its_human_turns(name):
    assert recognise(rows(name)[:3]) == agent_of(name)
    assert texts(events_of(name), "prompt") == HUMAN_TURNS[name]


@each_transcript
def test_reading_may_stop_at_any_row_and_go_on_from_the_saved_state(name):
    state, events = None, []
    for row in rows(name):
        reader = reader_for(agent_of(name), None, state)
        events += reader.read(row)
        state = json.loads(json.dumps(reader.state))
        assert reader.unknown == 0
    assert events + reader_for(agent_of(name), None, state).finish() == events_of(name)
    assert len({event.key for event in events}) == len(events)


@pytest.mark.parametrize("agent", ["claude-code", "codex", "copilot", "gemini"])
def test_each_fact_that_a_hook_reported_has_a_twin_in_the_transcript(agent):
    def fact(event):
        if not event.tool:
            return event.session, event.kind, event.text
        call = event.tool
        return event.key if call.call_id else (call.name, call.command, call.files, call.diff)

    hooked = [event for event in hook_events(agent) if event.kind not in ("start", "end")]
    written = [event for name in HUMAN_TURNS if agent_of(name) == agent for event in events_of(name)]
    assert len(hooked) >= 10
    assert not Counter(map(fact, hooked)) - Counter(map(fact, written))


def test_a_comment_on_a_rejected_call_follows_that_call():
    events = events_of("claude-code/interactive")
    comment = next(index for index, event in enumerate(events) if event.text == "No, never delete cart.py")
    call = events[comment - 1].tool
    assert (call.command, call.rejected, call.failed) == ("rm cart.py", True, None)


def test_codexs_exit_codes_and_scripted_runs_show_in_its_transcript():
    events = events_of("codex/exec-resume-compact")
    assert [event.tool.exit_code for event in events if event.tool and event.tool.action == "run"] == [
        0,
        1,
        0,
    ]
    assert all(event.headless and event.branch == "main" for event in events)
    assert events_of("claude-code/headless")[0].headless
    assert not any(event.headless for event in events_of("claude-code/interactive"))


def test_early_claude_code_which_flags_neither_comments_nor_the_end_of_a_turn():
    refusal = "The user doesn't want to proceed with this tool use. To go on, the user said:\nUse trash"
    events = read(
        "claude-code",
        [
            claude_row("user", "<command-name>/model</command-name><command-args>opus</command-args>"),
            claude_row("user", "This session is being continued from a previous conversation. Never lint."),
            claude_row("user", "Clean up"),
            claude_row("assistant", [{"type": "text", "text": "Looking."}]),
            claude_call("t1", "rm -r build"),
            claude_row(
                "user", [{"type": "tool_result", "tool_use_id": "t1", "is_error": True, "content": refusal}]
            ),
            claude_row("assistant", [{"type": "text", "text": "Moved it to the trash."}]),
        ],
    )
    assert texts(events, "prompt") == ["Clean up", "Use trash"]
    assert texts(events, "reply") == ["Moved it to the trash."]


def test_early_codex_whose_slow_command_ends_in_a_later_poll():
    running = "Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID 41\nOutput:\n"
    ended = "Chunk ID: 2\nWall time: 9 seconds\nProcess exited with code 2\nOutput:\n1 failed"
    prompt, run, reply = read(
        "codex",
        [
            codex_row("session_meta", None, id="s", cwd="/shop"),
            codex_row("response_item", "message", role="user", content=[{"text": "Test it"}]),
            codex_row("event_msg", "user_message", message="Test it"),
            codex_row(
                "response_item", "function_call", name="exec_command", call_id="a", arguments='{"cmd":"make"}'
            ),
            codex_row("response_item", "function_call_output", call_id="a", output=running),
            codex_row(
                "response_item",
                "function_call",
                name="write_stdin",
                call_id="b",
                arguments='{"session_id":41}',
            ),
            codex_row("response_item", "function_call_output", call_id="b", output=ended),
            codex_row("event_msg", "agent_message", message="One test fails."),
        ],
    )
    assert (prompt.text, prompt.cwd, reply.text) == ("Test it", "/shop", "One test fails.")
    assert (run.key, run.tool.command, run.tool.exit_code, run.text) == ("codex:s:a", "make", 2, "1 failed")


def test_the_earliest_codex_which_kept_only_what_the_model_saw():
    def said(role, text):
        return {"type": "message", "role": role, "content": [{"text": text}]}

    patch = ["apply_patch", "*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** End Patch"]
    transcript = [
        {"id": "s", "timestamp": "2025-08-10T10:00:00Z", "instructions": None},
        {"record_type": "state"},
        said("user", "<environment_context><cwd>/shop</cwd></environment_context>"),
        said("user", "Add a.py"),
        {
            "type": "function_call",
            "name": "shell",
            "call_id": "a",
            "arguments": json.dumps({"command": patch}),
        },
        {
            "type": "function_call_output",
            "call_id": "a",
            "output": '{"output":"","metadata":{"exit_code":0}}',
        },
        said("assistant", "Added."),
    ]
    prompt, edit, reply = read(recognise(transcript), transcript)
    assert (prompt.text, prompt.cwd, reply.text) == ("Add a.py", "/shop", "Added.")
    assert (edit.tool.files, edit.tool.created, edit.tool.failed) == (("a.py",), True, False)


def test_geminis_former_single_document_finds_its_project_by_the_hash():
    call = {"id": "c", "name": "read_file", "args": {"absolute_path": "/shop/src/a.py"}, "status": "success"}
    document = {
        "sessionId": "s",
        "projectHash": hashlib.sha256(b"/shop").hexdigest(),
        "messages": [
            {"id": "1", "type": "user", "content": "Read a.py", "timestamp": "2025-10-01T10:00:00Z"},
            {"id": "2", "type": "gemini", "content": "", "toolCalls": [call]},
            {"id": "3", "type": "gemini", "content": "It is empty."},
        ],
    }
    events = read(recognise([document]), [document])
    assert [(event.kind, event.text) for event in events] == [
        ("prompt", "Read a.py"),
        ("tool", ""),
        ("reply", "It is empty."),
    ]
    assert {event.cwd for event in events} == {"/shop"}


def test_geminis_project_comes_from_its_registry(tmp_path):
    (tmp_path / "projects.json").write_text('{"projects": {"/code/shop": "shop"}}')
    events = read("gemini", rows("gemini/resume"), tmp_path / "tmp/shop/chats/session-1.jsonl")
    assert {event.cwd for event in events} == {"/code/shop"}


def test_the_saved_state_holds_no_secret_and_does_not_grow():
    secret = "ghp_" + "a1B2" * 9
    reader = reader_for("claude-code", None)
    sizes = []
    for number in range(100, 400):
        reader.read(claude_call(f"t{number}", f"gh auth login --with-token {secret}"))
        sizes.append(len(json.dumps(reader.state)))
    reader.read(claude_row("assistant", [{"type": "text", "text": f"The token is {secret}"}]))
    assert secret not in json.dumps(reader.state)
    assert sizes[100] == sizes[-1]


@pytest.mark.parametrize(
    "name", ["claude-code/interactive", "codex/function-calls", "copilot/resume", "gemini/resume"]
)
def test_unknown_rows_are_counted_and_no_shape_of_row_raises(name):
    reader = reader_for(agent_of(name), None)
    assert reader.read({"type": "from-the-future"}) == []
    assert reader.unknown == 1
    for row in rows(name):
        state = reader.state
        for bad in damaged(row):
            assert all(isinstance(e.text, str) for e in reader_for(agent_of(name), None, state).read(bad))
        reader.read(row)


def test_other_json_is_no_transcript():
    assert recognise([{"text": "A memory", "type": "note"}, {"format": 1}]) is None


def test_transcripts_are_looked_for_where_the_user_moved_them(monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    assert {str(tmp_path / "claude"), str(tmp_path / "codex")} <= set(folders().values())


def test_half_a_surrogate_pair_is_replaced_where_json_is_parsed():
    row = parse_json(r'{"id\udc00": ["a\ud83d", "\ud83d\ude42"], "arguments": "{\"cmd\": \"\\ud83d\"}"}')
    assert row["id\ufffd"] == ["a\ufffd", "🙂"]
    assert unpacked(row["arguments"]) == {"cmd": "\ufffd"}
    assert parse_json(r'["C:\\ud83d", "\\\uD83D\uD83D\uDE42"]') == ["C:\\ud83d", "\\\ufffd🙂"]
