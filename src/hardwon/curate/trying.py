"""Tries a lesson on recent calls, so that whoever wrote it sees what it would stop. Nothing is recorded."""

from collections import defaultdict
from typing import Any, NamedTuple

from hardwon.checks.places import where
from hardwon.core.lesson import Lesson, Trigger
from hardwon.core.step import Step
from hardwon.curate import steering
from hardwon.matching.history import Deed, History
from hardwon.matching.kind import Stakes
from hardwon.matching.situation import Situation
from hardwon.matching.triggers import for_events, hits, looks_at_content
from hardwon.state.call import CallRecord
from hardwon.store.workspace import Workspace
from hardwon.text.words import clip, code_span

_PAST_CALLS = 1_000
_SAMPLES = 3
_SAMPLE_LENGTH = 120
_LARGE_SHARE = 0.1
_ENOUGH_TO_WARN = 5
# The kinds that a call's record can answer, and those that a changed file can.
_SHOWN_BY_CALL = ("command", "path", "opens", "tool", "args", "ran", "read")
_SHOWN_BY_FILE = ("path", "adds", "removes", "creates", "contains")


class Tryout(NamedTuple):
    """What a lesson would have done lately, and what may be wrong with it."""

    matched: int = 0
    looked_at: int = 0
    """Recent calls and, for a lesson about lines, the files that they changed."""
    summary: str = ""
    """Empty if there was nothing to try it on."""
    samples: tuple[str, ...] = ()
    not_tried: tuple[str, ...] = ()
    """The triggers and conditions that a record cannot show. The count takes no account of them."""
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """The fields that `remember` and `edit` add to the lesson's, where there is something to say."""
        tried = self._asdict()
        notes = tried.pop("notes")
        fields: dict[str, Any] = {"tried": tried} if self.summary else {}
        return fields | {"notes": notes} if notes else fields


class _Tried(NamedTuple):
    """One call, or one changed file."""

    text: str
    is_match: bool
    is_this_run: bool
    is_of_its_sort: bool = True
    """Whether it is what the trigger looks at: a command for `command:`, a call with a file for `path:`."""


def try_out(workspace: Workspace, lesson: Lesson, is_agent: bool) -> Tryout:
    """Try the lesson. An agent is also told if it misses what happened in the run that it was filed from."""
    notes = steering.notes(workspace, lesson)
    if not for_events(lesson.triggers, "action"):
        return Tryout(notes=tuple(notes))
    run = next((each.run for each in reversed(workspace.occurrences.of(lesson.id))), "")
    past = [(each, call) for each, call in workspace.runs.past_calls(_PAST_CALLS) if "hardwon__" not in call.tool]
    for_calls, for_files = _split(lesson)
    calls = _try_calls(workspace, for_calls, past, run) if for_calls.when else []
    files = _try_files(workspace, for_files, past, run) if for_files.when else []
    tried = calls + files
    if not tried:
        return Tryout(notes=tuple(notes))

    matched = sorted((each for each in tried if each.is_match), key=lambda each: not each.is_this_run)
    not_tried = _left_out(lesson, [part for part, results in ((for_calls, calls), (for_files, files)) if results])
    is_at_most = any(not name.startswith("when") for name in not_tried)
    if is_agent and (lesson.reviewed or lesson.mistake):
        notes += _misses(lesson, [each for each in tried if each.is_this_run])
    if not (lesson.remind or is_at_most) and len(matched) >= max(_ENOUGH_TO_WARN, _LARGE_SHARE * len(tried)):
        notes.append(f"That is a large share. If some of those are allowed, narrow it with `edit {lesson.id}`.")
    counts = " and ".join(filter(None, [_count(calls, "recent call"), _count(files, "recently changed file")]))
    summary = f"It would have {'been told at' if lesson.remind else 'stopped'} "
    summary += f"{'at most ' if is_at_most and matched else ''}{counts}."
    if calls and workspace.runs.has_paused(lesson.id):
        summary += " The calls that it turned back never ran, and are not among those."
    if not_tried:
        summary += f" Not tried, since the record does not show it: {', '.join(not_tried)}."
    samples = tuple(dict.fromkeys(clip(each.text, _SAMPLE_LENGTH) for each in matched))[:_SAMPLES]
    return Tryout(len(matched), len(tried), summary, samples, not_tried, tuple(notes))


def _split(lesson: Lesson) -> tuple[Lesson, Lesson]:
    """Cut the lesson down twice: to what a call's record can show, and to what a changed file can."""

    def part(triggers: list[Trigger], kinds: tuple[str, ...]) -> Lesson:
        return lesson._replace(
            when=tuple(trigger for trigger in triggers if trigger.kind in kinds),
            only=tuple(trigger for trigger in lesson.only if trigger.kind in kinds),
            unless=tuple(trigger for trigger in lesson.unless if trigger.kind in kinds),
        )

    about_lines = [trigger for trigger in lesson.when if looks_at_content(lesson._replace(when=(trigger,)))]
    others = [trigger for trigger in lesson.when if trigger not in about_lines]
    return part(others, _SHOWN_BY_CALL), part(about_lines, _SHOWN_BY_FILE)


