"""Replace lone surrogates with U+FFFD where text comes in. UTF-8, SQLite and the tokenizer refuse them.

JSON carries one as half an emoji, and Python makes one of each byte of a file name that is not UTF-8.
"""

import json
import re

TYPE_CHECKING = False  # The MCP bridge starts without `typing`.
if TYPE_CHECKING:
    from typing import Any

# An escaped backslash and a whole pair are matched too, so that no match starts inside either.
_ESCAPE = r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F][\da-fA-F]{2}))"


def parse_json(text: str, *, strict: bool = True) -> "Any":
    return json.loads(valid_json(text), strict=strict)


def valid_json(text: str) -> str:
    """Return JSON text of the same length, without the escapes of lone surrogates."""
    return re.sub(_ESCAPE, lambda escape: r"\ufffd" if escape[1] else escape[0], text)


def valid_name(name: str) -> str:
    """Return a path as agents report it in their JSON, so that both spellings name one project."""
    return re.sub("[\ud800-\udfff]", "\ufffd", name)
