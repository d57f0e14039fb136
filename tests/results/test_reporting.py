import csv
import gzip
import json

import pytest

from critlab import Answer, Arm, Experiment, Rubric, Run, StopRunError, Task, ToolEvent, Usage
from critlab.results import summary
from support.experiments import SAYS_YES, Counted, experiment, tasks


def rich_answer(request):
    if request.trial == 3 and not request.previous:
        return RuntimeError("boom")
    return Answer(
        "yes" if request.trial == 1 or request.previous else "=no \ud800",
        model="m",
        usage=Usage(10, 5, requests=1),
        cost=0.01,
        tool_events=(ToolEvent("read", "read", "a.md", "ok", ("a.md",)),),
        transcript=[{"said": "é"}],
    )


@pytest.fixture
def run(tmp_path):
    design = experiment(cold=Counted(rich_answer), warm=Counted("yes"))
    design.run_sync(tmp_path / "run", repair=True)
    run = design.run_sync(tmp_path / "run", retry_na=True)
    run.regrade(tasks(judge=Rubric(must="no")), name="contrary", note="The other way round.")
    return run


@pytest.mark.parametrize("form", [[], ["--compact"]])
def test_importing_an_export_gives_the_same_run_and_report(run, cli, report, tmp_path, form):
    cli("export", run.path, tmp_path / "export", *form)
    assert cli("import", tmp_path / "export", "--out", tmp_path / "again").exit_code == 0
    again = Run.open(tmp_path / "again")
    for cut in ("first", "contrary"):
        assert report(run.path, "--cut", cut) == report(again.path, "--cut", cut)
        whole = {"transcripts": True, "superseded": True}
        assert list(run.attempts(cut, **whole)) == list(again.attempts(cut, **whole))
    assert cli("report", tmp_path / "export").stdout == cli("report", run.path).stdout


def test_a_report_with_a_page_and_a_gate_summarises_the_run_once(run, cli, tmp_path, monkeypatch):
    made, real = [], summary.Summary
    monkeypatch.setattr(summary, "Summary", lambda *fields: made.append(fields) or real(*fields))
    result = cli("report", run.path, "--html", tmp_path / "r.html", "--junit", tmp_path / "r.xml", "--fail-under", 0)
    assert (result.exit_code, len(made)) == (0, 1)


def test_an_export_can_be_repeated_but_overwrites_nothing_else(run, cli, tmp_path):
    assert [cli("export", run.path, tmp_path / "export").exit_code for _ in range(2)] == [0, 0]
    assert "holds other files" in cli("export", run.path, tmp_path).stderr
    assert "is taken" in cli("import", tmp_path / "export", "--out", run.path).stderr


@pytest.mark.parametrize(("damage", "message"), [("unlink", "counts"), ("tear", "not whole JSON")])
def test_a_damaged_export_imports_nothing(run, cli, tmp_path, damage, message):
    cli("export", run.path, tmp_path / "export")
    victim = max((tmp_path / "export" / "attempts").iterdir())
    victim.unlink() if damage == "unlink" else victim.write_text(victim.read_text()[:40])
    result = cli("import", tmp_path / "export", "--out", tmp_path / "again")
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (tmp_path / "again").exists()


@pytest.mark.parametrize("arm", ["warm", "cold"])
def test_an_exported_answer_that_lost_its_text_does_not_keep_its_verdict(run, cli, tmp_path, arm):
    cli("export", run.path, tmp_path / "export")
    victim = min((tmp_path / "export" / "attempts").glob(f"*__{arm}__t1.json"))
    record = json.loads(victim.read_text())
    del record["answer"]["text"]
    victim.write_text(json.dumps(record))
    result = cli("report", tmp_path / "export")
    assert (result.exit_code, victim.name in result.stderr, "lost its text" in result.stderr) == (2, True, True)


@pytest.mark.parametrize(
    ("edit", "warning"),
    [
        (lambda record: record["answer"].update(text=""), "was edited after it was exported"),
        (lambda record: record["answer"].update(text="no"), "was edited after it was exported"),
        (lambda record: record["verdicts"].update(first=record["verdicts"]["contrary"]), "was edited"),
        (lambda record: record.pop("checksum") and record["answer"].update(text=" "), "a blank answer"),
        (lambda record: record.pop("checksum"), None),
        (lambda record: record["verdicts"]["first"].update(score=1), None),
    ],
    ids=["blanked", "reworded", "flipped", "blanked with no checksum", "no checksum", "reformatted"],
)
def test_an_export_that_was_edited_by_hand_says_so_even_when_exported_again(run, cli, report, tmp_path, edit, warning):
    cli("export", run.path, tmp_path / "export")
    victim = min((tmp_path / "export" / "attempts").glob("*__warm__t1.json"))
    record = json.loads(victim.read_text())
    edit(record)
    victim.write_text(json.dumps(record))
    cli("export", tmp_path / "export", tmp_path / "again", "--compact")
    for folder in ("export", "again"):
        added = set(report(tmp_path / folder)["warnings"]) - set(report(run.path)["warnings"])
        assert [warning in text for text in added] == [True] * bool(warning)


