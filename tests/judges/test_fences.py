import json

import pytest
from hypothesis import given, settings, strategies as st

from critlab import CodeBlock, InputError, extract_code
from critlab.judges.text.layout import layout_of, scan
from support.field_cases import field_cases

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def codes(text, **options):
    return [block.code for block in extract_code(text, **options)]


def test_strict_is_commonmark_and_the_default_differs_only_on_purpose(reference_data):
    cases = [json.loads(line) for line in (reference_data / "fences/commonmark.jsonl").read_text("utf-8").splitlines()]
    assert len(cases) == 40
    for case in cases:
        blocks = extract_code(case["markdown"], strict=True)
        assert [{"info": block.info, "code": block.code} for block in blocks] == case["blocks"]
    # An indented fence, and one straight after an HTML tag.
    assert [c["example"] for c in cases if codes(c["markdown"]) != codes(c["markdown"], strict=True)] == [134, 161]


@pytest.mark.parametrize("case", field_cases("fence"), ids=lambda case: case["id"])
def test_field_case(case):
    assert codes(case["input"]) == case["expect"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<answer>\n```py\na\n```\n</answer>", ["a\n"]),
        ("<answer>```py\na\n```</answer>", ["a\n"]),
        ("<answer>```\na\n```</answer>", ["a\n"]),
        ("<answer>\n```py\na\n</answer>", ["a\n"]),
        ("<answer>\n    ```py\n    a\n    ```\n</answer>", ["a\n"]),
        ("Here it is: ```python\na\n```\nDone.", ["a\n"]),
        ("Here it is: ```\na\n```\nDone.", ["a\n"]),
        ("Here it is: ```python\na", ["a\n"]),
        ("LocalExecutor: ```py\na```\nand: ```js\nb```", ["a\n", "b\n"]),
        ("```py\nf(1)```\nThen:\n```\nb\n```", ["f(1)\n", "b\n"]),
        ("```\na```\n\n```\nb```", ["a\n", "b\n"]),
        ("```py\n# strip the ```\na\n```", ["# strip the ```\na\n"]),
        ('```json\n{"a": "```x```"}```', ['{"a": "```x```"}\n']),
        ("```py\na\n``` That is all.\nBye", ["a\n"]),
        ("```py\n    a\n    ```\nBye", ["    a\n"]),
        ('So: ```json {"a": 1}``` it is.', ['{"a": 1}\n']),
        ("Wrap code in ``` marks, or in ```\n\n```py\na\n```", ["a\n"]),
        ("Start with ```python\n\n```js\na\n```", ["a\n"]),
        ("Use ```this``` inline, and ~~~that~~~.", []),
        ("```md\n```sh\na\n```\nb\n```\n```py\nc\n```", ["```sh\na\n```\nb\n", "c\n"]),
        ('```py\nx = """\n```\na\n```\n"""\n```', ['x = """\n```\na\n```\n"""\n']),
        ("````md\n```\na\n```\n````", ["```\na\n```\n"]),
        ("1. Run:\n\n   ```sh\n   a\n     b\n   ```\n2. Done", ["a\n  b\n"]),
        ("> ```py\n> a\n>   b\n> ```", ["a\n  b\n"]),
        ("x = f(1)\n```\nThis works because it does.", ["x = f(1)\n"]),
        ("x = f(1)```", ["x = f(1)\n"]),
        ("Here you are.\n```\nx = f(1)", ["x = f(1)\n"]),
        ("<think>\n```py\na\n</think>\n```py\nb\n```", ["b\n"]),
        ("<think>```py\na\n```</think>```py\nb\n```", ["b\n"]),
        ("<think>\n```py\na\n```\n", []),
        ("Try:\n```py\na\n```\n</think>\n```py\nb\n```", ["b\n"]),
        ("```html\n<think>\na\n</think>\n```", ["<think>\na\n</think>\n"]),
        (
            "Strip the <think> tag:\n```py\nre.sub('<think>.*</think>', '', a)\n```",
            ["re.sub('<think>.*</think>', '', a)\n"],
        ),
        ("\ufeff```py\r\na\r\n```\r\n", ["a\n"]),
    ],
)
def test_fences_are_read_as_models_write_them(text, expected):
    assert codes(text) == expected


@pytest.mark.parametrize("strict", [False, True])
def test_a_block_knows_its_language_its_line_and_whether_it_was_closed(strict):
    text = "é😀\r\n\r\n```py3 title=a\r\na\r\n```\r\n\r\n~~~\r\nb"
    assert extract_code(text, strict=strict) == [
        CodeBlock("py3 title=a", "python", "a\n", 4, True),
        CodeBlock("", None, "b\n", 8, False),
    ]


def test_lines_count_the_reasoning_that_was_left_out():
    assert extract_code("<think>\n\n</think>\n```py\na\n```")[0].line == 5


@pytest.mark.parametrize("alias", ["py", "python", "Python3"])
def test_aliases_filter_alike(alias):
    assert codes("```py\na\n```\n```js\nb\n```\n```PYTHON\nc\n```\n```\nd\n```", language=alias) == ["a\n", "c\n"]


def test_only_text_is_taken():
    with pytest.raises(InputError, match="bytes"):
        extract_code(b"```")


LINES = ["```", "```py", "````", "~~~", "a = 1", '"""', "", "  ```", "> ```", "- ```", "a```", "So ```js", "```c a```"]
messy = st.lists(st.sampled_from([*LINES, "<think>", "</think>", "<answer>", "</answer>", "\n", "\n", "\n", "\n"]))
lined = st.lists(st.sampled_from(LINES[:7])).map("\n".join)


@seeded
@given(st.one_of(messy.map("".join), messy.map("\n".join), lined))
def test_any_text_gives_ordered_blocks_by_either_path(text):
    layout = layout_of(text)
    assert layout == scan(text)
    offsets = [
        offset for block in layout.blocks for offset in (block.start, block.code_start, block.code_end, block.end)
    ]
    assert [0, *offsets, len(text)] == sorted([0, *offsets, len(text)])


line = st.text("abé😀 =(){}#*'", max_size=8).map(lambda text: f"x{text}\n")
block = st.tuples(st.sampled_from(["```", "````", "~~~"]), st.sampled_from(["", "py", "js x=1"]), st.lists(line))


@seeded
@given(st.lists(st.tuples(line, block), max_size=4), st.sampled_from(["\n", "\r\n", "\r"]))
def test_on_well_formed_text_both_modes_find_what_was_written_where_it_was_written(parts, line_end):
    text = "".join(f"{prose}{fence}{info}\n{''.join(code)}{fence}\n" for prose, (fence, info, code) in parts)
    blocks = extract_code(text.replace("\n", line_end))
    assert blocks == extract_code(text.replace("\n", line_end), strict=True)
    assert [block.code for block in blocks] == ["".join(code) for _, (_, _, code) in parts]
    assert all("".join(text.splitlines(True)[block.line - 1 :]).startswith(block.code) for block in blocks)


@pytest.mark.parametrize("unit", ["`", "``` ", "```a\n", "```a\n```a\n```\n", "> ```\n", "a```\n", "<think> ", "<a>"])
def test_a_flood_of_fences_is_read_to_the_end(unit):
    """In quadratic time these would take hours."""
    text = unit * (100_000 // len(unit)) + "\n\nend"
    assert all(1 <= block.line <= 100_001 for block in extract_code(text))
