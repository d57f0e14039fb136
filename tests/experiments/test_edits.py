"""What a run does when its experiment is edited and run again."""

import functools
import shutil
from dataclasses import dataclass, replace

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, FunctionToolset, PromptedOutput, TextOutput, Tool
from pydantic_ai.models.test import TestModel

from critlab import Arm, Check, Experiment, InputError, Reflect, Rubric, Run, Task, Verdict
from support.experiments import SAYS_YES, Counted, experiment, tasks
from support.scripted import Scripted

KEY = "sk-live-0123456789abcdef"


def tally(report, *arguments, arm="a"):
    figures = report(*arguments)["arms"][arm]
    return figures["passed"], figures["graded"]


def test_a_report_shows_the_graders_that_were_last_run(tmp_path, report, cli):
    for judge, passed in ((Rubric(must="no"), 0), (SAYS_YES, 3), (Rubric(must="no"), 0)):
        run = experiment(count=1, judge=judge, a=Counted()).run_sync(tmp_path / "run")
        assert tally(report, tmp_path / "run") == (passed, 3)
    cli("export", run.path, tmp_path / "export")
    assert [cli("report", path, "--fail-under", "0.5").exit_code for path in (run.path, tmp_path / "export")] == [1, 1]
    assert len(run.cuts) == 2


def test_a_task_that_is_not_run_now_keeps_the_graders_that_it_was_last_run_with(tmp_path, report):
    strict = Rubric(must="no")
    for given in (tasks(judge=strict), tasks(), tasks(1, judge=strict)):
        Experiment(given, [Arm("a", Counted())], 1).run_sync(tmp_path)
    assert tally(report, tmp_path) == (1, 2)


@dataclass
class Says:
    word: str

    def grade(self, text):
        return Verdict("pass" if self.word in text else "fail")


def has(word, text):
    return word in text


def closure(word):
    return lambda text: word in text


def compiled(word):
    return eval(f"lambda text: {word!r} in text")


def through_a_global(word):
    names = {"WORD": word}
    exec("def helper(text): return WORD in text\ndef check(text): return helper(text)", names)
    return names["check"]


@pytest.mark.parametrize(
    "judge",
    [
        Says,
        *(
            lambda word, make=make: Rubric([Check(function=make(word))])
            for make in (closure, compiled, through_a_global, lambda word: functools.partial(has, word))
        ),
    ],
)
def test_a_changed_judge_grades_every_answer_again_and_an_unchanged_one_none(judge, tmp_path, report):
    for trials, word in ((1, "no"), (2, "yes"), (3, "yes")):
        run = experiment(trials, judge=judge(word), a=Counted()).run_sync(tmp_path)
    assert (tally(report, tmp_path), len(run.cuts), report(tmp_path)["warnings"]) == ((6, 6), 2, [])


def test_a_judge_that_counts_its_calls_has_not_been_edited(tmp_path):
    class Counting:
        def __init__(self):
            self.seen = []

        def grade(self, text):
            self.seen.append(text)
            return Verdict("pass")

    judge = Counting()
    for trials in (1, 2, 3):
        run = experiment(trials, judge=judge, a=Counted()).run_sync(tmp_path)
    assert (len(judge.seen), len(run.cuts)) == (6, 1)


def test_the_report_says_when_a_change_to_a_judge_could_not_be_seen(tmp_path, report):
    (word := tmp_path / "word.txt").write_text("no")
    judge = Rubric([Check(function=lambda text: word.read_text() in text)])
    experiment(1, judge=judge, a=Counted()).run_sync(tmp_path / "run")
    assert report(tmp_path / "run")["warnings"] == []
    experiment(2, judge=judge, a=Counted()).run_sync(tmp_path / "run")
    assert "can't tell whether the grader rubric changed" in report(tmp_path / "run")["warnings"][0]


def test_a_renamed_task_is_refused(tmp_path):
    first, second = tasks()
    Experiment([first, second], [Arm("a", Counted())], 1).run_sync(tmp_path)
    with pytest.raises(InputError, match="'new' looks like 't2' renamed"):
        Experiment([first, replace(second, id="new")], [Arm("a", Counted())], 1).run_sync(tmp_path)


