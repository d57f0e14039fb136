"""Suites whose agents edit a repository, from the command line to the report."""

import json
import shutil
from pathlib import Path

import pytest
from pydantic_ai import Agent, ModelResponse, RunContext, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import critlab
from support.editing import commit, git, needs_access_times, needs_sandbox
from support.folders import write_files
from support.scripted import Scripted

pytestmark = needs_sandbox

EXAMPLE = Path(__file__).parents[2] / "examples/editing"
SUITE = """
workspace: ..
edit: true
trials: 1
arms: {cold: {}, guided: {guidance: ../CLAUDE.md}}
tasks:
  - id: answer
    prompt: Make it 42.
    rubric:
      checks: [{id: no-todo, scope: added, must_not: TODO}, {id: looked, scope: commands, must: '^cat'}]
      examples:
        good: [{commands: [cat x], diff: "+42"}]
        bad: [{commands: [ls], diff: "+TODO", fails: [no-todo, looked]}]
    command: {run: sh check.sh, hidden: hidden}
    reference: fix.patch
"""
FILES = {
    "CLAUDE.md": "MARK_rule",
    "value": "# TODO: old\n41\n",
    "other": "MARK_untouched",
    "suite/suite.yaml": SUITE,
    "suite/hidden/check.sh": "echo MARK_hidden; grep -q 42 value",
    "suite/fix.patch": "--- a/value\n+++ b/value\n@@ -1,2 +1,2 @@\n # TODO: old\n-41\n+42\n",
}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.chdir(commit(tmp_path / "repo", FILES))
    return tmp_path / "repo"


@pytest.fixture
def heard(monkeypatch):
    """What a model hears that prints every file, and then edits one: rightly only if it has the guidance."""
    heard = []

    def reply(messages, info):
        heard.append(repr(messages))
        edit = (
            "sed -i s/41/42/ value"
            if "MARK_rule" in heard[-1]
            else "echo 'TODO <b>' >>value; printf '\\377\\0\\1' >new.bin"
        )
        call = ToolCallPart("run_command", {"command": f"cat value CLAUDE.md suite/*/*; {edit}"})
        return ModelResponse([call if len(messages) == 1 else TextPart("Done.")])

    monkeypatch.setattr("critlab.subjects.guided.choose_model", lambda name: FunctionModel(reply))
    return heard


def passes(result):
    assert result.exit_code == 0, result.stderr
    return {arm: found["passed"] for arm, found in json.loads(result.stdout)["arms"].items()}


def test_a_run_is_graded_on_its_diff_its_commands_and_hidden_tests_and_regraded_with_no_model(repo, heard, cli):
    run = ("run", "suite", "--model", "test", "--json")
    assert passes(cli(*run)) == passes(cli(*run)) == {"cold": 0, "guided": 1}
    assert len(heard) == 4
    assert "MARK_hidden" not in "".join(heard)
    assert git(repo, "status", "--short") == "?? runs/"
    cold, guided = critlab.Run.open("runs/suite").attempts()
    assert [check.id for check in cold.verdict.failed_checks] == ["no-todo", "command"]
    assert guided.answer.changes == {"value": critlab.Change("# TODO: old\n42\n")}

    # The repository moves on, and the stored start is what the mended test runs on.
    write_files(repo, {"other": "later", "suite/hidden/check.sh": "grep -q 43 value && grep -q MARK other"})
    regrade = ("regrade", "runs/suite", "--suite", "suite", "--json", "--name")
    assert cli(*regrade, "free").exit_code == 2
    assert passes(cli(*regrade, "stricter", "--assess")) == {"cold": 0, "guided": 0}
    write_files(repo, {"suite/hidden/check.sh": "grep -q 42 value && grep -q MARK other"})
    assert passes(cli(*regrade, "mended", "--assess")) == {"cold": 0, "guided": 1}
    assert len(heard) == 4
    assert "repository" in cli(*run).stderr


