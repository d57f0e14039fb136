import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from critlab import InputError, Run, Suite
from critlab.suites.suite_file import SuiteFile
from support.providers import ANTHROPIC_MODEL, OPENAI_CHAT_MODEL, Reply, serving

ROOT = Path(__file__).parents[2]
SUITE = """\
name: manners
trials: 2
delivery: inline
limits: [Only greetings.]
arms:
  cold:
  guided: {guidance: RULES.md}
tasks:
  - id: greet
    prompt: Greet me.
    clue: Say please.
    rubric: polite.yaml
    examples: {good: [Hello please], bad: [Hello]}
  - id: part
    prompt: Say goodbye.
    rubric: {must: please, examples: {good: [please go], bad: [go]}}
"""


@pytest.fixture
def suite(tmp_path, monkeypatch):
    folder = tmp_path / "suite"
    folder.mkdir()
    (folder / "suite.yaml").write_text(SUITE)
    (folder / "polite.yaml").write_text("must: please")
    (folder / "RULES.md").write_text("Always say please.")
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def mock(monkeypatch):
    with serving(lambda request: "please" if "Always say" in json.dumps(request.body) else "no", monkeypatch) as mock:
        yield mock


def edit(suite, old, new):
    assert old in SUITE
    (suite / "suite.yaml").write_text(SUITE.replace(old, new))


def test_a_dry_run_needs_no_key_and_says_what_differs_and_what_it_would_cost(cli, suite):
    result = cli("run", suite, "--model", ANTHROPIC_MODEL, "--dry-run")
    assert result.exit_code == 0
    assert "workspace: adds RULES.md" in result.stdout
    assert "8 attempts to make. Estimated cost: $0.1" in result.stdout
    assert not Path("runs").exists()


def test_a_key_in_the_environment_does_not_choose_a_paid_model(cli, suite, mock):
    assert "on local:" in cli("run", suite, "--dry-run").stdout


def test_a_run_reports_on_standard_output_and_resumes(cli, suite, mock):
    first = cli("run", suite, "--model", ANTHROPIC_MODEL)
    assert "Only greetings." in first.stdout
    assert "8/8 attempts" in first.stderr
    again = json.loads(cli("run", suite, "--model", ANTHROPIC_MODEL, "-n", 3, "--json").stdout)
    assert (again["comparisons"][0]["conclusion"], len(mock.received)) == ("helps", 12)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda suite: (suite / "RULES.md").write_text("Be rude.") and (), "changes RULES.md"),
        (lambda suite: ("--model", OPENAI_CHAT_MODEL), "model:"),
        (lambda suite: ("--effort", "high"), "effort:"),
    ],
)
def test_changed_guidance_model_or_effort_is_refused(cli, suite, mock, change, named):
    cli("run", suite, "--model", ANTHROPIC_MODEL, "-n", 1)
    result = cli("run", suite, "--model", ANTHROPIC_MODEL, *change(suite))
    assert (result.exit_code, len(mock.received)) == (2, 4)
    assert named in result.stderr


def test_no_credit_exits_3_and_says_how_to_resume(cli, suite, mock):
    mock.respond = lambda _: Reply(status=400, error="quota")
    result = cli("run", suite, "--model", ANTHROPIC_MODEL)
    assert (result.exit_code, "To resume" in result.stderr) == (3, True)
    assert "Incomplete: 8 planned" in cli("report", "runs/manners").stdout


def test_a_capability_reads_its_rubric_from_the_suites_folder(cli, suite, mock):
    edit(suite, "{guidance: RULES.md}", "{capabilities: [{Reflect: {rubric: polite.yaml, max_drafts: 2}}]}")
    assert cli("run", suite, "--model", ANTHROPIC_MODEL, "-n", 1, "--task", "greet").exit_code == 0
    guided = next(attempt for attempt in Run.open("runs/manners").attempts() if attempt.arm == "guided")
    assert len(guided.answer.details["reflection"]["rounds"]) == 2


def test_the_model_option_never_erases_a_comparison_of_models(suite):
    edit(suite, "  cold:\n  guided: {guidance: RULES.md}", "  a: {model: 'local:tiny'}\n  b: {model: 'local:small'}")
    with pytest.raises(InputError, match="compare models"):
        Suite.load(suite).experiment(model="local")


def test_local_settings_reach_only_a_local_model(suite):
    edit(suite, "trials: 2", "local_settings: {max_tokens: 7}")
    local, hosted = (Suite.load(suite).experiment(model=m).arms[0].record() for m in ("local:tiny", ANTHROPIC_MODEL))
    assert (local.facets["settings"]["max_tokens"], hosted.facets.get("settings")) == (7, None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("trials: 2", "trails: 2", "line 2"),
        ("trials: 2", "baseline: warm", "one of the arms: cold, guided"),
        ("id: part", "id: greet", "line 14, at tasks[1].id: another task"),
        ("polite.yaml", "absent.yaml", "line 12, at tasks[0].rubric"),
        ("{must: please,", "{must: '(please',", "line 16"),
        ("{must: please,", "{mst: please,", "must"),
        ("bad: [go]", "bad: [please]", "fails its self-test"),
        ("RULES.md", "ABSENT.md", "arm guided"),
        ("{guidance: RULES.md}", "{capabilities: [Reflct]}", "line 7"),
    ],
)
def test_a_fault_in_a_suite_is_named_with_its_place(cli, suite, old, new, message):
    edit(suite, old, new)
    result = cli("run", suite, "--dry-run")
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_misspelt_task_gets_a_suggestion(cli, suite):
    assert "Did you mean greet?" in cli("run", suite, "--task", "gret").stderr


def test_the_published_schema_is_current_and_accepts_our_suites():
    schema = json.loads((ROOT / "schemas" / "suite.schema.json").read_text(encoding="utf-8"))
    assert schema == SuiteFile.model_json_schema()
    for text in (SUITE, (ROOT / "examples" / "lore_ab" / "suite.yaml").read_text(encoding="utf-8")):
        jsonschema.validate(yaml.safe_load(text), schema)
