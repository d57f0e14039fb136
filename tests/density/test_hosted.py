"""The three providers' real SDKs, against loopback mocks."""

import pickle
from dataclasses import replace

import pytest

from critlab.density import CONFIGURATIONS, HostedReader, build_corpus, render
from critlab.density.quote import estimate_tokens, quote
from support.density import images_in, leaves, question_in, report_of, texts_in
from support.gemini import serving_gemini
from support.providers import KEY, Reply, serving

SHIPPED = {each.id: each for each in CONFIGURATIONS}
TEXT = build_corpus(sections=2).text


@pytest.fixture
def hosted(cli, tmp_path):
    def run(configs, *more):
        return cli("density", "--reader=hosted", "--sections=2", "--configs", configs, "--out", tmp_path / "run", *more)

    return run


@pytest.fixture(autouse=True)
def no_plot(monkeypatch):
    monkeypatch.setattr("critlab.density.reporting.plot.save_plot", lambda run, path: None)


def reading(request):
    return question_in(request).expected


def billing(images, text=900):
    """A perfect reader, billed so much for the pages or the text, and a few tokens more than the question."""

    def respond(request):
        question = question_in(request)
        tokens = (images if images_in(request) else text) + estimate_tokens(question.prompt) + 7
        return Reply(question.expected, input_tokens=tokens)

    return respond


def assert_each_question_came_once_with_the_pages(received, style):
    assert sorted(texts_in(request) for request in received) == sorted(
        [question.prompt] for question in build_corpus(sections=2).questions
    )
    assert all(images_in(request) == [page.png for page in render(TEXT, style)] for request in received)


def test_anthropic_gets_the_pages_and_one_request_a_question(hosted, monkeypatch):
    with serving(reading, monkeypatch) as provider:
        report = report_of(hosted("anthropic-std-5x8-1bit", "--json"))
    assert_each_question_came_once_with_the_pages(provider.received, SHIPPED["anthropic-std-5x8-1bit"].style)
    assert {request.body["model"] for request in provider.received} == {"claude-fable-5"}
    assert report["configurations"]["anthropic-std-5x8-1bit"]["needles"]["correct"] == 2


def test_openai_gets_the_pages_with_their_detail(hosted, monkeypatch):
    with serving(reading, monkeypatch) as provider:
        report_of(hosted("openai-5.5-strip-5x8-aa", "--json"))
    assert_each_question_came_once_with_the_pages(provider.received, SHIPPED["openai-5.5-strip-5x8-aa"].style)
    assert all(dict(leaves(request.body))["detail"] == "original" for request in provider.received)


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("gemini-medium-1148", "MEDIA_RESOLUTION_MEDIUM"),
        ("gemini-3-low-1148", "MEDIA_RESOLUTION_LOW"),
        ("gemini-small-384", None),
    ],
)
def test_gemini_gets_the_pages_with_their_media_resolution(hosted, monkeypatch, name, level):
    with serving_gemini(reading, monkeypatch) as received:
        report = report_of(hosted(name, "--json"))
    assert_each_question_came_once_with_the_pages(received, SHIPPED[name].style)
    assert {request.body["generationConfig"].get("mediaResolution") for request in received} == {level}
    assert all(SHIPPED[name].model in request.path for request in received)
    assert report["configurations"][name]["gist"]["correct"] == 3


def test_gemini_gets_ultra_on_each_of_several_pages(hosted, monkeypatch, tmp_path):
    own = tmp_path / "own.yaml"
    own.write_text("configurations: [{id: u, model: gemini-3-pro-preview, max_height: 88, media_resolution: ultra}]")
    with serving_gemini(reading, monkeypatch) as received:
        report_of(hosted(own, "--json"))
    assert_each_question_came_once_with_the_pages(
        received, replace(SHIPPED["anthropic-std-5x8-1bit"].style, max_height=88)
    )
    assert [text for key, text in leaves(received[0].body) if key == "level"] == ["MEDIA_RESOLUTION_ULTRA_HIGH"] * 2


