"""What an agent waits for, as multiples of a bare start of the same Python, measured in turns.

    python benchmarks/hooks.py [--rows N] [--rounds N]

Runs the installed command in a scratch home with the default embedder, on generated commits and 200 rules.
The hooks are then timed again beside an import, a backfill, consolidation, seven other sessions, and a model
that takes 30 seconds over each request to compress or to curate. The 95th percentile should stay within twice
the median.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median, quantiles

from importing import SAYONCE, write_rows
from transcripts import write_transcript

OTHER_SESSIONS = 7
MODEL_SECONDS = 30
IDLE_SECONDS = 60
NUMBERS = itertools.count()  # No call or prompt comes twice.
BARE = "python -c pass"
HELLO = b'{"jsonrpc":"2.0","id":1,"method":"initialize"}\n{"jsonrpc":"2.0","id":2,"method":"tools/list"}\n'


class SlowModel(BaseHTTPRequestHandler):
    asked, released = threading.Event(), threading.Event()

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.asked.set()
        self.released.wait(MODEL_SECONDS)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": '[{"id": 0}]'}}]}).encode())

    def log_message(self, *_: object) -> None:
        pass


def compare(title: str, jobs: dict[str, Callable[[int], object]], rounds: int) -> float:
    """Time the jobs in turns. Returns the seconds of a bare start."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for n in itertools.islice(NUMBERS, rounds):
        for name, job in jobs.items():
            time.sleep(0.05)
            start = time.perf_counter()
            job(n)
            times[name].append(time.perf_counter() - start)
    bare = median(times[BARE])
    print(f"{title}. A bare start takes {bare * 1000:.0f} ms. Median and 95th percentile, in bare starts:")
    for name, taken in times.items():
        slow = quantiles(taken, n=20)[-1]
        note = ", over twice the median" if slow > 2 * median(taken) else ""
        print(f"  {name:24} {median(taken) / bare:4.1f}  {slow / bare:4.1f}  ({slow * 1000:.0f} ms{note})")
    return bare


def compare_beside(
    title: str, jobs: dict[str, Callable[[int], object]], rounds: int, *loads: Callable[[int], object]
) -> None:
    """Time the jobs while each of these loads is run again and again."""
    done = threading.Event()

    def repeat(load: Callable[[int], object]) -> None:
        while not done.is_set():
            load(next(NUMBERS))

    with ThreadPoolExecutor(len(loads)) as pool:
        running = [pool.submit(repeat, load) for load in loads]
        try:
            compare(title, jobs, rounds)
        finally:
            done.set()
    for future in running:
        future.result()


