"""What real clients sent to their hooks and wrote to their transcripts, with the bookkeeping thinned."""

import json
from pathlib import Path

from sayonce.agents import parse_hook
from sayonce.agents.transcripts import reader_for

FOLDER = Path(__file__).with_name("recorded")


def rows(name):
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_text("utf-8").splitlines()]


def hook_events(agent):
    calls = (parse_hook(agent, payload, str(n), 0.0) for n, payload in enumerate(rows(f"{agent}/hooks")))
    return [event for call in calls if call for event in call.events]


def read(agent, transcript_rows, path=None):
    reader = reader_for(agent, path)
    return [event for row in transcript_rows for event in reader.read(row)] + reader.finish()


def texts(events, kind):
    return [event.text for event in events if event.kind == kind]


def damaged(value):
    """Every copy of a JSON value in which one part has the wrong type."""
    yield from (None, 7, "x", [], [None, {}], {"type": []})
    if isinstance(value, dict):
        yield from (value | {key: bad} for key, part in value.items() for bad in damaged(part))
    elif isinstance(value, list) and value:
        yield from ([bad, *value[1:]] for bad in damaged(value[0]))
