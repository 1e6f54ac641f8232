"""Each limit that the manual states: what reaches it gets through, and what passes it gets its answer."""

import json
import re
import resource
import subprocess

import pytest
from interfaces.bridge import server
from sources.rig import append, row

from sayonce.daemon import lock
from sayonce.edge import launchers
from sayonce.strings import tokens


@pytest.fixture
def home(shared_home):
    shared_home.settle()
    return shared_home


@pytest.fixture
def shop(home, request):
    return home.repository(re.sub(r"\W", "", request.node.name)[-40:])


def text_of(length):
    return ("first " + "plain word\n" * length)[: length - 5] + " last"


def last_event(home, column="text"):
    return home.rows(f"SELECT {column} FROM events WHERE session IS NOT NULL ORDER BY id DESC LIMIT 1")[0]


def nested(levels, value):
    return {"inner": nested(levels - 1, value)} if levels else value


def import_rows(home, shop, rows):
    file = shop.with_suffix(".jsonl")
    file.write_text("".join(f"{one if isinstance(one, str) else json.dumps(one)}\n" for one in rows))
    return home.run("import", file, cwd=shop, check=False)


def saved(home, shop):
    return home.api("GET", "/memories", cwd=str(shop), kind=["note", "observation"], limit=0)["results"]


@pytest.mark.parametrize(("event", "limit"), [("output", 12_000), ("prompt", 200_000), ("reply", 200_000)])
def test_an_event_is_whole_up_to_its_limit_and_then_keeps_its_ends_and_errors(home, shop, event, limit):
    send = {
        "output": lambda text: home.ran("make", shop, shop.name, output=text),
        "prompt": lambda text: home.say(text, shop, shop.name),
        "reply": lambda text: home.hook("Stop", shop, shop.name, last_assistant_message=text),
    }[event]
    send(text_of(limit))
    assert last_event(home) == text_of(limit)

    send(f"{text_of(limit // 2)}\nerror: no such symbol\n{text_of(limit // 2)}")
    kept = last_event(home)
    assert len(kept) <= limit and kept.startswith("first") and kept.endswith("last")
    assert "characters cut" in kept and "error: no such symbol" in kept


def test_a_long_diff_is_cut(home, shop):
    call = {"file_path": str(shop / "big.py"), "content": text_of(50_000)}
    home.hook("PostToolUse", shop, shop.name, tool_name="Write", tool_input=call, tool_use_id="big")
    diff = json.loads(last_event(home, "data"))["tool"]["diff"]
    assert len(diff) <= 12_000 and "first" in diff and diff.endswith("last")


def test_a_hook_needs_no_more_memory_for_input_far_past_its_limit(home, shop):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

    start = json.dumps({"hook_event_name": "PostToolUse", "session_id": "endless", "cwd": str(shop)})[:-1]
    hook = launchers.path_of(str(home.store), launchers.HOOK)
    script = '(printf %s "$1"; yes | head -c 1000000000) | "$0" claude-code'
    command = ["sh", "-c", script, hook, start + ', "tool_name": "Bash", "tool_response": "']
    subprocess.run(command, env=home.env, cwd=shop, preexec_fn=cap, check=True, timeout=60)
    home.settle()
    assert home.rows("SELECT text FROM events WHERE session = 'endless'") == ["[… too large to keep …]"]


def test_a_memory_holds_200_000_characters_50_tags_and_200_files(home, shop):
    draft = {
        "text": text_of(200_000),
        "kind": "note",
        "tags": [f"tag{n}" for n in range(51)],
        "files": [f"file{n}.py" for n in range(201)],
    }
    kept = home.api("POST", "/memories", draft, cwd=str(shop))
    assert [kept[name] for name in ("text", "tags", "files")] == [
        draft["text"],
        draft["tags"][:50],
        draft["files"][:200],
    ]
    refused = home.request("POST", "/api/v1/memories", json={"text": text_of(200_001)})
    assert refused.status_code == 413 and "200,000" in refused.text


def test_what_is_nested_too_deep_is_dropped_and_the_event_is_kept(home):
    """The spool is where a whole payload is kept."""
    home.stop()
    payload = {"shallow": nested(31, "quokka"), "deep": nested(32, "wombat")}
    with lock.held(home.store, 0):
        home.hook("Stop", home.path, "nested", last_assistant_message="All done.", **payload)
        assert home.on_disk("quokka") and not home.on_disk("wombat")
    home.settle()
    assert home.rows("SELECT text FROM events WHERE session = 'nested'") == ["All done."]


