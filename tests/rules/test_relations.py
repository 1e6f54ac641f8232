"""A repeat, a change and a neighbour are told apart, and a doubt never costs a rule."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayonce.language.compare import Relation, compare

LOSSY = (Relation.REPEAT, Relation.CHANGE)


def judged(name: str) -> list[tuple[Relation, Relation, str]]:
    rows, label = [], Relation.UNSURE
    for line in (Path(__file__).parent / "pairs" / name).read_text("utf-8").splitlines():
        if line.startswith("["):
            label = Relation[line.strip("[]")]
        elif " => " in line and not line.startswith("#"):
            old, new = line.split(" => ")
            rows.append((label, compare(new, old), line))
    return rows


def test_only_one_known_pair_is_wrongly_merged_or_retired() -> None:
    """Two unknown products for one purpose are taken for rivals, as they mostly are."""
    assert [
        line for label, found, line in judged("development.txt") if found in LOSSY and found != label
    ] == ["Use Storybook for components. => Use Chromatic for components."]


@pytest.mark.parametrize(("relation", "share"), [(Relation.REPEAT, 0.95), (Relation.CHANGE, 0.885)])
def test_most_labelled_repeats_and_changes_are_found(relation: Relation, share: float) -> None:
    verdicts = [found for label, found, _ in judged("development.txt") if label is relation]
    assert verdicts.count(relation) / len(verdicts) > share


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Frontend: use pnpm.", "Backend: use npm."),
        ("apps/web: use pnpm.", "apps/api: use npm."),
        ("Python: use spaces.", "Go: use tabs."),
        ("Tests: use tabs.", "Docs: use spaces."),
        ("Billing service: use Postgres for storage.", "Search service: use MongoDB for storage."),
        ("Function names: start with 'f_'.", "Class names: start with 'c_'."),
    ],
)
def test_a_rule_under_one_label_does_not_end_one_under_another(old: str, new: str) -> None:
    assert compare(new, old) not in LOSSY
    assert compare(f"{old.partition(':')[0]}:{new.partition(':')[2]}", old) is Relation.CHANGE


@pytest.mark.parametrize("label", ["Wrong", "My mistake", "Small correction", "Remember this for later"])
def test_a_label_that_is_only_talk_narrows_nothing(label: str) -> None:
    assert compare(f"{label}: use npm.", "Use pnpm.") is Relation.CHANGE


things = st.from_regex(r"[A-Z]?[b-df-hj-np-tv-z]{2}[a-z]{3,6}", fullmatch=True) | st.sampled_from(
    [
        "pnpm",
        "tabs",
        "Redis",
        "`make test`",
        "snake_case",
        "port 7100",
        "default exports",
        "src/utils.py",
        "--force",
    ]
)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(
    thing=things,
    verb=st.sampled_from(
        ["use", "add", "run", "import", "pass", "commit", "log", "rename", "delete", "skip"]
    ),
    do=st.sampled_from(["", "Always ", "Please ", "From now on, ", "You should ", "Note that we "]),
    do_not=st.sampled_from(["Do not ", "Don’t ", "Never ", "You must not ", "We no longer ", "No, don't "]),
    where=st.sampled_from(["", " here", " in tests", " for the queue", " because it is slow", " on Fridays"]),
    cosine=st.floats(0, 1),
)
def test_do_and_do_not_are_never_merged(
    thing: str, verb: str, do: str, do_not: str, where: str, cosine: float
) -> None:
    order, ban = (f"{opening}{verb} {thing}{where}." for opening in (do, do_not))
    assert Relation.REPEAT not in (compare(order, ban, cosine), compare(ban, order, cosine))


@pytest.mark.parametrize("rule", ["Use pnpm.", "Use pnpm, not npm.", "Always use pnpm to install packages."])
@pytest.mark.parametrize(
    "errand", ["install pnpm", "No, install pnpm.", "Please add pnpm", "Now install yarn.", "npm install"]
)
def test_to_install_a_tool_neither_repeats_nor_ends_a_choice_of_tool(rule: str, errand: str) -> None:
    assert compare(errand, rule, 1.0) is compare(rule, errand, 1.0) is Relation.NEIGHBOUR


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("Use pnpm.", "Install with pnpm.", Relation.REPEAT),
        ("Use pnpm.", "Install the dependencies with yarn.", Relation.CHANGE),
        ("Use jest.", "Add vitest instead of jest.", Relation.CHANGE),
        ("Always install pnpm.", "Never install pnpm.", Relation.CHANGE),
    ],
)
def test_an_order_that_chooses_or_refuses_a_tool_still_counts(old: str, new: str, relation: Relation) -> None:
    assert compare(new, old) is relation
