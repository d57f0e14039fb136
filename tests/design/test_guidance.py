import pytest

from critlab import Rubric
from critlab.design.cutting import without
from critlab.design.guidance import coverage, hide_paths, rules, sections
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.subjects.workspaces.workspace import Workspace
from support.folders import workspace_of

TEXT = """\
Read this café's rules.

# Team

## Testing

Use pytest.

```sh
# not a heading
```

> ## nor this

### Don't `mock`

Use fakes.

Testing
-------

Again.
"""


def guidance(**files):
    named = {name.replace("__", "/") + ".md": text for name, text in files.items()}
    return workspace_of(named, named)


def ids(workspace):
    return [section.id for section in sections(workspace)]


def covered(workspace, *names):
    found = coverage([Task("task", "Hi.", Rubric(must=["x"]), sections=names)], [workspace])
    return [section.id for section in found.sections if found.tasks[section.id]]


def test_sections_are_headings_with_text_and_never_those_in_a_fence_or_a_quote():
    assert ids(guidance(a=TEXT)) == ["a.md#top", "a.md#testing", "a.md#dont-mock", "a.md#testing-2"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_has_the_same_sections(encoding):
    saved = Workspace({"a.md": TEXT.replace("\n", "\r\n").encode(encoding)}, ("a.md",))
    assert sections(saved) == sections(guidance(a=TEXT))
    rest = without(saved, "a.md#testing-2").files["a.md"].decode(encoding)
    assert rest == TEXT[: TEXT.index("Testing\n---")].replace("\n", "\r\n")


def test_a_file_with_no_headings_is_one_section_and_a_binary_one_is_none():
    files = {"a.md": b"Use tabs.", "b.py": b"# a comment\nx = 1", "c.png": b"\x89PNG\0\0\1\2\0\3"}
    assert ids(Workspace(files, tuple(files))) == ["a.md", "b.py"]


def test_taking_a_section_out_leaves_every_other_as_it_was():
    workspace = guidance(a=TEXT, b="Other.")
    for section in sections(workspace):
        rest = [other.text for other in sections(workspace) if other != section]
        assert [other.text for other in sections(without(workspace, section.id))] == rest


def test_a_heading_stays_for_its_subsections_and_a_skills_front_matter_stays_too():
    assert "## Testing\n\n### Don't" in without(guidance(a=TEXT), "a.md#testing").text("a.md")
    skill = guidance(SKILL="---\nname: sql\n---\nBind values.\n")
    assert without(skill, "SKILL.md").text("SKILL.md") == "---\nname: sql\n---\n"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lore/a.md#dont-mock", ["lore/a.md#dont-mock"]),
        ("Don't mock", ["lore/a.md#dont-mock"]),
        ("a.md#Testing", ["lore/a.md#testing", "lore/a.md#dont-mock"]),
        ("team", ["lore/a.md#testing", "lore/a.md#dont-mock", "lore/a.md#testing-2"]),
        ("a.md#testing/top", ["lore/a.md#testing"]),
        ("lore/b.md", ["lore/b.md#testing"]),
    ],
)
def test_a_task_names_a_section_a_parent_heading_or_a_file(name, expected):
    assert covered(guidance(lore__a=TEXT, lore__b="# Testing\nMore."), name) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [("testing", "could be a.md#testing or b.md#testing"), ("a.md#dont-moc", r"Did you mean a.md#dont-mock\?")],
)
def test_a_name_that_fits_no_section_or_several_is_refused(name, message):
    with pytest.raises(InputError, match=f"Task task: .*{message}"):
        covered(guidance(a=TEXT, b="# Testing\nMore."), name)


@pytest.mark.parametrize("name", ["Use spaces for it", "tone", "a.md#tone", "tone/*", "tone/be brief", "a.md#tone/be"])
def test_a_name_outlives_what_it_named(name):
    task = Task("task", "Hi.", Rubric(must=["x"]), sections=[name])
    assert coverage([task], [guidance(a=TEXT)]).gone == (name,)


@pytest.mark.parametrize("name", ["b.md", "b.md#testing", "Use pytset"])
def test_another_file_or_a_slip_of_the_pen_is_not_taken_for_a_cut(name):
    with pytest.raises(InputError, match="has no section"):
        covered(guidance(a=TEXT), name)


def test_a_cut_rule_that_looks_like_a_slip_is_given_a_name_that_works():
    workspace = guidance(a="- Use Python 3.11")
    with pytest.raises(InputError, match=r"write 'a\.md#cut/use-python-3-12' in its place"):
        covered(workspace, "Use Python 3.12")
    assert covered(workspace, "a.md#cut/use-python-3-12") == []


def test_sections_that_no_task_covers_are_listed():
    task = Task("task", "Hi.", Rubric(must=["x"]), sections=["a.md#team"])
    assert [section.id for section in coverage([task], [guidance(a=TEXT)]).uncovered] == ["a.md#top"]


