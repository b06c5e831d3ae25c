"""The search for a model's most telling setting, steered by validation recall alone."""

from collections.abc import Collection

import numpy as np

from explorer.recommenders.registry import model_class
from explorer.recommenders.settings import Settings
from explorer.training.recipes import changed

TRIALS = 4
FACTOR = 3.0
_LEVEL = 0.99  # a recall this near the best is no sign of a peak


def tuned_setting(settings: Settings) -> str | None:
    """The first of the model's `tunes` that is above 0; None if there is nothing to tune."""
    tunes = model_class(settings.model).tunes
    return next((name for name in tunes if getattr(settings, name, 0) > 0), None)


class Search:
    """A line search on a log scale, from the given value. Every search gets as many trials.

    It walks by FACTOR towards the higher recall. Too little λ gives a plateau and too much a cliff,
    so on level ground it walks up. Once the best value has a worse one on each side, it tries the
    top of the parabola through the three.
    """

    def __init__(self, start: Settings, trials: int = TRIALS, fixed: Collection[str] = ()) -> None:
        self._start = start
        self.setting = None if tuned_setting(start) in fixed else tuned_setting(start)
        self.trials = trials if self.setting else 1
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

    def _value(self, power: float) -> float:
        start = getattr(self._start, self.setting or "")
        limits = type(self._start).model_fields[self.setting or ""].metadata
        value = min([start * FACTOR**power, *(each.le for each in limits if hasattr(each, "le"))])
        return max(1, round(value)) if isinstance(start, int) else float(f"{value:.3g}")

    def _next_power(self) -> float:
        powers = sorted(self._recalls)
        if not powers:
            return 0
        best = max(self._recalls, key=self._recalls.__getitem__)
        level = self._recalls[powers[-1]] >= _LEVEL * self._recalls[best]
        if best == powers[-1] or (level and self.setting == "penalty"):
            return powers[-1] + 1
        if best == powers[0]:
            return best - 1
        low, _, high = around = powers[powers.index(best) - 1 : powers.index(best) + 2]
        curve, slope, _ = np.polyfit(around, [self._recalls[power] for power in around], 2)
        upwards = slope + 2 * curve * best > 0
        gap = (high if upwards else low) - best
        # Too near the best value, a trial would only measure the noise again.
        share = (-slope / (2 * curve) - best) / gap if curve < 0 else 0.5
        return best + gap * float(np.clip(share, 0.3, 0.5))
