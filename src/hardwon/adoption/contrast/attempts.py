"""The recorded runs that have a result, each with what it takes to find its like."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from hardwon.adoption.policy.customers import Vocabulary, subject_of
from hardwon.core.step import NO_CONTEXT
from hardwon.evidence.scores import PASS_MARK
from hardwon.store.giving_way import unhurried
from hardwon.store.workspace import Workspace
from hardwon.text.speakers import own_words
from hardwon.text.words import fingerprint, terms, words
from hardwon.transcripts import RecordedRun
from hardwon.transcripts.reading import Reading

MAX_DESCRIBED = 2_000  # runs, of the newest files. The rest are only tested on
_OPENING_TURNS = 3  # the first is often a greeting
_TURN_LENGTH = 4_000


class Attempt(NamedTuple):
    run: str
    """Its key."""
    task: str
    """A checksum that attempts at one task share, in any log."""
    failed: bool
    has_task_id: bool = False
    request: frozenset[str] = frozenset()
    """The terms of the person's opening turns."""
    tools: frozenset[str] = frozenset()


class Blind(Reading):
    """Some runs, without what a log may have learned only afterwards: their `context` can hold the result itself."""

    def __init__(self, reading: Reading, keys: Container[str]) -> None:
        super().__init__(reading.files, None)
        self._reading = reading
        self._keys = keys

    def __iter__(self) -> Iterator[RecordedRun]:
        # Two files may give their runs the same ids, and a hit has to name one run.
        wanted = (run for run in unhurried(self._reading) if run.key in self._keys)
        return (run._replace(id=run.key, context=NO_CONTEXT) for run in wanted)


class Kept(Reading):
    """Runs that are read once, and then as often as needed from memory."""

    def __init__(self, reading: Reading) -> None:
        super().__init__([], None)
        self._runs = [run._replace(steps=list(run.steps)) for run in reading]

    def __iter__(self) -> Iterator[RecordedRun]:
        return iter(self._runs)


def survey(workspace: Workspace, reading: Reading) -> tuple[list[Attempt], Vocabulary]:
    found: dict[str, Attempt] = {}
    vocabulary = Vocabulary()
    for run in unhurried(reading):
        if run.success is None or run.key in found:
            continue
        with workspace.database.session():
            if workspace.forgotten.has(run.key):
                continue
        steps = list(run.steps)
        turns = [own_words(step.text[:_TURN_LENGTH]) for step in steps if step.kind == "turn"][:_OPENING_TURNS]
        calls = [step for step in steps if step.kind == "action"]
        subject = subject_of(steps)
        task = run.task or subject or " ".join(words(" ".join(turns))) or run.key
        attempt = Attempt(run.key, f"{fingerprint(task):08x}", run.success < PASS_MARK, bool(run.task))
        if len(found) < MAX_DESCRIBED:
            vocabulary.take_in(subject or task, steps)
            request = frozenset(terms(" ".join(turns)))
            attempt = attempt._replace(request=request, tools=frozenset(call.tool for call in calls))
        found[run.key] = attempt
    return list(found.values()), vocabulary
