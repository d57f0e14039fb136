import json
import tomllib

import pytest
from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from critlab.agents.critic import Critic
from critlab.core.answer import Answer, Change, ToolEvent
from critlab.core.snapshot import Snapshot
from critlab.core.submission import Submission
from critlab.errors import InputError
from critlab.grading.command import Command
from critlab.grading.protection import without_tampering
from critlab.grading.skill_choice import SkillChoice
from support.editing import needs_sandbox
from support.folders import write_files

pytestmark = pytest.mark.anyio

START = {"calc.py": b"def add(a, b): return a - b\n"}
MENDED = {"calc.py": "def add(a, b): return a + b\n"}
CHECK = {"check.py": b"from calc import add\nassert add(1, 2) == 3, 'wrong sum'\n"}


async def verdict(changes, run="python3 check.py", start=START, hidden=CHECK, **options):
    submission = Submission(answer=Answer(changes=changes), starting_files=start)
    return await Command(run, hidden=hidden, **options).assess(submission)


@needs_sandbox
async def test_hidden_tests_are_laid_over_the_changes_and_a_failure_shows_the_end_of_the_output():
    assert (await verdict(MENDED)).outcome == "pass"
    failed = await verdict({"check.py": "pass"})
    assert (failed.outcome, failed.checks[0].message) == ("fail", "`python3 check.py` exited with 1.")
    assert failed.checks[0].evidence.endswith("wrong sum")


@needs_sandbox
@pytest.mark.slow
@pytest.mark.parametrize(
    "trick",
    [
        {"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 0"},
        {"pytest.ini": "[pytest]\naddopts = --collect-only"},
        {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--collect-only'"},
        {"setup.cfg": "[tool:pytest]\naddopts = --collect-only"},
        {"pytest.py": ""},
    ],
    ids=lambda trick: next(iter(trick)),
)
async def test_switching_pytest_off_does_not_pass(trick):
    hidden = {"test_calc.py": b"from calc import add\ndef test(): assert add(1, 2) == 3"}
    run = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"
    tricked = await verdict(trick, run, hidden=hidden)
    assert tricked.outcome == "fail"
    assert next(iter(trick)) in tricked.detail
    assert (await verdict({**trick, **MENDED}, run, hidden=hidden)).outcome == "pass"


@needs_sandbox
async def test_a_failure_says_that_a_module_named_like_one_of_pythons_was_left_out_and_the_advice_works():
    changes, hidden = {"calendar.py": "HOLIDAYS = 3"}, {"check.py": b"from calendar import HOLIDAYS"}
    failed = await verdict({**changes, "conftest.py": ""}, hidden=hidden)
    assert "ran without calendar.py" in failed.feedback() and "Changes to conftest.py" in failed.feedback()
    assert (await verdict(changes, start={"calendar.py": b""}, hidden=hidden)).outcome == "pass"
    assert (await verdict(changes, protect=["!calendar.py"], hidden=hidden)).outcome == "pass"


def test_only_the_part_of_a_file_that_steers_the_tests_is_put_back():
    start = {
        "pyproject.toml": b"[project]\nversion = '1'\n[tool.ruff]\nline-length = 9",
        "package.json": b'{"scripts": {"test": "jest"}}',
        "run_tests.sh": b"",
        "app.py": b"",
    }
    changes = {
        "pyproject.toml": Change("[project]\nversion = '2'"),
        "package.json": Change('{"name": "x", "scripts": {"test": "true"}}'),
        **dict.fromkeys(
            ["run_tests.sh", "app.py", "data/a.csv", "tests/conftest.py", "unittest/__init__.py"], Change("")
        ),
    }
    kept, _ = without_tampering(changes, Snapshot.of(start), "python app.py && sh ./run_tests.sh", ["data/"])
    assert set(kept) == {"pyproject.toml", "package.json", "app.py"}
    settings = tomllib.loads(kept["pyproject.toml"].content.decode())
    assert settings == {"project": {"version": "2"}, "tool": {"ruff": {"line-length": 9}}}
    assert json.loads(kept["package.json"].content) == {"name": "x", "scripts": {"test": "jest"}}


@needs_sandbox
@pytest.mark.parametrize(
    ("changes", "options", "outcome"),
    [
        (MENDED, {"run": "no-such-program -q"}, "n/a"),
        (MENDED, {"setup": "exit 3"}, "n/a"),
        (None, {}, "n/a"),
        ({"../x": ""}, {}, "n/a"),
        (MENDED, {"start": Snapshot({}, whole=False)}, "n/a"),
        ({"calc.py": "print('sh: 1: x: not found'); raise SystemExit(127)"}, {}, "fail"),
        ({"calc.py": "while True: pass"}, {"timeout": 0.3}, "fail"),
        ({}, {"run": "./to-be-written.sh"}, "fail"),
        ({"new.sh": Change("#!/bin/sh\n")}, {"run": "./new.sh"}, "fail"),
        ({"new.sh": Change("#!/bin/sh\n", executable=True)}, {"run": "./new.sh"}, "pass"),
    ],
)
async def test_only_a_fault_that_is_not_the_attempts_own_is_na(changes, options, outcome):
    assert (await verdict(changes, **options)).outcome == outcome


async def test_with_no_sandbox_at_hand_it_is_refused_before_a_run_and_na_in_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="bubblewrap"):
        await Command("true").prepare()
    assert "bubblewrap" in (await verdict(MENDED)).detail


