"""Split text into JSON records: one per line, pretty-printed, or the elements of a top-level array.

The standard decoder runs over a window that slides along the text. Unlike an event parser it can carry on after a
broken record, and it takes the NaN and the large integers that Python's own logs contain.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from hardwon.core.json_limits import MAX_DEPTH, usable

MAX_RECORD_CHARS = 16_000_000
MAX_BAD_IN_A_ROW = 100_000
# Lists whose elements stand by themselves, so that a document that is too long can be read one element at a time.
COLLECTIONS = ("runs", "trajectories", "conversations", "data", "traces", "spans")
_DIVISIBLE = (*COLLECTIONS, "samples", "resourceSpans", "scopeSpans", "resourceLogs", "scopeLogs", "logRecords")
_MAX_MEMBERS = 100
_MAX_LEVELS = 3
_WINDOW_CHARS = 1 << 20
_LONGEST_TOKEN = len(r"\ud83d\ude00")

_DECODER = json.JSONDecoder()
# Files that were concatenated have byte order marks between their records.
_SPACE = re.compile("[ \t\r\n\ufeff]*")
_OPENS_A_BLOCK = re.compile(r"\{[ \t]*\r?\n")


class Record(NamedTuple):
    value: Any
    line: int
    array: int = 0
    """Which of the file's top-level arrays this is an element of, counting from 1."""


class _BadRecordError(Exception):
    pass


class _TooLongError(_BadRecordError):
    def __init__(self) -> None:
        super().__init__(f"the record is longer than the limit of {MAX_RECORD_CHARS:,} characters")


class _GiveUpError(Exception):
    pass


def read_records(chunks: Iterator[str], on_problem: Callable[[int, str], None]) -> Iterator[Record]:
    """Every record that is whole. The others are reported with their line."""
    bad_in_a_row = 0

    def report(line: int, what: str) -> None:
        nonlocal bad_in_a_row
        on_problem(line, what)
        bad_in_a_row += 1
        if bad_in_a_row == MAX_BAD_IN_A_ROW:
            on_problem(line, f"{MAX_BAD_IN_A_ROW:,} records in a row are broken, so the rest is skipped")
            raise _GiveUpError

    with suppress(_GiveUpError):
        for record in _records(_Window(chunks), report):
            bad_in_a_row = 0
            yield record


def _records(window: "_Window", on_problem: Callable[[int, str], None]) -> Iterator[Record]:
    arrays = 0
    while first := window.peek():
        line = window.line
        if first == "[":
            arrays += 1
            yield from _elements(window, arrays, on_problem)
            continue
        next_start = "{" if window.opens_a_block() else ""
        try:
            try:
                value = window.decode()
            except _TooLongError:
                yield from (Record(piece, window.line) for piece in _pieces(window))
                continue
        except _BadRecordError as error:
            on_problem(line, str(error))
            window.skip_to_line(next_start)
            continue
        if window.is_inside_a_value():
            # A line that lost its start can begin with one of its own messages.
            on_problem(line, "torn or malformed JSON (the start is missing)")
            window.skip_to_line()
        else:
            yield Record(value, line)


def _elements(window: "_Window", array: int, on_problem: Callable[[int, str], None]) -> Iterator[Record]:
    window.step()
    while (first := window.peek()) != "]":
        line, indent = window.line, window.indent
        try:
            value = window.decode()
        except _BadRecordError as error:
            on_problem(line, str(error))
            # Only the layout can tell where the next element starts.
            if indent is not None and window.skip_to_line(indent + ("[" if first == "[" else "{")):
                continue
            window.skip_to_line()
            return
        yield Record(value, line, array)
        line = window.line
        if window.peek() == ",":
            window.step()
        elif window.peek() != "]":
            on_problem(line, "the array is not closed")
            return
    window.step()


def _pieces(window: "_Window", level: int = 1) -> Iterator[dict[str, Any]]:
    """Read an object that is too long as copies of itself, each with one element of its collection."""
    head: dict[str, Any] = {}
    room, is_divided = MAX_RECORD_CHARS, False
    if window.peek() != "{" or level > _MAX_LEVELS:
        raise _TooLongError
    for count, _ in enumerate(window.items("}")):
        key = window.decode(scalar=True)
        window.expect(":")
        if key in _DIVISIBLE and window.peek() == "[":
            is_divided = True
            for _ in window.items("]"):
                try:
                    yield head | {key: [window.decode()]}
                except _TooLongError:
                    yield from (head | {key: [piece]} for piece in _pieces(window, level + 1))
        else:
            head[str(key)] = value = window.decode(scalar=True)
            room -= len(str(key)) + len(str(value))
        if room < 0 or count == _MAX_MEMBERS:
            raise _TooLongError
    if not is_divided:
        raise _TooLongError


