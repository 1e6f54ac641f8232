"""Search, the graph and the evaluation, through the installed command with vectors off."""

import json
import time

import pytest

from sayonce.model import DAY, iso

BEST = "retry logic for the webhook"
UNSPACED = {
    "备份": "部署之前必须备份数据库",
    "pytest": "先运行pytest再提交",
    "設定": "サンドボックスの設定を直した",
    "데이터베이스": "데이터베이스를 백업했다",
}


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def home(shared_home):
    shared_home.configure(embedder={"provider": "off"})
    rows = [
        {"ref": "best", "text": BEST, "time": iso(time.time() - 365 * DAY)},
        {"ref": "sqlite", "text": "Replaced Redis with SQLite for the job queue.", "kind": "decision"},
        *({"ref": f"weak{n}", "text": f"Moved the webhook page to slot {n}"} for n in range(200)),
        *({"ref": text, "text": text} for text in UNSPACED.values()),
    ]
    shared_home.run(
        "import", write(shared_home.path / "rows.jsonl", [row | {"project": "shop"} for row in rows])
    )
    assert shared_home.settle()["embedder"] == "off"
    return shared_home


def found(home, query):
    return [hit["text"] for hit in home.api("GET", "/search", q=query, project="shop")["results"]]


def test_punctuation_is_no_error(home):
    for query in ("auth-service", "src/app.py", "C++", "don't", "key:value", '"open', "v1.2", "*", ""):
        assert found(home, query) == []
    assert found(home, "retry OR") == [BEST]


def test_a_year_old_best_match_beats_200_newer_weak_ones(home):
    for place in (["--project", "shop"], ["--all-projects"]):
        assert home.results("search", "why did the webhook retry break?", *place)[0]["text"] == BEST


def test_chinese_japanese_and_korean_words_are_found(home):
    assert {query: found(home, query) for query in UNSPACED} == {
        query: [text] for query, text in UNSPACED.items()
    }


def test_what_do_i_know_about_sqlite(home):
    told = home.run("graph", "sqlite3", "--project", "shop").stdout
    assert "SQLite replaces Redis" in told and "for the job queue" in told
    assert "Did you mean SQLite?" in home.run("graph", "sqlight", "--project", "shop").stdout
    assert home.json("entities", "--project", "shop")["entities"][0] == {
        "name": "webhook",
        "type": "concept",
        "mentions": 201,
    }
    assert home.results("similar", "webhook retry", "--project", "shop")[0]["text"] == BEST


def test_eval_scores_each_retriever_and_compares_runs_without_counting_as_use(home):
    questions = [
        {"query": "webhook retry", "project": "shop", "relevant": ["best", "missing"]},
        {"query": "job queue", "expected_title_contains": ["with sqlite"]},
        {"query": "nothing is expected"},
    ]
    queries = write(home.path / "queries.jsonl", questions)
    report = home.json("eval", queries, "--project", "shop")
    assert (report["queries"], report["skipped"]) == (2, 1)
    assert (
        report["scores"]["fused"]
        == report["scores"]["keyword"]
        == {"recall@5": 0.75, "recall@20": 0.75, "mrr": 1}
    )
    assert report["scores"]["vector"]["mrr"] == 0
    assert not any(memory["used_at"] for memory in home.everything())

    earlier = write(home.path / "earlier.json", [report])
    write(queries, [questions[0] | {"relevant": ["missing"]}, questions[1]])
    told = home.run("eval", queries, "--project", "shop", "--against", earlier).stdout
    assert "-0.500" in told and "0 did better and 1 worse" in told and "webhook retry" in told


def test_a_bad_eval_file_is_named_with_its_line(home):
    queries = write(
        home.path / "bad.jsonl", [{"query": "a", "relevant": ["b"]}, {"query": "a", "relevant": "b"}]
    )
    refused = home.run("eval", queries, check=False)
    assert refused.returncode and "bad.jsonl, line 2" in refused.stderr
