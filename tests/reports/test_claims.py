import json
import re
from pathlib import Path

import pyromark
import pytest
from hypothesis import given, settings, strategies as st

from critlab.reports.claims import numbers
from critlab.reports.claims.calibrations import AGREEMENTS
from critlab.reports.claims.quantities import QUANTITIES
from critlab.results.export import export_run
from support import published

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return published.study(tmp_path_factory.mktemp("claims") / "run")


@pytest.fixture
def document(run, tmp_path):
    """Writes a document whose body starts on line 3."""

    def write(body, name="results.md", source=None):
        path = tmp_path / name
        source = source or f'run="{run.path}" cut=critlab'
        path.write_text(f"<!-- claims {source} -->\n\n{body}\n", encoding="utf-8")
        return path

    return write


@pytest.fixture
def findings(cli):
    def check(*arguments):
        result = cli("claims", *arguments, "--json")
        assert result.exit_code in (0, 1), result.stderr
        found = json.loads(result.stdout)["findings"]
        assert result.exit_code == bool(found)
        return found

    return check


def body_of(path):
    return path.read_text(encoding="utf-8").split("\n\n", 1)[1].rstrip("\n")


@pytest.mark.parametrize(
    "body",
    [
        "7/18<!-- claim cold passed -->",
        "**7 of 18**<!-- claim cold passed -->, `7`<!-- claim cold passed -->, 39%<!-- claim cold passed -->",
        "16/17 (1 n/a)<!-- claim lore passed --> and 1 of 18<!-- claim lore na -->",
        "38.9%<!-- claim cold rate -->, 38.89 %<!-- claim cold rate -->, 0.39<!-- claim cold rate -->",
        "Pasó 7 de los 18<!-- claim cold passed -->, el 38,9&nbsp;%<!-- claim cold rate -->",
        "7/18 (38.9%)<!-- claim cold passed+rate -->",
        "+55.6 percentage points<!-- claim lore difference -->, 56<!-- claim difference -->",
        "&minus;55.6<!-- claim cold difference baseline=lore -->, -56<!-- claim cold difference baseline=lore -->",
        "+13.2 to +97.9<!-- claim interval -->, [13, 98]<!-- claim interval -->, 13–98<!-- claim interval -->",
        "Round 5 in 7/18<!-- claim cold passed -->; al 95 %, 13,2 a 97,9<!-- claim interval -->",
        "7\xa0of\xa018<!--\xa0claim\xa0“cold”\xa0passed\xa0-->",
        "entre 13,2 y 97,9<!-- claim interval -->",
        "p &lt; 0.01<!-- claim p_these_tasks -->, p = .02<!-- claim p_like_these -->",
        "It helps<!-- claim conclusion -->. Ayuda<!-- claim conclusion -->.",
        "2/3<!-- claim lore passed task=t4 -->, 5 of 6<!-- claim improved -->, 6 tasks<!-- claim tasks -->",
        "Modelled, about 2,100<!-- claim cold modelled.output_tokens -->",
        "Estimados: 2,57<!-- claim cold modelled.attempts --> y 2.060<!-- claim cold modelled.output_tokens -->",
        "A modelled 2.57<!-- claim cold modelled.attempts --> against 29<!-- claim cold observed.attempts --> observed",
        "Not observed: 59% fewer<!-- claim lore modelled.attempts.change -->",
        "## Modelled cost\n\n\\$0.026<!-- claim cold modelled.cost -->",
        "11/11<!-- claim cold repaired -->, 18/18<!-- claim cold goals -->, $0.29<!-- claim cold paid -->",
        "Under the cut `strict`<!-- claim cut cut=strict -->, 13/17<!-- claim lore passed cut=strict -->",
        "> - ñandú 😀 7 of\n>   18<!-- claim cold passed -->",
        "<table><tr><td>7/18<!-- claim cold passed --></td></tr></table>",
        "–<!-- claim lore paid -->",
    ],
)
def test_a_true_figure_passes_however_it_is_written(document, findings, body):
    assert findings(document(body)) == []


