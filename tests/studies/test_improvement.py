import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from pydantic_ai import Agent

import critlab
from critlab import Arm, Experiment, Improvement, Rubric, Task
from critlab.subjects.guided import GuidedModel
from support.folders import write_files
from support.rulebook import RULES, TESTED, Reader, suite_text, truth

SHORTER = """\
# Style

- RULE needed, which the model can't do without.
- RULE twin, said once.

# More

RULE spare, which no task tests.
"""
RIGHT = Rubric(must=["right"])


@pytest.fixture
def reader(monkeypatch):
    return Reader().answering(monkeypatch)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path / "my project", {"CLAUDE.md": RULES, "suite/suite.yaml": suite_text()}))
    return tmp_path / "my project"


@pytest.fixture
def improve(cli, project, reader):
    def improve(*options, out="out", exit_code=0):
        result = cli("improve", "suite", "--out", out, "--json", *options)
        assert result.exit_code == exit_code, result.stderr
        return json.loads(result.stdout)

    return improve


def small(project, rules=("idle",), each=2):
    """A suite that is quick to run, and the options with which it can prove something."""
    write_files(project, {"suite/suite.yaml": suite_text(rules, each)})
    return "--margin", "0.3", "-n", 10


def fates(result):
    return {rule["id"].split("-")[1]: rule["fate"] for rule in result["rules"]}


def test_idle_harmful_and_repeated_rules_are_cut_and_the_rest_stay(improve, project, reader, cli):
    plan = improve("--dry-run")
    assert (len(plan["search"]), len(plan["held_out"]), reader.calls) == (25, 25, [])
    assert sorted(path.name for path in project.rglob("*")) == ["CLAUDE.md", "suite", "suite.yaml"]

    result = improve()
    assert fates(result) == {
        "needed": "kept",
        "idle": "cut",
        "twin": "kept",
        "copy": "cut",
        "harmful": "cut",
        "spare": "untested",
    }
    assert result["sentence"].startswith("52% fewer tokens, and no worse than 5 points on 25 held-out tasks (+20.0")
    assert len(reader.calls) <= plan["attempts"]
    held_out = [given for task, given in reader.calls if task in plan["held_out"]]
    assert (len(held_out), len(set(held_out))) == (25 * 3 * 2, 2)
    assert {task for task, _ in reader.calls[: -len(held_out)]} == set(plan["search"])

    reader.calls.clear()
    assert (improve(), reader.calls) == (result, [])
    assert result["sentence"] in cli("report", "out").stdout
    assert (project / "CLAUDE.md").read_text() == RULES
    subprocess.run(["git", "apply", result["patch"]], check=True)
    assert (project / "CLAUDE.md").read_text() == SHORTER


@pytest.mark.parametrize("name", ["CLAUDE.md#style/rule-idle", "RULE idle", "style/RULE idle"])
def test_a_suite_goes_on_working_once_its_patch_is_applied(improve, project, cli, name):
    options = small(project, ("idle", "needed"))
    suite = project / "suite/suite.yaml"
    suite.write_text(suite.read_text().replace("RULE idle", repr(name)))
    subprocess.run(["git", "apply", improve(*options)["patch"]], check=True)
    assert "Choose another run folder" in cli("improve", "suite", "--out", "out", *options).stderr
    for command in (("check",), ("ablate", "--dry-run"), ("improve", "--dry-run", *options)):
        result = cli(*command, "suite")
        assert result.exit_code == 0
        assert f"Tasks name rules that the guidance lacks: {name}." in result.stdout


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")])
def test_the_patch_takes_a_linked_file_as_it_was_saved(improve, project, encoding, end):
    def saved(text):
        return text.replace("\n", end).encode(encoding)

    (project / "CLAUDE.md").unlink()
    (real := project / "the docs/AGENTS.md").parent.mkdir()
    real.write_bytes(saved("Be naïve.\n\nRULE idle, at the end."))
    (project / "CLAUDE.md").symlink_to(real)
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "apply", improve(*small(project))["patch"]], check=True)
    assert real.read_bytes() == saved("Be naïve.\n")
    assert ".critlab" not in subprocess.check_output(["git", "status", "-suall"], text=True)


