# yaml-language-server: $schema=../schemas/rubric.schema.json
name: json-only
description: A JSON object or array and nothing else, ready for a parser.
blind_spots:
  - It checks the syntax, and not the fields or their values. For those, add a check with a pydantic model in Python.
  - A refusal or a repeated key inside valid JSON passes.
scope: answer
checks:
  - id: valid
    valid_json: true
    feedback: Reply with JSON alone, with no code fence, comment or trailing comma.
  - id: object-or-array
    first_line: '^[\[{]'
    feedback: Start with { or [, and write nothing before it.
  - id: no-placeholder
    must_not: '[:\[,]\s*"(?:\.\.\.|…|<(?:string|number|value|insert\b[^"<>]{0,60})>)"'
    feedback: Fill in each value. Use null for one that is not known.
waive:
  brittle: A fence, a title or other quotes are just what makes a parser fail.
examples:
  good:
    - '{"name": "Ada", "tags": ["admin"], "manager": null}'
    - "[\n  {\"id\": 1, \"note\": \"Wait... it has ``` in it\"}\n]\n"
  bad:
    - {fails: valid, text: '{"name": "Ada",}'}
    - {fails: valid, text: "{\"name\": \"Ada\"}\nLet me know if you need more."}
    - {fails: [valid, object-or-array], text: "```json\n{\"name\": \"Ada\"}\n```"}
    - {fails: object-or-array, text: '"Ada"'}
    - {fails: no-placeholder, text: '{"name": "Ada", "email": "..."}'}
