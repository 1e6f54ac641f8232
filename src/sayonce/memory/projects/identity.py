"""Find a folder's project by the keys that it was seen under, which outlast a rename, a clone or a removal.

The keys are "git" (the common directory), "remote", "root" (commit), "worktree", "path" (a plain folder)
and "name" (what the settings call it).
"""

from __future__ import annotations

import difflib
import os
import re
import uuid
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from sayonce import git
from sayonce.config import Config
from sayonce.edge import paths
from sayonce.edge.redact import redact
from sayonce.errors import NotFoundError, SayonceError
from sayonce.memory.projects import repositories
from sayonce.memory.projects.exclusions import COVERED, PLACE, Exclusions, is_home, name_key, resolved
from sayonce.memory.search.standing import Scope, StandingCache
from sayonce.model import Filter, Project
from sayonce.store import Store
from sayonce.strings import digest, one_line

Keys = list[tuple[str, str]]
_UNREGISTERED = Project(id="", name="")  # Only global memories apply in it.
IN_DOUBT = Project(id="", name="a folder that is gone", excluded=True)
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_EVIDENCE_READ = 500  # Memories.


class Projects:
    def __init__(
        self,
        store: Store,
        standing: StandingCache,
        home: Path,
        settings: Callable[[], Config],
        now: Callable[[], float],
    ) -> None:
        self._store, self._table, self._standing = store, store.projects, standing
        self._home, self._settings = home, settings
        self._known: dict[tuple[object, ...], str] = {}  # Saves running git for each event.
        self.exclusions = Exclusions(store, standing, home, settings, now)

    def at(self, folder: str, *, register: bool = True) -> Project:
        """Return the project that holds this folder, or a new one. Without `register`, nothing is written.

        In an excluded place the project is an excluded one, and no new one is made.
        """
        path = resolved(folder)
        if paths.trial_at(str(self._home), str(path)):
            return Project(id="", name="a trial of `verify`", excluded=True)
        excluded = self.exclusions.current
        if holder := excluded.holder([os.path.expanduser(folder or "~")]):
            return self._in_excluded_place(path, holder, register)
        if excluded.ids and self._is_gone_unseen(path):  # It may have been an excluded project's worktree.
            return IN_DOUBT
        return self._find(path, register)

    def place(self, folder: str, *, create: bool) -> Project:
        """Return the project that is exactly this folder. `create` makes one, even of an absent folder."""
        path, excluded = resolved(folder), self.exclusions.current
        project = self.at(folder, register=create and self._checkout(path) == path)
        is_deleted = project.id in excluded.deleted and not excluded.holder([str(path.parent)])
        if is_deleted or (project.id and str(path) in self.exclusions.folders(project)):
            return project
        with self._store.write():
            if known := self._table.with_key(PLACE, str(path)):
                return known[0]
            if not create and not (project.id and project.root == str(path)):
                raise NotFoundError(
                    f"No project lies exactly at {path}. `sayonce projects` lists the folders."
                )
            if not (project.id and project.root == str(path)):
                self._table.save(project := replace(self._new(path), root=str(path)))
            if create:
                self._table.add_key(project.id, PLACE, str(path))
        return project

    def root_of(self, folder: str, project: Project) -> Path:
        """Return what `files` are relative to, for work done in this folder: a worktree has its own root."""
        path = resolved(folder)
        removed = (level for level in _absent(path) if self._table.with_key("worktree", str(level)))
        return next(removed, None) or self._checkout(path) or Path(project.root or path)

    def original_of(self, folder: str) -> Path:
        """Return the folder that a new project would have, if it were first seen here."""
        path = resolved(folder)
        return repositories.main_checkout(root) if (root := self._checkout(path)) else path

    def named(self, name: str) -> Project:
        if project := self._table.named(name):
            return project
        close = difflib.get_close_matches(name, [p.name for p in self._table.all() if not p.excluded], n=1)
        cure = f"Did you mean {close[0]}?" if close else "`sayonce projects` lists them."
        raise NotFoundError(f"There is no project named {name!r}. {cure}")

    def ensure(self, name: str) -> Project:
        """Return the project of this name. A new one has no folder."""
        name = _valid_name(name)
        with self._store.write():
            deleted = self.exclusions.current.holder([], [name_key(name)])
            project = self._table.named(name) or self._table.get(deleted or "")
            if project is None:
                project = Project(id=uuid.uuid4().hex, name=name)
                self._table.save(project)
        return project

    def scope(self, project: Project) -> Scope:
        """Return the ids whose memories apply here: its own, its parent's, and the global ones."""
        if project.parent_id and project.parent_id not in self.exclusions.current.ids:
            return (project.id, project.parent_id, None)
        return (project.id, None)

    def is_excluded(self, project_id: str | None) -> bool:
        return project_id in self.exclusions.current.ids

    def in_use(self, since: float) -> list[Project]:
        """Return the projects to watch: used lately, not excluded, and still on disk."""
        recent = (p for p in self._table.all() if p.used_at >= since and not p.excluded)
        return [project for project in recent if project.root and os.path.isdir(project.root)]

    def rename(self, project: Project, name: str) -> Project:
        renamed = replace(project, name=_valid_name(name))
        with self._store.write():
            if (other := self._table.named(renamed.name)) and other.id != project.id:
                raise SayonceError(
                    f"A project is already named {name!r}. `sayonce projects merge` joins two."
                )
            self.keep_configured_name(project)
            self._table.save(renamed)
            self._standing.changed()
        return renamed

    def keep_configured_name(self, project: Project) -> None:
        """Let the settings go on meaning this project, once it has another name."""
        if project.name in self._settings().projects.values():
            self._table.add_key(project.id, "name", project.name)

    def set_excluded(self, project: Project, *, excluded: bool) -> Project:
        (self.exclusions.exclude if excluded else self.exclusions.include)(project)
        return replace(project, excluded=excluded)

    def _in_excluded_place(self, path: Path, holder_id: str, register: bool) -> Project:
        holder, root = self._table.get(holder_id) or IN_DOUBT, self._checkout(path)
        if register and root and (seen_as := (holder_id, root, repositories.stamp(root))) not in self._known:
            self._known[seen_as] = holder_id
            for folder in repositories.worktrees(root):  # Once removed, nothing would tell whose it was.
                self.exclusions.extend(holder, folder)
        known = self._table.with_key("git", str(git.common_dir(root))) if root else []
        own = next(iter(known or self._table.with_key(PLACE, str(path))), None) or self._remembered(path)
        return own if own and own.excluded else holder

    def _is_gone_unseen(self, path: Path) -> bool:
        gone = _absent(path)
        return bool(gone) and not self._checkout(path) and not any(map(self._keyed_by, gone))

    def _find(self, path: Path, register: bool) -> Project:
        root = self._checkout(path)
        removed = [p for level in _absent(path) for p in self._table.with_key("worktree", str(level))]
        folder, name = self._configured(path, root)
        if removed and not (folder and not folder.exists()):
            return removed[0]
        if folder and not (root and folder == repositories.main_checkout(root)):
            return self._named_in_settings(name, folder, None, register)
        if root is None:
            return self._plain_folder(path, register)
        seen_as = (root, repositories.stamp(root), name, self.exclusions.current.deleted)
        if seen_as in self._known and (project := self._table.get(self._known[seen_as])):
            return project
        project = self._repository(root, name, register)
        # A repository is asked again after its first commit.
        if register and "root" in dict(self._table.keys(project.id)):
            self._known[seen_as] = project.id
        return project

    def _configured(self, path: Path, root: Path | None) -> tuple[Path | None, str]:
        """Return the nearest folder in the settings, and its name. A worktree counts as its original."""
        if not (names := {resolved(folder): name for folder, name in self._settings().projects.items()}):
            return None, ""
        levels = [path, *path.parents]
        if root:
            original = repositories.main_checkout(root) / path.relative_to(root)
            levels[levels.index(root) + 1 : levels.index(root) + 1] = [original, *original.parents]
        return next(((level, names[level]) for level in levels if level in names), (None, ""))

    def _named_in_settings(self, name: str, folder: Path, earlier: Project | None, register: bool) -> Project:
        """Return the project that the settings call so. A folder's own project takes a name that is new."""
        project = next(iter(self._table.with_key("name", name)), None) or self._table.named(name)
        if project is None and earlier and earlier.root == str(folder):
            names = {earlier.name, *(value for kind, value in self._table.keys(earlier.id) if kind == "name")}
            if names.isdisjoint(self._settings().projects.values()):
                return self.rename(earlier, name) if register else earlier
        if not register:
            return project or _UNREGISTERED
        project = project or self.ensure(name)
        if project.root is None and not project.excluded:
            self._table.save(project := replace(project, root=str(folder)))
        return project

    def _checkout(self, path: Path) -> Path | None:
        root = git.work_tree(path)
        # A home folder kept in git would otherwise swallow every plain folder under it.
        return None if root and root != path and is_home(root) else root

    def _repository(self, root: Path, name: str, register: bool) -> Project:
        common, main = git.common_dir(root), repositories.main_checkout(root)
        keys: Keys = [("remote", remote) for remote in repositories.remotes(root)]
        earlier = next(iter(self._table.with_key("git", str(common))), None)
        known = self._table.keys(earlier.id) if earlier else []
        same_remote = any(key in known for key in keys)
        if not (same_remote and "root" in dict(known)):  # Finding the root commit walks all history.
            keys += [("root", commit)] if (commit := repositories.root_commit(root)) else []
        here = earlier if same_remote or not _is_another_repository(root, keys, known) else None
        if excluded := self._excluded_around(root, keys, register):
            return excluded
        outer = git.work_tree(root.parent) if repositories.is_submodule(common) else None
        parent = self.at(str(outer), register=register) if outer else None
        found = here or self._match(keys, main) or self._imported(root, main)
        if name:
            found = self._named_in_settings(name, main, found, register)
        if not register:
            return found or parent or _UNREGISTERED
        tips = None if here else git.tips(root)
        with self._store.write():
            if tips is not None:  # Noted now, since a commit may follow before the watcher looks.
                self._store.state.set(tips_key(common), {"tips": tips, "first": True})
            # Another thread may have been first.
            first = [p for p in self._table.with_key("git", str(common)) if not earlier or p.id != earlier.id]
            project = self._table.get(found.id) if found else next(iter(first), None)
            project = project or self._new(main)
            if earlier and earlier.id != project.id and earlier.root == str(main):
                self._table.save(replace(earlier, root=None))
            if not project.root or not os.path.isdir(project.root):
                project = replace(project, root=str(main))
            if parent and parent.id and parent.id != project.id:
                project = replace(project, parent_id=parent.id)
            self._table.save(project)
            here_now = [("git", str(common)), *(("worktree", one) for one in repositories.worktrees(root))]
            for kind, value in [*here_now, ("path", str(main)), ("worktree", str(main))]:
                self._table.drop_key(kind, value)
            for kind, value in keys + here_now:
                self._table.add_key(project.id, kind, value)
            if project.excluded:
                self.exclusions.refresh()
        return project

    def _excluded_around(self, root: Path, keys: Keys, register: bool) -> Project | None:
        """Return the excluded project of which this is, or lies in, a clone that was not seen before."""
        excluded = self.exclusions.current
        identity = [f"{kind}:{value}" for kind, value in keys]
        project = self._table.get(excluded.holder([], identity) or "")
        if not project and excluded.ids and root.parent != root and (outer := self._checkout(root.parent)):
            project = self.at(str(outer), register=False)
        if project and project.excluded and project.id and register:
            self.exclusions.extend(project, str(root))
        return project if project and project.excluded else None

    def _match(self, keys: Keys, main: Path) -> Project | None:
        has_remote = "remote" in dict(keys)
        found = [
            project
            for kind, value in [*keys, ("path", str(main))]  # It was a plain folder until `git init`.
            for project in self._table.with_key(kind, value)
            if not (kind == "root" and has_remote and "remote" in dict(self._table.keys(project.id)))
        ]
        # What is excluded only as a submodule is not excluded in a clone of its own.
        return next((p for p in found if not (p.parent_id and self._table.with_key(COVERED, p.id))), None)

    def _imported(self, root: Path, main: Path) -> Project | None:
        """Return the imported project of this folder's name, if it shares a commit or most of its files."""
        project = self._table.named(main.name)
        if project is None or project.root or self._table.keys(project.id):
            return None
        memories = self._store.memories.find(Filter(projects=(project.id,), statuses=()), _EVIDENCE_READ)
        commits = [memory.ref for memory in memories if memory.ref and _COMMIT.fullmatch(memory.ref)]
        files = {file for memory in memories for file in memory.files if "/" in file and file[0] != "/"}
        present = sum(os.path.exists(root / file) for file in files)
        shares_files = present >= max(2, len(files) / 2)
        return project if shares_files or (commits and repositories.has_any(root, commits)) else None

    def _plain_folder(self, path: Path, register: bool) -> Project:
        if project := self._remembered(path):
            return project
        imported = self._imported(path, path)
        with self._store.write() if register else nullcontext():
            if (project := self._remembered(path)) or not register:  # Another thread may have been first.
                return project or imported or _UNREGISTERED
            project = replace(imported or self._new(path), root=str(path))
            self._table.save(project)
            self._table.add_key(project.id, "path", str(path))
        return project

    def _remembered(self, path: Path) -> Project | None:
        """Return the project of a folder that is no checkout, or is one no longer."""
        for level in (path, *path.parents):
            if level != path and (is_home(level) or len(level.parts) <= 2):
                break
            found = self._keyed_by(level)
            if found and (level == path or not path.exists() or not _has_manifest(path, level)):
                return found
        return None

    def _keyed_by(self, folder: Path) -> Project | None:
        keys = (("path", folder), ("git", folder / ".git"), ("worktree", folder))
        return next((p for kind, value in keys for p in self._table.with_key(kind, str(value))), None)

    def _new(self, root: Path) -> Project:
        short = _valid_name(root.name or "root")
        longer = _valid_name(f"{root.parent.name}/{short}")
        names = (name for n in range(10_000) for name in [(short, longer, f"{longer}-{n}")[min(n, 2)]])
        return Project(id=uuid.uuid4().hex, name=next(name for name in names if not self._table.named(name)))


def tips_key(common_dir: Path) -> str:
    """Return where the store keeps the branch tips up to which a repository's commits are no news."""
    return f"commits:tips:{digest(common_dir)}"


def _is_another_repository(root: Path, keys: Keys, known: Keys) -> bool:
    """Return whether something unrelated took the folder. An amended or orphaned first commit is not that."""
    roots = [value for kind, value in known if kind == "root"]
    return bool(roots) and dict(keys).get("root") not in roots and repositories.has_any(root, roots) is False


def _absent(path: Path) -> list[Path]:
    """Return the levels of this path that are not on disk."""
    return [] if os.path.exists(path) else [p for p in (path, *path.parents) if not os.path.exists(p)]


def _has_manifest(path: Path, ancestor: Path) -> bool:
    """A folder of projects may itself be a project; what lies in it with a manifest is its own."""
    manifests = ("pyproject.toml", "package.json", "Cargo.toml", "go.mod")
    own, above = (any((folder / name).exists() for name in manifests) for folder in (path, ancestor))
    return own and not above


def _valid_name(name: str) -> str:
    if not (valid := one_line(redact(name), 120)):
        raise SayonceError("A project's name cannot be empty.")
    return valid
