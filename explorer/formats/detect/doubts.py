"""Ids are kept as written, so notes say where that may not be what their author meant."""

from collections.abc import Iterator

import pandas as pd

GAPS = ["NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", r"\N"]
_ROUNDED = r"\d[.,]\d+[eE]\+\d\d"
_LIST = r"[\[{].*,.*[\]}]"
_INVISIBLE = "[\u00ad\u200b-\u200f\u202a-\u202e\u2060]"


def doubts_about(ids: pd.Index, kind: str) -> Iterator[str]:
    """`kind` is "user" or "item"."""
    if ids.str.isdecimal().all():
        return
    if len(gaps := ids[ids.isin(GAPS)]):
        yield f'"{gaps[0]}" was read as one {kind}. If it marks a missing id, empty those cells.'
    if len(rounded := ids[ids.str.fullmatch(_ROUNDED)]):
        yield f'A spreadsheet may have rounded ids such as "{rounded[0]}", and merged {kind}s.'
    if len(lists := ids[ids.str.fullmatch(_LIST)]):
        yield f'"{lists[0][:60]}" was read as one {kind}. If it is a list, give each its own row.'
    plain = ids.str.lower().str.removesuffix(".0")
    if not plain.str.isascii().all():
        plain = plain.str.normalize("NFKC").str.replace("’", "'")
        plain = plain.str.replace(_INVISIBLE, "", regex=True)
    if len(twins := ids[plain.duplicated()]):
        first = ids[plain == plain[ids.get_loc(twins[0])]][0]
        yield f'"{first}" and "{twins[0]}" are written differently, so they are two {kind}s.'
