"""Do the viewer's pages stay quick in a large store?

    python benchmarks/viewer.py [--rows N]

Opens each view in Chromium, in a project of 500 generated memories and then of N, with no embedder. A time
runs from the change of URL until the view is drawn, and is the median of five.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from importing import SAYONCE, write_rows
from playwright.sync_api import Page, sync_playwright

from sayonce.edge import paths

SMALL = 500
VIEWS = {
    "home": "?",
    "search": "?q=the+tea+is+in+a+tin&",
    "briefing": "briefing?",
    "rules": "rules?",
    "review": "review?",
    "a memory": "memory/100?",
    "graph": "graph?",
    "health": "health?",
}
OPEN = """(place) => new Promise((drawn) => {
    const began = performance.now();
    const watch = new MutationObserver(() => (watch.disconnect(), drawn(performance.now() - began)));
    watch.observe(document.querySelector("main"), { childList: true });
    location.hash = place;
})"""


def measure(page: Page, home: Path, rows: int) -> dict[str, float]:
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "SAYONCE_PORT": "0"}
    store = paths.private_folder(str(home / ".sayonce"))
    Path(store, paths.CONFIG).write_text('[embedder]\nprovider = "off"\n')
    write_rows(home / "rows.jsonl", rows)

    def run(*arguments: str) -> bytes:
        return subprocess.check_output([SAYONCE, *arguments], env=env, cwd=home)

    try:
        run("import", "rows.jsonl")
        run("status", "--wait")
        page.goto(json.loads(run("ui", "--project", "big", "--json"))["url"])
        page.wait_for_selector("main h1")
        rounds = [
            [page.evaluate(OPEN, f"#/{place}project=big&round={turn}") for place in VIEWS.values()]
            for turn in range(5)
        ]
        return dict(zip(VIEWS, map(median, zip(*rounds, strict=True)), strict=True))
    finally:
        page.goto("about:blank")
        run("stop")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    large = parser.parse_args().rows
    times = []
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for count in (SMALL, large):
            with tempfile.TemporaryDirectory() as folder:
                times.append(measure(tab, Path(folder), count))
    print(f"{'ms':10}{SMALL:>8,}{large:>8,}")
    for view in VIEWS:
        print(f"{view:10}{times[0][view]:8.0f}{times[1][view]:8.0f}")
