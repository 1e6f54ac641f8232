"""Watch the folders in which agents have worked lately."""

import os
import platform
import re
import sys
import threading
import time
from collections.abc import Generator
from pathlib import Path

import watchfiles

from sayonce import health
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest.gate import is_captured
from sayonce.model import DAY, EventKind
from sayonce.sources.files import changes, snapshot
from sayonce.sources.files.snapshot import Snapshot, is_module
from sayonce.sources.polling import Switch, Throttle
from sayonce.toolchain import manifests

# inotify spends a watch on each folder, so there ignored folders must be left out one by one.
_WHOLE_TREE = sys.platform != "linux"
RECENT = 3 * DAY
MOST_TREES = 8
_SETTLE_SECONDS = 0.4  # An editor that saves by rename has put the file back by then.
_LONGEST_UNSETTLED = 10.0
_CHOOSE_SECONDS = 60.0


def is_windows_drive(folder: Path) -> bool:
    """Return whether this is a drive that WSL mounts, where a change made in Windows raises no alert."""
    return "microsoft" in platform.release().lower() and bool(re.match(r"/mnt/[a-z]/", f"{folder}/"))


class Alerts:
    """A tree's notifications. They gather inside watchfiles until asked for, so no thread is needed."""

    def __init__(self, root: Path, snapshot: Snapshot) -> None:
        self._root = root
        self.snapshot = snapshot
        self.failure = ""  # Why it polls.
        self.has_gaps = False  # A folder that is deleted and made again is no longer watched.
        self._changes = self._watch()
        self.any()  # Starts it.

    def any(self) -> bool:
        """Return whether anything that could alter the snapshot has happened since the last call."""
        try:
            seen = [(change, self._relative(path)) for change, path in next(self._changes)]
        except (OSError, RuntimeError, ValueError, StopIteration) as error:
            if self.failure or isinstance(error, FileNotFoundError):
                self.has_gaps = True
            else:
                self.failure = str(error).partition("\n")[0][:80] or type(error).__name__
                self._changes = self._watch()
                self.any()
            return True
        if any(
            change is watchfiles.Change.deleted and path in self.snapshot.folders for change, path in seen
        ):
            self.has_gaps = True
        return self.has_gaps or any(self._matters(path) for _, path in seen)

    def close(self) -> None:
        self._changes.close()

    def _watch(self) -> Generator[set[tuple[watchfiles.Change, str]], None, None]:
        polling = bool(self.failure) or is_windows_drive(self._root)
        recursive = _WHOLE_TREE and not polling
        return watchfiles.watch(
            *([self._root] if recursive else (self._root / folder for folder in self.snapshot.folders)),
            watch_filter=None,
            debounce=1,
            step=1,
            rust_timeout=1,
            yield_on_timeout=True,
            recursive=recursive,
            force_polling=polling,
            poll_delay_ms=2_000,
            ignore_permission_denied=polling,  # When true, it also hides a full inotify table.
        )

    def _relative(self, path: str) -> str:
        return os.path.relpath(path, self._root).replace(os.sep, "/")

    def _matters(self, path: str) -> bool:
        snapshot, changed = self.snapshot, self._root / path
        folder, _, name = path.rpartition("/")
        if folder not in snapshot.folders:
            return False
        if is_module(path):
            return (path in snapshot.modules) != os.path.exists(changed)
        if name == ".gitignore" or manifests.is_manifest(path):
            return True
        return not name.startswith(".") and (path in snapshot.folders) != os.path.isdir(changed)