def test_an_export_keeps_its_form_and_a_compact_one_its_bytes(run, cli, tmp_path):
    def export(name, *form):
        code = cli("export", run.path, tmp_path / name, *form).exit_code
        return code, {path.name: path.is_file() and path.read_bytes() for path in (tmp_path / name).iterdir()}

    code, files = export("compact", "--compact")
    assert (code, sorted(files)) == (0, ["attempts.jsonl.gz", "run.json"])
    assert export("compact") == (0, files)
    _, files = export("plain")
    assert export("plain", "--compact") == (2, files)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda packed: packed[:-20], "is damaged"),
        (gzip.decompress, "is damaged"),
        (lambda packed: gzip.compress(gzip.decompress(packed).partition(b"\n")[2]), "counts"),
        (lambda packed: gzip.compress(gzip.decompress(packed)[1:]), "line 1 is not whole JSON"),
    ],
)
def test_a_damaged_compact_export_imports_nothing(run, cli, tmp_path, damage, message):
    cli("export", run.path, tmp_path / "export", "--compact")
    victim = tmp_path / "export" / "attempts.jsonl.gz"
    victim.write_bytes(damage(victim.read_bytes()))
    result = cli("import", tmp_path / "export", "--out", tmp_path / "again")
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (tmp_path / "again").exists()


def test_no_name_writes_outside_the_export_or_over_another(cli, tmp_path):
    names = ["../../up", "/etc/x", "a\\b", "Same", "same", "x" * 400, "日本", "中国", ".."]
    Experiment([Task(name, "?", SAYS_YES) for name in names], [Arm("../arm", Counted())], 1).run_sync(tmp_path / "run")
    export = tmp_path / "deep" / "export"
    cli("export", tmp_path / "run", export)
    written = list((tmp_path / "deep").rglob("*__t1.json"))
    assert {path.parent for path in written} == {export / "attempts"}
    assert len({path.name.lower() for path in written}) == len(names)


def test_a_formula_in_an_answer_stays_text_in_the_csv(run, cli, tmp_path):
    cli("export", run.path, tmp_path / "export")
    with (tmp_path / "export" / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        assert "'=no ?" in {row["text"] for row in csv.DictReader(file)}


def test_modelled_and_observed_costs_are_separate_labelled_tables(run, cli):
    text = cli("report", run.path, "--cut", "first", "--markdown").stdout
    assert text.index("## Modelled cost") < text.index("not a measurement") < text.index("## Observed cost")


def test_a_cost_that_is_partly_unknown_is_not_passed_off_as_the_total(run, cli, report):
    assert report(run.path)["arms"]["cold"]["cost"] is None
    assert "≥ $0.06" in cli("report", run.path).stdout


def test_runs_of_one_arm_each_are_paired_by_task(tmp_path, report):
    experiment(old=Counted("no")).run_sync(tmp_path / "old")
    experiment(new=Counted("yes")).run_sync(tmp_path / "new")
    (comparison,) = report(tmp_path / "old", tmp_path / "new")["comparisons"]
    assert (comparison["baseline"], comparison["tasks"], comparison["conclusion"]) == ("old", 2, "helps")


def test_a_task_that_two_runs_share_is_one_task_and_a_run_counts_once(tmp_path, report, cli):
    for name in "ab":
        experiment(old=Counted("no"), new=Counted("yes")).run_sync(tmp_path / name)
    assert report(tmp_path / "a", tmp_path / "b")["comparisons"][0]["tasks"] == 2
    assert "given twice" in cli("report", tmp_path / "a", tmp_path / "a").stderr


@pytest.mark.parametrize(
    ("replies", "floor", "code"),
    [
        ("yes yes yes no", "0.75", 0),
        ("yes yes yes no", "76%", 1),
        ("yes yes yes _", "0.75", 0),
        ("yes _ _ _", "0.75", 3),
        ("_ _ _ _", "0", 3),
        ("yes yes yes yes", "75", 2),
    ],
)
def test_the_gate_opens_only_if_no_na_could_close_it(tmp_path, cli, replies, floor, code):
    subject = Counted(lambda request: replies.split()[request.trial - 1].strip("_"))
    experiment(trials=4, count=1, cold=Counted("no"), new=subject).run_sync(tmp_path)
    result = cli("report", tmp_path, "--fail-under", floor, "--json")
    assert result.exit_code == code
    assert code == 2 or json.loads(result.stdout)


def test_the_gate_stays_shut_on_an_unfinished_run(tmp_path, cli):
    subject = Counted(lambda request: "yes" if request.trial == 1 else StopRunError("No credit."))
    with pytest.raises(StopRunError):
        experiment(only=subject).run_sync(tmp_path)
    assert cli("report", tmp_path, "--fail-under", "0.5").exit_code == 3


def test_a_folder_with_no_run_is_named_and_left_alone(tmp_path, cli):
    result = cli("report", tmp_path / "absent")
    assert (result.exit_code, "no run in" in result.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_an_export_opens_as_a_run_and_is_never_changed(run, cli, tmp_path):
    cli("export", run.path, tmp_path / "export")
    before = (tmp_path / "export/run.json").read_bytes()
    export = Run.open(tmp_path / "export")
    assert list(export.attempts(transcripts=True)) == list(run.attempts(transcripts=True))
    assert export.regrade(name="again") == []
    assert "is an export" in cli("regrade", tmp_path / "export", "--name", "again").stderr
    assert (tmp_path / "export/run.json").read_bytes() == before
    copy = export.path
    del export
    assert not copy.exists()
