"""A printed equation together with the meaning of its names."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eqbench.expression.infix import to_text
from eqbench.expression.parse import parse
from eqbench.expression.symbols import Columns, Symbols, require_known
from eqbench.expression.tree import Floats, Mask, Node, evaluate, names_in, size


@dataclass(frozen=True)
class Formula:
    """Holds the text and not a tree, so that what is read, scored and exported cannot differ."""

    text: str
    symbols: Symbols

    def __post_init__(self) -> None:
        require_known(self.tree, [symbol.name for symbol in self.symbols.features])

    @classmethod
    def from_tree(cls, tree: Node, symbols: Symbols) -> Formula:
        """Keeps only the symbols that the tree needs."""
        return cls(to_text(tree), symbols.needed_for(names_in(tree)))

    @property
    def tree(self) -> Node:
        return parse(self.text)

    @property
    def size(self) -> int:
        return size(self.tree)

    def predict(self, columns: Columns, rows: int) -> Floats:
        """NaN where an input is missing or the equation is undefined."""
        return np.full(rows, evaluate(self.tree, self.symbols.feature_values(columns)))

    def in_range(self, columns: Columns, rows: int) -> Mask:
        """Whether every input that the equation uses, raw or derived, lies within its valid range."""
        values = self.symbols.feature_values(columns)
        inside = np.ones(rows, dtype=np.bool_)
        for symbol in self.symbols.features:
            low, high = symbol.bounds
            inside &= (values[symbol.name] >= low) & (values[symbol.name] <= high)
        return inside
