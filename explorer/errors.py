"""The one error that is the user's to fix, and the one warning."""

import warnings


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, and is shown as plain text."""


class Note(UserWarning):
    """Something to know about a result that is still given. Commands print it as a plain line."""


def note(message: str) -> None:
    warnings.warn(Note(message), stacklevel=3)