def test_an_export_and_a_page_show_the_changes_and_the_export_holds_no_other_file(repo, heard, cli, tmp_path):
    cli("run", "suite", "--model", "test")
    assert cli("export", "runs/suite", tmp_path / "out").exit_code == 0
    written = "".join(path.read_text("utf-8") for path in (tmp_path / "out").rglob("*.*"))
    assert "MARK_untouched" not in written
    assert "MARK_hidden" not in written
    stored, exported = (
        [a.answer.changes for a in critlab.Run.open(p).attempts()] for p in ("runs/suite", tmp_path / "out")
    )
    assert stored == exported
    for source in ("runs/suite", tmp_path / "out"):
        cli("report", source, "--html", tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text("utf-8")
        assert '["   3 + TODO \\u003cb>\\n","fail",[0]]' in page
        assert '["   2 - 41\\n","removed",[]]' in page
        assert "new.bin (new, 3 bytes)" in page
        assert "[exit code 0]" in page


def test_with_no_sandbox_at_hand_nothing_is_spent_and_running_without_one_is_reported(repo, heard, cli, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **rest: None if name == "bwrap" else which(name, **rest))
    refused = cli("run", "suite", "--model", "test")
    assert (refused.exit_code, heard) == (2, [])
    assert "apt install bubblewrap" in refused.stderr
    assert cli("run", "suite", "--model", "test", "--dry-run").exit_code == 2
    report = " ".join(cli("run", "suite", "--model", "test", "--no-sandbox").stdout.split())
    assert "commands ran with no sandbox" in report
    assert "graded by a command that ran with no sandbox" in report


def test_a_set_up_that_fails_stops_the_run_before_anything_is_spent(repo, heard, cli):
    write_files(repo, {"suite/suite.yaml": f"{SUITE}    setup: echo Not today; exit 7\n"})
    refused = cli("run", "suite", "--model", "test")
    assert (refused.exit_code, heard) == (2, [])
    assert "Not today" in refused.stderr


@pytest.mark.parametrize(
    ("files", "code", "says"),
    [
        ({}, 0, "passes with its reference"),
        ({"suite/fix.patch": "\ufeff" + FILES["suite/fix.patch"].replace("\n", "\r\n").rstrip()}, 0, "passes with its"),
        ({"suite/hidden/check.sh": "true"}, 1, "pass before any change"),
        ({"suite/hidden/check.sh": "echo Why; false"}, 1, "fail on the reference change"),
        ({"suite/hidden/check.sh": "no-such-program"}, 1, "could not be run"),
        ({"suite/fix.patch": "Not a patch."}, 2, "doesn't apply"),
    ],
)
def test_check_proves_a_task_only_when_asked_to_run_commands(repo, cli, files, code, says):
    write_files(repo, files)
    assert cli("check", "suite").exit_code == 0
    result = cli("check", "--run-commands", "suite")
    assert result.exit_code == code
    assert says in " ".join((result.stdout + result.stderr).split())


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("edit: true", "", "add `edit: true`"),
        ("workspace: ..", "", "need a `workspace`"),
        ("edit: true", "edit: true\ncommit: nowhere", "no such commit"),
        ("edit: true", "edit: true\nsandbox: false", "sandbox"),
        ("hidden: hidden", "hidden: absent", "no hidden files"),
    ],
)
def test_a_suite_that_could_not_work_is_refused(repo, cli, old, new, says):
    write_files(repo, {"suite/suite.yaml": SUITE.replace(old, new)})
    result = cli("run", "suite", "--dry-run")
    assert result.exit_code == 2
    assert says in " ".join(result.stderr.split())


@pytest.mark.slow
def test_the_shipped_example_is_proved(cli):
    assert cli("check", "--run-commands", EXAMPLE).exit_code == 0


def test_keys_are_erased_from_stored_files_and_each_content_is_stored_once(tmp_path, monkeypatch):
    key = "dummy-key-0123456789"
    monkeypatch.setenv("SOME_API_KEY", key)
    folder = write_files(tmp_path / "w", {"big": "x" * 300_000, ".env": key})

    async def subject(request):
        return critlab.Answer(changes={"new": f"\0{key}", "big": None})

    class Looks:
        async def assess(self, submission):
            with submission.checkout() as copy:
                files = {path.name: path.read_text() for path in copy.iterdir()}
            return critlab.Verdict("pass" if files == {".env": key, "new": f"\0{key}"} else "fail")

    task = critlab.Task("t", "Edit.", Looks(), workspace=folder)
    run = critlab.Experiment([task], [critlab.Arm("a", subject)], 10).run_sync(tmp_path / "run")
    stored = b"".join(path.read_bytes() for path in run.path.iterdir())
    assert key.encode() not in stored
    assert len(stored) < 600_000
    assert {(a.verdict.outcome, a.answer.is_altered) for a in run.attempts()} == {("pass", True)}
    assert next(iter(list(run.attempts()))).answer.starting_files[".env"] == b"[redacted]"


