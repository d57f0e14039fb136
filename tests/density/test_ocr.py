"""The real OCR model, on a few short rows."""

import importlib.util
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from critlab import Arm, InputError, Request
from critlab.cli.density import _default_folder
from critlab.density import Configuration, OcrReader, PageStyle, Study, build_corpus, render
from critlab.density.readers import ocr
from critlab.density.readers.ocr import Reading, read_pages
from support.density import report_of

LARGE = PageStyle(columns=60, font="8x16", cell=(8, 16))
CORPUS = build_corpus(1, 1, text="hello")


async def ask(configuration, **options):
    question = CORPUS.questions[0]
    request = Request(question.id, question.prompt, data=question.data)
    return await OcrReader(configuration, text="hello", **options).answer(request)


@pytest.mark.anyio
async def test_it_reads_a_needle_from_the_pixels():
    answer = await ask(Configuration("c", "claude-fable-5", LARGE), min_confidence=0)
    assert (answer.text, answer.cost) == (CORPUS.questions[0].expected, 0)


@pytest.mark.anyio
async def test_it_answers_what_the_page_shows_and_not_what_the_corpus_says(monkeypatch):
    monkeypatch.setattr(
        "critlab.density.readers.parcel.pages_of", lambda text, style: render("RECORD-01: 271828;", style)
    )
    assert (await ask(Configuration("c", "claude-fable-5", LARGE))).text == "271828"


@pytest.mark.anyio
async def test_it_abstains_below_its_confidence_and_records_what_it_saw():
    answer = await ask(Configuration("c", "claude-fable-5", LARGE), min_confidence=1)
    assert (answer.text, answer.details["ocr"]["read"]) == ("ILEGIVEL", CORPUS.questions[0].expected)


@pytest.mark.anyio
async def test_it_sees_the_page_only_after_the_providers_resize():
    wide = PageStyle(columns=990, font="8x16", cell=(8, 16))
    kept, shrunk = [
        await ask(Configuration("c", model, wide), min_confidence=0) for model in ("gpt-5.5", "claude-opus-4")
    ]
    assert kept.text == CORPUS.questions[0].expected != shrunk.text


@pytest.mark.anyio
@pytest.mark.parametrize("layout", ["lines", "packed"])
async def test_a_value_that_wraps_over_rows_and_pages_is_read_whole(layout):
    style = PageStyle(columns=16, max_height=24, font="8x16", cell=(8, 16), layout=layout)
    pages = [(page.png, (page.width, page.height)) for page in render("RECORD-01: 314159265358;", style)]
    assert len(pages) == 2
    assert (await read_pages(pages, style)).after("RECORD-01:")[0] == "314159265358"


@pytest.mark.anyio
async def test_it_reads_the_letter_m_better_in_its_own_shape_than_stretched():
    (page,) = render("some team must mend the frame schema", LARGE)

    async def sure_of_m(*cell):
        reading = await read_pages([(page.png, (page.width, page.height))], LARGE, *cell)
        return sum(sure > 0.9 for each, sure in zip(reading.text, reading.confidences, strict=True) if each == "m")

    assert await sure_of_m() > await sure_of_m((14, 40))


@pytest.mark.anyio
@pytest.mark.parametrize(("kind", "answer"), [("gist", "manual"), ("verbatim", "ILEGIVEL")])
async def test_doubt_between_m_and_capital_m_counts_in_a_needle_and_not_in_a_fact(monkeypatch, kind, answer):
    pages = render("Note: the release strategy is manual.")
    monkeypatch.setattr("critlab.density.readers.parcel.pages_of", lambda text, style: pages)
    request = Request("t", "?", data=CORPUS.questions[1].data | {"kind": kind})
    reader = OcrReader(Configuration("c", "claude-fable-5", PageStyle()), text="hello")
    assert (await reader.answer(request)).text == answer


