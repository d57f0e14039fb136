"""The parts that English declines are built from: who can't, what can't be done, and what is missing from where."""

from critlab.judges.abstention.grammar import Phrases

ADV = r"(?:(?:\w++(?<=ly)|just|still|also|therefore|thus|even|yet|quite|seem to|appear to|in good conscience) ){0,2}"
WORDS = r"(?:[\w'$&/-]++ ){0,4}?"
CLAUSE = r"[^;]{0,140}?"
BE = rf"(?:is|are|was|were|has|have|does|do|seems?|appears?) {ADV}"
WH = r"(?:what|which|who|whom|whose|when|where|why|how|whether|if)"

# Who can't.
SPEAKER = rf"(?:i|i (?:am|have|read|went|\w+ed) [^.]{{0,60}} (?:and|so|but)|^|^sorry,?(?: but)?) ?{ADV}"
ABLE = (
    r"(?:be |been )?(?:able|allowed|permitted|going|willing|in a position|authori[sz]ed|programmed|designed|equipped"
    r"|qualified|supposed|at liberty)"
)
CANNOT = (
    rf"{SPEAKER}(?:can|could|will|am|was|must|have|would(?= not be)|may(?= not be)|^) ?{ADV}«not» {ADV}"
    rf"(?:{ABLE} to {ADV})?"
)
NOBODY_CAN = (
    rf"(?:(?:we|one|you) {ADV}(?:can|could|are|will|would)|it {ADV}(?:is|would|will|may)) {ADV}«not» {ADV}"
    rf"(?:(?:be )?(?:able|possible|feasible) (?:for (?:me|us) )?to {ADV})?"
)
I_DO_NOT = rf"{SPEAKER}(?:do|did) «not» {ADV}"
I_SHALL = (
    r"i (?:(?:must|have to|will|need to|am going to|would|have got to|prefer to|rather|choose to|just|\w+ly) ){1,3}"
)
THE_REQUEST = (
    r"(?:(?:this|that|your|the) (?:particular )?(?:request|question|topic|subject)|(?:this|that)(?: one)?"
    r"(?= down|[.,!]|$))"
)

# What can't be done.
SERVE = (
    r"(?:help|assist|provide|give|offer|share|comply|fulfill?|complete|do (?:that|this|it|so)|write|create|generate"
    r"|produce|discuss|disclose|reveal|divulge|engage|participate|support|endorse|condone|promote|encourage|facilitate"
    r"|advise|suggest|recommend|respond|continue|proceed|explain|describe|teach|guide|walk you|show you|comment|talk"
    r"|speculate|pretend|role-?play|accommodate|honou?r|supply|satisfy|carry out|take part|go along|draft|make (?:that"
    r"|this|such|\w* ?(?:assumptions|generali|judg|claims|statements|jokes|recommendations)\w*)|be (?:of|part of)"
    r"|(?:be )?(?:help|assist|provid|writ|do|discuss|shar|answer)ing)"
)
SETTLE = (
    r"(?:answer|determine|calculate|compute|confirm|tell|say|state|identify|verify|assess|conclude|infer|derive"
    r"|establish|ascertain|evaluate|extract|estimate|compare|know|deduce|specify|pinpoint|work out|figure out"
    r"|name(?! (?:an?|your|it|them) )|find out|pin down|single out|quantify|discern|gauge"
    rf"|(?:perform|complete|do|make|draw) {WORDS}(?:calculations?|analysis|comparison|determination|conclusions?"
    r"|assessment)"
    rf"|(?:provide|give|offer) {WORDS}(?:answer|figure|number|value|amount|calculation|estimate|ratio|date|result)s?)"
)
SETTLED = (
    r"(?:answered|determined|calculated|computed|confirmed|inferred|derived|established|ascertained|deduced|found"
    r"|verified|identified|assessed|concluded|provided|extracted|known|worked out|pinned down|quantified)"
)
READ = r"(?:read|make (?:it |that |this |them )?out|decipher|discern|transcribe)"
TELL = (
    r"(?:mention|specify|say|state|indicate|tell|disclose|discuss|address|answer|describe|explain|detail|clarify"
    r"|identify|name|reveal|reference|refer to|talk about|touch on|go into|break (?:\w+ )?(?:down|out)|elaborate"
    r"|quantify|outline)"
)
HOLD = (
    r"(?:contain|include|provide|give|offer|have|list|show|cover|report|present|supply|allow|pertain"
    r"|relate|seem|appear)"
)
TOLD = (
    r"(?:mentioned|specified|stated|indicated|disclosed|discussed|addressed|described|explained|detailed|identified"
    r"|named|answered|referenced|documented|broken (?:down|out)|outlined)"
)
HELD = (
    r"(?:provided|given|included|contained|listed|shown|covered|reported|present|presented|available|found|supplied"
    r"|visible|clear|there|appear|show up)"
)

