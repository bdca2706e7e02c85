"""The text of a block, cut into labelled fields."""

import re

from hardwon.lessonfile.layouts.labels import CORE_ROLES, ONE_LINE_ROLES, Field, Role, split_fields, split_label
from hardwon.lessonfile.layouts.outline import Block, unwrap
from hardwon.lessonfile.layouts.titles import starts_with_date, take_date, word_count

BOLD_LABEL = re.compile(r"\*\*[^*]{1,40}(?:[:：]\*\*|\*\*[:：])")
"""Any label in bold, known or not."""
_LOG_COLUMNS: tuple[Role, ...] = ("topic", "mistake", "rule")


def fields_of(block: Block) -> list[Field]:
    """A block's text, cut at each label."""
    if block.kind == "prose":
        return [field for line in logical_lines(block.text) for field in _line_fields(line)]
    if block.kind == "table" and (fields := table_fields(block)):
        return fields
    if block.kind in ("code", "table"):
        return [Field(None, "", block.markdown())]
    fields = []
    for inner in block.inner:
        fields += nested_fields(inner)
    return fields


def nested_fields(block: Block) -> list[Field]:
    """Cut a block at each label, but keep a list item without labels whole, with its bullet."""
    fields = fields_of(block)
    if block.kind != "item" or not fields:
        return fields
    return fields if any(field.role for field in fields) else [Field(None, "", block.markdown())]


def table_fields(table: Block) -> list[Field]:
    """The fields of a table with labels down its first column; nothing for any other table."""
    if any(len(row) != 2 for row in table.rows):
        return []
    fields = [
        split_label(f"{name.strip('*:： ')}: {text}") or Field(None, "", f"{name}: {text}") for name, text in table.rows
    ]
    if not any(field.role in CORE_ROLES for field in fields[1:]):
        return []
    has_header = word_count(table.rows[0][1]) <= 1
    return fields[1:] if has_header else fields


def logical_lines(text: str) -> list[str]:
    """A paragraph unwrapped, except where a line opens with a label."""
    groups: list[list[str]] = []
    for line in text.split("\n"):
        # A label in lower case is more likely the wrapped end of a sentence: "… which is the\nproblem: …".
        is_labelled = split_label(line) and not (line[0].islower() and groups and not split_label(groups[-1][0]))
        opening = split_label(groups[-1][0]) if groups and line[0].isupper() else None
        follows_value = opening and opening.text and opening.role in ONE_LINE_ROLES
        if not groups or is_labelled or follows_value or BOLD_LABEL.match(line):
            groups.append([])
        groups[-1].append(line)
    return [unwrap(group) for group in groups]


def _line_fields(line: str) -> list[Field]:
    if not starts_with_date(line):
        return split_fields(line)
    text, date = take_date(line)
    stamp = Field("date", "", date)
    cells = text.split(" | ")
    if (
        len(cells) in (2, 3)
        and " | " in line[:30]
        and not any(cell.count("`") % 2 or split_label(cell) for cell in cells)
    ):
        # A log line: date | what went wrong | rule.
        is_category = len(cells) == 2 and word_count(cells[0]) == 1
        roles: tuple[Role, ...] = ("topic", "rule") if is_category else _LOG_COLUMNS[-len(cells) :]
        return [stamp, *(Field(role, "", cell) for role, cell in zip(roles, cells, strict=True))]
    return [stamp, *split_fields(text)] if text else [stamp]
