import json

import pytest
from pydantic_ai.exceptions import ModelHTTPError

import critlab
from critlab.cli.exercise import load
from critlab.cli.lab import lab_folder
from support.scripted import GOOD, Scripted, cut_off, findings

PASSING = critlab.Rubric.load("briefing").examples("good")[0].text
WEAK = "Find Evan McCulloch."
FAITHFUL = findings(("", True, ""))
A_AND_B = [WEAK, WEAK, GOOD]


@pytest.fixture
def lab(cli, tmp_path, monkeypatch):
    """Runs the lab on a model that gives these replies."""
    monkeypatch.chdir(tmp_path)

    def run(replies, *options):
        model = Scripted(*replies)
        monkeypatch.setattr(critlab, "choose_model", lambda name: model)
        result = cli("lab", "reflection", *options)
        assert (result.exit_code, model.replies) == (0, [])
        return result

    return run


@pytest.mark.parametrize("lang", ["en", "es"])
def test_the_pasted_dossier_scores_six_of_seven_and_the_lab_catches_the_copy(lang):
    module = load(lab_folder("reflection") / "lab.py")
    script = module.read_script(lang)
    assert critlab.Rubric.load(script["rubric"]).grade(script["dossier"]).score == 6 / 7
    failed = module.build_rubric(script).grade(script["dossier"]).failed_checks
    assert [check.id for check in failed] == ["risk-line", "own-words"]
    assert script["say"].keys() == module.read_script("en")["say"].keys()


@pytest.mark.parametrize(
    ("c", "d", "words"),
    [
        ([PASSING, FAITHFUL], [WEAK, WEAK], "C beat D, 100.0% to 37.5%"),
        ([PASSING, FAITHFUL], [WEAK, PASSING], "C did not beat D: both scored 100.0%"),
        ([WEAK, FAITHFUL] * 2, [PASSING], "C did not beat D: it scored 37.5% against 100.0%"),
        ([PASSING, FAITHFUL], [cut_off(WEAK), cut_off(WEAK)], "can't be compared"),
        ([ModelHTTPError(400, "scripted")], [PASSING], "can't be compared"),
    ],
)
def test_the_closing_words_follow_the_numbers(lab, c, d, words):
    said = lab([*A_AND_B, *c, *d]).stdout
    assert words in said and "approved 1 of 1 that the rubric fails" in said
    assert ("One trial proves little" in said) == ("compared" not in words)


def test_one_pass_beating_the_control_is_called_chance(lab):
    assert "chance alone" in lab([PASSING, WEAK, GOOD, PASSING, FAITHFUL, WEAK, WEAK]).stdout


def test_the_table_counts_the_critics_calls_and_tokens(lab):
    replies = [*A_AND_B, WEAK, FAITHFUL, PASSING, FAITHFUL, PASSING]
    row = json.loads(lab(replies, "--json").stdout)["table"]["C"]
    assert (row["score"], row["drafts"], row["calls"], row["tokens"]) == (1, 2, 4, 60)
    assert (row["failing_approved"], row["failing_reviewed"]) == (1, 1)


def test_the_same_line_again_pays_nothing_and_more_trials_run_only_what_is_new(lab):
    trial = [PASSING, PASSING, GOOD, PASSING, FAITHFUL, PASSING]
    first, again = lab(trial), lab([])
    assert first.stdout.count("8/8  ✓ name") == again.stdout.count("8/8  ✓ name") == 4
    assert "already stored" in again.stderr and "already stored" not in first.stderr
    assert "2 trials can't tell C from D" in lab(trial, "-n", 2).stdout


def test_another_language_gets_its_own_folder_and_words(lab):
    trial = [*A_AND_B, *[WEAK, FAITHFUL] * 2, WEAK, WEAK]
    lab(trial)
    assert "C no superó a D" in lab(trial, "--lang", "es").stdout


def test_the_recording_is_shown_with_no_model_and_says_what_it_is(cli, monkeypatch):
    monkeypatch.setattr(critlab, "choose_model", None)
    said = cli("lab", "reflection", "--recorded").stdout
    assert "A recording of a real run" in said and "SmolLM2-1.7B-Instruct" in said and "✓ name" in said


@pytest.mark.parametrize(("lang", "readme"), [("en", "README.md"), ("es", "README.es.md")])
def test_the_readme_quotes_the_recordings_own_table_and_closing_words(cli, lang, readme):
    quoted = (lab_folder("reflection") / readme).read_text("utf-8").split("```text")[1].split("```")[0]
    assert " ".join(quoted.split()) in " ".join(cli("lab", "reflection", "--recorded", "--lang", lang).stdout.split())
    assert quoted.count("%") > 4


@pytest.mark.slow
def test_it_runs_on_the_smallest_real_model(cli, tmp_path):
    result = cli("lab", "reflection", "--model", "local:tiny", "--out", tmp_path / "run", "--json")
    assert result.exit_code == 0
    assert all(row["drafts"] >= 1 and row["tokens"] > 100 for row in json.loads(result.stdout)["table"].values())
    assert {each.answer.model for each in critlab.Run.open(tmp_path / "run").attempts()} == {"SmolLM2-135M-Instruct"}
