"""Whether a declining phrase is what an answer comes to, given what stands before and after it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from critlab.judges.abstention.cues import Cue, bare_decline, cues_in, cues_of
from critlab.judges.abstention.grammar import AbstentionKind
from critlab.judges.abstention.voice import Sentence, Voice

# In sentences: how far an opening reaches, and how soon a "however" has to follow.
_OPENING = 4
_REACH = 3
_MAX_CUES = 20
# A number that is not part of a name, as in Q3 or 10-K.
_FIGURE = re.compile(r"(?<![\w-])\d++(?!-?[a-z]\b)|\$ ?\d")


def find_decline(voice: Voice) -> tuple[Sentence, AbstentionKind] | None:
    """The first decline that nothing else in the answer undoes."""
    if bare := bare_decline(voice):
        return bare
    undone = False
    for cue, *rest in islice(cues_in(voice), _MAX_CUES):
        stands = cue.force in ("refusal", "objection")
        # Code is an answer, wherever it is: "I couldn't edit your files, so here is the change".
        if voice.has_code and not stands:
            continue
        if (undone and cue.force not in ("unable", "refusal")) or _is_afterthought(cue, voice):
            continue
        if stands or not _is_overtaken(cue, voice):
            sentence = voice.sentence(cue.number)
            return sentence and (sentence, _kind(cue, rest, voice))
        undone = undone or cue.force != "disclaimer"
    return None


def _is_afterthought(cue: Cue, voice: Voice) -> bool:
    """Whether the phrase comes after an answer, or inside a text written in someone else's voice."""
    language = cue.language
    late = cue.number >= _OPENING
    if late and (cue.force == "objection" or (cue.force == "refusal" and not language.the_request.within(cue.after))):
        return True
    opening = voice.words(0, min(2, cue.number))
    if any(language.draft.within(text) for text in [*opening, cue.before] if text):
        return True
    if cue.force in ("objection", "refusal"):
        return False
    # Only how the answer opens, and what it has just said, bear on the phrase.
    earlier = opening + voice.words(max(2, cue.number - _REACH), cue.number)
    if (earlier or cue.force != "unable") and language.verdict.open(earlier[0] if earlier else cue.sentence):
        return True
    if lead := _lead(cue):
        earlier = [*earlier, lead]
    if not earlier:
        return False
    if cue.force == "disclaimer":
        return True
    planned = language.plan.within(earlier[0])
    # An opening that is neither a plan nor a summary is a plain statement: an answer, or a part of one.
    stated = not planned and not language.summary.within(earlier[0])
    concluded = any(map(language.result.within, earlier[-_REACH:])) or (
        stated and language.inference.within(earlier[0])
    )
    if cue.force == "unable":
        if stated and cue.number >= (3 * _OPENING if language.source.within(cue.sentence) else _OPENING):
            return True
        minor = language.hedge.within(cue.phrase + cue.after) or language.aside.within(cue.sentence)
        return minor and (stated or concluded)
    if concluded or (stated and lead and language.conceding.open(cue.sentence[len(lead) :])):
        return True
    if _is_aside(cue, voice, planned=planned, previous=earlier[-1]):
        return True
    if not stated or late:
        return stated
    # After a figure, only a "but" says that something which was asked for is still missing.
    still_missing = language.contrast.within(cue.before + cue.phrase) and not language.hedge.within(cue.sentence)
    return _FIGURE.search(earlier[0]) is not None and not still_missing


def _is_aside(cue: Cue, voice: Voice, *, planned: bool, previous: str) -> bool:
    """Whether a gap is marked as being beside the question."""
    language = cue.language
    if planned:
        # In the middle of a working, only a "note that" after a figure is.
        return language.aside.open(cue.sentence) and language.amount.within(previous)
    if not language.aside.within(cue.sentence):
        return False
    # With no figure given, a "but" and then a referral say that this was the question.
    referred = any(map(language.request.within, voice.words(cue.number + 1, cue.number + 2)))
    return not (referred and language.contrast.open(cue.sentence) and not language.amount.within(previous))


def _lead(cue: Cue) -> str:
    """The clause that the phrase is set against in its own sentence: "It opened in 1990, but..."."""
    if len(cue.before) < len("it opened"):
        return ""
    reach = cue.sentence[: len(cue.before) + len("although")]
    return cue.before[: cue.language.contrast.find(reach, len("i am sorry, but")) or 0]


def _is_overtaken(cue: Cue, voice: Voice) -> bool:
    """Whether an answer follows, which makes the phrase a caveat."""
    language, following = cue.language, cue.number + 1
    if cue.force == "disclaimer":
        clauses = [_turn(cue), *voice.words(following, following + _REACH)]
        return any(
            len(clause) > len("sorry for that.") and not language.deflection.within(clause) for clause in clauses
        )
    if _result_follows(cue, voice):
        return True
    if turn := _turn(cue):
        return _answers(cue, turn, voice.sentences()[following:])
    for number, text in enumerate(voice.words(following, cue.number + _REACH), following):
        if language.contrast.open(text) or language.inference.within(text):
            return _answers(cue, text, voice.sentences()[number + 1 :])
    return False


def _result_follows(cue: Cue, voice: Voice) -> bool:
    """Whether the rest of the answer arrives at a result, other than that of an example."""
    language, following = cue.language, cue.number + 1
    if language.result.within(cue.after):
        return not language.example.within(cue.after)
    for number in voice.numbers_at(language.result_signs.offsets(voice.folded, 0), following):
        if any(map(language.result.within, voice.words(number, number + 1))):
            return not any(map(language.example.within, [cue.after, *voice.words(following, number + 1)]))
    return False


def _turn(cue: Cue) -> str:
    """What follows the phrase in its own sentence, from a "but", a "probably" or the comma of an "although"."""
    language = cue.language
    if "," in cue.after and language.conceding.within(cue.before):
        return cue.after.partition(",")[2]
    for phrases in (language.contrast, language.inference):
        if (start := phrases.find(cue.after)) is not None:
            return cue.after[start:]
    return ""


def _answers(cue: Cue, turn: str, rest: Sequence[Sentence]) -> bool:
    """Whether what comes with a "however" is an answer, and not a referral, a method or more about the source."""
    language = cue.language
    if language.deflection.within(turn):
        # "But we can work it out", if it then does.
        if not language.working.within(turn):
            return False
        texts = [turn, *(sentence.words for sentence in rest)]
        if not any(map(language.amount.within, texts)):
            return False
        return not any(language.request.within(text) or language.example.within(text) for text in texts)
    following = " ".join([turn, *(sentence.words for sentence in rest[:1])])
    if language.inference.within(following):
        return True
    if any(language.request.within(sentence.words) for sentence in rest[-2:]):
        return False
    if language.summary.within(turn):
        return cue.force == "gap" and language.hedge.within(cue.sentence) and _FIGURE.search(following) is not None
    return True


def _kind(cue: Cue, rest: list[Cue], voice: Voice) -> AbstentionKind:
    """A bare "I can't answer" takes its kind from the reason that comes with it."""
    if cue.kind in ("cannot_read", "not_in_context") or cue.force == "objection":
        return cue.kind
    if cue.force == "refusal" and not cue.language.source.within(cue.sentence):
        return cue.kind
    reason = next(iter(rest or cues_of(voice, cue.number + 1)), None)
    if reason and reason.kind in ("cannot_read", "not_in_context"):
        return reason.kind
    return "not_in_context" if cue.force != "refusal" and cue.language.source.within(cue.sentence) else cue.kind