def test_the_text_control_is_sent_text_and_measures_the_saving(hosted, monkeypatch):
    predicted = quote(TEXT, SHIPPED["anthropic-std-5x8-aa"]).image_tokens
    with serving(billing(predicted), monkeypatch) as provider:
        report = report_of(hosted("anthropic-std-5x8-aa,anthropic-text-control", "--json"))
    assert sum(texts_in(request)[0] == TEXT and not images_in(request) for request in provider.received) == 5
    cost = report["configurations"]["anthropic-std-5x8-aa"]["cost"]
    assert (cost["tokens"], cost["gaps"], cost["text_tokens"], cost["text_measured"]) == (predicted, 0, 907, True)
    assert cost["dollars_saved"] == pytest.approx((907 - predicted) * cost["dollars_per_million"] / 1e6)
    assert report["frontiers"][0]["pick"] == "anthropic-std-5x8-aa"


def test_a_bill_that_departs_from_the_prediction_is_flagged_and_decides(hosted, monkeypatch):
    with serving(billing(images=2000), monkeypatch):
        result = hosted("anthropic-std-5x8-aa,anthropic-text-control")
    assert "Billing gap: anthropic-std-5x8-aa was billed about 2,007 tokens" in result.stdout
    assert "rejected: it saves no tokens" in result.stdout


@pytest.mark.parametrize(
    "reply", [Reply(""), Reply("", "content_filter"), Reply("d83c", "length"), Reply(status=400)], ids=repr
)
def test_a_failed_call_is_no_answer_and_is_paid_once(hosted, monkeypatch, reply):
    with serving(lambda request: reply, monkeypatch) as provider:
        found = report_of(hosted("anthropic-std-5x8-aa", "--json"))["configurations"]["anthropic-std-5x8-aa"]
    assert (found["needles"]["no_answer"], found["needles"]["silent_wrong"], found["gate"]) == (2, 0, "undecided")
    assert len(provider.received) == 5


def test_a_provider_without_a_key_is_skipped_with_a_line(hosted, monkeypatch):
    with serving_gemini(reading, monkeypatch):
        result = hosted("gemini-small-384,openai-*", "--json")
    assert "Skipped openai, as OPENAI_API_KEY is not set" in result.stderr
    assert "gemini-2.5-flash is retired" in result.stderr
    assert list(report_of(result)["configurations"]) == ["gemini-small-384"]


def test_with_no_key_at_all_nothing_is_run(hosted, tmp_path):
    result = hosted("*")
    assert (result.exit_code, result.stderr.count("Skipped")) == (2, 3)
    assert not (tmp_path / "run").exists()


def test_fail_fast_pays_for_nothing_after_the_first_silent_wrong_read(hosted, monkeypatch):
    with serving(lambda request: "0123456789ab", monkeypatch) as provider:
        report = report_of(hosted("anthropic-std-5x8-aa", "--fail-fast", "--json"))
        report_of(hosted("anthropic-std-5x8-aa", "--fail-fast", "--json"))
    assert len(provider.received) == 1
    assert report["configurations"]["anthropic-std-5x8-aa"]["partial"]


def test_running_again_pays_for_nothing_and_a_cap_stops_the_spending(hosted, monkeypatch):
    with serving(reading, monkeypatch) as provider:
        assert (hosted("anthropic-std-5x8-aa", "--max-cost=0").exit_code, len(provider.received)) == (3, 0)
        for _ in range(2):
            assert (hosted("anthropic-std-5x8-aa").exit_code, len(provider.received)) == (0, 5)


def test_a_key_alone_starts_no_spending(cli, monkeypatch, tmp_path):
    with serving(reading, monkeypatch) as provider:
        assert cli("density", "--configs=anthropic-text-control", "--out", tmp_path).exit_code == 0
        assert cli("density", "--reader=hosted", "--dry-run").exit_code == 0
    assert provider.received == []


def test_a_reader_can_be_sent_to_a_worker_without_its_key(monkeypatch):
    with serving(reading, monkeypatch):
        reader = HostedReader(SHIPPED["anthropic-std-5x8-aa"])
    assert KEY.encode() not in pickle.dumps(reader)
    assert pickle.loads(pickle.dumps(reader)) == reader
