"""What one finished call teaches. Most calls pass, and load only the part that notes it."""

from hardwon.capture import successes
from hardwon.core import paths
from hardwon.core.step import Step
from hardwon.loop.advisor import Advisor
from hardwon.state.call import CallRecord
from hardwon.store.workspace import Workspace


def root_of(workspace: Workspace, step: Step, so_far: str, is_live: bool) -> str:
    """Give the project's root. A recording's is the folder that it began in, or a later one above that."""
    if is_live:
        return paths.with_slashes(workspace.project.root)
    folder = paths.with_slashes(step.folder)
    return folder if not so_far or paths.below(so_far, folder) else so_far


def from_call(advisor: Advisor, step: Step, record: CallRecord, root: str, is_live: bool) -> None:
    workspace, state = advisor.workspace, advisor.state
    folder = paths.with_slashes(state.folder_of(step, advisor.folder) if is_live else step.folder)
    if (inside := paths.below(folder, root)) not in (None, "."):
        record = state.records[-1] = record._replace(folder=inside or "")
    mistakes = []
    if record.failed or state.mining.unresolved:
        from hardwon.capture import mining

        mistakes = mining.observe(workspace, state, step.text, root, advisor.keeps_traps, advisor.witness)
    if advisor.keeps_traps:
        successes.note_edits(state, record)
        if record.command and not (record.failed and any(each in state.mining.unresolved for each in mistakes)):
            successes.note_commands(workspace, state, record)
    if is_live:  # recordings are judged at their end, when all the evidence is in
        for mistake in mistakes:
            _admit(advisor, mistake, record.failed)


def from_stop(advisor: Advisor, has_failed: bool, is_live: bool) -> None:
    """Withdraw what a run that failed has taught. A recording may have been read before, with another result."""
    mining = advisor.state.mining
    if has_failed or mining.is_withdrawn or not is_live:
        from hardwon.capture import withdrawal

        withdrawal.note_result(advisor.workspace, advisor.state.run, has_failed)
    mining.is_withdrawn = has_failed


def _admit(advisor: Advisor, mistake: str, has_recurred: bool) -> None:
    from hardwon.capture import mining, withdrawal

    workspace, state = advisor.workspace, advisor.state
    if not workspace.mistakes.has_recurred(mistake):
        return
    if not has_recurred:  # a recovery may be new support for a lesson that was withdrawn
        withdrawal.reconcile(workspace, mistake)
    lessons = mining.admit(workspace, mistake)
    if advisor.keeps_traps:
        from hardwon.capture import traps

        if has_recurred and advisor.settings.holdout and (trap := workspace.traps.get(mistake)):
            workspace.evidence.close_traps_trial(trap.lesson, state.run, was_avoided=False)
        state.mining.watched.pop(mistake, None)
        lessons += traps.admit(workspace, mistake, has_recurred)
    for lesson in lessons:
        from hardwon.curate.remedies import remedy

        mining.announce(workspace, state.run, lesson, remedy(workspace, lesson))
