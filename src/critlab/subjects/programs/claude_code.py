"""Claude Code as a subject: `--model claude-code:MODEL`."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from critlab.core.answer import Answer, ToolEvent, Usage
from critlab.core.subject import Request
from critlab.errors import RateLimitError, StopRunError
from critlab.subjects.programs.editing import Confinement, confine_claude, used_shell
from critlab.subjects.programs.program import Invocation, Program, counting, relative, workspace_path
from critlab.subjects.sandbox.copy import Copy
from critlab.subjects.workspaces.sightings import Sightings, ending
from critlab.subjects.workspaces.skills import FOR_CLAUDE, skills
from critlab.subjects.workspaces.startup import at_paths, attached_by_claude, loaded_by_claude
from critlab.subjects.workspaces.workspace import Workspace

_SETTINGS = {"disableAllHooks": True, "autoMemoryEnabled": False, "disableBundledSkills": True}
# Variables can override the effort, the model and what is loaded. Only those for logging in and connecting are kept.
_PERSONAL = re.compile(r"CLAUDE.*|ANTHROPIC_MODEL|MAX_THINKING_TOKENS")
_CONNECTION = re.compile(
    r"CLAUDE_CONFIG_DIR|CLAUDE_CODE_(?:OAUTH_TOKEN|USE_\w+|SKIP_\w+_AUTH|CLIENT_\w+|CERT_STORE|GIT_BASH_PATH"
    r"|MAX_RETRIES|DISABLE_NONESSENTIAL_TRAFFIC)"
)
_EDITING = (
    *("--tools", "Read,Grep,Glob,Skill,Edit,Write,Bash", "--allowed-tools", "Bash"),
    *("--permission-mode", "acceptEdits", "--permission-prompts", "none"),
)
_RESUME = "Output token limit hit"
_FINISH_REASONS = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "content_filter"}


class _Block(BaseModel):
    type: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    is_error: bool | None = None
    text: str = ""
    content: str | list[_Block] = ""

    @property
    def output(self) -> str:
        return self.content if isinstance(self.content, str) else "\n".join(part.text for part in self.content)


class _Message(BaseModel):
    model: str | None = None
    content: str | list[_Block] = ""


class _Turn(BaseModel):
    """An `assistant` or a `user` event."""

    message: _Message
    error: str | None = None
    tool_use_result: Any = None
    is_synthetic: bool = Field(False, alias="isSynthetic")

    @property
    def blocks(self) -> list[_Block]:
        content = self.message.content
        return [_Block(type="text", text=content)] if isinstance(content, str) else content


class _Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0


class _Result(BaseModel):
    # After an API error `subtype` still says success: only `is_error` tells.
    is_error: bool = False
    subtype: str = ""
    result: str | None = None
    stop_reason: str | None = None
    api_error_status: int | None = None
    api_error: str | None = None
    usage: _Usage = _Usage()
    total_cost_usd: float | None = None
    num_turns: int = 0


@dataclass(frozen=True)
class ClaudeCode(Program):
    prefix: ClassVar = "claude-code"
    executable: ClassVar = "claude"
    package: ClassVar = "@anthropic-ai/claude-code"
    provider: ClassVar = "anthropic"
    efforts: ClassVar = ("low", "medium", "high", "xhigh", "max")
    prompt_tokens: ClassVar = 6000

    async def answer(self, request: Request) -> Answer:
        # An `@path` in the prompt attaches that file, from anywhere on the disk, and leaves no event.
        answer, files = await super().answer(request), self.workspaces.of(request).files
        named = [posixpath.normpath(path.replace("\\", "/")) for path in at_paths(request.message)]
        outside = [path for path in named if _is_outside(path)]
        return replace(
            answer,
            loaded=tuple(dict.fromkeys([*(answer.loaded or ()), *(path for path in named if path in files)])),
            tool_events=(*(ToolEvent("@", "read", path, shown=()) for path in outside), *(answer.tool_events or ())),
        )

    def loaded(self, workspace: Workspace) -> tuple[str, ...]:
        return loaded_by_claude(workspace)

    def invocation(self, workspace: Workspace, root: Path, copy: Copy | None = None) -> Invocation:
        confined = confine_claude(copy) if copy else Confinement()
        # The variable beats the flag, and a workspace's settings can set it. These settings beat the workspace's.
        forced = {
            "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
            **confined.environment,
            **({"CLAUDE_CODE_EFFORT_LEVEL": self.effort} if self.effort else {}),
        }
        arguments = [
            *("--print", "--model", self.model, "--verbose"),
            *("--input-format", "stream-json", "--output-format", "stream-json"),
            # --tools restricts, and keeps reads inside the folder; --allowed-tools would only grant.
            *(_EDITING if copy else ("--tools", "Read,Grep,Glob,Skill")),
            *("--setting-sources", "project", "--strict-mcp-config"),
            *("--no-session-persistence", "--settings", json.dumps({**_SETTINGS, **confined.settings, "env": forced})),
            *(("--effort", self.effort) if self.effort else ()),
            *((f"--append-system-prompt={self.instructions}",) if self.instructions else ()),
        ]
        kept = {k: v for k, v in os.environ.items() if _CONNECTION.fullmatch(k) or not _PERSONAL.fullmatch(k)}
        return Invocation(arguments, {**kept, **forced, "DISABLE_AUTOUPDATER": "1"}, confined.before)

    def check_confined(self, answer: Answer, copy: Copy) -> None:
        ran = any(event.action == "shell" and event.status == "ok" for event in answer.tool_events or ())
        if ran and not used_shell(copy).exists():
            raise StopRunError(
                f"This `claude` ran a command outside the sandbox. Update it (npm install -g {self.package})."
            )

    def standard_input(self, message: str) -> str:
        # Its settings are the only place where it tells which effort it sends.
        asking = {"type": "control_request", "request_id": "settings", "request": {"subtype": "get_settings"}}
        return (
            f"{json.dumps(asking)}\n{json.dumps({'type': 'user', 'message': {'role': 'user', 'content': message}})}\n"
        )

    def is_reply(self, event: dict[str, Any]) -> bool:
        return event.get("type") == "assistant" and not event.get("error")

    def refusal(self, event: dict[str, Any]) -> RateLimitError | None:
        match event:
            case {"subtype": "api_retry", "error_status": int(status), "retry_delay_ms": int(wait) | float(wait)}:
                busy = status == 429 or status >= 500
                return RateLimitError(f"Claude Code got status {status}.", wait / 1000) if busy else None
            case _:
                return None

    def interpret(self, events: Sequence[dict[str, Any]], workspace: Workspace, root: str) -> Answer:
        turns = [_Turn.model_validate(event) for event in events if event.get("type") in ("assistant", "user")]
        start = next((event for event in events if event.get("subtype") == "init"), dict[str, Any]())
        results = [_Result.model_validate(event) for event in events if event.get("type") == "result"]
        models = [model for turn in turns if (model := turn.message.model) and model != "<synthetic>"]
        asked = start.get("model", self.model)
        others = [model for model in dict.fromkeys(models) if _family(model) != _family(asked)]
        answer = Answer(
            model=models[-1] if models else None,
            effort=_effort_sent(events),
            tool_events=tuple(_tool_events(turns, workspace, root)),
            warnings=tuple(f"Claude Code fell back from {asked} to {model}." for model in others),
            transcript=[
                event
                for event in events
                if event.get("subtype") not in ("init", "ui_invalidate") and event.get("type") != "control_response"
            ],
            details={"program_version": start.get("claude_code_version")},
        )
        if not results:
            return replace(answer, error="`claude` ended without a result.", finish_reason="error")
        result, errors = results[-1], {turn.error for turn in turns}
        answer = replace(answer, usage=_usage(result), cost=result.total_cost_usd)
        cut_short = _FINISH_REASONS.get(result.stop_reason or "")
        if not result.is_error:
            return replace(
                answer, text=_cut_off_pieces(turns) + (result.result or ""), finish_reason=cut_short or "stop"
            )
        with counting(answer.cost):
            _raise_if_fatal(result, errors, events)
        # Starting again would lose the bill, and the program has already waited as long as it will.
        if result.api_error_status in (429, 502, 503, 504, 529) and not any(map(self.is_reply, events)):
            raise RateLimitError(f'Claude Code said: "{result.result}"')
        finish_reason = "length" if "max_output_tokens" in errors else cut_short or "error"
        return replace(answer, error=result.result or result.subtype, finish_reason=finish_reason)


def _effort_sent(events: Sequence[dict[str, Any]]) -> str | None:
    for event in events:
        match event:
            case {"type": "control_response", "response": {"response": {"applied": {"effort": str(effort)}}}}:
                return effort
            case _:
                pass
    return None


def _cut_off_pieces(turns: Sequence[_Turn]) -> str:
    """The start of a reply that reached the token limit: the program asks for the rest, and reports only that."""
    pieces = current = ""
    for turn in turns:
        text = "".join(block.text for block in turn.blocks if block.type == "text")
        if turn.message.model is not None:
            current += "" if turn.error else text
        else:
            pieces, current = pieces + current if turn.is_synthetic and text.startswith(_RESUME) else "", ""
    return pieces


def _raise_if_fatal(result: _Result, errors: set[str | None], events: Sequence[dict[str, Any]]) -> None:
    """Raise for an error that is not this attempt's own: the account's or the model's."""
    said = f'Claude Code said: "{result.result}"'
    status = result.api_error_status
    refused = any(event.get("rate_limit_info", {}).get("status") == "rejected" for event in events)
    if refused or result.api_error == "usage_limit_reached" or (status == 400 and "usage limit" in said):
        raise StopRunError(f"The Claude account has reached its usage limit; wait until it resets. {said}")
    if "billing_error" in errors or status == 402:
        raise StopRunError(f"The Claude account is out of credit; add some. {said}")
    if "authentication_failed" in errors or status in (401, 403):
        raise StopRunError(f"Claude Code is not logged in: run `claude auth login`, or set ANTHROPIC_API_KEY. {said}")
    if status == 404:
        raise StopRunError(f"Claude Code can't use this model; check its name. {said}")


