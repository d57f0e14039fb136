from xml.etree import ElementTree

import pytest

from critlab import Answer, Arm, Check, Experiment, InputError, Rubric, Task, Usage, Verdict
from support.experiments import SAYS_YES, Counted, experiment


class Scored:
    def grade(self, text):
        return Verdict("pass", score=float(text))


def number(request):
    return int(request.task_id[1:])


def priced(text, factor):
    def reply(request):
        size = factor * number(request) * (1 + 0.01 * (number(request) * factor % 3))
        return Answer(text, cost=size / 100, seconds=size, usage=Usage(round(80 * size), round(20 * size)))

    return Counted(reply)


def test_scores_that_differ_are_told_though_every_answer_passes(tmp_path, cli):
    run = experiment(1, 30, Scored(), old=Counted("0.6"), new=Counted("0.9")).run_sync(tmp_path)
    score = run.compare("new", metric="score")
    assert (score.conclusion, score.difference) == ("helps", pytest.approx(0.3))
    assert 0 < score.interval[0] < 0.3 < score.interval[1]
    assert "new scores higher than old: 0.90 against 0.60" in cli("report", tmp_path).stdout.split("Arms")[0]


def test_a_score_is_not_won_by_crashing_where_it_would_be_low(tmp_path):
    def score(request):
        return "0.9" if request.trial == 1 else "0.1"

    crashing = Counted(lambda request: score(request) if request.trial == 1 else "")
    found = (
        experiment(3, 10, Scored(), old=Counted(score), new=crashing).run_sync(tmp_path).compare("new", metric="score")
    )
    assert (found.difference > 0.5, found.unknown, found.conclusion) == (True, 20, "inconclusive")


def test_a_conclusion_says_what_a_gain_costs(tmp_path, cli, report):
    run = experiment(2, 10, old=priced("no", 1), new=priced("yes", 2)).run_sync(tmp_path)
    for metric in ("cost", "tokens", "seconds"):
        found = run.compare("new", metric=metric)
        assert (found.conclusion, found.ratio, found.typical_ratio) == ("hurts", *[pytest.approx(2, abs=0.02)] * 2)
        assert found.ratio_interval[0] < 2 < found.ratio_interval[1]
        assert report(tmp_path)["metrics"][metric][0]["sentence"] == found.sentence
    assert run.compare("old", baseline="new", metric="cost").conclusion == "helps"
    conclusion = cli("report", tmp_path).stdout.split("Arms")[0]
    assert "What that gain costs per attempt of new: cost +10" in conclusion and "for each extra pass" in conclusion
    assert (
        "## Conclusion\n\n**new costs more than old" in cli("report", tmp_path, "--metric", "cost", "--markdown").stdout
    )


def test_time_lost_to_a_cut_off_answer_counts_and_a_quick_error_does_not(tmp_path):
    replies = [Answer("yes", seconds=1), Answer("ye", finish_reason="length", seconds=9), Answer(error="x", seconds=0)]
    new = Counted(lambda request: replies[request.trial - 1])
    run = experiment(3, 2, old=Counted(replies[0]), new=new).run_sync(tmp_path)
    assert (run.compare("new", metric="seconds").arm_mean, run.compare("new", metric="seconds").unknown) == (5, 2)
    assert run.compare("new", metric="cost").difference is None
    with pytest.raises(InputError, match="they are score, cost"):
        run.compare("new", metric="latency")


def by_language(tmp_path, broken, languages=("de", "en", "es")):
    """The new arm breaks the first so many tasks of the first language, and mends as many of the second."""
    tasks = [Task(f"t{n}", "?", SAYS_YES, tags={"language": languages[n // 10]}) for n in range(10 * len(languages))]
    old = Counted(lambda request: "no" if 10 <= number(request) < 10 + broken else "yes")
    new = Counted(lambda request: "no" if number(request) < broken else "yes")
    return Experiment([*tasks, Task("t999", "?", SAYS_YES)], [Arm("old", old), Arm("new", new)], 1).run_sync(tmp_path)


def test_a_slice_shows_the_loss_that_the_whole_hides(tmp_path, report, cli):
    run = by_language(tmp_path, 9)
    slices = run.compare("new", by="language")
    assert run.compare("new").difference == 0
    assert {value: each.conclusion for value, each in slices.items()} == {
        "de": "hurts",
        "en": "helps",
        "es": "inconclusive",
        "(none)": "inconclusive",
    }
    assert "new hurts where language is de: from 100% to 10%" in report(tmp_path)["warnings"][0]
    [german, *_] = report(tmp_path, "--by", "language")["slices"]
    assert (german["arms"]["new"]["passed"], german["comparisons"][0]["p_adjusted"]) == (1, slices["de"].p_adjusted)
    assert (
        "| de | new | 10 | 10/10, 100% | 1/10, 10% |"
        in cli("report", tmp_path, "--by", "language", "--markdown").stdout
    )
    assert run.compare("new", by="language", metric="score")["de"].difference == pytest.approx(-0.9)


def test_more_slices_raise_the_bar(tmp_path, report):
    german = by_language(tmp_path, 7).compare("new", by="language")["de"]
    assert german.p_these_tasks < 0.05 and german.p_adjusted == pytest.approx(4 * german.p_these_tasks)
    assert (german.conclusion, report(tmp_path)["warnings"]) == ("inconclusive", [])


def test_an_unknown_tag_is_answered_with_the_known_ones(tmp_path, cli):
    by_language(tmp_path, 1)
    result = cli("report", tmp_path, "--by", "lang")
    assert (result.exit_code, result.stdout) == (2, "") and "The tags are language" in result.stderr


def test_each_check_is_a_slice_in_which_an_ungraded_answer_is_na(tmp_path):
    rubric = Rubric([Check("greets", must="hello"), Check("signs", must="bye")])
    new = Counted(lambda request: "" if (request.task_id, request.trial) == ("t1", 1) else "bye")
    run = experiment(2, 8, rubric, old=Counted("hello"), new=new).run_sync(tmp_path)
    checks = run.compare("new", by="check")
    assert [(name, each.conclusion, each.na) for name, each in checks.items()] == [
        ("greets", "hurts", 1),
        ("signs", "helps", 1),
    ]
    with pytest.raises(InputError, match="has no cost"):
        run.compare("new", by="check", metric="cost")


def test_junit_has_a_case_for_each_task_and_keeps_any_text_as_text(tmp_path, cli):
    replies = {"<a>\x1b\ufffe": "yes", "b": "no\x00", "c": ""}
    tasks = [Task(name, "?", Rubric(must_not="no.")) for name in replies]
    Experiment(tasks, [Arm("x&y", Counted(lambda request: replies[request.task_id]))]).run_sync(tmp_path / "run")
    assert cli("report", tmp_path / "run", "--junit", tmp_path / "out.xml", "--fail-under", "0.9").exit_code == 1
    root = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert [(case.get("classname"), case.get("name"), case[0].tag) for case in root.iter("testcase")] == [
        ("x&y", "<a>\\x1b\ufffd", "system-out"),
        ("x&y", "b", "failure"),
        ("x&y", "c", "error"),
        ("(the run)", "--fail-under", "failure"),
    ]
    assert [root.get(count) for count in ("tests", "failures", "errors")] == ["4", "2", "1"]
    assert cli("report", tmp_path / "run", "--junit", tmp_path / "run/run.sqlite").exit_code == 2
