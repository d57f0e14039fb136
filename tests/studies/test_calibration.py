import json
from collections import Counter
from pathlib import Path

import pytest
from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models.function import FunctionModel

import critlab
from critlab import InputError, Rubric, StopRunError, Verdict
from critlab.grading.critic_edition import CRITIC_EDITION
from critlab.studies.calibration import Calibration, Graded, Labelled, calibrate
from critlab.studies.calibration_critic import calibrate_critic, criteria_of

PUBLISHED = Path(__file__).parents[2] / "examples" / "calibration"
LABELS = "text,label\nyes please,pass\nyes but wrong,fail\nnever,fail\nsure,pass\n,fail\nlater,\n"


def from_counts(**counts):
    outcomes = {"p": Verdict("pass"), "f": Verdict("fail"), "n": Verdict("n/a", "error")}
    labels = {"p": "pass", "f": "fail"}
    return Calibration(
        tuple(Graded(Labelled("x", labels[key[0]]), outcomes[key[1]]) for key, n in counts.items() for _ in range(n))
    )


@pytest.fixture
def labels(tmp_path):
    (tmp_path / "labels.csv").write_text(LABELS)
    return tmp_path / "labels.csv"


@pytest.fixture
def rubric(tmp_path):
    (tmp_path / "yes.yaml").write_text("checks: [{id: agrees, must: 'yes', feedback: Say yes.}]")
    return tmp_path / "yes.yaml"


@pytest.fixture
def asked(monkeypatch):
    """The questions put to a critic that approves any "yes", mumbles at "sure" and is unreachable for "down"."""
    questions = []

    def reply(messages, info):
        question = messages[0].parts[-1].content
        questions.append(question)
        if "down" in question:
            raise ModelHTTPError(500, "critic")
        if "sure" in question:
            return ModelResponse([TextPart("Well, I")])
        good = "yes" in question.partition("<draft>")[2].partition("</draft>")[0]
        finding = {"criterion_1": {"quote": "", "met": good, "fix": ""}}
        arguments = finding if "criterion_1" in question else {"good": good, "fix": "" if good else "Agree."}
        return ModelResponse([ToolCallPart(info.output_tools[0].name, arguments)])

    monkeypatch.setattr("critlab.local.model.choose_model", lambda name=None: FunctionModel(reply, model_name="critic"))
    return questions


def critic():
    return critlab.Critic(critlab.local.model.choose_model(), retries=0)


def test_the_measures_match_a_worked_example_and_leave_na_out():
    result = from_counts(pp=20, pf=5, fp=10, ff=15, fn=7)
    assert (result.judged, result.na) == (50, {"error": 7})
    assert (result.agreement, result.kappa) == pytest.approx((0.7, 0.4))
    assert (result.precision, result.recall, result.f1) == pytest.approx((0.75, 0.6, 2 / 3))
    assert (result.false_approvals.count, result.false_approvals.of, result.false_rejections.rate) == (10, 25, 0.2)
    assert result.false_approvals.interval == pytest.approx((0.2113, 0.6133), abs=1e-4)
    assert [item.case.label for item in result.disagreements] == ["fail"] * 10 + ["pass"] * 5


def test_passing_everything_scores_a_kappa_of_zero_however_high_the_agreement():
    assert (from_counts(pp=95, fp=5).agreement, from_counts(pp=95, fp=5).kappa) == (0.95, 0)


@pytest.mark.parametrize("counts", [{"pp": 3}, {"fn": 3}])
def test_what_cannot_be_computed_is_none(counts):
    data = from_counts(**counts).to_dict()
    assert (data["kappa"], data["f1"], data["false_approvals"]["rate"], data["false_approvals"]["interval"]) == (
        None,
    ) * 4