def test_a_query_holds_10_000_characters_by_every_way_in(home, shop):
    home.run("save", "The first heron came.", cwd=shop)
    assert home.results("search", text_of(10_000), cwd=shop)
    refused = home.run("search", text_of(10_001), cwd=shop, check=False)
    assert refused.returncode and re.search("10,?000", refused.stderr)
    with server(home, shop) as session:
        assert "heron" in session.call("memory_search", query=text_of(10_000))
        for tool, name in (
            ("search", "query"),
            ("similar", "query"),
            ("timeline", "query"),
            ("context", "topic"),
        ):
            assert "10,000" in session.call(f"memory_{tool}", fails=True, **{name: text_of(10_001)})


def test_a_body_holds_4_megabytes_even_with_no_length_declared(home, shop):
    def post(padding):
        body = iter([b'{"text": "The otter came."}', b" " * padding])
        options = {"headers": {"Content-Type": "application/json"}, "params": {"cwd": str(shop)}}
        return home.request("POST", "/api/v1/memories", content=body, **options)

    assert post((4 << 20) - 100).is_success
    assert post(4 << 20).status_code == 413


def test_an_mcp_message_past_8_megabytes_is_refused_and_the_next_is_served(home, shop):
    def ping(size):
        return session.send(b'{"id": 1, "method": "ping"}'.ljust(size))

    with server(home, shop) as session:
        assert ping((8 << 20) - 1)["result"] == {}
        assert "8 MB" in ping(20 << 20)["error"]["message"]
        assert ping(0)["result"] == {}


def test_an_mcp_answer_holds_100_results(home, shop):
    import_rows(home, shop, ({"text": f"Parcel {n} left"} for n in range(120)))
    with server(home, shop) as session:
        for tool, arguments in (("memory_search", {"query": "parcel"}), ("memory_recent", {})):
            assert len(re.findall(r"(?m)^#\d+", session.call(tool, limit=1_000, **arguments))) == 100


@pytest.mark.parametrize("word", ["word ", "备份 "], ids=["latin", "chinese"])
def test_an_mcp_answer_past_20_000_tokens_is_cut_with_a_note(home, shop, word):
    import_rows(home, shop, ({"text": f"Part {n} " + word * 30_000} for n in range(2)))
    first, second = (memory["id"] for memory in saved(home, shop))
    with server(home, shop) as session:
        answer = session.call("memory_get", ids=[first, second])
    assert 10_000 < tokens(answer) <= 20_000
    assert f"sayonce show {first}" in answer and f"No room for #{second}" in answer


def test_a_transcripts_row_past_32_mebibytes_is_skipped_and_counted(home, shop):
    def padded(text, size):
        return row(shop, text, session="rows").rstrip().ljust(size - 1) + b"\n"

    rows = [padded("Within the limit", 32 << 20), padded("Past the limit", 33 << 20), padded("The next", 0)]
    append("rows", b"".join(rows), home=home.path)
    assert home.settle()["transcripts"] == {"skipped_rows": 1}
    assert home.rows("SELECT text FROM events WHERE session = 'rows'") == ["Within the limit", "The next"]


def test_an_imported_row_that_is_too_long_or_too_deep_costs_only_itself(home, shop):
    rows = [
        {"text": "Kept", "title": "long " * 100},
        {"text": "Too long a row", "padding": "x" * 64_000_000},
        '{"text": "Too deep", "padding": %s}' % ("[" * 100_000 + "]" * 100_000),
        {"text": text_of(200_001)},
        {"text": "Kept too"},
    ]
    done = import_rows(home, shop, rows)
    assert re.findall(r"line (\d)", done.stdout + done.stderr) == ["2", "3", "4"]
    kept = {memory["text"]: memory["title"] for memory in saved(home, shop)}
    assert set(kept) == {"Kept", "Kept too"} and 290 < len(kept["Kept"]) <= 300


def test_an_import_lists_100_unreadable_rows_and_counts_all(home, shop):
    done = import_rows(home, shop, [{"text": "Kept"}, *[{"text": 7, "time": "never"}] * 150])
    printed = done.stdout + done.stderr
    assert len(re.findall(r"line \d+", printed)) == 100 and "150" in printed
