import hashlib
import re

import pytest
from hypothesis import given, settings, strategies as st

from critlab import ExactRead, InputError
from critlab.density import build_corpus
from critlab.density.corpus import Mulberry32


@pytest.mark.parametrize(
    ("seed", "outputs"),
    [(1, [2693262067, 11749833, 2265367787]), (20260705, [853315488, 3773855950, 1971487319])],
)
def test_the_generator_is_mulberry32(seed, outputs):
    random = Mulberry32(seed)
    assert [random.next() for _ in outputs] == outputs


def test_a_seed_always_gives_the_same_text():
    assert hashlib.sha256(build_corpus().text.encode()).hexdigest()[:16] == "b6e66beb60e15f16"
    assert build_corpus(1).text != build_corpus(2).text


def test_needles_come_in_three_classes_in_turn_and_three_facts_follow():
    questions = build_corpus(5, 6).questions
    shapes = [r"[0-9a-f]{12}", r"[a-z]+[A-Z][a-z]+[A-Z][a-z]+", r"\d{6}[0-9a-f]{4}"] * 2
    assert all(re.fullmatch(shape, each.expected) for shape, each in zip(shapes, questions, strict=False))
    assert [each.data["kind"] for each in questions] == ["verbatim"] * 6 + ["gist"] * 3


@pytest.mark.parametrize("sections", [1, 9, 300])
def test_each_needle_is_there_once_with_an_unlabelled_near_miss(sections):
    corpus = build_corpus(3, sections)
    for question in corpus.questions:
        assert corpus.text.count(question.data["cue"]) == 1
        assert f"{question.data['cue']} {question.expected}" in corpus.text
        for near_miss in question.distractors:
            assert f"stale ref {near_miss};" in corpus.text.splitlines()
            assert sum(a != b for a, b in zip(near_miss, question.expected, strict=True)) == 1
            assert ExactRead(question.expected, [near_miss]).grade(near_miss).flags == ("distractor", "predicted")


def test_a_question_never_holds_its_answer():
    for question in build_corpus(sections=30).questions:
        assert question.expected not in f"{question.prompt} {question.data}"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("añ \n\t", min_size=1, max_size=200).filter(str.strip), st.integers(1, 5))
def test_planting_keeps_every_word_of_the_users_text(text, sections):
    lines = build_corpus(1, sections, text=text).text.split("\n")
    theirs = [line for line in lines if not line.startswith(("RECORD-", "stale ref", "Note: "))]
    assert len(lines) - len(theirs) == 2 * sections + 3
    assert "\n".join(theirs).split() == text.split()


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_texts_line_ends_do_not_change_its_corpus(line_end):
    assert build_corpus(text=f"a line{line_end}" * 50) == build_corpus(text="a line\n" * 50)


@pytest.mark.parametrize("unit", ["word ", "字字字"])
def test_needles_are_spread_over_a_text_of_one_line(unit):
    text = build_corpus(1, 4, text=unit * 2000).text
    assert text.index("RECORD-01") < len(text) / 2 < text.index("RECORD-04")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"sections": 0}, "from 1 to"), ({"text": " \n"}, "empty"), ({"text": "see record-02: x"}, "two answers")],
)
def test_a_corpus_that_cannot_be_asked_about_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        build_corpus(**arguments)


def test_six_texts_in_a_row_never_ask_for_one_name_twice():
    corpora = [build_corpus(seed, 1, facts=36) for seed in range(41, 47)]
    names = [question for corpus in corpora for question in corpus.questions[4:]]
    assert len({question.expected for question in names}) == len(names) == 6 * 33
    for corpus in corpora:
        assert all(corpus.text.count(f"{each.data['cue']} {each.expected}") == 1 for each in corpus.questions)


@pytest.mark.parametrize("facts", [2, 52])
def test_a_number_of_facts_that_cannot_be_planted_is_refused(facts):
    with pytest.raises(InputError, match=f"from 3 to 51 facts, not {facts}"):
        build_corpus(facts=facts)
