"""Read "after or before X, do Y" in a rule, where Y is a command.

A sentence counts only if all of it is understood: a condition that was overlooked would make a step seem
left out when it was not.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from sayonce.language.compare.lexicon import plain
from sayonce.language.triggers import vocabulary as known
from sayonce.language.triggers.clauses import bare
from sayonce.language.triggers.places import is_path
from sayonce.language.triggers.scopes import named_scope
from sayonce.language.triggers.trigger import Trigger, command_trigger
from sayonce.model import Memory
from sayonce.toolchain import catalogue
from sayonce.toolchain.chores import Chore
from sayonce.toolchain.invocations import invocations

_LONGEST = 600
_CHORES = {
    Chore.TEST: r"tests?|test suite|specs",
    Chore.LINT: r"lint(?:er|ers|ing)?",
    Chore.FORMAT: r"format(?:ter|ting)?",
    Chore.TYPES: r"type[- ]?check(?:er|ing|s)?",
    Chore.BUILD: r"(?:re)?build",
    Chore.GENERATE: r"codegen|(?:code )?generator|re-?generat\w+(?: \w+){1,3}",
}
_COMMANDS = {
    r"commit(?:s|ting)?": "git commit",
    r"push(?:es|ing)?": "git push",
    r"pull(?:ing)?": "git pull",
    r"rebas(?:e|ing)": "git rebase",
    r"(?:(?:open|creat|submit|rais)\w* )?(?:an? |the )?(?:prs?|pull requests?)": "gh pr create",
    r"deploy(?:s|ing)?": catalogue.DEPLOYING,
    r"publish(?:ing)?": catalogue.PUBLISHING,
}
_SCHEMAS = ("*.{prisma,graphql,proto}", "**/{schema,openapi,swagger}.{json,yaml,yml,sql}")

_LEAD = (
    r"(?:(?:always|please|also|and|no,|first|important|from now on|going forward|remember(?: to)?"
    r"|(?:make|be) sure(?: to| you)?|(?:don't|do not|never) forget to"
    r"|(?:you|we)(?: must| should| need to| have to)?|must)[,:]? )*+"
)
_WHEN = r"(?P<when>before|prior to|after|when(?:ever)?|(?:every|each|any) time|if|once)"
_FORMS = (
    rf"{_LEAD}{_WHEN} (?P<occasion>.+?)(?:[,:] | (?=always |run )){_LEAD}(?P<deeds>.+?)(?: first)?",
    rf"{_LEAD}(?P<deeds>.+?)(?: first)?,? {_WHEN} (?P<occasion>.+)",
    rf"{_LEAD}(?:never|don't|do not) (?P<occasion>.+?) (?P<when>without|before|until)"
    r" (?:first )?(?P<deeds>.+?)(?: first)?",
)
_PURPOSE = r"(?i),? (?:to (?:make sure|ensure|verify|check|catch|confirm)|because|so that|and fix)\b[^`]*$"
_EXCEPTION = r"(?i)\b(?:unless|except|only|but not|no need|skip)\b"
_FILLER = r"(?:(?:you(?:'ve|'re| have| are)?|we|the|a|an|any|all|every|each|your|of|mak(?:e|ing)|made) )*"
_CHANGE = (
    r"(?:chang(?:e|es|ed|ing)|edit(?:s|ed|ing)?|modif\w+|touch(?:ed|ing)?"
    r"|updat(?:e|es|ed|ing)|writ(?:e|ing))"
)
_CHANGING = (
    rf"{_FILLER}{_CHANGE}(?: (?:to |in |of )?{_FILLER}(?P<what>.+))?",
    rf"{_FILLER}(?P<what>.+?) (?:(?:is|are|has|have|gets?) )?{_CHANGE}",
)
_FINISHING = (
    rf"{_FILLER}(?:finish\w*(?: {_FILLER}(?:task|turn|work|up))?|end\w* your turn|done"
    r"|hand\w* (?:back|over|off)|(?:say|tell|declar|report|call|consider|claim|mark)\w* (?:[\w']+ ){0,4}"
    r"(?:done|finished|complete))"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """What must be run, and on what occasion: at one of `calls`, or else after a change of `files`."""

    command: str = ""
    chore: Chore | None = None  # Where no command is named.
    calls: tuple[Trigger, ...] = ()
    before: bool = False  # It comes before those calls, and not after them.
    files: tuple[str, ...] = ()  # Globs. Without any, all code.

    @property
    def deed(self) -> str:
        return f"`{self.command}`" if self.command else str(self.chore)

    @property
    def occasion(self) -> str:
        if not self.calls:
            return f"after the last change to {', '.join(self.files) or 'code'}"
        calls = [f"`{' '.join((call.target, *call.words))}`" for call in self.calls]
        return f"{'before' if self.before else 'after'} {' or '.join(calls[:3])}" + " or the like" * (
            len(calls) > 3
        )

    def __str__(self) -> str:
        return f"{self.deed} {self.occasion}"


def steps_for(rule: Memory) -> tuple[Step, ...]:
    """Return the steps that a stored rule asks for. The caller confines them to its scope."""
    return steps_of(named_scope(rule.current_text)[1] if rule.paths else rule.current_text)


@lru_cache(maxsize=4096)
def steps_of(text: str) -> tuple[Step, ...]:
    if len(text) > _LONGEST or re.search(_EXCEPTION, re.sub(r"`[^`]*`", "", text)):
        return ()
    sentences = re.findall(r"(?:`[^`\n]*`|[^.!;\n]|[.!;](?=\S))+", plain(text).replace("**", "\0"))
    unmarked = (re.sub(r"(?<![/\0])\0(?!/)", "", one).replace("\0", "**").strip("-* ") for one in sentences)
    return tuple(dict.fromkeys(step for sentence in unmarked for step in _steps_in(sentence)))


def waives(prompt: str, step: Step) -> bool:
    """Return whether the user's words let the agent leave the step out."""
    own = [re.escape(word) for word in re.findall(r"\w{3,}", step.command) if word != "run"]
    chores = _CHORES.values() if step.command else [_CHORES[step.chore]] if step.chore else []
    names = "|".join([*own, *chores, r"testing|checks?|verif\w+|validation|anything|commands?|steps?|rules?"])
    return bool(
        re.search(
            rf"(?i)\b(?:skip\w*|don'?t|do not|no|not|without|never|stop|ignore|forget|hold off|i'?ll|i will)"
            rf"(?:\W+\w+){{0,4}}?\W+(?:{names})\b|\bskip (?:it|that|them)\b|\bnothing else\b|--no-verify"
            rf"|\b(?:{names})\b[^.\n]{{0,30}}\b(?:later|myself|can wait|not needed|unnecessary|already)\b"
            rf"|\balready\b[^.\n]{{0,30}}\b(?:{names})\b",
            plain(prompt[:5_000]),
        )
    )