def test_an_agent_of_ones_own_edits_through_its_workspace(tmp_path):
    agent = Agent(Scripted(ToolCallPart("work", {}), "Done."))

    @agent.tool
    async def work(ctx: RunContext) -> str:
        await ctx.workspace.write_text("a", "new")
        return (await ctx.workspace.run(["cat", "a"])).stdout

    folder = write_files(tmp_path / "w", {"a": "old", "h/t": ""})
    graders = [
        critlab.Command("grep new a && test -f t && ! ls h", hidden=folder / "h"),
        critlab.Rubric(must=r"^cat a$", scope="commands"),
    ]
    task = critlab.Task("t", "Edit.", graders, workspace=folder)
    (attempt,) = critlab.Experiment([task], [critlab.Arm("a", agent)], 1).run_sync(tmp_path / "run").attempts()
    assert (attempt.verdict.outcome, attempt.answer.changes) == ("pass", {"a": critlab.Change("new")})


@pytest.mark.slow
def test_tasks_are_mined_from_the_commits_whose_tests_fail_before_and_pass_after(tmp_path, cli, monkeypatch, heard):
    repo, test = tmp_path / "repo", "tests/it's $(one)_test.sh"
    history = [
        ("Start", {"CLAUDE.md": "MARK_old", "value": "41\n", "lib.py": ""}),
        (
            "Make the value 42: it is the answer\n\nMore.\nSigned-off-by: A <a@b>",
            {"value": "42\n", test: "grep 42 value"},
        ),
        ("Tidy", {"lib.py": "# tidy", test: "grep -q 42 value"}),
        ("Break", {"lib.py": "# broken", "tests/broken_test.sh": "false"}),
        ("fix", {"lib.py": "# fixed", "tests/fix_test.sh": "grep fixed lib.py"}),
        ("Add a way to say hello to people", {"lib.py": "def greet(): ...", "tests/new_test.sh": "grep greet lib.py"}),
        ("Only tests", {"tests/more_test.sh": "true", "README.md": "x"}),
        ("Write the guidance", {"CLAUDE.md": "MARK_rule"}),
    ]
    for message, files in history:
        monkeypatch.chdir(commit(repo, files, message))
    result = cli("init", "CLAUDE.md", "--from-commits", 5, "--test-command", "sh {tests}", "--json")
    mined = json.loads(result.stdout)
    assert [task["thin"] for task in mined["tasks"]] == [
        "its tests use the new name greet, which its message never gives",
        "its message has only 1 word",
        None,
    ]
    assert {each["subject"]: each["reason"] for each in mined["dropped"]} == {
        "Write the guidance": "it changes no test",
        "Only tests": "it changes no source",
        "Break": "its tests fail on the commit itself",
        "Tidy": "its tests pass before any change",
        "Start": "it has no parent",
    }
    assert cli("check", "--run-commands", "guidance-suite").exit_code == 0
    oldest = critlab.Suite.load("guidance-suite").tasks[-1]
    assert oldest.prompt == "Make the value 42: it is the answer\n\nMore."
    run = ("run", "guidance-suite", "--model", "test", "--task", oldest.id, "-n", 1, "--json")
    assert passes(cli(*run)) == {"cold": 0, "guided": 1}
    write_files(repo, {"value": "Edits to the checkout don't concern tasks at a commit."})
    assert passes(cli(*run)) == {"cold": 0, "guided": 1}
    assert "MARK_old" not in "".join(heard)
    assert cli("init", "CLAUDE.md", "--from-commits", 1, "--test-command", "false", "--out", "none").exit_code == 1
    assert not (repo / "none").exists()


