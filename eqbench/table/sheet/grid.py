"""A grid of cells, placed as a spreadsheet would show them, and the limits on its size."""

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqbench.errors import EqbenchError
from eqbench.wording import one_line

MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
MAX_CELLS = 50_000_000
MAX_MEGABYTES = 500
# Titles, headers and footnotes do not count towards the limit on rows.
SPARE_ROWS = 100

SAMPLED_ROWS = 120

Span = tuple[tuple[int, int], tuple[int, int]]


@dataclass(frozen=True)
class Sheet:
    """`cells` holds numbers and texts, with "" for a blank. A workbook has no `delimiter`.

    `percent_columns` are shown as percentages; it is None for a workbook whose formats cannot be read.
    """

    cells: NDArray[np.object_]
    delimiter: str = ""
    merged: tuple[Span, ...] = ()
    row_lengths: NDArray[np.int64] | None = None
    percent_columns: frozenset[int] | None = frozenset()
    notes: tuple[str, ...] = ()


def require_within_limits(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise too_large(f"{MAX_ROWS:,} rows")
    if columns > MAX_COLUMNS:
        raise too_large(f"{MAX_COLUMNS} columns")
    if rows * columns > MAX_CELLS:
        raise too_large(f"{MAX_CELLS:,} cells")


def plain_cells(cells: NDArray[Any]) -> NDArray[np.object_]:
    """Only numbers and texts: dates, truth values and the like become the text that a spreadsheet shows."""
    cells = cells.astype(object, copy=False)
    if set(map(type, cells.flat)) <= {str, float, int}:
        return cells
    return np.array([_plain(cell) for cell in cells.flat], dtype=object).reshape(cells.shape)


def _plain(cell: object) -> str | float:
    if isinstance(cell, bool | np.bool_):
        return str(cell).upper()
    if isinstance(cell, float | int):
        return float(cell)
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    return "" if cell is None else str(cell)


def too_large(limit: str) -> EqbenchError:
    return EqbenchError(f"The table is past the limit of {limit}. Save a part of it as a new file, and use that.")


def cell_text(cell: object) -> str:
    """A cell as a spreadsheet would show it, without the .0 of a whole number."""
    return one_line(cell) if isinstance(cell, str) else repr(cell).removesuffix(".0")
