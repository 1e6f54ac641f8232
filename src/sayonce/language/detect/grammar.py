"""The few wordings that decide by themselves whether a sentence lasts. The trained scorer judges the rest.

Patterns read a normalised sentence. `tests/detect/test_what_is_caught.py` has samples on both sides.
"""

from dataclasses import dataclass

from sayonce.language.detect import languages
from sayonce.language.detect.normalise import normalise
from sayonce.model import Kind
from sayonce.patterns import Pattern, any_of, phrases

_FILLER = any_of(
    """please, also, and, but, so, just, ok, okay, oh, no, nope, yes, yeah, hey, btw, fyi, actually, well,
    again, now, then, note, important, ps, wait, hmm, ugh, seriously, by the way, one more thing, in general,
    remember, reminder, sorry, thanks, great, good, cool, right, alright, plus, however, additionally,
    finally, lastly, another thing, one last thing"""
)
_OPENING = rf"^\W{{0,3}}(?:{_FILLER}\b[\s,.:;!-]{{1,4}}){{0,4}}"
_CLAUSE = rf"(?:^\W{{0,3}}|[,;:] |\(| - )(?:{_FILLER}\b[\s,:!-]{{1,4}}){{0,3}}"
# What follows "always" or "never" in a report, where an order would have a bare verb.
_NOT_A_VERB = any_of(
    r"""mind, the, a, an, this, that, it, is, was, been, being, had, has, did, does, got, gotten, seen, saw,
    heard, said, told, thought, knew, known, meant, made, went, gone, came, ran, took, gave, found, felt,
    done, sent, shown, written, wrote, understood, null, true, false, empty, zero, undefined, same, good,
    happy, nice, glad, great, here, there, on, in, at, to, and, or, so, too, ending, before, again, visible,
    \w{2,20}(?<!e)(?<!emb)ed, \w{1,20}[^\Wsu]s, \w{3,20}ing, \d\w{0,20}"""
)
# "Always show the total" is about one screen.
_VERB = rf"(?!{_NOT_A_VERB}\b|(?:show|display|render|hide) (?!me\b))(?:[a-z]{{2,20}}|_code_)\b"
_EVER = rf"(?:always|never(?:,? ever)?|do not ever) {_VERB}"
_NAME = r"(?!(?:the|a|an|this|that|it|them|these|those|my|your|one)\b)[a-z_@.][\w@./+#-]{0,40}"
_MODAL = any_of("should, must, need to, needs to, have to, has to, ought to, shall")
_ASKS = r"i (?:also |now |really )?(?:want|need|would like) you to"
RULE_BOOK = r"(?:(?:claude|agents|gemini)(?:\.local)?\.md|your (?:rules|instructions|memory))"
_FROM_HERE_ON = any_of("going forward, moving forward, in (?:the )?future, next time, as a (?:general )?rule")
_PROJECTS = (
    r"(?:in|for|across) (?:all|every|any)(?: of)?(?: my| our| the)?(?: other)? (?:project|repo\w{0,8})s?"
)