def _is_outside(path: str) -> bool:
    """`@/lib/api` is more often an import alias than a file."""
    return path.startswith(("~/", "../")) or (path.startswith("/") and os.access(path, os.R_OK))


def _usage(result: _Result) -> Usage:
    used = result.usage
    read, written = used.cache_read_input_tokens, used.cache_creation_input_tokens
    return Usage(used.input_tokens + read + written, used.output_tokens, read, written, result.num_turns)


def _family(model: str) -> str:
    """A model's name without what differs between a request and its reply: a platform, a date, a context size."""
    return re.sub(r"^.*(?=claude-)|[-@]\d{8}.*$|-v\d+(?::\d+)?$|\[\w+\]$", "", model)


def _tool_events(turns: Sequence[_Turn], workspace: Workspace, root: str) -> Iterator[ToolEvent]:
    blocks = [block for turn in turns for block in turn.blocks]
    outcomes = {block.tool_use_id: block for block in blocks if block.type == "tool_result"}
    extras = {block.tool_use_id: turn.tool_use_result for turn in turns for block in turn.blocks}
    sightings = Sightings(workspace)
    for call in (block for block in blocks if block.type == "tool_use"):
        outcome = outcomes.get(call.id)
        status = "unknown" if outcome is None else "failed" if outcome.is_error else "ok"
        path = workspace_path(str(call.input.get("file_path") or call.input.get("path") or "."), root)
        shown: tuple[str, ...] | None
        said = outcome.output if outcome and outcome.is_error else None
        match call.name:
            case "Read":
                action, shown = "read", (path, *attached_by_claude(workspace, path)) if path in workspace.files else ()
            case "Glob":
                pattern = workspace_path(str(call.input.get("pattern", "")), root)
                action, path, shown = "list", posixpath.normpath(posixpath.join(path, pattern)), ()
            case "Grep":
                # By default it prints only the names of files.
                action, shown = "search", sightings.shown(relative(outcome.output, root), [path]) if outcome else ()
            case "Skill":
                name = str(call.input.get("skill"))
                known = (skill.path for skill in skills(workspace, FOR_CLAUDE) if skill.is_called(name))
                path = next(known, f".claude/skills/{name}/SKILL.md")
                action, shown = "read", (path,) if path in workspace.files else None
            case "Edit" | "Write":
                action, shown = "other", ()
            case "Bash":
                command, output = str(call.input.get("command", "")), outcome.output if outcome else ""
                code = _exit_code(outcome, extras.get(call.id))
                command, result = relative(command, root), {"exit_code": code, "output": ending(output)}
                shown = sightings.shown_by(command, relative(output, root), succeeded=code == 0) if outcome else None
                yield ToolEvent(call.name, "shell", command, "failed" if code else status, shown, call.input, result)
                continue
            case _:
                action, path, shown = "other", json.dumps(call.input), None
        shown = {"ok": shown, "failed": (), "unknown": None}[status]
        yield ToolEvent(call.name, action, path, status, shown, call.input, said)


def _exit_code(outcome: _Block | None, extra: object) -> int | None:
    if outcome is None or outcome.is_error:
        stated = re.match(r"Exit code (\d+)", outcome.output if outcome else "")
        return stated and int(stated[1])
    match extra:
        case {"interrupted": True} | {"backgroundTaskId": str()}:
            return None
        case {"returnCodeInterpretation": str()}:  # Exit code 1 of grep, diff and the like, which it calls no error.
            return 1
        case _:
            return 0
