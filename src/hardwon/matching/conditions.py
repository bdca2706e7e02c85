"""The kinds that only narrow a trigger, under `only` or `unless`. They are loaded when a lesson has one."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from hardwon.core.gate import Gate
from hardwon.core.plain_values import leaves
from hardwon.matching.kind import GIT, HISTORY, PATTERN, Hit, Kind, Term, Value, terms_of
from hardwon.matching.situation import Situation
from hardwon.text.words import code_span

if TYPE_CHECKING:
    from hardwon.matching.history import Deed, Since


class PatternKind(Kind):
    value = "pattern"
    cost = PATTERN

    def is_in(self, situation: Situation, term: Term, text: str, is_file: bool = False) -> bool:
        from hardwon.matching.patterns import compiled

        return compiled(term.value).found_in(text, situation.clock, is_file)


class ContainsKind(PatternKind):
    name = "contains"

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        edits = hit.edits_in(situation)
        if any(self.is_in(situation, term, edit.new, is_file=True) for edit in edits):
            return True
        is_known = hit.has_known_text(situation) and all(edit.is_whole and not edit.is_removal for edit in edits)
        return False if is_known else None


class ArgsKind(PatternKind):
    name = "args"

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        if "hardwon__" in situation.tool:
            return None  # a lesson's own examples
        if not situation.command:
            return any(self.is_in(situation, term, text) for text in leaves(situation.args) if isinstance(text, str))
        commands = [hit.command] if hit.command else situation.commands
        others = [each for each in commands if all(way.program != "hardwon" for way in each.with_launched())]
        if commands and not others:
            return None
        if any(self.is_in(situation, term, text) for command in others for text in command.texts):
            return True
        is_known = not any(word.startswith(("$", "`")) for command in others for word in command.words)
        return False if is_known or term.stakes == "gate" else None  # `-m "$(cat message)"`


class ReplyKind(PatternKind):
    name = "reply"

    def holds(self, situation: Situation, value: str) -> bool:
        from hardwon.matching.patterns import compiled

        return compiled(value).found_in(situation.reply, situation.clock)

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        if situation.moment != "stop":
            return False
        return self.holds(situation, term.value) if situation.reply else situation.history.meets(term.trigger)


class CelKind(Kind):
    name = "cel"
    cost = HISTORY

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        if term.owner.triggers and not hit.trigger.kind:
            return None  # its words found the lesson, and the expression is about a call that its trigger picks
        outcome = situation.evaluator.at_worst(term.value, term.place == "only")
        if isinstance(outcome, bool):
            return outcome
        situation.failed[term.owner.id] = outcome
        return term.place == "only" if isinstance(term.owner, Gate) and term.owner.on_error == "deny" else None

    def reason(self, situation: Situation, terms: list[Term], hit: Hit) -> str:
        if not isinstance(terms[0].owner, Gate):
            return ""
        outcomes = [situation.evaluator.at_worst(term.value, term.place == "only") for term in terms]
        failures = [each for each in outcomes if isinstance(each, str)]
        return f"the rule could not be checked, since {failures[0]}" if failures and True not in outcomes else ""

    def problem(self, value: str) -> str:
        from hardwon.matching.cel.filing import problem

        return problem(value)


class BranchKind(Kind):
    name = "branch"
    value = "branch"

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        branch = self._checked_out(situation, hit)
        if branch is None:
            return None
        return _names_branch(term.value, branch) and not any(_names_branch(glob, branch) for glob in term.taken_out)

    def reason(self, situation: Situation, terms: list[Term], hit: Hit) -> str:
        return f"the branch is {code_span(self._checked_out(situation, hit) or 'not known')}"

    def _checked_out(self, situation: Situation, hit: Hit) -> str | None:
        from hardwon.core.git_head import checked_out_branch
        from hardwon.core.project import Project
        from hardwon.matching.shell.command import UNKNOWN_BRANCH

        folder = situation.folder_of(hit.command) if hit.command else situation.root
        if hit.command and situation.is_elsewhere(hit.command):
            # Another worktree of this repository is under the same rules. Another repository is not.
            is_ours = os.path.isdir(folder) and Project.around(folder).git_dir == Project.around(situation.root).git_dir
            if not is_ours:
                return None
        if hit.command and hit.command.branch:
            return None if hit.command.branch == UNKNOWN_BRANCH else hit.command.branch
        if situation.history.branch is not None or situation.is_past or not situation.root:
            return situation.history.branch
        return checked_out_branch(folder) or None


class HistoryKind(Kind):
    """A kind that asks what has happened in this checkout. A command in another is not checked."""

    value: Value = "glob"
    cost = HISTORY

    def test(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        if hit.command and situation.is_elsewhere(hit.command):
            return None
        return self.has_happened(situation, term, hit)

    def has_happened(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        raise NotImplementedError


class ReadKind(HistoryKind):
    name = "read"

    def has_happened(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        trail = situation.history.trail()
        if trail is None:
            return None
        if any(what == "read" and term.fits(path) for what, path, _ in (*trail, *_earlier_in_line(situation, hit))):
            return True
        return None if situation.is_past and any(what == "hidden" for what, _, _ in trail) else False

    def reason(self, situation: Situation, terms: list[Term], hit: Hit) -> str:
        return f"{_listed(term.value for term in terms)} has not been read" if terms[0].place == "unless" else ""


class RanKind(HistoryKind):
    name = "ran"
    value = "command"

    def has_happened(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        shortfall = self._shortfall(situation, term, hit)
        return None if shortfall is None else not shortfall

    def reason(self, situation: Situation, terms: list[Term], hit: Hit) -> str:
        if terms[0].place == "only":
            return ""
        others = f" ({_listed(term.value for term in terms[1:])} would do too)" if terms[1:] else ""
        return f"{self._shortfall(situation, terms[0], hit)}{others}"

    def _shortfall(self, situation: Situation, term: Term, hit: Hit) -> str | None:
        from hardwon.matching import passing

        # "After a deploy, say so" is about the turn that deployed, and not every turn after it.
        trail = situation.history.trail("turn" if term.place == "only" and situation.moment == "stop" else "run")
        if trail is None:
            return None
        trail = [*trail, *_earlier_in_line(situation, hit)]
        if hit.command and term.place == "unless":
            trail += passing.run_first_by(hit.command, situation)
        only = terms_of(situation, term.owner, "only", term.stakes)
        scope = [each for each in only if each.trigger.kind in ("changed", "staged")]

        def matters(path: str) -> bool:
            fits = (each.fits(file) for file in _files_meant(path, situation) for each in scope)
            return not situation.is_own_file(path) and (not scope or any(fits))

        shortfall = passing.shortfall(term.value, trail, situation, matters)
        may_wait = situation.moment == "stop" and term.stakes != "gate"
        return None if shortfall and may_wait and passing.is_running(term.value, trail) else shortfall


class FilesKind(HistoryKind):
    """A kind that looks for a file among some that git knows of."""

    cost = GIT

    def files(self, situation: Situation, term: Term, hit: Hit) -> Iterable[str] | None:
        raise NotImplementedError

    def has_happened(self, situation: Situation, term: Term, hit: Hit) -> bool | None:
        files = self.files(situation, term, hit)
        if files is not None and any(map(term.fits, files)):
            return True
        return False if files is not None and situation.history.shows_all(self.name) else None

    def reason(self, situation: Situation, terms: list[Term], hit: Hit) -> str:
        if terms[0].place == "unless":
            return f"nothing in {_listed(term.value for term in terms)} is {self.name}"
        files = self.files(situation, terms[0], hit) or ()
        return f"{self.name}: {_listed(sorted({path for path in files for term in terms if term.fits(path)}))}"


class ChangedKind(FilesKind):
    name = "changed"

    def files(self, situation: Situation, term: Term, hit: Hit) -> Iterable[str] | None:
        since: Since = "turn" if situation.moment == "stop" else "commit"
        changed = situation.history.changed("run" if term.place == "unless" else since)
        if changed is None:
            return None
        in_line = [path for what, path, _ in _earlier_in_line(situation, hit) if what == "wrote"]
        return [path for path in (*changed, *in_line) if not situation.is_own_file(path)]


class StagedKind(FilesKind):
    name = "staged"

    def files(self, situation: Situation, term: Term, hit: Hit) -> Iterable[str] | None:
        return situation.history.staged(situation.commands, hit.command)


def _files_meant(path: str, situation: Situation) -> list[str]:
    """List the files that a written path stands for. `grep -rl a src | xargs sed -i …` names only their folder."""
    from hardwon.matching.shell.command import SOME_FILE

    if path != "." and not path.endswith(SOME_FILE):
        return [path]
    folder = path.removesuffix(SOME_FILE) if path != "." else ""
    return [file for file in situation.history.changed("commit") or () if file.startswith(folder)]


def _listed(names: Iterable[str]) -> str:
    first, *others = [*names] or ["none"]
    return code_span(first) + (f" and {len(others)} more" if others else "")


def _earlier_in_line(situation: Situation, hit: Hit) -> "list[Deed]":
    if not hit.command:
        return []
    from hardwon.matching.passing import before

    return before(hit.command, situation)


def _names_branch(glob: str, branch: str) -> bool:
    """A branch is matched whole: `main` is not `fix/main`."""
    from hardwon.matching.globs import choices

    return any(fnmatchcase(branch, each + "*" if each.endswith("/") else each) for each in choices(glob))
