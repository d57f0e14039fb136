"""What Codex's session log knows and its printed events don't: each request's usage, and commands that it denied."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from critlab.subjects.workspaces.commands import unwrap

BILLED = "token_usage_record"
COMMAND = "logged_command"

_ENDED = re.compile(r"(?s).*?^Process exited with code (-?\d+)$.*?^Output:\n?(.*)", re.MULTILINE)


def from_log(entries: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    commands: dict[str, str] = {}
    for entry in entries:
        match entry:
            case {"type": "token_usage_record", "payload": payload}:
                yield {"type": BILLED, **payload}
            case {"payload": {"name": "exec_command", "call_id": str(call), "arguments": str(arguments)}}:
                with suppress(ValueError, KeyError, TypeError):
                    commands[call] = str(json.loads(arguments)["cmd"])
            case {"payload": {"call_id": str(call), "output": str(output)}} if call in commands:
                command, ended = commands.pop(call), _ENDED.match(output)
                code = ended and int(ended[1])
                yield {"type": COMMAND, "command": command, "exit_code": code, "output": ended[2] if ended else ""}
            case _:
                pass


def with_unreported(events: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each item as it ended. A command that fails at once, as if the sandbox had denied it, is only in the log."""
    items: list[dict[str, Any]] = list({e["item"].get("id"): e["item"] for e in events if "item" in e}.values())
    scripts, position = [unwrap(item.get("command", "")) for item in items], 0
    for logged in (event for event in events if event.get("type") == COMMAND):
        if (command := logged["command"]) in scripts[position:]:
            position = scripts.index(command, position) + 1
        elif logged["exit_code"] and "apply_patch" not in command:
            item = {"type": "command_execution", "status": "failed", "aggregated_output": logged["output"]}
            items.insert(position, {**item, "command": command, "exit_code": logged["exit_code"]})
            scripts.insert(position, "")
            position += 1
    return items
