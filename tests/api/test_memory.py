import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from hardwon import Memory


def test_a_run_is_paused_advised_and_corrected(memory):
    lesson = memory.remember("Use pnpm here.", category="convention", when=["command:npm install"])
    memory.remember("Delete the lock file.", when=["error:ERESOLVE"])
    with memory.run("Add zod to the web app") as run:
        advice = run.before("bash", {"command": "npm install zod"})
        assert (advice.paused, advice.denied, advice.lessons[0].id) == (True, False, lesson.id)
        assert run.before("bash", '{"command": "npm install zod"}') is None
        assert "lock file" in run.after("bash", {"command": "npm install zod"}, "npm error ERESOLVE", ok=False).text
        assert "remember" in run.said("No, never add packages without asking.").text
        run.finish(success=True)
    assert [each.status for each in memory.review()] == ["candidate"]


def test_lessons_for_the_task_are_delivered_once_one_way_or_the_other(memory):
    memory.remember("Stripe webhooks must be idempotent.")
    taken, left = memory.run("Add a Stripe webhook"), memory.run("Add a Stripe webhook")
    assert "idempotent" in taken.opening().text
    assert taken.before("ls") is None
    assert "idempotent" in left.before("ls").text
    assert left.before("ls") is None


def test_no_exception_of_ours_reaches_the_agent_but_its_own_does(memory, caplog):
    with pytest.raises(ZeroDivisionError), memory.run("task") as run:
        1 / 0  # noqa: B018
    memory.close()
    assert run.after("bash", {"command": "ls"}, b"\xff") is None
    assert "No advice for this step" in caplog.text


def test_threads_share_one_memory_and_their_runs_do_not_mix(memory):
    memory.remember("Use pnpm.", when=["command:npm install"])

    def episode(number):
        memory.remember(f"Rule about topic{number}")
        with memory.run() as run:
            return [bool(run.before("bash", {"command": "npm install"})) for _ in range(2)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(episode, range(50))) == [[True, False]] * 50
    assert len(memory.list()) == 51


def test_opening_and_closing_leaks_no_descriptors(repo):
    before = len(os.listdir("/dev/fd"))
    kept = []
    for _ in range(100):
        with Memory() as memory:
            kept.append((memory, memory.recall("anything")))
    assert len(os.listdir("/dev/fd")) <= before


def test_a_store_of_ones_own(repo, tmp_path):
    with Memory(tmp_path / "own.db") as memory:
        memory.remember("Use pnpm.")
    assert (tmp_path / "own.db").exists()
    assert not (repo / ".git/hardwon").exists()
