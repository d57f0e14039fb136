import hashlib
import json
import random
import re
import shutil
import subprocess
import threading
import warnings
from dataclasses import replace

import pytest

from critlab import InputError, Rubric
from critlab.judges.patterns.compiling import compile_pattern
from critlab.judges.patterns.syntax import alternatives, tokens

COMMON = [*"aab1é _-.^$|*+?{}", "(a)", "(b)?", "(?:a|b)", "(?=a)", "(?<!b)", "{2}", "{1,}", "{,2}", "{i}", "{e<=1}"]
COMMON += [r"\w", r"\W", r"\d", r"\s", r"\S", r"\b", r"\1", r"\.", r"\n", "[a-c]", "[^a]", r"[\w{]", r"\x61", r"\u00e9"]
JAVASCRIPT = [*COMMON, "[^]", "[]", "(?<n>a)", r"\k<n>", r"[\w-.]", r"[^\S\n]", r"[\s\S]", r"[\Wa]", r"\B", r"\D", "]"]
JAVASCRIPT += [r"\A", r"\Z", r"\p{L}", r"\cJ", r"\0", r"\8", r"\12", r"[\b]", "[[a]", "[a-]", "(", ")", r"\/", "[--1]"]
NODE = """
const span = ([pattern, flags, texts]) => {
  let compiled;
  try { compiled = new RegExp(pattern, flags) } catch { return null }
  return texts.map(text => (found => found && [found.index, found.index + found[0].length])(compiled.exec(text)));
};
console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0, 'utf8')).map(span)));
"""


def random_cases(pieces, alphabet):
    rng = random.Random(0)
    for _ in range(2500):
        texts = ["".join(rng.choices(alphabet, k=rng.randint(1, 7))) for _ in range(8)]
        yield "".join(rng.choices(pieces, k=rng.randint(1, 4))), rng.random() < 0.3, texts


def spans(pattern, dialect, ignore_case, texts):
    try:
        compiled = compile_pattern(pattern, dialect, ignore_case)
    except InputError:
        return None
    return [match and list(match.span()) for match in map(compiled.search, texts)]


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_javascript_patterns_match_just_where_node_has_them_match():
    cases = list(random_cases(JAVASCRIPT, "aaabA1٣éÉ _-.{}\n\r\u2028\x1c\xa0"))
    given = json.dumps([(pattern, "mi" if ignore_case else "m", texts) for pattern, ignore_case, texts in cases])
    node = subprocess.run(["node", "-e", NODE], input=given, capture_output=True, text=True, check=True)
    for (pattern, ignore_case, texts), expected in zip(cases, json.loads(node.stdout), strict=True):
        assert spans(pattern, "javascript", ignore_case, texts) == expected, (pattern, ignore_case, texts)


def test_python_patterns_match_just_where_re_has_them_match():
    for pattern, ignore_case, texts in random_cases(COMMON, "aaabA1٣éÉ _-.{}i\n"):
        assert "".join(token.text for token in tokens(pattern, "python")) == pattern
        try:
            with warnings.catch_warnings(action="ignore"):
                reference = re.compile(pattern, re.MULTILINE | (re.IGNORECASE if ignore_case else 0))
        except re.error:
            continue
        expected = [match and list(match.span()) for match in map(reference.search, texts)]
        assert spans(pattern, "python", ignore_case, texts) == expected, (pattern, ignore_case, texts)


@pytest.mark.parametrize("dialect", ["python", "javascript"])
@pytest.mark.parametrize("pattern", ["key={i}", "key={id}", "key={e<=1}", "style={{a}}"])
def test_braces_are_literal(pattern, dialect):
    rubric = Rubric(must=pattern, dialect=dialect)
    assert [rubric.grade(text).outcome for text in (pattern, "key=x style=a")] == ["pass", "fail"]


def test_leading_flags_and_astral_escapes_work_in_javascript():
    assert Rubric(must=r"(?im)^é\ud83d\ude00$", dialect="javascript").grade("a\nÉ😀\nb").outcome == "pass"


def test_alternatives_are_split_only_at_the_top_level():
    assert alternatives(r"(?i)a(b|c)|[|]\||d", "python") == ("(?i)", ["a(b|c)", r"[|]\|", "d"])
    assert alternatives("(?x) a # or | not\n| b", "python") == ("(?x)", [" a # or | not\n", " b"])


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("gsap.from(", "is broken.*backslash"),
        ("\bword\b", "raw string"),
        ("", "is empty"),
        ("((a{1000}){1000}){1000}", "smaller counts"),
        ("(" * 5000 + ")" * 5000, "nested too deeply"),
        ("a" * 30_000, "longer than the limit"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_pattern_is_refused_at_once(pattern, words):
    with pytest.raises(InputError, match=words):
        Rubric(must=pattern)


def test_a_runaway_pattern_is_a_grader_error_and_never_a_pass():
    verdict = Rubric(must_not=r"(a|aa)+$").grade("a" * 80 + "!")
    assert (verdict.outcome, verdict.reason) == ("n/a", "grader_error")
    assert "must-not-1" in verdict.detail


def test_a_runaway_condition_is_not_taken_for_one_that_does_not_match():
    verdict = Rubric(must="x", when=r"(a|aa)+$").grade("a" * 80 + "!")
    assert (verdict.outcome, verdict.flags) == ("n/a", ())


def test_time_that_other_threads_spent_is_not_held_against_a_search():
    class Crowded:
        """The library's search, in a process whose other threads use up any timeout under five seconds at once."""

        def __call__(self, text, *positional, timeout=0, **_):
            if timeout < 5:
                raise TimeoutError
            return "the match"

    assert replace(compile_pattern("a"), _search=Crowded()).search("a") == "the match"


def test_a_slow_search_ends_rightly_among_busy_threads():
    stop, data = threading.Event(), bytes(1_000_000)

    def burn():
        while not stop.is_set():
            hashlib.sha256(data)

    threads = [threading.Thread(target=burn) for _ in range(4)]
    for thread in threads:
        thread.start()
    try:
        assert Rubric(must=r"(?:a|b)*?[cd]").grade("ab" * 400 + " c").outcome == "pass"
    finally:
        stop.set()
        for thread in threads:
            thread.join()
