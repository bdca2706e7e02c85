"""One `learn`'s comparison, from choosing the pairs to filing what came of them, or the reason why there was none."""

from hardwon.adoption import asking
from hardwon.adoption.contrast import filing, pairs
from hardwon.adoption.contrast.attempts import Attempt, Blind
from hardwon.adoption.contrast.comparison import Comparison
from hardwon.adoption.policy.customers import Vocabulary
from hardwon.core.errors import InvalidInputError
from hardwon.recordings.learn import Compared
from hardwon.store.workspace import Workspace
from hardwon.transcripts.reading import Reading

_NO_MODEL = "That takes a model. Put `claude`, `gemini` or `codex` on PATH and sign in to it, or set HARDWON_MODEL."
_NOT_AGREED = "That sends conversations to a model, which a person has to agree to, as with `--yes`."


def compare(
    workspace: Workspace,
    reading: Reading,
    attempts: list[Attempt],
    vocabulary: Vocabulary,
    model: object,
    consent: asking.Consent | None,
    report: asking.Report | None,
) -> Compared:
    """Each answer is kept as it comes, and nothing is filed until all have. The store is not held meanwhile."""
    if not (chosen := pairs.choose(attempts)):
        return Compared(why_not=_why_no_pairs(attempts))
    try:
        with workspace.database.session():
            work = Comparison(workspace, chosen, Blind(reading, {each.run for each in attempts}), vocabulary)
        plan = work.plan(model)
    except InvalidInputError as error:
        return Compared(why_not=str(error))
    due = {place.key for place in work.unread()} | {each.places[0] for each in work.proposals() if not each.decision}
    if not due:
        return Compared(why_not="The pairs in these logs have been compared before.")
    if plan and not (model and (not consent or consent(plan))):
        return Compared(why_not=_NOT_AGREED if model else _NO_MODEL)
    asked = asking.ask_all(work, model, report) if plan else asking.Asked()
    if asked.failures:
        return Compared(model_calls=asked.calls, why_not=" ".join([*asked.failures, "Run this again to go on."]))
    proposed = [each for each in work.proposals() if not each.decision]
    refused = sum(not work.lesson_of(each).is_check for each in proposed)
    with workspace.database.transaction():
        filed = filing.keep(work)
    work.save()
    return Compared(len(due), len(proposed), refused, tuple(filed), asked.calls)


def _why_no_pairs(attempts: list[Attempt]) -> str:
    if not attempts:
        return "That takes runs with a result, in files that can be read again, which a pipe cannot."
    if len({each.failed for each in attempts}) == 1:
        return f"Every run with a result {'failed' if attempts[0].failed else 'succeeded'}."
    return "No failed run has a successful one at the same task, or with a like request and like tools."
