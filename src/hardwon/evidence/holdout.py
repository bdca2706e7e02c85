"""Withholds a lesson from some runs, at random, so that its effect can be told from the difficulty of its tasks."""

from hardwon.core.lesson import Lesson
from hardwon.store.workspace import Workspace

_ENOUGH_TRIALS = 400
_SETTLED_SHARE = 0.1  # withheld once there is a verdict or no hope of one, in case things change
_TRIALS_FOR_A_RATE = 10


def covers(workspace: Workspace, lesson: Lesson) -> bool:
    """Whether the lesson may be withheld."""
    settings = workspace.settings
    return (
        settings.holdout > 0
        and not lesson.gate
        and lesson.tier == "advice"
        and (not lesson.reviewed or settings.holdout_reviewed)
    )


def assign(workspace: Workspace, lesson: Lesson, run: str) -> tuple[bool, float]:
    """Whether it is withheld from this run, and its chance of being shown. The same answer every time it is asked."""
    if not covers(workspace, lesson):
        return False, 1
    for trial in workspace.evidence.trials(run):
        if (trial.lesson, trial.edition) == (lesson.id, lesson.edition):
            return bool(trial.withheld), trial.propensity
    from hashlib import sha256

    from hardwon.evidence import effect

    tallies = workspace.evidence.tallies(lesson.id, lesson.edition)
    scored = sum(tally.trials for tally in effect.known(tallies))
    settled = scored >= _ENOUGH_TRIALS or effect.verdict(tallies) == "helps"
    share = min(workspace.settings.holdout, _SETTLED_SHARE) if settled else workspace.settings.holdout
    digest = sha256(f"{workspace.settings.holdout_salt} {run} {lesson.id} {lesson.edition}".encode()).digest()
    return int.from_bytes(digest[:8]) / 2**64 < share, 1 - share


def base_rate(workspace: Workspace, lesson: Lesson) -> float | None:
    """How often runs succeed without the lesson, once that is known."""
    tallies = workspace.evidence.tallies(lesson.id, lesson.edition)
    withheld = [tally for tally in tallies if tally.withheld and tally.success is not None]
    trials = sum(tally.trials for tally in withheld)
    return sum(tally.trials for tally in withheld if tally.success) / trials if trials >= _TRIALS_FOR_A_RATE else None
