"""A real OCR model that is given pixels and the grid of rows, and nothing else."""

from __future__ import annotations

import asyncio
import importlib.util
import io
import os
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import regex
from PIL import Image, ImageOps

from critlab.density.drawing.layout import PADDING, PageStyle
from critlab.errors import InputError, missing_extra
from critlab.local.server import thread_count

_INPUT_HEIGHT = 48
# The model's time grows with a row's width, and it reads narrow cells as well as wide ones.
_CELL_AS_READ = (14, 40)
_IS_INK = [255] * 192 + [0] * 64
_VALUE = re.compile(r"[\w-]+")
_loading = threading.Lock()


@dataclass(frozen=True)
class Reading:
    """Recognised text without its spaces, which the model does not place reliably."""

    text: str
    confidences: tuple[float, ...]
    """One for each character."""

    @classmethod
    def certain(cls, text: str) -> Reading:
        """Text that nobody had to recognise."""
        text = text.replace(" ", "")
        return cls(text, (1.0,) * len(text))

    def after(self, cue: str) -> tuple[str, float] | None:
        """The word after the cue, with its lowest confidence; None unless one place fits the cue best."""
        matches = list(_pattern_of(cue).finditer(self.text))  # pyright: ignore[reportUnknownMemberType]
        fewest_slips = min((sum(match.fuzzy_counts) for match in matches), default=0)
        best = [match for match in matches if sum(match.fuzzy_counts) == fewest_slips]
        value = _VALUE.match(self.text, best[0].end()) if len(best) == 1 else None
        return (value[0], min(self.confidences[value.start() : value.end()])) if value else None


def _pattern_of(cue: str) -> regex.Pattern[str]:
    """A few of the cue's letters may be misread, and its colon; its number may not."""
    cue = cue.replace(" ", "")
    words = cue.rstrip("0123456789:")
    number = cue[len(words) :].replace("0", "[0o]").replace(":", r"[^\w\n]")
    return regex.compile(f"(?:{regex.escape(words)}){{s<={1 + len(words) // 7}}}{number}", regex.IGNORECASE)


@cache
def model_file() -> Path:
    """RapidOCR's recogniser, which comes inside its wheel. The package itself is never imported."""
    rapidocr, *others = (importlib.util.find_spec(name) for name in ("rapidocr", "onnxruntime", "numpy"))
    if rapidocr is None or rapidocr.origin is None or None in others:
        raise missing_extra("ocr", "Reading pages with no key")
    files = sorted(Path(rapidocr.origin).parent.glob("models/*_rec_*.onnx"))
    if not files:
        raise InputError('This rapidocr has no recogniser inside it: run pip install "rapidocr==3.10.*".')
    return files[0]


async def read_pages(pages: Sequence[tuple[bytes, tuple[int, int]]], style: PageStyle) -> Reading:
    """Read PNG pages, each after resizing it to the size beside it."""
    loop = asyncio.get_running_loop()
    text: list[str] = []
    confidences: list[float] = []
    for png, seen in pages:
        rows = list(_rows(png, seen, style))
        jobs = [loop.run_in_executor(_workers(), _recognise, row.tobytes(), row.size) for row, _ in rows]
        for reading, (_, runs_on) in zip(await asyncio.gather(*jobs), rows, strict=True):
            text.append(reading.text + ("" if runs_on else "\n"))
            confidences += reading.confidences + (() if runs_on else (1.0,))
    return Reading("".join(text), tuple(confidences))


def _rows(png: bytes, seen: tuple[int, int], style: PageStyle) -> Iterator[tuple[Image.Image, bool]]:
    """Each row that has ink, cut to its length, and whether it reaches the margin and so runs on in the next."""
    sent = Image.open(io.BytesIO(png)).convert("L")
    page = sent.resize(seen, Image.Resampling.LANCZOS)
    cell_width, cell_height = style.cell
    for top in range(PADDING, sent.height - PADDING, cell_height):
        upper, lower = (edge * page.height / sent.height for edge in (top, top + cell_height))
        row = page.resize((sent.width, cell_height), Image.Resampling.BICUBIC, (0, upper, page.width, lower))
        if ink := row.point(_IS_INK).getbbox():  # pyright: ignore[reportUnknownMemberType]
            end = min(ink[2] + PADDING, sent.width)
            size = (max(_INPUT_HEIGHT, end * _CELL_AS_READ[0] // cell_width), _CELL_AS_READ[1])
            strip = page.resize(size, Image.Resampling.BICUBIC, (0, upper, end * page.width / sent.width, lower))
            runs_on = style.layout == "packed" or ink[2] > sent.width - PADDING - 2 * cell_width
            yield ImageOps.expand(strip, (0, (_INPUT_HEIGHT - strip.height) // 2), 255), runs_on


@lru_cache(maxsize=512)  # Configurations that differ only in their margins have the same rows.
def _recognise(pixels: bytes, size: tuple[int, int]) -> Reading:
    import numpy as np

    session, alphabet = load_recogniser()
    grey = np.frombuffer(pixels, np.uint8).reshape(1, 1, size[1], size[0]).astype(np.float32) / 127.5 - 1
    steps = session.run(None, {session.get_inputs()[0].name: grey.repeat(3, axis=1)})[0][0]
    # CTC decoding: a run of steps with one symbol is one character, and symbol 0 is the gap between characters.
    characters: list[str] = []
    confidences: list[float] = []
    previous = 0
    likeliest: Iterator[tuple[int, float]] = zip(steps.argmax(axis=1).tolist(), steps.max(axis=1).tolist(), strict=True)
    for symbol, confidence in likeliest:
        if 0 < symbol <= len(alphabet):
            if symbol == previous:
                confidences[-1] = max(confidences[-1], confidence)
            else:
                characters.append(alphabet[symbol - 1])
                confidences.append(confidence)
        previous = symbol
    return Reading("".join(characters), tuple(confidences))


def load_recogniser() -> tuple[Any, list[str]]:
    """The model and its alphabet, loaded once."""
    with _loading:
        return _load()


@cache
def _load() -> tuple[Any, list[str]]:
    # ONNX Runtime reports to its makers unless this is set before it is loaded.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime: Any = importlib.import_module("onnxruntime")
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # Rows are read side by side instead, which scales better.
    session = runtime.InferenceSession(model_file(), options, providers=["CPUExecutionProvider"])
    return session, session.get_modelmeta().custom_metadata_map["character"].removesuffix("\n").split("\n")


@cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), "critlab-ocr")
