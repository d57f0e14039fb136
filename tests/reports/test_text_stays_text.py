import csv
import re
from html import unescape

import pyromark
import pytest

from critlab.reports.document import Bullets, Heading, Paragraph, Quote, Table, printable
from critlab.reports.markdown import to_markdown
from support import published
from support.published import HOSTILE

OURS = {"h1", "h2", "p", "strong", "ul", "li", "table", "thead", "tbody", "tr", "th", "td", "pre", "code"}
OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_TASKLISTS
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return published.hostile(tmp_path_factory.mktemp("hostile") / "run")


def test_the_terminal_obeys_no_escape_code_and_reads_no_markup(cli, run):
    printed = cli("report", run.path).stdout
    assert not re.search("[\x00\x07\x1b\u202e]", printed)
    assert printable(HOSTILE[3]) in printed


def test_a_markdown_report_renders_only_our_own_elements(cli, run):
    html = pyromark.html(cli("report", run.path, "--markdown").stdout, options=OPTIONS)
    assert set(re.findall(r"<(\w+)", html)) <= OURS - {"pre", "code"}
    assert [text for text in HOSTILE if printable(text) not in unescape(html)] == []


@pytest.mark.parametrize("text", [*HOSTILE, "# title", "1. one", "- [x] done", "---", "a\\", "```", "~~x~~", "_a_ b_c"])
def test_every_markdown_block_gives_its_text_back(text):
    blocks = [Heading(text), Paragraph(text), Paragraph(text, "strong"), Bullets([text]), Quote(text)]
    html = pyromark.html(to_markdown([*blocks, Table([text], [[text]])]), options=OPTIONS)
    assert unescape(re.sub("<[^>]*>", "", html)).replace("\n", "") == printable(text) * 7


def test_no_exported_cell_is_a_formula(cli, run, tmp_path):
    assert cli("export", run.path, tmp_path / "out").exit_code == 0
    with (tmp_path / "out" / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [cell for row in rows for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))] == []
    assert {row["text"] for row in rows} == {*HOSTILE[:-1], "'=1+1"}
