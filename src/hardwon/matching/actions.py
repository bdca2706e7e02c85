"""What kind of thing a call does, and whether two calls or two outputs are the same.

These run on every result, so they go by a call's words and leave the shell grammar unloaded.
"""

import json
import re

from hardwon.matching import outputs
from hardwon.matching.signatures import is_outage, signature
from hardwon.matching.words import fingerprint
from hardwon.step import Step

_EDITING = frozenset("write edit patch replace insert append apply".split())
_LOOKING = frozenset(
    "read get list search find grep glob ls view show describe select fetch lookup look query snapshot screenshot "
    "inspect examine check explain".split()
)
_THINKING = frozenset("think thinking plan reflect sequentialthinking todo".split())
_WAITING = frozenset("wait sleep poll watch monitor".split())
_SCROLLING = frozenset("scroll next more pagedown pageup arrowdown arrowup swipe".split())
_PENDING = frozenset(
    "pending queued waiting running processing starting provisioning deploying building loading progress "
    "containercreating initializing".split()
)
_TESTING = frozenset("pytest unittest jest vitest mocha rspec phpunit tox nox ctest runtests test tests".split())
_SHELL_EDITS = ("sed -i", "perl -pi", "tee ", "patch ", "apply_patch", "git checkout", "git apply", "git restore")
_DESCRIPTIONS = ("description", "thought", "reasoning", "explanation", "justification", "timeout")
_VARYING = (
    r"\d{4}-\d\d-\d\d[T ][\d:.,]+|\d\d?:\d\d:[\d.,]+|\b[\d.]+ ?(?:ms|s|secs?|seconds?)\b|\b\d{10,}\b|0x[\da-f]+"
    r"|\b(?=[a-f-]*\d)[\da-f][\da-f-]{6,}\b|(?:(?<=id)|(?<=ID)|(?<=Id)|ttempt|equest|trace)[\"'=:# ]+[\w-]*\d[\w-]*"
    r"|\b(?:req|msg|run|job|txn)[_-]\w*\d\w*|/tmp/\S+"
)


def name_words(name: str) -> list[str]:
    """`mcp__docs__getPage` is `get` and `page`."""
    name = name.rpartition("__")[2]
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
        if any(mark in line for mark in _SHELL_EDITS) or " > " in redirects or ">>" in redirects or " >" in redirects:
            return "edit"
        return "look" if outputs.only_views(command) else "run"
    tool = name_words(step.tool)
    if _THINKING.intersection(tool):
        return "think"
    if _EDITING.intersection(tool) and step.args.get("command") != "view":
        return "edit"
    # A general tool is told what to do by its first word: `SELECT …`, `search[shoes]`.
    verb = _first_text(step)[:20].replace("[", " ").lower().split()[:1]
    return "look" if _LOOKING.intersection((*tool, *verb)) else "run"


def action_id(step: Step) -> int:
    args = {str(name): value for name, value in step.args.items() if name not in _DESCRIPTIONS}
    text = " ".join(step.command.split()) or json.dumps(args, default=str, sort_keys=True, skipkeys=True)
    return fingerprint(f"{step.tool} {text}")


def output_id(output: str) -> int:
    """The same for outputs that differ only in times and ids. Zero for none at all."""
    ends = outputs.edges(output).strip()
    if any(digit in ends for digit in "0123456789"):
        ends = re.sub(_VARYING, "", ends)
    return fingerprint(ends + output[4_000:-4_000]) if ends not in ("", "[]", "{}", "None", "null") else 0


def is_patient(step: Step, failed: bool) -> bool:
    """Whether repeating this call is right: it polls, pages, scrolls, or retries while a server is busy."""
    action = name_words((step.command or _first_text(step))[:200].replace("__", " ").lower())
    tool = name_words(step.tool)
    if _WAITING.intersection((*tool, *action)) or tool[-1:] in (["output"], ["stdin"]):
        return True
    if _SCROLLING.intersection(tool) or (_SCROLLING - {"next"} if step.command else _SCROLLING).intersection(
        action[:3]
    ):
        return not any(sign in step.text[-200:].lower() for sign in ("end of", "bottom", "last page", "no more"))
    if (failed or len(step.text) < 200) and is_outage(signature(outputs.error_line(step.text))):
        return True
    return _is_pending(step, failed)


def test_result(step: Step, failed: bool) -> str:
    """`passed` or `failed` for a run of tests, else an empty string."""
    parts = [part.split()[:5] for part in step.command.replace("&&", "\n").split("\n")[-3:]]
    starts = [
        word.rpartition("/")[2].removesuffix(".py").removesuffix(".sh").partition(":")[0].removeprefix("run_")
        for part in parts
        if part and part[0] not in (*outputs.VIEWERS, "cd", "git", "rm", "mkdir", "cp", "mv", "touch", "pip")
        for word in part
    ]
    if not _TESTING.intersection(starts if step.command else name_words(step.tool)) or effect(step) == "look":
        return ""
    return "failed" if failed else "" if outputs.ran_no_tests(step.text) else "passed"


def _is_pending(step: Step, failed: bool) -> bool:
    if any(
        sign in step.reasoning[-300:].lower() for sign in ("poll ", "polling", "wait for", "waiting for", "wait until")
    ):
        return True
    if len(step.text) > 2_000 or outputs.tests_failed(step.text):
        return False
    text = step.text.lower().strip()
    # "Running 3 tests" at the top of a finished job's output is not the job's state.
    if "status" not in text and '"state"' not in text:
        text = text.rpartition("\n")[2] if len(text) < 300 else ""
    said = _PENDING.intersection(name_words(text.replace("__", " ")))
    return bool(said - {"running", "building", "loading"} if failed else said) or "not ready" in text


def _first_text(step: Step) -> str:
    return next((value for value in step.args.values() if isinstance(value, str)), "")
