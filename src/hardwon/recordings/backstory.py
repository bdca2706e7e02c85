"""Looks up in recordings what the store lacks: the turn before a correction, and the edits behind a lint error."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator

from hardwon.core.lesson import Lesson
from hardwon.core.step import Step
from hardwon.matching.actions import effect
from hardwon.matching.edits.edit import Edit
from hardwon.matching.endings import file_name
from hardwon.matching.mistakes import RULE
from hardwon.matching.results.diagnostics import diagnostics_in
from hardwon.matching.results.reader import has_failed
from hardwon.matching.situation import Situation
from hardwon.recall.wording import without_ours
from hardwon.sanitize.storable import redact_and_clip
from hardwon.store.lesson_format import plain_wording
from hardwon.store.workspace import Workspace
from hardwon.text.speakers import own_words
from hardwon.transcripts import RecordedRun

_OPENING = 120  # characters by which a turn is known
_CALLS_BEFORE = 6
_EDITS_OF_A_FILE = 8
_CASES = 4  # of one lint error, each from another run
_LINES_OF_AN_EDIT = 30
_TELLING_LENGTH = 8  # a shorter line, such as `}`, is in any output


def turns_before(workspace: Workspace, runs: Iterable[RecordedRun], candidates: list[Lesson]) -> dict[str, str]:
    """Tell each candidate, by id, after what the person had asked and the agent had done. The text is redacted.

    Of a run that served a customer only the candidate is told, or the model could put their details back in it.
    """
    wanted: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    told = {}
    for lesson in candidates:
        for each in workspace.occurrences.of(lesson.id):
            wanted[each.run][_opening(each.words)] = lesson.id, each.words
            told[lesson.id] = each.words or lesson.rule
    for run in runs if wanted else ():
        is_told = run.key in wanted and not workspace.settings.anonymizes(run.is_a_hosts)
        for turn, before in _turns(run.steps) if is_told else ():
            if found := wanted[run.key].get(_opening(redact_and_clip(turn, 10 * _OPENING))):
                told[found[0]] = f"{before}\nThen the user said: {found[1]}".strip()
    return told


def _opening(words: str) -> str:
    return plain_wording(words)[:_OPENING]


def _turns(steps: Iterable[Step]) -> Iterator[tuple[str, str]]:
    asked = reply = ""
    calls: deque[Step] = deque(maxlen=_CALLS_BEFORE)
    for step in steps:
        if step.kind == "turn" and (words := own_words(without_ours(step.text))).strip():
            parts = {
                "The user had asked": redact_and_clip(asked, 300),
                "The agent's last calls": "; ".join(map(_call_in_words, calls)),
                "Its reply": redact_and_clip(reply, 500),
            }
            yield words, "\n".join(f"{label}: {text}" for label, text in parts.items() if text)
            asked, reply = words, ""
            calls.clear()
        elif step.kind == "action" and not step.agent and effect(step) in ("edit", "run"):
            calls.append(step)
        elif step.kind == "reply" and not step.agent:
            reply = step.text


def _call_in_words(call: Step) -> str:
    if call.command:
        return redact_and_clip(call.command, 200)
    added = [text for edit in _edits(call) for _, text in edit.added]
    return redact_and_clip("\n".join([f"{call.tool} {'/'.join(call.path.split('/')[-3:])}", *added]), 300)


def edits_behind(runs: Iterable[RecordedRun], mistakes: Collection[str]) -> dict[str, list[str]]:
    """Describe, for each of these lint errors, a few of the real edits that caused it. The text is redacted."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for run in runs if mistakes else ():
        edits: dict[int, deque[Edit]] = defaultdict(lambda: deque(maxlen=_EDITS_OF_A_FILE))
        for step in (step for step in run.steps if step.kind == "result" and step.ran):
            if not has_failed(step):
                for edit in _edits(step):
                    edits[file_name(edit.path)].append(edit)
                continue
            for each in diagnostics_in(step.text) if step.command else ():
                own = edits.get(file_name(each.path))
                if own and (mistake := RULE + each.rule) in mistakes and len(found[mistake]) < _CASES:
                    lines = redact_and_clip("\n".join(_suspects(own, step.text)), 1_200)
                    said = redact_and_clip(f'"{each.message}" in {each.path}', 300)
                    found[mistake].setdefault(run.key, f"{said}, after these lines were added:\n{lines}")
    return {mistake: list(cases.values()) for mistake, cases in found.items()}


def _edits(call: Step) -> list[Edit]:
    return Situation.of(call, root=call.folder, is_past=True).edits if effect(call) == "edit" else []


def _suspects(edits: deque[Edit], output: str) -> list[str]:
    """Pick the added lines that the linter quotes, or else the latest."""
    added = [text for edit in reversed(edits) for _, text in edit.added]
    quoted = [text for text in added if len(text.strip()) >= _TELLING_LENGTH and text.strip() in output]
    return list(dict.fromkeys(quoted or added))[:_LINES_OF_AN_EDIT]
