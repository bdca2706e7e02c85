"""Agents' steps while `learn` or `sync` is held at a known point. Nothing here depends on how long anything takes."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from contract.stories import NPM, write_backlog

from hardwon import Memory
from hardwon.recordings import batches
from hardwon.store import giving_way, waiting_room
from hardwon.upkeep import team_sync

PATIENCE = 60


@pytest.fixture
def memory(opened):
    memory = opened(settings={"pool_size": 1})
    memory.remember("Use pnpm here.", when="command:npm install")
    memory.promote(memory.remember("Never drop a table.", when="tool:drop_table").id, "gate")
    return memory


def take_steps(memory):
    """Take a run's steps, which must be answered by the store and recorded there at once."""
    run = memory.run("Tidy up.")
    assert run.before(*NPM).paused
    assert run.before("drop_table").denied
    run.after("bash", {"command": "pnpm add zod"}, "added")
    assert memory._workspace.spool.names() == []
    runs = memory._workspace.runs
    assert len(runs.calls_of(runs.load(run.id, ""), 10)) == 1


@contextmanager
def held(work, monkeypatch, module, function):
    """Do the work in a thread, which is kept at its first call of the function until the block ends."""
    reached, released, real = threading.Event(), threading.Event(), getattr(module, function)

    def holding(*arguments, **options):
        reached.set()
        released.wait()
        return real(*arguments, **options)

    monkeypatch.setattr(module, function, holding)
    with ThreadPoolExecutor(2) as threads:
        done = threads.submit(work)
        try:
            assert reached.wait(PATIENCE)
            yield lambda *call: threads.submit(*call).result(PATIENCE)
        finally:
            released.set()
        done.result()


def test_agents_go_on_during_learn(memory, tmp_path, monkeypatch):
    logs = write_backlog(tmp_path / "runs.jsonl", 3)
    with held(lambda: memory.learn(logs), monkeypatch, batches, "_mine_run") as meanwhile:
        meanwhile(take_steps, memory)
    assert any("STAGE=dev" in lesson.rule for lesson in memory.list())
    assert not os.path.exists(f"{memory._workspace.store}-waiting")


def test_agents_go_on_during_sync(memory, postgres, monkeypatch):
    url = postgres.new_database()
    with held(lambda: memory.sync(url), monkeypatch, team_sync, "_pass_evidence") as meanwhile:
        meanwhile(take_steps, memory)
    with Memory(url) as server:
        assert len(server.list()) == 2


def test_agents_on_a_server_go_on_while_a_sync_writes_to_it(repo, postgres, monkeypatch):
    url = postgres.new_database()
    with Memory(url, settings={"pool_size": 1}) as worker, Memory() as laptop:
        worker.remember("Use pnpm here.", when="command:npm install")
        worker.promote(worker.remember("Never drop a table.", when="tool:drop_table").id, "gate")
        laptop.remember("Quote prices in euros.")
        with held(lambda: laptop.sync(url), monkeypatch, team_sync, "_take_lesson") as meanwhile:
            meanwhile(take_steps, worker)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("is_elsewhere", [False, True], ids=["this process", "another process"])
def test_writing_that_would_never_pause_lets_an_agent_in(memory, opened, monkeypatch, is_elsewhere):
    monkeypatch.setattr(giving_way, "_LONGEST_TURN", float("inf"))
    monkeypatch.setattr(giving_way, "_FETCHED_AT_ONCE", 100_000)
    if is_elsewhere:
        monkeypatch.setattr(giving_way, "EVENTS_IN_PROGRESS", set())
    else:
        monkeypatch.setattr(waiting_room, "has_anyone", lambda room: False)
    writing, finished = threading.Event(), threading.Event()

    def write(_):
        writing.set()
        if finished.wait(0.001):
            raise InterruptedError

    with ThreadPoolExecutor(1) as thread:
        work = thread.submit(giving_way.in_turns, opened()._workspace.database, range(100_000), write)
        try:
            assert writing.wait(PATIENCE)
            take_steps(memory)
        finally:
            finished.set()
        assert isinstance(work.exception(), InterruptedError)


def test_long_work_ends_although_agents_never_pause(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(giving_way, "EVENTS_IN_PROGRESS", {"an event"})
    assert memory.learn(write_backlog(tmp_path / "runs.jsonl", 3)).runs == 3


def test_the_ticket_of_a_writer_that_was_killed_expires(tmp_path):
    room = str(tmp_path / "room")
    assert not waiting_room.has_anyone(room)
    with waiting_room.waiting(room):
        assert waiting_room.has_anyone(room)
        os.utime(os.path.join(room, *os.listdir(room)), (0, 0))
        assert not waiting_room.has_anyone(room)
