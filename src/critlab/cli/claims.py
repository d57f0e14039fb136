"""`critlab claims`: recompute the figures that documents publish."""

from __future__ import annotations

from pathlib import Path

import click

from critlab.lab.output import GATE_FAILED, json_option, print_json


def _list_quantities(ctx: click.Context, option: click.Parameter, asked: bool) -> None:
    if asked:
        from critlab.reports.claims.outcome import quantities
        from critlab.reports.terminal import show

        show([quantities()])
        ctx.exit()


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--run",
    "runs",
    metavar="RUN",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Check against this run or export, instead of the one that each file names. Repeat it to pool runs.",
)
@click.option(
    "--fix",
    "mend",
    is_flag=True,
    help="Replace wrong figures, and each ?, with the right ones in the same format. It writes Spanish in *.es.md.",
)
@click.option(
    "--quantities",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_quantities,
    help="List the quantities that a mark can name, and exit.",
)
@json_option
def command(paths: tuple[Path, ...], runs: tuple[Path, ...], mend: bool, as_json: bool) -> None:
    """Check the figures in each Markdown FILE against the run that they come from. Exits with 1 if one is wrong.

    Name the run in one HTML comment, and mark each figure with another:

    \b
    <!-- claims run=runs/first cut=audited -->
    With the guidance, 48/52<!-- claim lore passed --> answers passed.

    A count can be written 33/36, 33 of 36, 33 de 36, 33 or as a percentage. You can also write < 0.001 for a p, 25%
    fewer for -25%, and a dash for what can't be computed. In a mark, put quotes around a name that has spaces. A
    comparison of only two arms needs no arm. Marks inside code are ignored.

    A malformed mark, a missing figure or a file with no claims exits with 2. --json gives `passed`, `claims`,
    `findings`, `fixed` and `runs`.
    """
    from critlab.reports.claims import outcome
    from critlab.reports.claims.check import check
    from critlab.reports.claims.fixing import fix
    from critlab.reports.terminal import show

    documents = check(paths, runs)
    fixed = {document.path: fix(document) for document in documents if mend}
    if any(fixed.values()):
        documents = check(paths, runs)
    if as_json:
        print_json(outcome.as_json(documents, fixed))
    else:
        show(outcome.blocks(documents, fixed))
    if any(document.findings for document in documents):
        raise SystemExit(GATE_FAILED)
