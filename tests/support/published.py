"""Runs with known results, for the tests of what is published about them."""

from itertools import product

from critlab import Answer, Attempt, Check, Rubric, Task, ToolEvent, Usage
from critlab.results.recorded import write_run
from critlab.store.records import About, ArmRecord, TaskRecord

SAYS_YES = Rubric([Check("says-yes", must="yes"), Check("no-hedge", must_not="maybe")], name="says-yes")
HOSTILE = (
    "</script><script>window.hacked = 1</script><!--<script>",
    '"><img src=x onerror="window.hacked = 1"><svg onload="window.hacked = 1">',
    "[link](javascript:alert(1)) ![image](x.png) **bold** `code` | cell | $x^2$ &amp; {{ 7 * 7 }}",
    "[bold red]markup[/] :smile: \x1b[2J\x1b]0;title\x07 \u202eevil\x00",
    "=1+1",
)


def stored(folder, attempts, *, judge=SAYS_YES, facets=None, prompt="Well?", **about):
    """A run of the given attempts, graded as the cut `critlab`."""
    tasks = [
        TaskRecord(task, prompt(task) if callable(prompt) else prompt)
        for task in dict.fromkeys(each.task for each in attempts)
    ]
    arms = [ArmRecord(arm, (facets or {}).get(arm, {})) for arm in dict.fromkeys(each.arm for each in attempts)]
    about = About(**{"name": "study", "baseline": arms[0].name, **about})
    return write_run(folder, about, tasks, arms, attempts, judges={task.id: judge for task in tasks})


def study(folder):
    """Six tasks of three trials. Under the cut `critlab`, cold passes 7/18 and lore 16/17, with one n/a.

    Every failure has a repair, which passes. The newer cut `strict` fails all of lore's answers to t1.
    """
    passes = {"cold": (0, 0, 1, 1, 2, 3), "lore": (3, 3, 3, 2, 3, 3)}
    attempts = []
    for arm, counts in passes.items():
        spent = {"usage": Usage(100, 801), "seconds": 2.0, "cost": 0.01, "model": "scripted"}
        for number, count in enumerate(counts, 1):
            for trial in (1, 2, 3):
                text = "Well,\nmaybe not." if trial > count else "Oh,\nyes indeed." if arm == "lore" else "yes"
                answer = Answer(text, **spent)
                if (arm, number, trial) == ("lore", 6, 3):
                    answer = Answer(error="The provider fell over.")
                attempts.append(Attempt(f"t{number}", arm, trial, answer))
                if trial > count:
                    attempts.append(Attempt(f"t{number}", arm, trial, Answer("yes, mended", **spent), repair=True))
    facets = {"lore": {"guidance": ["lore/"]}}
    run = stored(folder, attempts, facets=facets, limits=("The answers were scripted.",))
    run.regrade([Task("t1", "Well?", Rubric(must="yes", must_not="indeed"))], name="strict")
    return run


def drafted(folder):
    """One arm approves its own failing draft; the other revises it until it passes."""
    from critlab import Reflection, Round, Verdict

    first, second = "It is a fine day, so maybe we go.", "It is a fine day, so yes we go."
    loops = {
        "naive": Reflection((Round(1, first, None, Verdict("pass")),), "approved"),
        "revised": Reflection(
            (
                Round(1, first, SAYS_YES.grade(first), Verdict("fail", detail="Commit to it.")),
                Round(2, second, SAYS_YES.grade(second), Verdict("pass")),
            ),
            "approved",
        ),
    }
    attempts = [
        Attempt("t1", arm, 1, Answer(loop.best.draft, details={"reflection": loop.to_dict()}))
        for arm, loop in loops.items()
    ]
    return stored(folder, attempts, notes={"arms": {"naive": "asks itself"}})


def aided(folder, tasks=8, name="t{}".format, arms=("cold", "lore")):
    """Three trials. The baseline fails only its third, and its first at the second task looks for the guidance."""
    read = (ToolEvent("Read", "read", "lore/style.md", shown=("lore/style.md",)),)
    attempts = []
    for number, arm, trial in product(range(tasks), arms, (1, 2, 3)):
        events = read if arm != arms[0] or (number, trial) == (1, 1) else ()
        text = f"{'no' if (arm, trial) == (arms[0], 3) else 'yes'} in trial {trial}"
        attempts.append(Attempt(name(number), arm, trial, Answer(text, tool_events=events)))
    facets = {arm: {"guidance": ["lore/style.md"]} for arm in arms[1:]}
    return stored(folder, attempts, facets=facets, prompt=lambda task: f"What of\nparcel {task[1:]}?")


def reviewed(folder):
    """A loop whose own rubric, which is not the run's, and whose critic reject its first draft."""
    from critlab import CheckResult, Reflection, Round, Verdict

    first, second = "Dear Ann,\nyes, whatever.", "Dear Ann,\nyes, with pleasure."
    own = Rubric([Check("warm", must="pleasure", feedback="Say that it is a pleasure.")])
    rude = Verdict("fail", checks=(CheckResult("It is polite.", False, "whatever", 2, "Drop the shrug."),))
    polite = Verdict("pass", checks=(CheckResult("It is polite.", True, "with pleasure", 2),))
    loop = Reflection(
        (Round(1, first, own.grade(first), rude), Round(2, second, own.grade(second), polite)), "approved"
    )
    return stored(folder, [Attempt("t1", "loop", 1, Answer(second, details={"reflection": loop.to_dict()}))])


def hostile(folder):
    """Each hostile text as a task's id, an arm's name, an answer, an error, a model and a limit."""
    names = [text.replace("\x00", "") for text in HOSTILE]
    attempts = [
        Attempt(task, arm, trial, Answer(text, error=text if trial == 2 else None, model=text, warnings=(text,)))
        for task, text in zip(names, HOSTILE, strict=True)
        for arm in names
        for trial in (1, 2)
    ]
    judge = Rubric([Check("no-tag", must_not="<[^>]*>", feedback=HOSTILE[1])])
    return stored(folder, attempts, judge=judge, prompt=HOSTILE[0], name=HOSTILE[0], limits=HOSTILE)
