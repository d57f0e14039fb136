"""`critlab init`: start a suite around a guidance file or folder."""

from __future__ import annotations

import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from critlab.lab.output import GATE_FAILED, json_option, print_json
from critlab.lab.running import RunSettings, run_options, sandbox_options, with_progress

if TYPE_CHECKING:
    from critlab.reports.document import Block
    from critlab.suites.drafting.job import Drafting
    from critlab.suites.mined_suite import MinedSuite
    from critlab.suites.mining import Dropped, Mined
    from critlab.suites.scaffold import Scaffold

_LISTED = 30
_TASKS_PER_RULE = 2
_TEST_COMMAND = "python -m pytest -q {tests}"


@click.command()
@click.argument("guidance", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="guidance-suite",
    show_default=True,
    help="The new folder for the suite.",
)
@click.option(
    "--from-commits", "most", type=click.IntRange(1), metavar="N", help="Make up to N editing tasks from git."
)
@click.option(
    "--test-command",
    metavar="COMMAND",
    help=f"How --from-commits runs the tests; {{tests}} is the commit's test files.  [default: {_TEST_COMMAND}]",
)
@click.option("--setup", metavar="COMMAND", help="What --from-commits runs first, such as `pip install -e .`.")
@click.option("--draft", is_flag=True, help="Have a model draft a check and tasks for each rule.")
@click.option(
    "--tasks-per-rule",
    type=click.IntRange(1, 20),
    metavar="N",
    help="How many --draft asks for. Raise it later to add more.  [default: 2]",
)
@click.option(
    "--edit/--no-edit",
    default=None,
    help="Whether drafted tasks edit the repository.  [default: in a git repository, unless the model is local]",
)
@click.option(
    "--model", metavar="MODEL", help="Who drafts: local or PROVIDER:MODEL.  [default: CRITLAB_MODEL, else local]"
)
@run_options
@sandbox_options
@json_option
def command(
    guidance: tuple[Path, ...],
    out: Path,
    most: int | None,
    test_command: str | None,
    setup: str | None,
    draft: bool,
    tasks_per_rule: int | None,
    edit: bool | None,
    model: str | None,
    settings: RunSettings,
    sandbox: bool,
    setup_network: bool,
    as_json: bool,
) -> None:
    """Write a suite that runs with and without GUIDANCE: a CLAUDE.md, an AGENTS.md, skills or a folder of rules.

    Your own files are only read. With --draft or --from-commits, exits with 1 if no task comes of it. Drafts are stored
    as they arrive, and the same command resumes.

    Name several files to test them together. They are read from where they lie at each run. For a skill or another file
    that an agent doesn't load by itself, the guided arm also gets your CLAUDE.md or AGENTS.md, with a pointer added if
    one is needed.
    """
    from critlab.reports.terminal import show
    from critlab.subjects.sandbox.isolation import Isolation
    from critlab.suites.mined_suite import Mining, write_mined_suite
    from critlab.suites.scaffold import write_suite

    if most is None and (test_command or setup or setup_network or not sandbox):
        raise click.UsageError("Without --from-commits no command is run: add it, or drop the options for commands.")
    if not draft and (tasks_per_rule or edit is not None or model or settings != RunSettings()):
        raise click.UsageError("Without --draft no model is asked: add it, or drop the options for drafting.")
    if most is not None and edit is False:
        raise click.UsageError("Tasks from commits edit the repository: drop --no-edit or --from-commits.")
    isolation = Isolation(sandbox, setup, setup_network)
    mining = None if most is None else Mining(most, test_command or _TEST_COMMAND, isolation, _tell)
    if draft:
        from critlab.suites.drafting.job import Drafting

        _draft(Drafting.of(guidance, out, model, tasks_per_rule or _TASKS_PER_RULE, edit, mining), settings, as_json)
    elif mining:
        mined = write_mined_suite(guidance, out, mining)
        if as_json:
            print_json({"path": mined.path and str(mined.path), **_mined_json(mined)})
        else:
            show(_mined_blocks(mined))
        sys.exit(0 if mined.kept else GATE_FAILED)
    elif as_json:
        written = write_suite(guidance, out)
        sections = [{"id": s.id, "title": s.title, "tokens": s.tokens} for s in written.sections]
        print_json(vars(written) | {"path": str(written.path), "sections": sections, "copied": []})
    else:
        show(_blocks(write_suite(guidance, out)))


