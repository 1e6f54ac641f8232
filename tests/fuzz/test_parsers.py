"""No input crashes a parser. Give SAYONCE_TEST_SEED to try other inputs."""

import logging
import os
import random

import pytest
from fuzz.mutation import mutated
from fuzz.targets import TARGETS

THROUGH_THE_STORE = {"hook_payloads": 4, "transcripts": 15, "queries": 4}  # So many times fewer rounds.


@pytest.mark.parametrize("rounds", [400, pytest.param(10_000, marks=pytest.mark.long)])
@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_crashes_no_parser(core, caplog, name, rounds):
    parse, samples = TARGETS[name]
    chance = random.Random(os.environ.get("SAYONCE_TEST_SEED", name))
    for _ in range(rounds // THROUGH_THE_STORE.get(name, 1)):
        data = mutated(chance, samples)
        try:
            parse(core, data)
            assert not [record for record in caplog.records if record.levelno >= logging.WARNING]
        except Exception as error:
            error.add_note(f"The input: {data!r}")
            raise