def _left_out(lesson: Lesson, parts: list[Lesson]) -> tuple[str, ...]:
    """Name the kinds, each with its list, that one of the parts that were tried lacks."""
    triggers = {trigger for part in parts for trigger in part.when}
    names = [f"when {each.kind}" for each in for_events(lesson.when, "action", "stop") if each not in triggers]
    for part in parts:
        names += [f"only {each.kind}" for each in lesson.only if each not in part.only]
        names += [f"unless {each.kind}" for each in lesson.unless if each not in part.unless]
    return tuple(dict.fromkeys(names))


def _try_calls(workspace: Workspace, lesson: Lesson, past: list[tuple[str, CallRecord]], run: str) -> list[_Tried]:
    """Try it on each call, as its run stood then. The result has the latest first, as `past` does."""
    kinds = {trigger.kind for trigger in lesson.when}
    trails: dict[str, list[Deed]] = defaultdict(list)
    tried = []
    for its_run, call in reversed(past):
        situation = _situation(workspace, call, History(prompt=None, trail=trails[its_run], changed=None, staged=None))
        is_match = bool(hits(situation, lesson, "action", _stakes(lesson)))
        is_of_its_sort = situation.command if kinds == {"command"} else "tool" in kinds or situation.files
        tried.append(_Tried(_in_words(workspace, call), is_match, its_run == run, bool(is_of_its_sort)))
        trails[its_run] += [(what, subject, folder) for what, subject, folder in call.trail]
    return tried[::-1]


def _try_files(workspace: Workspace, lesson: Lesson, past: list[tuple[str, CallRecord]], run: str) -> list[_Tried]:
    """Try it on how the files that recent calls wrote differ from when the latest run began. No record has that."""
    written: dict[str, bool] = {}  # each with whether this run wrote it, the latest first
    for its_run, call in past:
        for role, path in _situation(workspace, call, History()).files:
            if role in ("write", "remove"):
                written[path] = written.get(path, False) or its_run == run
    if not written:
        return []
    from hardwon.checks.worktree import Worktree

    edits = Worktree(workspace.project, run).edits_since(workspace.runs.previous_start(""), written)
    by_path = {edit.path: edit for edit in edits}
    tried = []
    for path in (path for path in written if path in by_path):
        situation = Situation(root=workspace.project.root, edits=[by_path[path]])
        found = hits(situation, lesson, "action", _stakes(lesson))
        tried.append(_Tried(where(found[0]) if found else path, bool(found), written[path]))
    return tried


def _misses(lesson: Lesson, this_run: list[_Tried]) -> list[str]:
    """Warn an agent whose trigger does not match the call that it was corrected for."""
    # The mistake may quote the right call too, so it is enough that one of those it quotes is matched.
    spans = [" ".join(span.split()) for span in lesson.mistake.split("`")[1::2] if span.strip()]
    of_its_sort = [each for each in this_run if each.is_of_its_sort]
    quoted = [each for each in of_its_sort if any(f" {span} " in f" {each.text} " for span in spans)]
    mend = f"Mend it with `edit {lesson.id}`"
    if quoted and not any(each.is_match for each in quoted) and not looks_at_content(lesson):
        call = code_span(clip(quoted[0].text, _SAMPLE_LENGTH))
        return [f"The trigger misses {call}, which this run made and the mistake quotes. {mend}."]
    if not of_its_sort or any(each.is_match for each in this_run):
        return []
    latest = list(dict.fromkeys(code_span(clip(each.text, _SAMPLE_LENGTH)) for each in of_its_sort))[:_SAMPLES]
    undone = ", unless that is already undone" if looks_at_content(lesson) else ""
    return [
        f"Nothing in this run matches, so the trigger may miss the offending call{undone}. "
        f"The latest of that sort: {', '.join(latest)}. {mend} if one of those was it."
    ]


def _count(tried: list[_Tried], noun: str) -> str:
    if not tried:
        return ""
    return f"{sum(each.is_match for each in tried):,} of {len(tried):,} {noun}{'s' if len(tried) > 1 else ''}"


def _stakes(lesson: Lesson) -> Stakes:
    return "show" if lesson.remind else "pause"


def _situation(workspace: Workspace, call: CallRecord, history: History) -> Situation:
    args = {"command": call.command} if call.command else call.args | {"path": call.path}
    step = Step("action", tool=call.tool, args=args)
    return Situation.of(step, root=workspace.project.root, is_past=True, history=lambda: history)


def _in_words(workspace: Workspace, call: CallRecord) -> str:
    if call.path and not call.command:
        return f"{call.tool} {Situation(root=workspace.project.root).relative(call.path)}"
    return " ".join(call.action.split())
