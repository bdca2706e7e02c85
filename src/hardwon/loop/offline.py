"""What an agent is told while the store cannot be used at all: no lessons, but the gates that are known still hold."""

from hardwon.core.project import Project
from hardwon.core.settings import Settings
from hardwon.core.step import Advice, Step
from hardwon.loop import live
from hardwon.recall import wording
from hardwon.store.database import IN_MEMORY
from hardwon.store.gates import Gate
from hardwon.store.spool import Spool
from hardwon.store.workspace import Workspace

_ONLY_GATES = Settings(retrieval=False, guard="off", nudge=False, frozen=True)


def answer(
    project: Project, spool: Spool, run: live.LiveRun, steps: list[Step], event: str, failed: Workspace | None = None
) -> Advice:
    """The event is put aside for later. `failed` is the workspace whose store it is, if it could be opened."""
    known = spool.gates() or (failed and failed.gates.last_seen) or []  # another process may have seen later ones
    gates, run = list(map(Gate.from_json, known)), run._replace(advised=False, tools=None)
    answers = _enforced(project, gates, run, live.waiting_steps(spool, run.id), steps, failed) if gates else []
    if live.worth_keeping(steps, answers) and not spool.put(run.spooled(event, steps)):
        # With nowhere to note that a check has passed, a gate that waits for one could never be satisfied.
        outright = [gate for gate in gates if gate.kind == "deny"]
        answers = _enforced(project, outright, run, [], steps, None) if outright else []
    if run.can_file and any(_is_correction(step) for step in steps):
        answers.append(Advice(wording.wrap(wording.NUDGE)))
    return live.combined([advice for advice in answers if advice], []) or Advice()


def _enforced(
    project: Project,
    gates: list[Gate],
    run: live.LiveRun,
    earlier: list[Step],
    steps: list[Step],
    failed: Workspace | None,
) -> list[Advice | None]:
    scratch = Workspace(project, IN_MEMORY, settings=_ONLY_GATES)
    try:
        with scratch.database.transaction():
            for gate in gates:
                scratch.gates.turn_on(gate)
                if progress := failed and failed.gates.known_progress.get((run.id, gate.lesson)):
                    scratch.gates.set_progress(run.id, gate.lesson, progress)
            return live.handle(scratch, run, earlier + steps)[len(earlier) :]
    finally:
        scratch.database.close()


def _is_correction(step: Step) -> bool:
    from hardwon.text.corrections import is_correction

    return step.kind == "turn" and is_correction(step.text)
