"""`critlab check`: self-test rubrics and suites, and hunt for their holes."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from critlab.lab.output import GATE_FAILED, json_option, print_json
from critlab.lab.running import sandbox_options


@click.command()
@click.argument("targets", metavar="RUBRIC|SUITE...", nargs=-1)
@click.option(
    "--audit",
    "auditing",
    is_flag=True,
    help="Also look for wrong answers that would pass, and for checks that no example tests.",
)
@click.option(
    "--prompt", type=click.Path(path_type=Path), help="Audit the rubric as if this file were the task's prompt."
)
@click.option(
    "--run",
    "run_path",
    type=click.Path(path_type=Path),
    help="Also audit the rubrics on the real answers stored in this run.",
)
@click.option(
    "--run-commands",
    is_flag=True,
    help="Also check that each task's command fails on the starting files and passes on its reference solution.",
)
@sandbox_options
@json_option
def command(
    targets: tuple[str, ...],
    auditing: bool,
    prompt: Path | None,
    run_path: Path | None,
    run_commands: bool,
    sandbox: bool,
    setup_network: bool,
    as_json: bool,
) -> None:
    """Check that each rubric passes its good examples and fails its bad ones. No model is called.

    Name built-in rubrics, rubric files, suites, or folders of them. With only --run, the run's own rubrics are audited.

    Exits with 1 if an example is graded wrongly, the audit finds a hole, or a task's command can't tell a solution
    from the starting files. The audit's advice does not change the exit code.

    With --audit, --json gives `findings`, `waived`, `near_misses`, and for a suite `uncovered_sections`: the guidance
    that no task tests.
    """
    import asyncio

    from critlab.files.text import read_text
    from critlab.judges.rubrics.audit.auditor import audit
    from critlab.reports import proofs as proofs_report, rubric_audit as report
    from critlab.reports.terminal import show
    from critlab.results.run import Run
    from critlab.studies.rubric_audit import field_records
    from critlab.studies.rubric_sources import sources, stored_in
    from critlab.suites.proving import Proof, prove_suite
    from critlab.suites.suite import Suite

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
    suites = [source.suite for source in found if source.suite and source.suite.has_commands]

    async def proved() -> list[tuple[str, str, Proof]]:
        loaded = [Suite.load(suite.path, sandbox=sandbox, setup_network=setup_network) for suite in suites]
        return [(str(suite.path), task, proof) for suite in loaded async for task, proof in prove_suite(suite)]

    proofs = asyncio.run(proved()) if run_commands else []
    passed = all(result.passed for result in results) and not any(proof.fault for _, _, proof in proofs)
    if as_json:
        commands = {"commands": proofs_report.as_json(proofs), "passed": passed} if run_commands else {}
        print_json(report.as_json(results, coverages) | commands)
    else:
        show(report.blocks(results, coverages, run.label if run else None))
        show(proofs_report.blocks(proofs, has_commands=bool(suites), asked=run_commands))
    sys.exit(0 if passed else GATE_FAILED)
