"""`critlab grade`: grade files or standard input with a rubric."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from critlab.lab.output import GATE_FAILED, INCOMPLETE, json_option, print_json


@click.command()
@click.argument("rubric")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@json_option
def command(rubric: str, files: tuple[str, ...], as_json: bool) -> None:
    """Grade each FILE, or standard input, with RUBRIC: a built-in rubric's name, or a YAML, JSON or TOML file.

    Exits with 0 if all pass, 1 if any fails, and otherwise 3 if any could not be graded (n/a).
    """
    from critlab.files.text import read_stream, read_text
    from critlab.judges.rubrics.rubric import Rubric

    judge = Rubric.load(rubric)
    if not files and sys.stdin.isatty():
        raise click.UsageError("Name a file to grade, or pipe the answer in.")
    names = files or ("-",)
    verdicts = [
        judge.grade(read_stream(sys.stdin.buffer, "Standard input") if name == "-" else read_text(Path(name)))
        for name in names
    ]
    graded = list(zip(names, verdicts, strict=True))
    if as_json:
        print_json({"rubric": judge.name, "results": [{"file": name, **verdict.to_dict()} for name, verdict in graded]})
    else:
        from critlab.reports.terminal import show
        from critlab.reports.verdicts import tally, verdict_blocks

        alone = len(names) == 1
        for name, verdict in graded:
            show(verdict_blocks("standard input" if name == "-" else name, verdict, passed_checks=alone))
        show([] if alone else [tally(verdicts)])
    outcomes = {verdict.outcome for verdict in verdicts}
    sys.exit(GATE_FAILED if "fail" in outcomes else INCOMPLETE if "n/a" in outcomes else 0)
