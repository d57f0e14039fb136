import pytest

from critlab import Answer, Check, CheckResult, Rubric, Submission, ToolEvent
from critlab.grading.panel import panels_for
from critlab.reports.html.grading import graded, scopes_of
from critlab.reports.html.marking import changes, with_evidence


def marks(stretches):
    return [(each.text, each.mark) for each in stretches if each.mark]


def test_evidence_is_marked_on_its_own_line_and_not_where_it_first_occurs():
    text = "Never call eval().\n```py\neval(x)\n```"
    stretches = with_evidence(text, Rubric(must_not="eval", scope="code").grade(text).checks)
    assert [each.text for each in stretches] == ["Never call eval().\n```py\n", "eval", "(x)\n```"]


@pytest.mark.parametrize(
    ("passing", "failing", "expected"),
    [
        ("two", "one two three", [("one ", "fail"), ("two", "pass"), (" three", "fail")]),
        ("one two three", "two", [("one ", "pass"), ("two", "both"), (" three", "pass")]),
        ("two", "two", [("two", "both")]),
    ],
)
def test_what_passed_a_check_is_never_painted_as_a_plain_failure(passing, failing, expected):
    checks = [CheckResult("a", True, passing, 1), CheckResult("b", False, failing, 1)]
    assert marks(with_evidence("one two three", checks)) == expected


def test_evidence_that_was_read_without_its_markup_marks_only_its_own_words():
    text, check = "a\nbig sky, big **day** out\nb", CheckResult("a", False, "big day", 2)
    assert marks(with_evidence(text, [check])) == [("big **day", "fail")]


def test_evidence_in_a_field_is_marked_where_it_stands_and_not_on_that_line_of_the_reply():
    text = '{\n"tone": "rude"\n}'
    assert marks(with_evidence(text, Rubric(must_not="rude", field="tone").grade(text).checks)) == [("rude", "fail")]


def test_evidence_is_marked_only_in_what_its_check_read():
    rubric = Rubric([Check("ran", must_not="rm", scope="commands"), Check("said", must="rm")])
    answer = Answer("I ran rm.", tool_events=(ToolEvent("Bash", "shell", "rm x"),))
    verdict = rubric.grade_submission(Submission(answer=answer))
    shown = graded(answer, verdict, scopes_of(panels_for([("t", rubric, None)])["t"]))
    assert shown["text"] == ["I ran ", ("rm", "pass", (1,)), "."]
    assert shown["commands"] == [("$ rm x\n", "fail", (0,))]


def test_a_line_that_the_text_lacks_marks_nothing():
    assert marks(with_evidence("a", [CheckResult("a", True, "z", 9)])) == []


def test_a_revision_is_compared_by_word():
    assert marks(changes("we may go out now", "we will go out now")) == [("may ", "removed"), ("will ", "added")]


def test_unrelated_drafts_are_shown_whole():
    assert marks(changes("a b c d", "w x y a")) == [("a b c d\n\n", "removed"), ("w x y a", "added")]
