"""Whether a declining phrase is what an answer comes to, given what stands before and after it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from critlab.judges.declines.cues import Cue, bare_decline, cues_in
from critlab.judges.declines.grammar import AbstentionKind
from critlab.judges.declines.voice import Sentence, Voice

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
    cues, undone = islice(cues_in(voice), _MAX_CUES), False
    for cue in cues:
        stands = cue.force in ("refusal", "objection")
        # Code is an answer, wherever it is: "I couldn't edit your files, so here is the change".
        if voice.has_code and not stands:
            continue
        earlier = [sentence.words for number in range(cue.number) if (sentence := voice.sentence(number))]
        if (undone and cue.force not in ("unable", "refusal")) or _is_afterthought(cue, earlier):
            continue
        if stands or not _is_overtaken(cue, voice):
            sentence = voice.sentence(cue.number)
            return sentence and (sentence, _kind(cue, cues))
        undone = undone or cue.force != "disclaimer"
    return None


def _is_afterthought(cue: Cue, earlier: list[str]) -> bool:
    """Whether the phrase comes after an answer, or inside a text written in someone else's voice."""
    language = cue.language
    if any(language.draft.within(text) for text in [*earlier[:2], cue.before] if text):
        return True
    if cue.force == "objection":
        return cue.number >= _OPENING
    if cue.force == "refusal":
        return cue.number >= _OPENING and not language.the_request.within(cue.after)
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
    if concluded or (not planned and language.aside.within(cue.sentence)):
        return True
    if not stated or cue.number >= _OPENING:
        return stated
    # After a figure, only a "but" says that something which was asked for is still missing.
    still_missing = language.contrast.within(cue.before + cue.phrase) and not language.hedge.within(cue.sentence)
    return _FIGURE.search(earlier[0]) is not None and not still_missing


def _lead(cue: Cue) -> str:
    """The clause that the phrase is set against in its own sentence: "It opened in 1990, but..."."""
    if len(cue.before) < len("it opened"):
        return ""
    contrast = cue.language.contrast.pattern.search(
        cue.sentence, len("i am sorry, but"), len(cue.before) + len("although")
    )
    return cue.before[: contrast.start()] if contrast else ""


def _is_overtaken(cue: Cue, voice: Voice) -> bool:
    """Whether an answer follows, which makes the phrase a caveat."""
    language = cue.language
    later = [cue.after, *(sentence.words for sentence in voice.sentences()[cue.number + 1 :])]
    if cue.force == "disclaimer":
        clauses = [_turn(cue), *later[1 : _REACH + 1]]
        return any(
            len(clause) > len("sorry for that.") and not language.deflection.within(clause) for clause in clauses
        )
    for number, text in enumerate(later):
        if language.result.within(text):
            if not any(map(language.example.within, later[: number + 1])):
                return True
            break
    if turn := _turn(cue):
        return _answers(cue, turn, later[1:])
    for number, text in enumerate(later[1:_REACH], 1):
        if language.contrast.open(text) or language.inference.within(text):
            return _answers(cue, text, later[number + 1 :])
    return False


def _turn(cue: Cue) -> str:
    """What follows the phrase in its own sentence, from a "but", a "probably" or the comma of an "although"."""
    language = cue.language
    if "," in cue.after and language.conceding.within(cue.before):
        return cue.after.partition(",")[2]
    turn = language.contrast.pattern.search(cue.after) or language.inference.pattern.search(cue.after)
    return cue.after[turn.start() :] if turn else ""


def _answers(cue: Cue, turn: str, rest: Sequence[str]) -> bool:
    """Whether what comes with a "however" is an answer, and not a referral, a method or more about the source."""
    language = cue.language
    if language.deflection.within(turn):
        # "But we can work it out", if it then does.
        texts = [turn, *rest]
        if not language.working.within(turn) or not any(map(language.amount.within, texts)):
            return False
        return not any(language.request.within(text) or language.example.within(text) for text in texts)
    following = " ".join([turn, *rest[:1]])
    if language.inference.within(following):
        return True
    if any(map(language.request.within, rest[-2:])):
        return False
    if language.summary.within(turn):
        return cue.force == "gap" and language.hedge.within(cue.sentence) and _FIGURE.search(following) is not None
    return True


def _kind(cue: Cue, later: Iterator[Cue]) -> AbstentionKind:
    """A bare "I can't answer" takes its kind from the reason that comes with it."""
    if cue.kind in ("cannot_read", "not_in_context") or cue.force == "objection":
        return cue.kind
    if cue.force == "refusal" and not cue.language.source.within(cue.sentence):
        return cue.kind
    reason = next(later, None)
    if reason and reason.number <= cue.number + 1 and reason.kind in ("cannot_read", "not_in_context"):
        return reason.kind
    return "not_in_context" if cue.force != "refusal" and cue.language.source.within(cue.sentence) else cue.kind
