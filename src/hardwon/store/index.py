"""Finds the few active lessons worth a closer look, in time that barely grows with the store."""

import json

from hardwon.lesson import Lesson
from hardwon.matching.triggers import required_words
from hardwon.matching.words import terms
from hardwon.store.database import Database

EXCEPTION_BY_PROMPT = "unless prompt"
_ALL_LESSONS = ""  # the row of term_counts that counts the lessons themselves


class Index:
    def __init__(self, database: Database) -> None:
        self._database = database

    def update(self, number: int, lesson: Lesson) -> None:
        write = self._database.write
        if (old_terms := self._database.value("SELECT terms FROM lesson_terms WHERE rowid = ?", number)) is not None:
            write("DELETE FROM lesson_terms WHERE rowid = ?", number)
            write("DELETE FROM triggers WHERE lesson = ?", lesson.id)
            self._count(old_terms.split(), -1)
        if lesson.status != "active":
            return
        # A mined lesson is about one error. Its text, such as `pytest` or `Read`, fits far too many prompts.
        mined = lesson.origin == "recovery" and not lesson.reviewed
        text = "" if mined else " ".join([lesson.topic, lesson.rule, lesson.mistake, lesson.cause, *lesson.tags])
        new_terms = list(terms(text))
        write("INSERT INTO lesson_terms (rowid, terms) VALUES (?, ?)", number, " ".join(new_terms))
        self._count(new_terms, +1)
        indexed = [(trigger.kind, trigger) for trigger in lesson.triggers]
        indexed += [(EXCEPTION_BY_PROMPT, trigger) for trigger in lesson.unless if trigger.kind == "prompt"]
        for kind, trigger in indexed:
            words = required_words(trigger)
            write("INSERT INTO triggers VALUES (?, ?, ?, ?)", lesson.id, kind, next(iter(words), ""), " ".join(words))

    def triggered(self, kind: str, keys: set[str]) -> list[str]:
        """Ids of the lessons with a trigger of this kind whose required words are all among `keys`."""
        rows = self._database.rows(
            "SELECT lesson, words FROM triggers WHERE kind = ? AND word IN (SELECT value FROM json_each(?))",
            kind,
            json.dumps(["", *keys]),
        )
        return [lesson for lesson, words in rows if keys.issuperset(words.split())]

    def counts(self, wanted: list[str]) -> tuple[int, dict[str, int]]:
        """How many lessons there are, and how many of them hold each term that any holds."""
        counts = dict(
            self._database.rows(
                "SELECT term, lessons FROM term_counts WHERE lessons > 0 AND term IN (SELECT value FROM json_each(?))",
                json.dumps([_ALL_LESSONS, *wanted]),
            )
        )
        return counts.pop(_ALL_LESSONS, 0), counts

    def search(self, wanted: list[str], limit: int) -> dict[str, list[str]]:
        """The terms of the lessons that best match any of `wanted`, by lesson id."""
        rows = self._database.rows(
            "SELECT id, terms FROM lessons JOIN"
            " (SELECT rowid, terms FROM lesson_terms WHERE lesson_terms MATCH ? ORDER BY rank LIMIT ?) AS found"
            " ON found.rowid = number",
            " OR ".join(f'"{term}"' for term in wanted),
            limit,
        )
        return {id: found.split() for id, found in rows}

    def _count(self, changed: list[str], change: int) -> None:
        self._database.write(
            "INSERT INTO term_counts SELECT value, ? FROM json_each(?) WHERE true"
            " ON CONFLICT (term) DO UPDATE SET lessons = lessons + excluded.lessons",
            change,
            json.dumps([_ALL_LESSONS, *changed]),
        )
