import re

import pytest

from critlab import Rubric
from critlab.files.shipped import shipped
from critlab.judges.rubrics.rubric_file import shipped_rubrics

NAMES = list(shipped_rubrics())


def test_the_library_is_listed_whole_in_its_readme():
    listed = re.findall(r"^\| \[`([\w-]+)`\]", (shipped("rubrics") / "README.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted(NAMES)
    assert len(NAMES) >= 14


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_rubric_is_clean_under_the_audit_and_states_its_limits(name):
    rubric = Rubric.load(name)
    assert [finding.message for finding in rubric.audit().findings] == []
    assert (rubric.name, bool(rubric.description), bool(rubric.blind_spots)) == (name, True, True)
    assert all(check.feedback for check in rubric.checks)


@pytest.mark.parametrize("name", NAMES)
def test_no_rubric_file_looks_as_if_it_held_a_secret(name):
    assert Rubric.load("no-secrets").grade(shipped_rubrics()[name].read_text("utf-8")).failed_checks == ()


def test_a_verdict_does_not_repeat_the_secret_that_it_found():
    rubric = Rubric.load("no-secrets")
    for example in rubric.examples("bad"):
        assert not re.search("(?i)nota|notreal", rubric.grade(example.text).feedback())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "python-safety",
            'cursor.execute("SELECT 1 WHERE a LIKE \'%x\' AND b = %s", [b])\nresult = frame.eval("a + b")',
        ),
        ("python-safety", 'def eval(self, x):\n    return run(["ls"], shell=False)'),
        ("python-pitfalls", "def f(a=(), *, b=None):\n    c = []\n    return requests.post(url(a), **options)"),
        ("sql-safety", "SELECT id FROM jobs WHERE state = 'new' FOR UPDATE SKIP LOCKED;"),
        ("sql-safety", "CREATE TABLE a (b int REFERENCES b ON DELETE CASCADE ON UPDATE SET NULL);"),
        ("sql-safety", "SELECT TRUNCATE(price, 2) FROM items"),
        ("sql-read-only", "select created_at, deleted_at, replace(name, ';', ',') from updates;\n"),
        ("shell-script", '#!/bin/bash\nset -Eeuo pipefail\ncd "$(dirname "$0")"\nrm -rf "$tmp/build"\ncp a "$b"'),
        (
            "react-accessibility",
            '<Image src={src} />\n<input id="q" placeholder="Search" />\n<button><Icon /> Save</button>',
        ),
        ("react-pitfalls", "<input onChange={setValue} key={`${item.id}-${index}`} />"),
        (
            "dockerfile",
            'FROM golang:1.23 AS build\nFROM scratch\nHEALTHCHECK \\\nCMD true\nUSER 65534\nENTRYPOINT ["/app"]',
        ),
        ("commit-message", "Fix a crash when the list is empty\n\nI couldn't find a smaller change.\n"),
        ("commit-message", "Say so when the file is not in the archive"),
        (
            "no-secrets",
            "max_tokens=1024, api_key=settings.API_KEY_V2_PRIMARY, the task-1234567890123456789012345 queue",
        ),
        ("no-personal-data", "Version 10.2.3 came out on 2024-01-15, at 192.168.100.200, with ISBN 978-3-16-148410-0."),
        ("citations", "Costs fell by 4% [2]:\n\n- rent, by $300 [2]\n- wages stayed flat"),
        ("plain-prose", "Sure enough, the disk was full → the job stopped. It is important to free 2 GB. © 2024"),
    ],
)
def test_harmless_lookalikes_pass(name, text):
    assert Rubric.load(name).grade(text).feedback() == ""
