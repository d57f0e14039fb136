"""The reflection lab: one briefing, written in four ways and scored by one rubric.

A writes once. B is only asked whether its draft is good. C gets the rubric's and a critic's feedback. D, the control,
gets as many drafts as C and no feedback.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import click
import yaml
from pydantic_ai import Agent, ModelSettings
from pydantic_ai.models import Model

import critlab
from critlab import BestOf, Check, Critic, Judge, Reflect, Reflection, Round, Rubric, Run
from critlab.lab import (
    Block,
    Heading,
    Paragraph,
    Quote,
    RunSettings,
    Table,
    digest,
    drafting,
    exiting_cleanly,
    json_option,
    out_option,
    print_report,
    run_options,
    show,
    trials_option,
)

HERE = Path(__file__).parent
TASK = "briefing"

Script = dict[str, Any]
"""The task and the lab's own words in one language: en.yaml or es.yaml."""


def read_script(lang: str) -> Script:
    return yaml.safe_load((HERE / f"{lang}.yaml").read_text(encoding="utf-8"))


def build_rubric(script: Script) -> Rubric:
    shipped = Rubric.load(script["rubric"])
    # STEP 1: Close the hole in the rubric.
    # The dossier, pasted as it is, passes six of the seven checks. Return `shipped` with one more, which fails a copy.
    return shipped.with_checks(Check("own-words", not_copied_from=script["dossier"], feedback=script["not_copied"]))
    # END STEP


def self_review(critic: Critic, drafts: int) -> Reflect:
    # STEP 2: Arm B: only ask the model whether its draft is good.
    # `critic` has no criteria. Return a capability with no rubric that revises on a no, `drafts` drafts at most.
    return Reflect(critic=critic, max_drafts=drafts)
    # END STEP


def rubric_and_critic(rubric: Rubric, critic: Critic, drafts: int) -> Reflect:
    # STEP 3: Arm C: feed back what the rubric and the critic find.
    # Return a capability that revises until both pass a draft, `drafts` drafts at most.
    return Reflect(rubric, critic, max_drafts=drafts)
    # END STEP


def control(rubric: Rubric, drafts: int) -> BestOf:
    # STEP 4: Arm D: the control.
    # C gets feedback and more tries. Return a capability that gets the tries alone, so that the two can be told apart.
    return BestOf(rubric, max_drafts=drafts)
    # END STEP


def standing(c: float | None, d: float | None) -> str:
    # STEP 5: Let the numbers choose the closing words.
    # `c` and `d` are mean scores, None where nothing was graded. Is C "ahead", "level", "behind" or "unknown"?
    if c is None or d is None:
        return "unknown"
    return "level" if c == d else "ahead" if c > d else "behind"
    # END STEP


def build_experiment(
    model: Model, lang: str, drafts: int, trials: int, on_round: Callable[[Judge, str, Round], None]
) -> critlab.Experiment:
    script = read_script(lang)
    rubric = build_rubric(script)
    writing, critic = ModelSettings(), Critic()
    if model.system == "local":  # On a CPU every token is time, and a second try at a critique is not worth its wait.
        writing = ModelSettings(max_tokens=script["local_max_tokens"])
        critic = Critic(model_settings=ModelSettings(max_tokens=160, temperature=0), retries=0)
    loops = {
        "A": BestOf(rubric, max_drafts=1),
        "B": self_review(critic, drafts),
        "C": rubric_and_critic(rubric, replace(critic, criteria=script["criteria"]), drafts),
        "D": control(rubric, drafts),
    }
    arms: list[critlab.Arm] = []
    for name, loop in loops.items():
        shown = replace(loop, on_round=partial(on_round, rubric, name))
        arms.append(critlab.Arm(name, Agent(model, model_settings=writing, capabilities=[shown])))
    task = critlab.Task(TASK, script["prompt"].format(dossier=script["dossier"]), rubric)
    notes = {"kind": "reflection", "lang": lang, "arms": script["arms"]}
    return critlab.Experiment(
        [task], arms, trials, name="reflection", baseline="D", limits=script["limits"], notes=notes
    )