def _steps_in(sentence: str) -> Iterator[Step]:
    sentence = re.sub(_PURPOSE, "", sentence)
    for form in _FORMS:
        if not (found := re.fullmatch(form, sentence, re.IGNORECASE)):
            continue
        before = found["when"].lower() in ("before", "prior to", "without", "until")
        if occasion := _occasion(found["occasion"], found["when"].lower(), before):
            for deed in _deeds(found["deeds"]):
                yield replace(occasion, command=deed.command, chore=deed.chore)


def _occasion(words: str, when: str, before: bool) -> Step | None:
    if re.fullmatch(_FINISHING, words, re.IGNORECASE):
        return Step()
    lines = [_command_meant(part) for part in re.split(r",? (?:or|and) |/(?=push)", words)]
    if all(lines):  # "When you commit" does not say which comes first.
        calls = tuple(map(command_trigger, ", ".join(lines).split(", ")))
        return Step(calls=calls, before=before) if before or when in ("after", "once") else None
    for form in () if before else _CHANGING:
        found = re.fullmatch(form, words, re.IGNORECASE)
        if found and (files := _files(found["what"] or "code")) is not None:
            return Step(files=files)
    return None


def _command_meant(words: str) -> str:
    if found := re.fullmatch(rf"(?i){_FILLER}(?:run(?:ning)? )?(`[^`,]+`)", words):
        return found[1][1:-1] if " " in found[1] and _is_command(found[1][1:-1]) else ""
    thing = rf"(?: {_FILLER}(?:changes|code|work|anything|it))?"
    named = (
        line
        for name, line in _COMMANDS.items()
        if re.fullmatch(f"(?i){_FILLER}(?:git )?{name}{thing}", words)
    )
    return next(named, "")


