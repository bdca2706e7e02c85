"""A session that was forked, or resumed under a new id, opens with a copy of another's steps. They count once."""

from collections.abc import Iterable, Iterator

from hardwon.core.step import Step

RANDOM_ID_CHARS = 20  # a shorter id, such as `call_1`, is the same in runs that share nothing
_REMEMBERED = 200_000
_MAX_WAITING = 50


class SharedPast:
    def __init__(self) -> None:
        self._first_in: dict[int, tuple[str, bool]] = {}
        """The run that first had each series of turns and calls, by its hash, and whether that run is a fork."""

    def own_steps(self, run: str, steps: Iterable[Step]) -> Iterator[Step]:
        """Leave out the steps that another run began with too. Those before the first call wait to see if it did."""
        series = 0
        is_fork = has_random_id = has_called = has_copied = has_left = False
        waiting: list[Step] = []
        for step in steps:
            is_fork |= step.kind == "start" and bool(step.text)
            is_copy = False
            if is_marked := step.kind in ("turn", "action"):
                has_called |= step.kind == "action"
                has_random_id |= step.kind == "action" and len(step.call) >= RANDOM_ID_CHARS
                series = hash((series, step.text or step.call, step.tool, step.command))
                first, first_is_a_fork = self._note(series, run, is_fork)
                is_copy = first != run and (has_random_id or is_fork or first_is_a_fork)
            if has_left:
                yield step
            elif is_copy:
                waiting, has_copied = [], True
            elif (is_marked and (has_called or has_copied)) or len(waiting) > _MAX_WAITING:
                has_left = True
                yield from (*_less_results(waiting, has_copied), step)
            else:
                waiting.append(step)
        yield from [] if has_left else _less_results(waiting, has_copied)

    def _note(self, series: int, run: str, is_fork: bool) -> tuple[str, bool]:
        if len(self._first_in) > _REMEMBERED:
            self._first_in.clear()
        return self._first_in.setdefault(series, (run, is_fork))


def _less_results(waiting: list[Step], has_copied: bool) -> list[Step]:
    """The result of the last call that was copied is a copy too."""
    return [step for step in waiting if step.kind != "result" or not has_copied]
