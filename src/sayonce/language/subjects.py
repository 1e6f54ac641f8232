"""Say what a prompt or a statement is about, apart from the words that every day's work shares."""

from functools import lru_cache

from sayonce.language.blanking import words_of
from sayonce.language.terms import STOP_WORDS, terms
from sayonce.language.text.references import without_references
from sayonce.language.text.stems import stem
from sayonce.patterns import Pattern, vocabulary

_READ = 4_000
_LONGEST_CHORE = 100
_LONGEST_CORRECTION = 280
_ROUTINE = vocabulary(
    """ok okay yes yeah yep sure thanks thank great good nice cool perfect fine lgtm looks look sounds right
    go ahead proceed continue keep next retry try wait let lets like want need think maybe actually really
    still already first last one two everything anything something thing way well see tell show know get
    make made use add create update change edit remove delete fix write run ran rerun start stop finish
    finished done work check verify review monitor watch pass fail green test suite lint typecheck build ci
    commit push pull merge rebase squash branch main master remote origin local upstream pr request
    git github repo repository file code error issue problem bug new latest current open close switch
    ensure apply help feel free happen implement plan step time directly back give take put say said"""
)
# No rule can be made of these alone, as "use rebase" or "test before you push" can of the others.
_CHORE = vocabulary(
    """ok okay yes great please now go on ahead continue commit push run fix create merge test tests lint
    build ci pr changes the a it them this and then again"""
)
_ROUTINE_STEMS = frozenset(map(stem, _ROUTINE))
_CORRECTS = Pattern(
    r"(?i)\bout ?(?:of date|dated)\b|\bno longer\b|\bany ?more\b|\bthat(?:['’]s| is) (?:wrong|incorrect)|"
    r"\b(?:moved|switched|migrated)\b.{0,80}\bto\b|\b(?:changed|renamed)\b.{0,80}\bfrom\b.{0,80}\bto\b|"
    r"\bwe(?:['’]ve| have)? replaced\b|\b(?:we now use|we use \S+ now)\b"
)


@lru_cache(maxsize=32)  # At a prompt, each correction is compared with each match.
def subject_of(text: str) -> frozenset[str]:
    """Return the stems of its telling words. "Commit and push" has none."""
    words = (word for word in terms(without_references(text[:_READ]), query=True) if word not in STOP_WORDS)
    return frozenset(stem(word) for word in words if len(word) > 1) - _ROUTINE_STEMS


def is_chore(prompt: str) -> bool:
    """Return whether it is only an everyday order, such as "run the tests and push"."""
    return len(prompt) < _LONGEST_CHORE and _CHORE.issuperset(words_of(prompt))


def is_correction(text: str) -> bool:
    """Return whether it states briefly that something has changed, or was wrong. A question does not."""
    return len(text) <= _LONGEST_CORRECTION and "?" not in text and bool(_CORRECTS.search(text))
