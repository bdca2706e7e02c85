"""hardwon, through its public API and with its default settings, but with `refuse_repeats` and no `semantic`."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hardwon import Advice, Memory

from .episode import Advisor, Objection
from .teacher import Note


class Hardwon(Advisor):
    def __init__(self, memory: Memory, run: str) -> None:
        self._memory, self._id, self._early = memory, run, ""

    def opening(self, task: str, view: str) -> str:
        self._run = self._memory.run(task, id=self._id)
        return _text(self._run.opening())

    def before(self, action: str) -> Objection | None:
        advice = self._run.before("game", {"command": action})
        if advice and (advice.paused or advice.denied):
            return Objection(advice.text, is_final=advice.denied)
        self._early = _text(advice)
        return None

    def after(self, action: str, view: str) -> str:
        return f"{self._early}\n{_text(self._run.after('game', {'command': action}, view))}".strip()

    def finish(self, won: bool) -> None:
        self._run.finish(success=won)


def open_memory(store: Path, frozen: bool = False) -> Memory:
    """`store` is a folder. A tenant's store has no instruction file, so what is promoted opens each run."""
    store.mkdir(exist_ok=True)
    settings = {"semantic": False, "refuse_repeats": True, "frozen": frozen}
    return Memory(store / "store.db", tenant="player", root=store, settings=settings)


@contextmanager
def frozen_copy(store: Path) -> Iterator[Memory]:
    """So that nothing from one test episode, not even a lesson's strength, reaches the next."""
    with (
        tempfile.TemporaryDirectory() as folder,
        open_memory(Path(shutil.copytree(store, folder, dirs_exist_ok=True)), frozen=True) as memory,
    ):
        yield memory


def file(memory: Memory, note: Note, reviewed: bool = True) -> str:
    return memory.remember(note.rule, topic=note.topic, when=note.when, reviewed=reviewed).id


def review(memory: Memory) -> None:
    """The operator stands by those of its own lessons that are flagged, and makes each move up that is proposed."""
    memory.review(accept=[each.lesson.id for each in memory.questions() if each.lesson.reviewed and not each.proposal])
    for each in memory.questions():
        if each.proposal and each.proposal.to in ("skill", "instructions", "gate"):
            memory.promote(each.lesson.id, each.proposal.to)


def _text(advice: Advice | None) -> str:
    return advice.text if advice else ""
