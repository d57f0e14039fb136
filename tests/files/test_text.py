import pytest

from critlab import InputError
from critlab.files.text import decode, read_text

TEXT = "almacén: “7”\r\nfin\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_every_usual_encoding_gives_the_same_text(encoding):
    assert decode(TEXT.encode(encoding), "f") == TEXT


def test_damaged_utf8_is_refused_with_its_line_and_not_read_as_windows_text():
    with pytest.raises(InputError, match=r"f, line 2: .*UTF-8"):
        decode("é\n".encode() + b"\xff", "f")


def test_binary_data_is_refused():
    with pytest.raises(InputError, match="binary"):
        decode(b"PK\x03\x04\x00\x00 and then some more bytes", "f")


def test_a_missing_file_a_folder_and_a_huge_file_each_get_a_sentence(tmp_path):
    (tmp_path / "big").write_text("x" * 11)
    for path, words in [(tmp_path / "no", "no such file"), (tmp_path, "is a folder"), (tmp_path / "big", "limit")]:
        with pytest.raises(InputError, match=words):
            read_text(path, limit=10)
