"""Readers that translate recorded runs into steps. They report what a source says and judge none of it."""

from hardwon.transcripts.files import find_files
from hardwon.transcripts.project import project_transcripts
from hardwon.transcripts.runs import RecordedRun, read_runs

__all__ = ["RecordedRun", "find_files", "project_transcripts", "read_runs"]
