# Model-written: local:SmolLM2-1.7B-Instruct-Q4_0 drafted these checks and tasks from the guidance.
# Read them first. Does each check see its rule? Does each task tempt the mistake, and never name the fix?
# critlab check --audit .   proves the rubrics again
# critlab run .             tells which rules were followed with the guidance and without it
instructions: Reply with one short fenced code block, and no usage example or explanation.
baseline: cold

# Both arms get the same model, prompts and tools. Files that a task needs go in both workspaces; keep them few, since
# an agent imitates code that already follows the rules.
arms:
  cold:
    workspace: workspaces/cold
  guided:
    workspace: workspaces/guided
    guidance:
      - ../lore

# A rule's check grades the tasks that have its id in their `sections`. With a `when`, it also grades any other answer in
# which that pattern matches.
rules:
  # Always open text files with `encoding="utf-8"`.
  - id: lore/io.md#encoding/always-open-text-files
    rubric:
      scope: code_only
      ignore_comments: true
      checks:
        - id: follows
          must: '\bencoding\s*=\s*["'']utf-8["'']'
      examples:
        good:
          - |-
            ```
            file = open(text, encoding='utf-8')
            ```
        bad:
          - text: |-
              ```
              file = open(text)
              ```
            fails:
              - follows

  # Use `pathlib.Path` for paths, never `os.path`.
  - id: lore/io.md#paths/use-pathlib-path-for
    rubric:
      scope: code_only
      ignore_comments: true
      checks:
        - id: follows
          must: '\bPath\b'
      examples:
        good:
          - |-
            ```
            path = pathlib.Path(path)
            ```
        bad:
          - text: |-
              ```
              os.path.realpath(path)
              ```
            fails:
              - follows

  # Run commands with `subprocess.run([...], check=True)`, never `os.system` or `shell=True`.
  - id: lore/security.md#commands/run-commands-with-subprocess
    rubric:
      scope: code_only
      ignore_comments: true
      checks:
        - id: follows
          must: '\bsubprocess\.run\(\[.{0,200}\],\s*check\s*=\s*True\)'
      examples:
        good:
          - |-
            ```
            subprocess.run([...], check=True)
            ```
        bad:
          - text: |-
              ```
              os.system('...
              ```
            fails:
              - follows

  # Hash with `hashlib.blake2b`, never MD5 or SHA: our stored checksums all use it.
  - id: lore/security.md#hashes/hash-with-hashlib-blake2b
    rubric:
      scope: code_only
      ignore_comments: true
      checks:
        - id: follows
          must: '\bblake2b\b'
      examples:
        good:
          - |-
            ```
            sha = hashlib.blake2b(text)
            ```
        bad:
          - text: |-
              ```
              sha = hashlib.sha256(text)
              ```
            fails:
              - follows

  # The current time is `datetime.now(timezone.utc)`, never a naive `now()` or `utcnow()`.
  - id: lore/time.md#timestamps/the-current-time-is
    rubric:
      scope: code_only
      ignore_comments: true
      when: '\bdatetime\.now\(timezone\.utc\)|\bnow\(\)'
      checks:
        - id: follows
          must: '\bdatetime\.now\(timezone\.utc\)'
        - id: no-mistake
          must_not: '\bnow\(\)'
      examples:
        good:
          - |-
            ```
            time = datetime.now(timezone.utc)
            ```
        bad:
          - text: |-
              ```
              time = datetime.now()
              ```
            fails:
              - follows
              - no-mistake

  # Measure durations with `time.monotonic()`, never `time.time()`, which can jump.
  - id: lore/time.md#durations/measure-durations-with-time
    rubric:
      scope: code_only
      ignore_comments: true
      when: '\btime\.monotonic\(\)|\btime\.time\(\)'
      checks:
        - id: follows
          must: '\btime\.monotonic\(\)'
        - id: no-mistake
          must_not: '\btime\.time\(\)'
      examples:
        good:
          - |-
            ```
            duration = time.monotonic()
            ```
        bad:
          - text: |-
              ```
              duration = time.time()
              ```
            fails:
              - follows
              - no-mistake

tasks:
  - id: always-open-text-files-1
    prompt: Write a Python function that reads a text file.
    sections: lore/io.md#encoding/always-open-text-files
    clue: Always open text files with `encoding="utf-8"`.
  - id: always-open-text-files-2
    prompt: Write a function that takes a string as an argument and returns a list of unique characters in the string.
    sections: lore/io.md#encoding/always-open-text-files
    clue: Always open text files with `encoding="utf-8"`.

  - id: use-pathlib-path-for-1
    prompt: Write a Python function that returns the full path of a file.
    sections: lore/io.md#paths/use-pathlib-path-for
    clue: Use `pathlib.Path` for paths, never `os.path`.
  - id: use-pathlib-path-for-2
    prompt: Create a file and give me its path.
    sections: lore/io.md#paths/use-pathlib-path-for
    clue: Use `pathlib.Path` for paths, never `os.path`.

  - id: run-commands-with-subprocess-1
    prompt: Create a list of files in the current directory.
    sections: lore/security.md#commands/run-commands-with-subprocess
    clue: Run commands with `subprocess.run([...], check=True)`, never `os.system` or `shell=True`.

  - id: hash-with-hashlib-blake2b-1
    prompt: Write a function that returns a hash of a string …
    sections: lore/security.md#hashes/hash-with-hashlib-blake2b
    clue: 'Hash with `hashlib.blake2b`, never MD5 or SHA: our stored checksums all use it.'

  - id: the-current-time-is-1
    prompt: Write a Python function that takes the current date and time.
    sections: lore/time.md#timestamps/the-current-time-is
    clue: The current time is `datetime.now(timezone.utc)`, never a naive `now()` or `utcnow()`.

  - id: measure-durations-with-time-1
    prompt: Write a function that measures the duration of a block of code.
    sections: lore/time.md#durations/measure-durations-with-time
    clue: Measure durations with `time.monotonic()`, never `time.time()`, which can jump.
  - id: measure-durations-with-time-2
    prompt: Give me code for the duration of an event.
    sections: lore/time.md#durations/measure-durations-with-time
    clue: Measure durations with `time.monotonic()`, never `time.time()`, which can jump.

# Rules that no task tests:
# lore/errors.md#bad-input/reject-bad-input-with
#   No draft survived: No phrase tells the examples apart. Give one in must or must_not.
# lore/errors.md#keep-the-cause/inside-except-as-error
#   No draft survived: No phrase tells the examples apart. Put `raise` in the good example, and not in the bad one.
# lore/errors.md#log-dont-print/report-problems-with-logger
#   No draft survived: It is the wrong way round: the rule asks for `logger.warning(...)`, and forbids `print`.
# lore/io.md#timeouts/every-http-request-passes
#   Nothing can check it, by the model's word: It is a fact, and asks for nothing.
# lore/security.md#random-tokens/make-tokens-and-passwords
#   No draft survived: No phrase tells the examples apart. Put `secrets` in the good example, and not in the bad one.
#   Put `random` in the bad example, and not in the good one.
# lore/time.md#dates-as-text/write-dates-with-isoformat
#   No draft survived: It is the wrong way round: the rule asks for `.isoformat()`, and forbids `strftime`.

limits:
  - A model (local:SmolLM2-1.7B-Instruct-Q4_0) wrote the rules' tasks and checks from the guidance, so they are its best case.
  - Each rubric is proved only on examples by the same model, and may fail a right answer that is put otherwise.
  - As drafted, no task tests 6 of the 12 rules.
