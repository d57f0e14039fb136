"""`critlab export`: write a run as files that are fit to commit."""

from __future__ import annotations

from pathlib import Path

import click

from critlab.lab.output import json_option, print_json


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--compact", is_flag=True, help="Put all attempts in one compressed file, and write no results.csv.")
@json_option
def command(path: Path, folder: Path, compact: bool, as_json: bool) -> None:
    """Write RUN to DIR as files that you can commit: results.csv, run.json and a JSON file for each attempt.

    `critlab report DIR` reads these files directly, and `critlab import` turns them back into a run.
    """
    from critlab.results.export import export_run
    from critlab.results.run import Run

    count = export_run(Run.open(path), folder, compact=compact)
    if as_json:
        print_json({"folder": str(folder), "attempts": count})
    else:
        click.echo(f"Wrote {count:,} attempts to {folder}.")
