"""The plain sentences that a corpus holds, each with one word to ask for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Fact(NamedTuple):
    label: str
    prompt: str
    cue: str
    """The words before the answer."""
    values: Sequence[str]
    """The answers to choose from."""


_STANDARD = (
    Fact(
        "strategy",
        "What is the release strategy?",
        "the release strategy is",
        ("canary", "gradual", "shadow", "manual"),
    ),
    Fact(
        "port",
        "Which port does the service listen on?",
        "the service listens on port",
        ("9150", "8472", "7031", "6268"),
    ),
    Fact(
        "environment",
        "What is the target environment?",
        "the target environment is",
        ("production", "staging", "sandbox"),
    ),
)
_AREAS = """
    billing search mobile payroll security support network storage design finance shipping analytics
    checkout identity legal marketing printing quality research telemetry uploads video warehouse hiring
""".split()  # noqa: SIM905
_NAMED = [f"{area} {group}" for group in ("team", "project") for area in _AREAS]
_NAMES = """
    acorn almond amber anchor apple apron arrow aspen badger bamboo banjo barley basil beacon beetle birch
    biscuit blanket bottle breeze bridge bronze button cactus camel candle canyon carpet castle cedar cherry circus
    clover cobalt coffee comet copper coral cotton cricket crystal daisy desert dolphin donkey dragon eagle elbow
    ember engine fabric falcon feather fennel ferry fiddle flute forest fossil fountain garden garlic geyser ginger
    glacier goblet granite grape guitar hammer harbor harvest hazel helmet heron honey horizon iceberg indigo island
    ivory jacket jaguar jasmine jelly jigsaw jungle juniper kayak kettle kitten koala ladder lagoon lantern lava
    lemon lentil lily lizard lobster magnet mango maple marble meadow melon mirror mitten monkey mosaic muffin
    napkin nectar needle nickel noodle nutmeg oasis ocean olive onion orbit orchid otter oyster paddle panda
    parrot peach pebble pencil pepper piano pigeon pillow planet pocket poppy prairie pumpkin puzzle quartz quill
    rabbit radish raven ribbon river robin rocket saddle saffron salmon sapphire satin silver sparrow spider spruce
    squirrel summit sunset teapot temple thistle thunder tiger timber tomato topaz trumpet tulip tunnel turtle umbrella
    valley vanilla velvet village violet volcano waffle wagon walnut walrus whale whistle willow window winter wizard
    yarn yellow yogurt zebra zinc zipper badge cabin
""".split()  # noqa: SIM905

DEFAULT_FACTS = len(_STANDARD)
MAX_FACTS = len(_STANDARD) + len(_NAMED)


def facts_of(seed: int, count: int) -> Iterator[Fact]:
    """Three standard facts, and then names. Consecutive seeds repeat no name until all 200 have been used."""
    yield from _STANDARD
    named = _NAMED[: count - len(_STANDARD)]
    for place, group in enumerate(named, seed * len(named)):
        # The stride shares no factor with the number of names, and spreads a text's over the alphabet.
        name = _NAMES[place * 37 % len(_NAMES)]
        yield Fact(group.replace(" ", "-"), f"What is the {group} called?", f"the {group} is called", (name,))
