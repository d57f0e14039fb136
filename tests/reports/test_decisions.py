"""Rounds, slices, other outcomes, labels and the gate, in a page and in claims."""

import html
import re

import pytest

from critlab import Answer, Arm, Experiment, Settled, Task, compare
from support.experiments import SAYS_YES, Counted

TASKS = [Task(f"t{n}", f"{n}?", SAYS_YES, tags={"kind": "<b>hard" if n < 5 else "easy"}) for n in range(20)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decisions")
    old = Counted(lambda request: Answer("no" if int(request.task_id[1:]) < 5 else "yes", cost=0.01))
    new = Counted(Answer("yes", cost=0.015))
    Experiment(TASKS, [Arm("old", old), Arm("new", new)], 10).run_sync(folder / "run", until=Settled())
    Experiment(TASKS, [Arm("new", old)], 2).run_sync(folder / "later")
    labels = "".join(f"t{n},{arm},1,{n >= (5 if arm == 'old' else 2)}\n" for n in range(20) for arm in ("old", "new"))
    (folder / "labels.csv").write_text(f"task,arm,trial,label\n{labels}")
    return folder


def described(path):
    return " ".join(map(html.unescape, re.findall('<svg[^>]* aria-label="([^"]*)"', path.read_text(encoding="utf-8"))))


def test_the_page_plots_the_rounds_and_the_slices(folder, cli, tmp_path):
    cli(
        "report",
        folder / "run",
        "--by",
        "kind",
        "--labels",
        folder / "labels.csv",
        "--html",
        page := tmp_path / "p.html",
    )
    assert re.search(r"round 1, new \S+ to \S+; round 2, new \+", described(page))
    assert "<b>hard: +100.0, helps" in described(page) and "<b>hard" not in page.read_text(encoding="utf-8")
    assert "Corrected by 20 labels, new passes 90.0%" in page.read_text(encoding="utf-8")


def test_a_comparison_of_two_runs_has_a_page(folder, cli, tmp_path):
    cli("compare", folder / "run", folder / "later", "--margin", "0.03", "--html", page := tmp_path / "p.html")
    assert "new: −25.0, worse" in described(page)
    assert compare(folder / "run", folder / "later", margin=0.03).sentence in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("claim", "right", "wrong"),
    [
        ("looks", "2", "10"),
        ("settled", "helps", "within the margin"),
        ("settled round=1", "not settled", "helps"),
        ("p_looks", "< 0.01", "0.26"),
        ("difference slice=kind:easy", "0.0", "+25.0"),
        ("old passed slice=kind:easy", "30/30", "30/40"),
        ("conclusion slice=check:must-1", "helps", "hurts"),
        ("cost.change", "+50%", "+25%"),
        ("cost.typical_interval", "+50% to +50%", "+40% to +60%"),
        ("score.difference", "0.25", "0.52"),
        ("new corrected.rate labels=labels.csv", "90%", "100%"),
        ("new corrected.difference labels=labels.csv", "+15", "+25"),
        ("new agreement labels=labels.csv", "18/20", "20/20"),
        ("gate run=later base=run margin=0.03", "worse", "not worse"),
        ("gate run=later base=run margin=0.9", "not worse", "worse"),
        ("gate.broke run=later base=run", "5 of 20", "4 of 20"),
    ],
)
def test_a_claim_on_any_of_it_is_checked_and_mended(folder, cli, claim, right, wrong):
    def written(figure):
        return f"<!-- claims run=run -->\n\nIt is {figure}<!-- claim {claim} -->.\n"

    (page := folder / "results.md").write_text(written(right), encoding="utf-8")
    result = cli("claims", page)
    assert result.exit_code == 0, result.stdout + result.stderr
    page.write_text(written(wrong), encoding="utf-8")
    assert cli("claims", page).exit_code == 1
    cli("claims", page, "--fix")
    assert cli("claims", page).exit_code == 0


@pytest.mark.parametrize(
    ("claim", "fix"),
    [
        ("new corrected.rate", "labels=FILE"),
        ("gate.difference", "base=FOLDER"),
        ("difference slice=easy", "slice=language:de"),
        ("difference slice=kind:easy round=1", "keep one"),
    ],
)
def test_a_claim_that_lacks_a_setting_says_which(folder, cli, claim, fix):
    (page := folder / "results.md").write_text(f"It is 1<!-- claim {claim} run=run -->.\n")
    assert fix in cli("claims", page).stderr
