"""What a finished call did that a later check may ask about: what passed, what failed, and which files it touched."""

from typing import TYPE_CHECKING

from hardwon.core.step import Step
from hardwon.matching.actions import effect, tool_files
from hardwon.matching.results.reader import command_status, is_in_background, read_result
from hardwon.matching.situation import Situation

if TYPE_CHECKING:
    from hardwon.matching.history import Deed
    from hardwon.matching.shell.command import Command

_NO_AUTHORS = ("test", "lint", "build", "check", "status", "wait")
_MAX_FILES = 40  # of one command


def deeds_of(step: Step, situation: Situation, storable: str | None = None, anywhere: bool = False) -> "list[Deed]":
    """List what the call did, in order. What it did outside the project is left out, but for commands with `anywhere`.

    `storable` is the line as it may be stored. A word that is not in it, such as a secret or a heredoc, becomes `…`.
    """
    status = _status_of_call(step)
    if not step.command:
        files = [] if status == "failed" else _files_of_tool(step, situation)
        if effect(step) == "run":
            files.append(("unseen", "", ""))
        return [*files, (status, step.tool.rpartition("__")[2], "")]
    deeds = []
    for command in situation.commands:
        deeds += file_deeds(command, situation)
        if anywhere or not situation.is_elsewhere(command):
            deeds.append(command_deed(_status_of(command, step, status, situation), command, situation, storable))
    if any(map(_may_write_unseen, situation.commands)):
        deeds.append(("unseen", "", ""))
    return deeds


def command_deed(status: str, command: "Command", situation: Situation, storable: str | None = None) -> "Deed":
    wrappers = [each.words[: -len(each.arguments.inner)] for each in command.wrappers if each.arguments.inner]
    words = (*command.variables, *(word for words in wrappers for word in words), *command.words)

    def is_a_name(word: str) -> bool:
        return word == command.program and command.arguments.root.is_known  # as in `bash <<EOF`

    def kept(word: str) -> str:
        return _quoted(word if storable is None or word in storable or is_a_name(word) else "…")

    redirects = (f">{kept(path)}" for path in command.redirects)  # which way they point is not compared
    return status, " ".join((*map(kept, words), *redirects)), situation.relative(command.folder)


def file_deeds(command: "Command", situation: Situation) -> "list[Deed]":
    """List the project's files that a command reads and changes. An edit that names none changes its folder."""
    named = [("read", path) for path in command.reads]
    if command.effect == "edit" or command.arguments.program.name == "git pull":
        named += [(_sort_of_edit(command), path) for path in command.writes or [command.folder]]
    return [deed for what, path in named[-_MAX_FILES:] for deed in _on_file(what, path, situation)]


def may_write_anywhere(command: "Command") -> bool:
    """Whether it may write files that it does not name. What a test or a build leaves behind is not the agent's."""
    return command.effect == "run" and command.purpose not in _NO_AUTHORS and command.arguments.root.name != "git"


def _may_write_unseen(command: "Command") -> bool:
    """Whether it may write lines that no check has read."""
    return command.effect == "edit" or may_write_anywhere(command)


def _sort_of_edit(command: "Command") -> str:
    if command.purpose == "format" or any(each.arguments.has("--fix") for each in command.with_launched()):
        return "formatted"
    is_git = command.arguments.root.name == "git"
    return "brought" if is_git and command.arguments.program.name not in ("git mv", "git rm") else "wrote"


def _files_of_tool(step: Step, situation: Situation) -> "list[Deed]":
    if effect(step) == "edit":
        paths = [step.path] if step.path else [f"{situation.root}/{edit.path}" for edit in situation.edits]
        return [deed for path in paths for deed in _on_file("wrote", path, situation)]
    read = [path for role, path in tool_files(step.tool, step.args, step.path) if role == "read"]
    # A search shows a few lines of a file, which is not reading it.
    return [] if "pattern" in step.args else [deed for path in read for deed in _on_file("read", path, situation)]


def _on_file(what: str, path: str, situation: Situation) -> "list[Deed]":
    places = situation.places(path) if what == "read" else situation.in_project(path)
    return [(what, place, "") for place in places if not place.startswith(".git/")]


def _status_of_call(step: Step) -> str:
    if is_in_background(step):
        return "started"
    result = read_result(step)
    return "ended" if result.status == "unknown" or (result.hollow and result.status == "passed") else result.status


def _status_of(command: "Command", step: Step, of_call: str, situation: Situation) -> str:
    """Say how one command ended. The output is read again only where the call's own status does not tell."""
    if of_call == "started" or (command.decides_status and (of_call == "passed" or len(situation.commands) == 1)):
        return of_call
    status = "unknown" if command.effect == "look" else command_status(step, command)
    if status == "unknown" and command.purpose == "format" and of_call != "failed" and not command.failure_ignored:
        return "passed"  # a formatter has done its job if it ran, and says nothing then
    return "ended" if status == "unknown" else status


def _quoted(word: str) -> str:
    is_plain = word and all(letter.isalnum() or letter in "@%+=:,./-_" for letter in word)
    return word if is_plain else "'" + word.replace("'", "'\\''") + "'"