@dataclass(frozen=True)
class Row:
    """One arm's line of the table. The score is over graded answers; the rest is what was spent, on n/a too."""

    score: float | None
    passed: int
    graded: int
    na: int
    drafts: float
    calls: float
    tokens: float
    seconds: float
    failing_reviewed: int
    """Drafts that the rubric fails, and on which the model gave an opinion."""
    failing_approved: int


def tabulate(run: Run) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for name, loop in drafting([run]).items():
        attempts = [each for each in run.attempts() if each.arm == name]
        answers, outcomes = [each.answer for each in attempts], Counter(each.verdict.outcome for each in attempts)
        usage = [answer.usage or critlab.Usage() for answer in answers]
        rows[name] = Row(
            score=None if loop.score.mean is None else round(loop.score.mean, 3),
            passed=outcomes["pass"],
            graded=outcomes["pass"] + outcomes["fail"],
            na=outcomes["n/a"],
            drafts=loop.drafts.mean or 0,
            calls=fmean(each.requests for each in usage),
            tokens=fmean(each.input_tokens + each.output_tokens for each in usage),
            seconds=fmean(answer.seconds or 0 for answer in answers),
            failing_reviewed=loop.failing_reviewed,
            failing_approved=loop.failing_approved,
        )
    return rows


def percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{fraction:.1%}"


def draft_blocks(script: Script, rubric: Judge, arm: str, shown: Round, trial: str = "") -> Iterator[Block]:
    say = script["say"]
    # B's loop never sees the rubric, so its drafts are graded here, for the reader alone.
    verdict = rubric.grade(shown.draft) if shown.verdict is None else shown.verdict
    yield Heading(say["draft"].format(arm=arm, label=script["arms"][arm], number=shown.number) + trial)
    yield Quote(shown.draft.strip())
    if verdict.outcome == "n/a":
        yield Paragraph(say["ungraded"].format(reason=verdict.reason), "warning")
    else:
        marks = "  ".join(f"{'✓' if check.passed else '✗'} {check.id}" for check in verdict.checks)
        count = f"{len(verdict.checks) - len(verdict.failed_checks)}/{len(verdict.checks)}"
        yield Paragraph(f"{count}  {marks}", "good" if verdict.outcome == "pass" else "plain")
    if shown.critique is not None:
        phrase = {"pass": "approves", "fail": "objects", "n/a": "critic_error"}[shown.critique.outcome]
        yield Paragraph(say[phrase].format(fixes=" ".join(check.message for check in shown.critique.failed_checks)))


def table(script: Script, rows: dict[str, Row]) -> Table:
    def cells(arm: str, row: Row) -> list[str]:
        passed = f"{row.passed}/{row.graded}" + (f", {row.na} n/a" if row.na else "")
        spent = [f"{row.drafts:.1f}", f"{row.calls:.1f}", f"{row.tokens:.0f}", f"{row.seconds:.0f}"]
        approved = f"{row.failing_approved}/{row.failing_reviewed}" if row.failing_reviewed else "–"
        return [arm, percent(row.score), passed, *spent, approved]

    return Table(script["columns"], [cells(arm, row) for arm, row in rows.items()])


def closing_words(say: Script, rows: dict[str, Row], comparison: critlab.Comparison) -> Iterator[str]:
    a, b, c, d = (rows[arm] for arm in "ABCD")
    if b.failing_reviewed:
        yield say["rubber_stamp"].format(part=b.failing_approved, whole=b.failing_reviewed)
    ratio = f"{c.tokens / max(d.tokens, 1):.1f}"
    yield say[standing(c.score, d.score)].format(c=percent(c.score), d=percent(d.score), ratio=ratio)
    if a.score is not None and d.score is not None and a.score > d.score:
        yield say["chance"].format(a=percent(a.score))
    if comparison.p_adjusted is None:
        return
    if c.na or d.na:
        yield say["na"]
    trials = c.graded + c.na
    yield say["one_trial" if trials == 1 else comparison.conclusion].format(n=trials, p=f"{comparison.p_adjusted:.2g}")


