"""The exports of a real search, pasted beside the real table."""

import csv
from pathlib import Path

import openpyxl
import pytest

from eqbench.export.latex import displayed
from eqbench.run import open_run
from eqbench.table.sources import bundled_folder
from tests.export.cases import assert_agrees
from tests.export.programs import compile_latex, needs_libreoffice, needs_pdflatex, recalculate
from tests.export.test_excel import FIRST_FREE_COLUMN, add_sheet, results
from tests.export.test_latex import document
from tests.export.test_python import module_of
from tests.export.test_workbook import columns_of


@needs_libreoffice
@needs_pdflatex
@pytest.mark.slow
def test_every_equation_of_a_front_exports(cli, tmp_path):
    cli("search example:concrete --rounds 5 --out run")
    run = open_run("run")
    columns, count = run.dataset.samples.columns, len(run.dataset.samples)
    with (bundled_folder("data") / "concrete.csv").open(encoding="utf-8") as file:
        rows = [list(map(float, row)) for row in list(csv.reader(file))[1:]]
    book = openpyxl.Workbook()
    add_sheet(book, "own", rows, [cli(f"export run --to excel --size {one.size}").stdout.strip() for one in run.front])
    pasted, workbook = recalculate([book, openpyxl.load_workbook("run/equation.xlsx")], tmp_path)

    assert len(run.front) > 3
    for column, formula in enumerate((one.formula for one in run.front), FIRST_FREE_COLUMN):
        assert_agrees(results(pasted["own"], column, count), formula, columns)
        assert_agrees(module_of(formula)["predict"](**columns) + [0] * count, formula, columns)
    assert_agrees(columns_of(workbook)["Predicted strength (MPa)"], run.equation.formula, columns)
    compile_latex(Path("run/equation.tex").read_text(encoding="utf-8"), tmp_path)
    compile_latex(document("\n\n".join(f"Text\n{displayed(one.formula)}" for one in run.front)), tmp_path)
