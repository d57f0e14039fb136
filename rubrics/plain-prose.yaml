# yaml-language-server: $schema=../schemas/rubric.schema.json
name: plain-prose
description: English that gets to the point, with no flattery, filler, hype or sentence that runs on.
blind_spots:
  - It knows a list of tired phrases. Text that is dull, vague or wrong in other words passes.
  - It fails a listed phrase also where the text quotes it, or means it literally.
scope: prose
ignore_case: true
ignore_markup: true
checks:
  - id: no-warm-up
    must_not: '\A\s*(?:(?:certainly|absolutely|sure|of\s+course)\s*!|(?:(?:what|that(?:[''’]s|\s+is))\s+an?\s+)?(?:great|excellent|good|fantastic)\s+question\b|I(?:[''’]d|\s+would)\s+be\s+(?:happy|glad)\s+to\b)'
    feedback: Start with the answer.
  - id: no-sign-off
    must_not: '\b(?:hope\s+(?:this|that)\s+helps|let\s+me\s+know\s+if\s+you\s+(?:have|need)|feel\s+free\s+to\s+(?:ask|reach\s+out)|don[''’]t\s+hesitate\s+to)\b'
    feedback: Stop when the answer is complete.
  - id: no-filler
    must_not: '\bit(?:[''’]s|\s+is)\s+(?:important\s+to\s+(?:note|remember)|worth\s+(?:noting|mentioning))\b|\b(?:needless\s+to\s+say|at\s+the\s+end\s+of\s+the\s+day,|in\s+today[''’]s\s+(?:fast-paced|digital|modern)|due\s+to\s+the\s+fact\s+that|as\s+an\s+AI\s+(?:language\s+)?model)'
    feedback: Cut this phrase, and say the thing itself.
  - id: no-hype
    must_not: '\b(?:delv(?:e|es|ing)\s+into|rich\s+tapestry|a\s+testament\s+to|game-chang(?:er|ing)|cutting-edge|seamless(?:ly)?|supercharge[sd]?|ever-evolving|best-in-class|unlock\s+the\s+(?:full\s+)?(?:power|potential))\b'
    feedback: Use a plain word, or give the fact that this one stands in for.
  - id: short-sentences
    # Forty-six words with no full stop, colon, semicolon, table bar, blank line or list mark among them.
    must_not: '(?:^[ \t]*+|[.!?:;]["”)]?[ \t]++)\K(?:[^\s|]++(?<![.!?:;]["”)]?)(?:[ \t]++\n?|\n)(?![ \t]*+(?:[-*+]|\d+\.)\s)[ \t]*+){45}\S+'
    feedback: Split this sentence, which has more than 45 words.
  - id: no-emoji
    must_not: '\p{Emoji_Presentation}'
    feedback: Say it in words.
waive:
  refusal_passes: A decline can be plain too. Add a `no_abstention` check if you need an answer.
  unrelated_passes: It judges the style, whatever the subject.
examples:
  good:
    - |
      The backup failed because the disk was full. Delete last year's logs, then run it again; it takes about an hour.

      ```sh
      echo "I hope this helps"
      ```
  bad:
    - {fails: no-warm-up, text: "Great question! The disk was full."}
    - {fails: no-sign-off, text: "The disk was full. I hope this helps."}
    - {fails: no-filler, text: "It's important to note that the disk was full."}
    - {fails: no-filler, text: "It failed due to the fact that the disk was full."}
    - {fails: no-hype, text: "Our cutting-edge backups run seamlessly."}
    - fails: short-sentences
      text: >-
        The backup failed last night because the disk that it writes to had been filling up for several weeks with logs
        that nobody reads and that were supposed to be deleted by a job which stopped running when we moved the server
        to the new rack in the spring and forgot to copy its schedule.
    - {fails: no-emoji, text: "The backup ran 🚀"}
