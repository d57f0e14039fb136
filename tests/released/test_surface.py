"""Every name, parameter and flag of a release is still there. The files in data/released are never made again."""

import json
from pathlib import Path

import pytest

from released import surface

RELEASED = json.loads((Path(__file__).parents[1] / "data/released/surface.json").read_text(encoding="utf-8"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def breaks(then, now):
    """How a call that fitted the old parameters could fail, or mean something else, with the new ones."""
    if then is None:
        return []
    old, new = ({name: (kind, default) for name, kind, default in each} for each in (then, now))
    old_order, new_order = ([name for name, kind, _ in each if kind in POSITIONAL] for each in (then, now))
    return [
        *(f"{name} is gone" for name, (kind, _) in old.items() if name not in new and not kind.startswith("VAR_")),
        *(["the positional order changed"] if new_order[: len(old_order)] != old_order else []),
        *(
            f"the default of {name} changed"
            for name, (_, default) in old.items()
            if name in new and default != "required" and new[name][1] != default
        ),
        *(
            f"{name} is new and required"
            for name, (kind, default) in new.items()
            if name not in old and default == "required" and not kind.startswith("VAR_")
        ),
    ]


@pytest.mark.parametrize("name", RELEASED["names"])
def test_a_released_name_takes_the_calls_that_it_took(name):
    then, now = RELEASED["names"][name], surface.describe(surface.resolve(name))
    assert breaks(then["parameters"], now["parameters"]) == []
    assert then["members"].keys() - now["members"].keys() == set()
    for member, parameters in then["members"].items():
        assert breaks(parameters, now["members"][member]) == [], member


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_released_command_takes_the_flags_that_it_took(command):
    now = dict(surface.commands(surface.resolve("critlab.cli:main")))[command]
    for flag, choices in RELEASED["commands"][command].items():
        assert set(choices) <= set(now[flag]), flag


@pytest.mark.parametrize("changed", [lambda a: 0, lambda b, a=1: 0, lambda a, b=2: 0, lambda a, b=1, *, c: 0])
def test_the_comparison_notices_a_break(changed):
    assert breaks(surface.parameters(lambda a, b=1: 0), surface.parameters(changed))
