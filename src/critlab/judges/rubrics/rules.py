"""How each kind of check is decided. A rule is a check made ready: its options settled, its pattern compiled."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NoReturn

from critlab.core.verdict import CheckResult
from critlab.judges.patterns.compiling import compile_pattern
from critlab.judges.patterns.syntax import Dialect
from critlab.judges.rubrics.checks import Check
from critlab.judges.text.reading import View, normalise

if TYPE_CHECKING:
    from pydantic import BaseModel

Rule = Callable[[View], CheckResult]

_MAX_EVIDENCE = 200
_COPIED_RUN = 6
_WORD = re.compile(r"(?<!\S)(?:[^\w\s]|_)*+[^\W_]\S*+")
_LINE = re.compile(r"\S.*")
_BARE_WORD = re.compile(r"\w+")


def rule_for(check: Check, dialect: Dialect, ignore_case: bool) -> Rule:
    match check:
        case Check(must=str(source)) | Check(must_not=str(source)):
            return _search(check, source, dialect, ignore_case)
        case Check(first_line=str(source)) | Check(last_line=str(source)):
            return _edge_line(check, source, dialect, ignore_case)
        case Check(kind="words"):
            return _count(check, "word", _WORD, check.min_words, check.max_words)
        case Check(kind="lines"):
            return _count(check, "line", _LINE, check.min_lines, check.max_lines)
        case Check(not_copied_from=str(source)):
            return _not_copied(check, source)
        case Check(no_abstention=True):
            return lambda view: _no_abstention(check, view)
        case Check(function=function) if function is not None:
            return lambda view: _call(check, function, view)
        case _:
            return lambda view: _valid_json(check, view)


def _located(check: Check, view: View, start: int, end: int, problem: str | None) -> CheckResult:
    """A result whose evidence is a stretch of the view. It fails if there is a problem."""
    found = view.text[start:end]
    evidence = found.strip()
    if evidence:
        start += found.index(evidence[0])
    evidence = evidence or found
    if len(evidence) > _MAX_EVIDENCE:
        evidence = f"{evidence[: _MAX_EVIDENCE - 1]}…"
    return CheckResult(check.id, problem is None, evidence, view.line_at(start), problem or "")


def _advised(check: Check, finding: str) -> str:
    """For checks that measure something: the writer needs the measure as well as the advice."""
    return f"{finding} {check.feedback}" if check.feedback else finding


def _search(check: Check, source: str, dialect: Dialect, ignore_case: bool) -> Rule:
    search = compile_pattern(source, dialect, ignore_case).search
    if check.must is not None:
        if_found, if_absent = None, CheckResult(check.id, False, message=check.feedback or f"Must match `{source}`.")
    else:
        if_found, if_absent = check.feedback or f"Must not match `{source}`.", CheckResult(check.id, True)

    def rule(view: View) -> CheckResult:
        match = search(view.text)
        return _located(check, view, *match.span(), if_found) if match else if_absent

    return rule


def _edge_line(check: Check, source: str, dialect: Dialect, ignore_case: bool) -> Rule:
    pattern = compile_pattern(source, dialect, ignore_case)
    first = check.first_line is not None
    problem = check.feedback or f"The {'first' if first else 'last'} line must match `{source}`."

    def rule(view: View) -> CheckResult:
        text = view.text.rstrip()
        start = len(text) - len(text.lstrip() if first else text.rpartition("\n")[2].lstrip())
        line = text[start:].partition("\n")[0].rstrip()
        return _located(check, view, start, start + len(line), None if pattern.search(line) else problem)

    return rule


def _count(check: Check, unit: str, item: re.Pattern[str], least: int | None, most: int | None) -> Rule:
    def rule(view: View) -> CheckResult:
        count = len(item.findall(view.text))
        has = f"It has {count:,} {unit}{'' if count == 1 else 's'}"
        if least is not None and count < least:
            return CheckResult(check.id, False, message=_advised(check, f"{has}, and needs at least {least:,}."))
        if most is not None and count > most:
            excess = next(islice(item.finditer(view.text), most, None)).start()
            end = excess + len(view.text[excess : excess + 40].partition("\n")[0])
            return _located(check, view, excess, end, _advised(check, f"{has}, and the limit is {most:,}."))
        return CheckResult(check.id, True)

    return rule


def _not_copied(check: Check, source: str) -> Rule:
    original = [word.casefold() for word in _BARE_WORD.findall(normalise(source))]
    size = min(_COPIED_RUN, len(original))
    limit = 0.5 if check.max_copied is None else check.max_copied

    def runs(words: list[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
        return enumerate(zip(*(words[skip:] for skip in range(size)), strict=False))

    def share(starts: list[int], words: list[str]) -> float:
        return len({start + step for start in starts for step in range(size)}) / len(words)

    known = {run for _, run in runs(original)}

    def rule(view: View) -> CheckResult:
        words = [word.casefold() for word in _BARE_WORD.findall(view.text)]
        shared = {start: run for start, run in runs(words) if run in known}
        if not shared:
            return CheckResult(check.id, True)
        taken = set(shared.values())
        # Both shares count, so that padding a whole copy with other words does not hide it.
        of_answer = share(list(shared), words)
        of_source = share([start for start, run in runs(original) if run in taken], original)
        if max(of_answer, of_source) <= limit:
            return CheckResult(check.id, True)
        first = last = next(iter(shared))
        while last + 1 in shared:
            last += 1
        copied = list(islice(_BARE_WORD.finditer(view.text), first, last + size))
        finding = f"{of_answer:.0%} of it is" if of_answer > limit else f"{of_source:.0%} of the source is"
        problem = _advised(check, f"{finding} copied word for word.")
        return _located(check, view, copied[0].start(), copied[-1].end(), problem)

    return rule


def _no_abstention(check: Check, view: View) -> CheckResult:
    from critlab.judges.abstention.detector import detect_abstention

    found = detect_abstention(view.text)
    if not found.abstained:
        return CheckResult(check.id, True)
    start = sum(len(line) + 1 for line in view.text.split("\n")[: (found.line or 1) - 1])
    return CheckResult(check.id, False, found.evidence, view.line_at(start), check.feedback or "It declines to answer.")


def _call(check: Check, function: Callable[[str], object], view: View) -> CheckResult:
    result = function(view.text)
    problem = check.feedback or "The check does not hold."
    if isinstance(result, bool):
        return CheckResult(check.id, result, message="" if result else problem)
    if not isinstance(result, CheckResult):
        raise TypeError(
            f"its function returned {type(result).__name__}, and should return True, False or a CheckResult"
        )
    start = view.text.find(result.evidence) if result.evidence else -1
    line = view.line_at(start) if start >= 0 else result.line
    return CheckResult(check.id, result.passed, result.evidence, line, result.message or problem * (not result.passed))


def _valid_json(check: Check, view: View) -> CheckResult:
    import json

    text = view.text

    def refuse(word: str) -> NoReturn:
        raise json.JSONDecodeError(f"{word} is not a JSON value", text, text.find(word))

    try:
        json.loads(text, parse_constant=refuse, parse_int=str)
    except json.JSONDecodeError as error:
        start = min(error.pos, max(0, len(text.rstrip()) - 1))
        end = start + len(text[start : start + 40].partition("\n")[0])
        return _located(check, view, start, end, _advised(check, f"It is not valid JSON: {error.msg}."))
    return CheckResult(check.id, True) if isinstance(check.valid_json, bool) else _fits(check, check.valid_json, text)


def _fits(check: Check, model: type[BaseModel], text: str) -> CheckResult:
    from pydantic import ValidationError

    try:
        model.model_validate_json(text)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'the value'}: {e['msg']}" for e in error.errors()[:5])
        return CheckResult(check.id, False, message=_advised(check, f"It does not fit {model.__name__} ({problems})."))
    return CheckResult(check.id, True)
