"""A person's turns that look like corrections wait here until the agent files them or the person decides."""

import time

from hardwon.core.lesson import Lesson
from hardwon.lessonfile.drafts import sanitize_lesson
from hardwon.sanitize.storable import redact_and_clip
from hardwon.store.workspace import Workspace
from hardwon.text.category import infer_category
from hardwon.text.corrections import lasts
from hardwon.text.quotes import phrases
from hardwon.text.words import terms

OFFERED = 10
IMPORTED_IN_DOUBT = "imported for review: "
WRITTEN_BY_THE_MODEL = "written by the model: "
CANDIDATE_LENGTH = 1_200
_FROM_MEMORY = "the agent saved it in its own memory"
_OFFER = "candidate"  # as a move that is declined, for a memory that has been filed


def add_candidate(workspace: Workspace, run: str, words: str) -> str:
    """Keep a turn for review, and return its id. Words that are already a lesson's rule count as that recurring."""
    draft = sanitize_lesson(Lesson(redact_and_clip(words, CANDIDATE_LENGTH), status="candidate", reviewed=False))
    lessons = workspace.lessons
    lessons.lock()
    known = lessons.by_rule(draft.rule)
    said = set(phrases(draft.rule))
    if not known and any(_is_part_of(quoted, said) for quoted in workspace.occurrences.said_in(run)):
        return ""  # this run's transcript again, after the turn was made into a lesson or reworded
    id = known.id if known else lessons.new_id(draft.rule)
    if not known:
        lessons.save(draft._replace(id=id, category=infer_category(draft.rule)), "flagged as a correction")
    workspace.occurrences.add(id, run, draft.rule)
    return id


def add_from_memory(workspace: Workspace, run: str, draft: Lesson) -> bool:
    """Keep a correction as the agent worded it for its own memory, in place of the person's turn that it came from.

    Returns False if it has been filed, or decided on.
    """
    lessons = workspace.lessons
    lessons.lock()
    earlier = lessons.get(draft.id)
    if (earlier and not _is_from_memory(earlier)) or workspace.gates.is_declined(draft.id, _OFFER):
        return False
    if workspace.forgotten.has(draft.id):
        return False
    known = lessons.by_rule(draft.rule)
    is_filed = not earlier and workspace.occurrences.has_filing(run, since=workspace.runs.last_turn_at(run))
    if is_filed or (known and known.status != "candidate"):
        lessons.drop_candidate(draft.id)
        workspace.gates.decline(draft.id, _OFFER)
        return False
    turns = [candidate for _, candidate in workspace.runs.turns(run)[:1]] + ([known.id] if known else [])
    replaced = [each for each in lessons.by_ids(turns) if each.status == "candidate" and each.id != draft.id]
    # With the person's words, so that `learn` does not offer their turn again.
    occurrences = [each for lesson in replaced for each in workspace.occurrences.of(lesson.id)]
    for lesson in replaced:
        lessons.drop_candidate(lesson.id)
    lessons.save(draft._replace(category=infer_category(draft.rule)), _FROM_MEMORY)
    for each in occurrences:
        workspace.occurrences.add(draft.id, each.run, each.words)
    workspace.occurrences.add(draft.id, run)
    return True


def drop_from_memory(workspace: Workspace, run: str, rule: str) -> None:
    """Take out the memory that the agent is now filing as this rule: the likest of this turn's, or one much like it."""
    if not run:
        return
    lessons, wanted = workspace.lessons, set(terms(rule))
    turn = workspace.runs.last_turn_at(run)
    likeness = {}
    for lesson in filter(_is_from_memory, lessons.unreviewed("candidate")):
        if any(each.run == run for each in workspace.occurrences.of(lesson.id)):
            share = len(wanted.intersection(terms(lesson.rule))) / (len(wanted) or 1)
            if share >= 0.5 or lessons.history(lesson.id)[-1][0] >= turn:
                likeness[lesson.id] = share
    if likeness:
        id = max(likeness, key=likeness.__getitem__)
        lessons.drop_candidate(id)
        workspace.gates.decline(id, _OFFER)


def _is_from_memory(lesson: Lesson) -> bool:
    return lesson.status == "candidate" and lesson.origin == "agent" and not lesson.when


def candidates(workspace: Workspace) -> list[Lesson]:
    """What tenants offered, `import` was unsure of, a model wrote or the agent saved, and the likeliest few turns."""
    from hardwon.evidence import hypotheses  # no hook needs it

    offered = [lesson for lesson in workspace.lessons.unreviewed("candidate") if _is_offered(lesson)]
    saved = [lesson._replace(why=_FROM_MEMORY) for lesson in _unexpired(workspace) if _is_from_memory(lesson)]
    explained = hypotheses.marked(workspace, (_with_reason(workspace, lesson) for lesson in offered))
    return explained + saved + likeliest_turns(workspace)[:OFFERED]


def likeliest_turns(workspace: Workspace) -> list[Lesson]:
    """List the person's unexpired turns, those most likely to last first."""
    turns = [lesson for lesson in _unexpired(workspace) if not _is_from_memory(lesson)]
    return sorted(turns, key=lambda lesson: -lasts(lesson.rule) - 0.05 * min(lesson.occurrences, 4))


def _unexpired(workspace: Workspace) -> list[Lesson]:
    since = time.time() - workspace.settings.keep_days * 86_400
    return [lesson for lesson in workspace.lessons.unreviewed("candidate", since) if not _is_offered(lesson)]


def _is_offered(lesson: Lesson) -> bool:
    return lesson.origin == "import" or bool(lesson.when)


def _with_reason(workspace: Workspace, lesson: Lesson) -> Lesson:
    history = workspace.lessons.history(lesson.id)
    doubt = history[0][1].partition(IMPORTED_IN_DOUBT)[2]
    return lesson._replace(why=doubt or history[-1][1].partition(WRITTEN_BY_THE_MODEL)[2])


def _is_part_of(quote: str, said: set[int]) -> bool:
    quoted = set(phrases(quote))
    return bool(quoted) and quoted <= said
