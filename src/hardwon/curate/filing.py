"""Filing a lesson, and a person's decisions about one. Call these inside a transaction, after `refresh`."""

import os
from typing import NamedTuple

from hardwon.capture.inbox import IMPORTED_IN_DOUBT, drop_from_memory
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson, Status
from hardwon.curate import describing
from hardwon.curate.merging import merged, with_terms_of, without_narrowing
from hardwon.curate.refusals import require_working
from hardwon.escalate import tiers
from hardwon.evidence import retention
from hardwon.lessonfile import contradictions
from hardwon.lessonfile.drafts import default_topic, sanitize_lesson
from hardwon.lessonfile.duplicates import find_known
from hardwon.lessonfile.publishing import is_published, publish
from hardwon.sanitize.storable import redact_and_clip
from hardwon.store.hypotheses import HypothesisTable
from hardwon.store.lesson_format import plain_wording
from hardwon.store.occurrences import BY_HAND, IMPORTED
from hardwon.store.workspace import Workspace
from hardwon.text import quotes
from hardwon.text.words import clip, fingerprint

MENDED = "mended by the agent"
_SAME_AS = "the same as "
_TERMS = ("when", "only", "unless", "breaks", "allows")
_RECENT = 3_600  # seconds within which a run can be the one that an agent is filing from


class Author(NamedTuple):
    """Who is filing. A person's lessons are trusted; an agent's only when it quotes the person."""

    agent: bool = False
    run: str = ""
    """The run that the host says it is in."""
    notify_person: bool = False
    """Whether a person is there to be told what was kept."""


def remember(
    workspace: Workspace, draft: Lesson, author: Author, quote: str = "", same_as: str = "", replaces: str = ""
) -> Lesson:
    """File the draft as a new lesson, or as a repeat of a known one.

    The result's `why` says what a repeat changed, and `similar` has the lessons close to it. Nothing is written
    before all that could refuse it has been asked.
    """
    _require_possible(workspace, draft, same_as, replaces)
    lessons = workspace.lessons
    run = _filing_run(workspace, draft.rule, quote, author.run) if author.agent else author.run
    candidate = _quoted_turn(workspace, run, quote)
    trusted = not author.agent or candidate is not None
    draft = sanitize_lesson(draft)._replace(origin="operator" if trusted else "agent", reviewed=trusted)
    draft = draft._replace(topic=draft.topic or default_topic(draft))
    if replaces:
        draft = draft._replace(replaces=lessons.require_changeable(replaces).id)

    known, similar = _find_repeated(workspace, draft, same_as)
    if known and lessons.is_copy(known):
        return _repeat_of_a_copy(workspace, known, draft, run)
    drop_from_memory(workspace, run, known.rule if known else draft.rule)
    if known and known.status == "candidate":
        lessons.drop_candidate(known.id)
        known = None
    duplicate = _earlier_filing(workspace, draft, known) if known and same_as else None
    wanted = _as_repeated(known, draft, duplicate) if known else draft._replace(id=lessons.new_id(draft.rule))
    is_a_persons = known and known.reviewed and author.agent and not is_own(workspace, known, run)
    lesson = without_narrowing(known, wanted) if known and is_a_persons else wanted
    require_working(lesson, known)
    # Naming a lesson to give it terms, or to fold an earlier filing into it, does not say that the mistake is back.
    is_upkeep = bool(known and same_as and not quote and (duplicate or _brings_terms(known, draft)))
    is_counted = bool(duplicate) or not is_upkeep
    if known and trusted and is_counted and _earns_self_review(workspace, known, lesson, run):
        lesson = lesson._replace(self_review=True)

    if duplicate:
        set_status(workspace, duplicate, "superseded", _SAME_AS + lesson.id)
        workspace.occurrences.copy(duplicate.id, lesson.id)
    if trusted and draft.scope == "user":
        copy_to_user(workspace, lesson)
    if lesson != known or (trusted and _is_pending(workspace, lesson)):
        save(workspace, lesson, "filed again" if known else f"filed by the {lesson.origin}")
    if not known:
        contradictions.note(workspace, lesson)
    if candidate:
        lessons.drop_candidate(candidate)
    words = redact_and_clip(quote, 2_000) if quote and trusted else draft.rule
    skill = draft.skill or (duplicate.skill if duplicate else "") or _latest_skill(workspace, run)
    if not is_upkeep:
        workspace.occurrences.add(lesson.id, run or BY_HAND + os.urandom(6).hex(), words, skill)
    news = _after_repeat(workspace, known, draft, lesson, wanted, is_counted) if known else ""
    if author.agent and author.notify_person:
        notice = _notice(lesson, known, is_counted)
        workspace.runs.add_notice(run, f"{notice}. {news}" if news and trusted else notice)
    near = tuple(other for other in similar if other.id != lesson.replaces)
    return lessons.require(lesson.id)._replace(why=news, similar=near)


