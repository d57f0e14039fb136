"""The `critlab` command. Each subcommand is the `command` of a module here, imported only when it is used."""

from __future__ import annotations

import importlib
import os
from typing import Any

import click

from critlab.files.doubts import warnings_to
from critlab.lab.output import exiting_cleanly

_BY_JOB = {
    "Run an experiment": {
        "run": "Run a suite of tasks, or resume a run that stopped.",
        "report": "Show a run's results, in the terminal or as a web page.",
        "compare": "Compare two runs, such as before and after a pull request.",
        "regrade": "Grade a run's stored answers again, after you fix a grader.",
    },
    "Test a CLAUDE.md or other guidance": {
        "init": "Write a suite that tests your guidance file.",
        "ablate": "Find which parts of it matter, by taking them out.",
        "improve": "Write a shorter version, with proof that it is no worse.",
    },
    "Write and test graders": {
        "grade": "Grade files or standard input with a rubric.",
        "check": "Test a rubric on its examples, and look for holes in it.",
        "label": "Label a run's answers yourself, to correct its grader.",
        "calibrate": "Measure how often a grader agrees with your labels.",
    },
    "Exchange and publish results": {
        "import": "Read another tool's results as a run.",
        "export": "Write a run as CSV and JSON files.",
        "claims": "Check the figures in a Markdown file against their run.",
    },
    "Learn and explore": {
        "lab": "List the teaching labs, or run one.",
        "density": "Measure what text costs as an image, and how well it is read.",
    },
}
_COMMANDS = [name for commands in _BY_JOB.values() for name in commands]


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
        width = max(map(len, _COMMANDS))
        for job, commands in _BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        with exiting_cleanly(), warnings_to(_warn):
            return super().invoke(ctx)


def _warn(text: str) -> None:
    from critlab.reports.document import printable

    click.echo(printable(f"Warning: {text}"), err=True)


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 success, 1 a check failed, 2 bad input, 3 undecided or incomplete (run it again to resume).",
)
@click.version_option(package_name="critlab")
def main() -> None:
    """Find out whether a change to a prompt, a model or a CLAUDE.md makes your agent better.

    For a real result that needs no model or key: critlab lab lore --recorded
    """
