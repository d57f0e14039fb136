"""Paths as Windows writes them."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from critlab.store.database import _uri
from critlab.subjects.programs.claude_code import ClaudeCode
from critlab.subjects.workspaces.workspace import Workspace
from support.folders import workspace_of, write_files


def test_sqlite_opens_a_run_on_a_network_share(tmp_path):
    # POSIX reads //a/b as /a/b, so a folder here can play the share.
    share = PureWindowsPath(f"/{tmp_path.as_posix()}/run.sqlite")
    with closing(sqlite3.connect(f"{_uri(share)}?mode=rwc", uri=True)) as db:
        db.execute("CREATE TABLE t (x)")
    assert (tmp_path / "run.sqlite").is_file()


@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("Read", {"file_path": r"C:\T\workspace\lore\a.md"}, "Tabs."),
        ("Read", {"file_path": "C:/T/workspace/lore/a.md"}, "Tabs."),
        ("Read", {"file_path": r".\lore\a.md"}, "Tabs."),
        ("Grep", {"pattern": "Tabs"}, r"lore\a.md:1:Tabs."),
    ],
)
def test_a_path_with_backslashes_names_a_workspace_file(tool, arguments, output):
    events = [
        {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": tool, "input": arguments}]}},
        {"type": "user", "message": {"content": [{"type": "tool_result", "content": output}]}},
    ]
    answer = ClaudeCode("m").interpret(events, workspace_of({"lore/a.md": "Tabs."}), r"C:\T\workspace")
    assert answer.tool_events[0].shown == ("lore/a.md",)


@pytest.mark.parametrize(("personal", "used"), [("home/.claude/CLAUDE.md", "shared"), ("home/notes.txt", "home/temp")])
def test_a_temporary_folder_inside_the_home_folder_does_not_stop_the_run(personal, used, tmp_path, monkeypatch):
    write_files(tmp_path, {personal: "", "home/temp/x": "", f"{used}/x": ""})
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path / "shared"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "home/temp"))
    monkeypatch.setattr("critlab.subjects.workspaces.workspace._SYSTEM_TEMPORARY", ())
    with Workspace().laid_out() as root:
        assert root.is_relative_to(tmp_path / used)
