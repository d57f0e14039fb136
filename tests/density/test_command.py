import json

import pytest

from critlab.density import CONFIGURATIONS, build_corpus, render


def dry_run(cli, *arguments):
    result = cli("density", "--dry-run", "--json", *arguments)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_a_dry_run_prices_every_configuration_and_writes_nothing(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("socket.socket.connect", lambda *arguments: pytest.fail("a dry run opened a connection"))
    result = cli("density", "--dry-run")
    assert result.exit_code == 0
    assert all(each.id in result.stdout for each in CONFIGURATIONS)
    assert "2026-12-25" in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_text_control_is_priced_as_text_and_marked_as_an_estimate(cli):
    cost = dry_run(cli)["configurations"]["openai-5.5-text-control"]["cost"]
    assert (cost["pages"], cost["tokens"], cost["basis"]) == (0, cost["text_tokens"], "estimate")


def test_density_is_that_of_the_pages_as_sent(cli):
    chosen = ("--configs=anthropic-std-5x8-aa", "--sections=50")
    (lines,) = dry_run(cli, *chosen)["configurations"].values()
    packed = dry_run(cli, *chosen, "--layout=packed")["configurations"]["anthropic-std-5x8-aa-packed"]
    assert lines["cost"]["characters_a_token"] < 5 < 18 < packed["cost"]["characters_a_token"] <= 28_080 / 1459


def test_the_pages_of_each_trial_are_saved(cli, tmp_path):
    dry_run(cli, "--configs=anthropic-std-5x8-aa,*control", "--seed=4", "-n2", "--save-pages", tmp_path)
    saved = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert saved == {
        f"anthropic-std-5x8-aa-{seed}-01.png": render(build_corpus(seed).text, CONFIGURATIONS[0].style)[0].png
        for seed in (4, 5)
    }


def test_own_configurations_mix_with_shipped_ones_and_use_own_costs(cli, tmp_path):
    own, costs = tmp_path / "own.toml", tmp_path / "costs.json"
    own.write_text('[[configurations]]\nid = "mine"\nmodel = "next"\ncolumns = 100\ncell = "7×10"\n', encoding="utf-8")
    rule = {"provider": "gemini", "models": ["next"], "formula": "flat", "base": 11}
    costs.write_text(json.dumps({"date": "2026-11-01", "rules": [rule]}))
    report = dry_run(cli, "--configs", f"{own},gemini-small-384", "--costs", costs, "--sections=1")
    assert list(report["configurations"]) == ["mine", "gemini-small-384"]
    assert report["configurations"]["mine"]["cost"]["tokens"] == 11
    assert (report["rules_dated"], report["hosted_input_dollars"]) == (["2026-11-01", "2026-12-25"], None)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{id: a, model: gpt-5, colums: 9}", "columns"),
        ("{id: a, model: gpt-99}", "no rule for the model"),
        ("{id: ../a, model: gpt-5}", "names files"),
        ("{id: a, model: gpt-5, cell: big}", "WIDTHxHEIGHT"),
        ("{id: a, model: gpt-5, cell: 3x3}", "too small"),
        ("{id: a, model: gpt-5, media_resolution: low}", "media_resolution low"),
        ("{id: a, model: gpt-5, text_control: true, columns: 9}", "has no pages"),
        ("{id: first, model: gpt-5}", "used twice"),
    ],
)
def test_a_bad_configuration_is_refused_with_its_line(cli, tmp_path, entry, message):
    (tmp_path / "own.yaml").write_text(f"configurations:\n  - {{id: first, model: gpt-5}}\n  - {entry}\n")
    result = cli("density", "--dry-run", "--configs", tmp_path / "own.yaml")
    assert result.exit_code == 2
    assert "own.yaml, line 3" in result.stderr
    assert message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--configs=anthropic"], "anthropic-std-5x8-aa"),
        (["--configs=absent.yaml"], "absent.yaml"),
        (["--text=absent.txt"], "absent.txt"),
        (["--plot=plot.txt"], ".png"),
        (["--from-run=absent"], "absent"),
    ],
)
def test_a_bad_argument_is_refused_before_anything_is_read(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = cli("density", *arguments)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr
