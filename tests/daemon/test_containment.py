"""A default run calls no one, and writes only where it said it would."""

import re
import shutil
import subprocess

import pytest
from harness import SAYONCE, eventually

WRITING = re.compile(
    r"O_WRONLY|O_RDWR|O_CREAT|^\d+ +(?:mkdir|rename|unlink|rmdir|symlink|link|chmod|truncate)"
)
CALLS = "connect,sendto,%file"


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_nothing_leaves_the_machine_and_nothing_is_written_elsewhere(home, tmp_path):
    home.use_model()
    assert "minilm" in home.settle()["embedder"].lower()  # Now it is cached.
    home.stop()
    shop = home.repository()
    home.env["PYTHONDONTWRITEBYTECODE"] = "1"

    def traced(name, *arguments):
        strace = ["strace", "-f", "-qq", "--seccomp-bpf", "-y", "-e", f"trace={CALLS}", "-o", tmp_path / name]
        return subprocess.Popen(
            [*strace, SAYONCE, *arguments], cwd=shop, env=home.env, stderr=subprocess.DEVNULL
        )

    with traced("daemon", "start"):
        eventually(home.pid, 120)
        assert traced("install", "install", "claude-code", "--yes").wait() == 0
        home.say("From now on, always keep prices in integer cents.", shop)
        home.ran("pytest", shop, output="1 failed", exit_code=1)
        home.hook("Stop", shop, last_assistant_message="One test still fails.")
        home.git(shop, "commit", "--allow-empty", "-m", "Keep prices in cents")
        assert "integer cents" in home.briefing(shop)
        assert traced("doctor", "doctor").wait() == 0
        home.run("forget", home.results("search", "prices", cwd=shop)[0]["id"], "--confirm")
        home.run("dream")
        home.stop()

    calls = [line for trace in tmp_path.iterdir() for line in trace.read_text(errors="replace").splitlines()]
    addresses = {found for line in calls for found in re.findall(r'inet_(?:addr|pton)\([^"]*"([^"]+)"', line)}
    assert addresses == {"127.0.0.1"}
    written = {
        path
        for line in calls
        if WRITING.search(line) and "= -1" not in line
        for path in re.findall(r'"(/[^"]*)"', line)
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