def import_lessons(workspace: Workspace, drafts: list[Lesson]) -> list[Lesson]:
    """File the drafts that are new, and return them. One that is known, even if retired since, is left alone.

    A candidate stays out of the file, and waits in `review` with its `why`.
    """
    added = []
    for draft in drafts:
        known = workspace.lessons.by_rule(draft.rule) or workspace.lessons.get(draft.id)
        if known and workspace.lessons.is_copy(known):
            continue
        if known and (known.is_missing or (known.reviewed and _is_pending(workspace, known))) and draft.reviewed:
            save(workspace, known._replace(status="active"), "imported")
            added.append(workspace.lessons.require(known.id))
            continue
        if known and (known.status != "candidate" or draft.status == "candidate"):
            continue
        # The tenant that a file was exported from still has its ids.
        id = draft.id if draft.id and not workspace.is_for_all else workspace.lessons.new_id(draft.rule)
        # It starts as advice again, because the files that it was promoted to are not here.
        lesson = draft._replace(id=id, topic=draft.topic or default_topic(draft), tier="advice", source="")
        lesson = lesson._replace(scope="all-tenants") if workspace.is_for_all else lesson
        workspace.lessons.save(lesson, IMPORTED_IN_DOUBT + lesson.why if lesson.why else "imported")
        workspace.occurrences.add(id, IMPORTED)
        added.append(lesson)
    reviewed = [lesson for lesson in added if lesson.reviewed]
    publish(workspace, reviewed)
    for lesson in reviewed[::-1][: contradictions.MAX_AT_ONCE]:
        contradictions.note(workspace, lesson)
    return [lesson._replace(occurrences=1) for lesson in added]


def accept(workspace: Workspace, lesson: Lesson) -> None:
    """Make the lesson active and reviewed, and dismiss what was flagged about it."""
    workspace.evidence.dismiss_contradictions(lesson.id)
    _keep_despite_evidence(workspace, lesson)
    retention.dismiss(workspace, lesson)
    save(workspace, lesson._replace(status="active", reviewed=True, topic=lesson.topic or "General"), "accepted")


def restore(workspace: Workspace, lesson: Lesson) -> None:
    """Make the lesson active again. A rejected turn or hypothesis goes back to the inbox, being no lesson yet."""
    _keep_despite_evidence(workspace, lesson)
    is_a_hypothesis = lesson.id in HypothesisTable(workspace.database).every()
    was_candidate = (lesson.origin == "operator" or is_a_hypothesis) and not lesson.reviewed
    set_status(workspace, lesson, "candidate" if was_candidate else "active", "restored")
    contradictions.note(workspace, workspace.lessons.require(lesson.id))


def set_status(workspace: Workspace, lesson: Lesson, status: Status, reason: str) -> None:
    if status == "retired":
        workspace.gates.turn_off(lesson.id)
    if lesson.status != status or lesson.is_missing:
        save(workspace, lesson._replace(status=status), reason)


def _is_pending(workspace: Workspace, lesson: Lesson) -> bool:
    """Whether a lesson that holds here has no entry in the file here."""
    return lesson.status == "active" and not is_published(workspace, lesson)


def _keep_despite_evidence(workspace: Workspace, lesson: Lesson) -> None:
    """Record that a person kept a lesson that the evidence is against, so that they are not asked again."""
    if retention.finding(workspace, lesson)[0] in ("bad", "mixed"):
        workspace.evidence.keep(lesson.id, lesson.edition)


def save(workspace: Workspace, lesson: Lesson, reason: str) -> None:
    """Save the lesson to the store and, if it is reviewed, to the file, and supersede the one that it replaces.

    An unreviewed lesson cannot supersede a reviewed one.
    """
    changed = [lesson]
    workspace.lessons.save(lesson, reason)
    old = workspace.lessons.get(lesson.replaces) if lesson.replaces and lesson.status == "active" else None
    if old and old.status == "active" and (lesson.reviewed or not old.reviewed):
        changed.append(old._replace(status="superseded"))
        workspace.lessons.save(changed[-1], f"replaced by {lesson.id}")
    if shared := [each for each in changed if each.reviewed]:
        publish(workspace, shared)
    for each in changed:
        if each.tier != "advice":
            tiers.rewrite(workspace, each)


def copy_to_user(workspace: Workspace, lesson: Lesson) -> None:
    """Copy a project's lesson to the person's own file. The team's entry stays, and is the one that counts here."""
    _require_user_file(workspace)
    if lesson.scope == "project":
        publish(workspace, [lesson._replace(scope="user", tier="advice", source="")])


