import pytest

from critlab.errors import InputError
from critlab.subjects.workspaces import repository
from critlab.subjects.workspaces.repository import read_repository
from support.editing import commit, git
from support.folders import write_files


@pytest.fixture
def repo(tmp_path):
    files = {"src/a.py": "1", "run.sh": "", "AGENTS.md": "rule", "suite/hidden.py": "", "runs/x/run.sqlite": ""}
    files |= {"compact/run.json": "", "compact/attempts.jsonl.gz": ""}
    top = write_files(tmp_path / "repo", {**files, "shared/run.json": "", "shared/attempts/a.json": ""})
    (top / "run.sh").chmod(0o755)
    (tmp_path / "private").write_text("")
    links = {"CLAUDE.md": "AGENTS.md", "lib": "src", "out": "../private", "leak": "suite/hidden.py", "loop": "."}
    for name, target in links.items():
        (top / name).symlink_to(target)
    return write_files(commit(top, {}), {"src/a.py": "2", ".env": "untracked"})


@pytest.mark.parametrize(("revision", "content"), [(None, b"2"), ("HEAD", b"1")])
def test_a_copy_has_the_tracked_files_less_the_suite_its_runs_and_links_that_leave(repo, revision, content):
    before = {path: path.lstat().st_mtime_ns for path in repo.rglob("*")}
    files = read_repository(repo, revision, [repo / "suite"])
    assert files == {
        "AGENTS.md": b"rule",
        "CLAUDE.md": b"rule",
        "lib/a.py": content,
        "run.sh": b"",
        "src/a.py": content,
    }
    assert [path for path, file in files.entries.items() if file.executable] == ["run.sh"]
    assert read_repository(repo / "src", revision) == {"a.py": content}
    assert {path: path.lstat().st_mtime_ns for path in repo.rglob("*")} == before


def test_a_folder_that_git_does_not_track_is_read_whole(tmp_path):
    assert read_repository(write_files(tmp_path, {"a": "x", "node_modules/b": ""})) == {"a": b"x"}


def test_a_deleted_file_is_gone_and_commits_share_what_is_unchanged(repo):
    git(repo, "commit", "-qam", "Second")
    (repo / "run.sh").unlink()
    assert "run.sh" not in read_repository(repo)
    blobs = {}
    old, new = (read_repository(repo, revision, blobs=blobs) for revision in ("HEAD~1", "HEAD"))
    assert old.entries["AGENTS.md"] is new.entries["AGENTS.md"]
    assert old.digest != new.digest


@pytest.mark.parametrize("revision", ["nowhere", "--all"])
def test_an_unknown_commit_is_named(repo, revision):
    with pytest.raises(InputError, match=f"at the commit '{revision}': it has no such commit"):
        read_repository(repo, revision)


@pytest.mark.parametrize("revision", [None, "HEAD"])
@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_BYTES"])
def test_a_repository_past_a_limit_is_refused(repo, monkeypatch, limit, revision):
    monkeypatch.setattr(repository, limit, 2)
    with pytest.raises(InputError, match="Name a folder within it"):
        read_repository(repo, revision)
