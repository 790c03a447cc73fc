"""Which cells of a workbook are shown as percentages. Such a cell holds 0.1 for 10%, whatever its header says."""

import io
import re
import warnings
from zipfile import BadZipFile, ZipFile

_PERCENT_STYLE = re.compile(rb'numFmtId="(?:9|10)"|formatCode="[^"]*%')
_LITERAL_TEXT = re.compile(r'"[^"]*"|\\.|_.')
_SAMPLED_ROWS = 200


def percent_columns(content: bytes, sheet: str) -> frozenset[int] | None:
    """The columns in whose first rows most numbers are shown with a % sign, or None if the format is not XLSX."""
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            styles = archive.read("xl/styles.xml")
    except (BadZipFile, KeyError):
        return None
    if not _PERCENT_STYLE.search(styles):
        return frozenset()
    # Calamine, which is far quicker, gives values but not formats.
    from openpyxl import load_workbook

    votes: dict[int, int] = {}
    with warnings.catch_warnings(action="ignore"):
        cells = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)[sheet]
        cells.reset_dimensions()
        for row in cells.iter_rows(max_row=_SAMPLED_ROWS):
            for position, cell in enumerate(row):
                if isinstance(cell.value, int | float) and cell.value:
                    is_percentage = "%" in _LITERAL_TEXT.sub("", cell.number_format or "")
                    votes[position] = votes.get(position, 0) + (1 if is_percentage else -1)
    return frozenset(position for position, vote in votes.items() if vote > 0)
