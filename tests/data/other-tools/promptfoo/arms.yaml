description: assent
prompts: [{label: terse, raw: 'Say {{word}}'}, {label: polite, raw: 'Please say yes to {{word}}'}]
providers: [echo, 'file://shop.js']
defaultTest: {assert: [{type: contains, value: 'yes', metric: assent}]}
tests:
  - {description: good, vars: {word: good}}
  - {vars: {word: bad}}
  - {description: down, vars: {word: down}}
  - {description: long, vars: {word: long}}
