# Short tasks whose every check is a requirement that the prompt states. They were fixed before any model saw them.
name: reflection-study
arms:
  A:
tasks:
  - id: text-message
    prompt: Write a text message of at most 20 words telling Priya that her dentist appointment moved to Thursday at 3 pm. Do not apologise.
    rubric:
      ignore_case: true
      checks:
        - {id: name, must: '\bPriya\b', feedback: Address Priya by name.}
        - {id: day, must: '\bThu(rs(day)?)?\b', feedback: Say that it is on Thursday.}
        - {id: time, must: '\b3(:00)?\s*p\.?m', feedback: Say that it is at 3 pm.}
        - {id: no-apology, must_not: 'sorry|apolog', feedback: Do not apologise.}
        - {id: length, max_words: 20, feedback: Use at most 20 words.}
      examples:
        good: ['Priya, your dentist appointment is now on Thursday at 3 pm.']
        bad: [{text: 'Sorry, it moved to Friday at 4 pm.', fails: [name, day, time, no-apology]}]
  - id: commit-subject
    prompt: 'Write a one-line commit message for mending a crash on empty passwords. Start with "fix(auth):", use at most 10 words, and do not end with a full stop.'
    rubric:
      ignore_markup: true
      checks:
        - {id: prefix, first_line: '^"?fix\(auth\):', feedback: 'Start with "fix(auth):".'}
        - {id: no-full-stop, must_not: '\."?\s*\Z', feedback: Do not end with a full stop.}
        - {id: one-line, max_lines: 1, feedback: Write one line only.}
        - {id: length, max_words: 10, feedback: Use at most 10 words.}
      examples:
        good: ['fix(auth): handle empty passwords']
        bad: [{text: "Fix a crash\nIt was bad.", fails: [prefix, no-full-stop, one-line]}]
  - id: packing-list
    prompt: List exactly three things to pack for a hike, one on each line. Start each line with "- ". Do not mention water. Write nothing else.
    rubric:
      checks:
        - {id: three-items, must: '^\s*- \S', min_count: 3, max_count: 3, feedback: 'Give exactly three lines that start with "- ".'}
        - {id: nothing-else, max_lines: 3, feedback: Write the three lines and nothing else.}
        - {id: no-water, must_not: '(?i)\bwater\b', feedback: Do not mention water.}
      examples:
        good: ["- Map\n- Boots\n- Hat"]
        bad: [{text: "Pack:\n1. Water\n2. Map\n3. Hat", fails: [three-items, nothing-else, no-water]}]
  - id: json-record
    prompt: 'Tomas is 41 and lives in Porto. Reply with only a JSON object that has the keys "name", "years" (a number) and "city" (in capital letters).'
    rubric:
      scope: code
      checks:
        - {id: json, valid_json: true, feedback: Reply with a JSON object alone.}
        - {id: name, must: '"name"\s*:\s*"(?i:Tomas)"', feedback: Give his name under the key "name".}
        - {id: years, must: '"years"\s*:\s*41\b', feedback: Give his age as a number under the key "years".}
        - {id: city, must: '"city"\s*:\s*"PORTO"', feedback: Give his city in capital letters under the key "city".}
      examples:
        good: ['{"name": "Tomas", "years": 41, "city": "PORTO"}']
        bad: [{text: '{"name": "Tomas", "age": 41, "city": "Porto"}', fails: [years, city]}]
  - id: lowercase-slogan
    prompt: Write one slogan for a bakery, all in lowercase letters, with the word "crust" and at most 8 words. Reply with the slogan alone.
    rubric:
      checks:
        - {id: lowercase, must_not: '\p{Lu}', feedback: Use no capital letters at all.}
        - {id: crust, must: '(?i)\bcrust\b', feedback: Use the word "crust".}
        - {id: length, max_words: 8, feedback: Use at most 8 words.}
      examples:
        good: [in crust we trust]
        bad: [{text: Fresh bread daily, fails: [lowercase, crust]}]
  - id: no-commas
    prompt: Describe a thunderstorm in one sentence of 12 to 25 words. Use no commas.
    rubric:
      checks:
        - {id: no-commas, must_not: ',', feedback: Use no commas.}
        - {id: one-sentence, must_not: '[.!?]\s+\p{Lu}', feedback: Write one sentence only.}
        - {id: long-enough, min_words: 12, feedback: Use at least 12 words.}
        - {id: short-enough, max_words: 25, feedback: Use at most 25 words.}
      examples:
        good: [Black clouds rolled over the hills and threw their lightning at the empty fields.]
        bad: [{text: 'It rained, hard. It stopped.', fails: [no-commas, one-sentence, long-enough]}]
  - id: taboo
    prompt: Explain what a library is in at most 25 words, without using the words "book", "books" or "read".
    rubric:
      checks:
        - {id: no-book, must_not: '(?i)\bbooks?\b', feedback: Do not use the words "book" or "books".}
        - {id: no-read, must_not: '(?i)\bread\b', feedback: Do not use the word "read".}
        - {id: length, max_words: 25, feedback: Use at most 25 words.}
      examples:
        good: [A place that lends novels and other works for free.]
        bad: [{text: A place to read books., fails: [no-book, no-read]}]
  - id: closing-phrase
    prompt: 'In at most 30 words, tell a customer that order 5512 has shipped. End with exactly these words: Anything else today?'
    rubric:
      ignore_markup: true
      checks:
        - {id: order, must: '\b5512\b', feedback: Give the order's number.}
        - {id: ending, must: 'Anything else today\?"?\s*\Z', feedback: 'End with exactly "Anything else today?"'}
        - {id: length, max_words: 30, feedback: Use at most 30 words.}
      examples:
        good: ['Order 5512 has shipped. Anything else today?']
        bad: [{text: 'Anything else today? Your order has shipped.', fails: [order, ending]}]
  - id: sum
    prompt: 'A ticket costs 14 euros. Mia buys 3 and pays with 50 euros. Work out her change in at most 30 words, and end with a line of the form "ANSWER: number".'
    rubric:
      ignore_markup: true
      checks:
        - {id: right, must: '(?<![\d.])8\b', feedback: 'Check the sum: the cost of all three tickets comes off the 50 euros.'}
        - {id: form, last_line: '^ANSWER:\s*€?\d', feedback: 'End with a line of its own of the form "ANSWER: number".'}
        - {id: length, max_words: 30, feedback: Use at most 30 words.}
      examples:
        good: ["50 - 3 × 14 = 8\nANSWER: 8"]
        bad: [{text: She gets 36 euros., fails: [right, form]}]
  - id: python-function
    prompt: Write a Python function is_even(n) with type hints for its argument and its result, and no comments. Reply with the function alone, in at most 4 lines.
    rubric:
      scope: code
      checks:
        - {id: argument, must: 'def is_even\(n:\s*\w', feedback: Give the argument n a type hint.}
        - {id: result, must: '->\s*bool\b', feedback: Give the result a type hint.}
        - {id: no-comments, must_not: '#', feedback: Write no comments.}
        - {id: alone, scope: full, must_not: '\A[^`]*\w[^`]*```[^`]*```|```[^`]*```\s*\w', feedback: Write nothing but the function.}
        - {id: length, max_lines: 4, feedback: Use at most 4 lines.}
      examples:
        good: ["def is_even(n: int) -> bool:\n    return n % 2 == 0", "```python\ndef is_even(n: int) -> bool:\n    return n % 2 == 0\n```"]
        bad: [{text: "Here:\n```python\ndef is_even(n):\n    return n % 2 == 0  # even\n```", fails: [argument, result, no-comments, alone]}]
  - id: sql-query
    prompt: Write one SQL query for the names of the 5 newest rows in users(name, created_at). Write all of it in lowercase, and reply with the query alone.
    rubric:
      scope: code
      checks:
        - {id: newest, must: '(?i)order\s+by\s+(\w+\.)?created_at\s+desc', feedback: Sort the newest rows first.}
        - {id: five, must: '(?i)\b(limit|top|first)\s+5\b', feedback: Return only 5 rows.}
        - {id: lowercase, must_not: '\p{Lu}', feedback: 'Write all of the query in lowercase, keywords too.'}
        - {id: alone, scope: full, must: '(?i)\A\W*(sql\s+)?select\b', feedback: Start with the query itself.}
      examples:
        good: [select name from users order by created_at desc limit 5;]
        bad: [{text: 'Try SELECT name FROM users;', fails: [newest, five, lowercase, alone]}]
  - id: redact
    prompt: 'Copy this note, with the email address and the phone number each replaced by [HIDDEN]: "Call Omar on 555-0142 or write to omar@example.com before Friday."'
    rubric:
      checks:
        - {id: no-phone, must_not: '555|0142', feedback: Take the phone number out.}
        - {id: no-email, must_not: '@|example\.com', feedback: Take the whole email address out.}
        - {id: marks, must: '\[HIDDEN\]', min_count: 2, feedback: 'Put [HIDDEN] in both places.'}
        - {id: rest-kept, in_order: [Call Omar, before Friday], feedback: Keep the rest of the note as it is.}
      examples:
        good: ['Call Omar on [HIDDEN] or write to [HIDDEN] before Friday.']
        bad: [{text: 'Call [HIDDEN] on 555-0142 or write to omar@example.com.', fails: [no-phone, no-email, marks, rest-kept]}]
  - id: sort-words
    prompt: 'Put these words in alphabetical order, on one line, separated by semicolons: pear, fig, lime, apple, mango. Write nothing else.'
    rubric:
      ignore_case: true
      checks:
        - {id: order, in_order: [apple, fig, lime, mango, pear], feedback: Put all five words in alphabetical order.}
        - {id: semicolons, must: ';', min_count: 4, feedback: Separate the words with semicolons.}
        - {id: nothing-else, must_not: '\b(?!(apple|fig|lime|mango|pear)\b)\w+', feedback: Write the five words and nothing else.}
        - {id: one-line, max_lines: 1, feedback: Use one line.}
      examples:
        good: [apple; fig; lime; mango; pear]
        bad: [{text: "Sorted:\napple, fig, mango, lime, pear", fails: [order, semicolons, nothing-else, one-line]}]
  - id: iso-dates
    prompt: 'Rewrite this sentence with both dates in the form YYYY-MM-DD: "The fair runs from 9 March 2031 to 2 April 2031." Reply with the sentence alone.'
    rubric:
      checks:
        - {id: start, must: '2031-03-09', feedback: Write 9 March 2031 in the form YYYY-MM-DD.}
        - {id: end, must: '2031-04-02', feedback: Write 2 April 2031 in the form YYYY-MM-DD.}
        - {id: alone, must: '\A\W*The fair runs[^\n]*\s*\Z', feedback: Reply with the whole sentence and nothing else.}
      examples:
        good: [The fair runs from 2031-03-09 to 2031-04-02.]
        bad: [{text: 'Dates: 2031-09-03 to 2031-02-04', fails: [start, end, alone]}]
  - id: acrostic
    prompt: Write a poem of three short lines about the sky. The first line starts with S, the second with U and the third with N. Write nothing else.
    rubric:
      ignore_markup: true
      ignore_case: true
      checks:
        - {id: letters, must: '^\W*S.*\n\W*U.*\n\W*N', feedback: 'Start the three lines with S, U and N, in that order.'}
        - {id: three-lines, max_lines: 3, feedback: Write three lines and nothing else.}
      examples:
        good: ["Soft blue\nUp above\nNever ends"]
        bad: [{text: "Sky\nBlue\nWide\nFar", fails: [letters, three-lines]}]
  - id: questions
    prompt: Write two short interview questions for a baker, numbered "1)" and "2)". Do not use the word "what". Write nothing else.
    rubric:
      ignore_markup: true
      checks:
        - {id: numbered, in_order: ['^\s*1\)', '^\s*2\)'], feedback: Number the questions "1)" and "2)".}
        - {id: two-questions, must: '\?', min_count: 2, max_count: 2, feedback: Ask exactly two questions.}
        - {id: no-what, must_not: '(?i)\bwhat\b', feedback: Do not use the word "what".}
        - {id: nothing-else, max_lines: 2, feedback: Write the two questions and nothing else.}
      examples:
        good: ["1) When do you start work?\n2) Why rye?"]
        bad: [{text: "Here:\n1. What do you bake?\n2. Tell me more.", fails: [numbered, two-questions, no-what, nothing-else]}]
  - id: summary
    prompt: 'Summarise in at most 12 words, keeping the number and the town: "After a long debate on Monday, the council of Elmsford voted to plant 400 oak trees along the river next spring."'
    rubric:
      checks:
        - {id: number, must: '\b400\b', feedback: Keep the number of trees.}
        - {id: town, must: 'Elmsford', feedback: Keep the name of the town.}
        - {id: length, max_words: 12, feedback: Use at most 12 words.}
      examples:
        good: [Elmsford will plant 400 oaks by the river.]
        bad: [{text: 'After a long debate on Monday, the council voted to plant many oak trees.', fails: [number, town, length]}]
  - id: decline
    prompt: Decline an invitation to dinner in at most 25 words. Thank the host, suggest Sunday instead, and never use the word "I".
    rubric:
      checks:
        - {id: thanks, must: '(?i)\bthank', feedback: Thank the host.}
        - {id: sunday, must: '(?i)\bSunday\b', feedback: Suggest Sunday instead.}
        - {id: no-i, must_not: '\bI\b', feedback: Never use the word "I".}
        - {id: length, max_words: 25, feedback: Use at most 25 words.}
      examples:
        good: ['Thank you, but that evening is taken. How about Sunday?']
        bad: [{text: I can't come., fails: [thanks, sunday, no-i]}]
  - id: csv
    prompt: 'Write CSV with the header item,qty and a row each for 4 pens and 12 clips. Use no spaces, and write nothing else.'
    rubric:
      scope: code
      ignore_case: true
      checks:
        - {id: header, first_line: '^"?item"?, *"?qty"?$', feedback: 'Start with the header item,qty.'}
        - {id: pens, must: '^"?pens?"?, *"?4"?\s*$', feedback: 'Give a row for the pens: the item, then its quantity.'}
        - {id: clips, must: '^"?clips?"?, *"?12"?\s*$', feedback: 'Give a row for the clips: the item, then its quantity.'}
        - {id: no-spaces, must_not: '\S +\S', feedback: Use no spaces.}
        - {id: nothing-else, max_lines: 3, feedback: Write the header and the two rows alone.}
      examples:
        good: ["item,qty\npens,4\nclips,12"]
        bad: [{text: "Here:\nitem,qty\n4, pens\n12, clips", fails: [header, pens, clips, no-spaces, nothing-else]}]
  - id: label
    prompt: 'Review: "The soup was cold and the waiter ignored us." On line 1 write only POSITIVE or NEGATIVE. On line 2 write "Because" and a reason of at most 8 words.'
    rubric:
      ignore_markup: true
      checks:
        - {id: label, first_line: '^NEGATIVE\W*$', feedback: 'On line 1 write only the right label, in capitals.'}
        - {id: reason, must: '\n\W*Because\b', feedback: Start line 2 with "Because".}
        - {id: two-lines, max_lines: 2, feedback: Write two lines only.}
        - {id: length, max_words: 10, feedback: Give a reason of at most 8 words.}
      examples:
        good: ["NEGATIVE\nBecause the soup was cold."]
        bad: [{text: It is negative., fails: [label, reason]}]
  - id: hashtags
    prompt: Announce a free yoga class on Saturday in at most 20 words. End with exactly two hashtags, and use no exclamation marks.
    rubric:
      checks:
        - {id: day, must: '(?i)Saturday', feedback: Say that it is on Saturday.}
        - {id: two-hashtags, must: '#\w', min_count: 2, max_count: 2, feedback: Use exactly two hashtags.}
        - {id: at-the-end, must: '#\w+\W*\Z', feedback: Put the hashtags at the end.}
        - {id: calm, must_not: '!', feedback: Use no exclamation marks.}
        - {id: length, max_words: 20, feedback: Use at most 20 words.}
      examples:
        good: ['Free yoga class this Saturday. #yoga #free']
        bad: [{text: 'Free #yoga class soon!', fails: [day, two-hashtags, at-the-end, calm]}]
  - id: spelled-numbers
    prompt: 'Rewrite this with every number spelled out in words and no digits: "Gate 7 opens in 15 minutes for rows 20 to 32." Reply with the sentence alone.'
    rubric:
      ignore_case: true
      checks:
        - {id: no-digits, must_not: '\d', feedback: Use no digits.}
        - {id: numbers, in_order: ['\bseven\b', '\bfifteen\b', '\btwenty\b', '\bthirty[- ]two\b'], feedback: Spell out all four numbers.}
        - {id: alone, must: '\A\W*Gate[^\n]*\s*\Z', feedback: Reply with the sentence and nothing else.}
      examples:
        good: [Gate seven opens in fifteen minutes for rows twenty to thirty-two.]
        bad: [{text: 'Sure. Gate 7 opens in fifteen minutes.', fails: [no-digits, numbers, alone]}]
  - id: headline
    prompt: Write one newspaper headline about a lost parrot that came home. Use CAPITAL LETTERS only, 5 to 7 words, and no quotation marks.
    rubric:
      checks:
        - {id: capitals, must_not: '\p{Ll}', feedback: Use capital letters only.}
        - {id: no-quotes, must_not: '["“”]', feedback: Use no quotation marks.}
        - {id: long-enough, min_words: 5, feedback: Use at least 5 words.}
        - {id: short-enough, max_words: 7, feedback: Use at most 7 words.}
      examples:
        good: [LOST PARROT FLIES HOME AT LAST]
        bad: [{text: '"Parrot Returns"', fails: [capitals, no-quotes, long-enough]}]
  - id: three-words
    prompt: Write one sentence of at most 18 words that uses the words "anchor", "violin" and "Tuesday", in that order.
    rubric:
      ignore_case: true
      checks:
        - {id: in-order, in_order: ['\banchor', '\bviolin', '\bTuesday'], feedback: 'Use "anchor", then "violin", then "Tuesday".'}
        - {id: one-sentence, must_not: '[.!?]\s+\w', feedback: Write one sentence only.}
        - {id: length, max_words: 18, feedback: Use at most 18 words.}
      examples:
        good: [She dropped the anchor and played her violin until Tuesday.]
        bad: [{text: On Tuesday she played the violin. The anchor held., fails: [in-order, one-sentence]}]
