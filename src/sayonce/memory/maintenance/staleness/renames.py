"""What became of cited things in a stretch of the main line: deleted, or renamed and to what."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sayonce.language.triggers.trigger import package_name
from sayonce.memory.maintenance.staleness.citations import Citation, CitationKind
from sayonce.memory.maintenance.staleness.trunk import CODE, MANIFESTS, Commit, Trunk

_MOST_RENAMES = 8
_DECLARED = re.compile(
    r"""^(?:gem |require |- )?["']?([@\w./-]{1,100})"""
    r"""|["':>]([@\w./-]{1,100})(?:[<>=~\[:]|["'](?:[,\])]|$| V))"""
)


@dataclass(frozen=True, slots=True)
class Trace:
    commit: Commit
    name: str  # The last that it had.
    gone: bool


def absent(trunk: Trunk, cited: Collection[Citation]) -> set[Citation]:
    def names(sort: CitationKind) -> set[str]:
        return {name for other, name in cited if other is sort}

    listing = "".join(f"\n/{file}/" for file in trunk.files) if names(CitationKind.PATH) else ""
    return {
        *(
            Citation(CitationKind.PATH, path)
            for path in names(CitationKind.PATH)
            if f"/{path.strip('/')}/" not in listing
        ),
        *(Citation(CitationKind.SYMBOL, name) for name in trunk.lacking(names(CitationKind.SYMBOL), CODE)),
        *(
            Citation(CitationKind.DEPENDENCY, name)
            for name in trunk.lacking(names(CitationKind.DEPENDENCY), MANIFESTS)
        ),
    }


def trace_citations(
    trunk: Trunk, period: Sequence[str], cited: Collection[Citation]
) -> dict[Citation, Trace]:
    """Trace the citations that a commit of this period took out, and that have not come back."""
    found: dict[Citation, Trace] = {}
    current = {citation: citation for citation in cited}
    for _ in range(_MOST_RENAMES):
        steps = _last_steps(trunk, period, absent(trunk, set(current.values())))
        found |= {first: steps[now] for first, now in current.items() if now in steps}
        current = {
            first: Citation(first.sort, steps[now].name)
            for first, now in current.items()
            if now in steps and not steps[now].gone
        }
    return found


def _last_steps(trunk: Trunk, period: Sequence[str], missing: set[Citation]) -> dict[Citation, Trace]:
    paths, symbols, packages = ({name for other, name in missing if other is sort} for sort in CitationKind)
    steps: dict[Citation, Trace] = {}
    for commit in trunk.moves(period) if paths else ():
        listing = "".join(f"\n/{file}/" for file in commit.moves)
        for path in (path for path in paths if f"/{path.strip('/')}/" in listing):
            steps[Citation(CitationKind.PATH, path)] = _path_trace(commit, path)
    for commit in trunk.edits(period, CODE, symbols) if symbols else ():
        for symbol in symbols.intersection(re.findall(r"\w+", "\n".join(commit.removed))):
            steps[Citation(CitationKind.SYMBOL, symbol)] = _symbol_trace(commit, symbol)
    for commit in trunk.edits(period, MANIFESTS) if packages else ():
        for package in packages & _declared(commit.removed):
            steps[Citation(CitationKind.DEPENDENCY, package)] = Trace(commit, package, gone=True)
    return {
        citation: trace
        for citation, trace in steps.items()
        if not (citation.sort is CitationKind.PATH and trace.gone and trunk.ignores(citation.name))
    }


def _path_trace(commit: Commit, path: str) -> Trace:
    """A folder has gone where most of its files went."""
    inner = f"/{path.strip('/')}/"
    places: Counter[str] = Counter()
    for old, new in commit.moves.items():
        _, within, rest = f"/{old}/".partition(inner)
        if within and new and rest:
            places[new.removesuffix(rest[:-1]) if new.endswith(rest[:-1]) else os.path.dirname(new)] += 1
        elif within:
            places[new or ""] += 1
    place = places.most_common(1)[0][0].rstrip("/")
    return (
        Trace(commit, place + "/" * path.endswith("/"), gone=False)
        if place
        else Trace(commit, path, gone=True)
    )


def _symbol_trace(commit: Commit, symbol: str) -> Trace:
    """Trace a symbol. It was renamed if most of its lines came back with one new word in its place."""
    word = re.compile(rf"\b{symbol}\b")
    lines = [parts for line in commit.removed if len(parts := word.split(line)) > 1][:50]
    added = "\n".join(commit.added[:5000])
    names: Counter[str] = Counter()
    for first, *rest in lines:
        shape = re.escape(first) + r"(\w{3,80})" + r"(?:\1)".join(map(re.escape, rest))
        names.update(set(re.findall(f"(?m)^{shape}$", added)))
    name, count = next(iter(names.most_common(1)), ("", 0))
    # One line, such as `def pay():`, is too like any other definition.
    renamed = count >= 2 and count * 2 > len(lines)
    return Trace(commit, name if renamed else symbol, gone=not renamed)


def _declared(lines: list[str]) -> set[str]:
    written = (
        name for line in lines for match in _DECLARED.finditer(line) for name in match.groups() if name
    )
    # A Go module is called by the last part of its path.
    return {package_name(form) for name in written for form in (name, name.rpartition("/")[2])}
