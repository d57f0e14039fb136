"""How a capability grades an agent's output."""

from __future__ import annotations

import time

from critlab import tracing
from critlab.core import grading
from critlab.core.answer import Answer
from critlab.core.submission import Submission
from critlab.core.verdict import Judge, Verdict


def grade(judge: Judge, answer: Answer) -> Verdict:
    """The verdict, with a span for it if the agent is traced."""
    started, verdict = time.time_ns(), grading.grade(judge, Submission(answer=answer))
    if tracing.is_within_span():
        # Whether this agent's spans may hold content is not known here; its round's span has the draft if so.
        tracing.Grade(judge, verdict.to_dict(), content=False).record(started)
    return verdict
