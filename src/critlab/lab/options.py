"""Options that several commands share."""

from __future__ import annotations

from pathlib import Path

import click

_FILE = click.Path(dir_okay=False, path_type=Path)

markdown_option = click.option("--markdown", is_flag=True, help="Print the result as Markdown.")
html_option = click.option(
    "--html", metavar="FILE", type=_FILE, help="Also write the report as an HTML file that works offline."
)
junit_option = click.option(
    "--junit", metavar="FILE", type=_FILE, help="Also write JUnit XML, with a test case for each task."
)


def fraction(ctx: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """Reads an option's value, which may be a percentage."""
    if text is None:
        return None
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1.0
    if not 0 <= value <= 1:
        example = 0.03 if option.name == "margin" else 0.9
        raise click.BadParameter(
            f"give a fraction such as {example}, or a percentage such as {example:.0%}; got {text!r}."
        )
    return value
