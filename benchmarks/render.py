"""A full 1568×728 page, from text to PNG, against encoding that finished image alone. The target is at most 2×."""

import io
import time
from collections.abc import Callable

from PIL import Image

from critlab.density import PageStyle, build_corpus, render

TARGET = 2.0
REPEATS = 30


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def measure(antialias: bool) -> tuple[float, float]:
    """The best CPU seconds of drawing and encoding, and of encoding alone, taken in turns."""
    style = PageStyle(layout="packed", antialias=antialias)
    text = build_corpus(sections=60).text[: style.columns * style.rows]
    (page,) = render(text, style)
    finished = Image.open(io.BytesIO(page.png)).copy()
    assert finished.size == (1568, 728)
    times = [
        (cpu_seconds(lambda: render(text, style)), cpu_seconds(lambda: finished.save(io.BytesIO(), "PNG")))
        for _ in range(REPEATS)
    ]
    return min(whole for whole, _ in times), min(encoding for _, encoding in times)


def main() -> int:
    ratios: list[float] = []
    for name, antialias in (("1-bit", False), ("anti-aliased", True)):
        whole, encoding = measure(antialias)
        ratios.append(whole / encoding)
        print(f"{name}: text to PNG {whole * 1e3:.1f} ms, encoding alone {encoding * 1e3:.1f} ms: {ratios[-1]:.2f}×")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
