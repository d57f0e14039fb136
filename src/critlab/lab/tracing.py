"""`--trace`: the one place where critlab, as an application, configures Logfire."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, cast

import click

from critlab.errors import InputError

_FLUSH_MILLISECONDS = 10_000


def _destinations() -> list[str]:
    """Where a trace would be sent. With none, it is drawn in the console."""
    credentials = Path(os.environ.get("LOGFIRE_CREDENTIALS_DIR") or ".logfire") / "logfire_credentials.json"
    declined = os.environ.get("LOGFIRE_SEND_TO_LOGFIRE", "").lower() in ("false", "f", "0")
    asked = {
        "Logfire": not declined and (os.environ.get("LOGFIRE_TOKEN") or credentials.is_file()),
        "the OTLP endpoint": os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT")
        or os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"),
    }
    return [name for name, is_set in asked.items() if is_set]


@contextmanager
def exporting(*, content: bool) -> Generator[None]:
    import logfire
    from logfire.exceptions import LogfireConfigError

    from critlab.integrations.logfire import instrument, scrubbing

    sent_to = _destinations()
    tree = logfire.ConsoleOptions(colors="never", include_timestamps=False, output=cast(TextIO, _Console()))
    try:
        logfire.configure(
            send_to_logfire="Logfire" in sent_to,
            service_name=os.environ.get("OTEL_SERVICE_NAME") or os.environ.get("LOGFIRE_SERVICE_NAME") or "critlab",
            console=False if sent_to else tree,
            metrics=False,
            scrubbing=scrubbing(),
        )
    except LogfireConfigError as error:
        raise InputError(f"--trace can't use Logfire's settings: {error}") from error
    instrument(include_content=content)
    if sent_to:
        held = "with" if content else "without"
        click.echo(f"Sending a trace, {held} prompts and answers, to {' and '.join(sent_to)}.", err=True)
    try:
        yield
    finally:
        logfire.force_flush(_FLUSH_MILLISECONDS)


class _Console(io.TextIOBase):
    """Standard error as it is at each write, which a progress bar replaces to keep lines above itself."""

    def write(self, text: str, /) -> int:
        from critlab.reports.document import printable

        return sys.stderr.write(printable(text))