PLAIN = {
    "from now on": Pattern(r"\b(?:from now on|from (?:here|this point) (?:on|forward)|henceforth)\b"),
    "going forward": Pattern(
        rf"{_OPENING}{_FROM_HERE_ON},? (?:please |(?:we|you) {_MODAL} |{_ASKS} |i want |lets )?"
        rf"(?!(?:we|i|you|they|maybe)\b){_VERB}"
    ),
    "always or never": Pattern(
        rf"(?:{_OPENING}(?:we )?|[;:] | - |\bplease |(?<!why )\b(?:we|you) {_MODAL} "
        rf"|\b(?:want|need|would like) you to |\b(?:can|could|would) you )"
        rf"(?!(?:always|never) (?:get|see|end up|have)\b){_EVER}"
        rf"|{_OPENING}(?:when|whenever|before|after|in|for|do not|use) [^,]{{1,80}}, {_EVER}"
    ),
    "remember": Pattern(
        rf"{_OPENING}(?:remember(?: this| that)? ?(?::| -)|remember that\b"
        r"|(?:new |general |ground |house |golden |standing |project |team )?(?:rule|convention|policy):)"
    ),
    "this, not that": Pattern(
        rf"{_OPENING}(?:we )?(?:use|prefer) {_NAME}(?: \w{{1,12}},|,)? (?:and |but |- )?(?:not|never) {_NAME}"
        r"(?:\W{0,3}$|[,:;] | - | because| in this (?:repo|project))"
    ),
    # Commits in the plural, with no "the" or "these", are all that are to come.
    "not in commits": Pattern(
        rf"{_OPENING}(?:do not (?:add|put|include|mention|use)|stop (?:adding|putting|including|using)) "
        r"(?!(?:this|that|it|them|these|those)\b)[^,;:]{1,60} (?:to|in|into|on) (?:my |our |your |git )?"
        r"(?:commits|commit messages|prs|pull requests|(?:pr|pull request) (?:titles|descriptions))\W{0,3}$"
    ),
    "decided": Pattern(rf"{_OPENING}(?:we (?:have )?decided (?:to|on|against|not to)\b|decision:)"),
    "no longer": Pattern(rf"{_OPENING}we (?:no longer (?:use|support)|stopped using) {_NAME}"),
    "write it down": Pattern(rf"\b(?:add|put|note|write) (?:this )?(?:to|in) {RULE_BOOK}(?: that|:) .{{12}}"),
    "all projects": Pattern(
        rf"{_OPENING}{_PROJECTS},? (?:(?:i|we) )?(?:want|use|prefer|always|never|do not)\b"
    ),
    "other languages": languages.LASTING,
}
# Said of this moment, and not even a candidate.
PASSING = {
    "for now": phrases(
        r"""for now, (?<!not )yet(?=\W{0,3}$|[,;:]| -| just| please| i\b| we\b| but| and| until), not yet,
        (?<!at )this time, this once, for the (?:moment|time being), (?<!from )(?<!starting )today, tonight,
        temporar(?:y|ily)(?! files?| dir), at this (?:point|stage), in the meantime, right now,
        (?:until|till) (?:i|we) (?:say|tell|confirm|get back|am back),
        just (?:for|in) this(?! project| repo),
        (?:for|in|during) (?:the rest of )?this (?:one|task|turn|step|run|session|conversation|chat|pr),
        (?:for|in) this (?:ticket|round|pass|experiment|spike|demo|change|fix|file|test|case|script)"""
    ),
    "hold off": Pattern(
        r"\b(?:do not|without|no) (?:(?:make|making|write|writing|do|change|edit|touch) (?:any )?)?"
        r"(?:code changes|changes|edits|code|coding|files)(?:\W{0,3}$|,| -| just| or )"
        r"|\bdo not (?:(?:change|edit|modify|touch|implement|do|fix|write|commit|run) "
        r"(?:anything|it|this|that|them)|implement|start|proceed|continue)(?: else)?(?:\W{0,3}$|,| -| just)"
        r"|\bnever mind\b|\bhold off\b|^(?:only|just) (?:plan|research|investigate|discuss)\b"
    ),
    "other languages": languages.FOR_NOW,
}
# At most a candidate.
DOUBTFUL = {
    "question": Pattern(
        r"^(?!.*\b(?:can|could|would|will) you (?:please )?(?:always|never|stop \w+ing|.{0,200}from now on))"
        rf"(?!from now on,? (?:can|could|would|will) you)(?:.*[?？][\W_]{{0,4}}$|¿|{_OPENING[1:]}"
        r"(?:(?:should|shall|could|can|would|do|did|are|is|does|have|will) (?:we|i|you|it|there|they)"
        r"|(?:why|what|how|where|which) (?:is|are|do|does|did|not|should|would|about|if|can|come))\b)"
    ),
    "musing": phrases(
        """maybe, perhaps, i wonder, wondering, not sure, what if, we (?:could|might), might want,
        considering, thinking (?:about|of), some ?day, at some point, undecided, hypothetically, suppose,
        imagine, idk"""
    ),
    "reported": Pattern(
        r"(?<!\bi )(?<!\bwe )(?<!\bi have )\b"
        r"(?:says|said|wrote|reads|claims|states|suggests|recommends|prints|saying)\b(?! so\b| otherwise)"
        r".{0,80}\b(?:always|never|from now on|must|should|do not|use|remember)\b"
        r"|\bwhy (?:we|you) should\b|^\W{0,3}_quote_\W{0,3}$"
        r"|\b(?:translate|proofread|rephrase|summari[sz]e)\b[^:]{0,40}:"
    ),
}
_DIRECTIVE = Pattern(
    rf"(?:{_CLAUSE}|\b(?:and|but|please) )(?:do not|avoid|stop \w+ing|use|keep|prefer|follow|stick)\b"
    r"|\b(?:should|must|needs to|has to|always|never|ever|make sure|ensure|belongs?)\b"
    r"|\b(?:we|i) (?:really |just )?"
    r"(?:do not (?:want|need|use|like|care)|only|use|want|prefer|would rather|(?:have )?decided)\b"
    rf"|\b{_ASKS}\b|\bwe (?:are )?now (?!have\b|need\b|get\b|see\b)"
    r"|\b(?:please no|lets (?:not|avoid|keep))\b|, not (?:\S{1,30} ){0,3}\S{1,30}$"
)
_DECIDES = phrases(
    """decided, decision, settled on, standardi[sz]ed on, no longer, any ?more,
    (?:go|going|stick|sticking|stay|staying) with, (?:go|switch|move|going|switching|moving) back to"""
)
_OBJECTS = Pattern(
    r"^\W{0,3}(?:no+|nope|nah|wrong|stop|ugh)\b(?:[,.!:]| -| \w{2,20}ing\b)|\bwhy (?:did|are|would|do) you\b"
    r"|\b(?:i (?:have |already |just )?told you|how many times|you keep|you should (?:not )?have)\b"
)
_SECURITY = phrases(
    r"""secrets?, credentials?, passwords?, (?:api|private|access|ssh|signing).keys?,
    (?:auth|access|api) tokens?, env files?, pii, personal data, sql injection, xss, csrf, security,
    saniti[sz]\w{1,5}, encrypt\w{0,3}, (?:commit|read|print|share) (?:the |my |any )?\.env"""
)
_EVERYWHERE = Pattern(
    rf"\b(?:{_PROJECTS}|across (?:projects|repos)|global (?:rule|preference)"
    r"|(?:whatever|no matter (?:which|what|the)|regardless of(?: the)?) (?:project|repo)"
    r"|not (?:just|only) (?:in |for )?this (?:project|repo))\b|^globally\b"
)
_POINTS_BACK = Pattern(
    rf"{_OPENING}(?:(?:from now on|{_FROM_HERE_ON}),? )?(?:please )?"
    r"(?:(?:always|never|do not(?: ever)?|stop) )?"
    r"(?:do|doing|remember|use|using|keep|follow|touch|edit|run) (?:that|this|it|them|those)"
    r"(?: that way| this way| like that| in mind)?(?: again| from now on| in the future| please)?\W{0,3}$"
    rf"|{_OPENING}(?:(?:from now on|{_FROM_HERE_ON}),? )?(?:always|never) \w{{2,20}} them\b"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Parse:
    """What the wording of one sentence says."""

    normal: str
    plain: bool  # It says in so many words that it lasts.
    passing: bool
    doubtful: bool
    directive: bool  # It orders, forbids or prefers something.
    points_back: bool  # It means nothing without the sentence before it: "Never do that again."
    objects: bool  # To what the agent did.


def parse(sentence: str) -> Parse:
    normal = normalise(sentence)
    return Parse(
        normal=normal,
        plain=any(pattern.within(normal) for pattern in PLAIN.values()),
        passing=any(pattern.within(normal) for pattern in PASSING.values()),
        doubtful=any(pattern.within(normal) for pattern in DOUBTFUL.values()),
        directive=_DIRECTIVE.within(normal),
        points_back=_POINTS_BACK.within(normal),
        objects=_OBJECTS.within(normal),
    )


def kind_of(text: str, *, lasts: bool = False, corrects: bool = False) -> Kind:
    """Return the kind that a text's wording suggests. One that is known to last is never a mere note."""
    parsed = parse(text[:1_000])
    decides = _DECIDES.within(parsed.normal)
    if not (lasts or parsed.plain or parsed.directive or decides):
        return Kind.NOTE
    if _SECURITY.within(parsed.normal) and not decides:
        return Kind.SECURITY
    if corrects or parsed.objects:
        return Kind.FEEDBACK
    return Kind.DECISION if decides else Kind.RULE


def is_for_all_projects(text: str) -> bool:
    normal = normalise(text)
    return _EVERYWHERE.within(normal) or languages.EVERYWHERE.within(normal)
