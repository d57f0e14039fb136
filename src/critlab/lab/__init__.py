"""What a lab, or a script like one, needs to take options, run an experiment and print its result."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critlab.core.digests import digest
    from critlab.lab.output import exiting_cleanly, json_option
    from critlab.lab.printing import print_flips, print_report
    from critlab.lab.running import RunSettings, effort_option, model_option, out_option, run_options, trials_option
    from critlab.reports.document import Block, Heading, Paragraph, Quote, Table
    from critlab.reports.terminal import show
    from critlab.results.drafts import drafting
    from critlab.results.export import safe_name

_NAMES_BY_MODULE = {
    "core.digests": ("digest",),
    "lab.output": ("exiting_cleanly", "json_option"),
    "lab.printing": ("print_flips", "print_report"),
    "lab.running": ("RunSettings", "effort_option", "model_option", "out_option", "run_options", "trials_option"),
    "reports.document": ("Block", "Heading", "Paragraph", "Quote", "Table"),
    "reports.terminal": ("show",),
    "results.drafts": ("drafting",),
    "results.export": ("safe_name",),
}

__all__ = [
    "Block",
    "Heading",
    "Paragraph",
    "Quote",
    "RunSettings",
    "Table",
    "digest",
    "drafting",
    "effort_option",
    "exiting_cleanly",
    "json_option",
    "model_option",
    "out_option",
    "print_flips",
    "print_report",
    "run_options",
    "safe_name",
    "show",
    "trials_option",
]

if not TYPE_CHECKING:  # Every command imports this package, so its names are loaded on first use.

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(importlib.import_module(f"critlab.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
