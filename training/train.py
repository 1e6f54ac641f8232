"""Cross-validate the detector, set its thresholds, and write the weights that ship.

Usage: python training/train.py HISTORIES.jsonl [--extra PROMPTS.jsonl] [--write]

Each real prompt is judged by models that saw no prompt of its repository's owner. What is counted is the
detector's own outcome. Precision is the share of catches that hold labelled words, and recall the share of
topics of grade 2 that were caught.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import corpus
import numpy as np
from corpus import Prompt
from fit import Example, fit_network, fit_regression

from sayonce.embed.onnx import OnnxEmbedder, TokenStates
from sayonce.language.detect import languages
from sayonce.language.detect.detector import Scored, choose, weigh
from sayonce.language.detect.network import Network
from sayonce.language.detect.normalise import normalise
from sayonce.language.detect.regression import Regression
from sayonce.language.detect.scoring import WEIGHTS, Scorer, Thresholds, opening
from sayonce.language.detect.statements import statements_in

FOLDS = 5
PRECISION = 0.75  # Of what stands, for authors that the models have not seen.
CANDIDATES = 0.05  # For each prompt, so that the review list stays short.
LONGEST = 1_500  # Characters of a prompt that is learnt from.
WRITTEN_WEIGHT = 0.5
REAL_WEIGHTS = {0: 1.0, 1: 1.5, 2: 3.0}  # By grade.
NEVER = Thresholds(candidate=99)

Judged = Sequence[tuple[Prompt, list[Scored]]]


@dataclass(frozen=True, slots=True)
class Counts:
    caught: int
    right: int
    kept: int
    wanted: int

    def __str__(self) -> str:
        precision, recall = self.right / max(self.caught, 1), self.kept / max(self.wanted, 1)
        return (
            f"precision {precision:.2f} ({self.right}/{self.caught}), "
            f"recall {recall:.2f} ({self.kept}/{self.wanted})"
        )


def examples_of(prompts: Sequence[Prompt], read: Callable[[str], TokenStates]) -> list[Example]:
    examples = []
    for prompt in (prompt for prompt in prompts if len(prompt.text) <= LONGEST):
        for statement in statements_in(prompt.text):
            touched = [
                one for one in prompt.labels if one.start < statement.end and statement.start < one.end
            ]
            held = [one.grade for one in prompt.labels_held_by(statement.text) if one in touched]
            normal = normalise(statement.text)
            # A small part of a long label may be only its reason.
            if (held or not touched) and not languages.is_foreign(normal):
                examples.append(
                    Example(
                        normal=normal,
                        reading=read(opening(normal)),
                        lasts=bool(held),
                        weight=REAL_WEIGHTS[max(held, default=0)] if prompt.source else WRITTEN_WEIGHT,
                        owner=prompt.owner,
                        real=bool(prompt.source),
                    )
                )
    return examples


def folds_of(prompts: Sequence[Prompt]) -> list[set[str]]:
    """Return whole owners, in groups with like numbers of labels."""
    sizes: Counter[str] = Counter()
    for prompt in prompts:
        sizes[prompt.owner] += len(prompt.labels)
    folds: list[set[str]] = [set() for _ in range(FOLDS)]
    for owner, _ in sizes.most_common():
        min(folds, key=lambda fold: sum(sizes[name] + 1 for name in fold)).add(owner)
    return folds


def cross_validate(
    prompts: Sequence[Prompt], examples: Sequence[Example], read: Callable[[str], TokenStates]
) -> dict[str, Judged]:
    judged: dict[str, list[tuple[Prompt, list[Scored]]]] = {"model": [], "words": []}
    for fold in folds_of(prompts):
        seen = [example for example in examples if example.owner not in fold]
        network, alone = fit_network(seen), Scorer(regression=fit_regression(seen), thresholds=NEVER)
        both = replace(alone, network=lambda text, network=network: network.score(read(text)))
        for name, scorer in (("model", both), ("words", alone)):
            judged[name] += [(one, weigh(one.text, scorer)) for one in prompts if one.owner in fold]
    return dict(judged)


def count(judged: Judged, at: Thresholds, *, sure: bool) -> Counts:
    caught, kept = {}, set()
    for prompt, found in judged:
        for catch in choose(prompt.text, found, at):
            if catch.sure or not (sure or catch.faint):
                held = prompt.labels_held_by(catch.text)
                caught.setdefault((prompt.source, catch.text), bool(held))
                kept |= {(prompt.source, label.topic) for label in held}
    wanted = {(one.source, label.topic) for one, _ in judged for label in one.labels if label.grade == 2}
    return Counts(len(caught), sum(caught.values()), len(kept & wanted), len(wanted))


def calibrate(judged: Judged, *, sure: bool) -> Thresholds:
    """Return the lowest thresholds that keep the precision, and the number of candidates, as wanted."""
    scores = sorted((one.score for _, found in judged for one in found), reverse=True)
    at = Thresholds(candidate=round(scores[int(CANDIDATES * len(judged))], 2))
    for score in np.arange(3, at.candidate, -0.1).round(1).tolist() if sure else ():
        counts = count(judged, replace(at, sure=score), sure=True)
        print(f"  sure from {score}: {counts}")
        if counts.right >= PRECISION * counts.caught:
            at = replace(at, sure=score)
    return at


def write(regression: Regression, network: Network, thresholds: dict[str, Thresholds]) -> None:
    finite = {
        name: {k: v for k, v in asdict(at).items() if np.isfinite(v)} for name, at in thresholds.items()
    }
    for name, content in (
        ("words.json", {"common": " ".join(sorted(regression.common)), "weights": regression.weights}),
        ("thresholds.json", finite),
    ):
        (WEIGHTS / name).write_text(json.dumps(content, separators=(",", ":")) + "\n", encoding="utf-8")
    heads = [asdict(head) for head in network.heads]
    np.savez(
        WEIGHTS / "network.npz", **{key: np.array([h[key] for h in heads], np.float16) for key in heads[0]}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("histories", type=Path, help="labelled real prompts; see CONTRIBUTING.md")
    parser.add_argument("--extra", type=Path, help="more of them, in no natural mix: learnt from, not scored")
    parser.add_argument("--write", action="store_true", help="replace the weights in the package")
    arguments = parser.parse_args()
    for path in filter(None, (arguments.histories, arguments.extra)):
        if not path.is_file():
            parser.error(f"{path} is not a file")
    real, written, read = corpus.real(arguments.histories), corpus.written(), cache(OnnxEmbedder().read)
    extra = corpus.real(arguments.extra) if arguments.extra else []
    examples = examples_of([*written, *real, *extra], read)
    print(f"{len(written)} written and {len(real)} real prompts, {len(examples)} labelled sentences")
    judged = cross_validate(real, examples, read)
    thresholds = {name: calibrate(judged[name], sure=name == "model") for name in judged}
    for name, at in thresholds.items():
        print(f"{name}, standing: {count(judged[name], at, sure=True)}")
        print(f"{name}, with candidates: {count(judged[name], at, sure=False)}")
    if arguments.write:
        write(fit_regression(examples), fit_network(examples), thresholds)


if __name__ == "__main__":
    main()
