"""Conditions on rows, such as `age == 28 and water/cement < 0.5`. The text is never evaluated as code."""

import operator
import re
from typing import Any

import numpy as np

from eqbench.errors import EqbenchError
from eqbench.expression.parse import parse
from eqbench.expression.tree import Floats, Mask, evaluate, names_in
from eqbench.table.model import Column, Table
from eqbench.table.numbers import NUMBER, parse_cell
from eqbench.wording import listed, quoted

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<>": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "≤": operator.le,
    "≥": operator.ge,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_QUOTED = r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`)"""
_MEMBERSHIP = re.compile(r"(.+?)\s+(not\s+)?in\s*[(\[](.*)[)\]]", re.IGNORECASE)


def rows_where(table: Table, condition: str) -> Mask:
    """`and` binds more tightly than `or`. A row that lacks a compared value does not pass."""
    alternatives = [_split(part, r"\sand\s|&&?")[::2] for part in _split(condition, r"\sor\s|\|\|?")[::2]]
    return np.asarray(
        np.any([np.all([_test(table, test) for test in tests], axis=0) for tests in alternatives], axis=0)
    )


def _split(text: str, separator: str) -> list[str]:
    """The parts with the separators between them, skipping separators in quotation marks."""
    parts, start = [], 0
    for match in re.finditer(f"{_QUOTED}|({separator})", text, re.IGNORECASE):
        if match[1]:
            parts += [text[start : match.start()].strip(), match[1]]
            start = match.end()
    return [*parts, text[start:].strip()]


def _test(table: Table, text: str) -> Mask:
    parts = _split(text, "|".join(_COMPARISONS))
    if len(parts) == 1 and (membership := _MEMBERSHIP.fullmatch(text)):
        subject, negated, members = membership.groups()
        results = [_compare(table, subject, "!=" if negated else "==", one) for one in _split(members, ",")[::2]]
        return np.asarray(np.all(results, axis=0) if negated else np.any(results, axis=0))
    if len(parts) == 1 or not all(parts) or any(part.count("(") != part.count(")") for part in parts):
        raise EqbenchError(
            f'Cannot read the condition {quoted(text)}. Write comparisons such as "age == 28" or "age in (7, 28)", '
            'joined by "and" or "or", without brackets around them.'
        )
    return np.asarray(np.all([_compare(table, *parts[at : at + 3]) for at in range(0, len(parts) - 1, 2)], axis=0))


def _compare(table: Table, left: str, sign: str, right: str) -> Mask:
    column = table.get(_unquoted(left))
    if column is not None and column.kind != "number":
        return _compare_text(column, sign, _unquoted(right))
    first, second = _numbers(table, left), _numbers(table, right)
    return np.asarray(_COMPARISONS[sign](first, second) & ~np.isnan(first) & ~np.isnan(second))


def _compare_text(column: Column, sign: str, text: str) -> Mask:
    comparison = _COMPARISONS[sign]
    if comparison not in (operator.eq, operator.ne):
        raise EqbenchError(f"{quoted(column.header)} holds text, so compare it with == or !=.")
    levels: list[Any] = column.distinct
    matching = [level for level in levels if level == text] or [
        one for one in levels if one.casefold() == text.casefold()
    ]
    if not matching:
        raise EqbenchError(f"No row has {quoted(text)} in {quoted(column.header)}. Use one of: {listed(levels, 30)}.")
    return np.asarray(comparison(column.values, matching[0]) & column.present)


def _numbers(table: Table, text: str) -> Floats:
    kind, value = parse_cell(_unquoted(text))
    if kind >= NUMBER:
        return np.full(len(table), value)
    whole = _unquoted(text)
    tree = None if table.get(whole) or whole != text else parse(text)
    columns = {name: table.find(name) for name in ([whole] if tree is None else names_in(tree))}
    for column in columns.values():
        column.require_numbers("what is compared with a number")
    values = {name: column.values for name, column in columns.items()}
    return np.broadcast_to(values[whole] if tree is None else evaluate(tree, values), len(table))


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text
