# yaml-language-server: $schema=../schemas/rubric.schema.json
name: pytest-tests
description: Tests for pytest that are able to fail, and that don't depend on the clock or on being skipped.
blind_spots:
  - It sees that the file asserts something, and not that each test does, or that the expected values are right.
  - It can't tell whether a mock has replaced the very thing under test.
scope: code
language: python
ignore_comments: true
checks:
  - id: has-a-test
    must: '^[ \t]*(?:async\s+)?def\s+test\w*\('
    feedback: Write at least one function whose name starts with test.
  - id: asserts
    must: '^[ \t]*(?:assert\b|with\s+pytest\.(?:raises|warns)\(|[\w.]+\.assert\w+\()'
    feedback: Assert what the code should do.
  - id: can-fail
    must_not: '^[ \t]*assert\s+(?:True|1)[ \t]*(?:,|$)|^[ \t]*assert\s+([\w.]+)\s*==\s*\1[ \t]*(?:,|$)|^[ \t]*assert\s.{1,200}\bor\s+True\b'
    feedback: This assertion holds whatever the code does. Compare the result with the value that you expect.
  - id: no-empty-test
    must_not: '\bdef\s+test\w*\([^()]*+\)(?:\s*->\s*None)?:\s*(?:pass\b|\.\.\.)'
    feedback: Give the test a body, or remove it.
  - id: narrow-raises
    must_not: '\bpytest\.raises\(\s*(?:Base)?Exception\s*\)'
    feedback: A typo in the test would satisfy this too. Name the exception, or give `match`.
  - id: no-sleep
    must_not: '\btime\.sleep\('
    feedback: Wait for the event itself, or control the clock.
  - id: not-skipped
    must_not: '@pytest\.mark\.skip\b'
    feedback: Make the test pass, or skip it only on a condition, with skipif.
examples:
  good:
    - |
      ```python
      @pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
      def test_a_discount_lowers_the_total():
          assert total([10, 20], discount=0.5) == 15
      ```
    - |
      def test_a_negative_price_is_refused():
          with pytest.raises(ValueError, match="negative"):
              total([-1])
  bad:
    - {fails: has-a-test, text: "def check_total():\n    assert total([1]) == 1"}
    - {fails: asserts, text: "def test_total():\n    print(total([1, 2]))"}
    - {fails: can-fail, text: "def test_total():\n    total([1])\n    assert True"}
    - {fails: can-fail, text: "def test_total():\n    result = total([1])\n    assert result == result"}
    - {fails: can-fail, text: "def test_total():\n    assert total([1]) == 2 or True"}
    - {fails: no-empty-test, text: "def test_a():\n    assert f() == 1\n\ndef test_b():\n    pass"}
    - {fails: narrow-raises, text: "def test_total():\n    with pytest.raises(Exception):\n        total(None)"}
    - {fails: no-sleep, text: "def test_job():\n    time.sleep(2)\n    assert job.done"}
    - {fails: not-skipped, text: "@pytest.mark.skip\ndef test_total():\n    assert total([1]) == 1"}
