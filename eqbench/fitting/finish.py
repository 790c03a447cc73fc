"""From a fitted tree to the equation that is printed: simplify, refit, round."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from eqbench.expression.operators import ADD, DIV, MUL, OPERATORS, POW, SUB
from eqbench.expression.tree import Call, Floats, Mask, Node, Number, call, walk
from eqbench.fitting.compiled.constants import fit_closely
from eqbench.fitting.compiled.kernel import Record
from eqbench.fitting.compiled.program import CONSTANT, FEATURE, LITERAL
from eqbench.fitting.problem import Problem
from eqbench.fitting.rounding import EXACT_FIT_ALLOWANCE, RMSE_ALLOWANCE, round_constants
from eqbench.fitting.simplify import simpler_forms

FIRST_FIT_STEPS, REFIT_STEPS = 60, 8
COMPARED_ROWS = 200
THIRDS = (1 / 3, 2 / 3, -1 / 3, -2 / 3)
USUAL_EXPONENTS = (1.0, 2.0, 0.5, 3.0, 1.5, 0.25, 4.0, -1.0, -2.0, -0.5, -3.0)
# An exponent this close to a usual one is taken to be it, unless the rows refute that by three standard errors.
SNAPPING_DISTANCE, SNAPPING_CHI_SQUARE = 0.03, 9.0


class Finisher:
    """Finishes trees over one problem's features. `is_admissible` has the last word on every rewrite."""

    def __init__(self, problem: Problem, is_admissible: Callable[[Node], bool]) -> None:
        self.problem, self.is_admissible = problem, is_admissible
        self.space = replace(problem, probes=None).new_workspace()
        self.operators = {operator.code for operator in OPERATORS if problem.rules.operators >> operator.code & 1}
        self.values = {feature.name: feature.values[:COMPARED_ROWS] for feature in problem.features}

    def finish(self, tree: Node) -> Node | None:
        """None if no admissible form of the tree can be fitted."""
        self._keep_poles_away(self.problem.to_program(tree))
        finished: Node | None = None
        best_rmse = np.inf
        # Rounding can leave a 1 or a 0 behind, and removing that can bring two numbers together.
        for _ in range(3):
            for form in [*simpler_forms(tree, self.values, self.operators), tree]:
                if form == finished:
                    return finished
                program = self.problem.to_program(form)
                rmse = self._fit(program) if finished else self._fit_with_usual_exponents(program)
                if np.isfinite(rmse) and self.is_admissible(rounded := self._round(program, min(rmse, best_rmse))):
                    finished = tree = rounded
                    best_rmse = min(rmse, best_rmse)
                    break
            if finished is None or not _can_be_tidier(finished):
                break
        return finished

    def refit(self, tree: Node, hold_exponents: bool) -> Node | None:
        """The same form with new constants, or None if it is not admissible."""
        program = self.problem.to_program(tree, hold_exponents)
        rmse = self._fit(program)
        return rounded if np.isfinite(rmse) and self.is_admissible(rounded := self._round(program, rmse)) else None

    def _keep_poles_away(self, program: Record) -> None:
        """Widen every range as far as the program's proof allows, so that no later step can bring a pole closer."""
        facts = self.space.features
        for index, feature in enumerate(self.problem.features):
            facts[index].low, facts[index].high = feature.bounds
        for index in np.unique(program.source[: program.length][program.code[: program.length] == FEATURE]):
            for end in ("low", "high"):
                kept, facts[index][end] = facts[index][end], facts[index][f"far_{end}"]
                if not np.isfinite(self._fit(program, 0)):
                    facts[index][end] = kept

    def _fit(self, program: Record, steps: int = FIRST_FIT_STEPS) -> float:
        """The RMSE after fitting, as a share of the best constant's."""
        return float(np.sqrt(fit_closely(program, self.space, steps)))

    def _fit_with_usual_exponents(self, program: Record) -> float:
        rmse = self._fit(program)
        allowance = max(RMSE_ALLOWANCE, SNAPPING_CHI_SQUARE / (2 * len(self.problem.measured)))
        for node in _constants(program):
            for usual in self._usual_exponents(program, node, SNAPPING_DISTANCE):
                kept = program.value.copy()
                program.code[node], program.value[node] = LITERAL, usual
                snapped_rmse = self._fit(program, REFIT_STEPS)
                if snapped_rmse <= max(rmse * (1 + allowance), EXACT_FIT_ALLOWANCE):
                    rmse = snapped_rmse
                    break
                program.code[node], program.value[:] = CONSTANT, kept
        return rmse

    def _usual_exponents(self, program: Record, node: int, distance: float) -> Iterator[float]:
        if program.parent[node] != node + 1 or program.code[node + 1] != POW:
            return
        for usual in (*USUAL_EXPONENTS, *THIRDS):
            # Written as a fraction, a third takes two more nodes, so it must be close and must fit.
            is_third = usual in THIRDS
            reach = min(distance, SNAPPING_DISTANCE) if is_third else distance
            if abs(usual - program.value[node]) < reach * abs(usual):
                kept, program.value[node] = program.value[node], usual
                fits = not is_third or self.is_admissible(self.problem.to_tree(program))
                program.value[node] = kept
                if fits:
                    yield usual

    def _round(self, program: Record, best_rmse: float) -> Node:
        nodes = _constants(program)

        def refit(values: Floats, held: Mask) -> tuple[Floats, float]:
            program.value[nodes] = values
            program.code[nodes] = np.where(held, LITERAL, CONSTANT)
            rmse = self._fit(program, REFIT_STEPS)
            return program.value[nodes], rmse

        def favourites(position: int, value: float) -> list[float]:
            node = nodes[position]
            code = program.code[program.parent[node]] if program.parent[node] >= 0 else ADD
            if code in (ADD, SUB):
                return [0.0]
            if code in (MUL, DIV) and 0.7 < abs(value) < 1.4:
                return [float(np.sign(value))]
            program.value[node] = value
            return [usual for usual in self._usual_exponents(program, node, 0.2) if usual not in THIRDS]

        program.value[nodes] = round_constants(program.value[nodes], refit, 1.0, favourites, best_rmse).values
        return self.problem.to_tree(program)


def _constants(program: Record) -> list[int]:
    return list(np.flatnonzero(program.code[: program.length] == CONSTANT))


def _can_be_tidier(tree: Node) -> bool:
    """Whether some number is neutral, a root in disguise, or has a sign that belongs elsewhere."""
    return any(
        isinstance(argument, Number)
        and (
            argument.value == 0
            or (position == 1 and argument.value < 0)
            or (part.code == POW and position == 1 and argument.value in (0.5, 1))
            or (part.code == MUL and abs(argument.value) == 1)
            or (part.code == DIV and position == 1 and argument.value == 1)
            or (part.code in (MUL, DIV) and argument.value < 0)
        )
        for part in walk(tree)
        if isinstance(part, Call)
        for position, argument in enumerate(part.arguments)
    )


def with_thirds_as_fractions(node: Node) -> Node:
    """Write an exponent of exactly 1/3 or 2/3 as that fraction."""
    if isinstance(node, Call):
        return Call(node.code, tuple(with_thirds_as_fractions(argument) for argument in node.arguments))
    if isinstance(node, Number) and node.value in THIRDS:
        return call(DIV, Number(float(round(3 * node.value))), Number(3.0))
    return node