def test_a_rule_that_another_rules_tasks_need_is_put_back(improve, project, reader):
    reader.chance = lambda task, given: float(not task.startswith("copy") or bool({"copy", "idle"} & given))
    result = improve(*small(project, ("copy", "idle", "twin")))
    assert [fates(result)[rule] for rule in ("copy", "idle", "twin")] == ["cut", "kept", "cut"]


def test_a_fall_that_only_the_held_out_tasks_show_proves_nothing(improve, project, reader):
    options = small(project)
    held_out = improve(*options, "--dry-run")["held_out"]
    reader.chance = lambda task, given: float(task not in held_out or "idle" in given)
    result = improve(*options, exit_code=1)
    assert result["sentence"].startswith("Nothing was proved: with 16% fewer tokens, it is more than 30 points worse")
    assert "keep that rule" in result["warnings"][0]
    assert [path.name for path in (project / "out").glob("*.patch")] == ["unproved.patch"]


def test_with_no_rule_to_cut_the_held_out_tasks_are_not_used(improve, project, reader):
    result = improve(*small(project, ("needed",)), exit_code=1)
    assert (result["patch"], len({task for task, _ in reader.calls})) == (None, 1)


def test_errors_without_a_rule_never_get_it_cut(improve, project, reader):
    reader.chance = lambda task, given: 1 / ("idle" in given or len(reader.calls) % 3 > 0)
    result = improve(*small(project), "--attempts-per-rule", 10, "--concurrency", 1, exit_code=1)
    assert fates(result)["idle"] == "kept"


def test_held_out_tasks_that_are_used_again_are_reported(improve, project, cli):
    options = small(project)
    assert improve(*options)["warnings"] == improve(*options)["warnings"] == []
    assert "use 2 of these held-out tasks" in improve(*options, "--dry-run", out="a/b")["warnings"][0]
    assert "which were used before" in improve(*options, out="a/b")["sentence"]
    assert "use 2 of these held-out tasks (before: out)" in cli("report", "a/b").stdout


def test_a_use_is_counted_once_from_its_note_or_its_folder_whichever_is_left(improve, project):
    def warnings():
        return [text[:13] for text in improve(*options, "--dry-run", out="runs/b")["warnings"]]

    improve(*(options := small(project)), out="runs/a")
    (project / "runs/a").rename(project / "runs/moved")
    write_files(project, {"runs/broken/run.sqlite": "Not a database."})
    assert warnings() == ["This is use 2"]
    shutil.rmtree(project / "suite/.critlab")
    assert warnings() == ["This is use 2"]


def test_a_partial_fall_that_the_mean_hides_is_shown_beside_the_proof(improve, project, reader, cli):
    others = "".join(f"  - {{id: other-{n}, prompt: TASK idle-x{n}}}\n" for n in range(24))
    write_files(project, {"suite/suite.yaml": suite_text(("idle",), 2) + others})
    options, without = ("--margin", "0.3", "-n", 3), iter([1.0, 0.0, 0.0])
    (falling,) = {"idle-0", "idle-1"}.intersection(improve(*options, "--dry-run")["held_out"])
    reader.chance = lambda task, given: 1.0 if task != falling or "idle" in given else next(without)
    result = improve(*options)
    (rule,) = result["by_rule"]
    assert (rule["original"]["passed"], rule["shorter"]["passed"]) == (3, 1)
    assert rule["difference"] == pytest.approx(-2 / 3)
    assert "rule-idle-which-changes fell by more than the margin" in result["warnings"][0]
    said = cli("report", "out").stdout
    assert "For 1 of 1 cut rule, a loss of more than 30 points on the rule's own tasks is not ruled out" in said


def test_the_candidate_and_the_margin_are_frozen_and_more_trials_widen_the_interval(improve, project, reader, cli):
    options = small(project)
    improve(*options)
    assert "begun with a margin of 0.3" in cli("improve", "suite", "--out", "out", "--margin", "0.5").stderr
    write_files(project, {"suite/suite.yaml": suite_text(("idle", "harmful"), 2).replace("id: harmful", "id: new")})
    again = improve(*options)
    assert (fates(again)["harmful"], again["held_out"]) == ("untested", 1)
    write_files(project, {"suite/suite.yaml": suite_text(("idle",), 2)})
    once = improve(*options[:3], 20, out="once")
    improve(*options, out="twice")
    assert improve(*options[:3], 20, out="twice")["interval"][0] < once["interval"][0]


