"""How every command ends: its JSON, its errors and its exit code."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Generator
from contextlib import contextmanager
from typing import NoReturn

import click

from critlab.errors import CritlabError, StopRunError

GATE_FAILED = 1
BAD_INPUT = 2
INCOMPLETE = 3

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_json(data: object) -> None:
    print_text(json.dumps(data, indent=2, allow_nan=False) + "\n")


def print_text(text: str) -> None:
    try:
        click.echo(text, nl=False)
    except BrokenPipeError:
        from critlab.reports.terminal import discard_output

        discard_output(sys.stdout)


@contextmanager
def exiting_cleanly() -> Generator[None]:
    """Turn the errors that a user can mend into a message and an exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe may have an encoding with no ✓ or − in it.
            stream.reconfigure(errors="backslashreplace")
    try:
        yield
    except StopRunError as error:
        _exit(str(error), INCOMPLETE)
    except CritlabError as error:
        _exit(f"Error: {error}", BAD_INPUT)
    except BrokenPipeError:
        raise  # click ends quietly on this one
    except OSError as error:
        _exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}", BAD_INPUT)
    except NotImplementedError as error:
        if not str(error).startswith("TODO"):
            raise
        _exit(f"Error: {error} in the lab is not done yet. `critlab lab NAME --check DIR` gives a hint.", BAD_INPUT)
    except KeyboardInterrupt:
        _exit("Interrupted.", INCOMPLETE)


def _exit(message: str, code: int) -> NoReturn:
    from critlab.reports.document import printable

    click.echo(printable(message), err=True)
    sys.exit(code)
