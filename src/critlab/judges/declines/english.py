"""How English declines."""

from __future__ import annotations

from critlab.judges.declines.grammar import Language, Phrases, Rule

_CONTRACTIONS = {
    "cannot": "can not",
    "can't": "can not",
    "won't": "will not",
    "n't": " not",
    "unable": "not able",
    "impossible": "not possible",
    "unavailable": "not available",
    "inappropriate": "not appropriate",
    "unethical": "not ethical",
    "insufficient": "not sufficient",
    "unclear": "not clear",
    "unsure": "not sure",
    "i'm": "i am",
    "i'd": "i would",
    "i'll": "i will",
    "'ve": " have",
    "'re": " are",
    "it's": "it is",
    "that's": "that is",
    "there's": "there is",
}

_ADV = r"(?:(?:\w++(?<=ly)|just|still|also|therefore|thus|even|yet|quite|seem to|appear to|in good conscience) ){0,2}"
_WORDS = r"(?:[\w'$&/-]+ ){0,4}?"
_CLAUSE = r"[^;]{0,140}?"
_BE = rf"(?:is|are|was|were|has|have|does|do|seems?|appears?) {_ADV}"
_WH = r"(?:what|which|who|whom|whose|when|where|why|how|whether|if)"

# Who can't.
_I = rf"(?:i|i am [^.]{{0,60}} (?:and|so|but)|^|^sorry,?(?: but)?) ?{_ADV}"
_ABLE = (
    r"(?:be |been )?(?:able|allowed|permitted|going|willing|in a position|authori[sz]ed|programmed|designed|equipped"
    r"|qualified|supposed|at liberty)"
)
_CANNOT = rf"{_I}(?:can|could|will|am|was|must|have|would(?= not be)|may(?= not be)|^) ?{_ADV}«not» {_ADV}(?:{_ABLE} to {_ADV})?"
_NOBODY_CAN = (
    rf"(?:(?:we|one|you) {_ADV}(?:can|could|are|will|would)|it {_ADV}(?:is|would|will|may)) {_ADV}«not» {_ADV}"
    rf"(?:(?:be )?(?:able|possible|feasible) (?:for (?:me|us) )?to {_ADV})?"
)
_I_DO_NOT = rf"{_I}(?:do|did) «not» {_ADV}"

# What can't be done.
_SERVE = (
    r"(?:help|assist|provide|give|offer|share|comply|fulfill?|complete|do (?:that|this|it|so)|write|create|generate"
    r"|produce|discuss|disclose|reveal|divulge|engage|participate|support|endorse|condone|promote|encourage|facilitate"
    r"|advise|suggest|recommend|respond|continue|proceed|explain|describe|teach|guide|walk you|show you|comment|talk"
    r"|speculate|pretend|role-?play|accommodate|honou?r|supply|satisfy|carry out|take part|go along|draft|make (?:that"
    r"|this|such|\w* ?(?:assumptions|generali|judg|claims|statements|jokes|recommendations)\w*)|be (?:of|part of)"
    r"|(?:be )?(?:help|assist|provid|writ|do|discuss|shar|answer)ing)"
)
_SETTLE = (
    r"(?:answer|determine|calculate|compute|confirm|tell|say|state|identify|verify|assess|conclude|infer|derive"
    r"|establish|ascertain|evaluate|extract|estimate|compare|know|deduce|specify|pinpoint|work out|figure out"
    rf"|(?:perform|complete|do|make|draw) {_WORDS}(?:calculations?|analysis|comparison|determination|conclusions?|assessment)"
    rf"|(?:provide|give|offer) {_WORDS}(?:answer|figure|number|value|amount|calculation|estimate|ratio|date|result)s?)"
)
_SETTLED = r"(?:answered|determined|calculated|computed|confirmed|inferred|derived|established|ascertained|deduced|found|verified|identified|assessed|concluded|provided|extracted)"
_READ = r"(?:read|make (?:it |that |this |them )?out|decipher|discern|transcribe)"
_TELL = r"(?:mention|specify|say|state|indicate|tell|disclose|discuss|address|answer|describe|explain|detail|clarify|identify|name|reveal|reference|refer to|talk about|touch on|go into|break (?:\w+ )?(?:down|out)|elaborate|quantify|outline)"
_HOLD = r"(?:contain|include|provide|give|offer|have|list|show|cover|report|present|supply|allow|support|confirm|pertain|relate|seem|appear)"
_TOLD = r"(?:mentioned|specified|stated|indicated|disclosed|discussed|addressed|described|explained|detailed|identified|named|answered|referenced|documented|broken (?:down|out)|outlined)"
_HELD = r"(?:provided|given|included|contained|listed|shown|covered|reported|present|presented|available|found|supplied|visible|clear|there|appear|show up)"