def _files(words: str) -> tuple[str, ...] | None:
    """Return the globs that these words mean: none for all code, and None if they are not understood."""
    globs: list[str] = []
    for word in map(bare, re.findall(r"`[^`]+`|[^\s,]+", words)):
        if word.lower() in known.LANGUAGE_FILES:
            globs += known.LANGUAGE_FILES[word.lower()]
        elif word.lower() in ("schema", "schemas"):
            globs += _SCHEMAS
        elif word.startswith(".") and word[1:] in known.EXTENSIONS:
            globs.append(f"*{word}")
        elif is_path(word):
            globs.append(word if word.startswith("*") else f"**/{word.removeprefix('./')}")
        elif not re.fullmatch(
            r"(?i)code(?:base)?|source|files?|anything|in|under|or|and|the|a|api|folder", word
        ):
            return None
    narrowed = re.search(r"(?i)\bapi\b(?! schema)(?!/)", words) and not globs
    # "Python files in src/" asks for both at once, which a list of globs cannot say.
    both = re.search(r"\b(?:in|under)\b", words) and len({glob.startswith("**/") for glob in globs}) > 1
    return None if narrowed or both else tuple(globs)


def _deeds(words: str) -> list[Step]:
    """Return a step for each thing to run, or none if one of them is not understood."""
    listed = re.sub(r"(`[^`]*`)|,? (?:and then|and|then) ", lambda found: found[1] or ",", words)
    parts = re.findall(r"(?:`[^`]*`|(?!,| and | then ).)+", listed)
    deeds = [_deed(part.strip()) for part in parts]
    return [deed for deed in deeds if deed] if all(deeds) else []


def _deed(words: str) -> Step | None:
    words = re.sub(r"(?i)^(?:(?:re-?)?run(?:ning)?|execute|do) | (?:again|pass(?:es)?)$", "", words)
    if found := re.fullmatch(
        r"(?:([\w -]{1,40}) (?:with |using |via |by running |\())?[`'\"]([^`]+)[`'\"]\)?", words
    ):
        is_order = not re.search(r"(?i)\b(?:no|not|never|avoid|stop|don|ask|i)\b", found[1] or "")
        return Step(command=found[2]) if is_order and _is_command(found[2]) else None
    kinds = r"(?:(?:the|a|all|our|full|whole|entire|unit|relevant|affected) )*"
    for chore, names in _CHORES.items():
        if re.fullmatch(rf"(?i){kinds}(?:{names})(?: (?:the|your) (?:code|project))?", words):
            return Step(chore=chore)
    program, *arguments = words.split() or [""]
    is_known = program in catalogue.PROGRAMS or program in ("make", "just", "go", "prettier", "black")
    is_prose = any(re.fullmatch(r"on|in|for|or|with|the|a|it|sure|to", word) for word in arguments)
    return (
        Step(command=words)
        if (is_known or words[:2] == "./") and len(arguments) < 4 and not is_prose
        else None
    )


def _is_command(line: str) -> bool:
    shaped = re.fullmatch(r"(?:[A-Z_]+=\S+ )*[a-z./][\w./:-]*(?: [^(){}]*)?", line)
    return bool(shaped and invocations(line) and invocations(line)[0].program)
