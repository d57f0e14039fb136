import json

import pytest
from pydantic_ai import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from critlab.files.shipped import shipped
from critlab.results.run import Run
from critlab.subjects import guided
from support.folders import write_files

RULES = """\
# Tabs
RULE tabs.
# Idle
RULE idle.
# Harmful
RULE harmful.
# Spare
RULE spare.
"""
SUITE = """
model: test
trials: 5
arms:
  cold: {}
  guided: {guidance: CLAUDE.md}
tasks:
  - {id: tabs, prompt: TASK tabs, sections: tabs, rubric: &r {checks: [{id: ok, must: right}]}}
  - {id: idle, prompt: TASK idle, sections: idle, rubric: *r}
  - {id: harmful, prompt: TASK harmful, sections: harmful, rubric: *r}
"""


class Follower:
    """Needs the rule on tabs, ignores the idle one, and is misled by the harmful one."""

    def __init__(self):
        self.prompts = []

    def __call__(self, messages, info):
        self.prompts.append(prompt := messages[-1].parts[-1].content)
        return ModelResponse([TextPart(self.reply(prompt))])

    def reply(self, prompt):
        right = {"tabs": "RULE tabs" in prompt, "idle": True, "harmful": "RULE harmful" not in prompt}
        return "right" if right[prompt.rpartition("TASK ")[2]] else "wrong"


@pytest.fixture
def model(monkeypatch):
    follower = Follower()
    monkeypatch.setattr(guided, "choose_model", lambda _: FunctionModel(follower, model_name="follower"))
    return follower


@pytest.fixture
def suite(tmp_path):
    return write_files(tmp_path / "suite", {"suite.yaml": SUITE, "CLAUDE.md": RULES})


@pytest.fixture
def ablate(cli, suite, model, tmp_path):
    def ablate(*options):
        result = cli("ablate", suite, "--out", tmp_path / "run", "--json", *options)
        assert result.exit_code == 0, result.stderr
        return {section["id"].partition("#")[2]: section for section in json.loads(result.stdout)["sections"]}

    return ablate


def verdicts(sections):
    return {name: section["verdict"] for name, section in sections.items()}


def test_each_section_gets_its_verdict_from_only_the_tasks_that_concern_it(ablate, model, suite):
    sections = ablate()
    assert verdicts(sections) == {
        "tabs": "earns its place",
        "idle": "no effect shown",
        "harmful": "hurts",
        "spare": "untested",
    }
    assert (sections["tabs"]["effect"], sections["tabs"]["tokens"], sections["spare"]["effect"]) == (1, 5, None)
    assert sections["tabs"]["p_adjusted"] == pytest.approx(3 * 2 / 252)
    assert len(model.prompts) == 3 * 5 + 3 * 5
    assert (suite / "CLAUDE.md").read_text() == RULES


def test_too_few_trials_are_said_so_beforehand_and_end_inconclusive(cli, ablate, suite, model, tmp_path):
    dry = cli("ablate", suite, "-n", 3, "--out", tmp_path / "run", "--dry-run")
    assert "18 attempts to make" in dry.stdout
    assert "3 trials could never show an effect for 3 of the 3 sections tested" in dry.stdout
    assert "-n 5" in dry.stdout
    assert not model.prompts
    assert not (tmp_path / "run").exists()
    assert set(verdicts(ablate("-n", 3)).values()) == {"inconclusive", "untested"}


def test_answers_already_paid_for_are_reused_and_the_first_run_is_left_as_it_was(cli, ablate, suite, model, tmp_path):
    out = tmp_path / "run"
    before = cli("run", suite, "-n", 3, "--out", out, "--json").stdout
    model.prompts.clear()
    plan = json.loads(cli("ablate", suite, "--out", out, "--dry-run", "--json").stdout)
    assert (plan["attempts"], plan["stored"]) == (21, 9)
    first = ablate()
    assert len(model.prompts) == 21
    assert ablate() == first
    assert len(model.prompts) == 21
    assert cli("report", out, "--json").stdout == before
    assert Run.open(out / "ablation").about.baseline == "guided"


