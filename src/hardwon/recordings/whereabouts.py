"""Which recordings are this project's: its hosts' transcripts in any worktree, and what `learn` was given."""

import json
import os
from contextlib import suppress
from pathlib import Path

from hardwon import transcripts
from hardwon.core import git
from hardwon.core.errors import StoreUnwritableError
from hardwon.core.project import make_private_folder
from hardwon.store.files import write_text
from hardwon.store.workspace import Workspace
from hardwon.transcripts.reading import Progress, Reading

_PATHS_KEPT = 1_000


def note_learned(workspace: Workspace, paths: list[Path]) -> None:
    given = [os.path.abspath(path) for path in paths if path.is_dir() or path.is_file()]  # not a pipe
    kept = list(dict.fromkeys([*given, *map(str, _learned(workspace))]))[:_PATHS_KEPT]
    with suppress(OSError, StoreUnwritableError):
        make_private_folder(os.path.dirname(workspace.recordings_file))
        write_text(workspace.recordings_file, json.dumps(kept))


def reading(
    workspace: Workspace, paths: list[Path], progress: Progress = None, newest_first: bool = False, labels: str = ""
) -> Reading:
    """Read these paths or, with none, the project's recordings. A tenant's are only those that it has learned from."""
    root = None if paths else Path(workspace.project.root)
    checkouts = _checkouts(workspace) if root and not workspace.settings.tenant else []
    own = [file for checkout in checkouts for file in transcripts.project_transcripts(checkout)]
    found = {os.path.realpath(file): file for file in (*own, *transcripts.find_files(paths or _learned(workspace)))}
    files = list(found.values())
    if newest_first:
        files.sort(key=lambda file: (file.stat().st_mtime, file), reverse=True)
    return Reading(files, progress, root, labels)


def _checkouts(workspace: Workspace) -> list[Path]:
    listing = git.output(workspace.project.root, "worktree", "list", "--porcelain", timeout=10).split("\n")
    others = [line.removeprefix("worktree ") for line in listing if line.startswith("worktree ")]
    return [*map(Path, dict.fromkeys([workspace.project.root, *others]))]


def _learned(workspace: Workspace) -> list[Path]:
    try:
        listed = json.loads(Path(workspace.recordings_file).read_bytes())
        return [Path(each) for each in listed if os.path.exists(each)]
    except (OSError, ValueError, TypeError):
        return []
