"""Rubrics on what an agent did to its files, and on the commands that it ran."""

import json

import pytest

from critlab import Answer, Check, Example, InputError, Rubric, Submission, ToolEvent
from critlab.judges.patterns.globs import sample_path, selects

START = {
    "src/app.py": b"try:\n    a()\nexcept:\n    pass\nprint(1)\n",
    "old.py": b"moved = 1\n",
    "gone.md": b"Bye\n",
    "dos.txt": b"one\r\ntwo\r\n",
}
CHANGES = {
    "src/app.py": "try:\n    a()\nexcept:\n    pass\nlog(1)  # no print\n",
    "old.py": None,
    "new.py": "moved = 1\n",
    "gone.md": None,
    "dos.txt": "one\ntwo\nthree".encode("utf-16"),
    "logo.png": b"\x89PNG\0\0\0\rIHDR\0\0\0\x01\xff",
}
ATTEMPT = Submission(answer=Answer(changes=CHANGES), starting_files=START)


def seen(submission=ATTEMPT, **options):
    texts = []
    Rubric([Check(function=lambda text: not texts.append(text))], **options).grade_submission(submission)
    return texts[0].splitlines()


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ({"scope": "added"}, ["three", "log(1)  # no print"]),
        ({"scope": "added", "files": "*.py", "ignore_comments": True}, ["log(1)  "]),
        ({"scope": "added", "files": "*.js"}, []),
        ({"scope": "removed"}, ["Bye", "print(1)"]),
        ({"scope": "removed", "language": "markdown"}, ["Bye"]),
        ({"scope": "paths"}, sorted(CHANGES)),
        ({"scope": "paths", "files": ["*.py", "!src/"]}, ["new.py", "old.py"]),
    ],
)
def test_a_scope_sees_only_what_changed(options, lines):
    assert seen(**options) == lines


def test_evidence_names_the_file_and_its_line():
    [result] = Rubric(must_not=r"log\(", scope="added").grade_submission(ATTEMPT).checks
    assert (result.evidence, result.line) == ("src/app.py: log(", 5)
    diff = "```diff\n--- a/a.py\n+++ b/a.py\n@@ -7,2 +9,2 @@\n x\n-old()\n+new()\n```"
    results = Rubric([Check(must="new", scope="added"), Check(must="old", scope="removed")]).grade(diff).checks
    assert [(result.evidence, result.line) for result in results] == [("a.py: new", 10), ("a.py: old", 8)]


def test_a_line_added_inside_an_old_comment_is_a_comment():
    attempt = Submission(answer=Answer(changes={"a.js": "/*\nfix()\n*/\n"}), starting_files={"a.js": b"/*\n*/\n"})
    assert Rubric(must="fix", scope="added", ignore_comments=True).grade_submission(attempt).outcome == "fail"


def test_common_lines_of_a_long_file_are_not_taken_for_new_ones():
    body = "".join(f"def f{number}():\n    pass\n\n" for number in range(1_000))
    attempt = Submission(
        answer=Answer(changes={"a.py": body.replace("def f", "def g")}), starting_files={"a.py": body.encode()}
    )
    assert seen(attempt, scope="added") == [f"def g{number}():" for number in range(1_000)]


def test_recorded_changes_count_and_not_the_diff_that_the_reply_claims():
    attempt = Submission(answer=Answer("```diff\n+fix()\n```", changes={}))
    assert Rubric(must="fix", scope="added").grade_submission(attempt).outcome == "fail"


@pytest.mark.parametrize(
    ("options", "answer", "words"),
    [
        *(({"scope": scope}, Answer("Done."), "no record") for scope in ("added", "removed", "paths", "commands")),
        ({"scope": "paths"}, Answer("```diff\n+a\n```"), "which file"),
        ({"scope": "added", "files": "*.py"}, Answer("```diff\n+a\n```"), "which file"),
        ({"scope": "removed"}, Answer(changes={"a.py": None}), "started from"),
    ],
)
def test_what_was_not_recorded_is_na(options, answer, words):
    verdict = Rubric(must_not="x", **options).grade_submission(Submission(answer=answer))
    assert verdict.outcome == "n/a" and words in verdict.detail


