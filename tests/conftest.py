import json
import os
from pathlib import Path

import pytest

# Set before any library is imported, and inherited by every subprocess.
os.environ.update(
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    DO_NOT_TRACK="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
    LOGFIRE_SEND_TO_LOGFIRE="false",
    LOGFIRE_IGNORE_NO_CONFIG="1",
)
# No test may spend the developer's money or send a trace to their account.
for name in list(os.environ):
    if name.startswith(("ANTHROPIC_", "OPENAI_", "GEMINI_", "GOOGLE_API", "OMNIROUTE_", "OTEL_", "LOGFIRE_TOKEN")):
        del os.environ[name]
os.environ.pop("CRITLAB_MODEL", None)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def reference_data():
    """Other people's data, which is kept beside the repository and never in it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data (../shared/data) is not beside this checkout")
    return folder


@pytest.fixture
def cli():
    """Run `critlab` in this process. The result has `exit_code`, `stdout` and `stderr`; a traceback fails the test."""
    from click.testing import CliRunner

    from critlab.cli import main

    def invoke(*arguments, input=None):
        return CliRunner().invoke(main, [str(argument) for argument in arguments], input, catch_exceptions=False)

    return invoke


@pytest.fixture
def report(cli):
    def read(*arguments):
        result = cli("report", *arguments, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return read


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("critlab.core.calls.BACKOFF_SECONDS", (0.001, 0.002))