def is_own(workspace: Workspace, lesson: Lesson, run: str) -> bool:
    """Whether the agent filed the lesson in this run, and nobody else has had a say in it since."""
    runs = {occurrence.run for occurrence in workspace.occurrences.of(lesson.id)}
    reasons = [reason for _, reason in workspace.lessons.history(lesson.id)]
    return runs == {run} and not lesson.gate and all(reason.startswith(("filed ", MENDED)) for reason in reasons)


def tell_of_retiring(workspace: Workspace, lesson: Lesson, author: Author) -> None:
    """Tell the person if an agent has just retired this lesson, and it was a reviewed one."""
    was_in_force = lesson.reviewed and lesson.status == "active"
    if author.agent and was_in_force and workspace.lessons.require(lesson.id).status == "retired":
        rule = clip(" ".join(lesson.rule.split()), 100)
        notice = f'The agent retired lesson {lesson.id}: "{rule}" Undo: hardwon restore {lesson.id}'
        workspace.runs.add_notice(author.run, notice)


def _require_possible(workspace: Workspace, draft: Lesson, same_as: str, replaces: str) -> None:
    if same_as and replaces:
        raise InvalidInputError("A lesson cannot both repeat one lesson and replace one. Give same-as or replaces.")
    if draft.scope == "user":
        _require_user_file(workspace)


def _require_user_file(workspace: Workspace) -> None:
    if not workspace.user_lessons_path:
        raise InvalidInputError("Lessons for every project are not used here (see the user_lessons setting).")


def _as_repeated(known: Lesson, draft: Lesson, duplicate: Lesson | None) -> Lesson:
    """Merge the draft into the known lesson, with the terms of its earlier filing, which it need not repeat."""
    whole = with_terms_of(duplicate, draft) if duplicate else draft
    if duplicate and whole:
        whole = whole._replace(
            **{name: getattr(draft, name) for name in ("origin", "reviewed", "replaces", "scope")},
            tier="advice",
            skill=draft.skill or duplicate.skill,
        )
    if not whole or not (lesson := merged(known, whole)):
        other = known if whole or not duplicate else duplicate
        raise InvalidInputError(
            f"Lesson {other.id} already says this, with {describing.as_options(other)}, and one lesson cannot hold "
            "both sets of conditions. Nothing was changed. To count a repeat, leave the triggers out. To change them, "
            f"use `{other.program} edit {other.id}`, or file this with `replaces` set to {other.id}. To keep both, "
            "word this rule for the case that it covers, without `same_as`."
        )
    return lesson


def _repeat_of_a_copy(workspace: Workspace, copy: Lesson, draft: Lesson, run: str) -> Lesson:
    """Count a tenant's repeat of a rule for all tenants. One that would change the rule is refused."""
    lessons = workspace.lessons
    if _brings_terms(copy, draft) or (draft.remind and not copy.remind):
        lessons.require_changeable(copy.id)
    workspace.occurrences.add(copy.id, run or BY_HAND + os.urandom(6).hex(), draft.rule)
    return lessons.require(copy.id)._replace(why="It is a rule for all tenants, so it stays as it is.")


def _brings_terms(known: Lesson, draft: Lesson) -> bool:
    """Whether the draft has a trigger, a condition or an example that the lesson lacks. A skill says where it was."""
    return any(set(getattr(draft, name)) - set(getattr(known, name)) for name in _TERMS)


def _earns_self_review(workspace: Workspace, known: Lesson, lesson: Lesson, run: str) -> bool:
    """Whether a person has had to repeat a reminder, in another run or by hand."""
    if not (known.reviewed and known.status == "active" and known.remind and lesson.remind and lesson.when):
        return False
    if workspace.settings.escalate != "auto" or workspace.gates.is_declined(known.id, "self-review"):
        return False
    return all(occurrence.run != run for occurrence in workspace.occurrences.of(known.id))


def _after_repeat(
    workspace: Workspace, known: Lesson, draft: Lesson, lesson: Lesson, wanted: Lesson, is_counted: bool
) -> str:
    """Move a repeated lesson up a tier if that is due, and say all that the repeat did and did not change.

    `wanted` is what the lesson would be if a person had filed the repeat.
    """
    sentences = [describing.news(known, lesson)]
    is_left_out = not set(describing.conditions(draft)) <= set(describing.conditions(lesson))
    is_narrower = draft.when and set(lesson.only) != set(draft.only)
    if options := describing.edit_options(lesson, wanted):
        sentences.append(
            "Only a person can narrow this lesson, so that part was left out. "
            f"They can run this in their own terminal: `hardwon edit {lesson.id} {options}`"
        )
    elif is_left_out or is_narrower or (draft.remind and not lesson.remind):
        sentences.append(f"It keeps its own terms, which `{lesson.program} edit {lesson.id}` changes.")
    elif sentences[0]:
        sentences.append(f"`{lesson.program} edit {lesson.id}` changes a lesson without counting a repeat.")
    if not is_counted:
        return " ".join(filter(None, [*sentences, "This was not counted as a repeat."]))
    if lesson.self_review and not known.self_review:
        sentences.append(
            "It had to be repeated, so the agent will now be asked to read its work against it before it stops. "
            f"Undo: {lesson.program} demote {lesson.id}"
        )
    if draft.reviewed:
        sentences.append(tiers.escalate(workspace, workspace.lessons.require(lesson.id)))
    return " ".join(filter(None, sentences))


