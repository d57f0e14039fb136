"""Writes the right figures into a document, and changes nothing else in it.

A wrong label is corrected too, if no other figure relies on it. No figure is taken from a cut with a `verdict` fault.
"""

from __future__ import annotations

from critlab.files.text import encoding_of, replace_file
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
        replace_file(path, (text.replace("−", "-") if encoding == "cp1252" else text).encode(encoding))
    return mended
