"""Candidates for one query, from PostgreSQL's full-text index and pgvector's HNSW."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pgvector import HalfVector
from psycopg.sql import quote

from sayonce.embed.arrays import Keys, Mask, Scores
from sayonce.embed.base import Vectors, unit
from sayonce.embed.calibrated import Calibrated
from sayonce.language.periods import Period
from sayonce.memory.search.hop import walk
from sayonce.memory.search.index.bm25 import rarity_and_weight, saturated
from sayonce.memory.search.local import nearness
from sayonce.memory.search.ranking import Candidates, Hit, Hop
from sayonce.model import Filter
from sayonce.store.keywords import BODY, FIELDS, LABELS, TITLE
from sayonce.team.store import TeamStore
from sayonce.team.store.memories import conditions

_POSTINGS = 4_000  # Read for a query, from its rarest words on. The others only add to a candidate's score.
_MOST_TERMS = 48
_SCANNED = 4_000  # In a project of up to this many memories, every vector is compared.
_MATCH = re.compile(r"'([^']+)':(\S+)")


@dataclass(frozen=True, slots=True)
class _Term:
    stem: str
    frequency: int
    rarity: float
    weight: float


@dataclass(frozen=True, slots=True)
class Meaning:
    model: Calibrated
    vector: Vectors
    centre: Vectors  # What the project's memories have in common.


class TeamSource:
    """The candidates of one search. A key is a memory's id."""

    def __init__(self, store: TeamStore, words: list[str], where: Filter, meaning: Meaning | None) -> None:
        self._db, self._graph, self._words, self._meaning = store.db, store.graph, words, meaning
        self._condition, self._parameters = conditions(where)
        [totals] = self._db.rows(
            "SELECT sum(size)::bigint AS size, sum(length)::bigint AS length FROM projects"
        )
        self._size = totals["size"] or 0
        self._usual_length = max(1.0, (totals["length"] or 0) / max(1, self._size))
        self._terms = self._read_terms()

    def nominate(self, count: int, period: Period | None) -> Keys:
        found = self._by_keyword(self._condition, count) + self._by_vector(self._condition, count)
        if period:
            spans = " OR ".join(
                f"m.time >= {float(start)} AND m.time < {float(end)}" for start, end in period
            )
            then = f"{self._condition} AND ({spans})"
            found += self._by_keyword(then, count // 2) + self._by_vector(then, count // 2)
            found += self._latest(then, count)
        return np.array(found, np.int64)

    def nearest(self, count: int) -> Keys:
        return np.array(self._by_vector(self._condition, count, centred=False), np.int64)

    def measure(self, keys: Keys) -> Candidates:
        # Marking the query's words and keeping only those is far cheaper than unnesting all.
        rows = self._db.rows(
            """SELECT id, time, importance, length, labels,
                ts_filter(setweight(m.words, 'A', %(stems)s::text[]), '{a}')::text AS matches
            FROM memories m WHERE id = ANY (%(ids)s::bigint[]) ORDER BY id""",
            stems=[term.stem for term in self._terms],
            ids=keys.tolist(),
        )
        keys, time, importance, length, labels = (
            np.array([row[name] for row in rows]) for name in ("id", "time", "importance", "length", "labels")
        )
        keys = keys.astype(np.int64)
        counts = self._counts([row["matches"] for row in rows])
        weights = saturated(counts, length[:, None] / self._usual_length, labels[:, None])
        closeness, centred = self.closeness(keys)
        meaning = self._meaning
        close, related = nearness(
            closeness, meaning.model if meaning else None, meaning.vector if meaning else None, self._size
        )
        return Candidates(
            keys=keys,
            keyword=weights @ np.array([term.weight for term in self._terms], np.float32),
            words=np.sign(weights) * np.array([term.rarity for term in self._terms], np.float32),
            vector=centred,
            close=close,
            related=related,
            time=time,
            importance=importance.astype(np.float32),
            session=np.zeros_like(keys),
            before=np.zeros_like(keys),
            asks=np.zeros(len(keys), np.bool_),
            length=length.astype(np.float32),
        )

    def closeness(self, keys: Keys) -> tuple[Scores, Scores]:
        plain, centred = np.full((2, len(keys)), np.nan, np.float32)
        if self._meaning is None or not len(keys):
            return plain, centred
        model, query, centre = self._meaning.model, self._meaning.vector, self._meaning.centre
        direction = unit(query - centre)
        rows = self._db.rows(
            """SELECT memory_id, max(-(embedding <#> %(query)s)) AS plain,
                max((-(embedding <#> %(direction)s) - %(offset)s)
                    / sqrt(greatest(1 + 2 * (embedding <#> %(centre)s) + %(square)s, 1e-6))) AS centred
            FROM vectors WHERE memory_id = ANY (%(ids)s::bigint[]) AND model = %(model)s GROUP BY 1""",
            query=HalfVector(query),
            direction=HalfVector(direction),
            centre=HalfVector(centre),
            offset=float(centre @ direction),
            square=float(centre @ centre),
            ids=keys.tolist(),
            model=label(model),
        )
        places = {key: place for place, key in enumerate(keys.tolist())}
        for row in rows:
            plain[places[row["memory_id"]]], centred[places[row["memory_id"]]] = row["plain"], row["centred"]
        return model.closeness(plain), centred

    def around(self, keys: Keys) -> Keys:
        """Return no neighbours in a session: sessions stay on their machines."""
        return keys[:0]

    def hop(self, seeds: Mapping[int, float], count: int) -> Hop:
        return walk(
            self._graph, seeds, self._words, count, size=self._size, in_scope=bool, allowed=self._allowed
        )

    def memory_ids(self, hits: Sequence[Hit]) -> dict[int, Hit]:
        return {hit.key: hit for hit in hits}

    def _read_terms(self) -> list[_Term]:
        """Return the terms that occur at all, the weightiest first."""
        rows = self._db.rows(
            """SELECT stem, (SELECT sum(frequency) FROM words WHERE word = stem COLLATE "C") AS frequency
            FROM unnest(%(terms)s::text[]) WITH ORDINALITY asked (term, place), sayonce.stem(term) stem
            ORDER BY place""",
            terms=self._words,
        )
        stems = Counter((row["stem"], min(row["frequency"] or 0, self._size)) for row in rows)
        terms = [
            _Term(stem, frequency, *rarity_and_weight(frequency, self._size, repeats, place))
            for place, ((stem, frequency), repeats) in enumerate(stems.items())
            if frequency
        ]
        return sorted(terms, key=lambda term: -term.weight)[:_MOST_TERMS]

    def _by_keyword(self, condition: str, count: int) -> list[int]:
        """Return more matches than were asked for, roughly ranked. `measure` scores them exactly."""
        terms = sorted(self._terms, key=lambda term: term.frequency)
        read = np.cumsum([term.frequency for term in terms]).searchsorted(_POSTINGS, "right")
        rare, common = terms[:read], [quote(term.stem) for term in terms[read:]]
        found = self._db.values(
            f"""SELECT m.id FROM unnest(%(stems)s::tsquery[], %(weights)s::float8[]) term (stem, weight),
            LATERAL (SELECT m.id, m.length FROM memories m WHERE m.words @@ stem AND {condition} OFFSET 0) m
            GROUP BY m.id, m.length ORDER BY sum(weight) / (2 + m.length / %(usual)s) DESC, m.id DESC
            LIMIT %(limit)s""",
            **self._parameters,
            stems=[quote(term.stem) for term in rare],
            weights=[term.weight for term in rare],
            usual=self._usual_length,
            limit=2 * count,
        )
        # Of words that are everywhere, the latest memories that have all, or else any.
        for joined in dict.fromkeys([" & ".join(common), " | ".join(common)]):
            if joined and len(found) < count:
                found += self._latest(f"{condition} AND m.words @@ {quote(joined)}::tsquery", count)
        return found

    def _by_vector(self, condition: str, count: int, *, centred: bool = True) -> list[int]:
        if self._meaning is None:
            return []
        model = self._meaning.model
        column = indexed(model) if self._size > _SCANNED else "embedding"
        ids = self._db.values(
            f"""SELECT m.id FROM vectors JOIN memories m ON m.id = memory_id
            WHERE model = %(model)s AND {condition} ORDER BY {column} <#> %(query)s LIMIT %(limit)s""",
            **self._parameters,
            query=HalfVector(unit(self._meaning.vector - (self._meaning.centre if centred else 0))),
            model=label(model),
            limit=count * 3 // 2,  # A memory may have several passages.
        )
        return list(dict.fromkeys(ids))[:count]

    def _latest(self, condition: str, count: int) -> list[int]:
        sql = f"SELECT m.id FROM memories m WHERE {condition} ORDER BY m.time DESC LIMIT %(limit)s"
        return self._db.values(sql, **self._parameters, limit=count)

    def _allowed(self, keys: Keys) -> Mask:
        sql = f"SELECT m.id FROM memories m WHERE m.id = ANY (%(ids)s::bigint[]) AND {self._condition}"
        return np.isin(keys, self._db.values(sql, **self._parameters, ids=keys.tolist()))

    def _counts(self, matches: Sequence[str]) -> Scores:
        """Count by memory, term and field. `sayonce.words_of` gives the positions their meaning."""
        counts = np.zeros((len(matches), len(self._terms), FIELDS), np.float32)
        columns = {term.stem: column for column, term in enumerate(self._terms)}
        for row, matched in enumerate(matches):
            for stem, positions in _MATCH.findall(matched):
                for position in positions.split(","):
                    counts[row, columns[stem], {"1A": TITLE, "2A": LABELS}.get(position, BODY)] += 1
        return counts


def label(model: Calibrated) -> str:
    return f"{model.name}:{model.width}"


def indexed(model: Calibrated) -> str:
    """Return the expression that this model's HNSW index is made on."""
    return f"(embedding::halfvec({model.width}))"
