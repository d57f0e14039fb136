"""Writes YAML that is easy to read, and in which anyone's text stays text."""

from __future__ import annotations

import re
import sys

import yaml

# What no version of YAML takes for a number, a date or a switch.
_WORDS = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)(?:[^\W\d_]|[./]*/|\.\.).*")


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        if not text.replace("\n", "").replace("\t", "").isprintable():
            style = '"'
        else:
            style = "|" if "\n" in text else None if _WORDS.fullmatch(text) and "\\" not in text else "'"
        return yaml.ScalarNode("tag:yaml.org,2002:str", text, style=style)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(data: object) -> str:
    """No line is folded, since a fold in a pattern would read as a slip."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def as_comment(text: str) -> str:
    """Every line of the text behind a `#`, with each character spelt out that could end the comment or hide a part."""
    lines = ("".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in line) for line in text.split("\n"))
    return "".join(f"# {line}\n" if line else "#\n" for line in list(lines)[: -1 if text.endswith("\n") else None])