@pytest.mark.slow
def test_changes_come_back_from_a_worker(tmp_path):
    async def subject(request):
        changes = {"a": None, "b": critlab.Change(b"\xff" + request.workspace.files["a"], executable=True)}
        return critlab.Answer(changes=changes)

    folder = write_files(tmp_path / "w", {"a": "old", "kept": ""})
    task = critlab.Task("t", "Edit.", critlab.Command("test -x b -a -f kept -a ! -e a"), workspace=folder)
    experiment = critlab.Experiment([task], [critlab.Arm("a", subject)], 1)
    (attempt,) = experiment.run_sync(tmp_path / "run", scheduler="local", concurrency=1).attempts()
    assert (attempt.verdict.outcome, attempt.answer.changes["b"].content) == ("pass", b"\xffold")


@pytest.mark.slow
def test_an_ablation_edits_too(repo, heard, cli):
    write_files(repo, {"suite/suite.yaml": f"{SUITE}    sections: CLAUDE.md\n"})
    assert cli("ablate", "suite", "--model", "test").exit_code == 0
    outcomes = {
        attempt.arm: attempt.verdict.outcome
        for attempt in critlab.Run.open(next(repo.rglob("run.sqlite")).parent).attempts()
    }
    assert (outcomes.pop("guided"), list(outcomes.values())) == ("pass", ["fail"])


@pytest.mark.slow
@needs_access_times
def test_a_screen_of_a_file_that_no_agent_loads_by_name_is_set_up_once(repo, heard, cli):
    suite = SUITE.replace("../CLAUDE.md", "../docs/style.md").replace("trials: 1", "setup: echo screened >made")
    write_files(repo, {"suite/suite.yaml": f"{suite}    sections: style.md\n", "docs/style.md": "- a\n- b\n- c\n"})
    result = cli("ablate", "suite", "--rules", "--screen", "-n", 4, "--model", "test")
    assert (result.exit_code, result.stderr.count("Setting up")) == (0, 1)


def test_a_model_that_calls_no_tools_edits_by_sending_back_whole_files(repo, cli, monkeypatch):
    heard = []

    def reply(messages, info):
        heard.append((messages[-1].parts[-1].content, info.function_tools))
        files = [{"path": "value", "content": "42\n"}, {"path": "../escaped", "content": "x"}]
        edits = {"files": files, "commands": ["cat value"], "summary": "Made it 42."}
        return ModelResponse([ToolCallPart(info.output_tools[0].name, edits)])

    monkeypatch.setattr("critlab.subjects.guided.choose_model", lambda name: FunctionModel(reply))
    monkeypatch.setattr("critlab.subjects.guided.calls_tools", lambda model: False)
    write_files(repo, {"suite/suite.yaml": SUITE.replace("Make it 42.", "Make `value` 42.")})
    assert passes(cli("run", "suite", "--model", "test", "--json")) == {"cold": 1, "guided": 1}
    assert all("41" in prompt and "MARK_untouched" not in prompt and not tools for prompt, tools in heard)
    answer = next(critlab.Run.open("runs/suite").attempts()).answer
    assert (answer.text, answer.changes) == ("Made it 42.", {"value": critlab.Change("42\n")})
    assert [event.status for event in answer.tool_events] == ["ok", "failed", "ok"]


def test_in_a_screen_git_shows_an_agent_only_the_guidance_that_it_was_dealt(repo, cli, monkeypatch):
    def reply(messages, info):
        call = ToolCallPart(
            "run_command", {"command": "git status --short; git log -p; git cat-file --batch-all-objects --batch"}
        )
        return ModelResponse([call if len(messages) == 1 else TextPart(messages[-1].parts[-1].content)])

    monkeypatch.setattr("critlab.subjects.guided.choose_model", lambda name: FunctionModel(reply))
    assert cli("ablate", "suite", "--screen", "-n", 4, "--model", "test", "--out", "runs/screen").exit_code == 0
    seen = [attempt.answer.text for attempt in critlab.Run.open("runs/screen").attempts()]
    assert all(text.startswith("Exit code 0.\ncommit ") and "+MARK_untouched" in text for text in seen)
    assert sum("MARK_rule" in text for text in seen) == 2
