"""A comparison's figures as a table for a paper or a spreadsheet."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import pandas as pd

from explorer.comparison.results import Findings, Row
from explorer.comparison.standings import accuracy_measures, fair_cut_offs, figures
from explorer.comparison.verdict import method
from explorer.formats.exports import table_bytes

SIGNIFICANT = 0.05
_IN_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_IN_LATEX |= {"–": "--", "—": "---", "−": "$-$", "×": r"$\times$", "±": r"$\pm$", "’": "'"}
_IN_LATEX |= {"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}"}
_IN_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}
_IN_LATEX |= {sign: f"${sign}$" for sign in "<>|"}
_IN_LATEX |= {sign: f"{{{sign}}}" for sign in "[]*"}  # they would join the \\ of the line before
for _letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ":
    _name = unicodedata.name(_letter).split()[-1].replace("LAMDA", "LAMBDA")
    _IN_LATEX[_letter] = f"$\\{_name.title() if _letter.isupper() else _name.lower()}$"
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def table_contents(comparison: Findings, rows: Sequence[Row], suffix: str) -> bytes:
    if suffix.lower() == ".tex":
        return latex(comparison, rows).encode()
    return table_bytes(pd.DataFrame(figures(rows, comparison.base, comparison.sweep.at).values()))


def latex(comparison: Findings, rows: Sequence[Row]) -> str:
    """An ASCII table that needs only booktabs. Cut-offs are stacked, so that it fits a page."""
    base = comparison.base
    at = fair_cut_offs(comparison.sweep.at, rows, base)
    table = list(figures(rows, base, at).values())

    def cell(row: dict[str, Any], key: str) -> str:
        text, spread = f"{row[key]:.4f}", row[f"{key}_sd"]
        if text == f"{max(each[key] for each in table):.4f}":
            text = rf"\mathbf{{{text}}}"
        if key == f"recall@{at[0]}" and row.get("p_holm", 1) < SIGNIFICANT:
            text += r"^{\uparrow}" if row["gain"] > 0 else r"^{\downarrow}"
        if spread is None:
            return f"${text}$"
        return rf"${text}${{\tiny$\pm${f'{spread:.4f}'.removeprefix('0')}}}"

    blocks: list[str] = []
    for measures in (accuracy_measures([n]) for n in at):
        cells = [["Model", *(measure.title for measure in measures.values())]]
        cells += [[_escaped(row["title"]), *(cell(row, key) for key in measures)] for row in table]
        head, *body = (" & ".join(line) + r" \\" for line in cells)
        blocks += [r"\midrule" if blocks else r"\toprule", head, r"\midrule", *body]
    caption = _escaped(method(comparison))
    if comparison.seeds > 1:
        caption += r" $\pm$ is the standard deviation over seeds."
    if base:
        caption += (
            f" An arrow marks a difference in Recall@{at[0]} from {_escaped(base.title)} with"
            f" $p < {SIGNIFICANT}$, in a paired test over users and seeds with Holm's correction."
        )
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        rf"\caption{{{caption}}}",
        r"\centering\scriptsize\setlength{\tabcolsep}{2pt}",
        r"\begin{tabular}{@{}lllll@{}}",
        *blocks,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _character(sign: str) -> str:
    """A character that pdfLaTeX lacks would stop it, so it is written as its code point."""
    if sign in _IN_LATEX or (sign.isascii() and sign.isprintable()):
        return _IN_LATEX.get(sign, sign)
    parts = unicodedata.normalize("NFD", sign)
    letter, mark = parts[0], parts[1:]
    if letter.isascii() and mark in _ACCENTS:
        return f"\\{_ACCENTS[mark]}{{{letter}}}"
    return f"(U+{ord(sign):04X})"
