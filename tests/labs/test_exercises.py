import json
import subprocess
import sys

import pytest

from critlab.cli.lab import LABS, lab_folder

each_lab = pytest.mark.parametrize("name", LABS)


def checked(cli, name, folder):
    result = cli("lab", name, "--check", folder, "--json")
    return result.exit_code, [step["holds"] for step in json.loads(result.stdout)["steps"]]


@pytest.fixture
def starter(cli, tmp_path):
    assert cli("lab", "reflection", "--copy", tmp_path / "mine").exit_code == 0
    return tmp_path / "mine" / "lab.py"


def fill_in(starter, number, code):
    starter.write_text(starter.read_text("utf-8").replace(f'raise NotImplementedError("TODO {number}")', code), "utf-8")


@each_lab
def test_the_starter_fails_every_step_and_the_lab_itself_passes(cli, tmp_path, name):
    assert cli("lab", name, "--copy", tmp_path).exit_code == 0
    code, holds = checked(cli, name, tmp_path)
    assert (code, set(holds)) == (1, {False})
    assert checked(cli, name, lab_folder(name)) == (0, [True] * len(holds))

    text = (tmp_path / "lab.py").read_text("utf-8")
    assert all(f"# TODO {number}: " in text for number in range(1, len(holds) + 1))
    assert "STEP" not in text
    assert (tmp_path / "README.md").is_file() and (tmp_path / "README.es.md").is_file()


def test_the_labs_are_listed(cli):
    assert [lab["name"] for lab in json.loads(cli("lab", "--json").stdout)["labs"]] == ["reflection", "lore", "density"]
    assert "reflection" in cli("lab").stdout
    unknown = cli("lab", "reflexion")
    assert unknown.exit_code == 2 and "reflection, lore, density" in unknown.stderr


def test_a_students_work_is_never_overwritten(cli, starter):
    starter.write_text("mine")
    result = cli("lab", "reflection", "--copy", starter.parent)
    assert (result.exit_code, starter.read_text()) == (2, "mine")


def test_the_check_tells_which_steps_hold_and_hints_at_the_next(cli, starter):
    fill_in(starter, 1, 'return shipped.with_checks(Check("mine", not_copied_from=script["dossier"]))')
    said = cli("lab", "reflection", "--check", starter.parent).stdout
    assert "✓ 1." in said and "✗ 2." in said
    assert "TODO 2 is still to do (line" in said and said.count("Hint: ") == 1


@pytest.mark.parametrize(
    ("number", "code", "problem"),
    [
        (1, "return shipped", "still pass"),
        (1, "return shipped.nothing", "AttributeError"),
        (2, "return Reflect(critic=critic)", "B wrote 3 drafts"),
        (3, "return Reflect(rubric, max_drafts=drafts)", "objection never reached"),
        (3, "return Reflect(critic=critic, max_drafts=drafts)", "C stopped there"),
        (4, "return Reflect(rubric, max_drafts=drafts)", "getting feedback"),
        (4, "return None", "should return a capability"),
        (5, 'return "ahead"', "should be 'level'"),
    ],
)
def test_a_wrong_answer_does_not_hold(cli, starter, number, code, problem):
    fill_in(starter, number, code)
    steps = json.loads(cli("lab", "reflection", "--check", starter.parent, "--json").stdout)["steps"]
    assert problem in steps[number - 1]["problem"]


def test_a_file_that_does_not_load_is_named_with_its_line(cli, starter):
    starter.write_text("import os\ndef broken(:\n")
    result = cli("lab", "reflection", "--check", starter.parent)
    assert result.exit_code == 2 and "SyntaxError" in result.stderr and "line 2" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_work_saved_by_a_windows_editor_is_checked_all_the_same(cli, starter, encoding):
    solution = (lab_folder("reflection") / "lab.py").read_text("utf-8")
    starter.write_text(solution, encoding, errors="replace", newline="\r\n")
    assert checked(cli, "reflection", starter.parent)[0] == 0


def test_a_starter_that_is_run_too_early_names_its_next_step(starter):
    ran = subprocess.run([sys.executable, starter, "--model=test"], capture_output=True, text=True, cwd=starter.parent)
    assert ran.returncode == 2 and "TODO 1 in the lab is not done yet" in ran.stderr and "Traceback" not in ran.stderr
