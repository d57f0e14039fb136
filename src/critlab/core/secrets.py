"""Keeps API keys out of whatever is stored or shown: providers and agents do echo them.

A placeholder is spared: a value of under 8 characters, or of under 16 that is all letters or all digits. A grader that
holds a key is stored only as a hash.

A setting such as `SORT_KEY=created_at` is spared too. Graders see an answer before its keys are erased, except in a
later regrade or when a Dask worker made it.
"""

from __future__ import annotations

import json
import os
import re
from typing import Any, cast

REDACTED = "[redacted]"

_SECRET_NAME = re.compile(r"(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# A short value, a word or a number is a placeholder such as "ollama" or "postgres": erasing it would change grades.
_PLACEHOLDER = re.compile(r".{0,7}|[A-Za-z]{0,15}|\d{0,15}")
# SORT_KEY=created_at is a setting. Under a name that says more than KEY, the same value is taken for a secret.
_ANY_KEY = re.compile(r"(?!.*(?:API|ACCESS|AUTH|PRIVATE|SECRET|MASTER|SIGNING|ENCRYPTION)).*KEY", re.IGNORECASE)
_FIELD_NAME = re.compile(r"[a-z]{1,15}(?:[_.][a-z]{1,15})*")

_keys_seen: set[str] = set()


def remember_key(key: object) -> None:
    """Note a key that was given in code, and so is not in the environment."""
    if isinstance(key, str) and not _PLACEHOLDER.fullmatch(key):
        _keys_seen.add(key)


class Redactor:
    """Erases from text, or from JSON, each key in the environment and each one that a model was seen to use."""

    def __init__(self) -> None:
        self._from_environment = {
            spelling
            for name, value in os.environ.items()
            if _SECRET_NAME.search(name) and not _PLACEHOLDER.fullmatch(value.strip())
            if not (_ANY_KEY.fullmatch(name) and _FIELD_NAME.fullmatch(value.strip()))
            for spelling in (value.strip(), json.dumps(value.strip())[1:-1])
        }

    def __call__(self, text: str) -> str:
        found = [key for keys in (self._from_environment, _keys_seen) for key in keys if key in text]
        for key in sorted(found, key=len, reverse=True):
            text = text.replace(key, REDACTED)
        return text

    def data(self, value: Any) -> Any:
        """JSON data with keys erased from its texts. Field names stay, so that the record can still be read."""
        if isinstance(value, dict):
            items = cast("dict[str, Any]", value).items()
            return {key if _FIELD_NAME.fullmatch(key) else self(key): self.data(item) for key, item in items}
        if isinstance(value, list):
            return [self.data(item) for item in cast("list[Any]", value)]
        return self(value) if isinstance(value, str) else value
