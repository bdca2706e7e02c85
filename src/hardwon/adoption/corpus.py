"""The passages as they are today, and which of them the model has yet to read."""

from collections.abc import Iterable
from functools import cached_property

from hardwon.adoption.documents import Place
from hardwon.adoption.ledger import Ledger, Proposal, Remark
from hardwon.core.lesson import Lesson
from hardwon.instructions.source import Source


class Corpus:
    """All that there is to read, and the lessons that were adopted from it before."""

    def __init__(self, places: Iterable[Place], adopted: list[Lesson]) -> None:
        self.places = list(places)
        self.documents = list({place.document.name: place.document for place in self.places}.values())
        self._adopted = adopted
        self._positions: dict[str, list[int]] = {}
        for position, place in enumerate(self.places):
            self._positions.setdefault(place.key, []).append(position)

    @property
    def distinct(self) -> list[Place]:
        """Of the same words in two files, the first."""
        return [self.places[positions[0]] for positions in self._positions.values()]

    def position_of(self, proposal: Proposal) -> int | None:
        """Find where its passages still follow each other as the model read them."""
        size = len(proposal.places)
        for start in self._positions.get(proposal.places[0], ()):
            if [place.key for place in self.places[start : start + size]] == proposal.places:
                return start
        return None

    def places_of(self, proposal: Proposal) -> list[Place]:
        start = self.position_of(proposal)
        return [] if start is None else self.places[start : start + len(proposal.places)]

    def places_in(self, remark: Remark) -> list[Place]:
        """Empty if one of them is gone."""
        is_current = all(key in self._positions for key in remark.places)
        return [self.places[self._positions[key][0]] for key in remark.places] if is_current else []

    def at(self, name: str, first: int, last: int) -> list[Place]:
        """Find the passages on these lines of the file that the model has named."""
        name = name.strip().removeprefix("./")
        in_file = (place for place in self.places if place.document.name == name)
        return [place for place in in_file if place.passage.first <= last and first <= place.passage.last]

    def unread(self, ledger: Ledger) -> list[Place]:
        """List the passages that are new, and what is left of a rule of which one passage has changed."""
        current, lapsed = set[str](), set[str]()
        for each in ledger.proposals:
            (lapsed if self.position_of(each) is None else current).update(each.places)
        done = (ledger.read - (lapsed - current)) | {place.key for _, places in self.adopted for place in places}
        return [place for place in self.distinct if place.key not in done]

    @cached_property
    def adopted(self) -> list[tuple[Lesson, list[Place]]]:
        """Each lesson with the passages that state its rule, or with none if those have changed."""
        return [(lesson, self._intact(source)) for lesson in self._adopted if (source := Source.parse(lesson.source))]

    def replaceable(self, part: list[Place]) -> list[Lesson]:
        """List the lessons whose rule has changed, and may now be in these passages. Its file may have moved."""
        elsewhere = {each.name for each in self.documents} - {place.document.name for place in part}
        changed = [lesson for lesson, places in self.adopted if not places and lesson.status == "active"]
        return [lesson for lesson in changed if lesson.source_file not in elsewhere]

    def _intact(self, source: Source) -> list[Place]:
        for document in sorted(self.documents, key=lambda each: each.name != source.file):
            if document.kind == "instructions" and (passages := source.intact_in(document.text, document.scope)):
                return [place for place in self.places if place.document is document and place.passage in passages]
        return []
