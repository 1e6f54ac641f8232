"""A hook waits for the detector's model only where the answer may depend on it."""

import json
import random
import time
from pathlib import Path

import pytest

from sayonce.daemon.hooks import Hooks
from sayonce.embed.onnx import OnnxEmbedder
from sayonce.language.detect import detect, may_need_answer
from sayonce.model import Filter, Kind

EXAMPLES = Path(__file__).parents[2] / "training/examples"


def test_whatever_stands_at_once_is_read_before_the_answer(model):
    lines = [line for path in sorted(EXAMPLES.glob("*.txt")) for line in path.read_text("utf-8").splitlines()]
    as_typed = str.maketrans({"«": "", "»": "", "⏎": "\n"})
    prompts = [line.translate(as_typed) for line in random.Random(1).sample(lines, 400)]
    later = [prompt for prompt in prompts if not may_need_answer(prompt)]

    assert len(later) > 40
    assert [catch.text for prompt in later for catch in detect(prompt, model) if catch.sure] == []


@pytest.mark.parametrize(
    ("prompt", "passes"),
    [
        ("ok, commit and push", 0),
        ("The invoice page showed a blank total yesterday after the currency was switched by a customer.", 1),
    ],
)
def test_a_prompt_with_no_rule_waits_for_one_pass_of_the_model_at_most(
    core, monkeypatch, tmp_path, prompt, passes
):
    core.index.catch_up()
    runs, run = [], OnnxEmbedder._run
    monkeypatch.setattr(OnnxEmbedder, "_run", lambda *arguments: runs.append(1) or run(*arguments))
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "s",
        "cwd": str(tmp_path),
        "prompt": prompt,
    }

    with core.scheduler.answering():
        Hooks(core).answer(
            {"agent": "claude-code", "id": "1", "time": str(time.time())}, json.dumps(payload).encode()
        )
        assert len(runs) == passes
    assert [memory.text for memory in core.store.memories.find(Filter(kinds=(Kind.PROMPT,)))] == [prompt]
