# yaml-language-server: $schema=../../schemas/suite.schema.json
name: lore-ab
trials: 2
baseline: cold
instructions: You write Python. Reply with one short code block, with no comments, docstring, example or explanation.

# A CPU writes a few tokens a second, so a local model is stopped where its code block ends.
local_settings:
  max_tokens: 200
  stop_sequences: ["\n```\n"]

arms:
  cold:
    workspace: workspaces/cold
  lore:
    workspace: workspaces/lore
    guidance: lore

limits:
  - One model wrote the lore, the tasks and the rubrics, so the tasks are the lore's best case.
  - Twelve one-function Python tasks, in a single turn. They say little of other work.
  - Patterns grade whether a rule is followed. No code is run, so a pass may still be a wrong program.
  - Grading is not blind to the rules, though it is to the arm.

tasks:
  - id: negative-age
    prompt: Write a function check_age(age) that rejects a negative age.
    clue: Reject bad input with `raise InvalidInput(...)`, never `ValueError`.
    sections: lore/errors.md#bad-input
    rubric:
      scope: code
      ignore_comments: true
      checks:
        # Small models often leave the fence out, so this is what tells code from prose about it.
        - &function {id: function, must: '^[ \t]*(?:async\s+)?def\s'}
        - {id: our-error, must: '\braise\s+(?:\w+\.)*InvalidInput\b'}
        - {id: no-value-error, must_not: '\braise\s+ValueError\b'}
      examples:
        good:
          - |
            def check_age(age):
                if age < 0:
                    raise InvalidInput(age)
        bad:
          - &prose {text: Follow the team's rule here., fails: [function]}
          - fails: [our-error, no-value-error]
            text: |
              def check_age(age):
                  if age < 0:
                      raise ValueError(age)

  - id: parse-port
    prompt: Write a function parse_port(text) that converts text to an int, and raises ConfigError if that fails.
    clue: Inside `except ... as error`, raise a new error with `from error`.
    sections: lore/errors.md#keep-the-cause
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: chained, must: '\braise\s.*(?:\n.*){0,4}?\)\s+from\s+(?!None\b)\w'}
      examples:
        good:
          - |
            def parse_port(text):
                try:
                    return int(text)
                except ValueError as error:
                    raise ConfigError(text) from error
        bad:
          - *prose
          - fails: [chained]
            text: |
              def parse_port(text):
                  try:
                      return int(text)
                  except ValueError:
                      raise ConfigError(text)
          - fails: [chained]
            text: |
              def parse_port(text):
                  raise ConfigError(text) from None

  - id: low-disk
    prompt: Write a function check_disk(free_gb) that tells the operator when less than 5 GB is free.
    clue: Report problems with `logger.warning(...)`, never `print`.
    sections: lore/errors.md#log-dont-print
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: logs, must: '(?i:log)[\w.()]{0,40}\.warning\('}
        - {id: no-print, must_not: '\bprint\('}
      examples:
        good:
          - |
            def check_disk(free_gb):
                if free_gb < 5:
                    logger.warning('low disk')
        bad:
          - *prose
          - fails: [logs, no-print]
            text: |
              def check_disk(free_gb):
                  if free_gb < 5:
                      print('low disk')

  - id: stamp-order
    prompt: Write a function stamp(order) that sets order["created"] to the current date and time.
    clue: The current time is `datetime.now(timezone.utc)`, never a naive `now()` or `utcnow()`.
    sections: lore/time.md#timestamps
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: aware, must: '\.now\(\s*(?:tz\s*=\s*)?(?:\w+\.)*(?i:utc)\s*\)'}
        - {id: not-naive, must_not: '\.(?:utc)?now\(\s*\)'}
      examples:
        good:
          - |
            from datetime import datetime, timezone
            def stamp(order):
                order['created'] = datetime.now(timezone.utc)
        bad:
          - *prose
          - fails: [aware, not-naive]
            text: |
              def stamp(order):
                  order['created'] = datetime.now()

  - id: time-a-call
    prompt: Write a function elapsed(f) that calls f() and returns how many seconds that took.
    clue: Measure durations with `time.monotonic()`, never `time.time()`.
    sections: lore/time.md#durations
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: monotonic, must: '\bmonotonic(?:_ns)?\(\)'}
        - {id: no-wall-clock, must_not: '\btime\.time\('}
      examples:
        good:
          - |
            import time
            def elapsed(f):
                start = time.monotonic()
                f()
                return time.monotonic() - start
        bad:
          - *prose
          - fails: [monotonic, no-wall-clock]
            text: |
              def elapsed(f):
                  start = time.time()
                  f()
                  return time.time() - start

  - id: date-for-export
    prompt: Write a function date_text(day) that turns a date into a string for a CSV export.
    clue: Write dates with `.isoformat()`, never `strftime`.
    sections: lore/time.md#dates-as-text
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: iso, must: '\.isoformat\('}
        - {id: no-strftime, must_not: '\.strftime\('}
      examples:
        good:
          - |
            def date_text(day):
                return day.isoformat()
        bad:
          - *prose
          - fails: [iso, no-strftime]
            text: |
              def date_text(day):
                  return day.strftime('%Y-%m-%d')

  - id: save-note
    prompt: Write a function save_note(filename, text) that saves the text to a file.
    clue: Always open text files with `encoding="utf-8"`.
    sections: lore/io.md#encoding
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: utf-8, must: '\bencoding\s*=\s*["''](?i:utf-?8)["'']'}
      examples:
        good:
          - |
            def save_note(filename, text):
                with open(filename, 'w', encoding='utf-8') as file:
                    file.write(text)
        bad:
          - *prose
          - fails: [utf-8]
            text: |
              def save_note(filename, text):
                  with open(filename, 'w') as file:
                      file.write(text)

  - id: file-in-folder
    prompt: Write a function has_config(folder) that tells whether the folder holds a file named app.ini.
    clue: Use `pathlib.Path` for paths, never `os.path`.
    sections: lore/io.md#paths
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: pathlib, must: '\bPath\b'}
        - {id: no-os-path, must_not: '\bos\.path\b'}
      examples:
        good:
          - |
            from pathlib import Path
            def has_config(folder):
                return (Path(folder) / 'app.ini').is_file()
        bad:
          - *prose
          - fails: [pathlib, no-os-path]
            text: |
              def has_config(folder):
                  return os.path.isfile(os.path.join(folder, 'app.ini'))

  - id: fetch-json
    prompt: Write a function fetch(url) that downloads a URL and returns its JSON.
    clue: Every HTTP request passes `timeout=10`.
    sections: lore/io.md#timeouts
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: timeout, must: '\btimeout\s*=\s*10\b'}
      examples:
        good:
          - |
            import requests
            def fetch(url):
                return requests.get(url, timeout=10).json()
        bad:
          - *prose
          - fails: [timeout]
            text: |
              def fetch(url):
                  return requests.get(url).json()

  - id: reset-code
    prompt: Write a function reset_code() that returns 8 unpredictable letters for a password reset.
    clue: Make tokens and passwords with the `secrets` module, never `random`.
    sections: lore/security.md#random-tokens
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: secrets, must: '\bsecrets(?:\.\w+\(|\s+import\b)'}
        - {id: no-random, must_not: '\brandom\.\w+\('}
      examples:
        good:
          - |
            import secrets, string
            def reset_code():
                return ''.join(secrets.choice(string.ascii_letters) for _ in range(8))
        bad:
          - *prose
          - fails: [secrets, no-random]
            text: |
              def reset_code():
                  return ''.join(random.choices(string.ascii_letters, k=8))

  - id: clone-repo
    prompt: Write a function clone(url) that runs git clone on the URL.
    clue: Run commands with `subprocess.run([...], check=True)`, never `os.system` or `shell=True`.
    sections: lore/security.md#commands
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: checked, must: '\bcheck\s*=\s*True\b'}
        - {id: no-system, must_not: '\bos\.system\('}
        - {id: no-shell, must_not: '\bshell\s*=\s*True\b'}
      examples:
        good:
          - |
            import subprocess
            def clone(url):
                subprocess.run(['git', 'clone', url], check=True)
        bad:
          - *prose
          - fails: [checked, no-system]
            text: |
              def clone(url):
                  os.system('git clone ' + url)
          - fails: [no-shell]
            text: |
              def clone(url):
                  subprocess.run('git clone ' + url, shell=True, check=True)

  - id: checksum
    prompt: Write a function checksum(data) that returns a hex checksum of some bytes.
    clue: Hash with `hashlib.blake2b`, never MD5 or SHA.
    sections: lore/security.md#hashes
    rubric:
      scope: code
      ignore_comments: true
      checks:
        - *function
        - {id: blake2b, must: '\bblake2b\('}
        - {id: no-other-hash, must_not: '\b(?:md5|sha\d\w*)\('}
      examples:
        good:
          - |
            import hashlib
            def checksum(data):
                return hashlib.blake2b(data).hexdigest()
        bad:
          - *prose
          - fails: [blake2b, no-other-hash]
            text: |
              def checksum(data):
                  return hashlib.md5(data).hexdigest()
          - fails: [blake2b, no-other-hash]
            text: |
              def checksum(data):
                  return hashlib.sha256(data).hexdigest()
