"""What an agent is told while its events cannot be recorded, and are put aside for later."""

from hardwon.core.gate import Gate
from hardwon.core.lesson import expressions
from hardwon.core.project import Project
from hardwon.core.settings import Settings, known_programs
from hardwon.core.step import Advice, Step
from hardwon.gates.kinds import kind_of
from hardwon.loop.backlog import put_aside, waiting_steps, was_paused
from hardwon.loop.events import LiveRun, handle
from hardwon.recall import wording
from hardwon.recall.delivery import combined
from hardwon.store.database import IN_MEMORY
from hardwon.store.gate_format import read_gate
from hardwon.store.spool import Spool
from hardwon.store.workspace import Workspace

_ONLY_GATES = Settings(retrieval=False, guard="off", nudge=False, frozen=True)


def answer_by_reading(workspace: Workspace, run: LiveRun, steps: list[Step], event: str) -> list[Advice | None]:
    """The advice for each step, from a store that can only be read."""
    # What this run has put aside is replayed in memory, so that a pause is still only once.
    earlier = waiting_steps(workspace.spool, run.id)
    with workspace.database.discarding_writes():
        answers = handle(workspace, run, earlier + steps)[len(earlier) :]
    is_repeated = any(advice and advice.paused for advice in answers) and was_paused(workspace.spool, run.id, steps)
    kept = _with_fields(steps, workspace.index.expressions(), workspace.gates.in_force())
    is_noted = put_aside(workspace.spool, run, event, kept, answers)
    if not is_noted and any(advice and advice.denied for advice in answers):
        return _outright(workspace.project, workspace.gates.in_force(), run, steps)
    if not is_noted or is_repeated:  # with nowhere to note a pause, it would be made again at every try
        return [advice._replace(paused=False) if advice else None for advice in answers]
    return answers


def answer(
    project: Project, spool: Spool, run: LiveRun, steps: list[Step], event: str, failed: Workspace | None = None
) -> Advice:
    """Answer with no store at all: there are no lessons, but the gates that are known still hold.

    `failed` is the workspace whose store it is, if it could be opened.
    """
    known = spool.gates()  # first, since another process may have seen later ones
    if not known and failed:
        known = failed.gates.last_seen or []
    for_all = failed.gates.for_all_last_seen() if failed else []
    gates = [read_gate(gate) for gate in for_all + known]
    can_file = run.can_file and bool(run.host or (run.tools and run.tools.schemas))
    run = run._replace(advised=False, tools=None)
    answers = _enforced(project, gates, run, waiting_steps(spool, run.id), steps, failed) if gates else []
    kept = _with_fields(steps, failed.index.expressions_last_seen if failed else [], gates)
    if not put_aside(spool, run, event, kept, answers):
        answers = _outright(project, gates, run, steps)
    if can_file and any(_is_correction(step) for step in steps):
        answers.append(Advice(wording.wrap(wording.NUDGE)))
    return combined(answers, []) or Advice()


def _with_fields(steps: list[Step], of_lessons: list[str], gates: list[Gate]) -> list[Step]:
    """Pick what expressions read of each result, before the spool cuts it short."""
    if not (wanted := (*of_lessons, *expressions(*gates))):
        return steps
    from hardwon.checks.kept import kept_fields

    return [step._replace(fields=kept_fields(step, wanted)) if step.kind == "result" else step for step in steps]


def _outright(project: Project, gates: list[Gate], run: LiveRun, steps: list[Step]) -> list[Advice | None]:
    """The answers when nothing can be noted. A gate that waits for something, or a held stop, would then never end."""

    def waits(gate: Gate) -> bool:
        if gate.kind == "ask":  # a person can always end that
            return False
        return kind_of(gate).keeps_progress or any(each.kind in ("ran", "read") for each in gate.unless)

    gates = [gate for gate in gates if not waits(gate)]
    actions = [step for step in steps if step.kind == "action"]
    return _enforced(project, gates, run, [], actions, None) if gates and actions else []


def _enforced(
    project: Project,
    gates: list[Gate],
    run: LiveRun,
    earlier: list[Step],
    steps: list[Step],
    failed: Workspace | None,
) -> list[Advice | None]:
    """The gates' answer to each step, from a store in memory that has only them and has seen the earlier steps."""
    scratch = Workspace(project, IN_MEMORY, settings=_ONLY_GATES._replace(programs=known_programs.rows))
    scratch.is_stand_in = True
    try:
        with scratch.database.transaction():
            for gate in gates:
                scratch.gates.turn_on(gate)
                progress = failed.gates.known_progress.get((run.id, gate.lesson)) if failed else None
                if progress:
                    scratch.gates.set_progress(run.id, gate.lesson, progress)
            return handle(scratch, run, earlier + steps)[len(earlier) :]
    finally:
        scratch.database.close()


def _is_correction(step: Step) -> bool:
    from hardwon.text.corrections import is_correction

    return step.kind == "turn" and is_correction(step.text)
