"""The equations that come with eqbench, each under the name of its file."""

from difflib import get_close_matches
from pathlib import Path

from eqbench.table.sources import bundled_folder


def library_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled_folder("equations").glob("*.json"), key=lambda path: path.stem)}


def library_file(name: object) -> Path | None:
    return library_files().get(str(name).strip().lower())


def library_hint(name: str) -> str:
    """A sentence for an error about a name that was not found, if it may be a mistyped library name."""
    names = list(library_files())
    family = [one for one in names if one.startswith(f"{name.lower()}-")]
    nearest = family or get_close_matches(name.lower(), names, cutoff=0.75)
    return f" Did you mean {' or '.join(nearest)}? See eqbench library." if nearest else ""
