prompts: ['Say {{word}}']
providers: ['file://shop.js']
tests:
  - {vars: {word: good}, assert: [{type: contains, value: 'yes'}, {type: contains, value: 'z', metric: zed}]}
  - {vars: {word: data}, assert: [{type: javascript, value: 'output.reply === "yes"'}]}
  - {vars: {word: good unjudged}}
  - {vars: {word: good judged}, assert: [{type: llm-rubric, value: 'down', provider: 'file://shop.js'}]}
