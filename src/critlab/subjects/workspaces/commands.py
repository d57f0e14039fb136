"""What a recorded shell command was after. It is read, never run, and may be POSIX shell or PowerShell."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from critlab.core.answer import ToolEvent

Intent = Literal["read", "search", "list", "pattern"]

_WRAPPER = re.compile(r"(?:.*[\\/])?(?:(?:ba|z|da)?sh|pwsh|powershell)(?:\.exe)?", re.IGNORECASE)
_TOKEN = re.compile(
    r"""(?P<end>\|\||[;|&\n(){}`])|'(?P<single>[^']*)'|"(?P<double>[^"]*)"|(?P<bare>[^\s;|&(){}`'",=<>]+)"""
)
_ROOTED = re.compile(r"/[^/\s]|/$|~|[A-Za-z]:/|\.\.(?:/|$)|\$(?:(?:CODEX_)?HOME|TMPDIR|env:\w+(?=/))\b|%\w+%/")
_HARMLESS = re.compile(r"/dev/|/(?:usr/(?:local/)?)?bin/")
_BRACED = re.compile(r"\$\{(\w+)\}")
_OWN_FOLDER = re.compile(r"\$PWD\b|\$\(pwd\)|`pwd`")
_PATH_IN_PATTERN = re.compile(r"[\w*./-]+")

_LISTERS = re.compile(r"ls|dir|find|fd|tree|stat|test|\[|file|du|wc|cd|gci|get-childitem|get-item|test-path")
_SEARCHERS = re.compile(r"rg|[ef]?grep|ag|sls|select-string")
_SCRIPTED = re.compile(r"sed|awk|jq")
_INTERPRETERS = re.compile(r"(?:ba|z|da)?sh|python[\d.]*|node|perl|ruby")
_PRINTERS = re.compile(r"echo|printf|write-output|write-host|throw")
_PREFIXES = re.compile(r"if|then|else|elif|do|while|!|time|xargs|git")
_NAMES_ONLY = re.compile(r"--files|--files-with-matches|--count|-[a-zA-Z]?[lcq][a-zA-Z]?")
_TAKES_PATTERN = re.compile(r"-e|--regexp|-Pattern")
_TAKES_FILTER = re.compile(r"-[gtABCm]|--(?:glob|include|exclude|type)|-Context|-Encoding")


@dataclass(frozen=True, slots=True)
class Mention:
    """One word of a command, with forward slashes, and what the command does with it."""

    word: str
    intent: Intent
    """`read` prints a file, `search` may print part of it, `list` prints none of it, and a `pattern` is no path."""

    @property
    def leaves_workspace(self) -> bool:
        return self.intent != "pattern" and _ROOTED.match(self.word) is not None and not _HARMLESS.match(self.word)


def recorded_events(commands: Iterable[str], *, workspace: str | None = None) -> tuple[ToolEvent, ...]:
    """Tool events for shell commands that were recorded without their outcome, as lore-plugin's `tools[]` are.

    `workspace` is how the path of the attempt's own folder ends, such as `fixtures/lore`: absolute paths into it are
    then not taken for paths outside it.
    """
    scripts = [unwrap(command) for command in commands]
    if workspace is not None:
        tail = r"[\\/]+".join(map(re.escape, workspace.strip("/").split("/")))
        own = re.compile(rf"""(?<![^\s'"])(?:[A-Za-z]:)?(?:[\\/][^\s'"]*)?[\\/]{tail}(?![^\\/\s'"])""")
        scripts = [own.sub(".", script) for script in scripts]
    return tuple(ToolEvent("shell", "shell", script) for script in scripts)


def unwrap(command: str) -> str:
    """The script inside `bash -lc '...'` or `powershell -Command "..."`; any other command as it is."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    wrapped = len(words) >= 3 and _WRAPPER.fullmatch(words[0]) and words[-2].lower() in ("-c", "-lc", "-command")
    return words[-1] if wrapped else command


def mentions(event: ToolEvent) -> list[Mention]:
    """The paths and patterns that a tool call named."""
    match event.action:
        case "shell":
            return list(_in_script(event.target))
        case "other":
            return []
        case intent:
            return [Mention(_tidy(event.target), intent)]


def _in_script(script: str) -> Iterator[Mention]:
    script = _OWN_FOLDER.sub(".", _BRACED.sub(r"$\1", script))
    for words, piped in _simple_commands(script):
        yield from _arguments(words, piped)


def _simple_commands(script: str) -> Iterator[tuple[list[str], bool]]:
    """The words of each command, and whether it reads from a pipe."""
    words: list[str] = []
    before = ""
    for token in _TOKEN.finditer(script + "\n"):
        if token.lastgroup == "end":
            if words:
                yield words, before == "|"
            words, before = [], token[0]
        elif token.lastgroup != "bare":
            # A quoted word is never the program: PowerShell writes lists of paths as @('a', 'b').
            words += [token[0][1:-1]] if words else ["", token[0][1:-1]]
        elif words or not _PREFIXES.fullmatch(token[0]):
            words.append(token[0])


def _arguments(words: list[str], piped: bool) -> Iterator[Mention]:
    program, arguments = posixpath.basename(words[0]).lower(), words[1:]
    if _PRINTERS.fullmatch(program):
        return
    searches = bool(_SEARCHERS.fullmatch(program))
    intent: Intent = "search" if searches else "read"
    if _LISTERS.fullmatch(program) or (searches and any(map(_NAMES_ONLY.fullmatch, arguments))):
        intent = "list"
    takes_pattern = searches or bool(_SCRIPTED.fullmatch(program))
    pattern_is_next = takes_pattern and "--files" not in arguments and not any(map(_TAKES_PATTERN.fullmatch, arguments))
    named_a_path = False
    for previous, word in zip(["", *arguments], arguments, strict=False):
        if not word or word.startswith(("-", "!")):
            continue
        if (takes_pattern and _TAKES_PATTERN.fullmatch(previous)) or (searches and _TAKES_FILTER.fullmatch(previous)):
            yield from _patterns(word)
        elif pattern_is_next and previous not in ("-Path", "-LiteralPath"):
            pattern_is_next = False
            yield from _patterns(word)
        elif previous in ("-c", "-lc", "-e") and _INTERPRETERS.fullmatch(program):
            yield from _in_script(word)
        else:
            named_a_path = True
            yield Mention(_tidy(word), intent)
    if searches and not named_a_path and not piped:
        yield Mention(".", intent)


def _patterns(pattern: str) -> Iterator[Mention]:
    """A glob or a regular expression, and each file name that is spelt out in it."""
    plain = pattern.replace("\\.", ".")
    for word in {plain, *(part for part in _PATH_IN_PATTERN.findall(plain) if "." in part or "/" in part)}:
        yield Mention(_tidy(word), "pattern")


def _tidy(word: str) -> str:
    return posixpath.normpath(word.replace("\\", "/"))
