"""The names that a code block's language goes by."""

import re
from functools import lru_cache

_ALIASES = {
    "bash": "sh shell zsh console shell-session shellscript",
    "c": "h",
    "cpp": "c++ cc cxx hpp",
    "csharp": "c# cs",
    "css": "",
    "diff": "patch udiff",
    "dockerfile": "docker",
    "go": "golang",
    "html": "htm xhtml",
    "java": "",
    "javascript": "js mjs cjs node",
    "json": "",
    "jsx": "",
    "kotlin": "kt kts",
    "makefile": "make",
    "markdown": "md",
    "php": "",
    "powershell": "ps1 pwsh ps",
    "python": "py py3 python3 python2 pyi",
    "ruby": "rb",
    "rust": "rs",
    "sql": "postgres postgresql psql pgsql mysql sqlite tsql plsql",
    "text": "txt plain plaintext",
    "toml": "",
    "tsx": "",
    "typescript": "ts mts cts",
    "xml": "",
    "yaml": "yml",
}
KNOWN_LANGUAGES = {alias: name for name, aliases in _ALIASES.items() for alias in (name, *aliases.split())}
PROSE_LANGUAGES = ("markdown", "text")

# Also finds the name in `{.python}`, `python:app.py`, `rust,ignore` and `js{1,3}`.
_NAME = re.compile(r"[\s{.]*(?:language-)?([\w+#.-]+)")


@lru_cache(maxsize=256)
def language_of(info: str) -> str | None:
    """The usual name of the language that a fence's info string starts with."""
    match = _NAME.match(info)
    return KNOWN_LANGUAGES.get(name := match[1].lower(), name) if match else None


def language_of_path(path: str | None) -> str | None:
    """The language of a file, by its suffix, or by a name such as Dockerfile."""
    return language_of(path.rpartition("/")[2].rpartition(".")[2]) if path else None
