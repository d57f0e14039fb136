"""The gate, the frontier and the pick, on runs of scripted readers."""

import base64
import io
import json
from dataclasses import replace

import pytest
from PIL import Image

from critlab import Answer, Arm, InputError
from critlab.density import Configuration, PageStyle, Study, frontiers, pages, render, results
from critlab.density.gate import Reads, gate
from critlab.density.readers.parcel import Parcel
from critlab.density.reporting import pictures, text as density
from critlab.density.reporting.plot import plot
from critlab.reports.document import Table
from critlab.reports.markdown import to_markdown

ALL, FACTS = Reads(correct=30), Reads(correct=3)
MODEL = "claude-sonnet-4-5"
STYLES = {
    "text": None,
    "lines": PageStyle(columns=200),
    "roomy": PageStyle(layout="packed", columns=200, cell=(7, 10)),
    "packed": PageStyle(layout="packed"),
    "shrunk": PageStyle(layout="packed", columns=900),
}


@pytest.mark.parametrize(
    ("needles", "gist", "control", "saving", "status", "reason"),
    [
        (ALL, FACTS, FACTS, 0.3, "accepted", "read every needle"),
        (Reads(abstained=30), FACTS, FACTS, 0.3, "accepted", "abstained on 30 of 30"),
        (Reads(correct=299, silent_wrong=1), FACTS, FACTS, 0.3, "rejected", "1 of 300 needles wrong"),
        (Reads(silent_wrong=1, no_answer=29), FACTS, None, 0.3, "rejected", "1 of 1 needles wrong"),
        (ALL, Reads(correct=2, abstained=1), FACTS, 0.3, "rejected", "2 of 3 facts"),
        (ALL, Reads(correct=2, abstained=1), Reads(correct=2, abstained=1), 0.3, "accepted", "lost no fact"),
        (ALL, FACTS, FACTS, 0.0, "rejected", "saves no tokens"),
        (ALL, FACTS, None, 0.3, "undecided", "no text control"),
        (ALL, FACTS, Reads(correct=1, no_answer=2), 0.3, "undecided", "text control left"),
        (Reads(correct=29, no_answer=1), FACTS, FACTS, 0.3, "undecided", "1 of 33"),
        (Reads(correct=29, not_asked=1), FACTS, FACTS, 0.3, "undecided", "1 of 33"),
        (ALL, Reads(correct=2, no_answer=1), FACTS, 0.3, "undecided", "1 of 33"),
        (Reads(), FACTS, FACTS, 0.3, "undecided", "needs both"),
        (ALL, FACTS, FACTS, None, "undecided", "cost is unknown"),
    ],
)
def test_the_gate_decides_and_says_why(needles, gist, control, saving, status, reason):
    decision = gate(needles, gist, control, saving)
    assert decision.status == status
    assert reason in decision.reason


def test_no_answer_is_left_out_of_the_accuracy_and_the_bound():
    reads = Reads(correct=30, no_answer=70)
    assert (reads.accuracy, reads.silent_wrong_bound) == (1, pytest.approx(1 - 0.05 ** (1 / 30)))
    assert Reads(no_answer=5).accuracy is Reads(no_answer=5).silent_wrong_bound is None


class Scripted:
    """Answers the needles by a script, and the gist correctly."""

    def __init__(self, configuration, study, script):
        self.configuration, self.study, self.script = configuration, study, script

    def describe(self):
        return {**self.configuration.describe(), "reader": "hosted"}

    async def answer(self, request):
        question = next(q for corpus in self.study.corpora for q in corpus.questions if q.id == request.task_id)
        text = self.script(question) if question.distractors else question.expected
        return Parcel.of(request, self.configuration, self.study.text).recorded_in(Answer(text), request)


def run_of(folder, scripts, *, fail_fast=False, **corpus):
    study = Study([Configuration(name, MODEL, style) for name, style in STYLES.items()], sections=6, **corpus)
    arms = [Arm(c.id, Scripted(c, study, scripts.get(c.id, lambda q: q.expected))) for c in study.configurations]
    return study.experiment(arms).run_sync(folder, concurrency=1, stop_arm=study.disqualifies if fail_fast else None)


def wrong_on_second(question):
    return question.distractors[0] if question.id.endswith("02") else question.expected


def test_the_pick_is_the_cheapest_that_is_accepted_and_legible(tmp_path):
    run = run_of(tmp_path, {"shrunk": lambda q: "ILEGIVEL", "packed": wrong_on_second})
    (front,) = frontiers(results(run))
    statuses = [each.decision.status for each in front.results]
    assert statuses == ["control", "accepted", "accepted", "rejected", "accepted"]
    assert front.pick.name == "roomy"
    assert [each.name for each in front.pareto] == ["shrunk", "packed", "roomy"]
    assert front.results[3].needles == Reads(correct=5, silent_wrong=1, distractor=1, predicted=1)


def test_a_stopped_configuration_is_partial_and_off_the_frontier(tmp_path):
    run = run_of(tmp_path, {"shrunk": wrong_on_second, "text": wrong_on_second}, fail_fast=True)
    (front,) = frontiers(results(run))
    text, *_, shrunk = front.results
    assert (shrunk.needles.answered, shrunk.partial, shrunk.decision.status) == (2, True, "rejected")
    assert (text.needles.answered, text.gist.correct) == (6, 3)
    assert [each.name for each in front.pareto] == ["packed"]
    assert "only 2 of 6 needles, as it was stopped" in to_markdown(density.blocks(run))