@pytest.mark.parametrize(
    ("clue", "hidden"),
    [
        ("lore/a.md — Use tabs.", "Use tabs."),
        ("area/lore/other.md: Use tabs.", "Use tabs."),
        ("As `lore\\a.md` and [this](a.md#tabs) say", "As the guidance and the guidance say"),
        ("The lore bans folklore/x and data.md.", "The lore bans folklore/x and data.md."),
    ],
)
def test_a_clue_never_tells_where_the_guidance_is(clue, hidden):
    assert hide_paths(clue, ["lore/a.md"]) == hidden


RULES = """\
# Python

Be brief.
Cite sources.

This paragraph is wrapped over
two lines.

```py
example()
```

Bad:

```py
other()
```

<!-- a note -->

## Files

Never edit these:

- `uv.lock`
  - not even by a script
- the `vendor/` folder

1. Run the tests with pytest first.
2. Run the tests with tox last.

Last words:

| a | table |
|---|---|
"""


def test_rules_are_bullets_paragraphs_and_sentences_on_lines_of_their_own():
    found = rules(guidance(a=RULES))
    assert [rule.id.removeprefix("a.md#") for rule in found] == [
        "python/be-brief",
        "python/cite-sources",
        "python/this-paragraph-is-wrapped",
        "files/uv-lock-not-even",
        "files/the-vendor-folder",
        "files/run-the-tests-with-pytest",
        "files/run-the-tests-with-tox",
        "files/last-words-a-table",
    ]
    assert found[2].text.endswith("other()\n```\n")
    assert found[4].lead_in == "Never edit these:\n"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_taking_a_rule_out_leaves_every_other_as_it_was(end):
    workspace = Workspace({"a.md": RULES.replace("\n", end).encode("utf-8-sig")}, ("a.md",))
    for rule in rules(workspace):
        shorter = without(workspace, rule.id)
        assert [each.text for each in rules(shorter)] == [each.text for each in rules(workspace) if each != rule]
        assert shorter.files["a.md"].startswith(f"\ufeff# Python{end}".encode())
        assert "\n\n\n" not in shorter.text("a.md")


def test_a_lead_in_and_a_heading_go_with_their_last_rule():
    workspace = guidance(a="# A\n\n## B\n\nAvoid:\n\n- x\n- y\n\n## C\n\nKeep.\n")
    assert without(workspace, "a.md#b/x").text("a.md") == "# A\n\n## B\n\nAvoid:\n\n- y\n\n## C\n\nKeep.\n"
    assert without(workspace, "a.md#b/x", "a.md#b/y").text("a.md") == "# A\n\n## C\n\nKeep.\n"
    assert without(workspace, "a.md#c/keep").text("a.md") == "# A\n\n## B\n\nAvoid:\n\n- x\n- y\n"


@pytest.mark.parametrize("title", ["## Never push to main", "**Never commit secrets**"])
def test_a_title_that_may_be_a_rule_outlives_the_rules_under_it(title):
    workspace = guidance(a=f"{title}\n\n- x\n")
    assert without(workspace, rules(workspace)[0].id).text("a.md") == f"{title}\n"


@pytest.mark.parametrize(
    ("name", "concerned", "tested"),
    [
        ("a.md#files/the-vendor-folder", 1, 1),
        ("files/the vendor", 1, 1),
        ("Run the tests with tox", 1, 1),
        ("files", 5, 0),
        ("files/*", 5, 5),
        ("python/top", 3, 0),
        ("a.md#*", 8, 8),
    ],
)
def test_a_task_tests_only_the_rules_that_it_singles_out(name, concerned, tested):
    found = coverage([Task("task", "Hi.", Rubric(must=["x"]), sections=[name])], [guidance(a=RULES)])
    assert sum(bool(found.tasks[rule.id]) for rule in found.rules) == concerned
    assert sum(map(bool, found.tests.values())) == tested


def test_a_rule_has_one_id_however_its_accents_were_saved():
    assert [rules(guidance(a=text))[0].id for text in ("Caf\u00e9 first.", "Cafe\u0301 first.")] == [
        "a.md#top/café-first"
    ] * 2


def test_words_that_open_two_rules_are_refused():
    with pytest.raises(InputError, match=r"could be .*with-pytest or .*with-tox"):
        covered(guidance(a=RULES), "Run the tests")


def test_a_skills_description_is_a_section_and_its_licence_is_not():
    text = "---\nname: sql\ndescription: >\n  Use for any\n  query.\nlicense: MIT\n---\n# Use\nBind values.\n"
    files = {"sql/SKILL.md": text, "sql/LICENSE.txt": "Permission is granted.", "sql/licensing.md": "Add a header."}
    skill = workspace_of(files, files)
    assert ids(skill) == ["sql/SKILL.md#skill-description", "sql/SKILL.md#use", "sql/licensing.md"]
    assert rules(skill)[0].id == ids(skill)[0]
    rest = without(skill, ids(skill)[0]).text("sql/SKILL.md")
    assert rest == "---\nname: sql\ndescription: sql\nlicense: MIT\n---\n# Use\nBind values.\n"
