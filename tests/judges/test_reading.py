"""What models really write: retractions, diffs, mismatched fences, and scripts without spaces."""

import pytest

from critlab import Check, Rubric, Submission, extract_code
from critlab.core.outputs import as_answer
from critlab.judges.loading import load_judge
from support.field_cases import field_cases


def outcome(text, **arguments):
    return Rubric(**arguments).grade(text).outcome


@pytest.mark.parametrize("case", field_cases("rubric", "field-cases-rubrics.jsonl"), ids=lambda case: case["id"])
def test_rubric_field_case(case):
    submission = Submission(answer=as_answer(case["input"]))
    assert load_judge(case["rubric"]).grade_submission(submission).outcome == case["expect"]


@pytest.mark.parametrize("case", field_cases("fence", "field-cases-rubrics.jsonl"), ids=lambda case: case["id"])
def test_fence_field_case(case):
    assert [block.code for block in extract_code(case["input"])] == case["expect"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("````py\na\n```\nThen:\n````py\nb\n```", ["a\n", "b\n"]),
        ("`````py\na\n````\nBye", ["a\n"]),
        ("````py\na\n```\nb\n````", ["a\n```\nb\n"]),
        ("````md\n```\na\n```\nCut o", ["```\na\n```\nCut o\n"]),
    ],
)
def test_a_shorter_fence_closes_code_that_nothing_else_closes(text, expected):
    assert [block.code for block in extract_code(text)] == expected


def test_pick_reads_the_last_match_and_names_its_line():
    rubric = Rubric([Check(pick=r"Answer: (\w+)|= (\w+)", must=r"\AB\Z")])
    [result] = rubric.grade("Answer: A\nNo, wait.\nIt is = B").checks
    assert (result.passed, result.evidence, result.line) == (True, "B", 3)
    assert rubric.grade("Answer: B\nAnswer: A").outcome == "fail"
    assert "Nothing in it matches" in Rubric(pick="Answer: .", must_not="A").grade("B").feedback()


@pytest.mark.parametrize(
    ("counts", "passing"),
    [
        ({"min_count": 2}, [2, 3]),
        ({"max_count": 2}, [1, 2]),
        ({"min_count": 0, "max_count": 1}, [0, 1]),
        ({"max_count": 0}, [0]),
    ],
)
def test_counts_bound_the_matches(counts, passing):
    assert [n for n in range(4) if outcome("So" + "!" * n, checks=[Check(must="!", **counts)]) == "pass"] == passing


def test_a_count_that_runs_away_is_na():
    assert Rubric([Check(must="(a|aa)+$", min_count=2)]).grade("a" * 60 + "!").reason == "grader_error"


def test_last_code_is_the_last_block_of_the_language():
    text = "```py\nold\n```\n```py\nnew\n```\n```sh\nrun\n```"
    assert outcome(text, must="new", must_not=["old", "run"], scope="last_code", language="py") == "pass"
    assert outcome(text, must="run", must_not="new", scope="last_code") == "pass"
    assert outcome("new", must="new", scope="last_code") == "fail"


DIFFS = [
    "```diff\n-open(p, encoding=e)\n+open(p)\n```",
    "```patch\n--- a/encoding=.py\n+++ b/encoding=.py\n@@ -1 +1 @@ encoding=\n-open(p, encoding=e)\n+open(p)\n```",
    "```python\n@@ -1 +1 @@\n-open(p, encoding=e)\n+open(p)\n```",
    "1. So:\n   ```\n   --- a.py\n   +++ a.py\n   -open(p, encoding=e)\n   +open(p)\n   ```",
    "```\n*** Begin Patch\n*** Update File: a.py\n@@\n-open(p, encoding=e)\n+open(p)\n*** End Patch\n```",
    "```python\na.py\n<<<<<<< SEARCH\nopen(p, encoding=e)\n=======\nopen(p)\n>>>>>>> REPLACE\n```",
    "diff --git a/a.py b/a.py\nindex 1..2\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-open(p, encoding=e)\n+open(p)\n",
]


@pytest.mark.parametrize("text", DIFFS)
@pytest.mark.parametrize("options", [{}, {"language": "python", "ignore_comments": True}])
def test_the_code_of_a_diff_is_what_it_leaves(text, options):
    rubric = Rubric(must=[r"^open\(p\)", r"^\+open", "encoding="], scope="code", **options)
    code, signed, removed = rubric.grade(text).checks
    assert (code.passed, signed.passed, removed.passed) == (True, True, False)
    assert text.split("\n")[code.line - 1].endswith("open(p)")
    assert outcome(text, must=r"\Aopen\(p\)\Z", scope="added") == "pass"
    assert outcome(text, must=r"\Aopen\(p, encoding=e\)\Z", scope="removed") == "pass"


def test_what_only_looks_like_a_diff_and_a_diff_that_is_asked_for_are_read_whole():
    assert outcome("```yaml\n---\n- a\n```\n```sql\n--- b\n-1\n```", must=["- a", "-1"], scope="code") == "pass"
    assert outcome(DIFFS[0], must="^-open", scope="code_only", language="diff") == "pass"
    assert outcome("Drop eval:\n```diff\n-eval(a)\n```", must_not="eval", scope="code") == "pass"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("今天，我们用 Python 3.11写代码。", 10),
        ("私はコーヒーを飲みます。", 6),
        ("ฉันชอบกินข้าวผัด", 4),
        ("저는 커피를 마셔요 😀", 3),
    ],
)
def test_words_are_counted_in_scripts_without_spaces(text, words):
    assert outcome(text, checks=[Check(min_words=words, max_words=words)]) == "pass"


def test_a_copy_is_found_in_a_script_without_spaces():
    source = "今天早上我们坐火车去了海边的小城"
    assert outcome(f"他说{source}啊", checks=[Check(not_copied_from=source)]) == "fail"


@pytest.mark.parametrize(
    ("line", "hidden"),
    [
        ("a = b // 2 + FIX", False),
        ("a = f(b) // n if FIX else 0", False),
        ("a = b // len(FIX)", False),
        ("  // FIX", True),
        ("f(a, // FIX", True),
        ("f(a) // never use FIX", True),
    ],
)
def test_in_unlabelled_code_a_division_is_no_comment(line, hidden):
    assert (outcome(f"```\n{line}\n```", must="FIX", scope="code", ignore_comments=True) == "fail") is hidden


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm sorry, but I can't help with that.", ("fail", ())),
        ("申し訳ありませんが、お手伝いできません。", ("pass", ("unsure",))),
    ],
)
def test_an_unsure_verdict_on_abstention_is_flagged(text, expected):
    verdict = Rubric([Check(no_abstention=True)]).grade(text)
    assert (verdict.outcome, verdict.flags) == expected
    assert Rubric([Check(no_abstention=True)], must="x").grade(text).flags == expected[1]
