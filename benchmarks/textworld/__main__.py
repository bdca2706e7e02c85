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
CLEAN = [(arm, "clean") for arm in ("none", "always-on", "monitor", "hardwon")]
POLLUTED = [(arm, "polluted") for arm in ("always-on", "hardwon")]  # the other two read no lessons
_BLOCK = 50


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
    add("--first", type=int, default=100, help="the first test seed; earlier designs were scored on those below 100")
    add("--test", type=int, default=200, help="test episodes for each arm")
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
            experiment.pollute()
            list(pool.map(experiment.score, blocks(CLEAN + POLLUTED, args.first, args.first + args.test)))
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

    publish(args.results, CLEAN + POLLUTED, args.plot or args.results / "plot.svg")


if __name__ == "__main__":
    main()
