"""Lessons whose text fits a prompt, a command or an error well enough to be worth the agent's attention.

The score is a cosine over weighted terms. The weights are not inverse frequencies, which have no level that means
"no match": in a store of five lessons every word is rare.
"""

from math import log, sqrt

from hardwon.matching.words import is_common, is_unspaced, terms
from hardwon.store.index import Index

THRESHOLD = 0.1  # set with benchmarks/recall.py
_TUNED_SIZE = 70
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
    # A term that many lessons hold cannot single one out.
    weights = {term: _prior(term) / (1 + 0.3 * log(1 + (count - 1) / 10)) for term, count in counts.items()}
    searched = _worth_searching(sorted(weights, key=lambda term: (-weights[term], term)), counts)
    if not searched:
        return {}
    # The more lessons there are, the closer the closest comes by chance.
    threshold = THRESHOLD * (1 + 0.15 * log(max(1, total / _TUNED_SIZE)))
    asked_weight, found = sum(map(_prior, asked)), {}
    for id, held in index.search({term: weights[term] for term in searched}, _CANDIDATES).items():
        shared = sorted(weights.keys() & held, key=lambda term: (-weights[term], term))
        if not shared:
            continue
        # One shared word is a topic and two are a coincidence of topics, so the best counts half.
        evidence = sum(weights[term] for term in shared) - weights[shared[0]] / 2
        score = evidence / sqrt((asked_weight + 1) * (sum(map(_prior, held)) + 2))
        looked_up = len(shared) == len(asked) and sum(weights[term] for term in shared) >= 0.6
        if score >= threshold or looked_up:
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
    """Pairs of characters overlap, so each says less than a word."""
    return 0.35 if is_common(term) else 0.6 if is_unspaced(term[0]) else 1.0
