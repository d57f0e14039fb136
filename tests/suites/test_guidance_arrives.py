"""The arms' guidance really differs, and really reaches the agent."""

import json
from dataclasses import replace

import pytest

from critlab.design.arm import Arm
from critlab.errors import InputError
from critlab.suites.suite import Suite
from support.editing import commit
from support.folders import write_files

CLAUDE, CODEX = "claude-code:claude-sonnet-5", "codex:gpt-5.5"
SKILL = "---\nname: sql\ndescription: Tables.\n---\nBody."


@pytest.fixture
def suite(tmp_path):
    def load(files, arms, prompt="Hi.", **top):
        spec = {**top, "arms": arms, "tasks": [{"id": "t", "prompt": prompt, "rubric": "json-only"}]}
        return Suite.load(write_files(tmp_path, {**files, "suite/suite.json": json.dumps(spec)}) / "suite")

    return load


def files_of(suite):
    return [dict(arm.workspaces().default.files) for arm in suite.arms]


@pytest.mark.parametrize("edit", [False, True])
def test_guidance_that_lies_in_the_shared_workspace_is_taken_out_of_the_baseline(suite, edit):
    files = {"CLAUDE.md": "rule", "AGENTS.md": "rule", "lore/a.md": "more", "a.py": "", "runs/x/run.sqlite": ""}
    cold, guided = files_of(
        suite(files, {"cold": {}, "g": {"guidance": ["../CLAUDE.md", "../lore"]}}, workspace="..", edit=edit)
    )
    assert (set(cold), set(guided)) == ({"a.py"}, {"a.py", "CLAUDE.md", "AGENTS.md", "lore/a.md"})


@pytest.mark.parametrize(("new", "kept"), [("old", {}), ("new", {"CLAUDE.md": b"old"})])
def test_a_baseline_keeps_another_version_of_the_guidance_and_loses_a_copy(suite, new, kept):
    files = {"w/CLAUDE.md": "old", "suite/CLAUDE.md": new}
    assert files_of(suite(files, {"cold": {}, "g": {"guidance": "CLAUDE.md"}}, workspace="../w"))[0] == kept


def test_versions_of_a_file_are_compared_by_name_and_by_revision(suite, tmp_path):
    commit(tmp_path, {"AGENTS.md": "committed"})
    arms = {
        "old": {"guidance": {"file": "../AGENTS.old.md", "as": "AGENTS.md"}},
        "last": {"guidance": [{"file": "../AGENTS.md", "commit": "HEAD"}]},
        "own": {"guidance": "v2/AGENTS.md"},
        "now": {"guidance": "../AGENTS.md"},
    }
    loaded = suite({"AGENTS.old.md": "old", "AGENTS.md": "now", "suite/v2/AGENTS.md": "own"}, arms, workspace="..")
    assert files_of(loaded) == [{"AGENTS.md": text} for text in (b"old", b"committed", b"own", b"now")]


@pytest.mark.parametrize("named", [["../AGENTS.md", "../tests/AGENTS.md"], ["../tests/AGENTS.md"]])
def test_a_nested_file_keeps_its_folder(suite, named):
    files = {".git/HEAD": "", "AGENTS.md": "top", "tests/AGENTS.md": "nested", "suite/w/tests/a.py": ""}
    assert files_of(suite(files, {"g": {"guidance": named}}, workspace="w"))[0]["tests/AGENTS.md"] == b"nested"


@pytest.mark.parametrize(
    "named", [["AGENTS.md", "tests/AGENTS.md"], ["tests/AGENTS.md", "AGENTS.md"], ["tests/AGENTS.md"]]
)
def test_init_keeps_a_nested_file_in_its_folder(named, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {".git/HEAD": "", "AGENTS.md": "top", "tests/AGENTS.md": "nested"}))
    assert cli("init", *named).exit_code == 0
    cold, guided = files_of(Suite.load("guidance-suite"))
    assert (guided["AGENTS.md"], guided["tests/AGENTS.md"], "tests/AGENTS.md" in cold) == (b"top", b"nested", False)


