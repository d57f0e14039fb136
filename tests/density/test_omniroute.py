"""A loopback gateway that sends each form of OmniRoute's header. No test uses the default address."""

import json

import pytest

from critlab.density import build_corpus
from critlab.density.quote import estimate_tokens
from support.density import images_in, question_in, report_of, texts_in
from support.providers import KEY, Reply, serving

ARM = "omniroute-claude-fable-5"
GATEWAY_KEY = "gateway-key-0123456789"
ASKED = "omniglyph; source=request-header"
TAIL = "tokens=4000->1000; rules: dedupx3, trimx1"


@pytest.fixture
def through(cli, monkeypatch, tmp_path):
    """Run through a gateway with this header. Gives the route's report, the gateway's requests, and the export."""
    monkeypatch.setattr("critlab.density.reporting.plot.save_plot", lambda run, path: None)

    def run(header, *, renders=True, answer=None, direct=True):
        def forward(request):
            question, off = question_in(request), request.headers["x-omniroute-compression"] == "off"
            said = "off; source=request-header" if off else header
            return Reply(
                answer or question.expected,
                input_tokens=(500 if renders and not off else 2000) + estimate_tokens(question.prompt),
                headers={"X-OmniRoute-Compression": said} if said else {},
            )

        anthropic = serving(lambda request: question_in(request).expected, monkeypatch if direct else None)
        with anthropic, serving(forward) as gateway:
            monkeypatch.setenv("OMNIROUTE_URL", gateway.url + "/")
            monkeypatch.setenv("OMNIROUTE_API_KEY", GATEWAY_KEY)
            report = report_of(cli("density", "--via-omniroute", "--sections=2", "--out", tmp_path, "--json"))
        rows = [json.loads(line) for line in (tmp_path / "reads.jsonl").read_text().splitlines()]
        return report["routes"][ARM], gateway.received, [row for row in rows if row["configuration"] == ARM]

    return run


def twins(received):
    return sum(request.headers["x-omniroute-compression"] == "off" for request in received)


def test_the_gateway_gets_the_text_its_own_key_and_the_engines_header(through, monkeypatch, tmp_path):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "anthropic-token-0123456789")
    _, received, _ = through(f"{ASKED}; {TAIL}")
    assert len(received) == 5
    for request in received:
        assert request.path.startswith("/v1/messages")
        assert (texts_in(request)[0], images_in(request)) == (build_corpus(sections=2).text, [])
        assert request.headers["x-api-key"] == GATEWAY_KEY
        assert not any("anthropic-token" in value or KEY in value for value in request.headers.values())
        assert request.headers["x-omniroute-compression"] == "engine:omniglyph"
        assert request.headers["x-omniroute-no-cache"] == request.headers["x-omniroute-no-memory"] == "true"
    assert all(GATEWAY_KEY.encode() not in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize(
    "header",
    [
        "tokens=4000->1000",
        f"{ASKED}; {TAIL}",
        f"{ASKED}; {TAIL}, ...",
        "stacked; source=request-header; tokens=4000->3000; rules: ax1; tokens=3000->1000; rules: bx1",
    ],
)
def test_token_counts_in_the_header_prove_the_route(through, header):
    route, received, rows = through(header)
    assert (route["proven"], route["compressed"], route["median_saving"], twins(received)) == (True, 5, 0.75, 0)
    assert {(row["gateway"]["original_tokens"], row["gateway"]["compressed_tokens"]) for row in rows} == {(4000, 1000)}


@pytest.mark.parametrize("header", [ASKED, "engine:omniglyph; source=request-header", None])
def test_without_counts_one_twin_request_shows_the_rendering(through, header):
    route, received, rows = through(header)
    assert (route["proven"], route["compressed"], twins(received)) == (True, 5, 1)
    assert route["median_saving"] == pytest.approx(0.74, abs=0.01)
    assert max(row["cost"] for row in rows) > 2 * min(row["cost"] for row in rows), "the twin's cost is counted"


@pytest.mark.parametrize(
    ("header", "twin_requests"),
    [("off; source=off", 0), ("off; source=request-header", 0), (ASKED, 1), (None, 1), ("tokens=900->900", 0)],
)
def test_equal_hits_prove_nothing_when_nothing_was_compressed(through, header, twin_requests):
    route, received, _ = through(header, renders=False)
    assert (route["proven"], route["compressed"], twins(received)) == (False, 0, twin_requests)
    assert "did NOT compress" in route["conclusion"]
    assert "omniglyph engine may be off" in route["conclusion"]


@pytest.mark.parametrize("header", [f"standard; source=active-profile; {TAIL}", "codex-responses; source=default"])
def test_compression_by_another_engine_does_not_prove_the_route(through, header):
    route, _, _ = through(header)
    assert (route["proven"], route["compressed"]) == (False, 5)
    assert "not omniglyph" in route["conclusion"]


def test_fewer_hits_than_the_direct_route_do_not_prove_it(through):
    route, _, _ = through(ASKED, answer="ILEGIVEL")
    assert "it read 0 needles and 0 facts, and the direct route 2 and 3" in route["conclusion"]


def test_the_route_is_not_proven_without_the_direct_one(through):
    route, _, _ = through(ASKED, direct=False)
    assert (route["proven"], route["compressed"]) == (False, 5)
    assert "direct route was not run" in route["conclusion"]


@pytest.mark.parametrize(
    ("key", "scheme", "configs", "message"),
    [
        ("", "http://", "anthropic-std*", "set OMNIROUTE_API_KEY"),
        (GATEWAY_KEY, "", "anthropic-std*", "OMNIROUTE_URL is"),
        (GATEWAY_KEY, "http://", "gemini-*", "only for Anthropic"),
    ],
)
def test_a_bad_set_up_is_refused_before_any_request(cli, monkeypatch, tmp_path, key, scheme, configs, message):
    with serving(lambda request: "", monkeypatch) as gateway:
        monkeypatch.setenv("OMNIROUTE_URL", gateway.url.replace("http://", scheme))
        monkeypatch.setenv("OMNIROUTE_API_KEY", key)
        result = cli("density", "--via-omniroute", "--configs", configs, "--out", tmp_path)
    assert (result.exit_code, gateway.received) == (2, [])
    assert message in result.stderr
