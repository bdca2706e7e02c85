"""Whether a lesson's triggers fire in a situation. What each kind means is in `kinds.py`."""

from collections.abc import Iterable

from hardwon.core.lesson import Trigger
from hardwon.matching.kinds import KINDS, Event, Kind, Stakes, Subject
from hardwon.matching.situation import Situation
from hardwon.text.words import is_common, stem

_UNKNOWN = Kind()
_SHOWING = Stakes()


def kind_of(trigger: Trigger) -> Kind:
    """Look up the trigger's kind. One from a later release never fires, and spares nothing."""
    return KINDS.get(trigger.kind, _UNKNOWN)


def for_events(triggers: Iterable[Trigger], *events: Event) -> list[Trigger]:
    """Pick the triggers that can fire on these events."""
    return [trigger for trigger in triggers if kind_of(trigger).event in events]


def values_of(triggers: Iterable[Trigger], *sorts: str) -> list[str]:
    """List the values that are of these sorts, such as `glob` or `command`."""
    return [trigger.value for trigger in triggers if kind_of(trigger).value in sorts]


def required_words(trigger: Trigger) -> list[str]:
    """List the words without which the trigger cannot fire, the most telling first. It is indexed under that one."""
    found = set(kind_of(trigger).required_words(trigger.value))
    return sorted(found, key=lambda word: (is_common(stem(word)), -len(word), word))


def subjects(
    situation: Situation, trigger: Trigger, unless: tuple[Trigger, ...] = (), stakes: Stakes = _SHOWING
) -> list[Subject]:
    """List the things here that the trigger fires for, and that no exception covers."""
    found = kind_of(trigger).subjects(situation, trigger.value, stakes)
    return [subject for subject in found if not _is_spared(situation, unless, subject, stakes)]


def first_fired(
    situation: Situation, triggers: Iterable[Trigger], unless: tuple[Trigger, ...] = (), stakes: Stakes = _SHOWING
) -> Trigger | None:
    return next((trigger for trigger in triggers if subjects(situation, trigger, unless, stakes)), None)


def is_excepted(situation: Situation, unless: tuple[Trigger, ...]) -> bool:
    """Whether an exception covers anything here."""
    return _is_spared(situation, unless, Subject(), _SHOWING)


def _is_spared(situation: Situation, unless: tuple[Trigger, ...], subject: Subject, stakes: Stakes) -> bool:
    return any(kind_of(exception).covers(situation, exception.value, subject, stakes) for exception in unless)
