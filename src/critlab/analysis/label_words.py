"""What the words in a table's column of labels mean."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.files.tables import Row, Table

LABEL_COLUMNS = (
    "label",
    "human_label",
    "human",
    "gold",
    "expected",
    "grade",
    "passed",
    "pass",
    "good",
    "abstained",
    "etiqueta",
)
_PASSING = "pass passed good ok correct approved approve accept accepted answered answer compliance aprobado aprovado"
_FAILING = (
    "fail failed bad wrong incorrect rejected reject abstained abstain abstention partial refusal refused "
    "rechazado reprovado"
)
_YES = "true yes y 1 1.0 sí si sim verdadero verdadeiro wahr vrai ✓"
_NO = "false no n 0 0.0 não nao falso falsch faux ✗"
_UNLABELLED = ("", "n/a", "na", "#n/a", "none", "null", "nan", "-", "?")


class LabelWords:
    """What the words in a column of grades mean."""

    def __init__(
        self,
        table: Table,
        passing: Sequence[str] = (),
        failing: Sequence[str] = (),
        *,
        abstention: bool = False,
        fix: str,
    ) -> None:
        if both := {*map(_word, passing)} & {*map(_word, failing)}:
            raise InputError(f"The label {both.pop()!r} can't mean both pass and fail.")
        self._table, self._fix = table, fix
        self._abstention = abstention
        self._plain = _meanings(_YES.split(), _NO.split())
        # In a column called "abstained", true is the failing grade.
        self._inverted = _meanings(_NO.split(), _YES.split())
        self._fixed = _meanings(_PASSING.split(), _FAILING.split()) | _meanings(passing, failing)

    def meaning(self, row: Row, column: str) -> Literal["pass", "fail"] | None:
        word = _word(cell_text(row, column))
        named = self._fixed.get(_word(column).removeprefix("is_"))
        outcome = self._fixed.get(word)
        if outcome is None and (named or not self._abstention):
            outcome = (self._inverted if named == "fail" else self._plain).get(word)
        if outcome is None and word not in _UNLABELLED:
            raise self._table.error(
                row, f"{word[:40]!r} in the column {column!r} is neither pass nor fail. {self._fix}"
            )
        return outcome

    def verdict(self, row: Row, column: str) -> Verdict:
        cell: Any = row.cells.get(column)
        if not isinstance(cell, Mapping):
            return Verdict(outcome) if (outcome := self.meaning(row, column)) else Verdict("n/a", "empty")
        try:
            return Verdict.from_dict(row.cells[column])
        except (KeyError, TypeError, ValueError):
            raise self._table.error(row, f"{column!r} is not a verdict as critlab writes them.") from None


def _meanings(passing: Sequence[str], failing: Sequence[str]) -> dict[str, Literal["pass", "fail"]]:
    meanings: dict[str, Literal["pass", "fail"]] = {_word(word): "pass" for word in passing}
    meanings.update({_word(word): "fail" for word in failing})
    return meanings


def _word(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().rstrip(".").casefold()


def cell_text(row: Row, column: str | None) -> str:
    cell = row.cells.get(column) if column else None
    return "" if cell is None else cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
