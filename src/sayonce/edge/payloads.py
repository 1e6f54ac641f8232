"""Parse what an agent sends to its hook."""

import contextlib
import os
import re
from typing import Any

from sayonce.edge import ipc
from sayonce.edge.files import decode
from sayonce.edge.surrogates import parse_json

_CODE_PAGE = "mbcs" if os.name == "nt" else "utf-8"
_NAMES = re.compile(rb'"(hook_event_name|session_id|cwd|tool_name|tool_use_id)"\s*:\s*("[^"\\]{0,999}")')


def parse(raw: bytes) -> dict[str, Any] | None:
    """Return the JSON object, or None. Of one too large or too deep, only the names that place it."""
    try:
        if len(raw) <= ipc.MAX_BODY:
            payload = parse_json(_text(raw), strict=False)
            return payload if isinstance(payload, dict) else None
    except ValueError:
        return None
    except RecursionError:
        pass
    names = {
        key.decode(): value[1:-1].decode(errors="replace")
        for key, value in _NAMES.findall(raw[:65_536])[::-1]
    }
    return names | {"tool_response": {"stdout": "[… too large to keep …]"}}


def _text(raw: bytes) -> str:
    """Undo what PowerShell does to Cursor's payloads: it adds byte-order marks, and misreads UTF-8."""
    text = decode(raw, "replace")
    if '"cursor_version"' not in text:
        return text
    text = text[text.find("{") :]
    with contextlib.suppress(UnicodeError):  # Text that was read rightly is no valid UTF-8 in that code page.
        return text.encode(_CODE_PAGE).decode("utf-8")
    return text