@pytest.mark.parametrize(
    ("wrong", "right", "claim", "fault"),
    [
        ("8/18", "7/18", "cold passed", "value"),
        ("7 de 17", "7 de 18", "cold passed", "denominator"),
        ("16/18", "16/17", "lore passed", "denominator"),
        ("14/36", "7/18", "cold passed", "denominator"),
        ("16/17 (2 n/a)", "16/17 (1 n/a)", "lore passed", "value"),
        ("38.8%", "38.9%", "cold rate", "value"),
        ("38,0 %", "38,9 %", "cold rate", "value"),
        ("40%", "39%", "cold rate", "value"),
        ("−55.6", "+55.6", "difference", "value"),
        ("+13.2 to +79.9", "+13.2 to +97.9", "interval", "value"),
        ("&minus;55.6", "+55.6", "difference", "value"),
        ("&lt; 0.01", "0.020", "p_like_these", "value"),
        ("< 0.01", "0.020", "p_like_these", "value"),
        ("0.0", "0.02", "p_like_these", "value"),
        ("Hurts", "Helps", "conclusion", "value"),
        ("no concluyente", "ayuda", "conclusion", "cut"),
        ("13/17", "16/17", "lore passed", "cut"),
        ("strict", "critlab", "cut", "cut"),
        ("2.57", "29.00", "cold observed.attempts", "kind"),
        ("23,000", "23,229", "cold observed.output_tokens", "value"),
        ("\\$0.17", "–", "lore paid", "value"),
        ("?", "38.9%", "cold rate", "value"),
    ],
)
def test_a_wrong_figure_is_named_and_fixed(cli, document, findings, wrong, right, claim, fault):
    path = document(f"It was **{wrong}**<!-- claim {claim} --> then.")
    [finding] = findings(path)
    assert (finding["line"], finding["fault"], finding["right"]) == (3, fault, right)
    assert f"{path}:3: {claim}: it is {right}" in cli("claims", path).stdout
    assert cli("claims", path, "--fix").exit_code == 0
    assert body_of(path) == f"It was **{right}**<!-- claim {claim} --> then."


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("The observed cost is {}.", "The modelled cost is {}."),
        ("Intentos observados: {}.", "Intentos modelados: {}."),
        ("Measured costs follow. Cold takes {}.", "Modelled costs follow. Cold takes {}."),
        ("# Observed\n\nCold takes {}.", "# Modelled\n\nCold takes {}."),
        ("| arm | observed |\n|-|-|\n| cold | {} |", "| arm | modelled |\n|-|-|\n| cold | {} |"),
        ("Observed:\n\n| arm | tries |\n|-|-|\n| cold | {} |", "Modelled:\n\n| arm | tries |\n|-|-|\n| cold | {} |"),
    ],
)
def test_a_modelled_figure_relabelled_as_observed_fails(cli, document, findings, wrong, right):
    figure = "2.57<!-- claim cold modelled.attempts -->"
    path = document(wrong.format(figure))
    assert [finding["fault"] for finding in findings(path)] == ["kind"]
    assert cli("claims", path, "--fix").exit_code == 0
    assert body_of(path) == right.format(figure)


@pytest.mark.parametrize(
    "body",
    [
        "A success takes 2.57<!-- claim cold modelled.attempts --> attempts.",
        "Observed: 29<!-- claim cold observed.attempts -->, or 2.57<!-- claim cold modelled.attempts --> each.",
    ],
)
def test_a_label_that_only_the_author_can_mend_is_left_and_still_fails(cli, document, body):
    path = document(body)
    result = cli("claims", path, "--fix")
    assert result.exit_code == 1 and "this figure is modelled" in result.stdout
    assert body_of(path) == body


