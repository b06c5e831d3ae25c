"""Rerun the accuracy figures in the docs, and flag those that have drifted.

    python -m benchmarks.drift [PATTERN ...] [--list]

Each figure is read from the docs and measured at seed 0. If the two differ by over .001, it is
measured at two more seeds. It has drifted if it lies further outside the three results than they
lie from each other. A PATTERN is a regular expression, and selects figures by their names.
"""

import argparse
import re
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.figures import SENTENCES, TABLES, Measure
from benchmarks.timing import print_table

DOCS = Path(__file__).parents[1] / "docs"
NUMBER = re.compile(r"\d?\.\d{3,4}|\d+%")
NEAR = 0.001


class Figure(NamedTuple):
    name: str
    written: list[str]  # the numbers of one cell or sentence
    measure: Measure


def figures() -> Iterator[Figure]:
    for table in TABLES:
        for row in rows_of(DOCS / table.page, table.header):
            title = next(iter(row.values())).strip("*`")
            for column in table.columns:
                if written := NUMBER.findall(row[column]):
                    yield Figure(
                        f"{table.name}: {title}: {column.strip('`')}",
                        written,
                        table.measure(row, column),
                    )
    for sentence in SENTENCES:
        text = " ".join((DOCS / sentence.page).read_text("utf-8").split())
        found = re.search(sentence.pattern, text)
        assert found, f"{sentence.page} no longer says: {sentence.pattern}"
        yield Figure(sentence.name, list(found.groups()), sentence.measure)


def rows_of(page: Path, header: str) -> list[dict[str, str]]:
    """The rows of the Markdown table whose first line begins with `header`."""
    found = re.search(rf"^{re.escape(header)}.*\n(\|.*\n?)+", page.read_text("utf-8"), re.M)
    assert found, f"{page.name} has no table that begins: {header}"
    lines = ([cell.strip() for cell in line[1:-1].split("|")] for line in found[0].splitlines())
    columns, _, *rows = lines
    return [dict(zip(columns, row, strict=True)) for row in rows]


def drift(written: str, results: Sequence[float]) -> int:
    """1 if the results are clearly above what is written, -1 if clearly below, and otherwise 0."""
    if written.endswith("%"):
        value, rounding = float(written[:-1]) / 100, 0.005
    else:
        value, rounding = float(written), 0.5 * 10 ** -len(written.partition(".")[2])
    margin = max(NEAR, max(results) - min(results)) + rounding
    return int(value < min(results) - margin) - int(value > max(results) + margin)


def rerun(figure: Figure) -> list[str]:
    began = time.process_time()
    try:
        seeds = [figure.measure(0)]
    except FileNotFoundError as error:
        return [figure.name, " / ".join(figure.written), "", "", f"not run: {error}"]
    seconds = time.process_time() - began

    def drifts() -> list[int]:
        return list(map(drift, figure.written, zip(*seeds, strict=True)))

    if any(drifts()):
        seeds += [figure.measure(1), figure.measure(2)]
    state = {1: "DRIFTED up", -1: "DRIFTED down", 0: "holds"}[next(filter(None, drifts()), 0)]
    results = ", ".join(" / ".join(f"{value:.4f}" for value in each) for each in seeds)
    return [figure.name, " / ".join(figure.written), results, f"{seconds:.1f}", state]


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", default=[""])
    parser.add_argument("--list", action="store_true", help="show the figures, and run none")
    asked = parser.parse_args(words)
    chosen = [
        figure
        for figure in figures()
        if any(re.search(pattern, figure.name, re.I) for pattern in asked.patterns)
    ]
    if not chosen:
        parser.error("no figure has such a name; --list shows them all")
    if asked.list:
        print_table(["Figure", "Docs"], ([it.name, " / ".join(it.written)] for it in chosen))
        return 0
    states = []

    def rows() -> Iterator[list[str]]:
        for row in map(rerun, chosen):
            states.append(row[-1])
            yield row

    print_table(["Figure", "Docs", "Now, by seed", "CPU s", "State"], rows())
    return int(any(state.startswith("DRIFTED") for state in states))


if __name__ == "__main__":
    sys.exit(main())
