import pytest

from critlab import Arm, Experiment
from support.experiments import Counted, tasks

WHOLE = "task,answer,verdict\na,x,pass\nb,x,fail\nc,x,fail\n"
EASY_PART = "task,answer,verdict\na,x,pass\n"


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "old.csv").write_text(WHOLE)
    (tmp_path / "new.csv").write_text(EASY_PART)
    return tmp_path / "old.csv", tmp_path / "new.csv"


def test_an_imported_arm_that_lacks_tasks_leaves_the_gate_undecided(tables, cli, tmp_path):
    cli("import", *tables, "--out", tmp_path / "run")
    cli("export", tmp_path / "run", tmp_path / "export")
    for folder in ("run", "export"):
        result = cli("report", tmp_path / folder, "--fail-under", "0.9")
        assert result.exit_code == 3
        assert "new was imported without 2 of the tasks" in result.stderr


def test_so_does_one_that_was_imported_apart(tables, cli, tmp_path):
    for table in tables:
        cli("import", table, "--out", tmp_path / table.stem)
    assert cli("report", tmp_path / "old", tmp_path / "new", "--fail-under", "0.9").exit_code == 3
    assert cli("report", tmp_path / "new", "--fail-under", "0.9").exit_code == 0


def test_tasks_that_only_the_baseline_lacks_do_not_shut_the_gate(tables, cli, tmp_path):
    cli("import", *reversed(tables), "--out", tmp_path / "run")
    assert cli("report", tmp_path / "run", "--fail-under", "0.3").exit_code == 0


def test_an_arm_that_is_limited_on_purpose_passes(cli, tmp_path):
    Experiment(tasks(3), [Arm("old", Counted("no")), Arm("new", Counted("yes"), tasks=["t1"])], 1).run_sync(tmp_path)
    assert cli("report", tmp_path, "--fail-under", "0.9").exit_code == 0
