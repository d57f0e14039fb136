"""One grader made of each task's own, for a capability that has to serve many tasks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol

from critlab.core.digests import digest
from critlab.core.submission import Submission
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.judges.adapter import Adapted, AnyGrader, adapt, combined


class _Task(Protocol):
    @property
    def prompt(self) -> str: ...

    @property
    def judge(self) -> AnyGrader: ...


class ByPrompt:
    """Grades a draft with the graders of the task whose prompt it answers.

    ```python
    Agent(model, capabilities=[Reflect(ByPrompt(tasks))])
    ```
    """

    def __init__(self, tasks: Iterable[_Task]) -> None:
        self._graders: dict[str, tuple[Adapted, ...]] = {}
        for task in tasks:
            if task.prompt in self._graders:
                raise InputError(f"ByPrompt can't tell two tasks apart, as both have the prompt {task.prompt!r:.80}.")
            self._graders[task.prompt] = adapt(task.judge, "ByPrompt")

    def describe(self) -> dict[str, Any]:
        return {"tasks": digest({prompt: [each.spec for each in graders] for prompt, graders in self._graders.items()})}

    async def assess(self, submission: Submission) -> Verdict:
        # Guidance may stand before the task's prompt, and a repair's request after it.
        prompt = max((each for each in self._graders if each in submission.prompt), key=len, default=None)
        if prompt is None:
            return Verdict("n/a", "grader_error", detail=f"ByPrompt has no task for {submission.prompt!r:.80}.")
        return combined([(grader.name, await grader.assess(submission)) for grader in self._graders[prompt]])
