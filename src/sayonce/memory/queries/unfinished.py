"""Find the work that a branch was left with, and the commits that came after it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sayonce import git
from sayonce.memory.ports import MemoryStore
from sayonce.model import Filter, Kind, Memory

_SUMMARIES_READ = (4, 100)  # A hook waits, and the one wanted is mostly among the latest.
_COMMITS_READ = 200


def unfinished_in(
    store: MemoryStore, project_id: str, checkout: Path | None, except_session: str | None
) -> Memory | None:
    """Return the summary of the last work in this checkout and on its branch, unless that is finished."""
    for count in _SUMMARIES_READ:
        summaries = store.memories.find(Filter(projects=(project_id,), kinds=(Kind.SESSION_SUMMARY,)), count)
        others = (summary for summary in summaries if not except_session or summary.session != except_session)
        if here := work_in(checkout, others):
            return here[0] if is_unfinished(store, here[0]) else None
    return None


def work_in(checkout: Path | None, summaries: Iterable[Memory]) -> list[Memory]:
    """Keep the summaries of sessions that did work here. With no checkout, that is anywhere."""
    branch = git.branch(checkout) if checkout else ""

    def is_here(summary: Memory) -> bool:
        if checkout is None or "branch" not in summary.details:  # It was imported.
            return True
        there = Path(str(summary.details.get("checkout") or checkout))
        # A named branch takes its work along, but two clones may each be on it.
        return summary.details["branch"] == branch and (
            there == checkout or (bool(branch) and git.branch(there) != branch)
        )

    return [summary for summary in summaries if not summary.details.get("talk") and is_here(summary)]


def is_unfinished(store: MemoryStore, summary: Memory) -> bool:
    """Return whether it left work that no commit has taken in since. Open to-dos outlast a commit."""
    details = summary.details
    if details.get("stopped") == []:
        return False
    if details.get("todos"):
        return True
    commits = Filter(projects=(summary.project_id,), kinds=(Kind.COMMIT,), session=summary.session)
    if summary.session and "in_hand" not in details and store.memories.count(commits):  # As 0.1.0 made it.
        return False
    return not commits_since(store, summary)


def commits_since(store: MemoryStore, summary: Memory) -> list[Memory]:
    """Return the later commits to its files, newest first. If it names no file, all later commits."""
    where = Filter(projects=(summary.project_id,), kinds=(Kind.COMMIT,))
    later = store.memories.find(replace(where, since=summary.time + 0.001), _COMMITS_READ)
    files = set(summary.details.get("in_hand") or summary.files)
    return [commit for commit in later if not files or not files.isdisjoint(commit.files)]
