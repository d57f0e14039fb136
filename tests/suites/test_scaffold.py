import json

import pytest

from critlab.suites.scaffold import without_pointers
from critlab.suites.suite import Suite
from support.folders import write_files

RULES = "# Style\nUse tabs.\n\n# Tests\nUse pytest.\n"


@pytest.fixture
def init(cli, tmp_path, monkeypatch):
    """Make a project of these files, run `critlab init` in it, and give its report and both arms' workspaces."""

    def init(files, *guidance):
        monkeypatch.chdir(write_files(tmp_path / "project", {".git/HEAD": "", **files}))
        result = cli("init", *guidance, "--json")
        assert result.exit_code == 0, result.stderr
        assert {name: (tmp_path / "project" / name).read_text("utf-8") for name in files} == files
        cold, guided = (arm.workspaces().default for arm in Suite.load("guidance-suite").arms)
        return json.loads(result.stdout), cold, guided

    return init


def test_a_suite_around_claude_md_passes_its_check_and_runs(init, cli, tmp_path):
    report, cold, guided = init({"CLAUDE.md": RULES, "AGENTS.md": RULES}, "CLAUDE.md")
    assert [section["id"] for section in report["sections"]] == ["CLAUDE.md#style", "CLAUDE.md#tests"]
    assert (set(guided.files) - set(cold.files), guided.guidance) == ({"CLAUDE.md"}, ("CLAUDE.md",))
    assert not any(cold.files.values())
    checked = cli("check", "guidance-suite", "--audit")
    assert checked.exit_code == 0, checked.stdout
    assert "CLAUDE.md#tests" in checked.stdout
    ran = cli("run", "guidance-suite", "--model", "test", "--out", tmp_path / "run", "--json")
    assert [arm["graded"] for arm in json.loads(ran.stdout)["arms"].values()] == [3, 3]


def test_the_suite_tests_the_guidance_as_it_is_at_each_run(init, tmp_path):
    init({"CLAUDE.md": RULES}, "CLAUDE.md")
    (tmp_path / "project/CLAUDE.md").write_text("Edited.")
    assert Suite.load("guidance-suite").arms[1].workspaces().default.text("CLAUDE.md") == "Edited."


def test_the_baseline_loses_the_pointer_and_keeps_the_other_rules(init):
    start = "# Rules\n\n- Be brief.\n- Read `lore/` first,\n  all of it.\n- Never push.\n\n## Lore\n\nSee lore/a.md.\n"
    report, cold, guided = init({"CLAUDE.md": start, "lore/a.md": RULES}, "lore")
    assert cold.files == {"CLAUDE.md": b"# Rules\n\n- Be brief.\n- Never push.\n\n"}
    assert (guided.text("CLAUDE.md"), guided.guidance) == (start, ("lore/a.md",))
    assert report["removed"] == {"CLAUDE.md": ["- Read `lore/` first,\n  all of it.", "## Lore\n\nSee lore/a.md."]}


def test_the_published_baseline_is_what_removing_the_pointer_gives(reference_data):
    fixtures = reference_data / "lore-bench/web/fixtures"
    rest, _ = without_pointers((fixtures / "lore/CLAUDE.md").read_text("utf-8"), ["lore/index.md"])
    assert rest == (fixtures / "cold/CLAUDE.md").read_text("utf-8")


def test_guidance_that_nothing_points_to_is_given_a_pointer(init):
    report, cold, guided = init({"AGENTS.md": "Be brief.\n", "STYLE.md": RULES}, "STYLE.md")
    assert report["pointers_added"] == ["AGENTS.md"]
    assert cold.text("AGENTS.md") == "Be brief.\n"
    assert guided.text("AGENTS.md").startswith("Be brief.\n\n")
    assert "`STYLE.md`" in guided.text("AGENTS.md")


def test_a_skill_stays_where_agents_find_it(init):
    report, cold, guided = init({"CLAUDE.md": "Be brief.", ".claude/skills/sql/SKILL.md": RULES}, ".claude/skills/sql")
    assert (report["pointers_added"], guided.guidance) == ([], (".claude/skills/sql/SKILL.md",))
    assert cold.files == {"CLAUDE.md": b"Be brief."}


def test_nested_guidance_keeps_the_path_that_points_to_it(init):
    report, cold, guided = init({"CLAUDE.md": "Be brief.\n\nSee docs/lore/.\n", "docs/lore/a.md": RULES}, "docs/lore")
    assert (guided.guidance, report["copied"]) == (("docs/lore/a.md",), [])
    assert "workspaces" not in guided.sources["docs/lore/a.md"].parts
    assert "lore" not in cold.text("CLAUDE.md")


def test_imports_are_guidance_too_and_files_only_mentioned_are_reported(init):
    files = {"CLAUDE.md": "@docs/a.md and see docs/c.md", "docs/a.md": "@b.md", "docs/b.md": "B.", "docs/c.md": "C."}
    report, _, guided = init(files, "CLAUDE.md")
    assert guided.guidance == ("CLAUDE.md", "docs/a.md", "docs/b.md")
    assert report["left_out"] == ["docs/c.md"]


def test_odd_names_make_a_suite_that_loads(init):
    _, _, guided = init({"my: rules #1/it's {x}.md": RULES}, "my: rules #1")
    assert guided.guidance == ("my: rules #1/it's {x}.md",)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.md"], "no such guidance"),
        (["empty.md"], "holds no text"),
        (["CLAUDE.md", "--out", "lore"], "never overwritten"),
        (["."], "inside its own guidance"),
    ],
)
def test_bad_input_writes_nothing(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(write_files(tmp_path, {"CLAUDE.md": RULES, "empty.md": "\n", "lore/a.md": RULES}))
    before = sorted(tmp_path.rglob("*"))
    result = cli("init", *arguments)
    assert (result.exit_code, sorted(tmp_path.rglob("*"))) == (2, before)
    assert message in result.stderr