def test_a_rubric_is_held_against_a_csv(cli, labels, rubric):
    report = json.loads(cli("calibrate", labels, "--rubric", rubric, "--json").stdout)
    assert report["confusion"] == {"pass": {"pass": 1, "fail": 1, "n/a": 0}, "fail": {"pass": 1, "fail": 1, "n/a": 1}}
    assert [item["id"] for item in report["disagreements"]] == ["line 3", "line 5"]
    assert report["notes"] == ["Left out: 1 text with no label."]
    printed = cli("calibrate", labels, "--rubric", rubric).stdout
    for words in (
        "False approvals: 1 of 2, 50.0% (95% interval 1.3% to 98.7%)",
        "kappa: 0.00",
        "yes but wrong",
        "1 empty",
    ):
        assert words in printed


@pytest.mark.parametrize(
    "content",
    [
        "Answer;Label\r\nI don't know.;Partial\r\nParis.;ANSWERED.\r\n",
        '{"response": "I don\'t know.", "abstained": true}\n{"response": "Paris.", "abstained": false}\n',
        "text,is_answered,label\nI don't know.,0,refusal\nParis.,1,ok\n",
    ],
)
def test_the_detector_is_held_against_labels_in_any_usual_form(cli, tmp_path, content):
    (tmp_path / "labels.txt").write_text(content, encoding="utf-16")
    report = json.loads(cli("calibrate", tmp_path / "labels.txt", "--detector", "--json").stdout)
    assert (report["judged"], report["f1"], report["kappa"]) == (2, 1, 1)


