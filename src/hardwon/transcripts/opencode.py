"""Translate OpenCode's sessions, which it keeps for all projects in one SQLite database."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from hardwon.core import paths
from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Step
from hardwon.hosts.event import object_at, text_at
from hardwon.hosts.opencode import parts
from hardwon.transcripts.conversation import Conversation, dated, time_of
from hardwon.transcripts.json_stream import parse_object
from hardwon.transcripts.log import Log
from hardwon.transcripts.recorded_run import RecordedRun

Fields = dict[str, Any]

ENDINGS: tuple[str, ...] = ()  # a folder of logs may hold any database, so one is read only when it is named
_SQLITE_HEADER = b"SQLite format 3\0"
_SKILL_FOOTER = "\nBase directory for this skill: "
_SESSIONS = """
    WITH RECURSIVE family(id, run, directory, started) AS (
        SELECT id, id, directory, time_created FROM session WHERE parent_id IS NULL
        UNION SELECT session.id, run, family.directory, started FROM session JOIN family ON parent_id = family.id
    )
    SELECT id, run, directory FROM family ORDER BY started, run, id != run
"""
# A fork begins with copies of older messages, which belong to the session that it came from.
_PARTS = """
    SELECT message.id, message.data, part.data
    FROM session JOIN message ON message.session_id = session.id JOIN part ON part.message_id = message.id
    WHERE session.id = ? AND message.time_created >= session.time_created
    ORDER BY message.time_created, message.id, part.id
"""


def of_project(root: Path) -> list[Path]:
    """The databases with a session that was started in `root` or below it. Each release channel has its own."""
    folder = Path(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "opencode")
    paths = {*folder.glob("opencode*.db"), folder / os.environ.get("OPENCODE_DB", "")}
    return sorted(path for path in paths if is_database(path) and _may_hold_sessions(path, root))


def count_sessions(root: Path) -> int:
    runs: set[str] = set()
    for path in of_project(root):
        with suppress(InvalidInputError), _opened(path) as database:
            runs.update(run for _, run, _ in _sessions(database, root))
    return len(runs)


def recognizes(log: Log) -> bool:
    return is_database(log.path)


def read(log: Log) -> Iterator[RecordedRun]:
    try:
        for id, steps in database_runs(log.path, log.root):
            yield log.run(id, steps)
    except InvalidInputError as error:
        log.report(str(error))


def is_database(path: Path) -> bool:
    """Whether this is a SQLite file, whoever's."""
    try:
        if not path.is_file():  # reading a pipe's first bytes would use them up
            return False
        with path.open("rb") as file:
            return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    except OSError:
        return False


def database_runs(path: Path, root: Path | None) -> Iterator[tuple[str, Iterable[Step]]]:
    """Each session, or only this project's. A subagent's follows its parent's, under the parent's id."""
    with _opened(path) as database:
        for session, run, folder in _sessions(database, root):
            # Read whole, so that damage is raised here and not in the middle of a run.
            yield run, list(_steps(database.execute(_PARTS, [session]), "" if session == run else session, folder))


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise InvalidInputError(f"{path} cannot be read as OpenCode's database: {error}.") from error


def _may_hold_sessions(path: Path, root: Path) -> bool:
    try:
        with _opened(path) as database:
            return bool(_sessions(database, root))
    except InvalidInputError:
        return True  # damage is left for the reader to report


def _sessions(database: sqlite3.Connection, root: Path | None) -> list[tuple[str, str, str]]:
    roots = {root.absolute(), root.resolve()} if root else set()
    return [
        (str(session), str(run), str(directory))
        for session, run, directory in database.execute(_SESSIONS).fetchall()
        if not root or any(map(Path(str(directory)).is_relative_to, roots))
    ]


def _steps(rows: Iterable[tuple[object, object, object]], agent: str, folder: str) -> Iterator[Step]:
    talk = Conversation(agent)
    yield Step("start", agent=agent, folder=folder)
    by_the_person = False
    for (_, data), group in groupby(rows, lambda row: row[:2]):
        message, content = _object(data), [_object(row[2]) for row in group]
        at = time_of(object_at(message, "time").get("created"))
        if message.get("role") == "user":
            # `!command` is stored as a call of the agent's, after a message that says whose it was.
            by_the_person = text_at(content[0], "text") == "The following tool was executed by the user"
            yield from dated(_user_steps(talk, content), at)
        elif not message.get("summary") and not by_the_person:
            folder = text_at(object_at(message, "path"), "cwd") or folder
            for part in content:
                yield from (step._replace(agent=agent) for step in _agent_steps(talk, part, folder, at))
            yield from talk.end_turn() if parts.ends_turn(message) else talk.end_message()
    yield from talk.end_turn()


def _user_steps(talk: Conversation, content: list[Fields]) -> list[Step]:
    if any(part.get("type") == "compaction" for part in content):
        return [Step("compaction", agent=talk.agent)]
    words = "" if talk.agent else parts.persons_words(content)
    if _SKILL_FOOTER in words:  # a typed `/name` is stored as its skill's text, whose folder has that name
        folder = words.rpartition(_SKILL_FOOTER)[2].partition("\n")[0]
        return [*talk.end_turn(), Step("skill", folder.replace("\\", "/").rpartition("/")[2])]
    return talk.heard(words)


def _agent_steps(talk: Conversation, part: Fields, folder: str, at: float) -> Iterator[Step]:
    match part.get("type"):
        case "text":
            yield from talk.wrote(text_at(part, "text"))
        case "reasoning":
            yield from talk.wrote("", text_at(part, "text"))
        case "tool":
            tool, call = text_at(part, "tool"), text_at(part, "callID")
            state = object_at(part, "state")
            args = object_at(state, "input")
            folder = paths.followed(folder, args.get("workdir") if tool == "bash" else "")
            existed = object_at(state, "metadata").get("exists") if tool == "write" else None
            created = not existed if isinstance(existed, bool) else None
            for action in parts.actions(tool, args, call):
                reasoning = talk.called(tool, {}, call, call).reasoning
                yield action._replace(reasoning=reasoning, folder=folder, at=at)
            for step in parts.results(part):
                is_result = step.kind == "result"
                yield step._replace(reasoning=reasoning, folder=folder, at=at, created=created) if is_result else step
                if step.ok:
                    yield from parts.skill_of(step)


def _object(data: object) -> Fields:
    return (parse_object(data) if isinstance(data, str) else None) or {}
