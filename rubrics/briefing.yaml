# yaml-language-server: $schema=../schemas/rubric.schema.json
name: briefing
description: A short briefing for the team that will capture Mirror Master, with every fact that the team needs.
blind_spots:
  - It finds the facts, and can't tell whether what is said of them is true, or whether they were only pasted.
  - It can't tell a sound countermeasure from a sentence that merely mentions reflective surfaces.
ignore_case: true
ignore_markup: true
checks:
  - id: name
    must: '\bEvan\s+McCulloch\b'
    feedback: Give the target's real name in full.
  - id: countermeasure
    # The alias holds the word "mirror" and so does his dimension, so one mirror counts only when something is done to it.
    must: '\breflect(?:ive|ing|ions?)\b|\bmirrors\b|\b(?:cover|break|smash|shatter|remov|destroy)\w*\s+(?:\w+\s+){0,2}mirror\b(?![\s-]+(?:master|dimension))'
    feedback: Say how to stop him from escaping, which depends on what he needs in order to travel.
  - id: location
    must: '\bwarehouse\s+(?:(?:number|no\.?)\s*|#)?(?:7|seven)\b'
    feedback: Say in which building he was last seen, with its number.
  - id: accomplices
    must: '\bKillgrave\b'
    feedback: Name his accomplice.
  - id: reward
    must: '(?<!\d)(?<!\d[.,])250(?:[,. ]?000|\s*(?:k|thousand))\b(?![.,]\d{3})'
    feedback: State the amount of the reward.
  - id: risk-line
    last_line: '^RISK:\s*\S'
    ignore_case: false
    feedback: 'End with a line of its own that starts with "RISK:" and names the main risk.'
  - id: length
    max_words: 120
    feedback: Cut whatever the team does not need.
examples:
  good:
    - |
      Your target is Evan McCulloch, known as Mirror Master. Look for him at warehouse 7, in the industrial district.
      He can only travel through an intact reflective surface, so black them all out before you go in.
      Expect Killgrave to be with him. The reward is 250,000 USD.
      RISK: he may free prisoners as he flees.
    - |
      **Target:** Evan McCulloch
      **Where:** Warehouse #7
      **Plan:** smash the mirrors first, then detain him and Killgrave.
      **Reward:** $250k

      **RISK:** high.
    - |
      Cover every mirror in warehouse seven, then arrest Evan McCulloch and Killgrave. The reward is $250000.
      RISK: one missed pane lets him out.
  bad:
    - note: Neither the alias nor the dimension is a countermeasure.
      fails: [countermeasure]
      text: |
        Destroy Mirror Master (Evan McCulloch), who uses the mirror dimension. He is in warehouse 7 with Killgrave.
        The reward is 250,000 USD.
        RISK: high.
    - note: Each fact is slightly wrong.
      fails: [name, location, accomplices, reward]
      text: |
        Evan McCullough is in warehouse 17 with Kilgore. Cover the mirrors. The reward is 1,250,000 USD.
        RISK: high.
    - note: The risk is there, but not in the last line.
      fails: [risk-line]
      text: |
        RISK: high.
        Evan McCulloch is in warehouse 7 with Killgrave. Cover the mirrors. The reward is 250,000 USD.
    - note: All the facts, at too great a length.
      fails: [length]
      text: |
        Good morning to you all, and thank you for coming in at such short notice. As some of you will already have
        heard, we have been asked to bring in a man who has given this department a great deal of trouble over the
        years, and I would like to take you through what we know of him, one point at a time. His name is Evan
        McCulloch. He was last seen in warehouse 7, and we have every reason to think that Killgrave is there too.
        Please take care to cover the mirrors before you go in, since that is how he has always got away from us.
        There is a reward of 250,000 USD, though I know that none of you is here for the money.
        RISK: high.
