import pytest
from hypothesis import example, given, strategies as st

from critlab import InputError
from critlab.files.text import decode, read_text

TEXT = "almacén: “7”\r\nfin\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_every_usual_encoding_gives_the_same_text(encoding):
    assert decode(TEXT.encode(encoding), "f") == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\x1a\ufeff")))
@example("| packed-7x10 | 1568×728 | – | ✓ |")
@example("must: '[^\\w\\s]{3,}|§§¶'")
@example("\x1b[31mBM é\x1b[0m")
def test_any_text_that_was_saved_as_unicode_reads_back(encoding, text):
    assert decode(text.encode(encoding), "f") == text


@pytest.mark.parametrize("text", ["año", "€5", "sí\n", "# -*- coding: utf-8 -*-\ncafé"])
def test_a_short_windows_text_reads_back(text):
    assert decode(text.encode("cp1252"), "f") == text


def test_bytes_that_fit_no_encoding_are_refused():
    with pytest.raises(InputError, match=r"f holds .*damaged text.*UTF-8"):
        decode("é\n".encode() + b"\x81\x8d", "f")


def test_binary_data_is_refused():
    with pytest.raises(InputError, match="binary"):
        decode(b"PK\x03\x04\x00\x00 and then some more bytes", "f")


def test_a_missing_file_a_folder_and_a_huge_file_each_get_a_sentence(tmp_path):
    (tmp_path / "big").write_text("x" * 11)
    for path, words in [(tmp_path / "no", "no such file"), (tmp_path, "is a folder"), (tmp_path / "big", "limit")]:
        with pytest.raises(InputError, match=words):
            read_text(path, limit=10)
