"""What critlab offers to programs, as JSON: names, members, parameters and flags.

`python tests/released/surface.py FILE` writes it, once for each release.
"""

import dataclasses
import importlib
import inspect
import json
import sys
from pathlib import Path

import click

MODULES = (
    "critlab",
    "critlab.density",
    "critlab.integrations.evals",
    "critlab.integrations.inspect",
    "critlab.integrations.logfire",
    "critlab.integrations.pytest",
)
SINGLE_NAMES = ("critlab.agents:CAPABILITY_TYPES", "critlab.integrations:import_run")


def resolve(name):
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(module), attribute)


def parameters(function):
    """Each as its name, its kind and its default: "required", "optional", or the repr of a plain value."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None

    def default(value):
        if value is inspect.Parameter.empty:
            return "required"
        return repr(value) if isinstance(value, str | int | float | tuple | None) else "optional"

    return [[each.name, each.kind.name, default(each.default)] for each in signature.parameters.values()]


def members(kind):
    """The public fields, properties and methods that critlab's own classes give a class."""
    fields = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    ours = [name for base in kind.__mro__ if base.__module__.startswith("critlab") for name in vars(base)]
    found = {name: getattr(kind, name, None) for name in (*fields, *ours) if not name.startswith("_")}
    return {name: parameters(value) if inspect.isroutine(value) else None for name, value in sorted(found.items())}


def describe(value):
    if inspect.isclass(value):
        return {"parameters": parameters(value), "members": members(value)}
    return {"parameters": parameters(value) if callable(value) else None, "members": {}}


def flags(command):
    """By flag or argument, the choices that it takes."""
    return {
        flag: sorted(getattr(each.type, "choices", ()))
        for each in command.params
        for flag in (*each.opts, *each.secondary_opts)
    }


def commands(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield prefix + name, flags(command)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")


def surface():
    names = [f"{module}:{name}" for module in MODULES for name in importlib.import_module(module).__all__]
    return {
        "names": {name: describe(resolve(name)) for name in (*names, *SINGLE_NAMES)},
        "commands": dict(commands(resolve("critlab.cli:main"))),
    }


if __name__ == "__main__":
    lines = [
        f' "{part}": {{\n' + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in found.items()) + "\n }"
        for part, found in surface().items()
    ]
    Path(sys.argv[1]).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
