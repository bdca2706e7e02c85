"""The lessons file on disk. It belongs to people: every byte outside the entry being written stays as it is."""

import io
import os
import shutil

from hardwon.core.errors import InvalidInputError
from hardwon.lessonfile.entries.syntax import HEADER, Entry
from hardwon.store.files import replacing, write_text, writing_to

MAX_FILE_SIZE = 64 * 2**20
_MAX_LINES = 3_000_000
_PAGE = 4_096


def read_text(path: str) -> str:
    """Read a lessons file with its BOM and line ends, so that writing it back changes nothing."""
    try:
        if os.path.getsize(path) > MAX_FILE_SIZE:
            raise InvalidInputError(f"{path} is over the {MAX_FILE_SIZE // 2**20} MB that a lessons file may have.")
        with open(path, encoding="utf-8", newline="") as file:
            text = file.read(MAX_FILE_SIZE + 1)  # a link to a device has no size, and no end
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(f"{path} is not UTF-8 (line {line}). Save it as UTF-8 and try again.") from error
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error
    if "\0" in text:
        raise InvalidInputError(f"{path} is not UTF-8 text (it has NUL bytes). Save it as UTF-8 and try again.")
    if len(text) > MAX_FILE_SIZE or max(text.count("\n"), text.count("\r")) > _MAX_LINES:
        raise InvalidInputError(f"{path} is over the {MAX_FILE_SIZE // 2**20} MB or {_MAX_LINES:,} lines allowed.")
    return text


def lines_of(text: str) -> list[str]:
    """Split a text into lines, each with its line end, of whichever kind."""
    return io.StringIO(text, newline="").readlines()


def append(path: str, entries: list[list[str]]) -> None:
    """Add entries to the file, all of them or none, and mostly at a cost that does not grow with it."""
    with writing_to(path), open(path, "a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _PAGE))
        tail = file.readall()
        text = "".join("\n" + "\n".join(lines) + "\n" for lines in entries)
        if not size:
            text = HEADER + text
        elif not tail.endswith((b"\n", b"\r")):
            text = "\n" + text
        data = text.replace("\n", "\r\n" if b"\r\n" in tail else "\n").encode()
        # A kill or a full disk can stop a write between two pages, and nowhere else.
        if size % _PAGE + len(data) <= _PAGE:
            file.write(data)
            return
    with replacing(path) as draft:
        shutil.copyfile(path, draft)
        with open(draft, "ab") as file:
            file.write(data)


def replace(path: str, text: str, changes: list[tuple[Entry, list[str]]]) -> None:
    """Put new lines in the place of entries that were found in `text`. With no new lines, the entry is removed."""
    lines = lines_of(text)
    for entry, new_lines in sorted(changes, reverse=True):
        start, end = entry.start, entry.start + len(entry.lines)
        if new_lines:
            ended = [line + _line_end(lines[start]) for line in new_lines[:-1]]
            lines[start:end] = [*ended, new_lines[-1] + _line_end(lines[end - 1])]
        elif start > 0 and not lines[start - 1].strip():
            del lines[start - 1 : end]  # with the blank line above it
        else:
            del lines[start:end]
    write_text(path, "".join(lines))


def _line_end(line: str) -> str:
    return line.removeprefix(line.rstrip("\r\n"))
