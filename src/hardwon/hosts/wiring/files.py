"""Edit several files in memory, then write all of them or none.

Undoing follows one rule for lists, objects, files and folders: what our leaving empties goes too, unless it was
there, empty, before we came. The undo record notes only such exceptions. It holds nothing of anyone's settings, and
losing it costs an empty container at most, or an entry of ours that the person had already made.
"""

import json
import os
import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hardwon.core.errors import InvalidInputError
from hardwon.core.project import make_private_folder
from hardwon.hosts.wiring import Change

_BOM = "\ufeff"
_WAS_EMPTY = "was empty"


class TextFile:
    """A file and the edits planned for it. `text` is None while it does not exist, or should not."""

    folder_depth = 1
    """How many of the folders above it may have been made for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.original = _read(path)
        self.text = self.original and self.original.removeprefix(_BOM)
        self.notes: dict[str, str] = {}
        """What undoing needs to know about how the file was found."""
        self.hunks: list[str] = []

    @property
    def content(self) -> str | None:
        has_bom = (self.original or "").startswith(_BOM)
        return _BOM + self.text if has_bom and self.text is not None else self.text

    def revert(self) -> None:
        self.text = self.original and self.original.removeprefix(_BOM)

    def discard(self, *, leaving: str) -> None:
        """Delete the emptied file. A symlink is someone's arrangement, so it stays and holds `leaving`."""
        self.text = leaving if self.path.is_symlink() else None

    def changes(self, summary: str) -> list[Change]:
        if self.content == self.original:
            return []
        old = "/dev/null" if self.original is None else self.path
        new = "/dev/null" if self.text is None else self.path
        return [Change(self.path, summary, "\n".join([f"--- {old}", f"+++ {new}", *self.hunks, ""]))]


class Edits:
    """The files of one install or uninstall, with the undo record that is kept for them in `state`."""

    def __init__(self, state: Path, files: Sequence[TextFile]) -> None:
        self._state = state
        self._files = files
        self._record = TextFile(state / "undo.json")
        self._notes = _parse_record(self._record.text)
        for file in files:
            file.notes = self._notes.get(self._key(file.path), {})

    def has_note(self, name: str) -> bool:
        """Whether any file has this note: another host's or another worktree's too."""
        return any(name in notes for notes in self._notes.values())

    def save(self) -> None:
        """Write the files in the order given, after the record: an interrupted install can still be undone."""
        changed = [file for file in self._files if file.content != file.original]
        if not changed and not self._record.text and not any(file.notes for file in self._files):
            return
        for file in changed:
            for folder in _folders_of(file):
                if file.original is None and _is_empty_folder(folder):
                    self._notes[self._key(folder)] = {_WAS_EMPTY: ""}
        for file in self._files:
            self._notes[self._key(file.path)] = file.notes
        emptied = [*dict.fromkeys(folder for file in changed if file.text is None for folder in _folders_of(file))]
        emptied = [folder for folder in emptied if not self._notes.pop(self._key(folder), None)]
        notes = {key: value for key, value in self._notes.items() if value}
        self._record.text = json.dumps(notes, indent=2) + "\n" if notes else None
        if self._record.text == self._record.original:
            _write_together(changed)
        else:
            self._write_with_record(changed)
        _remove_if_empty(emptied)

    def _write_with_record(self, files: Sequence[TextFile]) -> None:
        try:
            make_private_folder(str(self._state))
        except OSError as error:
            raise InvalidInputError(f"{self._state} cannot be made: {error.strerror}.") from error
        try:
            _write_together([self._record, *files])
        finally:
            if {path.name for path in self._state.iterdir()} <= {".gitignore"}:
                (self._state / ".gitignore").unlink(missing_ok=True)
                _remove_if_empty([self._state])

    def _key(self, path: Path) -> str:
        # Relative, so that the record survives a move of the project and tells its worktrees apart.
        return os.path.relpath(os.path.realpath(path), os.path.realpath(self._state))


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode("utf-8", "surrogateescape")
    except FileNotFoundError:
        if path.is_symlink():
            raise InvalidInputError(f"{path} is a link to a file that does not exist.") from None
        return None
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error


def _parse_record(text: str | None) -> dict[str, dict[str, str]]:
    """Read the undo record. A damaged one counts as lost.

    Notes go back into people's files, so only those that are white space are believed.
    """
    try:
        return {
            path: {name: space for name, space in notes.items() if not space.strip(" \t\r\n")}
            for path, notes in json.loads(text or "{}").items()
        }
    except (ValueError, AttributeError):
        return {}


def _write_together(files: Sequence[TextFile]) -> None:
    """Draft every file before replacing any, so that a full disk or a read-only folder changes nothing."""
    new_folders = [folder for file in files for folder in _folders_of(file) if not folder.exists()]
    drafts: dict[Path, Path] = {}
    try:
        for file in files:
            target = file.path.resolve()
            drafts[target] = target.with_name(f"{target.name}.{secrets.token_hex(4)}.tmp")
            _draft(drafts[target], file.content or "", like=target)
        for file in files:
            target = file.path.resolve()
            if file.text is None:
                target.unlink()
            else:
                drafts[target].replace(target)
    except OSError as error:
        raise InvalidInputError(f"{file.path} cannot be written: {error.strerror}.") from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        _remove_if_empty(new_folders)


def _draft(path: Path, content: str, *, like: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The old file may be private, so its successor is never more readable than it, even for a moment.
    mode = 0o600 if like.exists() else 0o666
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as draft:
        draft.write(content.encode("utf-8", "surrogateescape"))
        draft.flush()
        os.fsync(draft.fileno())
    if like.exists():
        shutil.copymode(like, path)


def _folders_of(file: TextFile) -> list[Path]:
    """The folders that may have been made for the file, the innermost first."""
    return list(file.path.parents[: file.folder_depth])


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _remove_if_empty(folders: Sequence[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
