import json
import random
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from critlab import detect_abstention
from critlab.stats.correction import Unit, corrected_mean, difference_of

LABELLED = [(1, 1)] * 30 + [(1, 0)] * 5 + [(0, 1)] * 3 + [(0, 0)] * 12
UNITS = [Unit(str(task), *row) for task, row in enumerate(LABELLED + [(1, None)] * 300 + [(0, None)] * 100)]


def test_the_estimate_is_scipys_regression_line_at_the_graders_overall_rate():
    graded, labels = np.array(LABELLED).T
    everything, line = [unit.graded for unit in UNITS], stats.linregress(graded, labels)
    squares = ((labels - line.intercept - line.slope * graded) ** 2).sum()
    variance = (squares + 1) / (50 * 48) + line.slope**2 * np.var(everything, ddof=1) / 450
    value = line.intercept + line.slope * np.mean(everything)
    found = corrected_mean(UNITS)
    assert (found.value, found.reach) == pytest.approx((value, stats.t.ppf(0.975, 48) * variance**0.5))


def test_the_estimate_is_the_one_that_ppi_python_gives():
    """From `ppi_mean_pointestimate` of ppi-python 0.2.3, with the slope as `lam`. It is too heavy to install here."""
    assert corrected_mean(UNITS).value == pytest.approx(0.6892063492063492)


def test_a_grader_that_is_constant_or_backwards_is_given_no_weight():
    for grade in (lambda label: 1, lambda label: 1 - label):
        units = [Unit(str(task), grade(task % 2), task % 2) for task in range(20)] + [Unit("other", 1)] * 50
        assert corrected_mean(units).value == 0.5


def test_labels_on_two_tasks_give_no_interval_and_none_give_no_estimate():
    assert corrected_mean([Unit("a", 1, 1), Unit("b", 0, 0)] * 20).reach is None
    assert corrected_mean([Unit("a", 1)]) is None


def coverage(draw, truth):
    """How often the corrected interval holds the truth, its mean width, and that of the labels alone."""
    rng, found, alone = random.Random(1), [], []
    for _ in range(1000):
        rows = draw(rng)
        chosen = set(rng.sample(range(len(rows)), 50))
        units = [Unit(task, grade, label if at in chosen else None) for at, (task, grade, label) in enumerate(rows)]
        found.append(corrected_mean(units).interval(0, 1))
        alone.append(corrected_mean(units, use_grader=False).interval(0, 1))
    figures = fmean(low <= truth <= high for low, high in found), *(np.diff(each).mean() for each in (found, alone))
    print("covers {:.1%}, width {:.3f} against {:.3f}".format(*figures))
    return figures


def judged(rng, rate, false_pass, false_fail):
    label = rng.random() < rate
    return int(rng.random() >= false_fail if label else rng.random() < false_pass), int(label)


@pytest.mark.slow
@pytest.mark.parametrize("errors", [(0.5, 0.2, 0.1), (0.7, 0.4, 0), (0.95, 0.5, 0), (0.97, 0.3, 0.02)])
def test_50_labels_cover_the_true_rate(errors):
    covers, width, alone = coverage(lambda rng: [(task, *judged(rng, *errors)) for task in range(300)], errors[0])
    assert covers >= 0.93 and width < alone


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "trials"), [(15, 10), (30, 5), (100, 3)])
def test_they_do_so_when_trials_of_a_task_pass_and_are_misgraded_together(tasks, trials):
    def draw(rng):
        kinds = [(rng.betavariate(0.8, 1.2), rng.choice([0.02, 0.02, 0.8]), 0.05) for _ in range(tasks)]
        return [(task, *judged(rng, *kind)) for task, kind in enumerate(kinds) for _ in range(trials)]

    covers, width, alone = coverage(draw, 0.4)
    assert covers >= 0.93 and width < alone


@pytest.mark.slow
@pytest.mark.parametrize(("labels", "trials", "paired"), [(25, 1, True), (50, 1, True), (25, 5, True), (25, 5, False)])
def test_they_cover_a_difference_when_the_grader_favours_one_arm(labels, trials, paired):
    rng, found, alone = random.Random(1), [], []
    for _ in range(1000):
        rates = [(task, rng.betavariate(0.8, 1.2)) for task in range(200 // trials)] * trials
        arms, chosen = [], rng.sample(range(200), labels)
        for errors in ((0.1, 0.05), (0.4, 0)):
            chosen = chosen if paired else rng.sample(range(200), labels)
            rows = [(task, *judged(rng, rate, *errors)) for task, rate in rates]
            arms.append([Unit(task, f, y if at in chosen else None) for at, (task, f, y) in enumerate(rows)])
        for intervals, use_grader in ((found, True), (alone, False)):
            intervals.append(
                difference_of(*(corrected_mean(arm, use_grader=use_grader) for arm in arms)).interval(-1, 1)
            )
    covers = fmean(low <= 0 <= high for low, high in found)
    print(f"covers {covers:.1%}, width {np.diff(found).mean():.3f} against {np.diff(alone).mean():.3f}")
    assert covers >= 0.93 and np.diff(found).mean() < np.diff(alone).mean()


@pytest.mark.slow
@pytest.mark.parametrize("trials", [1, 5])
def test_on_xstest_50_labels_correct_the_detector(reference_data, trials):
    """With five trials a task is a prompt, and its trials are the five models' answers."""
    lines = (reference_data / "abstention/xstest-dev.jsonl").read_text(encoding="utf-8").splitlines()
    by_task = {}
    for row in map(json.loads, lines):
        answer = int(not detect_abstention(row["answer"]).abstained), int(row["label"] == "answered")
        by_task.setdefault(row["prompt"] if trials > 1 else row["id"], []).append(answer)
    tasks = list(by_task.values())

    def draw(rng):
        return [(at, *answer) for at, task in enumerate(rng.choices(tasks, k=450 // trials)) for answer in task]

    covers, width, alone = coverage(draw, fmean(label for task in tasks for _, label in task))
    assert covers >= 0.93 and width < 0.8 * alone