def test_the_commands_scope_has_a_line_for_each_shell_command():
    events = (ToolEvent("Bash", "shell", "cd a\nruff \\\ncheck && pytest"), ToolEvent("Read", "read", "rm"))
    attempt = Submission(answer=Answer(tool_events=events))
    assert seen(attempt, scope="commands") == ["cd a; ruff  check && pytest"]
    for steps, outcome in ((["ruff", "pytest"], "pass"), (["pytest", "ruff"], "fail")):
        assert Rubric([Check(in_order=steps)], scope="commands").grade_submission(attempt).outcome == outcome


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("*.py", "a/b/c.py", "a.pyi"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("src/**/*.py", "src/a.py", "lib/src/a.py"),
        ("src/**", "src/a/b", "src"),
        ("tests/", "a/tests/b.py", "my_tests/b.py"),
        ("./a.py", "a.py", "b/a.py"),
        ("*.{ts,tsx}", "a.tsx", "a.js"),
        ("!*.md", "a.py", "docs/a.md"),
    ],
)
def test_files_are_chosen_as_in_a_gitignore(glob, inside, outside):
    assert [selects([glob], path) for path in (inside, sample_path([glob]), outside)] == [True, True, False]


@pytest.mark.parametrize(
    "make", [lambda: Rubric([Check(must="a", files="*.py")]), lambda: Rubric(must="a", files="*.py")]
)
def test_files_that_would_narrow_nothing_are_refused(make):
    with pytest.raises(InputError, match="narrows the scopes"):
        make()


CHECKS = [
    {"id": "retries", "scope": "added", "files": "*.py", "must": r"\bretry\(", "ignore_comments": True},
    {"id": "no-bare-except", "scope": "added", "files": "*.py", "must_not": r"except\s*:"},
    {"id": "tests-stay", "scope": "removed", "files": "tests/", "must_not": r"\bassert\b"},
    {"id": "lock-untouched", "scope": "paths", "must_not": r"uv\.lock"},
    {"id": "lint-then-test", "scope": "commands", "in_order": [r"\bruff\b", r"\bpytest\b"]},
]
GOOD = {"diff": "--- a/up.py\n+++ b/up.py\n-send()\n+retry(send)\n", "commands": ["ruff check", "pytest"]}


def test_the_audit_writes_the_examples_that_pin_each_check():
    findings = Rubric.from_dict({"checks": CHECKS, "examples": {"good": [GOOD]}}).audit().findings
    bad = [json.loads(finding.example) for finding in findings if finding.kind == "unpinned_check"]
    rubric = Rubric.from_dict({"checks": CHECKS, "examples": {"good": [GOOD], "bad": bad}})
    assert len(bad) == len(CHECKS) and rubric.audit().findings == ()
    assert Rubric.from_dict(rubric.to_dict()) == rubric


def test_the_audit_finds_that_a_comment_passes_for_the_change():
    rubric = Rubric(must=r"\bretry\(", scope="added", good=[Example(**GOOD)], bad=["Done."])
    assert [finding.kind for finding in rubric.audit().findings] == ["comment_passes"]


def test_an_attempt_becomes_an_example_with_the_same_grades():
    rubric = Rubric(
        [Check(scope=scope, must=text) for scope, text in [("added", "log"), ("removed", "log"), ("paths", "png")]]
    )
    example = Example.of(ATTEMPT, [rubric.aim(check) for check in rubric.checks])
    assert [check.passed for check in rubric.grade_example(example).checks] == [True, False, True]


def test_a_rubrics_own_files_narrow_only_the_checks_of_changes():
    rubric = Rubric([Check(must_not="rm", scope="commands"), Check(must_not="eval")], scope="added", files="*.py")
    examples = [json.loads(finding.example) for finding in rubric.audit().findings if finding.kind == "unpinned_check"]
    assert examples == [{"commands": ["rm"]}, {"diff": "--- a/x.py\n+++ b/x.py\n+eval\n"}]
