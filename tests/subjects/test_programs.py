"""Claude Code and Codex, by what the real programs once printed, and by small scripts in their place."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from critlab.core.answer import Usage
from critlab.core.pricing import price
from critlab.core.subject import Request
from critlab.errors import RateLimitError, StopRunError
from critlab.subjects.programs.claude_code import ClaudeCode
from critlab.subjects.programs.codex import Codex
from critlab.subjects.programs.codex_log import from_log
from critlab.subjects.programs.program import parse_events
from critlab.subjects.workspaces.workspace import Workspaces
from support.folders import workspace_of, write_files
from support.processes import name_of

pytestmark = pytest.mark.anyio

STREAMS = Path(__file__).parents[1] / "data" / "agent-streams"
LORE = workspace_of({"CLAUDE.md": "See lore/.", "lore/index.md": "Use tabs, never spaces.\n"}, ["lore/index.md"])
PROGRAMS = {
    "claude": ClaudeCode("claude-sonnet-5-6", workspaces=Workspaces(LORE)),
    "codex": Codex("gpt-5.5", workspaces=Workspaces(LORE)),
}
each_program = pytest.mark.parametrize("name", PROGRAMS)


def stream(name, case):
    return (STREAMS / f"{name}-{case}.jsonl").read_text("utf-8")


def interpret(name, text):
    return PROGRAMS[name].interpret(parse_events(text), LORE, "/workspace")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a shell script on PATH under a program's name, in a throw-away home."""
    if sys.platform == "win32":
        pytest.skip("the stand-in programs are shell scripts")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.defpath}")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-for-tests")
    for variable in ("CODEX_HOME", "CODEX_API_KEY"):
        monkeypatch.delenv(variable, raising=False)

    def install(name, script):
        write_files(tmp_path / "bin", {name: f"#!/bin/sh\n{script}\n"})
        (tmp_path / "bin" / name).chmod(0o755)

    return install


@pytest.mark.parametrize(("name", "usage"), [("claude", Usage(300, 40, 80, 20, 2)), ("codex", Usage(200, 40, 80))])
def test_a_recorded_answer_has_its_last_text_its_usage_and_its_read(name, usage):
    answer = interpret(name, stream(name, "ok"))
    assert (answer.text, answer.na_reason, answer.usage, answer.warnings) == ("Use tabs.", None, usage, ())
    assert answer.model == PROGRAMS[name].model
    assert 0 < answer.cost < 0.01
    assert [(event.status, event.shown) for event in answer.tool_events] == [("ok", ("lore/index.md",))]


@each_program
def test_a_failed_read_shows_nothing_and_the_answer_still_counts(name):
    answer = interpret(name, stream(name, "failed-read"))
    assert (answer.text, answer.na_reason) == ("I could not read the guidance.", None)
    assert [(event.status, event.shown) for event in answer.tool_events] == [("failed", ())]


@each_program
def test_an_api_error_is_never_taken_for_the_answer(name):
    answer = interpret(name, stream(name, "error"))
    assert (answer.text, answer.na_reason) == ("", "error")
    assert "mock: bad request" in answer.error


@each_program
def test_a_usage_limit_stops_the_run_and_says_when_it_resets(name):
    with pytest.raises(StopRunError, match=r"usage limit.*12:40"):
        interpret(name, stream(name, "usage-limit"))


@each_program
def test_a_stream_that_was_cut_off_has_no_answer(name):
    answer = interpret(name, "A banner\n" + stream(name, "ok")[:-20])
    assert (answer.text, answer.na_reason) == ("", "error")


@each_program
def test_unknown_events_are_passed_over(name):
    extra = json.dumps({"type": "something.new", "message": 3, "subtype": ["x"]})
    assert interpret(name, f"{extra}\n{stream(name, 'ok')}{extra}\n").text == "Use tabs."


@pytest.mark.parametrize(
    ("message", "error", "says"),
    [
        ("exceeded retry limit, last status: 429 Too Many Requests", RateLimitError, "429"),
        ("unexpected status 401 Unauthorized: bad key", StopRunError, "codex login"),
        ("unexpected status 404 Not Found: model", StopRunError, "check its name"),
        ("Quota exceeded. Check your plan and billing details.", StopRunError, "out of credit"),
    ],
)
def test_codex_errors_that_are_not_the_attempts_own_are_raised(message, error, says):
    with pytest.raises(error, match=says):
        interpret("codex", json.dumps({"type": "turn.failed", "error": {"message": message}}))


@pytest.mark.parametrize(
    ("served", "flagged"),
    [("claude-haiku-4-5", True), ("claude-sonnet-5", True), ("claude-sonnet-5-6-20261001", False)],
)
def test_another_model_than_the_one_asked_for_is_recorded_and_flagged(served, flagged):
    text = stream("claude", "ok").replace('"assistant","model":"claude-sonnet-5-6"', f'"assistant","model":"{served}"')
    answer = interpret("claude", text)
    assert (answer.model, bool(answer.warnings)) == (served, flagged)


@pytest.mark.parametrize(
    ("command", "output", "shown"),
    [
        ("cat lore/missing.md; true", "cat: lore/missing.md: No such file\n", ()),
        ("ls lore/index.md", "lore/index.md\n", ()),
        ("rg -l tabs", "lore/index.md\n", ()),
        ("rg -n tabs", "lore/index.md:1:Use tabs, never spaces.\n", ("lore/index.md",)),
        ("nl -ba /workspace/lore/*.md", "     1\tUse tabs, never spaces.\n", ("lore/index.md",)),
        ("cat lore/index.md | tr a-z A-Z", "USE TABS, NEVER SPACES.\n", None),
    ],
)
def test_a_codex_command_is_judged_by_what_it_printed(command, output, shown):
    item = {"type": "command_execution", "command": command, "aggregated_output": output, "status": "completed"}
    (event,) = interpret("codex", json.dumps({"type": "item.completed", "item": item})).tool_events
    assert event.shown == shown
    assert "/workspace" not in event.target


