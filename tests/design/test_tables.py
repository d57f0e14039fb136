# ruff: noqa: E501
import pytest

from critlab import InputError, read_tasks
from support.experiments import SAYS_YES

FORMS = {
    "dotted.csv": "id,prompt,expected_output.intent,data.customer,language\n7,Refund it.,refund,ann,de\n",
    "excel.csv": "Cases\r\n\r\nID;Question;Expected.intent;data.customer;language\r\n7;Refund it. ;refund;ann;de\r\n;;;;\r\n",
    "cells.csv": 'id,input,expected,data,tags\n7,Refund it.,"{""intent"": ""refund""}","{""customer"": ""ann""}","{""language"": ""de""}"\n',
    "nested.jsonl": '{"id": 7, "prompt": "Refund it.", "expected_output": {"intent": "refund"}, "data": {"customer": "ann"}, "metadata": {"language": "de"}}',
}  # fmt: skip


@pytest.mark.parametrize("name", FORMS)
def test_every_usual_form_gives_the_same_task(name, tmp_path):
    (tmp_path / name).write_text(FORMS[name], encoding="utf-8-sig")
    [task] = read_tasks(tmp_path / name, SAYS_YES)
    assert (task.id, task.prompt, task.expected_output) == ("7", "Refund it.", {"intent": "refund"})
    assert (task.data, task.tags) == ({"customer": "ann"}, {"language": "de"})


def test_columns_can_be_named_and_ids_outlast_a_new_row(tmp_path):
    def read(rows):
        (tmp_path / "t.csv").write_text(f"ticket,intent,customer\n{rows}")
        return read_tasks(tmp_path / "t.csv", SAYS_YES, prompt="ticket", expected_output="intent", data=["customer"])

    [task] = read("Refund it.,refund,ann\n")
    assert (task.prompt, task.expected_output, task.data, task.tags) == (
        "Refund it.",
        "refund",
        {"customer": "ann"},
        {},
    )
    assert read("Where?,track,bo\nRefund it.,refund,ann\n")[1] == task


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,ticket\n1,Hi\n", "no column 'prompt'"),
        ("id,prompt\n1,Hi\n1,Ho\n", "line 3: an earlier row"),
        ("id,prompt\n1,\n", "line 2: The prompt"),
        ("prompt,answer,target\nHi,a,b\n", "both 'target' and 'answer'"),
        ('prompt,expected\nHi,"{""a"": }"\n', "line 2: 'expected' looks like JSON"),
        ("prompt,history\nHi,earlier\n", "line 2: The message_history"),
        ("id,prompt\n", "no rows"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_tasks(tmp_path / "t.csv", SAYS_YES)
