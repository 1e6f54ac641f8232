"""Decide which statements of a prompt stand as rules at once, and which are candidates."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sayonce.language.detect.grammar import RULE_BOOK, Parse, is_for_all_projects, kind_of, parse
from sayonce.language.detect.scoring import Scorer, Thresholds, scorer_for
from sayonce.language.detect.statements import Statement, statements_in
from sayonce.language.subjects import is_chore
from sayonce.language.text.sentences import without_quotations
from sayonce.model import Kind
from sayonce.patterns import Pattern, phrases

if TYPE_CHECKING:
    from sayonce.embed.base import Embedder

SHORT_PROMPT = (
    600  # Typed characters. Most rule-like sentences in a longer text are a plan's or a template's.
)
_MAX_SURE = 8
_FAINT = 2.5  # How far below a candidate's score terse news, such as "staging moved to 7300", may lie.
_TERSE = 10  # Words. A longer sentence that orders nothing is a report, and only seems to change a rule.
_PROMISING = -1.0  # By wording. Below this, the model seldom makes a candidate likely.
_MAX_GUESSES = 3  # Candidates that only the scorer speaks for.
_MAX_READ = 2_000  # Characters from each end of a prompt, and from its middle.
_LEAST_COST = 40  # Of a sentence, in characters.
_LONGEST_GUESS = 320

_RULE_WORD = phrases("always, never, from now on, going forward, in the future, remember, prefer, decided")
_ROLE = Pattern(r"^(?:you are an? |act as |pretend |your (?:task|job|role) is )")
# A go-ahead is about this turn, and "I want this simpler" means nothing in another session.
_OF_THIS_TURN = phrases(
    "keep going, go ahead, carry on, (?:want|make|keep|do) (?:this|that|it) (?:as|to|more|less|so|like)"
)
_RULES_HEADING = Pattern(
    r"(?i)^\W{0,4}(?:please |you (?:must|should) )?"
    r"(?:always|never|remember(?: this| these)?|going forward)\W{1,4}$"
    r"|^\W{0,4}(?:(?:my|our|ground|house|standing|project|team) ){1,2}(?:rules|conventions)\W{1,4}$"
)
_TASK_BEFORE = Pattern(
    r"(?i)^(?:please )?(?:fix|add|update|run|finish|rename|remove|revert|undo) [^,;]{1,200}?"
    r"(?:[,;] (?:and |but )?| and )(?:also )?(?=from now on|going forward|in (?:the )?future|next time)"
    rf"|^(?:please )?(?:add|note|put|write) (?:to|in) {RULE_BOOK}(?: that|:) (?=\S)"
)
_TASK_AFTER = Pattern(r"(?i)[,;] (?:and |so )?now (?:please )?(?:fix|go|run|add|finish|continue|update)\b")
_COMPLETES = Pattern(
    r"(?i)(?:because|otherwise|that way|the reason|(?:it|that|they) (?:broke|breaks?|caused?|causes|gets?))\b"
    r"|(?:just |please )?use .{1,80} instead\W{0,3}$|(?:not|never|ever|always)(?: \S{1,30})?\W{0,3}$"
)
_REASON = Pattern(
    r"(?i)\b(?:because|since|so that|otherwise|that way|(?:it|that|they) (?:broke|breaks?))\b.*"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Catch:
    """One thing worth keeping, in the prompt's own words."""

    text: str
    kind: Kind
    confidence: float
    sure: bool  # Otherwise it is a candidate.
    plain: bool = False  # Stated as lasting in so many words.
    firm: bool = False  # Asserted in a short prompt, so that it may change or repeat a rule.
    faint: bool = False  # Less than a candidate: worth keeping only if it does change or repeat one.
    everywhere: bool = False  # Stated for all projects.

    @property
    def reason(self) -> str:
        """The part of `text` that says why."""
        return found[0] if (found := _REASON.search(self.text)) else ""


@dataclass(frozen=True, slots=True)
class Scored:
    statement: Statement
    parsed: Parse
    score: float


def detect(prompt: str, embedder: Embedder | None = None, *, after_objection: bool = False) -> list[Catch]:
    """Return what is worth keeping in a prompt, in the order in which it was said.

    `after_objection` says that the user had just interrupted the agent, or refused a tool call.
    """
    if is_chore(prompt):
        return []
    scorer = scorer_for(embedder)
    return choose(prompt, weigh(prompt, scorer), scorer.thresholds, after_objection=after_objection)


def may_need_answer(prompt: str) -> bool:
    """Return whether, by its wording, it is likely to state or change a rule, or to be worth asking about.

    Any other prompt is read once the hook has its answer, and the next session tells of what it held.
    """
    found = [] if is_chore(prompt) else weigh(prompt, scorer_for(None))
    short = _is_short(found)
    return any(
        _is_plain(one) or one.score > _PROMISING or (short and one.score > _PROMISING - 1 and _asserts(one))
        for one in found
    )


def weigh(prompt: str, scorer: Scorer) -> list[Scored]:
    statements = _within_budget(statements_in(prompt))
    parses = [parse(statement.text) for statement in statements]
    return list(map(Scored, statements, parses, scorer.scores(parses)))