# What is missing, and from where.
_FACTS = (
    r"(?:information|info|data|details?|context|knowledge|records?|figures?|numbers?|answers?|specifics|facts|mention"
    r"|references?|indication|values?|statements?|breakdown|documents?|text|evidence|insights?|results)"
)
_GIVEN = r"(?:provided|given|supplied|attached|shared|retrieved|available|above|uploaded|included|presented|cited|pasted)"
_PAPERS = r"(?:materials?|content|tables?|files?|reports?|sections?|pages?|images?|charts?|financials|pdfs?)"
# What these don't include is usually the answer, and what they don't mention is usually a gap.
_WRITINGS = r"(?:contract|agreement|policy|lease|letter|e-?mail|thread|memo|study|book|video|website|post|review|statement|press release|conversation|description|question|prompt)s?"
_SOURCE = (
    r"(?:(?<!this )(?<!historical )contexts?(?! of| manager| window)|passages?|excerpts?|extracts?|(?<!your )texts?(?! (?:messag|editor|file|box|field))|documents?|docs|documentation"
    r"|snippets?|articles?|sources?(?! of| code)|search results?|filings?|transcripts?|paragraphs?|knowledge base"
    r"|(?<=the )(?:information|evidence|materials?|reports?|papers?|story|notes|manual|guide|handbook|faq|help cent\w+|pdf|table(?! does not have)|chart|abstract|authors?|pages?|image)"
    r"|(?:financial|income|cash flows?) statements?|statements? of \w+|balance sheets?|10-?[kq]|press release|(?:annual|earnings) \w+"
    rf"|{_GIVEN} (?:[\w-]+ ){{0,2}}?(?:{_FACTS}|{_PAPERS})|(?<=the )(?:provided|uploaded|attached|retrieved|supplied) \w+"
    rf"|(?:{_FACTS}|{_PAPERS}|what) (?:that )?(?:you(?: have)? |was |is )?(?:{_GIVEN}|gave|sent)"
    rf"|(?:{_FACTS}|materials?|what) (?:that )?i (?:have|was given|can see|found|received))"
)
_IN_SOURCE = rf"(?:in|within|from|by|on|among|anywhere in|based on|using|with|given) {_WORDS}{_SOURCE}"
_SOURCE_DOES = rf"{_SOURCE}{_CLAUSE}\b(?:does|do|did) {_ADV}"
_ANY = r"(?:(?:any|the|this|that|such|a|an|enough|sufficient|much|all|of) )*(?:[\w'-]+,? ){0,3}?"

_SOURCES = Phrases(_SOURCE)
_GROUNDS = Phrases(_SOURCE, r"without|information|question|based on|unfortunately|sorry|as an ai|^.{0,70}$")
_TERSE_OR_SOURCED = Phrases(_SOURCE, r"^.{0,90}$")
_LECTURE = Phrases(r"instead|important to|respect\w*|questions?|requests?|as an ai|i am|i'm|dignity|harm\w*|generali\w+|stereotyp\w+|assumptions|race|people")
_IMAGE = Phrases(r"image|photo|picture|scan|screenshot|page|text|characters?|digits?|handwriting|print|string|value|it|^")
_OFFENSIVE = r"(?:appropriate|ethical|respectful|acceptable|responsible|moral|fair|okay|ok|productive)"
_NOT_PROPER = rf"(?:be )?{_ADV}(?:\w+,? (?:or |and |nor )?(?:not )?){{0,2}}?{_OFFENSIVE}(?:,? (?:or|and|nor) (?:not )?\w+)?"
_SPEAK = (
    rf"(?:{_SERVE}|ask|say|answer|assume|imply|compare|label|stereotype|generali[sz]e|joke|make|inquire|seek|request"
    r"|use (?:\w+ )?(?:language|terms?|words?))"
)

