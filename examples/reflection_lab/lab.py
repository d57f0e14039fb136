"""The reflection lab: A writes a draft, and three arms each try to improve that same draft.

B is only asked whether it is good. C gets feedback. D, the control, gets as many drafts as C and no feedback.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import yaml
from pydantic_ai import Agent, ModelSettings
from pydantic_ai.models import Model

import critlab
from critlab import Arm, BestOf, Check, Critic, Experiment, Grader, Reflect, Rubric, Run, lab

HERE = Path(__file__).parent
RECORDED_STUDIES = {"local": "recorded-study", "local:large": "recorded-study-large"}
Script = dict[str, Any]


def read_script(lang: str, study: bool = False) -> Script:
    script: Script = yaml.safe_load((HERE / f"{lang}.yaml").read_text(encoding="utf-8"))
    return {**script, **script["study"]} if study else script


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


def rubric_and_critic(rubric: Grader, critic: Critic | None, drafts: int) -> Reflect:
    # STEP 3: Arm C: feed back what the rubric and the critic find.
    # Return a capability that revises until both pass a draft, `drafts` drafts at most. The critic may be None.
    return Reflect(rubric, critic, max_drafts=drafts)
    # END STEP


def control(rubric: Grader, drafts: int) -> BestOf:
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
    model: Model, script: Script, study: bool, drafts: int, trials: int, with_critic: bool
) -> Experiment:
    if study:
        rubric = critlab.ByPrompt(tasks := critlab.Suite.load(HERE / "study.yaml").tasks)
    else:
        rubric = build_rubric(script)
        tasks = [critlab.Task("briefing", script["prompt"].format(dossier=script["dossier"]), rubric)]
    writing, critic = ModelSettings(), Critic()
    if model.system == "local":  # On a CPU every token is time, and a second try at a critique is not worth its wait.
        writing = ModelSettings(max_tokens=script["local_max_tokens"])
        critic = Critic(model_settings=ModelSettings(max_tokens=160, temperature=0), retries=0)
    loops = {
        "A": BestOf(rubric, max_drafts=1),
        "B": self_review(critic, drafts),
        "C": rubric_and_critic(rubric, replace(critic, criteria=script["criteria"]) if with_critic else None, drafts),
        "D": control(rubric, drafts),
    }
    agents = {name: Agent(model, model_settings=writing, capabilities=[loop]) for name, loop in loops.items()}
    arms = [Arm(name, agent, starts_from=None if name == "A" else "A") for name, agent in agents.items()]
    notes = {"kind": "reflection", "lang": script["lang"], "arms": script["arms"]}
    return Experiment(tasks, arms, trials, name="reflection", baseline="D", limits=script["limits"], notes=notes)


def closing_words(run: Run, say: Script) -> Iterator[str]:
    arms, comparison = lab.drafting([run]), run.compare("C", baseline="D")
    c, d = (None if (mean := arms[name].score.mean) is None else round(mean, 3) for name in "CD")
    yield say[standing(c, d)].format(c=c, d=d)
    if comparison.p_adjusted is not None:
        if arms["C"].answers.na or arms["D"].answers.na:
            yield say["na"]
        n = arms["C"].drafts.known
        yield say["one_trial" if n == 1 else comparison.conclusion].format(n=n, p=comparison.p_adjusted)
    if len(run.tasks) == 1:
        yield say["one_task"]


@click.command()
@click.option("--model", metavar="MODEL", help="local:large or PROVIDER:MODEL.  [default: CRITLAB_MODEL, else local]")
@click.option("--lang", type=click.Choice(["en", "es"]), default="en", help="The language of the task and the output.")
@click.option("--drafts", type=click.IntRange(1), default=2, show_default=True, help="The most drafts for B, C and D.")
@click.option("--critic", is_flag=True, help="Give C a critic's view too, beside the rubric's. It takes longer.")
@click.option("--study", is_flag=True, help="Run the 24 short tasks of study.yaml in place of the briefing.")
@click.option("--recorded", is_flag=True, help="Show a recorded real run; needs no model or network.")
@lab.trials_option
@lab.out_option
@lab.run_options
@lab.json_option
def main(
    model: str | None,
    lang: str,
    drafts: int,
    critic: bool,
    study: bool,
    recorded: bool,
    trials: int | None,
    out: Path | None,
    settings: lab.RunSettings,
    as_json: bool,
) -> None:
    """Have a model write a draft, then judge itself, revise from a rubric's feedback, or just try again."""
    script = read_script(lang, study)
    printer = lab.DraftPrinter(script["arms"], script["words"], as_json=as_json)
    if recorded:
        if trials or out or critic or model not in ((None, *RECORDED_STUDIES) if study else (None,)):
            raise click.UsageError(
                "--recorded takes no -n, --out or --critic, and no --model but local:large with --study."
            )
        run = printer.replay(HERE / (RECORDED_STUDIES[model or "local"] if study else "recorded"))
    else:
        writer = printer.streaming(critlab.choose_model(model), settings)
        build = partial(build_experiment, writer, script, study, drafts, trials or 1)
        run = printer.run(build(critic), out, settings, earlier=build(True))
    printer.results(run, list(closing_words(run, script["say"])))


if __name__ == "__main__":
    with lab.exiting_cleanly():
        main()
