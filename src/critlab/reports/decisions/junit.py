"""Results as JUnit XML, which CI services show as tests."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from critlab.core.verdict import Outcome
from critlab.errors import InputError
from critlab.files.text import replace_file
from critlab.reports.document import printable
from critlab.reports.figures import passes
from critlab.results.pooling import task_labels
from critlab.results.summary import Summary
from critlab.results.versus import ArmChange, RunComparison

Problem = Literal["failure", "error", "skipped"]

_PROBLEMS: dict[str, Problem] = {"fail": "failure", "worse": "failure", "n/a": "error", "undecided": "error"}
_TRIALS_EXPLAINED = 5


class Case(NamedTuple):
    name: str
    problem: Problem | None
    message: str
    detail: str = ""


Suites = Mapping[str, Sequence[Case]]


def of_report(summary: Summary, gate: tuple[Outcome, str] | None = None) -> Suites:
    """A suite for each arm and a case for each task: a failure if any trial failed, else an error if any is n/a."""
    reasons: dict[tuple[str, str], list[str]] = {}
    for run, cut, labels in zip(summary.runs, summary.cuts, task_labels(summary.runs), strict=True):
        for each in run.attempts(cut.name):
            if not each.repair and each.verdict is not None and each.verdict.outcome != "pass":
                told = reasons.setdefault((each.arm, labels[each.task]), [])
                if len(told) < _TRIALS_EXPLAINED:
                    told.append(f"Trial {each.trial}:\n{each.verdict.feedback()}")
    suites = {
        arm: [
            Case(
                task,
                "failure" if tally.failed else "error" if tally.na else None,
                f"passed {passes(tally)}",
                "\n".join(reasons.get((arm, task), ())),
            )
            for task, tally in tasks.items()
        ]
        for arm, tasks in summary.grid.items()
    }
    whole = [Case("--fail-under", _PROBLEMS.get(gate[0]), gate[1])] if gate else []
    if summary.missing:
        whole.append(Case("complete", "error", f"{summary.missing:,} planned attempts have not been made."))
    return suites | ({"(the run)": whole} if whole else {})


def of_comparison(found: RunComparison) -> Suites:
    """A suite for each arm, with a case for the gate and one for each task."""
    return {arm.arm: [*_changes(arm, found.warnings)] for arm in found.arms}


def _changes(arm: ArmChange, warnings: Sequence[str]) -> Iterator[Case]:
    if arm.gate:
        yield Case("(the gate)", _PROBLEMS.get(arm.gate), arm.sentence, "\n".join(warnings))
    # Single tasks fall by chance, and must not turn a build red that the gate has passed.
    broke = set(() if arm.gate == "not_worse" else arm.broke)
    for each in arm.tasks:
        message = f"passed {passes(each.base)} in the base run, and {passes(each.new)} in the new one"
        yield Case(each.task, "failure" if each.task in broke else None, message)
    yield from (Case(task, "skipped", "n/a in one of the runs") for task in arm.comparison.unpaired)
    yield from (Case(task, "skipped", "not in the new run") for task in arm.absent)


def write_junit(path: Path, suites: Suites) -> None:
    if path.suffix.lower() != ".xml" and path.exists():
        raise InputError(f"{path} exists and is not an XML file: name the file to write, as in --junit results.xml.")
    root = ElementTree.Element(
        "testsuites", _counts([case for cases in suites.values() for case in cases]), name="critlab"
    )
    for name, cases in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _counts(cases), name=_legal(name), time="0")
        for case in cases:
            element = ElementTree.SubElement(suite, "testcase", name=_legal(case.name), classname=_legal(name))
            attributes = {"message": _legal(case.message)} if case.problem else {}
            inner = ElementTree.SubElement(element, case.problem or "system-out", attributes)
            inner.text = _legal(f"{case.message}\n{case.detail}".strip())
    ElementTree.indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _counts(cases: Sequence[Case]) -> dict[str, str]:
    found = Counter(case.problem for case in cases)
    counts = {"tests": len(cases), "failures": found["failure"], "errors": found["error"], "skipped": found["skipped"]}
    return {name: str(count) for name, count in counts.items()}


def _legal(text: str) -> str:
    """XML has no way to write most control characters, even escaped."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
