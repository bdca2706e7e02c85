"""What is kept, on the two kinds of evidence that show cause: a replay, and a holdout. Untested is never retired."""

from hardwon.core.lesson import Lesson
from hardwon.evidence import variants
from hardwon.evidence.strength import in_recall, strength
from hardwon.store.workspace import Workspace

_LATEST = 5  # outcomes whose situations are looked into


def finding(workspace: Workspace, lesson: Lesson) -> tuple[str, str]:
    """What the evidence says of a lesson, `bad`, `good`, `mixed` or nothing, and why.

    A holdout speaks for many tasks, so it outweighs a replay of one.
    """
    tallies = workspace.evidence.tallies(lesson.id, lesson.edition)
    if (verdict := variants.verdict(tallies)) in ("helps", "harms"):
        return "good" if verdict == "helps" else "bad", f"in a holdout it {variants.estimate(tallies)}"
    if verdict == "mixed":
        return "mixed", f"in a holdout it {variants.differences(variants.estimate(tallies))}"
    decided = [
        each for each in workspace.evidence.replays(lesson.id, lesson.edition) if each["verdict"] != "inconclusive"
    ]
    if not decided:
        return "", ""
    return "good" if decided[-1]["verdict"] == "confirmed" else "bad", f"in a replay it was {decided[-1]['summary']}"


def dismiss(workspace: Workspace, lesson: Lesson) -> None:
    """Record that a person stands by the lesson, whatever its outcomes have been and whatever seemed to oppose it."""
    if _against(workspace, lesson._replace(reviewed=True)):
        workspace.evidence.keep(lesson.id, lesson.edition)
    if workspace.evidence.is_kept(lesson.id, lesson.edition) or lesson.id in workspace.evidence.doubts():
        workspace.evidence.dismiss(lesson.id)


def _against(workspace: Workspace, lesson: Lesson) -> str:
    """Say where a person has quieted the lesson, or where its outcomes would have if it were a machine's."""
    evidence = workspace.evidence
    for outcome in evidence.telling(lesson.id, _LATEST, by_a_person=True):
        if outcome.verdict == "misled" and in_recall(workspace, lesson, outcome.context).quiet:
            return "it is kept quiet in situations like one where a person said that it misled"
    for outcome in evidence.telling(lesson.id, _LATEST):
        if outcome.verdict == "misled" and strength(workspace, lesson, outcome.context).quiet:
            counts = evidence.counts(lesson.id)
            return (
                f"it may mislead: {counts['misled']} of its outcomes went badly and {counts['helped']} well. "
                "It is still shown"
            )
    return ""


def review_run(workspace: Workspace, run: str) -> None:
    """Review each lesson that a holdout covered in this run."""
    for lesson in workspace.lessons.by_ids([t.lesson for t in workspace.evidence.trials(run) if t.propensity < 1]):
        review(workspace, lesson, run)


def review(workspace: Workspace, lesson: Lesson, run: str = "") -> None:
    """Retire a machine's lesson that is refuted or harmful, unless a person has overruled that before."""
    if lesson.reviewed or lesson.gate or lesson.status != "active":
        return
    quality, reason = finding(workspace, lesson)
    if quality != "bad" or workspace.evidence.is_kept(lesson.id, lesson.edition):
        return
    workspace.lessons.lock()
    # Since it was read, a person may have accepted or erased it, or another worker retired it.
    if (current := workspace.lessons.get(lesson.id)) and current.content() == lesson.content():
        workspace.lessons.save(lesson._replace(status="retired"), f"retired: {reason}")
        workspace.runs.add_notice(
            run, f"hardwon retired lesson {lesson.id}: {reason}. Undo: hardwon restore {lesson.id}"
        )


def awaiting_decision(workspace: Workspace) -> list[Lesson]:
    """Active lessons that a person should look at, each with the reason as `why`."""
    reasons: dict[str, str] = {}
    for lesson in workspace.lessons.by_ids(workspace.evidence.tested()):
        quality, reason = finding(workspace, lesson) if lesson.status == "active" else ("", "")
        if quality == "good" and not lesson.reviewed:
            reasons[lesson.id] = f"proposed for {workspace.lessons_name}: {reason}"
        elif quality == "bad" and not workspace.evidence.is_kept(lesson.id, lesson.edition):
            reasons[lesson.id] = f"consider retiring: {reason}"
        elif quality == "mixed" and not workspace.evidence.is_kept(lesson.id, lesson.edition):
            meanwhile = (
                "It is still shown to all" if lesson.reviewed else "Until accepted, it is not shown where it harms"
            )
            reasons[lesson.id] = f"consider narrowing: {reason}. {meanwhile}"
    for lesson in workspace.lessons.by_ids(workspace.evidence.misleading()):
        if lesson.reviewed and lesson.status == "active" and (reason := _against(workspace, lesson)):
            reasons.setdefault(lesson.id, reason)
    doubts = workspace.evidence.doubts()
    for lesson in workspace.lessons.by_ids(list(doubts)):
        if lesson.status == "active":
            runs = "a run" if doubts[lesson.id] == 1 else f"{doubts[lesson.id]} runs"
            reasons.setdefault(lesson.id, f"a correction seemed to say the opposite, in {runs} where it was shown")
    for newer, older in workspace.evidence.contradictions():
        reasons[newer] = f'contradicts {older}, "{workspace.lessons.require(older).rule[:80]}"'
    changeable = [each for each in workspace.lessons.by_ids(list(reasons)) if not workspace.lessons.is_copy(each)]
    flagged = [lesson._replace(why=reasons[lesson.id]) for lesson in changeable]
    return flagged + [lesson for lesson in workspace.lessons.unreviewed("active") if lesson.id not in reasons]