def parse_object(text: str) -> dict[str, Any] | None:
    """The JSON object that is written in a string, if that is what it holds."""
    try:
        value = json.loads(text)
        return usable(value, text) if isinstance(value, dict) else None
    except (ValueError, RecursionError):
        return None


def parse_value(value: Any, *, scalars: bool = False) -> Any:
    """The object or array that is written in a string, as tracers write them. Any other value is returned as it is."""
    if isinstance(value, str) and (scalars or value.lstrip().startswith(("{", "["))):
        with suppress(ValueError, RecursionError):
            return usable(json.loads(value), value)
    return value


class _Window:
    """A position in the text, and as little of what follows it as will do."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._text = ""
        self._at = 0
        self.line = 1
        self.indent: str | None = None
        """The space before this position, if nothing else is before it on its line."""

    def peek(self) -> str:
        """Move to the next character that is not space and return it. Empty at the end."""
        while True:
            space = match[0] if (match := _SPACE.match(self._text, self._at)) else ""
            indent = self.indent
            self._move_to(self._at + len(space))
            if "\n" in space:
                self.indent = space.rpartition("\n")[2]
            elif indent is not None and len(indent) < _WINDOW_CHARS:
                self.indent = indent + space
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def step(self) -> None:
        self._move_to(self._at + 1)

    def expect(self, character: str) -> None:
        if self.peek() != character:
            raise _BadRecordError(f"torn or malformed JSON (expecting {character!r})")
        self.step()
        self.peek()

    def items(self, closing: str) -> Iterator[None]:
        """Stop at the start of each item of the object or array that opens here. The caller takes the item."""
        self.step()
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self.expect(",")
        self.step()

    def decode(self, *, scalar: bool = False) -> Any:
        """Take the object or array that starts here, or with `scalar` any value. If it is broken, stay at its start."""
        if scalar and len(self._text) - self._at < _WINDOW_CHARS:
            self._extend()  # a number that the window cuts would be read as a shorter one
        if not scalar and not self._text.startswith(("{", "["), self._at):
            raise _BadRecordError("not a JSON object" if self._at < len(self._text) else "the array is not closed")
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                value = usable(value, self._text[self._at : end])
            except json.JSONDecodeError as error:
                complaint = error.msg.removesuffix(" at").removesuffix(" starting").lower()
                may_go_on = complaint == "unterminated string" or error.pos >= len(self._text) - _LONGEST_TOKEN
            except RecursionError:
                raise _BadRecordError(f"the record is nested too deeply (over {MAX_DEPTH} levels)") from None
            except ValueError:
                raise _BadRecordError("the record holds a number that is too long") from None
            else:
                self._refuse_past_limit(end)
                self._move_to(end)
                return value
            if may_go_on:
                self._refuse_past_limit(len(self._text))
            if not (may_go_on and self._extend()):
                raise _BadRecordError(f"torn or malformed JSON ({complaint})")

    def opens_a_block(self) -> bool:
        """Whether a pretty-printed object starts here."""
        return _OPENS_A_BLOCK.match(self._text, self._at) is not None

    def is_inside_a_value(self) -> bool:
        return self._text.startswith((",", "]", "}"), self._at)

    def skip_to_line(self, start: str = "") -> bool:
        """Move to the next line that starts this way. False if the text ends first."""
        while (found := self._text.find("\n" + start, self._at)) < 0:
            self._move_to(max(self._at, len(self._text) - len(start)))
            if not self._extend():
                self._move_to(len(self._text))
                return False
        self._move_to(found + 1)
        self.indent = ""
        return True

    def _refuse_past_limit(self, end: int) -> None:
        if end - self._at > MAX_RECORD_CHARS:
            raise _TooLongError

    def _move_to(self, position: int) -> None:
        # Most records are one line, and find() is many times faster than count().
        if (first := self._text.find("\n", self._at, position)) >= 0:
            self.line += self._text.count("\n", first, position)
        self._at = position
        self.indent = None

    def _extend(self) -> bool:
        """Drop what is behind and read on. The window grows fast, because a cut record is decoded again."""
        pieces = [self._text[self._at :]]
        self._text, self._at = "", 0
        size = len(pieces[0])
        wanted = min(max(_WINDOW_CHARS, 4 * size), MAX_RECORD_CHARS + 1)
        for chunk in self._chunks:
            pieces.append(chunk)
            size += len(chunk)
            if size >= wanted:
                break
        self._text = "".join(pieces)
        return len(pieces) > 1