class Tree:
    """One watched folder."""

    def __init__(self, ctx: LocalContext, root: Path, switch: Switch) -> None:
        self._ctx = ctx
        self._root = root
        self._switch = switch
        self._alerts: Alerts | None = None
        self._alerted_at: tuple[float, float] | None = (0.0, 0.0)  # The first and last alert that wait.

    @property
    def is_dirty(self) -> bool:
        return self._alerted_at is not None

    @property
    def problem(self) -> str:
        failure = alerts.failure if (alerts := self._alerts) else ""
        cure = "On Linux, raise fs.inotify.max_user_watches and max_user_instances."
        return failure and f"{self._root} is polled, since it cannot be watched ({failure}). {cure}"

    def listen(self) -> None:
        if self._alerts and self._alerts.any():
            now = time.monotonic()
            self._alerted_at = (self._alerted_at[0] if self._alerted_at else now, now)

    def look_if_settled(self) -> None:
        if self._alerted_at is None or changes.git_is_writing(self._root):
            return
        first, last = (time.monotonic() - moment for moment in self._alerted_at)
        if last < _SETTLE_SECONDS and first < _LONGEST_UNSETTLED:
            return
        self._alerted_at = None
        try:
            self._look()
        except snapshot.TooManyFoldersError:
            self.close()  # Its commits still tell what changed.

    def close(self) -> None:
        if self._alerts:
            self._alerts.close()
        self._alerts = None

    def _look(self) -> None:
        ctx, root = self._ctx, self._root
        if not root.is_dir() or health.access_problem(root):  # Moved or barred: its modules were not deleted.
            self.close()
            return
        project = ctx.projects.at(str(root))
        others = {other.root for other in ctx.store.projects.all() if other.root and other.id != project.id}
        new = snapshot.take(root, ctx.home, others, ctx.scheduler.yield_to_foreground)
        if changes.git_is_writing(root) or snapshot.position(root) != (new.head, new.stash):
            self._look_again()
            return
        old = self._alerts.snapshot if self._alerts else new
        found = [
            change
            for change in changes.between(root, old, new)
            if self._switch.was_on(change.time)
            and is_captured(ctx, project, change.time, [str(root / change.path)])
        ]
        for event in changes.events(project.id, root, found):
            ingest.record(ctx, event)
        # A manifest that is half written is compared, once whole, with what it last was.
        new.manifests |= {
            path: old.manifests.get(path, {}) for path, read in new.manifests.items() if read is None
        }
        self._follow(new)

    def _follow(self, new: Snapshot) -> None:
        if self._alerts and self._alerts.snapshot.folders == new.folders and not self._alerts.has_gaps:
            self._alerts.snapshot = new
            return
        self.close()
        self._alerts = Alerts(self._root, new)
        self._look_again()  # For what happened while nothing listened.

    def _look_again(self) -> None:
        self._alerted_at = (time.monotonic(), time.monotonic())


class FileWatcher:
    def __init__(self, ctx: LocalContext) -> None:
        self._ctx = ctx
        self._switch = Switch(ctx, "files")
        self._lock = threading.Lock()  # `pending` is asked from other threads.
        self._throttle = Throttle()
        self._trees: dict[Path, Tree] = {}
        self._chosen = (-1, 0.0)  # The count of news, and the time, when the trees were last chosen.

    @property
    def is_dirty(self) -> bool:
        return any(tree.is_dirty for tree in list(self._trees.values()))

    @property
    def problems(self) -> dict[Path, str]:
        return {root: tree.problem for root, tree in list(self._trees.items()) if tree.problem}

    def step(self) -> bool:
        with self._lock:
            self._listen(at_once=False)
            for tree in self._trees.values():
                tree.look_if_settled()
        return False

    def pending(self) -> int:
        if not self._lock.acquire(timeout=0.1):
            return 1
        try:
            self._listen(at_once=True)
            return sum(tree.is_dirty for tree in self._trees.values())
        finally:
            self._lock.release()

    def close(self) -> None:
        with self._lock:
            self._keep([])

    def _listen(self, *, at_once: bool) -> None:
        count = self._ctx.scheduler.wait_for_work(-1, 0)
        if not self._switch.is_on():
            self._keep([])
            self._chosen = (-1, 0.0)
        elif at_once or count != self._chosen[0] or time.monotonic() - self._chosen[1] > _CHOOSE_SECONDS:
            self._chosen = (count, time.monotonic())
            self._keep(self._roots())
        if at_once or self.is_dirty or self._throttle.is_over:
            with self._throttle.after():
                for tree in self._trees.values():
                    tree.listen()

    def _keep(self, roots: list[Path]) -> None:
        for root in self._trees.keys() - set(roots):
            self._trees.pop(root).close()
        for root in set(roots) - self._trees.keys():
            self._trees[root] = Tree(self._ctx, root, self._switch)

    def _roots(self) -> list[Path]:
        """Return each recent project's folder, and the worktrees and clones of it where prompts were sent."""
        ctx, roots = self._ctx, []
        since = ctx.now() - RECENT
        for project in ctx.projects.in_use(since)[:MOST_TREES]:
            prompts = ctx.store.events.of_project(project.id, EventKind.PROMPT, since, 20)
            folders = dict.fromkeys([*(prompt.cwd for prompt in prompts if prompt.cwd), project.root or ""])
            roots += [ctx.projects.root_of(folder, project) for folder in folders if os.path.isdir(folder)]
        too_wide = [Path.home().resolve(), Path(os.environ.get("TMPDIR") or "/tmp").resolve()]
        narrow = (root for root in roots if not any(wide.is_relative_to(root) for wide in too_wide))
        return list(dict.fromkeys(narrow))[:MOST_TREES]