@pytest.mark.parametrize(
    ("rules", "each", "message"),
    [
        (TESTED, 2, "It takes at least 25 held-out tasks (50 in all), or 15 trials of each (-n), or --margin 0.21."),
        (TESTED, 1, "a rule needs two tasks"),
    ],
)
def test_too_few_tasks_are_refused_before_anything_is_spent(cli, project, reader, rules, each, message):
    small(project, rules, each)
    result = cli("improve", "suite", "--out", "out")
    assert (result.exit_code, reader.calls, (project / "out").exists()) == (2, [], False)
    assert message in result.stderr


def test_a_rule_is_not_cut_for_lying_under_a_heading_that_a_task_names(improve, project):
    options = small(project)
    named = "".join(f"  - {{id: more-{n}, prompt: TASK idle-x{n}, sections: more}}\n" for n in range(2))
    write_files(project, {"suite/suite.yaml": suite_text(("idle",), 2) + named})
    assert [rule for rule, fate in fates(improve(*options)).items() if fate == "cut"] == ["idle"]


def test_one_cap_covers_the_search_and_the_proof_and_nothing_is_paid_twice(improve, project, reader, cli, monkeypatch):
    answer = GuidedModel.answer

    async def priced(self, request):
        return replace(await answer(self, request), cost=1.0)

    monkeypatch.setattr(GuidedModel, "answer", priced)
    monkeypatch.setattr(GuidedModel, "estimate", lambda self, request: 1.0)
    options = small(project)
    for cap in (7, 30):
        assert cli("improve", "suite", "--out", "out", *options, "--max-cost", cap).exit_code == 3
        assert len(reader.calls) == cap
    assert "have not all been run" in cli("report", "out").stdout
    assert improve(*options, "--max-cost", 40)["proved"]
    assert len(reader.calls) == 40


def test_the_page_shows_the_file_with_each_rules_fate_as_text(improve, project, cli):
    write_files(project, {"CLAUDE.md": RULES.replace("at all", "<script>")})
    improve(*small(project))
    assert cli("export", "out", "export").exit_code == cli("report", "export", "--html", "page.html").exit_code == 0
    page = (project / "page.html").read_text("utf-8")
    assert "<pre>- RULE idle, which changes nothing &lt;script&gt;.</pre>\n<p><b>cut</b>" in page
    assert "Against the original. shorter: 0.0, not worse" in page


def test_an_agents_indented_instructions_are_shortened_and_the_agent_is_left_alone(tmp_path):
    text = "\n    RULE needed is first.\n    RULE idle is second.\n    RULE spare is last.\n    "
    reader = Reader(truth)
    agent = Agent(reader.model, system_prompt="RULE harmful is apart.", instructions=[text, lambda: "RULE made."])
    rules = ("needed", "idle", "harmful")
    tasks = [Task(f"{r}-{n}", f"TASK {r}-{n}", RIGHT, sections=[f"RULE {r}"]) for r in rules for n in range(2)]
    result = Improvement(Experiment(tasks, [Arm("agent", agent)], trials=4), margin=0.3).run_sync(tmp_path / "out")
    assert result.proved
    assert result.shorter == {
        "instructions.md": "",
        "instructions-2.md": text.replace("    RULE idle is second.\n", ""),
    }
    assert {"needed", "spare", "made"} in [given for _, given in reader.calls]
    agent.run_sync("TASK idle")
    assert reader.calls[-1][1] == {*rules, "spare", "made"}
    with pytest.raises(critlab.InputError, match="another kind of run"):
        Improvement(Experiment(tasks, [Arm("agent", agent)])).plan(tmp_path / "out/search")


