"""The part of `speed` that searches the same lessons, with the same model, in the real mem0, Chroma and LangGraph.

They are installed apart from hardwon, in `.venv/peers`. All are given the vectors that hardwon computed.
"""

import json
import random
import sqlite3
import statistics
import subprocess
import sys
import time
import venv
from array import array
from contextlib import ExitStack, closing
from pathlib import Path

from hardwon.core.settings import Settings
from hardwon.meaning.embedder import fetched

ENVIRONMENT = Path(__file__).resolve().parents[1] / ".venv/peers"
PACKAGES = "mem0ai==2.2.1 chromadb==1.5.9 langgraph==1.3.6 langgraph-checkpoint-sqlite==3.1.2 orjson pysqlite3-binary"
PEERS = ("mem0", "chroma", "langgraph")
QUIET = {
    **dict.fromkeys(["MEM0_TELEMETRY", "ANONYMIZED_TELEMETRY", "LANGSMITH_TRACING"], "False"),
    **dict.fromkeys(["DO_NOT_TRACK", "ORT_DISABLE_TELEMETRY", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
}
SEARCHES, STARTS = 100, 7


def install():
    if not ENVIRONMENT.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=True)
    pip = [ENVIRONMENT / "bin/python", "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, *PACKAGES.split(), "onnxruntime", "tokenizers<1"], check=True, capture_output=True)


def compare(installed):
    install()
    model, rng = fetched(Settings().embedder), random.Random(2)

    def start(name, job="serve", python=None):
        python = python or (sys.executable if name == "hardwon" else ENVIRONMENT / "bin/python")
        command = [python, Path(__file__).with_name("peer_stores.py"), name, installed.folder, model, job]
        variables = installed.options["env"] | QUIET | {"MEM0_DIR": str(installed.folder / "mem0")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        return subprocess.Popen(command, cwd=installed.project, env=variables, **pipes)

    def search(process, text):
        print(text, file=process.stdin)
        return json.loads(process.stdout.readline())

    def find(process, rule):
        """Finding nothing is quick, so a search that does is not timed: it ends the run."""
        seconds, found = search(process, about(rule))
        if not found:
            sys.exit(f"{process.args[2]} found nothing for a search about a lesson that it holds.")
        return seconds, rule in found

    with ExitStack() as stack:
        running = {"hardwon": stack.enter_context(start("hardwon"))}
        print(f"embedding the lessons, once: {search(running['hardwon'], 'anything')[0]:.0f} s")
        rules = share_vectors(installed)
        for name in PEERS:
            search(running.setdefault(name, stack.enter_context(start(name, "fill"))), "anything")
        results = {name: [] for name in running}
        for rule in rng.sample(rules, SEARCHES):
            for name, process in running.items():
                results[name].append(find(process, rule))
    report("recall with embeddings", results)

    results = {name: [] for name in running}
    for rule in rng.sample(rules, STARTS):
        for name in results:
            started = time.perf_counter()
            with start(name, python=installed.python if name == "hardwon" else None) as process:
                is_right = find(process, rule)[1]
                results[name].append((time.perf_counter() - started, is_right))
    report("new process to first result, default install", results)


def about(rule):
    """A search that has eight of the rule's eleven words, in another order. It is the same for every store."""
    return "Please " + " ".join(random.Random(rule).sample(rule.rstrip(".").split(), 8))


def share_vectors(installed):
    """Returns the rules to search for: those with no trigger, since hardwon finds the others by that instead."""
    sql = "SELECT lesson, content ->> 'rule', vector FROM vectors JOIN versions USING (lesson)"
    with closing(sqlite3.connect(installed.project / ".git/hardwon/store.db")) as store:
        lessons = [(id, rule, array("f", vector).tolist()) for id, rule, vector in store.execute(sql)]
        triggered = {id for (id,) in store.execute("SELECT lesson FROM triggers")}
    (installed.folder / "lessons.json").write_text(json.dumps(lessons))
    return sorted(rule for id, rule, _ in lessons if id not in triggered)


def report(what, results):
    medians = {name: statistics.median(seconds for seconds, _ in each) for name, each in results.items()}
    print(what)
    for name, median in medians.items():
        right = f"the lesson was found in {sum(is_right for _, is_right in results[name])} of {len(results[name])}"
        print(f"  {name:10} {median * 1000:7.1f} ms ({median / medians['hardwon']:.1f}x), {right}")
