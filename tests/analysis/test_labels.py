import csv
import json
import shutil

import pytest

from critlab import Answer, Arm, Experiment, InputError, Run, Task
from support.experiments import SAYS_YES, Counted, experiment


def subject(bluffs):
    """Half of the answers are right. On so many in ten of the others it bluffs, and the rubric is fooled."""

    def reply(request):
        number = int(request.task_id[1:])
        return f"=yes, {number}" if number % 2 else "yes? a bluff" if number // 2 % 10 < bluffs else "no"

    return Counted(reply)


def make(folder, trials=2):
    return experiment(trials, 100, plain=subject(0), tricky=subject(6)).run_sync(folder)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return make(tmp_path_factory.mktemp("labelled"))


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        table = csv.DictWriter(file, rows[0], **dialect)
        table.writeheader()
        table.writerows(rows)
    return path


@pytest.fixture
def rows(run, cli, tmp_path):
    assert cli("label", run.path, "--sample", 100, "--out", tmp_path / "drawn.csv").exit_code == 0
    return [row | {"label": "pass" if "yes," in row["answer"] else "fail"} for row in read(tmp_path / "drawn.csv")]


def test_the_sheet_is_blind_and_safe_in_a_spreadsheet_and_is_never_overwritten(run, cli, tmp_path):
    result = cli("label", run.path, "--sample", 50, "--out", sheet := tmp_path / "sheet.csv", "--json")
    assert json.loads(result.stdout)["arms"] == {"plain": 25, "tricky": 25}
    assert [*read(sheet)[0]] == ["id", "prompt", "answer", "label", "note"] and len(read(sheet)) == 50
    assert not any(word in sheet.read_text(encoding="utf-8") for word in ("plain", "tricky", "pass", "fail", '"=yes'))
    assert sum(a["prompt"] == b["prompt"] for a, b in zip(read(sheet)[::2], read(sheet)[1::2], strict=True)) < 5
    assert "may hold labels" in cli("label", run.path, "--sample", 50, "--out", sheet).stderr
    cli("label", run.path, "--sample", 50, "--out", tmp_path / "other.csv", "--seed", 1)
    assert {row["prompt"] for row in read(tmp_path / "other.csv")} != {row["prompt"] for row in read(sheet)}


def test_labels_take_away_a_gain_that_was_the_graders_error(run, rows, tmp_path, cli, report):
    rate = run.rate("tricky", labels=(sheet := save(tmp_path / "sheet.csv", rows)))
    assert (rate.raw, rate.raw_difference, rate.labels, rate.warnings) == (0.8, pytest.approx(0.3), 50, ())
    assert rate.interval[0] < 0.5 < rate.interval[1] < 0.8 and rate.false_fails == 0
    assert rate.difference_interval[0] < 0 < rate.difference_interval[1] < 0.3
    assert rate.agreement == pytest.approx(1 - sum("bluff" in row["answer"] for row in rows) / 50)
    assert report(run.path, "--labels", sheet)["corrected"]["tricky"]["estimate"] == rate.estimate
    assert rate.difference == pytest.approx(rate.estimate - run.rate("plain", labels=sheet).estimate)
    assert "The labels don't confirm it" in report(run.path, "--labels", sheet)["warnings"][0]
    assert rate.sentence in cli("report", run.path, "--labels", sheet).stdout


def test_a_sheet_reads_the_same_as_spreadsheets_save_it_and_from_an_export(run, rows, tmp_path, cli):
    clean = run.rate("tricky", labels=save(tmp_path / "clean.csv", rows))
    words = {"pass": " TRUE", "fail": "No"}
    edited = [
        {"Label": words[row["label"]], "ID": row["id"].upper()} for row in sorted(rows, key=lambda row: row["id"])
    ]
    assert run.rate("tricky", labels=save(tmp_path / "saved.csv", edited, "utf-16", delimiter=";")) == clean
    cli("export", run.path, tmp_path / "export")
    assert Run.open(tmp_path / "export").rate("tricky", labels=tmp_path / "clean.csv") == clean