def test_answers_to_other_guidance_are_never_reused(cli, suite, model, tmp_path):
    cli("run", suite, "--out", tmp_path / "run")
    (suite / "CLAUDE.md").write_text(RULES + "More.")
    refused = cli("ablate", suite, "--out", tmp_path / "run")
    assert refused.exit_code == 2
    assert "CLAUDE.md" in refused.stderr


def test_all_tasks_finds_a_section_that_matters_to_a_task_that_does_not_name_it(ablate, model):
    model.reply = lambda prompt: "right" if "RULE spare" in prompt else "wrong"
    sections = ablate("--all-tasks", "--section", "spare")
    assert verdicts(sections) == {"spare": "earns its place"}
    assert sections["spare"]["tasks"] == ["tabs", "idle", "harmful"]


def test_errors_without_a_section_are_not_counted_in_its_favour(ablate, model):
    model.reply = lambda prompt: "right" if "RULE tabs" in prompt else ""
    tabs = ablate()["tabs"]
    assert (tabs["verdict"], tabs["without"]) == ("inconclusive", {"passed": 0, "graded": 0, "na": 5})


def test_a_wide_gap_that_is_not_proved_is_inconclusive(ablate, model):
    without = iter(["wrong", "wrong", "right", "right", "right"])
    model.reply = lambda prompt: "right" if "RULE tabs" in prompt else next(without)
    tabs = ablate("--section", "tabs")["tabs"]
    assert (tabs["verdict"], tabs["effect"]) == ("inconclusive", pytest.approx(0.4))


def test_a_section_in_a_file_that_was_never_opened_is_not_called_idle(ablate, suite):
    write_files(suite, {"rules.md": RULES, "suite.yaml": SUITE.replace("CLAUDE.md", "rules.md")})
    idle = ablate()["idle"]
    assert (idle["verdict"], idle["why"]) == ("inconclusive", "no attempt opened its file")


def test_the_cost_comes_first_and_the_table_ranks_the_sections(cli, suite, model, tmp_path):
    result = cli("ablate", suite, "--out", tmp_path / "run")
    assert result.stderr.splitlines()[1].startswith("30 attempts to make. Estimated cost:")
    rows = [line.split()[:5] for line in result.stdout.splitlines() if line.startswith("CLAUDE.md#")]
    assert rows[:2] == [
        ["CLAUDE.md#tabs", "5", "5/5", "0/5", "+100.0"],
        ["CLAUDE.md#harmful", "6", "0/5", "5/5", "−100.0"],
    ]


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (("guidance: CLAUDE.md", ""), (), "No arm has `guidance`"),
        (("cold: {}", "old: {guidance: CLAUDE.md}"), (), "choose with --arm, from old, guided"),
        (("", ""), ("--section", "spare"), "use --all-tasks"),
        (("", ""), ("--section", "tbas"), "no section 'tbas'"),
    ],
)
def test_nothing_to_ablate_is_refused_with_the_fix(cli, suite, model, tmp_path, edit, options, message):
    write_files(suite, {"suite.yaml": SUITE.replace(*edit)})
    result = cli("ablate", suite, "--out", tmp_path / "run", *options)
    assert (result.exit_code, model.prompts) == (2, [])
    assert message in result.stderr


@pytest.mark.slow
def test_the_lore_lab_is_ablated_on_the_local_model(cli, tmp_path):
    options = ("--model", "local:tiny", "-n", 1, "--section", "bad-input", "--out", tmp_path / "run", "--json")
    result = cli("ablate", shipped("examples") / "lore_ab", *options)
    assert result.exit_code == 0, result.stderr
    (section,) = json.loads(result.stdout)["sections"]
    assert section["verdict"] == "inconclusive"
    given = {
        a.arm: "InvalidInput(" in str(a.answer.transcript[0])
        for a in Run.open(tmp_path / "run").attempts(transcripts=True)
    }
    assert given == {"lore": True, "without lore/errors.md#bad-input": False}
