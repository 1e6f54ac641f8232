"""Look up what the instruction files say to an agent, and which rules repeat or contradict them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from sayonce.language.compare import Relation, compare
from sayonce.language.compare.statement import read
from sayonce.memory.context import Context, LocalContext
from sayonce.memory.search.instructions import PAIRS, Instructions
from sayonce.model import STANDING, Filter, Memory, Project
from sayonce.store import Store
from sayonce.strings import text_digest

_NEAREST = 6
_POSTINGS = 100  # Of a common word, only so many lines are counted.

_compare = lru_cache(maxsize=16_384)(compare)


def instructions_at(ctx: Context, project: Project, cwd: str, agent: str | None) -> Instructions:
    """Return how the files bear on an agent that works in `cwd`, or by default in the project's folder."""
    instructions = Instructions(ctx.standing.of(ctx.projects.scope(project)))
    if instructions.muted and isinstance(ctx, LocalContext):  # Otherwise there are no lines.
        folder = Path(cwd or project.root or "/").resolve()
        instructions.read(ctx.store, project.id, ctx.projects.root_of(str(folder), project), folder, agent)
    return instructions


def each_rule_once(ctx: Context, where: Filter) -> Filter:
    """Return the filter without the lines that only repeat another rule in it, as after `promote`."""
    if not isinstance(ctx, LocalContext):  # A team server has no lines.
        return where
    return replace(where, without_ids=tuple(_spare_lines(ctx.store, where)))


def _spare_lines(store: Store, where: Filter) -> set[int]:
    only_project = where.projects[0] if len(where.projects) == 1 else None
    compared = store.state.under(PAIRS + (only_project or ""))
    repeats = [pair for pairs in compared.values() for pair in pairs["repeats"]]
    kinds = tuple(kind for kind in where.kinds or STANDING if kind in STANDING)
    if not (repeats and kinds):
        return set()
    listed = set(store.memories.ids(replace(where, kinds=kinds)))
    copies = store.memories.get_many(sorted(listed & {copy for copy, _ in repeats}))
    lines = {copy.id for copy in copies if copy.instruction_file and not (copy.enforced or copy.pinned)}
    spare: set[int] = set()
    for copy, original in repeats:
        if copy in lines and original in listed and original not in spare:
            spare.add(copy)
    return spare


def lines_saying(rule: Memory, among: Sequence[Memory]) -> list[Memory]:
    """Return the lines of instruction files that say all that a rule says. They outlast its end."""
    lines = [line for line in among if line.instruction_file and line.id != rule.id]
    return [line for _, line, relation in related_lines([rule], lines) if relation is Relation.REPEAT]


def related_lines(
    rules: Sequence[Memory], lines: Sequence[Memory], pause: Callable[[], object] = lambda: None
) -> Iterator[tuple[Memory, Memory, Relation]]:
    """Yield each rule with the lines that say all that it says, and with those that contradict it."""
    postings: dict[str, list[int]] = defaultdict(list)
    for at, line in enumerate(lines):
        pause()
        for handle in _handles(line.text):
            postings[handle].append(at)
    for rule in rules:
        pause()
        handles = _handles(rule.text)
        shared = Counter(at for handle in handles for at in postings[handle][:_POSTINGS])
        for at in dict.fromkeys([*postings[handles[0]][:_NEAREST], *dict(shared.most_common(_NEAREST))]):
            if lines[at] is not rule and (relation := relation_of(rule, lines[at])):
                yield rule, lines[at], relation


def relation_of(rule: Memory, other: Memory) -> Relation | None:
    """Return REPEAT or CHANGE, if it is sure. What holds for other files is no rival."""
    relation, paths = _compare(rule.text, other.text), other.paths
    if relation is Relation.REPEAT and not paths:
        return relation
    is_sure = relation in (Relation.REPEAT, Relation.CHANGE)
    if relation is Relation.CHANGE and rule.instruction_file:  # Neither is the later word.
        is_sure = _compare(other.text, rule.text) is Relation.CHANGE
    return relation if is_sure and paths == rule.paths else None


@lru_cache(maxsize=8_192)
def _handles(text: str) -> tuple[str, ...]:
    return (text_digest(text), *sorted(read(text).handles))