@pytest.mark.parametrize(
    ("edit", "warning"),
    [
        (lambda rows: rows[:80], "20 of the 100 rows are gone"),
        (lambda rows: [row | {"label": ""} for row in rows[:7]] + rows[7:], "7 of the answers in"),
        (lambda rows: [*rows, rows[0] | {"id": "mine"}], "1 of its 101 rows, from line 102, match none"),
        (lambda rows: [row | {"id": "n100-s0-0123456789ab"} for row in rows], "not the sheet that was drawn from this"),
        (lambda rows: rows[:10], "Too few labels: arm tricky has"),
        (lambda rows: [row for row in rows if row["answer"] == "no"], "don't look like a random sample"),
    ],
)
def test_a_doubtful_sheet_gets_a_warning(run, rows, tmp_path, report, edit, warning):
    assert warning in " ".join(report(run.path, "--labels", save(tmp_path / "sheet.csv", edit(rows)))["warnings"])


def test_a_sheet_from_before_the_run_grew_gets_a_warning(run, rows, tmp_path):
    grown = make(shutil.copytree(run.path, tmp_path / "grown"), trials=3)
    assert "If the run has grown since" in grown.rate("tricky", labels=save(tmp_path / "sheet.csv", rows)).warnings[0]


def test_a_label_that_is_unclear_is_refused_with_its_line(run, rows, tmp_path):
    with pytest.raises(InputError, match="line 3: 'maybe' in the column 'label' is neither pass nor fail"):
        run.rate("plain", labels=save(tmp_path / "sheet.csv", [rows[0], rows[1] | {"label": "maybe"}]))
    with pytest.raises(InputError, match="line 3: an earlier row gives this answer the other label"):
        run.rate("plain", labels=save(tmp_path / "sheet.csv", [rows[0] | {"label": each} for each in ("pass", "fail")]))


def test_labels_may_name_their_answers_and_need_not_be_on_the_same_tasks(run, tmp_path):
    places = [(f"t{n}", "plain" if n <= 40 else "tricky", 1) for n in range(1, 81)]
    labels = {place: "pass" if int(place[0][1:]) % 2 else "fail" for place in places}
    rate = run.rate("tricky", labels=labels)
    assert (rate.estimate, rate.difference, rate.warnings) == (pytest.approx(0.5), pytest.approx(0), ())
    table = [
        dict(zip(("task", "arm", "trial", "label"), (*place, label), strict=True)) for place, label in labels.items()
    ]
    from_file = run.rate("tricky", labels=save(tmp_path / "mine.csv", table))
    assert from_file.difference_interval == rate.difference_interval and "picked at random" in from_file.warnings[0]
    with pytest.raises(InputError, match=r"no \(task, arm, trial\) of this run"):
        run.rate("tricky", labels={("t1", "tricky", 0): "pass"})


def test_with_no_labels_a_rate_is_the_graders_own_and_repeated_trials_do_not_narrow_it(run):
    rate = run.rate("plain")
    assert (rate.estimate, rate.labels, rate.interval) == (0.5, 0, pytest.approx((0.4, 0.6), abs=0.005))


def test_the_sheet_shows_the_reference_and_changed_files_and_fits_a_spreadsheets_cell(tmp_path, cli):
    answers = {"edit": Answer("Done.", changes={"a.py": "x = 1\n", "b.py": None}), "long": Answer("😀" * 20_000)}
    tasks = [Task(name, name, SAYS_YES, expected_output={"x": 1}) for name in answers]
    Experiment(tasks, [Arm("a", Counted(lambda request: answers[request.task_id]))], 1).run_sync(tmp_path / "run")
    result = cli("label", tmp_path / "run", "--sample", 50, "--out", tmp_path / "sheet.csv")
    assert "only 2 answers" in result.stdout
    edit, long = sorted(read(tmp_path / "sheet.csv"), key=lambda row: row["prompt"])
    assert (edit["reference"], edit["answer"]) == ('{"x":1}', "Done.\n\n--- a.py\nx = 1\n\n\n--- b.py, deleted")
    assert len(long["answer"].encode("utf-16-le")) // 2 < 32_767 and "4,000 more characters" in long["answer"]
