"""The lessons and their index, read once, for a store that nothing changes while it is used."""

from collections import defaultdict

from hardwon.core.lesson import Lesson
from hardwon.store.database import Database
from hardwon.store.index import EXPRESSION, Index
from hardwon.store.lessons import LessonTable


class FixedLessons(LessonTable):
    def __init__(self, database: Database, index: Index) -> None:
        super().__init__(database, index)
        self._by_id = {lesson.id: lesson for lesson in self.every()}

    def for_a_step(self, ids: list[str]) -> list[Lesson]:
        return [self._by_id[id] for id in sorted(ids)]


class FixedIndex(Index):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._rows: dict[str, dict[str, list[tuple[str, str, str]]]] = defaultdict(dict)
        for lesson, kind, word, words in database.rows("SELECT lesson, kind, word, words FROM triggers ORDER BY rowid"):
            self._rows[kind].setdefault(word, []).append((lesson, kind, words))

    def expressions(self) -> list[str]:
        return [words for _, _, words in self._rows[EXPRESSION].get("", ())]

    def candidates(self, kinds: list[str], keys: set[str]) -> list[tuple[str, str, str]]:
        filed = (self._rows[kind] for kind in kinds)
        return [row for by_word in filed for word in by_word.keys() & {"", *keys} for row in by_word[word]]
