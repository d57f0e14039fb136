"""The folder is never made again: every later critlab has to read these very bytes.

It is `design` run until settled with a cap of 3 trials, and stopped by a cost cap of $1.
"""

import shutil
from pathlib import Path

import pytest

from critlab import Answer, Arm, Change, Check, Experiment, Rubric, Run, Task, ToolEvent
from support.experiments import Counted
from support.shop import Paid

ANSWER = Answer(
    "yes",
    cost=0.1,
    seconds=1.5,
    output={"intent": "refund"},
    tool_events=(ToolEvent("refund", "other", "", "ok", arguments={"order": 7}, result="refunded"),),
    changes={"run.sh": Change(b"echo yes\n", executable=True), "logo.png": Change(b"\x89\x00"), "old.txt": None},
    starting_files={"run.sh": b"echo no\n", "old.txt": b"old\n"},
)


def design(subject, grader):
    rubric = Rubric([Check("intent", field="intent", matches_expected=True), Check("echo", must="yes", scope="added")])
    task = Task("t1", "Refund order 7?", [rubric, grader], expected_output={"intent": "refund"}, tags={"lang": "en"})
    return Experiment([task], [Arm("cold", subject), Arm("warm", subject)], 3)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "data" / "store-format-2", tmp_path / "run")


def test_it_opens_whole(folder):
    run = Run.open(folder)
    assert (run.tasks[0].expected_output, run.tasks[0].tags) == ({"intent": "refund"}, {"lang": "en"})
    attempts = list(run.attempts(transcripts=True))
    assert [attempt.answer for attempt in attempts] == [ANSWER] * 5
    assert dict(attempts[0].answer.starting_files) == ANSWER.starting_files
    assert {(attempt.verdict.outcome, attempt.verdict.cost) for attempt in attempts} == {("pass", 0.1)}


def test_it_resumes_with_nothing_paid_twice(folder):
    subject, grader = Counted(ANSWER), Paid()
    run = design(subject, grader).run_sync(folder)
    assert (len(subject.requests), len(grader.seen)) == (1, 1)
    assert [attempt.verdict.outcome for attempt in run.attempts()] == ["pass"] * 6
