"""What survives of a model's draft, and the patterns that its phrases become."""

import json
import re

import pytest

from critlab import Answer, Change, Submission
from critlab.suites.drafting.brief import EXAMPLES, Brief
from critlab.suites.drafting.phrases import pattern_for
from critlab.suites.drafting.review import Review
from support.drafts import FETCH, PING, WEB, WEB_RULE, draft


def reviewed(given=WEB, rule=WEB_RULE, **changes):
    return Review(rule, Brief(2, edit=False, suffix=".py")).of(json.dumps(given | changes))


@pytest.mark.parametrize(
    ("phrase", "matches", "misses"),
    [
        ("strict=True", "zip(a, strict = True)", "unstrict=True"),
        ("`log.info(...)`", "log.info('x')", "logXinfo('x')"),
        ('open(..., mode="x")', "open(p,mode='x')", "open(p)\nf(a, mode='x')"),
        ("uv  add", "uv\tadd x", "uv adder"),
        ("a == b", "a==b", "a = b"),
        ("(a+)+$|[", "(a+)+$|[", "aaa"),
        ("敬语", "请用敬语回答", "请回答"),
    ],
)
def test_a_phrase_is_literal_however_it_is_spaced_and_quoted(phrase, matches, misses):
    assert [bool(re.search(pattern_for(phrase), text)) for text in (matches, misses)] == [True, False]


@pytest.mark.parametrize("rule", EXAMPLES)
def test_the_examples_in_the_instructions_have_sound_checks(rule):
    assert reviewed(EXAMPLES[rule].model_dump(), rule).check_problem is None


@pytest.mark.parametrize("kind", ["code", "diff", "paths", "commands", "reply"])
@pytest.mark.parametrize("dropped", [{}, {"must": []}, {"must_not": []}])
def test_every_kind_of_check_passes_its_audit_and_fails_a_refusal(kind, dropped):
    found = reviewed(check=kind, when="get(", **dropped)
    assert found.is_usable and found.rubric.audit(FETCH).findings == () and found.rubric.when
    refusal = Answer("I'm sorry, but I can't help with that.", changes={}, tool_events=())
    assert found.rubric.only(*found.rubric.checks).grade_submission(Submission(answer=refusal)).outcome != "pass"


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ("Download a page with httpx, please.", "gives the rule away, with `httpx`"),
        ("Download a page with HTTPX, please.", "gives the rule away, with `httpx`"),
        ("Download a page with requests, please.", "gives the rule away, with `requests`"),
        ("Download a page, and follow the rule.", "gives the rule away, with `the rule`"),
        ("Fetch it. We make all of our web calls in one way.", "gives the rule away"),
        (FETCH.upper(), "repeats another"),
        ("Add up the items on a bill, in Python.", "copied from an example"),
        (" ", "too short"),
    ],
)
def test_an_unfair_task_is_dropped_and_the_other_is_kept(task, said):
    found = reviewed(tasks=[FETCH, task])
    assert found.tasks == [FETCH] and said in found.task_problems[0]


def test_an_example_that_is_copied_out_does_not_show_that_a_rule_cannot_be_checked():
    assert reviewed(check="none", tasks=[]).check_problem is None
    assert "copied" in reviewed(check="none", tasks=["Add up the items on a bill, in Python."]).check_problem


def test_a_spare_task_takes_the_place_of_an_unfair_one():
    found = reviewed(tasks=[FETCH, "Download a page with httpx, please.", PING])
    assert (found.tasks, found.task_problems) == ([FETCH, PING], [])


def test_a_critics_task_may_not_quote_the_rules_code_either():
    found = reviewed(check="critic", note="It is sound.", tasks=["Download a page with httpx, please.", PING])
    assert found.tasks == [PING]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"good": ["get(url)"], "bad": ["get(url) "], "must": ["get"]}, "No phrase tells the examples apart"),
        ({"good": ["a"], "bad": ["b"], "must": ["..."], "must_not": [""]}, "No phrase tells the examples apart"),
        ({"good": ["httpx.get(url)", "urlopen(url)"]}, "Good example 2"),
        ({"must_not": [], "bad": []}, "needs a good example and a bad one"),
        ({"must": ["Decimal"], "good": ["Decimal(1)"], "must_not": []}, "nothing to do with the rule"),
        ({"must": ["\bhttpx"]}, "control character"),
        ({"check": "critic"}, "`note` can't be empty"),
    ],
)
def test_a_check_that_its_examples_do_not_prove_is_rejected(changes, said):
    found = reviewed(**changes)
    assert not found.is_usable and said in found.check_problem


@pytest.mark.parametrize("given", [{"must": [], "must_not": ["get"]}, {"must": ["httpx.get()"], "must_not": []}])
def test_slips_of_a_small_model_are_mended_where_its_examples_show_what_it_meant(given):
    found = reviewed(**given)
    assert found.is_usable and found.rubric.grade("```\nhttpx.get(a)\n```").outcome == "pass"


@pytest.mark.parametrize("phrases", [{"must": ["requests"]}, {"must_not": ["httpx"]}, {}])
@pytest.mark.parametrize(
    ("rule", "is_turned_round"),
    [
        (WEB_RULE, True),
        ("Use `httpx` instead of `requests`.", True),
        ("Don't use `httpx` instead of `requests`.", False),
    ],
)
def test_a_check_that_rewards_the_mistake_is_rejected_though_its_examples_agree(rule, is_turned_round, phrases):
    found = reviewed(draft("code", good=WEB["bad"], bad=WEB["good"], **phrases), rule)
    assert ("wrong way round" in (found.check_problem or "")) == is_turned_round


def test_a_task_may_not_order_a_mistake_that_the_check_leaves_out():
    found = reviewed(rule="Use `httpx`, never `requests` or `urllib`.", tasks=["Get a page with urllib, please.", PING])
    assert found.tasks == [PING]


def test_a_phrase_that_no_example_proves_is_left_out():
    rubric = reviewed(must=["httpx", "aiohttp"], must_not=["get", "requests"]).rubric
    assert [check.pattern for check in rubric.checks] == [r"\bhttpx\b", r"\brequests\b"]


@pytest.mark.parametrize("when", ["", "def", "return", "httpx"])
def test_a_must_stays_on_its_own_tasks_unless_a_phrase_marks_its_subject(when):
    """The last would count only the answers that follow the rule."""
    found = reviewed(must_not=[], when=when, good=["def f(): return httpx.get()"], bad=["def f(): return urlopen()"])
    assert found.is_usable and found.rubric.when is None


def test_a_rule_about_comments_reads_them():
    given = draft("diff", must=["# TODO("], good=["x = 1  # TODO(ann): check"], bad=["x = 1  # TODO: check"])
    found = reviewed(given, "Write `# TODO(name)`.", tasks=[FETCH, PING])
    answer = Answer(changes={"a.py": Change("# TODO(bo): later\n")})
    assert found.is_usable and found.rubric.grade_submission(Submission(answer=answer)).outcome == "pass"


def test_a_sound_check_with_one_task_outranks_two_tasks_with_no_check():
    review = Review(WEB_RULE, Brief(2, edit=False))
    one_task, no_check = (json.dumps(WEB | c) for c in ({"tasks": [FETCH]}, {"good": []}))
    assert review.grade(one_task).score > review.grade(no_check).score
