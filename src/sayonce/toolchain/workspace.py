"""Resolve the paths and branches of a tool call against the project in which it is made."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sayonce import git
from sayonce.toolchain.command import ROOT, START
from sayonce.toolchain.invocations import Invocation
from sayonce.toolchain.syntax import joined

_MOST_MATCHES = 200
_PREVIOUS = "@{-1}"  # Git's name for the branch that was checked out before.
_IN_NO_PATH = re.compile(r"[\0\ud800-\udc7f\udd00-\udfff]")  # The system would refuse to look it up.


@dataclass(frozen=True, slots=True)
class Workspace:
    cwd: str
    root: str

    def absolute(self, path: str, folder: str = START) -> str:
        """Return the path in full, or "" if it starts with something that only the running shell knows."""
        first, slash, rest = joined(folder, path).partition("/")
        home = os.path.expanduser("~")
        start = {START: self.cwd, ROOT: self.root, "$HOME": home, "~": home}.get(first, first)
        unusable = start.startswith(("$", "~")) or _IN_NO_PATH.search(start + rest) or len(rest) > 4096
        return "" if unusable else Path(os.path.normpath(start + slash + rest)).as_posix()

    def expanded(self, path: str, folder: str) -> list[str]:
        """Return the path in full, and the files that it matches if it is a pattern."""
        if not (full := self.absolute(path, folder)):
            return []
        # A pattern of many levels could walk the whole disk.
        is_pattern = 0 < sum("*" in level or "?" in level for level in full.split("/")) < 3
        return [full, *islice(glob.iglob(full), _MOST_MATCHES)] if is_pattern else [full]

    def relative(self, path: str) -> str | None:
        """Return where a full path lies in the project, in any of its worktrees. None if it is outside."""
        if Path(path).is_relative_to(self.root):
            return Path(path).relative_to(self.root).as_posix()
        real, root = Path(os.path.realpath(path)), Path(os.path.realpath(self.root))
        tree = git.work_tree(real)
        if tree and not real.is_relative_to(root) and git.common_dir(tree) == git.common_dir(root):
            root = tree
        return real.relative_to(root).as_posix() if real.is_relative_to(root) else None

    def holds(self, folder: str) -> bool:
        return self.relative(self.absolute(folder)) is not None

    def branch(self, run: Invocation, earlier: Sequence[Invocation]) -> str:
        """Return the branch that a command acts on after the earlier ones of its line, or "" if unknown."""
        if (tree := self._tree(run)) is None:
            return ""
        visited = [_PREVIOUS, "HEAD"]
        for step in earlier:
            switches = step.program == "git" and step.words[:1] in (("switch",), ("checkout",))
            if switches and self._tree(step) == tree and (name := self._switched_to(step)) is not None:
                visited.append(visited[-2] if name in ("-", _PREVIOUS) else name)
        if visited[-1] == _PREVIOUS:
            return (git.ask(tree, "rev-parse", "--abbrev-ref", _PREVIOUS, timeout=1) or "").strip()
        return git.branch(tree) if visited[-1] == "HEAD" else visited[-1]

    def _switched_to(self, run: Invocation) -> str | None:
        """Return the branch that a checkout moves to: "" for none, and None if it only restores files."""
        for option in ("-b", "-B", "-c", "-C", "--create", "--orphan"):
            if option in run.flags:
                return run.values[option]
        if len(run.words) != 2 or "--" in run.flags:
            return None
        if run.words[0] == "checkout" and os.path.exists(self.absolute(run.words[1], run.folder)):
            return None
        return "" if "--detach" in run.flags else run.words[1]

    def _tree(self, run: Invocation) -> Path | None:
        folder = self.absolute(run.folder)
        return git.work_tree(Path(folder)) if os.path.isdir(folder) else None
