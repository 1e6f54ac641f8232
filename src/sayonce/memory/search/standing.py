"""The standing memories of a scope, kept in memory: every hook reads them, and they seldom change."""

import contextlib
import threading
from pathlib import Path

from sayonce.language.compare import Relation, bears_on, compare
from sayonce.language.text.sentences import sentences
from sayonce.model import ENFORCEABLE, STANDING, Filter, Kind, Memory, Origin, Status
from sayonce.store import Store

Scope = tuple[str | None, ...]

_MAX_COMPARED = 200


class StandingCache:
    def __init__(self, store: Store, signal: Path) -> None:
        self._signal, self._signalling = signal, threading.Lock()
        self._store = store
        self._lock = threading.Lock()
        self._generation = 0
        self._by_scope: dict[Scope, list[Memory]] = {}

    def of(self, scope: Scope) -> list[Memory]:
        """Return the active ones, newest first and files' lines last. Do not call this in a transaction."""
        generation = self._generation
        if (memories := self._by_scope.get(scope)) is None:
            memories = _in_force(self._store.memories.find(Filter(projects=scope, kinds=STANDING)))
            memories = without_covered_notes(self._store, scope, memories)
            memories.sort(key=lambda memory: bool(memory.instruction_file))
            with self._lock:
                if generation == self._generation:
                    self._by_scope[scope] = memories
        return memories

    def changed(self, *, enforced: bool = False) -> None:
        self._store.after_commit(self._clear)
        if enforced:
            self._store.after_commit(self.signal_enforcement)

    def signal_enforcement(self) -> None:
        """Make the signal file exist exactly while no rule is enforced. Without it, a tool call waits."""
        with self._signalling, contextlib.suppress(OSError):  # A job tries again.
            rules = self._store.memories.find(Filter(kinds=STANDING, origins=(*ENFORCEABLE, Origin.IMPORT)))
            if any(rule.enforced for rule in rules):
                self._signal.unlink(missing_ok=True)
            else:
                self._signal.touch()

    def _clear(self) -> None:
        with self._lock:
            self._generation += 1
            self._by_scope = {}


def without_covered_notes(store: Store, scope: Scope, memories: list[Memory]) -> list[Memory]:
    """Leave out Claude Code's notes that restate a rule of the user's, or contradict one.

    A note stays in its file when the rule ends, so a rule that ended after the note was written counts too.
    """
    notes = [memory for memory in memories if memory.is_kept_by("claude-code") and not memory.pinned]
    if not notes:
        return memories
    history = Filter(projects=scope, kinds=STANDING, origins=(Origin.USER,), statuses=(Status.SUPERSEDED,))
    said = [m for m in memories if m.origin is Origin.USER and m.kind is not Kind.SKILL][:_MAX_COMPARED]
    said += [old for old in store.memories.find(history, _MAX_COMPARED) if old.valid_until != old.time]
    rules = {rule.id: rule for rule in said if not rule.paths}
    texts = {rule.id: rule.text for rule in rules.values()}
    covered = {
        note.id
        for note in notes[:_MAX_COMPARED]
        for claim in {note.title, *sentences(note.text[:500])[:1]}  # The rest gives its reasons.
        for rule_id in bears_on(claim, texts)
        if _covers(rules[rule_id], note, claim)
    }
    return [memory for memory in memories if memory.id not in covered]


def _covers(rule: Memory, note: Memory, claim: str) -> bool:
    if rule.valid_until is not None:
        return note.time < rule.valid_until and compare(claim, rule.text) is Relation.REPEAT
    contradicts = not rule.scripted and compare(rule.text, claim) is Relation.CHANGE
    return contradicts or compare(claim, rule.text) is Relation.REPEAT


def _in_force(memories: list[Memory]) -> list[Memory]:
    """Leave out each global rule to which the user made an exception in this project."""
    rules = [memory for memory in memories if memory.kind is not Kind.SKILL and not memory.instruction_file]
    everywhere = {rule.id: rule for rule in rules if rule.project_id is None}
    if not everywhere:
        return memories
    texts = {rule.id: rule.text for rule in list(everywhere.values())[:_MAX_COMPARED]}
    own = [rule for rule in rules if rule.project_id and rule.origin is Origin.USER]
    overridden = {
        other
        for rule in own[:_MAX_COMPARED]
        for other in bears_on(rule.text, texts)
        if rule.paths in ((), everywhere[other].paths)
        if rule.may_replace(everywhere[other]) and compare(rule.text, texts[other]) is Relation.CHANGE
    }
    return [memory for memory in memories if memory.id not in overridden]
