"""One host's files at one site, saved together, with the personal ones kept out of git."""

from hardwon.hosts.wiring import Change, Site, alias, commands
from hardwon.hosts.wiring.exclude import ExcludeFile
from hardwon.hosts.wiring.files import Edits, TextFile

_USES_ALIAS = "uses the alias"
_ADDED_HERE = "added here"


class Guest:
    """Make one before editing the files, and end with `install` or `uninstall`. Nothing is written until then."""

    def __init__(self, site: Site, *files: TextFile) -> None:
        self._site = site
        self._files = files
        self._exclude = None if site.user else ExcludeFile.find(site.root)
        self._edits = Edits(site.state, [self._exclude, *files] if self._exclude else files)

    def is_shared(self, file: TextFile) -> bool:
        """Whether teammates get this file, or would with the next `git add`. It must then name no path of ours."""
        exclude = self._exclude
        if exclude is None:
            return False
        return not exclude.can_hide(file.path) or (file.original is not None and not exclude.hides(file.path))

    def keep_personal(self, file: TextFile) -> bool:
        """Hide a file that is one person's by the host's own convention. False if git would commit it anyway."""
        if not self._exclude:
            return True
        if not self._exclude.can_hide(file.path):
            return False
        self._exclude.hide(file.path)
        return True

    def install(self, *summaries: str) -> list[Change]:
        """Save the files. `summaries` say what was done to each, in the order that they were given."""
        for file in self._files:
            if self._exclude and file.text is not None and not self.is_shared(file):
                self._exclude.hide(file.path)
            if commands.uses_alias(file.text):
                file.notes[_USES_ALIAS] = ""
                if not commands.uses_alias(file.original):
                    file.notes[_ADDED_HERE] = ""
        changes = self._save(summaries, "Keep this machine's paths out of commits")
        if any(_USES_ALIAS in file.notes for file in self._files):
            changes += alias.add(self._site.root)
        return changes

    def uninstall(self, *summaries: str) -> list[Change]:
        """Save the files, but keep the team's entries, which came with the clone. Without the alias they are idle."""
        for file in self._files:
            if commands.uses_alias(file.original) and self.is_shared(file) and _ADDED_HERE not in file.notes:
                file.revert()
            file.notes.clear()
            if self._exclude and not self._exclude.needed_by_another_worktree(file.path):
                self._exclude.unhide(file.path)
        changes = self._save(summaries, "Remove the ignore rules")
        if self._exclude and not self._edits.has_note(_USES_ALIAS):
            changes += alias.remove(self._site.root)
        return changes

    def _save(self, summaries: tuple[str, ...], for_git: str) -> list[Change]:
        self._edits.save()
        changes = [each for file, what in zip(self._files, summaries, strict=True) for each in file.changes(what)]
        return changes + (self._exclude.changes(for_git) if self._exclude else [])
