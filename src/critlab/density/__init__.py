"""What text costs as an image, and whether it is still read right.

Names are loaded on first use, so that pricing an image imports no image library and no model client.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critlab.density.choice import load_configurations
    from critlab.density.configurations import CONFIGURATIONS, Configuration
    from critlab.density.corpus import Corpus, Question, build_corpus
    from critlab.density.cost import CostTable, image_tokens
    from critlab.density.drawing.layout import PageStyle
    from critlab.density.drawing.png import Page, render
    from critlab.density.frontier import Frontier, Result, frontiers, results
    from critlab.density.readers.hosted_reader import HostedReader
    from critlab.density.readers.ocr_reader import OcrReader
    from critlab.density.reporting.plot import save_plot
    from critlab.density.stored import pages
    from critlab.density.study import Study

_NAMES_BY_MODULE = {
    "choice": ("load_configurations",),
    "configurations": ("CONFIGURATIONS", "Configuration"),
    "corpus": ("Corpus", "Question", "build_corpus"),
    "cost": ("CostTable", "image_tokens"),
    "drawing.layout": ("PageStyle",),
    "drawing.png": ("Page", "render"),
    "frontier": ("Frontier", "Result", "frontiers", "results"),
    "readers.hosted_reader": ("HostedReader",),
    "readers.ocr_reader": ("OcrReader",),
    "reporting.plot": ("save_plot",),
    "stored": ("pages",),
    "study": ("Study",),
}

__all__ = [
    "CONFIGURATIONS",
    "Configuration",
    "Corpus",
    "CostTable",
    "Frontier",
    "HostedReader",
    "OcrReader",
    "Page",
    "PageStyle",
    "Question",
    "Result",
    "Study",
    "build_corpus",
    "frontiers",
    "image_tokens",
    "load_configurations",
    "pages",
    "render",
    "results",
    "save_plot",
]

if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
