"""CSV files that Excel opens in the right encoding, and whose text it does not run."""

import csv
import io
from collections.abc import Iterable

_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


def csv_bytes(rows: Iterable[Iterable[object]], delimiter: str = ",") -> bytes:
    """CSV in UTF-8, with the mark by which Excel recognises that encoding."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    content = text.getvalue()
    return content.encode("ascii" if content.isascii() else "utf-8-sig")


def inert(text: str) -> str:
    """Text for a CSV cell, which a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_MARKS) else text
