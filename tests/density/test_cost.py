import json
import subprocess
import sys

import pytest

from critlab import Answer, InputError
from critlab.density import Configuration, CostTable, PageStyle, image_tokens, render
from critlab.density.quote import quote
from critlab.density.spending import Spending

OWN = """
date: 2026-10-01
rules:
  - {provider: anthropic, models: [claude-next], formula: fitted_patches, patch: 32, cap: 100, max_edge: 999, base: 2}
  - {provider: openai, models: [gpt-4o], formula: flat, base: 7, dollars_per_million: 2}
"""


def test_every_measured_bill_is_predicted_exactly(reference_data):
    rows = [json.loads(line) for line in (reference_data / "density/billing-sweep.jsonl").read_text().splitlines()]
    assert [image_tokens(row["model"], row["w"], row["h"]) - row["measured"] for row in rows] == [0] * 22


@pytest.mark.parametrize(
    ("model", "size", "settings", "tokens"),
    [
        ("claude-fable-5", (1568, 728), {}, 56 * 26 + 3),
        ("anthropic:claude-opus-4-8", (1928, 1928), {}, 69 * 69 + 4),
        ("claude-sonnet-4-5-20250929", (1928, 1928), {}, 39 * 39 + 4),
        ("claude-sonnet-4-5", (100_000, 1), {}, 56 + 4),
        ("gpt-4o", (1024, 1024), {}, 85 + 170 * 4),
        ("gpt-4o-2024-08-06", (2048, 4096), {}, 85 + 170 * 6),
        ("gpt-5", (100, 100), {}, 70 + 140),
        ("o3", (513, 512), {}, 75 + 150 * 2),
        ("gpt-4o-mini", (512, 512), {}, 2833 + 5667),
        ("gpt-5.5", (768, 1932), {"detail": "original"}, 1757),
        ("gpt-5.5", (1024, 1024), {"detail": "high"}, 1229),
        ("gpt-5.4-mini", (2048, 2048), {}, 3000),
        ("gpt-5.4-nano", (4096, 512), {}, 615),
        ("gpt-4.1-mini", (2048, 2048), {}, 6636),
        ("gpt-5-nano", (320, 160), {}, 75),
        ("gemini-3-pro-preview", (100, 100), {}, 1120),
        ("gemini-3-flash-preview", (1533, 1152), {}, 1120),
        ("gpt-5.5", (8000, 8000), {}, 12_000),
        ("gpt-5-mini", (320, 160), {}, 60),
        ("gpt-4.1-nano", (1024, 1024), {}, 2520),
        ("o4-mini", (4000, 4000), {}, 2642),
        ("gemini-2.5-flash", (384, 384), {}, 258),
        ("gemini-2.5-flash", (960, 540), {}, 1548),
        ("gemini-2.5-flash", (1533, 1152), {}, 1032),
        ("gemini-2.5-flash", (1148, 1152), {"media_resolution": "medium"}, 256),
        ("google:gemini-3-flash-preview", (1148, 1152), {"media_resolution": "ultra"}, 2240),
    ],
)
def test_each_rule_gives_its_documented_count(model, size, settings, tokens):
    assert image_tokens(model, *size, **settings) == tokens


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (("claude-fable-50", 1, 1), {}, "no rule for the model 'claude-fable-50'"),
        (("gpt-5.9", 1, 1), {}, "no rule for the model"),
        (("gpt-5.5", 1, 1), {"detail": "low"}, "with detail low. It has: detail original"),
        (("gemini-2.5-pro", 1, 1), {"media_resolution": "ultra"}, "media_resolution ultra"),
        (("gpt-5", 0, 1), {}, "whole numbers"),
        (("gpt-5", 1.5, 1), {}, "whole numbers"),
    ],
)
def test_what_the_table_does_not_know_is_an_error(arguments, settings, message):
    with pytest.raises(InputError, match=message):
        image_tokens(*arguments, **settings)


def test_a_bill_over_openais_cap_is_marked_as_an_estimate():
    tall = Configuration("tall", "gpt-5-mini", PageStyle(max_height=4000))
    assert quote("x\n" * 10, tall).basis == "documented"
    assert quote("x\n" * 400, tall).basis == "estimate"


def test_each_shipped_rule_names_its_source_and_date():
    assert all(rule.source.startswith("https://") and rule.checked for rule in CostTable.shipped().rules)


@pytest.mark.parametrize(
    ("model", "recorded"),
    [
        *[(model, {"detail": "original"}) for model in ("gpt-5.4", "gpt-5.5")],
        *[(model, {"detail": "high"}) for model in ("gpt-5.4-mini", "gpt-5.4-nano", "gpt-5-mini", "gpt-4.1-mini")],
        *[(model, {}) for model in ("gemini-2.5-flash", "gemini-3-pro")],
    ],
)
def test_a_configuration_has_the_settings_that_stored_runs_recorded(model, recorded):
    facets = Configuration("c", model, PageStyle()).describe()
    assert {name: facets[name] for name in ("detail", "media_resolution") if name in facets} == recorded


def test_a_run_that_was_resumed_under_a_corrected_rule_shows_that_rules_count():
    now = vars(quote("x\n" * 100, Configuration("c", "gpt-5.5", PageStyle())))
    before = {name: value for name, value in now.items() if name != "rules_dated"} | {"image_tokens": 7}
    answers = [Answer("a", details={"sent": sent}) for sent in (before, now, before)]
    assert Spending.of(answers, None).tokens == now["image_tokens"]
    assert Spending.of(answers[:1], None).tokens == 7


def test_a_quote_is_for_the_pages_as_sent():
    text, configuration = "one short line\n" * 100, Configuration("c", "claude-fable-5", PageStyle())
    billed = sum(image_tokens("claude-fable-5", page.width, page.height) for page in render(text))
    assert (quote(text, configuration).pages, quote(text, configuration).image_tokens) == (2, billed)


def test_a_users_rules_add_models_and_win_over_the_shipped_ones(tmp_path):
    (tmp_path / "costs.yaml").write_text(OWN)
    costs = CostTable.load(tmp_path / "costs.yaml")
    assert [image_tokens(model, 64, 64, costs=costs) for model in ("claude-next", "gpt-4o", "gpt-5")] == [6, 7, 210]
    assert quote("x", Configuration("c", "gpt-4o", PageStyle(), costs=costs)).dollars == pytest.approx(14e-6)
    assert quote("x", Configuration("c", "claude-next", PageStyle(), costs=costs)).dollars is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("patch: 32, ", "", r"line 4.*needs `patch`"),
        ("base: 7", "bsae: 7", "line 5.*bsae"),
        ("2026-10-01", "1/10/2026", "line 2.*YEAR-MONTH-DAY"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(tmp_path, old, new, message):
    (tmp_path / "costs.yaml").write_text(OWN.replace(old, new))
    with pytest.raises(InputError, match=message):
        CostTable.load(tmp_path / "costs.yaml")


def test_pricing_an_image_imports_nothing_heavy():
    code = (
        "import sys, critlab; critlab.density.image_tokens('gpt-5', 1, 1);"
        "print({'PIL', 'pydantic', 'pydantic_ai', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
