"""With a margin, a configuration is judged on the share of facts that it loses, and never on one word."""

import pytest

from critlab import Answer, Arm, InputError
from critlab.density import Configuration, PageStyle, Study, results
from critlab.density.readers.parcel import Parcel
from support.density import report_of

CONFIGURATIONS = [Configuration("text", "gpt-5.5", None), Configuration("pages", "gpt-5.5", PageStyle(layout="packed"))]


class Misses:
    """Gives `answer` for the first `count` facts, and reads everything else right."""

    def __init__(self, configuration, study, count, answer):
        questions = [question for corpus in study.corpora for question in corpus.questions]
        facts = [question.id for question in questions if not question.distractors]
        self.answers = {each.id: Answer(each.expected) for each in questions} | dict.fromkeys(facts[:count], answer)
        self.configuration = configuration

    def describe(self):
        return {**self.configuration.describe(), "reader": "hosted"}

    async def answer(self, request):
        return Parcel.of(request, self.configuration, None).recorded_in(self.answers[request.task_id], request)


def run_of(folder, missed, *, by_control=0, answer=Answer("ILEGIVEL"), margin=0.1):  # noqa: B008
    study = Study(CONFIGURATIONS, sections=3, facts=36, trials=3, margin=margin)
    counts = {"text": by_control, "pages": missed}
    return study.experiment([Arm(c.id, Misses(c, study, counts[c.id], answer)) for c in CONFIGURATIONS]).run_sync(
        folder
    )


@pytest.mark.parametrize(
    ("missed", "status"), [(0, "accepted"), (4, "accepted"), (5, "undecided"), (16, "undecided"), (17, "rejected")]
)
def test_many_words_lie_between_accepted_and_rejected(missed, status, tmp_path):
    decision = results(run_of(tmp_path, missed))[1].decision
    assert decision.status == status
    assert f"it read {108 - missed} of 108 facts, against 108 from plain text (" in decision.reason


def test_facts_that_the_control_missed_too_are_no_loss(tmp_path):
    assert results(run_of(tmp_path, 30, by_control=30))[1].decision.status == "accepted"


def test_cut_off_answers_are_no_proof_of_a_loss(tmp_path):
    assert (
        results(run_of(tmp_path, 50, answer=Answer("Let me", finish_reason="length")))[1].decision.status == "undecided"
    )


def test_a_run_is_judged_by_the_margin_that_it_was_last_given(tmp_path, cli):
    run_of(tmp_path, 1)
    pages = report_of(cli("density", "--from-run", tmp_path, "--json"))["configurations"]["pages"]
    assert (pages["gate"], pages["gist_change"]["margin"]) == ("accepted", 0.1)
    assert results(run_of(tmp_path, 1, margin=None))[1].decision.status == "rejected"


@pytest.mark.parametrize(("margin", "said"), [(0.1, "needs 35 facts"), (0, "margin of 0"), (10, "such as 0.03")])
def test_a_margin_that_no_reader_could_meet_is_refused_before_anything_is_asked(margin, said):
    with pytest.raises(InputError, match=said):
        Study(CONFIGURATIONS, margin=margin)
