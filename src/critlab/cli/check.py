"""`critlab check`: self-test rubrics and suites, and hunt for their holes."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from critlab.lab.output import GATE_FAILED, json_option, print_json


@click.command()
@click.argument("targets", metavar="RUBRIC|SUITE...", nargs=-1)
@click.option("--audit", "auditing", is_flag=True, help="Also hunt for holes.")
@click.option("--prompt", type=click.Path(path_type=Path), help="Audit with this file as the task's prompt.")
@click.option("--run", "run_path", type=click.Path(path_type=Path), help="Audit on this run's answers too.")
@json_option
def command(
    targets: tuple[str, ...], auditing: bool, prompt: Path | None, run_path: Path | None, as_json: bool
) -> None:
    """Check that each rubric tells its good examples from its bad ones. It calls no model.

    Give shipped names, files, suites, or folders of them. With only --run, the run's own rubrics are audited.
    Exits with 1 on a failed self-test or a hole; advice does not fail.
    """
    from critlab.files.text import read_text
    from critlab.judges.rubrics.audit.auditor import audit
    from critlab.reports import rubric_audit as report
    from critlab.reports.terminal import show
    from critlab.results.run import Run
    from critlab.studies.rubric_audit import field_records
    from critlab.studies.rubric_sources import sources, stored_in

    run = Run.open(run_path) if run_path else None
    found = [source for target in targets for source in sources(target)] or ([stored_in(run)] if run else [])
    if not found:
        raise click.UsageError("Name a rubric, a suite, or a folder of them.")
    given_prompt = read_text(prompt) if prompt else None
    listed = [(source, item) for source in found for item in source.rubrics]
    records = field_records(run, [item for _, item in listed]) if run else [None] * len(listed)
    results: list[report.Checked] = []
    for (source, item), record in zip(listed, records, strict=True):
        wanted = auditing or prompt or run
        audited = (
            audit(item.rubric, item.prompt or given_prompt, record.findings() if record else ()) if wanted else None
        )
        results.append(report.Checked(str(source.path), item.rubric, item.rubric.selftest(), audited, record))
    coverages = {str(source.path): covered for source in found if (covered := source.coverage())}
    if as_json:
        print_json(report.as_json(results, coverages))
    else:
        show(report.blocks(results, coverages, run.label if run else None))
    sys.exit(0 if all(result.passed for result in results) else GATE_FAILED)
