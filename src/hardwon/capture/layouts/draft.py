"""The parts of one lesson as the file gives them, and the `Lesson` that they make."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from hardwon.capture.layouts.boilerplate import is_boilerplate, is_placeholder
from hardwon.capture.layouts.labels import CORE_ROLES, Field, Role, split_fields, split_label
from hardwon.capture.layouts.outline import Block, unwrap
from hardwon.capture.layouts.titles import Title, iso_date, starts_with_date, take_date, word_count
from hardwon.lesson import MAX_LESSON_LENGTH, Lesson

MAX_TOPIC_LENGTH = 80
MAX_TAGS = 12
MAX_TAG_LENGTH = 40

_ONE_LINE_ROLES = ("tags", "topic", "date", "meta")


@dataclass
class Draft:
    """`title` is the lesson's own heading. One that shares its heading with others has only a `topic`."""

    fields: list[Field] = field(default_factory=list)
    title: Title = field(default_factory=lambda: Title(""))
    topic: str = ""
    date: str = ""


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
    """As `fields_of`, but a list item without labels stays a list item."""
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
    return fields[has_header:]


def logical_lines(text: str) -> list[str]:
    """A paragraph unwrapped, except where a line opens with a label."""
    groups: list[list[str]] = []
    for line in text.split("\n"):
        # A label in lower case is more likely the wrapped end of a sentence: "… which is the\nproblem: …".
        is_labelled = split_label(line) and not (line[0].islower() and groups and not split_label(groups[-1][0]))
        if not groups or is_labelled or re.match(r"\*\*[^*]{1,40}(?:[:：]\*\*|\*\*[:：])", line):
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
        roles: tuple[Role, ...] = ("topic", "mistake", "rule")[-len(cells) :]
        return [stamp, *(Field(role, "", cell) for role, cell in zip(roles, cells, strict=True))]
    return [stamp, *split_fields(text)] if text else [stamp]


def to_lesson(draft: Draft) -> Lesson | None:
    """The lesson, unless the draft turns out to be empty or a template."""
    parts = _by_role(draft.fields)
    title = draft.title
    body, body_date = take_date("\n".join(parts[None]))
    keywords = [text for text in parts["when"] if _is_keyword_list(text)]
    conditions = [f"When: {text}" for text in parts["when"] if text not in keywords]
    advice = [*parts["rule"], *parts["fix"]]
    story = [*parts["context"], *parts["mistake"]]
    if advice:
        story += parts["pattern"]
        advice = [*parts["summary"], *advice]
    else:
        advice = [*parts["summary"], *parts["pattern"]]
    if not (body or advice or title.is_claim):
        advice, story = story, []  # All that is known is what went wrong.
    if not (body or advice or story or parts["cause"] or title.is_claim):
        return None
    stands_alone = (parts["rule"] or parts["summary"]) and not body and len(title.text) <= MAX_TOPIC_LENGTH
    heading = title.text if title.is_claim and not stands_alone else ""
    text = "\n".join(filter(None, [body, *advice]))
    if is_boilerplate(text or heading):
        return None
    rule = "\n".join(filter(None, [heading, text, *conditions]))
    if word_count(rule) < 2 and not parts["rule"]:
        return None
    return Lesson(
        rule=_shorten(rule, MAX_LESSON_LENGTH // 2),
        topic=_shorten(_topic(draft, parts["topic"]), MAX_TOPIC_LENGTH),
        mistake=_shorten("\n".join([*story, *parts["detail"]]), MAX_LESSON_LENGTH // 4),
        cause=_shorten("\n".join(parts["cause"]), MAX_LESSON_LENGTH // 8),
        tags=_tags([*title.tags, *parts["tags"], *keywords]),
        date=iso_date(" ".join(parts["date"])) or title.date or body_date or draft.date,
    )


def _by_role(fields: list[Field]) -> defaultdict[Role | None, list[str]]:
    """Each role's texts. Text without a label continues the field before it."""
    parts: defaultdict[Role | None, list[str]] = defaultdict(list)
    current: Role | None = None
    for role, label, text in fields:
        if role == "mistake" and re.match(r"#\d", text):
            role = "meta"  # "Issue: #12" names a ticket.
        if role and not (text and role in _ONE_LINE_ROLES) and label:
            current = role
        if text and not is_placeholder(text):
            parts[role or current].append(text)
    return parts


def _topic(draft: Draft, given: list[str]) -> str:
    own = draft.title.text
    # In an LRN record the heading holds only the kind of entry.
    if draft.title.has_id and re.fullmatch(r"[a-z_]*", own):
        own = ""
    return " ".join((own or next(iter(given), "") or draft.topic).split())


def _is_keyword_list(text: str) -> bool:
    terms = re.split(r"[,，、]", text)
    return 3 <= len(terms) <= MAX_TAGS and all(word_count(term) <= 4 and len(term) <= MAX_TAG_LENGTH for term in terms)


def _tags(texts: list[str]) -> tuple[str, ...]:
    tags = (tag.strip(" `#[]*.-") for text in texts for tag in re.split(r"[,，、;\n]| (?=#)|` `", text))
    return tuple(dict.fromkeys(tag for tag in tags if 0 < len(tag) <= MAX_TAG_LENGTH))[:MAX_TAGS]


def _shorten(text: str, limit: int) -> str:
    text = text.strip()
    if len(text) <= limit:
        return text
    cut = text.rfind(" ", limit // 2, limit)
    return text[: cut if cut > 0 else limit - 1].rstrip() + "…"
