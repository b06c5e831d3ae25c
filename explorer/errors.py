"""The error that is the user's to fix, and the one warning."""

import sys
import traceback
import warnings
from itertools import takewhile


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, and is shown as plain text."""


class Stopped(InputError):
    """Work was stopped before it had anything to keep."""


class Note(UserWarning):
    """Something to know about a result that is still given. Commands print it as a plain line."""


def note(message: str) -> None:
    """The warning points at the first caller outside this package."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    inside = takewhile(
        lambda frame: frame.f_globals.get("__name__", "").startswith("explorer."), frames
    )
    warnings.warn(Note(message), stacklevel=len(list(inside)) + 1)
