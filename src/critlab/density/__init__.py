"""What text costs as an image, and whether it is still read right.

Names are loaded on first use, so that pricing an image imports no image library and no model client.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critlab.density.choice import load_configurations as load_configurations
    from critlab.density.configurations import CONFIGURATIONS as CONFIGURATIONS, Configuration as Configuration
    from critlab.density.corpus import Corpus as Corpus, Question as Question, build_corpus as build_corpus
    from critlab.density.cost import CostTable as CostTable, image_tokens as image_tokens
    from critlab.density.drawing.layout import PageStyle as PageStyle
    from critlab.density.drawing.png import Page as Page, render as render
    from critlab.density.frontier import (
        Frontier as Frontier,
        Result as Result,
        frontiers as frontiers,
        results as results,
    )
    from critlab.density.readers.hosted_reader import HostedReader as HostedReader
    from critlab.density.readers.ocr_reader import OcrReader as OcrReader
    from critlab.density.reporting.plot import save_plot as save_plot
    from critlab.density.stored import pages as pages
    from critlab.density.study import Study as Study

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


if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.
    __all__ = sorted(name for names in _NAMES_BY_MODULE.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
