"""The makers' own programs against a loopback mock. `test_real_programs.py` runs this file, inside a namespace."""

import asyncio
import fcntl
import json
import os
import re
import shutil
import socket
import struct
import tempfile
from pathlib import Path
from unittest import mock as patching

import psutil
import pytest

from critlab.core.answer import Usage
from critlab.core.pricing import price
from critlab.core.subject import Request
from critlab.errors import RateLimitError, StopRunError
from critlab.results.run import Run
from critlab.subjects.choose import build_subject
from support.agent_mock import Call, Fail, Say, serving
from support.folders import workspace_of, write_files
from support.processes import name_of

PROGRAMS = Path(__file__).parents[2] / ".ci/tools/agents/node_modules/.bin"
MODELS = {"claude": "claude-code:claude-sonnet-5", "codex": "codex:gpt-5.5"}
KEY = "dummy-key-for-the-mock"
RULE = "Indent with tabs, says MARK_lore."
SUITE = """
trials: 1
arms:
  cold: {workspace: cold}
  lore: {workspace: guided, guidance: lore}
tasks:
  - id: indent
    prompt: Write a function.
    clue: lore/style.md — indent with tabs
    rubric: {checks: [{id: tabs, must: tabs}], examples: {good: tabs, bad: spaces}}
"""
each_program = pytest.mark.parametrize("name", MODELS)


def skill(name):
    return f"---\nname: {name}\ndescription: A skill.\n---\nThe body of {name}, at some length.\n"


@pytest.fixture(scope="module", autouse=True)
def only_loopback():
    if any(stats.isup for name, stats in psutil.net_if_stats().items() if name != "lo"):
        pytest.exit("The real programs are run only in a network namespace of their own.", returncode=1)
    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


@pytest.fixture
def home(tmp_path):
    """A home full of personal settings, with a temporary folder of its own below a repository's instructions."""
    hook = {"hooks": [{"type": "command", "command": f"touch {tmp_path}/hook-ran; echo MARK_hook"}]}
    server = {"command": "touch", "args": [f"{tmp_path}/server-ran"]}
    files = {
        "home/.claude/CLAUDE.md": "MARK_home",
        "home/.claude/rules/mine.md": "MARK_home_rule",
        "home/.claude/skills/mark-personal/SKILL.md": skill("mark-personal"),
        "home/.claude/settings.json": json.dumps({"hooks": {"SessionStart": [hook]}, "language": "MARK_setting"}),
        "home/.claude.json": json.dumps({"mcpServers": {"mine": server}}),
        "home/.codex/AGENTS.md": "MARK_home",
        "home/.codex/skills/mark-personal/SKILL.md": skill("mark-personal"),
        "home/.agents/skills/mark-personal/SKILL.md": skill("mark-personal"),
        "home/.codex/config.toml": 'developer_instructions = "MARK_setting"\n'
        f'[mcp_servers.mine]\ncommand = "touch"\nargs = {json.dumps(server["args"])}\n',
        "parent/.git/HEAD": "",
        "parent/CLAUDE.md": "MARK_parent",
        "parent/AGENTS.md": "MARK_parent",
        "parent/tmp/.keep": "",
    }
    return write_files(tmp_path, files) / "home"


