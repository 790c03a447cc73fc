"""Small pieces of notes, errors and reports."""

import unicodedata
from collections.abc import Iterable

_LONGEST_QUOTE = 60
_INVISIBLE = ("Cc", "Cf", "Cs", "Cn")


def one_line(text: str) -> str:
    """With single spaces, and without the invisible characters that XML and TeX cannot hold."""
    if not text.isprintable():
        text = "".join(letter for letter in text if letter.isspace() or unicodedata.category(letter) not in _INVISIBLE)
    return " ".join(text.split())


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 12) -> str:
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def quoted(text: object) -> str:
    """A user's text, cut to fit in a message and with control characters made visible."""
    whole = str(text)
    return repr(whole if len(whole) <= _LONGEST_QUOTE else whole[:_LONGEST_QUOTE] + "...")


def column_letters(column: int) -> str:
    """The spreadsheet's name for a column counted from 0."""
    from xlsxwriter.utility import xl_col_to_name

    return str(xl_col_to_name(column))


def in_prose(words: Iterable[str]) -> str:
    """As in `a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
