"""Say in a few lines what a stretch of work did, or nothing if it only looked around."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import astuple

from sayonce.details import Details, filled
from sayonce.language import excerpts
from sayonce.language.blanking import pieces
from sayonce.memory.capture.distil import edits
from sayonce.memory.capture.distil.turns import Stretch
from sayonce.model import Event, EventKind, Json, Kind, Memory, Origin
from sayonce.patterns import Pattern
from sayonce.strings import digest, one_line
from sayonce.toolchain.runs import RunPurpose, ShellRun
from sayonce.toolchain.targets import outdates

DISCOVERY = "discovery"
TITLE_LIMIT = 90
_GIST_LIMIT = 300
_SHORTEST_FINDING = 40  # Characters of a reply that came after only looking around.
_SHORTEST_ANSWER = 100  # And of one that came with no tool call at all.
_TALK_SIGNAL = 0.25
TYPES = {
    "bugfix": Pattern(r"\b(?:fix|bug|broken|crash|regress|repair|off-by|wrong|incorrect|resolved)", re.I),
    "refactor": Pattern(
        r"\b(?:refactor|renam|extract|simplif|clean(?:ed)? ?up|restructur|reorgani|split)", re.I
    ),
    "feature": Pattern(r"\b(?:add(?:s|ed)?\b|implement|introduc|creat|buil[dt]|support|new\b)", re.I),
}
_SECURITY = Pattern(
    r"\b(?:vulnerab|CVE-\d|XSS|CSRF|SSRF|(?:sql|command) injection|path traversal|"
    r"security\b|leaked (?:key|token|secret))",
    re.IGNORECASE,
)
# An agent whose edits we do not see still says what it did.
_DID = "fixed|added|implemented|refactored|renamed|removed|updated|changed|created|migrated|moved|replaced"
REPORT_OF_WORK = Pattern(rf"^(?:{_DID}) |\b(?:is|are)(?: now)? (?:fixed|implemented)\b", re.IGNORECASE)
_CODE = Pattern(r"`[^`]*`")
_SIGNAL = {"bugfix": 0.55, "feature": 0.5, "refactor": 0.4, "change": 0.4, DISCOVERY: 0.35, "security": 0.7}
# Commands whose effect outlasts the session. Any other that succeeds is routine.
_LASTING = Pattern(
    r"git (?:commit|merge|rebase|revert|reset|pull|push|tag|cherry-pick|stash|rm|mv|switch -c|checkout -b)\b|"
    r"gh \w+ (?:create|merge|close)|(?:kubectl|terraform|helm) (?:apply|delete|destroy|upgrade|install)|mv |"
    r"(?:\S+ ){0,3}\S*(?:deploy|migrat|publish|release|alembic)"
)


def uid_at(event: Event) -> str:
    """The uid of an observation whose stretch starts with this event."""
    return digest("observation", event.key)


def observe(stretch: Stretch, settled: Mapping[int, ShellRun], recalled: Sequence[str]) -> Memory | None:
    """Draft a stretch's observation, if it is worth one.

    `settled` has the failure that each passing event ended. `recalled` is what we told the agent.
    """
    events, runs = stretch.events, stretch.runs
    prompt = stretch.prompt.text if stretch.prompt else ""
    files, outcomes = edits.changes(events, runs), _outcomes(runs, settled)
    changes = _changes(stretch, files)
    facts = [*changes, *(_result(run, settled.get(run.event.id)) for run in outcomes), *_refusals(events)]
    sentences = excerpts.statements(stretch.reply, recalled)
    reported = bool(sentences and REPORT_OF_WORK.search(sentences[0]))
    talk = events[0].kind is not EventKind.TOOL and not reported
    if talk and len(prompt) < 500:  # An answer that says a short prompt back only acknowledges it.
        sentences = excerpts.statements(stretch.reply, [*recalled, *pieces(prompt)])
    gist = excerpts.gist(sentences, _GIST_LIMIT)
    worked = bool(changes) or reported
    if not (facts or worked) and len(gist) < (_SHORTEST_ANSWER if talk else _SHORTEST_FINDING):
        return None
    unfinished = excerpts.left_open(sentences[1:])
    asked = excerpts.ask(prompt, 120) if talk or not gist else ""
    lines = [gist, *facts, unfinished and f"Left open: {unfinished}", asked and f"Asked: {asked}"]
    text = "\n".join(line for line in lines if line)
    tags = (_type(gist, stretch) if worked else DISCOVERY, *(["security"] if _SECURITY.search(text) else []))
    details: Details = {
        "signal": _TALK_SIGNAL if talk else _SIGNAL[tags[-1]],
        "basis": digest(text, *files, *(run.targets for run in outcomes))[:12],  # Of what the rules found.
        "told": bool(gist),  # The first line is in the agent's words.
        "talk": talk,
        "open": unfinished,
        "outcomes": [_outcome(run, runs) for run in outcomes],
    }
    last = next((e for e in reversed(events) if e.kind in (EventKind.TOOL, EventKind.REPLY)), events[-1])
    return Memory(
        uid=uid_at(events[0]),
        kind=Kind.OBSERVATION,
        origin=Origin.TOOL,
        title=one_line(excerpts.first_claim(sentences) if gist else facts[0], TITLE_LIMIT),
        text=text,
        tags=tags,
        files=tuple(change.path for change in files) or _read(events),
        project_id=last.project_id,
        session=last.session,
        agent=last.agent,
        time=last.time,
        sources=tuple(event.id for event in events),
        details=filled(details),
    )


def _changes(stretch: Stretch, files: Sequence[edits.FileChange]) -> list[str]:
    moves, acts = edits.dependencies(stretch.events, stretch.runs), _lasting(stretch.runs)
    lines = [
        edits.described(files),
        moves and f"Dependencies: {excerpts.listed(moves, 6)}",
        acts and f"Ran {excerpts.listed(acts, 3)}",
    ]
    return [line for line in lines if line]


def _type(gist: str, stretch: Stretch) -> str:
    """Classify the work by the first telling word of the reply's opening, or else of the request."""
    for text in (_CODE.sub("", gist)[:120], stretch.prompt.text[:300] if stretch.prompt else ""):
        found = [(match.start(), name) for name, words in TYPES.items() if (match := words.search(text))]
        if found:
            return min(found)[1]
    return "feature" if any(event.tool and event.tool.created for event in stretch.events) else "change"


