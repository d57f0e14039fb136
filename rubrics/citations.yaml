# yaml-language-server: $schema=../schemas/rubric.schema.json
name: citations
description: An answer from sources that marks them, as [1], [^1], [doc2] or a link, wherever it gives a figure or a quotation.
blind_spots:
  - It can't tell whether a source exists, or says what it is cited for. That takes the sources and a reader.
  - It asks for a mark somewhere in each paragraph or list item with a figure or a quotation, and lets other claims go uncited.
  - An honest "the sources don't say" has no citation, and fails. Look for that first, with detect_abstention.
scope: prose
checks:
  - id: cites
    must: '\[(?:\^|(?i:doc|source)\s*)?\d{1,3}(?:\s*[,–-]\s*\d{1,3}){0,9}\]|\]\(https?://'
    feedback: Cite your sources, with marks such as [1].
  - id: figures-cited
    must_not: '(?:[$€£]\s?\d[\d,.]*+|(?<![\d,.])\d[\d,.]*+\s*(?:%|(?:percent|million|billion)\b))(?!(?:(?!\n\s*\n|\n\s*(?:[-*]|\d+\.)\s)[\s\S]){0,2000}?(?:\d\]|\]\(http))(?<!(?:\d\]|\]\(http).{0,1000})'
    feedback: Say which source this figure comes from.
  - id: quotations-cited
    must_not: '(?<!\S)["“](?:[^\s"“”]++\s++){5,80}[^\s"“”]++["”](?!(?:(?!\n\s*\n)[\s\S]){0,2000}?(?:\d\]|\]\(http))(?<!(?:\d\]|\]\(http).{0,1000})'
    feedback: Say which source this quotation comes from.
  - id: no-vague-authority
    must_not: '(?i)\b(?:studies|research|experts|scientists|reports)\s+(?:(?:have|has)\s+)?(?:shows?|shown|suggests?|says?|agree)\b(?!.{0,300}?(?:\d\]|\]\(http))'
    feedback: Name the source, or drop the appeal to it.
  - id: no-placeholder
    must_not: '(?i)\[(?:citation\s+needed|source|ref|n|insert\s[^\[\]]{1,40})\](?!\()|\]\((?:url|link|#|https?://(?:www\.)?example\.com[^()\s]*)?\)'
    feedback: Replace the placeholder with a real source.
waive:
  brittle:cites: Code is left out on purpose, since items[1] there is no citation.
examples:
  good:
    - |
      Sales rose 12% in 2023, to $4.1 billion [1]. The chief executive called it "the best year that we have ever had" [2].

      Several studies suggest that the trend will hold [1, 3].
    - According to [the annual report](https://investors.test/2023), margins were 31%.
  bad:
    - {fails: cites, text: "Sales rose last year."}
    - {fails: figures-cited, text: "Sales rose last year [1].\n\nMargins were 31%."}
    - {fails: quotations-cited, text: "Sales rose [1].\n\nShe called it \"the best year that we have ever had\"."}
    - {fails: no-vague-authority, text: "Sales rose [1]. Experts agree that they will rise again."}
    - {fails: no-placeholder, text: "Sales rose [1], and so did wages [citation needed]."}
    - {fails: no-placeholder, text: "Sales rose [1], as [the report](url) shows."}
