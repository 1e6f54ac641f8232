"""What an agent waits for, as multiples of a bare start of the same Python, measured in turns.

    python benchmarks/hooks.py [--rows N]

Runs the installed command in a scratch home with the default embedder, on generated commits and 200 rules.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from importing import SAYONCE, write_rows

ROUNDS = 40
IDLE_SECONDS = 60
HELLO = b'{"jsonrpc":"2.0","id":1,"method":"initialize"}\n{"jsonrpc":"2.0","id":2,"method":"tools/list"}\n'


def measure(home: Path, rows: int) -> None:
    passed_on = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_CERT_"))}
    env = passed_on | {"HOME": str(home), "PATH": "/usr/bin:/bin", "SAYONCE_PORT": "0"}
    env.setdefault("HF_HOME", str(Path(tempfile.gettempdir(), "sayonce-models")))
    (folder := home / "big").mkdir()

    def run(command: str, stdin: bytes = b"") -> bytes:
        return subprocess.run(
            command, shell=True, input=stdin, cwd=folder, env=env, stdout=subprocess.PIPE, check=True
        ).stdout

    def hook(event: str, **fields: object) -> bytes:
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(folder), **fields}
        return run("~/.sayonce/bin/sayonce-hook claude-code || true", json.dumps(payload).encode())

    def tool(event: str, n: int) -> bytes:
        call = {"tool_name": "Bash", "tool_use_id": f"t{n}", "tool_input": {"command": f"pytest -k case{n}"}}
        return hook(event, **call, tool_response={"stdout": "1 passed\n" * 200})

    write_rows(home / "rows.jsonl", rows)
    texts = [json.loads(line)["text"] for line in (home / "rows.jsonl").read_text().splitlines()[:200]]
    rules = (
        json.dumps({"kind": "rule", "text": f"Never run `tool{n}`: {text[:60]}."})
        for n, text in enumerate(texts)
    )
    run(f"{SAYONCE} import -", "\n".join(rules).encode())
    run(f"{SAYONCE} import ~/rows.jsonl")
    pid = json.loads(run(f"{SAYONCE} status --wait --json"))["pid"]
    jobs = {
        "python -c pass": lambda n: run(f"{sys.executable} -c pass"),
        "before a tool": lambda n: tool("PreToolUse", n),
        "after a tool": lambda n: tool("PostToolUse", n),
        "session start": lambda n: hook("SessionStart", session_id=f"new{n}", source="startup"),
        "prompt": lambda n: hook("UserPromptSubmit", prompt=f"Please look into {texts[n][:120]}"),
        "MCP start to tools/list": lambda n: run("~/.sayonce/bin/sayonce-mcp", HELLO),
        "sayonce search": lambda n: run(f"{SAYONCE} search {texts[n][:40]}"),
    }
    times: dict[str, list[float]] = {name: [] for name in jobs}
    try:
        for n in range(ROUNDS):
            for name, job in jobs.items():
                time.sleep(0.05)
                start = time.perf_counter()
                job(n)
                times[name].append(time.perf_counter() - start)
        bare = median(times["python -c pass"])
        print(f"A bare start takes {bare * 1000:.0f} ms. Median and 95th percentile, as multiples of it:")
        for name, taken in list(times.items())[1:]:
            print(f"  {name:24} {median(taken) / bare:4.1f}  {quantiles(taken, n=20)[-1] / bare:4.1f}")
        run(f"{SAYONCE} status --wait")
        time.sleep(10)
        before = processor_seconds(pid)
        time.sleep(IDLE_SECONDS)
        share = (processor_seconds(pid) - before) / IDLE_SECONDS
        print(f"Idle: {share:.2%} of a core, {megabytes(pid):.0f} MB resident.")
        run(f"{SAYONCE} stop")
        start = time.perf_counter()
        briefed = b"additionalContext" in hook("SessionStart", session_id="cold", source="startup")
        taken = (time.perf_counter() - start) / bare
        print(f"Cold start: {taken:.0f} bare starts, {'with' if briefed else 'NO'} briefing.")
    finally:
        run(f"{SAYONCE} stop")


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    with tempfile.TemporaryDirectory(prefix="so-") as scratch:
        measure(Path(scratch), parser.parse_args().rows)
