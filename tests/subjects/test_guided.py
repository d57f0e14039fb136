import asyncio
import pickle

import pytest
from pydantic_ai import ToolCallPart, ToolReturnPart
from pydantic_ai.models import infer_model

from critlab.core.answer import Change, ToolEvent
from critlab.core.subject import Request
from critlab.errors import InputError, StopRunError
from critlab.subjects.choose import build_subject
from critlab.subjects.guided import GuidedModel
from critlab.subjects.workspaces.reading_tools import ReadingTools
from critlab.subjects.workspaces.workspace import Workspace, Workspaces
from support.editing import editable, needs_sandbox
from support.folders import workspace_of, write_files
from support.providers import ANTHROPIC_MODEL, serving
from support.scripted import Scripted

pytestmark = pytest.mark.anyio

LORE = workspace_of({"CLAUDE.md": "See lore/.", "lore/a.md": "Use tabs.", "app.py": "x = 1"}, ["lore/a.md"])
REQUEST = Request("task", "Write it.")


async def test_with_tools_the_model_starts_with_claude_md_and_has_to_read_the_rest():
    model = Scripted(ToolCallPart("read_file", {"path": "./lore/a.md"}), "Done.")
    answer = await GuidedModel(model, "tools", workspaces=Workspaces(LORE)).answer(REQUEST)
    assert "See lore/." in model.prompt(0)
    assert "Use tabs." not in model.prompt(0)
    assert [part.content for part in model.requests[1][-1].parts if isinstance(part, ToolReturnPart)] == ["Use tabs."]
    assert (answer.text, answer.loaded) == ("Done.", ("CLAUDE.md",))
    assert answer.tool_events == (ToolEvent("read_file", "read", "lore/a.md", "ok", ("lore/a.md",)),)


async def test_inline_guidance_comes_ahead_of_the_request_and_other_files_stay_out():
    model = Scripted("Done.")
    answer = await GuidedModel(model, "inline", workspaces=Workspaces(LORE)).answer(REQUEST)
    assert model.prompt(0).index("Use tabs.") < model.prompt(0).index("Write it.")
    assert "x = 1" not in model.prompt(0)
    assert (answer.loaded, answer.tool_events) == (("CLAUDE.md", "lore/a.md"), ())


async def test_an_arm_with_no_files_gets_the_bare_request_and_a_fixture_takes_its_place():
    model = Scripted("One.", "Two.")
    subject = GuidedModel(model, "inline", workspaces=Workspaces(Workspace(), {"shop": LORE}))
    repair = Request("task", "Write it.", previous="Old.", clue="Tabs.")
    await subject.answer(repair)
    await subject.answer(Request("task", "Write it.", data={"fixture": "shop"}))
    assert model.prompt(0) == repair.message
    assert "Use tabs." in model.prompt(1)


def test_the_tools_reach_nothing_outside_the_workspace(tmp_path, monkeypatch):
    write_files(tmp_path, {"private.md": "PRIVATE", "w/a.md": "ours"})
    monkeypatch.chdir(tmp_path / "w")
    tools = ReadingTools(Workspace.read(tmp_path / "w"))
    (tmp_path / "w/link.md").symlink_to(tmp_path / "private.md")
    for path in (str(tmp_path / "private.md"), "../private.md", "x/../../private.md", "link.md", "..", str(tmp_path)):
        replies = (tools.read_file(path), tools.list_files(path), tools.search_files("PRIVATE", path))
        assert all(reply.startswith("Error:") for reply in replies)
    assert {event.status for event in tools.events} == {"failed"}


def test_a_search_shows_only_the_files_that_match_and_a_listing_shows_none():
    tools = ReadingTools(LORE)
    assert tools.search_files("TABS") == "lore/a.md:1:Use tabs."
    assert tools.list_files("lore/") == "lore/a.md"
    assert tools.search_files("(").startswith("Error: the pattern ( is broken")
    assert [event.shown for event in tools.events] == [("lore/a.md",), (), ()]


def test_a_long_file_is_read_in_parts():
    tools = ReadingTools(workspace_of({"long.md": "123456789\n" * 10_000 + "the end"}))
    assert tools.read_file("long.md").endswith("Go on with first_line=10001.]")
    assert tools.read_file("long.md", first_line=10_001) == "the end"


@pytest.mark.parametrize(
    ("model", "delivery"),
    [
        ("local:tiny", "inline"),
        ("anthropic:claude-sonnet-5", "tools"),
        ("claude-code:claude-sonnet-5", "native"),
        ("codex:gpt-5.5", "native"),
    ],
)
def test_a_subject_is_built_described_priced_and_shipped_with_no_key_or_program(model, delivery, monkeypatch):
    monkeypatch.setenv("PATH", "")
    built = build_subject(model, instructions="Be brief.", workspace=LORE)
    subject = pickle.loads(pickle.dumps(built))
    facets = subject.describe()
    assert facets == built.describe()
    assert (facets["delivery"], facets["guidance"], facets["instructions"]) == (delivery, ["lore/a.md"], "Be brief.")
    assert facets["workspace"] == LORE.digests()
    assert (subject.estimate(REQUEST) > 0) == (model != "local:tiny")


