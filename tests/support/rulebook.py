"""A scripted model whose chance to pass is known for each set of rules that it is given."""

import random
import re

from pydantic_ai import ModelResponse, RequestUsage, TextPart
from pydantic_ai.models.function import FunctionModel

from critlab.subjects import guided

RULES = """\
# Style

- RULE needed, which the model can't do without.
- RULE idle, which changes nothing at all.
- RULE twin, said once.

# More

RULE copy, which says what the twin says at greater length.

RULE harmful, which misleads.

RULE spare, which no task tests.
"""
TESTED = ("needed", "idle", "twin", "copy", "harmful")


def truth(task, given):
    about = task.partition("-")[0]
    passes = {"needed": "needed" in given, "idle": True, "harmful": "harmful" not in given}
    return float(passes.get(about, bool({"twin", "copy"} & given)))


def suite_text(rules=TESTED, each=10, top=""):
    tasks = (
        f"  - {{id: {rule}-{n}, prompt: TASK {rule}-{n}, sections: RULE {rule}}}\n"
        for rule in rules
        for n in range(each)
    )
    return (
        f"model: test\n{top}\nrubric: {{checks: [{{id: ok, must: right}}], examples: {{good: right, bad: wrong}}}}\n"
        f"arms: {{cold: {{}}, guided: {{guidance: ../CLAUDE.md}}}}\ntasks:\n{''.join(tasks)}"
    )


class Reader:
    def __init__(self, chance=truth, seed=0):
        self.chance, self.random, self.calls = chance, random.Random(seed), []
        self.model = FunctionModel(self.reply, model_name="reader")

    async def reply(self, messages, info):
        heard = "\n".join([info.instructions or "", *(part.content for part in messages[-1].parts)])
        task, given = re.search(r"TASK (\S+)", heard)[1], frozenset(re.findall(r"RULE (\w+)", heard))
        self.calls.append((task, given))
        text = "right" if self.random.random() < self.chance(task, given) else "wrong"
        return ModelResponse([TextPart(text)], usage=RequestUsage(input_tokens=len(heard) // 4, output_tokens=1))

    def answering(self, monkeypatch):
        monkeypatch.setattr(guided, "choose_model", lambda _: self.model)
        return self
