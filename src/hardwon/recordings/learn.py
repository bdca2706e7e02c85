"""Runs the loop over recorded runs, and reports what they have in common."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, NamedTuple

from hardwon import transcripts
from hardwon.capture import inbox, mining, rewording, traps, withdrawal
from hardwon.capture.mined_checks import withdraw_if_refuted
from hardwon.core.lesson import Lesson
from hardwon.core.step import Step
from hardwon.curate.remedies import remedy
from hardwon.evidence.account import KINDS, Account
from hardwon.loop.consulting import consult
from hardwon.loop.loop import Loop
from hardwon.matching.mistakes import RULE, title
from hardwon.recordings import backstory, batches, whereabouts
from hardwon.recordings.register import Register
from hardwon.state.run_state import RunState
from hardwon.store.giving_way import in_turns, unhurried
from hardwon.store.questions import LEARNING
from hardwon.store.workspace import Workspace
from hardwon.transcripts.reading import Reading
from hardwon.transcripts.shared_past import SharedPast

_MAX_MISTAKES = 50
_MOST_QUIET = 20  # files need not be in order of time, so a trap is never rested for coming early in them


class Cost(NamedTuple):
    """What a mistake cost in the runs of one kind, and in how many of those each lesson's fix worked."""

    kind: str
    runs: int
    steps: int
    worked: dict[str, int]


class RepeatedMistake(NamedTuple):
    error: str
    runs: int
    """All that it is evidence from. `costs` has the live and the recorded ones apart."""
    steps: int
    """The calls that failed with it, and those spent between its first failure and a verified recovery."""
    fixes: list[tuple[Lesson, int]]
    """Each lesson, and in how many runs its fix worked."""
    trap: Lesson | None = None
    """The lesson that is told before it happens, if it has one."""
    told: str = ""
    """When that is: `at the start of each run`, for one."""
    remedy: str = ""
    """How a person could remove its cause."""
    is_a_rule: bool = False
    """Whether it is a linter's or a compiler's rule that the agent's code breaks."""
    costs: tuple[Cost, ...] = ()


class Compared(NamedTuple):
    """What came of comparing failed with successful attempts, this time."""

    pairs: int = 0
    proposed: int = 0
    refused: int = 0
    """Those that got an example or one of the two attempts wrong, even after repair."""
    filed: tuple[str, ...] = ()
    """The ids of the rest, less those that repeat a known lesson."""
    model_calls: int = 0
    why_not: str = ""
    """Why nothing was compared."""


class Learned(NamedTuple):
    runs: int
    steps: int
    lessons: list[Lesson]
    """New this time."""
    candidates: list[Lesson]
    """Past corrections, new this time."""
    mistakes: list[RepeatedMistake]
    """In everything that the store has seen, the most repeated first."""
    problems: list[str]
    checks: tuple[Lesson, ...] = ()
    """The candidates that a model has just written for corrections and lint errors, each with its evidence as `why`."""
    model_failures: tuple[str, ...] = ()
    hypotheses: tuple[Lesson, ...] = ()
    """With `labels`, all that nobody has rejected, each with its standing as `hypothesis`."""
    compared: Compared | None = None
    """None without `labels`."""

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "lessons": [lesson.to_json() for lesson in self.lessons],
            "candidates": [lesson.to_json() for lesson in self.candidates],
            "checks": [lesson.to_json() for lesson in self.checks],
            "hypotheses": [lesson.to_json() for lesson in self.hypotheses],
            "compared": self.compared and self.compared._asdict(),
            "mistakes": [
                mistake._asdict()
                | {"fixes": [lesson.to_json() | {"worked": runs} for lesson, runs in mistake.fixes]}
                | {"trap": mistake.trap and mistake.trap.to_json(), "costs": [*map(Cost._asdict, mistake.costs)]}
                for mistake in self.mistakes
            ],
        }


