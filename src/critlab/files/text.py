"""Text, in whichever encoding an editor or a shell saved it."""

from __future__ import annotations

import codecs
from pathlib import Path
from typing import BinaryIO

from critlab.errors import InputError

MEGABYTE = 1_000_000
DEFAULT_LIMIT = 256 * MEGABYTE

# UTF-32 comes first, since its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def read_text(path: Path, *, limit: int = DEFAULT_LIMIT) -> str:
    """The text of a file of at most `limit` bytes, with its line ends as they were saved."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file in it.")
    try:
        with path.open("rb") as file:
            return read_stream(file, str(path), limit=limit)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file.") from None
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None


def read_stream(stream: BinaryIO, name: str, *, limit: int = DEFAULT_LIMIT) -> str:
    """The text of an open file or a pipe, whose size is not known beforehand."""
    data = bytearray()
    while chunk := stream.read(MEGABYTE):
        data += chunk
        if len(data) > limit:
            raise InputError(f"{name} is larger than the limit of {limit / MEGABYTE:g} MB: split it.")
    return decode(bytes(data), name)


def decode(data: bytes, name: str) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252, with no byte-order mark. Errors speak of `name`."""
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"{name}, line {line}: this is not valid {encoding} text. Save the file as UTF-8.") from None
    if "\0" in text.rstrip("\0"):
        raise InputError(f"{name} holds binary data, not text. Save it as plain text, in UTF-8.")
    # Old Windows tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").rstrip("\0\x1a")


def encoding_of(data: bytes) -> str:
    """The codec that the bytes were most likely written with."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:1024]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if abs(even - odd) * 4 > len(head):
        return "utf-16-be" if even > odd else "utf-16-le"
    # One well-formed multi-byte character marks the file as UTF-8, damaged or not: Windows-1252 would garble it.
    return "utf-8" if data.isascii() or not data.decode("utf-8", "ignore").isascii() else "cp1252"
