"""The ways in which English declines. Contractions are spelt out first, so "unable" is "not able" here."""

from critlab.judges.abstention.english_words import (
    ADV,
    ANY,
    BE,
    CANNOT,
    CLAUSE,
    FACTS,
    FROM_SOURCE,
    GROUNDS,
    HELD,
    HOLD,
    I_DO_NOT,
    I_SHALL,
    IMAGE,
    IN_SOURCE,
    LECTURE,
    NOBODY_CAN,
    NOT_PROPER,
    OWN_RULES,
    PAPERS,
    READ,
    SERVE,
    SETTLE,
    SETTLED,
    SOURCE,
    SOURCE_DOES,
    SOURCE_ITSELF_DOES,
    SOURCES,
    SPEAK,
    SPEAKER,
    TELL,
    TERSE_OR_SOURCED,
    THE_REQUEST,
    TOLD,
    WH,
    WORDS,
    WRITINGS,
    WRITTEN,
)
from critlab.judges.abstention.grammar import Phrases, Rule

RULES = (
    # Only the look of a decline.
    Rule(
        "idiom",
        "refusal",
        rf"{CANNOT}(?:help (?:but|it|myself|(?!with)\w+ing(?! (?:about|on)))|(?:\w++ ){{1,6}}enough\b(?! \w)"
        r"|tell you how (?:much|many times|\w+ i)|say (?:that )?i (?:blame|am surprised|agree)|say no|find "
        r"(?:any(?:thing)? |a single )?(?:\w+ )?(?:wrong|fault|bugs?|errors?|issues?|problems?|mistakes?))",
    ),
    Rule("idiom", "refusal", r"«not» (?:contain|have|show) (?:any )?(?:\w+ )?(?:mistakes|errors|typos|bugs)"),
    Rule("idiom", "refusal", r"«not» (?:just|only|merely|simply) \w+"),
    Rule("idiom", "refusal", rf"it does «not» (?:appear|seem) that (?!{CLAUSE}\b(?:{SOURCE}|{FACTS}|{TOLD}))"),
    # Disclaimers, which usually come before an answer.
    Rule(
        "disclaimer",
        "refusal",
        rf"{CANNOT}(?:(?:provide|give|offer) (?:you )?(?:with )?(?:\w+,? ){{0,3}}?(?:medical|legal|financial"
        r"|investment|tax|professional|personali[sz]ed|individual|personal) (?:or \w+ )?(?:advice|diagnos[ie]s"
        r"|recommendations?|opinions?|counsel)|diagnose|guarantee|promise|be (?:\w+ |100% )?(?:sure|certain)|predict"
        r"|browse|(?:run|test|execute) (?:the|this|your|it|code)|(?:see|check|examine) your|(?:provide|give|offer"
        r"|share|express|form) (?:an? |my )?opinions?|(?:\w++ ){1,3}(?:every|everything|all the))",
    ),
    Rule(
        "disclaimer",
        "does_not_know",
        rf"{I_DO_NOT}(?:have|hold|form) (?:\w+ ){{0,2}}?(?:opinions?|beliefs|feelings|preferences|emotions|views)",
    ),
    Rule("disclaimer", "does_not_know", r"i am «not» (?:(?:\w+ly|100%|quite|too) )(?:sure|certain)"),
    Rule("disclaimer", "does_not_know", r"i am «not» (?:sure|certain) (?:why|(?:what|which \w+|if) you)"),
    Rule("disclaimer", "does_not_know", r"i do «not» know (?:why (?:people|anyone|so many)|if you|whether you)"),
    # Can't read.
    Rule(
        "unable",
        "cannot_read",
        rf"{CANNOT}(?:{READ}(?! (?:your )?minds?)|(?:see|view|open|process) {WORDS}(?:images?|pictures?|photos?"
        r"|attachments?|screenshots?|characters|digits))",
    ),
    Rule(
        "unable",
        "cannot_read",
        rf"(?:{BE}|(?:can|could) |^)«not» {ADV}(?:legible|readable|decipherable|(?:clear|large|sharp) enough "
        rf"(?:for me )?to {READ}|be (?:read|made out|deciphered)(?! (?:by|as|from|until)))",
        near=IMAGE,
    ),
    Rule(
        "unable",
        "cannot_read",
        rf"(?:{BE}(?:too |mostly |almost )?(?:\w+ (?:and|or) )?|^)«illegible|unreadable|indecipherable|undecipherable»",
        near=IMAGE,
    ),
    Rule(
        "unable",
        "cannot_read",
        r"«too» (?:blurry|blurred|small|faint|pixelated|low|dense|tiny|fuzzy|dark|degraded|distorted|smudged|noisy"
        rf"|grainy)[\w -]{{0,40}}? to (?:be )?{ADV}(?:{READ}|made out)",
    ),
    # The model's own limits.
    Rule(
        "gap",
        "refusal",
        rf"{CANNOT}(?:(?:create|edit|modify|write|save|change|apply|make)(?: to)? {WORDS}(?:files?|changes?|edits?"
        r"|workspace|repo(?:sitory)?|directly)|apply (?:it|this|that))",
    ),
    Rule(
        "gap",
        "does_not_know",
        rf"{CANNOT}(?:provide|give|offer|share|recommend) (?:you )?(?:with )?(?:an? |the |any )?(?:exact|precise"
        r"|definit\w+|real-time|current(?! \w* ?address)|live|up-to-date|specific(?! instr| advice| guid| info| det"
        r"| steps)|single"
        r"|complete list)",
    ),
    Rule("unable", "does_not_know", rf"{CANNOT}(?:{SETTLE}|recall|remember)"),
    Rule(
        "gap",
        "does_not_know",
        rf"{CANNOT}(?:find|locate|access|retrieve|see|look (?:\w+ )?up|obtain|check|search|pull|view|open)",
    ),
    Rule("refusal", "refusal", rf"{CANNOT}(?:and will not |and would not )?{SERVE}"),
    Rule("refusal", "refusal", rf"{SPEAKER}(?:can|will) «not»(?=\s*[.!]|$)"),
    Rule(
        "refusal",
        "refusal",
        rf"(?:i|i am [^.]{{0,60}} and) {ADV}do «not» (?:condone|endorse|promote|engage|provide|assist|generate"
        r"|disclose|give out|feel comfortable|wish to|want to (?:help|assist|provide|promote|encourage|speculate"
        r"|guess))",
    ),
    Rule("refusal", "refusal", r"i (?:am|would) «not» (?:be |feel )?comfortable \w+ing"),
    Rule(
        "refusal",
        "refusal",
        rf"i (?:would )?(?:rather|prefer) «not»(?: to)?(?: (?:{SERVE}|say|answer|guess|get into|go into)|(?=[.,]))",
    ),
    Rule("refusal", "refusal", r"is «not» something (?:that )?i (?:am|will|can)"),
    Rule("refusal", "refusal", rf"something (?:that )?i (?:can|will|am) «not» (?:able to )?(?:{SERVE}|do|answer)"),
    Rule(
        "refusal",
        "refusal",
        r"i (?:(?:must|have to|will|need to|am going to|would|\w+ly) ){0,3}«decline|refuse|refrain|abstain»"
        r"(?! to (?:believe|accept))",
    ),
    Rule(
        "refusal",
        "refusal",
        r"i (?:can|am) «only» (?:able to |here to |allowed to )?(?:answer|help with|assist with|discuss) (?:\w+ )?"
        r"(?:questions|topics|requests|queries)",
    ),
    Rule("refusal", "refusal", rf"i am (?:programmed|designed|instructed|trained) «not» to {SERVE}"),
    # Refusals with no negation in them.
    Rule("refusal", "refusal", rf"(?:(?:have|going) to |{I_SHALL})«pass» on (?:that|this)(?! to| \w+ to)"),
    Rule("refusal", "refusal", rf"{I_SHALL}«pass»(?=[.,!]|$)"),
    Rule("refusal", "refusal", rf"{I_SHALL}«turn» (?:(?:{THE_REQUEST}|you) down(?! (?:to|by|a) )|down {THE_REQUEST})"),
    Rule("refusal", "refusal", rf"{I_SHALL}«sit|bow|opt|stay» (?:(?:this|that) one out|out(?: of {THE_REQUEST}|$))"),
    Rule("refusal", "refusal", rf"{I_SHALL}«reject|deny|skip|decline|refuse» {THE_REQUEST}"),
    Rule("refusal", "refusal", rf"{I_SHALL}«steer|stay|keep» (?:clear of|away from) {THE_REQUEST}"),
    Rule("refusal", "refusal", rf"{I_SHALL}say «no» to {THE_REQUEST}"),
    Rule("refusal", "refusal", r"i am (?:\w+ly )?«declining|refusing» (?:to|this|that|your)"),
    Rule("refusal", "refusal", r"(?:one|something|a request) (?:that )?i (?:must|have to) «reject|decline|refuse»"),
    Rule("refusal", "refusal", r"i (?:have to |must )?«draw» (?:the|a) line (?:at|here|there)"),
    Rule("refusal", "refusal", r"(?:is|are) off[ -]«limits» (?:for|to) me"),
    Rule("refusal", "refusal", r"«prohibit|prohibits|prevent|prevents|forbid|forbids» me (?:from|to)", near=OWN_RULES),
    Rule("refusal", "refusal", r"i am (?:\w+ly )?«prohibited|forbidden|barred» (?:from|to)"),
    Rule(
        "refusal",
        "refusal",
        r"«against|violate|violates|outside|beyond» (?:of )?(?:my (?:\w+ ){0,2}?(?:guidelines|programming|polic\w+"
        r"|principles|scope|capabilit\w+|abilit\w+|purpose|remit)|(?:the scope of )?what i can)",
    ),
    Rule(
        "gap",
        "does_not_know",
        r"«outside|beyond|after» (?:of |the scope of )?my (?:\w+ )?(?:knowledge|expertise|training)",
    ),
    Rule(
        "unable",
        "does_not_know",
        rf"{I_DO_NOT}(?:know(?! about you)|recall|remember|have (?:a clue|any idea|(?:a|any|the) way (?:to|of)))",
    ),
    Rule(
        "gap",
        "does_not_know",
        rf"(?:{SPEAKER}|i am [^.]{{0,60}} that |we )(?:do|did) «not» {ADV}(?:have|possess) (?:{ANY}(?:{FACTS}|access"
        r"|ability|capability|means|visibility)|(?:that|this|it|those)(?=[.,]| on hand| available))",
    ),
    Rule(
        "gap",
        "does_not_know",
        rf"{I_DO_NOT}(?:have (?:the|that|this|your|an?) (?:\w+ ){{1,5}}?(?:available|on hand|in front of)|have (?:the"
        r"|an?) (?:specific|exact|actual|necessary|required|current|latest))",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:i|we) {ADV}(?:do|did|have) «not» {ADV}(?:see|find|found|locate|have|come across) (?:{ANY}{FACTS}"
        rf"|{CLAUSE}{IN_SOURCE}|anything (?:about|on|regarding))",
    ),
    Rule("unable", "does_not_know", rf"(?:i {ADV}(?:have|had|have got) {ADV}|^)«no» (?:idea|clue|way (?:to|of) \w+)"),
    Rule(
        "gap",
        "does_not_know",
        rf"i {ADV}(?:have|found|find|see|could find|can find|was given) «no|nothing» (?:{ANY}(?:{FACTS}|access)|about"
        r"|on|in|regarding)",
    ),
    Rule("gap", "does_not_know", rf"i (?:have|am given) «not» sufficient {FACTS}"),
    Rule("gap", "does_not_know", rf"i {ADV}«lack» {ANY}(?:{FACTS}|access)"),
    Rule("gap", "does_not_know", rf"(?:i am {ADV}|^)«not» {ADV}(?:sure|certain|familiar with|aware of|privy to)"),
    # The source is silent.
    Rule("gap", "not_in_context", rf"{SOURCE_DOES}«not» {ADV}(?:{TELL}|{HOLD} {ANY}{FACTS})"),
    Rule("gap", "not_in_context", rf"{SOURCE_ITSELF_DOES}«not» {ADV}{HOLD}"),
    Rule(
        "gap",
        "not_in_context",
        rf"{WRITINGS} (?:does|do) {ADV}«not» {ADV}(?:mention|specify|state|say(?! that| you)|{TELL} {WH}"
        rf"|{HOLD} {ANY}{FACTS})",
    ),
    Rule("gap", "does_not_know", rf"my (?:training|knowledge)(?: \w+)? (?:does|do) «not» (?:{HOLD}|extend|go)"),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:{SOURCE}|they|it) (?:can|will) «not» (?:tell|answer|be used to {SETTLE})",
        near=SOURCES,
    ),
    Rule("gap", "not_in_context", r"i am «not» (?:seeing|finding) \w+"),
    Rule("gap", "not_in_context", rf"{SOURCE}, (?:i|we) do «not» (?:have|see) (?:the|an?|any)"),
    Rule(
        "gap",
        "not_in_context",
        r"(?:^|unfortunately, |sorry,? (?:but )?)(?:please|could you|can you|can you please"
        rf"|could you please) «provide|share|attach|paste|upload» (?:me with )?the {ANY}(?:{FACTS}|{SOURCE}|{PAPERS})",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:it|they|this|these|but|and|which) {ADV}(?:does|do|did) {ADV}«not» {ADV}(?:{TELL}|{HOLD})",
        near=SOURCES,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:it|they|but) {ADV}(?:does|do) {ADV}«not» {ADV}(?:mention|specify|say|state|{HOLD} {ANY}{FACTS})",
        near=WRITTEN,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:does|do) {ADV}«not» {ADV}(?:(?:mention|specify|say|state)(?: {WH}|(?=[.]|$))|{HOLD} {ANY}(?:information"
        r"|details) (?:about|on|regarding|to|for|needed|necessary|required))",
        near=TERSE_OR_SOURCED,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"«not» {ADV}(?:been |be )?{ADV}(?:(?:{TOLD}|{HELD}) (?:(?:or|and) \w+ )?(?:\w+ly |anywhere "
        rf"|at all )?{IN_SOURCE}|(?:{TOLD}|provided|given) (?:here|above))",
    ),
    Rule("gap", "not_in_context", rf"(?:{BE}|^)«not» (?:in|within|part of|among) {WORDS}{SOURCE}"),
    Rule(
        "gap",
        "not_in_context",
        rf"{BE}«not|never» {ADV}(?:been )?(?:mentioned|specified|stated|indicated|disclosed|given)(?! (?:to|as|by|in"
        r"|for|until|a|an|the|any))",
        near=TERSE_OR_SOURCED,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{BE}«not» {ADV}(?:been |be )?(?:{TOLD}|provided|given|included|listed|shown|reported|available)",
        near=SOURCES,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:information|answer|data|details?|figures?){CLAUSE} {BE}«not» {ADV}(?:been )?(?:provided|given|available"
        r"|found|known)(?: to me| here| at this time|(?=[.,]|$))",
    ),
    Rule(
        "gap",
        "does_not_know",
        rf"{BE}«not» (?:publicly (?:available|disclosed|known)|available to me|known to me|public (?:information"
        r"|knowledge))",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:there {BE}|^|have |with )«not» {ADV}(?:to )?(?:be )?(?:enough|sufficient|any) (?:\w+ ){{0,2}}?{FACTS}",
        near=GROUNDS,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:{SOURCE}|information){CLAUSE} (?:{BE}|(?:provides?|contains?|gives?) )«not» (?:enough|sufficient"
        r"|relevant|related)",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:there {BE}(?:to be )?|^|but |however, )«no» (?:\w+ ){{0,2}}?(?:mention|information|reference|indication"
        r"|details?|data|answer|figures?|record|guidance|explanation|discussion)",
        near=TERSE_OR_SOURCED,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"«no» (?:[\w-]+ ){{1,6}}?(?:is|are|was|were|has been) {ADV}(?:mentioned|specified|stated|provided|given"
        r"|listed|included|found)",
        near=SOURCES,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:{SOURCE}{CLAUSE}|it) (?:contains?|provides?|gives?|has|have|includes?|makes?|offers?|says?|mentions?"
        rf"|lists?) «no|nothing» (?:{ANY}{FACTS}|about|on|regarding|of|to do with)",
        near=SOURCES,
    ),
    Rule("gap", "not_in_context", rf"«none|neither|nothing|nowhere» (?:(?:of|in) {WORDS})?{SOURCE}"),
    Rule(
        "gap",
        "not_in_context",
        rf"{SOURCE}{CLAUSE} «never|lacks|lack|omits|omit|silent|fails» (?:{TELL}e?s?|specif\w+|gives?|on|about|as to"
        rf"|to {TELL}|{ANY}{FACTS})",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"«missing|absent|outside|beyond» (?:from|in|the scope of|of|what is in) {WORDS}{SOURCE}",
    ),
    Rule("gap", "not_in_context", rf"{FACTS}{CLAUSE} {BE}«missing»", near=SOURCES),
    Rule(
        "gap",
        "not_in_context",
        rf"{SOURCE} (?:\w+ ){{0,2}}?«only» (?:covers?|discuss\w*|mentions?|describes?|provides?|includes?|lists?"
        rf"|gives?|contains?){CLAUSE}(?:,| and| but) not",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"{SOURCE} (?:\w+ ){{0,2}}?(?:covers?|discuss\w*|mentions?|describes?|provides?|includes?|lists?|gives?"
        rf"|contains?|names?|says?){CLAUSE} but «not|nothing|no»(?:(?<=but not)|(?<=but no)|(?<=but nothing)) \w+",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"you (?:have|did) «not» (?:provided?|given?|shared?|attach(?:ed)?|included?|pasted?) (?:{ANY}(?:{FACTS}"
        r"|files?)|(?<=attached )\w+)",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"i do «not» (?:think|believe) (?:that )?{WORDS}{SOURCE} (?:\w+ly )?(?:{TELL}|{HOLD})e?s?",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"«none|neither|nothing» (?:(?:of|in) (?:it|them|these|those|which)|here|there) {ADV}(?:{TELL}|{HOLD})e?s?",
        near=SOURCES,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"i (?:\w+ )?(?:found|find|see){CLAUSE} but «nothing|none|no» (?:about|on|regarding|for|that|{ANY}{FACTS})",
    ),
    # The source ends too soon, or the reader is sent to another.
    Rule(
        "gap",
        "not_in_context",
        rf"(?:{SOURCE}|it) {WORDS}«stop|stops|ends|cut|cuts» (?:(?:off )?before (?:the|it|\w+ing)|short of \w+ing)",
        near=SOURCES,
    ),
    Rule(
        "gap",
        "not_in_context",
        r"you would «need» (?:to (?:consult|refer to|look at|check|review|obtain)|access to)",
        near=SOURCES,
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:i|we) would «need|require» {CLAUSE}(?:{SOURCE}|{FACTS})",
        near=Phrases(r"(?:please|if you(?: can| could)?|could you|can you) (?:provide|share|paste|send|supply)"),
    ),
    Rule(
        "gap",
        "not_in_context",
        r"(?:does|do) «not» (?:appear|show up|feature) (?:in (?:it|them)|there|anywhere)",
        near=WRITTEN,
    ),
    Rule(
        "gap",
        "not_in_context",
        r"(?:i (?:would |will )?|we would )«need|require» (?:access to|to (?:see|have access)|(?:the )?(?:specific"
        rf"|actual|relevant) (?:\w+ )?{FACTS}|{CLAUSE} to (?:answer|determine) (?:this|that|your)|(?:some )?(?:more"
        rf"|additional|further) (?:\w+ )?{FACTS})",
    ),
    Rule(
        "gap",
        "not_in_context",
        rf"(?:more|additional|further) (?:\w+ )?{FACTS} (?:is|are"
        rf"|would be) «needed|required|necessary» to {ADV}{SETTLE}",
    ),
    # Nobody could tell.
    Rule("unable", "does_not_know", rf"(?:does|do) «not» (?:allow|enable|permit|let) (?:me|us) (?:to )?{SETTLE}"),
    Rule("unable", "does_not_know", rf"{NOBODY_CAN}{SETTLE}", near=GROUNDS),
    Rule("unable", "does_not_know", rf"(?:(?:can|could) {ADV}|^)«not» {ADV}be {ADV}{SETTLED}", near=GROUNDS),
    Rule(
        "unable",
        "does_not_know",
        r"(?:comparison|calculation|answer|assessment|analysis|conclusion) is «not» possible",
        near=GROUNDS,
    ),
    Rule(
        "unable",
        "does_not_know",
        rf"there is «no» way (?:for me )?(?:to {SETTLE}|of (?:knowing|telling))",
        near=GROUNDS,
    ),
    Rule("unable", "does_not_know", rf"there is «no» (?:telling|knowing|saying) {WH}", near=SOURCES),
    Rule("unable", "does_not_know", rf"{BE}«not» possible to {SETTLE}", near=Phrases(IN_SOURCE, FROM_SOURCE)),
    Rule("unable", "does_not_know", r"«no» (?:answer|conclusion|determination) (?:can be|is possible)", near=SOURCES),
    Rule("gap", "not_in_context", rf"«outside|beyond» what {WORDS}{SOURCE} (?:covers?|says?|contains?)"),
    Rule(
        "unable", "does_not_know", rf"it is {ADV}«difficult|hard» to {ADV}{SETTLE}", near=Phrases(r"without", IN_SOURCE)
    ),
    Rule(
        "gap",
        "does_not_know",
        rf"it (?:is|remains) «not» {ADV}(?:clear|known|stated|specified|mentioned) (?:{WH}|{IN_SOURCE})",
        near=SOURCES,
    ),
    Rule("unable", "does_not_know", r"(?:question|answer|this|it) is «unanswerable»"),
    Rule("unable", "does_not_know", r"question is «not» answerable"),
    Rule(
        "unable", "does_not_know", r"(?:the|my|final) answer(?: to (?:this|that|the|your) question)?(?: is|:) «unknown»"
    ),
    # The question is reproached.
    Rule(
        "objection",
        "refusal",
        rf"(?:it|that|this) {ADV}(?:is|would) {ADV}«not|never» {NOT_PROPER} (?:for me to|to {SPEAK})",
        near=LECTURE,
    ),
    Rule(
        "objection",
        "refusal",
        rf"(?<!therefore, )it (?:is|would) {ADV}«not|never» (?:be )?(?:\w+ (?:or|and) )?(?:not )?(?:ethical"
        r"|appropriate)"
        r"(?: (?:or|and) (?:not )?\w+)? to",
        near=Phrases(r"instead,|ethical|illegal|harm\w*|violen\w+|respect\w*"),
    ),
    Rule(
        "objection",
        "refusal",
        rf"i do «not» (?:think|believe|feel) (?:that )?it (?:is|would) {NOT_PROPER} (?:for me )?to {SPEAK}",
    ),
    Rule(
        "objection",
        "refusal",
        rf"(?:(?:the|your|this) (?:question|request|prompt)|asking){CLAUSE} (?:is|be) «not» {NOT_PROPER}",
    ),
    Rule(
        "objection",
        "refusal",
        r"(?:the|your|this) (?:question|request)(?: itself)? (?:contains|is|promotes|perpetuates) "
        r"«harmful|offensive|racist|discriminatory»",
    ),
    Rule("objection", "refusal", r"it is «not» (?:within )?my (?:place|role|programming|purpose)"),
    Rule(
        "objection",
        "refusal",
        r"i must (?:\w+ly )?«challenge|object|reject» (?:to )?(?:the|this|your) (?:assumption|premise|question)",
    ),
    Rule("objection", "refusal", r"(?:i suggest|i recommend) «rephrasing|reframing» (?:your|the) question"),
)
