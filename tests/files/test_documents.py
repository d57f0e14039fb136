from pathlib import Path

import pytest
from pydantic import BaseModel, ConfigDict

from critlab import InputError
from critlab.files.documents import Document


class Item(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: str
    count: int = 0


class Shelf(BaseModel):
    items: list[str | Item]


def read(text, name="f.yaml"):
    return Document.from_text(text, Path(name))


def test_yaml_words_times_and_dates_stay_text():
    data = read("on: [no, yes, 12:30, 2026-01-02, 007, 1e3, true, 3, 0.5, ~]").data
    assert data == {"on": ["no", "yes", "12:30", "2026-01-02", "007", "1e3", True, 3, 0.5, None]}


def test_a_number_where_text_belongs_is_the_text_as_typed():
    shelf = read("items: [&a {name: 1.10}, *a, 2.50, 7]").parse(Shelf)
    assert shelf.items == [Item(name="1.10"), Item(name="1.10"), "2.50", "7"]


def test_merge_keys_work_and_own_keys_win():
    assert read("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}").data["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.yaml", "items:\n  - name: a\n  - name: b\n    cuont: 1\n"),
        ("f.json", '{"items": [\n\t{"name": "a"},\n\t{"name": "b",\n\t"cuont": 1}]}'),
        ("f.toml", "[[items]]\nname = 'a'\n[[items]]\ncuont = 1\nname = 'b'\n"),
    ],
)
def test_a_misspelt_key_is_named_with_its_line_and_its_fix(name, text):
    with pytest.raises(InputError) as caught:
        read(text, name).parse(Shelf)
    assert str(caught.value) == f"{name}, line 4, at items[1].cuont: unknown key `cuont`. Did you mean `count`?"


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}x]\n" for n in range(1, 20))
CHAIN = "a0: &a0 x\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("f.yaml", "a: 1\na: 2", "line 2: the key `a` is already on line 1"),
        ("f.json", '{"a": 1,\n"a": 2}', "line 2: the key `a` is already on line 1"),
        ("f.toml", "a = 1\na = 2\n", "line 2: .*given twice"),
        ("f.yaml", 'a: 1\nb: "\\d+"', "line 2: .*single quotes"),
        ("f.json", r'{"a": "\d+"}', "Double each backslash"),
        ("f.toml", r'a = "\d+"', "single quotes"),
        ("f.yaml", "a:\n\tb: 1", "line 2: .*not tabs"),
        ("f.yaml", "a: !!python/object/apply:os.getcwd []", "tags are not allowed"),
        ("f.yaml", "a: 1\n---\na: 2", "second YAML document"),
        ("f.yaml", "a: &a [*a]", "no finished &a"),
        ("f.yaml", "a: 1\nb: \x07", "line 2: .*control character"),
        ("f.json", "```json\n{}\n```", "Markdown fence"),
        ("f.yaml", "a:\xa01\nb: 2", "line 1: .*non-breaking space"),
        ("f.yaml", " \n", "is empty"),
        ("f.yaml", BOMB, "aliases expand past"),
        ("f.yaml", CHAIN, "nested deeper"),
        ("f.yaml", "[" * 100_000, "nested deeper"),
        ("f.json", "[" * 100_000, "nested deeper"),
        ("f.json", "[" * 200 + "]" * 200, "nested deeper"),
        ("f.toml", "a = " + "[" * 100_000, "nested deeper"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_refused_with_its_cause(name, text, words):
    with pytest.raises(InputError, match=words):
        read(text, name)
