"""The options, progress bar and interrupt handling of every command that spends money."""

from __future__ import annotations

import functools
import os
import signal
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any

import click

from critlab.errors import StopRunError, StoreError
from critlab.lab.output import print_json
from critlab.lab.tracing import exporting

if TYPE_CHECKING:
    from critlab.experiments.experiment import Experiment, RunOptions
    from critlab.experiments.runner import Progress
    from critlab.results.run import Run
    from critlab.stats.stopping import Settled
    from critlab.store.records import Attempt

model_option = click.option(
    "--model",
    metavar="MODEL",
    help="The model that answers: PROVIDER:MODEL, claude-code:MODEL, codex:MODEL, or one on this machine "
    "(local, local:tiny, local:small or local:large).  [default: CRITLAB_MODEL, else local]",
)
effort_option = click.option(
    "--effort",
    type=click.Choice(["minimal", "low", "medium", "high", "xhigh", "max"]),
    help="How much reasoning to ask the model for.",
)
trials_option = click.option(
    "-n", "--trials", type=click.IntRange(1), help="How many times each arm (variant) answers each task."
)
out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to store the run in. Use it again to resume.",
)


def sandbox_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that no suite can set. The command gets `sandbox` and `setup_network`."""
    risk = "Run commands outside the sandbox, where they can reach everything that you can."
    command = click.option("--setup-network", is_flag=True, help="Let the suite's `setup` command use the network.")(
        command
    )
    return click.option("--no-sandbox", "sandbox", is_flag=True, flag_value=False, default=True, help=risk)(command)


_RUN_OPTIONS = (
    click.option("--dry-run", is_flag=True, help="Check everything and estimate the cost, without calling a model."),
    click.option(
        "--max-cost", type=click.FloatRange(0), metavar="USD", help="The most that the whole run may cost, in dollars."
    ),
    click.option(
        "--retry-na", is_flag=True, help="Retry the attempts that got no grade (n/a), such as errors and timeouts."
    ),
    click.option(
        "--concurrency",
        type=click.IntRange(1),
        help="How many attempts to run at once.  [default: 8]",
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        default=600,
        show_default=True,
        metavar="SECONDS",
        help="Give up on an attempt or a grade after this long.",
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Run the attempts on this Dask cluster. `local` starts one here."
    ),
    click.option(
        "--trace", is_flag=True, help="Send a trace to Logfire or an OTLP endpoint if one is set, or else print it."
    ),
    click.option(
        "--trace-content/--no-trace-content",
        default=True,
        help="Include prompts and answers in the trace (the default), or leave them out.",
    ),
)


@dataclass(frozen=True)
class RunSettings:
    """How one invocation runs an experiment."""

    dry_run: bool = False
    max_cost: float | None = None
    retry_na: bool = False
    concurrency: int | None = None
    timeout: float = 600
    scheduler: str | None = None
    trace: bool = False
    trace_content: bool = True

    def run(
        self,
        experiment: Experiment,
        out: Path,
        *,
        as_json: bool = False,
        repair: bool = False,
        show_plan: bool = True,
        show_progress: bool = True,
        stop_arm: Callable[[Attempt], bool] | None = None,
        on_attempt: Callable[[Attempt], None] | None = None,
        until: Settled | None = None,
    ) -> Run:
        """Say what will be done, and do it with progress. A dry run ends the command after the first part."""
        from critlab.reports import plan as plan_report
        from critlab.reports.terminal import show

        plan = experiment.plan(out, retry_na=self.retry_na, repair=repair, until=until)
        if self.dry_run and as_json:
            print_json(asdict(plan))
        elif self.dry_run or show_plan:
            show(plan_report.blocks(experiment, plan, repair=repair), stderr=not self.dry_run)
        if self.dry_run:
            raise SystemExit(0)

        with with_progress(self, out, on_attempt, shown=show_progress) as options:
            options.update({"repair": repair, "stop_arm": stop_arm, "until": until})
            return experiment.run_sync(out, **options)


@contextmanager
def with_progress(
    settings: RunSettings, out: Path, on_attempt: Callable[[Attempt], None] | None = None, *, shown: bool = True
) -> Generator[RunOptions]:
    """The options for a run that shows its progress, and that says how to resume if it is interrupted."""
    from critlab.reports.progress import showing_progress

    os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
    with showing_progress() as display, resumable(out) as begun:

        def on_progress(progress: Progress) -> None:
            begun.set()
            if shown:
                display(progress)
            if on_attempt and progress.attempt:
                on_attempt(progress.attempt)

        yield {
            "concurrency": settings.concurrency,
            "timeout": settings.timeout,
            "max_cost": settings.max_cost,
            "retry_na": settings.retry_na,
            "scheduler": settings.scheduler,
            "on_progress": on_progress,
        }


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of a `RunSettings` to a command, which gets them as its `settings` argument."""

    @functools.wraps(command)
    def with_settings(**arguments: Any) -> None:
        settings = RunSettings(**{option.name: arguments.pop(option.name) for option in fields(RunSettings)})
        with exporting(content=settings.trace_content) if settings.trace and not settings.dry_run else nullcontext():
            command(settings=settings, **arguments)

    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(_RUN_OPTIONS), with_settings)


def _as_ctrl_c(number: int, frame: FrameType | None) -> None:
    """A shell starts a background job with Ctrl-C ignored, and `kill` has to stop that too."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


@contextmanager
def resumable(out: Path) -> Generator[threading.Event]:
    """Treat `kill` like Ctrl-C, so that subjects can end their programs, and end either with how to resume."""
    begun = threading.Event()
    previous = signal.signal(signal.SIGTERM, _as_ctrl_c)
    try:
        yield begun
    except KeyboardInterrupt:
        raise StopRunError(
            f"Interrupted. Every finished answer is safe in {out}. To resume, run the same command again."
        ) from None
    except StoreError as error:
        if begun.is_set():
            raise StopRunError(f"The run stopped. {error}") from error
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)