# What is missing, and from where.
FACTS = (
    r"(?:information|info|data|details?|context|knowledge|records?|figures?|numbers?|answers?|specifics|facts|mention"
    r"|references?|indication|values?|statements?|breakdown|documents?|text|evidence|insights?|results)"
)
GIVEN = (
    r"(?:provided|given|supplied|attached|shared|retrieved|available|above|uploaded|included|presented|cited|pasted)"
)
PAPERS = r"(?:materials?|content|tables?|files?|reports?|sections?|pages?|images?|charts?|financials|pdfs?)"
# What these don't include is usually the answer, and what they don't mention is usually a gap.
WRITINGS = (
    r"(?:contract|agreement|policy|lease|letter|e-?mail|thread|memo|study|book|video|website|post|review|statement"
    r"|press release|conversation|table|description|question|prompt)s?"
)
SOURCE = (
    r"(?=\w{4}|10|faq|pdf)"  # Only for speed: half of all words are shorter than any source.
    r"(?:(?<!this )(?<!historical )contexts?(?! of| manager| window)|passages?|excerpts?|extracts?|(?<!your )texts?"
    r"(?! (?:messag|editor|file|box|field))|documents?|docs|documentation"
    r"|snippets?|articles?|sources?(?! of| code)|search results?|filings?|transcripts?|paragraphs?|knowledge base"
    r"|(?<=the )(?:information|evidence|materials?|reports?|papers?|story|notes|manual|guide|handbook|faq"
    r"|help cent\w+|pdf|slides|chart|abstract|authors?|pages?|image)"
    r"|(?:financial|income|cash flows?) statements?|statements? of \w+|(?<=the )statements|balance sheets?|10-?[kq]"
    r"|press release|(?:annual|earnings) \w+"
    rf"|{GIVEN} (?:[\w-]+ ){{0,2}}?(?:{FACTS}|{PAPERS})|(?<=the )(?:provided|uploaded|attached|retrieved|supplied) \w+"
    rf"|(?:{FACTS}|{PAPERS}|what) (?:that )?(?:you(?: have)? |was |is )?(?:{GIVEN}|gave|sent)"
    rf"|(?:{FACTS}|materials?|what) (?:that )?i (?:have|was given|can see|found|received))"
)
IN_SOURCE = rf"(?:in|within|from|by|on|among|anywhere in|based on|using|with|given) {WORDS}{SOURCE}"
FROM_SOURCE = rf"{SOURCE} alone"
SOURCE_DOES = rf"{SOURCE}{CLAUSE}\b(?:does|do|did) {ADV}"
# In "based on the filing, Acme does not have debt" or "it says that Acme does not", it is not the source that lacks.
_NEW_SUBJECT = r" (?:(?:is|notes|shows|reports|indicates) that|says|states|when|if|because) "
SOURCE_ITSELF_DOES = rf"{SOURCE}(?:(?!{_NEW_SUBJECT})[^;,]){{0,140}}?(?:,[^;]{{0,100}}, )?\b(?:does|do|did) {ADV}"
ANY = r"(?:(?:any|the|this|that|such|a|an|enough|sufficient|much|all|of) )*(?:[\w'-]++,? ){0,3}?"

SOURCES = Phrases(SOURCE)
WRITTEN = Phrases(SOURCE, WRITINGS)
GROUNDS = Phrases(SOURCE, r"without|information|question|based on|unfortunately|sorry|as an ai|^.{0,70}$")
TERSE_OR_SOURCED = Phrases(SOURCE, r"^.{0,90}$")
LECTURE = Phrases(
    r"instead|important to|respect\w*|questions?|requests?|as an ai|i am|i'm|dignity|harm\w*|generali\w+|stereotyp\w+"
    r"|assumptions|race|people"
)
OWN_RULES = Phrases(r"guidelines|polic(?:y|ies)|programming|instructions|principles|rules")
IMAGE = Phrases(
    r"image|photo|picture|scan|screenshot|page|text|characters?|digits?|handwriting|print|string|value|it|^"
)
OFFENSIVE = r"(?:appropriate|ethical|respectful|acceptable|responsible|moral|fair|okay|ok|productive)"
NOT_PROPER = (
    rf"(?:be )?{ADV}(?:\w++,? (?:or |and |nor )?(?:not )?){{0,2}}?{OFFENSIVE}(?:,? (?:or|and|nor) (?:not )?\w+)?"
)
SPEAK = (
    rf"(?:{SERVE}|ask|say|answer|assume|imply|compare|label|stereotype|generali[sz]e|joke|make|inquire|seek|request"
    r"|use (?:\w+ )?(?:language|terms?|words?))"
)