def test_a_fall_on_one_rules_tasks_is_not_hidden_by_many_others(improve, project, reader):
    others = "".join(f"  - {{id: other-{n}, prompt: TASK idle-x{n}}}\n" for n in range(24))
    write_files(project, {"suite/suite.yaml": suite_text(("idle",), 2) + others})
    options = ("--margin", "0.3", "-n", 3)
    (falling,) = {"idle-0", "idle-1"}.intersection(improve(*options, "--dry-run")["held_out"])
    reader.chance = lambda task, given: float(task != falling or "idle" in given)
    result = improve(*options, exit_code=3)
    assert result["interval"][0] > -0.3
    assert result["sentence"].endswith("but the tasks of CLAUDE.md#style/rule-idle-which-changes did worse.")


def test_tasks_that_always_fail_neither_cut_a_rule_nor_prove_a_cut(improve, project, reader):
    options = small(project)
    held_out = improve(*options, "--dry-run")["held_out"]
    reader.chance = lambda task, given: 0.0
    assert fates(improve(*options, exit_code=1))["idle"] == "kept"
    reader.chance = lambda task, given: float(task not in held_out)
    assert "could not have shown a fall" in improve(*options, out="other", exit_code=3)["sentence"]


def test_a_rule_is_judged_by_its_own_check_where_another_rules_always_fails(improve, project, reader, cli):
    rules = """rules:
  - {id: RULE needed, rubric: {checks: [{id: own, must: right}]}}
  - {id: RULE spare, rubric: {when: r, checks: [{id: never, must: absent}]}}"""
    write_files(project, {"suite/suite.yaml": suite_text(("needed",), 2, rules)})
    (rule, *_) = improve("--margin", "0.3", "-n", 10, exit_code=1)["rules"]
    assert rule["why"] == "its tasks seem to do worse without it"
    for options in ((), ("--screen",)):
        result = cli("ablate", "suite", "--rules", "--json", "-n", 12, *options)
        assert json.loads(result.stdout)["sections"][0]["verdict"] == "earns its place"


def test_one_prompt_under_two_ids_is_never_on_both_sides(improve, project):
    text = suite_text(("idle", "twin"), 2).replace("TASK twin-0", "TASK idle-1").replace("TASK twin-1", "TASK idle-0")
    write_files(project, {"suite/suite.yaml": text})
    held_out = improve("--margin", "0.3", "-n", 10, "--dry-run")["held_out"]
    assert held_out in (["idle-0", "twin-1"], ["idle-1", "twin-0"])


def test_a_rule_that_imports_other_guidance_stays(cli, project, reader):
    suite = suite_text(("idle", "twin"), 2).replace("../CLAUDE.md", "[../CLAUDE.md, ../more.md]")
    files = {"CLAUDE.md": "- RULE twin\n- RULE idle\n@more.md\n", "more.md": "Be safe.", "suite/suite.yaml": suite}
    write_files(project, files)
    plan = json.loads(cli("improve", "suite", "--margin", "0.3", "-n", 10, "--dry-run", "--json").stdout)
    assert plan["untested"]["CLAUDE.md#top/rule-idle-more-md"] == "it leads to other guidance"


KILLED = """
import os, sys
from critlab.cli import main
from critlab.subjects import guided
from support.rulebook import Reader, truth

def chance(task, given):
    if len(reader.calls) == int(sys.argv[1]):
        os.kill(os.getpid(), 9)
    return truth(task, given)

reader = Reader(chance)
guided.choose_model = lambda name: reader.model
main(sys.argv[2:])
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "killed_at", "attempts"),
    [(("improve",), 8, 40), (("improve",), 31, 40), (("ablate", "--screen"), 9, 24)],
    ids=["searching", "proving", "screening"],
)
def test_after_kill_9_only_the_attempt_in_flight_is_made_again(project, reader, cli, command, killed_at, attempts):
    arguments = [*command, "suite", "--out", "out", "--concurrency", "1", *map(str, small(project))]
    killed = subprocess.run(
        [sys.executable, "-c", KILLED, str(killed_at), *arguments, "--trace"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    assert killed.returncode == -9
    assert ("improve suite" if "improve" in command else "experiment suite") in killed.stderr
    assert cli(*arguments).exit_code == 0
    assert len(reader.calls) == attempts - (killed_at - 1)
