"""Where tables are: in the folders that ship with eqbench, or among the user's files."""

from pathlib import Path, PureWindowsPath
from typing import Literal

from eqbench.errors import EqbenchError
from eqbench.files import user_path

_EXAMPLE = "example:"


def bundled_folder(name: Literal["data", "equations"]) -> Path:
    """Inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def table_path(source: str | Path) -> Path:
    """The file meant by a path or by `example:NAME`."""
    if not str(source).startswith(_EXAMPLE):
        return user_path(source)
    examples = {_EXAMPLE + path.stem: path for path in sorted(bundled_folder("data").glob("*.csv"))}
    if str(source) not in examples:
        raise EqbenchError(f"There is no {source}. Use {' or '.join(examples)}, or the path of a file.")
    return examples[str(source)]


def may_be_source(path: Path, source: str) -> bool:
    """Whether a file has the name of the table that a run was made from."""
    return path.is_file() and path.name.casefold() == file_name(source).casefold()


def file_name(source: str) -> str:
    """Without its folder, which is private and means nothing to a reader. The run may come from any system."""
    return PureWindowsPath(source).name
