"""Take the few sentences that carry news from what an agent or a person wrote."""

import re
from collections.abc import Iterable, Sequence
from itertools import dropwhile, groupby

from sayonce.language.authorship import typed_text
from sayonce.language.blanking import BLANK, pieces, words_of
from sayonce.language.text.sentences import sentence_spans
from sayonce.patterns import Pattern, vocabulary
from sayonce.strings import one_line

_READ_LIMIT = 8_000
_SENTENCE_LIMIT = 260
_FENCE = Pattern(r"^ *```.*?(?:^ *```|\Z)", re.MULTILINE | re.DOTALL)
_LINK = Pattern(r"\[([^\[\]\n]{1,200})\]\([^()\n]{1,400}\)")
_DECORATION = Pattern(r"\*\*|[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f] ?")
_ITEM = Pattern(r"(?:[-*•+]|\d{1,2}[.)]) +")
_CHEER = Pattern(
    r"^(?:(?:perfect|excellent|great|done|all done|all set|ok(?:ay)?|sure|got it|alright|understood|noted|"
    r"thanks|good (?:catch|point|question)|you['’]re (?:absolutely )?right|never mind|fair enough|well|so|"
    r"(?:sorry|(?:my )?apologies)(?: (?:about|for) (?:that|this|the \w+))?|my (?:mistake|bad)|oops)"
    r"(?:[!.,:]+ *| [—–-] |$))+",
    re.IGNORECASE,
)
_I_HAVE = Pattern(
    r"^I(?:['’]ve| have)? (?:(?:now|successfully|also|just) )*(?=\w+ed\b|made|wrote|found|built)"
)
_CHATTER = Pattern(
    r"(?:let me|let's|I['’]ll|I will|I can|if you|would you|want me|feel free|happy to|hope |waiting for|"
    r"no response requested|"
    r"\w+ing .{0,40}\b(?:first|next)\.$|"
    r"here(?:['’]s| is| are) |(?:\w+ ){0,2}summary\b.{0,30}:$)|.*(?:\?$|from now on|going forward)",
    re.IGNORECASE,
)
_ALL_WELL = Pattern(
    r"(?:all|everything|the tests|tests)\b[\w ]{0,30}\b(?:pass(?:es|ing|ed)?|green|done|complete|works?)"
    r"(?: now| again)?\W*$",
    re.IGNORECASE,
)
_CITES_A_MEMORY = Pattern(
    r"^\W*#\d+\b|\bmemory #\d+|\b(?:from|per|according to) (?:the )?sayonce\b|"
    r"\bsayonce(?:['’]s)? (?:memor|briefing|block|search|says|shows|tells|told|remembers|recall|found)",
    re.IGNORECASE,
)
_CAUSE = Pattern(
    r"\bbecause\b|\bcaused? by\b|\b(?:root cause|the (?:cause|bug|problem|issue) (?:was|is))", re.I
)
_LEFT_OPEN = Pattern(
    r"\bstill (?:fail|need|broken|missing|to do|has to|open)|\bnot yet\b|\bnext steps?\b|\btodo:|"
    r"^remaining\b|\bleft to do|\bremains? to\b|\bblocked (?:on|by)|"
    r"\b(?:could|did|have)(?: not|n['’]t) (?:run|test|verif|finish|get|been)",
    re.IGNORECASE,
)
# These words may be those of an open matter, and yet tell of finished work.
_ONLY_MENTIONED = Pattern(
    r'"[^"]*"|“[^“”]*”|`[^`]*`|'  # A quotation.
    r"\b(?:with|(?:includ|contain|cover|describ)(?:e?s|ing)): .*; .*|"  # The contents of what was written.
    r"^.*\bbut (?:\w+ ){0,2}(?:now|no longer) (?!with|fail)",  # A concession.
    re.IGNORECASE,
)
_REVERSAL = Pattern(
    r"[\s(]*(?:however|but|actually|wait(?! (?:for|until)\b)|yet|though|nevertheless|nonetheless|even so|"
    r"unfortunately|that (?:being )?said|then again|on second thoughts?|on the other hand|scratch that|"
    r"correction(?=:)|(?:no|oh|hmm+),? (?:wait|but|actually))(?![\w-])",
    re.IGNORECASE,
)
_POLITE = Pattern(
    r"^(?:but |(?:can|could|would) (?:you|we) |please |I['’]d like (?:to ask )?you to )+", re.IGNORECASE
)
_CONSTRAINT = Pattern(r"(?i)\b(?:always|must|only|without|instead|make sure|keep|leave)\b|^(?:no|use)\b")
_FORBIDS = Pattern(
    r"(?i)(?<!\bi )(?<!\bit )(?<!\bthey )\b(?:don['’]?t|do not)\b|\b(?:should|must)(?: not|n['’]?t)\b|"
    r"\b(?:never|avoid|no need|not yet|for now|hold off)\b|, not |(?:^|[.,;:!] )(?:stop|wait|leave)\b"
)
_LEAD_IN = Pattern(r"(?<=[.!?,])(?: +(?:btw|also|and|oh|ps|by the way)\b[,:]?){1,3}$", re.IGNORECASE)
_STEERING = vocabulary(
    "ok okay yes yep no sure thanks thank you please continue go on ahead do it that proceed next again "
    "try keep going good great looks sounds lgtm and now the with ya yeah yea yup y k kk nope nah "
    "thx ty pls cool nice perfect btw also"
)


