"""Replays in a repository: the person's agent command, then their check command, in a throwaway worktree."""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hardwon import settings
from hardwon.errors import InvalidInputError
from hardwon.project import Project

_CANNOT_RUN = (126, 127)
_MAX_PLACES = 50
_GIT_ATTEMPTS = 5


@dataclass(frozen=True)
class RepositoryReplay:
    """Both commands are the caller's. The lesson reaches the agent as data, on stdin and in variables."""

    root: str | os.PathLike[str]
    agent: str
    """A shell command. It gets the prompt on stdin and as $HARDWON_PROMPT, and the lesson alone as $HARDWON_LESSON."""
    check: str
    """A shell command that exits 0 if the task was done."""
    task: str = ""
    revision: str = "HEAD"
    """The state before the blamed step. Earlier steps are its first parents."""
    timeout: float = 600
    """Seconds for each command. One that runs over has failed."""

    def places(self) -> list[str]:
        log = ("log", "--first-parent", f"--max-count={_MAX_PLACES}", "--format=commit %h", "--end-of-options")
        return self._git(*log, self.revision, "--").splitlines()

    def play(self, back: int, advice: str | None, seed: int) -> bool:
        commit = self.places()[back].removeprefix("commit ")
        with tempfile.TemporaryDirectory(prefix="hardwon-replay-", ignore_cleanup_errors=True) as scratch:
            tree = Path(scratch, "tree")
            self._git("worktree", "add", "--detach", str(tree), commit, attempts=_GIT_ATTEMPTS)
            try:
                # The control must not find the lesson in the file, or get it from hooks, or teach the real store.
                lessons = Path(Project(str(tree), "").lessons_path(settings.load(str(self.root)).lessons_file))
                if lessons.is_relative_to(tree):
                    lessons.unlink(missing_ok=True)
                quiet = {"HARDWON_STORE": f"{scratch}/store.db", "HARDWON_RETRIEVAL": "false", "HARDWON_GUARD": "off"}
                prompt = "\n\n".join(part for part in (self.task, advice) if part)
                given = {"HARDWON_PROMPT": prompt, "HARDWON_LESSON": advice or "", "HARDWON_SEED": str(seed)}
                finished = self._shell(self.agent, tree, quiet | given, prompt) is not None
                return finished and self._shell(self.check, tree, quiet, "") == 0
            finally:
                self._git("worktree", "remove", "--force", "--force", str(tree), attempts=_GIT_ATTEMPTS)

    def _shell(self, command: str, folder: Path, variables: dict[str, str], stdin: str) -> int | None:
        """Its exit status, or None if it ran out of time."""
        inherited = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
        with subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=inherited | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            try:
                process.communicate(stdin.encode(), timeout=self.timeout)
            except subprocess.TimeoutExpired:
                return None
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)  # and whatever it left running
        if process.returncode in _CANNOT_RUN and command == self.agent:
            raise InvalidInputError(
                f"The agent command could not be run (exit status {process.returncode}). It runs in a clean checkout, "
                "so give files that are not committed by their absolute paths."
            )
        return process.returncode

    def _git(self, *arguments: str, attempts: int = 1) -> str:
        """Worktrees that are added or removed at the same moment can trip over one another, so those are retried."""
        command = ["git", "-C", os.fspath(self.root), "-c", f"core.hooksPath={os.devnull}", *arguments]
        for attempt in range(attempts):
            time.sleep(0.1 * attempt)
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
            if not done.returncode:
                return done.stdout
        raise InvalidInputError(f"git {arguments[0]} failed: {done.stderr.strip()[:300]}")