def _draft(job: Drafting, settings: RunSettings, as_json: bool) -> None:
    from critlab.reports import drafting as report
    from critlab.reports.terminal import show

    plan = job.plan(retry_na=settings.retry_na)
    announcement = [*report.plan_blocks(job, plan), *_left_out(job.ground.scaffold)]
    if settings.dry_run:
        if as_json:
            print_json(report.plan_json(job, plan))
        else:
            show([*report.rules_found(job), *announcement])
        return
    show(announcement, stderr=True)
    if job.experiment:
        with with_progress(settings, job.folder.store) as options:
            job.experiment.run_sync(job.folder.store, **options)
    suite = job.write()
    if as_json:
        print_json(report.result_json(job, suite) | (_mined_json(suite.mined) if suite.mined else {}))
    else:
        show(_mining_notes(suite.mined) if suite.mined else ())
        show(_arm_notes(job.ground.scaffold) if suite.path and not job.drafter.brief.edit else ())
        show(report.result_blocks(job, suite))
    sys.exit(0 if suite.path else GATE_FAILED)


def _tell(found: Mined | Dropped) -> None:
    from critlab.reports.document import Paragraph
    from critlab.reports.terminal import show
    from critlab.suites.mining import Dropped

    fate = f"dropped, since {found.reason}: {found.subject}" if isinstance(found, Dropped) else f"kept as {found.id}"
    show([Paragraph(f"{found.commit[:7]} {fate}", "quiet")], stderr=True)


def _mined_json(mined: MinedSuite) -> dict[str, object]:
    tasks = [{"id": task.id, "commit": task.commit, "thin": task.thin} for task in mined.kept]
    return {"tasks": tasks, "dropped": [vars(each) for each in mined.dropped]}


def _mined_blocks(mined: MinedSuite) -> Iterator[Block]:
    from critlab.reports.document import Paragraph

    yield from _mining_notes(mined)
    if mined.path:
        folder = shlex.quote(str(mined.path.parent))
        yield Paragraph(f"\nNext: read the prompts, then run `critlab run {folder} --model MODEL --dry-run`.")


def _mining_notes(mined: MinedSuite) -> Iterator[Block]:
    from critlab.reports.document import Paragraph, Quote, Table
    from critlab.reports.figures import counted

    kept = counted(len(mined.kept), "task")
    made = f"Wrote {mined.path}, with {kept}." if mined.path else f"The commits made {kept}."
    yield Paragraph(made if mined.kept else "No commit made a task.", "strong")
    if reasons := Counter(each.reason for each in mined.dropped).most_common():
        yield Table(("dropped, since", "commits"), [(reason, str(count)) for reason, count in reasons])
    for task in (task for task in mined.kept if task.thin):
        yield Paragraph(f"{task.id} may be too thin to work from: {task.thin}. Rewrite its prompt.", "warning")
    if not mined.kept and (failed := next((each for each in mined.dropped if each.evidence), None)):
        yield Paragraph(f"\nThe tests of {failed.commit[:7]} ended like this. Check --test-command and --setup:")
        yield Quote(failed.evidence[-800:])


def _blocks(written: Scaffold) -> Iterator[Block]:
    from critlab.reports.document import Paragraph, Table
    from critlab.reports.figures import counted, number

    sections = written.sections
    yield Paragraph(f"Wrote {written.path}. The guidance has {counted(len(sections), 'section')}:", "strong")
    yield Table(("section", "tokens"), [(section.id, number(section.tokens)) for section in sections[:_LISTED]])
    if len(sections) > _LISTED:
        yield Paragraph(f"The other {len(sections) - _LISTED} are listed in the suite.", "quiet")
    yield from _arm_notes(written)
    yield from _left_out(written)
    folder = shlex.quote(str(written.path.parent))
    yield Paragraph(f"\nNext: replace the example task with your own, then run `critlab check {folder}`.")


def _arm_notes(written: Scaffold) -> Iterator[Block]:
    from critlab.reports.document import Paragraph, Quote

    for file, passages in written.removed.items():
        yield Paragraph(
            f"\nThe baseline's {file} lacks this, which points to the guidance. Check that no rule went too:"
        )
        yield Quote("\n".join(passages))
    for file in written.pointers_added:
        yield Paragraph(f"\nNothing led to the guidance, so the guided arm's {file} now points to it.")


def _left_out(written: Scaffold) -> Iterator[Block]:
    from critlab.reports.document import Paragraph

    if written.left_out:
        yield Paragraph(
            f"\nThe guidance mentions {', '.join(written.left_out)}, which neither arm has. To test those too, name "
            "them as well.",
            "warning",
        )
