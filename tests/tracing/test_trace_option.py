import json

import pytest

from support.otlp import attributes, receiving
from support.providers import ANTHROPIC_MODEL, KEY, Reply, serving

pytestmark = pytest.mark.usefixtures("tracing_is_put_back")

RUBRIC = {"checks": [{"id": "session-ends", "must": "yes"}], "examples": {"good": "yes", "bad": "no"}}
SUITE = {
    "name": "logins",
    "trials": 1,
    "arms": {"reflecting": {"capabilities": [{"Reflect": {"rubric": RUBRIC}}]}},
    "tasks": [
        {"id": "session", "prompt": "Does the session end?", "rubric": RUBRIC},
        {"id": "broken\x1b[2J", "prompt": "Crash.", "rubric": RUBRIC},
    ],
}


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    def respond(request):
        return Reply(f"Bad request with {KEY}", status=400) if "Crash" in str(request.body) else f"yes, zebra {KEY}"

    def run_suite(*options):
        (tmp_path / "suite.yaml").write_text(json.dumps(SUITE))
        with serving(respond, monkeypatch):
            result = cli("run", "suite.yaml", "--model", ANTHROPIC_MODEL, "--out", "run", "--json", *options)
        assert result.exit_code == 0, result.stderr
        assert json.loads(result.stdout)["arms"]["reflecting"]["passed"] == 1
        return result.stderr

    monkeypatch.chdir(tmp_path)
    return run_suite


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


def test_an_otlp_endpoint_gets_the_whole_trace_and_no_key(run, receiver, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    assert "Sending a trace, with prompts and answers, to the OTLP endpoint." in run("--trace")
    names = {span.name.split()[0] for span in receiver.spans}
    assert names >= {"experiment", "evaluate", "case:", "invoke_agent", "chat", "round", "grade"}
    assert len({span.trace_id for span in receiver.spans}) == 1
    assert {event.event_name for event in receiver.events} == {"gen_ai.evaluation.result"}
    [case] = [found for span in receiver.spans if (found := attributes(span)).get("case_name") == "session"]
    assert (case["output"], json.loads(case["critlab.checks"])) == ("yes, zebra [redacted]", {"session-ends": True})
    assert case["critlab.cost"] > 0
    assert b"Bad request with [redacted]" in receiver.raw
    assert KEY.encode() not in receiver.raw


def test_a_token_sends_it_to_logfire_and_content_can_stay_here(run, receiver, monkeypatch):
    monkeypatch.delenv("LOGFIRE_SEND_TO_LOGFIRE")
    monkeypatch.setenv("LOGFIRE_BASE_URL", receiver.url)
    monkeypatch.setenv("LOGFIRE_TOKEN", "dummy-write-token")
    assert "without prompts and answers, to Logfire." in run("--trace", "--no-trace-content")
    assert receiver.authorizations == {"dummy-write-token"}
    assert b"session-ends" in receiver.raw
    assert not [text for text in (b"zebra", b"Does the", b"Bad request") if text in receiver.raw]


def test_with_nowhere_to_send_it_the_console_gets_a_tree(run):
    said = run("--trace", "--concurrency", "1")
    assert "\n  evaluate reflecting\n    case: session\n      agent run\n" in said
    assert "        round 1\n          grade: pass\n" in said
    assert "\x1b" not in said
    assert KEY not in said


def test_nothing_is_sent_unless_asked(run, receiver, monkeypatch):
    import logfire

    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    run()
    logfire.force_flush()
    assert receiver.raw == b""
