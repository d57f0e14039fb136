import base64
import json
import subprocess
import sys

import logfire
import pytest
from pydantic_ai import Agent, BinaryContent
from pydantic_evals.online import wait_for_evaluations
from pydantic_evals.online_capability import OnlineEvaluation

import critlab
from critlab import Answer, Arm, Check, Experiment, Guard, Reflect, Rubric, StopRunError, Task, Usage
from critlab.integrations.evals import Meets
from critlab.integrations.logfire import instrument
from support.other_tools import evaluate
from support.scripted import Scripted, cut_off
from support.shop import Judging

pytestmark = pytest.mark.usefixtures("tracing_is_put_back")

RUBRIC = Rubric([Check("agrees", must="yes"), Check("calm", must_not=r"\w+!", feedback="Be calm.")], name="assent")
TASKS = [Task("a", "Answer a.", RUBRIC)]


def spans(capfire, prefix=""):
    finished = [s for s in capfire.exporter.exported_spans if s.attributes["logfire.span_type"] == "span"]
    return sorted((span for span in finished if span.name.startswith(prefix)), key=lambda span: span.start_time)


def events(capfire):
    return [each.log_record for each in capfire.log_exporter.get_finished_logs()]


def everything(capfire):
    return "".join(span.to_json() for span in spans(capfire)) + str(
        [(e.body, dict(e.attributes)) for e in events(capfire)]
    )


def replying(*replies):
    queue = list(replies)

    async def subject(request):
        if isinstance(reply := queue.pop(0), Exception):
            raise reply
        return reply

    return subject


def run(subject, folder, trials=1, **options):
    experiment = Experiment(TASKS, [Arm("task", subject)], trials, name="questions")
    return experiment.run_sync(folder, concurrency=1, **options)


def test_one_trace_reads_from_the_experiment_down_to_the_grade(capfire, tmp_path):
    instrument()
    run(Agent(Scripted("no", "yes"), name="writer", capabilities=[Reflect(RUBRIC)]), tmp_path)
    by_id = {span.context.span_id: span for span in spans(capfire)}

    def path(span):
        return [*(path(by_id[span.parent.span_id]) if span.parent else ()), span.attributes["logfire.msg"]]

    top = ["experiment questions", "evaluate task", "case: a"]
    assert [path(span) for span in spans(capfire, "grade")] == [
        [*top, "writer run", "round 1", "grade: fail (agrees)"],
        [*top, "writer run", "round 2", "grade: pass"],
        [*top, "grade: pass"],
    ]
    assert len({span.context.trace_id for span in by_id.values()}) == 1
    assert {event.attributes["gen_ai.evaluation.target"] for event in events(capfire)} == {"writer", "task"}


def test_a_critics_grade_is_a_span_under_its_attempt_with_an_event(capfire, tmp_path):
    task = Task("a", "Answer a.", critlab.Critic(Judging(), criteria=["It agrees."]))
    Experiment([task], [Arm("task", replying("yes"))], 1).run_sync(tmp_path)
    [attempt], [grade] = spans(capfire, "case"), spans(capfire, "grade")
    assert (grade.parent.span_id, grade.attributes["logfire.msg"]) == (attempt.context.span_id, "grade: pass")
    assert {event.attributes["gen_ai.evaluation.score.label"] for event in events(capfire)} == {"pass"}


def test_an_attempt_has_its_arm_outcome_checks_tokens_and_cost(capfire, tmp_path):
    run(replying(Answer("yes!", usage=Usage(12, 3), cost=0.25), "yes"), tmp_path, trials=2)
    priced, unpriced = (span.attributes for span in spans(capfire, "case"))
    expected = {"arm": "task", "task": "a", "trial": 1, "outcome": "fail", "input_tokens": 12, "cost": 0.25}
    assert {name: priced[f"critlab.{name}"] for name in expected} == expected
    assert json.loads(priced["critlab.checks"]) == {"agrees": True, "calm": False}
    assert "critlab.cost" not in unpriced


def test_concurrent_attempts_stay_under_their_own_arms_and_repairs_apart(capfire, tmp_path):
    arms = [Arm(name, replying(*["no"] * 6)) for name in ("cold", "warm")]
    Experiment(TASKS, arms, 3).run_sync(tmp_path, concurrency=6, repair=True)
    names = {span.context.span_id: span.attributes["name"] for span in spans(capfire, "evaluate")}
    assert sorted(names.values()) == ["cold", "cold (repairs)", "warm", "warm (repairs)"]
    cases = spans(capfire, "case")
    assert len(cases) == 12
    assert all(names[case.parent.span_id].startswith(case.attributes["critlab.arm"]) for case in cases)


def shape(value):
    """Down to an evaluator's arguments, which are its own."""
    if not isinstance(value, dict):
        return type(value)
    return {key: type(item) if key == "arguments" else shape(item) for key, item in value.items()}


def as_logfire_reads(span):
    kinds = json.loads(span.attributes["logfire.json_schema"])["properties"]
    return {
        name: json.loads(value) if kinds.get(name, {}).get("type") else value
        for name, value in span.attributes.items()
        if not name.startswith(("code.", "vcs.", "cicd.", "logfire.json_schema"))
    }


