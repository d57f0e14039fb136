"""Turns what matplotlib draws into part of a page: it takes the page's colours, light or dark, and its font."""

# matplotlib's signatures end in untyped keyword arguments.
# pyright: reportUnknownMemberType=false

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

from critlab.core.digests import digest

INK, QUIET, RULE, PAPER = "#000000", "#767676", "#b0b0b0", "#ffffff"
GOOD, BAD, ACCENT, WARNING = "#007a5a", "#c4420d", "#0f62b0", "#8a5a00"

_VARIABLES = {
    INK: "ink",
    "#333333": "ink",
    QUIET: "quiet",
    RULE: "rule",
    PAPER: "card",
    GOOD: "good",
    BAD: "bad",
    ACCENT: "accent",
    WARNING: "warning",
}
# Names are the user's text, in which a dollar sign starts no formula.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "critlab", "text.parse_math": False, "font.size": 10}


@contextmanager
def drawing() -> Generator[None]:
    """Draw alike everywhere, whatever the user's own matplotlib settings."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts draw the text.
        yield


def saved(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="svg")
    return image.getvalue()


def inline(image: bytes, description: str) -> Markup:
    root, prefix = ElementTree.fromstring(image), f"c{digest(description)[:6]}-"
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = _attributes(element.attrib, prefix)
        # Its style sheet would apply to the whole page, and its metadata names other sites.
        element[:] = [child for child in element if not child.tag.endswith(("}style", "}metadata"))]
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _attributes(attributes: Mapping[str, str], prefix: str) -> dict[str, str]:
    """Ids get a prefix, since every chart on a page numbers its own from 1."""
    rewritten: dict[str, str] = {}
    for qualified, value in attributes.items():
        name = qualified.rpartition("}")[2]
        if name == "id":
            value = prefix + value
        elif name == "href":
            value = f"#{prefix}{value[1:]}"
        else:
            value = re.sub("#[0-9a-f]{6}\\b(?!\\w)", _variable, value).replace("url(#", f"url(#{prefix}")
        rewritten[name] = re.sub("font-family: [^;]*;?", "", value)
    return rewritten


def _variable(colour: re.Match[str]) -> str:
    return f"var(--{_VARIABLES[colour[0]]})" if colour[0] in _VARIABLES else colour[0]
