"""How long do import and export take, and what does an import cost an agent that works meanwhile?

    python benchmarks/importing.py [--rows N]

Runs the installed command in a scratch home, with no embedder, on generated rows of about 300 characters.
"""

from __future__ import annotations

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles

from sayonce.edge import launchers, paths

SAYONCE = Path(sys.executable).with_name("sayonce")


def write_rows(path: Path, count: int) -> None:
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlucm", k=chance.randint(2, 9))) for _ in range(20_000)]

    def sentence(length: int) -> str:
        return " ".join(words[int(len(words) ** chance.random()) - 1] for _ in range(length))

    with path.open("w") as file:
        for n in range(count):
            row = {"ref": str(n), "project": "big", "kind": "commit", "time": 1_700_000_000 + n * 60}
            print(
                json.dumps(
                    row | {"title": sentence(8), "text": sentence(40), "files": [f"src/{sentence(1)}.py"]}
                ),
                file=file,
            )


def measure(home: Path, rows: int) -> None:
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "SAYONCE_PORT": "0"}
    store = paths.private_folder(str(home / ".sayonce"))
    Path(store, paths.CONFIG).write_text('[embedder]\nprovider = "off"\n')
    launchers.write(store)
    write_rows(home / "rows.jsonl", rows)

    def seconds(*command: object, stdin: bytes = b"") -> float:
        start = time.perf_counter()
        subprocess.run(
            list(map(str, command)), input=stdin, env=env, cwd=home, stdout=subprocess.DEVNULL, check=True
        )
        return time.perf_counter() - start

    def hooks_while(going: Callable[[int], bool]) -> list[float]:
        times: list[float] = []
        while going(len(times)):
            call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": str(time.time())}
            payload = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": str(home), **call}
            hook = launchers.path_of(store, launchers.HOOK)
            times.append(1000 * seconds(hook, "claude-code", stdin=json.dumps(payload).encode()))
            time.sleep(0.25)
        return times

    try:
        seconds(SAYONCE, "status", "--wait")
        idle, start = hooks_while(lambda count: count < 20), time.perf_counter()
        with subprocess.Popen([SAYONCE, "import", "rows.jsonl"], env=env, cwd=home) as importing:
            busy = hooks_while(lambda count: count < 2 or importing.poll() is None)
        print(f"import        {time.perf_counter() - start:6.1f} s")
        print(f"import again  {seconds(SAYONCE, 'import', 'rows.jsonl'):6.1f} s")
        print(f"export        {seconds(SAYONCE, 'export'):6.1f} s")
        for name, times in (("hook, idle", idle), ("hook, during", busy)):
            print(f"{name:13} {median(times):6.1f} ms median, {quantiles(times, n=20)[-1]:.1f} p95")
    finally:
        seconds(SAYONCE, "stop")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    with tempfile.TemporaryDirectory(prefix="so-") as home:
        measure(Path(home), parser.parse_args().rows)


if __name__ == "__main__":
    main()
