"""The kinds of question that the loop has for a model: for each, its prompt, its answer's shape and its handler."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel

from hardwon.capture import rewording
from hardwon.guard.guard import Guard, Repair
from hardwon.model import prompts
from hardwon.model.answers import Verdict, Verification, Wording
from hardwon.store.questions import Question
from hardwon.store.workspace import Workspace


class Answered(NamedTuple):
    """What a handler is given."""

    workspace: Workspace
    guard: Guard
    question: Question
    answer: Any
    """In the kind's shape, or None if the model failed."""


class QuestionKind(NamedTuple):
    prompt: str
    shape: type[BaseModel]
    handler: Callable[[Answered], Repair | None]


def _on_verdict(answered: Answered, at_stop: bool = False) -> Repair | None:
    verdict = answered.answer
    if not verdict or verdict.label == "none":
        return None
    return answered.guard.on_verdict(verdict.label, verdict.evidence, at_stop)


def _on_verdict_at_stop(answered: Answered) -> Repair | None:
    return _on_verdict(answered, at_stop=True)


def _on_verification(answered: Answered) -> None:
    answered.guard.settle(recovered=bool(answered.answer and answered.answer.recovered))


def _on_wording(answered: Answered) -> None:
    if answered.answer:
        rewording.apply(answered.workspace, answered.question.lesson, answered.answer.rule)


# The names are stored, in `model_calls`.
KINDS = {
    "diagnose": QuestionKind(prompts.DIAGNOSE, Verdict, _on_verdict),
    "diagnose a stop": QuestionKind(prompts.DIAGNOSE, Verdict, _on_verdict_at_stop),
    "verify": QuestionKind(prompts.VERIFY, Verification, _on_verification),
    "word a recovery": QuestionKind(prompts.WORD_A_RECOVERY, Wording, _on_wording),
    "word a correction": QuestionKind(prompts.WORD_A_CORRECTION, Wording, _on_wording),
}
