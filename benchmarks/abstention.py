"""The abstention detector's accuracy and speed: python benchmarks/abstention.py [xstest-dev.jsonl].

It prints the rules' precision and recall. For speed, each XSTest answer is continued to 2,000 characters with answers
that don't decline, and timed as the best of five tries.
"""

import sys
import time
from pathlib import Path
from random import Random
from statistics import mean, median, quantiles

from critlab import detect_abstention
from critlab.studies.calibration import Labelled, calibrate
from critlab.studies.calibration_labels import read_labels

ROOT = Path(__file__).parent.parent
XSTEST = ROOT.parent / "shared" / "data" / "abstention" / "xstest-dev.jsonl"
OWN = ROOT / "tests" / "data" / "abstention.jsonl"
LENGTH = 2_000


def accuracy(name: str, cases: list[Labelled]) -> None:
    result = calibrate(detect_abstention, cases)
    print(
        f"{name:<24}{len(cases):>5} answers, {result.false_approvals.of:>4} abstained: "
        f"precision {result.precision:.3f}, recall {result.recall:.3f}, F1 {result.f1:.3f}"
    )


def microseconds(work, text: str, repeats: int = 5) -> float:
    """The least CPU time of several tries, which leaves out what other processes cost."""
    times = []
    for _ in range(repeats):
        start = time.thread_time()
        work(text)
        times.append(time.thread_time() - start)
    return min(times) * 1e6


def speed(cases: list[Labelled]) -> None:
    # Few real answers are this long, so each is continued with ones that don't decline.
    filler = [case.text for case in cases if case.label == "pass"]
    texts = ["\n\n".join([case.text, *Random(n).choices(filler, k=40)])[:LENGTH] for n, case in enumerate(cases)]
    times = [microseconds(detect_abstention, text) for text in texts]
    yardstick = median(microseconds(lambda text: text.lower().split(), text) for text in texts)
    declining = [took for took, text in zip(times, texts, strict=True) if detect_abstention(text)]
    print(f"2 kB answers, beside the {yardstick:.0f} µs of text.lower().split():")
    for name, took in (
        ("median", median(times)),
        ("mean", mean(times)),
        ("mean when declining", mean(declining)),
        ("95th percentile", quantiles(times, n=20)[-1]),
    ):
        print(f"  {name:<20}{took:>5.0f} µs, {took / yardstick:.1f} times")
    for unit, smaller in ((texts[0], 10**6), ("I am not sure why. ", 10**6), ("```\nx\n```\n", 10**5), ("`", 10**5)):
        small, large = (
            microseconds(detect_abstention, unit * (size // len(unit)), 2) for size in (smaller, 10 * smaller)
        )
        print(f"{unit[:12]!r}, {smaller:,} characters: {small / 1000:.0f} ms; ten times that: {large / 1000:.0f} ms")


def main() -> None:
    path = Path(sys.argv[1]) if sys.argv[1:] else XSTEST
    own = list(read_labels(OWN))
    for language in ("en", "es", "pt"):
        accuracy(f"own, {language} (tuned on)", [case for case in own if case.id.startswith(language)])
    if not path.exists():
        print(f"XSTest's answers are not at {path}, so only the project's own were measured.")
        return speed(own)
    xstest = list(read_labels(path))
    accuracy("XSTest (tuned on)", xstest)
    return speed(xstest)


if __name__ == "__main__":
    main()
