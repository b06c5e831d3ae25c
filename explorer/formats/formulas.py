"""Keeping text in a CSV file from running as a formula when a spreadsheet opens it."""

import pandas as pd

# Apostrophes already in front count too, so that adding one can always be undone.
_FORMULA = r"'*[=+\-@\t\r]"
_SIGNED_NUMBER = r"'*[+\-]\d+(\.\d+)?"


def defuse(text: pd.Series) -> pd.Series:
    """Put an apostrophe before whatever would start a formula. An id such as -5 is left alone."""
    risky = _is_risky(text)
    return text.mask(risky, "'" + text) if risky.any() else text


def restore(text: pd.Series) -> pd.Series:
    """Undo `defuse`. A column that still holds a bare formula never went through it."""
    quoted = text.str.startswith("'")
    if not quoted.any():
        return text
    risky = _is_risky(text)
    return text if (risky & ~quoted).any() else text.mask(risky, text.str[1:])


def _is_risky(text: pd.Series) -> pd.Series:
    return text.str.match(_FORMULA) & ~text.str.fullmatch(_SIGNED_NUMBER)
