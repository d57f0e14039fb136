import pytest


@pytest.fixture
def tracing_is_put_back(monkeypatch):
    """OpenTelemetry's provider is set once a process, and would go on tracing every later test."""
    import logfire
    from opentelemetry import trace
    from pydantic_ai import Agent

    from critlab import tracing

    monkeypatch.setattr(tracing, "content_allowed", True)
    logfire.configure(send_to_logfire=False, console=False)
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", logfire.DEFAULT_LOGFIRE_INSTANCE.config.get_tracer_provider())
    yield
    monkeypatch.undo()
    Agent.instrument_all(False)
    logfire.configure(send_to_logfire=False, console=False)
    trace._TRACER_PROVIDER = None
