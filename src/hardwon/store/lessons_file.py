"""The lessons file on disk. It belongs to people: every byte outside the entry being written stays as it is."""

import io
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager

from hardwon.errors import InvalidInputError, StoreError
from hardwon.store.entries.syntax import HEADER, Entry

MAX_FILE_SIZE = 64 * 2**20


def read_text(path: str) -> str:
    """With its BOM and line ends, so that writing it back changes nothing."""
    try:
        if os.path.getsize(path) > MAX_FILE_SIZE:
            raise InvalidInputError(f"{path} is over the {MAX_FILE_SIZE // 2**20} MB that a lessons file may have.")
        with open(path, encoding="utf-8", newline="") as file:
            text = file.read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(f"{path} is not UTF-8 (line {line}). Save it as UTF-8 and try again.") from error
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error
    if "\0" in text:
        raise InvalidInputError(f"{path} is not UTF-8 text (it has NUL bytes). Save it as UTF-8 and try again.")
    return text


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Keeps other writers out. SQLite's lock is the one that works on every system, and that dies with its process."""
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with closing(sqlite3.connect(os.path.join(os.path.dirname(path), ".lock"), timeout=10)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            yield
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(f"{path} cannot be written: {error}.") from error


def lines_of(text: str) -> list[str]:
    """Each with its line end, of whichever kind."""
    return io.StringIO(text, newline="").readlines()


def append(path: str, entries: list[list[str]]) -> None:
    """In one write, so that a reader never sees half an entry and a big file costs no more than a small one."""
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 4096))
            tail = file.readall()
            text = HEADER if not size else "" if tail.endswith((b"\n", b"\r")) else "\n"
            text += "".join("\n" + "\n".join(lines) + "\n" for lines in entries)
            data = text.replace("\n", "\r\n" if b"\r\n" in tail else "\n").encode()
            if file.write(data) != len(data):
                file.truncate(size)
                raise StoreError(f"{path} cannot be written: the disk is full.")
    except OSError as error:
        raise StoreError(f"{path} cannot be written: {error.strerror}.") from error


def replace(path: str, text: str, changes: list[tuple[Entry, list[str]]]) -> None:
    """Put new lines in the place of entries that were found in `text`."""
    lines = lines_of(text)
    for entry, new_lines in sorted(changes, reverse=True):
        end = entry.start + len(entry.lines)
        ending, last_ending = (lines[n].removeprefix(lines[n].rstrip("\r\n")) for n in (entry.start, end - 1))
        lines[entry.start : end] = [*(line + ending for line in new_lines[:-1]), new_lines[-1] + last_ending]
    write_text(path, "".join(lines))


def write_text(path: str, text: str) -> None:
    """All at once or not at all, keeping a link and the file's mode."""
    target = os.path.realpath(path)
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with tempfile.TemporaryDirectory(dir=os.path.dirname(target), prefix=".hardwon-") as folder:
            draft = os.path.join(folder, "lessons")
            with open(draft, "w", encoding="utf-8", newline="") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            if os.path.exists(target):
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except OSError as error:
        raise StoreError(f"{path} cannot be written: {error.strerror}.") from error