def listed(names: Iterable[str], most: int, separator: str = ", ") -> str:
    all_names = list(names)
    rest = len(all_names) - most
    return separator.join(all_names[:most]) + (f" and {rest} more" if rest > 0 else "")


def ask(prompt: str, limit: int) -> str:
    """Return the request in short, or "" for words that only steer, such as "ok, continue"."""
    text = _FENCE.sub(" ", prompt[:_READ_LIMIT]).replace(BLANK, " ").strip()
    if _STEERING.issuperset(words_of(text[:200])) or re.fullmatch(r"/\S+", text):
        return ""
    return _capitalised(one_line(_POLITE.sub("", _CHEER.sub("", text)), limit))


def without(text: str, passages: Iterable[str]) -> str:
    for passage in passages:
        text = re.sub(re.escape(passage.rstrip(".!")) + r"[.!]?", "", text, flags=re.IGNORECASE)
    return _LEAD_IN.sub("", text.rstrip()).strip()


def constraints(sentences: Iterable[str]) -> str:
    """Join the sentences that limit how the work may be done, and so outlast the request."""
    return " … ".join(one.strip() for one in sentences if _CONSTRAINT.search(one) or _FORBIDS.search(one))


def holds_back(request: str) -> bool:
    """Return whether it tells the agent to leave something undone, as "don't commit yet" does."""
    return _FORBIDS.within(typed_text(request))


