"""Codex as a subject: `--model codex:MODEL`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel

from critlab.core.answer import Answer, ToolEvent, Usage
from critlab.core.secrets import remember_key
from critlab.errors import RateLimitError, StopRunError
from critlab.subjects.programs.commands import mentions, unwrap
from critlab.subjects.programs.program import Invocation, Program, relative
from critlab.subjects.programs.sightings import Sightings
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
_LOG_IN = "Codex is not logged in: run `codex login`, or set OPENAI_API_KEY."


class _Item(BaseModel):
    id: str = ""
    type: str = ""
    text: str = ""
    message: str = ""
    command: str = ""
    aggregated_output: str = ""
    status: str = ""


class _Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0


@dataclass(frozen=True)
class Codex(Program):
    prefix: ClassVar = "codex"
    executable: ClassVar = "codex"
    package: ClassVar = "@openai/codex"
    provider: ClassVar = "openai"
    efforts: ClassVar = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
    prompt_tokens: ClassVar = 7000

    def loaded(self, workspace: Workspace) -> tuple[str, ...]:
        return loaded_by_codex(workspace)

    def invocation(self, workspace: Workspace, root: Path) -> Invocation:
        # Codex loads the AGENTS.md and the skills of its home whatever its flags say, so it is given a new one.
        home, temporary = root.parent / "home", root.parent / "tmp"
        codex_home = home / ".codex"
        codex_home.mkdir(parents=True)
        temporary.mkdir()
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("CODEX_", "XDG_"))}
        environment |= {"HOME": str(home), "CODEX_HOME": str(codex_home), "TMPDIR": str(temporary)}
        if certificates := os.environ.get("CODEX_CA_CERTIFICATE"):
            environment["CODEX_CA_CERTIFICATE"] = certificates

        login = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute() / "auth.json"
        key = os.environ.get("CODEX_API_KEY") or (None if login.is_file() else os.environ.get("OPENAI_API_KEY"))
        config = {**_CONFIG, "model_reasoning_effort": self.effort, "developer_instructions": self.instructions}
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
            provider = {"name": "OPENAI_BASE_URL", "base_url": address, "wire_api": "responses", **credential}
            config |= {"model_provider": "chosen", **{f"model_providers.chosen.{k}": v for k, v in provider.items()}}
        # These values mean the same in JSON and in TOML.
        lines = [f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in config.items() if v is not None]
        (codex_home / "config.toml").write_text("".join(lines), encoding="utf-8")
        arguments = [
            *("exec", "--json", "--ephemeral", "--ignore-rules", "--skip-git-repo-check"),
            *("--sandbox", "read-only", "--model", self.model, "-"),
        ]
        return Invocation(arguments, environment)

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
            warnings.append("Codex's sandbox could not start on this machine, so it could read no file.")
        answer = Answer(
            # Its events name no model, unless it was rerouted.
            model=reroutes[-1][1] if reroutes else self.model,
            effort=self.effort,
            tool_events=tuple(_tool_events(list(items), workspace, root)),
            warnings=tuple(warnings),
            transcript=[event for event in events if event.get("type") != "item.started"],
        )
        if closing is None:
            return replace(answer, error="`codex` ended without finishing its turn.", finish_reason="error")
        if closing["type"] == "turn.failed":
            message = str(closing.get("error", {}).get("message", "The turn failed."))
            return replace(answer, error=message, finish_reason=_finish_reason(message))
        used = _Usage.model_validate(closing.get("usage", {}))
        usage = Usage(used.input_tokens, used.output_tokens, used.cached_input_tokens, used.cache_write_input_tokens)
        text = next((item.text for item in reversed(items) if item.type == "agent_message"), "")
        return replace(answer, text=text, finish_reason="stop", usage=usage, cost=self.price(usage))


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
    if says(r"status:? (?:429|503|529)\b|rate limit|at capacity|high demand"):
        raise RateLimitError(said)
    return "length" if says("max_output_tokens") else "content_filter" if says("content_filter") else "error"


def _tool_events(items: Sequence[_Item], workspace: Workspace, root: str) -> Iterator[ToolEvent]:
    sightings = Sightings(workspace)
    for item in items:
        if item.type in _NOT_TOOLS:
            continue
        status = (
            "ok" if item.status == "completed" else "failed" if item.status in ("failed", "declined") else "unknown"
        )
        if item.type != "command_execution":
            yield ToolEvent(item.type, "other", "", status)
            continue
        event = ToolEvent("shell", "shell", relative(unwrap(item.command), root), status)
        if status == "unknown":
            yield event
            continue
        reads = [mention for mention in mentions(event) if mention.intent in ("read", "search")]
        named = {path for path in workspace.files for mention in reads if fnmatchcase(path, mention.word)}
        shown = sightings.shown(relative(item.aggregated_output, root), named)
        # Output that matches no line of a file that was read has been through a filter, and may still be that file.
        filtered = named and not shown and status == "ok" and item.aggregated_output.strip()
        yield replace(event, shown=None if filtered else shown)
