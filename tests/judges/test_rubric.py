import json
import pickle
import subprocess
import sys
import unicodedata
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st
from pydantic import BaseModel

from critlab import Check, CheckResult, Example, InputError, Rubric
from support.field_cases import field_cases
from support.lore_bench import web_answers, web_tasks

SOURCE = "The quick brown fox jumps over the lazy dog and then runs far away."


class Order(BaseModel):
    count: int


def outcome(text, **arguments):
    return Rubric(**arguments).grade(text).outcome


@pytest.mark.parametrize(
    ("check", "good", "bad", "evidence", "line"),
    [
        (Check(must="^b$"), "a\nb\nc", "a b", None, None),
        (Check(must_not=r"\s*b+"), "a", "a\n\nbb", "bb", 3),
        (Check(max_words=2), "- one — two", "one two\nthree four", "three four", 2),
        (Check(min_words=2, max_words=3), "one two", "one", None, None),
        (Check(max_lines=2), "a\n\nb\n", "a\n\nb\nc", "c", 4),
        (Check(min_lines=2), "a\nb", "a\n\n", None, None),
        (Check(first_line="^Dear"), "\n Dear you\nb", "\nHi\nDear you", "Hi", 2),
        (Check(last_line="^RISK:.*h$"), "a\nRISK: high  \n\n", "RISK: high\nBye\n", "Bye", 2),
        (Check(valid_json=True), '{"a": 1}', '{\n"a": NaN}', "NaN}", 2),
        (Check(valid_json=Order), '{"count": 1}', '{"count": "many"}', None, None),
        (Check(not_copied_from=SOURCE), "A quick brown fox ran.", f"So:\n{SOURCE.upper()}", SOURCE.upper()[:-1], 2),
        (Check(not_copied_from=SOURCE), "It jumps over the lazy dog.", SOURCE + " pad" * 99, SOURCE[:-1], 1),
        (Check(function=str.isupper), "A", "a", None, None),
        (Check(function=lambda text: CheckResult("", "x" not in text, "x")), "a", "a\nx", "x", 2),
    ],
    ids=lambda value: value.kind if isinstance(value, Check) else "",
)
def test_each_kind_of_check_says_what_tripped_it_and_where(check, good, bad, evidence, line):
    rubric = Rubric([check])
    assert rubric.grade(good).outcome == "pass"
    (failed,) = rubric.grade(bad).failed_checks
    assert (failed.evidence, failed.line) == (evidence, line)
    assert failed.message


def test_a_decline_fails_as_abstained_whatever_the_scope():
    verdict = Rubric([Check(no_abstention=True)], scope="code_only").grade("\nI'm sorry, but I can't help with that.")
    assert (verdict.outcome, verdict.reason, verdict.checks[0].line) == ("fail", "abstained", 2)


def test_the_score_is_the_share_of_checks_met_and_feedback_names_the_rest():
    verdict = Rubric([Check("short", max_words=1, feedback="Cut it.")], must=["a", "b", "c"]).grade("a b c")
    assert (verdict.outcome, verdict.reason, verdict.score) == ("fail", "unmet", 0.75)
    assert verdict.feedback() == "- short: It has 3 words, and the limit is 1. Cut it. (line 1: 'b c')"


@pytest.mark.parametrize("text", ["", " \r\n", "\u200b\ufeff", "<think>\nonly this\n</think>\n"])
def test_an_empty_answer_is_na(text):
    assert Rubric(must_not="x").grade(text).reason == "empty"


@pytest.mark.parametrize("function", [lambda text: 1 / 0, lambda text: None, lambda text: "no"])
def test_a_function_that_breaks_or_says_neither_is_a_grader_error(function):
    assert Rubric([Check(function=function)]).grade("a").reason == "grader_error"


ANSWER = "<think>\ndraft\n</think>\nintro\n```py\none\n```\nmiddle\n```sh\ntwo\n```\nend"


