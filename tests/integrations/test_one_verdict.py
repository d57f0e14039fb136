"""One rubric gives one verdict, wherever it is used."""

import json
import math

import pytest
from pydantic_ai import Agent
from pydantic_evals import Case, Dataset

import critlab
from critlab.integrations.evals import Meets
from critlab.integrations.inspect import meets
from support.lore_bench import web_answers, web_tasks
from support.other_tools import inspect_eval
from support.scripted import Scripted

pytest_plugins = ["pytester"]


def brief(verdict):
    return verdict.outcome, [check.id for check in verdict.failed_checks]


def through_guard(cases):
    verdicts = {}
    for name, (rubric, text) in cases.items():
        try:
            Agent(Scripted(text), capabilities=[critlab.Guard(rubric)]).run_sync("Answer.")
            verdicts[name] = ("pass", [])
        except (critlab.RejectedError, critlab.UngradedError) as error:
            verdicts[name] = brief(error.verdict)
    return verdicts


def through_pydantic_evals(cases):
    listed = [Case(name=name, inputs=text, evaluators=[Meets(rubric)]) for name, (rubric, text) in cases.items()]
    report = Dataset(name="web", cases=listed).evaluate_sync(lambda text: text, progress=False)
    return {
        case.name: (
            "n/a" if case.evaluator_failures else "pass" if all(a.value for a in case.assertions.values()) else "fail",
            [name for name, assertion in case.assertions.items() if not assertion.value],
        )
        for case in report.cases
    }


def through_pytest(cases, pytester):
    data = [pytest.param(rubric.to_dict(), text, id=name) for name, (rubric, text) in cases.items()]
    pytester.makefile(".json", cases=json.dumps({case.id: case.values for case in data}))
    pytester.makepyfile(
        """
        import json, pathlib, pytest
        from critlab.integrations.pytest import assert_meets

        CASES = json.loads(pathlib.Path("cases.json").read_text())

        @pytest.mark.parametrize("name", CASES)
        def test(name):
            assert_meets(CASES[name][1], CASES[name][0])
        """
    )
    stats = pytester.inline_run("--tb=line").getcall("pytest_terminal_summary").terminalreporter.stats
    return {
        report.nodeid.partition("[")[2][:-1]: (
            outcome,
            report.longrepr.reprcrash.message.splitlines()[0].split(": ")[-1].split(", ") if outcome == "fail" else [],
        )
        for category, outcome in {"passed": "pass", "failed": "fail", "error": "n/a"}.items()
        for report in stats.get(category, ())
    }


def through_inspect(cases, folder):
    metadata = {name: {"rubric": rubric.to_dict()} for name, (rubric, _) in cases.items()}
    log = inspect_eval({name: text for name, (_, text) in cases.items()}, meets(), folder, metadata=metadata)
    scores = {sample.id: sample.scores["meets"] for sample in log.samples}
    return {
        name: (
            {"C": "pass", "I": "fail"}.get(score.value) or (math.isnan(score.value) and "n/a"),
            [check["id"] for check in score.metadata["critlab_verdict"]["checks"] if not check["passed"]],
        )
        for name, score in scores.items()
    }


def assert_all_five_agree(cases, pytester):
    direct = {name: brief(rubric.grade(text)) for name, (rubric, text) in cases.items()}
    assert through_guard(cases) == direct
    assert through_pydantic_evals(cases) == direct
    assert through_pytest(cases, pytester) == direct
    assert through_inspect(cases, pytester.path / "logs") == direct
    return {name: outcome for name, (outcome, _) in direct.items()}


def test_the_72_web_answers_get_their_published_verdicts_all_five_ways(reference_data, pytester):
    tasks = web_tasks(reference_data)
    answers = {f"{task}-{arm}-{raw['trial']}": (task, raw) for task, arm, raw in web_answers(reference_data)}
    cases = {name: (tasks[task][0], raw["text"]) for name, (task, raw) in answers.items()}
    assert len(cases) == 72
    assert assert_all_five_agree(cases, pytester) == {name: raw["verdict"] for name, (_, raw) in answers.items()}


def test_a_pass_a_fail_and_an_na_are_the_same_all_five_ways(rubric, pytester):
    cases = {"good": (rubric, "yes"), "bad": (rubric, "no!"), "blank": (rubric, " \n")}
    assert assert_all_five_agree(cases, pytester) == {"good": "pass", "bad": "fail", "blank": "n/a"}
