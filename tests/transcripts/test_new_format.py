"""A log format is one file and one line in the table. These tests add one to the table, and change nothing else."""

import gzip
import json
from pathlib import Path

import pytest

from hardwon.core.step import Step
from hardwon.transcripts import find_files, formats, read_runs

CORRECTION = "No, never use npm here. Always use pnpm."
STORY = [("turn", "Add left-pad."), ("reply", "I ran npm install."), ("turn", CORRECTION), ("stop", "")]


class ToyText:
    """Not JSON: a heading, and then a step on each line."""

    ENDINGS = (".toy",)

    def of_project(self, root):
        return sorted(root.glob(".toy/*.toy"))

    def recognizes(self, log):
        return log.path.read_bytes().startswith(b"toy log\n")

    def read(self, log):
        lines = log.path.read_text().splitlines()[1:]
        yield log.run("", (Step(*line.split(":", 1)) for line in lines))


class ToyJson:
    ENDINGS = (".toyl",)

    def of_project(self, root):
        return []

    def recognizes(self, log):
        return "toy_run" in log.first_row

    def read(self, log):
        rows = log.rows()
        yield log.run(next(rows)["toy_run"], (Step(row["kind"], row["text"]) for row in rows))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(formats, "FORMATS", [*formats.FORMATS, ToyText(), ToyJson()])


def write_text_log(path):
    path.parent.mkdir()
    path.write_text("toy log\n" + "".join(f"{kind}:{text}\n" for kind, text in STORY))
    return path


def test_learn_finds_the_projects_own_logs(repo, memory):
    write_text_log(repo / ".toy/monday.toy")
    learned = memory.learn()
    assert (learned.runs, learned.problems) == (1, [])
    assert any("pnpm" in lesson.rule for lesson in memory.review())


def test_a_json_format_is_found_in_a_folder_unpacked_and_has_its_damage_reported(repo, memory):
    rows = [json.dumps(row) for row in ({"toy_run": "r1"}, *({"kind": kind, "text": text} for kind, text in STORY))]
    Path("logs").mkdir()
    Path("logs/a.toyl.gz").write_bytes(gzip.compress("\n".join([*rows, '{"kind": "tu']).encode()))
    learned = memory.learn("logs")
    assert learned.runs == 1
    assert ["a.toyl.gz:6: torn" in problem for problem in learned.problems] == [True]
    assert any("pnpm" in lesson.rule for lesson in memory.review())


def test_a_file_that_is_not_json_draws_no_complaint_and_counts_once_in_the_progress():
    (path,) = find_files([write_text_log(Path("logs/monday.toy")).parent])
    sizes = []
    runs = [(run.id, [step[:2] for step in run.steps]) for run in read_runs(path, pytest.fail, sizes.append)]
    assert runs == [("monday", STORY)]
    assert sum(sizes) == path.stat().st_size