def test_a_comparison_in_python_says_that_it_still_counts_a_removed_task(tmp_path):
    arms = {"a": Counted(), "b": Counted()}
    assert "still counts" not in experiment(**arms).run_sync(tmp_path).compare("b").sentence
    run = experiment(count=1, **arms).run_sync(tmp_path)
    assert "still counts 1 task that the experiment no longer has" in run.compare("b").sentence
    assert "still counts" not in run.current().compare("b").sentence


def test_what_was_removed_is_named_in_every_report_and_can_be_left_out(tmp_path, report, cli):
    out = tmp_path / "run"
    experiment(a=Counted(), old=Counted()).run_sync(out)
    experiment(count=1, a=Counted()).run_sync(out)
    cli("report", out, "--html", tmp_path / "page.html")
    for text in (
        cli("report", out).stdout,
        cli("report", out, "--markdown").stdout,
        (tmp_path / "page.html").read_text(),
    ):
        assert "No longer in the experiment: the task t2" in text and "the arm old" in text
    assert (tally(report, out), tally(report, out, "--current")) == ((6, 6), (3, 3))
    assert list(report(out, "--current")["arms"]) == ["a"]
    assert len(list(Run.open(out).attempts())) == 12
    experiment(a=Counted(), old=Counted()).run_sync(out)
    assert report(out)["warnings"] == []


def test_a_removed_arm_that_never_answered_leaves_nothing_missing(tmp_path):
    with pytest.raises(InputError):
        experiment(a=Counted(), broken=Counted(InputError("No."))).run_sync(tmp_path)
    assert experiment(a=Counted()).run_sync(tmp_path).missing() == 0


def test_a_run_is_built_up_a_task_at_a_time_with_no_warning(tmp_path, cli, report):
    suite = "model: test\narms: {a: }\nrubric: {must: x}\ntasks: [{id: a, prompt: Hi}, {id: b, prompt: Hi}]"
    (tmp_path / "suite.yaml").write_text(suite)
    for task in "ab":
        assert cli("run", tmp_path, "--task", task, "--out", tmp_path / "run").exit_code == 0
    assert (tally(report, tmp_path / "run")[1], report(tmp_path / "run")["warnings"]) == (6, [])


def find(order: int) -> str:
    return "yes"


def other(order: int) -> str:
    return "no"


def same(text: str) -> str:
    return text


def upper(text: str) -> str:
    return text.upper()


class Out(BaseModel):
    text: str


def validated(validator):
    agent = Agent(TestModel())
    agent.output_validator(validator)
    return agent


def schema(kind):
    return Tool.from_schema(find, "find", "Finds.", {"type": "object", "properties": {"order": {"type": kind}}})


def agent(**options):
    return Agent(TestModel(call_tools=[], custom_output_text=options.pop("says", None)), **options)