def _lasting(runs: Sequence[ShellRun]) -> list[str]:
    done = (run for run in runs if run.purpose is RunPurpose.ACT and not run.failed)
    return list(
        dict.fromkeys(f"`{r.label}`" for r in done if any(_LASTING.match(" ".join(s[:5])) for s in r.steps))
    )


def _outcomes(runs: Sequence[ShellRun], settled: Mapping[int, ShellRun]) -> list[ShellRun]:
    """The last word on each check, and the failures that nothing put right."""
    last: list[ShellRun] = []
    for run in runs:
        if run.purpose is not RunPurpose.LOOK:
            last = [earlier for earlier in last if not _replaces(run, earlier)]
            if run.failed or run.purpose is RunPurpose.CHECK or run.event.id in settled:
                last.append(run)
    checks = [run for run in last if run.purpose is RunPurpose.CHECK][-4:]
    others = [run for run in last if run.purpose is RunPurpose.ACT][-2:]
    return [run for run in last if run in checks or run in others]


def _replaces(run: ShellRun, earlier: ShellRun) -> bool:
    ends_failure = bool(earlier.failed) and not run.failed and outdates(run.targets, earlier.targets)
    return earlier.targets == run.targets or run.settles(earlier) or ends_failure


def _result(run: ShellRun, failure: ShellRun | None) -> str:
    if failure is None or not failure.problems:
        return run.line
    return f"{run.line}, after failing with {one_line(failure.problems[0].message or failure.tally, 100)}"


def _outcome(run: ShellRun, runs: Sequence[ShellRun]) -> Json:
    """What a summary needs to tell whether this still fails."""
    last = run is next(other for other in reversed(runs) if other.purpose is not RunPurpose.LOOK)
    line = run.line if run.failed else ""
    return {"aims": [astuple(target) for target in run.targets], "failure": line, "last": last}


def _refusals(events: Sequence[Event]) -> list[str]:
    calls = (event.tool for event in events if event.tool and event.tool.rejected)
    refused = [what for call in calls if (what := one_line(", ".join(call.files) or call.command, 80))]
    return [f"The user refused: {excerpts.listed(dict.fromkeys(refused), 2)}"] if refused else []


def _read(events: Sequence[Event]) -> tuple[str, ...]:
    """What a finding is about, if the agent read few enough files to tell."""
    files = dict.fromkeys(path for e in events if e.tool for path in e.tool.files if edits.in_project(path))
    return tuple(files) if len(files) <= 5 else ()