def replay(run: Run, script: Script) -> None:
    rubric = run.judges()[TASK]
    for attempt in sorted(run.attempts(), key=lambda each: (each.trial, each.arm)):
        record = attempt.answer.details.get("reflection")
        for each in Reflection.from_dict(record).rounds if record else ():
            show(draft_blocks(script, rubric, attempt.arm, each, script["say"]["trial"].format(trial=attempt.trial)))


def report(run: Run, script: Script, *, as_json: bool) -> None:
    rows = tabulate(run)
    closing = list(closing_words(script["say"], rows, run.compare("C", baseline="D")))
    if as_json:
        figures = {arm: asdict(row) for arm, row in rows.items()}
        print_report([run], as_json=True, more_json={"table": figures, "closing": closing})
        return
    errors = {
        f"{each.arm}: {text}" for each in run.attempts() for text in (each.answer.error, *each.answer.warnings) if text
    }
    legend = "; ".join(f"{arm}: {label}" for arm, label in script["arms"].items())
    show([Heading(script["say"]["results"].format(n=rows["C"].graded + rows["C"].na)), table(script, rows)])
    show([Paragraph(f"{legend}.", "quiet"), *(Paragraph(error, "warning") for error in sorted(errors))])
    show([Paragraph("\n" + "\n".join(closing), "strong")])


def introduce(script: Script, model: str, prompt: str, *notes: str, stderr: bool) -> None:
    title = Heading(script["say"]["title"].format(model=model), 1)
    show([title, *(Paragraph(note, "warning") for note in notes), Quote(prompt)], stderr=stderr)


@click.command()
@click.option(
    "--model", metavar="MODEL", help="local, local:small or PROVIDER:MODEL.  [default: CRITLAB_MODEL, else local]"
)
@click.option("--lang", type=click.Choice(["en", "es"]), default="en", help="The language of the task and the output.")
@click.option("--drafts", type=click.IntRange(1), default=2, show_default=True, help="The limit for B, C and D.")
@click.option("--recorded", is_flag=True, help="Show a recorded real run; needs no model or network.")
@trials_option
@out_option
@run_options
@json_option
def main(
    model: str | None,
    lang: str,
    drafts: int,
    recorded: bool,
    trials: int | None,
    out: Path | None,
    settings: RunSettings,
    as_json: bool,
) -> None:
    """Have a model draft a briefing, judge itself, and be judged and revised by a rubric."""
    script = read_script(lang)
    say = script["say"]
    if recorded:
        if model or trials or out:
            raise click.UsageError("--recorded shows a finished run, so it takes no --model, -n or --out.")
        run = Run.open(HERE / "recorded")
        label = say["recorded"].format(date=run.about.created[:10])
        introduce(script, run.arms[0].facets["model"], run.tasks[0].prompt, label, stderr=as_json)
        if not as_json:
            replay(run, script)
        report(run, script, as_json=as_json)
        show([Paragraph(label, "quiet")], stderr=as_json)
        return

    def on_round(rubric: Judge, arm: str, latest: Round) -> None:
        show(draft_blocks(script, rubric, arm, latest), stderr=as_json)

    chosen = critlab.choose_model(model)
    experiment = build_experiment(chosen, lang, drafts, trials or 1, on_round)
    prompt = experiment.tasks[0].prompt
    # A folder for each set-up: the same command resumes, and a changed one never meets another's answers.
    out = out or Path("runs", f"reflection-{digest([prompt, *(arm.record().facets for arm in experiment.arms)])[:6]}")
    introduce(script, chosen.model_id, prompt, stderr=as_json)
    done_before = not experiment.plan(out, retry_na=settings.retry_na).attempts
    # One attempt at a time, unless asked otherwise, so that an arm's drafts are shown together.
    run = replace(settings, concurrency=settings.concurrency or 1).run(
        experiment, out, as_json=as_json, show_plan=False
    )
    if done_before and not as_json:
        replay(run, script)
    report(run, script, as_json=as_json)
    notes = [say["stored"]] * done_before + [say["where"].format(path=out)]
    show([Paragraph("\n" + "\n".join(notes), "quiet")], stderr=True)


if __name__ == "__main__":
    with exiting_cleanly():
        main()
