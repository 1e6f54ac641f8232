import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sayonce.language.detect.normalise import normalise
from sayonce.language.detect.regression import tokens
from sayonce.language.detect.scoring import WEIGHTS
from sayonce.language.detect.statements import statements_in

TRAINING = Path(__file__).parents[2] / "training"


def test_the_shipped_weights_name_no_word_that_is_not_in_the_written_examples():
    lines = "\n".join(
        path.read_text(encoding="utf-8") for path in TRAINING.glob("examples/*.txt")
    ).splitlines()
    prompts = [line.replace("«", "").replace("»", "").replace("⏎", "\n") for line in lines]
    written = {
        word for prompt in prompts for part in statements_in(prompt) for word in tokens(normalise(part.text))
    }
    stored = json.loads((WEIGHTS / "words.json").read_text(encoding="utf-8"))
    shipped = {word for name in [stored["common"], *stored["weights"]] for word in name.split()}
    assert len(shipped) > 1_000
    assert {word for word in shipped - written if word[0] not in "[#^$"} == set()


@pytest.mark.long
def test_training_learns_to_tell_prompts_of_an_unseen_source_apart(tmp_path, model):
    """The script runs on a copy, with a few of its examples, and with others in the part of real prompts."""
    copy = shutil.copytree(TRAINING, tmp_path / "training", ignore=shutil.ignore_patterns("*.txt"))
    lines = (TRAINING / "examples" / "short_pairs.txt").read_text(encoding="utf-8").splitlines()
    (copy / "examples" / "few.txt").write_text("\n".join(lines[:200]), encoding="utf-8")
    rows = [
        {
            "text": text,
            "source": f"owner{number // 20}/shop",
            "lasting": [{"span": [0, len(text)], "grade": 2, "topic": str(number)}] if "«" in line else [],
        }
        for number, line in enumerate(lines[200:300])
        if (text := line.strip("«»"))
    ]
    (tmp_path / "real.jsonl").write_text("\n".join(map(json.dumps, rows)))
    done = subprocess.run(
        [sys.executable, copy / "train.py", tmp_path / "real.jsonl"],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    line = next(line for line in done.stdout.splitlines() if line.startswith("model, with candidates"))
    assert float(line.partition("precision ")[2][:4]) >= 0.8