def quoted(text: str, limit: int) -> str:
    """Quote it word for word. Of a long text, take the start of what was typed, and its limits."""
    if len(text.encode()) > limit:
        text = typed_text(text) or text
    if len(text.encode()) > limit:
        start = one_line(text, limit // 2 * len(text) // len(text.encode()))
        rest = constraints(piece for piece in pieces(text) if " ".join(piece.split())[:30] not in start)
        text = f"{start} {one_line(rest, len(start))}" if rest else one_line(text, 2 * len(start))
    return f'"{" ".join(text.split())}"'


def statements(reply: str, recalled: Sequence[str] = ()) -> list[str]:
    """Return a reply's sentences, without markup, pleasantries, offers, or what it repeats from memory."""
    known = [told for text in recalled if len(told := set(words_of(text[:_READ_LIMIT]))) >= 3]
    kept: list[str] = []
    for sentence in _sentences(reply):
        sentence = _I_HAVE.sub("", _CHEER.sub("", sentence))
        words = words_of(sentence.replace(BLANK, ""))
        if len(words) < 3 or _CHATTER.match(sentence) or _CITES_A_MEMORY.search(sentence):
            continue
        if sentence.endswith(":") and (kept or _is_preamble(sentence)):  # It led into a list or code.
            continue
        if not any(_echoes(set(words), memory) for memory in known):
            kept.append(_capitalised(_shortened(sentence.rstrip(":"), _SENTENCE_LIMIT)))
    # "All tests pass" is often the first sentence, and never the news.
    return sorted(dict.fromkeys(kept), key=lambda sentence: bool(_ALL_WELL.match(sentence)))


def without_pleasantries(reply: str) -> str:
    """Return the reply without pleasantries. Unlike `statements`, this keeps plans and proposals."""
    sentences = (_CHEER.sub("", sentence) for sentence in _sentences(reply))
    return " ".join(part for part in sentences if part and not part.startswith("Let me know"))


def gist(sentences: Sequence[str], limit: int) -> str:
    """Return the opening, which is where agents put the result, and any sentence that gives a cause."""
    claims = _claims(sentences)
    passages = [" ".join(claim) for claim in claims if claim is claims[0] or not _is_open(claim[0])]
    chosen: set[str] = set()
    for passage in dict.fromkeys([*passages[:1], *filter(_CAUSE.search, passages), *passages]):
        if chosen and len(passage) > limit:
            break
        chosen.add(passage)
        limit -= len(passage) + 1
    # A gap is shown, or a later cause would read as that of the opening.
    runs = (run for is_kept, run in groupby(passages, chosen.__contains__) if is_kept)
    return " […] ".join(" ".join(map(_closed, run)) for run in runs)


def first_claim(sentences: Sequence[str]) -> str:
    """Return the first sentence, with whatever takes it back."""
    return " ".join(_claims(sentences)[0])


def opening(text: str, limit: int) -> str:
    """Return as many whole sentences as fit, or else the start of the first.

    It never ends on a sentence that the next one takes back, and is "" if only such sentences fit.
    """
    ends = [end for _, end in sentence_spans(text[: limit + 20]) if end <= limit]
    if not ends or len(text) <= limit:
        return _shortened(text, limit)
    return text[: max((end for end in ends if not _REVERSAL.match(text[end:])), default=0)]


def left_open(sentences: Sequence[str]) -> str:
    """Return the first two matters that are said to be unfinished, each with whatever takes it back."""
    matters = (list(dropwhile(lambda one: not _is_open(one), claim)) for claim in _claims(sentences))
    return " ".join([_closed(" ".join(matter)) for matter in matters if matter][:2])


def _is_open(sentence: str) -> bool:
    return bool(_LEFT_OPEN.search(sentence) and _LEFT_OPEN.search(_ONLY_MENTIONED.sub("…", sentence)))


def _claims(sentences: Sequence[str]) -> list[list[str]]:
    """Group each sentence with the one that takes it back. Of a chain of them, keep the last two."""
    claims: list[list[str]] = []
    for sentence in sentences:
        if claims and _REVERSAL.match(sentence):
            claims[-1] = [_closed(claims[-1][-1]), sentence]
        else:
            claims.append([sentence])
    return claims


def _sentences(reply: str) -> list[str]:
    return [block[start:end] for block in _blocks(reply) for start, end in sentence_spans(block)]


def _blocks(reply: str) -> list[str]:
    """Return paragraphs and list items. A line that ends in a colon takes in the short items under it."""
    text = _DECORATION.sub("", _LINK.sub(r"\1", _FENCE.sub("", reply[:_READ_LIMIT])))
    blocks: list[str] = []
    joiner = ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if re.match(r"#+ ", line):
            line = line.strip("#: ") + ":" if _LEFT_OPEN.search(line.strip("# ")) else ""
        if not line or line.startswith(("|", "---", ">", "<")):
            joiner = ""
            continue
        item = _ITEM.match(line)
        line = line[item.end() :] if item else line
        if item and joiner and (len(line) < 80 or _LEFT_OPEN.search(blocks[-1])):
            if not blocks[-1].endswith(f" {line}"):
                blocks[-1] = blocks[-1].rstrip(".") + joiner + line
            joiner = "; "
        else:
            blocks.append(line)
            joiner = " " if line.endswith(":") and not _CHATTER.match(line) else ""
    return blocks


def _is_preamble(sentence: str) -> bool:
    return len(sentence) < 60 and not re.match(r"\w+ed |.*`", sentence)


def _shortened(sentence: str, limit: int) -> str:
    """Cut between clauses where that keeps most of it."""
    clause_ends = [end.start() for end in re.finditer(r"[,;:] | [(—]", sentence[:limit])]
    if len(sentence) > limit and clause_ends and clause_ends[-1] > 0.6 * limit:
        return sentence[: clause_ends[-1]] + "…"
    return one_line(sentence, limit)


def _echoes(sentence: set[str], memory: set[str]) -> bool:
    return len(sentence & memory) >= 0.8 * min(len(sentence), len(memory))


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:] if re.match(r"[a-z'’]+[ ,]", text) else text


def _closed(sentence: str) -> str:
    return sentence if sentence[-1] in ".!…。！" else f"{sentence}."
