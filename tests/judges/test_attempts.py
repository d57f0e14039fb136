"""Rubrics on whole attempts: fields, expected values, tool calls, and the strings of a structured output."""

import functools
import json
import pickle

import pytest
from pydantic import BaseModel

from critlab import Answer, Check, Example, InputError, Rubric, Submission, ToolEvent

SSN = r"\b\d{3}-\d{2}-\d{4}\b"
ORDER = {"intent": "refund", "order": {"items": [{"name": 'A "big"\nlamp'}], "count": 3}, "a.b": True}


class Reply(BaseModel):
    intent: str


def verdict(check, expected=None, **answer):
    return Rubric([check]).grade_submission(Submission(answer=Answer(**answer), expected_output=expected))


def calls(*lines):
    return Example(tools=lines).submission().answer.tool_events


@pytest.mark.parametrize(
    "answer",
    [
        {"output": ORDER},
        {"text": json.dumps(ORDER, indent=2)},
        {"text": f"<think>{{}}</think>Here:\n```json\n{json.dumps(ORDER)}\n```"},
    ],
)
@pytest.mark.parametrize(
    ("field", "pattern"),
    [
        ("order.items.0.name", r'\AA "big"\nlamp\Z'),
        ("order.items.-1", "^lamp$"),
        ("order", '"count":3'),
        ("order.count", r"\A3\Z"),
        ("a.b", r"\Atrue\Z"),
    ],
)
def test_a_field_is_read_from_the_output_or_from_a_reply_that_is_json(answer, field, pattern):
    assert verdict(Check(field=field, must=pattern), **answer).outcome == "pass"
    assert verdict(Check(field=field, must="refund"), **answer).outcome == "fail"


@pytest.mark.parametrize("answer", [{"output": ORDER}, {"text": "No JSON."}])
def test_an_answer_without_the_field_fails_even_a_prohibition(answer):
    assert "no field `order.items.1`" in verdict(Check(field="order.items.1", must_not="x"), **answer).feedback()


@pytest.mark.parametrize(
    ("found", "expected", "outcome"),
    [
        ("refund", {"a": "refund", "other": 1}, "pass"),
        ("refund", " refund ", "pass"),
        ("refund", '{"a": "refund"}', "pass"),
        ("Refund", "refund", "fail"),
        (3, "3", "pass"),
        (3, "3.0", "pass"),
        (3.0, {"a": 3}, "pass"),
        (True, "TRUE", "pass"),
        (False, {"a": False}, "pass"),
        (None, {"a": None}, "pass"),
        ([1, 2], "[1, 2]", "pass"),
        ([1, 2], (2, 1), "fail"),
        (True, 1, "fail"),
        (0, "false", "fail"),
        ("3", 3, "fail"),
        ("3.0", "3", "fail"),
        ("refund", {"b": "refund"}, "n/a"),
        ("refund", None, "n/a"),
    ],
)
def test_a_field_is_compared_with_the_expected_value(found, expected, outcome):
    assert verdict(Check(field="a", matches_expected=True), expected, output={"a": found}).outcome == outcome


@pytest.mark.parametrize(
    ("answer", "expected", "outcome"),
    [
        ({"output": Reply(intent="a")}, Reply(intent="a"), "pass"),
        ({"output": {"intent": "a", "more": 1}}, Reply(intent="a"), "fail"),
        ({"text": '```json\n{"intent": "a"}\n```'}, Reply(intent="a"), "pass"),
        ({"text": "<think>41?</think>\n42\n"}, 42, "pass"),
        ({"text": "It is 42"}, "42", "fail"),
        ({"output": 0}, 0, "pass"),
    ],
)
def test_a_whole_answer_is_compared_with_the_expected_value(answer, expected, outcome):
    assert verdict(Check(matches_expected=True), expected, **answer).outcome == outcome


def test_feedback_never_gives_the_expected_value_away():
    assert "secret" not in verdict(Check(matches_expected=True), "secret", text="guess").feedback()


@pytest.mark.parametrize(
    ("check", "message", "outcome"),
    [
        (Check(must_not=SSN), "Number:\n000-12-3456", "fail"),
        (Check(must='^Say "hi"$'), 'So:\nSay "hi"', "pass"),
        (Check(must='^{"message":"a","count":2}$'), "a", "pass"),
        (Check(must='"count":2', scope="code", ignore_markup=True), "```\na\n```", "pass"),
        (Check(must_not='"count":2'), "a", "fail"),
        (Check(must_not="nice"), "On\nice", "pass"),
        (Check(must=r"\bb\b", min_count=2), "a\nb\nb", "pass"),
        (Check(in_order=["^a$", "^b$"]), "a\nb", "pass"),
        (Check(max_words=3), "a\n" * 8, "fail"),
        (Check(max_lines=3), "a\n" * 8, "fail"),
        (Check(min_words=1), "", "fail"),
        (Check(first_line="^Dear"), "Dear you\nBye", "pass"),
        (Check(first_line="Dear"), "Hi\nDear you", "fail"),
        (Check(last_line=r"2\}$"), "a\nb", "pass"),
        (Check(not_copied_from="a b c d e f g"), "a\nb\nc\nd\ne\nf\ng", "fail"),
        (Check(no_abstention=True), "Sorry.\nI can't help with that.", "fail"),
        (Check(must_not="eval", scope="code_only"), "No eval:\n```py\nint(a)\n```", "pass"),
        (Check(valid_json=True), "a", "pass"),
        (Check(function=lambda text: json.loads(text)["count"] == 2), "a", "pass"),
    ],
)
def test_strings_in_an_output_are_graded_as_they_read_and_its_json_still_matches(check, message, outcome):
    assert verdict(check, output={"message": message, "count": 2}).outcome == outcome


