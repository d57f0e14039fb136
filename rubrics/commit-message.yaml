# yaml-language-server: $schema=../schemas/rubric.schema.json
name: commit-message
description: A Git commit message and nothing else, with a short imperative subject. A prefix such as `fix(parser):` is allowed.
blind_spots:
  - It has not seen the diff, so it can't tell whether the message is true, or whether the body says why.
  - It knows the mood of a subject only by the past and -ing forms of common verbs.
scope: answer
checks:
  - id: only-the-message
    must_not: '(?i)\A\s*(?:```|(?:sure|certainly|of\s+course|sorry|unfortunately|I[''’]m)\b|here(?:[''’]s|\s+is)\b|(?:suggested\s+)?commit\s+message\s*:)'
    feedback: Give the message alone, with no introduction and no code fence.
  - id: short-subject
    first_line: '^.{1,72}$'
    feedback: Keep the subject within 72 characters, and put the rest in the body.
  - id: no-full-stop
    first_line: '[^.]$'
    feedback: Don't end the subject with a full stop.
  - id: imperative
    must_not: '(?i)\A\s*(?:[\w./-]+(?:\([^()\n]*\))?!?:\s+)?(?:(?:add|fix|updat|remov|chang|refactor|implement|improv|creat|delet|renam|mov|bump|replac|introduc)(?:ed|ing)|adds|fixes|updates|removes|this\s+(?:commit|change|patch|PR)|I|we)\s'
    feedback: 'Write the subject as an order: "Add", and not "Added" or "Adds".'
  - id: says-what
    must_not: '(?i)\A\s*(?:\w+(?:\([^()\n]*\))?:\s+)?(?:(?:minor|small|some|more|various|misc)\s+)?(?:wip|fix(?:es)?|updates?|changes?|cleanup|tweaks?|stuff)(?:[ \t]+(?:bugs?|code|files?|stuff|things|issues?|it))?[ \t]*$'
    feedback: Say what changes, and where.
  - id: blank-second-line
    must_not: '\A\s*+.++\n[ \t]*\S.*'
    feedback: Leave a blank line between the subject and the body.
waive:
  brittle:only-the-message: Git would take a fence for the subject.
  brittle:blank-second-line: The same fence pushes the subject down to the second line.
examples:
  good:
    - |
      Retry uploads that time out

      A slow link made one upload in fifty fail for good. Three tries cover
      every case in last month's logs.
    - "fix(parser): keep a trailing comma inside strings"
  bad:
    - {fails: only-the-message, text: "Here is a commit message:\n\nRetry uploads that time out"}
    - {fails: short-subject, text: "Retry uploads that time out because a slow link made one upload in fifty fail for good"}
    - {fails: no-full-stop, text: "Retry uploads that time out."}
    - {fails: imperative, text: "feat: added retries to uploads"}
    - {fails: says-what, text: "Fix bug"}
    - {fails: blank-second-line, text: "Retry uploads that time out\nA slow link made them fail"}
    - {fails: only-the-message, text: "Sorry, there is no diff to describe"}
