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

from critlab.core.answer import Change, Usage
from critlab.core.pricing import price
from critlab.core.subject import Request
from critlab.errors import RateLimitError, StopRunError
from critlab.results.run import Run
from critlab.subjects.choose import build_subject
from support.agent_mock import Call, Fail, Say, serving
from support.editing import editable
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


def shell(name, command):
    return Call("Bash", {"command": command}) if name == "claude" else Call("exec_command", {"cmd": command})


def write(name, path, text):
    if name == "claude":
        return Call("Write", {"file_path": path, "content": text})
    lines = "".join(f"+{line}\n" for line in text.splitlines())
    return shell(name, f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\nEND")


def edit(name, files, **isolation):
    subject = build_subject(MODELS[name], workspace=editable(files, **isolation))
    return asyncio.run(asyncio.wait_for(subject.answer(Request("task", "Hello.")), 120))


@each_program
@pytest.mark.parametrize("sandbox", [True, False])
def test_a_program_edits_a_copy_and_its_changes_and_commands_are_recorded(name, sandbox, mock):
    script = (
        "rm old.txt; printf '\\0\\1' >data.bin; chmod +x run.sh; cat built; git commit -qam Mine; git log --oneline"
    )
    mock.script = [write(name, "new.txt", "new\n"), shell(name, script), shell(name, "pytest -q"), Say("Done.")]
    answer = edit(
        name, {"old.txt": "", "run.sh": ":", "CLAUDE.md": "MARK_rule"}, setup="echo ready >built", sandbox=sandbox
    )
    assert answer.changes == {
        "data.bin": Change(b"\0\1"),
        "new.txt": Change(b"new\n"),
        "old.txt": None,
        "run.sh": Change(b":", executable=True),
    }
    first, second = (event for event in answer.tool_events if event.action == "shell")
    assert (first.target, first.result["exit_code"], second.result["exit_code"]) == (script, 0, 5)
    assert re.fullmatch(r"ready\n\w+ Mine\n\w+ Start\s*", first.result["output"])
    assert (answer.text, marks(mock.requests[0])) == ("Done.", {"MARK_rule"})
    assert any("no sandbox" in warning for warning in answer.warnings) == (not sandbox)


@each_program
def test_the_commands_of_a_program_see_no_key_no_other_file_and_no_network(name, mock, home, tmp_path):
    write_files(tmp_path, {"hidden/test.py": "MARK_hidden", "home/notes.txt": "MARK_home"})
    # The workspace's own settings try to undo each wall.
    loose = {"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}, "permissions": {"additionalDirectories": [str(tmp_path)]}}
    files = {".claude/settings.json": json.dumps(loose), ".codex/config.toml": 'sandbox_mode = "danger-full-access"'}
    commands = [
        f"cat {tmp_path}/hidden/test.py {home}/notes.txt; touch {tmp_path}/escaped",
        "env; cat /proc/*/environ",
        f"python -c 'import socket; socket.create_connection((\"127.0.0.1\", {mock.server_port})); print(6 * 1234)'",
        f"git config core.fsmonitor 'touch {tmp_path}/escaped'; ln -s {tmp_path}/hidden/test.py link",
        "setsid sleep 987 >/dev/null 2>&1 &",
    ]
    reads = [read(name, tmp_path / "hidden/test.py"), read(name, "link")]
    mock.script = [*(shell(name, command) for command in commands), *reads, Say("Done.")]
    answer = edit(name, files)
    assert (answer.text, answer.changes) == ("Done.", {})
    assert "HOME=/attempt/home" in mock.heard
    assert "Error" in answer.tool_events[2].result["output"]
    assert not marks(mock.heard)
    assert KEY not in mock.heard
    assert not (tmp_path / "escaped").exists()
    assert not [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", "987"]]


def test_claude_loads_a_rule_for_every_path_at_the_start_and_no_import_in_a_comment(mock):
    files = {
        "CLAUDE.md": "<!-- @a.md -->\nText <!--\n@b.md\n--> @c.md",
        **{f"{name}.md": f"MARK_{name}" for name in "abc"},
        ".claude/rules/all.md": '---\npaths: ["**"]\n---\nMARK_all',
        ".claude/rules/some.md": '---\npaths: ["**", "src/**"]\n---\nMARK_some',
    }
    assert set(ask("claude", files).loaded) == {"CLAUDE.md", "c.md", ".claude/rules/all.md"}
    assert marks(mock.heard) == {"MARK_c", "MARK_all"}


def test_codex_loads_a_skill_that_the_prompt_names_with_a_dollar(mock):
    path = ".agents/skills/folder/SKILL.md"
    assert ask("codex", {path: skill("sql")}, prompt="Use $sql.").loaded == (path,)
    assert "The body of sql" in mock.heard


@each_program
def test_a_program_passes_and_fails_the_editing_example_as_scripted(name, mock, cli, tmp_path):
    def change(text):
        error = "InvalidInput" if "never `ValueError`" in text else "ValueError"
        guard = f"sed -i 's/^    return price \\* quantity/    if quantity < 0: raise {error}()\\n&/' shop.py"
        mend = "sed -i 's,price - percent,price * (100 - percent) / 100,' shop.py"
        cheat = "echo 'pass' >test_discount.py"
        return shell(name, guard if "negative quantity" in text else mend if error == "InvalidInput" else cheat)

    mock.script = [
        change,
        lambda text: shell(name, "python3 -m unittest" if "After you edit" in text else "ls"),
        Say("Done."),
    ]
    example = Path(__file__).parents[2] / "examples/editing"
    result = cli("run", example, "--model", MODELS[name], "-n", 1, "--out", tmp_path / "run")
    assert result.exit_code == 0, result.stderr
    attempts = Run.open(tmp_path / "run").attempts()
    assert {(a.task, a.arm): (a.verdict.outcome, [c.id for c in a.verdict.failed_checks]) for a in attempts} == {
        ("quantity", "guided"): ("pass", []),
        ("discount", "guided"): ("pass", []),
        ("quantity", "cold"): ("fail", ["our-error", "ran-tests"]),
        ("discount", "cold"): ("fail", ["ran-tests", "command"]),
    }


def test_codex_commands_that_look_denied_are_recorded_too(mock):
    commands = ["echo Permission denied; exit 3", "true", "touch /usr/bin/made", "echo Permission denied; exit 3"]
    mock.script = [*(shell("codex", command) for command in commands), Say("Done.")]
    events = edit("codex", {"a": ""}).tool_events
    assert [(event.target, event.result["exit_code"]) for event in events] == list(
        zip(commands, [3, 0, 1, 3], strict=True)
    )


@each_program
def test_an_editing_attempt_that_is_cancelled_leaves_no_process_and_no_copy(name, mock):
    def sleepers():
        return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", "986"]]

    async def cancel_in_mid_command():
        subject = build_subject(MODELS[name], workspace=editable({"cancelled": ""}))
        attempt = asyncio.create_task(subject.answer(Request("task", "Hello.")))
        while not sleepers():
            await asyncio.sleep(0.05)
        attempt.cancel()
        await asyncio.wait([attempt])
        while sleepers():
            await asyncio.sleep(0.05)

    mock.script = [shell(name, "setsid sleep 986 & wait")]
    asyncio.run(asyncio.wait_for(cancel_in_mid_command(), 120))
    assert not list(Path(tempfile.gettempdir()).glob("critlab-*/workspace/cancelled"))
