"""Rows in the shape of a memory, of which only `text` is required."""

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import partial
from typing import TypeVar

from sayonce.errors import SayonceError
from sayonce.importers.entries import Draft, Drafts, Entry, Report
from sayonce.importers.fields import Fields, folded
from sayonce.model import Kind, Memory, Status
from sayonce.rows import Row
from sayonce.strings import digest, one_line

Choice = TypeVar("Choice", bound=StrEnum)
_KNOWN_KEYS = {folded(name) for name in (*Memory.__slots__, "results")}
_MAX_IGNORED = 10


def read(rows: Iterable[Row], report: Report) -> Drafts:
    ignored: dict[str, None] = {}
    for row in rows:
        content = row.content if isinstance(row.content, dict) else {}
        if len(ignored) < _MAX_IGNORED:
            ignored |= {one_line(key, 30): None for key in content if folded(key) not in _KNOWN_KEYS}
        if isinstance(content.get("results"), list):  # What a command prints with --json.
            for number, item in enumerate(content["results"], 1):
                yield Entry(
                    f"result {number}", partial(_draft, Row(row.line, item if isinstance(item, dict) else {}))
                )
        else:
            yield Entry(f"line {row.line}", partial(_draft, row))
    if ignored:
        report.notes.append(
            f"A memory has no such fields, so these were not read: {', '.join(list(ignored)[:_MAX_IGNORED])}."
        )


def _draft(row: Row) -> Draft:
    fields = Fields(row.value())
    text = fields.text("text") or ("text" in fields and fields.text("title"))
    if not text:
        raise SayonceError('It has no text. A row needs at least {"text": "..."}.')
    importance = fields.number("importance")
    if importance is not None and not 0 <= importance <= 1:
        raise SayonceError(f"`importance` must be between 0 and 1, not {importance:g}. Correct or remove it.")
    memory = Memory(
        text=text,
        uid=_uid(fields.text("uid")),
        kind=_choice(Kind, fields.text("kind"), Kind.NOTE),
        status=_choice(Status, fields.text("status"), Status.ACTIVE),
        title=fields.text("title"),
        tags=fields.strings("tags", separator="[,;]"),
        files=fields.strings("files", separator="[,;]"),
        project=fields.text("project") or None,
        session=fields.text("session") or None,
        agent=fields.text("agent") or None,
        author=fields.text("author") or None,
        ref=fields.text("ref") or None,
        time=fields.time("time") or 0.0,
        valid_until=fields.time("valid_until"),
        retired_at=fields.time("retired_at"),
        replaces=tuple(map(_uid, fields.strings("replaces"))),
        repeats=max(0, int(fields.number("repeats") or 0)),
        details={"signal": importance} if importance else {},
    )
    return Draft(memory, is_global=row.value().get("project", "") is None)


def _uid(given: str) -> str:
    """Return the uid if it looks like ours, else its digest: a uid is never redacted."""
    return given if re.fullmatch("[0-9a-f]{32}|", given) else digest(given)


def _choice(choices: type[Choice], given: str, default: Choice) -> Choice:
    if not given:
        return default
    for choice in choices:
        if folded(given) in (folded(choice), f"{folded(choice)}s"):
            return choice
    name = choices.__name__.lower()
    raise SayonceError(f"{one_line(given, 30)!r} is no {name}. Use one of: {', '.join(choices)}.")
