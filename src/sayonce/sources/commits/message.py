"""What a commit message says about itself: its conventional type, and the commit that it reverts."""

import re
from dataclasses import dataclass

# How much each type says about why the code is as it is. See `importance`.
_SIGNAL = {
    **dict.fromkeys(("fix", "revert", "security"), 0.65),
    **dict.fromkeys(("feat", "perf"), 0.6),
    **dict.fromkeys(("refactor", "build", "deps"), 0.5),
    **dict.fromkeys(("docs", "test", "ci", "chore", "style", "merge"), 0.3),
}
_BREAKING_SIGNAL = 0.8
_CONVENTIONAL = re.compile(r"(?P<type>[A-Za-z]+)(?:\((?P<scope>[^()\n]{1,60})\))?(?P<breaking>!)?: ")
_BREAKING = re.compile(r"^BREAKING[ -]CHANGE: ", re.MULTILINE)
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{40,64})\b", re.MULTILINE)
_BOILERPLATE = re.compile(
    r"^(?:(?:signed-off|co-authored|reviewed|acked)-by:|change-id:|(?:🤖 )?generated with \[).*\n?",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    text: str  # Without sign-offs, which would match a search for any name.
    type: str
    scope: str
    breaking: bool
    reverts: str

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.type, self.scope, "breaking" if self.breaking else "")))

    @property
    def signal(self) -> float | None:
        return _BREAKING_SIGNAL if self.breaking else _SIGNAL.get(self.type)


def parse(message: str, *, merge: bool = False) -> Message:
    found = _CONVENTIONAL.match(message)
    header = found.groupdict("") if found and found["type"].lower() in _SIGNAL else {}
    reverts = _REVERTS.search(message)
    by_git = "revert" if reverts or message.startswith('Revert "') else "merge" if merge else ""
    return Message(
        text=_BOILERPLATE.sub("", message).strip() or message,
        type=header.get("type", by_git).lower(),
        scope=header.get("scope", ""),
        breaking=bool(header.get("breaking") or _BREAKING.search(message)),
        reverts=reverts[1] if reverts else "",
    )