def test_a_figure_credited_to_another_cut_fails(cli, document, findings):
    path = document("Under the strict cut, 16/17<!-- claim lore passed --> passed.")
    assert [finding["fault"] for finding in findings(path)] == ["cut"]
    cli("claims", path, "--fix")
    assert body_of(path).startswith("Under the critlab cut")


def test_with_no_cut_named_the_newest_is_meant(document, findings, run):
    [finding] = findings(document("16/17<!-- claim lore passed -->", source=f'run="{run.path}"'))
    assert "it is 13/17, not 16/17, which is the figure under cut critlab" in finding["message"]


def test_a_thousand_is_not_taken_for_a_decimal_comma(document, findings):
    [finding] = findings(document("38.9%<!-- claim cold rate -->, modelled 2,571<!-- claim cold modelled.attempts -->"))
    assert finding["claim"] == "cold modelled.attempts"


@pytest.mark.parametrize(
    ("shown", "value", "edge", "honest"),
    [("100", 99.8, 100, False), ("0.05", 0.054, 0.05, False), ("0", 0.3, 1, False), ("13", 12.5, 100, True)],
)
def test_rounding_may_not_reach_an_edge_that_the_value_does_not(shown, value, edge, honest):
    assert numbers.is_honest(numbers.readings(shown, ".")[0].value, value, [edge]) is honest


@settings(derandomize=True, deadline=None)
@given(st.floats(1e-6, 1e9), st.integers(0, 4), st.sampled_from([".,", ",.", ", "]))
def test_what_is_written_reads_back_as_honest(value, decimals, marks):
    text = numbers.write(numbers.rounded(value, decimals), *marks)
    assert re.fullmatch(numbers.NUMBER, text)
    assert numbers.is_honest(numbers.readings(text, marks[0])[0].value, value)


TABLE = """\
<!-- claim table columns="passed+rate, -, difference" -->
| arm | passed | note | points |
|---|---|---|---|
| `cold` | {} | 3 words | {} |
| **lore** | {} | x | {} |"""


def test_a_table_is_checked_cell_by_cell_and_filled_in(cli, document, findings):
    path = document(TABLE.format("7/19 (39%)", "–", "? (?)", ""))
    assert [(each["line"], each["right"]) for each in findings(path)] == [
        (6, "7/18"),
        (7, "16/17"),
        (7, "94.1%"),
        (7, "+55.6"),
    ]
    assert cli("claims", path, "--fix").exit_code == 0
    assert body_of(path) == TABLE.format("7/18 (39%)", "–", "16/17 (94.1%)", "+55.6")


def test_a_table_may_have_cuts_down_and_arms_across(document, findings):
    table = '<!-- claim table passed rows="cut=*" -->\n| cut | cold | lore |\n|-|-|-|\n| strict | 7/18 | 16/17 |'
    assert [(each["fault"], each["right"]) for each in findings(document(table))] == [("cut", "13/17")]


def test_swapped_labels_in_a_table_fail(document, findings):
    table = (
        '<!-- claim table rows="cold, lore" columns=passed -->\n| arm | n |\n|-|-|\n| lore | 7/18 |\n| cold | 16/17 |'
    )
    assert [each["fault"] for each in findings(document(table))] == ["arm", "arm"]


def test_a_spanish_document_is_filled_in_in_spanish(cli, document):
    path = document("?<!-- claim cold rate -->, ?<!-- claim interval -->: ?<!-- claim conclusion -->", "LEEME.es.md")
    assert cli("claims", path, "--fix").exit_code == 0
    assert re.sub("<!--.*?-->", "", body_of(path)) == "38,9%, +13,2 a +97,9: ayuda"


