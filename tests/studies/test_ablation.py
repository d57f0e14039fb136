import json
from dataclasses import replace

import pytest
from pydantic_ai import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from critlab.files.shipped import shipped
from critlab.results.run import Run
from critlab.store.store import Store
from critlab.studies.ablation.halves import is_dealt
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
        "idle": "inconclusive",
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
    after = json.loads(cli("report", out, "--json").stdout)
    assert after.pop("ablations")[0]["sections"] == list(first.values())
    assert after == json.loads(before)
    assert "earns its place" in cli("report", out).stdout
    assert Run.open(out / "ablation").about.baseline == "guided"


@pytest.mark.parametrize(
    ("steps", "out"),
    [
        (("ablate --rules", "run", "ablate"), ()),
        (("ablate --rules", "ablate", "run"), ()),
        (("ablate", "run", "ablate --rules"), ()),
        (("ablate --rules", "ablate", "run"), ("--out", "runs/suite")),
    ],
)
def test_in_any_order_no_answer_is_paid_for_twice(cli, suite, model, report, tmp_path, monkeypatch, steps, out):
    monkeypatch.chdir(tmp_path)
    for step in steps:
        command, before = (*step.split(), suite, *out), len(model.prompts)
        planned = json.loads(cli(*command, "--dry-run", "--json").stdout)["attempts"]
        assert (cli(*command).exit_code, len(model.prompts) - before) == (0, planned)
    assert [cli(*step.split(), suite, *out).exit_code for step in steps] == [0, 0, 0]
    assert len(model.prompts) == 4 * 15
    found = report("runs/suite")
    assert (list(found["arms"]), found["warnings"]) == (["cold", "guided"], [])
    assert [each["sections"][0]["verdict"] for each in found["ablations"]] == ["earns its place"] * 2


def test_a_run_that_stops_early_takes_only_the_answers_of_the_rounds_that_it_makes(cli, ablate, suite, model, tmp_path):
    model.reply = lambda prompt: "right" if "RULE" in prompt else "wrong"
    ablate("-n", 12)
    model.prompts.clear()
    cli("run", suite, "-n", 12, "--until-settled", "--out", tmp_path / "run")
    cold, guided = (sum(each.graded for each in arm.values()) for arm in Run.open(tmp_path / "run").grid().values())
    assert len(model.prompts) == cold == guided < 3 * 12


def test_an_ablation_with_more_trials_than_the_run_has_had_no_extra_look(cli, ablate, suite, tmp_path):
    cli("run", suite, "-n", 3, "--out", tmp_path / "run")
    ablate()
    assert Run.open(tmp_path / "run/ablation").looks().raises == 0
    ablate("-n", 6)
    assert Run.open(tmp_path / "run/ablation").looks().raises == 1


@pytest.mark.parametrize(
    ("file", "old", "new", "paid"), [("suite.yaml", "TASK idle", "Now TASK idle", 20), ("CLAUDE.md", "spare.", "x", 30)]
)
def test_a_run_takes_no_answer_from_before_an_edit(cli, suite, model, tmp_path, monkeypatch, file, old, new, paid):
    monkeypatch.chdir(tmp_path)
    cli("ablate", suite, "--rules")
    write_files(suite, {file: (suite / file).read_text().replace(old, new)})
    model.prompts.clear()
    said = cli("run", suite).stdout
    assert len(model.prompts) == paid
    assert ("not made with this run's set-up (workspace: changes CLAUDE.md)" in said) == (file == "CLAUDE.md")


def test_a_run_that_is_refused_leaves_the_ablation_where_it_was(cli, ablate, suite, tmp_path):
    ablate()
    write_files(suite, {"CLAUDE.md": RULES + "More."})
    assert cli("run", suite, "--out", tmp_path / "run").exit_code == 2
    assert Run.open(tmp_path / "run").about.notes["kind"] == "ablation"


@pytest.mark.parametrize("command", ["run", "ablate", "improve"])
def test_a_doubt_about_the_suites_file_is_in_the_plan_and_is_shown_once(cli, suite, model, tmp_path, command):
    write_files(suite, {"suite.yaml": SUITE + "instructions: Mend issue #3\n"})
    arguments = (command, suite, "--out", tmp_path / "run", "--dry-run")
    assert "takes `#3` for a comment" in json.loads(cli(*arguments, "--json").stdout)["warnings"][0]
    assert cli(*arguments).output.count("for a comment") == 1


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


