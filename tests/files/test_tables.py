import csv

import pytest

from critlab import InputError
from critlab.files.tables import read_json_lines, read_table

CLEAN = 'id,text,label\n1,"Sí, claro; ""ya""\nvoy",pass\n2,plain,fail\n'
ROWS = [{"id": "1", "text": 'Sí, claro; "ya"\nvoy', "label": "pass"}, {"id": "2", "text": "plain", "label": "fail"}]


def saved(tmp_path, content, name="labels.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def delimited(delimiter):
    return 'id|text|label\n1|"Sí, claro; ""ya""\nvoy"|pass\n2|plain|fail\n'.replace("|", delimiter)


@pytest.mark.parametrize("expect", [(), ("text", "label")])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        delimited(";"),
        delimited("\t"),
        delimited("|"),
        delimited(", "),
        "sep=;\n" + delimited(";"),
        "My labels\n\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        "Labels, second pass;;\nExported;2024-01-01;\n" + delimited(";"),
        "\n,,\n" + CLEAN + ",,\n\n",
        CLEAN.replace("2,plain", "id,text,label\n2,plain"),
        CLEAN.replace("label\n", "label,,\n").replace("pass\n", "pass,,\n"),
        ',id,text,label\n0,1,"Sí, claro; ""ya""\nvoy",pass\n1,2,plain,fail\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content, expect):
    table = read_table(saved(tmp_path, content), expect=expect)
    assert table.columns == ("id", "text", "label")
    assert [row.cells for row in table.rows] == ROWS


def test_rows_know_their_lines_and_a_title_is_noted(tmp_path):
    table = read_table(saved(tmp_path, "Title\n\n" + CLEAN))
    assert [row.line for row in table.rows] == [4, 6]
    assert "line 3" in table.notes[0]
    assert "labels.csv, line 6: odd" in str(table.error(table.rows[1], "odd"))


def test_a_column_is_found_by_alias_in_any_case(tmp_path):
    table = read_table(saved(tmp_path, " Task ID ,ANSWER\n1,x\n"))
    assert (table.find("task_id"), table.find("text", "answer"), table.find("label")) == ("Task ID", "ANSWER", None)
    with pytest.raises(InputError, match=r"no column 'label' \(or 'grade'\). It has 'Task ID', 'ANSWER'"):
        table.require("label", "grade")


def test_a_huge_field_is_read_and_the_csv_module_is_left_as_it_was(tmp_path):
    before = csv.field_size_limit()
    assert len(read_table(saved(tmp_path, "text,label\n" + "x" * 2_000_000 + ",pass\n")).rows[0].cells["text"]) == 2e6
    assert csv.field_size_limit() == before


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "a,b\n1,2\n1,2,3\n4,5\n", "line 3: this row has 3 cells"),
        ("a.csv", "a,b\n1,2,3\n", "line 2: this row has 3 cells"),
        ("a.csv", 'a,b\n1,2\n3,"cut', "line 3: a quoted cell is not closed"),
        ("a.csv", "a,a\n1,2\n", "'a' is there twice"),
        ("a.xlsx", "PK", "Save the sheet as CSV"),
        ("a.jsonl", '{"a": 1}\n{"a": \n{"a": 3}\n', "line 2: this is not valid JSON"),
        ("a.jsonl", '{"a": 1}\n[1]\n', "line 2: each line should hold a JSON object"),
        ("a.jsonl", '{"a": 1, "a": 2}\n', "'a' is there twice"),
        ("a.jsonl", '{"a":' * 100_000, "nested too deeply"),
        ("a.json", '[{"a": 1}, {"a": 2}', "never closed"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, content, name), expect=("a", "b"))


def test_a_file_past_the_limit_is_refused(tmp_path):
    for name in ("a.csv", "a.jsonl"):
        with pytest.raises(InputError, match="larger than the limit"):
            read_table(saved(tmp_path, "x" * 100, name), limit=10)


@pytest.mark.parametrize(
    "content",
    [
        '{"a": 1}\r\n\r\n{"a": "x\u2028y"}',
        '[\n {"a": 1},\n {"a": "x\u2028y"}\n]\n',
        '{\n"a": 1\n}\n{"a": "x\u2028y"}\n',
    ],
)
def test_json_objects_are_read_in_any_layout_and_under_any_name(tmp_path, content):
    assert [row.cells for row in read_table(saved(tmp_path, content, "a.txt")).rows] == [{"a": 1}, {"a": "x\u2028y"}]


@pytest.mark.parametrize("cut", [1, 3])
def test_a_torn_last_line_is_left_out_with_a_note(tmp_path, cut):
    table = read_json_lines(saved(tmp_path, '{"a": "é"}\n{"a": "é"}'.encode()[:-cut], "a.jsonl"))
    assert [row.cells for row in table.rows] == [{"a": "é"}]
    assert "line 2: the last line is cut short" in table.notes[0]
