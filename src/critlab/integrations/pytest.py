"""An assertion for pytest, and the plugin that collects rubric files as tests.

pytest loads this module in every session, so it imports the rest of critlab only where it is used.

In pytest's configuration, the options are `critlab_rubrics` and `critlab_audit = true`. Configured rubrics are skipped
when the command line names the tests to run. `-p no:critlab` turns the plugin off.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from critlab.errors import CritlabError

if TYPE_CHECKING:
    from critlab.core.verdict import Verdict
    from critlab.judges.loading import JudgeArgument
    from critlab.judges.rubrics.rubric import Rubric

__all__ = ["assert_meets"]

_ROOTS = pytest.StashKey[list[Path]]()
_SUFFIXES = (".yaml", ".yml", ".json", ".toml")
_NOT_GRADED = ("critlab", "n/a")
_WIDEST_LINE = 160
_LINES_SHOWN = 8


def assert_meets(output: object, rubric: JudgeArgument) -> Verdict:
    """Assert that the output passes the rubric, and return the verdict.

    Raises:
        AssertionError: It fails. The message has each failed check, and the lines that offend.
        UngradedError: It can't be graded. pytest counts the test as an error: neither passed nor failed.
    """
    __tracebackhide__ = True
    from critlab.core.grading import grade
    from critlab.core.outputs import as_answer
    from critlab.core.submission import Submission
    from critlab.judges.loading import load_judge
    from critlab.reports.document import printable

    judge, answer = load_judge(rubric), as_answer(output)
    verdict = grade(judge, Submission(answer=answer))
    if verdict.outcome == "n/a":
        from critlab.agents.guard import UngradedError

        raise UngradedError(verdict, output)
    if verdict.outcome == "fail":
        name = getattr(judge, "name", type(judge).__name__)
        raise AssertionError(printable("\n".join(_explain(verdict, answer.text, name))))
    return verdict


def _explain(verdict: Verdict, text: str, name: str) -> Iterator[str]:
    failed, lines = verdict.failed_checks, re.split(r"\r\n?|\n", text.rstrip())
    yield f"The answer fails {name}: {', '.join(check.id for check in failed) or verdict.feedback()}"
    for check in failed:
        yield f"✗ {check.describe()}"
        if check.line is not None:
            last = check.line + min((check.evidence or "").count("\n"), _LINES_SHOWN - 1)
            yield from _numbered(lines, check.line, last, check.evidence or "")
    if not failed or any(check.line is None for check in failed):
        yield "The answer:" if len(lines) <= _LINES_SHOWN else f"The answer starts ({len(lines):,} lines in all):"
        yield from _numbered(lines, 1, _LINES_SHOWN)


def _numbered(lines: list[str], first: int, last: int, evidence: str = "") -> Iterator[str]:
    for number, line in enumerate(lines[first - 1 : last], first):
        start = max(0, line.find(evidence) - _WIDEST_LINE // 4) if len(line) > _WIDEST_LINE else 0
        end = start + _WIDEST_LINE
        yield f"{number:>6} | {'…' * (start > 0)}{line[start:end]}{'…' * (end < len(line))}"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("critlab")
    rubrics, audit = "Self-test this rubric file, or those in this folder.", "Also audit each of those rubrics."
    group.addoption("--critlab-rubrics", action="append", default=[], metavar="PATH", help=rubrics)
    group.addoption("--critlab-audit", action="store_true", help=audit)
    parser.addini("critlab_rubrics", rubrics, type="paths")
    parser.addini("critlab_audit", audit, type="bool")


def pytest_configure(config: pytest.Config) -> None:
    given: list[Path] = [config.invocation_params.dir / path for path in config.option.critlab_rubrics]
    configured: list[Path] = config.getini("critlab_rubrics")
    for path in (*given, *configured):
        if not any(map(_is_rubric_file, path.rglob("*") if path.is_dir() else [path])):
            raise pytest.UsageError(f"{path} is neither a rubric file ({', '.join(_SUFFIXES)}) nor a folder of them.")
    config.stash[_ROOTS] = [path.resolve() for path in (*given, *configured)]
    # Whoever names the tests to run gets those alone, whatever the configuration file adds.
    added = given if config.args_source == pytest.Config.ArgsSource.ARGS else [*given, *configured]
    config.args.extend(map(str, added))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    roots = parent.config.stash[_ROOTS]
    if roots and _is_rubric_file(file_path) and any(map(file_path.resolve().is_relative_to, roots)):
        return _RubricFile.from_parent(parent, path=file_path)  # pyright: ignore[reportUnknownMemberType]
    return None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    guard = sys.modules.get("critlab.agents.guard")
    if guard and report.failed and call.excinfo and call.excinfo.errisinstance(guard.UngradedError):
        report.user_properties.append(_NOT_GRADED)
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    properties: list[Any] = getattr(report, "user_properties", [])
    return ("error", "E", "N/A") if report.failed and _NOT_GRADED in map(tuple, properties) else None


def _is_rubric_file(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.endswith("schema.json") and path.is_file()


class _RubricFile(pytest.File):
    @cached_property
    def rubric(self) -> Rubric:
        from critlab.judges.rubrics.rubric import Rubric

        return Rubric.load(self.path)

    def collect(self) -> Iterator[pytest.Item]:
        audited = self.config.option.critlab_audit or self.config.getini("critlab_audit")
        for name in ("selftest", "audit") if audited else ("selftest",):
            yield _RubricTest.from_parent(self, name=name)  # pyright: ignore[reportUnknownMemberType]


class _RubricTest(pytest.Item):
    def runtest(self) -> None:
        from critlab.reports.document import printable

        try:
            problems = self._problems()
        except CritlabError as error:
            problems = [str(error)]
        if problems:
            pytest.fail(printable("\n".join(problems)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.name} of {self.path.name}"

    def _problems(self) -> list[str]:
        assert isinstance(self.parent, _RubricFile)
        if self.name == "selftest":
            return list(self.parent.rubric.selftest().problems)
        audit = self.parent.rubric.audit()
        return [] if audit.passed else [f"{finding.kind}: {finding.message}" for finding in audit.findings]
