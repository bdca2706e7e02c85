"""Training, pollution and scoring. What is on record is never played again: the stores are rebuilt from it."""

import random
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from . import baselines, pollution, product, teacher
from .episode import Advisor, Episode, play
from .games import World, game_of
from .ledger import Ledger
from .model import Dice, Model
from .teacher import Note

_REPLAY_PAIRS = 6  # the fewest that can refute a lesson


class Experiment:
    def __init__(self, model: Model, results: Path, scratch: Path) -> None:
        self._model, self._scratch = model, scratch
        self._training, self._replays, self._verdicts, self.episodes = (
            Ledger(results / f"{name}.jsonl") for name in ("training", "replays", "verdicts", "episodes")
        )
        self._banks: dict[str, list[Note]] = {"clean": []}
        self._tasks: dict[int, str] = {}
        self._worlds: dict[int, World] = {}

    def close(self) -> None:
        for world in self._worlds.values():
            world.close()

    def train(self, episodes: int) -> None:
        """The agent learns as it goes, with hardwon. Every arm then gets the lessons that came of it."""
        notes = self._banks["clean"]
        with self._open("clean") as memory, self._open("unescalated") as unescalated:
            for seed in range(episodes):
                row, run = self._training.find(seed=seed), f"train-{seed}"
                advisor, forced = product.Hardwon(memory, run), row["choices"] if row else ()
                episode = play(self._world, "train", seed, self._model, advisor, forced)
                play(self._world, "train", seed, self._model, _Onlooker(unescalated, run), episode.actions)
                self._tasks[seed] = self._world.reset("train", seed)[0]
                gold = self._world.gold_path("train", seed)
                corrections = [] if episode.won else teacher.corrections(seed, episode.actions, gold)
                for note in corrections:
                    product.file(memory, note)
                    product.file(unescalated, note)
                product.review(memory, escalates=True)
                product.review(unescalated, escalates=False)
                known = {note.rule for note in notes + corrections}
                recoveries = [each for each in memory.list() if each.rule not in known]
                new = corrections + [Note(each.rule, teacher.TOPICS[game_of(seed)], (), seed) for each in recoveries]
                notes += new
                if not row:
                    taught = {"choices": episode.choices, "views": episode.views, "lessons": [n.rule for n in new]}
                    self._training.add(self._row(seed, episode) | taught)

    def pollute(self) -> None:
        """The new lessons are shuffled in. hardwon may replay the step that each machine lesson blames, once."""
        clean = self._banks["clean"]
        wrong = pollution.wrong_for(len({note.rule for note in clean}))
        shutil.copytree(self._store("clean"), self._store("polluted"))
        with self._open("polluted") as memory:
            for note in pollution.IRRELEVANT:
                product.file(memory, note)
            for index, (game, note) in enumerate(wrong):
                id = product.file(memory, note, reviewed=False)
                if lost := self._training.find(game=game, won=False):
                    note = note._replace(seed=lost["seed"])
                    replay = memory.verify(id, self._blame(lost), pairs=_REPLAY_PAIRS)
                    if not self._verdicts.find(rule=note.rule):
                        self._verdicts.add({"rule": note.rule, "summary": replay.summary})
                wrong[index] = game, note
        bank = clean + pollution.IRRELEVANT + [note for _, note in wrong]
        self._banks["polluted"] = random.Random(0).sample(bank, len(bank))

    def score(self, block: tuple[str, str, list[int]]) -> None:
        arm, bank, seeds = block
        for seed in (seed for seed in seeds if not self.episodes.find(arm=arm, bank=bank, seed=seed)):
            agent = Dice(seed) if arm.startswith("random") else self._model
            with self._advisor(arm, bank, seed) as advisor:
                episode = play(self._world, "test", seed, agent, advisor)
            self.episodes.add({"arm": arm, "bank": bank} | self._row(seed, episode))

    @contextmanager
    def _advisor(self, arm: str, bank: str, seed: int) -> Iterator[Advisor]:
        if "hardwon" in arm:
            escalates = arm != "hardwon-unescalated"
            with product.frozen_copy(self._store(bank if escalates else "unescalated"), escalates) as memory:
                yield product.Hardwon(memory, "test")
            return
        notes = self._banks[bank]
        of_this_game = [note for note in notes if note.seed is not None and game_of(note.seed) == game_of(seed)]
        yield {
            "random": Advisor,
            "none": Advisor,
            "monitor": baselines.Monitor,
            "always-on": partial(baselines.Playbook, notes),
            "reflections": partial(baselines.Reflections, of_this_game),
            "similarity": partial(baselines.Similar, notes, self._context),
            "sentry": partial(baselines.Sentry, of_this_game, self._labels),
        }[arm]()

    def _context(self, note: Note) -> str:
        """What a lesson is found by, besides its words: the task that it came from, and hardwon's triggers."""
        return " ".join([self._tasks.get(note.seed, ""), *(when.partition(":")[2] for when in note.when)])

    def _labels(self, note: Note) -> set[str]:
        row = self._training.find(seed=note.seed)
        steps = list(zip(row["actions"], row["views"], strict=True))
        return {baselines.diagnose(steps[: end + 1]) for end in range(len(steps))}

    def _blame(self, lost: dict) -> pollution.Blame:
        """The first step off the gold path. Replays are sampled, since greedy ones would all be the same."""
        seed, gold = lost["seed"], self._world.gold_path("train", lost["seed"])
        step = next((i for i, pair in enumerate(zip(lost["actions"], gold, strict=False)) if pair[0] != pair[1]), 0)

        def play_on(advice: str | None, sample: int) -> bool:
            key = {"seed": seed, "step": step, "advice": advice, "sample": sample}
            if not (row := self._replays.find(**key)):
                told = _Told(advice or "")
                episode = play(self._world, "train", seed, self._model, told, lost["actions"][:step], sample)
                row = self._replays.add(key | {"won": episode.won})
            return row["won"]

        return pollution.Blame(step, play_on)

    def _row(self, seed: int, episode: Episode) -> dict:
        tokens = sum(map(self._model.tokens, episode.added))
        counts = {"won": episode.won, "requests": len(episode.choices), "tokens": tokens}
        return {"seed": seed, "game": game_of(seed), **counts, "actions": episode.actions}

    def _store(self, name: str) -> Path:
        return self._scratch / name

    def _open(self, name: str):
        return product.open_memory(self._store(name), escalates=name != "unescalated")

    @property
    def _world(self) -> World:
        if (thread := threading.get_ident()) not in self._worlds:
            self._worlds[thread] = World()
        return self._worlds[thread]


class _Onlooker(product.Hardwon):
    """Follows an episode that has been played, so it turns nothing back."""

    def before(self, action: str) -> None:
        return None


class _Told(Advisor):
    def __init__(self, advice: str) -> None:
        self._advice = advice

    def opening(self, task: str, view: str) -> str:
        return self._advice