def _earlier_filing(workspace: Workspace, draft: Lesson, known: Lesson) -> Lesson | None:
    """Find the entry that an earlier filing of this draft added, now that it is said to be the same as `known`.

    When unsure we keep both and ask, and "same as ID" is the answer.
    """
    earlier = workspace.lessons.by_rule(draft.rule)
    if earlier and earlier.id != known.id and earlier.status == "active" and (draft.reviewed or not earlier.reviewed):
        return earlier
    return None


def _find_repeated(workspace: Workspace, draft: Lesson, same_as: str) -> tuple[Lesson | None, list[Lesson]]:
    """Find the lesson that the draft repeats, if any, and those that are only similar to it."""
    known, similar = (workspace.lessons.require(same_as), []) if same_as else find_known(workspace, draft)
    if not known:
        return None, similar
    known = _follow_same_as(workspace, known)
    if workspace.lessons.is_copy(known) and not same_as and set(draft.triggers) - set(known.triggers):
        return None, []  # the tenant wants more than the rule for all does, which takes a lesson of its own
    if known.id == draft.replaces:
        return None, similar  # the same words with other triggers
    if not same_as and not merged(known, draft) and plain_wording(known.rule) != plain_wording(draft.rule):
        return None, [known]  # the words agree, but the terms show that it is about another case
    return known, similar


def _follow_same_as(workspace: Workspace, lesson: Lesson) -> Lesson:
    """The lesson that this one was found to be the same as, or else itself."""
    _, reason = workspace.lessons.history(lesson.id)[-1]
    if not reason.startswith(_SAME_AS):
        return lesson
    return workspace.lessons.get(reason.removeprefix(_SAME_AS)) or lesson


def _latest_skill(workspace: Workspace, run: str) -> str:
    if not run:
        return ""
    state = workspace.runs.load(run, "")
    return state.skill or state.previous_skill


def _filing_run(workspace: Workspace, rule: str, quote: str, reported: str) -> str:
    """Find the run that an agent is filing from: the one whose hook saw the call, else `reported`, else the quote's."""
    if run := announcing_run(workspace, rule, reported) or reported:
        return run
    recent = workspace.runs.recent(_RECENT)
    return next((state.run for state in recent if _quoted_turn(workspace, state.run, quote) is not None), "")


def announcing_run(workspace: Workspace, subject: str, reported: str) -> str:
    """Find the run whose hook saw a call about this rule or id, unless the `reported` run has been at work since.

    The hook comes first because an MCP server goes on reporting its first run's id after `/clear`.
    """
    for state in workspace.runs.recent(_RECENT):
        if state.filing == fingerprint(subject) or state.run == reported:
            return state.run
    return ""


def _quoted_turn(workspace: Workspace, run: str, quote: str) -> str | None:
    """Find the turn of the run in which the person said this, and return the id of the candidate made from it.

    The id is empty if the turn made no candidate. None means that there is no such turn.
    """
    phrases = set(quotes.phrases(quote))
    turns = workspace.runs.turns(run) if run and phrases else []
    return next((candidate for said, candidate in turns if said & phrases), None)


def _notice(lesson: Lesson, known: Lesson | None, is_counted: bool) -> str:
    rule = clip(" ".join(lesson.rule.split()), 100)
    if known and (known.status, known.reviewed) == (lesson.status, lesson.reviewed):
        unchanged = "counted a repeat" if is_counted else "left it as it is"
        change = unchanged if lesson.content() == known.content() else f"added to it: hardwon show {lesson.id}"
        return f'hardwon already had lesson {lesson.id} ({lesson.status}), "{rule}", and {change}'
    kept = "lesson" if lesson.reviewed else "unreviewed lesson"
    where = " for all your projects" if lesson.scope == "user" else ""
    return f'hardwon kept {kept} {lesson.id}{where}: "{rule}" Undo: {undo(lesson)}'


def undo(lesson: Lesson) -> str:
    """The command that takes back the filing of a new lesson."""
    return f"{lesson.program} retire {lesson.id}" + (
        f" && {lesson.program} restore {lesson.replaces}" if lesson.replaces else ""
    )
