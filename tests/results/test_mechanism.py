import json

import pytest

from critlab.core.answer import Answer, ToolEvent
from critlab.core.verdict import Verdict
from critlab.reports import mechanism as report
from critlab.reports.document import Bullets
from critlab.results.mechanism import Auditor, audit_run
from critlab.results.recorded import write_run
from critlab.store.records import About, ArmRecord, Attempt, TaskRecord
from critlab.subjects.workspaces.commands import recorded_events

FACETS = {
    "cold": {"workspace": {"CLAUDE.md": "1", "docs/api.md": "2"}, "guidance": []},
    "lore": {
        "workspace": {"CLAUDE.md": "3", "docs/api.md": "2", "docs/rules.md": "4", "lore/style.md": "5"},
        "guidance": ["docs/rules.md", "lore/style.md"],
    },
}
COLD, LORE = Auditor.of("cold", FACETS), Auditor.of("lore", FACETS)
READ = ToolEvent("Read", "read", "lore/style.md", "ok", ("lore/style.md",))
MISSED = ToolEvent("Read", "read", "lore/style.md", "failed", ())


def used(*events, loaded=("CLAUDE.md",)):
    return Answer("Text.", tool_events=events, loaded=loaded)


def ran(*commands):
    return Answer("Text.", tool_events=recorded_events(commands))


@pytest.mark.parametrize(
    ("answer", "opened"),
    [
        (used(), "no"),
        (used(READ), "yes"),
        (used(loaded=("CLAUDE.md", "lore/style.md")), "yes"),
        (used(MISSED), "no"),
        (used(ToolEvent("Glob", "list", "lore/*", "ok", ())), "no"),
        (used(ToolEvent("mcp_tool_call", "other", "", "ok")), "unknown"),
        (Answer("Text."), "unknown"),
        (ran("bash -lc 'sed -n 1,9p ./lore/style.md'"), "unconfirmed"),
        (ran("$files = @('.\\lore\\style.md'); $files | % { Get-Content $_ }"), "unconfirmed"),
        (ran("cat CLAUDE.md", "ls lore", "rg --files | rg style", "echo lore/style.md"), "no"),
        (ran("rg -n tabs"), "unknown"),
        (ran("cat lore/*.md"), "unknown"),
    ],
)
def test_guidance_counts_as_opened_only_on_evidence_and_is_unknown_without_a_record(answer, opened):
    assert LORE.contact(answer).opened == opened


def test_a_failed_read_was_only_looked_for():
    contact = LORE.contact(used(MISSED))
    assert (contact.read, contact.looked_for) == ((), ("lore/style.md",))


def test_a_start_up_file_is_the_guidance_unless_the_tasks_rule_is_elsewhere():
    auditor = Auditor(frozenset({"CLAUDE.md", "lore/style.md"}))
    assert auditor.contact(used(), ["CLAUDE.md#tabs"]).opened == "yes"
    assert auditor.contact(used(), ["lore/style.md#tabs"]).opened == "no"
    assert auditor.contact(used(loaded=None)).opened == "unknown"


@pytest.mark.parametrize(
    ("command", "reached", "outside"),
    [
        ("cat lore/style.md", True, False),
        ("ls lore", True, False),
        ("find . -name style.md", True, False),
        ("rg --files -g 'lore/**'", True, False),
        ("cat ../other/lore/style.md", True, True),
        ("cat ${HOME}/.agents/skills/a/SKILL.md", False, True),
        ("ls $(pwd)/..", False, True),
        ("cd / && ls", False, True),
        ("""python3 -c "print(open('/srv/notes.md').read())" """, False, True),
        ("Get-Content 'C:\\Users\\a\\notes.md'", False, True),
        ("ls docs; cat docs/api.md CLAUDE.md 2>/dev/null", False, False),
        ("rg --files -g '*.md' -g '!lore/**'", False, False),
        ("rg -n '/api/users' . ; sed -n '/^def /p' a.py; /usr/bin/env python3 -V", False, False),
    ],
)
def test_a_baseline_is_caught_reaching_for_guidance_or_outside_and_not_for_ordinary_work(command, reached, outside):
    contact = COLD.contact(ran(command))
    assert (bool(contact.reached_for), bool(contact.outside)) == (reached, outside)


def test_an_absolute_path_into_its_own_folder_is_not_outside():
    commands = ["type 'C:\\bench\\fixtures\\lore\\lore\\style.md'"]
    assert LORE.contact(Answer(tool_events=recorded_events(commands, workspace="fixtures/lore"))).outside == ()
    assert COLD.contact(Answer(tool_events=recorded_events(commands, workspace="fixtures/cold"))).outside


def stored(folder, facets, attempts):
    arms = [ArmRecord(name, found) for name, found in facets.items()]
    return write_run(folder, About("run", "cold"), [TaskRecord("task", "Hi.")], arms, attempts, recorded_by="a test")


def test_a_run_sets_apart_lucky_passes_failures_despite_reading_and_contamination(tmp_path):
    passed, failed = Verdict("pass"), Verdict("fail")
    attempts = [
        Attempt("task", "lore", 1, used(READ), passed),
        Attempt("task", "lore", 2, used(), passed),
        Attempt("task", "lore", 3, used(READ), failed),
        Attempt("task", "lore", 4, Answer("Text."), passed),
        Attempt("task", "lore", 5, Answer(error="Down.", tool_events=(READ,))),
        Attempt("task", "cold", 1, used(), passed),
        Attempt("task", "cold", 2, used(), failed),
        Attempt("task", "cold", 2, used(MISSED), passed, repair=True),
    ]
    audit = audit_run(stored(tmp_path / "run", FACETS, attempts))
    lore, cold = audit.arms["lore"], audit.arms["cold"]
    assert (lore.opened, lore.lucky_passes, lore.failed_despite_reading, lore.unknown) == (3, 1, 1, 1)
    assert (cold.lucky_passes, cold.contaminated, audit.repairs["cold"].contaminated) == (0, 0, 1)
    assert [item for block in report.blocks(audit) if isinstance(block, Bullets) for item in block.items] == [
        "task, cold, trial 2 (repair): looked for lore/style.md",
        "task, lore, trial 2",
        "task, lore, trial 3: read lore/style.md",
    ]


def test_a_run_with_no_guidance_has_no_audit(tmp_path):
    assert audit_run(stored(tmp_path / "run", {"cold": {}}, [Attempt("task", "cold", 1, used())])) is None


def test_the_published_web_suite_has_two_lucky_passes_and_eleven_cold_repairs_that_went_looking(
    reference_data, cli, tmp_path
):
    assert cli("import", reference_data / "lore-bench/web", "--out", tmp_path / "web").exit_code == 0
    report = json.loads(cli("report", tmp_path / "web", "--json").stdout)
    arms, repairs = report["mechanism"]["arms"], report["mechanism"]["repairs"]
    assert report["arms"]["lore"]["lucky_passes"] == 2
    assert (arms["lore"]["opened"], arms["lore"]["failed_despite_reading"], arms["lore"]["unknown"]) == (32, 1, 0)
    assert (repairs["cold"]["attempts"], repairs["cold"]["reached_for_guidance"]) == (11, 11)
    assert arms["cold"]["reached_for_guidance"] == 0
    assert arms["cold"]["left_workspace"] + arms["lore"]["left_workspace"] == 56
