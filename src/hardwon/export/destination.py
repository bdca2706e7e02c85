"""Put an export's files in place, without harm to what is already there."""

import os
import tempfile
from pathlib import Path

from hardwon.core.errors import InvalidInputError
from hardwon.export.contents import File
from hardwon.export.ledger import Ledger


def require_writable(out: Path, files: list[File], protected: set[Path], ledger: Ledger) -> None:
    """Raise InvalidInputError unless every file can be written without harm.

    An existing file is replaced only if an earlier export wrote it and nobody has changed it since.
    """
    for file in files:
        target = out.joinpath(*file.parts)
        if Path(os.path.realpath(target)) in protected:
            raise InvalidInputError(f"{target} is a source or the project's lessons file. Choose another --out.")
        if Path(os.path.realpath(target)) != target or target.is_symlink():
            raise InvalidInputError(f"{target} leads through a symbolic link. Choose another --out.")
        for folder in target.parents:
            if folder.exists() and not folder.is_dir():
                raise InvalidInputError(f"{folder} is not a folder. Choose another --out.")
        if target.exists():
            there = target.read_bytes() if target.is_file() else None
            if there is None or not (there == file.text.encode() or ledger.wrote(target, there)):
                raise InvalidInputError(f"{target} is not as an export left it. Remove it, or choose another --out.")


def write(out: Path, files: list[File], ledger: Ledger) -> None:
    """Write the files aside and then move them into `out`, so that a full disk does not leave half an export."""
    nearest = next(folder for folder in (out, *out.parents) if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".hardwon-export-", dir=nearest) as aside:
        staged = Path(aside, "out")
        for file in files:
            path = staged.joinpath(*file.parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.text.encode())
            path.chmod(file.mode)
        ledger.save({out.joinpath(*file.parts): file.text.encode() for file in files})
        out.parent.mkdir(parents=True, exist_ok=True)
        _move(staged, out)


def _move(staged: Path, target: Path) -> None:
    if staged.is_dir() and target.is_dir():
        for child in list(staged.iterdir()):
            _move(child, target / child.name)
    else:
        os.replace(staged, target)