@pytest.mark.parametrize(
    ("model", "files", "fix"),
    [
        (CODEX, {"AGENTS.old.md": "rule"}, "as: AGENTS.md"),
        ("test", {"old-CLAUDE.md": "rule"}, "as: CLAUDE.md"),
        (CODEX, {".claude/skills/sql/SKILL.md": SKILL}, "as: .agents/skills/sql"),
        (CLAUDE, {".agents/skills/sql/SKILL.md": SKILL}, "as: .claude/skills/sql"),
        (CODEX, {".claude/rules/a.md": "rule"}, "Codex never loads"),
        (CODEX, {"CLAUDE.md": "rule", "w/AGENTS.md": "other"}, "loads AGENTS.md and not CLAUDE.md"),
        (CLAUDE, {"AGENTS.md": "rule", "w/CLAUDE.md": "other"}, "loads CLAUDE.md and not AGENTS.md"),
    ],
)
def test_guidance_that_would_never_load_is_refused_with_its_fix(suite, model, files, fix):
    loaded = suite(
        {"w/a.py": "", **files}, {"cold": {}, "g": {"guidance": f"../{next(iter(files))}"}}, workspace="../w"
    )
    with pytest.raises(InputError, match=f"Arm 'g': none of its guidance would reach the agent.*{fix}"):
        loaded.experiment(model=model).plan()


@pytest.mark.parametrize(
    ("model", "files", "prompt", "warning"),
    [
        (CODEX, {".agents/skills/sql/SKILL.md": SKILL}, "Use $sql.", "without the model choosing it"),
        (CODEX, {"AGENTS.md": "rule", ".claude/skills/sql/SKILL.md": SKILL}, "Hi.", "doesn't find the skill"),
        (CLAUDE, {"style.md": "rule"}, "Hi.", "only by chance"),
        (CLAUDE, {"style.md": "rule"}, "Follow style.md.", None),
        (CLAUDE, {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "rule"}, "Hi.", None),
        ("test", {".agents/skills/sql/SKILL.md": SKILL}, "Hi.", None),
    ],
)
def test_guidance_that_may_not_arrive_as_meant_is_a_warning(suite, model, files, prompt, warning):
    loaded = suite(files, {"g": {"guidance": [f"../{name}" for name in files]}}, prompt)
    assert [warning in text for text in loaded.experiment(model=model).plan().warnings] == [True] * bool(warning)


def test_a_task_checks_which_skill_was_chosen(tmp_path, cli):
    tasks = [{"id": key, "prompt": key, "skills": {key: "sql"}} for key in ("chosen", "not_chosen")]
    spec = {"trials": 1, "arms": {"g": {"guidance": ".claude/skills/sql"}}, "tasks": tasks}
    write_files(tmp_path, {".claude/skills/sql/SKILL.md": SKILL, "suite.json": json.dumps(spec)})
    report = json.loads(cli("run", tmp_path, "--model", "test", "--out", tmp_path / "run", "--json").stdout)
    assert (report["arms"]["g"]["passed"], report["arms"]["g"]["graded"]) == (1, 2)


def test_a_run_whose_baseline_had_the_guidance_resumes_as_it_began_and_says_so(suite, tmp_path):
    files = {"w/CLAUDE.md": "rule", "w/.claude/skills/sql/SKILL.md": SKILL}
    today = suite(files, {"cold": {}, "g": {"guidance": "../w/CLAUDE.md"}}, workspace="../w").experiment(model="test")
    arms = [Arm(arm.name, arm.subject.as_first_released()) for arm in today.arms]
    replace(today, arms=arms, trials=1).run_sync(tmp_path / "run")
    assert today.plan(tmp_path / "run").attempts == 4
    run = today.run_sync(tmp_path / "run")
    assert {attempt.answer.loaded for attempt in run.attempts()} == {("CLAUDE.md",)}
    assert "lacks CLAUDE.md" in run.about.limits[0]


def test_the_baseline_loses_a_link_to_the_guidance_and_the_file_beside_a_nested_one(suite, tmp_path):
    files = {
        ".agents/skills/sql/SKILL.md": SKILL,
        ".claude/x": "",
        "a/CLAUDE.md": "one",
        "a/AGENTS.md": "two",
        "AGENTS.md": "3",
    }
    loaded = suite(
        files, {"cold": {}, "g": {"guidance": ["../.agents/skills", "../a/CLAUDE.md"]}}, workspace="..", edit=True
    )
    (tmp_path / ".claude/skills").symlink_to("../.agents/skills")
    assert set(files_of(loaded)[0]) == {".claude/x", "AGENTS.md"}
