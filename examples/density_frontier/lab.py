"""The density frontier: what does text cost as an image, and is it still read exactly?"""

import math
from dataclasses import replace
from pathlib import Path

import click

from critlab import Arm, ExactRead, Experiment, Run, Task, lab
from critlab.density import Configuration, Corpus, OcrReader, PageStyle, build_corpus, image_tokens, render, save_plot

# This model shrinks any image that is wider than 1,568 pixels, and bills what is left.
MODEL = "claude-sonnet-4-5"
CONFIGURATIONS = [
    Configuration("text", MODEL, None),
    Configuration("lines-5x8", MODEL, PageStyle()),
    Configuration("packed-8x16", MODEL, PageStyle(layout="packed", columns=195, font="8x16", cell=(8, 16))),
    Configuration("packed-7x10", MODEL, PageStyle(layout="packed", columns=222, cell=(7, 10))),
    Configuration("packed-5x8", MODEL, PageStyle(layout="packed")),
    Configuration("packed-5x8-aa", MODEL, PageStyle(layout="packed", antialias=True)),
    Configuration("wide-1928", MODEL, PageStyle(layout="packed", columns=384)),
    Configuration("wide-2568", MODEL, PageStyle(layout="packed", columns=512)),
]
# Pages may lose one fact in ten, so that no single word decides. It takes 35 facts to show that of a perfect reader.
FACTS, MARGIN = 36, 0.1


def page_tokens(text: str, style: PageStyle) -> int:
    """What MODEL bills for the text as pages. No model is needed to know it."""
    # STEP 1: Price the pages.
    # `render(text, style)` gives the pages, and `image_tokens(MODEL, width, height)` prices one.
    return sum(image_tokens(MODEL, page.width, page.height) for page in render(text, style))
    # END STEP


def tasks(corpus: Corpus) -> list[Task]:
    # STEP 2: Turn each question into a task that only the exact string passes.
    # A question has `id`, `prompt`, `expected`, `distractors` and `data`. The judge is an `ExactRead`.
    return [Task(q.id, q.prompt, ExactRead(q.expected, q.distractors), data=q.data) for q in corpus.questions]
    # END STEP


def arms(configurations: list[Configuration], min_confidence: float) -> list[Arm]:
    # STEP 3: Give each configuration an arm.
    # Name it by the configuration's `id`. Its subject is an `OcrReader` that abstains below `min_confidence`.
    return [Arm(each.id, OcrReader(each, min_confidence=min_confidence)) for each in configurations]
    # END STEP


def needles_needed(rate: float) -> int:
    """How many needles in a row must be free of errors to show, at 95%, that the error rate is below `rate`."""
    # STEP 4: Say how many clean reads it takes to trust a configuration.
    # A reader that errs at `rate` gets n in a row right with chance (1 - rate) ** n. That must be 0.05 or less.
    return math.ceil(math.log(0.05) / math.log(1 - rate))
    # END STEP


def experiment(corpora: list[Corpus], min_confidence: float, margin: float | None = MARGIN) -> Experiment:
    return Experiment(
        [task for corpus in corpora for task in tasks(corpus)],
        arms(CONFIGURATIONS, min_confidence),
        trials=1,  # The reader gives the same answer every time, so more evidence means more texts.
        name="The density frontier",
        limits=[f"Showing fewer than 1 wrong read in 100 takes {needles_needed(0.01)} needles with none wrong."],
        notes={"kind": "density", "gist_margin": margin},
    )


def ask_for_predictions(text: str) -> None:
    prices = [[each.id, f"{page_tokens(text, each.style):,}"] for each in CONFIGURATIONS if each.style]
    heading = lab.Heading(f"{len(text):,} characters of logs, as pages for {MODEL}")
    question = lab.Paragraph("Reading them takes a minute or so. Predict: which is the cheapest that is read exactly?")
    lab.show([heading, lab.Table(["configuration", "tokens"], prices), question], stderr=True)


@click.command()
@click.option("--recorded", is_flag=True, help="Show a real run that was recorded; nothing is read now.")
@click.option("--seed", default=20260705, show_default=True, help="The seed of the first text.")
@click.option("--texts", type=click.IntRange(1, 1000), default=1, help="How many texts, each from the next seed.")
@click.option("--sections", default=12, show_default=True, help="How many ids and names to hide in each text.")
@click.option("--min-confidence", default=0.9, show_default=True, help="The reader abstains below this.")
@lab.out_option
@lab.run_options
@lab.json_option
def main(recorded, seed, texts, sections, min_confidence, out, settings, as_json):
    """Draw logs as ever denser pages, and find where a real OCR model stops reading them exactly."""
    out = out or Path(
        "runs/lab-density-recorded" if recorded else f"runs/lab-density-{seed}-{sections}-{min_confidence}"
    )
    if recorded:
        run = Run.open(Path(__file__).parent / "recorded")
        lab.show([lab.Paragraph("A recorded run of a real OCR model. Nothing is read now.", "warning")], stderr=as_json)
    else:
        began_with_three = lab.holds_run(out) and "facts" not in Run.open(out).tasks[0].data
        facts, margin = (3, None) if began_with_three else (FACTS, MARGIN)
        corpora = [build_corpus(seed + number, sections, facts=facts) for number in range(texts)]
        ask_for_predictions(corpora[0].text)
        # The rows of a page are read on every core, so one question at a time is the fastest.
        settings = replace(settings, concurrency=settings.concurrency or 1)
        run = settings.run(experiment(corpora, min_confidence, margin), out, as_json=as_json, show_plan=False)
    lab.print_report([run], as_json=as_json)
    save_plot(run, out / "frontier.png")
    lab.show([lab.Paragraph(f"\nThe plot of cost against accuracy is in {out / 'frontier.png'}")], stderr=as_json)


if __name__ == "__main__":
    with lab.exiting_cleanly():
        main()
