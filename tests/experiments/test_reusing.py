"""Answers that another run has paid for."""

from dataclasses import dataclass, field

import pytest

from critlab import Answer, Arm, Experiment, InputError, StopRunError, Task, Verdict


@dataclass
class Shop:
    """A subject and a grader, each of which costs a dollar."""

    calls: list = field(default_factory=list)
    fails: bool = False

    def describe(self):
        return {"name": "shop"}

    async def answer(self, request):
        self.calls.append("answer")
        return Answer(error="Down.", cost=0.0) if self.fails else Answer("Yes.", cost=1.0)

    async def assess(self, submission):
        self.calls.append("grade")
        return Verdict("pass", cost=1.0)

    def experiment(self, trials, **options):
        return Experiment([Task("t", "Say yes.", self)], [Arm("a", self)], trials, **options)


def test_neither_an_answer_nor_its_grade_is_paid_for_again_and_both_count_towards_the_cap(tmp_path):
    Shop().experiment(2).run_sync(tmp_path / "first")
    again = (shop := Shop()).experiment(3, reuse_from=[tmp_path / "first", tmp_path / "absent"])
    plan = again.plan(tmp_path / "second")
    assert (plan.attempts, plan.stored, plan.grades) == (1, 2, 1)
    with pytest.raises(StopRunError, match=r"\$4\.0000 spent"):
        again.run_sync(tmp_path / "second", max_cost=4)
    assert again.run_sync(tmp_path / "second").grid()["a"]["t"].passed == 3
    assert shop.calls == ["answer", "grade"]


@pytest.mark.parametrize(("retry_na", "passed"), [(False, 0), (True, 1)])
def test_an_error_is_copied_too_unless_it_is_to_be_retried(tmp_path, retry_na, passed):
    Shop(fails=True).experiment(1).run_sync(tmp_path / "first")
    again = Shop().experiment(1, reuse_from=[tmp_path / "first"])
    assert again.plan(tmp_path / "second", retry_na=retry_na).attempts == passed
    assert again.run_sync(tmp_path / "second", retry_na=retry_na).grid()["a"]["t"].passed == passed


def test_one_folder_in_place_of_a_list_is_refused():
    with pytest.raises(InputError, match=r"write \['runs/a'\]"):
        Shop().experiment(1, reuse_from="runs/a")
