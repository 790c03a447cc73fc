"""Read and write files so that a crash, a full disk or a locked file never leaves half of one."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from eqbench.errors import EqbenchError

_DRAFT = ".draft"
_PENDING = ".pending"

Files = Mapping[str, bytes | str]


def user_path(path: str | Path) -> Path:
    """With ~ for the home folder, which neither Python nor the Windows shells expand."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser fails on a name such as ~$mixes.xlsx


def numbered_paths(path: Path) -> Iterator[Path]:
    """name.ext, name-2.ext, name-3.ext and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Report a refusal by the operating system as something the user can put right."""
    try:
        yield
    except OSError as error:
        raise EqbenchError(
            f"Cannot write {path}: {error.strerror or error}. Check that the folder can be written to, "
            "that the disk has room, and that no other program, such as Excel, has the file open."
        ) from error


def require_writable(folder: Path) -> None:
    """Only trying tells: permissions say nothing of a full disk or a read-only share."""
    with writing_to(folder), _draft_in(folder) as probe:
        _write_to_disk(probe, b"\0")


def write_file(path: Path, content: bytes | str) -> None:
    """Replace the file in one step, creating its folder if need be. Text is written as UTF-8."""
    with writing_to(path):
        if path.exists() and not path.is_file():
            # A device or a pipe can be written to, but must not be replaced.
            path.write_bytes(_as_bytes(content))
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        with _draft_in(path.parent) as draft:
            _write_to_disk(draft, content)
            draft.replace(path)


def write_together(folder: Path, contents: Files) -> None:
    """Replace several files of a folder so that `read_member` sees all of the old ones or all of the new.

    The one step that commits them is the renaming of their draft folder. If moving them into place is then cut
    short, the next write completes it. Only one process at a time may call this for a folder.
    """
    with writing_to(folder):
        settle(folder)
        draft = folder / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            for name, content in contents.items():
                _write_to_disk(draft / name, content)
            draft.rename(folder / _PENDING)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        settle(folder)


def settle(folder: Path) -> None:
    """Move into place any files that `write_together` has committed."""
    pending = folder / _PENDING
    if pending.is_dir():
        for path in sorted(pending.iterdir()):
            with writing_to(folder / path.name):
                path.replace(folder / path.name)
        pending.rmdir()


def has_member(folder: Path, name: str) -> bool:
    return (folder / _PENDING / name).is_file() or (folder / name).is_file()


def read_member(folder: Path, name: str) -> bytes:
    """The newest complete version of a file in the folder."""
    with suppress(OSError):
        return (folder / _PENDING / name).read_bytes()
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise EqbenchError(f"Cannot read {folder / name}: {error.strerror}. Check the path.") from error


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """`tempfile` would make the file private, and on Windows it retries for ever in a folder that refuses it."""
    draft = folder / f"{_DRAFT}-{secrets.token_hex(6)}"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _as_bytes(content: bytes | str) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _write_to_disk(path: Path, content: bytes | str) -> None:
    with path.open("xb") as file:
        file.write(_as_bytes(content))
        file.flush()
        os.fsync(file.fileno())


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
