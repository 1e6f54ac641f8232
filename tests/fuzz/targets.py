"""Our parsers, each with samples of its input. A target raises only if the parser is at fault."""

import contextlib
import io
import itertools
import json
import socket
import time
from dataclasses import replace
from pathlib import Path

from sayonce import agents, dates, rows
from sayonce.agents.transcripts import reader_for, recognise
from sayonce.daemon.hooks import Hooks
from sayonce.edge import ipc, payloads, spool
from sayonce.edge.trim import clean
from sayonce.errors import SayonceError
from sayonce.install.jsontext import JsonText
from sayonce.install.tomltext import TomlText
from sayonce.language.compare import compare
from sayonce.language.detect import detect
from sayonce.language.injection import escape_tags, find_injection
from sayonce.language.triggers import matching, triggers_of
from sayonce.memory import ingest
from sayonce.memory.capture import distil
from sayonce.memory.maintenance import packs
from sayonce.memory.queries import search
from sayonce.memory.queries.filters import build_filter
from sayonce.model import Action, Filter, Memory, ToolCall, iso
from sayonce.sources.commits import message
from sayonce.sources.transcripts import lines
from sayonce.toolchain import manifests, outputs, shell

TESTS = Path(__file__).parents[1]
TARGETS = {}
MANIFESTS = {
    "package.json": '{"dependencies": {"left-pad": "^1.0"}, "devDependencies": {"vite": "5"}}',
    "pyproject.toml": '[project]\ndependencies = ["httpx[h2]>=1; os_name"]\n'
    '[dependency-groups]\ndev = ["ruff"]\n'
    '[project.optional-dependencies]\na = ["b"]\n[tool.poetry.group.x.dependencies]\nc = {version = "1"}\n',
    "Cargo.toml": '[dependencies]\nserde = { version = "1" }\n[target.x.dependencies]\nlibc = "0.2"\n',
    "requirements.txt": "flask==3.0 # web\n-r base.txt\nlib @ file:lib\n",
    "go.mod": "module shop\nrequire (\n\texample.com/cart v1.2.0 // indirect\n)\n",
    "Gemfile": "gem 'rails', '~> 7'\n",
    "pom.xml": "<dependency><groupId>a</groupId><artifactId>b</artifactId><version>1</version></dependency>",
}
COMMANDS = [
    "cd web && FOO=1 sudo -u x npm install -D left-pad@1 2>&1 | tail -n 3",
    "bash -lc 'git push --force origin HEAD:main'; cat <<'E' > a.py\nprint(1)\nE\n",
    'find . -name "*.py" -exec rm {} \\; || echo $(uv run python -m pytest `pwd`) &',
]
_numbers = itertools.count()


def target(*samples):
    def listed(function):
        TARGETS[function.__name__] = function, [s.encode() if isinstance(s, str) else s for s in samples]
        return function

    return listed


def files(pattern):
    paths = sorted(TESTS.glob(pattern))
    assert paths, f"No seed is at {pattern}"
    return [path.read_bytes() for path in paths]


def lines_of(*patterns):
    return [row for pattern in patterns for data in files(pattern) for row in data.splitlines() if row]


def text_of(data):
    return data.decode(errors="replace")


def distil_all(core):
    while distil.step(core):
        assert not core.health.problems()


@target(
    *lines_of("agents/recorded/*/hooks.jsonl"),
    '{"hook_event_name": "afterShellExecution", "conversation_id": "c", "command": "ls", "output": "a"}',
    '{"hook_event_name": "afterFileEdit", "file_path": "a", "edits": [{"new_string": "b"}]}',
    '{"agent_action_name": "post_run_command", "trajectory_id": "t", "tool_info": {"command_line": "ls"}}',
)
def hook_payloads(core, data):
    if (payload := payloads.parse(data)) is None:
        return
    for agent in agents.AGENTS:
        agents.parse_hook(agent, payload, "id", 0.0)
    payload |= {"cwd": str(core.home.parent), "workspace_roots": []}  # Or git would run in any folder.
    number, hooks = next(_numbers), Hooks(core)
    for agent in ("claude-code", list(agents.AGENTS)[number % len(agents.AGENTS)]):
        fields = {"id": str(number), "agent": agent, "time": str(core.now())}
        hooks.answer(fields, json.dumps(payload).encode())
    spool.put(str(core.home), fields, payload)
    stored = core.store.events.last_id()
    hooks.replay(seconds=60)
    assert core.store.events.last_id() - stored <= 1
    distil_all(core)


