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
from critlab.lab.running import sandbox_options

if TYPE_CHECKING:
    from critlab.reports.document import Block
    from critlab.subjects.sandbox.isolation import Isolation
    from critlab.suites.mined_suite import MinedSuite
    from critlab.suites.mining import Dropped, Mined
    from critlab.suites.scaffold import Scaffold

_LISTED = 30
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
@sandbox_options
@json_option
def command(
    guidance: tuple[Path, ...],
    out: Path,
    most: int | None,
    test_command: str | None,
    setup: str | None,
    sandbox: bool,
    setup_network: bool,
    as_json: bool,
) -> None:
    """Write a suite that runs with and without GUIDANCE: a CLAUDE.md, an AGENTS.md, skills or a folder of rules.

    Your own files are only read. With --from-commits, exits with 1 if no commit makes a task.
    """
    from critlab.reports.terminal import show
    from critlab.suites.scaffold import write_suite

    if most is not None:
        from critlab.subjects.sandbox.isolation import Isolation

        _from_commits(
            guidance, out, most, test_command or _TEST_COMMAND, Isolation(sandbox, setup, setup_network), as_json
        )
        return
    if test_command or setup or setup_network or not sandbox:
        raise click.UsageError("Without --from-commits no command is run: add it, or drop the options for commands.")
    written = write_suite(guidance, out)
    if as_json:
        sections = [{"id": s.id, "title": s.title, "tokens": s.tokens} for s in written.sections]
        print_json(vars(written) | {"path": str(written.path), "sections": sections})
    else:
        show(_blocks(written))


def _from_commits(
    guidance: tuple[Path, ...], out: Path, most: int, test_command: str, isolation: Isolation, as_json: bool
) -> None:
    from critlab.reports.document import Paragraph
    from critlab.reports.terminal import show
    from critlab.suites.mined_suite import write_mined_suite
    from critlab.suites.mining import Dropped

    def tell(found: Mined | Dropped) -> None:
        fate = (
            f"dropped, since {found.reason}: {found.subject}" if isinstance(found, Dropped) else f"kept as {found.id}"
        )
        show([Paragraph(f"{found.commit[:7]} {fate}", "quiet")], stderr=True)

    mined = write_mined_suite(guidance, out, most, test_command, isolation, tell)
    if as_json:
        tasks = [{"id": task.id, "commit": task.commit, "thin": task.thin} for task in mined.kept]
        print_json(
            {"path": mined.path and str(mined.path), "tasks": tasks, "dropped": [vars(d) for d in mined.dropped]}
        )
    else:
        show(_mined_blocks(mined))
    sys.exit(0 if mined.kept else GATE_FAILED)


def _mined_blocks(mined: MinedSuite) -> Iterator[Block]:
    from critlab.reports.document import Paragraph, Quote, Table
    from critlab.reports.figures import counted

    kept = counted(len(mined.kept), "task")
    yield Paragraph(f"Wrote {mined.path}, with {kept}." if mined.path else "No commit made a task.", "strong")
    if reasons := Counter(each.reason for each in mined.dropped).most_common():
        yield Table(("dropped, since", "commits"), [(reason, str(count)) for reason, count in reasons])
    for task in (task for task in mined.kept if task.thin):
        yield Paragraph(f"{task.id} may be too thin to work from: {task.thin}. Rewrite its prompt.", "warning")
    if mined.path:
        folder = shlex.quote(str(mined.path.parent))
        yield Paragraph(f"\nNext: read the prompts, then run `critlab run {folder} --model MODEL --dry-run`.")
    elif failed := next((each for each in mined.dropped if each.evidence), None):
        yield Paragraph(f"\nThe tests of {failed.commit[:7]} ended like this. Check --test-command and --setup:")
        yield Quote(failed.evidence[-800:])


def _blocks(written: Scaffold) -> Iterator[Block]:
    from critlab.reports.document import Paragraph, Quote, Table
    from critlab.reports.figures import counted, number

    sections = written.sections
    yield Paragraph(f"Wrote {written.path}. The guidance has {counted(len(sections), 'section')}:", "strong")
    yield Table(("section", "tokens"), [(section.id, number(section.tokens)) for section in sections[:_LISTED]])
    if len(sections) > _LISTED:
        yield Paragraph(f"The other {len(sections) - _LISTED} are listed in the suite.", "quiet")
    for file, passages in written.removed.items():
        yield Paragraph(
            f"\nThe baseline's {file} lacks this, which points to the guidance. Check that no rule went too:"
        )
        yield Quote("\n".join(passages))
    for file in written.pointers_added:
        yield Paragraph(f"\nNothing led to the guidance, so the guided arm's {file} now points to it.")
    if written.copied:
        yield Paragraph(f"\nThe suite holds a copy of {', '.join(written.copied)}: later edits won't reach it.")
    if written.left_out:
        yield Paragraph(
            f"\nThe guidance mentions {', '.join(written.left_out)}, which neither arm has. To test those too, name "
            "them as well.",
            "warning",
        )
    folder = shlex.quote(str(written.path.parent))
    yield Paragraph(f"\nNext: replace the example task with your own, then run `critlab check {folder}`.")
