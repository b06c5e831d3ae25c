"""Spreadsheets: xlsx, xls and ods."""

import io
import re
import zipfile

from python_calamine import CalamineError, CalamineWorkbook

from explorer.errors import InputError
from explorer.formats.files import File, unzipped_size
from explorer.formats.grids import from_grid
from explorer.formats.header import Grid, familiar_header
from explorer.formats.names import named
from explorer.formats.options import ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.table import Table
from explorer.formats.values import cell_text
from explorer.graph import limits


def read_workbook(file: File, reading: Reading) -> Table:
    """Of several sheets, take the one whose header names the first role of this kind of file."""
    merges = b"opendocument" not in file.contents[:100]  # that format's are not reported
    try:
        _check_size(file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.contents))
        sheets = {n: book.get_sheet_by_name(n, load_merged_cells=merges) for n in book.sheet_names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{file.name} is not a workbook that can be read: {error}.") from error

    def cells(name: str, rows: int | None = None) -> Grid:
        found = sheets[name].to_python(skip_empty_area=False, nrows=rows)
        return [[cell_text(cell).strip() for cell in row] for row in found]

    def fits(name: str) -> bool:
        if reading.options.sheet is not None and len(sheets) > 1:
            return name.lower() == reading.options.sheet.lower()
        head = cells(name, 100)
        role = "title" if reading.kind == "items" else reading.declared.ids[0]
        return len(names) == 1 or bool(named(head[familiar_header(head, reading) or 0], role))

    names = [name for name in sheets if sheets[name].width >= len(reading.declared.ids)]
    if not names:
        raise InputError(f"No sheet of {file.name} holds a table.")
    if len(fitting := list(filter(fits, names))) != 1:
        raise ChoiceNeeded(f"Which sheet of {file.name} holds the data?", "sheet", tuple(names))
    grid = cells(name := fitting[0])
    header = familiar_header(grid, reading)
    # One merged cell may hold a user beside all of their items.
    for (top, left), (bottom, _) in sheets[name].merged_cell_ranges if merges else ():
        for row in grid[top + 1 : bottom + 1]:
            if (header is None or top > header) and left < len(row):
                row[left] = grid[top][left]
    table = from_grid(file.name, grid, "xlsx", reading)
    return table.noting(f'The sheet "{name}" of {file.name} was read.') if names[1:] else table


def _check_size(file: File) -> None:
    """A sheet is held as a full rectangle, so one stray cell in a far corner can cost gigabytes."""
    if not file.contents.startswith(b"PK"):
        return
    archive, size, cells = zipfile.ZipFile(io.BytesIO(file.contents)), unzipped_size(file), 0
    for part in archive.infolist():
        with archive.open(part) as stream:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', stream.read(4096))
        if corner:
            width = sum(26**place * (letter - 64) for place, letter in enumerate(corner[1][::-1]))
            cells += width * int(corner[2])
    advice = "Clear any stray cells far from the table, or save the sheet as CSV."
    limits.require_memory(2 * size + 150 * cells, f"Reading {file.name}", advice)
