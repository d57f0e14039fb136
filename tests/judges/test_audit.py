from dataclasses import replace

import pytest

from critlab import Check, Example, Rubric
from critlab.judges.rubrics.audit.samples import Sampler
from support.lore_bench import web_tasks


def found(rubric, kind, prompt=None):
    return [finding for finding in rubric.audit(prompt).findings if finding.kind == kind]


def test_the_web_suite_has_22_unpinned_patterns_and_one_task_that_a_refusal_passes(reference_data):
    tasks = web_tasks(reference_data).values()
    findings = [finding for rubric, prompt in tasks for finding in rubric.audit(prompt).findings]
    deletable = [
        (rubric.name, check.id)
        for rubric, _ in tasks
        for check in rubric.checks
        if len(rubric.checks) > 1 and replace(rubric, checks=[c for c in rubric.checks if c != check]).selftest()
    ]
    unpinned = [finding for finding in findings if finding.kind == "unpinned_check"]
    assert [(finding.rubric, finding.check) for finding in unpinned] == deletable
    assert (len(unpinned), sum(len(rubric.checks) for rubric, _ in tasks)) == (22, 25)
    assert sum("must-not" in f.check and "no bad example trips it" in f.message for f in unpinned) == 2
    assert [finding.rubric for finding in findings if finding.kind == "refusal_passes"] == ["identity-font"]


@pytest.mark.parametrize(
    "check",
    [
        Check("new", must=r"\bdelta\b|\bgamma \d+"),
        Check("new", must_not=r"(?i)eval\(|(['\"])\w{3}\1|(?<!-)sudo"),
        Check("new", last_line="delta$"),
        Check("new", max_words=9),
        Check("new", min_words=2),
        Check("new", no_abstention=True),
        Check("new", not_copied_from="one two three four five six seven"),
    ],
    ids=lambda check: check.kind,
)
def test_adding_the_suggested_examples_pins_everything(check):
    rubric = Rubric(
        [Check("old", must=r"\balpha\b"), check], good=["alpha delta"], bad=[Example("b delta", fails="old")]
    )
    findings = [finding for finding in rubric.audit().findings if finding.kind.startswith("unpinned")]
    assert {finding.check for finding in findings} == {"new"}
    good = [finding.example for finding in findings if "Add a good example" in finding.message]
    bad = [Example(finding.example, fails="new") for finding in findings if finding.example not in good]
    mended = replace(rubric, good=[*rubric.good, *good], bad=[*rubric.bad, *bad])
    assert mended.selftest().passed
    assert not found(mended, "unpinned_check") + found(mended, "unpinned_alternative")


def test_only_the_alternative_that_no_example_needs_is_reported():
    (finding,) = found(Rubric(must=r"(a)\1|b|(c)\2", good=["aa", "cc"], bad=["x"]), "unpinned_alternative")
    assert "`b`" in finding.message


CODE = Rubric(must=r"\.fromTo\(", scope="code", good=["```js\ngsap.fromTo(a)\n```"], bad=["```js\ngsap.to(a)\n```"])
AVOID = Rubric(must_not="secret", good=["fine"], bad=["secret"])
PROMPT = "Say what the capital of France is, such as Paris, in a sentence."


@pytest.mark.parametrize(
    ("rubric", "kind", "fix"),
    [
        (AVOID, "refusal_passes", {"checks": [*AVOID.checks, Check(no_abstention=True)]}),
        (AVOID, "unrelated_passes", {"checks": [*AVOID.checks, Check(must="fine")]}),
        (Rubric(must="Paris"), "echo_passes", {"checks": [Check(must="Paris"), Check(not_copied_from=PROMPT)]}),
        (CODE, "prose_passes", {"scope": "code_only"}),
        (replace(CODE, scope="full"), "prose_passes", {"scope": "code_only"}),
        (CODE, "comment_passes", {"ignore_comments": True}),
        (Rubric(must="WHERE", good=["```sql\nWHERE a\n```"]), "comment_passes", {"ignore_comments": True}),
    ],
)
def test_each_cheap_trick_is_shown_and_can_be_closed(rubric, kind, fix):
    (finding,) = found(rubric, kind, PROMPT)
    assert finding.severity == "hole"
    assert rubric.grade(finding.example).outcome == "pass"
    assert not found(replace(rubric, **fix), kind, PROMPT)


@pytest.mark.parametrize(
    ("narrow", "wide", "good", "change"),
    [
        ("'use client'", r"""['"‘’]use\s+client""", "'use client'", "the other kind of quotes"),
        ("don't", "don['’]t", "I don't", "typographic quotes"),
        ("a = 1", r"a\s*=\s*1", "a = 1", "other spacing"),
        ("done$", r"done[ \t]*$", "done", "spaces at its line ends"),
        (r"done *\Z", "done", "done", "other line ends"),
        (r"done\s*\Z", "done", "done", "a fence around it"),
        (r"\ADear", "^Dear", "Dear", "a title above it"),
    ],
)
def test_a_harmless_variation_that_fails_is_advice(narrow, wide, good, change):
    findings = found(Rubric(must=narrow, good=good), "brittle")
    assert any(change in finding.message and finding.severity == "advice" for finding in findings)
    assert not found(Rubric(must=wide, good=good), "brittle")


@pytest.mark.parametrize(
    ("kind", "flawed", "sound"),
    [
        ("matches_empty", "a|", "a|b"),
        ("matches_empty", r"\d*", r"\d+"),
        ("backtracks", "(a+)+$", "(a+b)+$"),
        ("backtracks", r"(\w+\s?)+$", r"(\w+\s)+$"),
        ("backtracks", "(a|aa)+b", "(a|c)+b"),
        ("matches_inside_word", "42", r"\b42\b"),
        ("matches_inside_word", "(cat|dog)", r"\b(cat|dog)\b"),
        ("matches_inside_word", r"k\s*=\s*12", r"k\s*=\s*12\b"),
        ("prompt_gives_answer", "Paris", "Lyon"),
    ],
)
def test_lint(kind, flawed, sound):
    assert [finding.check for finding in found(Rubric(must=flawed), kind, PROMPT)] == ["must-1"]
    assert not found(Rubric(must=sound), kind, PROMPT)


def test_a_waiver_keeps_a_finding_in_sight_and_out_of_the_gate():
    assert not AVOID.audit().passed
    reasons = {"refusal_passes": "It leaks nothing.", "unrelated_passes": "Any topic.", "brittle:gone": "Old."}
    audit = replace(AVOID, waive=reasons).audit()
    assert audit.passed
    assert [reason for _, reason in audit.waived] == ["It leaks nothing.", "Any topic."]
    assert "unused_waiver" in [finding.kind for finding in audit.findings]


def test_a_failed_selftest_cannot_be_waived():
    assert found(Rubric(must="a", waive={"selftest_fails": "No."}), "selftest_fails")


@pytest.mark.parametrize("pattern", [r"(?P<q>['\"])\p{Lu}{2,}(?P=q)$", r"(?x) a \s+ [^a-z\d] # b", r"(a)\1\u2014(?!b)"])
def test_a_sample_matches_its_pattern(pattern):
    assert Rubric(must=pattern).grade(Sampler(pattern, "python").sample()).outcome == "pass"
