from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from critlab import InputError
from critlab.files.documents import Document
from critlab.files.editing import save, with_item

PLACE = ("examples", "good")
LAYOUTS = [
    ("f.yaml", "must: a  # why"),
    ("f.yaml", "examples:  # none yet\nmust: a\n"),
    ("f.yaml", "examples:\n  good:\n  bad: [b]\n"),
    ("f.yaml", "examples:\n  bad:\n  - b  # why\n\n# end\n"),
    ("f.yaml", "examples:\n    good:\n    - |\n      a - b\n\n    # the bad ones\n    bad: [b]\n"),
    ("f.yaml", "examples:\n  good:\n    - text: a  # why\n            # more\nmust: a\n"),
    ("f.yaml", "examples:\n  good:\n    - |\n      no line feed"),
    ("f.yaml", "examples: {good: [a, ], bad: []}  # why\n"),
    ("f.yaml", "examples: {}\n"),
    ("f.yaml", "x: &x a\nexamples:\n  good:\n    - *x\n"),
    ("f.json", '{\n\t"must": "é😀\\ud83d\\ude00"\n}\n'),
    ("f.json", '{"examples": {"good": [\n    "a"\n  ]}}'),
    ("f.toml", "must = 'a'  # why\n"),
    ("f.toml", "[examples]\ngood = [\n  'a',  # why\n]\n"),
    ("f.toml", "[[examples.good]]\ntext = 'a'  # why\n"),
]


def edited(text, name="f.yaml", item=None, place=PLACE):
    return with_item(Document.from_text(text, Path(name)), place, item or {"text": "new\n  line\n"})


@pytest.mark.parametrize(("name", "text"), LAYOUTS)
@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(answer=st.text("ab \n\t:#-'\"\\`|é😀\x1b\x85\u2028", min_size=1))
def test_any_text_is_added_to_any_layout_and_nothing_is_taken_away(name, text, answer):
    document = edited(text, name, {"text": answer})
    assert document.data["examples"]["good"][-1] == {"text": answer}
    remaining = iter(document.text)
    assert all(character in remaining for character in text)


def test_a_block_list_gets_a_literal_block_before_the_next_comment():
    before = "examples:\n  good:\n    - a  # why\n\n  # the bad ones\n  bad: [b]\n"
    assert edited(before).text == before.replace("why\n", "why\n    - text: |\n        new\n          line\n")


@pytest.mark.parametrize(("name", "text"), [("f.yaml", "examples:\n  good: a\n"), ("f.toml", "examples.good = 'a'\n")])
def test_a_lone_example_becomes_a_list(name, text):
    assert edited(text, name, {"text": "b"}).data == {"examples": {"good": ["a", {"text": "b"}]}}


def test_a_list_that_others_share_through_an_alias_is_left_alone():
    with pytest.raises(InputError, match="Add this to it yourself"):
        edited("examples:\n  good: &shared [a]\nother: *shared\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_saving_keeps_the_encoding_and_the_line_ends(tmp_path, encoding):
    path = tmp_path / "f.yaml"
    path.write_bytes("examples:\r\n  good:\r\n    - é\r\n".encode(encoding))
    save(with_item(Document.read(path), PLACE, {"text": "ñ"}))
    assert path.read_bytes() == "examples:\r\n  good:\r\n    - é\r\n    - text: ñ\r\n".encode(encoding)
    assert list(tmp_path.iterdir()) == [path]
