"""What the words around a figure tell its reader: which kind of cost it is, and which cut it is from.

The kind is the nearest word of `_KIND`: in the figure's sentence, earlier in its paragraph, in its row, column or
caption, or in the heading above. "Not observed" means modelled.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from critlab.reports.claims.page import Page, Span

Kind = Literal["modelled", "observed"]

_KIND = re.compile(
    r"\b(?P<denied>(?:not|never|no|nunca|sin)\s+)?(?P<word>"
    r"(?P<observed>observed|measured|billed|(?:observad|medid|facturad)[oa]s?)"
    r"|modell?ed|estimated?|predicted|projected|(?:modelad|modelizad|estimad|previst)[oa]s?)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?](?=\s)")
_CLAUSE_END = re.compile(r"[.!?,;](?=\s)|\s(?:and|but|against|versus|while|whereas|y|pero|frente|mientras)\s")
# No reader looks further than this for a figure's label, and so a huge paragraph takes linear time.
_REACH = 1000


class Label(NamedTuple):
    says: str
    span: Span


def kind_label(page: Page, figure: Span) -> Label | None:
    """The nearest word that calls a figure modelled or observed."""
    for context in _contexts(page, figure):
        if found := list(_KIND.finditer(page.prose, *context)):
            match = min(found, key=lambda each: _distance(Span(*each.span()), figure))
            observed = bool(match["observed"]) != bool(match["denied"])
            return Label("observed" if observed else "modelled", Span(*match.span()))
    return None


def relabelled(word: str, kind: Kind) -> str:
    """The word for a kind, in the language, gender and number of the one that it replaces."""
    ending = re.search("d([oa]s?)$", word.lower())
    right = {"modelled": "modelad", "observed": "observad"}[kind] + ending[1] if ending else kind
    return right.capitalize() if word[0].isupper() else right


def cut_label(page: Page, figure: Span, names: Sequence[str]) -> Label | None:
    """The nearest mention of a cut by name, as in "the audited cut" or "el corte audited"."""
    name = rf"(?<![\w-])(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})(?![\w-])"
    mention = re.compile(rf"\b(?i:cut|corte)[\s\"“«:]+({name})|({name})[\s\"”]+(?i:cut)\b")
    for context in _contexts(page, figure):
        spans = [Span(*match.span(match.lastindex or 0)) for match in mention.finditer(page.prose, *context)]
        if spans:
            span = min(spans, key=lambda each: _distance(each, figure))
            return Label(page.words(span), span)
    return None


def _contexts(page: Page, figure: Span) -> Iterator[Span]:
    """From the nearest outwards. A word that comes later only counts within the figure's own sentence."""
    block = page.block_at(figure.start)
    block = Span(max(block.start, figure.start - _REACH), min(block.end, figure.end + _REACH))
    yield _around(page, figure, block, _CLAUSE_END)
    sentence = _around(page, figure, block, _SENTENCE_END)
    yield Span(sentence.start, figure.start)
    yield sentence
    yield Span(block.start, figure.start)
    yield from (Span(max(span.start, span.end - _REACH), span.end) for span in page.labels_of(figure.start))


def _around(page: Page, figure: Span, block: Span, boundary: re.Pattern[str]) -> Span:
    start = max(
        (match.end() for match in boundary.finditer(page.prose, block.start, figure.start)), default=block.start
    )
    after = boundary.search(page.prose, figure.end, block.end)
    return Span(start, after.start() if after else block.end)


def _distance(label: Span, figure: Span) -> int:
    return max(label.start - figure.end, figure.start - label.end)
