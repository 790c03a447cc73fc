"""report.html: one file that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from eqbench.errors import EqbenchError
from eqbench.export.excel import pasting_guide, to_excel
from eqbench.export.latex import to_latex
from eqbench.export.legend import unit_suffix
from eqbench.export.mathml import inline_mathml, to_mathml
from eqbench.export.python import to_python
from eqbench.expression.formula import Formula
from eqbench.expression.infix import to_text
from eqbench.report.chapter import Chapter, title_of
from eqbench.report.document import Cell, Chart, Paragraph, Table, Typeset, Value, fits_a_cell

_LINE_WIDTH_IN_EMS = 44


class _Copy(NamedTuple):
    name: str
    text: str
    advice: str


def to_page(chapters: Sequence[Chapter]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "base64": lambda content: Markup(b64encode(content).decode()),
        "cell": _cell,
        "copies": _copies,
        "mathml": lambda formula: Markup(to_mathml(formula, _LINE_WIDTH_IN_EMS)),
        "unit": lambda unit: unit_suffix(unit).strip(),
    }
    for kind in (Chart, Paragraph, Typeset):
        environment.tests[kind.__name__.lower()] = kind.__instancecheck__
    blocks = [block for chapter in chapters for section in chapter.sections for block in section.blocks]
    numbers = {
        block.name: number
        for kind in (Chart, Table)
        for number, block in enumerate((block for block in blocks if isinstance(block, kind)), 1)
    }
    return environment.get_template("page.html").render(title=title_of(chapters), chapters=chapters, numbers=numbers)


def _cell(cell: Cell) -> str:
    if isinstance(cell, Value):
        return cell.typeset
    if isinstance(cell, str):
        return cell
    return Markup(inline_mathml(cell)) if fits_a_cell(cell) else to_text(cell)


def _copies(formula: Formula) -> list[_Copy]:
    copies = [
        _Copy("LaTeX", to_latex(formula), "Copied. Paste it into an equation environment; it needs amsmath."),
        _Copy("Python", to_python(formula), "Copied. Save it as a module, and call predict."),
    ]
    # An equation too long for one cell has only its workbook.
    with suppress(EqbenchError):
        advice = "Copied. " + "\n".join(pasting_guide(formula))
        with_commas = _Copy("Excel (decimal comma)", to_excel(formula, decimal_comma=True), advice)
        copies = [_Copy("Excel", to_excel(formula), advice), *copies, with_commas]
    return copies