def test_a_run_of_the_first_release_resumes_with_its_own_reader_and_says_so(tmp_path):
    study = Study([Configuration("c", "claude-fable-5", LARGE)], sections=1, text="hello")
    today = study.experiment(study.ocr_arms())
    then = study.experiment([Arm(arm.name, arm.subject.as_first_released()) for arm in today.arms])
    begun = replace(then, tasks=then.tasks[:1]).run_sync(tmp_path / "resumed")
    resumed = today.run_sync(tmp_path / "resumed")

    def confidences(run):
        return [each.answer.details["ocr"]["confidence"] for each in run.attempts() if each.arm == "c"]

    assert "reader_revision" not in begun.arms[0].facets
    assert "distorts glyphs" in resumed.about.limits[0]
    assert confidences(resumed) == confidences(then.run_sync(tmp_path / "then"))
    assert confidences(resumed) != confidences(today.run_sync(tmp_path / "today"))
    assert _default_folder(today) == _default_folder(then)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("REC0RD-1O; abc;", "abc"),
        ("RECORD-100: x;\nRECORD-11: y;", None),
        ("RECORD-10: x;\nRECORD-10: y;", None),
        ("RECORD-10: x;\nREWORD-10: y;", "x"),
        ("RECORD-10:\nnext", None),
    ],
)
def test_a_cue_may_have_a_misread_letter_but_not_another_number_or_a_twin(text, found):
    assert Reading.certain(text).after("RECORD-10:") == (found and (found, 1))


def test_the_lowest_confidence_of_the_value_counts():
    assert Reading("RECORD-01:ab;", (0.1,) * 10 + (0.99, 0.6, 0.2)).after("RECORD-01:") == ("ab", 0.6)


@pytest.mark.anyio
async def test_questions_for_another_text_are_refused():
    question = build_corpus(1, 1).questions[0]
    with pytest.raises(InputError, match="same `text`"):
        await OcrReader(Configuration("c", "gpt-5", None), text="hello").answer(Request("t", "p", data=question.data))


def test_the_command_reads_with_no_key_and_says_that_it_is_a_local_baseline(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("hola 中", encoding="utf-16")
    (tmp_path / "own.yaml").write_text("configurations: [{id: big, model: gpt-5.4, columns: 60, font: 8x16}]")
    arguments = ["density", "--configs", tmp_path / "own.yaml", "--text", tmp_path / "notes.txt", "--sections=1"]
    result = cli(*arguments, "--out", tmp_path / "run")
    assert "says nothing about how hosted models read" in result.stdout
    assert "The font lacks U+4E2D" in result.stdout
    assert (tmp_path / "run/frontier.png").read_bytes().startswith(b"\x89PNG")
    found = report_of(cli("report", tmp_path / "run", "--json"))["configurations"]
    assert list(found) == ["big", "gpt-5.4-text-control"]
    assert found["big"]["gist"]["correct"] > 0
    assert found["gpt-5.4-text-control"]["gist"]["correct"] == 3


def test_a_missing_extra_is_one_sentence(cli, monkeypatch, tmp_path):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *more: None if name == "rapidocr" else find_spec(name, *more)
    )
    monkeypatch.setattr("critlab.density.readers.ocr_reader.model_file", ocr.model_file.__wrapped__)
    result = cli("density", "--out", tmp_path)
    assert result.exit_code == 2
    assert "needs the `ocr` extra" in result.stderr


def test_telemetry_is_off_before_the_runtime_loads_and_opencv_is_not_needed():
    # The finder sees the import first, and stops the process before the runtime could load with telemetry on.
    code = """
import os, sys
class Watch:
    def find_spec(self, name, *more):
        if name.startswith("onnxruntime.") and os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
            os._exit(9)
sys.meta_path.insert(0, Watch())
from critlab.density.readers.ocr import load_recogniser
del os.environ["ORT_DISABLE_TELEMETRY"]
load_recogniser()
print("onnxruntime" in sys.modules, {"cv2", "rapidocr"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ) == "True set()\n"
