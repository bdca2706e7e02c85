"""hardwon's one block in a file that belongs to people. Every byte outside it stays as it is."""

import re
from typing import NamedTuple

from hardwon.errors import InvalidInputError
from hardwon.lesson import Lesson
from hardwon.store.entries.syntax import escape, outside_code

_START, _END = "<!-- hardwon:start", "<!-- hardwon:end -->"
_CODEX_READS = 32 * 1024


class Block(NamedTuple):
    """A file, split around the block."""

    before: str
    items: dict[str, str]
    """Each lesson's line, by id. A line that someone added by hand is its own key."""
    after: str
    notes: tuple[str, ...] = ()
    """What adding the block did to the file, so that taking it out can undo that, in any clone."""


def item(lesson: Lesson) -> str:
    """One line that a host reads as text. In these files `@path` pulls a file in, and !`…` runs a command."""
    scope = ", ".join(trigger.value for trigger in lesson.when if trigger.kind == "path")
    text = " ".join(f"{lesson.rule}{f' (For {scope}.)' * bool(scope)}".split()).replace("!`", "! `")
    text = outside_code(escape(text), lambda prose: re.sub(r"(?<!\S)@(?=\S)", r"\\@", prose))
    return f"- {text.replace('```!', '``` !')} <!-- {lesson.id} -->"


def split(text: str, name: str) -> Block:
    starts = list(re.finditer(rf"(?m)(?:^|(?<=\A\ufeff)){_START}([ \w-]*)-->\r?\n", text))
    end = re.search(rf"(?m)^{_END}(?:\r?\n|\Z)", text)
    if not starts and not end:
        return Block(text, {}, "")
    if len(starts) != 1 or not end or end.start() < starts[0].end():
        raise InvalidInputError(f"{name} does not have exactly one hardwon:start line before its hardwon:end line.")
    lines = [line for line in text[starts[0].end() : end.start()].splitlines()[1:] if line.strip()]
    items = {found[1] if (found := re.search(r"<!-- (\w{8}) -->$", line)) else line: line for line in lines}
    return Block(text[: starts[0].start()], items, text[end.end() :], tuple(starts[0][1].split()))


def with_item(text: str | None, name: str, heading: str, id: str, line: str) -> str:
    """`text` is None for a file that is not there yet."""
    block = split(text or "", name)
    newline = "\r\n" if "\r\n" in (text or "") else "\n"
    if not block.items:
        block = _placed(text, newline, is_agents_file=name.startswith("AGENTS"))
    lines = [" ".join([_START, *block.notes, "-->"]), f"## {heading}", *(block.items | {id: line}).values(), _END]
    return block.before + "".join(each + newline for each in lines) + block.after


def without_item(text: str, name: str, id: str) -> str | None:
    """None if the file was made for the block, and now holds nothing."""
    block = split(text, name)
    if id not in block.items:
        return text
    if len(block.items) > 1:
        return re.sub(rf"(?m)^{re.escape(block.items[id])}\r?\n", "", text, count=1)
    newline = "\r\n" if "\r\n" in text else "\n"
    if "on-top" in block.notes:
        return block.before + block.after.removeprefix(newline)
    before = block.before.removesuffix(newline)
    before = before.removesuffix(newline) if "unended" in block.notes and not block.after else before
    return None if "new-file" in block.notes and not (before + block.after).strip() else before + block.after


def _placed(text: str | None, newline: str, is_agents_file: bool) -> Block:
    if not text:
        return Block("", {}, "", ("new-file",) * (text is None))
    if is_agents_file and len(text.encode()) > _CODEX_READS * 3 // 4:  # Codex drops the end of a long file
        bom = "\ufeff" * text.startswith("\ufeff")
        return Block(bom, {}, newline + text.removeprefix(bom), ("on-top",))
    unended = not text.endswith("\n")
    return Block(text + newline * (1 + unended), {}, "", ("unended",) * unended)
