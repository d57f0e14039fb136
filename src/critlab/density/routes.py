"""A gateway's route against the direct one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from critlab.density.frontier import Result
from critlab.density.stored import Read


@dataclass(frozen=True)
class Route:
    result: Result
    direct: Result | None
    """The same model, sent pages that critlab drew; None if that was not run."""

    @property
    def compressed(self) -> int:
        """How many requests came back compressed."""
        return sum(record["compressed"] is True for record in self._records)

    @property
    def median_saving(self) -> float | None:
        """Over the requests that came back compressed."""
        savings = [record["saving"] for record in self._records if record["compressed"]]
        return median(savings) if savings else None

    @property
    def doubts(self) -> list[str]:
        """Why the route is not proven; empty if it is."""
        records, doubts = self._records, list[str]()
        unknown = sum(record["compressed"] is None for record in records)
        if records and not self.compressed and not unknown:
            doubts.append("the gateway did NOT compress, so plain text was read; its omniglyph engine may be off")
        elif unknown:
            doubts.append(f"nothing shows whether {unknown} of {len(records)} requests were compressed")
        elif self.compressed < len(records):
            doubts.append(f"{len(records) - self.compressed} of {len(records)} requests went as plain text")
        if others := sorted({r["mode"] for r in records if r["compressed"] and not r["by_omniglyph"]}):
            doubts.append(
                f"the gateway used its {' and '.join(others)} plan, not omniglyph, so text may have been read"
            )
        if self.direct is None:
            return [*doubts, "the direct route was not run (it needs ANTHROPIC_API_KEY)"]
        here, there = _hits(self.result), _hits(self.direct)
        if unanswered := sum(r.needles.unanswered + r.gist.unanswered for r in (self.result, self.direct)):
            doubts.append(f"{unanswered} questions are unanswered on the two routes")
        elif here != there:
            doubts.append(
                f"it read {here[0]} needles and {here[1]} facts, and the direct route {there[0]} and {there[1]}"
            )
        elif not here[0]:
            doubts.append("neither route read a needle")
        return doubts

    @property
    def _records(self) -> list[dict[str, Any]]:
        return [read.attempt.answer.details["gateway"] for read in self.result.reads if _has_record(read)]


def routes(results: Sequence[Result]) -> list[Route]:
    direct = {result.name: result for result in results if result.arm.facets.get("reader") == "hosted"}
    return [Route(each, direct.get(each.arm.facets["direct"])) for each in results if "direct" in each.arm.facets]


def _has_record(read: Read) -> bool:
    return read.outcome != "no_answer" and "gateway" in read.attempt.answer.details


def _hits(result: Result) -> tuple[int, int]:
    return result.needles.correct, result.gist.correct
