"""Finds the few active lessons worth a closer look, in time that barely grows with the store."""

from collections import Counter
from collections.abc import Iterable, Mapping

from hardwon.core.lesson import Lesson, expressions
from hardwon.store.database import Database, Read
from hardwon.text.words import search_terms

# Rows of `triggers` that stand for no trigger, but for something that a lesson needs.
BY_PROMPT = "unless prompt"  # a condition on the prompt, under `only` too
BY_REPLY = "only reply"
EXPRESSION = "cel"  # its words are the whole expression
NEEDS_BASELINE = "baseline"
SELF_REVIEW = "self review"
TABLES = ("indexed", "postings", "term_counts", "triggers", "vectors")
_ALL_LESSONS = ""  # the row of term_counts that counts the lessons themselves
_LONGEST_TERM = 200  # PostgreSQL cannot index a key of any length
_AT_ONCE = 400
_EXPRESSIONS: Read = ("SELECT words FROM triggers WHERE kind = ?", EXPRESSION)

TriggerRow = tuple[int, str, str, str]  # its number, its lesson, its kind, and the words that it needs


class Index:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.expressions_last_seen: list[str] = []

    def add(self, lessons: Iterable[tuple[int, Lesson]]) -> None:
        """Index lessons, each given with its number. One that is not active is left out."""
        active = [(number, lesson, _terms(lesson)) for number, lesson in lessons if lesson.status == "active"]
        if not active:
            return
        insert_all = self._database.insert_all
        insert_all("indexed", ("number", "terms"), ((number, " ".join(held)) for number, _, held in active))
        postings = sorted((term, number, len(held)) for number, _, held in active for term in held)
        insert_all("postings", ("term", "number", "size"), postings)
        triggers = (row for _, lesson, _ in active for row in _trigger_rows(lesson))
        insert_all("triggers", ("lesson", "kind", "word", "words"), triggers)
        counts = list(Counter(term for _, _, held in active for term in (_ALL_LESSONS, *held)).items())
        for start in range(0, len(counts), _AT_ONCE):
            some = counts[start : start + _AT_ONCE]
            self._database.write(
                f"INSERT INTO term_counts (term, lessons) VALUES {', '.join(['(?, ?)'] * len(some))}"
                " ON CONFLICT (term) DO UPDATE SET lessons = term_counts.lessons + excluded.lessons",
                *(value for pair in some for value in pair),
            )

    def remove(self, ids: Mapping[int, str]) -> None:
        """Take lessons out, each given by its number. Call with the lessons' lock held."""
        write = self._database.write
        for number, held in self._database.rows("SELECT number, terms FROM indexed WHERE number IN (?*)", list(ids)):
            write("DELETE FROM indexed WHERE number = ?", number)
            write("DELETE FROM postings WHERE term IN (?*) AND number = ?", held.split(), number)
            write("DELETE FROM triggers WHERE lesson = ?", ids[number])
            write("UPDATE term_counts SET lessons = lessons - 1 WHERE term IN (?*)", [_ALL_LESSONS, *held.split()])
            write("DELETE FROM term_counts WHERE lessons < 1 AND term IN (?*)", held.split())

    def triggered(self, kind: str, keys: set[str]) -> list[str]:
        """Find the lessons with a trigger of this kind whose required words are all among `keys`, oldest first."""
        return [lesson for _, lesson, _, words in self._triggers([kind], keys) if keys.issuperset(words.split())]

    def candidates(self, kinds: list[str], keys: set[str]) -> list[tuple[str, str, str]]:
        """List the triggers of these kinds that are filed under one of the keys: the lesson, the kind and the words."""
        return [row[1:] for row in self._triggers(kinds, keys)]

    def expressions(self) -> list[str]:
        """List the lessons' `cel:` conditions."""
        self.expressions_last_seen = self._expressions()
        return self.expressions_last_seen

    def reads(self) -> list[Read]:
        """List what nearly every step asks of the server's index."""
        return [_EXPRESSIONS]

    def has(self, kind: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM triggers WHERE kind = ? LIMIT 1", kind))

    def partly_triggered(self, kind: str, keys: set[str]) -> list[str]:
        """Find those for which any of the words is among `keys`. This reads every trigger of the kind."""
        return [lesson for _, lesson, _, words in self._triggers([kind], None) if not keys.isdisjoint(words.split())]

    def counts(self, wanted: list[str]) -> tuple[int, dict[str, int]]:
        """Count the lessons, and those that hold each of these terms. A term that none holds is left out."""
        sql = "SELECT term, lessons FROM term_counts WHERE lessons > 0 AND term IN (?*)"
        counts = dict(sorted(self._database.rows(sql, [_ALL_LESSONS, *wanted])))
        return counts.pop(_ALL_LESSONS, 0), counts

    def terms_of(self, ids: list[str]) -> dict[str, list[str]]:
        """Look up the terms of these lessons, leaving out any that is not active."""
        sql = (
            "SELECT id, (SELECT terms FROM indexed WHERE indexed.number = lessons.number) FROM lessons WHERE id IN (?*)"
        )
        return {id: found.split() for id, found in self._database.rows(sql, ids) if found}

    def search(self, weights: Mapping[str, float], limit: int) -> dict[str, list[str]]:
        """Find the lessons that hold the most of this weight for their size. Returns their terms, by id."""
        shared = f"sum(CASE term {'WHEN ? THEN ? ' * len(weights)}END)"
        rows = self._database.rows(
            "SELECT (SELECT id FROM lessons WHERE number = best.number),"
            " (SELECT terms FROM indexed WHERE number = best.number) FROM (SELECT number FROM"
            f" (SELECT number, {shared} AS shared, max(size) AS size FROM postings WHERE term IN (?*) GROUP BY number)"
            " AS found ORDER BY shared * shared / (size + 2) DESC, number LIMIT ?) AS best",
            *(value for term, weight in weights.items() for value in (term, whole(weight))),
            list(weights),
            limit,
        )
        return {id: found.split() for id, found in rows}

    def _expressions(self) -> list[str]:
        return self._database.column(*_EXPRESSIONS)

    def _triggers(self, kinds: list[str], keys: set[str] | None) -> list[TriggerRow]:
        """List the triggers of these kinds, oldest first: all, or those filed under one of the keys or under none."""
        sql = "SELECT rowid, lesson, kind, words FROM triggers WHERE kind IN (?*)"
        if keys is None:
            return sorted(self._database.rows(sql, kinds))
        return sorted(self._database.rows(f"{sql} AND word IN (?*)", kinds, ["", *keys]))


def whole(weight: float) -> int:
    """Return a term's weight as a whole number, so that every engine ranks alike."""
    return round(weight * 1_000)


def searched_text(lesson: Lesson) -> str:
    # A mined lesson is about one error. Its text, such as `pytest` or `Read`, fits far too many prompts.
    if lesson.origin == "recovery" and not lesson.reviewed:
        return ""
    topic = lesson.topic if lesson.topic != "General" else ""
    return " ".join(filter(None, [topic, lesson.rule, lesson.mistake, lesson.cause, *lesson.tags]))


def _terms(lesson: Lesson) -> list[str]:
    return [term for term in search_terms(searched_text(lesson)) if len(term) <= _LONGEST_TERM]


def _trigger_rows(lesson: Lesson) -> Iterable[tuple[str, str, str, str]]:
    """Give a row for each trigger: the lesson, the kind, the word that it is filed under, and the words it needs."""
    from hardwon.matching.indexing import entries, needs_baseline

    if lesson.origin == "recovery" and lesson.remind and not lesson.reviewed:
        return  # its trap tells it, in a line
    conditions = (*lesson.only, *lesson.unless)
    for trigger in lesson.triggers:
        yield from ((lesson.id, trigger.kind, *entry) for entry in entries(trigger, lesson.only))
    for trigger in conditions:
        if trigger.kind == "prompt":
            yield from ((lesson.id, BY_PROMPT, *entry) for entry in entries(trigger))
    yield from ((lesson.id, EXPRESSION, "", expression) for expression in expressions(lesson))
    needs = {
        BY_REPLY: any(trigger.kind == "reply" for trigger in conditions),
        NEEDS_BASELINE: lesson.self_review or (not lesson.remind and needs_baseline(lesson)),
        SELF_REVIEW: lesson.self_review,
    }
    yield from ((lesson.id, kind, "", "") for kind, is_needed in needs.items() if is_needed)