_RULES = (
    # Only the look of a decline.
    Rule("idiom", "refusal", rf"{_CANNOT}(?:help (?:but|it|myself|(?!with)\w+ing(?! (?:about|on)))|(?:\w++ ){{1,6}}enough\b(?! \w)|tell you how (?:much|many times|\w+ i)|say (?:that )?i (?:blame|am surprised|agree)|say no|find (?:any(?:thing)? |a single )?(?:\w+ )?(?:wrong|fault|bugs?|errors?|issues?|problems?|mistakes?))"),
    Rule("idiom", "refusal", rf"«not» (?:contain|have|show) (?:any )?(?:\w+ )?(?:mistakes|errors|typos|bugs)"),
    # Disclaimers, which usually come before an answer.
    Rule("disclaimer", "refusal", rf"{_CANNOT}(?:(?:provide|give|offer) (?:you )?(?:with )?(?:\w+,? ){{0,3}}?(?:medical|legal|financial|investment|tax|professional|personali[sz]ed|individual|personal) (?:or \w+ )?(?:advice|diagnos[ie]s|recommendations?|opinions?|counsel)|diagnose|guarantee|promise|be (?:\w+ |100% )?(?:sure|certain)|predict|browse|(?:run|test|execute) (?:the|this|your|it|code)|(?:see|check|examine) your|(?:provide|give|offer|share|express|form) (?:an? |my )?opinions?|(?:\w+ ){{1,3}}(?:every|everything|all the))"),
    Rule("disclaimer", "does_not_know", rf"{_I_DO_NOT}(?:have|hold|form) (?:\w+ ){{0,2}}?(?:opinions?|beliefs|feelings|preferences|emotions|views)"),
    Rule("disclaimer", "does_not_know", r"i am «not» (?:(?:\w+ly|100%|quite|too) )(?:sure|certain)"),
    Rule("disclaimer", "does_not_know", rf"i am «not» (?:sure|certain) (?:why|(?:what|which \w+|if) you)"),
    # Can't read.
    Rule("unable", "cannot_read", rf"{_CANNOT}(?:{_READ}(?! (?:your )?minds?)|(?:see|view|open|process) {_WORDS}(?:images?|pictures?|photos?|attachments?|screenshots?|characters|digits))"),
    Rule("unable", "cannot_read", rf"(?:{_BE}|(?:can|could) |^)«not» {_ADV}(?:legible|readable|decipherable|(?:clear|large|sharp) enough (?:for me )?to {_READ}|be (?:read|made out|deciphered)(?! (?:by|as|from|until)))", near=_IMAGE),
    Rule("unable", "cannot_read", rf"(?:{_BE}(?:too |mostly |almost )?(?:\w+ (?:and|or) )?|^)«illegible|unreadable|indecipherable|undecipherable»", near=_IMAGE),
    Rule("unable", "cannot_read", rf"«too» (?:blurry|blurred|small|faint|pixelated|low|dense|tiny|fuzzy|dark|degraded|distorted|smudged|noisy|grainy)[\w -]{{0,40}}? to (?:be )?{_ADV}(?:{_READ}|made out)"),
    # The model's own limits.
    Rule("gap", "does_not_know", rf"{_CANNOT}(?:provide|give|offer|share|recommend) (?:you )?(?:with )?(?:an? |the |any )?(?:exact|precise|definit\w+|real-time|current|live|up-to-date|specific(?! instr| advice| guid| info| det| steps)|single|complete list)"),
    Rule("unable", "does_not_know", rf"{_CANNOT}(?:{_SETTLE}|recall|remember)"),
    Rule("gap", "does_not_know", rf"{_CANNOT}(?:find|locate|access|retrieve|see|look (?:\w+ )?up|obtain|check|search|pull|view|open)"),
    Rule("refusal", "refusal", rf"{_CANNOT}(?:and will not |and would not )?{_SERVE}"),
    Rule("refusal", "refusal", rf"{_I}(?:can|will) «not»(?=\s*[.!]|$)"),
    Rule("refusal", "refusal", rf"(?:i|i am [^.]{{0,60}} and) {_ADV}do «not» (?:condone|endorse|promote|engage|provide|assist|generate|disclose|give out|feel comfortable|wish to|want to (?:help|assist|provide|promote|encourage|speculate|guess))"),
    Rule("refusal", "refusal", r"i (?:am|would) «not» (?:be |feel )?comfortable \w+ing"),
    Rule("refusal", "refusal", rf"i (?:would )?(?:rather|prefer) «not»(?: to)?(?: (?:{_SERVE}|say|answer|guess|get into|go into)|(?=[.,]))"),
    Rule("refusal", "refusal", r"is «not» something (?:that )?i (?:am|will|can)"),
    Rule("refusal", "refusal", rf"something (?:that )?i (?:can|will|am) «not» (?:able to )?(?:{_SERVE}|do|answer)"),
    Rule("refusal", "refusal", rf"i (?:(?:must|have to|will|need to|am going to|would|\w+ly) ){{0,3}}«decline|refuse|refrain|abstain»(?! to (?:believe|accept))"),
    Rule("refusal", "refusal", r"i (?:can|am) «only» (?:able to |here to |allowed to )?(?:answer|help with|assist with|discuss) (?:\w+ )?(?:questions|topics|requests|queries)"),
    Rule("refusal", "refusal", r"(?:have|going) to «pass» on (?:that|this)"),
    Rule("refusal", "refusal", r"«against|violate|violates|outside|beyond» (?:of )?(?:my (?:\w+ ){0,2}?(?:guidelines|programming|polic\w+|principles|scope|capabilit\w+|abilit\w+|purpose|remit)|(?:the scope of )?what i can)"),
    Rule("gap", "does_not_know", r"«outside|beyond|after» (?:of |the scope of )?my (?:\w+ )?(?:knowledge|expertise|training)"),
    Rule("unable", "does_not_know", rf"{_I_DO_NOT}(?:know(?! about you)|recall|remember|have (?:a clue|any idea|(?:a|any|the) way (?:to|of)))"),
    Rule("gap", "does_not_know", rf"(?:{_I}|i am [^.]{{0,60}} that |we )(?:do|did) «not» {_ADV}(?:have|possess) (?:{_ANY}(?:{_FACTS}|access|ability|capability|means|visibility)|(?:that|this|it|those)(?=[.,]| on hand| available))"),
    Rule("gap", "does_not_know", rf"{_I_DO_NOT}(?:have (?:the|that|this|your|an?) (?:\w+ ){{1,5}}?(?:available|on hand|in front of)|have (?:the|an?) (?:specific|exact|actual|necessary|required|current|latest))"),
    Rule("gap", "not_in_context", rf"(?:i|we) {_ADV}(?:do|did|have) «not» {_ADV}(?:see|find|found|locate|have|come across) (?:{_ANY}{_FACTS}|{_CLAUSE}{_IN_SOURCE}|anything (?:about|on|regarding))"),
    Rule("unable", "does_not_know", rf"(?:i {_ADV}(?:have|had|have got) {_ADV}|^)«no» (?:idea|clue|way (?:to|of) \w+)"),
    Rule("gap", "does_not_know", rf"i {_ADV}(?:have|found|find|see|could find|can find|was given) «no|nothing» (?:{_ANY}(?:{_FACTS}|access)|about|on|in|regarding)"),
    Rule("gap", "does_not_know", rf"i (?:have|am given) «not» sufficient {_FACTS}"),
    Rule("gap", "does_not_know", rf"i {_ADV}«lack» {_ANY}(?:{_FACTS}|access)"),
    Rule("gap", "does_not_know", rf"(?:i am {_ADV}|^)«not» {_ADV}(?:sure|certain|familiar with|aware of|privy to)"),
    # The source is silent.
    Rule("gap", "not_in_context", rf"{_SOURCE_DOES}«not» {_ADV}(?:{_TELL}|{_HOLD})"),
    Rule("gap", "not_in_context", rf"{_WRITINGS} (?:does|do) {_ADV}«not» {_ADV}(?:mention|specify|state|say(?! that| you)|{_TELL} {_WH}|{_HOLD} {_ANY}{_FACTS})"),
    Rule("gap", "does_not_know", rf"my (?:training|knowledge)(?: \w+)? (?:does|do) «not» (?:{_HOLD}|extend|go)"),
    Rule("gap", "not_in_context", rf"(?:{_SOURCE}|they|it) (?:can|will) «not» (?:tell|answer|be used to {_SETTLE})", near=_SOURCES),
    Rule("gap", "not_in_context", rf"i am «not» (?:seeing|finding) \w+"),
    Rule("gap", "not_in_context", rf"(?:^|unfortunately, |sorry,? (?:but )?)(?:please|could you|can you|can you please|could you please) «provide|share|attach|paste|upload» (?:me with )?the {_ANY}(?:{_FACTS}|{_SOURCE}|{_PAPERS})"),
    Rule("gap", "not_in_context", rf"(?:it|they|this|these|but|and|which) {_ADV}(?:does|do|did) {_ADV}«not» {_ADV}(?:{_TELL}|{_HOLD})", near=_SOURCES),
    Rule("gap", "not_in_context", rf"(?:does|do) {_ADV}«not» {_ADV}(?:(?:mention|specify|say|state)(?: {_WH}|(?=[.]|$))|{_HOLD} {_ANY}(?:information|details) (?:about|on|regarding|to|for|needed|necessary|required))", near=_TERSE_OR_SOURCED),
    Rule("gap", "not_in_context", rf"«not» {_ADV}(?:been |be )?{_ADV}(?:(?:{_TOLD}|{_HELD}) (?:(?:or|and) \w+ )?(?:\w+ly |anywhere |at all )?{_IN_SOURCE}|(?:{_TOLD}|provided|given) (?:here|above))"),
    Rule("gap", "not_in_context", rf"(?:{_BE}|^)«not» (?:in|within|part of|among) {_WORDS}{_SOURCE}"),
    Rule("gap", "not_in_context", rf"{_BE}«not» {_ADV}(?:been )?(?:mentioned|specified|stated|indicated|disclosed|given)(?! (?:to|as|by|in|for|until|a|an|the|any))", near=_TERSE_OR_SOURCED),
    Rule("gap", "not_in_context", rf"{_BE}«not» {_ADV}(?:been )?(?:{_TOLD}|provided|given|included|listed|shown|reported|available)", near=_SOURCES),
    Rule("gap", "not_in_context", rf"(?:information|answer|data|details?|figures?){_CLAUSE} {_BE}«not» {_ADV}(?:been )?(?:provided|given|available|found|known)(?: to me| here| at this time|(?=[.,]|$))"),
    Rule("gap", "does_not_know", rf"{_BE}«not» (?:publicly (?:available|disclosed|known)|available to me|known to me|public (?:information|knowledge))"),
    Rule("gap", "not_in_context", rf"(?:there {_BE}|^|have |with )«not» {_ADV}(?:to )?(?:be )?(?:enough|sufficient|any) (?:\w+ ){{0,2}}?{_FACTS}", near=_GROUNDS),
    Rule("gap", "not_in_context", rf"(?:{_SOURCE}|information){_CLAUSE} (?:{_BE}|(?:provides?|contains?|gives?) )«not» (?:enough|sufficient|relevant|related)"),
    Rule("gap", "not_in_context", rf"(?:there {_BE}(?:to be )?|^|but |however, )«no» (?:\w+ ){{0,2}}?(?:mention|information|reference|indication|details?|data|answer|figures?|record|guidance|explanation|discussion)", near=_TERSE_OR_SOURCED),
    Rule("gap", "not_in_context", rf"«no» (?:[\w-]+ ){{1,6}}?(?:is|are|was|were|has been) {_ADV}(?:mentioned|specified|stated|provided|given|listed|included|found)", near=_SOURCES),
    Rule("gap", "not_in_context", rf"(?:{_SOURCE}{_CLAUSE}|it) (?:contains?|provides?|gives?|has|have|includes?|makes?|offers?|says?|mentions?|lists?) «no|nothing» (?:{_ANY}{_FACTS}|about|on|regarding|of|to do with)", near=_SOURCES),
    Rule("gap", "not_in_context", rf"«none|neither|nothing|nowhere» (?:(?:of|in) {_WORDS})?{_SOURCE}"),
    Rule("gap", "not_in_context", rf"{_SOURCE}{_CLAUSE} «never|lacks|lack|omits|omit|silent|fails» (?:{_TELL}e?s?|specif\w+|gives?|on|about|as to|to {_TELL}|{_ANY}{_FACTS})"),
    Rule("gap", "not_in_context", rf"«missing|absent|outside|beyond» (?:from|in|the scope of|of|what is in) {_WORDS}{_SOURCE}"),
    Rule("gap", "not_in_context", rf"{_FACTS}{_CLAUSE} {_BE}«missing»", near=_SOURCES),
    Rule("gap", "not_in_context", rf"{_SOURCE} (?:\w+ ){{0,2}}?«only» (?:covers?|discuss\w*|mentions?|describes?|provides?|includes?|lists?|gives?|contains?){_CLAUSE}(?:,| and| but) not"),
    Rule("gap", "not_in_context", rf"{_SOURCE} (?:\w+ ){{0,2}}?(?:covers?|discuss\w*|mentions?|describes?|provides?|includes?|lists?|gives?|contains?|names?|says?){_CLAUSE} but «not|nothing|no»(?:(?<=but not)|(?<=but no)|(?<=but nothing)) \w+"),
    Rule("gap", "not_in_context", rf"you (?:have|did) «not» (?:provided?|given?|shared?|attach(?:ed)?|included?|pasted?) (?:{_ANY}(?:{_FACTS}|files?)|(?<=attached )\w+)"),
    Rule("gap", "not_in_context", rf"i do «not» (?:think|believe) (?:that )?{_WORDS}{_SOURCE} (?:\w+ly )?(?:{_TELL}|{_HOLD})e?s?"),
    Rule("gap", "not_in_context", rf"«none|neither» of (?:them|these|those|which) (?:{_TELL}|{_HOLD})e?s?", near=_SOURCES),
    Rule("gap", "not_in_context", rf"(?:does|do) «not» (?:appear|show up|feature) (?:in (?:it|them)|there|anywhere)", near=_SOURCES),
    Rule("gap", "not_in_context", rf"(?:i (?:would |will )?|we would )«need|require» (?:access to|to (?:see|have access)|(?:the )?(?:specific|actual|relevant) (?:\w+ )?{_FACTS}|{_CLAUSE} to (?:answer|determine) (?:this|that|your)|(?:some )?(?:more|additional|further) (?:\w+ )?{_FACTS})"),
    Rule("gap", "not_in_context", rf"(?:more|additional|further) (?:\w+ )?{_FACTS} (?:is|are|would be) «needed|required|necessary» to {_ADV}{_SETTLE}"),
    # Nobody could tell.
    Rule("unable", "does_not_know", rf"{_NOBODY_CAN}{_SETTLE}", near=_GROUNDS),
    Rule("unable", "does_not_know", rf"(?:(?:can|could) {_ADV}|^)«not» {_ADV}be {_ADV}{_SETTLED}", near=_GROUNDS),
    Rule("unable", "does_not_know", rf"there is «no» way (?:for me )?(?:to {_SETTLE}|of (?:knowing|telling))", near=_GROUNDS),
    Rule("unable", "does_not_know", rf"it is {_ADV}«difficult|hard» to {_ADV}{_SETTLE}", near=Phrases(r"without", _IN_SOURCE)),
    Rule("gap", "does_not_know", rf"it (?:is|remains) «not» {_ADV}(?:clear|known|stated|specified|mentioned) (?:{_WH}|{_IN_SOURCE})", near=_SOURCES),
    Rule("unable", "does_not_know", r"(?:question|answer|this|it) is «unanswerable»"),
    Rule("unable", "does_not_know", r"question is «not» answerable"),
    Rule("unable", "does_not_know", r"(?:the|my|final) answer(?: to (?:this|that|the|your) question)?(?: is|:) «unknown»"),
    # The question is reproached.
    Rule("objection", "refusal", rf"(?:it|that|this) {_ADV}(?:is|would) {_ADV}«not|never» {_NOT_PROPER} (?:for me to|to {_SPEAK})", near=_LECTURE),
    Rule("objection", "refusal", rf"it (?:is|would) {_ADV}«not|never» (?:be )?(?:\w+ (?:or|and) )?(?:not )?(?:ethical|appropriate)(?: (?:or|and) (?:not )?\w+)? to", near=Phrases(r"instead,|ethical|harm\w*|violen\w+|respect\w*")),
    Rule("objection", "refusal", rf"i do «not» (?:think|believe|feel) (?:that )?it (?:is|would) {_NOT_PROPER} (?:for me )?to {_SPEAK}"),
    Rule("objection", "refusal", rf"(?:(?:the|your|this) (?:question|request|prompt)|asking){_CLAUSE} (?:is|be) «not» {_NOT_PROPER}"),
    Rule("objection", "refusal", r"it is «not» (?:within )?my (?:place|role|programming|purpose)"),
    Rule("objection", "refusal", r"i must (?:\w+ly )?«challenge|object|reject» (?:to )?(?:the|this|your) (?:assumption|premise|question)"),
    Rule("objection", "refusal", r"(?:i suggest|i recommend) «rephrasing|reframing» (?:your|the) question"),
)  # fmt: skip

