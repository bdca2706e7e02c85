"""Readers that translate recorded runs into steps. They report what a source says and judge none of it."""

from hardwon.transcripts.formats import find_files, project_transcripts, read_runs
from hardwon.transcripts.recorded_run import RecordedRun

__all__ = ["RecordedRun", "find_files", "project_transcripts", "read_runs"]
