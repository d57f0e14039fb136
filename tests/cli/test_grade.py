import json

import pytest


@pytest.fixture
def rubric(tmp_path):
    (tmp_path / "r.yaml").write_text("checks:\n  - {id: calm, must_not: '!.*', feedback: Calm down.}\n")
    return tmp_path / "r.yaml"


@pytest.mark.parametrize(("text", "code", "word"), [("fine", 0, "pass"), ("no!", 1, "fail"), (" ", 3, "n/a (empty)")])
def test_standard_input_is_graded_and_each_outcome_has_its_exit_code(cli, rubric, text, code, word):
    result = cli("grade", rubric, input=text)
    assert result.exit_code == code
    assert f"standard input: {word}" in result.stdout


def test_a_failure_shows_its_evidence_as_plain_text(cli, rubric):
    output = cli("grade", rubric, input="a\n![red]\x1b[2J".encode("utf-16")).stdout
    assert r"✗ calm: Calm down. (line 2: '![red]\x1b[2J')" in output


def test_several_files_are_counted_and_na_is_apart(cli, rubric, tmp_path):
    files = [tmp_path / name for name in "abc"]
    for path, text in zip(files, ["fine", "no!", ""], strict=True):
        path.write_text(text)
    assert "1 passed, 1 failed, 1 n/a." in cli("grade", rubric, *files).stdout
    result = cli("grade", rubric, *files, "--json")
    assert result.exit_code == 1
    assert [entry["outcome"] for entry in json.loads(result.stdout)["results"]] == ["pass", "fail", "n/a"]


def test_a_missing_file_is_bad_input(cli):
    result = cli("grade", "briefing", "nowhere.txt")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "nowhere.txt" in result.stderr
