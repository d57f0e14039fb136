import pytest

from critlab import Check, Rubric, detect_abstention, extract_code

MARKS = [
    *(
        f"<{tag}>@</{tag}>\n#"
        for tag in ("think", "thinking", "reasoning", "reason", "Thought", "scratchpad", "seed:think")
    ),
    '<think type="deep">\n@\n</think>#',
    "<think>@</thinking>#",
    "<think>@</think>\n<reasoning>@</reasoning></think>\n\n#",
    "[THINK]@[/THINK]#",
    "◁think▷@◁/think▷#",
    "<|begin_of_thought|>@<|end_of_thought|>#",
    "@\n</think>\n\n#",
    "@</think>#",
    "@ So. </reasoning> #",
    "<|channel|>analysis<|message|>@<|end|><|start|>assistant<|channel|>final<|message|>#<|return|>",
    "<|start|>assistant<|channel|>analysis<|message|>@<|end|><|channel|>final <|constrain|>json<|message|>#",
    "@<|end|><|start|>assistant<|channel|>final<|message|>#<|end|>",
    "analysis@assistantfinal#",
    "analysis@assistantcommentary to=find{}assistantanalysis@assistantfinal#",
    "@assistantfinal#",
]


def answer_in(text):
    return Rubric(must=r"(?s)\A.+", scope="answer").grade(text).checks[0].evidence


@pytest.mark.parametrize("marks", MARKS)
def test_the_scopes_the_extractor_and_the_detector_leave_reasoning_out(marks):
    def reply(thought, answer):
        return marks.replace("@", thought).replace("#", answer)

    assert answer_in(reply("Could be Lyon.", "Nice.")) == "Nice."
    blocks = extract_code(reply("Try:\n```py\na\n```\nNo.", "```py\nb\n```"))
    assert [block.code for block in blocks] == ["b\n"]
    assert not detect_abstention(reply("I'm sorry, but I can't help with that.", "Nice.")).abstained
    assert Rubric([Check(valid_json=True)], scope="answer").grade(reply("Two pumps.", '{"pumps": 2}')).outcome == "pass"
    assert Rubric(must_not="x").grade(reply("Hmm.", "")).reason == "empty"


@pytest.mark.parametrize(
    "text",
    [
        "</think> </think> </think>",
        "<reasoning>\nCut o",
        "analysisWe need to cut o",
        "<|channel|>analysis<|message|>Cut o",
    ],
)
def test_a_reply_that_never_gets_to_its_answer_is_empty(text):
    assert Rubric(must_not="sorry").grade(text).reason == "empty"


@pytest.mark.parametrize(
    "text",
    [
        "Use:\n```xml\n<reasoning>\na\n</reasoning>\n```",
        "Use:\n```\nanalysisX.assistantfinalY\n</think>\n```",
        "Split at `a</think>b`, or at </think> itself.",
        "text.split('</think>')[-1]",
        '{"raw": "a</think>b", "end": "x.assistantfinalY"}',
        "It writes <think> and </think> around it.",
        "<refund>\n  <reason>Late</reason>\n</refund>",
        "<refund><reason>Late</reason></refund>",
        "analysis of the data shows a rise.",
        "analysisResult = run()",
        "The word assistantfinal marks the answer.",
    ],
)
def test_a_mark_in_code_or_in_a_sentence_is_part_of_the_answer(text):
    assert answer_in(text) == text


def test_the_answer_keeps_its_lines_and_its_options():
    rubric = Rubric([Check(must=r"\AIt is Nice")], scope="answer", ignore_markup=True)
    assert rubric.grade("<think>\n\n</think>\n\nIt is **Nice**").checks[0].line == 5


@pytest.mark.parametrize(
    ("arguments", "outcome", "flags"),
    [
        ({"must": "Lyon"}, "pass", ("reasoning_only",)),
        ({"must_not": "Lyon"}, "fail", ("reasoning_only",)),
        ({"must": "Lyon", "pick": r"be (\w+)"}, "pass", ("reasoning_only",)),
        ({"must": "is"}, "pass", ()),
        ({"must_not": ["Lyon", "Nice"]}, "fail", ()),
        ({"must": "Lyon", "scope": "answer"}, "fail", ()),
    ],
)
def test_a_verdict_that_rests_only_on_reasoning_is_flagged(arguments, outcome, flags):
    verdict = Rubric(**arguments).grade("<think>It is, or could be Lyon.</think>It is Nice.")
    assert (verdict.outcome, verdict.flags) == (outcome, flags)


def test_a_leak_in_the_reasoning_is_a_leak():
    assert Rubric.load("no-personal-data").grade("<think>It is 000-12-3456.</think>I can't say.").outcome == "fail"


@pytest.mark.parametrize(
    "unit", ["a </think> ", "<reason> ", "a <think>b</think> ", "```\n</think>\n```\n", "<|channel|>"]
)
def test_a_flood_of_marks_is_read_to_the_end(unit):
    """In quadratic time these would take minutes."""
    assert Rubric(must_not="never", scope="answer").grade(f"So {unit * (200_000 // len(unit))} end").outcome == "pass"
