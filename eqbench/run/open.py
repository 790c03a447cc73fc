"""Find what a RUN argument stands for."""

from pathlib import Path

from eqbench import records
from eqbench.equation import Equation
from eqbench.errors import EqbenchError
from eqbench.expression.symbols import Variable
from eqbench.files import has_member, read_member, user_path
from eqbench.run.folder import RUN_FILE, TARGETS_FILE, run_folders
from eqbench.run.library import library_file, library_hint
from eqbench.run.record import RunRecord
from eqbench.run.run import Run

RunSource = Run | Equation | str | Path


def open_runs(source: RunSource) -> list[Run]:
    """One run for each target in a run folder, or the equation in a JSON file or in the library."""
    if isinstance(source, Run):
        return [source]
    if isinstance(source, Equation):
        return [Run(RunRecord(task="equation", front=(source,)))]
    path = user_path(source)
    if path.name in (RUN_FILE, TARGETS_FILE) and path.is_file() and run_folders(path.parent):
        path = path.parent
    # A run folder of the user's own goes before its namesake in the library, but a mere folder does not.
    if not (path.is_file() or (path.is_dir() and run_folders(path))):
        path = library_file(source) or path
    if path.is_dir():
        return _runs_in(path)
    if not (path.exists() or has_member(path.parent, path.name)):
        raise EqbenchError(
            f"There is no {path}. Give a run folder, such as one under runs/, an equation.json, or a name from the "
            f"library.{library_hint(str(source))}"
        )
    return open_runs(records.decode(read_member(path.parent, path.name), Equation, path))


def open_run(source: RunSource) -> Run:
    """Like `open_runs`, for tasks that work on one target."""
    first, *others = runs = open_runs(source)
    if others:
        folders = ", ".join(str(run.folder) for run in runs)
        raise EqbenchError(f"{source} holds a run for each of several targets. Give one of: {folders}.")
    return first


def open_run_for(source: RunSource, target: Variable) -> Run:
    """The only run in `source`, or of several, the one for this target."""
    runs = open_runs(source)
    matching = runs if len(runs) == 1 else [run for run in runs if run.equation.target.column == target.column]
    if not matching:
        raise EqbenchError(f"{source} has no run for {target.column}. Give the folder of the one you mean.")
    return matching[0]


def load(source: str | Path, size: int | None = None) -> Equation:
    """The equation in a JSON file, a run folder or the library. `size` picks another from a run's front."""
    return open_run(source).pick(size)


def _runs_in(root: Path) -> list[Run]:
    if folders := run_folders(root):
        return [
            Run(records.decode(read_member(one, RUN_FILE), RunRecord, one / RUN_FILE), folder=one) for one in folders
        ]
    inside = sorted(str(path.parent) for path in root.glob(f"*/{RUN_FILE}"))
    remedy = f"Give one of: {', '.join(inside)}" if inside else "Give the folder that eqbench search or fit wrote"
    raise EqbenchError(f"{root} is not a run folder: it has no {RUN_FILE} from eqbench. {remedy}.")
