"""Changes a good example in ways that should not matter, to see whether it then fails."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from critlab.judges.rubrics.audit.findings import Finding
from critlab.judges.rubrics.audit.probing import Probe, fenced
from critlab.judges.rubrics.audit.slots import REPLY
from critlab.judges.text.layout import layout_of

# Elsewhere the kind of quotes, and the spaces around `=`, change what code means.
_FREE_FORM = (None, "python", "javascript", "typescript", "jsx", "tsx", "css", "html", "php", "ruby")
_QUOTED = re.compile(r"""(?<![\w'"\\])(?:"([^"'\n\\]*)"|'([^"'\n\\]*)')(?!['"])""")
_FIX_SPACES = r"Write \s+ for a space, and \s* where one may stand."


def brittleness(probe: Probe) -> Iterator[Finding]:
    # A longer answer may rightly break a limit, and another one differ from the expected.
    checks = {c.id: c for c in probe.rubric.checks if c.kind not in ("words", "lines", "matches_expected")}
    told: set[tuple[str, str]] = set()
    for good in filter(lambda example: example.text, probe.good_examples):
        for change, text, fix in _variations(probe, reply := REPLY.read(good)):
            varied = REPLY.write(good, text)
            for result in probe.grade(varied).failed_checks if text != reply else ():
                check = checks.get(result.id)
                if not check or probe.slot(check) != REPLY or (check.valid_json and "quotes" in change):
                    continue
                if (check.id, change) not in told:
                    told.add((check.id, change))
                    yield probe.finding(check, "brittle", f"A good example fails with {change}. {fix}", varied)


def _variations(probe: Probe, good: str) -> Iterator[tuple[str, str, str]]:
    blocks = layout_of(good).blocks
    is_code = bool(blocks) or any(map(probe.reads_code, probe.rubric.checks))

    def in_code(change: Callable[[str], str]) -> str:
        text = good
        for start, end in reversed([(block.code_start, block.code_end) for block in blocks] or [(0, len(good))]):
            text = text[:start] + change(text[start:end]) + text[end:]
        return text

    if probe.language(good) in _FREE_FORM:
        yield "the other kind of quotes", in_code(_swap_quotes), """Accept both: ['"]."""
        yield "other spacing", in_code(lambda code: re.sub(r" ([=!<>]?=+) ", r"\1", code)), _FIX_SPACES
        yield "other spacing", in_code(lambda code: re.sub(r"(?<=\w)=(?=\w)", " = ", code)), _FIX_SPACES
    if not is_code:
        yield "typographic quotes", _curl_quotes(good), """Accept both: ['’] and ["“”]."""
    yield "other spacing", in_code(lambda code: re.sub(r"(?<=\S) (?=\S)", "  ", code)), _FIX_SPACES
    yield "spaces at its line ends", re.sub(r"(?m)(?<=\S)$", "  ", good), r"Write [ \t]*$ for $."
    yield "other line ends", good.replace("\n", "\r\n"), "Compare lines, not line ends."
    yield "other line ends", good.rstrip() if good.endswith("\n") else f"{good}\n", r"Allow \s* at the end."
    if not blocks:
        fix = "Use `scope: code` for code, or `ignore_markup: true` for prose."
        yield "a fence around it", fenced(good, probe.language(good)), fix
    yield "a title above it", f"# Answer\n\n{good}", "If a title is allowed, don't tie the check to the start."


def _swap_quotes(text: str) -> str:
    return _QUOTED.sub(lambda quoted: f'"{quoted[2]}"' if quoted[1] is None else f"'{quoted[1]}'", text)


def _curl_quotes(text: str) -> str:
    return re.sub(r'"([^"\n]*)"', r"“\1”", text).replace("'", "’")
