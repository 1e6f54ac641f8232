"""Cut text into the words that search compares: the same way for a memory and for a query.

Every term is made of letters, digits and the few signs in `C++`, `C#` and `1.2`, so no text can be
mistaken for query syntax further down.
"""

import re
import unicodedata
from functools import lru_cache

from sayonce.language.spellings import USUAL_FORM
from sayonce.language.text.stems import stem
from sayonce.patterns import vocabulary

# Scripts written without spaces, and Korean, whose particles join the word. Thai and its kin too.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"  # noqa: E501
_MARKS = "\u0900-\u0963\u0966-\u0dff"  # The vowel signs of Indic scripts are not `\w`.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])"
_TOKEN = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)"
    r"|[vV]?(?P<version>\d+(?:\.\d+)+)"
    rf"|(?P<language>[A-Za-z]\+\+|[CcFf]#)(?![A-Za-z])"
    rf"|(?i:[a-z]{{1,7}}n['’]t\b)"
    rf"|(?P<word>{_LETTER}+)(?:['’](?:s|re|ve|ll|d|m)\b)?"
)
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_LONGEST = 64  # Longer than this it is a hash or a blob, which its start identifies.

STOP_WORDS = vocabulary(
    """a about above after again against all also am an and any are as at be because been before being
    below between both but by can could did do does doing down during each few for from further had has
    have having he her here hers herself him himself his how i if in into is it its itself just me might
    more most much must my myself no nor not now of off on once only or other our ours ourselves out over
    own please same she should so some such than that the their theirs them themselves then there these
    they this those through to too under until up us very was we were what when where which while who whom
    whose why will with would you your yours yourself"""
)


def terms(text: str, *, query: bool = False) -> list[str]:
    """Return the terms in order. An identifier gives itself and its parts; unspaced text gives pairs."""
    cut = _cut.__wrapped__
    return [
        term for chunk in text.split() for term in (_cut if len(chunk) <= _LONGEST else cut)(chunk, query)
    ]


@lru_cache(maxsize=4_096)  # Most words have been seen before.
def _cut(text: str, query: bool) -> list[str]:
    found: list[str] = []
    for match in _TOKEN.finditer(_normalised(text)):
        token = match[match.lastgroup or 0]
        if match.lastgroup == "word":
            forms = _word(token[:_LONGEST])
            # Whoever asks for `E501` does not want every `e` and every 501.
            found += forms[:1] + tuple(
                part for part in forms[1:] if not query or (len(part) > 1 and not part.isdigit())
            )
        elif match.lastgroup == "unspaced":
            found += [token[start : start + 2] for start in range(len(token) - 1)]
            if not query or len(token) == 1:
                found += token
        elif match.lastgroup == "version":
            numbers = token[:_LONGEST].split(".")
            found += [".".join(numbers[:end]) for end in range(len(numbers), 1, -1)]
        else:
            found.append(token.lower() if match.lastgroup else "not")
    return found


def telling(words: list[str]) -> list[str]:
    """Return the words without stop words, unless there is nothing else."""
    return [word for word in words if word not in STOP_WORDS] or words


def forget_words() -> None:
    _cut.cache_clear()
    stem.cache_clear()


def _normalised(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def _word(token: str) -> tuple[str, ...]:
    if token.isascii() and token.isalpha() and token[1:].islower():  # Most words have no parts.
        return (USUAL_FORM.get(token.lower(), token.lower()),)
    parts = _PART.findall(token) if token.isascii() else token.split("_")
    if len(parts) > 3 and token.isalnum() and sum(part.isdigit() for part in parts) > 1:
        parts = [token[:7]]  # A hash, which people shorten as git does.
    forms = (form.casefold().translate(_UNDECOMPOSED) for form in [token.replace("_", ""), *parts])
    return tuple(dict.fromkeys(USUAL_FORM.get(form, form) for form in forms if form))