def learn(
    workspace: Workspace,
    paths: list[Path],
    progress: Callable[[int, int], None] | None,
    executor: Executor | None = None,
    words_corrections: bool = True,
    labels: str = "",
) -> Learned:
    """Mine the runs at `paths` or, with none, the project's own transcripts, and file what they teach.

    Everything is stored under its run and step, so reading a run again adds nothing.
    A configured model words the new fixes and, with `words_corrections`, the new corrections.
    `labels` names the field that holds each run's result.
    """
    root = None if paths else Path(workspace.project.root)
    files = transcripts.project_transcripts(root) if root else transcripts.find_files(paths)
    reading = Reading(files, progress, root, labels)
    if paths:
        whereabouts.note_learned(workspace, paths)
    known = {lesson.id for lesson in workspace.lessons.unreviewed("candidate")}
    past = SharedPast()
    kept = (run for run in reading if not workspace.forgotten.has(run.key))
    register = Register(workspace)
    wanted = (
        run._replace(steps=register.watch(run.key, past.own_steps(run.key, _in_its_own_folder(run.steps))))
        for run in kept
    )
    mined = batches.mine_in_workers(workspace, wanted, executor) if executor else batches.mine(workspace, wanted)
    runs = steps = 0
    previous = ""
    position: dict[str, int] = {}
    for key, calls in mined:
        steps += calls
        if key != previous:  # a subagent's file follows its parent's, under the same key
            runs += 1
        previous = key
        position[key] = runs
        if len(position) > _MOST_QUIET:
            del position[next(iter(position))]
    register.store()
    repeated = [mistake for mistake, _, _ in workspace.mistakes.repeated()]
    admitted = in_turns(workspace.database, repeated, lambda mistake: _admit(workspace, mistake, runs, position))
    new = [id for ids in admitted for id in ids]
    if workspace.model:
        offered = [lesson for lesson in inbox.candidates(workspace) if words_corrections and lesson.id not in known]
        fixes = [each for each in workspace.lessons.by_ids(new) if mining.is_a_fix(each)]
        _reword_with_model(workspace, fixes + offered, backstory.turns_before(workspace, reading.afresh(), offered))
    candidates = [lesson for lesson in workspace.lessons.unreviewed("candidate") if lesson.id not in known]
    mistakes = _repeated_mistakes(workspace)
    return Learned(runs, steps, workspace.lessons.by_ids(new), candidates, mistakes, reading.problems)


def _in_its_own_folder(steps: Iterable[Step]) -> Iterator[Step]:
    """A folder that one call chose is neither the project's root, nor where an earlier `cd` had left the shell."""
    own = ""
    for step in steps:
        if step.kind == "start":
            own = step.folder
        yield step._replace(folder=own) if own and step.folder not in ("", own) else step


def _admit(workspace: Workspace, mistake: str, runs: int, position: dict[str, int]) -> list[str]:
    """File what a mistake has earned, and return the new lessons' ids. `position` numbers the last of the runs read."""
    withdrawal.reconcile(workspace, mistake)
    new = [lesson.id for lesson in mining.admit(workspace, mistake)]
    if workspace.settings.traps != "off":
        last = max((position.get(failure.run, 0) for failure in workspace.mistakes.latest(mistake)), default=0)
        new += _admit_trap(workspace, mistake, quiet=min(runs - last, _MOST_QUIET))
    return new


def _admit_trap(workspace: Workspace, mistake: str, quiet: int) -> list[str]:
    """Returns the id of its lesson, if that is new. `quiet` is how many runs were read after its last."""
    before = workspace.traps.get(mistake)
    new = traps.admit(workspace, mistake, has_recurred=False)
    if trap := workspace.traps.get(mistake):
        if not before or trap.cost != before.cost:
            trap.quiet = quiet
            workspace.traps.put(trap)
        withdraw_if_refuted(workspace, "", trap)
    return [lesson.id for lesson in new]


def _reword_with_model(workspace: Workspace, lessons: list[Lesson], stories: dict[str, str]) -> None:
    in_turns(
        workspace.database, lessons, lambda each: rewording.request(workspace, LEARNING, each, stories.get(each.id, ""))
    )
    loop = Loop(workspace, RunState(LEARNING), purpose="learn")
    consult(workspace, LEARNING, lambda queued, answer: loop.resume(queued.question, answer))


def _repeated_mistakes(workspace: Workspace) -> list[RepeatedMistake]:
    table = workspace.mistakes
    account, spent = Account(workspace), defaultdict(list)
    for mistake, live, runs, steps in account.tables.errors():
        spent[mistake].append((KINDS[live], runs, int(steps)))
    found: list[RepeatedMistake] = []
    for mistake, runs, steps in (row for row in unhurried(table.repeated()) if row[0] in spent):
        worked = table.fixes(mistake, limit=runs * 10)
        filed = table.lessons(mistake)
        lessons = [(workspace.lessons.require(filed[fix]), worked[fix]) for fix in worked if fix in filed]
        fixes = [(lesson, count) for lesson, count in lessons if lesson.status == "active"]
        name = title(mistake, table.errors(mistake)[0])
        costs = tuple(
            Cost(kind, its_runs, its_steps, {lesson.id: account.fixed_in(lesson.id)[kind] for lesson, _ in fixes})
            for kind, its_runs, its_steps in sorted(spent[mistake])
        )
        repeated = RepeatedMistake(name, runs, steps, fixes, is_a_rule=mistake.startswith(RULE), costs=costs)
        trap = workspace.traps.get(mistake)
        if trap and (lesson := workspace.lessons.require(trap.lesson)).status == "active":
            told = f"at the first edit of a {trap.place} file" if trap.place else "at the start of a run"
            told += ", and the call is paused" if lesson.breaks else ""
            repeated = repeated._replace(trap=lesson, told=told, remedy=remedy(workspace, lesson))
        if fixes or repeated.trap or len(found) < _MAX_MISTAKES:
            found.append(repeated)
    return found
