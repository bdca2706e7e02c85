"""The lessons that apply in a situation, best first, each with the reason."""

from collections.abc import Callable
from typing import NamedTuple

from hardwon.core.lesson import Lesson, Trigger
from hardwon.matching import triggers
from hardwon.matching.kind import Hit
from hardwon.matching.kinds import KINDS, Event
from hardwon.matching.situation import Situation
from hardwon.recall.wording import runs
from hardwon.store.relevance import Fit, Query
from hardwon.store.workspace import Workspace
from hardwon.text.words import code_span

_MAX_CHECKED = 500
_SHORT_ERROR = 800
_SHARE_OF_A_LESSON = 0.3
_WORDS_FOR_ANY_LESSON = 5


class Match(NamedTuple):
    lesson: Lesson
    hits: list[Hit]
    """Empty when only the lesson's text fits."""
    score: float = 1

    @property
    def trigger(self) -> Trigger | None:
        return self.hits[0].trigger if self.hits else None


def find(
    workspace: Workspace, situation: Situation, on: Event, matters: Callable[[Match], bool] = lambda _: True
) -> list[Match]:
    """Find the lessons that apply to what has just happened, best first.

    If none of them `matters`, there are none, and their evidence is not read.
    """
    fired = _fired(workspace, situation, on)
    triggered = {match.lesson.id for match in fired}
    fitting = [match for match in _by_text(workspace, situation, on) if match.lesson.id not in triggered]
    if not any(map(matters, fired + fitting)):
        return []
    return _by_strength(workspace, situation, _ranked(workspace, fired) + _completed(workspace, fitting))


def by_trigger(workspace: Workspace, situation: Situation, on: Event) -> list[Match]:
    return _ranked(workspace, _fired(workspace, situation, on))


def _completed(workspace: Workspace, matches: list[Match]) -> list[Match]:
    lessons = workspace.lessons.completed([match.lesson for match in matches])
    return [match._replace(lesson=lessons[match.lesson.id]) for match in matches if match.lesson.id in lessons]


def _by_strength(workspace: Workspace, situation: Situation, matches: list[Match]) -> list[Match]:
    """Order the matches by how each has fared in situations like this one, and drop those that misled in them."""
    from hardwon.evidence.strength import UNTRIED, in_recall

    # A broad trigger's hundreds of matches must not cost a round trip each.
    ids = [match.lesson.id for match in matches]
    tried = workspace.evidence.with_telling(ids) if len(ids) > 1 else ids
    weighed = []
    for match in matches:
        if match.lesson.id not in tried:
            weighed.append(match)
        elif not (found := in_recall(workspace, match.lesson, situation.context, situation.variant)).quiet:
            weighed.append(match._replace(score=match.score * (found.value / UNTRIED) ** 2))
    return sorted(weighed, key=lambda match: -match.score)


def _candidates(workspace: Workspace, situation: Situation, on: Event) -> list[Lesson]:
    """Load the lessons that the index says may fire."""
    kinds = [kind for kind in KINDS.values() if kind.event == on and kind.applies(situation)]
    if not kinds:
        return []
    keys = {kind.name: kind.keys(situation) for kind in kinds}
    rows = workspace.index.candidates(list(keys), set().union(*keys.values()))
    ids = [id for id, kind, words in rows if KINDS[kind].may_fire(situation, keys[kind], words.split())]
    ids = ids[-_MAX_CHECKED:]
    for kind in kinds:
        if kind.is_vague(situation):
            ids += workspace.index.partly_triggered(kind.name, keys[kind.name])[-_MAX_CHECKED:]
    return workspace.lessons.to_try(list(dict.fromkeys(ids)))


def _fired(workspace: Workspace, situation: Situation, on: Event) -> list[Match]:
    tried = (Match(lesson, triggers.hits(situation, lesson, on)) for lesson in _candidates(workspace, situation, on))
    return [match for match in tried if match.hits]


def _ranked(workspace: Workspace, fired: list[Match]) -> list[Match]:
    """Order the lessons whose triggers have fired, and give each its reason."""
    ranked = []
    for lesson, hits, _ in _completed(workspace, fired):
        trigger = hits[0].trigger
        why = f"matched {trigger.kind} {code_span(trigger.value)}" if trigger.value else f"at the {trigger.kind}"
        worked = workspace.mistakes.times_worked(lesson.id) if lesson.origin == "recovery" else 0
        if worked:
            why += f"; this fix worked in {runs(worked)}"
        rank = (lesson.reviewed, worked, lesson.occurrences, len(trigger.value), lesson.date, lesson.id)
        ranked.append((rank, Match(lesson._replace(why=why), hits)))
    return [match for _, match in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _by_text(workspace: Workspace, situation: Situation, on: str) -> list[Match]:
    """Find the lessons whose text fits. For a command, only those with no trigger."""
    text = {"prompt": situation.prompt, "action": situation.command, "error": situation.error}.get(on, "")
    if on == "error" and len(text) > _SHORT_ERROR:
        from hardwon.matching.results.errors import error_line

        text = error_line(text)
    if not text or (on == "error" and situation.path and not situation.command):
        return []  # a tool for files has only the host's few messages
    text = text if on == "prompt" else _without_folders(text)
    found = _fitting(workspace, text, on)
    lessons = [lesson for lesson in workspace.lessons.to_try(list(found)) if on != "action" or not lesson.triggers]
    if lessons and on == "action" and (run_text := _without_folders(_what_runs(situation))).split() != text.split():
        found = _fitting(workspace, run_text, on)
    fits = [lesson for lesson in lessons if lesson.id in found and not triggers.is_excepted(situation, lesson)]
    if on == "action":
        fits = [lesson for lesson in fits if not _only_mentions(found[lesson.id])]
    fits.sort(key=lambda lesson: (-found[lesson.id].score, lesson.id))
    return [Match(lesson._replace(why=_why(on, found[lesson.id])), [], found[lesson.id].score) for lesson in fits]


def _only_mentions(fit: Fit) -> bool:
    """A command has so few words that a long lesson about something else may well hold them all."""
    return 0 < len(fit.words) < min(_WORDS_FOR_ANY_LESSON, _SHARE_OF_A_LESSON * fit.size)


def _fitting(workspace: Workspace, text: str, on: str) -> dict[str, Fit]:
    query = Query(workspace.index, text)
    return workspace.meanings.fitting(query, text, on) if workspace.meanings and query.lessons else query.fitting()


def _why(on: str, fit: Fit) -> str:
    subject = "command" if on == "action" else on
    return f"the {subject} " + (f"shares the words: {', '.join(fit.words[:5])}" if fit.words else "is close in meaning")


def _without_folders(text: str) -> str:
    """Every path in a project has the same few folders in it, so only a file's own name says anything."""
    if "/" not in text:
        return text
    return " ".join(word if "://" in word or "/" not in word else _last_part(word) for word in text.split())


def _last_part(path: str) -> str:
    folders, _, name = path.rstrip("/.").rpartition("/")
    return name if "/" in folders or "." in name else path  # `origin/main` and `@types/node` are names


def _what_runs(situation: Situation) -> str:
    """Give a line's words, less the text that it only prints or searches for, and the messages that it writes."""
    commands = [each for each in situation.commands if each.effect == "run" or each.arguments.root.effect != "look"]
    if len(commands) == len(situation.commands) and "\n" not in situation.command:
        return situation.command
    words = (word for command in commands for word in (*(w.program for w in command.wrappers), *command.words))
    return " ".join(word for word in words if "\n" not in word)
