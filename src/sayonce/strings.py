"""Digest, measure and shorten text."""

import hashlib
import re


def digest(*parts: object) -> str:
    joined = "\0".join(map(str, parts)).encode("utf-8", "replace")
    return hashlib.blake2b(joined, digest_size=16).hexdigest()


def text_digest(text: str) -> str:
    """Return a digest that is the same for texts that differ only in case, spacing or a final stop."""
    return digest(" ".join(text.casefold().split()).rstrip(".!。"))


def tokens(text: str) -> int:
    """Estimate the tokens without a tokenizer, at four bytes a token."""
    return (len(text.encode("utf-8", "replace")) + 3) // 4


def one_line(text: str, limit: int) -> str:
    """Return the text on one line, cut at a word if it is longer than `limit` characters."""
    line = " ".join(text[: limit * 4].split())
    if len(line) <= limit:
        return line
    return re.sub(r" \S{0,20}$", "", line[: limit - 1]).rstrip(" ,;:") + "…"
