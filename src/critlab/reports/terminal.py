"""Draws a document in the terminal."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import IO

from rich import box
from rich.console import Console, RenderableType
from rich.panel import Panel
from rich.table import Table as RichTable
from rich.text import Text

from critlab.reports.document import Block, Bullets, Heading, MarkedFile, Paragraph, Quote, Table, Tone, printable

_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "quiet": "dim",
    "good": "green",
    "bad": "red",
    "warning": "yellow",
}
_PIPED_WIDTH = 160
_LONGEST_UNWRAPPED_NAME = 32


class _Console(Console):
    def on_broken_pipe(self) -> None:
        self.quiet = True
        discard_output(self.file)


def discard_output(stream: IO[str]) -> None:
    """Go on after a reader such as `head` has left: the command may still have a file to write, or a gate to decide."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup and no emoji codes in what it prints."""
    out = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not out.is_terminal:
        out.width = max(out.width, _PIPED_WIDTH)
    return out


def show(blocks: Iterable[Block], *, stderr: bool = False) -> None:
    """Print a document: results to standard output, anything else with `stderr=True`."""
    out = console(stderr=stderr)
    for block in (block for block in blocks if not isinstance(block, MarkedFile)):
        # A piped sentence stays on one line, so that it can be searched for.
        out.print(_draw(block), soft_wrap=not out.is_terminal and isinstance(block, Paragraph | Bullets))


def _draw(block: Heading | Paragraph | Bullets | Quote | Table) -> RenderableType:
    match block:
        case Heading(text, level):
            return Text("\n") + Text(printable(text), style="bold underline" if level == 1 else "bold")
        case Paragraph(text, tone):
            return Text(printable(text), style=_STYLES[tone])
        case Bullets(items):
            return Text("\n".join(f"- {printable(item)}" for item in items))
        case Quote(text):
            return Panel(Text(printable(text)), border_style="dim", expand=False)
        case Table(columns, rows):
            table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
            for index, name in enumerate(columns):
                justify = "right" if block.is_numeric(index) else "left"
                keep_whole = index == 0 and all(len(row[0]) <= _LONGEST_UNWRAPPED_NAME for row in rows)
                table.add_column(Text(printable(name)), justify=justify, overflow="fold", no_wrap=keep_whole)
            for row in rows:
                table.add_row(*(Text(printable(cell)) for cell in row))
            return table