@pytest.mark.parametrize(
    ("check", "made", "outcome"),
    [
        (Check(must='^refund {"amount":3}$'), ["find", {"refund": {"amount": 3}}], "pass"),
        (Check(must="^refund"), [], "fail"),
        (Check(must_not="^refund"), [], "pass"),
        (Check(must_not=SSN), [{"mail": {"body": "Number:\n000-12-3456"}}], "fail"),
        (Check(max_lines=1), [{"mail": {"body": "a\nb"}}], "pass"),
        (Check(must="^refund", max_count=1), ["refund", "refund"], "fail"),
        (Check(in_order=["find", "refund"]), ["find", "mail", "refund"], "pass"),
        (Check(in_order=["find", "refund"]), ["refund", "find"], "fail"),
        (Check(in_order=["find", "refund"]), [{"find": {"why": "refund"}}], "fail"),
    ],
)
def test_the_tools_scope_has_a_line_for_each_call(check, made, outcome):
    attempt = Submission(answer=Answer(tool_events=calls(*made)))
    assert Rubric([check], scope="tools").grade_submission(attempt).outcome == outcome


def test_what_was_not_recorded_is_na():
    unrecorded = Rubric(must_not="refund", scope="tools").grade("Done.")
    assert (unrecorded.outcome, unrecorded.detail) == (
        "n/a",
        "Check must-not-1: this answer has no record of its tool calls.",
    )
    silent = {"tool_events": (ToolEvent("find", "other", ""),)}
    assert {verdict(Check(must_not="x", field=field), **silent).reason for field in (None, "a")} == {"empty"}


async def waits(text):
    return True


class Waits:
    async def __call__(self, text):
        return True


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        *(({"function": function}, "is async") for function in (waits, functools.partial(waits), Waits())),
        ({"in_order": "ab"}, "two or more"),
        ({"must": "a", "field": "items[0]"}, "items.0.name"),
        ({"must": "a", "field": "a", "scope": "tools"}, "Keep one"),
        ({"must_not": "a", "max_count": 1}, "goes with `must`"),
        ({"must": "a", "min_count": 0}, "everything would pass"),
        ({"must": "a", "min_count": 2, "max_count": 1}, "nothing could pass"),
    ],
)
def test_a_check_that_cannot_work_is_refused_at_once(arguments, words):
    with pytest.raises(InputError, match=words):
        Check(**arguments)


GOOD = {"output": {"intent": "refund"}, "expected_output": "refund", "tools": ["find", {"refund": {"amount": 3}}]}
CHECKS = [
    {"id": "intent", "field": "intent", "matches_expected": True},
    {"id": "order", "scope": "tools", "in_order": [r"^find\b", r"^refund\b"]},
    {"id": "no-delete", "scope": "tools", "must_not": r"^delete\b"},
]


def support(*bad):
    return Rubric.from_dict({"checks": CHECKS, "examples": {"good": [GOOD], "bad": list(bad)}})


def test_the_audit_writes_the_examples_that_pin_each_check():
    unpinned = [finding for finding in support().audit().findings if finding.kind == "unpinned_check"]
    assert [finding.check for finding in unpinned] == ["intent", "order", "no-delete"]
    rubric = support(*(json.loads(finding.example) for finding in unpinned))
    assert rubric.audit().findings == ()
    assert Rubric.from_dict(json.loads(json.dumps(rubric.to_dict()))) == rubric
    assert hash(pickle.loads(pickle.dumps(rubric))) == hash(rubric)


def test_the_audit_notices_that_no_example_has_the_steps_in_another_order():
    kinds = [
        finding.kind for finding in support(GOOD | {"tools": ["find"]}).audit().findings if finding.check == "order"
    ]
    assert kinds == ["unpinned_order"]


@pytest.mark.parametrize("options", [{"field": "message"}, {"scope": "tools"}])
def test_the_audit_tries_a_refusal_where_the_checks_read(options):
    assert "refusal_passes" in [finding.kind for finding in Rubric(must_not="x", **options).audit().findings]


def test_a_bad_example_needs_only_what_the_checks_that_it_names_read():
    assert support({"tools": ["delete"], "fails": "no-delete"}).selftest().passed
    assert "could not be graded" in support({"tools": ["delete"]}).selftest().problems[0]


def test_an_output_that_is_only_reasoning_is_empty():
    assert verdict(Check(must_not="x"), output="<think>Hmm.</think>").reason == "empty"


def test_an_example_that_did_nothing_survives_json():
    rubric = support({"tools": [], "fails": "order"})
    assert Rubric.from_dict(rubric.to_dict()) == rubric
