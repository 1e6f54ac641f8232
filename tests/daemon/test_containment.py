"""A default run calls no one, and writes only where it said it would."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import SAYONCE, eventually
from interfaces.bridge import server

from sayonce.edge import launchers

WRITING = re.compile(
    r"O_WRONLY|O_RDWR|O_CREAT|^\d+ +(?:mkdir|rename|unlink|rmdir|symlink|link|chmod|truncate)"
)
CALLS = "connect,bind,sendto,sendmsg,sendmmsg,%file"


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_nothing_leaves_the_machine_and_nothing_is_written_elsewhere(home, tmp_path):
    home.use_model()
    assert "minilm" in home.settle()["embedder"].lower()  # Now it is cached.
    home.stop()
    shop = home.repository()
    home.env["PYTHONDONTWRITEBYTECODE"] = "1"

    def traced(*command):
        trace = tmp_path / os.urandom(4).hex()
        return ["strace", "-f", "-qq", "--seccomp-bpf", "-y", "-e", f"trace={CALLS}", "-o", trace, *command]

    def run(*command, **payload):
        stdin = json.dumps(payload | {"session_id": "traced", "cwd": str(shop)}).encode()
        subprocess.run(traced(*command), input=stdin, cwd=shop, env=home.env, check=True)

    hook, bridge = (launchers.path_of(str(home.store), name) for name in (launchers.HOOK, launchers.BRIDGE))
    daemon = subprocess.Popen(traced(SAYONCE, "start"), cwd=shop, env=home.env, stderr=subprocess.DEVNULL)
    with daemon, ExitStack() as ending:
        ending.callback(home.stop)
        eventually(home.pid, 120)
        run(SAYONCE, "install", "claude-code", "--yes")
        rule = "From now on, always keep prices in integer cents."
        run(hook, "claude-code", hook_event_name="UserPromptSubmit", prompt=rule)
        with server(home, shop, command=traced(bridge)) as session:
            assert "cents" in session.call("memory_search", query="prices")
        home.ran("pytest", shop, output="1 failed", exit_code=1)
        home.hook("Stop", shop, last_assistant_message="One test still fails.")
        home.git(shop, "commit", "--allow-empty", "-m", "Keep prices in cents")
        assert "integer cents" in home.briefing(shop)
        run(SAYONCE, "doctor")
        home.run("forget", home.results("search", "prices", cwd=shop)[0]["id"], "--confirm")
        home.run("dream")

    calls = [line for trace in tmp_path.iterdir() for line in trace.read_text(errors="replace").splitlines()]
    addresses = {found for line in calls for found in re.findall(r'inet_(?:addr|pton)\([^"]*"([^"]+)"', line)}
    assert addresses == {"127.0.0.1"}
    written = {
        path
        for line in calls
        if WRITING.search(line) and "= -1" not in line
        for path in re.findall(r'"(/[^"]*)"', line) + re.findall(r"= \d+<(/[^>]*)>", line)
    }
    allowed = (
        str(home.store),
        str(home.path / ".claude"),
        str(home.path / "..claude.json."),
        "/dev/null",
        "/dev/tty",
    )
    assert str(home.store / "memory.db") in written
    assert [path for path in written if not path.startswith(allowed)] == []


@pytest.mark.skipif(sys.platform != "linux", reason="this system has no /proc")
def test_the_temporary_files_of_sqlite_stay_in_the_home(core):
    core.store.db.run("CREATE TEMP TABLE large AS SELECT zeroblob(5000000)")
    held = (os.path.realpath(entry) for entry in Path("/proc/self/fd").iterdir())
    assert {Path(path).parent for path in held if "etilqs_" in path} == {core.home.resolve()}
