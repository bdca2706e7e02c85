"""What a call that is about to run would do to each file: the file is read, and the call is applied to its text.

A tool is known by the shape of its arguments, since each host and framework has names of its own.
"""

import os
import stat
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hardwon.matching.actions import effect_of_tool, name_words
from hardwon.matching.edits.edit import MAX_FILE_SIZE, Edit, lines_of

if TYPE_CHECKING:
    from typing import Protocol

    from hardwon.matching.edits.patches import FilePatch
    from hardwon.matching.shell.command import Command

    class Call(Protocol):
        """What is needed of a `Situation`."""

        tool: str
        args: Mapping[str, Any]
        command: str
        path: str
        root: str
        is_past: bool

        @property
        def commands(self) -> tuple[Command, ...]: ...

        def file_before(self, path: str) -> tuple[bool | None, str | None]: ...

        def relative(self, path: str) -> str: ...


_OLD_KEYS = ("old_string", "old_str", "oldString", "oldText", "old_text", "old")
_NEW_KEYS = ("new_string", "new_str", "newString", "newText", "new_text", "new")
_ALL_KEYS = ("replace_all", "replaceAll", "allow_multiple", "expected_replacements")
_CONTENT_KEYS = ("content", "contents", "file_text", "text")
_PATCH_KEYS = ("patch", "patchText", "diff", "input")
_MAX_FILES = 200
_MAX_SEARCHED = 30_000_000  # characters of one file, over all of a call's changes. Past that, changes are only quoted
_SNIFFED = 8_000  # as for git, a file is binary if there is a NUL this near its start


def edits_of(situation: "Call") -> list[Edit]:
    """List the net change to each file that the call writes. What cannot be known beforehand gives none."""
    files = _Files(situation)
    if situation.command.lstrip().startswith("*** Begin Patch"):
        files.patch(situation.command)
    elif situation.command:
        _apply_line(files, situation.commands)
    elif not (situation.args.get("dryRun") or situation.args.get("dry_run")):
        _apply_tool(files, situation.tool, situation.args, situation.path)
    return files.edits()


def _apply_line(files: "_Files", commands: "tuple[Command, ...]") -> None:
    if not any(command.writes or command.stdout or command.effect == "edit" for command in commands):
        return
    from hardwon.matching.edits import shell

    for command in commands:
        for path, text, appends in shell.writes(command):
            file = files[path]
            file.command = command
            file.write(text, appends)
        for part in shell.patches(command):
            files.apply(part).command = command
        for path in shell.removals(command):
            if path in files:  # a scratch file, which the line has made and cleared away
                files[path].remove()
        if len(files) > _MAX_FILES:
            break


def _apply_tool(files: "_Files", tool: str, args: Mapping[str, Any], path: str) -> None:
    patch = _text(args, _PATCH_KEYS)
    if patch and (patch.startswith("*** ") or effect_of_tool(tool, args) == "edit"):
        files.patch(patch, only=path)
    elif path:
        _change_file(files, tool, args, path)
    elif "move" in name_words(tool):
        source, destination = _text(args, ("source",)), _text(args, ("destination",))
        if source and destination:
            files.move(source, destination)


def _change_file(files: "_Files", tool: str, args: Mapping[str, Any], path: str) -> None:
    parts = args["edits"] if isinstance(args.get("edits"), list) else [args]
    replacements = [part for part in parts if isinstance(part, Mapping) and _text(part, _OLD_KEYS) is not None]
    content = _text(args, _CONTENT_KEYS)
    if replacements:
        for part in replacements:
            everywhere = any(part.get(key) for key in _ALL_KEYS)
            files[path].replace(_text(part, _OLD_KEYS) or "", _text(part, _NEW_KEYS) or "", everywhere)
    elif "new_source" in args or "edit_mode" in args:
        files[path].edit_cell(args)
    elif type(line := args.get("insert_line")) is int:
        files[path].insert(line, _text(args, ("insert_text", *_NEW_KEYS)) or "")
    elif content is not None and (effect_of_tool(tool, args) == "edit" or "save" in name_words(tool)):
        appends = "append" in name_words(tool) or args.get("append") is True or args.get("mode") in ("a", "append")
        files[path].write(content, appends)
    elif name_words(tool)[:1] in (["delete"], ["remove"]) and name_words(tool)[1:] in ([], ["file"]):
        files[path].remove()


