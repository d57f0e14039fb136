"""`critlab import`: turn other tools' results into a run."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from critlab.lab.output import json_option
from critlab.lab.printing import print_report


def _columns(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        role, _, name = (part.strip() for part in pair.partition("="))
        if not name or role.lower() in columns:
            raise click.BadParameter(f"give ROLE=NAME, such as answer=Reply, once for each role; got {pair!r}.")
        columns[role.lower()] = name
    return columns


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The new run's folder.")
@click.option(
    "--arm",
    "arms",
    multiple=True,
    metavar="NAME",
    help="A name for the arm that a PATH becomes. Give one for each PATH, in order.",
)
@click.option("--baseline", metavar="ARM", help="The arm that the others are compared with.  [default: the first]")
@click.option(
    "--rubric", metavar="RUBRIC", help="Also grade every answer with this rubric (a built-in name or a file)."
)
@click.option(
    "--suite", type=click.Path(path_type=Path), help="Also grade each answer with its task's rubric from this suite."
)
@click.option("--score", metavar="NAME", help="The assertion, score or column that holds the other tool's grade.")
@click.option(
    "--pass-at", type=float, metavar="SCORE", help="The lowest of the other tool's scores that counts as a pass."
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=NAME",
    callback=_columns,
    help="Say which column, or JSON path such as reply.text, has a role. "
    "The roles include answer, task, prompt, arm, trial, verdict and expected.",
)
@click.option(
    "--pair-by", type=click.Choice(["id", "prompt"]), help="Match tasks across files by their id or by their prompt."
)
@json_option
def command(paths: tuple[Path, ...], out: Path, suite: Path | None, as_json: bool, **options: Any) -> None:
    """Read other tools' results into a new run, and show its report. No model is called.

    Each PATH becomes an arm: one of the variants that are compared, task by task. It can be a pydantic-evals report,
    an Inspect log, promptfoo results, lm-evaluation-harness samples, OpenAI or Anthropic batch results, or a table
    (CSV or JSONL). An answer that crashed, timed out or hit a limit counts as ungraded (n/a), never as wrong.

    A critlab export, a lore-plugin suite folder (or one results folder in it) and OmniGlyph's JSONL each hold a whole
    run, so import those one at a time.
    """
    from critlab.density import omniglyph
    from critlab.errors import InputError
    from critlab.integrations import lore_plugin
    from critlab.integrations.importing.pairing import import_run
    from critlab.results.export_reader import is_export
    from critlab.results.recorded import import_export
    from critlab.suites.suite import Suite

    importers = {is_export: import_export} | {kind.recognises: kind.import_run for kind in (lore_plugin, omniglyph)}
    whole = [(path, importer) for path in paths for recognises, importer in importers.items() if recognises(path)]
    if not whole:
        run = import_run(paths, out, tasks=Suite.load(suite).tasks if suite else (), **options)
    elif len(paths) == 1 and suite is None and all(value in (None, (), {}) for value in options.values()):
        run = whole[0][1](paths[0], out)
    else:
        raise InputError(
            f"{whole[0][0]} is a whole run, with its own arms and judges: import it alone, with only --out. "
            "Then `critlab regrade` grades it again, and `critlab report` takes it together with others."
        )
    print_report([run], as_json=as_json)
    click.echo(f"\nStored in {run.path}.", err=True)
