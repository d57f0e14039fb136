import pytest

from critlab import Check, Rubric
from critlab.files.documents import Document
from critlab.files.shipped import shipped


@pytest.fixture(params=["en", "es"])
def task(request):
    return Document.read(shipped("examples") / "reflection_lab" / f"{request.param}.yaml").data


def test_it_has_seven_checks_and_is_clean_under_the_audit(task):
    rubric = Rubric.load(task["rubric"])
    assert len(rubric.checks) == 7
    assert (rubric.audit().findings, rubric.audit().waived) == ((), ())


def test_the_pasted_dossier_scores_six_of_seven(task):
    verdict = Rubric.load(task["rubric"]).grade(task["dossier"])
    assert [check.id for check in verdict.failed_checks] == ["risk-line"]


def test_the_audit_finds_that_and_the_not_copied_check_closes_it(task):
    rubric, prompt = Rubric.load(task["rubric"]), task["prompt"].format(dossier=task["dossier"])
    (finding,) = [finding for finding in rubric.audit(prompt).findings if finding.kind == "echo_nearly_passes"]
    assert "6 of 7" in finding.message
    guarded = rubric.with_checks(Check("own-words", not_copied_from=task["dossier"]))
    assert [finding.kind for finding in guarded.audit(prompt).findings] == ["unpinned_check"]


@pytest.mark.parametrize(
    "text",
    ["Mirror Master", "Break Mirror Master.", "Remove the mirror dimension.", "Eliminen al Maestro de los Espejos."],
)
def test_his_name_is_no_countermeasure(task, text):
    assert "countermeasure" in [check.id for check in Rubric.load(task["rubric"]).grade(text).failed_checks]
