"""Play the episodes that are not on record yet, then print the table and draw the plot."""

import argparse
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai

from .experiment import Experiment
from .games import game_of
from .model import CONSTRAINTS, Model

HERE = Path(__file__).parent
MAIN = [(arm, "clean") for arm in ("none", "always-on", "hardwon", "monitor")]
OTHERS = [
    (arm, "clean") for arm in ("random", "random-hardwon", "reflections", "similarity", "sentry", "hardwon-unescalated")
]
POLLUTED = [(arm, "polluted") for arm in ("always-on", "similarity", "hardwon")]
_BLOCK = 15


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 dev.py bench textworld", description=__doc__)
    add = parser.add_argument
    add("--url", action="append", help="an OpenAI-compatible endpoint; each one given is a worker")
    add("--model", default="smollm2-1.7b-q4_0", help="its key, if it needs one, is read from TEXTWORLD_API_KEY")
    add("--constraint", choices=CONSTRAINTS, help="how replies are kept to valid actions (default: find out)")
    add("--results", type=Path, help="default: a folder named for the model, in benchmarks/textworld/results")
    add("--cache", type=Path, default=HERE / "replies.jsonl")
    add("--plot", type=Path, help="default: plot.svg among the results")
    add("--train", type=int, default=36, help="training episodes")
    add("--all", type=int, default=30, help="test episodes for every arm")
    add("--main", type=int, default=100, help="test episodes for no memory, always-on, hardwon and the monitor")
    add("--report", action="store_true", help="play nothing")
    return parser.parse_args()


def blocks(arms: list[tuple[str, str]], start: int, stop: int) -> Iterator[tuple[str, str, list[int]]]:
    """The arms advance together, so that a cut-off leaves pairs. A game's episodes share a prompt, so are adjacent."""
    for first in range(start, stop, _BLOCK):
        for arm, bank in arms:
            yield arm, bank, sorted(range(first, min(first + _BLOCK, stop)), key=game_of)


def run(args: argparse.Namespace) -> None:
    urls = args.url or ["http://127.0.0.1:8080/v1"]
    with tempfile.TemporaryDirectory() as scratch:
        experiment = Experiment(Model(urls, args.model, args.cache, args.constraint), args.results, Path(scratch))
        pool = ThreadPoolExecutor(len(urls))
        try:
            experiment.train(args.train)
            list(pool.map(experiment.score, blocks(MAIN + OTHERS, 0, args.all)))
            experiment.pollute()
            list(pool.map(experiment.score, [*blocks(POLLUTED, 0, args.all), *blocks(MAIN, args.all, args.main)]))
        except openai.APIError as error:
            raise SystemExit(f"No answer from {' or '.join(urls)}: {error} What was played is kept.") from None
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            experiment.close()


def main() -> None:
    args = options()
    args.results = args.results or HERE / "results" / args.model.replace("/", "_")
    if not args.report:
        run(args)
    from .report import publish

    publish(args.results, MAIN + OTHERS + POLLUTED, args.plot or args.results / "plot.svg")


if __name__ == "__main__":
    main()
