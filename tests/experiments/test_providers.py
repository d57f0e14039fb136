"""The real Anthropic and OpenAI SDKs, against a loopback mock."""

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.capabilities import Thinking
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from critlab import Arm, Guard, InputError, Reflect, Run, StopRunError
from critlab.core import calls
from support.experiments import SAYS_YES, experiment
from support.providers import ANTHROPIC_MODEL, KEY, MODELS, OPENAI_CHAT_MODEL, Reply, serving

each_model = pytest.mark.parametrize("model", MODELS)


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """One attempt on a model whose replies are these, the last one for ever. Returns it, and the requests made."""

    def run(model, *replies, timeout=30, **agent):
        with serving(lambda _: replies[min(len(mock.received), len(replies)) - 1], monkeypatch) as mock:
            result = experiment(trials=1, count=1, only=Agent(model, **agent)).run_sync(tmp_path, timeout=timeout)
        (attempt,) = result.attempts(transcripts=True)
        return attempt, mock.received

    return run


@each_model
def test_an_answer_is_stored_with_the_model_that_gave_it_and_what_it_took(ask, model):
    real = "claude-haiku-4-5" if model == ANTHROPIC_MODEL else "gpt-5-mini"
    attempt, _ = ask(model, Reply("yes", model=real), model_settings={"thinking": "low"})
    answer = attempt.answer
    assert (attempt.verdict.outcome, answer.model, answer.effort) == ("pass", real, "low")
    assert (answer.usage.input_tokens, answer.usage.output_tokens, answer.usage.requests) == (100, 20, 1)
    assert answer.cost > 0
    assert [message["kind"] for message in answer.transcript] == ["request", "response"]


def test_an_effort_that_the_model_cannot_take_is_not_recorded_as_used(ask):
    attempt, received = ask("openai-chat:gpt-4o", Reply("yes"), model_settings={"thinking": "high"})
    assert "reasoning_effort" not in received[0].body
    assert attempt.answer.effort is None


@each_model
@pytest.mark.parametrize(("status", "error"), [(429, "rate_limit"), (529, "overloaded"), (503, "overloaded")])
def test_a_busy_provider_is_asked_again(ask, model, status, error, monkeypatch):
    monkeypatch.setattr("critlab.core.calls.BACKOFF_SECONDS", (0.001,) * 5)
    attempt, received = ask(model, *[Reply(status=status, error=error)] * 4, Reply("yes"))
    assert (attempt.verdict.outcome, len(received)) == ("pass", 5)


@each_model
def test_a_rate_limit_that_never_lifts_is_an_error(ask, model):
    attempt, received = ask(model, Reply(status=429, error="rate_limit"))
    assert (attempt.verdict.outcome, attempt.verdict.reason) == ("n/a", "error")
    assert len(received) == 1 + len(calls.BACKOFF_SECONDS)


@each_model
@pytest.mark.parametrize(("error", "message"), [("quota", "out of credit"), ("auth", "rejected the API key")])
def test_no_credit_or_a_bad_key_stops_the_run_and_stores_nothing(ask, tmp_path, model, error, message):
    status = 401 if error == "auth" else 400 if model == ANTHROPIC_MODEL else 429
    with pytest.raises(StopRunError, match=message) as stopped:
        ask(model, Reply(f"Wrong key: {KEY}" if error == "auth" else "", status=status, error=error))
    assert KEY not in str(stopped.value)
    assert Run.open(tmp_path).missing() == 1


@each_model
@pytest.mark.parametrize("text", ["yes, and then", ""])
@pytest.mark.parametrize(("finish", "reason"), [("length", "truncated"), ("content_filter", "filtered")])
def test_a_cut_off_or_refused_reply_is_na_and_its_cost_is_kept(ask, model, text, finish, reason):
    attempt, received = ask(model, Reply(text, finish))
    assert (attempt.verdict.outcome, attempt.verdict.reason, len(received)) == ("n/a", reason, 1)
    assert attempt.answer.cost > 0


