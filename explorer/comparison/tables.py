"""A comparison's figures as a table for a paper or a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

from explorer.comparison.results import Comparison
from explorer.comparison.standings import SIGNIFICANT, accuracy_measures
from explorer.comparison.verdict import method
from explorer.errors import InputError
from explorer.formats.exports import table_bytes

_IN_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_IN_LATEX |= {"λ": r"$\lambda$", "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}"}
_IN_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".tex"):
        raise InputError(
            f"The table is CSV or LaTeX, so its name ends in .csv or .tex, not {path}."
        )


def table_contents(comparison: Comparison, suffix: str) -> bytes:
    is_latex = suffix.lower() == ".tex"
    return latex(comparison).encode() if is_latex else table_bytes(comparison.table())


def latex(comparison: Comparison) -> str:
    """It needs the booktabs package."""
    table, base = comparison.table(), comparison.base
    measures = accuracy_measures(comparison.sweep.at)
    tested = next(iter(measures))

    def cell(row: pd.Series, key: str) -> str:
        text = f"{row[key]:.4f}"
        text = rf"\mathbf{{{text}}}" if row[key] == table[key].max() else text
        if key == tested and row.get("p_holm", 1) < SIGNIFICANT:
            text += r"^{\uparrow}" if row["gain"] > 0 else r"^{\downarrow}"
        spread = row[f"{key}_sd"]
        return f"${text}$" if pd.isna(spread) else rf"${text}${{\tiny$\pm${spread:.4f}}}"

    rows = [
        ["Model", *(measure.title for measure in measures.values())],
        *(
            [_escaped(row["title"]), *(cell(row, key) for key in measures)]
            for _, row in table.iterrows()
        ),
    ]
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    caption = rf"{_escaped(method(comparison))} $\pm$ is the standard deviation over seeds."
    if base:
        caption += (
            f" An arrow marks a difference in {measures[tested].title} from {_escaped(base.title)}"
            f" with $p < {SIGNIFICANT}$ after Holm's correction."
        )
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{l{'l' * len(measures)}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return re.sub(".", lambda found: _IN_LATEX.get(found[0], found[0]), text)
