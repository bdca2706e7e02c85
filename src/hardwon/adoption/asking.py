"""Chooses the model, says what it would be sent, and puts the questions to it."""

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from typing import NamedTuple

from hardwon.adoption import documents
from hardwon.adoption.judging import MOST_HITS
from hardwon.adoption.work import MAX_PARTS, ROUNDS, Question, Work
from hardwon.core.errors import ModelError
from hardwon.core.settings import Settings
from hardwon.hosts import headless
from hardwon.model import client
from hardwon.text.words import counted

_AT_ONCE = 4
_MAX_TOKENS = 24_000
_NAMES_LISTED = 12
_EXCERPT = "your prompt, the command, lines or reply, and the calls before"
_CONVERSATION = "the conversation and the tools' results, with your customers' data"
_LISTS: dict[documents.Kind, str] = {
    "lessons": "lessons with no trigger",
    "corrections": "past corrections, each with the turn before it",
    "lint errors": "recurring lint errors, each with a few of the edits behind it",
}


class Plan(NamedTuple):
    """What a person is told before any call."""

    model: str
    sent: list[str]
    calls: int
    """About how many it takes."""
    most_calls: int
    caveat: str


class Asked(NamedTuple):
    calls: int = 0
    failures: tuple[str, ...] = ()


Consent = Callable[[Plan], bool]
Report = Callable[[str, int, int], None]  # a stage, how many of its calls are done, and how many it has


def choose(given: object, configured: object, settings: Settings) -> object:
    """Pick the model that is given, or else the configured one, or else a host. None if there is none."""
    model = given or configured or settings.model
    if isinstance(model, str) and headless.is_host(model):
        return headless.named(model)
    if isinstance(model, str) and model:
        client.require_provider()
    return model or next(iter(headless.installed()), None)


def plan(work: Work, model: object) -> Plan | None:
    """None if there is nothing to ask."""
    listing = min(MAX_PARTS, len(documents.in_parts(work.unread())))
    if not (first := listing or len(work.repair_questions())):
        return None
    has_runs = bool(work.recordings().files)
    most = listing + ROUNDS * work.questions_in_a_round()
    repairs = work.questions_in_a_round() if work.toolset and listing else first
    about = min(most, 1 + first + (repairs if has_runs else 0))
    return plan_for(model, _what_is_sent(work, has_runs), about, most)


def plan_for(model: object, sent: list[str], calls: int, most_calls: int) -> Plan:
    if isinstance(model, headless.HostModel):
        return Plan(model.title, sent, calls, most_calls, model.caveat)
    return Plan(model if isinstance(model, str) else "your model", sent, calls, most_calls, "")


def _what_is_sent(work: Work, has_runs: bool) -> list[str]:
    files = [document.name for document in work.corpus.documents if document.kind == "instructions"]
    kinds = Counter(place.document.kind for place in work.corpus.places)
    sent = [_some(files)] if files else []
    sent += [f"{text} ({kinds[kind]})" for kind, text in _LISTS.items() if kinds[kind]]
    if work.toolset:
        sent.append(f"the definitions of {counted(len(work.toolset.names), 'tool')}, and your lessons' rules")
        from_logs = f"from the logs, the forms of the tools' results, and up to {MOST_HITS} of each check's hits"
        return sent + ([f"{from_logs} in a round: {_CONVERSATION}"] if has_runs else [])
    sent.append("the names of the project's folders, and its lessons' rules")
    if work.linters:
        sent.append(f"the linters' settings in {_some(list(work.linters))}")
    if has_runs:
        sent.append(f"from past sessions, up to {MOST_HITS} of each check's hits in a round: {_EXCERPT}")
    return sent


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    return ", ".join(names[:_NAMES_LISTED]) + more


def ask_all(work: Work, model: object, report: Report | None = None) -> Asked:
    """Ask until nothing is left, or a call fails. Each answer is kept as it comes."""
    report = report or (lambda *_: None)
    asked = _ask_each(work, model, work.listing_questions(), work.stages[0], report)
    if asked.calls and not asked.failures and _has_found_nothing(work):
        work.forget_reading()
        work.save()
        return asked._replace(failures=("The model found no rule at all. That may have been a refusal.",))
    for _ in range(ROUNDS):
        if asked.failures:
            break
        report(work.stages[1], 0, 0)
        if not (questions := work.repair_questions()):
            break
        repaired = _ask_each(work, model, questions, work.stages[2], report)
        asked = Asked(asked.calls + repaired.calls, repaired.failures)
    return asked


def _has_found_nothing(work: Work) -> bool:
    has_files = any(document.kind == "instructions" for document in work.corpus.documents)
    return has_files and not (work.proposals() or work.corpus.adopted or work.unread())


def _ask_each(work: Work, model: object, questions: list[Question], stage: str, report: Report) -> Asked:
    failures = []
    report(stage, 0, len(questions))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        waiting = {pool.submit(_ask, model, each, work.workspace.settings): each for each in questions}
        try:
            for done, future in enumerate(as_completed(waiting), 1):
                try:
                    if not future.cancelled():
                        work.take(waiting[future], future.result())
                except ModelError as error:
                    failures.append(str(error))
                    if len(failures) == done > 1:  # as when nobody is signed in
                        _cancel(waiting)
                report(stage, done, len(questions))
        except BaseException:
            _cancel(waiting)
            if isinstance(model, headless.HostModel):
                model.stop()
            raise
    return Asked(sum(not future.cancelled() for future in waiting), tuple(dict.fromkeys(failures)))


def _cancel(futures: Iterable[Future[object]]) -> None:
    for future in futures:
        future.cancel()


def _ask(model: object, question: Question, settings: Settings) -> object:
    if isinstance(model, headless.HostModel):
        return model.answer(question.prompt, question.shape.model_json_schema(), settings.adopt_timeout)
    patient = settings._replace(model_timeout=settings.adopt_timeout)
    return client.require_answer(model, patient, question.prompt, question.shape, _MAX_TOKENS)
