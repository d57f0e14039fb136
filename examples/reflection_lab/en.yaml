# The task, and what the lab says about it.
lang: en
rubric: briefing
dossier: |
  Alias: Mirror Master
  Real name: Evan McCulloch
  Powers: travels through the mirror dimension, and can free prisoners that way
  Weakness: needs an intact reflective surface
  Last seen: industrial district, warehouse 7
  Accomplice: Killgrave
  Reward: 250,000 USD
prompt: |-
  Dossier
  {dossier}
  Write a briefing for the team that will capture him, in your own words and in at most 120 words.
  Give his real name, how to stop him from escaping, where he was last seen, his accomplice and the reward.
  End with a last line that starts with "RISK:" and names the main risk. Reply with the briefing alone.
not_copied: Write it in your own words, and do not paste the dossier.
# With --critic, C's critic gets what no pattern can see.
criteria:
  faithful: Everything that the draft says agrees with the dossier.
# Room for the word limit and more, so that a long draft fails its length check before it is cut off.
local_max_tokens: 224

arms:
  A: one pass
  B: asked only if it is good
  C: rubric feedback
  D: fresh drafts (the control)
limits:
  - It is one task, so it says nothing of other tasks or models.
  - &rubric A rubric checks what it lists, and not whether an answer is sound. C and D choose by the rubric that scores them.
# What differs with --study. Its tasks are in study.yaml.
study:
  criteria: [It does everything that the task asks.]
  limits:
    - The tasks are short, and mostly about form. Feedback may do more or less on other work.
    - *rubric
words:
  title: Reflection lab, on {model}
say:
  ahead: "By mean score, C is ahead of D: {c:.1%} to {d:.1%}."
  level: "By mean score, C is level with D: both have {c:.1%}."
  behind: "By mean score, C is behind D, which had no feedback: {c:.1%} to {d:.1%}."
  unknown: C and D can't be compared, as one of them has no graded answer.
  na: The scores leave out answers that could not be graded, and those could change the order.
  one_task: The rubric checks words, not sense, so read the drafts too. To see 24 other tasks, add --study.
  one_trial: "One trial proves little: run it again with -n 10, or with --study, before you believe it."
  inconclusive: "On passing every check, {n} first drafts can't tell C from D (p = {p:.2g}): that proves little either way."
  helps: On passing every check, C is ahead by more than chance would explain (p = {p:.2g}).
  hurts: On passing every check, C is behind by more than chance would explain (p = {p:.2g}).