def test_marks_change_nothing_that_is_rendered(document, findings):
    path = document("**38.9%**<!-- claim cold rate --> of *all*.\n\n" + TABLE.format("7/18 (39%)", "–", "16 (94%)", 56))
    marked = path.read_text(encoding="utf-8")

    def rendered(text):
        return re.sub("<!--.*?-->\n?", "", pyromark.html(text, options=pyromark.Options.ENABLE_TABLES))

    assert findings(path) == []
    assert rendered(marked) == rendered(re.sub("<!--.*?-->", "", marked))
    assert "<strong>38.9%</strong>" in rendered(marked) and "<table>" in rendered(marked)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("It passed 7/18.", "has no claims"),
        ("```\n1/2<!-- claim cold passed -->\n```\n\n    3<!-- claim x -->\n\n`4<!-- claim y -->`", "has no claims"),
        ("It passed 7/18\n<!-- claim cold passed --> of *all*.", "line 4: a line that starts with a comment"),
        ("<!-- claims cut=strict --> Some *text*.", "line 3: text after this comment"),
        ("7/18<!-- claim cold passed", "line 3: this mark is not a whole comment"),
        ("7/18<!— claim cold passed —>", "line 3: this mark is not a whole comment"),
        ("7/18<!-- cliam cold passed -->", "write `claim`"),
        ("7/18<!-- claims cold passed -->", "`claim` marks a figure"),
        ("7/18<!-- claim -->", "names no quantity"),
        ("7/18<!-- claim cold pased -->", "did you mean 'passed'"),
        ("7/18<!-- claim passed -->", "name one of cold, lore"),
        ("7/18<!-- claim warm passed -->", "line 3: the run has no arm 'warm'"),
        ("7/18<!-- claim cold passed cut=old -->", "has no cut 'old'"),
        ("7/18<!-- claim cold passed cat=old -->", "not a setting"),
        ('7/18<!-- claim "cold passed -->', "never closed"),
        ("7/18<!-- claim cold passed run=nowhere -->", "There is no run in"),
        ("3<!-- claim difference task=t1 -->", "can't be narrowed"),
        ("7/18 was what we saw<!-- claim cold passed -->", "holds no figure such as 7/18"),
        ("7/18<!-- claim cold rate -->", "holds no figure such as 38.9%"),
        ("No ayuda<!-- claim conclusion -->", "holds no figure"),
        ("<!-- claim table columns=passed -->\nText.", "no table follows"),
        (
            "<!-- claim table columns=passed -->\n| a | b | c |\n|-|-|-|\n| cold | 1 | 2 |",
            "lists 1, and the table has 2",
        ),
        (
            "<!-- claim table columns=rate -->\n| a | b |\n|-|-|\n| cold | 9 (39%) |",
            "a figure that the mark doesn't name",
        ),
        ("<!-- claim table columns=- -->\n| a | b |\n|-|-|\n| cold | 9 |", "covers no cell"),
    ],
)
def test_nothing_unchecked_passes_in_silence(cli, document, body, message):
    result = cli("claims", document(body))
    assert result.exit_code == 2 and message in result.stderr


def test_a_bad_document_stops_the_fixing_of_all(cli, document):
    good = document("8/18<!-- claim cold passed -->")
    assert cli("claims", good, document("Nothing.", "other.md"), "--fix").exit_code == 2
    assert body_of(good).startswith("8/18")


def test_two_documents_are_held_to_one_run(document, findings, run, tmp_path):
    other = published.drafted(tmp_path / "other")
    first = document("1 task<!-- claim tasks -->", "first.md", f'run="{other.path}"')
    second = document("6 tareas<!-- claim tasks -->", "second.md")
    assert findings(first, second) == []
    assert [each["file"] for each in findings(first, second, "--run", run.path)] == [str(first)]


