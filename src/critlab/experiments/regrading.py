"""Grades a run's stored answers with graders that take time or money."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import contextmanager

from critlab.core.fingerprints import in_use
from critlab.design.task import Task
from critlab.errors import InputError, StopRunError
from critlab.experiments.budget import Budget
from critlab.experiments.executor import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, LocalExecutor
from critlab.experiments.paying import Payments
from critlab.experiments.planning import require_prices
from critlab.experiments.runner import Progress, Runner
from critlab.experiments.spans import traced
from critlab.grading import cuts
from critlab.grading.critic_edition import noting_edition
from critlab.grading.flips import Flip
from critlab.grading.panel import GRADING_VERSION, Panel, panels_of, stored_panels
from critlab.results.run import Run
from critlab.store.store import Store


async def assess(
    run: Run,
    tasks: Iterable[Task],
    *,
    name: str,
    note: str = "",
    max_cost: float | None = None,
    concurrency: int | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    retry_na: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> list[Flip]:
    """`run.regrade` for any graders, paid ones too. Returns what flipped since the cut before.

    No subject is asked, and no grade that the run has is bought again. The same call resumes, and the new cut is shown
    only once it is whole. `max_cost` caps what these graders spend on this run.

    Raises:
        StopRunError: The cut is incomplete, and can be resumed: a bad key, no credit, the cost cap.
    """
    require_limits(concurrency, timeout, max_cost)
    if run.export_copy:
        raise InputError(f"{run.label} is an export, which would not keep the grades: `critlab import` it first.")
    given = run.tasks_to_regrade(tasks, name)
    panels = panels_of(given)
    cuts.self_test(panels)
    if max_cost is not None and given:
        require_prices(given, (), panels)
    with Store.writing(run.path) as store:
        cuts.require_same_prompts(store, given)
        earlier = [cut for cut in store.cuts() if cut.name != name]
        before = cuts.current_cut(earlier, store.about()).name if earlier else name
        with noting_edition(store):
            everyone = _cut_called(store, name, note, panels)
        cuts.make_current(store, name)
        graders = {member.id for panel in panels.values() for member in panel.members}
        payments = Payments(store, Budget.resumed(max_cost, store, graders))
        executor = LocalExecutor(concurrency or DEFAULT_CONCURRENCY)
        with traced(run.about.name, store) as trace, graders_at_work(store, panels):
            runner = Runner(payments, name, {t.id: t for t in given}, panels, executor, trace, timeout, on_progress)
            await grade_stored_answers(runner, everyone, retry_na=retry_na)
    run.refresh()
    return run.flips(before, name)


async def grade_stored_answers(runner: Runner, everyone: Mapping[str, Panel], *, retry_na: bool) -> None:
    """Bring the runner's cut up to date with the answers that the store has, and from then on let it be shown."""
    store, cut = runner.store, runner.cut
    for each in store.ungraded(cut, na_too=True) if retry_na else ():
        if panel := runner.panels.get(each.key.task):
            store.reopen(cut, each.id, map(panel.key, panel.members))
    store.commit()
    await runner.grade(each for each in cuts.grade_for_free(store, cut, everyone) if each.key.task in runner.panels)
    store.put_cut_state(cut, GRADING_VERSION, whole=True)
    store.commit()


@contextmanager
def graders_at_work(store: Store, panels: Mapping[str, Panel]) -> Generator[None]:
    """What the graders change in themselves is not taken for an edit, and a stop says how to resume."""
    graders = {member.grader for panel in panels.values() for member in panel.members if member.grader}
    try:
        with in_use({id(value): value for grader in graders for value in grader.watched}.values()):
            yield
    except StopRunError as error:
        raise StopRunError(
            f"The run stopped. {store.redact(str(error))}\n"
            f"Every finished answer is safe in {store.folder}. To resume, run the same again."
        ) from error


def require_limits(concurrency: int | None, timeout: float | None, max_cost: float | None) -> None:
    if concurrency is not None:
        require_positive(concurrency=concurrency)
    if (timeout is not None and not timeout > 0) or (max_cost is not None and not max_cost >= 0):
        raise InputError(f"`timeout` must be above 0 and `max_cost` not below; got {timeout} and {max_cost}.")


def require_positive(**counts: object) -> None:
    for name, count in counts.items():
        if type(count) is not int or count < 1:
            raise InputError(f"`{name}` must be a whole number, 1 or more; got {count!r}.")


def _cut_called(store: Store, name: str, note: str, panels: Mapping[str, Panel]) -> dict[str, Panel]:
    """The panels of the cut with this name, which is begun unless it is there with these graders."""
    cut = next((cut for cut in store.cuts(unfinished=True) if cut.name == name), None)
    if cut and all(cut.judges.get(task) == panel.spec for task, panel in panels.items()):
        return stored_panels(cut) | dict(panels)
    cuts.free_the_name(store, name)
    return cuts.begin_cut(store, panels, name, note)
