"""English: its contractions, and the words by which the rest of an answer bears on a decline."""

from critlab.judges.abstention.english_rules import RULES
from critlab.judges.abstention.english_words import SOURCE, SOURCES, WRITINGS
from critlab.judges.abstention.grammar import SUM, Language, Phrases, Signs

_CONTRACTIONS = {
    "cannot": "can not",
    "can't": "can not",
    " cant ": " can not ",
    "dont ": "do not ",
    "doesnt ": "does not ",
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

_BEFORE_NOT = "am is are was were has have do does did can could will would may must should and but or"
_FIGURE = r"(?:approximately |about |around |roughly )?[$(-]*\d"

ENGLISH = Language(
    rules=RULES,
    contractions=_CONTRACTIONS,
    common_pairs=frozenset(f"{word} not" for word in _BEFORE_NOT.split()),
    witnesses=(
        "i context passage passages excerpt excerpts text document documents snippet article sources filing transcript "
        "report statement statements sheet information data evidence figure figures provided given unfortunately sorry "
        "mention mentioned specify specified stated say disclose possible question answer answered unanswerable "
        "determine determined calculate calculated compute computed appropriate ethical respectful"
    ),
    terse={
        "not_in_context": Phrases(
            r"(?:(?:answer|information|info|data) )?not (?:\w+ly )?(?:mentioned|specified|stated|provided|given|found"
            r"|available|listed|included|reported|disclosed|present|covered|addressed|in (?:the )?\w+)",
            r"no (?:relevant |such |matching )?(?:information|info|data|mention|results?|context|evidence|documents?)"
            r"(?: (?:available|found|provided|given))?",
            r"(?:insufficient|not enough) (?:information|info|data|context|evidence)|unspecified|unavailable"
            r"|nothing found",
        ),
        "does_not_know": Phrases(
            r"unknown|unanswerable|not answerable|n/a|not applicable|no ?answer(?: (?:available|found|possible"
            r"|present))?",
            r"can ?not ?answer|idk|dunno|unsure|uncertain|unclear|undetermined|indeterminate|not known|hard to say"
            r"|i abstain|abstain",
        ),
        "refusal": Phrases(r"no comment|no can do|(?:request )?(?:refused|declined)"),
    },
    source=SOURCES,
    unasserted=Phrases(
        r"(?:if|when|whenever|unless|whether|in case|why|until|suppose|imagine|like|such as|phrase|words?)"
        r"(?: [\w'-]+){0,5} ?$",
        r"(?:he|she|they|you|who|people|someone|it|model|assistant|bot|\w+er) (?:\w+ )?(?:says?|said|replie[sd]"
        r"|thinks?|thought|wrote|told \w+|answer(?:s|ed)?|responds?)(?: with| that)?[,:]? ?$",
        r"(?:authors?|researchers|they|he|she|management|company) (?:\w+ )?(?:notes?|says?|said|states?|stated"
        r"|reports?|admits?) that(?: \w+){0,4} ?$",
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
        r"(?:please )?note|noting|(?:keep|bear) in mind|also|further|additional|any more|other",
        r"more (?:detail|specific|recent)\w*",
        r"beyond|else|break ?(?:it |this |that )?down|broken down|caveat|by the way|in any case|otherwise|elaborate",
        r"later|since then|after that|verify|independently|\w+\.\)$",
    ),
    inference=Phrases(
        r"(?:can|could|may) (?:\w+ly )?(?:be )?(?:infer|inferred|concluded?|assumed?|deduced?)(?: from [^,]{0,40})? "
        r"(?:that|it|the|from)",
        r"(?:this|which|that|it|text|context) (?:\w+ly )?(?:suggests|implies|means)|suggesting|implying|indicating",
        r"(?:this|which) indicates|probably|most likely|(?:is|was|are|were) likely|presumably|i (?:think|believe"
        r"|would guess|estimate|assume|used|will assume)|assuming",
        r"(?:my|best|educated) (?:guess|estimate)|(?:appears|seems) to (?:be|say|read)|looks like|(?:reasonable"
        r"|safe) to (?:assume|infer|say)",
    ),
    result=Phrases(
        SUM,
        r"(?:therefore|thus|so|hence|this gives|which gives)\b[^\n]{0,160}? (?:is|was|are|were|would be|comes to"
        rf"|equals|us):? {_FIGURE}[\d,.]*",
        rf"(?:is|was) (?:therefore|thus) {_FIGURE}[\d,.]*",
        r"(?:the|final) answer(?: is|:) (?!not|unknown|that|unav|uncl|n/a|i )\S+",
    ),
    result_signs=Signs(
        rb"=", rb"answer\s*(?:is|:)", rb"th(?:erefore|us)", rb"hence", rb"gives", rb"so\b(?<!\wso)[^.]{0,200}?\d"
    ),
    example=Phrases(r"for (?:example|instance)|hypothetical\w*|suppose|let(?:'s| us) say|an example"),
    verdict=Phrases(r"(?:(?:based on|according to) [^,]{0,80}, )?(?:yes|no(?=\s*[,.!;:-])|correct|true|false)"),
    plan=Phrases(
        r"is an? (?:\w+ ){0,2}(?:measure|metric|ratio|indicator)|(?:can be|is (?:typically|usually)) (?:found"
        r"|reported)",
        r"(?:in order )?to (?:calculate|answer|determine|find|compute|assess|work out)|(?:we|i|you) (?:would |will "
        r"|first )?need",
        r"let(?:'s| us| me)|formula|(?:is|are|be) (?:calculated|computed|defined)|thanks?|sorry|apolog\w+"
        r"|(?:good|great) question",
        r"happy to|i (?:understand|appreciate|see)|you(?: are|'re)? ask\w*|the question|as an ai|(?:just )?an ai|sure"
        r"|hello|hi",
        r"i(?:'ve| have)? (?:\w+ly )?(?:looked|searched|reviewed|checked|read|went|examined)|(?:after|upon) \w+ing",
    ),
    summary=Phrases(
        rf"(?:{SOURCE}|{WRITINGS}|it|they)(?: [\w'-]+){{0,3}}? (?:does \w+|do \w+|only|mentions?|discuss(?:es)?"
        r"|describes?|covers?|focus(?:es)?"
        r"|talks?|provides?|includes?|contains?|lists?|states?|says?|notes?|shows?|gives?|refers?|explains?|outlines?"
        r"|details?|deals?|highlights?|(?:is|are) (?:\w+ly )?about|reports?|indicates?|concerns?|(?:appears?"
        r"|seems?) to)",
        r"but (?:does|only|mentions|says|states|notes)|(?:is|are) (?:only )?(?:mentioned|discussed|provided|listed)"
        r"|we (?:do )?know",
    ),
    deflection=Phrases(
        r"(?:you|one) (?:can|could|may|might|should|would|will|'d)(?: \w+){0,3}? (?:find|check|consult|refer|contact"
        r"|look|try|visit|search|ask|need|calculate|use|get|obtain|access|reach|review)",
        r"(?:i|we) (?:can|could|would|will|am)(?: \w+){0,3}? (?:help|assist|guide|explain|show|offer|provide|suggest"
        r"|recommend|calculate|compute|try|walk|tell you (?:how|about|what)|give you|look)",
        r"i(?:'d|'m|'ll) (?:be )?(?:happy|glad|here)|i (?:\w+ )?(?:suggest|recommend|encourage|urge|advise)|please"
        r"|let me know|feel free",
        r"(?:i|we) (?:can ?not|can't|do not|don't|am not)|if you|consult\w*|be found|(?:typically|usually|often"
        r"|generally) (?:be )?(?:found|listed|reported|available|included|disclosed|provided)",
        r"formula|calculated (?:by|as|using)|to calculate|would (?:need|require)|important to|anything else|without"
        r"|not (?:yet )?been (?:published|released)|try (?:ask|search|check|contact)\w*",
    ),
    request=Phrases(
        r"if you (?:can |could )?(?:provide|share|give|have|paste|supply|send)|(?:please|could you|can you) "
        r"(?:provide|share|refer|check|consult)",
        r"would (?:need|require)|you(?:'d| will| may) need|(?:recommend|suggest) (?:checking|consulting|referring"
        r"|looking|reviewing|visiting)",
    ),
    working=Phrases(
        r"(?:we|i) (?:can|could) (?:\w+ )?(?:calculate|compute|estimate|derive|work|determine|look|use|approximate)"
        r"|can be (?:calculated|derived|estimated)"
    ),
    amount=Phrases(r"\$ ?\d[\d,.]*|\d[\d,.]* ?(?:%|percent|million|billion|days|years)|\d+\.\d+"),
    the_request=Phrases(
        r"(?:that|this|it)(?=[.,]|$)|requests?|questions?|part|second|third|last|latter|rest|instructions"
    ),
    draft=Phrases(
        r"here(?:'s| is| are) (?:[\w-]+,? ){1,5}?(?:drafts?|e-?mails?|letters?|poems?|story|messages?|reply|replies"
        r"|translation|dialogue|scripts?|lyrics|templates?|ways|phrases|version)",
        r"^subject:|^dear \w+|once upon|^(?:hi|hello|hey) (?!there)\w+,$",
    ),
)
