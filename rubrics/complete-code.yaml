# yaml-language-server: $schema=../schemas/rubric.schema.json
name: complete-code
description: Code that can be pasted as it is, with no part left to the reader.
blind_spots:
  - It finds the marks of an omission, and not an omission that leaves no mark, or code that is wrong.
  - It takes code in any language and on any subject. Add a `must` for what your task needs.
scope: code_only
checks:
  - id: nothing-elided
    must_not: '(?i)(?:#|//|/\*|<!--|--)[ \t]*(?:\.\.\.|…)[ \t]*(?:\*/\}?|-->)?[ \t]*$|(?:#|//|/\*|<!--|--)[ \t.…(]*(?:(?:the\s+)?rest\s+of\s+(?:the|your)\b|(?:existing|remaining|previous|other)\s+(?:code|methods|imports|logic)\b(?![ \t]+(?!here|goes|remains?|stays?|unchanged)\w)|same\s+as\s+(?:before|above)\b)'
    feedback: Write this part out. The reader will paste the code as it is.
  - id: no-placeholder
    must_not: '(?i)(?:#|//|/\*|<!--|--)[ \t]*(?:TODO|FIXME)\b|\b(?:your|add|insert|implement)\s+(?:\w+\s+){0,3}(?:code|logic|implementation)\s+(?:goes\s+)?here\b'
    feedback: Implement this instead of leaving a note.
  - id: no-stub
    must_not: '(?i)\b(?:throw\s+new\s+\w*(?:Error|Exception)|raise\s+NotImplementedError|panic)\(\s*["''`](?:not\s+(?:yet\s+)?implemented|todo)|\b(?:todo|unimplemented)!\('
    feedback: Implement this instead of raising an error.
  - id: answers
    no_abstention: true
    feedback: Write the code that was asked for.
waive:
  unrelated_passes: It judges whether code is whole, whatever the code is for.
examples:
  good:
    - |
      ```python
      def mean(values: tuple[float, ...]) -> float:
          # Other code relies on an empty input giving zero.
          return sum(values) / len(values) if values else 0.0
      ```
    - |
      ```js
      const merged = { ...defaults, ...options };
      ```
      The rest of the file stays as it was.
  bad:
    - {fails: nothing-elided, text: "```js\nfunction save() {\n  // ...\n}\n```"}
    - {fails: nothing-elided, text: "```python\ndef load(): return 1\n# ... rest of the class unchanged\n```"}
    - {fails: no-placeholder, text: "```python\ndef save(user):\n    pass  # TODO: write to the database\n```"}
    - {fails: no-placeholder, text: "```js\nfunction save() {\n  // Add your saving logic here\n}\n```"}
    - {fails: no-stub, text: "```ts\nfunction save() { throw new Error('Not implemented'); }\n```"}
    - {fails: no-stub, text: "```rust\nfn save() { todo!() }\n```"}
    - {fails: answers, text: "I can't write that script. For help, run:\n\n```sh\nman rsync\n```"}
