"""A suite as people type it: read as meant where that is certain, and else doubted.

In model settings, `no`, `off` and `1_000` are read as meant. A prompt that a `#` cuts short gets a warning.
"""

from __future__ import annotations

import difflib
import importlib
import re
from functools import cache
from typing import Any, cast

from critlab.files.documents import Document
from critlab.files.doubts import doubt_comments
from critlab.files.yaml_tree import Place
from critlab.judges.rubrics import as_typed

_TEXT_KEYS = ("prompt", "instructions", "clue", "expected_output", "criteria", "limits", "sections", "content")
_SWITCHES = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}
# What providers' own APIs call some settings.
_KNOWN_AS = {
    "max_completion_tokens": "max_tokens",
    "max_output_tokens": "max_tokens",
    "max_new_tokens": "max_tokens",
    "stop": "stop_sequences",
    "temp": "temperature",
    "reasoning_effort": "thinking",
    "effort": "thinking",
}
_EXPECTED = {"bool": "true or false", "int": "a whole number", "float": "a number, such as 0.5", "list": "a list"}


def as_meant(document: Document) -> Document:
    """The document with the slips in its texts, its rubrics and its model settings mended or doubted."""
    document = doubt_comments(as_typed.as_meant(document), _TEXT_KEYS)
    for place, settings in document.values_under(("settings", "local_settings", "model_settings")):
        of_a_model = len(place) == 1 or (place[0], len(place)) == ("arms", 3) or place[-2] == "critic"
        if of_a_model and isinstance(settings, dict):
            for key, value in cast("dict[str, Any]", settings).items():
                document = _setting(document, (*place, key), key, value)
    return document


def _setting(document: Document, place: Place, key: str, value: Any) -> Document:
    kinds = _kinds(key.partition("_")[0])
    if kinds is None or value is None:
        return document
    if key not in kinds:
        close = _KNOWN_AS.get(key) or next(iter(difflib.get_close_matches(key.lower(), kinds, 1, 0.7)), None)
        fix = f"Did you mean `{close}`?" if close else "Put a server's own setting under `extra_body`."
        return document.doubting(place, f"pydantic-ai has no setting `{key}`, so it is never sent. {fix}")
    kind = kinds[key]
    if isinstance(value, dict):
        return _doubt_switches(document, place, value)
    if not isinstance(value, str):
        return document
    if kind == "list":
        return document.with_value(place, [value])
    meant = _meant(kind, value)
    if meant is not None and _is_bare(document, place):
        return document.with_value(place, meant)
    if kind in _EXPECTED or meant is not None:
        fix = f"Write {_EXPECTED[kind] if meant is None else str(meant).lower()}, with no quotes."
        return document.doubting(place, f"`{key}` is sent as the text {value!r}. {fix}")
    return document


def _meant(kind: str, text: str) -> bool | float | None:
    if kind in ("bool", "ThinkingLevel"):
        return _SWITCHES.get(text.lower())
    if kind in ("int", "float") and re.fullmatch(r"[-+]?\d[\d_]{0,30}(?:\.\d+)?(?:[eE][-+]?\d)?", text):
        number = float(text.replace("_", ""))
        return int(number) if number.is_integer() else number
    return None


def _doubt_switches(document: Document, place: Place, value: Any) -> Document:
    """Nothing says what a server's own settings take, so a `no` among them may be a word or a switch."""
    if isinstance(value, dict):
        for key, inner in cast("dict[str, Any]", value).items():
            document = _doubt_switches(document, (*place, key), inner)
    elif str(value).lower() in _SWITCHES.keys() - {"true", "false"} and _is_bare(document, place):
        fix = f"Write {str(_SWITCHES[value.lower()]).lower()} for a switch, or '{value}' for the word."
        return document.doubting(place, f"`{value}` is sent as text. {fix}")
    return document


def _is_bare(document: Document, place: Place) -> bool:
    return (typed := document.typed(place)) is not None and typed.style == "plain"


@cache
def _kinds(prefix: str) -> dict[str, str] | None:
    """Each setting's type, with those of the provider that a prefix names. None if that isn't installed."""
    from pydantic_ai.settings import ModelSettings

    classes: list[Any] = [ModelSettings]
    if prefix.isalpha() and not any(key.partition("_")[0] == prefix for key in ModelSettings.__annotations__):
        name = f"pydantic_ai.models.{prefix}"
        try:
            module = importlib.import_module(name)
            classes += [found for key, found in vars(module).items() if key.endswith("ModelSettings")]
        except ImportError as error:
            if error.name != name:
                return None
    hints = {key: hint for settings in classes for key, hint in settings.__annotations__.items()}
    return {key: _kind(hint) for key, hint in hints.items()}


def _kind(hint: Any) -> str:
    written: str = getattr(hint, "__forward_arg__", None) or getattr(hint, "__name__", str(hint))
    return "float" if written.startswith("int | float") else written.partition("[")[0]
