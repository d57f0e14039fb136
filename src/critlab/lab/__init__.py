"""What a lab, or a script like one, needs to take options, run an experiment and print its result."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critlab.core.digests import digest as digest
    from critlab.lab.drafts import DraftPrinter as DraftPrinter
    from critlab.lab.output import exiting_cleanly as exiting_cleanly, json_option as json_option
    from critlab.lab.printing import print_flips as print_flips, print_report as print_report
    from critlab.lab.running import (
        RunSettings as RunSettings,
        effort_option as effort_option,
        model_option as model_option,
        out_option as out_option,
        run_options as run_options,
        trials_option as trials_option,
    )
    from critlab.reports.document import (
        Block as Block,
        Heading as Heading,
        Paragraph as Paragraph,
        Quote as Quote,
        Table as Table,
    )
    from critlab.reports.terminal import show as show
    from critlab.results.drafts import drafting as drafting
    from critlab.results.export import safe_name as safe_name
    from critlab.store.database import holds_run as holds_run

_NAMES_BY_MODULE = {
    "core.digests": ("digest",),
    "lab.drafts": ("DraftPrinter",),
    "lab.output": ("exiting_cleanly", "json_option"),
    "lab.printing": ("print_flips", "print_report"),
    "lab.running": ("RunSettings", "effort_option", "model_option", "out_option", "run_options", "trials_option"),
    "reports.document": ("Block", "Heading", "Paragraph", "Quote", "Table"),
    "reports.terminal": ("show",),
    "results.drafts": ("drafting",),
    "results.export": ("safe_name",),
    "store.database": ("holds_run",),
}


if not TYPE_CHECKING:  # Every command imports this package, so its names are loaded on first use.
    __all__ = sorted(name for names in _NAMES_BY_MODULE.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(importlib.import_module(f"critlab.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
