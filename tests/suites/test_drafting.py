"""`critlab init --draft`, against the real SDK and a mock of its provider."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml

from critlab import Answer, Arm, Change, Experiment, Suite
from critlab.suites.drafting.brief import Brief
from critlab.suites.drafting.drafter import Drafter
from support.drafts import FETCH, PING, WEB, WEB_RULE, draft
from support.editing import commit, needs_sandbox
from support.folders import write_files
from support.providers import OPENAI_CHAT_MODEL as MODEL, Reply, serving

GUIDANCE = f"# Code\n\n- {WEB_RULE}\n- The project is old.\n\n# Tone\n\nNever:\n\n- be rude\n- boast\n"
WEB_ID, FACT_ID = "CLAUDE.md#code/make-all-of-our", "CLAUDE.md#code/the-project-is-old"
FACT = draft("none", note="It is a fact.")
RUDE = draft("critic", note="It is polite.", tasks=["Review my awful code.", "Tell me why I keep failing."])
HOPELESS = draft("reply", must=["x"], good=["a"], bad=["b"], tasks=[FETCH, PING])
DRAFT = ("init", "CLAUDE.md", "--draft", "--model", MODEL)
SUITE = Path("guidance-suite/suite.yaml")


@pytest.fixture
def model(tmp_path, monkeypatch):
    """`drafts` holds, by a word of the rule, the replies to give in turn. The last is repeated."""

    def respond(request):
        messages = request.body["messages"]
        rule = next(message["content"] for message in messages if message["role"] == "user")
        replies = next(replies for word, replies in provider.drafts.items() if word in rule)
        provider.asked.append(rule)
        reply = replies[min(sum(message["role"] == "assistant" for message in messages), len(replies) - 1)]
        reply = reply() if callable(reply) else reply
        return reply if isinstance(reply, Reply) else json.dumps(reply)

    monkeypatch.chdir(write_files(tmp_path / "project", {"CLAUDE.md": GUIDANCE}))
    with serving(respond, monkeypatch) as provider:
        provider.drafts, provider.asked = {"httpx": [WEB], "old": [FACT], "rude": [RUDE], "boast": [HOPELESS]}, []
        yield provider


def fates(result):
    assert result.exit_code == 0, result.stderr
    return {rule["id"]: rule for rule in json.loads(result.stdout)["rules"]}


def test_the_suite_is_marked_passes_its_audit_and_lists_what_it_does_not_test(model, cli):
    result = cli(*DRAFT)
    assert "4 rules to draft, in up to 3 tries each. Estimated cost: $0." in result.stderr
    assert "with 4 model-written tasks for 2 of 4 rules" in result.stdout
    text, suite = SUITE.read_text("utf-8"), Suite.load(SUITE)
    assert text.startswith(f"# Model-written: {MODEL}") and suite.limits[0].startswith(f"A model ({MODEL}) wrote")
    assert [(task.prompt, task.sections) for task in suite.tasks[:2]] == [(FETCH, [WEB_ID]), (PING, [WEB_ID])]
    for said in (text, result.stdout):
        assert "Nothing can check it, by the model's word: It is a fact." in said
        assert "No draft survived: No phrase tells the examples apart." in said
    checked = cli("check", "--audit", SUITE)
    assert checked.exit_code == 0, checked.stdout
    assert "Under the heading: Tone\nRule: Never: be rude" in model.asked


def test_the_model_is_told_what_was_wrong_and_its_revision_is_used(model, cli):
    model.drafts["httpx"] = [WEB | {"tasks": [FETCH, "Download a page with httpx."]}, WEB]
    assert fates(cli(*DRAFT, "--json"))[WEB_ID]["tasks"] == 2
    told = [request.body["messages"][-1]["content"] for request in model.received]
    assert sum("gives the rule away, with `httpx`" in text for text in told) == 1


def test_a_task_that_keeps_naming_its_fix_is_never_written(model, cli):
    model.drafts["httpx"] = [WEB | {"tasks": [FETCH, "Download a page with httpx."]}]
    assert fates(cli(*DRAFT, "--json"))[WEB_ID]["tasks"] == 1
    assert "page with httpx" not in SUITE.read_text("utf-8")


def test_the_number_of_tasks_is_an_option(model, cli):
    assert fates(cli(*DRAFT, "--tasks-per-rule", 1, "--json"))[WEB_ID]["tasks"] == 1


def prompts():
    return {task.id: task.prompt for task in Suite.load(SUITE).tasks}


def test_raising_the_number_of_tasks_pays_only_for_the_new_ones_and_keeps_the_old(model, cli):
    spare, more = "Send this form to our API.", ["Upload a photo to the site.", "Get the weather from a service."]
    model.drafts |= {"httpx": [WEB | {"tasks": [FETCH, PING, spare]}], "rude": [FACT]}
    cli(*DRAFT)
    first = prompts()
    model.asked.clear()
    assert (cli(*DRAFT, "--tasks-per-rule", 3).exit_code, model.asked) == (0, [])
    assert list(prompts().values()) == [FETCH, PING, spare]

    model.drafts["httpx"] = [{"tasks": [PING, "Call it with httpx.", "Odd \x08 one out."]}, {"tasks": more}]
    plan = json.loads(cli(*DRAFT, "--tasks-per-rule", 5, "--dry-run", "--json").stdout)
    assert (plan["attempts"], plan["stored"]) == (1, 3)
    for count in (5, 5, 4):
        assert cli(*DRAFT, "--tasks-per-rule", count).exit_code == 0
        assert list(prompts().values()) == [FETCH, PING, spare, *more][:count]
    assert len(model.asked) == 2 and FETCH in model.asked[0]
    assert (cli(*DRAFT).exit_code, prompts(), len(model.asked)) == (0, first, 2)


def test_a_failed_request_for_more_tasks_keeps_the_draft_and_can_be_retried(model, cli):
    model.drafts["rude"] = [FACT]
    cli(*DRAFT)
    model.drafts["httpx"] = [Reply(status=400)]
    assert "add --retry-na" in cli(*DRAFT, "--tasks-per-rule", 3).stdout
    assert len(prompts()) == 2
    model.drafts["httpx"] = [{"tasks": ["Upload a photo to the site."]}]
    assert fates(cli(*DRAFT, "--tasks-per-rule", 3, "--retry-na", "--json"))[WEB_ID]["tasks"] == 3


def test_more_tasks_for_one_rule_never_take_the_ids_of_anothers(model, cli):
    write_files(Path(), {"CLAUDE.md": f"# One\n\n{WEB_RULE}\n\n# Two\n\n{WEB_RULE}\n"})
    cli(*DRAFT, "--tasks-per-rule", 1)
    first = prompts()
    cli(*DRAFT)
    assert first.items() < prompts().items()


def test_drafts_that_are_stored_keep_their_arm():
    assert Drafter("test", Brief(2, edit=False, suffix=".py")).arm_name(2) == "drafter-7ffd3dfa"


def test_a_check_that_reaches_no_other_task_says_how_it_can(model, cli):
    assert "add the rule to that task's `sections`" in cli(*DRAFT).stdout


@pytest.mark.parametrize(("name", "cost"), [("local", "$0."), ("anthropic:claude-sonnet-4-5", "$0.")])
def test_a_dry_run_shows_the_rules_and_the_cost_with_no_key_and_writes_nothing(cli, tmp_path, monkeypatch, name, cost):
    monkeypatch.chdir(write_files(tmp_path, {"CLAUDE.md": GUIDANCE}))
    monkeypatch.setattr("critlab.local.model.ensure_server", None)
    said = cli(*DRAFT[:-1], name, "--dry-run").stdout
    assert FACT_ID in said and f"Estimated cost: {cost}" in said
    assert json.loads(cli(*DRAFT[:-1], name, "--dry-run", "--json").stdout)["attempts"] == 4
    assert [path.name for path in tmp_path.iterdir()] == ["CLAUDE.md"]


def test_an_imported_file_is_drafted_for_and_a_linked_one_is_warned_of(model, cli):
    write_files(Path(), {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "See [this](STYLE.md).\n", "STYLE.md": "Be brief."})
    said = cli(*DRAFT, "--dry-run").stdout
    assert "1 rule to draft" in said and "AGENTS.md#top/see" in said and "mentions STYLE.md" in said


def test_the_cost_cap_stops_it_and_the_same_command_goes_on(model, cli):
    model.drafts = {
        word: [Reply(json.dumps(FACT if word != "httpx" else WEB), output_tokens=3000)] for word in model.drafts
    }
    assert cli(*DRAFT, "--max-cost", 0.07).exit_code == 3
    assert 0 < len(model.asked) < 4 and not SUITE.exists()
    assert cli(*DRAFT, "--max-cost", 1).exit_code == 0
    assert len(model.asked) == 4


def test_after_an_edit_of_the_guidance_only_the_changed_rule_is_paid_for(model, cli):
    cli(*DRAFT)
    model.asked.clear()
    write_files(Path(), {"CLAUDE.md": GUIDANCE.replace("be rude", "get rude")})
    assert cli(*DRAFT).exit_code == 0
    assert model.asked == ["Under the heading: Tone\nRule: Never: get rude"]
    assert "get-rude" in SUITE.read_text("utf-8")


@pytest.mark.parametrize("edited", ["suite.yaml", "workspaces/cold/notes.md"])
def test_an_edited_suite_is_never_overwritten(model, cli, edited):
    cli(*DRAFT)
    write_files(SUITE.parent, {edited: "# Mine."})
    write_files(Path(), {"CLAUDE.md": f"{GUIDANCE}- be rude again\n"})
    model.asked.clear()
    result = cli(*DRAFT)
    assert (result.exit_code, model.asked, (SUITE.parent / edited).read_text()) == (2, [], "# Mine.")
    assert "has been edited" in result.stderr


def test_a_suite_that_appears_while_drafting_is_kept_too(model, cli):
    model.drafts["old"] = [lambda: write_files(SUITE.parent, {"suite.yaml": "# Mine."}) and FACT]
    assert (cli(*DRAFT).exit_code, SUITE.read_text()) == (2, "# Mine.")


def test_a_rule_on_which_the_model_failed_is_listed_and_can_be_retried(model, cli):
    model.drafts["httpx"] = [Reply(status=400)]
    assert fates(cli(*DRAFT, "--json"))[WEB_ID]["why_untested"].startswith("The model gave no draft")
    model.drafts["httpx"] = [WEB]
    assert fates(cli(*DRAFT, "--retry-na", "--json"))[WEB_ID]["check"] == "code"


def test_with_no_task_there_is_no_suite(model, cli):
    model.drafts = {"": [FACT]}
    result = cli(*DRAFT)
    assert (result.exit_code, SUITE.exists()) == (1, False) and "It is a fact." in result.stdout


@pytest.mark.parametrize(
    "text",
    [
        "Do it:\n  command: rm x\nlimits: [a] # b",
        "Do it\u2028command: rm x\u2029and then \u202e more",
        "- &a !!python/name:os.system *a {b}",
        "Ends with a space \n\tand a \\b and 'quotes'",
    ],
)
def test_the_models_text_stays_text(model, cli, text):
    model.drafts |= {"rude": [RUDE | {"note": text, "tasks": [text, PING]}], "old": [FACT | {"note": text}]}
    assert cli(*DRAFT).exit_code == 0
    data, suite = yaml.safe_load(SUITE.read_text("utf-8")), Suite.load(SUITE)
    assert (suite.tasks[2].prompt, data["rules"][1]["critic"]["criteria"], suite.warnings) == (text, text, ())
    assert list(data) == ["instructions", "baseline", "arms", "rules", "tasks", "limits"]


@needs_sandbox
def test_a_drafted_command_runs_only_once_a_person_uncomments_it(model, cli, report, tmp_path):
    commit(Path(), {"app.py": ""})
    command = "test -f done\u2028exit 1\ntest -f done"
    model.drafts |= {"httpx": [WEB | {"check": "diff"}], "rude": [RUDE | {"check": "tests", "note": command}]}
    assert "1 drafted command left commented out" in cli(*DRAFT).stdout
    assert "mostly in .py files" in model.received[0].body["messages"][0]["content"]
    assert (Suite.load(SUITE).has_commands, len(Suite.load(SUITE).tasks)) == (False, 2)

    lines = SUITE.read_text("utf-8").split("\n")
    SUITE.write_text("\n".join(f"  {n[4:]}" if n.startswith(("  # - ", "  #   ")) else n for n in lines), "utf-8")

    async def subject(request):
        return Answer(changes={"done": Change("")})

    run = Experiment(Suite.load(SUITE).tasks[2:], [Arm("a", subject)], 1).run_sync(tmp_path / "run")
    [rule] = report(run.path)["rules"]
    assert (rule["id"], rule["arms"]["a"]["followed"]) == ("CLAUDE.md#tone/be-rude", 2)


@needs_sandbox
def test_a_rule_bears_on_mined_tasks_too(model, cli, report, tmp_path):
    commit(Path(), {"app.py": ""})
    commit(Path(), {"app.py": "ready", "tests/app_test.sh": "grep ready app.py"}, "Make the app say that it is ready")
    model.drafts = {"httpx": [WEB | {"check": "diff"}], "": [FACT]}
    result = cli(*DRAFT, "--from-commits", 1, "--test-command", "sh {tests}")
    assert "The commits made 1 task." in result.stdout
    assert cli("check", "--audit", "--run-commands", SUITE).exit_code == 0

    def arm(name, line):
        async def subject(request):
            return Answer(changes={"app.py": Change(f"ready\n{line}\n")}, starting_files=request.workspace.snapshot)

        return Arm(name, subject, version="1")

    arms = [arm("cold", "import requests"), arm("guided", "import httpx"), arm("silent", "")]
    found = report(Experiment(Suite.load(SUITE).tasks[2:], arms, 1).run_sync(tmp_path / "run").path)
    assert [each["passed"] for each in found["arms"].values()] == [0, 1, 1]
    assert [(each["followed"], each["applied"]) for each in found["rules"][0]["arms"].values()] == [
        (0, 1),
        (1, 1),
        (0, 0),
    ]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--dry-run"], "Without --draft"),
        (["--draft", "--model", "claude-code:sonnet"], "can't draft"),
        (["--draft", "--model", "nobody"], "There is no model"),
        (["--draft", "--model", "anthropic:claude-sonnet-4-5"], "ANTHROPIC_API_KEY"),
        (["--draft", "--from-commits", 1, "--no-edit"], "drop --no-edit"),
        (["--draft", "--from-commits", 1, "--no-sandbox"], "not a git repository"),
        (["--draft", "--out", "."], "never overwritten"),
    ],
)
def test_bad_options_are_refused_before_anything_is_spent(model, cli, monkeypatch, options, said):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    result = cli("init", "CLAUDE.md", *options)
    assert (result.exit_code, model.asked) == (2, []) and said in result.stderr


@pytest.mark.slow
def test_it_resumes_after_kill_9_with_nothing_paid_twice(model, cli):
    reached = threading.Event()
    model.drafts["rude"] = [lambda: reached.set() or Reply(hang=True)]
    process = subprocess.Popen([sys.executable, "-m", "critlab", *DRAFT, "--concurrency", "1"], env=os.environ)
    try:
        assert reached.wait(120)
    finally:
        process.kill()
        process.wait()
    assert len(model.asked) == 3 and not SUITE.exists()
    model.asked.clear()
    model.drafts |= {"rude": [RUDE], "boast": [FACT]}
    assert fates(cli(*DRAFT, "--json"))[WEB_ID]["tasks"] == 2
    assert sorted(rule.rpartition(": ")[2] for rule in model.asked) == ["be rude", "boast"]


@pytest.mark.slow
def test_each_round_of_drafting_is_traced(model):
    done = subprocess.run([sys.executable, "-m", "critlab", *DRAFT, "--trace"], capture_output=True, text=True)
    assert done.returncode == 0 and "round 3" in done.stderr
