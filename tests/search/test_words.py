"""Search with vectors off."""

import random
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from search.finding import Shelf

from sayonce.language.periods import period_in
from sayonce.language.terms import STOP_WORDS, terms
from sayonce.memory import ingest
from sayonce.model import DAY, Kind

seeded = settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
PIECES = [
    *"\"'*^:(){}+-#._/\\ \0\ufffdé备한",
    "OR",
    "NEAR",
    "title:",
    "C++",
    "1.2",
    "in May",
    "31 feb 2024",
    "999 years ago",
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join)
FOUND_BY = {
    "Call getUserProfile before rendering": ["user profile", "getUserProfile", "get_user_profile"],
    "MAX_RETRY_COUNT lives in settings": ["retry count", "maxRetryCount"],
    "The bug was in src/billing/invoice.py": ["invoice.py", "src/billing", "billing/invoice.py"],
    "The engine is written in C++": ["C++", "c++"],
    "The tools are written in C#": ["C#"],
    "The firmware is plain C": ["C"],
    "Pinned to v2.14.3 for now": ["2.14.3", "v2.14"],
    "Broken since 3.14.2": ["3.14.2"],
    "Ignore E501 and TS2345": ["e501", "TS2345"],
    "Le café est déjà prêt": ["cafe", "DÉJÀ"],
    "Die Straße in Łódź": ["strasse", "lodz"],
    "Резервная копия готова": ["копия"],
    "डेटाबेस का बैकअप लें": ["बैकअप"],
    "テストの前にｶﾞｲﾄﾞを読む": ["ガイド", "前"],
    "Reverted in 9f3c2a7d41be08c6": ["9f3c2a7"],
}


def test_code_and_languages_are_found_by_their_parts(shelf):
    shelf.fill(FOUND_BY)
    firsts = {query: shelf.texts(query, 1) for queries in FOUND_BY.values() for query in queries}
    assert firsts == {query: [text] for text, queries in FOUND_BY.items() for query in queries}
    assert shelf.texts("C++") == ["The engine is written in C++"]


def test_no_query_raises_and_every_term_is_one_token_of_the_index(shelf):
    shelf.fill(FOUND_BY)

    @seeded
    @given(hostile)
    def check(query):
        assert all(memory.score > 0 for memory in shelf.search(query))
        assert len(shelf.core.store.keywords.stems(terms(query))) == len(terms(query))

    check()


def test_any_word_of_a_memory_finds_it(shelf):
    @seeded
    @given(st.text(st.characters(categories=["Ll", "Lu", "Lo", "Nd"]), min_size=1, max_size=10), hostile)
    def check(word, noise):
        assume(set(terms(word)) - STOP_WORDS)
        memory = shelf.add(f"Mind the {word} here")
        assert [hit.id for hit in shelf.search(f"{word} {noise}")] == [memory.id]
        ingest.remove(shelf.core, [memory])

    check()


def test_filters_apply_before_the_cut(shelf, clock):
    shelf.fill(f"deploy deploy {number}" for number in range(300))
    Shelf(shelf.core, "blog").add("deploy")
    wanted = shelf.add(
        "Notes on the many steps that come before a deploy",
        kind=Kind.FIX,
        tags=("ops",),
        files=("infra/run.sh",),
        agent="codex",
        time=clock.time - 9 * DAY,
    )
    for condition in (
        {"kinds": (Kind.FIX,)},
        {"tag": "ops"},
        {"file": "infra"},
        {"agent": "codex"},
        {"until": clock.time - DAY},
    ):
        assert [memory.id for memory in shelf.search("deploy", 5, **condition)] == [wanted.id]
    assert {memory.project for memory in shelf.search("deploy", 200)} == {"shop"}


def test_a_word_is_as_rare_as_it_is_in_this_project(shelf):
    Shelf(shelf.core, "other").fill(f"kafka topic {number}" for number in range(100))
    shelf.fill([*(f"cart page {number}" for number in range(10)), "kafka is down"])
    assert shelf.texts("cart kafka", 1) == ["kafka is down"]


def test_search_follows_every_change_as_a_fresh_start_would(shelf, clock):
    chance, core, words = random.Random(5), shelf.core, ["cart", "tax", "price", "order", "refund"]

    def text():
        return " ".join(chance.choices(words, k=4))

    def results():
        return [{memory.id: memory.score for memory in shelf.search(word, 200)} for word in words]

    memories = shelf.fill((text() for _ in range(120)), session="first")
    for _ in range(30):
        shelf.search(text())
        memory = memories.pop(chance.randrange(len(memories)))
        match chance.randrange(4):
            case 0:
                ingest.remove(core, [memory])
            case 1:
                ingest.retire(core, memory, "outdated")
            case 2:
                ingest.rewrite(core, replace(memory, text=(new := text()), title=new))
            case 3:
                shelf.add(text(), session="first", time=clock.time - 60)
    followed = results()
    core.index.purge()
    assert results() == [pytest.approx(scores, abs=0.001) for scores in followed]


def test_what_was_rolled_back_is_never_found(shelf):
    with pytest.raises(ZeroDivisionError), shelf.core.store.write():
        shelf.add("A phantom")
        shelf.search("phantom")
        raise ZeroDivisionError
    shelf.add("Something real")
    assert (shelf.texts("phantom"), shelf.texts("real")) == ([], ["Something real"])


def test_the_answer_to_a_matching_question_comes_before_an_equal_match(shelf):
    shelf.add("Which database suits the ledger?", session="design")
    answer = shelf.add("The database is Postgres.", session="design")
    shelf.add("The database is backed.", session="ops")
    assert shelf.search("ledger database")[1].id == answer.id


def test_a_date_in_the_query_favours_that_time(shelf, clock):
    clock.time = datetime(2026, 6, 17, 12).timestamp()
    for month, day in ((3, 10), (6, 10), (6, 16)):
        shelf.add(f"Released the build of {month}/{day}", time=datetime(2026, month, day, 9).timestamp())
    firsts = [
        shelf.texts(query, 1)[0].split()[-1]
        for query in ("release in March", "released last week", "what happened yesterday")
    ]
    assert firsts == ["3/10", "6/10", "6/16"]


@pytest.mark.parametrize(
    ("query", "span"),
    [
        ("on 3rd of May, 2024", "2024-05-03 2024-05-04"),
        ("2025-11", "2025-11-01 2025-12-01"),
        ("last December", "2025-12-01 2026-01-01"),
        ("last month", "2026-05-01 2026-06-01"),
        ("the past 3 days", "2026-06-14 2026-06-18"),
        ("two days ago", "2026-06-15 2026-06-16"),
        ("last Friday", "2026-06-12 2026-06-13"),
        ("since Monday", "2026-06-15 2026-06-17"),
        ("during 2023", "2023-01-01 2024-01-01"),
        ("this may fail on port 2024", None),
        ("call date.today() in version 2 may break", None),
        ("30 February 2024", None),
    ],
)
def test_dates_are_read_as_people_write_them(query, span):
    period = period_in(query, datetime(2026, 6, 17, 12).timestamp())
    assert (period and " ".join(f"{datetime.fromtimestamp(time):%Y-%m-%d}" for time in period[0])) == span