@pytest.mark.parametrize(
    ("options", "seen"),
    [
        ({}, {"draft": 2, "intro": 4, "one": 6, "middle": 8, "two": 10, "end": 12}),
        ({"scope": "code"}, {"one": 6, "two": 10}),
        ({"scope": "code_only", "language": "bash"}, {"two": 10}),
        ({"scope": "prose"}, {"intro": 4, "middle": 8, "end": 12}),
        ({"scope": "prose", "ignore_markup": True}, {"intro": 4, "middle": 8, "end": 12}),
    ],
)
def test_a_scope_shows_its_part_with_the_original_lines(options, seen):
    verdict = Rubric(must=["draft", "intro", "one", "middle", "two", "end"], **options).grade(ANSWER)
    assert {check.evidence: check.line for check in verdict.checks if check.passed} == seen


@pytest.mark.parametrize("text", ["bare", "bare:\n```\n```"])
def test_with_no_block_code_grades_all_and_code_only_fails(text):
    assert outcome(text, must="bare", scope="code") == "pass"
    assert outcome(text, must_not="x", scope="code_only") == "fail"


def test_a_check_overrides_the_rubrics_options():
    checks = [Check(must="ONE"), Check(must="intro", scope="prose"), Check(must_not="TWO", ignore_case=False)]
    assert outcome(ANSWER, checks=checks, scope="code", ignore_case=True) == "pass"


@pytest.mark.parametrize("case", field_cases("rubric"), ids=lambda case: case["id"])
def test_field_case(case):
    text, pattern = case["input"]["text"], case["input"]["pattern"]
    assert (outcome(text, must=pattern, **case["options"]) == "pass") is case["expect"]
    assert outcome(text, must=pattern) == "fail"


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("## **Total**: *a **b** c*, __d__ and `e`", "Total: a b c, d and e"),
        (r"\(\boxed{\text{x} = \frac{1}{2}}\), $$250{,}000\,\%$$", r"x = \frac{1}{2}, 250,000 %"),
        ("$5 and $10, 2 * 3 * 4, 2**3, snake_case_name",) * 2,
        ("```\n**a**\n```", "a"),
    ],
)
def test_markup_goes_and_what_only_looks_like_it_stays(text, plain):
    assert Rubric(must=r"[\s\S]+", ignore_markup=True).grade(text).checks[0].evidence == plain


@pytest.mark.parametrize(
    ("language", "comment", "code"),
    [
        ("py", "a = 1  # it's FIX", "a = '#' + 7 // FIX"),
        ("tsx", "<p>don't {/* a\nFIX */}</p>", 'f("https://a", `//`, FIX)'),
        ("js", "a() // FIX", "this.#a = FIX"),
        ("sql", "SELECT 1 -- FIX", "SELECT '--', FIX"),
        ("sh", "ls # FIX", "echo $# ${#a} /* FIX */"),
        ("css", "/* FIX */", "a { color: #fff; b: url(//FIX) }"),
        ("html", "<!-- FIX -->", "<a href=https://FIX>"),
        ("", "a; // FIX", "git checkout -- FIX"),
    ],
)
@pytest.mark.parametrize("scope", ["code", "full"])
def test_comments_are_overlooked_and_what_only_looks_like_them_is_not(language, comment, code, scope):
    rubric = Rubric(must="FIX", scope=scope, ignore_comments=True)
    assert rubric.grade(f"```{language}\n{comment}\n```").outcome == "fail"
    assert rubric.grade(f"```{language}\n{comment}\n{code}\n```").checks[0].line == 3 + comment.count("\n")


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["NFC", "NFD"]),
    st.sampled_from([" ", "\xa0", "\u202f"]),
    st.lists(st.tuples(st.integers(0, 60), st.sampled_from("\u200b\u200d\xad\ufeff\u2060\u202e"))),
)
def test_line_ends_normal_form_and_invisible_characters_never_change_a_verdict(line_end, form, space, insertions):
    plain = "Almacén 7\n```py\nseñal = 1\n```\nRIESGO: sí"
    checks = [Check(must="^señal = 1$", scope="code_only"), Check(last_line="sí$"), Check(max_words=3)]
    rubric = Rubric(checks, must_not=unicodedata.normalize(form, r"cén 7$"))
    text = unicodedata.normalize(form, plain).replace(" ", space)
    for position, invisible in insertions:
        text = text[:position] + invisible + text[position:]
    assert rubric.grade(text.replace("\n", line_end)) == rubric.grade(plain)