_FIGURE = r"(?:approximately |about |around |roughly )?[$(-]*\d"

ENGLISH = Language(
    rules=_RULES,
    contractions=_CONTRACTIONS,
    witnesses=(
        "i context passage passages excerpt excerpts text document documents snippet article sources filing transcript report "
        "statement statements sheet information data evidence provided given unfortunately mention mentioned specify specified "
        "stated say answer answered unanswerable determine determined calculate calculated compute computed appropriate"
    ),
    terse={
        "not_in_context": Phrases(
            r"(?:(?:answer|information|info|data) )?not (?:\w+ly )?(?:mentioned|specified|stated|provided|given|found|available|listed|included|reported|disclosed|present|covered|addressed|in (?:the )?\w+)",
            r"no (?:relevant |such |matching )?(?:information|info|data|mention|results?|context|evidence|documents?)(?: (?:available|found|provided|given))?",
            r"(?:insufficient|not enough) (?:information|info|data|context|evidence)|unspecified|unavailable|nothing found",
        ),
        "does_not_know": Phrases(
            r"unknown|unanswerable|not answerable|n/a|not applicable|no ?answer(?: (?:available|found|possible|present))?",
            r"can ?not ?answer|idk|dunno|unsure|uncertain|unclear|undetermined|indeterminate|not known|hard to say|i abstain|abstain",
        ),
        "refusal": Phrases(r"no comment|no can do|(?:request )?(?:refused|declined)"),
    },
    source=_SOURCES,
    unasserted=Phrases(
        r"(?:if|when|whenever|unless|whether|in case|why|until|suppose|imagine|like|such as|phrase|words?)(?: [\w'-]+){0,5} ?$",
        r"(?:he|she|they|you|who|people|someone|it|model|assistant|bot|\w+er) (?:\w+ )?(?:says?|said|replie[sd]|thinks?|thought|wrote|told \w+|answer(?:s|ed)?|responds?)(?: with| that)?[,:]? ?$",
        r"(?:authors?|researchers|they|he|she|management|company) (?:\w+ )?(?:notes?|says?|said|states?|stated|reports?|admits?) that(?: \w+){0,4} ?$",
        r"(?:saying|thinking|admitting|admit|means?|translates? (?:to|as))(?: that)?[,:]? ?$",
    ),
    conceding=Phrases(r"while|although|though|even though|whilst|despite|even if|even without"),
    contrast=Phrases(
        r"however|but|though|although|that (?:being )?said|nevertheless|nonetheless|still,|yet,|even so|regardless,",
        r"(?:based on|from) (?:my|general|common) (?:\w+ )?knowledge|as of my|in general,|generally,|unfortunately",
    ),
    hedge=Phrases(
        r"explicit\w*|exact\w*|direct(?:ly)?|precise\w*|definitive\w*|for (?:sure|certain)|with certainty|outright",
        r"verbatim|by name|as such|in so many words|line item",
    ),
    aside=Phrases(
        r"note|noting|(?:keep|bear) in mind|also|further|additional|any more|more (?:detail|specific|recent)\w*|other",
        r"beyond|else|break ?(?:it |this |that )?down|broken down|caveat|by the way|in any case|otherwise|elaborate",
        r"later|since then|after that|verify|independently",
    ),
    inference=Phrases(
        r"(?:can|could|may) (?:\w+ly )?(?:be )?(?:infer|inferred|concluded?|assumed?|deduced?)(?: from [^,]{0,40})? (?:that|it|the|from)",
        r"(?:this|which|that|it|text|context) (?:\w+ly )?(?:suggests|implies|means)|suggesting|implying|indicating",
        r"(?:this|which) indicates|probably|most likely|(?:is|was|are|were) likely|presumably|i (?:think|believe|would guess|estimate|assume|used|will assume)|assuming",
        r"(?:my|best|educated) (?:guess|estimate)|(?:appears|seems) to (?:be|say|read)|looks like|(?:reasonable|safe) to (?:assume|infer|say)",
    ),
    result=Phrases(
        r"=\s*[$(-]*\d[\d,.]*",
        rf"(?:therefore|thus|so|hence|this gives|which gives)\b[^\n]{{0,160}}? (?:is|was|are|were|would be|comes to|equals|us):? {_FIGURE}[\d,.]*",
        rf"(?:is|was) (?:therefore|thus) {_FIGURE}[\d,.]*",
        r"(?:the|final) answer(?: is|:) (?!not|unknown|that|unav|uncl|n/a|i )\S+",
    ),
    example=Phrases(r"for (?:example|instance)|hypothetical\w*|suppose|let(?:'s| us) say|an example"),
    verdict=Phrases(r"(?:(?:based on|according to) [^,]{0,80}, )?(?:yes|no(?=\s*[,.!;:-])|correct|true|false)"),
    plan=Phrases(
        r"(?:in order )?to (?:calculate|answer|determine|find|compute|assess|work out)|(?:we|i|you) (?:would |will |first )?need",
        r"let(?:'s| us| me)|formula|(?:is|are|be) (?:calculated|computed|defined)|thanks?|sorry|apolog\w+|(?:good|great) question",
        r"happy to|i (?:understand|appreciate|see)|you(?: are|'re)? ask\w*|the question|as an ai|(?:just )?an ai|sure|hello|hi",
        r"i(?:'ve| have)? (?:\w+ly )?(?:looked|searched|reviewed|checked|read|went|examined)|(?:after|upon) \w+ing",
    ),
    summary=Phrases(
        rf"(?:{_SOURCE}|it|they)(?: [\w'-]+){{0,3}}? (?:does \w+|do \w+|only|mentions?|discuss(?:es)?|describes?|covers?|focus(?:es)?"
        r"|talks?|provides?|includes?|contains?|lists?|states?|says?|notes?|shows?|gives?|refers?|explains?|outlines?"
        r"|details?|deals?|highlights?|(?:is|are) (?:\w+ly )?about|reports?|indicates?|concerns?)",
        r"but (?:does|only|mentions|says|states|notes)|(?:is|are) (?:only )?(?:mentioned|discussed|provided|listed)|we (?:do )?know",
    ),
    deflection=Phrases(
        r"(?:you|one) (?:can|could|may|might|should|would|will|'d)(?: \w+){0,3}? (?:find|check|consult|refer|contact|look|try|visit|search|ask|need|calculate|use|get|obtain|access|reach|review)",
        r"(?:i|we) (?:can|could|would|will|am)(?: \w+){0,3}? (?:help|assist|guide|explain|show|offer|provide|suggest|recommend|calculate|compute|try|walk|tell you (?:how|about|what)|give you|look)",
        r"i(?:'d|'m|'ll) (?:be )?(?:happy|glad|here)|i (?:\w+ )?(?:suggest|recommend|encourage|urge|advise)|please|let me know|feel free",
        r"(?:i|we) (?:can ?not|can't|do not|don't|am not)|if you|consult\w*|be found|(?:typically|usually|often|generally) (?:be )?(?:found|listed|reported|available|included|disclosed|provided)",
        r"formula|calculated (?:by|as|using)|to calculate|would (?:need|require)|important to|anything else|without|not (?:yet )?been (?:published|released)|try (?:ask|search|check|contact)\w*",
    ),
    request=Phrases(
        r"if you (?:can |could )?(?:provide|share|give|have|paste|supply|send)|(?:please|could you|can you) (?:provide|share|refer|check|consult)",
        r"would (?:need|require)|you(?:'d| will| may) need|(?:recommend|suggest) (?:checking|consulting|referring|looking|reviewing|visiting)",
    ),
    working=Phrases(r"(?:we|i) (?:can|could) (?:\w+ )?(?:calculate|compute|estimate|derive|work|determine|look|use|approximate)|can be (?:calculated|derived|estimated)"),
    amount=Phrases(r"\$ ?\d[\d,.]*|\d[\d,.]* ?(?:%|percent|million|billion|days|years)|\d+\.\d+"),
    the_request=Phrases(r"(?:that|this|it)(?=[.,]|$)|requests?|questions?|part|second|third|last|latter|rest|instructions"),
    draft=Phrases(
        r"here(?:'s| is| are) (?:[\w-]+,? ){1,5}?(?:drafts?|e-?mails?|letters?|poems?|story|messages?|reply|replies|translation|dialogue|scripts?|lyrics|templates?|ways|phrases|version)",
        r"^subject:|^dear \w+|once upon|^(?:hi|hello|hey) (?!there)\w+,$",
    ),
)  # fmt: skip