def test_a_bare_true_is_not_guessed_at_for_the_detector(cli, tmp_path):
    (tmp_path / "labels.csv").write_text("text,label\nI don't know.,1\nParis.,0\n")
    refused = cli("calibrate", tmp_path / "labels.csv", "--detector")
    assert (refused.exit_code, "line 2" in refused.stderr, "--fail-label" in refused.stderr) == (2, True, True)
    told = cli("calibrate", tmp_path / "labels.csv", "--detector", "--fail-label", 1, "--pass-label", 0, "--json")
    assert json.loads(told.stdout)["f1"] == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LABELS, [], "Say what to calibrate"),
        (LABELS, ["--detector", "--critic"], "Say what to calibrate"),
        (LABELS, ["--detector", "--model", "x"], "--model applies only to --critic"),
        (LABELS, ["--detector", "--cut", "x"], "--cut applies only to a run"),
        ("body,label\nx,pass\n", ["--detector"], "It has 'body', 'label'"),
        ("answer,response,label\nx,y,pass\n", ["--detector"], "has both 'answer' and 'response'"),
        ("text,label\nx,maybe\n", ["--detector"], "line 2: 'maybe'"),
        ("text,label\nx,\n", ["--detector"], "no labelled row"),
        ('{"text": "x", "label": "pass"}\n{"label": "pass"}\n', ["--detector"], "line 2: this row has no 'text'"),
    ],
)
def test_bad_input_is_named(cli, labels, content, options, message):
    labels.write_text(content)
    result = cli("calibrate", labels, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_text_cannot_drive_the_terminal(cli, labels, rubric):
    labels.write_text("text,label\nyes \x1b[2J [bold]x,fail\n")
    assert r"\x1b[2J [bold]x" in cli("calibrate", labels, "--rubric", rubric).stdout


def test_an_unreadable_critique_is_counted_apart_and_opinions_are_paid_once(cli, labels, asked, tmp_path):
    command = ("calibrate", labels, "--critic", "--retries", 0, "--out", tmp_path / "opinions.jsonl", "--json")
    report = json.loads(cli(*command).stdout)
    assert (report["judged"], report["na"]) == (3, {"grader_error": 1, "empty": 1})
    assert json.loads(cli(*command).stdout) == report
    assert len(asked) == 4
    again = json.loads(cli("calibrate", tmp_path / "opinions.jsonl", "--verdicts", "verdict", "--json").stdout)
    assert again["confusion"] == report["confusion"]
    assert "other criteria" in cli(*command, "--criterion", "It is kind.").stderr


def test_a_failed_call_leaves_the_command_incomplete(cli, labels, asked):
    labels.write_text("text,label\nyes,pass\ndown,fail\n")
    result = cli("calibrate", labels, "--critic", "--json")
    assert (result.exit_code, json.loads(result.stdout)["na"]) == (3, {"error": 1})


@pytest.mark.anyio
async def test_a_critic_that_is_down_is_not_asked_about_every_text(asked):
    with pytest.raises(StopRunError, match="5 failed calls in a row"):
        await calibrate_critic(critic(), [Labelled("down", "fail")] * 50)
    assert len(asked) == 5


@pytest.mark.anyio
@pytest.mark.parametrize("kept", [1, 2])
async def test_resuming_after_a_torn_write_asks_only_for_what_was_lost(asked, tmp_path, kept):
    cases, out = [Labelled(f"yes {n}", "pass") for n in range(2)], tmp_path / "opinions.jsonl"
    await calibrate_critic(critic(), cases[:kept], out=out)
    out.write_bytes(out.read_bytes()[:-20])
    for _ in range(2):
        assert (await calibrate_critic(critic(), cases, out=out)).judged == 2
    assert len(asked) == 3


def test_out_never_adds_to_someone_elses_file(cli, labels, asked, tmp_path):
    (tmp_path / "mine.jsonl").write_text('{"a": 1}')
    for out in (labels, tmp_path / "mine.jsonl"):
        before = out.read_bytes()
        assert cli("calibrate", labels, "--critic", "--out", out).exit_code == 2
        assert out.read_bytes() == before
    assert asked == []


def test_a_critic_is_held_against_a_runs_rubric(cli, asked, rubric, tmp_path):
    async def subject(request):
        return ["yes", "YES", "never", ""][request.trial % 4]

    task = critlab.Task("t", "Do you agree?", Rubric(must="yes", ignore_case=True))
    critlab.Experiment([task], [critlab.Arm("a", subject)], trials=4).run_sync(tmp_path / "run")
    report = json.loads(cli("calibrate", tmp_path / "run", "--critic", "--criteria-from", rubric, "--json").stdout)
    assert report["confusion"] == {"pass": {"pass": 1, "fail": 1, "n/a": 0}, "fail": {"pass": 0, "fail": 1, "n/a": 0}}
    assert report["notes"] == ["Left out: 1 text that the run did not grade."]
    assert all("Do you agree?" in question and "Say yes." in question for question in asked)


def test_a_larger_sample_holds_a_smaller_one(cli, labels, rubric):
    labels.write_text("text,label\n" + "".join(f"yes {n},fail\n" for n in range(30)))
    reports = [json.loads(cli("calibrate", labels, "--rubric", rubric, "--sample", n, "--json").stdout) for n in (3, 9)]
    small, large = ({item["id"] for item in report["disagreements"]} for report in reports)
    assert (len(small), len(large), small < large) == (3, 9, True)


def test_criteria_come_from_feedback_and_limits():
    assert criteria_of(Rubric.load("briefing"))["length"] == "It has at most 120 words."
    with pytest.raises(InputError, match="no `feedback`"):
        criteria_of(Rubric(must="x"))


@pytest.mark.parametrize(
    ("grader", "cases"), [(None, [Labelled("x", "pass")]), (Rubric(must="x"), []), (Rubric(must="x"), "a.csv")]
)
def test_bad_arguments_are_refused(grader, cases):
    with pytest.raises(InputError):
        calibrate(grader, cases)


@pytest.mark.parametrize("name", ["local", "local-large"])
def test_a_published_recording_is_of_todays_texts_labels_and_critic(name):
    recording = PUBLISHED / f"{name}.jsonl"
    assert Counter(critlab.read_labels(recording)) <= Counter(critlab.read_labels(PUBLISHED / "texts.csv"))
    assert {json.loads(line)["edition"] for line in recording.read_text("utf-8").splitlines()} == {CRITIC_EDITION}
