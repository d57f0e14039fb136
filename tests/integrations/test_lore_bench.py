"""The figures of lore-plugin's published benchmark, recomputed from its raw answers."""

import json
import shutil

import pytest

from critlab import Run
from support.providers import ANTHROPIC_MODEL, serving


@pytest.fixture
def bench(reference_data):
    return reference_data / "lore-bench"


@pytest.fixture
def imported(cli, bench, tmp_path):
    def run(source):
        out = tmp_path / f"run-{len(list(tmp_path.glob('run-*')))}"
        result = cli("import", bench / source, "--out", out)
        assert result.exit_code == 0, result.stderr
        return out

    return run


@pytest.fixture
def web_copy(bench, tmp_path):
    return shutil.copytree(bench / "web", tmp_path / "web", copy_function=shutil.copyfile)


def passes(report):
    return [(arm["passed"], arm["graded"]) for arm in report["arms"].values()]


def test_our_cut_gives_all_72_recorded_verdicts(imported):
    run = Run.open(imported("web"))
    assert [cut.name for cut in run.cuts] == ["recorded", "critlab"]
    assert sum(not attempt.repair for attempt in run.attempts()) == 72
    assert run.flips("recorded", "critlab") == []


def test_the_web_suites_figures(imported, report):
    found = report(imported("web"))
    cold, lore = found["arms"].values()
    assert passes(found) == [(25, 36), (33, 36)]
    assert [round(arm["mean"]["seconds"], 2) for arm in (cold, lore)] == [42.83, 52.35]
    modelled = [arm["modelled"] for arm in (cold, lore)]
    assert [(round(m["attempts"], 2), round(m["seconds"], 2), round(m["output_tokens"])) for m in modelled] == [
        (1.44, 61.68, 2077),
        (1.09, 57.11, 2050),
    ]
    audit = found["mechanism"]["arms"]
    assert (audit["cold"]["opened"], audit["lore"]["opened"], audit["lore"]["failed_despite_reading"]) == (0, 32, 1)
    assert (lore["lucky_passes"], found["mechanism"]["repairs"]["cold"]["reached_for_guidance"]) == (2, 11)


def test_the_web_suites_two_answers(imported, report):
    (c,) = report(imported("web"))["comparisons"]
    assert [round(value, 3) for value in (c["difference"], *c["interval"])] == [0.222, -0.038, 0.483]
    assert (round(c["p_these_tasks"], 3), round(c["p_like_these"], 3)) == (0.005, 0.087)
    assert (c["improved"], c["same"], c["worse"], c["ceiling"]) == (3, 9, 0, 8)
    assert (c["conclusion"], c["generalises"]) == ("helps", False)


def regraded(cli, run, suite, edit):
    data = json.loads((suite / "tasks.json").read_text(encoding="utf-8"))
    edit(data, {task["id"]: task for task in data["tasks"]})
    (suite / "tasks.json").write_text(json.dumps(data))
    result = cli("regrade", run, "--suite", suite, "--name", "other", "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_the_patterns_before_the_audit_flip_16_verdicts(cli, imported, web_copy):
    def narrow(data, tasks):
        tasks["animation-progress-scalex"]["compliance"][1] = "transformOrigin"
        tasks["scroll-body-unlock"]["compliance"] = [r"""overflow\s*=\s*['"]\s*['"]"""]
        tasks["stack-viewport-height"]["compliance"] = ["100[sd]vh"]
        for task in tasks.values():
            del task["selftest"]  # Its examples were written for the wider patterns.

    found = regraded(cli, imported("web"), web_copy, narrow)
    assert (passes(found), len(found["flips"])) == ([(17, 36), (25, 36)], 16)


def test_grading_prose_too_costs_the_cold_arm_two_passes(cli, imported, web_copy):
    found = regraded(cli, imported("web"), web_copy, lambda data, tasks: data.update(_grade_scope="full"))
    assert passes(found) == [(23, 36), (33, 36)]


def test_the_other_two_suites(imported, report):
    assert passes(report(imported("writing"))) == [(4, 12), (12, 12)]
    assert passes(report(imported("upgrade"))) == [(1, 4), (4, 4)]


def test_the_three_suites_together_with_one_repair(imported, report):
    both = [imported("web"), imported("writing")]
    found = report(*both, imported("upgrade/results-v1.2.1"), "--cut", "recorded")
    cold, lore = (arm["observed"] for arm in found["arms"].values())
    assert passes(found) == [(29, 52), (48, 52)]
    assert [(arm["goals"], arm["attempts"]) for arm in (cold, lore)] == [(39, 75), (52, 56)]
    keys = ("attempts", "seconds", "output_tokens", "input_tokens")
    assert [round(100 * (lore[key] / cold[key] - 1), 1) for key in keys] == [-25.3, -15.2, -6.8, 1.3]
    later = report(*both, imported("upgrade"), "--cut", "recorded")
    assert [arm["observed"]["goals"] for arm in later["arms"].values()] == [42, 52]


def test_errors_on_the_cold_arms_hardest_tasks_leave_the_result_open(imported, report, web_copy):
    for task in ("animation-fouc", "routing-gsap-ssr", "routing-scroll-behavior-attr"):
        for path in web_copy.glob(f"results/codex/raw/{task}__cold__*"):
            path.write_text(json.dumps(json.loads(path.read_text(encoding="utf-8")) | {"error": True, "text": ""}))
    run = imported(web_copy)
    for cut in ("recorded", "critlab"):
        (c,) = report(run, "--cut", cut)["comparisons"]
        assert (c["difference"], c["tasks"], c["conclusion"]) == (0, 9, "inconclusive")
        assert "−2.8 to +22.2" in c["sentence"]


def test_their_suite_runs_as_it_is(cli, bench, tmp_path, monkeypatch):
    with serving(lambda _: "Use `next/font`.", monkeypatch) as mock:
        arguments = ("--model", ANTHROPIC_MODEL, "--task", "identity-font", "-n", 1, "--out", tmp_path, "--json")
        result = cli("run", bench / "web", *arguments)
    assert passes(json.loads(result.stdout)) == [(1, 1), (1, 1)]
    assert "adds lore/animation.md" in result.stderr
    assert sorted("lore/index.md" in json.dumps(request.body) for request in mock.received) == [False, True]
