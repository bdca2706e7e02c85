"""Reads a JUnit XML report as the tests that passed and those that failed."""

from hashlib import sha256
from typing import NamedTuple
from xml.etree import ElementTree

from hardwon.core.errors import InvalidInputError
from hardwon.core.json_limits import MAX_DEPTH

_CHUNK = 2**20
_MESSAGE_LENGTH = 300
_BODY_LENGTH = 2_000
# Go's reporters give every failure one of these, and say what went wrong in its body.
_STOCK_MESSAGES = ("", "failed", "failure", "error", "test failed", "build error", "runtime error")
_VERDICTS = ("failure", "error", "skipped")
_MAX_SIZE = 64 * 2**20
_MAX_CASES = 2_000  # of each kind, to compare lessons with


class Report(NamedTuple):
    digest: str
    passed: list[str]
    failed: list[str]
    """Each one's name, and what it says went wrong."""


def read(path: str) -> Report:
    """Read the report in this file. Raises InvalidInputError if it is no report, or has no test that ran."""
    cases = _Cases(path)
    try:
        with open(path, "rb") as file:
            data = file.read(_MAX_SIZE + 1)
        if len(data) > _MAX_SIZE:
            raise InvalidInputError(f"{path} is over the {_MAX_SIZE // 2**20} MB that a test report may have.")
        parser = ElementTree.XMLParser(target=cases)
        xml = data.lstrip()
        for start in range(0, len(xml), _CHUNK):  # once the target has refused, the parser still finishes its chunk
            parser.feed(xml[start : start + _CHUNK])
        parser.close()
    except InvalidInputError:
        raise
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InvalidInputError(f"{path} is not JUnit XML: {error}.") from error
    if not cases.passed and not cases.failed:
        raise InvalidInputError(f"{path} has no test that ran, so it says nothing about any lesson.")
    return Report(sha256(data).hexdigest(), cases.passed, cases.failed)


class _Cases:
    """The parser's target. It keeps only the open elements, since a whole tree takes many times the file's size."""

    def __init__(self, path: str) -> None:
        self.passed: list[str] = []
        self.failed: list[str] = []
        self._path = path
        self._open: list[ElementTree.Element] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) == MAX_DEPTH:
            raise InvalidInputError(f"{self._path} is nested over {MAX_DEPTH} levels deep.")
        element = ElementTree.Element(tag.rpartition("}")[2], attributes)
        if element.tag in _VERDICTS and self._open and self._open[-1].find(element.tag) is None:
            self._open[-1].append(element)
        self._open.append(element)

    def data(self, text: str) -> None:
        element = self._open[-1]
        if element.tag in _VERDICTS:
            element.text = ((element.text or "") + text)[:_BODY_LENGTH]

    def end(self, _: str) -> None:
        case = self._open.pop()
        if case.tag != "testcase" or not self._open:
            return
        name = " ".join(case.get(key, "") for key in ("classname", "name", "file"))
        faults = case.findall("failure") + case.findall("error")
        has_passed = len(case) == 0  # a skipped test has a child too, and so has an expected failure
        if faults and len(self.failed) < _MAX_CASES:
            self.failed.append(f"{name} {_reason(faults[0])[:_MESSAGE_LENGTH]}")
        elif has_passed and len(self.passed) < _MAX_CASES:
            self.passed.append(name)


def _reason(fault: ElementTree.Element) -> str:
    """Return the failure's message, or its body if the message says nothing."""
    message = fault.get("message", "")
    if message.strip().lower() not in _STOCK_MESSAGES:
        return message
    lines = [line.strip() for line in (fault.text or "").splitlines()]
    return " ".join(line for line in lines if line and not line.startswith(("=== ", "--- FAIL"))) or message
