"""Write Markdown files that may also hold somebody else's text."""

import codecs
import os
import stat
from collections.abc import Callable
from pathlib import Path

import yaml

from sayonce.edge.files import write_atomically
from sayonce.errors import SayonceError
from sayonce.model import Json

_CODECS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def edit(path: Path, change: Callable[[str, str], str], mode: int = 0o600) -> None:
    """`change` gets the text and its line ending. Every byte that it leaves alone stays as it was.

    A missing file is an empty text, and a text that became empty is a file to remove.
    """
    try:
        before, mode = path.read_bytes(), stat.S_IMODE(path.stat().st_mode)
    except FileNotFoundError:
        before = b""
    codec = _CODECS.get(before[:2], "utf-8")
    errors = "surrogateescape" if codec == "utf-8" else "surrogatepass"
    try:
        text = before.decode(codec, errors)
    except UnicodeDecodeError as error:
        raise SayonceError(f"{path} is not text, so it was left unchanged. Save it as UTF-8.") from error
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    changed = change(text.removeprefix(mark), "\r\n" if "\r\n" in text else "\n")
    if mark + changed == text:
        return
    if changed or path.is_symlink():
        os.makedirs(path.parent, exist_ok=True)
        write_atomically(path, (mark + changed).encode(codec, errors), mode)
    else:
        path.unlink()


def write(path: Path, text: str) -> None:
    """For a file that is all ours. One that would not change is not touched."""
    edit(path, lambda *_: text)


def with_front_matter(front: Json, body: str) -> str:
    given = {key: value for key, value in front.items() if value} | {"source": "sayonce"}
    header = yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=1 << 30)
    return f"---\n{header}---\n\n{body.rstrip()}\n"
