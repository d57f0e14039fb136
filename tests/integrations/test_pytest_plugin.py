import subprocess
import sys

import pytest

from critlab import ExactRead, UngradedError
from critlab.integrations.pytest import assert_meets

pytest_plugins = ["pytester"]

SOUND = "must: 'yes'\nexamples: {good: ['yes'], bad: ['no']}\n"
UNSOUND = "must: 'yes'\nexamples: {good: ['sure'], bad: ['no']}\n"


def message(output, rubric):
    with pytest.raises(AssertionError) as caught:
        assert_meets(output, rubric)
    return str(caught.value)


def test_a_pass_returns_its_verdict(rubric):
    assert assert_meets("yes", rubric) == rubric.grade("yes")


def test_a_failure_shows_the_failed_checks_and_the_offending_lines(rubric):
    assert message("yes\r\nof course!! really\r\nbye", rubric).splitlines() == [
        "The answer fails assent: calm",
        "✗ calm: Don't shout. (line 2: '!!')",
        "     2 | of course!! really",
    ]


def test_a_failure_by_absence_shows_how_the_answer_starts(rubric):
    text = message("no\n" * 50, rubric)
    assert "50 lines in all" in text
    assert text.count("| no") == 8


def test_a_long_line_is_shown_around_the_evidence_and_escapes_stay_text(rubric):
    text = message("yes " * 1000 + "\x1b[2J here!", rubric)
    assert "\\x1b[2J here!" in text
    assert len(text) < 400


def test_any_judge_will_do():
    assert "exact" in message("a5f9", ExactRead("a3f9"))


def test_an_na_is_no_assertion_error(rubric):
    with pytest.raises(UngradedError):
        assert_meets("", rubric)


def test_an_na_is_counted_apart_and_keeps_the_session_red(pytester):
    pytester.makepyfile("from critlab.integrations.pytest import *\ndef test(): assert_meets('', 'briefing')")
    result = pytester.runpytest()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*could not be graded (empty)*"])
    assert result.ret == 1


@pytest.fixture
def project(pytester):
    pytester.makepyfile(**{"tests/test_own": "def test(): pass"})
    pytester.makefile(".yaml", **{"graders/sound": SOUND, "graders/unsound": UNSOUND, "other/config": "a: 1"})
    return pytester


def test_rubric_files_are_left_alone_unless_asked_for(project):
    project.runpytest().assert_outcomes(passed=1)


def test_rubric_files_are_collected_beside_the_usual_tests(project):
    result = project.runpytest("--critlab-rubrics=graders")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["FAILED graders/unsound.yaml::selftest*"])


def test_the_configuration_adds_rubrics_unless_tests_are_named(project):
    project.makeini("[pytest]\ntestpaths = tests\ncritlab_rubrics = graders/sound.yaml")
    project.runpytest().assert_outcomes(passed=2)
    project.runpytest("tests").assert_outcomes(passed=1)


def test_the_audit_is_a_test_of_its_own(project):
    project.makefile(".yaml", holed="must_not: 'x'\nexamples: {good: ['fine'], bad: ['x']}")
    result = project.runpytest("--critlab-rubrics=holed.yaml", "--critlab-audit")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*refusal_passes*"])


def test_a_broken_rubric_file_fails_with_its_message_alone(project):
    result = project.runpytest("--critlab-rubrics=other")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*config.yaml, line 1*"])
    assert "Traceback" not in result.stdout.str()


def test_a_path_with_no_rubric_is_a_usage_error(project):
    assert project.runpytest("--critlab-rubrics=grader").ret == pytest.ExitCode.USAGE_ERROR


def test_installed_but_unused_it_imports_nothing_beyond_pytest():
    code = "import sys, pytest; a = {*sys.modules}; import critlab.integrations.pytest; print(*{*sys.modules} - a)"
    added = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert sorted(added) == ["critlab", "critlab.errors", "critlab.integrations", "critlab.integrations.pytest"]
