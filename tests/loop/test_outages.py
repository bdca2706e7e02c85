"""A PostgreSQL server that is down, hangs, or is newer than we are. A relay on loopback stands for the network."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from contract.stories import NPM, recover
from support import cli, everything_written

from hardwon import Memory, StoreError, StoreUnreachableError
from hardwon.core.step import Step
from hardwon.frameworks.episode import MemoryProvider
from hardwon.loop.live import LiveRun
from hardwon.store import bulletin
from hardwon.store.postgres import database, pool

PUSH = ("bash", {"command": "git push -f"})


@pytest.fixture
def url(repo, postgres, relay, monkeypatch):
    monkeypatch.setattr(database, "_LONGEST_REST", 0)
    return relay.in_front_of(postgres.new_database())


@pytest.fixture
def memory(url):
    with Memory(url) as memory:
        memory.remember("Use pnpm here.", when="command:npm install")
        memory.promote(memory.remember("Test first.", when="command:git push -f").id, "gate", require="make test")
        yield memory


def calls(memory):
    return [record.command for _, record in reversed(memory._workspace.runs.past_calls(100))]


@pytest.mark.parametrize("mode", ["down", "hung"])
def test_an_outage_costs_only_the_advice(memory, relay, repo, mode, monkeypatch, caplog):
    tested, untested = memory.run(), memory.run()
    tested.after("bash", {"command": "make test"}, "3 passed", ok=True)
    relay.mode = mode
    with monkeypatch.context() as impatient:
        impatient.setattr(memory._workspace.database, "_timeout", 0.2)
        assert untested.before(*NPM) is None
        assert (tested.before(*PUSH), untested.before(*PUSH).denied) == (None, True)
        untested.after("bash", {"command": "API_TOKEN=Zq8xV2mK9pL4wR7tY3nB6cH1 make test"}, "3 passed", ok=True)
        assert untested.before(*PUSH) is None
    assert b"Zq8xV2mK9pL4wR7tY3nB6cH1" not in everything_written(repo)
    assert (caplog.text.count("No advice for this step"), "cannot be reached" in caplog.text) == (1, True)
    assert "not-a-real-password" not in caplog.text
    relay.mode = "up"
    relay.cut(*relay.sockets)
    assert len(calls(memory)) == 1
    assert memory.status()["shown"] == 1  # the denial. The pause that nobody saw is not counted, and is still to come
    assert untested.before(*NPM).paused
    assert len(calls(memory)) == 2


def test_a_worker_that_starts_in_an_outage_knows_the_gates_and_leaves_its_events_to_the_next(memory, relay, url):
    relay.mode = "down"
    with Memory(url) as late:
        assert late.run().before(*PUSH).denied
        recover(late, "first")
        with pytest.raises(StoreUnreachableError):
            late.remember("This is not acknowledged.")
    assert "cannot be reached" in cli("--store", url, "list", status=1)
    relay.mode = "up"
    memory.list()
    assert "STAGE=dev" in recover(memory, "second").text


def test_a_gate_for_all_tenants_holds_in_an_outage_for_a_tenant_that_is_new_and_a_lifted_one_does_not(
    relay, url, tmp_path
):
    elsewhere = tmp_path / "operator"
    elsewhere.mkdir()
    with Memory(url, all_tenants=True, root=elsewhere) as fleet, Memory(url) as worker:
        wipe, purge = (fleet.remember(f"Never {tool}.", when=f"tool:{tool}") for tool in ("wipe", "purge"))
        for lesson in (wipe, purge):
            fleet.promote(lesson.id, "gate")
        assert worker.run(tenant="acme").before("purge").denied
        fleet.demote(purge.id)
        worker.run(tenant="zenith").before("search")
    bulletin._latest.clear()  # as in a new process
    relay.mode = "down"
    with Memory(url) as late:
        for tenant in ("acme", "never seen"):
            run = late.run(tenant=tenant)
            assert (run.before("wipe").denied, run.before("purge")) == (True, None)


def test_a_commit_whose_answer_is_lost_counts_once(memory, relay):
    run = memory.run()
    relay.mode = "lose a commit"
    run.after("bash", {"command": "make build"}, "done", ok=True)
    assert (relay.mode, len(memory._workspace.spool.names())) == ("down", 1)
    relay.mode = "up"
    memory.list()
    assert calls(memory) == ["make build"]


def test_a_crash_between_delivering_an_event_and_clearing_it_counts_once(memory, relay, monkeypatch):
    run = memory.run()
    relay.mode = "down"
    for command in ("make a", "make b"):
        run.after("bash", {"command": command}, "done", ok=True)
    relay.mode = "up"
    with monkeypatch.context() as crash:
        crash.setattr(memory._workspace.spool, "discard", lambda name: None)
        memory.list()
    memory.list()
    assert (calls(memory), memory._workspace.spool.names()) == (["make a", "make b"], [])


def test_after_a_failure_agents_are_spared_the_next_tries(memory, relay, monkeypatch):
    monkeypatch.setattr(database, "_SHORTEST_REST", 600)
    monkeypatch.setattr(database, "_LONGEST_REST", 600)
    run, relay.mode = memory.run(), "down"
    run.before(*NPM)
    relay.mode = "up"
    assert run.before(*NPM) is None
    memory.list()
    assert run.before(*NPM).paused


def test_a_newer_schema_is_refused(repo, postgres):
    Memory(url := postgres.new_database()).close()
    with psycopg.connect(url) as connection:
        connection.execute("INSERT INTO hardwon_data.migrations VALUES (999)")
    with pytest.raises(StoreError, match="newer hardwon"):
        Memory(url)


def test_a_migration_that_fails_leaves_nothing_behind(repo, postgres, monkeypatch):
    url = postgres.new_database()
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, "CREATE TABLE broken (;"])
    with pytest.raises(StoreError, match="syntax"):
        Memory(url)
    with psycopg.connect(url) as connection:
        assert not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname LIKE 'hardwon%'").fetchall()


def test_opening_and_closing_leaves_no_thread_or_connection(repo, postgres):
    url = postgres.new_database()
    for tenant in range(20):
        with Memory(url, tenant=str(tenant)) as memory:
            memory.recall("anything")
    for thread in [each for each in threading.enumerate() if each.name.startswith("pool-")]:
        thread.join(120)
        assert not thread.is_alive()


def test_a_command_gives_up_on_a_server_that_hangs_but_not_on_one_that_is_slow(url, relay, monkeypatch):
    monkeypatch.setattr(pool, "_SILENCE", 0)
    with Memory(url) as memory:
        assert memory._workspace.database.value("SELECT 7 FROM pg_sleep(0.3)") == 7
        monkeypatch.setattr(database, "_CONNECTING", 0.01)
        memory._workspace.database._pool._connections.kwargs["connect_timeout"] = 2  # the least that psycopg takes
        relay.mode = "hung"
        with pytest.raises(StoreUnreachableError):
            memory.remember("This is not acknowledged.")


def test_an_event_that_the_server_can_never_take_holds_up_nothing(memory):
    unindexable = random.Random(0).randbytes(4_000).hex()
    MemoryProvider(memory).episode("r", agent=unindexable).after("bash", {"command": "make a"}, "done", ok=True)
    assert len(memory._workspace.spool.names()) == 1
    assert len(memory.list()) == 2
    notice = memory.answer(LiveRun("r"), [Step("turn", "Go on.")]).notice
    assert ("could not record" in notice, memory._workspace.spool.names()) == (True, [])


def test_a_command_that_catches_up_holds_no_run_while_it_waits_for_the_lessons(memory, relay):
    relay.mode = "down"
    memory.run(id="r").said("No, never deploy on Fridays.")
    relay.mode = "up"
    held = memory._workspace.database
    with ThreadPoolExecutor(1) as elsewhere, held.transaction():
        reading = elsewhere.submit(memory.review)
        while not (reading.done() or held.rows("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")):
            pass
        assert held.lock("run r", wait=False)
    assert "No, never deploy on Fridays." in [each.rule for each in memory.review()]


def test_expressions_in_an_outage_hold_on_arguments_and_lose_no_result(memory, relay):
    large = memory.remember("Refund at most 500.", when="tool:refund", only="cel:args.amount > 500")
    shipped = "cel:latest('get_order').exists(o, o.status == 'shipped')"
    for lesson in (large, memory.remember("Cancel only pending orders.", when="tool:cancel", only=shipped)):
        memory.promote(lesson.id, "gate")
    run = memory.run("Cancel it")
    relay.mode = "down"
    assert (run.before("refund", {"amount": 5}), run.before("refund", {"amount": 501}).denied) == (None, True)
    run.after("get_order", {}, {"before": "x" * 9_000, "status": "pending", "after": "x" * 9_000})
    assert "earlier calls could not be read" in run.before("cancel", {}).text
    relay.mode = "up"
    relay.cut(*relay.sockets)
    memory.list()
    assert run.before("cancel", {}) is None
