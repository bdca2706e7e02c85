"""Whether a result is a lesson's business: its triggers or its scope must fire on the command, error or files."""

import re
from collections.abc import Iterable

from hardwon.core.lesson import FILE_KINDS, Lesson
from hardwon.core.step import Step
from hardwon.matching.kind import terms_of
from hardwon.matching.signatures import is_outage, signature
from hardwon.matching.situation import Situation
from hardwon.matching.triggers import for_events, hits
from hardwon.state.call import CallRecord

_SCOPE_KINDS = (*FILE_KINDS, "changed", "staged")
_MAX_FILES = 50


def fires_on(lesson: Lesson, situation: Situation, records: list[CallRecord]) -> bool:
    """Whether a trigger fires on the call or its error, or the lesson bears on a file that either of them names."""
    if hits(situation, lesson, "action") or (situation.error and hits(situation, lesson, "error")):
        return True
    return bears_on(lesson, situation, files_behind(situation), records)


def bears_on(lesson: Lesson, situation: Situation, files: Iterable[str], records: list[CallRecord]) -> bool:
    """Whether what happened in these files, after a run with these calls, is the lesson's business.

    Beside a trigger such as `adds:console.log`, `only path:*.ts` says where to look, and not that the lesson is about
    every such file. It is then about those that the run wrote.
    """
    if for_events(lesson.when, "action") and not any(each.kind in _SCOPE_KINDS for each in lesson.when):
        files = {path for record in records for what, path, _ in record.trail if what == "wrote"}.intersection(files)
    return in_scope(lesson, situation, files)


def is_an_outage(text: str) -> bool:
    """Whether a reported error opens by blaming the network or a server."""
    return is_outage(signature(text.strip().partition("\n")[0][:300]))


def in_scope(lesson: Lesson, situation: Situation, files: Iterable[str]) -> bool:
    """Whether any of the files fits the lesson's globs, in `when` and `only` alike, and none in `unless`."""
    when, only, unless = (
        [term for term in terms_of(situation, lesson, place, "show") if term.trigger.kind in _SCOPE_KINDS]
        for place in ("when", "only", "unless")
    )
    required = [terms for terms in (when, only) if terms]
    return bool(required) and any(
        all(any(term.fits(path) for term in terms) for terms in required)
        and not any(term.fits(path) for term in unless)
        for path in files
    )


def files_behind(situation: Situation) -> list[str]:
    """List the project's files that a call or its error names."""
    named = [path for _, path in situation.files] + files_named(situation, situation.error)
    return [path.partition("::")[0] for path in named]  # a test's id begins with its file


def files_named(situation: Situation, text: str) -> list[str]:
    """List the project's files in a text, such as a traceback."""
    pieces = (piece.rstrip(".") for piece in re.findall(r"(?:\b[A-Za-z]:(?=[\\/]))?[\w@~+./\\-]+", text))
    paths = dict.fromkeys(piece for piece in pieces if "/" in piece or "." in piece)
    return [place for path in list(paths)[-_MAX_FILES:] for place in situation.in_project(path)]


def of_record(record: CallRecord, root: str) -> Situation:
    """Describe a call from what was kept of it."""
    args = {"command": record.command} if record.command else record.args
    step = Step("result", record.error, record.tool, args)
    return Situation.of(step, failed=record.failed, root=root, folder=f"{root}/{record.folder}", is_past=True)


def of_text(text: str, root: str) -> Situation:
    """Describe what somebody says was behind a result, which may be a command, an error or some files."""
    return Situation(command=text[:300].partition("\n")[0], error=text[:8_000], root=root, folder=root, is_past=True)
