"""How each kind of check is decided. A rule is a check made ready: its options settled, its pattern compiled."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NoReturn, cast

from critlab.core.verdict import CheckResult
from critlab.judges.patterns.compiling import compile_pattern
from critlab.judges.patterns.syntax import Dialect
from critlab.judges.rubrics import pattern_rules
from critlab.judges.rubrics.attempts import Part, json_in
from critlab.judges.rubrics.checks import Check
from critlab.judges.rubrics.evidence import Rule, advised, located
from critlab.judges.text.reading import Reading, Scope, View, normalise
from critlab.judges.text.structured import ABSENT, same, spelt
from critlab.judges.text.words import words_in

if TYPE_CHECKING:
    from pydantic import BaseModel

_COPIED_RUN = 6
_LINE = re.compile(r"\S.*")


def rule_for(check: Check, scope: Scope, dialect: Dialect, ignore_case: bool) -> Rule:
    match check:
        case Check(must=str(source)) if check.min_count is not None or check.max_count is not None:
            return pattern_rules.counted(check, compile_pattern(source, dialect, ignore_case))
        case Check(must=str(source)) | Check(must_not=str(source)):
            return pattern_rules.search(check, compile_pattern(source, dialect, ignore_case))
        case Check(first_line=str(source)) | Check(last_line=str(source)):
            return pattern_rules.edge_line(check, compile_pattern(source, dialect, ignore_case))
        case Check(in_order=[*sources]):
            steps = [compile_pattern(source, dialect, ignore_case) for source in sources]
            return pattern_rules.in_order(check, steps, line_each=scope == "tools")
        case Check(matches_expected=True):
            return lambda view: _matches_expected(check, cast(Part, view), ignore_case)
        case Check(kind="words"):
            return _count(check, "word", words_in, check.min_words, check.max_words)
        case Check(kind="lines"):
            return _count(check, "line", lambda _: _LINE, check.min_lines, check.max_lines)
        case Check(not_copied_from=str(source)):
            return _not_copied(check, source)
        case Check(no_abstention=True):
            return lambda view: _no_abstention(check, view)
        case Check(function=function) if function is not None:
            return lambda view: _call(check, function, view.written or view)
        case _:
            return lambda view: _valid_json(check, view.written or view)


def _matches_expected(check: Check, part: Part, ignore_case: bool) -> CheckResult:
    found, expected = part.value, part.expected
    if found is ABSENT:
        text = Reading(part.text).answer().strip()
        # A reply can only be text, so it stands for the value that it spells.
        data = json_in(Reading(text)) if isinstance(expected, dict | list) else spelt(text)
        found = text if data is ABSENT or same(text, expected, ignore_case) else data
    # The message goes to the writer as feedback, so it must not give the expected value away.
    problem = None if same(found, part.expected, ignore_case) else check.feedback or "It is not the expected value."
    shown = part.written or part
    return located(check, shown, 0, len(shown.text), problem)


def _count(
    check: Check, unit: str, finder: Callable[[str], re.Pattern[str]], least: int | None, most: int | None
) -> Rule:
    def rule(view: View) -> CheckResult:
        item = finder(view.text)
        count = len(item.findall(view.text))
        has = f"It has {count:,} {unit}{'' if count == 1 else 's'}"
        if least is not None and count < least:
            return CheckResult(check.id, False, message=advised(check, f"{has}, and needs at least {least:,}."))
        if most is not None and count > most:
            excess = next(islice(item.finditer(view.text), most, None)).start()
            end = excess + len(view.text[excess : excess + 40].partition("\n")[0])
            return located(check, view, excess, end, advised(check, f"{has}, and the limit is {most:,}."))
        return CheckResult(check.id, True)

    return rule


def _not_copied(check: Check, source: str) -> Rule:
    original = [word.casefold() for word in words_in(source, bare=True).findall(normalise(source))]
    size = min(_COPIED_RUN, len(original))
    limit = 0.5 if check.max_copied is None else check.max_copied

    def runs(words: list[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
        return enumerate(zip(*(words[skip:] for skip in range(size)), strict=False))

    def share(starts: list[int], words: list[str]) -> float:
        return len({start + step for start in starts for step in range(size)}) / len(words)

    known = {run for _, run in runs(original)}

    def rule(view: View) -> CheckResult:
        bare_word = words_in(view.text, bare=True)
        words = [word.casefold() for word in bare_word.findall(view.text)]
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
        copied = list(islice(bare_word.finditer(view.text), first, last + size))
        finding = f"{of_answer:.0%} of it is" if of_answer > limit else f"{of_source:.0%} of the source is"
        problem = advised(check, f"{finding} copied word for word.")
        return located(check, view, copied[0].start(), copied[-1].end(), problem)

    return rule


def _no_abstention(check: Check, view: View) -> CheckResult:
    from critlab.judges.abstention.detector import detect_abstention

    found = detect_abstention(view.text)
    if not found.sure:
        view.flags += ("unsure",)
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
    evidence, line = view.cite(start, result.evidence or "") if start >= 0 else (result.evidence, result.line)
    return CheckResult(check.id, result.passed, evidence, line, result.message or problem * (not result.passed))


def _valid_json(check: Check, view: View) -> CheckResult:
    text = view.text

    def refuse(word: str) -> NoReturn:
        raise json.JSONDecodeError(f"{word} is not a JSON value", text, text.find(word))

    try:
        json.loads(text, parse_constant=refuse, parse_int=str)
    except json.JSONDecodeError as error:
        start = min(error.pos, max(0, len(text.rstrip()) - 1))
        end = start + len(text[start : start + 40].partition("\n")[0])
        return located(check, view, start, end, advised(check, f"It is not valid JSON: {error.msg}."))
    return CheckResult(check.id, True) if isinstance(check.valid_json, bool) else _fits(check, check.valid_json, text)


def _fits(check: Check, model: type[BaseModel], text: str) -> CheckResult:
    from pydantic import ValidationError

    try:
        model.model_validate_json(text)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'the value'}: {e['msg']}" for e in error.errors()[:5])
        return CheckResult(check.id, False, message=advised(check, f"It does not fit {model.__name__} ({problems})."))
    return CheckResult(check.id, True)
