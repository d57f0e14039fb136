"""IFEval's instructions as rubrics, held against the verdicts of its own checker (Zhou et al., 2023).

python benchmarks/ifeval.py FILE, where each line of FILE has a `response` and its graded `instructions`.

The check of the answer's language is left out. Of the seven disagreements on GPT-4's answers, five are in the right
letter case but were failed by the checker, which also asks for English. Two are word counts, where it takes `don't` for
two words.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from critlab import Check, Rubric

LEFT_OUT = "language:response_language"
SENTENCE_END = r"""(?<!\b(?:Mr|Mrs|Ms|Dr|St|Jr|vs|[A-Z])|^\d+)[.!?]+["')\]*]*(?=\s|\Z)|[^\s.!?"')\]*]\s*\Z"""
PARAGRAPH = r"\S(?:.|\n(?!\n))*"


def bounds(relation: str, number: int, unit: str = "count") -> dict[str, Any]:
    return {f"min_{unit}": number} if relation == "at least" else {f"min_{unit}": 0, f"max_{unit}": number - 1}


def exactly(number: int, pattern: str) -> Check:
    return Check(must=pattern, min_count=number, max_count=number)


def checks(kind: str, **given: Any) -> list[Check]:
    def text(key: str) -> str:
        return re.escape(given[key].strip())

    match kind.partition(":")[2]:
        case "no_comma":
            return [Check(must_not=",")]
        case "existence":
            return [Check(must=re.escape(word), ignore_case=True) for word in given["keywords"]]
        case "forbidden_words":
            return [Check(must_not=rf"\b{re.escape(word)}\b", ignore_case=True) for word in given["forbidden_words"]]
        case "frequency":
            return [Check(must=text("keyword"), ignore_case=True, **bounds(given["relation"], given["frequency"]))]
        case "letter_frequency":
            return [
                Check(must=text("letter"), ignore_case=True, **bounds(given["let_relation"], given["let_frequency"]))
            ]
        case "capital_word_frequency":
            limits = bounds(given["capital_relation"], given["capital_frequency"])
            return [Check(must=r"(?<![\w-])[A-Z][A-Z\d-]*(?![\w-])", **limits)]
        case "english_capital":
            return [Check(must=r"\p{Lu}"), Check(must_not=r"\p{Ll}")]
        case "english_lowercase":
            return [Check(must=r"\p{Ll}"), Check(must_not=r"\p{Lu}")]
        case "number_words":
            return [Check(**bounds(given["relation"], given["num_words"], "words"))]
        case "number_sentences":
            return [Check(must=SENTENCE_END, **bounds(given["relation"], given["num_sentences"]))]
        case "number_paragraphs":
            return [exactly(given["num_paragraphs"] - 1, r"(?<=\S\s*)\*\*\*(?=\s*\S)")]
        case "nth_paragraph_first_word":
            starts_with_word = rf"""\s*["']?{text("first_word")}(?![^\s.,?!'"])"""
            # A step for each paragraph; \G holds the last one to the place where the one before it ended.
            steps = [r"\A", *[rf"{PARAGRAPH}\n\n"] * (given["nth_paragraph"] - 1), rf"\G{starts_with_word}"]
            return [exactly(given["num_paragraphs"], PARAGRAPH), Check(in_order=steps, ignore_case=True)]
        case "number_bullet_lists":
            return [exactly(given["num_bullets"], r"^[ \t]*(?:\*[^*]|-)")]
        case "number_highlighted_sections":
            return [Check(must=r"\*[^\n*]+\*", min_count=given["num_highlights"])]
        case "number_placeholders":
            return [Check(must=r"\[.*?\]", min_count=given["num_placeholders"])]
        case "multiple_sections":
            return [Check(must=rf"{text('section_spliter')}\s?\d+", min_count=given["num_sections"])]
        case "title":
            return [Check(must=r"<<.*\w.*>>")]
        case "postscript":
            return [Check(must=text("postscript_marker").replace(r"\.", r"\.\s?"), ignore_case=True)]
        case "json_format":
            return [Check(valid_json=True, scope="code")]
        case "constrained_response":
            return [Check(must=r"My answer is (?:yes|no|maybe)\.")]
        case "two_responses":
            return [exactly(1, r"(?<=\S\s*)\*\*\*\*\*\*(?=\s*\S)")]
        case "repeat_prompt":
            return [Check(must=rf"\A\s*{text('prompt_to_repeat')}", ignore_case=True)]
        case "end_checker":
            return [Check(last_line=rf'{text("end_phrase")}"?$', ignore_case=True)]
        case "quotation":
            return [Check(first_line='^"'), Check(last_line='"$')]
        case _:
            raise SystemExit(f"There is no rubric for {kind}.")


def measure(path: Path) -> dict[str, Any]:
    kinds: Counter[str] = Counter()
    differing: Counter[str] = Counter()
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        for instruction in row["instructions"]:
            if (kind := instruction["kind"]) != LEFT_OUT:
                verdict = Rubric(checks(kind, **instruction["arguments"])).grade(row["response"])
                kinds[kind] += 1
                differing[kind] += verdict.outcome != ("pass" if instruction["followed"] else "fail")
    agreed = kinds.total() - differing.total()
    return {"kinds": len(kinds), "instructions": kinds.total(), "agreed": agreed, "differing": dict(+differing)}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1])), indent=2))
