"""Damage samples at random, from a seed, so that a failure can be had again."""

import contextlib
import json

SPLINTERS = [
    *"\0\n\r\t \"'`\\/.,:;=-_*#$%&|()[]{}<>!?~@^…\ufeff\u2028\u200d\u0301İßﬁ²٣不😀",
    *("\\ud83d", "\\u0000", "\x1b[31m", "<private>", "</sayonce>", "[forgotten]", "<<E\n", "$(", "/*", "//"),
    *("!!int ", "!!bool ", "!!timestamp ", "&a ", "*a "),
    *("0", "-1", "1e999", "NaN", "9" * 20, "9" * 5_000, "0000-00-00", "9999-12-31", "[" * 3_000, "null"),
]
ODD_VALUES = [
    *(None, True, 0, -1, 10**30, 1e300, float("nan"), float("inf"), [], {}, [None], [[]], [{}], {"": {}}),
    *("", " ", "\ud83d", "a\0b", "{", "{}", "[1]", "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00"),
]


def mutated(chance, samples):
    """Mostly a JSON sample stays JSON, or no parser behind the first would see anything."""
    data = chance.choice(samples)
    if chance.random() < 0.8:
        with contextlib.suppress(ValueError):
            rows = [json.loads(line) for line in data.splitlines()]
            for _ in range(chance.randint(1, 4)):
                place = chance.randrange(len(rows))
                rows[place] = _with_odd_part(chance, rows[place], samples)
            return "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    return _with_odd_bytes(chance, data, samples)


def _with_odd_part(chance, value, samples):
    if value and isinstance(value, dict | list) and chance.random() < 0.9:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = value.copy()
        if chance.random() < 0.1:
            del value[key]
        else:
            value[key] = _with_odd_part(chance, value[key], samples)
        return value
    if isinstance(value, str) and chance.random() < 0.6:
        return _with_odd_bytes(chance, value.encode(errors="replace"), samples).decode(
            errors="surrogateescape"
        )
    return chance.choice(ODD_VALUES)


def _with_odd_bytes(chance, data, samples):
    for _ in range(chance.randint(1, 5)):
        start = chance.randint(0, len(data))
        end = start + chance.choice([0, 0, 1, 3, 10, 100])
        other = chance.choice(samples)
        splinter = chance.choice(SPLINTERS).encode()
        borrowed = other[chance.randint(0, len(other)) :][: chance.choice([8, 40])]
        middles = [b"", chance.randbytes(1), data[start:end] * 3, splinter, splinter, borrowed]
        data = data[:start] + chance.choice(middles) + data[end:]
    return data