@each_program
async def test_a_missing_program_stops_the_run_with_how_to_install_it(name, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(StopRunError, match=f"`{name}`, which is not on PATH. Install it \\(npm install"):
        await PROGRAMS[name].answer(Request("task", "Hi."))


@each_program
async def test_a_program_that_refuses_its_flags_stops_the_run(name, install):
    install(name, "echo 'unknown option --tools' >&2; exit 2")
    with pytest.raises(StopRunError, match=r"(?s)code 2.*unknown option --tools.*update it"):
        await PROGRAMS[name].answer(Request("task", "Hi."))


async def test_codex_with_no_log_in_and_no_key_is_never_started(install, monkeypatch):
    install("codex", "exit 9")
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(StopRunError, match="not logged in: run `codex login`"):
        await PROGRAMS["codex"].answer(Request("task", "Hi."))


async def test_codex_uses_the_users_log_in_and_its_tokens_are_never_stored(install, tmp_path):
    write_files(tmp_path, {"home/.codex/auth.json": '{"tokens": {"access_token": "dummy-token-of-a-log-in"}}'})
    item = '{"type":"item.completed","item":{"type":"agent_message","text":"%s"}}\\n{"type":"turn.completed"}'
    install("codex", f"""printf '{item}' "$(cut -d'"' -f6 "$CODEX_HOME/auth.json")$CODEX_API_KEY" """)
    answer = await PROGRAMS["codex"].answer(Request("task", "Hi."))
    assert answer.text == "[redacted]"
    assert "dummy-token" not in repr(answer)


@each_program
async def test_cancelling_ends_the_whole_process_tree_and_removes_the_copy(name, install, tmp_path):
    detached = f"{sys.executable} -c 'import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)'"
    notes = tmp_path / "notes"
    install(name, f"exec >{notes}\npwd\necho $$\nsleep 600 &\necho $!\n{detached} &\nwait")
    attempt = asyncio.create_task(PROGRAMS[name].answer(Request("task", "Hi.")))
    async with asyncio.timeout(60):
        while not notes.exists() or notes.read_text().count("\n") < 4:
            await asyncio.sleep(0.01)
        folder, *ids = notes.read_text().splitlines()
        attempt.cancel()
        with pytest.raises(asyncio.CancelledError):
            await attempt
        while any(name_of(int(pid)) for pid in ids):
            await asyncio.sleep(0.01)
    assert not Path(folder).exists()


def lines(*events):
    return "\n".join(map(json.dumps, events))


def test_a_sum_of_codex_requests_is_not_priced_as_one_long_context():
    answer = interpret("codex", lines({"type": "turn.completed", "usage": {"input_tokens": 310_000}}))
    assert answer.cost == pytest.approx(31 * price("openai:gpt-5.5", Usage(10_000)))


@pytest.mark.parametrize(
    ("replied", "message", "cost"),
    [
        (False, "unexpected status 400 Bad Request", 0.0),
        (True, "unexpected status 400 Bad Request", None),
        (False, "stream disconnected before completion", None),
        (False, "Incomplete response returned, reason: max_output_tokens", None),
    ],
)
def test_a_failed_codex_turn_is_free_only_if_its_first_request_was_refused(replied, message, cost):
    reply = [{"type": "item.completed", "item": {"type": "agent_message", "text": "First,"}}] * replied
    assert interpret("codex", lines(*reply, {"type": "turn.failed", "error": {"message": message}})).cost == cost


def test_the_pieces_of_a_claude_reply_that_reached_its_token_limit_are_joined():
    def said(text):
        return {"type": "assistant", "message": {"model": "claude-sonnet-5-6", "content": text}}

    tool_result = {"type": "user", "message": {"content": [{"type": "tool_result"}]}}
    go_on = {"type": "user", "isSynthetic": True, "message": {"content": "Output token limit hit. Resume."}}
    events = [said("Old."), go_on, said("I look."), tool_result, said("One, "), go_on, said("two, "), go_on, said("3")]
    assert interpret("claude", lines(*events, {"type": "result", "result": "3"})).text == "One, two, 3"


@pytest.mark.parametrize(
    ("name", "events"),
    [
        ("claude", [{"type": "result", "is_error": True, "api_error_status": 402, "total_cost_usd": 0.5}]),
        (
            "codex",
            [
                {"type": "turn.failed", "error": {"message": "Quota exceeded."}},
                {"type": "token_usage_record", "usage": {"input_tokens": 100_000}},
            ],
        ),
    ],
)
def test_an_attempt_that_stops_the_run_still_reports_what_it_cost(name, events):
    with pytest.raises(StopRunError) as stopped:
        interpret(name, lines(*events))
    assert stopped.value.spent == pytest.approx(0.5)


def test_a_command_that_only_codexs_log_has_takes_its_place_among_the_others():
    def logged(command, code):
        call = {"name": "exec_command", "call_id": command, "arguments": json.dumps({"cmd": command})}
        output = f"Wall time: 0\nProcess exited with code {code}\nOutput:\nsaid"
        return [{"payload": call}, {"payload": {"call_id": command, "output": output}}]

    printed = [{"item": {"id": name, "type": "command_execution", "command": f"bash -c {name}"}} for name in "ac"]
    log = from_log([*logged("a", 0), *logged("b", 3), *logged("c", 1)])
    events = interpret("codex", lines(*printed, *log)).tool_events
    assert [event.target for event in events] == ["a", "b", "c"]
    assert events[1].result == {"exit_code": 3, "output": "said"}
