import pytest

from critlab import Check, Rubric


@pytest.fixture
def rubric():
    checks = [Check("agrees", must="yes", feedback="Say yes."), Check("calm", must_not="!+", feedback="Don't shout.")]
    return Rubric(checks, name="assent", version="2", good=["yes"], bad=["no", "yes!"])


@pytest.fixture(autouse=True)
def inspect_keeps_its_files_here(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.getbasetemp() / "data"))
