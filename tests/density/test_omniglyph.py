import json

import pytest

from critlab import InputError
from critlab.density import frontiers, results
from critlab.density.omniglyph import import_run, recognises
from support.density import report_of

ROW = {"config": "c", "model": "gpt-5.5", "trial": 0, "kind": "verbatim", "label": "A", "expected": "a3f9"}
ROW |= {"answer": "a3f9", "outcome": "silent_wrong", "images": 1, "imageTokens": 100}


def written(path, *rows, encoding="utf-8"):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding=encoding)
    return path


@pytest.fixture(scope="module")
def recorded(reference_data, tmp_path_factory):
    run = import_run(reference_data / "density/reads", tmp_path_factory.mktemp("reads") / "run")
    return {result.name: result for result in results(run)}


@pytest.mark.parametrize(
    ("arm", "counts", "tokens"),
    [
        ("anthropic-std-5x8-1bit@17-36-04", (30, 0, 0, 0), 3988),
        ("anthropic-std-5x8-1bit@03-55-13", (0, 0, 0, 30), 3988),
        ("anthropic-std-5x8-aa@18-53-07", (25, 5, 0, 0), 3988),
        ("anthropic-hires-5x8-aa@03-55-13", (2, 21, 4, 3), 4907),
        ("anthropic-opus-hires-10x16@17-36-04", (26, 0, 4, 0), 9672),
        ("openai-5.5-strip-5x8-aa@04-43-05", (0, 18, 7, 5), 1464),
        ("gemini-medium-1148@06-07-16", (0, 1, 15, 14), 512),
    ],
)
def test_the_table_of_recorded_reads_is_reproduced(recorded, arm, counts, tokens):
    reads = recorded[arm].needles
    assert (reads.correct, reads.abstained, reads.silent_wrong, reads.no_answer) == counts
    assert recorded[arm].spending.tokens == tokens


def test_errors_recorded_as_misreads_are_no_answer(recorded):
    reads = [read for name, result in recorded.items() if name.endswith("@14-54-51") for read in result.reads]
    assert [read.outcome for read in reads] == ["no_answer"] * 132


def test_density_is_as_sent_and_a_text_control_is_not_priced_as_images(recorded):
    assert round(recorded["anthropic-std-5x8-1bit@17-36-04"].spending.characters_a_token, 1) == 4.2
    assert recorded["anthropic-opus-hires-10x16@17-36-04"].spending.saving < 0
    assert recorded["openai-5.5-text-control@04-43-05"].spending.tokens == 6103


def test_distractors_refusals_and_batches_are_told_apart(recorded):
    assert recorded["anthropic-hires-5x8-aa@03-55-13"].needles.distractor == 4
    batch, one_by_one = (recorded[f"anthropic-std-5x8-1bit@{time}"] for time in ("17-36-04", "03-55-13"))
    assert "one batch" in batch.arm.facets["obtained"]
    assert "one request a question" in one_by_one.arm.facets["obtained"]
    assert sum(read.attempt.verdict.reason == "filtered" for read in one_by_one.reads) == 30


def test_the_configuration_that_abstains_30_times_is_accepted_and_never_the_pick(reference_data, tmp_path):
    source = next((reference_data / "density/reads").glob("*17-36-04*"))
    (alone,) = frontiers(results(import_run(source, tmp_path / "alone")))
    assert (alone.pick, alone.results[-1].decision.reason) == (None, "no text control for its model")

    # The file has no text controls, so perfect ones are made up for its two models.
    rows = [json.loads(line) for line in source.read_text().splitlines()]
    std = [row for row in rows if row["config"].endswith("std-5x8-aa")]
    controls = [{**row, "config": f"{row['model']}-text-control", "answer": row["expected"]} for row in std]
    (front,) = frontiers(results(import_run(written(tmp_path / "more.jsonl", *rows, *controls), tmp_path / "more")))
    abstainer = next(each for each in front.results if each.name == "anthropic-opus-std-5x8-aa")
    assert (abstainer.needles.abstained, abstainer.gist.correct, abstainer.decision.status) == (30, 3, "accepted")
    assert front.point(abstainer)[0] < front.point(front.pick)[0]
    assert front.pick.name == "anthropic-std-5x8-1bit"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_scores_from_the_answer_and_not_the_outcome(cli, tmp_path, encoding):
    wrong = {**ROW, "trial": 1, "answer": "a5f9", "outcome": "correct"}
    file = written(tmp_path / "a.jsonl", ROW, wrong, {**ROW, "trial": 2, "answer": None}, encoding=encoding)
    needles = report_of(cli("import", file, "--out", tmp_path / "run", "--json"))["configurations"]["c"]["needles"]
    assert [needles[name] for name in ("correct", "silent_wrong", "predicted", "no_answer")] == [1, 1, 1, 1]


def test_one_files_text_control_does_not_serve_another_file(tmp_path):
    written(tmp_path / "a.jsonl", ROW)
    written(tmp_path / "b.jsonl", ROW, {**ROW, "config": "text-control"})
    found = {each.name: each.control_gist is not None for each in results(import_run(tmp_path, tmp_path / "run"))}
    assert found == {"c@a": False, "c@b": True, "text-control@b": True}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROW, "repeats or contradicts"),
        ({**ROW, "config": "d", "expected": "other"}, "repeats or contradicts"),
        ({**ROW, "label": "B", "model": "gpt-5"}, "repeats or contradicts"),
        ({**ROW, "kind": "poem"}, "`kind`"),
        ({**ROW, "expected": " "}, "`expected`"),
        ({"config": "c"}, "`model`"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_written(tmp_path, row, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        import_run(written(tmp_path / "a.jsonl", ROW, row), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_other_files_are_not_taken_for_its_own(tmp_path):
    assert not recognises(written(tmp_path / "other.jsonl", {"question": "q", "answer": "a"}))
    assert not recognises(tmp_path)


def test_names_and_answers_stay_text_in_the_table_and_the_plot(cli, tmp_path):
    file = written(tmp_path / "a.jsonl", {**ROW, "config": "$\\bad{$ <b>", "answer": "\x1b[2J[red]x"})
    cli("import", file, "--out", tmp_path / "run")
    result = cli("density", "--from-run", tmp_path / "run", "--plot", tmp_path / "p.svg")
    assert "\\x1b[2J[red]x" in result.stdout
    assert "<b>" not in (tmp_path / "p.svg").read_text()
