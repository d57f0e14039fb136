"""Adds an item to a list in a YAML, JSON or TOML file, and leaves every other character as its author wrote it."""

from __future__ import annotations

import codecs
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

import yaml

from critlab.errors import InputError
from critlab.files.documents import Document
from critlab.files.text import encoding_of, replace_file
from critlab.files.yaml_tree import Place


def with_item(document: Document, place: Place, item: dict[str, Any]) -> Document:
    """The document with `item` at the end of the list at `place`, which is made if it is not there."""
    if not document.text.endswith("\n"):
        document = Document.from_text(f"{document.text}\n", document.path)
    expected = _with_appended(document.data, place, item)
    is_toml = document.path.suffix.lower() == ".toml"
    for text in (_toml_edits if is_toml else _yaml_edits)(document, place, item):
        try:
            edited = Document.from_text(text, document.path)
        except InputError:
            continue
        if edited.data == expected:
            return edited
    raise document.error(
        place, f"this can't be edited safely, perhaps because of an alias. Add this to it yourself: {_inline(item)}"
    )


def save(document: Document) -> None:
    """Replace the file in one step, keeping its encoding, its line ends and its permissions."""
    path = document.path.resolve()
    old = path.read_bytes()
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else encoding_of(old)
    text = document.text.replace("\n", "\r\n") if "\r\n" in old.decode(encoding) else document.text
    try:
        data = text.encode(encoding)
    except UnicodeEncodeError:
        data = text.encode()
    replace_file(path, data)


def _with_appended(data: Any, place: Place, item: Any) -> Any:
    if not place:
        return [*cast("list[Any]", data), item] if isinstance(data, list) else [item] if data is None else [data, item]
    changed: Any = {} if data is None else data.copy()
    key = place[0]
    changed[key] = _with_appended(changed[key] if isinstance(key, int) else changed.get(key), place[1:], item)
    return changed


def _toml_edits(document: Document, place: Place, item: Any) -> Iterator[str]:
    import tomlkit
    from tomlkit.items import AoT

    root: Any = tomlkit.parse(document.text)
    table = root
    for key in place[:-1]:
        table = table[key] if isinstance(key, int) else _toml_table(table, key)
    items = table.get(place[-1], [])
    if place[-1] not in table or not isinstance(items, list):
        table[place[-1]] = items if isinstance(items, list) else [items]
    entry: Any = tomlkit.table() if isinstance(items, AoT) else tomlkit.inline_table()
    entry.update(item)
    table[place[-1]].append(entry)
    yield root.as_string()


def _toml_table(parent: Any, key: str) -> Any:
    import tomlkit
    from tomlkit.items import InlineTable

    return parent.setdefault(key, tomlkit.inline_table() if isinstance(parent, InlineTable) else tomlkit.table())


@dataclass
class _Span:
    """Where a YAML value stands in the text."""

    event: Any
    end: int
    children: dict[str | int, _Span] = field(default_factory=dict[str | int, "_Span"])
    last_start: int = 0
    """Where its last key or item starts."""


def _span(event: Any, events: Iterator[Any]) -> _Span:
    span = _Span(event, event.end_mark.index)
    if isinstance(event, yaml.CollectionStartEvent):
        while type(inner := next(events)) not in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
            span.last_start = inner.start_mark.index
            key, value = (inner.value, next(events)) if isinstance(event, yaml.MappingStartEvent) else (None, inner)
            child = span.children[len(span.children) if key is None else key] = _span(value, events)
            span.end = child.end
        if event.flow_style:
            span.end = inner.end_mark.index
    return span


def _yaml_edits(document: Document, place: Place, item: Any) -> Iterator[str]:
    """Ways to write the item in, the most readable first. JSON is edited as the YAML that it also is."""
    text = document.text
    events: Iterator[Any] = cast(Any, yaml).parse(text.replace("\t", " "), yaml.SafeLoader)
    try:
        parent = span = _span(next(event for event in events if isinstance(event, yaml.NodeEvent)), events)
    except yaml.YAMLError:
        return
    while place and place[0] in span.children:
        parent, span, place = span, span.children[place[0]], place[1:]
    value = _with_appended(None, place, item)
    start = span.event.start_mark.index
    if isinstance(span.event, yaml.ScalarEvent):
        if start == span.end and not parent.event.flow_style:
            yield from _below(text, span.end, value, _column(text, parent.last_start) + 2)
        lone = [span.event.value] if span.event.style or span.event.value not in ("", "~", "null") else []
        written = " " * (start == span.end) + _inline(lone + value if lone else value)
        yield text[:start] + written + "\n" * text[start : span.end].endswith("\n") + text[span.end :]
    elif getattr(span.event, "flow_style", False):
        end = next(reversed(span.children.values())).end if span.children else span.end - 1
        indent = text[span.last_start - _column(text, span.last_start) : span.last_start]
        separator = "" if not span.children else f",\n{indent}" if indent.isspace() else ", "
        yield f"{text[:end]}{separator}{_inline(value)[1:-1]}{text[end:]}"
    elif span.children:
        dash = text.rfind("-", 0, span.last_start)
        yield from _below(text, span.end, value, _column(text, span.last_start if place else dash))


def _below(text: str, end: int, value: Any, indent: int) -> Iterator[str]:
    """The text with a block of YAML on new lines, after the line in which a value ends at `end`."""
    head, tail = text[:end], text[end:]
    if not head.endswith("\n"):
        rest_of_line, _, tail = tail.partition("\n")
        head += f"{rest_of_line}\n"
    blank_lines = head[len(head.rstrip("\n")) + 1 :]
    block = textwrap.indent(
        yaml.dump(value, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10**9), " " * indent
    )
    yield f"{head.removesuffix(blank_lines)}{block}{blank_lines}{tail}"
    yield f"{head}{' ' * indent}{'- ' * isinstance(value, list)}{_inline(value)[1:-1]}\n{tail}"


def _column(text: str, index: int) -> int:
    return index - text.rfind("\n", 0, index) - 1


def _inline(value: Any) -> str:
    """JSON that YAML reads alike."""
    unreadable = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\ud800-\udfff]"
    return re.sub(unreadable, lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


class _Dumper(yaml.SafeDumper):
    """Writes as people do: lists indented under their key, and text of several lines as a literal block."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return yaml.ScalarNode(tag, value, style="|" if "\n" in value else style)
