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
from itertools import groupby
from pathlib import Path
from string import ascii_letters
from typing import Any

import regex
from PIL import Image

from critlab.density.drawing.glyphs import GLYPH_SIZES
from critlab.density.drawing.layout import PADDING, PageStyle
from critlab.density.drawing.png import resized
from critlab.errors import InputError, missing_extra
from critlab.local.server import thread_count

_INPUT_HEIGHT = 48
# The pixels that the model gets for a glyph. Wider is slower; taller distorts, until an m looks like an n.
_GLYPH_AS_READ = (14, 28)
_IS_INK = [255] * 192 + [0] * 64
_VALUE = re.compile(r"[\w-]+")
_loading = threading.Lock()


@dataclass(frozen=True)
class Reading:
    """Recognised text without its spaces, which the model does not place reliably."""

    text: str
    confidences: tuple[float, ...]
    """One for each character."""
    in_either_case: tuple[float, ...] = ()
    """The same, with a letter's upper and lower case counted as one."""

    @classmethod
    def certain(cls, text: str) -> Reading:
        """Text that nobody had to recognise."""
        text = text.replace(" ", "")
        return cls(text, (1.0,) * len(text))

    def lower(self) -> Reading:
        """The text in lower case, with no doubt left about case."""
        text = "".join(each.lower() if each.isascii() else each for each in self.text)
        return Reading(text, self.in_either_case or self.confidences)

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


async def read_pages(
    pages: Sequence[tuple[bytes, tuple[int, int]]], style: PageStyle, cell_as_read: tuple[int, int] | None = None
) -> Reading:
    """Read PNG pages, each after resizing it to the size beside it, and each cell to `cell_as_read`."""
    cell_as_read = cell_as_read or _enlarged_cell(style)
    loop = asyncio.get_running_loop()
    parts: list[Reading] = []
    for png, seen in pages:
        rows = list(_rows(png, seen, style, cell_as_read))
        jobs = [loop.run_in_executor(_workers(), _recognise, row.tobytes(), row.size) for row, _ in rows]
        for reading, (_, runs_on) in zip(await asyncio.gather(*jobs), rows, strict=True):
            parts += [reading] if runs_on else [reading, Reading("\n", (1.0,), (1.0,))]
    return _joined(parts)


def _enlarged_cell(style: PageStyle) -> tuple[int, int]:
    """The size at which a cell's glyph is as the model reads it best, however much space is around it."""
    sides = zip(style.cell, GLYPH_SIZES[style.font], _GLYPH_AS_READ, strict=True)
    width, height = (round(cell * as_read / glyph) for cell, glyph, as_read in sides)
    return width, height


def _joined(parts: Sequence[Reading]) -> Reading:
    return Reading(
        "".join(part.text for part in parts),
        tuple(each for part in parts for each in part.confidences),
        tuple(each for part in parts for each in part.in_either_case),
    )


def _rows(
    png: bytes, seen: tuple[int, int], style: PageStyle, cell_as_read: tuple[int, int]
) -> Iterator[tuple[Image.Image, bool]]:
    """Each row that has ink, cut to its length, and whether it reaches the margin and so runs on in the next."""
    sent, page = Image.open(io.BytesIO(png)), resized(png, seen)
    cell_width, cell_height = style.cell
    for top in range(PADDING, sent.height - PADDING, cell_height):
        upper, lower = (edge * page.height / sent.height for edge in (top, top + cell_height))
        row = page.resize((sent.width, cell_height), Image.Resampling.BICUBIC, (0, upper, page.width, lower))
        if ink := row.point(_IS_INK).getbbox():  # pyright: ignore[reportUnknownMemberType]
            end = min(ink[2] + PADDING, sent.width)
            size = (max(_INPUT_HEIGHT, end * cell_as_read[0] // cell_width), cell_as_read[1])
            strip = page.resize(size, Image.Resampling.BICUBIC, (0, upper, end * page.width / sent.width, lower))
            runs_on = style.layout == "packed" or ink[2] > sent.width - PADDING - 2 * cell_width
            centred = Image.new("L", (strip.width, _INPUT_HEIGHT), 255)
            centred.paste(strip, (0, (_INPUT_HEIGHT - strip.height) // 2))
            yield centred, runs_on


@lru_cache(maxsize=512)  # Configurations that differ only in their margins have the same rows.
def _recognise(pixels: bytes, size: tuple[int, int]) -> Reading:
    import numpy as np

    session, alphabet = load_recogniser()
    grey = np.frombuffer(pixels, np.uint8).reshape(1, 1, size[1], size[0]).astype(np.float32) / 127.5 - 1
    steps = session.run(None, {session.get_inputs()[0].name: grey.repeat(3, axis=1)})[0][0]
    # CTC decoding: a run of steps with one symbol is one character, and symbol 0 is the gap between characters.
    characters: list[Reading] = []
    likeliest: list[int] = steps.argmax(axis=1).tolist()
    for symbol, places in groupby(range(len(likeliest)), likeliest.__getitem__):
        if 0 < symbol <= len(alphabet):
            run, character = steps[list(places)], alphabet[symbol - 1]
            either_case = run[:, _symbols_by_letter().get(character, [symbol])].sum(axis=1)
            characters.append(Reading(character, (float(run[:, symbol].max()),), (min(float(either_case.max()), 1.0),)))
    return _joined(characters)


@cache
def _symbols_by_letter() -> dict[str, list[int]]:
    """The model's symbols for both cases of each letter."""
    _, alphabet = load_recogniser()
    return {each: [alphabet.index(case) + 1 for case in (each, each.swapcase())] for each in ascii_letters}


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
