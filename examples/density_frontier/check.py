"""What must hold after each step of the density lab. Nothing is read, so it takes a moment."""

from critlab.density import OcrReader, PageStyle, build_corpus


def step_1(lab):
    """Add up image_tokens(MODEL, page.width, page.height) over the pages. The last page is shorter than the others."""
    full = lab.page_tokens("x" * 312 * 90, PageStyle(layout="packed"))
    assert full == 1460, f"A full page of 1568×728 is billed 1,460 tokens, and yours gives {full}."
    longer = lab.page_tokens("x" * 312 * 91, PageStyle(layout="packed"))
    assert longer == 1520, f"One more row makes a second page of 60 tokens, 1,520 in all, and yours gives {longer}."


def step_2(lab):
    """For each q in corpus.questions: Task(q.id, q.prompt, ExactRead(the answer, its near misses), data=q.data)."""
    corpus = build_corpus(1, 3)
    tasks = lab.tasks(corpus)
    assert [task.id for task in tasks] == [q.id for q in corpus.questions], "Each question needs a task with its id."
    for task, question in zip(tasks, corpus.questions, strict=True):
        assert (task.prompt, task.data) == (question.prompt, question.data), "A task needs its prompt and its data."
        assert task.judge.grade(question.expected).outcome == "pass", "The exact string has to pass."
        assert task.judge.grade("ILEGIVEL").reason == "abstained", "ILEGIVEL has to count as an abstention."
        for near_miss in question.distractors:
            assert "distractor" in task.judge.grade(near_miss).flags, "The judge does not know the planted near miss."


def step_3(lab):
    """For each configuration: Arm(its id, OcrReader(the configuration, min_confidence=...))."""
    chosen = lab.CONFIGURATIONS[:3]
    arms = lab.arms(chosen, 0.75)
    assert [arm.name for arm in arms] == [each.id for each in chosen], "Each configuration needs an arm with its id."
    for arm, configuration in zip(arms, chosen, strict=True):
        assert isinstance(arm.subject, OcrReader), "An arm's subject has to be an OcrReader."
        assert arm.subject.configuration == configuration, f"The reader of {arm.name} has another configuration."
        assert arm.subject.min_confidence == 0.75, "The reader was not given min_confidence."


def step_4(lab):
    """Take logarithms: n is at least log(0.05) / log(1 - rate), and a count is rounded up."""
    for rate, needed in ((0.1, 29), (0.01, 299), (0.5, 5)):
        got = lab.needles_needed(rate)
        assert got == needed, f"To rule out a rate of {rate:.0%} takes {needed} clean reads, and yours gives {got}."
