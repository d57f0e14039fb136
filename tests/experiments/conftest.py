import json

import pytest

from critlab.experiments import runner


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(runner, "BACKOFF_SECONDS", (0.001, 0.002))


@pytest.fixture
def report(cli):
    def read(*arguments):
        result = cli("report", *arguments, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return read
