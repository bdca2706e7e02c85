"""Cuts an instruction file into passages: paragraphs, list items, headings, rows of a table and lines of code.

A passage is known by a checksum of its words, which a formatter does not change, nor a move within its section.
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
    """The heading, the lead-in and the outer items that govern it. "Never:" turns the meaning of all that follows."""
    within: str = ""
    """The items that are nested in it, where an exception may be."""

    @property
    def words(self) -> str:
        return "".join(self.text.translate(_STYLE).split())

    def key(self, scope: tuple[str, ...] = ()) -> str:
        """Changes with its words, and with all that bears on their meaning."""
        return checksum([self]) + context([self], scope)


def checksum(passages: list[Passage]) -> str:
    return f"{fingerprint(' '.join(each.words for each in passages)):08x}"


def context(passages: list[Passage], scope: tuple[str, ...]) -> str:
    """A checksum of what stands round the passages, and of the files that they are about."""
    around = [each._replace(text=f"{each.under} {each.within}").words for each in passages]
    return f"{fingerprint(' '.join([*around, *scope])):08x}"


@lru_cache(maxsize=64)
def passages_of(text: str) -> list[Passage]:
    lines = text.split("\n")
    found: list[Passage] = []
    heading = lead_in = ""
    outer: list[tuple[int, int]] = []  # the depth of each list item that is open, and its position in `found`
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if not token.map:
            continue
        start, end = token.map
        if token.type in ("fence", "code_block", "html_block"):
            inside = [(number + 1, lines[number].strip()) for number in range(start, min(end, len(lines)))]
            code = [(number, line) for number, line in inside if not line.startswith(("```", "~~~"))]
            found += [Passage(number, number, line, f"{heading} {lead_in}") for number, line in code]
        elif token.type == "tr_open":
            found.append(Passage(start + 1, end, lines[start].strip().strip("|").strip(), f"{heading} {lead_in}"))
        elif token.type == "inline" and before and before.type in ("heading_open", "paragraph_open"):
            words = " ".join(token.content.split())
            outer = [(depth, position) for depth, position in outer if depth < before.level]
            under = " ".join([heading, lead_in, *(found[position].text for _, position in outer)])
            if before.type == "heading_open":
                heading, lead_in, under = words, "", ""
            elif before.level == 0:
                lead_in, under = words if words.rstrip("*_").endswith(":") else "", heading
            else:
                _nest(found, outer, words)
                outer.append((before.level, len(found)))
            found.append(Passage(start + 1, end, words, under))
    return [each for each in found if each.words]


def _nest(found: list[Passage], outer: list[tuple[int, int]], words: str) -> None:
    for _, position in outer[-1:]:
        found[position] = found[position]._replace(within=f"{found[position].within} {words}")