def choose(
    prompt: str, found: Sequence[Scored], at: Thresholds, *, after_objection: bool = False
) -> list[Catch]:
    short = _is_short(found)
    corrects = after_objection or any(one.parsed.objects for one in found[:2])
    catches, covered = [], 0
    for index, one in enumerate(found):
        parsed, statement = one.parsed, one.statement
        plain = _is_plain(one)
        faint = not plain and one.score < at.candidate
        if parsed.passing or statement.start < covered:
            continue
        if faint and (one.score < at.candidate - _FAINT or parsed.doubtful or not short):
            continue
        start, end = _extent(prompt, found, index)
        firm = short and _asserts(one) and (start < statement.start or not parsed.points_back)
        sure = firm and (plain or (one.score >= at.sure and _reads_as_a_rule(prompt, one)))
        text = replace(statement, sentence=prompt[start:end]).text
        covered = covered if faint else end
        likelihood = 1 / (1 + math.exp(min(30, (at.candidate - one.score) / 2 + 1)))
        catches.append(
            Catch(
                text=text,
                kind=kind_of(text, lasts=True, corrects=corrects),
                confidence=max(likelihood, 0.95 if plain else 0.8) if sure else min(likelihood, 0.79),
                sure=sure,
                plain=plain,
                firm=firm,
                faint=faint,
                everywhere=is_for_all_projects(text),
            )
        )
    return _capped(catches)


def _is_short(found: Sequence[Scored]) -> bool:
    # What follows "You are a reviewer" is the script of one task.
    scripted = bool(found) and _ROLE.within(found[0].parsed.normal)
    return not scripted and sum(len(one.statement.sentence) for one in found) <= SHORT_PROMPT


def _is_plain(one: Scored) -> bool:
    return not one.parsed.doubtful and (one.parsed.plain or _RULES_HEADING.within(one.statement.heading))


def _asserts(one: Scored) -> bool:
    """Return whether it orders something, or is terse news."""
    is_terse = len(one.statement.sentence.split()) <= _TERSE
    return not one.parsed.doubtful and (_is_plain(one) or one.parsed.directive or is_terse)


def _reads_as_a_rule(prompt: str, one: Scored) -> bool:
    """Return whether a high score is enough. Beside pasted text, or in a list of tasks, it is not."""
    whole = len(one.parsed.normal.split()) > 3 and len(one.statement.text) <= _LONGEST_GUESS
    whole = whole and not _OF_THIS_TURN.within(one.parsed.normal)
    return whole and one.parsed.directive and not one.statement.listed and len(prompt) <= SHORT_PROMPT


def _extent(prompt: str, found: Sequence[Scored], index: int) -> tuple[int, int]:
    """Return the span to keep: the sentence, and a neighbour that it needs, without a task joined to it."""
    statement = found[index].statement
    start, end, words = statement.start, statement.end, without_quotations(statement.sentence)
    if task := _TASK_BEFORE.match(words):
        start += task.end()
    if (task := _TASK_AFTER.search(words)) and parse(words[: task.start()]).plain:
        return start, max(start + 1, statement.start + task.start())
    if index and found[index].parsed.points_back and start - found[index - 1].statement.end <= 2:
        start = found[index - 1].statement.start
    for following in found[index + 1 : index + 2]:
        same_line = re.fullmatch(r" {0,2}", prompt[end : following.statement.start])
        if same_line and _COMPLETES.match(following.statement.sentence):
            end = following.statement.end
    return start, end


def _capped(catches: list[Catch]) -> list[Catch]:
    """Keep a rule book from flooding the briefing. What was stated plainly is at least a candidate."""
    ranked = sorted(catches, key=lambda catch: -catch.confidence)
    surplus = [catch for catch in ranked if catch.sure][_MAX_SURE:]
    guesses = [catch for catch in ranked if not (catch.sure or catch.plain)]
    # What may change a rule has places of its own: were it crowded out, the outdated rule would stand.
    dropped = [catch for catch in guesses if not catch.faint][_MAX_GUESSES:]
    dropped += [catch for catch in guesses if catch.faint and catch.firm][_MAX_GUESSES:]
    dropped += [catch for catch in guesses if catch.faint and not catch.firm]
    return [
        replace(catch, sure=False, firm=False) if catch in surplus else catch
        for catch in catches
        if catch not in dropped
    ]


def _within_budget(statements: list[Statement]) -> list[Statement]:
    """Return both ends of a long text, and from its middle what has the words of a rule."""
    head = _fitting(statements)
    tail = max(head, len(statements) - _fitting(statements[::-1]))
    middle = [one for one in statements[head:tail] if _RULE_WORD.within(one.text.lower())]
    return statements[:head] + middle[: _fitting(middle)] + statements[tail:]


def _fitting(statements: list[Statement]) -> int:
    """Return how many of them, from the start, there is time to read."""
    left = _MAX_READ
    for count, statement in enumerate(statements):
        left -= max(len(statement.text), _LEAST_COST)
        if left < 0:
            return count
    return len(statements)
