"""A suite's `rules`: one check for a rule, on its own tasks and wherever else it bears."""

import json

import pytest

from critlab import Answer, Arm, Change, Experiment, InputError, Rubric, Submission, Suite, Task
from support.folders import write_files
from support.scripted import Scripted, findings

ZIP, MONEY = "CLAUDE.md#top/zip-strictly", "CLAUDE.md#top/money-is-decimal"
SUITE = f"""
trials: 6
arms: {{cold: {{}}, guided: {{guidance: CLAUDE.md}}}}
rules:
  - id: {ZIP}
    rubric:
      when: 'zip\\('
      checks: [{{id: strict, must: 'strict=True'}}, {{id: not-lax, must_not: 'strict=False'}}]
      examples:
        good: ['zip(a, strict=True)']
        bad: [{{text: 'zip(a, strict=False)', fails: [strict, not-lax]}}]
  - id: {MONEY}
    rubric: {{must: Decimal, examples: {{good: [Decimal(1)], bad: [float(1)]}}}}
tasks:
  - {{id: pairs, prompt: pairs, sections: {ZIP}}}
  - {{id: bill, prompt: bill, sections: [{MONEY}]}}
  - {{id: hello, prompt: hello, rubric: {{must: hi, examples: {{good: [hi], bad: [bye]}}}}}}
"""
SAYS = {
    "cold": {"pairs": "list(a)", "bill": "Decimal(x) for x in zip(a)", "hello": "hi"},
    "guided": {"pairs": "zip(a, strict=True)", "bill": "Decimal(x) for x in zip(a, strict=True)", "hello": "hi"},
}


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "suite", {"suite.yaml": SUITE, "CLAUDE.md": "- Zip strictly.\n- Money is Decimal.\n"})


def run_of(folder, says=SAYS):
    def arm(name):
        async def subject(request):
            return says[name][request.task_id]

        return Arm(name, subject, version="1")

    return Experiment(Suite.load(folder).tasks, list(map(arm, says)), 6).run_sync(folder / "run")


def test_a_rule_grades_its_own_tasks_always_and_others_only_where_it_bears(folder):
    found = {
        (a.arm, a.task): (a.verdict.outcome, a.verdict.detail, len(a.verdict.checks)) for a in run_of(folder).attempts()
    }
    assert found == {
        ("cold", "pairs"): ("fail", None, 2),
        ("cold", "bill"): ("fail", None, 3),
        ("cold", "hello"): ("pass", None, 1),
        ("guided", "pairs"): ("pass", None, 2),
        ("guided", "bill"): ("pass", None, 3),
        ("guided", "hello"): ("pass", None, 1),
    }


def test_one_report_tells_which_rules_each_arm_followed(folder, cli, report):
    run = run_of(folder)
    money, zipped = report(run.path)["rules"]
    counts = {arm: (each["followed"], each["applied"]) for arm, each in zipped["arms"].items()}
    assert (zipped["id"], zipped["tasks"], counts) == (ZIP, 2, {"cold": (0, 12), "guided": (12, 12)})
    assert zipped["arms"]["guided"]["interval"] == pytest.approx([0.025 ** (1 / 12), 1])
    assert [each["comparisons"][0]["conclusion"] for each in (zipped, money)] == ["helps", "inconclusive"]
    assert (money["tasks"], money["arms"]["cold"]["followed"]) == (1, 6)
    said = cli("report", run.path, "--html", folder / "page.html").stdout
    assert f"{ZIP} 2 0/12 (0–26%) 12/12 (74–100%) helps" in " ".join(said.split())
    assert "12/12 (74–100%)" in (folder / "page.html").read_text("utf-8")


def test_an_answer_that_a_rule_does_not_bear_on_is_not_counted_as_following_it(folder, report):
    says = SAYS | {"cold": {"pairs": "", "bill": "Decimal(1)", "hello": "hi"}}
    zipped = report(run_of(folder, says).path)["rules"][1]
    assert zipped["arms"]["cold"] == {"followed": 0, "applied": 0, "interval": None}


def test_a_stored_run_grades_again_with_its_conditions(folder):
    assert run_of(folder).regrade(name="again") == []


def test_a_run_with_no_rules_has_no_such_table(tmp_path, report):
    async def subject(request):
        return "hi"

    run = Experiment([Task("t", "Greet.", Rubric(must="hi"))], [Arm("a", subject)], 1).run_sync(tmp_path)
    assert "rules" not in report(run.path)


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (Answer(changes={"a.py": Change("zip(a)\n")}), "fail"),
        (Answer(changes={"a.py": Change("zip(a, strict=True)\n")}), "pass"),
        (Answer(changes={"a.py": Change("# zip(a)\n"), "b.txt": Change("zip(a)\n")}), "n/a"),
        (Answer("zip(a), and no record of changes"), "n/a"),
    ],
)
def test_when_reads_what_the_checks_read(answer, outcome):
    rubric = Rubric(must="strict", when=r"zip\(", scope="added", files="*.py", ignore_comments=True)
    assert Rubric.from_dict(rubric.to_dict()).grade_submission(Submission(answer=answer)).outcome == outcome


def test_a_rule_on_replies_does_not_void_an_attempt_that_only_changed_files(tmp_path):
    async def subject(request):
        return Answer(changes={"a.py": Change("done\n")})

    task = Task("t", "Edit.", [Rubric(must="done", scope="added"), Rubric(must="please", when="sorry")])
    (attempt,) = Experiment([task], [Arm("a", subject)], 1).run_sync(tmp_path).attempts()
    assert attempt.verdict.outcome == "pass"


def test_a_critic_counts_for_its_rule(folder, report, monkeypatch):
    critic = Scripted(*[findings(("", True, ""))] * 12)
    monkeypatch.setattr("critlab.local.model.local_model", lambda name: critic)
    start = SUITE.index("    rubric: {must: Decimal")
    write_files(
        folder,
        {"suite.yaml": SUITE[:start] + "    critic: {criteria: It is exact.}\n" + SUITE[SUITE.index("tasks:") :]},
    )
    money = report(run_of(folder).path)["rules"][0]
    assert (money["id"], money["arms"]["guided"]["followed"], critic.replies) == (MONEY, 6, [])


def test_check_lists_a_rule_with_its_own_tasks_alone(folder, cli):
    checked = cli("check", folder, "--json")
    assert (checked.exit_code, [each["name"] for each in json.loads(checked.stdout)["rubrics"]]) == (
        0,
        ["pairs", "bill", "hello"],
    )


def test_a_labelled_answer_becomes_an_example_of_the_rule(folder, cli):
    run = run_of(folder)
    assert cli("label", run.path, "pairs", "cold", "--bad", "--fails", "strict", "--to", folder).exit_code == 0
    assert Suite.load(folder).tasks[0].judge.bad[-1].text == "list(a)"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (f"id: {MONEY}", f"id: {ZIP}", "another rule has this id"),
        (f"[{MONEY}]", "[], rubric: briefing", "would never be checked"),
        ("rubric: {must: Decimal, examples: {good: [Decimal(1)], bad: [float(1)]}}", "", "checks nothing"),
        ("rubric: {must: Decimal, examples: {good: [Decimal(1)], bad: [float(1)]}}", "command: make", "edit: true"),
        ("when: 'zip\\('", "when: 'zip('", "rubric.when"),
    ],
)
def test_a_mistake_in_a_rule_is_refused_with_its_line(folder, old, new, said):
    write_files(folder, {"suite.yaml": SUITE.replace(old, new)})
    with pytest.raises(InputError, match=r"suite\.yaml\D+\d") as raised:
        Suite.load(folder)
    assert said in str(raised.value)
