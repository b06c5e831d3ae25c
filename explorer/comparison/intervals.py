"""The difference between two models on the same users, with an interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Gain:
    """One model's mean less that of another, `base`. The interval is from `low` to `high`."""

    base: float
    difference: float
    low: float
    high: float
    p: float = 1.0  # two-sided, of the same paired test

    @property
    def mean(self) -> float:
        return self.base + self.difference

    @property
    def margin(self) -> float:
        return self.high - self.difference

    @property
    def sign(self) -> int:
        """1 for a clear gain, -1 for a clear loss, and 0 where the interval holds zero."""
        return (self.low > 0) - (self.high < 0)

    @property
    def size(self) -> str:
        """Such as "6% (4% to 8%)", for a clear gain or a clear loss alike."""
        loss = Gain(self.base, -self.difference, -self.high, -self.low)
        return (loss if self.sign < 0 else self).text(signed=False)

    def against(self, title: str) -> str:
        """Such as "beats EASE by 6% (4% to 8%)"."""
        if self.sign == 0:
            return f"shows no clear difference from {title}, at {self.text()}"
        return f"{'beats' if self.sign > 0 else 'trails'} {title} by {self.size}"

    def text(self, signed: bool = True) -> str:
        """Such as "+6% (+4% to +8%)". Against a tiny base, the gain is given in absolute terms."""
        is_share = abs(self.difference) < 10 * self.base
        values = np.divide([self.difference, self.low, self.high], self.base if is_share else 1)
        smallest = float(min(abs(value) or 1 for value in values))
        digits = f".{(smallest < 0.02) + (smallest < 0.0005)}%" if is_share else ".3f"
        middle, low, high = (format(value, f"+{digits}" if signed else digits) for value in values)
        return f"{middle} ({low} to {high})".replace("-", "−")


def paired_gain(scores: NDArray[np.floating], base: NDArray[np.floating]) -> Gain:
    """Compare two tables of seeds × users. One with a single row stands for every seed.

    Users and seeds are crossed random effects: the mean's variance has a term for each, and
    Satterthwaite's rule gives the degrees of freedom, which are few where the seeds disagree.
    """
    if len(scores) > 1 and len(base) > 1:
        shared = min(len(scores), len(base))
        scores, base = scores[:shared], base[:shared]
    differences = scores - base
    seeds, users = differences.shape
    mean = float(differences.mean())
    if users < 2:
        return Gain(float(base.mean()), mean, -1.0, 1.0)
    by_user, by_seed = differences.mean(0), differences.mean(1)
    of_users, of_seeds = by_user.var(ddof=1) / users, 0.0
    if seeds > 1:
        residuals = differences - by_user - by_seed[:, None] + mean
        # This much of the seeds' spread is noise in single users' scores, and is counted above.
        counted = (residuals**2).sum() / ((seeds - 1) * (users - 1) * users)
        of_seeds = max(0.0, by_seed.var(ddof=1) - counted) / seeds
    variance, margin, p = of_users + of_seeds, 0.0, float(abs(mean) < 1e-12)
    if variance > 1e-24:
        freedom = variance**2 / (of_users**2 / (users - 1) + of_seeds**2 / max(1, seeds - 1))
        margin = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * variance**0.5)
        p = float(2 * stdtr(freedom, -abs(mean) / variance**0.5))
    return Gain(float(base.mean()), mean, mean - margin, mean + margin, p)


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p-value, raised so that it bounds the chance of any false finding among them all."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1)[np.argsort(order)].tolist()
