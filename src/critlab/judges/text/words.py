"""What counts as a word, also in scripts that are written without spaces.

Words are parted by white space, and hold a letter or a digit. Where there are no spaces, a word is one Chinese
character, up to 3 hiragana or 8 katakana, or 4 letters of Thai, Lao, Khmer or Burmese.
"""

import re
from functools import cache

_HAN = r"\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA = r"\u3041-\u309f"
_KATAKANA = r"\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_THAI_LAO_MYANMAR_KHMER = r"\u0e01-\u0eff\u1000-\u1049\u1050-\u109f\u1780-\u17d3"
_TIBETAN = r"\u0f40-\u0fbc"
_PUNCTUATION = (
    r"\u0f0b-\u0f14\u104a\u104b\u17d4-\u17da\u3001-\u3004\u3008-\u301f\u30fb\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
)
_UNSPACED = _HAN + _HIRAGANA + _KATAKANA + _THAI_LAO_MYANMAR_KHMER + _TIBETAN + _PUNCTUATION
# With no dictionary, a run of letters is cut at about the length of a word in its script.
_CUT = rf"[{_HAN}]|[{_HIRAGANA}]{{1,3}}|[{_KATAKANA}]{{1,8}}|[{_THAI_LAO_MYANMAR_KHMER}]{{1,4}}|[{_TIBETAN}]+"
_SPACED_WORD = re.compile(r"(?<!\S)(?:[^\w\s]|_)*+[^\W_]\S*+")
_SPACED_BARE_WORD = re.compile(r"\w+")
_FROM_THAI_ON = re.compile(r"[^\0-\u0e00\u1e00-\u2fff]")


def words_in(text: str, *, bare: bool = False) -> re.Pattern[str]:
    """The pattern that finds the text's words. A bare word has no punctuation in or around it."""
    if text.isascii() or not _FROM_THAI_ON.search(text):
        return _SPACED_BARE_WORD if bare else _SPACED_WORD
    return _in_any_script(bare)


@cache
def _in_any_script(bare: bool) -> re.Pattern[str]:
    """Compiled on first use, since ranges this wide take milliseconds."""
    letter, inside = rf"[^\W_{_UNSPACED}]", rf"[^\s{_UNSPACED}]"
    spaced = rf"[^\W{_UNSPACED}]+" if bare else rf"(?<!{inside})(?:[^\w\s{_UNSPACED}]|_)*+{letter}{inside}*+"
    return re.compile(f"{_CUT}|{spaced}")
