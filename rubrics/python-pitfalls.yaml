# yaml-language-server: $schema=../schemas/rubric.schema.json
name: python-pitfalls
description: Python without the mistakes that pass a first test and fail later.
blind_spots:
  - It sees that an exception is handled, and not whether it is handled well.
  - It misses a timeout that is set on a session, and a mutable default that is not written as a literal or a plain call.
scope: code
language: python
ignore_comments: true
checks:
  - id: is-python
    must: '^[ \t]*(?:import\s+\w|from\s+[\w.]+\s+import\b|(?:async\s+)?(?:def|class)\s+\w+\s*[(:]|[\w.]+\s*=\s*\S|(?:print|\w+\.[\w.]+)\(|(?:with|for|if)\s.{1,200}:[ \t]*$)'
    feedback: Answer with Python code.
  - id: no-bare-except
    must_not: '^[ \t]*except\s*:'
    feedback: A bare except also catches Ctrl-C. Name the exceptions that you expect.
  - id: no-swallowing
    must_not: '\bexcept\s+(?:Base)?Exception(?:\s+as\s+\w+)?\s*:\s*(?:pass\b|\.\.\.)'
    feedback: Don't discard every error. Catch a narrower one, log it, or let it rise.
  - id: no-mutable-default
    must_not: '\bdef\s+\w+\((?:[^()]|\([^()]*+\)){0,600}?=\s*(?:\[\s*\]|\{\s*\}|(?:list|dict|set)\(\))'
    feedback: A default list or dict is shared by every call. Default to None, and make it inside.
  - id: request-timeout
    must_not: '\brequests\.(?:get|post|put|patch|delete|head)\((?:(?!\btimeout\s*=|\*\*)(?:[^()]|\((?:[^()]|\([^()]*+\))*+\)))*+\)'
    feedback: Give the request a timeout, or it may wait for ever.
  - id: aware-datetimes
    must_not: '\bdatetime\.utc(?:now|fromtimestamp)\('
    feedback: That gives a time with no zone. Use datetime.now(UTC).
  - id: no-star-import
    must_not: '^[ \t]*from\s+[\w.]+\s+import\s+\*'
    feedback: Import the names that you use.
examples:
  good:
    - |
      ```python
      def fetch(url: str, seen: list[str] | None = None) -> dict:
          seen = [] if seen is None else seen
          try:
              reply = requests.get(url.strip(), timeout=10)
          except requests.Timeout:
              log.warning("%s is slow at %s", url, datetime.now(UTC))
              raise
          return reply.json()
      ```
  bad:
    - {fails: is-python, text: "Wrap the call in a try block."}
    - {fails: no-bare-except, text: "try:\n    n = int(text)\nexcept:\n    n = 0"}
    - {fails: no-swallowing, text: "try:\n    cache.save()\nexcept Exception:\n    pass"}
    - {fails: no-mutable-default, text: "def add(item, items=[]):\n    items.append(item)"}
    - {fails: request-timeout, text: "reply = requests.get(url.strip(), headers=headers)"}
    - {fails: aware-datetimes, text: "created = datetime.utcnow()"}
    - {fails: no-star-import, text: "from math import *"}
