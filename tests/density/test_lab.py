import json

import pytest

from critlab import Run, extract_code
from critlab.cli.exercise import load
from critlab.cli.lab import lab_folder
from critlab.density import build_corpus, pages, results
from critlab.density.gate import GistChange, Reads, gate
from critlab.stats.margins import Matches, score_interval
from support.density import report_of

FOLDER = lab_folder("density")
# Fixed before any of them was read. The reader and the gate were developed on seeds 1, 2 and 20260705 to 20260711.
RECORDED_SEEDS = range(20260712, 20260718)


def words_by_line(text):
    return {" ".join(line.replace("─", "").split()) for line in text.splitlines()}


def test_the_recording_is_labelled_plotted_and_quoted_truly_in_both_readmes(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("critlab.density.readers.ocr._load", lambda: pytest.fail("the recording needs no model"))
    printed = words_by_line(cli("lab", "density", "--recorded", "--out", tmp_path).stdout)
    assert any(line.startswith("A recorded run") for line in printed)
    assert (tmp_path / "frontier.png").read_bytes().startswith(b"\x89PNG")
    for readme in ("README.md", "README.es.md"):
        (output,) = extract_code((FOLDER / readme).read_text("utf-8"), "text", strict=True)
        assert words_by_line(output.code) <= printed


def test_the_recording_is_of_the_lab_as_it_is_now():
    lab = load(FOLDER / "lab.py")
    experiment = lab.experiment([build_corpus(seed, 12, facts=lab.FACTS) for seed in RECORDED_SEEDS], 0.9)
    run = Run.open(FOLDER / "recorded")
    assert experiment.plan(run.path).attempts == 0
    assert [len(pages(run, arm.name)) for arm in experiment.arms] == [0, 2] + [1] * 6


def test_no_one_word_decides_a_configuration_in_the_recording():
    run = Run.open(FOLDER / "recorded")
    control, *others = results(run)

    def decision(result, without):
        def count(of, kind):
            kept = [r.attempt.verdict for r in of.reads if r.task.data["kind"] == kind and r.expected != without]
            return Reads.count(kept, len(kept))

        facts, from_text = count(result, "gist"), count(control, "gist")
        change = GistChange(score_interval(Matches(facts.total, 0, from_text.correct - facts.correct)), 0.1)
        return gate(count(result, "verbatim"), facts, from_text, result.spending.saving, change).status

    for result in others:
        assert {decision(result, read.expected) for read in control.reads} == {result.decision.status}
    missed = [
        read.expected for read in others[0].reads if read.task.data["kind"] == "gist" and read.outcome != "correct"
    ]
    assert others[0].name == "lines-5x8" and missed and all({"m", "w"} & set(word) for word in missed)


def test_the_lab_reads_real_pages_and_ends_with_the_table_and_a_plot(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("critlab.density.corpus._FILLER_LINES", 0)  # A page of five short lines is read in a moment.
    result = cli("lab", "density", "--seed=424242", "--sections=1", "--out", tmp_path, "--json")
    found = report_of(result)["configurations"]
    assert found["text"]["needles"]["correct"] == 1
    assert all(each["needles"]["no_answer"] == 0 for each in found.values())
    assert sum(each["gist"]["correct"] for name, each in found.items() if name != "text") > 0
    assert len(json.loads(result.stdout)["arms"]) == 8
    assert (tmp_path / "frontier.png").is_file()
