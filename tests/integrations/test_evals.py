import json
import subprocess
import sys

import jsonschema
import pytest
import yaml
from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_evals import Case, Dataset
from pydantic_evals.online import OnlineEvalConfig, OnlineEvaluator, wait_for_evaluations
from pydantic_evals.online_capability import OnlineEvaluation

from critlab import Check, CheckResult, InputError, Rubric, Verdict, local_model
from critlab.integrations.evals import EVALUATOR_TYPES, Abstains, CriticApproves, Meets, Outcomes, ReadsExactly
from support.other_tools import evaluate
from support.scripted import Scripted, cut_off, findings


def values(results):
    return {name: result.value for name, result in results.items()}


def only_case(output, *evaluators):
    return evaluate({"one": output}, *evaluators).cases[0]


def test_it_is_reachable_after_a_plain_import():
    code = "import critlab; critlab.integrations.evals.Meets('briefing'); critlab.integrations.import_run"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_each_check_is_an_assertion_with_its_reason(rubric):
    case = only_case("well,\nyes!!", Meets(rubric))
    assert values(case.assertions) == {"agrees": True, "calm": False}
    assert case.assertions["calm"].reason == "Don't shout. (line 2: '!!')"
    assert case.assertions["calm"].evaluator_version == "2"


def test_the_label_averages_to_the_pass_rate_which_the_assertions_overstate(rubric):
    averages = evaluate({"a": "yes", "b": "yes!"}, Meets(rubric)).averages()
    assert (averages.assertions, averages.labels["Meets"]["pass"]) == (0.75, 0.5)


def test_an_evaluation_name_keeps_two_rubrics_apart():
    case = only_case("a", Meets({"must": "a"}, evaluation_name="first"), Meets({"must": "b"}, evaluation_name="second"))
    assert values(case.assertions) == {"first.must-1": True, "second.must-1": False}
    assert values(case.labels) == {"first": "pass", "second": "fail"}


@pytest.mark.parametrize(("output", "reason"), [("", "empty"), (None, "empty"), ("boom", "grader_error")])
def test_an_na_is_an_evaluator_failure_with_no_assertion(output, reason):
    report = evaluate({"one": output}, Meets(Rubric([Check("breaks", function=lambda text: 1 / 0)])))
    assert report.cases[0].assertions == {}
    assert f"({reason})" in report.cases[0].evaluator_failures[0].error_message
    with pytest.raises(AssertionError):
        report.assert_passed(require_assertions=False)


def test_an_agents_result_that_was_cut_off_is_na(rubric):
    case = only_case(Agent(Scripted(cut_off("yes, and"))).run_sync("Go."), Meets(rubric))
    assert "(truncated)" in case.evaluator_failures[0].error_message


def test_a_structured_output_is_graded_as_json():
    class City(BaseModel):
        name: str

    assert values(only_case(City(name="Lima"), Meets({"must": '"name":"Lima"'})).assertions) == {"must-1": True}


@pytest.mark.parametrize(
    "verdict", [Verdict("fail"), Verdict("pass", checks=(CheckResult("optional", False),))], ids=["bare", "weighed"]
)
def test_the_assertions_follow_the_outcome_of_a_judge_whose_checks_dont(verdict):
    class Own:
        def grade(self, text):
            return verdict

    assert values(only_case("text", Meets(Own())).assertions) == {"passes": verdict.outcome == "pass"}


@pytest.mark.parametrize("make", [lambda: Meets(3), lambda: Meets("no-such-rubric"), lambda: Abstains("NOT_FOUND")])
def test_a_bad_argument_is_refused_at_once(make):
    with pytest.raises(InputError):
        make()


def test_abstention_can_be_required_or_forbidden():
    evaluators = Abstains(sentinels=["NOT_FOUND"]), Abstains(False, sentinels=["NOT_FOUND"])
    assert values(only_case("NOT_FOUND", *evaluators).assertions) == {"abstains": True, "answers": False}
    assert values(only_case("It is 42.", *evaluators).assertions) == {"abstains": False, "answers": True}


