"""Where the entries are in a file."""

import re

from hardwon.lessonfile.entries.reading import labelled, read, read_triggers
from hardwon.lessonfile.entries.syntax import HEADING, INDENT, LABELS, MARKER, Entry, field, unmarked


def is_ours(text: str) -> bool:
    """Whether hardwon started this file. If not, it may hold lessons in any layout."""
    return "<!-- hardwon:" in text[:2000]


def find(lines: list[str], ours: bool) -> list[Entry]:
    entries = []
    starts = _section_starts(lines)
    for start, limit in zip(starts, [*starts[1:], len(lines)], strict=False):
        if not HEADING.match(lines[start].lstrip("\ufeff")):
            continue
        section = [line.rstrip() for line in lines[start:limit]]
        marker = MARKER.search(section[0])
        entry = Entry(start, section[: _length(section, marker[2] if marker else "")], marker[2] if marker else "")
        if marker or _written_by_hand(entry, ours):
            entries.append(entry)
    return _told_apart(entries)


def _told_apart(entries: list[Entry]) -> list[Entry]:
    """An entry that was copied, id and all, and given another rule is a lesson of its own."""
    first: dict[str, Entry] = {}
    for position, entry in enumerate(entries):
        original = first.setdefault(entry.id, entry)
        rules = [read(each).get("rule") for each in (original, entry)] if entry.id and original is not entry else []
        if rules and all(rules) and rules[0] != rules[1]:
            entries[position] = entry._replace(id="")
    return entries


def _section_starts(lines: list[str]) -> list[int]:
    """Where a heading is, or a fenced or commented example. A fence or comment that never closes hides nothing."""
    positions: list[int] = []
    unclosed: set[str] = set()
    number = 0
    while number < len(lines):
        line = lines[number].lstrip("\ufeff")
        if HEADING.match(line):
            positions.append(number)
        elif (closing := _block_closing(line)) and closing not in unclosed:
            later = (n for n in range(number + 1, len(lines)) if _closes(lines[n], closing))
            if (end := next(later, None)) is None:
                unclosed.add(closing)
            else:
                positions += [number] * any(field(inner)[0] == "rule" for inner in lines[number:end])
                number = end
        number += 1
    return positions


def _block_closing(line: str) -> str:
    if line.startswith(INDENT):
        return ""
    line = line.strip()
    if line.startswith("<!--"):
        return "" if "-->" in line else "-->"
    fence = re.match(r"(`{3,})[^`]*$|(~{3,})", line) if line[:1] in "`~" else None
    return (fence[1] or fence[2]) if fence else ""


def _closes(line: str, closing: str) -> bool:
    if closing == "-->":
        return closing in unmarked(line.rstrip())  # an entry's ids do not end the comment around it
    return line.strip().startswith(closing) and not line.strip().strip(closing[0]) and not line.startswith(INDENT)


def _length(section: list[str], id: str) -> int:
    """How many of a section's lines belong to the entry. Prose after it is somebody's own."""
    closers = {
        n: found[2] for n, line in enumerate(section) if n and line[-3:] == "-->" and (found := MARKER.search(line))
    }
    if own := [number for number, closes in closers.items() if closes == id or not id]:
        end = own[-1] + 1
        while end < len(section) and field(section[end])[0]:
            end += 1  # fields added by hand below the last line, unless a merge left them here with another's id
        return own[-1] + 1 if any(number > own[-1] for number in closers) else end
    length = 1
    for number, line in enumerate(section[1:], 1):
        leads_on = section[length - 1].rstrip("*").endswith((":", "：")) and length > 1
        continues = number == length or leads_on or line.startswith((INDENT, "```"))
        if line and line.strip("-*_ ") and (continues or field(line)[0]):
            length = number + 1
    return length


def _written_by_hand(entry: Entry, ours: bool) -> bool:
    fields = labelled(entry)
    labels = [label for label, _ in fields]
    if ours:
        return "rule" in labels
    # In an adopted file, other shapes are left to the reader of layouts, which knows templates from lessons.
    has_trigger = any(label == "when" and read_triggers(value) for label, value in fields)
    dated = bool(re.search(r"# +\[\d{4}-\d\d-\d\d\]", entry.lines[0]))
    return labels.count("rule") == 1 and (has_trigger or (dated and LABELS.issuperset(labels)))
