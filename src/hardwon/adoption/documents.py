"""What the model is given to read: instruction files, and lists of lessons that are made to look like them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Literal, NamedTuple

from hardwon.core.lesson import Lesson
from hardwon.instructions.finding import InstructionFile
from hardwon.instructions.passages import Passage, passages_of
from hardwon.text.words import clip

Kind = Literal["instructions", "lessons", "corrections", "lint errors", "attempts"]

LINES_IN_A_PART = 110  # not counting blank ones
_CHARACTERS_IN_A_LINE = 400  # a longer one counts as several
_LINES_KEPT_TOGETHER = 30
_LESSON_LENGTH = 1_500


class Document(NamedTuple):
    name: str
    kind: Kind
    text: str
    scope: tuple[str, ...] = ()
    is_personal: bool = False


class Place(NamedTuple):
    """One passage of a document."""

    key: str
    """It is the same for the same words under the same heading, in any file with the same scope."""
    document: Document
    passage: Passage
    lesson: str = ""
    """In a list, the id of the lesson that the line stands for."""

    @property
    def size(self) -> int:
        lines = self.passage.last - self.passage.first + 1
        return max(lines, 2 * bool(self.lesson), len(self.passage.text) // _CHARACTERS_IN_A_LINE)


def in_files(files: Iterable[InstructionFile], are_policies: bool = False) -> Iterator[Place]:
    """A passage that was read as a coding agent's rule is yet to be read as a policy's."""
    for file in files:
        document = Document(file.name, "instructions", file.text, file.scope, file.is_personal)
        for passage in passages_of(file.text):
            yield Place(passage.key(file.scope) + ("-policy" if are_policies else ""), document, passage)


def in_list(kind: Kind, lines: Mapping[str, str], versions: Mapping[str, str] | None = None) -> Iterator[Place]:
    """Make a document with a line for each lesson, by id. One is read again only if its version changes."""
    texts = [line.replace("\n", " ⏎ ") for line in lines.values()]
    document = Document(kind, kind, "\n".join(texts))
    for number, (id, text) in enumerate(zip(lines, texts, strict=True), 1):
        yield Place(
            key_in_list(kind, id, (versions or {}).get(id, "")), document, Passage(number, number, text, ""), id
        )


def key_in_list(kind: Kind, id: str, version: str = "") -> str:
    return f"{kind} {id} {version}".strip()


def in_lessons(lessons: Iterable[Lesson]) -> Iterator[Place]:
    """List the project's lessons that have no trigger."""
    wanted = [each for each in lessons if each.reviewed and each.scope == "project" and not each.triggers]
    lines = {
        each.id: clip(f"{each.rule} {each.mistake and 'Past mistake: '}{each.mistake}", _LESSON_LENGTH)
        for each in wanted
    }
    return in_list("lessons", lines, {each.id: each.version for each in wanted})


def count_parts(places: Iterable[Place]) -> int:
    return math.ceil(sum(place.size for place in places) / LINES_IN_A_PART)


def in_parts(places: list[Place]) -> list[list[Place]]:
    """Share the places evenly among as few questions as will hold them, keeping a short section whole."""
    parts: list[list[Place]] = [[] for _ in range(count_parts(places))]
    total = sum(place.size for place in places)
    done = 0
    for _, section in groupby(places, lambda place: (place.document.name, place.passage.under)):
        began = done
        for place in section:
            if done - began >= _LINES_KEPT_TOGETHER:
                began = done
            parts[began * len(parts) // total].append(place)
            done += place.size
    return [part for part in parts if part]
