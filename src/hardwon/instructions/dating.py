"""When a rule was written, going by git."""

import os
from collections.abc import Iterator
from functools import cached_property

from hardwon.core import git
from hardwon.core.paths import leaves_its_folder
from hardwon.core.project import Project
from hardwon.instructions.finding import cleaned
from hardwon.instructions.source import Source

_MAX_VERSIONS = 200
_TIMEOUT = 10.0


class Dates:
    """Asks git about each file once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._versions: dict[str, list[tuple[float, str]]] = {}

    def written_at(self, source: Source) -> float:
        """Find the commit since which the file has had the rule in these words. 0 if git does not show that."""
        if source.file not in self._versions:
            self._versions[source.file] = list(self._read_versions(source.file))
        versions = self._versions[source.file]
        since = 0.0
        for at, text in versions:
            if source.find_in(text):
                since = at
            else:
                return since or self._saved_at(source.file)
        return 0 if len(versions) >= _MAX_VERSIONS or self._is_shallow else since

    def _saved_at(self, file: str) -> float:
        """A rule that is yet to be committed was written, at the latest, when its file was saved."""
        try:
            return os.path.getmtime(os.path.join(self._project.root, file))
        except OSError:
            return 0

    @cached_property
    def _is_shallow(self) -> bool:
        return os.path.exists(os.path.join(self._project.git_dir, "shallow"))

    def _read_versions(self, file: str) -> Iterator[tuple[float, str]]:
        """Give each committed version's time and text, the newest first, following renames."""
        root = self._project.root
        if not self._project.git_dir or leaves_its_folder(file):
            return
        real = os.path.relpath(os.path.realpath(os.path.join(root, file)), root)  # CLAUDE.md may be a link
        options = ["--follow", f"--max-count={_MAX_VERSIONS}", "--raw", "--no-abbrev", "--format=%at"]
        log = git.output(root, "--literal-pathspecs", "log", *options, "--", real, timeout=_TIMEOUT)
        commits, at = [], 0.0
        for line in log.split("\n"):
            if line.isdecimal():
                at = float(line)
            elif line.startswith(":"):
                commits.append((at, line.split()[3]))
        names = list(dict.fromkeys(blob for _, blob in commits))
        try:
            printed = git.run(
                root, "cat-file", "--batch", stdin="".join(f"{each}\n" for each in names), timeout=_TIMEOUT
            )
        except git.GitError:
            return
        blobs = git.split_batch(names, printed)
        yield from ((at, cleaned(blobs.get(blob, b"").decode("utf-8-sig", "replace"))) for at, blob in commits)
