"""The data that goes with a question. This is all of the project that is sent, and all of it is redacted."""

from collections import Counter
from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby
from typing import Any

from hardwon.adoption import judging
from hardwon.adoption.documents import Document, Place
from hardwon.adoption.ledger import Proposal
from hardwon.core import git
from hardwon.core.lesson import Lesson
from hardwon.recordings.backtest import Tested
from hardwon.recordings.hits import PastHit
from hardwon.sanitize.secrets import redact
from hardwon.sanitize.storable import redact_and_clip
from hardwon.text.words import counted

_CONTEXT = 60_000  # characters of instruction files that a question shows whole
_NEARBY = 40  # lines, of a file that is not shown whole
_FOLDERS = 60
_KNOWN_LESSONS = 80
_TERMS = ("when", "only", "unless", "breaks", "allows", "remind")


def of_project(root: str, linters: Mapping[str, str]) -> dict[str, Any]:
    files = [name.split("/") for name in git.output(root, "ls-files", "-z", timeout=10).split("\0") if name]
    folders = Counter("/".join(parts[:-1][:2]) for parts in files if parts[:-1])
    endings = Counter(parts[-1].rpartition(".")[2] for parts in files if "." in parts[-1])
    facts = {
        "folders": redact(" ".join(sorted(name for name, _ in folders.most_common(_FOLDERS)))),
        "file endings": " ".join(name for name, _ in endings.most_common(12)),
    }
    return {name: value for name, value in facts.items() if value} | {"linter configurations": linters or "none"}


def for_listing(part: list[Place], every: list[Document], adopted: list[Lesson], known: list[Lesson]) -> dict[str, Any]:
    """`adopted` are the lessons that the part may replace, and `known` the others that have a trigger."""
    asked = {document: list(places) for document, places in groupby(part, lambda place: place.document)}
    files = {document: None for document in every if document.kind == "instructions"}
    shown_whole = files if sum(len(each.text) for each in files) <= _CONTEXT else {}
    documents = [_document(each, asked.get(each, []), each in shown_whole) for each in {**shown_whole, **asked}]
    others = {
        "adopted earlier": [{"id": each.id, "rule": each.rule} | _terms_of(each) for each in adopted],
        "known lessons": [redact_and_clip(each.rule, 200) for each in known[-_KNOWN_LESSONS:]],
    }
    return {"files": documents} | {name: value for name, value in others.items() if value}


def of_policy(documents: list[Document]) -> dict[str, Any]:
    """Give the whole policy, if it fits, since a rule's exceptions may be anywhere in it."""
    text = "\n\n".join(each.text for each in documents)
    return {"policy": redact(text).split("\n")} if len(text) <= _CONTEXT else {}


def for_repair(
    proposal: Proposal, places: list[Place], tested: Tested, sample: list[PastHit], runs: int
) -> dict[str, Any]:
    first, hits, failures = places[0], tested.hits, tested.failures
    written = " ".join([first.passage.under, *(place.passage.text for place in places)])
    entry: dict[str, Any] = {
        "id": proposal.id,
        "rule": proposal.rule,
        "as written": redact_and_clip(written.strip(), 1_500),
    }
    if first.document.scope:
        entry["scope"] = first.document.scope
    entry["check"] = (proposal.refused or proposal.terms).model_dump(exclude_defaults=True, exclude={"reason"})
    if proposal.refusal:
        return entry | {"refused": proposal.refusal}
    if failures:
        entry["failed"] = [f"{counted(count, 'time')}: {reason}" for reason, count in failures.items()]
    entry["fired"] = f"{len(hits)} times, in {len({hit.run for hit in hits})} of {runs} sessions"
    if verdicts := judging.verdicts_on(proposal, hits):
        entry["of those, judged earlier"] = f"{sum(verdicts)} true, {verdicts.count(False)} false"
    return entry | {"hits": [judging.for_the_model(hit) for hit in sample]}


def _document(document: Document, asked: list[Place], is_whole: bool) -> dict[str, Any]:
    wanted = sorted({number for each in asked for number in range(each.passage.first, each.passage.last + 1)})
    lines = _redacted_lines(document.text)
    if not is_whole:
        margin = _NEARBY if document.kind == "instructions" else 0
        near = {number for each in wanted for number in range(each - margin, each + margin + 1)}
        lines = {number: line for number, line in lines.items() if number in near}
    fields = {"file": document.name, "scope": document.scope, "read": _ranges(wanted, lines), "lines": lines}
    return {name: value for name, value in fields.items() if value}


def _ranges(wanted: list[int], lines: Mapping[int, str]) -> str:
    """Write the lines as `3-9, 14-20`. A blank line, or a fence, does not end a range."""
    chosen = set(wanted)
    numbers = [number for number, line in lines.items() if number in chosen or not line.lstrip().startswith("```")]
    runs = (list(run) for is_wanted, run in groupby(numbers, chosen.__contains__) if is_wanted)
    return ", ".join(f"{run[0]}-{run[-1]}" for run in runs)


@lru_cache(maxsize=32)
def _redacted_lines(text: str) -> dict[int, str]:
    """Give the lines that are not blank, by their numbers in the file, though a secret may span several."""
    before, after = text.split("\n"), redact(text).split("\n")
    numbered = dict(enumerate(after, 1))
    if len(before) != len(after):
        numbered = {}
        for _, start, end, first, last in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            numbered |= zip(range(start + 1, end + 1), after[first:last], strict=False)
    return {number: line.encode(errors="replace").decode() for number, line in numbered.items() if line.strip()}


def _terms_of(lesson: Lesson) -> dict[str, Any]:
    return {name: value for name, value in lesson.to_json().items() if name in _TERMS and value}
