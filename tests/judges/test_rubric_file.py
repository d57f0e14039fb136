import json
from pathlib import Path

import jsonschema
import pytest

from critlab import Check, InputError, Rubric
from critlab.files.documents import Document
from critlab.judges.rubrics.rubric_file import RubricFile, shipped_rubrics

SCHEMA = Path(__file__).parents[2] / "schemas" / "rubric.schema.json"
FILES = {
    "yaml": "scope: code\nmust: '\\bé'\nchecks:\n  - {id: no, max_words: 3}\nexamples:\n  good: [é]\n",
    "json": '{"scope": "code", "must": "\\\\bé", "checks": [{"id": "no", "max_words": 3}], "examples": {"good": "é"}}',
    "toml": "scope = 'code'\nmust = '\\bé'\nexamples.good = ['é']\n[[checks]]\nid = 'no'\nmax_words = 3\n",
}


@pytest.mark.parametrize("suffix", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_format_and_encoding_gives_the_same_rubric(tmp_path, suffix, encoding):
    path = tmp_path / f"mine.{suffix}"
    path.write_text(FILES[suffix], encoding, newline="\r\n")
    assert Rubric.load(path) == Rubric([Check("no", max_words=3)], must=r"\bé", name="mine", scope="code", good="é")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("r.yaml", "checks:\n  - id: a\n    mustnot: x", r"line 3, at checks\[0\].mustnot: .*Did you mean `must_not`"),
        ("r.yaml", "must: [a]\nchecks:\n  - must: b\n  - must: '('", r"line 4, at checks\[1\].must: .*is broken"),
        ("r.yaml", "must_not:\n  - a\n  - '('", r"line 3, at must_not\[1\]: .*is broken"),
        ("r.yaml", "checks:\n  - max_words: true", "line 2, .*whole number"),
        ("r.yaml", "name: a", "no checks"),
        ("r.yaml", "# nothing yet", "expected keys with values"),
        ("r.yaml", "checks:\n  - id: a\n    must:", "line 2, .*checks nothing"),
        ("r.yaml", "checks:\n  - must: [0-9]", "line 2, .*single quotes"),
        ("r.yaml", "must: a\nscope: cod", "line 2, at scope: .*'code_only'"),
        ("r.yaml", "checks:\n  - function: os.system", "never runs code"),
        ("r.yaml", "must: a\nexamples:\n  bad:\n    - {text: b, fails: [c]}", "line 4, .*no check is called `c`"),
        ("r.yaml", "must: a\nexamples:\n  bad:\n    - {text: b, fail: [c]}", "line 4, .*Did you mean `fails`"),
        ("r.yaml", "must: a\nwaive: {refusal: Meant.}", "line 2, .*refusal_passes"),
        ("r.yaml", r'must: "\bword"', "line 1, .*single quotes"),
        ("r.json", r'{"must": "\bword"}', r"line 1, .*\\\\b in JSON"),
        ("r.toml", r'must = "\bword"', "line 1, .*single quotes"),
    ],
)
def test_an_error_names_the_file_the_place_and_the_fix(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        Rubric.load(tmp_path / name)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean briefing"):
        Rubric.load("breifing")


def test_the_published_schema_is_current():
    assert json.loads(SCHEMA.read_text("utf-8")) == RubricFile.model_json_schema(), (
        "Write json.dumps(RubricFile.model_json_schema(), indent=2) to schemas/rubric.schema.json."
    )


def test_the_schema_takes_the_shipped_rubrics_and_refuses_a_misspelt_key():
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text("utf-8")))
    for path in shipped_rubrics().values():
        validator.validate(Document.read(path).data)
    assert not validator.is_valid({"checks": [{"mustnot": "a"}]})
