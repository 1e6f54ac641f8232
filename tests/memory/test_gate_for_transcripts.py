"""No agent's transcript brings in a secret or a word of an excluded place, however its writes are split."""

import json
import random
import time
import uuid
from pathlib import Path

import pytest

from sayonce.memory.editing import projects
from sayonce.model import iso
from sayonce.sources.transcripts.reading import TranscriptImport

MARK = "Zq7Xk29fjq81LmZq7Xk29fjq81Lm"
SECRETS = (f"ghp_{MARK}", f"DB_PASSWORD={MARK}", f"<private>\none\ntwo\n{MARK}\n</private>")


def claude_code(session, folder, prompt, command, output, reply):
    use = {"type": "tool_use", "id": session, "name": "Bash", "input": {"command": command}}
    messages = [
        ("user", prompt),
        ("assistant", [use]),
        ("user", [{"type": "tool_result", "tool_use_id": session, "content": output}]),
        ("assistant", [{"type": "text", "text": reply}]),
        ("user", "Thanks"),
    ]
    place = {"sessionId": session, "cwd": str(folder)}
    return [
        {"type": role, "uuid": uuid.uuid4().hex, "message": {"content": said}, **place}
        for role, said in messages
    ]


def codex(session, folder, prompt, command, output, reply):
    call = {"call_id": session, "name": "exec_command", "arguments": json.dumps({"cmd": command})}
    rows = [
        ("session_meta", {"id": session, "cwd": str(folder)}),
        ("event_msg", {"type": "user_message", "message": prompt}),
        ("response_item", {"type": "function_call", **call}),
        ("response_item", {"type": "function_call_output", "call_id": session, "output": output}),
        ("event_msg", {"type": "agent_message", "message": reply}),
        ("event_msg", {"type": "task_complete"}),
    ]
    return [{"type": kind, "payload": payload} for kind, payload in rows]


def copilot(session, folder, prompt, command, output, reply):
    rows = [
        ("session.start", {"sessionId": session, "context": {"cwd": str(folder)}}),
        ("user.message", {"content": prompt}),
        ("tool.execution_start", {"toolCallId": "c", "toolName": "bash", "arguments": {"command": command}}),
        ("tool.execution_complete", {"toolCallId": "c", "result": {"content": output}}),
        ("assistant.message", {"content": reply}),
        ("assistant.turn_end", {}),
    ]
    return [{"type": kind, "id": uuid.uuid4().hex, "data": data} for kind, data in rows]


def gemini(session, folder, prompt, command, output, reply):
    (Path.home() / session / ".project_root").write_text(str(folder))
    call = {"id": "c", "name": "run_shell_command", "args": {"command": command}, "status": "success"}
    call["result"] = [{"functionResponse": {"response": {"output": output}}}]
    rows = [
        {"type": "user", "content": prompt},
        {"type": "gemini", "content": "", "toolCalls": [call]},
        {"type": "gemini", "content": reply},
        {"type": "user", "content": "Thanks"},
    ]
    return [{"sessionId": session, "projectHash": "0"}, *(row | {"id": uuid.uuid4().hex} for row in rows)]


WRITERS = {"claude-code": claude_code, "codex": codex, "copilot": copilot, "gemini": gemini}


@pytest.fixture
def clock():
    return time.time


@pytest.fixture(params=WRITERS)
def read_turn(request, core):
    """Write one turn in random parts, read it after each, and return the words that were stored.

    The mark must never reach the disk, not even in a cursor that waits for a later row.
    """
    agent, chance = request.param, random.Random(request.param)

    def read(folder, *words):
        (chats := Path.home() / (session := uuid.uuid4().hex) / "chats").mkdir(parents=True)
        rows, start = WRITERS[agent](session, folder, *words), time.time() + 1
        lines = [json.dumps(row | {"timestamp": iso(start + at / 100)}) + "\n" for at, row in enumerate(rows)]
        path, last = chats / "session.jsonl", core.store.events.last_id()
        for cut in [*(at for at in range(1, len(lines)) if chance.random() < 0.7), len(lines)]:
            path.write_text("".join(lines[:cut]))
            while TranscriptImport(core, agent, path, prefix="cursor:").advance():
                pass
        files = (file for file in core.home.rglob("*") if file.is_file())
        assert [file.name for file in files if MARK.encode() in file.read_bytes()] == [], words
        return repr(core.store.events.select("id > ?", [last]))

    return read


def test_nothing_of_an_excluded_place_is_stored(core, read_turn):
    home = Path.home()
    shop, client, notes = home / "shop", home / "clients/acme", home / "shop/private notes"
    for folder in (client / "src", notes):
        folder.mkdir(parents=True)
    (home / "link").symlink_to(client)
    for folder in (client.parent, notes):
        core.projects.set_excluded(projects.locate(core, str(folder), "/", create=True), excluded=True)

    for place in (client, client / "src", client / "removed", notes, home / "link"):
        assert read_turn(place, f"Mend {MARK}", f"echo {MARK}", MARK, f"It says {MARK}.") == "[]"
        for command, output in (
            (f"echo {MARK} | tee '{place}/a.py'", MARK),
            (f"cd '{place.parent}' && cat '{place.name}/a.py'", MARK),
            ("grep -r . ~", f"{place}/a.py:1:{MARK}"),
        ):
            assert "Look around" in read_turn(shop, "Look around", command, output, f"It says {MARK}.")
    kept = read_turn(shop, *(words := ("Feed the walrus", "cat fish.txt", "herring", "It likes herring.")))
    assert all(repr(said) in kept for said in words)


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_is_stored(read_turn, secret):
    words = ("Feed the walrus", "echo fish", "herring", "It likes that.")
    kept = read_turn(Path.home() / "shop", *(f"{said}\n{secret}" for said in words))
    assert all(said in kept for said in words)
