"""Training, pollution and scoring. What is on record is never played again: the stores are rebuilt from it."""

import random
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import baselines, pollution, product, teacher
from .episode import Advisor, Episode, play
from .games import World, game_of
from .ledger import Ledger
from .model import Model
from .teacher import Note

_REPLAY_PAIRS = 6  # the fewest that can refute a lesson


class Experiment:
    def __init__(self, model: Model, results: Path, scratch: Path) -> None:
        self._model, self._scratch = model, scratch
        self._training, self._replays, self._verdicts, self.episodes = (
            Ledger(results / f"{name}.jsonl") for name in ("training", "replays", "verdicts", "episodes")
        )
        self._banks: dict[str, list[Note]] = {"clean": []}
        self._worlds: dict[int, World] = {}

    def close(self) -> None:
        for world in self._worlds.values():
            world.close()

    def train(self, episodes: int) -> None:
        """The agent learns as it goes, with hardwon. Every arm then gets the lessons that came of it."""
        notes = self._banks["clean"]
        with product.open_memory(self._store("clean")) as memory:
            for seed in range(episodes):
                row = self._training.find(seed=seed)
                advisor, forced = product.Hardwon(memory, f"train-{seed}"), row["choices"] if row else ()
                episode = play(self._world, "train", seed, self._model, advisor, forced)
                gold = self._world.gold_path("train", seed)
                corrections = [] if episode.won else teacher.corrections(game_of(seed), episode.actions, gold)
                for note in corrections:
                    product.file(memory, note)
                product.review(memory)
                known = {note.rule for note in notes + corrections}
                recoveries = [each for each in memory.list() if each.rule not in known]
                new = corrections + [Note(each.rule, teacher.TOPICS[game_of(seed)], ()) for each in recoveries]
                notes += new
                if not row:
                    taught = {"choices": episode.choices, "views": episode.views, "lessons": [n.rule for n in new]}
                    self._training.add(self._row(seed, episode) | taught)

    def pollute(self) -> None:
        """The new lessons are shuffled in. hardwon may replay the step that each machine lesson blames, once."""
        clean = self._banks["clean"]
        wrong = pollution.wrong_for(len({note.rule for note in clean}))
        shutil.copytree(self._store("clean"), self._store("polluted"))
        with product.open_memory(self._store("polluted")) as memory:
            for note in pollution.IRRELEVANT:
                product.file(memory, note)
            for game, note in wrong:
                id = product.file(memory, note, reviewed=False)
                if lost := self._training.find(game=game, won=False):
                    replay = memory.verify(id, self._blame(lost), pairs=_REPLAY_PAIRS)
                    if not self._verdicts.find(rule=note.rule):
                        self._verdicts.add({"rule": note.rule, "summary": replay.summary})
        bank = clean + pollution.IRRELEVANT + [note for _, note in wrong]
        self._banks["polluted"] = random.Random(0).sample(bank, len(bank))

    def score(self, block: tuple[str, str, list[int]]) -> None:
        arm, bank, seeds = block
        for seed in (seed for seed in seeds if not self.episodes.find(arm=arm, bank=bank, seed=seed)):
            with self._advisor(arm, bank) as advisor:
                episode = play(self._world, "test", seed, self._model, advisor)
            self.episodes.add({"arm": arm, "bank": bank} | self._row(seed, episode))

    @contextmanager
    def _advisor(self, arm: str, bank: str) -> Iterator[Advisor]:
        if arm == "hardwon":
            with product.frozen_copy(self._store(bank)) as memory:
                yield product.Hardwon(memory, "test")
        elif arm == "always-on":
            yield baselines.Playbook(self._banks[bank])
        else:
            yield baselines.Monitor() if arm == "monitor" else Advisor()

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

    @property
    def _world(self) -> World:
        if (thread := threading.get_ident()) not in self._worlds:
            self._worlds[thread] = World()
        return self._worlds[thread]


class _Told(Advisor):
    def __init__(self, advice: str) -> None:
        self._advice = advice

    def opening(self, task: str, view: str) -> str:
        return self._advice