@target(*(data for data in files("agents/recorded/*/*.jsonl") if b"hook_event_name" not in data[:600]))
def transcripts(core, data):
    read = [row or {} for row, _ in lines.rows_from(io.BytesIO(data), 0)]
    if agent := recognise(read):
        reader, project, number = reader_for(agent, None), core.projects.at(""), next(_numbers)
        events = [event for row in read for event in reader.read(row)] + reader.finish()
        reader_for(agent, None, json.loads(json.dumps(reader.state)))
        for event in events:
            iso(event.time)
            anew = {"key": f"{number}{event.key}", "session": f"{number}{event.session}", "cwd": ""}
            ingest.record(core, replace(event, project_id=project.id, **anew))
        distil_all(core)


@target(b"%10d %10d\nverb=hook\0id=1{}" % (14, 2))
def the_line(core, data):
    ours, theirs = socket.socketpair()
    with ours, contextlib.suppress(ConnectionError):
        with theirs:
            theirs.sendall(data[:4_000])
        ipc.receive(ours, time.monotonic() + 60)


@target(*files("memory/test_privacy.py")[0].split(b"\n\n\n"))
def redaction(core, data):
    cleaned = clean(data.decode(errors="surrogateescape"), 300)
    assert len(cleaned.encode().decode()) <= 300 and "\0" not in cleaned


@target(*COMMANDS)
def shell_lines(core, data):
    assert all(shell.commands(text_of(data)))
    rule = triggers_of(
        "Use pnpm. Never force push. Never run `rm -rf`. Never use moment.js. Never edit dist/."
    )
    matching(rule, ToolCall(name="Bash", action=Action.RUN, command=text_of(data)))


@target(*lines_of("rules/triggers.txt", "rules/enforcement.txt", "rules/pairs/development.txt"))
def statements(core, data):
    text = text_of(data)
    one, other = text[: len(text) // 2], text[len(text) // 2 :]
    compare(one, other, 0.8)
    detect(text)
    find_injection(text)
    assert "</sayonce" not in escape_tags(text)
    for call in (
        ToolCall(name="", action=action, command=other, files=(other,), diff=f"+{other}") for action in Action
    ):
        matching(triggers_of(text), call)
    message.parse(text)


@target(*files("distil/outputs/*.txt"))
def tool_outputs(core, data):
    outputs.read(text_of(data))
    outputs.last_line(text_of(data))


@target(*MANIFESTS.values())
def manifest_files(core, data):
    for name in MANIFESTS:
        json.dumps(manifests.dependencies(name, text_of(data)))


@target('{"a": [1, {"b": null}], "hooks": {}}', "// Mine.\n{\n\ta: 'x', /* c */ \"b\": [0x1, +.5,],\r\n}\n")
def json_settings(core, data):
    for relaxed in (False, True):
        _takes_a_value(JsonText(text_of(data), relaxed))


@target('model = "x" # Mine.\n[servers.a]\nargs = ["b"]\n[[list]]\nc.d = { e = 1 }\n')
def toml_settings(core, data):
    _takes_a_value(TomlText(text_of(data)))


def _takes_a_value(document):
    try:
        before = document.load()
    except (ValueError, RecursionError):
        return
    if isinstance(before, dict) and "ours" not in before:
        changed = document.put(["ours"], {"list": [1]})
        assert changed.load()["ours"] == {"list": [1]}
        assert repr(changed.remove(["ours"]).load()) == repr(before)


@target(
    '{"text": "a"}\n# Note.\n{"text": "b"}\n',
    '[\n {"text": "a \\" ]"},\n {"n": [1]}\n]',
    '{"a": 1}\n'.encode("utf-16"),
)
def row_files(core, data):
    with contextlib.suppress(SayonceError):
        list(rows.read_rows(io.BufferedReader(io.BytesIO(data))))


@target("2026-01-02T03:04:05.678+01:00", "2 Jan 2026 3:04 pm UTC", "1767614400000", "20260102", "0001-01-01")
def times(core, data):
    with contextlib.suppress(SayonceError):
        iso(dates.parse_time(text_of(data)))
        iso(dates.parse_time(text_of(data), None))
    with contextlib.suppress(SayonceError):
        build_filter((), core.now(), since=text_of(data))


@target(
    '---\nname: a\ndescription: b\nmetadata: {tags: "c, d"}\n---\n## Avoid\ne\n## Do\nf',
    '{"version": 1, "skills": [{"name": "a", "procedure": "b", "tags": ["c"]}]}',
)
def skill_files(core, data):
    with contextlib.suppress(SayonceError):
        packs.as_folders(packs.read(text_of(data)))


@target(
    *lines_of("search/prompts.txt"), "on 31 March 2026", "2026-02-28 or 3 weeks ago", 'C++ "v1.2 OR 备份*'
)
def queries(core, data):
    with contextlib.suppress(SayonceError):
        ingest.remember(core, Memory(text=text_of(data)), compare=False)
    search.search(core, text_of(data), Filter(), 5)
