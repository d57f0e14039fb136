"""What a report's sentences say, where a figure alone would mislead."""

from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from critlab import Answer, Attempt, Usage
from critlab.design.differences import differences
from support import published

EXAMPLES = Path(__file__).parents[2] / "examples"
RULES = "You are a helpful support agent. Answer briefly. Never promise refunds. Sign off as Ann from support."
BEST_OF = {"BestOf": {"rubric": {"name": "r"}, "max_drafts": 2}}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("a", "b", ['x: "a" → "b"']),
        (None, {"temperature": 0}, ["x.temperature: none → 0"]),
        (None, dict.fromkeys("abcd", 1), ["x: added"]),
        (RULES, RULES.replace("Never", "Be kind. Never").replace("Ann", "Bob"), ['x: adds "Be kind."; "Ann" → "Bob"']),
        (RULES, RULES.replace(" Answer briefly.", ""), ['x: drops "Answer briefly."']),
        (RULES, RULES.replace(". ", ".\n"), ["x: only its white space"]),
        ("字" * 99 + "甲", "字" * 99 + "乙", [f'x: "…{"字" * 20}甲" → "…{"字" * 20}乙"']),
        ("0" * 16, "f" * 16, ["x: other contents"]),
        ([BEST_OF], [{"Reflect": {"critic": None}}], ["x: adds Reflect; lacks BestOf"]),
        ([BEST_OF], [{"BestOf": {**BEST_OF["BestOf"], "max_drafts": 1}}], ["x.BestOf.max_drafts: 2 → 1"]),
        (["a", "b"], ["b", "a"], ["x: the same items, arranged differently"]),
    ],
)
def test_a_difference_in_set_up_names_what_differs(old, new, said):
    assert differences({"x": old}, {"x": new}) == said


JSON = st.recursive(
    st.none() | st.integers(0, 2) | st.text("a \n", max_size=90),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "workspace"]), inner),
    max_leaves=6,
)


@given(st.lists(JSON, max_size=3), st.lists(JSON, max_size=3))
def test_no_change_to_a_list_goes_unsaid_since_a_run_would_then_resume(old, new):
    assert bool(differences({"x": old}, {"x": new})) == (old != new)


def test_the_terminal_says_what_each_arm_is_and_how_it_differs(cli):
    text = cli("report", EXAMPLES / "reflection_lab" / "recorded").stdout
    assert text.index("- C: rubric feedback") < text.index("Conclusion")
    assert "- C: capabilities: adds Reflect; lacks BestOf" in text and "{" not in text


def report_of(cli, folder, cold, warm):
    attempts = [
        Attempt(f"t{n}", arm, trial, Answer(text, usage=Usage(tokens + n * trial, 5)))
        for arm, texts, tokens in (("cold", cold, 100), ("warm", warm, 400))
        for n, text in enumerate(texts)
        for trial in (1, 2)
    ]
    return cli("report", published.stored(folder, attempts).path).stdout


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        (["no"] * 4, "warm and cold both fail every trial of these 4 tasks, which may be too hard"),
        (["yes"] * 4, "warm and cold both pass every trial of these 4 tasks, which may be too easy"),
        (["yes", "no"] * 2, "warm passes as often as cold on these 4 tasks"),
    ],
)
def test_a_tie_is_called_a_tie(cli, tmp_path, texts, said):
    text = report_of(cli, tmp_path / "run", texts, texts)
    assert f"Inconclusive: {said}" in text
    assert ("Modelled cost" in text) == ("yes" in texts)


def test_two_runs_whose_scores_are_their_pass_rates_have_no_row_of_scores(cli, tmp_path):
    runs = [published.stored(tmp_path / name, [Attempt("t", "bot", 1, Answer(name))]) for name in ("maybe", "yes")]
    result = cli("compare", *(run.path for run in runs))
    assert result.exit_code == 0 and "Score and cost" not in result.stdout


def test_spending_is_higher_or_lower_and_never_helps_or_hurts(cli, tmp_path):
    text = report_of(cli, tmp_path / "run", ["yes"] * 4, ["yes"] * 4)
    assert next(line for line in text.splitlines() if line.startswith("tokens")).split()[-1] == "higher"
