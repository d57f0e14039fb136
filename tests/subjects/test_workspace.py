import pickle
import tempfile
from pathlib import Path

import pytest

from critlab.errors import InputError, StopRunError
from critlab.subjects.workspaces import workspace as module
from critlab.subjects.workspaces.workspace import Workspace, Workspaces
from support.folders import write_files


def test_guidance_is_laid_over_the_workspace_under_its_own_name(tmp_path):
    write_files(
        tmp_path, {"w/CLAUDE.md": "old", "w/a.py": "", "w/.git/HEAD": "", "x/CLAUDE.md": "new", "x/lore/b.md": ""}
    )
    workspace = Workspace.read(tmp_path / "w", [tmp_path / "x/CLAUDE.md", tmp_path / "x/lore"])
    assert workspace.files == {"CLAUDE.md": b"new", "a.py": b"", "lore/b.md": b""}
    assert workspace.guidance == ("CLAUDE.md", "lore/b.md")


def test_guidance_inside_the_workspace_stays_where_it_is(tmp_path):
    write_files(tmp_path, {"docs/lore/a.md": ""})
    assert Workspace.read(tmp_path, [tmp_path / "docs/lore"]).guidance == ("docs/lore/a.md",)


def test_a_skill_keeps_the_path_at_which_agents_find_it(tmp_path):
    write_files(tmp_path, {".claude/skills/sql/SKILL.md": ""})
    assert Workspace.read(None, [tmp_path / ".claude/skills/sql"]).guidance == (".claude/skills/sql/SKILL.md",)


def test_links_within_the_folder_are_followed_and_a_loop_ends(tmp_path):
    write_files(tmp_path, {"AGENTS.md": "rule"})
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    (tmp_path / "again").symlink_to(".")
    assert Workspace.read(tmp_path).files == {"AGENTS.md": b"rule", "CLAUDE.md": b"rule"}
    assert Workspace.read(None, [tmp_path / "CLAUDE.md"]).guidance == ("CLAUDE.md",)


@pytest.mark.parametrize(("target", "problem"), [("../private.md", "leaves"), ("..", "leaves"), ("gone", "to nothing")])
def test_a_link_that_leaves_the_folder_is_refused(tmp_path, target, problem):
    write_files(tmp_path, {"private.md": "", "w/a.md": ""})
    (tmp_path / "w/link").symlink_to(target)
    with pytest.raises(InputError, match=f"link is a link.*{problem}"):
        Workspace.read(tmp_path / "w")


def test_two_guidance_files_with_one_name_are_refused(tmp_path):
    write_files(tmp_path, {"a/rules.md": "", "b/rules.md": ""})
    with pytest.raises(InputError, match="would both be rules"):
        Workspace.read(None, [tmp_path / "a/rules.md", tmp_path / "b/rules.md"])


@pytest.mark.parametrize(("limit", "message"), [("MAX_FILES", "over 2 files"), ("MAX_BYTES", "largest file is .*big")])
def test_a_workspace_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    write_files(tmp_path, {"a": "x", "b": "x", "big": "xxx"})
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match=message):
        Workspace.read(tmp_path)


@pytest.mark.parametrize("path", ["../a", "/a", "a/../../b", "C:/a", "a\\..\\..\\b", ""])
def test_no_name_can_write_outside_a_copy(path):
    with pytest.raises(InputError, match="plain relative path"):
        Workspace({path: b""})


def test_each_copy_is_fresh_and_is_removed_afterwards():
    workspace = pickle.loads(pickle.dumps(Workspace({"lore/a.md": b"rule"})))
    with workspace.laid_out() as first:
        (first / "lore/a.md").write_text("changed")
        with workspace.laid_out() as second:
            assert (second / "lore/a.md").read_text() == "rule"
    assert not first.parent.exists()


@pytest.mark.parametrize("above", ["CLAUDE.md", ".git/HEAD", "home/x"])
def test_a_copy_avoids_a_temporary_folder_that_would_leak(tmp_path, monkeypatch, above):
    write_files(tmp_path, {above: "", "home/tmp/x": ""})
    monkeypatch.setenv("HOME", str(tmp_path / ("home" if above == "home/x" else "elsewhere")))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "home/tmp"))
    with Workspace().laid_out() as root:
        assert not root.is_relative_to(tmp_path)


def test_the_run_stops_where_no_folder_is_clean(monkeypatch):
    monkeypatch.setattr(module, "_INHERITED", (Path(tempfile.gettempdir()).resolve().parts[1],))
    with pytest.raises(StopRunError, match="Set TMPDIR"), Workspace().laid_out():
        pass


def test_a_task_names_its_fixture():
    shop = Workspace({"shop.py": b""})
    workspaces = Workspaces(Workspace(), {"shop": shop})
    assert workspaces.for_data({"fixture": "shop"}) is shop
    assert workspaces.for_data(None).files == {}
    with pytest.raises(InputError, match="Its fixtures: shop"):
        workspaces.for_data({"fixture": "blog"})
