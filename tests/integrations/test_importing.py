import json

import pytest
from pydantic_ai import Agent
from pydantic_evals.evaluators import Contains

from critlab import InputError, Run
from critlab.integrations import import_run
from critlab.integrations.evals import Meets
from support.other_tools import evaluate, save
from support.scripted import Scripted, cut_off

DOWN = RuntimeError("provider down")


def outcomes(run, cut=None):
    return {
        (a.task, a.arm, a.trial): None if a.verdict is None else a.verdict.reason or "pass" for a in run.attempts(cut)
    }


def report_of(cli, *arguments):
    result = cli(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def counts(report):
    return {name: (arm["passed"], arm["graded"], arm["na"]) for name, arm in report["arms"].items()}


@pytest.fixture
def reports(tmp_path):
    """The old system crashes on the hard cases, which flatters its average past the new one's."""
    easy, hard = [f"easy-{n}" for n in range(8)], [f"hard-{n}" for n in range(4)]
    old = dict.fromkeys(easy, "yes") | {easy[0]: "no"} | dict.fromkeys(hard, DOWN)
    new = dict.fromkeys(easy, "yes") | dict.fromkeys(hard, "no") | {hard[0]: "yes"}
    made = [evaluate(answers, Contains("yes"), repeat=3) for answers in (old, new)]
    assert [report.averages().assertions for report in made] == [0.875, 0.75]
    return save(made[0], tmp_path / "old.json"), save(made[1], tmp_path / "new.json")


def test_two_reports_with_crashes_in_one_compare_on_the_tasks_that_both_answered(reports, cli, tmp_path):
    report = report_of(cli, "import", *reports, "--out", tmp_path / "run")
    assert counts(report) == {"old": (21, 24, 12), "new": (27, 36, 0)}
    assert report["arms"]["old"]["reasons"] == {"unmet": 3, "error": 12}
    [comparison] = report["comparisons"]
    assert (comparison["difference"], comparison["conclusion"]) == (pytest.approx(1 / 8), "inconclusive")


def test_reports_imported_apart_compare_and_regrade_the_same(reports, cli, tmp_path):
    runs = [tmp_path / "before", tmp_path / "after"]
    for path, run in zip(reports, runs, strict=True):
        cli("import", path, "--out", run)
    report = report_of(cli, "report", *runs)
    assert list(counts(report).values()) == [(21, 24, 12), (27, 36, 0)]
    assert report["comparisons"][0]["difference"] == pytest.approx(1 / 8)

    (tmp_path / "dissent.yaml").write_text("must: 'no'")
    for run in runs:
        assert cli("regrade", run, "--rubric", tmp_path / "dissent.yaml", "--name", "dissent").exit_code == 0
    assert list(counts(report_of(cli, "report", *runs)).values()) == [(3, 24, 12), (9, 36, 0)]


def test_report_objects_import_with_their_trials_and_their_own_names(rubric, tmp_path):
    cold = evaluate({"a": ["yes", TimeoutError(), ""]}, Meets(rubric), name="cold", repeat=3)
    warm = evaluate({"a": "yes!"}, Meets(rubric), name="warm")
    run = import_run([cold, warm], tmp_path / "run")
    assert outcomes(run) == {
        ("a", "cold", 1): "pass",
        ("a", "cold", 2): "timeout",
        ("a", "cold", 3): "empty",
        ("a", "warm", 1): "unmet",
    }
    assert (run.about.name, run.about.baseline) == ("questions", "cold")


@pytest.mark.parametrize("saved", [False, True])
def test_an_agents_result_keeps_its_text_and_its_ending(saved, tmp_path):
    agent = Agent(Scripted("yes", cut_off("yes, and")))
    report = evaluate({"whole": agent.run_sync("?"), "cut": agent.run_sync("?")})
    run = import_run(save(report, tmp_path / "r.json") if saved else report, tmp_path / "run", rubric={"must": "^yes"})
    assert outcomes(run) == {("whole", "task", 1): "pass", ("cut", "task", 1): "truncated"}


def test_a_broken_evaluator_is_na_until_the_answer_is_regraded(tmp_path):
    def broken(ctx):
        raise ValueError("judge down")

    run = import_run(evaluate({"a": "yes"}, Contains("yes"), broken), tmp_path / "run", rubric={"must": "yes"})
    assert [*outcomes(run, "recorded").values(), *outcomes(run, "critlab").values()] == ["grader_error", "pass"]


def test_a_report_with_only_scores_is_ungraded_until_one_is_chosen(tmp_path):
    def length(ctx):
        return len(ctx.output) / 10

    report = evaluate({"a": "yes", "b": "yes yes"}, length)
    run = import_run(report, tmp_path / "ungraded")
    assert set(outcomes(run).values()) == {None}
    assert "--score" in run.about.warnings[0]
    run = import_run(report, tmp_path / "run", score="length", pass_at=0.5)
    assert list(outcomes(run).values()) == ["unmet", "pass"]


def test_sources_that_share_an_arm_are_further_trials(tmp_path):
    made = [evaluate({"a": text}, Contains("yes")) for text in ("yes", "no")]
    run = import_run(made, tmp_path / "run", arms=["same", "same"])
    assert outcomes(run) == {("a", "same", 1): "pass", ("a", "same", 2): "unmet"}


def test_numbered_tasks_in_another_order_are_never_paired_by_number(tmp_path):
    first = evaluate({"1": "yes", "2": "no"}, Contains("yes"), name="x", prompts={"1": "Easy?", "2": "Hard?"})
    second = evaluate({"1": "no", "2": "yes"}, Contains("yes"), name="y", prompts={"1": "Hard?", "2": "Easy?"})
    with pytest.raises(InputError, match="--pair-by prompt"):
        import_run([first, second], tmp_path / "run")
    run = import_run([first, second], tmp_path / "run", pair_by="prompt")
    assert run.grid()["x"] == run.grid()["y"]


def test_named_tasks_pair_across_wordings_with_a_warning(tmp_path):
    made = [evaluate({"a": "yes"}, Contains("yes"), name=p, prompts={"a": p}) for p in ("Terse?", "Polite?")]
    run = import_run(made, tmp_path / "run")
    assert run.compare("Polite?").tasks == 1
    assert "prompts differ" in run.about.warnings[0]


@pytest.fixture
def table(tmp_path):
    def write(text, name="answers.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


CLEAN = "task,arm,answer,passed,error,cost\na,x,yes,true,,0.5\na,y,no,false,,1.5\nb,x,,false,Timeout,\nb,y,sí,true,,2\n"
EXPECTED = {("a", "x", 1): "pass", ("a", "y", 1): "unmet", ("b", "x", 1): "timeout", ("b", "y", 1): "pass"}
AS_SAVED = {
    "clean": (CLEAN, "utf-8"),
    "spreadsheet": (CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n").replace("true", "TRUE"), "cp1252"),
    "titled": ("Results for May\n\n" + CLEAN.replace("task,arm,answer", "Task ID,ARM,Response") + ",,,,,\n", "utf-16"),
    "hand-edited": (CLEAN.replace("b,y", "b,Y.").replace(",2\n", ",２\n") + "Total,,,,,4\n", "utf-8"),
    "by model": (CLEAN.replace("arm", "model").replace("true", "1").replace("false", "0"), "utf-8-sig"),
    "scored": (CLEAN.replace("passed", "score").replace("true", "1.0").replace("false", "0.0"), "utf-8"),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_reads_the_same_however_it_was_saved(form, table, tmp_path):
    text, encoding = AS_SAVED[form]
    run = import_run(table(text, encoding=encoding), tmp_path / "run")
    assert outcomes(run) == EXPECTED
    assert run.frame()["cost"].sum() == 4


def test_json_lines_may_hold_structured_answers_and_count_trials_from_zero(table, tmp_path):
    rows = [{"id": 7, "trial": 0, "output": {"city": "Lima"}}, {"id": 7, "trial": 1, "output": None, "error": False}]
    path = table("\n".join(map(json.dumps, rows)), "mine.jsonl")
    run = import_run(path, tmp_path / "run", rubric={"must": '"city":"Lima"'})
    assert outcomes(run) == {("7", "mine", 1): "pass", ("7", "mine", 2): "empty"}


def test_two_tables_with_no_ids_pair_by_their_prompts(table, cli, tmp_path):
    paths = table("prompt,answer\nA?,no\nB?,no\n", "old.csv"), table("prompt,answer\nB?,yes\nA?,no\n", "new.csv")
    rubric = table("must: 'yes'", "assent.yaml")
    report = report_of(cli, "import", *paths, "--rubric", rubric, "--out", tmp_path / "run")
    assert report["comparisons"][0]["difference"] == 0.5


def test_a_suite_grades_each_task_with_its_own_rubric(table, cli, tmp_path):
    tasks = [{"id": id, "prompt": "?", "rubric": {"must": id, "examples": {"good": id, "bad": "z"}}} for id in "ab"]
    suite = table(json.dumps({"arms": {"one": {}}, "tasks": tasks}), "suite.yaml")
    report = report_of(cli, "import", table("id,answer\na,a\nb,a\n"), "--suite", suite, "--out", tmp_path / "run")
    assert counts(report) == {"answers": (1, 2, 0)}


def test_columns_can_be_placed_by_hand_and_the_rest_are_listed(table, cli, tmp_path):
    path = table("Ticket,Bot said,Mood\nT1,yes,calm\n")
    result = cli("import", path, "--column", "answer=bot said", "--column", "task=Ticket", "--out", tmp_path / "run")
    assert "Not placed: Mood" in " ".join(result.stdout.split())
    assert next(Run.open(tmp_path / "run").attempts()).answer.text == "yes"


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("Ticket,Bot said\nT1,yes\n", [], "It has 'Ticket', 'Bot said'"),
        ("Ticket,answer\nT1,yes\n", [], "--column task=NAME"),
        ("question,answer,output\n2+2,4,5\n", [], "--column answer=output"),
        ("id,answer\na,yes\n,no\n", [], "line 3: column 'id' is empty"),
        ("id,answer,verdict\na,yes,maybe\n", [], "line 2: in column 'verdict', the grade 'maybe'"),
        ("id,answer,score\na,yes,0.7\n", ["--score", "score"], "--pass-at"),
        ("id,trial,answer\na,1,yes\na,1,no\n", [], "line 3: this is the task and trial of line 2"),
        ("id,trial,answer\na,1.5,yes\n", [], "should be a whole number"),
        ("id,answer,cost\na,yes,free\n", [], "should be a plain number"),
        ("id,answer\na,yes\n", ["--column", "colour=id"], "The roles are"),
        ("id,answer\na,yes\n", ["--baseline", "cold"], "the arms are answers"),
        ("id,answer\na,yes\n", ["--arm", "x", "--arm", "y"], "one arm's name for each source"),
        ("id,arm,answer\na,x,yes\na,y,no\n", ["--arm", "z"], "names its own arms"),
        ("id,answer\n", [], "answers.csv"),
        ('{"name": "task", "cases": [{"name": "a", "inp', [], "not one whole JSON report"),
        ('{"name": "data", "cases": [{"name": "a", "inputs": "?"}]}', [], "output"),
    ],
)
def test_what_cant_be_placed_gets_a_message_and_writes_nothing(text, options, said, table, cli, tmp_path):
    result = cli("import", table(text), *options, "--out", tmp_path / "run")
    assert result.exit_code == 2
    assert said in result.stderr
    assert not (tmp_path / "run").exists()


def test_a_task_with_two_prompts_in_one_table_gets_a_warning(table, tmp_path):
    run = import_run(table("id,prompt,answer\na,One?,yes\na,Two?,no\nb,Same?,no\nb, Same? ,no\n"), tmp_path / "run")
    assert run.about.warnings == ("Tasks were paired by id though their prompts differ: 1, such as a.",)


def test_one_file_given_twice_is_refused(table, cli, tmp_path):
    assert "twice" in cli("import", table(CLEAN), table(CLEAN), "--out", tmp_path / "run").stderr


def test_an_export_is_imported_alone(table, cli, tmp_path):
    cli("import", table(CLEAN), "--out", tmp_path / "run")
    cli("export", tmp_path / "run", tmp_path / "export")
    assert "import it alone" in cli("import", tmp_path / "export", table(CLEAN), "--out", tmp_path / "both").stderr
    assert cli("import", tmp_path / "export", "--out", tmp_path / "again").exit_code == 0
    assert outcomes(Run.open(tmp_path / "again")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id,prediction,label\na,1,0\nb,0,0\n", "--column verdict=label, or --column expected=label"),
        ("id,prediction,label\na,It is.,yes\n", "--column expected=label"),
        ("id,prediction,label\na,pass,fail\nb,fail,fail\n", "--column expected=label"),
        ("id,response,correct\na,yes,no\nb,no,no\nc,yes,yes\n", "--column expected=correct"),
        ("id,prediction,outcome\na,1,0\nb,0,1\n", "--column expected=outcome"),
        ("question,answer,model_answer\n2+2,4,5\n", "--column answer=model_answer, or --column answer=answer"),
        ("question,answer,GPT-4 response\n2+2,4,5\n", "--column answer=GPT-4 response"),
        ("question,answer,generated_text\n2+2,4,5\n", "--column answer=generated_text"),
        ("question,answer,solution,model_answer\n2+2,4,Add.,5\n", "--column answer=model_answer"),
        ("id,response,correct\na,It is B.,A\nb,It is B.,B\nc,It is B.,C\n", "--column expected=correct"),
        ("question,answer,pred\n2+2,4,5\n", "--column answer=pred"),
        ("question,answer,result\nCapital?,Lima,Quito\n", "--column answer=result"),
        ("input,output,modelOutput\n2+2,4,5\n", "--column answer=modelOutput"),
        ("input,output,llm_response\n2+2,4,5\n", "--column answer=llm_response"),
        ("id,model_answer,verdict\na,5,fail\n", "--column answer=model_answer"),
    ],
)
def test_what_may_be_an_answer_key_is_never_taken_for_a_result(text, said, table, tmp_path):
    with pytest.raises(InputError, match=said):
        import_run(table(text), tmp_path / "run")


@pytest.mark.parametrize(
    "text",
    [
        "id,answer,label\na,Lima,pass\nb,Quito,fail\n",
        "id,prediction,label,correct\na,0,0,1\nb,1,0,0\n",
        "id,answer,expected_answer,correct\na,yes,yes,yes\nb,no,yes,no\n",
        "id,answer,response_time,answer_tokens,result\na,Lima,0.3,2,1\nb,Quito,0.4,2,0\n",
        "id,output,raw_output,passed\na,Lima, Lima,1\nb,Quito, Quito,0\n",
    ],
)
def test_columns_that_leave_no_doubt_need_no_option(text, table, tmp_path):
    assert list(outcomes(import_run(table(text), tmp_path / "run")).values()) == ["pass", "unmet"]


def test_a_column_that_is_named_as_the_key_grades_the_answers(table, tmp_path):
    path = table("id,prediction,label\na,0,0\nb,0,1\n")
    run = import_run(path, tmp_path / "key", columns={"expected": "label"})
    assert [attempt.verdict.outcome for attempt in run.attempts()] == ["pass", "fail"]
    rubric = {"checks": [{"id": "right", "matches_expected": True}]}
    run = import_run(path, tmp_path / "rubric", columns={"expected": "label"}, rubric=rubric)
    assert [attempt.verdict.outcome for attempt in run.attempts()] == ["pass", "fail"]
    run = import_run(path, tmp_path / "verdicts", columns={"verdict": "label"})
    assert [attempt.verdict.outcome for attempt in run.attempts()] == ["fail", "pass"]
    with pytest.raises(InputError, match="line 3: task 'a' expects both"):
        import_run(table("id,answer,key\na,0,0\na,0,1\n"), tmp_path / "run", columns={"expected": "key"})


@pytest.mark.parametrize("error", [[], {}, "[]", None, False, 0, "None", {"code": None, "message": ""}, [None]])
def test_an_empty_error_is_no_error(error, table, tmp_path):
    rows = [{"id": "a", "answer": "x", "passed": True, "error": e} for e in (error, ["down"])]
    run = import_run(table(json.dumps(rows), "a.json"), tmp_path / "run")
    assert list(outcomes(run).values()) == ["pass", "error"]


@pytest.mark.parametrize(
    ("column", "word", "reason"),
    [
        ("finish_reason", "incomplete", "truncated"),
        ("stop_reason", "model_context_window_exceeded", "truncated"),
        ("finishReason", "FinishReason.MAX_TOKENS", "truncated"),
        ("finish_reason", "abort", "error"),
        ("finish_reason", "OTHER", "error"),
        ("finish_reason", "RECITATION", "filtered"),
        ("status", "incomplete", "truncated"),
        ("status", "failed", "unmet"),
        ("finish_reason", "end_turn", "unmet"),
    ],
)
def test_a_reply_that_did_not_end_is_na_in_any_providers_words(column, word, reason, table, tmp_path):
    run = import_run(table(f"id,answer,verdict,{column}\na,x,failed,{word}\n"), tmp_path / "run")
    assert list(outcomes(run).values()) == [reason]


def test_a_table_of_verdicts_alone_imports_and_cannot_be_graded_again(table, cli, tmp_path):
    path = table("task,verdict,error\na,pass,\nb,fail,\nc,fail,Timeout\nTotal,1,\n")
    assert counts(report_of(cli, "import", path, "--out", tmp_path / "run")) == {"answers": (1, 2, 1)}
    cli("export", tmp_path / "run", tmp_path / "export")
    assert counts(report_of(cli, "report", tmp_path / "export")) == {"answers": (1, 2, 1)}
    with pytest.raises(InputError, match="holds no answers to grade"):
        import_run(path, tmp_path / "graded", rubric={"must": "x"})


def test_a_column_may_be_a_path_into_json(table, tmp_path):
    rows = [
        {"meta": {"id": "a"}, "turns": [{"text": "?"}, {"text": "yes"}], "eval": '{"ok": true}'},
        {"meta": {"id": "b"}, "turns": [], "eval": {"ok": False}},
    ]
    path = table(json.dumps(rows), "a.json")
    run = import_run(path, tmp_path / "run", columns={"task": "meta.id", "answer": "turns[-1].text"}, score="eval.ok")
    assert outcomes(run) == {("a", "a", 1): "pass", ("b", "a", 1): "empty"}
    with pytest.raises(InputError, match=r"turns\.1 has no 'txt'\. It has 'text'"):
        import_run(path, tmp_path / "other", columns={"answer": "turns.1.txt"})


def test_a_saved_agents_result_keeps_its_output_and_its_tool_calls(tmp_path):
    def double(number: int) -> int:
        return 2 * number + 1

    result = Agent("test", output_type=list[int], tools=[double]).run_sync("?")
    [attempt] = import_run(save(evaluate({"a": result}), tmp_path / "r.json"), tmp_path / "run").attempts()
    assert attempt.answer.output == [0]
    assert [(e.tool, e.arguments, e.result) for e in attempt.answer.tool_events] == [("double", {"number": 0}, 1)]


def test_a_verdict_is_read_as_it_was_typed_and_one_that_cannot_be_is_named(table, tmp_path):
    run = import_run(table("id,answer,grade\na,x,Pass.\nb,x,ｆａｉｌ\n"), tmp_path / "run")
    assert list(outcomes(run).values()) == ["pass", "unmet"]
    run = import_run(table("id,answer,grade\na,x,pass\nb,x,fial\n"), tmp_path / "other")
    assert run.about.warnings == ("answers.csv: column 'grade' was not read as the verdicts, since it holds 'fial'.",)
