"""Cuts an instruction file into passages: paragraphs, list items, headings, rows of a table and lines of code.

A passage is known by a checksum of its words, which a formatter does not change, nor a move within the file.
"""

from functools import lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt

from hardwon.text.words import fingerprint

_STYLE = str.maketrans("", "", "*_`\\")


class Passage(NamedTuple):
    first: int
    last: int
    """Its lines, from 1."""
    text: str
    """On one line, without the mark of its list or heading."""
    under: str
    """The heading and the lead-in that govern it. "Never:" turns the meaning of all that follows."""

    @property
    def words(self) -> str:
        return "".join(self.text.translate(_STYLE).split())

    @property
    def key(self) -> str:
        """Changes with its words, and with those that govern it."""
        return checksum([self, self._replace(text=self.under)])


def checksum(passages: list[Passage]) -> str:
    return f"{fingerprint(' '.join(each.words for each in passages)):08x}"


@lru_cache(maxsize=64)
def passages_of(text: str) -> list[Passage]:
    lines = text.split("\n")
    found: list[Passage] = []
    heading = lead_in = ""
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if not token.map:
            continue
        start, end = token.map
        under = f"{heading} {lead_in}"
        if token.type in ("fence", "code_block", "html_block"):
            inside = [(number, lines[number].strip()) for number in range(start, min(end, len(lines)))]
            found += [Passage(n + 1, n + 1, line, under) for n, line in inside if not line.startswith(("```", "~~~"))]
        elif token.type == "tr_open":
            found.append(Passage(start + 1, end, lines[start].strip().strip("|").strip(), under))
        elif token.type == "inline" and before and before.type in ("heading_open", "paragraph_open"):
            words = " ".join(token.content.split())
            if before.type == "heading_open":
                heading, lead_in, under = words, "", ""
            elif before.level == 0:
                lead_in, under = words if words.rstrip("*_").endswith(":") else "", heading
            found.append(Passage(start + 1, end, words, under))
    return [each for each in found if each.words]