def test_an_exact_read_tells_a_decline_from_a_silent_error():
    cases = [Case(name=text, inputs=text, expected_output="a3f9") for text in ("a3f9", "a5f9", "ILEGIVEL")]
    dataset = Dataset(name="reads", cases=cases, evaluators=[ReadsExactly()])
    report = dataset.evaluate_sync(lambda text: text, progress=False)
    assert [case.labels["ReadsExactly"].value for case in report.cases] == ["pass", "silent_wrong", "abstained"]


def test_a_critic_gives_an_assertion_for_each_criterion_and_sees_the_input():
    model = Scripted(findings(("Go away", False, "Be kind.")))
    case = only_case("Go away.", CriticApproves({"polite": "It is polite."}, model))
    assert values(case.assertions) == {"polite": False}
    assert "Be kind." in case.assertions["polite"].reason
    assert "Answer one." in model.prompt(0)


def test_an_unreadable_critic_is_an_evaluator_failure():
    case = only_case("Go away.", CriticApproves(["It is polite."], Scripted("hm", "hm")))
    assert not case.assertions
    assert "grader_error" in case.evaluator_failures[0].error_message


def test_outcomes_counts_what_the_averages_leave_out(rubric):
    answers = {"a": "yes", "b": "no", "c": "", "d": RuntimeError("down"), "e": TimeoutError()}
    report = evaluate(answers, Meets(rubric), report_evaluators=[Outcomes()])
    [table] = report.analyses
    assert dict(table.rows) == {"pass": 1, "fail": 1, "n/a (empty)": 1, "n/a (error)": 1, "n/a (timeout)": 1}
    assert "from 20.0% to 80.0%" in table.description


DATASET = """
name: reads
cases:
  - {name: one, inputs: a3f9, expected_output: a3f9, evaluators: [ReadsExactly, {Abstains: false}]}
evaluators:
  - Meets: briefing
  - Meets: {rubric: {must: '^a'}, evaluation_name: inline}
report_evaluators: [Outcomes]
"""
TYPES = {"custom_evaluator_types": EVALUATOR_TYPES, "custom_report_evaluator_types": [Outcomes]}


def test_evaluators_load_from_yaml():
    report = Dataset[str, str, None].from_text(DATASET, **TYPES).evaluate_sync(lambda text: text, progress=False)
    labels = {"ReadsExactly": "pass", "Abstains": "pass", "Meets": "fail", "inline": "pass"}
    assert values(report.cases[0].labels) == labels


def test_a_dataset_is_saved_with_its_rubric_and_fits_its_schema(rubric, tmp_path):
    critic = CriticApproves(["It is polite."], local_model("local:tiny"))
    evaluators = [Meets(rubric), Meets("briefing"), Abstains(False), ReadsExactly("a", ["b"]), critic]
    path, kind = tmp_path / "cases.yaml", Dataset[str, str, None]
    kind(name="saved", cases=[Case(inputs="x")], evaluators=evaluators).to_file(path, **TYPES)
    loaded = kind.from_file(path, **TYPES).evaluators
    assert [each.as_spec().model_dump_json() for each in loaded] == [e.as_spec().model_dump_json() for e in evaluators]
    assert values(only_case("yes!", loaded[0]).assertions) == {"agrees": True, "calm": False}
    jsonschema.validate(yaml.safe_load(path.read_text()), json.loads((tmp_path / "cases_schema.json").read_text()))


@pytest.mark.anyio
async def test_a_live_agent_is_graded_online_and_its_crash_stays_in_view(rubric):
    seen = []

    def sink(results, failures, context):
        seen.append({result.name: result.value for result in results} or failures[0].error_message)

    evaluator = OnlineEvaluator(evaluator=Meets(rubric), run_on_errors=True)
    online = OnlineEvaluation(evaluators=[evaluator], config=OnlineEvalConfig(default_sink=sink))
    agent = Agent(Scripted("yes!", RuntimeError("yes, it broke")), capabilities=[online])
    assert (await agent.run("Well?")).output == "yes!"
    await wait_for_evaluations()
    with pytest.raises(RuntimeError):
        await agent.run("Well?")
    await wait_for_evaluations()
    assert seen[0] == {"agrees": True, "calm": False, "Meets": "fail"}
    assert "could not be graded (error)" in seen[1]
