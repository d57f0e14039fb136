"""Real pydantic-evals and Inspect runs over canned answers, with no network."""

import anyio


def evaluate(answers, *evaluators, name="task", repeat=1, prompts=None, **dataset):
    """`answers` maps each case's name to its output, to an exception to raise, or to a list of those, one a repeat."""
    from pydantic_evals import Case, Dataset

    prompts = {case: (prompts or {}).get(case, f"Answer {case}.") for case in answers}
    queues = {prompts[case]: list(a) if isinstance(a, list) else [a] * repeat for case, a in answers.items()}

    async def task(prompt):
        if isinstance(answer := queues[prompt].pop(0), Exception):
            raise answer
        return answer

    cases = [Case(name=case, inputs=prompt) for case, prompt in prompts.items()]
    dataset = Dataset(name="questions", cases=cases, evaluators=evaluators, **dataset)
    return anyio.run(lambda: dataset.evaluate(task, name=name, repeat=repeat, progress=False))


def save(report, path):
    from pydantic_evals.reporting import EvaluationReportAdapter

    path.write_bytes(EvaluationReportAdapter.dump_json(report, indent=2))
    return path


HANG = object()


def inspect_eval(replies, scorer, folder, *, metadata=None, **options):
    """`replies` maps each sample's id to its text, a (text, stop reason), an exception to raise, or HANG."""
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    async def reply(messages, tools, tool_choice, config):
        given = replies[messages[-1].text.removeprefix("Answer ").removesuffix(".")]
        if given is HANG:
            await anyio.sleep_forever()
        if isinstance(given, Exception):
            raise given
        output = ModelOutput.from_content("mockllm/model", *(given if isinstance(given, tuple) else (given,)))
        # With no usage given, the mock would count tokens with a tokenizer that it downloads.
        output.usage = ModelUsage(
            input_tokens=10, output_tokens=len(output.completion), total_tokens=10 + len(output.completion)
        )
        return output

    samples = [Sample(f"Answer {id}.", id=id, target="yes", metadata=(metadata or {}).get(id)) for id in replies]
    task = inspect_ai.Task(samples, scorer=scorer, name="questions")
    model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
    options = {"fail_on_error": False, "log_realtime": False, "ctl_server": False} | options
    [log] = inspect_ai.eval(task, model=model, log_dir=str(folder), display="none", **options)
    return log
