"""Reads a JUnit XML report as the tests that passed and those that failed."""

from hashlib import sha256
from itertools import takewhile
from typing import NamedTuple
from xml.etree import ElementTree

from hardwon.core.errors import InvalidInputError
from hardwon.core.json_limits import MAX_DEPTH

_CHUNK = 2**20
_MESSAGE_LENGTH = 300
_BODY_LENGTH = 2_000
_VERDICTS = ("failure", "error", "skipped")
_MAX_SIZE = 64 * 2**20
_MAX_CASES = 2_000  # of each kind, to compare lessons with


class Case(NamedTuple):
    files: str
    """Where the test is, in each of the ways that the report says so."""
    error: str = ""


class Report(NamedTuple):
    digest: str
    passed: set[Case]
    failed: set[Case]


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
        self.passed: set[Case] = set()
        self.failed: set[Case] = set()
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
        files = _files_of(case, self._open[-1])
        faults = case.findall("failure") + case.findall("error")
        has_passed = len(case) == 0  # a skipped test has a child too, and so has an expected failure
        if faults and len(self.failed) < _MAX_CASES:
            self.failed.add(Case(files, f"{faults[0].get('message', '')[:_MESSAGE_LENGTH]}\n{faults[0].text or ''}"))
        elif has_passed and len(self.passed) < _MAX_CASES:
            self.passed.add(Case(files))


def _files_of(case: ElementTree.Element, suite: ElementTree.Element) -> str:
    """Give the test's file. Where a reporter has no attribute for it, its class is a path or a dotted module."""
    if file := case.get("file") or suite.get("file") or suite.get("filepath"):
        return file[:_MESSAGE_LENGTH]
    name = case.get("classname", "")[:_MESSAGE_LENGTH]
    if "/" in name or "\\" in name or " " in name:
        return name
    module = "/".join(takewhile(lambda part: not part[:1].isupper(), name.split(".")))
    is_python = module.rpartition("/")[2].startswith("test") or module.endswith("_test")
    return f"{name} {module}.py" if is_python and not name.endswith((".js", ".ts", "sx")) else name
