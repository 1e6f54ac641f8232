"""A claim: what it is about, which value it gives that, and whether it says no."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

NUMBER, NAMED, COMMON = "number", "named", "common"  # Kinds of value, beside the families.


class Role(Enum):
    SUBJECT = auto()
    VALUE = auto()
    SCOPE = auto()
    CONDITION = auto()


@dataclass(slots=True)
class Claim:
    subject: dict[str, Role] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)  # Each with its family or kind.
    refused: set[str] = field(default_factory=set)  # The Y of "X, not Y".
    phrases: list[list[str]] = field(default_factory=list)  # Runs of words with nothing between them.
    weak: set[str] = field(default_factory=set)
    definite: set[str] = field(default_factory=set)  # Singular words in a phrase that opens with "the".
    plural: set[str] = field(default_factory=set)
    abstract: set[str] = field(default_factory=set)  # Such as "caching", which is no product.
    verbs: set[str] = field(default_factory=set)  # Those that are neither subject nor value.
    action: str = ""  # What a weak verb asks for.
    negated: bool = False
    past: bool = False  # Recalls what held before.
    revises: bool = False  # Says that something has changed.
    adds: bool = False  # Says "also".
    orders: bool = False  # Worded as an order or a choice.
    imperative: bool = False  # Opens with its verb.
    binds: bool = False  # An order that is firmer than "let's" or "you can".
    comments: bool = False  # Is about "this", "it" or the rules themselves.
    heads: bool = False  # Only names a subject, before a colon.
    handles_tool: bool = False  # Does something to a tool ("install pnpm"), which does not choose it.
    reports: bool = False  # Tells what happened, which stays true whatever happens next.

    @property
    def terms(self) -> set[str]:
        return self.subject.keys() | self.values.keys()
