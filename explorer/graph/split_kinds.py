"""The names of splits. The commands check them before anything heavy is imported."""

from contextlib import suppress
from datetime import date

from explorer.errors import InputError

SplitKind = str  # one of KINDS, or a day such as "2011-11-09"
KINDS = ("auto", "time", "random", "date")


def chosen_day(kind: SplitKind) -> date | None:
    """The day that `kind` names, or None for one of KINDS. Refuses anything else."""
    if kind in KINDS:
        return None
    with suppress(ValueError):
        return date.fromisoformat(str(kind))
    raise InputError(
        f'Unknown split "{kind}". Choose from {", ".join(KINDS)}, or a day such as 2011-11-09.'
    )
