"""Fenced blocks that show how to write a lesson, as opposed to code that belongs to one."""

import re
from collections.abc import Iterator

from hardwon.lessonfile.layouts.boilerplate import is_lead_in, is_placeholder
from hardwon.lessonfile.layouts.labels import split_label
from hardwon.lessonfile.layouts.outline import Block
from hardwon.lessonfile.layouts.titles import is_directive, starts_with_date

_MARKDOWN = ("md", "markdown")
_PLAIN = ("", "text", "txt", "plain", "plaintext")
_MARKER = re.compile(r"(?:[-*]|\d{1,3}[.)]|#{2,6}) ")
_YAML_OR_DIFF = re.compile(r"^(?:[ -]*[a-z_][\w-]*:(?: |$)|\+|@@)", re.M)
_SENTENCE = re.compile(r"(?:\*\*)?[A-Z][a-z]*\b.* .*[.!]$")


def without_examples(blocks: list[Block]) -> Iterator[Block]:
    """The blocks, less examples that would otherwise join the lesson above them."""
    previous: Block | None = None
    for block in blocks:
        if not (previous and block.kind == "code" and _is_example(block, previous)):
            yield block
            previous = block


def _is_example(code: Block, previous: Block) -> bool:
    opening, _, rest = code.text.partition("\n")
    language, body = opening.lstrip("`~").strip().lower(), rest.rpartition("\n")[0].strip()
    if language not in _MARKDOWN + _PLAIN or is_lead_in(previous.markdown()):
        return False
    if language in _PLAIN and _YAML_OR_DIFF.search(body):
        return False
    lines = body.split("\n")
    if any((label := split_label(line.removeprefix("- "))) and label.role == "rule" for line in lines):
        return True
    marker = _MARKER.match(body)
    if not marker:
        return False
    text = lines[0][marker.end() :]
    if is_placeholder(text) or starts_with_date(text):
        return True
    # Under a paragraph, a plain list is more likely the output or the file that it talks about.
    return previous.kind == "item" and (language in _MARKDOWN or is_directive(text) or bool(_SENTENCE.match(text)))
