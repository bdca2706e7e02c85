"""The table of log formats, and the finding and reading of files in any of them."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from hardwon.core.errors import InvalidInputError
from hardwon.transcripts import codex, cursor, gemini, headerless, inspect_ai, opencode
from hardwon.transcripts.files import COMPRESSIONS
from hardwon.transcripts.labels import Labels
from hardwon.transcripts.log import Log, LogFormat
from hardwon.transcripts.recorded_run import RecordedRun
from hardwon.transcripts.traces.pool import Pool

# A file is read by the last of these that recognizes it. The first takes any file.
FORMATS: list[LogFormat] = [
    headerless,
    codex,
    gemini,
    cursor,
    opencode,
    inspect_ai,
]


def read_runs(
    path: Path,
    on_problem: Callable[[str], None],
    on_progress: Callable[[int], None] | None = None,
    root: Path | None = None,
    labels: Labels | None = None,
) -> Iterator[RecordedRun]:
    """The runs in a file of any known format. What cannot be read is reported and skipped.

    `on_progress` is given the number of bytes on disk that were consumed since its last call. Of a database that
    holds every project's runs, only those in `root` are read, if that is given.
    """
    with closing(Pool()) as pool:
        yield from read_whole_runs(Log(path, on_problem, on_progress, root, labels, pool))
        yield from pool.runs(labels)


def read_whole_runs(log: Log) -> Iterator[RecordedRun]:
    """Yield the runs that the file is known to hold whole, and leave the rest of it in the log's pool."""
    reader = next(each for each in reversed(FORMATS) if each.recognizes(log))
    yield from reader.read(log)
    log.finish()


def project_transcripts(root: Path) -> list[Path]:
    """The transcripts of the sessions that were started in `root` or below it, and of their subagents."""
    return [path for each in FORMATS for path in each.of_project(root)]


def count_sessions(root: Path) -> int:
    """How many sessions were started in `root` or below it, going by the first rows of their files."""
    return sum(
        each.count_sessions(root) if hasattr(each, "count_sessions") else len(each.of_project(root)) for each in FORMATS
    )


def find_files(paths: Iterable[Path]) -> list[Path]:
    """The files that are named, whatever they are called, and the logs under the folders: sorted, each once."""
    found: list[Path] = []
    for path in paths:
        if not os.path.exists(path):
            raise InvalidInputError(f"{path}: no such file or folder")
        found.extend(_logs_under(path) if path.is_dir() else [path])
    by_target: dict[str, Path] = {}
    for path in sorted(found):
        by_target.setdefault(os.path.realpath(path), path)
    return list(by_target.values())


def _logs_under(folder: Path) -> Iterator[Path]:
    endings = tuple(ending + suffix for each in FORMATS for ending in each.ENDINGS for suffix in COMPRESSIONS)
    for parent, _, names in os.walk(folder):
        logs = (Path(parent, name) for name in names if name.lower().endswith(endings))
        yield from filter(os.path.isfile, logs)