def test_an_export_is_found_beside_the_document_and_graded_again(cli, document, findings, run, tmp_path):
    export_run(run, tmp_path / "recorded")
    path = document("7/18<!-- claim cold passed -->", source="run=recorded cut=critlab")
    assert findings(path) == []

    transcript = tmp_path / "recorded" / "attempts" / "t1__cold__t1.json"
    data = json.loads(transcript.read_text(encoding="utf-8"))
    data["verdicts"]["critlab"] |= {"outcome": "pass", "reason": None, "score": 1}
    transcript.write_text(json.dumps(data), encoding="utf-8")
    result = cli("claims", path, "--fix")
    assert result.exit_code == 1
    assert "t1, cold, trial 1 is stored as pass, and its judge gives fail" in result.stdout
    assert body_of(path).startswith("7/18")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_fix_keeps_the_encoding_and_the_line_ends(cli, run, tmp_path, encoding):
    text = f'<!-- claims run="{run.path}" -->\r\n\r\nAñadió “{{}}/18<!-- claim cold passed -->”.\r\n'
    path = tmp_path / "saved.md"
    path.write_bytes(text.format(9).encode(encoding))
    assert cli("claims", path, "--fix").exit_code == 0
    assert path.read_bytes() == text.format(7).encode(encoding)


def test_reflection_figures(cli, document, tmp_path):
    published.drafted(tmp_path / "drafted")
    columns = "drafts, first_drafts, score round=1, score, failing_approved"
    head = f'<!-- claim table columns="{columns}" -->\n|a|b|c|d|e|f|\n|-|-|-|-|-|-|\n'
    path = document(head + "|naive|?|?|?|?|?|\n|revised|?|?|?|?|?|", source="run=drafted")
    assert cli("claims", path, "--fix").exit_code == 0
    assert body_of(path) == head + "|naive|1.00|0/1|0.0%|0.0%|1/1|\n|revised|2.00|0/1|0.0%|100.0%|0/1|"


def test_density_figures_are_those_of_the_report(cli, document, findings):
    recorded = ROOT / "examples" / "density_frontier" / "recorded"
    configurations = json.loads(cli("report", recorded, "--json").stdout)["density"]["configurations"]
    name, result = next(item for item in configurations.items() if item[1]["gate"] != "control")
    body = (
        f"{result['needles']['correct']}<!-- claim correct -->, {result['gate']}<!-- claim decision -->, "
        f"{result['silent_wrong_bound']:.1%}<!-- claim silent_wrong_bound -->; "
        f"a measured {result['cost']['saving']:.0%}<!-- claim saving -->"
    )
    [finding] = findings(document(body, source=f'run="{recorded}" arm={name}'))
    assert finding["fault"] == "kind"


def test_the_command_lists_every_quantity(cli):
    listed = cli("claims", "--quantities").stdout
    assert [name for name in QUANTITIES | AGREEMENTS if name not in listed] == []


@pytest.fixture
def opinions(tmp_path):
    said = [("pass", "pass")] * 3 + [("fail", "pass"), ("fail", "fail"), ("fail", "fail"), ("fail", "n/a")]
    rows = ({"text": f"text {n}", "label": label, "verdict": verdict} for n, (label, verdict) in enumerate(said))
    (tmp_path / "opinions.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return "calibration=opinions.jsonl"


def test_a_calibrations_figures_are_filled_in_and_checked(cli, document, findings, opinions):
    marks = ("judged", "false_approvals", "false_approvals.interval", "false_rejections", "kappa")
    path = document("; ".join(f"?<!-- claim {mark} -->" for mark in marks), source=opinions)
    assert cli("claims", path, "--fix").exit_code == 0
    assert re.sub("<!--.*?-->", "", body_of(path)) == "6/7; 1/3; 0.8% to 90.6%; 0/3; 0.67"
    path.write_text(path.read_text().replace("1/3", "0/3"))
    assert [(each["claim"], each["right"]) for each in findings(path)] == [("false_approvals", "1/3")]


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        ("kappa", "needs calibration=FILE"),
        ("kappa calibration=gone.jsonl", "gone.jsonl"),
        ("rate+kappa calibration=opinions.jsonl", "its own mark"),
    ],
)
def test_a_claim_that_no_calibration_can_answer_is_refused(cli, document, opinions, mark, message):
    result = cli("claims", document(f"It is 0.5<!-- claim {mark} -->."))
    assert (result.exit_code, message in result.stderr) == (2, True)
