"""A JUnit XML report, as the tests that passed and those that failed."""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from hardwon.errors import InvalidInputError

_MAX_SIZE = 64 * 2**20
_MAX_CASES = 2_000  # of each kind, to compare lessons with


class Report(NamedTuple):
    digest: str
    passed: list[str]
    failed: list[str]
    """Each one's name, and its message."""


def read(path: str) -> Report:
    try:
        if Path(path).stat().st_size > _MAX_SIZE:
            raise InvalidInputError(f"{path} is over the {_MAX_SIZE // 2**20} MB that a test report may have.")
        data = Path(path).read_bytes()
        cases = list(ElementTree.fromstring(data.lstrip()).iterfind(".//{*}testcase"))
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InvalidInputError(f"{path} is not JUnit XML: {error}.") from error
    passed, failed = [], []
    for case in cases:
        name = " ".join(case.get(key, "") for key in ("classname", "name", "file"))
        if faults := case.findall("{*}failure") + case.findall("{*}error"):
            failed.append(f"{name} {(faults[0].get('message') or faults[0].text or '')[:300]}")
        elif case.find("{*}skipped") is None:  # expected failures are reported as skipped
            passed.append(name)
    if not passed and not failed:
        raise InvalidInputError(f"{path} has no test that ran, so it says nothing about any lesson.")
    return Report(sha256(data).hexdigest(), passed[:_MAX_CASES], failed[:_MAX_CASES])
