"""Say in a few lines what a stretch of work did, or nothing if it only looked around."""

import re
from collections.abc import Sequence

from sayonce.memory.distil import edits, wording
from sayonce.memory.distil.runs import Purpose, Run
from sayonce.memory.distil.stretches import Stretch
from sayonce.model import Event, EventKind, Json, Kind, Memory, Origin, digest, one_line

DISCOVERY = "discovery"
TITLE_LIMIT = 90
_GIST_LIMIT = 300
_SHORTEST_FINDING = 60  # Characters of a reply that came with no work. Less is an acknowledgement.
_TYPES = {
    "bugfix": re.compile(r"\b(?:fix|bug|broken|crash|regress|repair|off-by|wrong|incorrect|resolved)", re.I),
    "refactor": re.compile(
        r"\b(?:refactor|renam|extract|simplif|clean(?:ed)? ?up|restructur|reorgani|split)", re.I
    ),
    "feature": re.compile(r"\b(?:add(?:s|ed)?\b|implement|introduc|creat|buil[dt]|support|new\b)", re.I),
}
_SECURITY = re.compile(
    r"\b(?:vulnerab|CVE-\d|XSS|CSRF|SSRF|(?:sql|command) injection|path traversal|security\b|leaked (?:key|token|secret))",
    re.IGNORECASE,
)
_SIGNAL = {"bugfix": 0.55, "feature": 0.5, "refactor": 0.4, "change": 0.4, DISCOVERY: 0.35, "security": 0.7}
# Commands whose effect outlasts the conversation. Any other that succeeds is routine.
_LASTING = re.compile(
    r"git (?:commit|merge|rebase|revert|reset|push|tag|cherry-pick|stash|rm|mv|(?:switch -c|checkout -b))\b|"
    r"gh \w+ (?:create|merge|close)|(?:kubectl|terraform|helm) (?:apply|delete|destroy|upgrade|install)|mv |"
    r"(?:\S+ ){0,3}\S*(?:deploy|migrat|publish|release|alembic)"
)


def uid_at(event: Event) -> str:
    """The uid of an observation whose stretch starts with this event."""
    return digest("observation", event.key)


def observe(stretch: Stretch, settled: Sequence[Run], recalled: Sequence[str]) -> Memory | None:
    """`settled` are the runs that ended an earlier failure; `recalled` is what sayonce told the agent."""
    events, runs = stretch.events, stretch.runs
    files = edits.changes(events, runs)
    moves = edits.dependencies(events, runs)
    acts = _lasting(runs)
    outcomes = _outcomes(runs, settled)
    changed = bool(files or moves or acts)
    facts = [
        edits.described(files),
        moves and f"Dependencies: {wording.listed(moves, 6)}",
        acts and f"Ran {wording.listed(acts, 3)}",
        *(run.line for run in outcomes),
        *_refusals(events),
    ]
    lines = [fact for fact in facts if fact]
    sentences = wording.statements(stretch.reply, recalled)
    gist = wording.gist(sentences, _GIST_LIMIT)
    kind_of_work = _type(gist, stretch) if changed or not lines else "change"
    if not lines and len(gist) < _SHORTEST_FINDING and not _reports_work(gist):
        return None
    asked = wording.ask(stretch.prompt.text, 120) if stretch.prompt else ""
    unfinished = wording.left_open(sentences)
    if gist:
        lines = [gist, *lines, *([] if unfinished in gist else [f"Left open: {unfinished}"])]
    elif asked:
        lines.append(f"Asked: {asked}")
    text = "\n".join(lines)
    is_finding = not changed and not _reports_work(gist)
    tags = (DISCOVERY if is_finding else kind_of_work, *(["security"] if _SECURITY.search(text) else []))
    details: Json = {
        "signal": _SIGNAL[tags[-1]],
        "basis": digest(text)[:12],
        "open": unfinished,
        "outcomes": [_outcome(run) for run in outcomes],
    }
    last = events[-1]
    return Memory(
        uid=uid_at(events[0]),
        kind=Kind.OBSERVATION,
        origin=Origin.TOOL,
        title=one_line(sentences[0] if gist else lines[0], TITLE_LIMIT),
        text=text,
        tags=tags,
        files=tuple(change.path for change in files) or _read(events),
        project_id=last.project_id,
        session=last.session,
        agent=last.agent,
        time=next(
            (e.time for e in reversed(events) if e.kind in (EventKind.TOOL, EventKind.REPLY)), last.time
        ),
        sources=tuple(event.id for event in events),
        details={name: value for name, value in details.items() if value},
    )


def _reports_work(gist: str) -> bool:
    """An agent whose tool calls we do not see still says what it did."""
    return bool(
        re.match(r"(?:Fixed|Added|Implemented|Refactored|Renamed|Removed|Updated|Changed|Created) ", gist)
    )


def _type(gist: str, stretch: Stretch) -> str:
    """By the first telling word of the reply's opening, or else of the request."""
    for text in (gist[:120], stretch.prompt.text[:300] if stretch.prompt else ""):
        found = [(match.start(), name) for name, words in _TYPES.items() if (match := words.search(text))]
        if found:
            return min(found)[1]
    return "feature" if any(event.tool and event.tool.created for event in stretch.events) else "change"


def _lasting(runs: Sequence[Run]) -> list[str]:
    done = (run for run in runs if run.purpose is Purpose.ACT and not run.failed)
    return list(
        dict.fromkeys(f"`{r.label}`" for r in done if any(_LASTING.match(" ".join(s[:5])) for s in r.steps))
    )


def _outcomes(runs: Sequence[Run], settled: Sequence[Run]) -> list[Run]:
    """The last word on each check, and the failures that nothing put right."""
    last: list[Run] = []
    for run in runs:
        if run.purpose is not Purpose.LOOK and run.failed is not None:
            last = [earlier for earlier in last if earlier.aims != run.aims and not run.settles(earlier)]
            if run.failed or run.purpose is Purpose.CHECK or run in settled:
                last.append(run)
    checks = [run for run in last if run.purpose is Purpose.CHECK][-4:]
    others = [run for run in last if run.purpose is Purpose.ACT][-2:]
    return [run for run in last if run in checks or run in others]


def _outcome(run: Run) -> Json:
    aims = [[aim.program, *aim.targets] for aim in run.aims]
    return {"aims": aims, "line": run.line, "failed": run.failed, "check": run.purpose is Purpose.CHECK}


def _refusals(events: Sequence[Event]) -> list[str]:
    calls = (event.tool for event in events if event.tool and event.tool.rejected)
    refused = [what for call in calls if (what := one_line(", ".join(call.files) or call.command, 80))]
    return [f"The user refused: {wording.listed(dict.fromkeys(refused), 2)}"] if refused else []


def _read(events: Sequence[Event]) -> tuple[str, ...]:
    """What a finding is about, if the agent read few enough files to tell."""
    files = dict.fromkeys(path for e in events if e.tool for path in e.tool.files if edits.in_project(path))
    return tuple(files) if len(files) <= 5 else ()
