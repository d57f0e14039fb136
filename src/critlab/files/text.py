"""Text, in whichever encoding an editor or a shell saved it."""

from __future__ import annotations

import math
import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes

from critlab.errors import InputError

MEGABYTE = 1_000_000
DEFAULT_LIMIT = 256 * MEGABYTE

_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# Left to its own scores, the library reads about 4% of short UTF-8 texts, such as table rows, as Windows-1252.
_RANK = {"utf_8": 0, "cp1252": 1}


def read_text(path: Path, *, limit: int = DEFAULT_LIMIT) -> str:
    """The text of a file of at most `limit` bytes, with its line ends as they were saved."""
    return decode(read_bytes(path, limit=limit), str(path))


def read_bytes(path: Path, *, limit: int = DEFAULT_LIMIT) -> bytes:
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file in it.")
    try:
        with path.open("rb") as file:
            return _bounded(file, str(path), limit)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file.") from None
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None


def read_stream(stream: BinaryIO, name: str, *, limit: int = DEFAULT_LIMIT) -> str:
    """The text of an open file or a pipe, whose size is not known beforehand."""
    return decode(_bounded(stream, name, limit), name)


def _bounded(stream: BinaryIO, name: str, limit: int) -> bytes:
    data = bytearray()
    while chunk := stream.read(MEGABYTE):
        data += chunk
        if len(data) > limit:
            raise InputError(f"{name} is larger than the limit of {limit / MEGABYTE:g} MB: split it.")
    return bytes(data)


def decode(data: bytes, name: str) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252, with no byte-order mark. Errors speak of `name`."""
    try:
        # Old Windows tools end a file with Ctrl-Z.
        text = data.decode(encoding_of(data)).lstrip("\ufeff").rstrip("\0\x1a")
    except UnicodeDecodeError:
        raise InputError(f"{name} holds binary data or damaged text. Save it as plain text, in UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{name} holds binary data, not text. Save it as plain text, in UTF-8.")
    return text


def encoding_of(data: bytes) -> str:
    """The codec that the bytes were written with."""
    found = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    best = min(found, key=lambda each: 2 if "\0" in str(each) else _RANK.get(each.encoding, 2), default=None)
    return best.encoding if best else "utf_8"


def replace_file(path: Path, data: bytes) -> None:
    """Write in one step, keeping the file's permissions, so that a full disk can't leave half a file."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".critlab-") as staging:
        draft = Path(staging, path.name)
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
