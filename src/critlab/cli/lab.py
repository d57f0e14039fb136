"""`critlab lab`: list the teaching labs, run one, or take one as an exercise."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Any

import click

from critlab.cli import exercise
from critlab.files.shipped import shipped
from critlab.lab.output import GATE_FAILED, json_option, print_json
from critlab.reports.document import Block, Paragraph, Table

LABS = {
    "reflection": ("reflection_lab", "Does a model's critique of its own draft make the draft better?"),
    "lore": ("lore_ab", "Does a team's written guidance change the code that a model writes?"),
    "density": ("density_frontier", "What does text cost as an image, and is it still read exactly?"),
}


def lab_folder(name: str) -> Path:
    return shipped("examples") / LABS[name][0]


class _Labs(click.Group):
    """Each lab is the `main` of its own `lab.py`, with the options of an exercise added."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(LABS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Labs"):
            formatter.write_dl([(name, question) for name, (_, question) in LABS.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in LABS:
            ctx.fail(f"There is no lab {cmd_name!r}. The labs are {', '.join(LABS)}.")
        main: click.Command = exercise.load(lab_folder(cmd_name) / "lab.py").main

        def dispatch(copy_to: Path | None, check_in: Path | None, **arguments: Any) -> None:
            if copy_to and check_in:
                raise click.UsageError("Give --copy or --check, not both.")
            if copy_to:
                _copy(cmd_name, copy_to)
            elif check_in:
                _check(cmd_name, check_in, as_json=arguments.get("as_json", False))
            else:
                click.get_current_context().invoke(main, **arguments)

        folder = click.Path(file_okay=False, path_type=Path)
        options = [
            click.Option(["--copy", "copy_to"], type=folder, metavar="DIR", help="Copy the lab to DIR as an exercise."),
            click.Option(
                ["--check", "check_in"],
                type=folder,
                metavar="DIR",
                help="Check your work on the exercise, with no model, and get a hint for the next step. "
                "Exits with 1 until every step holds. --json gives `passed` and `steps`.",
            ),
        ]
        return click.Command(cmd_name, params=[*main.params, *options], callback=dispatch, help=main.help)


@click.group(cls=_Labs, invoke_without_command=True, subcommand_metavar="[NAME [OPTIONS]]")
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List the teaching labs, or run one. `critlab lab NAME --help` lists a lab's options."""
    if ctx.invoked_subcommand:
        if as_json:
            raise click.UsageError(f"Put --json after the lab's name: critlab lab {ctx.invoked_subcommand} --json")
    elif as_json:
        print_json({"labs": [{"name": name, "question": question} for name, (_, question) in LABS.items()]})
    else:
        _show(
            Table(["Lab", "Question"], [[name, question] for name, (_, question) in LABS.items()]),
            Paragraph("\nRun one with `critlab lab NAME`. Add --recorded to see a real run with no model or network,"),
            Paragraph("or --copy DIR to build it yourself from a starter."),
        )


def _copy(name: str, target: Path) -> None:
    steps = exercise.hand_over(lab_folder(name), target)
    _show(
        Paragraph(f"Wrote the starter to {target}. Read its README.md, then do the TODOs in {target / 'lab.py'}:"),
        *(Paragraph(f"  {number}. {title}") for number, title in steps.items()),
        Paragraph(f"Check your work with: critlab lab {name} --check {shlex.quote(str(target))}"),
    )


def _check(name: str, work: Path, *, as_json: bool) -> None:
    steps = exercise.check(lab_folder(name), work)
    pending = next((step for step in steps if step.problem), None)
    if as_json:
        print_json({"passed": pending is None, "steps": [{**vars(step), "holds": not step.problem} for step in steps]})
    else:
        _show(
            *(
                Paragraph(f"{'✗' if s.problem else '✓'} {s.number}. {s.title}", "plain" if s.problem else "good")
                for s in steps
            )
        )
        if pending:
            _show(
                Paragraph(f"\nStep {pending.number}: {pending.problem}", "strong"), Paragraph(f"Hint: {pending.hint}")
            )
        else:
            _show(Paragraph(f"\nEvery step holds. Run your lab with: python {shlex.quote(str(work / 'lab.py'))}"))
    if pending:
        raise SystemExit(GATE_FAILED)


def _show(*blocks: Block) -> None:
    from critlab.reports.terminal import show

    show(blocks)
