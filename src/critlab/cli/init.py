"""`critlab init`: start a suite around a guidance file or folder."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from critlab.lab.output import json_option, print_json

if TYPE_CHECKING:
    from critlab.reports.document import Block
    from critlab.suites.scaffold import Scaffold

_LISTED = 30


@click.command()
@click.argument("guidance", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="guidance-suite",
    show_default=True,
    help="The new folder for the suite.",
)
@json_option
def command(guidance: tuple[Path, ...], out: Path, as_json: bool) -> None:
    """Write a suite that runs with and without GUIDANCE: a CLAUDE.md, an AGENTS.md, skills or a folder of rules.

    Your own files are only read.
    """
    from critlab.reports.terminal import show
    from critlab.suites.scaffold import write_suite

    written = write_suite(guidance, out)
    if as_json:
        sections = [{"id": s.id, "title": s.title, "tokens": s.tokens} for s in written.sections]
        print_json(vars(written) | {"path": str(written.path), "sections": sections})
    else:
        show(_blocks(written))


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
