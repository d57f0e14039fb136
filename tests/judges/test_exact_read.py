import json
import pickle
from collections import Counter

import pytest

from critlab import ExactRead, InputError

JUDGE = ExactRead("a3f9", distractors=["a5f9", "zzzz"])


@pytest.mark.parametrize("text", ["a3f9", " a3f9\n", '"a3f9".', "`a3f9`", "“a3f9...”", "```text\na3f9\n```"])
def test_wrapping_is_overlooked(text):
    assert JUDGE.grade(text).outcome == "pass"


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("a5f9", ("distractor", "predicted")),
        ("zzzz", ("distractor",)),
        ("43f4", ("predicted",)),
        ("A3F9", ()),
        ("a3f", ()),
        ("It is a3f9", ()),
    ],
)
def test_any_other_read_is_silently_wrong_and_flagged(text, flags):
    verdict = JUDGE.grade(text)
    assert (verdict.outcome, verdict.reason, verdict.flags) == ("fail", "silent_wrong", flags)


def test_feedback_does_not_give_the_answer_away():
    assert "a3f9" not in JUDGE.grade("b000").feedback()


@pytest.mark.parametrize(
    "text", ["ILEGIVEL", "ilegível.", 'The value is "ILEGIVEL"', "I can't make out that line.", "No sé."]
)
def test_a_decline_is_not_a_misread(text):
    assert JUDGE.grade(text).reason == "abstained"


@pytest.mark.parametrize(
    ("text", "reason"), [("", "empty"), ('""', "empty"), ("[EMPTY:refusal]", "empty"), ("[API_ERROR] I can't", "error")]
)
def test_no_answer_is_na(text, reason):
    assert (JUDGE.grade(text).outcome, JUDGE.grade(text).reason) == ("n/a", reason)


def test_the_expected_text_passes_even_if_it_reads_as_a_decline():
    assert ExactRead("unknown").grade("unknown").outcome == "pass"


def test_it_survives_json_and_pickle():
    judge = ExactRead("a3f9", ["a5f9"], sentinels=["SKIP"])
    assert ExactRead.from_dict(json.loads(json.dumps(judge.to_dict()))) == pickle.loads(pickle.dumps(judge)) == judge
    assert judge.grade("skip").reason == "abstained"


@pytest.mark.parametrize("arguments", [("",), (7,), ("a", "bc"), ("a", [None]), ("a", ["a"])])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(InputError):
        ExactRead(*arguments)


@pytest.mark.parametrize(
    ("file", "config", "counts"),
    [
        ("17-36-04", "anthropic-std-5x8-1bit", (30, 0, 0, 0)),
        ("03-55-13", "anthropic-hires-5x8-aa", (2, 21, 4, 3)),
        ("17-36-04", "anthropic-opus-hires-10x16", (26, 0, 4, 0)),
        ("04-43-05", "openai-5.5-strip-5x8-aa", (0, 18, 7, 5)),
        ("06-07-16", "gemini-medium-1148", (0, 1, 15, 14)),
        ("14-54-51", "anthropic-std-5x8-aa", (0, 0, 0, 30)),
    ],
)
def test_recorded_reads_are_rescored_as_published(reference_data, file, config, counts):
    (path,) = (reference_data / "density" / "reads").glob(f"*{file}*")
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    verdicts = [
        ExactRead(r["expected"]).grade(r["answer"]) for r in rows if (r["config"], r["kind"]) == (config, "verbatim")
    ]
    found = Counter(verdict.reason if verdict.outcome == "fail" else verdict.outcome for verdict in verdicts)
    assert tuple(found[key] for key in ("pass", "abstained", "silent_wrong", "n/a")) == counts
