"""Lessons whose text fits a prompt, a command or an error well enough to be worth the agent's attention."""

from hardwon.matching.words import is_common, terms
from hardwon.store.index import Index

THRESHOLD = 0.3
_QUERY_LENGTH = 4_000
_SEARCH_TERMS = 12
_CANDIDATES = 20
_MAX_POSTINGS = 1_500  # rows that one search may have to rank


def fitting(index: Index, text: str) -> dict[str, tuple[float, list[str]]]:
    """For each lesson that fits, by id: its score, and the words of the text that it shares."""
    if len(text) > _QUERY_LENGTH:
        text = text[: _QUERY_LENGTH // 2] + "\n" + text[-_QUERY_LENGTH // 2 :]
    asked = terms(text)
    total, counts = index.counts(list(asked))
    weights = {term: _weight(term, counts.get(term, 0), total) for term in asked}
    searched = _worth_searching(sorted(counts, key=lambda term: -weights[term]), counts)
    found = {}
    for id, held in (index.search(searched, _CANDIDATES) if searched else {}).items():
        shared = sorted(asked.keys() & held, key=lambda term: (-weights[term], term))
        score = _score([weights[term] for term in shared], sum(weights.values()), sum(map(_prior, held)))
        if score >= THRESHOLD:
            found[id] = score, [asked[term] for term in shared]
    return found


def _worth_searching(ranked: list[str], counts: dict[str, int]) -> list[str]:
    searched, postings = [], 0
    for term in ranked[:_SEARCH_TERMS]:
        if postings + counts[term] <= _MAX_POSTINGS:
            searched.append(term)
            postings += counts[term]
    return searched


def _prior(term: str) -> float:
    return 0.35 if is_common(term) else 1.0


def _weight(term: str, count: int, total: int) -> float:
    return _prior(term)


def _score(shared: list[float], asked: float, held: float) -> float:
    return sum(shared) / (asked * held) ** 0.5