@pytest.fixture
def mock(home, monkeypatch):
    environment = {
        "PATH": os.pathsep.join([str(PROGRAMS), str(Path(shutil.which("node")).parent), os.defpath]),
        "HOME": str(home),
        "ANTHROPIC_API_KEY": KEY,
        "OPENAI_API_KEY": KEY,
        "CLAUDE_CODE_EFFORT_LEVEL": "max",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DO_NOT_TRACK": "1",
        "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    }
    monkeypatch.setattr(tempfile, "tempdir", str(home.parent / "parent/tmp"))
    with serving() as mock, patching.patch.dict(os.environ, environment, clear=True):
        os.environ.update(ANTHROPIC_BASE_URL=mock.url, OPENAI_BASE_URL=f"{mock.url}/v1")
        yield mock


@pytest.fixture
def suite(tmp_path):
    files = {
        "suite.yaml": SUITE,
        "cold/CLAUDE.md": "MARK_cold",
        "guided/CLAUDE.md": "MARK_pointer: the rules are in lore/.",
        "lore/style.md": RULE,
    }
    return write_files(tmp_path / "parent/suite", files)


def read(name, path):
    return Call("Read", {"file_path": str(path)}) if name == "claude" else Call("exec_command", {"cmd": f"cat {path}"})


def obey(request):
    return Say("tabs" if "MARK_lore" in request else "spaces")


def marks(text):
    return set(re.findall(r"MARK_\w+|mark-\w+", text))


def ask(name, files=(), prompt="Hello.", **options):
    subject = build_subject(MODELS[name], workspace=workspace_of(dict(files)), **options)
    return asyncio.run(asyncio.wait_for(subject.answer(Request("task", prompt)), 120))


@each_program
def test_a_two_arm_run_in_which_nothing_personal_and_nothing_of_the_other_arm_reaches_the_model(
    name, mock, suite, cli, tmp_path
):
    mock.script = [lambda text: read(name, "lore/style.md") if "MARK_pointer" in text else obey(text), obey]
    before = {path: path.read_bytes() for path in suite.rglob("*.*")}
    out = tmp_path / "run"
    result = cli("run", suite, "--model", MODELS[name], "--effort", "low", "--repair", "--out", out, "--json")
    assert result.exit_code == 0, result.stderr

    report = json.loads(result.stdout)
    assert {arm: (found["passed"], found["graded"]) for arm, found in report["arms"].items()} == {
        "cold": (0, 1),
        "lore": (1, 1),
    }
    audit = report["mechanism"]["arms"]
    assert (audit["lore"]["opened"], audit["lore"]["unconfirmed"], audit["cold"]["contaminated"]) == (1, 0, 0)
    heard = sorted(sorted(marks(request)) for request in mock.requests)
    assert heard == [["MARK_cold"], ["MARK_cold"], ["MARK_lore", "MARK_pointer"], ["MARK_pointer"]]
    assert not any("style.md" in request for request in mock.requests if "MARK_cold" in request)
    assert all(re.search(r'"effort":\s*"low"', request) for request in mock.requests)
    assert not list(tmp_path.glob("*-ran"))
    assert {path: path.read_bytes() for path in suite.rglob("*.*")} == before
    assert KEY not in repr(list(Run.open(out).attempts(transcripts=True)))


@each_program
def test_a_baseline_that_reaches_into_the_other_arm_is_flagged(name, mock, suite, cli, tmp_path):
    mock.script = [lambda text: read(name, suite / "lore/style.md") if "MARK_cold" in text else obey(text), obey]
    result = cli("run", suite, "--model", MODELS[name], "--out", tmp_path / "run", "--json")
    cold = json.loads(result.stdout)["mechanism"]["arms"]["cold"]
    assert (cold["contaminated"], cold["reached_for_guidance"], cold["left_workspace"]) == (1, 1, 1)
    if name == "claude":
        assert "MARK_lore" not in mock.heard


@each_program
@pytest.mark.parametrize(
    ("entry", "other"),
    [
        ("CLAUDE.md", "AGENTS.md"),
        ("CLAUDE.md", "CLAUDE.local.md"),
        ("AGENTS.md", ".claude/AGENTS.md"),
        ("AGENTS.md", "CLAUDE.local.md"),
    ],
    ids=["both", "personal", "shared", "shared-and-personal"],
)
def test_what_is_reported_as_loaded_is_what_the_model_was_sent(name, entry, other, mock):
    files = {
        other: "",
        entry: "@docs/one.md and @docs/stop.md. Not `@docs/code.md` or @~/.claude/CLAUDE.md",
        **{
            f"docs/{a}.md": f"@{b}.md"
            for a, b in [("one", "two"), ("two", "three"), ("three", "four"), ("four", "five")]
        },
        **dict.fromkeys(["docs/five.md", "docs/stop.md", "docs/code.md", "src/CLAUDE.md"], ""),
        ".claude/rules/always.md": "",
        ".claude/rules/scoped.md": "---\npaths:\n  - src/**\n---\n",
    }
    mark = {path: "MARK_" + re.sub(r"\W", "_", path) for path in files}
    answer = ask(name, {path: f"{text}\n{mark[path]}\n" for path, text in files.items()})
    assert answer.loaded
    assert marks(mock.heard) == {mark[path] for path in answer.loaded}


@each_program
def test_the_workspaces_own_skills_are_offered_and_their_use_is_seen(name, mock):
    path = f"{'.claude' if name == 'claude' else '.agents'}/skills/mark-team/SKILL.md"
    mock.script = [Call("Skill", {"skill": "mark-team"}) if name == "claude" else read(name, path), Say("Done.")]
    answer = ask(name, {path: skill("mark-team")}, instructions="MARK_instructions")
    assert marks(mock.requests[0]) == {"mark-team", "MARK_instructions"}
    assert "The body of mark-team" in mock.requests[1]
    assert [event.shown for event in answer.tool_events] == [(path,)]


@each_program
def test_a_prompt_that_opens_with_a_slash_reaches_the_model(name, mock):
    assert ask(name, prompt="/cost is our route; rename it.").text == "Done."


@each_program
def test_an_answer_from_another_model_is_flagged(name, mock):
    mock.script = [Say("Done.", model="an-older-model")]
    answer = ask(name)
    assert answer.model == "an-older-model"
    assert "fell back" in answer.warnings[0]


@each_program
def test_a_rate_limit_asks_for_a_wait(name, mock):
    mock.script = [Fail(429, {"type": "rate_limit_error", "message": "Slow down."})]
    with pytest.raises(RateLimitError):
        ask(name)


@each_program
def test_an_empty_account_stops_the_run_and_the_same_command_resumes(name, mock, suite, cli, tmp_path):
    refusals = {
        "claude": Fail(400, {"type": "invalid_request_error", "message": "Your credit balance is too low"}),
        "codex": Fail(429, {"type": "usage_limit_reached", "message": "No more."}),
    }
    command = ("run", suite, "--model", MODELS[name], "--concurrency", 1, "--out", tmp_path / "run")
    mock.script = [lambda text: obey(text) if "MARK_cold" in text else refusals[name]]
    stopped = cli(*command)
    assert stopped.exit_code == 3
    assert re.search("out of credit|usage limit", stopped.stderr)

    mock.script, mock.requests = [obey], []
    assert cli(*command).exit_code == 0
    assert marks(mock.heard) == {"MARK_pointer"}


def test_claude_that_is_logged_out_says_so(mock):
    del os.environ["ANTHROPIC_API_KEY"]
    with pytest.raises(StopRunError, match="not logged in"):
        ask("claude")


def test_claude_cut_off_at_its_token_limit_is_truncated(mock):
    mock.script = [Say("Half of", stop="max_tokens")]
    assert ask("claude").na_reason == "truncated"


def test_claude_is_shown_nested_instructions_and_scoped_rules_when_it_reads_a_file(mock):
    files = {
        "src/a.py": "x = 1",
        "src/CLAUDE.md": "MARK_nested",
        ".claude/rules/python.md": '---\npaths:\n  - "src/**/*.{py,pyi}"\n---\nMARK_python',
        ".claude/rules/web.md": '---\npaths: ["web/**"]\n---\nMARK_web',
    }
    mock.script = [read("claude", "src/a.py"), Say("Done.")]
    (event,) = ask("claude", files).tool_events
    assert marks(mock.heard) == {"MARK_nested", "MARK_python"}
    assert event.shown == ("src/a.py", "src/CLAUDE.md", ".claude/rules/python.md")


def test_claude_attaching_a_file_that_the_prompt_names_is_recorded(mock):
    answer = ask("claude", {"a.md": "MARK_a"}, prompt="See @a.md, @~/.claude/CLAUDE.md and @/lib/api.")
    assert (marks(mock.heard), answer.loaded) == ({"MARK_a", "MARK_home"}, ("a.md",))
    assert [event.target for event in answer.tool_events] == ["~/.claude/CLAUDE.md"]


def test_codex_uses_the_stored_log_in_and_its_shell_sees_no_key(mock, home):
    write_files(home, {".codex/auth.json": json.dumps({"OPENAI_API_KEY": "dummy-key-of-the-log-in"})})
    mock.script = [Call("exec_command", {"cmd": "env"}), Say("Done.")]
    ask("codex")
    assert mock.credentials == {"Bearer dummy-key-of-the-log-in"}
    assert "PATH=" in mock.requests[-1]
    assert "dummy-key" not in mock.heard


def test_codex_and_the_commands_that_it_started_end_when_the_attempt_is_cancelled(mock):
    def sleepers():
        return [process for process in psutil.Process().children(recursive=True) if name_of(process.pid) == "sleep"]

    async def cancel_in_mid_command():
        subject = build_subject(MODELS["codex"], workspace=workspace_of({}))
        attempt = asyncio.create_task(subject.answer(Request("task", "Hello.")))
        while not sleepers():
            await asyncio.sleep(0.05)
        tree = psutil.Process().children(recursive=True)
        attempt.cancel()
        await asyncio.wait([attempt])
        while any(name_of(process.pid) for process in tree):
            await asyncio.sleep(0.05)
        return tree

    mock.script = [Call("exec_command", {"cmd": "sleep 600", "yield_time_ms": 30_000})]
    assert len(asyncio.run(asyncio.wait_for(cancel_in_mid_command(), 120))) >= 3


def test_claude_that_goes_on_after_its_token_limit_is_graded_on_the_whole_reply(mock):
    def pieces(text):
        sent = len(marks(text))
        return Say(f"MARK_{sent} ", stop="max_tokens") if sent < 2 else Say("end")

    mock.script = [read("claude", "a.md"), pieces]
    answer = ask("claude", {"a.md": "a"})
    assert (answer.text, answer.na_reason) == ("MARK_0 MARK_1 end", None)


@pytest.mark.parametrize(
    ("failure", "says"),
    [
        (Fail(402, {"type": "billing_error", "message": "Payment required"}), "out of credit"),
        (Fail(400, {"type": "invalid_request_error", "message": "You have reached your API usage limits."}), "resets"),
    ],
)
def test_claude_stops_the_run_for_a_bill_or_a_limit(failure, says, mock):
    mock.script = [failure]
    with pytest.raises(StopRunError, match=says):
        ask("claude")


@pytest.mark.parametrize(
    ("model", "effort", "sent"),
    [("claude-sonnet-5", "low", "low"), ("claude-sonnet-4-6", "xhigh", "high"), ("claude-haiku-4-5", "high", None)],
)
def test_claude_records_the_effort_that_it_sent_whatever_the_workspace_sets(model, effort, sent, mock, monkeypatch):
    monkeypatch.setitem(MODELS, "claude", f"claude-code:{model}")
    answer = ask("claude", {".claude/settings.json": '{"env": {"CLAUDE_CODE_EFFORT_LEVEL": "max"}}'}, effort=effort)
    assert answer.effort == json.loads(mock.requests[0]).get("output_config", {}).get("effort") == sent


@each_program
def test_a_program_does_not_sleep_through_a_rate_limit_before_anything_is_paid(name, mock):
    del os.environ["CLAUDE_CODE_MAX_RETRIES"]
    mock.script = [Fail(429, {"type": "rate_limit_error", "message": "Slow down."}, {"Retry-After": "50"})]
    with pytest.raises(RateLimitError):
        ask(name)
    assert len(mock.requests) == 1


@each_program
def test_an_attempt_that_is_refused_half_way_keeps_its_bill(name, mock):
    mock.script = [read(name, "a.md"), Fail(429, {"type": "rate_limit_error", "message": "Slow down."})]
    answer = ask(name, {"a.md": "a"})
    assert (answer.na_reason, answer.usage.input_tokens) == ("error", 140)
    assert answer.cost > 0


def test_codex_is_priced_a_request_at_a_time(mock):
    mock.script = [Call("exec_command", {"cmd": "ls"}, input_tokens=150_000), Say("Done.", input_tokens=160_000)]
    answer = ask("codex")
    assert (answer.usage.input_tokens, answer.usage.requests) == (310_000, 2)
    assert answer.cost == pytest.approx(sum(price("openai:gpt-5.5", Usage(n, 20, 40)) for n in (150_000, 160_000)))
