"""The part of a report that is about one target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from eqbench.assess.parallel import Workers, run_all
from eqbench.report.calculator import Calculator, calculator
from eqbench.report.document import Block, Section
from eqbench.report.plots.style import house_style
from eqbench.report.sections.accuracy import accuracy
from eqbench.report.sections.data import data
from eqbench.report.sections.explanation import explanation
from eqbench.report.sections.methods import methods
from eqbench.report.sections.summary import other_equations, summary
from eqbench.report.sections.terms import terms
from eqbench.report.sections.uncertainty import uncertainty
from eqbench.report.sections.validation import validation
from eqbench.report.study import Study
from eqbench.wording import in_prose

Writer = Callable[[Study], Section]

_IN_READING_ORDER = (other_equations, data, accuracy, validation, explanation, terms, uncertainty, methods)
# The longest come first, so that the workers finish together.
_DRAWING = (explanation, accuracy, data, uncertainty, terms, validation)


@dataclass(frozen=True)
class Chapter:
    study: Study
    summary: Section
    calculator: Calculator
    sections: list[Section]

    @property
    def origin(self) -> str:
        run = self.study.run
        verb = "Found in" if run.method.settings else "Fitted to" if run.method.constants else "Scored on"
        rows = f"{len(run.dataset.samples):,} rows" + (f" of {run.table_name}" if run.table_name else "")
        return f"{verb} {rows} by eqbench {run.method.version}. Size {run.final.formula.size}."

    @property
    def blocks(self) -> Iterator[Block]:
        for section in (self.summary, *self.sections):
            yield from section.blocks


def write_chapter(study: Study, prefix: str, workers: Workers, on_progress: Callable[[float], None]) -> Chapter:
    """`prefix` starts the name of every table and figure, which keeps several targets' files apart."""
    steps = iter(range(1, len(_DRAWING) + 1))
    work = [partial(_drawn, writer, study) for writer in _DRAWING]
    drawn = dict(zip(_DRAWING, run_all(work, workers, lambda: on_progress(next(steps) / len(work))), strict=True))
    sections = [_renamed(drawn.get(writer) or writer(study), prefix) for writer in _IN_READING_ORDER]
    return Chapter(study, _renamed(summary(study), prefix), calculator(study), [one for one in sections if one.blocks])


def title_of(chapters: Sequence[Chapter]) -> str:
    return f"Equation{'s' * (len(chapters) > 1)} for {in_prose(chapter.study.target.column for chapter in chapters)}"


def _drawn(writer: Writer, study: Study) -> Section:
    with house_style():
        return writer(study)


def _renamed(section: Section, prefix: str) -> Section:
    blocks = [replace(block, name=prefix + block.name) for block in section.blocks]
    return Section(section.title, blocks, [replace(table, name=prefix + table.name) for table in section.appendix])
