"""The search for a model's most telling setting, steered by validation recall alone."""

from collections.abc import Collection

import numpy as np

from explorer.recommenders.registry import model_class
from explorer.recommenders.settings import Settings
from explorer.training.recipes import changed, rounded

TRIALS = 4
FACTOR = 3.0
_LEVEL = 0.99  # a recall this near the best is no sign of a peak


def tuned_setting(settings: Settings, fixed: Collection[str] = ()) -> str | None:
    """The first of the model's `tunes` that is above 0; None if there is nothing to tune."""
    tunes = model_class(settings.model).tunes
    first = next((name for name in tunes if getattr(settings, name, 0) > 0), None)
    return None if first in fixed else first


class Search:
    """A line search on a log scale, from the given value. Every search gets as many trials.

    It walks by FACTOR towards the higher recall. Too little λ gives a plateau and too much a cliff,
    so on level ground it walks up. Once the best value has a worse one on each side, it tries the
    top of the parabola through the three.
    """

    def __init__(self, start: Settings, setting: str | None, trials: int = TRIALS) -> None:
        self._start, self.setting, self.trials = start, setting, trials if setting else 1
        self._recalls: dict[float, float] = {}  # by the power of FACTOR

    def propose(self) -> Settings | None:
        """The settings to try next, or None when the trials are spent."""
        if len(self._recalls) == self.trials:
            return None
        if self.setting is None:
            return self._start
        return changed(self._start, **{self.setting: self._value(self._next_power())})

    def keep(self, settings: Settings) -> None:
        """Start the remaining trials from these, which differ only in what is not searched."""
        self._start = settings

    def record(self, recall: float) -> bool:
        """Take the validation recall of what was proposed, and say whether it is the best yet."""
        best = all(recall > earlier for earlier in self._recalls.values())
        self._recalls[self._next_power()] = recall
        return best

    @property
    def tried(self) -> list[tuple[float, float]]:
        """Each value with its validation recall, in the order of trying."""
        trials = self._recalls.items() if self.setting else ()
        return [(self._value(power), recall) for power, recall in trials]

    @property
    def is_bracketed(self) -> bool:
        """Whether the best value has a worse one on each side."""
        return bool(self._recalls) and min(self._recalls) < self._best < max(self._recalls)

    @property
    def peak(self) -> float:
        """What to multiply the given value by, for the best that the trials point to."""
        return FACTOR ** (self._top()[0] if self.is_bracketed else self._best)

    @property
    def _best(self) -> float:
        return max(self._recalls, key=self._recalls.__getitem__)

    def _top(self) -> tuple[float, float]:
        """The top of the parabola around the best trial, and the trial on that side of it."""
        powers, best = sorted(self._recalls), self._best
        low, _, high = around = powers[powers.index(best) - 1 : powers.index(best) + 2]
        curve, slope, _ = np.polyfit(around, [self._recalls[power] for power in around], 2)
        top = float(-slope / (2 * curve)) if curve < -1e-12 else best
        return top, high if top > best else low

    def _value(self, power: float) -> float:
        start = getattr(self._start, self.setting or "")
        limits = type(self._start).model_fields[self.setting or ""].metadata
        value = min([start * FACTOR**power, *(each.le for each in limits if hasattr(each, "le"))])
        return max(1, round(value)) if isinstance(start, int) else rounded(value)

    def _next_power(self) -> float:
        powers = sorted(self._recalls)
        if not powers:
            return 0
        best = self._best
        level = self._recalls[powers[-1]] >= _LEVEL * self._recalls[best]
        if best == powers[-1] or (level and self.setting == "penalty"):
            return powers[-1] + 1
        if best == powers[0]:
            return best - 1
        top, beside = self._top()
        # Too near the best value, a trial would only measure the noise again.
        return best + (beside - best) * float(np.clip((top - best) / (beside - best), 0.3, 0.5))
