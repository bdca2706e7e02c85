"""What kind of thing a call does, and whether two calls or two outputs are the same.

These run on every result, so they go by a call's words and leave the shell grammar unloaded.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

from hardwon.core.step import Step
from hardwon.matching import outputs
from hardwon.text.words import fingerprint, holds_any

_EDITING = frozenset("write edit patch replace insert append apply".split())
_LOOKING = frozenset(
    "read get list search find grep glob ls view show describe select fetch lookup look query snapshot screenshot "
    "inspect examine check explain".split()
)
_THINKING = frozenset({"think", "thinking", "plan", "reflect"})
_RUNNERS = frozenset("pytest py.test unittest jest vitest mocha rspec phpunit tox nox ctest runtests run_tests".split())
_NOT_TESTING = frozenset("cd git rm mkdir cp mv touch pip pip3 ruff eslint mypy flake8 black prettier pylint".split())
_TESTS_PASSED = r"(?m)\b[1-9]\d* (?:passed|passing)\b|^OK\b|^ok +\t|test result: ok|Failures: 0, Errors: 0"
_SHELL_EDITS = ("sed -i", "perl -pi", "tee ", "patch ", "apply_patch", "git checkout", "git apply", "git restore")
_DESCRIPTIONS = ("description", "thought", "reasoning", "explanation", "justification", "timeout")
_LABELS = tuple("ttempt equest trace took elapsed duration latency timestamp _ms".split())
# Each with what a text must hold for it to match, when every digit is read as 0. Most outputs need none, and both
# compiling and running them cost more than all the rest of a step.
_VARYING = (
    (("0000-00-00",), r"\d{4}-\d\d-\d\d[T ][\d:.,]+"),
    (("0:00",), r"\d\d?:\d\d(?::[\d.,]+| ?[AP]M)"),
    (("0s", "0 s", "0ms", "0 ms", ".s", ". s", ".ms", ". ms"), r"\b[\d.]+ ?(?:ms|s|secs?|seconds?)\b"),
    (("0" * 10,), r"\b\d{10,}(?:\.\d+)?"),
    (("0x",), r"0x[\da-f]+"),
    (
        ("0" * 7, *(f"0{letter}" for letter in "abcdef-"), *(f"{letter}0" for letter in "abcdef-")),
        r"\b(?=[a-f-]*\d)[\da-f][\da-f-]{6,}\b",
    ),
    (
        tuple(f"{name}{mark}" for name in ("req", "msg", "run", "job", "txn") for mark in "_-"),
        r"\b(?:req|msg|run|job|txn)[_-]\w*\d\w*",
    ),
    (("/tmp/",), r"/tmp/\S+"),
    (_LABELS, rf"(?:{'|'.join(_LABELS)})\w*[\"'=:# ]+[\w.-]*\d[\w.-]*"),
)
_DIGITS_AS_ZEROS = str.maketrans("123456789", "0" * 9)
_AN_ID = r"(?:id|ID|Id)[\"'=:# ]+[\w-]*\d[\w-]*"


@lru_cache(maxsize=64)
def name_words(name: str) -> Sequence[str]:
    """`mcp__docs__getPage` is `get` and `page`."""
    name = name.rpartition("__")[2]
    if name.isascii() and (name[1:].islower() or name.isupper()):
        return re.findall("[a-z0-9]+", name.lower())
    return (
        "".join(" " + c if c.isupper() and not name.isupper() else c if c.isalnum() else " " for c in name)
        .lower()
        .split()
    )


def effect(step: Step) -> str:
    """`edit`, `look`, `think` or, for anything that might do anything, `run`."""
    if command := step.command:
        line = command.partition("\n")[0] if "<<" in command else command
        redirects = line.replace("2>", "").replace(">/dev/null", "").replace("> /dev/null", "").replace("->", "")
        # `make > build.log` is still a run of make.
        writes = (" >" in redirects or ">>" in redirects) and outputs.only_views(line.partition(">")[0])
        if writes or holds_any(line, _SHELL_EDITS):
            return "edit"
        return "look" if outputs.only_views(command) else "run"
    tool = name_words(step.tool)
    if "".join(tool) in _THINKING:
        return "think"
    if _EDITING.intersection(tool) and step.args.get("command") != "view":
        return "edit"
    # A general tool is told what to do by its first word: `SELECT …`, `search[shoes]`.
    verb = _first_text(step)[:20].replace("[", " ").lower().split()[:1]
    return "look" if _LOOKING.intersection((*tool, *verb)) else "run"


def action_id(step: Step) -> int:
    if not (text := " ".join(step.command.split())):
        args = {str(name): value for name, value in step.args.items() if name not in _DESCRIPTIONS}
        text = json.dumps(args, default=str, sort_keys=True, skipkeys=True)
    return fingerprint(f"{step.tool} {text}")


def output_id(output: str) -> int:
    """The same for outputs that differ only in times and ids. Zero for none at all."""
    ends = outputs.head_and_tail(output).strip()
    if "0" in (shape := ends.translate(_DIGITS_AS_ZEROS)):
        if patterns := [pattern for hints, pattern in _VARYING if holds_any(shape, hints)]:
            ends = re.sub("|".join(patterns), "", ends)
        # One or two ids tag a response. A list of them is what the response says.
        unlabelled, ids = re.subn(_AN_ID, "", ends) if holds_any(ends, ("id", "ID", "Id")) else (ends, 0)
        ends = unlabelled if ids <= 2 and not ends.startswith("[") else ends
    return fingerprint(ends + output[4_000:-4_000]) if ends not in ("", "[]", "{}", "None", "null") else 0


def test_result(step: Step, failed: bool) -> str:
    """`passed` or `failed` for a run of tests, known by its command or by its output. Else an empty string."""
    if step.command and outputs.only_views(step.command):
        return ""
    if _starts_tests(step.command) if step.command else {"test", "tests", "pytest"} & set(name_words(step.tool)):
        if effect(step) == "look":
            return ""
        if failed:
            return "failed"
        return "" if outputs.ran_no_tests(step.text) else "passed"
    ending = step.text[-600:] if step.command else ""
    if failed:
        return "failed" if " failed" in ending.lower() and outputs.tests_failed(ending) else ""
    cheap_sign = holds_any(ending, ("pass", "OK", "ok", "Failures: 0"))
    return "passed" if cheap_sign and re.search(_TESTS_PASSED, ending) else ""


def fault_count(output: str) -> int:
    """Roughly how much is wrong, to tell a build that is getting better from one that is not."""
    stated = re.findall(r"(\d{1,6}) (?:previous )?(?:errors?|problems?|failed)", output[-600:])
    return int(stated[-1]) if stated else outputs.head_and_tail(output).lower().count("error")


def _starts_tests(command: str) -> bool:
    for part in command.replace("&&", "\n").replace(";", "\n").split("\n")[-4:]:
        given = [word for word in part.partition("|")[0].split() if "=" not in word]
        names = [word.rpartition("/")[2].removesuffix(".py").removesuffix(".sh").partition(":")[0] for word in given]
        if not names or (given[0] in outputs.VIEWERS or names[0] in _NOT_TESTING) or "install" in names:
            continue
        if _RUNNERS.intersection(names) or ("test" in names[:3] and "-t" not in names):
            return True
    return False


def _first_text(step: Step) -> str:
    return next((value for value in step.args.values() if isinstance(value, str)), "")