def test_no_effect_is_shown_only_where_the_interval_rules_out_the_margin(ablate):
    few, many = (ablate("--section", "idle", "-n", trials)["idle"] for trials in (34, 35))
    assert (few["verdict"], many["verdict"]) == ("inconclusive", "no effect shown")
    assert many["interval"] == pytest.approx([-0.0989, 0.0989], abs=1e-4)


def test_a_section_is_not_called_idle_while_one_of_its_rules_is_untested(ablate, suite):
    write_files(suite, {"CLAUDE.md": RULES.replace("RULE idle.", "- RULE idle.\n- RULE other.")})
    options = ("--section", "idle", "--margin", "0.5")
    assert ablate(*options)["idle"]["why"] == "no task singles out any of its 2 rules"
    write_files(suite, {"suite.yaml": SUITE.replace("sections: idle", "sections: RULE idle")})
    assert ablate(*options)["idle"]["why"] == "no task singles out 1 of its 2 rules"
    assert verdicts(ablate("--rules", *options)) == {"idle/rule-idle": "no effect shown", "idle/rule-other": "untested"}


def test_asking_for_the_best_section_afterwards_keeps_the_correction(ablate):
    among_three = ablate("-n", 4)["tabs"]
    assert among_three["verdict"] == "inconclusive"
    assert ablate("-n", 4, "--section", "tabs")["tabs"]["p_adjusted"] == among_three["p_adjusted"]


def test_a_screen_gives_each_section_to_half_of_a_tasks_trials_and_can_be_made_larger(ablate, model):
    ablate("--screen", "-n", 7)
    assert len(model.prompts) == 3 * 8
    sections = ablate("--screen", "-n", 20)
    assert len(model.prompts) == 3 * 20
    assert verdicts(sections) == {
        "tabs": "earns its place",
        "idle": "inconclusive",
        "harmful": "hurts",
        "spare": "untested",
    }
    assert sections["tabs"]["without"] == {"passed": 0, "graded": 10, "na": 0}
    assert sum("RULE spare" in prompt for prompt in model.prompts if prompt.endswith("TASK idle")) == 10


def test_a_screen_finds_a_section_that_matters_to_tasks_that_do_not_name_it(ablate, model):
    model.reply = lambda prompt: "right" if "RULE spare" in prompt else "wrong"
    spare = ablate("--screen")["spare"]
    assert (spare["verdict"], spare["on"], spare["effect"]) == ("earns its place", "all tasks", 1)


def test_the_deal_of_a_screen_never_changes():
    assert "".join("x" if is_dealt("CLAUDE.md#tabs", "t1", trial) else "." for trial in range(1, 13)) == "x.x..x.xx..x"


@pytest.mark.parametrize("ab_run", ["before", "after", "never"])
def test_the_page_marks_the_users_own_file(cli, ablate, suite, tmp_path, ab_run):
    write_files(suite, {"CLAUDE.md": RULES.replace("tabs.", "tabs <b>.")})
    for step in ("before", "ablate", "after"):
        if step == "ablate":
            ablate()
        elif step == ab_run:
            cli("run", suite, "--out", tmp_path / "run")
    result = cli("report", tmp_path / "run", "--html", tmp_path / "page.html")
    assert ("cold" in result.stdout) == (ab_run != "never")
    assert "<pre># Tabs\nRULE tabs &lt;b&gt;.</pre>\n<p><b>earns its place</b>" in (tmp_path / "page.html").read_text(
        "utf-8"
    )


def test_the_page_of_an_ablation_charts_each_effect(cli, ablate, tmp_path):
    ablate()
    cli("report", tmp_path / "run", "--html", tmp_path / "page.html")
    assert "Against doing without it. tabs: +100.0, helps" in (tmp_path / "page.html").read_text("utf-8")


def test_an_ablation_that_stored_no_design_is_still_reported(cli, ablate, tmp_path):
    ablate()
    with Store.writing(tmp_path / "run") as store:
        store.put_about(replace(store.about(), notes={"kind": "ablation"}))
    assert "Of 3 sections, 1 earns its place, 1 hurts and 1 is inconclusive." in cli("report", tmp_path / "run").stdout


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
