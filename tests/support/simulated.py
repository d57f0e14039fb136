"""Seeded experiments of pure numbers, with a known truth."""

from critlab.stats.tallies import Tally


def task_rates(rng, count, gain=0.0):
    """Each task's pass rate in two arms. The second mends an equal share of each task's failures, or breaks passes."""
    rates = [rng.betavariate(0.8, 1.2) for _ in range(count)]
    mean = sum(rates) / count
    return [(rate, rate + gain * ((1 - rate) / (1 - mean) if gain > 0 else rate / mean)) for rate in rates]


def empty_grid(rates):
    return {arm: {str(task): Tally() for task in range(len(rates))} for arm in ("base", "arm")}


def play(rng, rates, trials=1, grid=None):
    """Add so many trials of every task to a grid."""
    grid = grid or empty_grid(rates)
    for task, pair in enumerate(rates):
        for arm, rate in zip(grid, pair, strict=True):
            passed = sum(rng.random() < rate for _ in range(trials))
            grid[arm][str(task)].add("pass", passed)
            grid[arm][str(task)].add("fail", trials - passed)
    return grid
