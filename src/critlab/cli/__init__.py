"""The `critlab` command. Each subcommand is the `command` of a module here, imported only when it is used."""

from __future__ import annotations

import importlib
import os
from typing import Any

import click

from critlab.files.doubts import warnings_to
from critlab.lab.output import exiting_cleanly

_COMMANDS = {
    "lab": "List the teaching labs, or run one.",
    "grade": "Grade files or standard input with a rubric.",
    "check": "Self-test rubrics and suites; --audit hunts for holes.",
    "label": "Draw answers to label, or make one a rubric's example.",
    "calibrate": "Hold a critic, a rubric or the detector against labels.",
    "init": "Start a suite around a guidance file or folder.",
    "run": "Run a suite, or resume it.",
    "ablate": "Find which sections of the guidance matter.",
    "regrade": "Grade a run's stored answers again, as a new cut.",
    "report": "Report one run or several.",
    "compare": "Hold a new run against a base run; with a margin, a gate.",
    "import": "Turn other tools' results into a run.",
    "export": "Write a run as a CSV and one transcript an attempt.",
    "claims": "Recompute the figures that documents publish.",
    "density": "Price text as images, and test whether it is still read.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # Logfire's pydantic plugin, which no command uses, would be a third of their start-up time.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "logfire-plugin")
        if cmd_name not in _COMMANDS:
            return None
        return importlib.import_module(f"critlab.cli.{'import_' if cmd_name == 'import' else cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        with exiting_cleanly(), warnings_to(_warn):
            return super().invoke(ctx)


def _warn(text: str) -> None:
    from critlab.reports.document import printable

    click.echo(printable(f"Warning: {text}"), err=True)


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 fine, 1 a gate failed, 2 bad input, 3 undecided, or incomplete (run it again to resume).",
)
@click.version_option(package_name="critlab")
def main() -> None:
    """Graders you can trust, and experiments whose numbers stay true."""