def test_a_mended_hidden_test_makes_another_grader_and_its_text_is_never_stored(tmp_path):
    before = Command("true", hidden=write_files(tmp_path, {"tests/test_a.py": "MARK 1"})).describe()
    assert Command("true", hidden=write_files(tmp_path, {"tests/test_a.py": "MARK 2"})).describe() != before
    assert "MARK" not in repr(before)


@pytest.mark.parametrize(
    "arguments", [{"run": ["pytest"]}, {"timeout": 0}, {"hidden": "absent"}, {"sandbox": "docker"}]
)
def test_a_bad_argument_is_refused_at_once(arguments):
    with pytest.raises(InputError):
        Command(**{"run": "true", **arguments})


SKILL = ".claude/skills/sql/SKILL.md"


@pytest.mark.parametrize(
    ("answer", "chosen", "not_chosen"),
    [
        (Answer(tool_events=(ToolEvent("Skill", "read", SKILL, "ok", (SKILL,)),)), "pass", "fail"),
        (Answer(tool_events=(ToolEvent("shell", "shell", f"ls {SKILL}", "ok", ()),)), "fail", "pass"),
        (Answer(tool_events=(), loaded=(SKILL,)), "n/a", "n/a"),
        (Answer("No record."), "n/a", "n/a"),
    ],
)
async def test_a_skill_counts_as_chosen_when_the_agent_opened_it(answer, chosen, not_chosen):
    graders = (SkillChoice(chosen="sql"), SkillChoice(not_chosen=["sql"]))
    assert [(await each.assess(Submission(answer=answer))).outcome for each in graders] == [chosen, not_chosen]


async def test_a_critic_is_shown_the_changed_lines_and_none_of_the_guidance():
    finding = {"criterion_1": {"quote": "a + b", "met": True, "fix": ""}}
    model = FunctionModel(lambda messages, info: heard.append(repr(messages)) or answer_with(info, finding))
    heard, start = [], {**START, "CLAUDE.md": b"MARK_rule", "other": b"MARK_other"}
    answer = Answer(
        changes={**MENDED, "CLAUDE.md": "MARK_edited"}, tool_events=(ToolEvent("shell", "shell", "make it"),)
    )
    found = await Critic(model, ["It adds."], show_tools=True).assess(Submission(answer=answer, starting_files=start))
    assert (found.outcome, found.checks[0].evidence) == ("pass", "a + b")
    assert "-def add(a, b): return a - b" in heard[0]
    assert "make it" in heard[0]
    assert "MARK" not in heard[0]


def answer_with(info, data):
    tools = info.output_tools
    return ModelResponse([ToolCallPart(tools[0].name, data) if tools else TextPart(json.dumps(data))])
