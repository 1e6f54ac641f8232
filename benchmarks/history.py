"""How soon is a repository's history searchable, against the time git itself takes to list it?

Usage: history.py [REPOSITORY | CORPUS.jsonl]
Without either, it makes a repository of 5,000 commits. From a corpus it makes one with a commit for each
row's `title`, `text` and `files`.
The clock runs from `sayonce backfill` until `sayonce search` finds the oldest commit, which is read
last. The daemon is running already and has no embedder. Fails above 30 times `git log --name-status`.
"""

import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

COMMITS, FILES, MOST = 5_000, 1_500, 30.0
WORDS = ["".join(letters) for letters in itertools.product("bdklmnprst", "aeiou", "dlmnrst", "aeiou", "dnrt")]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
CHANCE = random.Random(1)

Commit = tuple[str, list[str]]  # Its message and its files.


def words(length: int) -> str:
    return " ".join(CHANCE.choices(WORDS, cum_weights=ZIPF, k=length))


def generated() -> Iterator[Commit]:
    """Each has a subject, up to 40 words of body, and changes one to four files."""
    paths = [f"src/part{n % 12}/unit{n % 125}/file{n}.py" for n in range(FILES)]
    for _ in range(COMMITS):
        message = f"{CHANCE.choice(['feat', 'fix', 'docs'])}: {words(6)}\n\n{words(CHANCE.randrange(40))}"
        yield message, CHANCE.sample(paths, CHANCE.randint(1, 4))


def listed(corpus: Path) -> Iterator[Commit]:
    for row in map(json.loads, corpus.read_bytes().splitlines()):
        title, text = row["title"], row["text"]
        yield text if text.startswith(title) else f"{title}\n\n{text}", row["files"]


def make_repository(root: Path, commits: Iterator[Commit], environment: dict[str, str]) -> None:
    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    stream = []
    for n, (message, paths) in enumerate(commits):
        stream += [
            f"commit refs/heads/main\ncommitter dev <dev@example.com> {1_700_000_000 + 600 * n} +0000\n"
        ]
        stream += [data(message), *(f"M 644 inline {path}\n{data(words(100))}" for path in paths)]
    root.mkdir()
    for arguments, given in (("init -qb main", ""), ("fast-import --quiet", "".join(stream)), ("gc -q", "")):
        subprocess.run(
            ["git", *arguments.split()], input=given.encode(), cwd=root, env=environment, check=True
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        programs = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        environment = {"HOME": home, "PATH": programs, "SAYONCE_PORT": "0"}
        root = Path(sys.argv[1] if sys.argv[1:] else Path(home, "history"))
        if not root.is_dir():
            commits, root = listed(root) if sys.argv[1:] else generated(), Path(home, "history")
            make_repository(root, commits, environment)
        Path(home, ".sayonce").mkdir(mode=0o700)
        Path(home, ".sayonce", "config.toml").write_text('[embedder]\nprovider = "off"\n')

        def run(*command: str) -> tuple[str, float]:
            started = time.perf_counter()
            printed = subprocess.check_output(command, cwd=root, env=environment, text=True, errors="replace")
            return printed, time.perf_counter() - started

        by_git = statistics.median(run("git", "log", "--branches", "--name-status")[1] for _ in range(5))
        oldest = run("git", "log", "--branches", "--format=%H %s")[0].splitlines()[-1]
        name, _, subject = oldest.partition(" ")
        try:
            run("sayonce", "status", "--wait")
            report, reading = run("sayonce", "backfill", "--json")
            found, searching = run("sayonce", "search", "--json", "--", subject)
        finally:
            run("sayonce", "stop")
    if name not in [memory["ref"] for memory in json.loads(found)["results"]]:
        sys.exit(f"The oldest commit was not found after: {report}")
    ours = reading + searching
    print(f"{json.loads(report)['commits_added']:,} commits searchable after {ours:.2f} s")
    print(f"git log --name-status: {by_git:.2f} s, so {ours / by_git:.1f} times as long (at most {MOST:g})")
    sys.exit(ours / by_git > MOST)


if __name__ == "__main__":
    main()