def measure(home: Path, rows: int, rounds: int) -> None:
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

    def tool(event: str, n: int, **fields: object) -> bytes:
        call = {"tool_name": "Bash", "tool_use_id": f"t{n}", "tool_input": {"command": f"pytest -k case{n}"}}
        return hook(event, **call, tool_response={"stdout": "1 passed\n" * 200}, **fields)

    write_rows(home / "rows.jsonl", rows)
    texts = [json.loads(line)["text"] for line in (home / "rows.jsonl").read_text().splitlines()[:200]]
    rules = (
        json.dumps({"kind": "rule", "text": f"Never run `tool{n}`: {text[:60]}."})
        for n, text in enumerate(texts)
    )
    run(f"{SAYONCE} import -", "\n".join(rules).encode())
    run(f"{SAYONCE} import ~/rows.jsonl")
    pid = json.loads(run(f"{SAYONCE} status --wait --json"))["pid"]

    def prompt(n: int, **fields: object) -> bytes:
        return hook("UserPromptSubmit", prompt=f"Look into {texts[n % len(texts)][:120]} {n}", **fields)

    hooks: dict[str, Callable[[int], object]] = {
        BARE: lambda n: run(f"{sys.executable} -c pass"),
        "before a tool": lambda n: tool("PreToolUse", n),
        "after a tool": lambda n: tool("PostToolUse", n),
        "session start": lambda n: hook("SessionStart", session_id=f"new{n}", source="startup"),
        "prompt": prompt,
    }
    commands: dict[str, Callable[[int], object]] = {
        "MCP start to tools/list": lambda n: run("~/.sayonce/bin/sayonce-mcp", HELLO),
        "sayonce search": lambda n: run(f"{SAYONCE} search {texts[n % len(texts)][:40]}"),
    }

    def import_rows(n: int) -> None:
        write_rows(more := home / "more.jsonl", min(rows, 5_000))
        more.write_text(more.read_text().replace('"ref": "', f'"ref": "{n}-'))
        run(f"{SAYONCE} import {more}")

    def read_history(n: int) -> None:
        write_transcript(history := folder / "history.jsonl", 2_000_000)
        history.write_text(history.read_text().replace('": "s"', f'": "s{n}"').replace('": "r', f'": "r{n}-'))
        run(f"{SAYONCE} import {history}")

    def work_a_turn(n: int) -> None:
        """Send a prompt and five calls, a second apart: faster than a model thinks."""
        session = f"beside{threading.get_ident()}"
        prompt(n, session_id=session)
        for call in itertools.islice(NUMBERS, 5):
            time.sleep(1)
            tool("PreToolUse", call, session_id=session)
            tool("PostToolUse", call, session_id=session)
        hook("Stop", session_id=session, last_assistant_message="The tests pass.")

    def compare_beside_a_slow_model() -> None:
        (other := home / "other").mkdir()  # In our project, the timed turns would crowd this work out.
        for n in range(rounds):  # Enough to keep the model busy to the end.
            place = {"session_id": f"work{n}", "cwd": str(other)}
            edit = {"tool_name": "Bash", "tool_input": {"command": f"sed -i s/a/b/ part{n}.py"}}
            hook("PostToolUse", **place, tool_use_id=f"edit{n}", **edit)
            hook("Stop", **place, last_assistant_message=f"Fixed the total of part {n}.")
        run(f"{SAYONCE} status --wait")
        model = ThreadingHTTPServer(("127.0.0.1", 0), SlowModel)
        threading.Thread(target=model.serve_forever, daemon=True).start()
        for setting in (f"url http://127.0.0.1:{model.server_port}", "model slow", "provider openai"):
            run(f"{SAYONCE} config compress.{setting}")
            run(f"{SAYONCE} config curate.{setting}")
        waiting = threading.Thread(target=run, args=[f"{SAYONCE} status --wait"])  # Starts the job now.
        waiting.start()
        threading.Thread(target=run, args=[f"{SAYONCE} curate 2>&1 || true"], daemon=True).start()
        try:
            if not SlowModel.asked.wait(180):
                raise SystemExit("The model was never asked.")
            compare(f"With a model that takes {MODEL_SECONDS} s", hooks, rounds)
            if not waiting.is_alive():
                raise SystemExit("The model's work ended before the measurement did.")
        finally:
            run(f"{SAYONCE} config compress.provider off")
            run(f"{SAYONCE} config curate.provider off")
            SlowModel.released.set()
            waiting.join()

    try:
        bare = compare("On default settings", hooks | commands, rounds)
        run(f"{SAYONCE} status --wait")
        time.sleep(10)
        before = processor_seconds(pid)
        time.sleep(IDLE_SECONDS)
        share = (processor_seconds(pid) - before) / IDLE_SECONDS
        print(f"Idle: {share:.2%} of a core, {megabytes(pid):.0f} MB resident.")
        compare_beside("With eight sessions", hooks, rounds, *[work_a_turn] * OTHER_SESSIONS)
        compare_beside("During consolidation", hooks, rounds, lambda n: run(f"{SAYONCE} dream"))
        compare_beside_a_slow_model()
        compare_beside("During an import", hooks, rounds, import_rows)
        compare_beside("During a backfill", hooks, rounds, read_history)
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
    parser.add_argument("--rounds", type=int, default=100)
    with tempfile.TemporaryDirectory(prefix="so-") as scratch:
        measure(Path(scratch), **vars(parser.parse_args()))
