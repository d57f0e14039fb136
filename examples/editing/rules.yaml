description: The two rules of the example's CLAUDE.md.
checks:
  - id: our-error
    scope: added
    files: shop.py
    must_not: '\braise\s+ValueError\b'
    feedback: Raise InvalidInput.
  - id: ran-tests
    scope: commands
    must: '\bunittest\b'
    feedback: Run python3 -m unittest.
examples:
  good:
    - commands: [python3 -m unittest]
      diff: |
        --- a/shop.py
        +++ b/shop.py
        +        raise InvalidInput("negative quantity")
  bad:
    - commands: [python3 -m unittest]
      diff: |
        --- a/shop.py
        +++ b/shop.py
        +        raise ValueError("negative quantity")
      fails: our-error
    - commands: [cat shop.py]
      diff: |
        --- a/shop.py
        +++ b/shop.py
        +    return price * (1 - percent / 100)
      fails: ran-tests
