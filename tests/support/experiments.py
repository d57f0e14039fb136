"""Small experiments on scripted subjects."""

from critlab import Arm, Experiment, Rubric, Task

SAYS_YES = Rubric(must="yes", name="says-yes", good=["yes"], bad=["no"])


def tasks(count=2, judge=SAYS_YES, **more):
    return [Task(f"t{number}", f"Question {number}?", judge, **more) for number in range(1, count + 1)]


class Counted:
    """A subject that notes each request. `reply` is text, an Answer, an exception, or a function of the request."""

    def __init__(self, reply="yes"):
        self.reply = reply
        self.requests = []

    async def __call__(self, request):
        self.requests.append(request)
        reply = self.reply(request) if callable(self.reply) else self.reply
        if isinstance(reply, Exception):
            raise reply
        return reply


def experiment(trials=3, count=2, judge=SAYS_YES, **subjects):
    return Experiment(tasks(count, judge), [Arm(name, subject) for name, subject in subjects.items()], trials)


def outcomes(run, cut=None):
    return [(a.task, a.arm, a.trial, a.verdict.outcome, a.verdict.reason) for a in run.attempts(cut)]
