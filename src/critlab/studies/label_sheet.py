"""Writes a random sheet of a run's answers, for a person to label."""

from __future__ import annotations

import csv
import io
from collections import Counter
from pathlib import Path

from critlab.analysis.sheets import draw, row_id
from critlab.core.answer import Answer
from critlab.core.outputs import output_text
from critlab.errors import InputError
from critlab.files.text import replace_file
from critlab.results.export import spreadsheet_safe
from critlab.results.run import Run
from critlab.store.records import TaskRecord

# Excel holds 32,767 UTF-16 units in a cell, and spills the rest into rows of its own.
_LONGEST_CELL = 32_000


def write_sheet(run: Run, path: Path, size: int, seed: int) -> Counter[str]:
    """The sheet names no arm, model or verdict. Returns how many of each arm's answers it holds."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"The sheet is a CSV file, which any spreadsheet opens: name it {path.stem}.csv.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold labels: choose another name.")
    if not (drawn := draw(run.attempts(), size, seed)):
        raise InputError(f"{run.label} has no answer that can be labelled. Resume it, or retry its n/a attempts.")
    tasks = {task.id: task for task in run.tasks}
    rows = [
        {
            "id": row_id(attempt, size, seed),
            "prompt": _asked(tasks[attempt.task]),
            "reference": output_text(tasks[attempt.task].expected_output),
            "answer": _answered(attempt.answer),
            "label": "",
            "note": "",
        }
        for attempt in drawn
    ]
    columns = [name for name in rows[0] if name != "reference" or any(row[name] for row in rows)]
    table = csv.writer(text := io.StringIO())
    table.writerow(columns)
    table.writerows([spreadsheet_safe(_fitted(row[name])) for name in columns] for row in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    # With a byte-order mark, spreadsheets read the file as UTF-8.
    replace_file(path, text.getvalue().encode("utf-8-sig", errors="replace"))
    return Counter(attempt.arm for attempt in drawn)


def _asked(task: TaskRecord) -> str:
    earlier = (turn for turn in task.history if turn["role"] in ("user", "assistant"))
    return "\n\n".join([*(f"{turn['role']}: {output_text(turn['content'])}" for turn in earlier), task.prompt])


def _answered(answer: Answer) -> str:
    """Tool calls can give an arm away, so they are shown only where they are the whole answer."""
    files = [
        f"--- {path}, deleted" if change is None else f"--- {path}\n{change.content.decode(errors='replace')}"
        for path, change in (answer.changes or {}).items()
    ]
    calls = (f"{call.tool} {output_text(call.arguments) or call.target}" for call in answer.tool_events or ())
    return "\n\n".join(filter(str.strip, [answer.text, *files])) or "\n".join(calls)


def _fitted(text: str) -> str:
    units = text.replace("\0", "\ufffd").encode("utf-16-le", errors="replace")
    kept = units[: 2 * _LONGEST_CELL].decode("utf-16-le", errors="ignore")
    return kept if len(kept) == len(text) else f"{kept}\n[{len(text) - len(kept):,} more characters don't fit a cell]"
