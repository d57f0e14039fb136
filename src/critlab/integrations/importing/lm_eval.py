"""Reads the samples that lm-evaluation-harness logs. It writes a document once for each filter: those are no trials.

The task is `doc_id`. The answer is the first unfiltered generation, or the likeliest choice.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from critlab.core.answer import Answer
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.files.tables import Table
from critlab.integrations.importing.records import Records
from critlab.integrations.importing.source import Choices, Source, Unrecorded, to_number

_FILE_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d.-]+")
_NO_METRICS = ("doc", "target", "filtered_resps", "doc_hash", "prompt_hash", "target_hash")


class _Sample(BaseModel, extra="allow", coerce_numbers_to_str=True):
    doc_id: str
    resps: list[Any]
    arguments: dict[str, dict[str, Any]] | list[list[Any]] = []
    filter: str = "none"
    metrics: list[str] | None = None

    @property
    def scores(self) -> dict[str, Any]:
        extra = self.model_extra or {}
        return {name: extra.get(name) for name in self.metrics or extra if name not in _NO_METRICS}

    @property
    def requests(self) -> list[list[Any]]:
        """Each one's context, and then its continuation or its settings."""
        if isinstance(self.arguments, list):
            return self.arguments
        # The keys are numbered, as in gen_args_10, so the shorter comes first.
        requests = sorted(self.arguments.items(), key=lambda item: (len(item[0]), item[0]))
        return [[request[name] for name in sorted(request)] for _, request in requests]


def recognises(table: Table) -> bool:
    return "doc_id" in table.columns and any(isinstance(row.cells.get("resps"), list) for row in table.rows[:1])


def read_samples(table: Table, choices: Choices) -> Source:
    records = Records(table, choices, "lm-evaluation-harness")
    source, rows = records.source, list(records.parsed(_Sample))
    if named := _FILE_NAME.fullmatch(table.path.stem):
        # The harness keeps each model's files in a folder of its name.
        source.title, source.names = named[1], (table.path.resolve().parent.name or named[1], named[1])
    filter_, metric = _chosen([sample for _, sample in rows], records, choices)
    for row, sample in rows:
        if sample.filter == filter_:
            with records.reading(row):
                passed = choices.passes(sample.scores.get(metric))
                verdict = None if passed is None else Verdict("pass" if passed else "fail")
                prompt = next((str(request[0]) for request in sample.requests if request), "")
                records.add(row, sample.doc_id, prompt, _answer(sample, metric), verdict)
    return source


def _chosen(samples: Sequence[_Sample], records: Records, choices: Choices) -> tuple[str, str]:
    """The filter and the metric to read. The user may name either, or both as the harness does: `metric,filter`."""
    source = records.source
    pairs = dict.fromkeys((sample.filter, metric) for sample in samples for metric in sample.scores or ("",))
    words = {word.strip() for word in re.split("[,/]", records.score)} if records.score else set[str]()
    fitting = [pair for pair in pairs if words <= {*pair} or records.score in pair]
    listed = " or ".join(
        f"--score {metric},{name}" if metric else f"--score {name}" for name, metric in fitting or pairs
    )
    if not fitting:
        raise InputError(f"{source.label} has no filter or metric {records.score!r}. Give {listed}.")
    if len(filters := dict.fromkeys(name for name, _ in fitting)) > 1:
        raise InputError(
            f"{source.label} grades each answer under the filters {', '.join(filters)}. Choose one: {listed}."
        )
    filter_, metrics = fitting[0][0], [metric for _, metric in fitting if metric]
    own = [sample for sample in samples if sample.filter == filter_]
    usable = (m for m in metrics if m in words or choices.are_grades(sample.scores.get(m) for sample in own))
    if metric := next(usable, ""):
        others = f" --score picks another of {', '.join(metrics)}." if len(metrics) > 1 else ""
        source.notes.append(f"The grade is {metric}, under the filter {filter_}.{others}")
    elif metrics:
        source.warnings.append(
            f"{records.table.path.name} has no metric that is 0 or 1. To grade by {' or '.join(metrics)}, give --score "
            "and --pass-at."
        )
    return filter_, metric


def _answer(sample: _Sample, metric: str) -> Answer:
    """What was generated, before any filter; or of several choices, the likeliest."""
    match sample.resps:
        case [[str(text), *_]] | [str(text)]:
            return Answer(text)
        case [_, _, *_]:
            return _likeliest(sample, metric)
        case _:
            return Unrecorded()


def _likeliest(sample: _Sample, metric: str) -> Answer:
    try:
        options = [request[1].removeprefix(" ") for request in sample.requests]
        # Each is a likelihood and whether the choice was the greedy one, as text.
        likelihoods = [to_number(str(response[0][0])) for response in sample.resps]
        if metric in ("acc_norm", "acc_bytes"):
            lengths = [len(option if metric == "acc_norm" else option.encode()) for option in options]
            likelihoods = [each / length for each, length in zip(likelihoods, lengths, strict=True)]
        # Where the choices are contexts with one continuation, the log doesn't set them apart.
        return Answer(options[likelihoods.index(max(likelihoods))]) if len(set(options)) > 1 else Unrecorded()
    except (LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError):
        return Unrecorded()
