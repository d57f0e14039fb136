import io
import string

import pytest
from PIL import Image

from critlab import InputError
from critlab.density import CONFIGURATIONS, PageStyle, build_corpus, render
from critlab.density.drawing.glyphs import bitmaps
from critlab.density.drawing.layout import lay_out


def image(page):
    return Image.open(io.BytesIO(page.png)).convert("L")


def ink(page):
    return image(page).histogram()[0]


def test_a_standard_page_holds_28080_characters_and_the_last_is_cropped():
    packed = PageStyle(layout="packed")
    assert [image(page).size for page in render("x" * 28_080, packed)] == [(1568, 728)]
    assert [(page.width, page.height) for page in render("x" * 28_081, packed)] == [(1568, 728), (1568, 16)]


def test_full_pages_have_the_published_sizes():
    sizes = {each.id: each.style.size(each.style.rows) for each in CONFIGURATIONS if each.style}
    assert sizes["anthropic-hires-5x8-aa"] == sizes["anthropic-opus-hires-10x16"] == (1928, 1928)
    assert sizes["openai-5.5-strip-5x8-aa"] == (768, 2048)
    assert sizes["gemini-tile-1533x1152"] == (1533, 1152)
    assert sizes["gemini-medium-1148"] == (1148, 1152)
    assert max(sizes["gemini-small-384"]) <= 384


def test_a_glyph_is_drawn_upright_inside_the_padding():
    drawn = image(render("F", PageStyle(columns=1))[0])
    rows = ["".join(" #"[drawn.getpixel((x, y)) == 0] for x in range(4, 9)) for y in range(4, 12)]
    assert rows == [f"{row >> 3:05b}".replace("0", " ").replace("1", "#") for row in bitmaps("5x8")["F"]]
    assert all(row.startswith("#") or not row.strip() for row in rows[2:])


@pytest.mark.parametrize(("antialias", "digest"), [(False, "2f20e4cae9925840"), (True, "3b6ddcc391ffa3ac")])
def test_the_pixels_are_the_same_everywhere(antialias, digest):
    assert render(build_corpus().text, PageStyle(antialias=antialias))[0].digest == digest


def test_one_bit_pages_have_two_levels_and_antialiased_ones_have_greys():
    assert len(image(render("Wave 08", PageStyle())[0]).getcolors()) == 2
    assert len(image(render("Wave 08", PageStyle(antialias=True))[0]).getcolors()) > 4


@pytest.mark.parametrize("cell", [(7, 10), (10, 16)])
def test_a_larger_cell_holds_the_same_glyph(cell):
    assert ink(render("a3f9", PageStyle(cell=cell))[0]) == ink(render("a3f9")[0])


def test_tabs_long_lines_and_line_ends_are_laid_out():
    text = "a\tb\r\n\r\n0123456789xy\n"
    assert lay_out(text, PageStyle(columns=10)).pages == (("a   b", "", "0123456789", "xy"),)
    assert lay_out(text, PageStyle(columns=10, layout="packed")).pages == (("a   b¶¶012", "3456789xy"),)


@pytest.mark.parametrize("style", [PageStyle(), PageStyle(font="8x16", cell=(8, 16))])
def test_accents_have_glyphs_of_their_own_however_they_are_spelt(style):
    characters = string.ascii_letters + string.digits + string.punctuation + "áéíóúüñÑçã¿¡€¶"
    assert not lay_out(characters, style).missing
    assert len({render(each, style)[0].digest for each in "aáeénñ"}) == 6
    assert render("n\u0303", style) == render("ñ", style)


def test_a_character_that_the_font_lacks_is_reported_and_drawn_as_its_escape():
    with pytest.warns(UserWarning, match=r"U\+001B, U\+4E2D, U\+1F600"):
        pages = render("中😀\x1b")
    assert pages == render(r"\u4e2d\U0001f600\u001b")


@pytest.mark.parametrize(
    "style", [{"columns": 0}, {"max_height": 15}, {"cell": (4, 8)}, {"columns": 10**6}, {"layout": "x"}, {"font": "x"}]
)
def test_an_impossible_page_is_refused(style):
    with pytest.raises(InputError):
        PageStyle(**style)
