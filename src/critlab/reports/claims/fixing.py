"""Writes the right figures into a document, and changes nothing else in it."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from critlab.files.text import encoding_of
from critlab.reports.claims.check import Checked, Finding, edited


def fix(checked: Checked) -> list[Finding]:
    """Mend what can be mended, and return those findings."""
    mended = [finding for finding in checked.findings if finding.edits]
    if mended:
        path = checked.path.resolve()
        data = path.read_bytes()
        encoding = encoding_of(data)
        # What the reader strips, such as a byte-order mark, is put back.
        before, _, after = data.decode(encoding).partition(checked.source)
        text = before + edited(checked.source, [edit for finding in mended for edit in finding.edits]) + after
        _replace(path, (text.replace("−", "-") if encoding == "cp1252" else text).encode(encoding))
    return mended


def _replace(path: Path, data: bytes) -> None:
    """At a stroke, so that a full disk can't leave half a document."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".critlab-") as staging:
        draft = Path(staging, path.name)
        draft.write_bytes(data)
        shutil.copymode(path, draft)
        draft.replace(path)
