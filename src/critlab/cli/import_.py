"""`critlab import`: turn other tools' results into a run."""

from __future__ import annotations

from pathlib import Path

import click

from critlab.cli.output import json_option
from critlab.cli.report import print_report


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The new run's folder.")
@json_option
def command(path: Path, out: Path, as_json: bool) -> None:
    """Read PATH into a new run, and report it.

    PATH is a critlab export, a lore-plugin suite folder (or one results folder in it), or OmniGlyph's JSONL.
    """
    from critlab.errors import InputError
    from critlab.experiments import exchange
    from critlab.integrations import lore_plugin, omniglyph

    source = next((source for source in (exchange, lore_plugin, omniglyph) if source.recognises(path)), None)
    if source is None:
        raise InputError(f"{path} is in no format that critlab imports; `critlab import --help` lists them.")
    print_report([source.import_run(path, out)], as_json=as_json)
