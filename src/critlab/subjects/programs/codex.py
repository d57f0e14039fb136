"""Codex as a subject: `--model codex:MODEL`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel

from critlab.core.answer import Answer, ToolEvent, Usage
from critlab.core.pricing import price
from critlab.core.secrets import Redactor, remember_key
from critlab.core.subject import Request
from critlab.errors import RateLimitError, StopRunError
from critlab.subjects.programs.codex_log import BILLED, COMMAND, from_log, with_unreported
from critlab.subjects.programs.editing import Confinement, confine_codex
from critlab.subjects.programs.program import Invocation, Program, counting, parse_events, relative
from critlab.subjects.sandbox.copy import Copy
from critlab.subjects.workspaces.commands import unwrap
from critlab.subjects.workspaces.sightings import Sightings, ending
from critlab.subjects.workspaces.skills import named_with_a_dollar
from critlab.subjects.workspaces.startup import loaded_by_codex
from critlab.subjects.workspaces.workspace import Workspace

_CONFIG: dict[str, object] = {
    "approval_policy": "never",
    "project_root_markers": [],
    "project_doc_fallback_filenames": ["CLAUDE.md"],
    # Otherwise the model's shell sees every key in the environment.
    "shell_environment_policy.inherit": "core",
    "skills.bundled.enabled": False,
    "web_search": "disabled",
    # The user's own choices on these are in the settings that are kept out.
    "analytics.enabled": False,
    "feedback.enabled": False,
    "check_for_update_on_startup": False,
    "otel.metrics_exporter": "none",
    # What a sub-agent reads never shows in the events.
    "agents.enabled": False,
    "features.hooks": False,
    "features.plugins": False,
    "features.apps": False,
    "features.unbounded_connection_retries": False,
}
_MOST_LOADED_BYTES = 32 * 1024
_NOT_TOOLS = ("agent_message", "reasoning", "error", "todo_list")
_BUSY = re.compile(r"status:? (?:429|50[234]|529)\b|rate limit|at capacity|high demand", re.IGNORECASE)
_REFUSED = re.compile(r"status:? (?:4\d\d|503|529)\b|invalid_request_error")
_ORDINARY_CONTEXT = 100_000
_NO_SANDBOX = "Codex's sandbox could not start on this machine, so it could read no file."
_LOG_IN = "Codex is not logged in: run `codex login`, or set OPENAI_API_KEY."


class _Item(BaseModel):
    id: str = ""
    type: str = ""
    text: str = ""
    message: str = ""
    command: str = ""
    aggregated_output: str = ""
    status: str = ""
    exit_code: int | None = None
    changes: list[dict[str, Any]] = []


class _Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0


class _Billed(BaseModel):
    """One request, as Codex logs it."""

    model: str
    usage: _Usage


@dataclass(frozen=True)
class Codex(Program):
    prefix: ClassVar = "codex"
    executable: ClassVar = "codex"
    package: ClassVar = "@openai/codex"
    provider: ClassVar = "openai"
    efforts: ClassVar = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
    prompt_tokens: ClassVar = 7000

    async def answer(self, request: Request) -> Answer:
        answer = await super().answer(request)
        named = named_with_a_dollar(request.message, self.workspaces.of(request))
        return replace(answer, loaded=(*(answer.loaded or ()), *(skill.path for skill in named)))

    def check_confined(self, answer: Answer, copy: Copy) -> None:
        if _NO_SANDBOX in answer.warnings and not any(event.status == "ok" for event in answer.tool_events or ()):
            raise StopRunError(f"{_NO_SANDBOX} It needs unprivileged user namespaces: allow them.")

    def loaded(self, workspace: Workspace) -> tuple[str, ...]:
        return loaded_by_codex(workspace)

    def invocation(self, workspace: Workspace, root: Path, copy: Copy | None = None) -> Invocation:
        confined = confine_codex(copy, self.path()) if copy else Confinement()
        # Codex loads the AGENTS.md and the skills of its home whatever its flags say, so it is given a new one.
        home, temporary = root.parent / "codex-home", root.parent / "codex-tmp"
        codex_home = home / ".codex"
        codex_home.mkdir(parents=True)
        temporary.mkdir()
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("CODEX_", "XDG_"))}
        environment |= {"HOME": str(home), "CODEX_HOME": str(codex_home), "TMPDIR": str(temporary)}
        if certificates := os.environ.get("CODEX_CA_CERTIFICATE"):
            environment["CODEX_CA_CERTIFICATE"] = certificates

        login = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute() / "auth.json"
        key = os.environ.get("CODEX_API_KEY") or (None if login.is_file() else os.environ.get("OPENAI_API_KEY"))
        config = {
            **_CONFIG,
            **confined.settings,
            "model_reasoning_effort": self.effort,
            "developer_instructions": self.instructions,
        }
        if key:
            environment["CODEX_API_KEY"] = key
        elif login.is_file():
            # A link and not a copy: renewing a log-in spends its token, and the new one must reach the user's file.
            (codex_home / "auth.json").symlink_to(login)
            for token in re.findall(r'"\w*(?:token|KEY)"\s*:\s*"([^"]+)"', login.read_text(errors="replace")):
                remember_key(token)
        else:
            raise StopRunError(_LOG_IN)
        if address := os.environ.get("OPENAI_BASE_URL"):
            credential = {"env_key": "CODEX_API_KEY"} if key else {"requires_openai_auth": True}
            provider: dict[str, object] = {
                "name": "OPENAI_BASE_URL",
                "base_url": address,
                "wire_api": "responses",
                **credential,
            }
            # Each of its visible retries would otherwise hide four more.
            provider["request_max_retries"] = 0
            config |= {"model_provider": "chosen", **{f"model_providers.chosen.{k}": v for k, v in provider.items()}}
        # These values mean the same in JSON and in TOML.
        lines = [f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in config.items() if v is not None]
        (codex_home / "config.toml").write_text("".join(lines), encoding="utf-8")
        arguments = [
            *("exec", "--json", "--ignore-rules", "--skip-git-repo-check"),
            *(() if copy else ("--sandbox", "read-only")),
            *("--model", self.model, "-"),
        ]
        return Invocation(arguments, environment | confined.environment, confined.before)

    def is_reply(self, event: dict[str, Any]) -> bool:
        return event.get("type") == BILLED or ("item" in event and event["item"].get("type") != "error")

    def refusal(self, event: dict[str, Any]) -> RateLimitError | None:
        said = str(event.get("message")) if event.get("type") == "error" else ""
        return (
            RateLimitError(f'Codex said: "{said}"') if said.startswith("Reconnecting") and _BUSY.search(said) else None
        )

    def logged_events(self, root: Path) -> list[dict[str, Any]]:
        # It prints only a sum of its usage, none for a turn that fails, and not every command. Its log has them all.
        logs = sorted((root.parent / "codex-home/.codex/sessions").rglob("*.jsonl"))
        return [
            event for log in logs for event in from_log(parse_events(Redactor()(log.read_text("utf-8", "replace"))))
        ]

    def interpret(self, events: Sequence[dict[str, Any]], workspace: Workspace, root: str) -> Answer:
        # An item's last event holds its outcome.
        items = {item.id: item for item in (_Item.model_validate(e["item"]) for e in events if "item" in e)}.values()
        closing = next((e for e in reversed(events) if e.get("type") in ("turn.completed", "turn.failed")), None)
        notices = [item.message for item in items if item.type == "error"]
        reroutes = [found for notice in notices if (found := re.search(r"rerouted: \S+ -> (\S+)", notice))]
        warnings = [f"Codex fell back from {self.model} to {found[1]}." for found in reroutes]
        warnings += [
            f"Codex loads only the first {_MOST_LOADED_BYTES // 1024} KiB of {path}."
            for path in self.loaded(workspace)
            if len(workspace.files[path]) > _MOST_LOADED_BYTES
        ]
        if any(item.aggregated_output.startswith("bwrap:") for item in items):
            warnings.append(_NO_SANDBOX)
        answer = Answer(
            # Its events name no model, unless it was rerouted.
            model=reroutes[-1][1] if reroutes else self.model,
            effort=self.effort,
            tool_events=tuple(
                _tool_events([_Item.model_validate(each) for each in with_unreported(events)], workspace, root)
            ),
            warnings=tuple(warnings),
            transcript=[event for event in events if event.get("type") not in ("item.started", BILLED, COMMAND)],
        )
        billed = [_Billed.model_validate({"model": self.model, **e}) for e in events if e.get("type") == BILLED]
        if billed:
            costs = [price(f"{self.provider}:{request.model}", _total([request.usage], 1)) for request in billed]
            cost = None if None in costs else sum(filter(None, costs), 0.0)
            answer = replace(answer, usage=_total([request.usage for request in billed], len(billed)), cost=cost)
        if closing is None:
            return replace(answer, error="`codex` ended without finishing its turn.", finish_reason="error", cost=None)
        if closing["type"] == "turn.failed":
            message = str(closing.get("error", {}).get("message", "The turn failed."))
            with counting(answer.cost):
                finish_reason, replied = _finish_reason(message), any(map(self.is_reply, events))
            # Starting again would lose the bill, and the program has already waited as long as it will.
            if _BUSY.search(message) and not replied:
                raise RateLimitError(f'Codex said: "{message}"')
            # A request that was refused is not billed. One that broke off is, and the log doesn't have it.
            cost = (answer.cost if replied else 0.0) if _REFUSED.search(message) else None
            return replace(answer, error=message, finish_reason=finish_reason, cost=cost)
        if not billed:
            usage = _total([_Usage.model_validate(closing.get("usage", {}))], 0)
            answer = replace(answer, usage=usage, cost=self._price_of_a_sum(usage))
        text = next((item.text for item in reversed(items) if item.type == "agent_message"), "")
        return replace(answer, text=text, finish_reason="stop")

    def _price_of_a_sum(self, usage: Usage) -> float | None:
        """At the ordinary rate: a long context costs more, and a sum of many requests only looks like one."""
        parts = 1 + usage.input_tokens // _ORDINARY_CONTEXT
        cost = price(f"{self.provider}:{self.model}", Usage(*(round(count / parts) for count in astuple(usage))))
        return cost and cost * parts


def _total(used: Sequence[_Usage], requests: int) -> Usage:
    return Usage(
        sum(each.input_tokens for each in used),
        sum(each.output_tokens for each in used),
        sum(each.cached_input_tokens for each in used),
        sum(each.cache_write_input_tokens for each in used),
        requests,
    )


def _finish_reason(message: str) -> str:
    """Why a turn failed. Raises for an error that is not this attempt's own. Codex gives only words to go by."""
    said = f'Codex said: "{message}"'

    def says(pattern: str) -> bool:
        return re.search(pattern, message, re.IGNORECASE) is not None

    if says(r"usage limit"):
        raise StopRunError(f"The Codex account has reached its usage limit; wait until it resets. {said}")
    if says(r"quota|out of credits"):
        raise StopRunError(f"The Codex account is out of credit; add some. {said}")
    if says(r"status:? 40[13]\b|(?:log|sign) in again|refresh token"):
        raise StopRunError(f"{_LOG_IN} {said}")
    if says(r"status:? 404\b|model_not_found|model is not supported"):
        raise StopRunError(f"Codex can't use this model; check its name. {said}")
    return "length" if says("max_output_tokens") else "content_filter" if says("content_filter") else "error"


def _tool_events(items: Sequence[_Item], workspace: Workspace, root: str) -> Iterator[ToolEvent]:
    sightings = Sightings(workspace)
    for item in items:
        if item.type in _NOT_TOOLS:
            continue
        status = (
            "ok" if item.status == "completed" else "failed" if item.status in ("failed", "declined") else "unknown"
        )
        if item.type == "file_change":
            changes = [{**each, "path": relative(str(each.get("path")), root)} for each in item.changes]
            paths = " ".join(each["path"] for each in changes)
            yield ToolEvent("apply_patch", "other", paths, status, (), {"changes": changes})
        elif item.type == "command_execution":
            command, output = relative(unwrap(item.command), root), relative(item.aggregated_output, root)
            shown = None if status == "unknown" else sightings.shown_by(command, output, succeeded=status == "ok")
            result = {"exit_code": item.exit_code, "output": ending(item.aggregated_output)}
            yield ToolEvent("shell", "shell", command, status, shown, {"command": command}, result)
        else:
            yield ToolEvent(item.type, "other", "", status)
