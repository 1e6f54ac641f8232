"""The one table of negation, which detecting, comparing and enforcing all read.

A word that one of them knew and another did not would turn a rule into its opposite.
"""

import re

from sayonce.language.text.sentences import without_quotations
from sayonce.patterns import Pattern


def _listed(phrases: str) -> tuple[str, ...]:
    return tuple(" ".join(phrases.split()).split(", "))


# These come before what they ban.
PLAIN = _listed(
    """not, no, never, neither, don't, dont, do not, doesn't, doesnt, didn't, won't, can't, cannot, shouldn't,
    mustn't, needn't, isn't, aren't, under no circumstances, on no account,
    nunca, jamás, jamas, jamais, não, nao, pas, non, mai, nicht, nie, niemals, kein, keine, keinen, niet,
    nooit, geen, nigdy, asla, không, đừng, jangan, tidak, не, нельзя, никогда, ніколи"""
)
AVOIDING = _listed(
    """avoid, avoiding, refrain from, abstain from, steer clear of, stay away from, stay out of, hands off,
    forbid, prohibit, disallow, ban, evita, evite, évite, évitez, vermeide, vermijd, unikaj, избегай"""
)
CEASING = _listed(
    """stop, quit, cease, no longer, no more, discontinue, abandon, ditch, get rid of, away from,
    deja de, pare de, arrête de, hör auf, smetti di, przestań, перестань"""
)
# These mostly come after it: "npm is forbidden".
FORBIDDEN = _listed(
    "forbidden, banned, prohibited, disallowed, not allowed, not permitted, off limits, off-limits, don'ts"
)
FORBIDDEN_FOREIGN = _listed(
    """prohibido, proibido, interdit, verboten, vietato, verboden, zabronione, yasak, dilarang, запрещено,
    заборонено, kullanma, kullanmayın, yapma, etme"""
)
# Chinese, Japanese and Korean, in which a negation is no word of its own.
UNSPACED_BEFORE = _listed(
    "不要, 不用, 不能, 不再, 不得, 不准, 不许, 不許, 不可以, 不使用, 请勿, 請勿, 避免, 别, 別用"
)
UNSPACED_AFTER = _listed(
    """禁止, ないで, ないこと, ません, 使わないで, 使わない, しないで, しない,
    마세요, 말 것, 마라, 지 마, 지마, 금지"""
)
NEGATORS = (*PLAIN, *AVOIDING, *CEASING, *FORBIDDEN, *FORBIDDEN_FOREIGN, *UNSPACED_BEFORE, *UNSPACED_AFTER)

# These turn one thing down in favour of another, and leave the sentence an order.
CONTRASTS = _listed(
    """instead of, rather than, in place of, as opposed to, en vez de, en lugar de, em vez de, au lieu de,
    statt, anstatt, вместо"""
)
# These hold a negator and ban nothing.
IDIOM = (
    r"\b(?:(?:don'?t|not|never) (?:forget|hesitate)|no (?:matter|problem|worries|doubt|exceptions)|not only"
    r"|n'oublie\w? pas|no olvides|não esqueça|vergiss nicht|не забывай|не забудь)\b|\bno(?=[,.!:])"
    r"|不要忘|别忘|忘れないで|잊지 ?마|[特区分类级识个性]别"
)


def pattern_of(*phrases: str) -> str:
    """Return a regular expression for any of these phrases, though not in `--no-verify` or `not.py`."""
    longest_first = sorted(phrases, key=len, reverse=True)
    spaced = "|".join(re.escape(phrase) for phrase in longest_first if phrase[0] < "\u3000")
    unspaced = [phrase for phrase in longest_first if phrase[0] >= "\u3000"]
    words = [rf"(?<![\w./-])(?:{spaced})(?![\w/-]|[.']\w)"] if spaced else []
    return f"(?:{'|'.join([*words, *unspaced])})"


_IDIOM = Pattern(IDIOM, re.IGNORECASE)
_NEGATOR = Pattern(pattern_of(*NEGATORS), re.IGNORECASE)


def is_negated(text: str) -> bool:
    """Return whether the text has a word of negation, outside quotations and idioms like "don't forget"."""
    return _NEGATOR.within(_IDIOM.compiled.sub(" ", without_quotations(text.replace("’", "'"))))