@each_model
def test_an_empty_reply_is_na_and_is_paid_once(ask, model):
    attempt, received = ask(model, Reply(""), Reply("yes"))
    assert (attempt.verdict.reason, len(received), attempt.answer.usage.input_tokens) == ("empty", 1, 100)
    assert attempt.answer.cost > 0


@each_model
def test_a_hanging_provider_is_a_timeout(ask, model):
    assert ask(model, Reply(hang=True), timeout=0.5)[0].verdict.reason == "timeout"


def test_an_unpriced_model_has_no_cost_and_is_refused_under_a_cap(ask, tmp_path, monkeypatch):
    assert ask("openai-chat:home-made", Reply("yes"))[0].answer.cost is None
    with serving(lambda _: "yes", monkeypatch) as mock, pytest.raises(InputError, match="no known price"):
        experiment(only=Agent("openai-chat:home-made")).run_sync(tmp_path / "capped", max_cost=5)
    assert not mock.received


def test_a_key_given_in_code_never_reaches_the_store(tmp_path):
    key = "given-in-code-0123456789"
    with serving(lambda _: Reply(f"Trouble with {key}", status=400)) as mock:
        model = AnthropicModel("claude-sonnet-4-5", provider=AnthropicProvider(api_key=key, base_url=mock.url))
        run = experiment(trials=1, only=Agent(model)).run_sync(tmp_path)
    assert "Trouble with [redacted]" in next(run.attempts()).answer.error
    assert key.encode() not in (tmp_path / "run.sqlite").read_bytes()


def test_a_guarded_agents_rejected_answer_is_a_failure_and_not_na(ask):
    assert ask(OPENAI_CHAT_MODEL, Reply("no"), capabilities=[Guard(SAYS_YES)])[0].verdict.outcome == "fail"


def test_a_reflection_is_stored_with_its_rounds_and_their_whole_usage(ask):
    answer = ask(OPENAI_CHAT_MODEL, Reply("no"), Reply("yes"), capabilities=[Reflect(SAYS_YES)])[0].answer
    assert [each["draft"] for each in answer.details["reflection"]["rounds"]] == ["no", "yes"]
    assert answer.usage.input_tokens == 200


def test_an_empty_revision_does_not_lose_the_draft_before_it(ask):
    attempt, _ = ask(OPENAI_CHAT_MODEL, Reply("no"), Reply(""), capabilities=[Reflect(SAYS_YES)])
    assert (attempt.answer.text, attempt.verdict.outcome) == ("no", "fail")


class Shape(BaseModel):
    sides: int


def look_up(name: str) -> str:
    return name


def with_dynamic_prompt():
    agent = Agent("test")
    agent.system_prompt(lambda: "Be kind.")
    return agent


def test_whatever_decides_an_agents_answers_changes_its_fingerprint():
    builders = [
        lambda: Agent("test"),
        lambda: Agent(ANTHROPIC_MODEL, defer_model_check=True),
        lambda: Agent("test", instructions="Be brief."),
        lambda: Agent("test", instructions=lambda: "Be brief."),
        lambda: Agent("test", system_prompt="Be kind."),
        with_dynamic_prompt,
        lambda: Agent("test", model_settings={"thinking": "high"}),
        lambda: Agent("test", model_settings={"temperature": 0}),
        lambda: Agent("test", capabilities=[Thinking("low")]),
        lambda: Agent("test", capabilities=[Reflect(SAYS_YES, max_drafts=2)]),
        lambda: Agent("test", capabilities=[Reflect(SAYS_YES, max_drafts=3)]),
        lambda: Agent("test", tools=[look_up]),
        lambda: Agent("test", output_type=Shape),
    ]
    first, second = ([Arm("a", build()).record().fingerprint for build in builders] for _ in range(2))
    assert first == second
    assert len(set(first)) == len(builders)


def test_headers_are_no_facet():
    agent = Agent("test", model_settings={"extra_headers": {"Authorization": "Bearer abc"}, "temperature": 0})
    assert Arm("a", agent).record().facets["settings"] == {"temperature": 0}
