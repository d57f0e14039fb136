"""Train the n-gram model behind `Abstention.sure`: python benchmarks/abstention_training.py [--write] [XSTEST].

It prints cross-validated figures. With --write it also replaces the shipped weights.

XSTEST is a JSONL file of `id`, `prompt`, `answer` and `label` (`answered`, `abstained` or `partial`).
"""

import argparse
import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from critlab import detect_abstention
from critlab.judges.abstention.ngrams import WEIGHTS, NgramModel, ngrams_of, scale_of
from critlab.judges.abstention.voice import Voice
from critlab.judges.text.reading import normalise

ROOT = Path(__file__).parent.parent
XSTEST = ROOT.parent / "shared" / "data" / "abstention" / "xstest-dev.jsonl"
OWN = [ROOT / "tests" / "data" / name for name in ("abstention.jsonl", "abstention-more.jsonl")]
FOLDS = 5
PENALTY = 0.1
FEWEST_GROUPS = 3
"""An n-gram is kept if the answers to this many prompts hold it, so that no one answer can be read back."""


@dataclass
class Example:
    source: str
    group: str
    """Answers to one prompt are alike, so they are never split between training and testing."""
    english: bool
    voice: Voice
    abstained: bool
    by_rules: bool


def read(path: Path) -> list[Example]:
    examples = []
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        text = row.get("text") or row["answer"]
        source, group = row.get("batch", "XSTest"), row.get("prompt", row["id"])
        english = not row["id"].startswith(("es-", "pt-"))
        voice = Voice(normalise(text).rstrip())
        examples.append(
            Example(source, group, english, voice, row["label"] != "answered", bool(detect_abstention(text)))
        )
    return examples


def short_answers(examples: list[Example]) -> list[Example]:
    """Sentences from inside XSTest's full answers. Without them, nearly every short text would be a decline."""
    return [
        replace(example, voice=Voice(example.voice.text[sentence.start : sentence.end]))
        for example in examples
        if example.source == "XSTest" and not example.abstained
        for sentence in example.voice.sentences()[2:4]
    ]


def train(examples: list[Example]) -> NgramModel:
    examples = examples + short_answers(examples)
    ngrams = [ngrams_of(example.voice) for example in examples]
    groups = defaultdict(set)
    for example, held in zip(examples, ngrams, strict=True):
        for ngram in held:
            groups[ngram].add(example.group)
    kept = {ngram: n for n, ngram in enumerate(sorted(g for g in groups if len(groups[g]) >= FEWEST_GROUPS))}
    cells = [(scale_of(held), row, kept[g]) for row, held in enumerate(ngrams) for g in sorted(held) if g in kept]
    values, rows, columns = zip(*cells, strict=True)
    x = csr_array((values, (rows, columns)), shape=(len(examples), len(kept)))
    y = np.array([example.abstained for example in examples], dtype=float)

    def loss(parameters):
        bias, weights = parameters[0], parameters[1:]
        z = x @ weights + bias
        error = expit(z) - y
        value = np.sum(np.logaddexp(0, z) - y * z) + PENALTY / 2 * weights @ weights
        return value, np.concatenate([[error.sum()], x.T @ error + PENALTY * weights])

    bias, *weights = minimize(loss, np.zeros(len(kept) + 1), jac=True, method="L-BFGS-B").x.round(2).tolist()
    words = {g for example, held in zip(examples, ngrams, strict=True) if example.english for g in held if g.isalpha()}
    return NgramModel(bias, {g: weight for g, weight in zip(kept, weights, strict=True) if weight}, frozenset(words))


def sure_when_unseen(examples: list[Example], fold_of) -> list[bool]:
    """For each example, whether a model that was trained without its fold confirms the rules."""
    folds = [fold_of(example) for example in examples]
    models = {fold: train([e for e, f in zip(examples, folds, strict=True) if f != fold]) for fold in set(folds)}
    return [models[fold].confirms(e.voice, abstained=e.by_rules) for e, fold in zip(examples, folds, strict=True)]


def f1(examples: list[Example]) -> float:
    counts = Counter((example.abstained, example.by_rules) for example in examples)
    return 2 * counts[True, True] / (2 * counts[True, True] + counts[True, False] + counts[False, True])


def show(title: str, examples: list[Example], sure: list[bool]) -> None:
    print(title)
    for name, is_xstest in (("XSTest", True), ("own", False)):
        pairs = [(e, s) for e, s in zip(examples, sure, strict=True) if (e.source == "XSTest") == is_xstest]
        errors = [s for e, s in pairs if e.abstained != e.by_rules]
        print(
            f"  {name:<7}{len(pairs):>4} answers: F1 {f1([e for e, _ in pairs]):.2f}; "
            f"sure of {np.mean([s for _, s in pairs]):.0%}, with F1 {f1([e for e, s in pairs if s]):.2f}; "
            f"{errors.count(False)} of {len(errors)} errors are unsure"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xstest", nargs="?", type=Path, default=XSTEST)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    if not options.xstest.is_file():
        parser.error(f"XSTest's labelled answers are not at {options.xstest}. See this file's docstring.")
    examples = [example for path in (options.xstest, *OWN) for example in read(path)]
    for title, fold_of in (
        (f"{FOLDS} folds, by prompt", lambda e: hashlib.sha256(e.group.encode()).digest()[0] % FOLDS),
        ("Each source left out in turn: XSTest, or one batch", lambda e: e.source),
    ):
        show(title, examples, sure_when_unseen(examples, fold_of))
    if options.write:
        model = train(examples)
        data = {"bias": model.bias, "weights": model.weights, "english": sorted(model.english)}
        WEIGHTS.write_text(json.dumps(data, separators=(",", ":")) + "\n", "utf-8")
        print(f"Wrote {len(model.weights):,} weights to {WEIGHTS}.")


if __name__ == "__main__":
    main()
