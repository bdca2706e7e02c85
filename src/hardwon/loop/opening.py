"""What an agent is told as its run, or a turn, begins."""

from itertools import accumulate

from hardwon.core.lesson import Lesson
from hardwon.core.step import Advice, Step
from hardwon.loop.advisor import Advisor
from hardwon.matching.triggers import for_events
from hardwon.recall import delivery, wording
from hardwon.store.runs import STANDING

_STANDING_IN_ANY_CASE = 10  # more are told if they fit whole
_TOKENS_AROUND = 2


def of_run(advisor: Advisor, step: Step) -> Advice | None:
    """Brief the main agent, whose context is fresh, on the project's lessons."""
    workspace = advisor.workspace
    if advisor.state.agent or not step.ran:
        return None
    workspace.runs.prune(advisor.settings.keep_days)
    if not advisor.settings.retrieval:
        return None
    advice = [_brief(advisor, step), _start_lessons(advisor), _traps(advisor)]
    return delivery.as_one([each for each in advice if each])


def of_turn(advisor: Advisor, words: str, corrected: bool, remark: str) -> Advice | None:
    """Show the lessons that fit what the person said, after any that the agent is still owed."""
    at_start = [_start_lessons(advisor), _traps(advisor)]
    lessons = _left_from_stop(advisor)
    lessons += advisor.recall("prompt", advisor.situation(Step("turn", words)), corrected)
    # Last, so that an instruction which fits the turn counts as having been needed.
    if not advisor.state.has_acted or not (advisor.host or advisor.state.is_in_python):
        at_start.append(standing(advisor))
    advice = [each for each in (*at_start, advisor.advise(lessons, remark)) if each]
    return delivery.as_one(advice) if len(advice) != 1 else advice[0]


def _traps(advisor: Advisor) -> Advice | None:
    if not advisor.tells_traps or "" in advisor.state.mining.told:
        return None
    from hardwon.loop import traps

    return traps.at_opening(advisor)


def _brief(advisor: Advisor, step: Step) -> Advice | None:
    workspace = advisor.workspace
    if advisor.settings.brief == "off":
        return None
    if advisor.settings.brief == "full":
        lessons = [lesson for lesson in workspace.lessons.active() if lesson.reviewed]
        return advisor.advise([], wording.whole_file(workspace.kept_in, lessons, advisor.tells_ids))
    since = workspace.runs.previous_start(advisor.state.run)
    new = workspace.lessons.topics(since) if since else {}
    brief = wording.brief(workspace.kept_in, workspace.lessons.topics(), new)
    return advisor.advise(advisor.recall("skill", advisor.situation(step)) if step.kind == "compaction" else [], brief)


def _start_lessons(advisor: Advisor) -> Advice | None:
    """Tell the `start` lessons that the agent does not have: it may have had no start, or they may be new."""
    if advisor.state.agent or not advisor.settings.retrieval or not advisor.workspace.index.has("start"):
        return None
    situation = advisor.situation(Step("start"))
    matches = advisor.not_loaded(advisor.find("start", situation), situation)
    lessons = sorted(
        (match.lesson for match in matches),
        key=lambda each: (not each.reviewed, each.scope != "all-tenants", each.filed_at),
    )
    fitting = wording.within_start_budget(lessons)
    due = [lesson for lesson in fitting if lesson.id not in advisor.state.showings.shown]
    if not (shown := advisor.open_trials(due, "start", "")):
        return None
    text = wording.at_start(shown, len(lessons) - len(fitting), advisor.workspace.kept_in, advisor.tells_ids)
    advice = advisor.advise([], text)
    _note_lasting(advisor, shown)
    return advice._replace(lessons=tuple(shown)) if advice else None


def standing(advisor: Advisor) -> Advice | None:
    """Tell the standing instructions that the agent has not read in a file."""
    if not advisor.settings.retrieval:
        return None
    advisor.state.is_in_python = not advisor.host
    promoted = [each for each in advisor.workspace.lessons.promoted() if each.id not in advisor.state.showings.shown]
    due = [each._replace(why=STANDING) for each in promoted if each.tier == "instructions"]
    if due and advisor.host and advisor.workspace.has_files:
        from hardwon.escalate.instruction_files import stands_for

        due = [each for each in due if not stands_for(advisor.workspace, each, advisor.host)]
    due.sort(key=lambda each: each.scope != "all-tenants")  # a tenant's own must not crowd those out
    costs = accumulate(wording.tokens(each.rule + each.mistake + each.cause) + _TOKENS_AROUND for each in due)
    fitting = sum(cost <= advisor.settings.max_tokens for cost in costs)
    shown = advisor.open_trials(due[: max(fitting, _STANDING_IN_ANY_CASE)], "task", "")
    _note_lasting(advisor, shown)
    return advisor.advise(shown) if shown else None


def again(advisor: Advisor, request: Step) -> Advice | None:
    """Repeat what holds throughout, since a framework's model has advice for only one request. It is no new showing."""
    state = advisor.state
    lasting = state.delivery.lasting
    state.delivery.lasting = dict.fromkeys(lasting, False)
    is_retry = request.call and request.call == state.delivery.last_request[0]
    if is_retry or not advisor.settings.retrieval:
        return None
    found = {each.id: each for each in advisor.workspace.lessons.to_try([id for id in lasting if not lasting[id]])}
    active = [found[id] for id in lasting if id in found and found[id].status == "active"]
    instructions = [each for each in active if each.tier == "instructions"]
    # Each turn decides afresh which `start` lessons hold.
    starting = [each for each in active if each.id in state.showings.shown and for_events(each.when, "start")]
    starting = [each for each in starting if each not in instructions]
    lead = wording.at_start(starting, 0, advisor.workspace.kept_in, advisor.tells_ids)
    advice = delivery.as_one([each for each in (advisor.advise([], lead), advisor.advise(instructions)) if each])
    return advice._replace(lessons=(*starting, *instructions)) if advice else None


def _note_lasting(advisor: Advisor, lessons: list[Lesson]) -> None:
    if not advisor.host:
        advisor.state.delivery.lasting |= {each.id: False for each in lessons}


def _left_from_stop(advisor: Advisor) -> list[Lesson]:
    ids, advisor.state.checks.to_tell = advisor.state.checks.to_tell, []
    unseen = advisor.workspace.lessons.by_ids([id for id in ids if id not in advisor.state.showings.shown])
    due = [each._replace(why="it fired as the last turn ended") for each in unseen if each.status == "active"]
    return advisor.open_trials(due[: advisor.settings.max_lessons], "task", "")
