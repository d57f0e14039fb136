"""Rubric files as people type them."""

import json
import warnings

import pytest

from critlab import FileWarning, Rubric


@pytest.fixture
def load(tmp_path):
    def load(text, name="r.yaml"):
        (tmp_path / name).write_text(text, "utf-8")
        with warnings.catch_warnings(record=True, action="always", category=FileWarning) as caught:
            rubric = Rubric.load(tmp_path / name)
        assert [str(warning.message) for warning in caught] == list(rubric.warnings)
        return rubric

    return load


@pytest.mark.parametrize(
    ("text", "patterns"),
    [
        ("must_not: [A-Z]", ["[A-Z]"]),
        ("must: [0-9]  # a digit", ["[0-9]"]),
        ("name: é😀\nmust_not: [^a-zA-Z0-9_ ]", ["[^a-zA-Z0-9_ ]"]),
        (r"must: [\u4e00-\u9fff]", [r"[\u4e00-\u9fff]"]),
        ("must: ['A-Z']", ["A-Z"]),
        ("must: [TODO]\nmust_not: [x-ray, no, e-mail]", ["TODO", "x-ray", "no", "e-mail"]),
        ("must: |\n  ab\n", ["ab"]),
        ("must:\n  - >+\n    a\n    b\n\n  - c", ["a b", "c"]),
        ("must: |\n  (?x) a\n  | b\n", ["(?x) a\n| b"]),
        ('must: "a\\n"', ["a\n"]),
        ('checks:\n  - &a\n    must: |\n      a\n  - {<<: *a, id: b}\n  - {<<: *a, must: "c\\n"}', ["a", "a", "c\n"]),
        ("must: &a [A-Z]\nmust_not: *a", ["[A-Z]", "[A-Z]"]),
        ("must: [True, 1.10]", ["True", "1.10"]),
        ("must: C# # a language\nmust_not: 'a #1' #quoted\nscope: code #all", ["C#", "a #1"]),
        ("must: /api/", ["/api/"]),
    ],
)
def test_what_is_certain_is_read_as_meant_with_no_warning(load, text, patterns):
    rubric = load(text)
    assert ([check.pattern for check in rubric.checks], rubric.warnings) == (patterns, ())


def test_a_toml_pattern_in_triple_quotes_loses_its_last_line_break(load):
    rubric = load("must = '''\n\\ba\n'''\nmust_not = \"b\\n\"\n", "r.toml")
    assert [check.pattern for check in rubric.checks] == [r"\ba", "b\n"]


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        *(
            (f"must: {text}", f"write '{text}'")
            for text in ("[aeiou]", "[.;]", "[Yy]", "[abc]", "[a-z,A-Z]", r"[\d\s]")
        ),
        ("must: color #fff", "write 'color #fff'"),
        ("checks: \n  - must: a\n    feedback: Don't use the # sign", "write 'Don''t use the # sign'"),
        ("must: a\nexamples:\n  good:\n    - See issue #42", "write 'See issue #42'"),
        *((f"must: {text}", "write 'ab'") for text in ("‘ab’", "r'ab'", "/ab/i")),
    ],
)
def test_what_is_ambiguous_gets_a_warning_with_the_line_and_the_fix(load, line, fix):
    rubric = load(f"name: r\n{line}")
    [warning] = rubric.warnings
    assert f"r.yaml, line {2 + line.count(chr(10))}, at " in warning and fix in warning
    assert warning in [finding.message for finding in rubric.audit().findings if finding.kind == "file_warning"]
    assert "warnings" not in rubric.to_dict()


@pytest.mark.parametrize("text", ["must: |\n  a|\n  b\n", "must: >\n  a|\n  b\n", "must: 'a\n  |b'"])
def test_a_pattern_broken_over_lines_gets_a_warning(load, text):
    assert "Put it on one line" in load(text).warnings[0]


def test_commands_print_a_warning_once_and_keep_their_json_clean(cli, tmp_path):
    path = tmp_path / "r.yaml"
    path.write_text("must: issue #42\nexamples: {good: [issue], bad: [other]}\n")
    for arguments in (("grade", path, path), ("check", path, path)):
        result = cli(*arguments, "--json")
        assert json.loads(result.stdout) and result.exit_code == 0
        assert result.stderr.startswith(f"Warning: {path}, line 1, at must: ") and result.stderr.count("\n") == 1
