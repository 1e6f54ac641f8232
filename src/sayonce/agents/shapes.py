"""Read JSON that someone else shaped. A value of the wrong type counts as absent."""

from typing import Any

from sayonce.edge.surrogates import parse_json
from sayonce.model import Json


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def listing(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def mappings(value: object) -> list[Json]:
    return [item for item in listing(value) if isinstance(item, dict)]


def string(source: Json, *keys: str) -> str:
    """Return the first of these keys that holds any text."""
    return next((value for key in keys if isinstance(value := source.get(key), str) and value), "")


def integer(value: object) -> int | None:
    return value if type(value) is int else None


def unpacked(value: object) -> Json:
    """Return an object, whether it came as one or as JSON inside a string."""
    if not isinstance(value, str):
        return mapping(value)
    try:
        return mapping(parse_json(value))
    except (ValueError, RecursionError):
        return {}


def plain(content: object) -> str:
    """Return the text of a message or a result: a string, a block, or a list of either. Images have none."""
    if isinstance(content, dict):
        content = content.get("text") or content.get("content")
    if isinstance(content, list):
        parts = (string(part, "text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str) and part)
    return content if isinstance(content, str) else ""
