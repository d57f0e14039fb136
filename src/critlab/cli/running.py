"""A path that released labs import. The code is in `critlab.lab.running`."""

import functools
from collections.abc import Callable
from typing import Any

from critlab.lab.running import (
    RunSettings as Sitting,
    effort_option,
    model_option,
    out_option,
    run_options,
    trials_option,
)

__all__ = ["Sitting", "effort_option", "model_option", "out_option", "sitting_options", "trials_option"]


def sitting_options(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def with_sitting(settings: Sitting, **arguments: Any) -> None:
        command(sitting=settings, **arguments)

    return run_options(with_sitting)
