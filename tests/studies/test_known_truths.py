"""How often screening and improving are right, on simulated subjects. `pytest -s` prints the counts."""

import random
import re
from dataclasses import dataclass

import pytest

from critlab import Answer, Arm, Experiment, Improvement, Rubric, Task
from critlab.studies.ablation.design import Ablation
from critlab.studies.ablation.results import findings
from critlab.subjects.guided import GuidedModel
from critlab.subjects.workspaces.workspace import Workspaces
from support.folders import workspace_of

pytestmark = pytest.mark.slow

RIGHT = Rubric(must=["right"])


@dataclass(frozen=True)
class Simulated(GuidedModel):
    chance: object = None
    dice: object = None

    async def answer(self, request):
        given = set(re.findall(r"RULE (\w+)", self.workspaces.of(request).files["CLAUDE.md"].decode()))
        return Answer("right" if self.dice.random() < self.chance(request.task_id, given) else "wrong")


def experiment(rules, tasks, chance, dice, trials):
    text = "".join(f"# {rule}\nRULE {rule}\n" for rule in rules)
    workspaces = Workspaces(workspace_of({"CLAUDE.md": text}, ["CLAUDE.md"]))
    subject = Simulated("test", "inline", workspaces=workspaces, chance=chance, dice=dice)
    return Experiment([Task(id, id, RIGHT, sections=[rule]) for id, rule in tasks.items()], [Arm("a", subject)], trials)


def test_screening_finds_two_real_sections_of_twelve_in_500_attempts_four_times_in_five(tmp_path):
    rules, studies, both, false, idle = [f"r{n}" for n in range(12)], 50, 0, 0, 0
    for seed in range(studies):
        dice = random.Random(seed)
        real, tasks = set(dice.sample(rules, 2)), {f"{seed}-{n}": rules[n % 12] for n in range(24)}
        base = {task: 0.6 * dice.betavariate(0.8, 1.2) for task in tasks}

        def chance(task, given, base=base, real=real):
            return base[task] + 0.2 * len(real & given)

        screen = Ablation.of(experiment(rules, tasks, chance, dice, 1), screen=True).with_enough_trials().experiment
        assert screen.plan().attempts == 480
        found = {each.part.title: each.worth for each in findings(screen.run_sync(tmp_path / str(seed)))}
        both += all(found[rule] == "earns its place" for rule in real)
        false += any(found[rule] in ("earns its place", "hurts") for rule in set(rules) - real)
        idle += any(found[rule] == "no effect shown" for rule in real)
    print(f"\nOf {studies} screens: {both} found both, {false} named an idle one, {idle} called a real one idle.")
    assert both >= 0.8 * studies
    assert false <= 0.1 * studies
    assert idle == 0


def test_a_file_that_is_worse_by_just_the_margin_is_seldom_called_no_worse(tmp_path):
    """The hardest case: the search can't see the harm, so every study cuts the rule."""
    tasks, studies, proved = {f"t{n}": "subtle" for n in range(20)}, 200, 0
    for seed in range(studies):
        held_out = set()

        def chance(task, given, held_out=held_out, rate=(1.0, 0.9)[seed % 2]):
            return rate - 0.1 * ("subtle" not in given) if task in held_out else 1.0

        improvement = Improvement(experiment(["subtle"], tasks, chance, random.Random(seed), 5), margin=0.1)
        held_out.update(improvement.plan(out := tmp_path / str(seed) / "out").held_out)
        result = improvement.run_sync(out)
        assert result.run is not None
        proved += result.proved
    print(f"\nOf {studies} worse files, {proved} were called no worse.")
    assert proved <= 0.05 * studies


def test_with_noisy_answers_the_search_mostly_keeps_what_matters_and_cuts_the_rest(tmp_path):
    rules, studies = ("needed", "idle", "twin", "copy"), 30
    tasks, cuts = {f"{rule}-{n}": rule for rule in rules for n in range(8)}, []

    def chance(task, given):
        needs = {"needed": {"needed"}, "idle": set()}.get(tasks[task], {"twin", "copy"})
        return 0.5 if needs and not needs & given else 0.9

    for seed in range(studies):
        study = experiment(rules, tasks, chance, random.Random(seed), 1)
        result = Improvement(study, margin=0.3).run_sync(tmp_path / str(seed) / "out")
        cuts.append({each.rule.title for each in result.decisions if each.fate == "cut"})
    counts = [
        sum("needed" not in cut for cut in cuts),
        sum("idle" in cut for cut in cuts),
        sum(len(cut & {"twin", "copy"}) == 1 for cut in cuts),
    ]
    print(f"\nOf {studies} searches: {counts} kept the needed rule, cut the idle one, and kept one of the pair.")
    assert min(counts) >= 0.8 * studies
