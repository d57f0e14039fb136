import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_rubrics_agree_with_ifevals_checker_as_the_manual_says(reference_data):
    found = runpy.run_path(str(ROOT / "benchmarks/ifeval.py"))["measure"](reference_data / "ifeval/graded.jsonl")
    assert found["agreed"] / found["instructions"] >= 0.99
    assert f"{found['agreed']} of {found['instructions']}" in (ROOT / "docs/rubrics.md").read_text("utf-8")
