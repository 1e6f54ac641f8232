"""Make the README's screenshot: this project's own commits and rules, in the viewer.

    python scripts/screenshot.py

It works on a clone in a scratch home, and needs `chromium` on the PATH and the `dev` dependencies.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from sayonce.edge import launchers, paths

ROOT = Path(__file__).resolve().parent.parent
PICTURE = ROOT / "docs" / "viewer.png"
SAYONCE = Path(sys.executable).with_name("sayonce")
ENFORCED = "Never edit edge/tools.json by hand: scripts/generate.py writes it."
PINNED = "The hook imports only the standard library: an agent waits for it at every tool call."
RULES = {
    "One SQLite file is the truth. Every index can be rebuilt from it.": "decision",
    ENFORCED: "rule",
    "The agent never waits for us, and never breaks because of us.": "decision",
    "An error names its cause and its cure.": "rule",
    "Redact secrets before anything reaches the disk.": "security",
    PINNED: "rule",
}


def photograph(home: Path, chromium: str) -> None:
    clone, store = home / "sayonce", paths.private_folder(str(home / ".sayonce"))
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "SAYONCE_PORT": "0", "SAYONCE_HOOK_SECONDS": "20"}

    def run(*command: object, stdin: str = "") -> str:
        arguments = list(map(str, command))
        return subprocess.check_output(arguments, input=stdin, env=env, cwd=clone, text=True)

    clone.mkdir()
    Path(store, paths.CONFIG).write_text('[embedder]\nprovider = "off"\n')
    launchers.write(store)
    run("git", "clone", "--quiet", ROOT, ".")
    try:
        run(SAYONCE, "backfill")
        saved = {
            text: json.loads(run(SAYONCE, "save", text, "-T", kind, "--json")) for text, kind in RULES.items()
        }
        run(SAYONCE, "enforce", saved[ENFORCED]["id"])
        run(SAYONCE, "pin", saved[PINNED]["id"])
        opening = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(clone)}
        run(launchers.path_of(store, launchers.HOOK), "claude-code", stdin=json.dumps(opening))
        run(SAYONCE, "status", "--wait")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, env=env)
            page = browser.new_page(viewport={"width": 1280, "height": 780}, device_scale_factor=1.5)
            page.goto(json.loads(run(SAYONCE, "ui", "--json"))["url"])
            page.get_by_text("Pinned").first.wait_for()
            page.wait_for_selector("nav .count")
            page.screenshot(path=PICTURE)
    finally:
        run(SAYONCE, "stop")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        photograph(Path(folder), shutil.which("chromium") or sys.exit("There is no `chromium` on the PATH."))
    print(f"Wrote {PICTURE.relative_to(ROOT)}.")
