"""After any edits, kills and resumes, a report is a fresh run's, or the run was refused, or the report says so."""

import shutil
import sqlite3
import tempfile
import zlib
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hypothesis import Phase, settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from critlab import Arm, Check, Experiment, InputError, Rubric, Run, StopRunError, Task, Verdict
from critlab.reports.run_json import as_json
from support.shop import Paid

WORDS = ("red", "green", "blue")


@dataclass
class Says:
    word: str

    def grade(self, text):
        return Verdict("pass" if self.word in text else "fail")


GRADERS = {
    "rubric": lambda word: Rubric(must=word),
    "judge": Says,
    "function": lambda word: Rubric([Check(function=lambda text: word in text)]),
    "paid": Paid,
    "list": lambda word: [Rubric(must="e"), Paid(word)],
    "expected": lambda word: Rubric([Check(matches_expected=True)]),
}


def subject(salt):
    async def answer(request):
        return WORDS[zlib.crc32(f"{salt}{request.prompt}{request.trial}".encode()) % 3]

    return answer


@dataclass(frozen=True)
class Written:
    prompt: str
    kind: str = "rubric"
    word: str = "red"


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.out = self.folder / "0"
        self.tasks = {"a": Written("a?"), "b": Written("b?", "paid")}
        self.arms, self.trials, self.copies = {"x": "x", "y": "y"}, 1, 0
        self.subject_was_edited = False

    def teardown(self):
        try:
            self.run_and_compare()
        finally:
            shutil.rmtree(self.folder)

    def experiment(self):
        tasks = [Task(id, t.prompt, GRADERS[t.kind](t.word), expected_output=t.word) for id, t in self.tasks.items()]
        return Experiment(tasks, [Arm(name, subject(salt)) for name, salt in self.arms.items()], self.trials)

    def new_folder(self):
        self.copies += 1
        return self.folder / str(self.copies)

    @rule(id=st.sampled_from("abc"), kind=st.sampled_from(list(GRADERS)), word=st.sampled_from(WORDS))
    def grade_a_task_otherwise_or_add_it(self, id, kind, word):
        self.tasks[id] = replace(self.tasks.get(id, Written(f"{id}?")), kind=kind, word=word)

    @rule(id=st.sampled_from("bc"), edit=st.sampled_from(["remove", "rename", "reword"]))
    def edit_a_task(self, id, edit):
        if (task := self.tasks.pop(id, None)) and edit != "remove":
            self.tasks |= {f"{id}2": task} if edit == "rename" else {id: replace(task, prompt=f"{task.prompt}!")}

    @rule(name=st.sampled_from("yz"), salt=st.sampled_from([None, "y", "z"]))
    def edit_an_arm(self, name, salt):
        self.subject_was_edited |= salt not in (None, name)
        self.arms = {arm: each for arm, each in {**self.arms, name: salt}.items() if each}

    @rule()
    def add_a_trial(self):
        self.trials = min(self.trials + 1, 3)

    @rule(after=st.integers(0, 5))
    def run_and_be_killed(self, after):
        """What a killed process leaves is what it had committed, so that is copied out, and the rest forgotten."""
        left = self.new_folder()

        def kill(progress):
            if progress.done >= after and not left.exists():
                left.mkdir()
                with (
                    closing(sqlite3.connect(self.out / "run.sqlite")) as db,
                    closing(sqlite3.connect(left / "run.sqlite")) as copy,
                ):
                    db.backup(copy)
                raise StopRunError("Killed.")

        with suppress(InputError, StopRunError):
            self.experiment().run_sync(self.out, on_progress=kill, concurrency=2)
        self.out = left if left.exists() else self.out

    @rule()
    def run_and_compare(self):
        try:
            run = self.experiment().run_sync(self.out)
        except InputError as error:
            assert "different set-up" in str(error) or "renamed" in str(error)
            return
        fresh = as_json([self.experiment().run_sync(self.new_folder())])
        whole, current = as_json([run]), as_json([Run.open(self.out).current()])
        said = " ".join(whole["warnings"])
        assert whole["missing"] == 0
        if "changed between invocations" in said:
            assert self.subject_was_edited
            return
        if "after a result could be seen" in said:
            for comparison in (*current["comparisons"], *fresh["comparisons"]):
                del comparison["looks"], comparison["p_looks"], comparison["sentence"]
        assert (current["tasks"], current["comparisons"]) == (fresh["tasks"], fresh["comparisons"])
        assert whole["tasks"] == fresh["tasks"] or "No longer in the experiment" in said


TestHistory = History.TestCase
TestHistory.settings = settings(
    max_examples=25, stateful_step_count=12, derandomize=True, deadline=None, database=None, phases=[Phase.generate]
)
