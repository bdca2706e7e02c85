"""The experiment's harness, with the real games and hardwon. Only the model is scripted."""

import json
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

ROOT = Path(__file__).resolve().parents[1]
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="TextWorldExpress needs Java")


def scripted(messages, choices):
    """Dawdles until it has been told to take things, and then takes what it can."""
    told = "First take the loose object" in messages[0]["content"]
    return next((each for each in choices if each.startswith("take" if told else "inventory")), choices[0])


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, text = self.reply(body) if self.path == "/v1/chat/completions" else (404, "")
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"role": "assistant", "content": text}}]}).encode())

    def reply(self, body):
        self.server.requests.append(body)
        messages, offers = body["messages"], self.server.offers
        if "grammar" in body and offers == "grammar":
            return 200, " " + scripted(messages, re.findall(r'"(\w[^"]*)"', body["grammar"].partition("(")[2]))
        if "response_format" in body and offers == "schema":
            choices = body["response_format"]["json_schema"]["schema"]["properties"]["action"]["enum"]
            return 200, json.dumps({"action": scripted(messages, choices)})
        if "response_format" in body:
            return 400, ""
        listed = messages[-1]["content"].partition("Choose one of: ")[2]
        return 200, f"I will {scripted(messages, listed.split('; ')).upper()}." if listed else "Hello!"

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.offers, server.url = [], "grammar", f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def harness(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: import_module(f"benchmarks.textworld.{name}")


def bench(*args):
    command = [sys.executable, "-m", "benchmarks.textworld", *map(str, args)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@needs_java
def test_every_arm_plays_the_same_seeds_and_a_second_run_plays_only_what_is_missing(endpoint, tmp_path):
    args = ["--url", endpoint.url, "--results", tmp_path, "--train", 3, "--first", 0, "--test", 2]
    table = bench(*args, "--cache", tmp_path / "first")
    played = rows(record := tmp_path / "episodes.jsonl")
    first = {(row["arm"], row["bank"]): row for row in played if row["seed"] == 0}
    assert len(first) == len(table.splitlines()) - 2 == 6
    assert {(row["arm"], row["bank"]) for row in played if row["seed"] == 1} == first.keys()
    assert "First take the loose object that you see." in rows(tmp_path / "training.jsonl")[0]["lessons"]
    assert (first["none", "clean"]["actions"], first["none", "clean"]["tokens"]) == (["inventory"] * 8, 0)
    assert first["monitor", "clean"]["actions"][:2].count("inventory") == 1
    for arm in ("always-on", "hardwon"):
        assert first[arm, "clean"]["actions"][0].startswith("take"), arm
    assert first["always-on", "polluted"]["tokens"] > 3 * first["always-on", "clean"]["tokens"]
    assert len(rows(tmp_path / "verdicts.jsonl")) == 5
    assert "Episodes won" in (tmp_path / "plot.svg").read_text()

    record.write_bytes(record.read_bytes()[:-20])
    endpoint.requests.clear()
    assert bench(*args, "--cache", tmp_path / "second", "--constraint", "grammar") == table
    assert rows(record) == played
    assert 0 < len(endpoint.requests) <= played[-1]["requests"]


@pytest.mark.parametrize("offers", ["grammar", "schema", "nothing"])
def test_any_endpoint_gives_a_valid_action_and_is_asked_once(endpoint, harness, tmp_path, offers):
    endpoint.offers = offers
    messages = [{"role": "system", "content": "First take the loose object."}, {"role": "user", "content": "A hat."}]
    for asks in (True, False):
        endpoint.requests.clear()
        model = harness("model").Model([endpoint.url], "any", tmp_path / "cache")
        assert model.choose(messages, ["inventory", "take red hat", "wait"]) == "take red hat"
        assert model.choose(messages, ["wait"]) == "wait"
        assert bool(endpoint.requests) == asks


def test_any_reply_becomes_a_valid_action(harness):
    nearest = harness("model").nearest

    @given(st.text())
    def check(reply):
        assert nearest(reply, ["move east", "take coin"]) in ("move east", "take coin")

    check()


@needs_java
def test_the_shortened_gold_paths_win_in_five_steps(harness):
    world = harness("games").World()
    try:
        for seed in range(30):
            gold = world.gold_path("train", seed)
            world.reset("train", seed)
            assert [world.step(action).won for action in gold][-1], seed
            assert len(gold) <= 5
    finally:
        world.close()


def test_the_paired_test_counts_only_the_seeds_that_both_played(harness):
    ours = {seed: {"won": seed > 0} for seed in range(20)}
    theirs = {seed: {"won": seed in (0, 9)} for seed in range(10)}
    assert harness("report").paired(ours, theirs) == "+8 −1, p = 0.039"


def test_the_manual_gives_the_table_of_the_committed_results(tmp_path):
    assert bench("--report", "--plot", tmp_path / "plot.svg") in (ROOT / "docs/experiment.md").read_text()
