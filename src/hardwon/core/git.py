"""Runs git. Import this only when it is needed: `subprocess` is too slow to load on a hook's usual path."""

import os
import subprocess
from collections.abc import Mapping

from hardwon.core.errors import HardwonError

Folder = str | os.PathLike[str]


class GitError(HardwonError):
    """git failed, ran out of time, or could not be started. The message is git's own, where it gave one."""


def run(
    folder: Folder,
    *arguments: str,
    stdin: str = "",
    timeout: float | None = None,
    environment: Mapping[str, str] | None = None,
) -> bytes:
    """Run git in a folder and return what it prints, or raise `GitError`.

    git never reads this process's own input. `environment` replaces the inherited one.
    """
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=environment,
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=timeout,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(str(error)) from error
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip())
    return done.stdout


def output(
    folder: Folder,
    *arguments: str,
    stdin: str = "",
    timeout: float | None = None,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Run git and return what it prints, decoded as file names are. Empty if it fails or is not installed."""
    try:
        return os.fsdecode(run(folder, *arguments, stdin=stdin, timeout=timeout, environment=environment))
    except GitError:
        return ""
