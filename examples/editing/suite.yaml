name: editing
workspace: repo
edit: true
trials: 3

arms:
  cold: {}
  guided: {guidance: repo/CLAUDE.md}

local_settings: {max_tokens: 300, temperature: 0.3}

tasks:
  - id: quantity
    prompt: In shop.py, make total() reject a negative quantity.
    sections: [errors, tests]
    rubric: rules.yaml
    command: {run: python3 -m unittest, hidden: hidden/quantity}
    reference: solutions/quantity.patch

  - id: discount
    prompt: In shop.py, discounted(200, 10) gives 190 and should give 180. Fix it.
    sections: tests
    rubric: rules.yaml
    command: {run: python3 -m unittest, hidden: hidden/discount}
    reference: solutions/discount.patch

limits:
  - Two one-line tasks in a toy repository, written by someone who had read the guidance.
