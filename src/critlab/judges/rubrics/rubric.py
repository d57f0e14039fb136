"""The rubric: a judge made of checks."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from critlab.files.doubts import warn
from critlab.judges.rubrics.checklist import Checklist

if TYPE_CHECKING:
    from os import PathLike

    from critlab.judges.rubrics.audit.findings import Audit


class Rubric(Checklist):
    """A judge that passes an answer when every one of its checks holds.

    ```python
    Rubric(must=r"timeout\\s*=", must_not=r"verify\\s*=\\s*False", scope="code").grade(text)
    ```

    It is not `pydantic_ai.Rubric`, which is an ordinal scale.

    It is immutable, so `with_checks` and `dataclasses.replace` return a copy. With the scope `full`, a verdict that the
    model's reasoning decided is flagged `reasoning_only`. An answer with tool calls but no text is n/a only if a check
    reads its text.
    """

    @classmethod
    def load(cls, name_or_path: str | PathLike[str]) -> Self:
        """A shipped rubric by its name, or a YAML, JSON or TOML file. No file ever executes code.

        Where the file may not say what was meant, it gives a `FileWarning`.
        """
        from critlab.files.documents import Document
        from critlab.judges.rubrics.rubric_file import from_document, locate

        rubric = from_document(cls, Document.read(locate(name_or_path)))
        warn(rubric.warnings)
        return rubric

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The rubric that `to_dict` or a rubric file describes."""
        from critlab.files.documents import Document
        from critlab.judges.rubrics.rubric_file import from_document

        return from_document(cls, Document(Path("rubric"), data))

    def audit(self, prompt: str | None = None) -> Audit:
        """Look for wrong answers that would pass, with no model. Given the task's prompt, also try it as an answer."""
        from critlab.judges.rubrics.audit.auditor import audit

        return audit(self, prompt)
