"""Keeps API keys out of whatever is stored or shown: providers and agents do echo them."""

from __future__ import annotations

import json
import os
import re

REDACTED = "[redacted]"

_SECRET_NAME = re.compile(r"(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# A short value, a word or a number is a placeholder such as "ollama" or "postgres": erasing it would change grades.
_PLACEHOLDER = re.compile(r".{0,7}|[A-Za-z]{0,15}|\d{0,15}")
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
            for spelling in (value.strip(), json.dumps(value.strip())[1:-1])
        }

    def __call__(self, text: str) -> str:
        found = [key for keys in (self._from_environment, _keys_seen) for key in keys if key in text]
        for key in sorted(found, key=len, reverse=True):
            text = text.replace(key, REDACTED)
        return text