def test_each_misread_glyph_is_named(tmp_path):
    run = run_of(tmp_path, {"lines": lambda q: f"`#{q.expected[1:]}`", "roomy": lambda q: "no such thing here"})
    _, lines, roomy, *_ = results(run)
    assert all(read.misread_glyphs == [(0, read.expected[0], "#")] for read in lines.misreads)
    assert [read.misread_glyphs for read in roomy.misreads] == [[]] * 6


def test_a_wrong_fact_is_counted_wherever_wrong_reads_are(tmp_path, monkeypatch):
    async def wrong_port(self, request, answer=Scripted.answer):
        found = await answer(self, request)
        return replace(found, text="1") if self.configuration.id == "lines" and "port" in request.task_id else found

    monkeypatch.setattr(Scripted, "answer", wrong_port)
    run = run_of(tmp_path, {"lines": wrong_on_second})
    counts, _, listed = (block for block in density.blocks(run) if isinstance(block, Table))
    wrong = counts.columns.index("wrong")
    assert [(row[1], row[wrong]) for row in counts.rows if row[wrong] != "0"] == [("needles", "1"), ("facts", "1")]
    assert [row[0] for row in listed.rows] == ["lines", "lines"]
    port = next(read.expected for read in results(run)[1].misreads if "port" in read.task.id)
    assert f"Facts missed: {port}." in to_markdown(density.blocks(run))
    assert "1 wrong needle, 1 wrong fact" in plot(run).decode()


@pytest.mark.parametrize("recorded_sizes", [True, False])
def test_a_misread_is_pictured_as_the_reader_got_it_after_the_resize(tmp_path, recorded_sizes):
    run = run_of(tmp_path, dict.fromkeys(["packed", "shrunk"], wrong_on_second))
    shown = {}
    for result in results(run)[3:]:
        (read,) = result.misreads
        if not recorded_sizes:
            del read.attempt.answer.details["seen"]
        uri = pictures._misread(read, None, ours=True).picture.uri
        shown[result.name] = Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2])))
    (alone,) = render(read.expected, STYLES["packed"])
    width = 5 * len(read.expected)
    drawn = Image.open(io.BytesIO(alone.png)).convert("L").crop((4, 4, 4 + width, 12))
    assert shown["packed"].crop((1, 1, 1 + width, 9)).tobytes() == drawn.tobytes()
    assert shown["shrunk"].width == pytest.approx(width * 1568 / STYLES["shrunk"].width + 3, abs=1)
    assert len(shown["shrunk"].getcolors()) > 2


def test_the_pages_of_a_stored_run_are_drawn_again(tmp_path):
    text = "Año tras año, el mismo río.\n" * 40
    run = run_of(tmp_path, {}, seed=7, trials=2, text=text)
    second = Study([Configuration("c", MODEL, None)], seed=8, sections=6, text=text).corpora[0]
    assert pages(run, "roomy", 8) == render(second.text, STYLES["roomy"]) != pages(run, "roomy")
    assert pages(run, "text") == []
    with pytest.raises(InputError, match="no arm"):
        pages(run, "nobody")


def test_pages_that_would_differ_from_those_sent_are_not_shown(tmp_path):
    run = run_of(tmp_path, {})
    run.arms[1].facets["style"]["antialias"] = True
    with pytest.raises(InputError, match="other pages"):
        pages(run, "lines")


def test_the_plot_names_each_configuration_and_links_to_nothing(tmp_path):
    run = run_of(tmp_path, {"packed": wrong_on_second, "shrunk": lambda q: ""})
    svg = plot(run).decode()
    assert all(name in svg for name in [*STYLES, "best: 6/6 read", "1 wrong needle", "no answers"])
    assert 'href="http' not in svg
    assert plot(run).decode() == svg


def test_the_export_has_a_line_a_question_with_the_raw_answer(tmp_path):
    run = run_of(tmp_path, {"lines": lambda q: f' "{q.expected}".\n'})
    density.write_jsonl(run, tmp_path / "reads.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "reads.jsonl").read_text().splitlines()]
    row = next(row for row in rows if row["configuration"] == "lines" and row["kind"] == "verbatim")
    assert len(rows) == 5 * 9
    assert (row["answer"], row["outcome"]) == (f' "{row["expected"]}".\n', "correct")
    assert {row["image_tokens"] for row in rows if row["configuration"] == "text"} == {None}


def test_with_no_pick_the_conclusion_names_the_nearest_and_what_it_lacked(tmp_path):
    scripts = dict.fromkeys(["lines", "roomy", "packed"], wrong_on_second) | {"shrunk": lambda q: "ILEGIVEL"}
    (front,) = frontiers(results(run_of(tmp_path, scripts)))
    sentence = density.conclusion(front)
    assert "good enough to replace the text (1 accepted but missing some needles, 3 rejected)" in sentence
    assert "packed read the most needles, 5 of 6" in sentence
    assert sentence.endswith("rejected: it got 1 of 6 needles wrong.")
