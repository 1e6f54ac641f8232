"""Order standing memories by their claim to a briefing's room, and say why each has it."""

import math
import re
import time
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from sayonce.language.triggers import triggers_of
from sayonce.memory.delivery.render import WHOLE
from sayonce.model import DAY, Kind, Memory, Origin

_CUE_SECONDS = 0.05
_HALF_LIFE = 21 * DAY
_WORD = re.compile(r"[^\W_]{4,}")


class Claim(NamedTuple):
    memory: Memory
    weight: float
    reasons: dict[str, float]  # What each adds to the weight.

    @property
    def why(self) -> str:
        return max(self.reasons, key=self.reasons.__getitem__)


def without_sources_of_skills(memories: Sequence[Memory]) -> list[Memory]:
    """A skill is delivered in place of what it was made from, unless the user singled that out.

    One that would be cut short, or would pass off the user's words as a note, yields to them instead.
    """
    by_uid = {memory.uid: memory for memory in memories}
    left_out: set[str] = set()
    for skill in (memory for memory in memories if memory.kind is Kind.SKILL):
        sources = [by_uid[uid] for uid in skill.details.get("made_from", ()) if uid in by_uid]
        weakens = skill.origin is not Origin.USER and any(one.origin is Origin.USER for one in sources)
        yields = bool(sources) and (weakens or len(skill.full_text) >= WHOLE)
        left_out.update([skill.uid] if yields else (source.uid for source in sources))
    return [m for m in memories if m.uid not in left_out or m.pinned or m.enforced]


def by_claim(memories: Sequence[Memory], at_hand: str, now: float) -> list[Claim]:
    """Strongest first. `at_hand` is text about the current work."""
    said = (m for m in memories if m.origin is Origin.USER)
    newest = max(said, key=lambda memory: memory.last_said, default=None)
    topic = frozenset(_WORD.findall(at_hand.lower()))
    claims = [_claim(memory, memory is newest, topic, now) for memory in memories]
    claims.sort(key=attrgetter("weight", "memory.repeats", "memory.last_said"), reverse=True)
    # A rule with a cue will be brought up at its moment anyway. Cues are cached, but slow to derive
    # in a daemon that has just started, so the weakest claims may go unexamined.
    deadline = time.monotonic() + _CUE_SECONDS
    for place, claim in enumerate(claims):
        if time.monotonic() < deadline and triggers_of(claim.memory.current_text):
            claims[place] = Claim(claim.memory, claim.weight - 0.8, claim.reasons)
    return sorted(claims, key=attrgetter("weight"), reverse=True)


def _claim(memory: Memory, newest: bool, topic: frozenset[str], now: float) -> Claim:
    reasons = {"a standing memory": 0.3}
    if memory.pinned:
        reasons["pinned"] = 100.0
    if newest:
        reasons["the latest thing that you said"] = 10.0
    if memory.repeats:
        reasons[f"said {memory.repeats + 1} times"] = 1.2 * math.log2(1 + memory.repeats)
    if topic and (shared := len(topic & _words(memory.text[:500]))) > 1:
        reasons["bears on the work at hand"] = 0.4 * min(shared - 1, 4)
    if memory.kind is Kind.SECURITY:
        reasons["about security"] = 0.6
    reasons["recent"] = 0.5 ** (max(0.0, now - memory.last_said) / _HALF_LIFE)
    # However old, and even with a cue, the user's words outweigh what others noted today.
    weight = sum(reasons.values()) + (2 if memory.origin is Origin.USER else 0)
    if memory.kind is Kind.SKILL:
        weight += 1
    weight -= 0.5 if memory.stale else 0.0
    return Claim(memory, weight, reasons)


@lru_cache(maxsize=8192)
def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))
