import json
import re

import pytest
from pydantic_ai import Agent
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models.function import FunctionModel

import critlab
from critlab.cli.exercise import load
from critlab.cli.lab import lab_folder
from critlab.lab import DraftPrinter, RunSettings
from critlab.lab.drafts import WORDS
from support.scripted import GOOD, NOT_GOOD, Scripted, cut_off, findings

PASSING = critlab.Rubric.load("briefing").examples("good")[0].text
WEAK = "Find Evan McCulloch."
FAITHFUL = findings(("", True, ""))
A_AND_B = [WEAK, GOOD]


@pytest.fixture
def lab(cli, tmp_path, monkeypatch):
    """Runs the lab on a model that gives these replies."""
    monkeypatch.chdir(tmp_path)

    def run(replies, *options):
        model = Scripted(*replies)
        monkeypatch.setattr(critlab, "choose_model", lambda name: model)
        result = cli("lab", "reflection", "--concurrency", 1, *options)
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


def test_the_spanish_lab_translates_every_word():
    words = load(lab_folder("reflection") / "lab.py").read_script("es")["words"]
    assert {key: text.count("|") for key, text in words.items()} == {k: text.count("|") for k, text in WORDS.items()}


@pytest.mark.parametrize(
    ("c", "d", "words"),
    [
        ([PASSING], [WEAK], "ahead of D: 100.0% to 37.5%"),
        ([PASSING], [PASSING], "level with D: both have 100.0%"),
        ([WEAK], [PASSING], "behind D, which had no feedback: 37.5% to 100.0%"),
        ([ModelHTTPError(400, "scripted")], [PASSING], "can't be compared"),
    ],
)
def test_the_closing_words_follow_the_numbers(lab, c, d, words):
    said = lab([*A_AND_B, *c, *d]).stdout
    assert words in said and re.search(r"Failing drafts approved +1/1 \(3–100%\)", said)
    assert ("One trial proves little" in said) == ("compared" not in words)


def test_a_draft_that_was_cut_off_is_shown_and_counted_though_it_was_not_returned(lab):
    said = lab([*A_AND_B, cut_off("And so on and"), WEAK]).stdout
    assert "And so on and" in said and "Cut off at the token limit: briefing, C: draft 2." in said
    assert re.search(r"Revisions that lost a check +– +1/1 .* 0/1", said)


def test_the_table_counts_the_shared_draft_and_the_critic_in_each_arm(lab):
    table = json.loads(lab([*A_AND_B, FAITHFUL, PASSING, FAITHFUL, WEAK], "--critic", "--json").stdout)["table"]
    row = table["C"]
    assert (row["score"], row["drafts"], row["calls"], row["tokens"], row["added_tokens"]) == (1, 2, 4, 60, 45)
    assert (row["failing_approved"], row["failing_reviewed"]) == (1, 1)
    assert [(table[arm]["mended"]["count"], table[arm]["mended"]["total"]) for arm in "BCD"] == [(0, 1), (1, 1), (0, 1)]


def test_self_review_that_spoils_a_good_draft_has_broken_it(lab, cli, tmp_path):
    said = lab([PASSING, NOT_GOOD, WEAK, GOOD], "--out", "run").stdout
    for text in (said, cli("report", "run").stdout):
        assert re.search(r"Passing drafts broken +1/1 \(3–100%\) +0/1", text)
        assert re.search(r"Broken per 1,000 tokens +22.2 \(0.6–22.2\)", text)
    (tmp_path / "a.md").write_text(
        "<!-- claims run=run arm=B -->\nIt broke 1/1<!-- claim broken --> (3–100%<!-- claim broken.interval -->), "
        "22.2<!-- claim broken.per_1000_tokens --> for 45<!-- claim added_tokens -->."
    )
    assert cli("claims", "a.md").exit_code == 0


def test_the_same_line_again_pays_nothing_and_more_trials_run_only_what_is_new(lab):
    trial = [PASSING, GOOD]
    first, again = lab(trial), lab([])
    assert first.stdout.count("8/8  ✓ name") == again.stdout.count("8/8  ✓ name") == 1
    assert "already stored" in again.stderr and "already stored" not in first.stderr
    assert "2 first drafts can't tell C from D" in lab(trial, "-n", 2).stdout


def test_another_language_gets_its_own_folder_and_words(lab):
    trial = [*A_AND_B, WEAK, WEAK]
    lab(trial)
    assert "C empata con D" in lab(trial, "--lang", "es").stdout


def test_the_study_holds_each_draft_to_its_own_task(lab):
    tasks = critlab.Suite.load(lab_folder("reflection") / "study.yaml").tasks
    drafts = [task.judge.examples("good")[0].text for task in tasks]
    table = json.loads(lab([*drafts, *[GOOD] * len(tasks)], "--study", "--json").stdout)["table"]
    assert {(row["passed"], row["drafts"]) for row in table.values()} == {(24, 1)}


def test_a_local_models_first_draft_is_printed_before_it_is_finished(tmp_path, capsys):
    async def write(messages, info):
        yield "Find \x1b[2J"
        yield "Evan"
        seen.append(capsys.readouterr().out)
        yield " McCulloch."

    class Local(FunctionModel):
        system = "local"

    seen, printer, settings = [], DraftPrinter({"A": "one pass"}), RunSettings()
    model = printer.streaming(Local(stream_function=write), settings)
    rubric = critlab.Rubric(must="McCulloch")
    arm = critlab.Arm("A", Agent(model, capabilities=[critlab.BestOf(rubric)]))
    printer.run(critlab.Experiment([critlab.Task("t", "Brief.", rubric)], [arm], 1), tmp_path, settings)
    assert seen[0].endswith("draft 1\nFind \\x1b[2JEvan")
    assert capsys.readouterr().out.startswith(" McCulloch.\n1/1  ✓")


def test_the_recording_is_shown_with_no_model_and_says_what_it_is(cli, monkeypatch):
    monkeypatch.setattr(critlab, "choose_model", None)
    said = cli("lab", "reflection", "--recorded").stdout
    assert "A recording of a real run" in said and "SmolLM2-1.7B-Instruct" in said and "✓ name" in said


@pytest.mark.parametrize(("options", "model"), [((), "SmolLM2-1.7B"), (("--model", "local:large"), "SmolLM3-3B")])
def test_each_recorded_study_is_of_todays_tasks(cli, options, model):
    said = cli("lab", "reflection", "--study", "--recorded", *options).stdout
    assert model in said and "(n = 24)" in said
    run = critlab.Run.open(lab_folder("reflection") / ("recorded-study" + "-large" * bool(options)))
    tasks = critlab.Suite.load(lab_folder("reflection") / "study.yaml").tasks
    assert [(task.prompt, run.judges()[task.id]) for task in run.tasks] == [(task.prompt, task.judge) for task in tasks]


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
