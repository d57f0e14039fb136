"""Looking at a result more than once, without more false verdicts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

from critlab.stats.margins import check_margin
from critlab.stats.significance import ALPHA, z_of

_GRID_STEP = 0.05
# Past this the chance of crossing is too small for the grid, and the sum over the looks is as good.
_LARGEST_Z = 5.5


@dataclass(frozen=True)
class Settled:
    """Stop after a whole round, once each arm helps, hurts, or lies within the margin. `trials` is then the cap.

    The n/a count against each of the three outcomes, and nothing is concluded while a round is unfinished. Each look
    needs a p of 0.0221 with a cap of 3, 0.0158 with 5, and 0.0106 with 10.

    The result is `Comparison.settled`. Within the margin, `conclusion` stays `inconclusive`. The rule is stored with
    the run, and its margin can't be changed afterwards.

    Example:
        run = await experiment.run("runs/v2", until=critlab.Settled(margin=0.05))
    """

    margin: float = 0.03
    """A difference in pass rate too small to matter: 0.03 is 3 points. With 0, only an effect stops the run."""

    def __post_init__(self) -> None:
        check_margin(self.margin)


@dataclass(frozen=True)
class Looks:
    """How often a run's result could be acted on. The default is once, at a size fixed in advance.

    With no rule, or past a rule's first cap, the p of the k-th look is multiplied by k(k + 1), which keeps any number
    of looks to 5% in all. A first try with too few tasks to show any effect does not count as a look.
    """

    cap: int | None = None
    """The rounds that a stopping rule planned for; None with no rule."""
    margin: float | None = None
    raises: int = 0
    """How often the run was made larger after its result could be seen."""
    mid_round: bool = False
    """Whether a rule's last round is not whole. The tasks that come first may be unlike the rest."""

    def count(self, rounds: int) -> int:
        return self.raises + 1 if self.cap is None else rounds

    def level(self, rounds: int) -> float:
        """The p that a conclusion needs after so many rounds."""
        if self.cap is None:
            return ALPHA
        return pocock_level(self.cap + self.raises) if rounds <= self.cap else ALPHA / unplanned_factor(rounds)

    def allow_for(self, p: float, rounds: int) -> float | None:
        """A p that can be held against 5% though there were several looks; None if there was one."""
        if self.cap is not None and rounds <= self.cap:
            return chance_at_any_look(p, self.cap + self.raises)
        return min(1.0, p * unplanned_factor(self.count(rounds))) if self.count(rounds) > 1 else None


ONE_LOOK = Looks()


def unplanned_factor(look: int) -> int:
    """What the p of one look in an open-ended series is multiplied by. The inverses, 1/2 + 1/6 + 1/12 …, sum to 1."""
    return look * (look + 1)


@lru_cache
def pocock_level(looks: int) -> float:
    """The p to ask for at each of so many evenly spaced looks, for 5% false verdicts in all (Pocock 1977)."""
    if looks == 1:
        return ALPHA
    from scipy.optimize import brentq

    return float(brentq(lambda p: chance_at_any_look(p, looks) - ALPHA, ALPHA / looks, ALPHA, xtol=1e-7))


def chance_at_any_look(p: float, looks: int) -> float:
    """With no effect, the chance of a p this small at one or more of so many evenly spaced looks.

    It follows the density of a random walk that has not yet crossed the bound, a step at a time.
    """
    if looks == 1 or p >= 1 or p <= math.erfc(_LARGEST_Z / math.sqrt(2)):
        return min(1.0, p * looks)
    import numpy as np

    z, width = z_of(p), _GRID_STEP * max(1.0, math.sqrt(looks) / 8)
    step = np.exp(-0.5 * (np.arange(-round(8 / width), round(8 / width) + 1) * width) ** 2)
    step /= step.sum()
    reach = math.ceil(z * math.sqrt(looks) / width) + len(step)
    distance = np.abs(np.arange(-reach, reach + 1)) * width
    walk = np.where(distance == 0, 1.0, 0.0)
    for look in range(1, looks + 1):
        walk[:] = np.convolve(walk, step, "same") * np.clip((z * math.sqrt(look) - distance) / width + 0.5, 0, 1)
    return min(1.0, max(p, 1 - float(walk.sum())))
