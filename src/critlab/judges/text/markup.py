"""Removes the Markdown emphasis and LaTeX wrappers that models put around an answer. Lines stay where they are.

Outside code, that is emphasis, inline backticks, heading marks, and LaTeX's bold and boxed answers. A plain fence
around the whole answer is overlooked too.
"""

import re

_WRAPPER_OR_BRACE = re.compile(
    r"(?P<wrapper>\\(?:boxed|[fm]box|text|(?:text|math)(?:bf|it|rm|sf|tt)|bm|boldsymbol|emph|underline) ?\{)"
    r"|\\[\\{}]|[{}]"
)
# No span may hold its own delimiter, which keeps the search linear. The `$` rule is pandoc's: "$5 and $10" is money.
_SPANS = re.compile(
    r"(?<![\w*\\])(\*{1,3})(?P<stars>[^\s*][^*\n]*+)\1(?!\*)"
    r"|(?<![\w\\])(_{1,3})(?P<underscores>[^\s_][^_\n]*+)(?<!\s)\3(?!\w)"
    r"|(?<!`)`(?P<code>[^`\n]++)`(?!`)"
    r"|(?<![\\$])\$(?P<maths>[^\s$](?:[^$\n\\]|\\.)*+)(?<!\s)\$(?![\d$])"
)
_MARKS = re.compile(
    r"^ {0,3}#{1,6}[ \t]+|\$\$|\\[()\[\]]|\\(?:displaystyle ?|!)|</?(?:b|i|u|em|strong|code|mark)>"
    r"|(?<![\w)\]*])\*\*++(?=\S)|(?<=[^\s*])\*\*++(?![\w(])",
    re.MULTILINE,
)
_ESCAPES = re.compile(r"\\([$%&#_*])|\{([,.])\}|\\[,;: ]")
_MAX_NESTING = 3


def without_markup(text: str) -> str:
    for _ in range(_MAX_NESTING):
        text, found = _SPANS.subn(
            lambda span: span["stars"] or span["underscores"] or span["code"] or span["maths"], text
        )
        if not found:
            break
    if "\\" in text:
        text = _without_wrappers(text)
    return _ESCAPES.sub(lambda escape: escape[1] or escape[2] or " ", _MARKS.sub("", text))


def _without_wrappers(text: str) -> str:
    opened_by_wrapper: list[bool] = []

    def replace(token: re.Match[str]) -> str:
        if token["wrapper"] or token[0] == "{":
            opened_by_wrapper.append(bool(token["wrapper"]))
            return "" if token["wrapper"] else "{"
        return "" if token[0] == "}" and opened_by_wrapper and opened_by_wrapper.pop() else token[0]

    return _WRAPPER_OR_BRACE.sub(replace, text)