def _text(args: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if isinstance(value := args.get(key), str):
            return value
    return None


class _Files:
    """The files that the call has touched so far, each read once."""

    def __init__(self, call: "Call") -> None:
        self._call = call
        self._files: dict[str, _File] = {}

    def __getitem__(self, path: str) -> "_File":
        path = self._call.relative(path)
        if path not in self._files:
            self._files[path] = _File(path)
            if self._call.is_past:
                self._files[path].recall(*self._call.file_before(path))
            elif not path.startswith("/$"):  # which is somewhere that we cannot know
                self._files[path].read(os.path.join(self._call.root, path))
        return self._files[path]

    def __contains__(self, path: str) -> bool:
        return self._call.relative(path) in self._files

    def __len__(self) -> int:
        return len(self._files)

    def edits(self) -> list[Edit]:
        return [edit for file in self._files.values() if (edit := file.edit())]

    def move(self, source: str, destination: str) -> None:
        if self[source] is not self[destination]:
            self[destination].take_over(self[source])

    def patch(self, text: str, only: str = "") -> None:
        """Apply a patch. With `only`, it is that file's part of one, and need not name the file."""
        from hardwon.matching.edits import patches

        for part in patches.parse(text, only):
            self.apply(part)
        if only and only in self:  # the other end of a move is a step of its own
            self._files = {self._call.relative(only): self[only]}

    def apply(self, part: "FilePatch") -> "_File":
        if part.moves_to:
            self.move(part.path, part.moves_to)
        file = self[part.moves_to or part.path]
        file.patch(part)
        return file


class _File:
    """A file's text before the call, and after it. Unless `is_whole`, both are only what the call quotes."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.old = self.new = ""
        self.is_whole = self.is_new = self.is_removal = self.is_too_large = self.is_binary = False
        self.command: Command | None = None
        self._searched = 0
        self._has_unknown_text = self._is_overwritten_unseen = False

    def recall(self, existed: bool | None, text: str | None) -> None:
        """Take what a recording shows of the file. One that it says nothing of is taken to be empty."""
        self.old = self.new = _with_line_feeds(text or "")
        self.is_new = existed is False
        self.is_whole = self.is_new or text is not None
        self._has_unknown_text = bool(existed) and text is None

    def read(self, location: str) -> None:
        try:
            status = os.stat(location)
            if not stat.S_ISREG(status.st_mode):
                return  # to open a FIFO would block
            if status.st_size > MAX_FILE_SIZE:
                self.is_too_large = True
                return
            with open(location, "rb") as file:
                data = file.read(MAX_FILE_SIZE + 1)
        except FileNotFoundError:
            self.is_new = self.is_whole = True
        except (OSError, ValueError):
            pass
        else:
            self.is_binary = b"\0" in data[:_SNIFFED]
            self.old = self.new = _with_line_feeds(data.decode(errors="replace"))
            self.is_whole = True

    def edit(self) -> Edit | None:
        if self.is_binary or "\0" in self.new[:_SNIFFED] or (self.is_new and self.is_removal):
            return None
        old, new = self.old, self.new
        if self.path.endswith(".ipynb"):
            from hardwon.matching.edits.notebooks import source_of

            old, new = source_of(old), source_of(new)
        return Edit(
            self.path,
            new if self._is_overwritten_unseen else old,
            new,
            is_new=self.is_new,
            is_removal=self.is_removal,
            is_whole=self.is_whole,
            is_too_large=self.is_too_large,
            knows_lines=not self._is_overwritten_unseen,
            command=self.command,
        )

    def write(self, text: str, appends: bool = False) -> None:
        if self._has_unknown_text and not appends:
            self._is_overwritten_unseen = self.is_whole = True
        kept = self.new if appends else ""
        self.new = (kept + _with_line_feeds(text))[: MAX_FILE_SIZE + 1]
        self.is_removal = False

    def remove(self) -> None:
        self.new = ""
        self.is_removal = True

    def take_over(self, source: "_File") -> None:
        """Become the file that is moved here. Its lines go with it, so none is added or removed."""
        vars(self).update(vars(source), path=self.path, is_new=self.is_new or not self.is_whole)
        if source.is_new and not source.new:  # there is none that we can see
            self.is_whole = False
        source.old = ""
        source.remove()

    def replace(self, old: str, new: str, everywhere: bool) -> None:
        old, new = _with_line_feeds(old), _with_line_feeds(new)
        count = self.new.count(old) if old and self._may_search(1) else 0
        count = count if everywhere else min(count, 1)
        if not old and not self.new.strip():  # which is how these tools make a file
            self.is_new |= not (self.is_whole or self.is_too_large)
            self.write(new)
        elif not count:
            self._quote(old, new)
        elif len(self.new) + count * (len(new) - len(old)) > MAX_FILE_SIZE:
            self.is_too_large = True
        else:
            self.new = self.new.replace(old, new, count)

    def insert(self, after_line: int, text: str) -> None:
        lines = lines_of(self.new)
        if self.is_whole and not self.is_new and 0 <= after_line <= len(lines):
            self.write("\n".join([*lines[:after_line], *lines_of(text), *lines[after_line:], ""]))
        else:
            self._quote("", text)

    def edit_cell(self, args: Mapping[str, Any]) -> None:
        from hardwon.matching.edits.notebooks import with_cell_edited

        if notebook := with_cell_edited(self.new, args):
            self.new = notebook
        elif args.get("edit_mode") != "delete":
            self._quote("", _text(args, ("new_source",)) or "")

    def patch(self, part: "FilePatch") -> None:
        if part.action == "add":
            self.is_new |= not (self.is_whole or self.is_too_large)
            self.write(part.new)
        elif part.action == "delete":
            self.old = self.old if self.is_whole else part.old
            self.remove()
        else:
            self._update(part)

    def _update(self, part: "FilePatch") -> None:
        is_there = self.is_whole and (bool(self.new) or not self.is_new)
        # Splitting the file into lines costs about as much as looking for ten hunks.
        text = part.applied_to(self.new) if is_there and self._may_search(10 + len(part.hunks)) else None
        if text is None:
            self._quote(part.old, part.new)
        else:
            self.new = text

    def _may_search(self, times: int) -> bool:
        self._searched += times * len(self.new)
        return self._searched <= _MAX_SEARCHED

    def _quote(self, old: str, new: str) -> None:
        """Note a change that cannot be placed in the file. Only such parts of the file are known from here on."""
        if self.is_whole:
            so_far = Edit(self.path, self.old, self.new)
            self.old = "".join(f"{line}\n" for _, line in so_far.removed)
            self.new = "".join(f"{line}\n" for _, line in so_far.added)
            self.is_new = self.is_new and bool(self.new)
            self.is_whole = False
        self.old, self.new = _joined(self.old, old), _joined(self.new, new)


def _joined(first: str, second: str) -> str:
    return f"{first}\n{second}" if first and second and not first.endswith("\n") else first + second


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n")
