"""Make events of commits, noting which earlier commits each one is a new version of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sayonce import git
from sayonce.details import EventDetails, filled
from sayonce.edge.trim import OUTPUT_LIMIT, clean
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest.gate import is_captured, is_open
from sayonce.model import Channel, Event, EventKind, Project
from sayonce.sources.commits.log import Commit
from sayonce.sources.polling import Switch
from sayonce.strings import digest


@dataclass(frozen=True, slots=True)
class Checkout:
    project: Project
    root: Path

    def key(self, commit: str) -> str:
        return f"commit:{self.project.id}:{commit}"


def checkouts(ctx: LocalContext) -> list[Checkout]:
    """Return each repository of each project, second clones included, the latest used first."""
    found: dict[Path, Checkout] = {}
    for project in ctx.projects.in_use(since=0.0):
        common_dirs = (Path(value) for kind, value in ctx.store.projects.keys(project.id) if kind == "git")
        for root in dict.fromkeys([Path(project.root or ""), *(common.parent for common in common_dirs)]):
            if git.work_tree(root) == root:
                found.setdefault(git.common_dir(root), Checkout(project, root))
    return list(found.values())


def unknown(ctx: LocalContext, checkout: Checkout, commits: Sequence[str]) -> list[str]:
    """Return the commits that are neither remembered nor forgotten."""
    remembered = ctx.store.memories.refs_among(checkout.project.id, commits)
    forgotten = {stone.ref_digest for stone in ctx.store.tombstones.after(0.0)} if commits else set()
    return [name for name in commits if name not in remembered and digest(name) not in forgotten]


def new_events(
    ctx: LocalContext,
    checkout: Checkout,
    commits: Sequence[Commit],
    switch: Switch,
    gone: Sequence[Commit] = (),
) -> list[Event]:
    """Return events for the commits that may be kept. `gone` left every branch as these arrived."""

    def was_on(time: float) -> bool:
        return switch.was_on(time) and (not ever_paused or is_captured(ctx, checkout.project, time))

    email = own_email(checkout.root) if commits else ""
    events, ever_paused = [], bool(ctx.store.projects.pauses())
    for commit in commits:
        ctx.scheduler.yield_to_foreground()
        earlier = _rewritten_by(commit, gone, commits)
        forgotten = any(was_forgotten(ctx, name) for name in earlier)
        files = (
            [str(checkout.root), *(str(checkout.root / file) for file in commit.files)] if ever_paused else []
        )
        if forgotten or not is_open(ctx, checkout.project, commit.time, files):
            continue
        if _was_made_while(commit, was_on):
            events.append(as_event(ctx, checkout, commit, email, earlier))
    return events


def own_email(root: Path) -> str:
    return (git.ask(root, "config", "user.email") or "").strip().lower()


def as_event(
    ctx: LocalContext, checkout: Checkout, commit: Commit, email: str, earlier: Sequence[str] = ()
) -> Event:
    details: EventDetails = {
        "hash": commit.hash,
        "author": commit.author,
        "files": list(commit.files),
        "change": digest(commit.email, commit.authored_at, commit.subject, commit.files),
        "rewrites": list(earlier),
        "merge": len(commit.parents) > 1,
        "foreign": email not in ("", commit.email.lower()),
    }
    return Event(
        key=checkout.key(commit.hash),
        kind=EventKind.COMMIT,
        channel=Channel.GIT,
        time=min(commit.time, ctx.now()),
        text=clean(commit.message, OUTPUT_LIMIT, ctx.config.privacy.patterns).strip(),
        cwd=str(checkout.root),
        project_id=checkout.project.id,
        past=commit.time < ctx.installed_at,
        details=filled(details),
    )


def _was_made_while(commit: Commit, was_on: Callable[[float], bool]) -> bool:
    # A rebase must not bring in work that was done during a pause.
    rewritten = commit.time - commit.authored_at >= 2
    return was_on(commit.time) and (
        not rewritten or was_on(commit.authored_at) or was_on(commit.authored_at + 1)
    )


def _rewritten_by(commit: Commit, gone: Sequence[Commit], arrived: Sequence[Commit]) -> list[str]:
    """Return the commit that this one is a new version of, if there is one."""
    old = max(gone, key=lambda old: _likeness(old, commit), default=None)
    if old is None or _likeness(old, commit) < max(2, *(_likeness(old, other) for other in arrived)):
        return []
    return [old.hash]


def _likeness(old: Commit, new: Commit) -> int:
    """Score two commits' likeness. Two or more is the same work: a sign of place and one of content."""
    same_authorship = (old.email, old.authored_at) == (new.email, new.authored_at)
    place = [same_authorship, old.parents == new.parents].count(True)
    keeps_files = old.files and set(old.files) <= set(new.files)
    content = (2 if old.subject == new.subject else 0) + (1 if keeps_files else 0)
    return place + content if place and (content or place == 2) else 0


def was_forgotten(ctx: LocalContext, commit: str) -> bool:
    return bool(ctx.store.tombstones.matching("", None, digest(commit)))
