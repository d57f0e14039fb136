from critlab import CheckResult, Rubric
from critlab.reports.html.marking import changes, with_evidence


def marks(stretches):
    return [(each.text, each.mark) for each in stretches if each.mark]


def test_evidence_is_marked_on_its_own_line_and_not_where_it_first_occurs():
    text = "Never call eval().\n```py\neval(x)\n```"
    stretches = with_evidence(text, Rubric(must_not="eval", scope="code").grade(text).checks)
    assert [each.text for each in stretches] == ["Never call eval().\n```py\n", "eval", "(x)\n```"]


def test_a_failure_shows_where_evidence_overlaps():
    checks = [CheckResult("a", True, "one two", 1), CheckResult("b", False, "two three", 1)]
    assert marks(with_evidence("one two three", checks)) == [("one ", "pass"), ("two", "fail"), (" three", "fail")]


def test_evidence_that_was_read_without_its_markup_marks_its_line():
    assert marks(with_evidence("a\nbig **day**\nb", [CheckResult("a", True, "big day", 2)])) == [
        ("big **day**", "pass")
    ]


def test_a_line_that_the_text_lacks_marks_nothing():
    assert marks(with_evidence("a", [CheckResult("a", True, "z", 9)])) == []


def test_a_revision_is_compared_by_word():
    assert marks(changes("we may go out now", "we will go out now")) == [("may ", "removed"), ("will ", "added")]


def test_unrelated_drafts_are_shown_whole():
    assert marks(changes("a b c d", "w x y a")) == [("a b c d\n\n", "removed"), ("w x y a", "added")]
