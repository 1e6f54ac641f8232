"""What others have done to a session's files since it last worked."""

from collections import Counter
from pathlib import Path

from sayonce.language import excerpts
from sayonce.memory.ports import MemoryStore
from sayonce.memory.queries.unfinished import commits_since, work_in
from sayonce.model import Filter, Kind, Memory
from sayonce.strings import one_line

_SESSIONS_READ = 10
_SESSIONS_SHOWN = 2


def since_then(store: MemoryStore, summary: Memory) -> list[str]:
    """Return a line for the commits after this summary, and one for each later session in its checkout."""
    where = Filter(projects=(summary.project_id,), kinds=(Kind.SESSION_SUMMARY,), since=summary.time + 0.001)
    checkout = summary.details.get("checkout")
    others = work_in(Path(checkout), store.memories.find(where, _SESSIONS_READ)) if checkout else []
    lines = [f"#{one.id} {one.agent or 'Another agent'}: {one.title}" for one in others[:_SESSIONS_SHOWN]]
    commits = [one for one in commits_since(store, summary) if one.session != summary.session]
    return [_described(commits), *lines] if commits else lines


def _described(commits: list[Memory]) -> str:
    files = [file for file, _ in Counter(file for commit in commits for file in commit.files).most_common()]
    touching = f", touching {excerpts.listed(files, 3)}" if files else ""
    newest = f'#{commits[0].id} "{one_line(commits[0].title, 72)}"'
    return (
        f"Since then: 1 commit, {newest}{touching}."
        if len(commits) == 1
        else f"Since then: {len(commits)} commits{touching}; the last is {newest}."
    )
