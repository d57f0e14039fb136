"""The argument and the options of every command that runs a suite."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from critlab.lab.output import json_option
from critlab.lab.running import effort_option, model_option, run_options, sandbox_options

if TYPE_CHECKING:
    from critlab.experiments.experiment import Experiment
    from critlab.suites.suite import Suite


@dataclass(frozen=True)
class ChosenSuite:
    suite_path: Path
    model: str | None
    effort: str | None
    sandbox: bool
    setup_network: bool

    def load(self, trials: int | None, tasks: Collection[str] = ()) -> tuple[Suite, Experiment]:
        from critlab.suites.suite import Suite

        suite = Suite.load(self.suite_path, sandbox=self.sandbox, setup_network=self.setup_network)
        return suite, suite.experiment(model=self.model, effort=self.effort, trials=trials, tasks=tasks)


def suite_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as `chosen`, `settings` and `as_json`."""

    @click.argument("suite_path", metavar="SUITE", type=click.Path(path_type=Path))
    @model_option
    @effort_option
    @run_options
    @sandbox_options
    @json_option
    @functools.wraps(command)
    def with_suite(**arguments: Any) -> None:
        command(chosen=ChosenSuite(*(arguments.pop(each.name) for each in fields(ChosenSuite))), **arguments)

    return with_suite
