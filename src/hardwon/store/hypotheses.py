"""Which lessons are hypotheses, and whether each fired in the recorded runs that it was tested on."""

from typing import NamedTuple

from hardwon.core.lesson import Lesson
from hardwon.store.database import Database


class Hypothesis(NamedTuple):
    lesson: str
    rivals: int
    """How many were filed together with it, itself included."""
    seen: frozenset[str]
    """The checksums of the tasks that the model saw, which are therefore no evidence."""


class Cell(NamedTuple):
    """The attempts at one task that ended alike, and in all or none of which a check fired."""

    task: str
    failed: bool
    fired: bool
    runs: int = 1


class HypothesisTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, hypothesis: Hypothesis) -> None:
        sql = "INSERT INTO hypotheses (lesson, rivals, seen) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        self._database.write(sql, hypothesis.lesson, hypothesis.rivals, " ".join(sorted(hypothesis.seen)))

    def every(self) -> dict[str, Hypothesis]:
        rows = self._database.rows("SELECT lesson, rivals, seen FROM hypotheses")
        return {lesson: Hypothesis(lesson, rivals, frozenset(seen.split())) for lesson, rivals, seen in rows}

    def add_run(self, lesson: Lesson, run: str, cell: Cell) -> None:
        """A run counts once, as it was last read."""
        self._database.write(
            "INSERT INTO backtests (lesson, edition, run, task, failed, fired) VALUES (?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (lesson, edition, run)"
            " DO UPDATE SET task = excluded.task, failed = excluded.failed, fired = excluded.fired",
            *(lesson.id, lesson.edition, run, cell.task, cell.failed, cell.fired),
        )

    def results(self, lesson: Lesson) -> dict[str, bool]:
        """Return whether each run that it was tested on had failed."""
        sql = "SELECT run, failed FROM backtests WHERE lesson = ? AND edition = ?"
        return {run: bool(failed) for run, failed in self._database.rows(sql, lesson.id, lesson.edition)}

    def cells(self, lesson: Lesson) -> list[Cell]:
        sql = "SELECT task, failed, fired, count(*) FROM backtests WHERE lesson = ? AND edition = ? GROUP BY 1, 2, 3"
        rows = self._database.rows(sql, lesson.id, lesson.edition)
        return [Cell(task, bool(failed), bool(fired), runs) for task, failed, fired, runs in rows]
