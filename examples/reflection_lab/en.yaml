# The task, and what the lab says about it.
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
# The critic gets what no pattern can see.
criteria:
  faithful: Everything that the draft says agrees with the dossier.
# Room for the word limit and more, so that a long draft fails its length check before it is cut off.
local_max_tokens: 224

arms:
  A: one pass
  B: asked only if it is good
  C: rubric and critic
  D: fresh drafts (the control)
columns: [Arm, Score, Passed, Drafts, Calls, Tokens, Seconds, Approved a failing draft]
limits:
  - It is one task, so it says nothing of other tasks or models.
  - The rubric finds facts, and can't tell whether the briefing is sound. C and D choose by the rubric that also scores them.
say:
  title: Reflection lab, on {model}
  recorded: "A recording of a real run, made on {date}. No model is running now."
  stored: These answers were already stored. Raise -n for more trials, or give a new --out to start afresh.
  draft: "{arm}, {label}: draft {number}"
  trial: " (trial {trial})"
  ungraded: "Not graded: {reason}."
  approves: The model approves.
  objects: "The model objects: {fixes}"
  critic_error: The critique could not be used, which is not an approval.
  results: Means for each arm (n = {n})
  rubber_stamp: Asked only whether its draft was good, the model approved {part} of {whole} that the rubric fails.
  ahead: C beat D, {c} to {d}, with the same limit on drafts and {ratio} times the tokens.
  level: "C did not beat D: both scored {c}. Fresh drafts with no feedback did as well, and C took {ratio} times the tokens."
  behind: "C did not beat D: it scored {c} against {d}. Fresh drafts with no feedback scored higher, and C took {ratio} times the tokens."
  unknown: C and D can't be compared, as one of them has no graded answer.
  chance: A scored {a}, above D, which draws the same way and has more tries. Gaps of that size can be chance alone.
  na: The scores leave out answers that could not be graded, and those could change the order.
  one_trial: "One trial proves little: run it again with -n 10 before you believe it."
  inconclusive: "On passing every check, {n} trials can't tell C from D (p = {p}): that proves little either way."
  helps: On passing every check, C is ahead by more than chance would explain (p = {p}), on this one task.
  hurts: On passing every check, C is behind by more than chance would explain (p = {p}), on this one task.
  where: "Stored in {path}. For the full report: critlab report {path}"