def test_the_spans_hold_what_pydantic_evals_emits_for_the_same_answers(capfire, tmp_path):
    evaluate({"a": ["yes!", "yes!"]}, Meets(RUBRIC), repeat=2)
    theirs = [min(spans(capfire, name), key=lambda s: s.attributes["logfire.msg"]) for name in ("evaluate ", "case")]
    capfire.exporter.clear()
    run(replying("yes!", "yes!"), tmp_path, trials=2)
    ours = [spans(capfire, name)[0] for name in ("evaluate ", "case")]

    differing = {}
    for mine, reference in zip(ours, theirs, strict=True):
        assert (mine.name, mine.instrumentation_scope.name) == (reference.name, reference.instrumentation_scope.name)
        got = as_logfire_reads(mine)
        differing |= {key: (got[key], value) for key, value in as_logfire_reads(reference).items() if got[key] != value}
    assert all(type(mine) is type(reference) for mine, reference in differing.values())
    summaries, assertions = differing.pop("logfire.experiment.metadata"), differing.pop("assertions")
    assert differing.keys() == {"task_duration", "attributes", "scores", "labels"}
    assert shape(assertions[0]) == shape(assertions[1])
    assert [{name: a["value"] for name, a in each.items()} for each in assertions] == [
        {"agrees": True, "calm": False}
    ] * 2
    assert summaries[0].keys() >= summaries[1].keys()
    assert summaries[0]["averages"].keys() == summaries[1]["averages"].keys()
    assert summaries[0]["averages"]["assertions"] == summaries[1]["averages"]["assertions"] == 0.5


@pytest.mark.anyio
@pytest.mark.parametrize("reply", ["yes!", cut_off("yes, and")], ids=["graded", "n/a"])
async def test_the_events_hold_what_online_evaluation_emits(reply, capfire, tmp_path):
    instrument()
    agent = Agent(Scripted(reply), name="task", capabilities=[OnlineEvaluation(evaluators=[Meets(RUBRIC)])])
    await agent.run("Answer a.")
    await wait_for_evaluations()
    theirs = events(capfire)
    capfire.log_exporter.clear()
    await Experiment(TASKS, [Arm("task", Agent(Scripted(reply)))], 1).run(tmp_path)
    ours = events(capfire)

    assert len(ours) == len(theirs)
    mine, reference = (next((e for e in each if "calm" in e.body), each[0]) for each in (ours, theirs))
    assert (mine.event_name, mine.severity_number) == (reference.event_name, reference.severity_number)
    same = {key for key, value in reference.attributes.items() if mine.attributes.get(key) == value}
    score = {"gen_ai.evaluation.name", "gen_ai.evaluation.score.value", "gen_ai.evaluation.score.label"}
    assert same >= {"gen_ai.evaluation.target", *(score if reply == "yes!" else ())}
    optional = (
        "gen_ai.agent.",
        "gen_ai.conversation.",
        *(() if reply == "yes!" else ("gen_ai.evaluation.explanation",)),
    )
    assert {key for key in reference.attributes if not key.startswith(optional)} <= mine.attributes.keys()
    assert mine.span_id == spans(capfire, "grade")[0].context.span_id


def test_an_na_is_an_error_in_the_trace_and_in_no_rate(capfire, tmp_path):
    run(replying("yes", RuntimeError("down")), tmp_path, trials=2)
    crashed, [arm] = spans(capfire, "case")[1], spans(capfire, "evaluate")
    assert (crashed.status.is_ok, crashed.attributes["assertions"], crashed.attributes["scores"]) == (False, "{}", "{}")
    assert [arm.attributes[key] for key in ("assertion_pass_rate", "critlab.graded", "critlab.na")] == [1, 1, 1]
    assert events(capfire)[-1].attributes["error.type"] == "error"
    assert "gen_ai.evaluation.score.value" not in events(capfire)[-1].attributes


def test_a_stopped_run_ends_its_spans_and_leaks_no_key(capfire, tmp_path, monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", "dummy-0123456789")
    replies = "yes dummy-0123456789", RuntimeError("bad dummy-0123456789"), StopRunError("bad dummy-0123456789")
    with pytest.raises(StopRunError):
        run(replying(*replies), tmp_path, trials=3)
    assert [len(spans(capfire, name)) for name in ("experiment", "evaluate", "case")] == [1, 1, 3]
    assert "[redacted]" in everything(capfire)
    assert "0123456789" not in everything(capfire)


@pytest.mark.parametrize("switch", [instrument, logfire.instrument_pydantic_ai])
@pytest.mark.parametrize("content", [True, False])
def test_content_can_be_turned_off(switch, content, capfire, tmp_path):
    switch(include_content=content)
    model = Scripted("zebra!", "yes zebra!", RuntimeError("giraffe"))
    run(Agent(model, capabilities=[Reflect(RUBRIC, max_drafts=2)]), tmp_path, trials=2)
    assert [word in everything(capfire) for word in ("Answer a.", "zebra", "giraffe")] == [content] * 3
    assert "calm" in everything(capfire)


def test_images_stay_out_of_spans(capfire):
    instrument()
    image = BinaryContent(bytes(range(256)) * 8, media_type="image/png")
    Agent(Scripted("yes"), capabilities=[Guard(RUBRIC)]).run_sync(["Read this.", image])
    assert "Read this." in everything(capfire)
    assert base64.b64encode(image.data).decode()[:40] not in everything(capfire)
    assert spans(capfire, "grade")[0].parent.span_id == spans(capfire, "invoke_agent")[0].context.span_id


def test_an_agent_that_is_not_traced_leaves_no_stray_grade(capfire):
    Agent(Scripted("yes"), capabilities=[critlab.Guard(RUBRIC)]).run_sync("Well?")
    assert not spans(capfire)


def test_untraced_grading_and_running_import_no_tracing_library(tmp_path):
    code = """
import sys, critlab
async def subject(request): return "yes"
tasks = [critlab.Task("a", "Well?", critlab.Rubric(must="yes"))]
critlab.Experiment(tasks, [critlab.Arm("one", subject)]).run_sync(sys.argv[1])
assert not {"logfire", "opentelemetry"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
