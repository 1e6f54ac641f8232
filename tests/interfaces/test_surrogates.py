"""Half an emoji, or a name that is not UTF-8, gets through every way in as U+FFFD."""

import json
import os

import pytest
from interfaces.bridge import server
from sources.rig import append, row

HALF = "\ud83d"


def test_half_an_emoji_is_stored_and_found_alike_by_every_way_in(home):
    home.use_model()
    shop = home.repository()
    home.settle()

    def post(path, body):
        headers = {"Content-Type": "application/json"}
        answer = home.request("POST", path, content=json.dumps(body), params={"cwd": shop}, headers=headers)
        assert answer.is_success, answer.text
        return answer.json()

    home.say(f"Kestrel hook {HALF}", shop, session=HALF, prompt_id=HALF)
    home.hook("PostToolUse", shop, HALF, tool_name="Bash", tool_use_id=HALF, agent_id=HALF)
    append("s1", row(shop, "Kestrel transcript HALF").replace(b"HALF", rb"\ud83d"), home=home.path)
    home.run("save", "Kestrel argument \udce9", cwd=shop)
    for indent, name in ((None, "line"), (2, "document")):
        given = {"text": f"Kestrel {name} {HALF}", "project": "shop", "ref": name + HALF}
        home.run("import", "-", stdin=json.dumps(given, indent=indent), cwd=shop)
    post("/api/v1/memories", {"text": f"Kestrel body {HALF}"})
    post("/api/v1/internal/eval", {"questions": [{"query": f"kestrel {HALF}", "relevant": [HALF]}]})
    call = {"name": "memory_search", "arguments": {"query": f"kestrel {HALF}", "project": "shop"}}
    assert "Kestrel body" in str(post("/mcp", {"id": HALF, "method": "tools/call", "params": call}))
    with server(home, shop) as session:
        session.call("memory_save", content=f"Kestrel tool {HALF}")
        assert "Kestrel" in session.call("memory_similar", query=f"kestrel {HALF}")
        assert "\ufffd" in session.call("memory_graph", entity=HALF)
    home.settle()

    found = {hit["text"] for hit in home.results("search", "kestrel \udce9", "-l", "20", cwd=shop)}
    ways = ("hook", "transcript", "argument", "line", "document", "body", "tool")
    assert {f"Kestrel {way} \ufffd" for way in ways} <= found
    assert home.rows("SELECT count(*) FROM events WHERE kind = 'tool'") == [1]


def test_a_folder_whose_name_is_not_utf8_is_one_place_to_the_user_and_to_an_agent(home):
    folder = home.path / os.fsdecode(b"caf\xe9")
    try:
        folder.mkdir()
    except OSError:
        pytest.skip("this system takes only UTF-8 in a name")
    as_reported = os.fsencode(folder).decode(errors="replace")

    def say(prompt):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": as_reported}
        home.fire(json.dumps(payload | {"prompt": prompt}).encode(), folder)
        home.settle()

    home.settle()
    say("The kestrel feed is late")
    (folder / "rows.jsonl").write_text('{"text": "The osprey feed is early"}')
    home.run("import", "rows.jsonl", cwd=folder)
    assert {one["text"] for one in home.results("list", cwd=folder)} >= {
        "The kestrel feed is late",
        "The osprey feed is early",
    }
    home.run("projects", "exclude", folder)
    say("The heronmark feed is secret")
    assert not home.on_disk("heronmark")