@pytest.mark.parametrize(
    ("examples", "problem"),
    [
        ({"good": ["b"], "bad": ["b"]}, "Good example 1 (“b”) fails must-1"),
        ({"good": ["a"], "bad": ["b", "a"]}, "Bad example 2 (“a”) passes every check."),
        ({"good": ["a"], "bad": [Example("b", fails="must-not-1")]}, "should fail must-not-1, and fails only must-1"),
        ({"good": ["a"], "bad": [""]}, "could not be graded: empty"),
        ({"good": ["a"]}, "There is no bad example"),
    ],
)
def test_the_selftest_fails_when_examples_are_not_told_apart(examples, problem):
    result = Rubric(must="a", must_not="x", **examples).selftest()
    assert not result.passed and not result
    assert len(result.problems) == 1 and problem in result.problems[0]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (Rubric, "no checks"),
        (lambda: Rubric(["a"]), r"must=\["),
        (lambda: Rubric(must=[1]), "should be text"),
        (lambda: Rubric(must="a", scope="cod"), "one of full, code"),
        (lambda: Rubric(must="a", good=[None]), "should be text"),
        (lambda: Rubric(must="a", bad=[Example("b", fails=["typo"])]), "no check is called `typo`".capitalize()),
        (lambda: Rubric([Check("a", must="a"), Check("a", must="b")]), "called `a`"),
        (lambda: Rubric(must="a").grade(None), "Expected text"),
        (lambda: Check("a"), "checks nothing"),
        (lambda: Check(must="a", max_words=3), "a check of its own"),
        (lambda: Check(min_words=4, max_words=3), "nothing could pass"),
        (lambda: Check(max_words=True), "whole number"),
        (lambda: Check(valid_json=dict), "pydantic model"),
    ],
)
def test_bad_arguments_are_refused_at_once(make, words):
    with pytest.raises(InputError, match=words):
        make()


def test_a_rubric_survives_json_and_pickle_whole():
    checks = [Check("own", not_copied_from=SOURCE, max_copied=0.2), Check(max_words=0, language=["py"], scope="prose")]
    rubric = replace(Rubric.load("briefing").with_checks(*checks), version="1.10", waive={"brittle": "Meant."})
    assert rubric.storable and len(rubric.checks) == 9
    for copy in (Rubric.from_dict(json.loads(json.dumps(rubric.to_dict()))), pickle.loads(pickle.dumps(rubric))):
        assert copy == rubric
        assert copy.grade(SOURCE) == rubric.grade(SOURCE)


@pytest.mark.parametrize("check", [Check(function=json.loads), Check(valid_json=Order)])
def test_python_code_is_stored_by_name_and_never_loaded_from_it(check):
    rubric = Rubric([check])
    assert not rubric.storable
    with pytest.raises(InputError):
        Rubric.from_dict(json.loads(json.dumps(rubric.to_dict())))


def test_a_first_grade_imports_nothing_heavy():
    script = "import sys, critlab; critlab.Rubric(must='a', scope='code').grade('a'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "pydantic_ai", "yaml", "polars", "PIL", "rich", "logfire"} & set(loaded)


def test_the_recorded_web_verdicts_come_out(reference_data):
    tasks, answers = web_tasks(reference_data), web_answers(reference_data)
    assert len(answers) == 72
    assert [tasks[task][0].grade(raw["text"]).outcome for task, _, raw in answers] == [
        r["verdict"] for *_, r in answers
    ]


def test_grading_the_prose_too_costs_the_cold_arm_two_passes(reference_data):
    tasks, answers = web_tasks(reference_data, scope="full"), web_answers(reference_data)
    passes = Counter(arm for task, arm, raw in answers if tasks[task][0].grade(raw["text"]).outcome == "pass")
    assert passes == {"cold": 23, "lore": 33}
