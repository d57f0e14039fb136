"""What an attempt did to its files, as the scopes `added`, `removed` and `paths` see it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from critlab.core.answer import Change
from critlab.errors import InputError
from critlab.judges.patterns.globs import selects
from critlab.judges.text.comments import without_comments
from critlab.judges.text.diffs import Edit, edit_between, is_diff, read_diff
from critlab.judges.text.languages import language_of_path
from critlab.judges.text.reading import Lens, Reading, normalise

SIGNS = {"added": "+", "removed": "-"}


def edits_of(changes: Mapping[str, Change | None], start: Mapping[str, bytes]) -> list[Edit]:
    """A binary file has no lines, and neither has one that was only moved."""
    before = {path: start.get(path) for path in changes}
    deleted = {before[path] for path, change in changes.items() if change is None}
    created = {change.content for path, change in changes.items() if change and before[path] is None}
    moved = deleted & created
    edits: list[Edit] = []
    for path, change in sorted(changes.items()):
        old, new = before[path] or b"", change.content if change else b""
        only_moved = not (old and new) and (old or new) in moved
        edits.append(Edit(path) if only_moved else edit_between(path, _text(old, path), _text(new, path)))
    return edits


def _text(content: bytes, path: str) -> str:
    from critlab.files.text import decode

    try:
        return normalise(decode(content, path)) if content else ""
    except InputError:
        return ""


def edits_in(reply: Reading) -> list[Edit] | None:
    """Those of a reply's fenced diffs, or of a reply that is a diff; None if it has none."""
    blocks = [(block.info, block.code) for block in reply.layout.blocks] or [("", reply.answer())]
    if is_diff("", whole := reply.answer()):
        blocks = [("", whole)]  # A diff of a Markdown file may hold fences.
    diffs = [code for info, code in blocks if is_diff(info, code)]
    return [edit for diff in diffs for edit in read_diff(diff)] if diffs else None


def chosen(edit: Edit, files: Sequence[str], lens: Lens) -> bool:
    if edit.path is None:
        return True
    return selects(files, edit.path) and (not lens.languages or language_of_path(edit.path) in lens.languages)


def changed_lines(edit: Edit, lens: Lens) -> Iterator[tuple[str, int]]:
    """The lines that the edit adds, or those that it removes, with their numbers."""
    sign = SIGNS[lens.scope]
    lines = [line for line in edit.lines if line.sign in (sign, " ")]
    texts = [line.text for line in lines]
    if lens.ignore_comments and lines:
        # A comment may start on a line that has not changed, so the whole file is read where it is known.
        language = language_of_path(edit.path) or next(iter(lens.languages), None)
        whole = without_comments(edit.sides[sign == "+"] if edit.sides else "\n".join(texts), language).split("\n")
        texts = [whole[line.number - 1] for line in lines] if edit.sides else whole
    return ((text, line.number) for text, line in zip(texts, lines, strict=True) if line.sign == sign)