EDITS = {
    "a tool's name": lambda new: agent(tools=[Tool(find, name="b" if new else "a")]),
    "its description": lambda new: agent(tools=[Tool(find, description=f"Finds {new}.")]),
    "its schema": lambda new: agent(tools=[schema("string" if new else "integer")]),
    "a wrapped tool": lambda new: agent(
        toolsets=[FunctionToolset([Tool(other if new else find, name="a")]).prefixed("p")]
    ),
    "a prefix": lambda new: agent(toolsets=[FunctionToolset([find]).prefixed(f"p{new}")]),
    "toolset instructions": lambda new: agent(toolsets=[FunctionToolset([find], instructions=f"Use it: {new}.")]),
    "retries": lambda new: agent(retries=1 + new),
    "a validator": lambda new: validated(upper if new else same),
    "an output function": lambda new: agent(output_type=upper if new else same),
    "a text function": lambda new: agent(output_type=TextOutput(upper if new else same)),
    "a template": lambda new: agent(says='{"text": ""}', output_type=PromptedOutput(Out, template=f"{new} {{schema}}")),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_agent_is_refused_and_the_same_one_resumes(edit, tmp_path):
    for trials in (1, 2):
        assert experiment(trials, 1, a=EDITS[edit](False)).run_sync(tmp_path).about.warnings == ()
    with pytest.raises(InputError, match="different set-up"):
        experiment(3, 1, a=EDITS[edit](True)).run_sync(tmp_path)


async def say(word, request):
    return word


def saying(word):
    async def subject(request):
        return word

    return subject


def instructed(word):
    return agent(instructions=lambda: word)


@pytest.mark.parametrize(
    "arm",
    [
        lambda word: Arm("a", saying(word)),
        lambda word: Arm("a", functools.partial(say, word)),
        lambda word: Arm("a", instructed(word)),
        lambda word: Arm("a", agent(), deps={"word": word}),
        lambda word: Arm("a", agent(), deps_factory=lambda request: word),
        lambda word: Arm("a", agent(capabilities=[Reflect(Says(word))])),
    ],
)
def test_a_changed_closure_or_deps_is_in_every_report(arm, tmp_path):
    warnings = [Experiment(tasks(1), [arm(word)], 1).run_sync(tmp_path).about.warnings for word in ("yes", "yes", "no")]
    assert (warnings[:2], "changed between invocations" in warnings[2][0]) == ([(), ()], True)


def test_an_arm_keeps_the_shipped_rubric_that_it_began_with(tmp_path):
    shipped, unfenced = Rubric.load("json-only"), '{"a": 1}'
    earlier = replace(shipped, scope="code_only", checks=[replace(check, scope=None) for check in shipped.checks])
    model = Scripted(*[unfenced] * 4)
    for trials, rubric in enumerate((earlier, shipped), 1):
        run = experiment(trials, 1, a=Agent(model, capabilities=[Reflect(rubric, max_drafts=2)])).run_sync(tmp_path)
    assert (len(model.requests), shipped.grade(unfenced).outcome) == (4, "pass")
    assert "keeps the rubric json-only" in run.about.warnings[0]


def test_a_run_is_not_reported_with_its_own_copy_or_export(tmp_path, cli):
    for name in ("run", "other"):
        experiment(a=Counted(), b=Counted()).run_sync(tmp_path / name)
    cli("export", tmp_path / "run", tmp_path / "export")
    experiment(4, a=Counted(), b=Counted()).run_sync(shutil.copytree(tmp_path / "run", tmp_path / "copy"))
    for twin in ("export", "copy"):
        assert "would count twice" in cli("report", tmp_path / "run", tmp_path / twin).stderr
    assert cli("report", tmp_path / "run", tmp_path / "other").exit_code == 0


def test_a_setting_that_is_named_like_a_key_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("SORT_KEY", "created_at")
    run = experiment(judge=Rubric(must="created_at"), a=Counted("ORDER BY created_at")).run_sync(tmp_path)
    assert {(a.answer.text, a.verdict.outcome) for a in run.attempts()} == {("ORDER BY created_at", "pass")}
    assert run.regrade(name="again") == []


@pytest.mark.parametrize("judge", [Rubric(must=KEY), Says(KEY)])
def test_erasing_a_key_changes_no_verdict_and_no_grader(judge, tmp_path, monkeypatch, report):
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    for trials in (1, 2):
        run = experiment(trials, judge=judge, a=Counted(f"It is {KEY}.")).run_sync(tmp_path)
    assert (tally(report, tmp_path), len(run.cuts), run.judges()) == ((4, 4), 1, {})
    assert KEY.encode() not in (tmp_path / "run.sqlite").read_bytes()
    run.regrade(tasks(judge=judge), name="again")
    assert {attempt.verdict.flags for attempt in run.attempts()} == {("altered",)}
    assert any("after a key was erased" in warning for warning in report(tmp_path)["warnings"])


def test_a_key_that_is_also_a_field_name_damages_no_record(tmp_path, monkeypatch):
    monkeypatch.setenv("ODD_TOKEN", "input_tokens")
    run = Experiment([Task("input_tokens", "Hi.", SAYS_YES)], [Arm("a", Agent(Scripted("yes")))], 1).run_sync(tmp_path)
    assert (run.tasks[0].id, next(run.attempts()).answer.usage.input_tokens) == ("input_tokens", 10)
