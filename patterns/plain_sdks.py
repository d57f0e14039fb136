"""An experiment on the plain SDKs: any async function of a request is a subject.

Use it when your code calls `anthropic` or `openai` itself. It needs both keys, and spends on both accounts.
Not if you have a pydantic-ai agent, which also reports its cost and waits out rate limits.
Cost: tasks × arms × trials calls. Return `cost=` as well, or the report's is unknown.
"""

import os
import sys
import tempfile

import anthropic
import openai

import critlab

if not (os.environ.get("ANTHROPIC_API_KEY") and os.environ.get("OPENAI_API_KEY")):
    sys.exit("This pattern calls both providers: set ANTHROPIC_API_KEY and OPENAI_API_KEY.")
claude, gpt = anthropic.AsyncAnthropic(), openai.AsyncOpenAI()


# With its finish reason, a reply that was cut off is n/a and not wrong. An exception is n/a too.
async def ask_claude(request):
    messages = [{"role": "user", "content": request.message}]
    reply = await claude.messages.create(model="claude-haiku-4-5", max_tokens=200, messages=messages)
    ending = {"max_tokens": "length", "refusal": "content_filter"}.get(reply.stop_reason, "stop")
    return critlab.Answer("".join(b.text for b in reply.content if b.type == "text"), finish_reason=ending)


async def ask_gpt(request):
    messages = [{"role": "user", "content": request.message}]
    [choice] = (await gpt.chat.completions.create(model="gpt-5-mini", messages=messages)).choices
    return critlab.Answer(choice.message.content or "", finish_reason=choice.finish_reason)


rubric = critlab.Rubric.load("json-only")
tasks = [critlab.Task(topic, f"List three {topic} as a JSON array.", rubric) for topic in ("fruits", "rivers")]
experiment = critlab.Experiment(tasks, [critlab.Arm("claude", ask_claude), critlab.Arm("gpt", ask_gpt)], trials=2)
run = experiment.run_sync(tempfile.mkdtemp(prefix="plain-sdks-"))
print(f"{run.compare('gpt').sentence}\nFor the whole report: critlab report {run.path}")
