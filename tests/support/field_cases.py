"""Failures that were seen in the field."""

import json
from pathlib import Path


def field_cases(area, file="field-cases.jsonl"):
    lines = (Path(__file__).parents[1] / "data" / file).read_text("utf-8").splitlines()
    return [case for case in map(json.loads, lines) if case["area"] == area]