async def test_a_missing_key_stops_the_run_at_the_first_request():
    with pytest.raises(StopRunError, match="ANTHROPIC_API_KEY"):
        await build_subject("anthropic:claude-sonnet-5", workspace=LORE).answer(REQUEST)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("claude-code", {}, "as in claude-code:MODEL"),
        ("codex:--help", {}, "as in codex:MODEL"),
        ("claude-code:sonnet", {"effort": "minimal"}, "one of low, medium"),
        ("codex:gpt-5.5", {"settings": {"temperature": 0}}, "can't take settings"),
        ("codex:gpt-5.5", {"delivery": "inline"}, "can't take delivery"),
        ("anthropic:claude-sonnet-5", {"effort": "huge"}, "one of minimal"),
        ("local:tiny", {"delivery": "tools"}, "can't use tools"),
        ("claude-cod:sonnet", {}, "claude-cod"),
    ],
)
def test_what_a_subject_would_ignore_is_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        build_subject(model, workspace=LORE, **options)


def test_attempts_share_one_client_which_is_closed_with_their_event_loop(monkeypatch):
    subject, made = build_subject(ANTHROPIC_MODEL, workspace=LORE), []
    monkeypatch.setattr("critlab.subjects.guided.choose_model", lambda name: made.append(infer_model(name)) or made[-1])

    async def twice():
        return [((await subject.answer(REQUEST)).text, made[-1].client.is_closed()) for _ in range(2)]

    with serving(lambda _: "yes", monkeypatch):
        assert asyncio.run(twice()) == asyncio.run(twice()) == [("yes", False)] * 2
    assert [model.client.is_closed() for model in made] == [True, True]
    assert pickle.loads(pickle.dumps(subject)) == subject


@needs_sandbox
async def test_a_model_edits_a_copy_with_its_tools_and_is_told_of_each_mistake():
    calls = [
        ("edit_file", {"path": "app.py", "old": "absent", "new": ""}),
        ("read_file", {"path": "../x"}),
        ("edit_file", {"path": "app.py", "old": "1\n", "new": "2\n"}),
        ("write_file", {"path": "new/b.py", "content": "y"}),
        ("read_file", {"path": "/attempt/workspace/lore/a.md"}),
        ("run_command", {"command": "cat app.py; rm CLAUDE.md; exit 3"}),
    ]
    model = Scripted(*(ToolCallPart(*call) for call in calls), "Done.")
    workspace = editable({"CLAUDE.md": "See lore/.", "lore/a.md": "Use tabs.", "app.py": "x = 1\r\n"}, ["lore/a.md"])
    answer = await GuidedModel(model, "tools", workspaces=Workspaces(workspace)).answer(REQUEST)
    assert answer.changes == {"CLAUDE.md": None, "app.py": Change(b"x = 2\r\n"), "new/b.py": Change(b"y")}
    assert [event.status for event in answer.tool_events] == ["failed", "failed", "ok", "ok", "ok", "failed"]
    assert answer.tool_events[0].result.endswith("x = 1\r\n") and answer.tool_events[0].shown == ("app.py",)
    assert answer.tool_events[4].shown == ("lore/a.md",)
    assert answer.tool_events[5].result == {"exit_code": 3, "output": "x = 2\r\n"}
    assert workspace.text("app.py") == "x = 1\n"


async def test_a_model_is_told_of_skills_and_of_a_folders_instructions_and_has_to_read_them():
    files = {
        ".claude/skills/sql/SKILL.md": "---\nname: sql\ndescription: Use when: a table changes.\n---\nBODY",
        ".agents/skills/ship/SKILL.md": "---\ndescription: >\n  Makes a\n  release.\n---\nBODY",
        ".agents/skills/manual/SKILL.md": "---\ndisable-model-invocation: true\n---\nBODY",
        "tests/AGENTS.md": "BODY",
    }
    model = Scripted("Done.")
    await GuidedModel(model, "tools", workspaces=Workspaces(workspace_of(files))).answer(REQUEST)
    assert [line for line in model.prompt(0).splitlines() if line.startswith("- ")] == [
        "- ship (.agents/skills/ship/SKILL.md): Makes a release.",
        "- sql (.claude/skills/sql/SKILL.md): Use when: a table changes.",
        "- tests/AGENTS.md",
    ]
    assert "BODY" not in model.prompt(0)
