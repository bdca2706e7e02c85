"""Hands the questions, one at a time, to an agent that answers them itself."""

from hardwon.adoption import offers
from hardwon.adoption.work import Question, Work
from hardwon.core.errors import InvalidInputError, ModelError

_PAGE = 30_000  # characters. A host cuts a tool's longer result, or puts it in a file


def next_message(work: Work, answer: object, page: int) -> str:
    """Take the answer to the question that is open, and give the next one or, if there is none, what came of it all."""
    question = _open_question(work)
    if answer and question:
        try:
            work.take(question, answer)
        except ModelError as error:
            raise InvalidInputError(
                f"{error} Nothing was lost. Answer again, or call with no answer to see the task."
            ) from error
        question, page = _open_question(work), 1
    if not question:
        return _summary(work)
    pages = [question.prompt[start : start + _PAGE] for start in range(0, len(question.prompt), _PAGE)]
    page = min(max(page, 1), len(pages))
    if page < len(pages):
        return f"{pages[page - 1]}\n\n[The task goes on. Call `adopt` with page={page + 1}, and no answer.]"
    return f"{pages[-1]}\n\n[Call `adopt` with that JSON object as `answer`.]"


def _open_question(work: Work) -> Question | None:
    return next(iter(work.listing_questions() or work.repair_questions()), None)


def _summary(work: Work) -> str:
    listed = offers.offers(work)
    waiting = [offer for offer in listed if offer.is_open]
    if not waiting:
        return f"Done. Rules found: {len(listed)}. None of them awaits a decision."
    checks = sum(offer.sort == "check" for offer in waiting)
    broken = sum(bool(offer.breaches) for offer in waiting)
    return (
        f"Done. Rules found: {len(listed)}. Checks proposed: {checks}. Of those, with true hits in past sessions: "
        f"{broken}. Reminders proposed: {len(waiting) - checks}. Nothing is filed yet. To see the evidence and "
        "approve them, the user runs `hardwon adopt` in their own terminal."
    )
