import random

import pytest
from contract.stories import account, write_backlog
from distributed import Client, LocalCluster

from hardwon import Memory
from hardwon.recordings import batches
from hardwon.replay import EnvironmentReplay


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path_factory.mktemp("dask")}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers, Client(workers) as client:
        yield client.get_executor(pure=False)


def test_learn_on_a_dask_cluster_gives_what_one_process_does(opened, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_STEPS_IN_A_TASK", 20)
    log = write_backlog(tmp_path / "runs.jsonl", 40)
    alone, spread = opened(tenant="alone"), opened(tenant="spread")
    assert len(alone.learn(log).lessons) == len(spread.learn(log, executor=cluster).lessons) == 1
    assert account(alone) == account(spread)


def test_and_so_it_does_on_real_runs(repo, cluster, shared):
    runs = [path for path in sorted((shared / "data/runs").rglob("*.json*")) if "swebench" in str(path)]
    with Memory(tenant="alone") as alone, Memory(tenant="spread") as spread:
        one, many = alone.learn(*runs), spread.learn(*runs, executor=cluster)
        assert one.lessons
        assert (one.runs, one.steps) == (many.runs, many.steps)
        assert [each[:3] for each in one.mistakes] == [each[:3] for each in many.mistakes]
        assert account(alone) == account(spread)


def test_replays_on_a_dask_cluster_give_what_one_process_does(memory, cluster):
    class Doors:  # defined here, so that it travels to the workers by value
        def reset(self, seed):
            return "two doors"

        def step(self, action):
            return "", True, action == "left"

    def agent(turns, advice, seed):
        return "left" if random.Random(seed).random() < (0.9 if advice else 0.2) else "right"

    lesson, replayer = memory.remember("Take the left door."), EnvironmentReplay(Doors, agent, 1, ["right"], 0)
    alone = memory.verify(lesson.id, replayer, pairs=20)
    assert alone.verdict == "confirmed"
    assert memory.verify(lesson.id, replayer, pairs=20, executor=cluster) == alone
