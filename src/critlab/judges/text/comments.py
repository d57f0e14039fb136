"""Removes the comments from code, leaving its strings alone and its lines where they are."""

import re
from functools import cache

# An unclosed string ends with its line, and a block comment's search stops at the next opener: both keep this linear.
_STRINGS = (
    r'"""[\s\S]*?(?:"""|\Z)',
    r"'''[\s\S]*?(?:'''|\Z)",
    r'"(?:[^"\\\n]|\\.)*+"?',
    r"(?:(?<!\w)|(?<=\b[bfru]))'(?:[^'\\\n]|\\.)*+'?",
)
_TEMPLATE = r"`(?:[^`\\]|\\[\s\S])*+`?"
_HASH = r"(?<!\S)#(?!!).*"
_SLASHES = r"(?<![:\\])//.*"
_STARS = r"/\*(?:(?!/\*|\*/)[\s\S])*+\*/"
_DASHES = r"--.*"
_ANGLES = r"<!--(?:(?!<!--|-->)[\s\S])*+-->"
# With no language named, only what is a comment in some language and unlikely to be code in another.
# After an operand, `//` is Python's division unless plain words follow.
_SLASHES_ALONE = (
    r"(?:^[ \t]*+|(?<=[;{},])[ \t]*+)//.*|(?<!\S)//(?= *[^\W\d]\w*:? (?!(?:if|else|for|and|or|in|is|not) )\w).*"
)
_ANY = (r"(?<!\S)#(?!\S).*", _SLASHES_ALONE, rf"(?<![^\s{{;]){_STARS}", r"^[ \t]*+-- .*", _ANGLES)

_SYNTAX = {
    "python": (r"#.*",),
    "bash ruby yaml toml dockerfile makefile perl r ini elixir graphql": (_HASH,),
    "powershell": (r"<#(?:(?!<#|#>)[\s\S])*+#>", _HASH),
    "javascript typescript jsx tsx go c cpp csharp java kotlin rust swift scala dart scss less json jsonc": (
        _SLASHES,
        _STARS,
    ),
    "php hcl terraform": (_SLASHES, _STARS, _HASH),
    "css": (_STARS,),
    "sql lua haskell": (_DASHES, _STARS),
    "html vue svelte astro": (_ANGLES, _STARS, r"(?<!\S)//.*"),
    "xml markdown": (_ANGLES,),
}
_COMMENTS = {language: comments for languages, comments in _SYNTAX.items() for language in languages.split()}
_WITH_TEMPLATES = ("javascript", "typescript", "jsx", "tsx", "go")


def without_comments(code: str, language: str | None) -> str:
    tokens = _tokens(language if language in _COMMENTS else None)
    return tokens.sub(lambda token: token["string"] or "\n" * token[0].count("\n"), code)


def as_comment(line: str, language: str | None) -> str:
    """The line, made a comment in that language."""
    forms = (f"// {line}", f"# {line}", f"-- {line}", f"<!-- {line} -->", f"/* {line} */")
    return next((form for form in forms if not without_comments(form, language)), forms[0])


@cache
def _tokens(language: str | None) -> re.Pattern[str]:
    strings = (*_STRINGS, _TEMPLATE) if language in _WITH_TEMPLATES else _STRINGS
    comments = _ANY if language is None else _COMMENTS[language]
    return re.compile(f"(?P<string>{'|'.join(strings)})|{'|'.join(comments)}", re.MULTILINE)
