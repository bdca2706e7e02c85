"""Round trips to PostgreSQL, counted on the wire, and the freshness of what a worker keeps to save them."""

import random
from contextlib import ExitStack

import pytest

from hardwon import Memory, StoreError
from hardwon.frameworks.episode import MemoryProvider
from hardwon.store import runs
from hardwon.store.index import Index
from hardwon.store.postgres import lesson_copy

MOST = 6
REFUND = ("refund", {"order": "W1"})
UNDELIVERED = 'calls.exists(c, c.tool == "get_order" && c.result.status != "delivered")'
# Each is tried against some lesson or gate, and none makes one fire.
HEALTHY = [
    ("get_order", {"order": "W1"}, '{"status": "delivered"}'),
    ("refund", {"order": "W1"}, '{"refunded": true}'),
    ("bash", {"command": "make lint"}, "All checks passed."),
    ("bash", {"command": "make test"}, "3 passed in 0.1s"),
    ("bash", {"command": "npm install --global zod"}, "added 1 package"),
    ("bash", {"command": "cat invoices.csv"}, "total,12"),
    ("write_file", {"path": "cart.py", "content": "total = 1\n"}, "Written."),
    ("bash", {"command": "git push origin topic"}, "Everything up-to-date"),
]


@pytest.fixture
def opened(repo, postgres, relay):
    """Opens one more worker on the store."""
    url = relay.in_front_of(postgres.new_database())
    with ExitStack() as stack:
        yield lambda tenant="acme": stack.enter_context(Memory(url, tenant=tenant))


def furnished(memory):
    memory.remember("Look the order up before a refund.", when="tool:refund", unless="ran:get_order")
    memory.remember("Use pnpm here.", when="command:npm install", unless=["command:npm install --global", "prompt:npm"])
    memory.remember("Use the logger.", when=r"adds:/\bprint\(/", only="path:*.py")
    memory.remember("Invoices are rounded by the ledger service, never by hand in a spreadsheet.")
    memory.remember("Refund only what was delivered.", when="tool:refund", only=f"cel:{UNDELIVERED}")
    memory.remember("Apologize once.", when="prompt:complaint")
    memory.promote(memory.remember("Never drop a table.", when="tool:drop_table").id, "gate")
    memory.promote(memory.remember("Lint first.", when="command:git push").id, "gate", require="make lint")
    memory.promote(memory.remember("Test first.", when="command:make deploy").id, "gate", require="make test")
    return memory


def test_a_healthy_step_takes_two_round_trips_for_each_event(opened, relay):
    both = [furnished(opened(tenant)).run("Handle this complaint.") for tenant in ("acme", "zenith")]
    assert all(run.opening().lessons for run in both)  # so each has a trial open
    for tool, args, output in HEALTHY:
        for run in both:  # on one connection
            with relay.counting() as trips:
                assert (run.before(tool, args), run.after(tool, args, output)) == (None, None)
            assert len(trips) == 4, "\n".join(trip[5:160] for trip in trips)


def test_so_does_one_through_an_adapter_whose_run_moves_between_workers(opened, relay):
    workers = [MemoryProvider(memory) for memory in (furnished(opened()), opened())]
    for worker in workers:
        worker.episode("earlier").heard("Hello.")
    workers[0].episode("run").heard("Good morning.")
    for number, (tool, args, output) in enumerate(HEALTHY):
        episode = workers[number % 2].episode("run", agent="helper" if number > 3 else "")
        with relay.counting() as trips:
            assert not episode.advice(f"request {number}")
            assert not episode.before(tool, args, f"call {number}")
            episode.after(tool, args, output, call=f"call {number}")
        assert len(trips) == MOST, "\n".join(trip[5:160] for trip in trips)
    stored = workers[0].memory._workspace.runs
    assert len(stored.calls_of(stored.load("run", ""), 100)) == len(HEALTHY)


def test_repeating_a_standing_instruction_costs_no_further_trip(opened, relay):
    memory = opened()
    lesson = memory.promote(memory.remember("Quote prices in euros.").id, "instructions")
    episode = MemoryProvider(memory).episode("run")
    episode.heard("Good morning.")
    episode.advice("first")
    with relay.counting() as trips:
        assert lesson.rule in episode.advice("second")
    assert len(trips) == 2
    memory.retire(lesson.id)
    assert not episode.advice("third")


def test_rules_for_all_tenants_cost_a_step_nothing_and_are_copied_in_as_many_trips_however_many(opened, relay):
    with Memory(opened()._workspace.store, all_tenants=True) as rules:
        furnished(rules)
        copying = []
        for tenant in ("acme", "zenith"):
            memory = opened(tenant)
            with relay.counting() as trips:
                run = memory.run("Good morning.")
            copying.append(len(trips))
            for tool, args, output in HEALTHY:
                with relay.counting() as trips:
                    assert (run.before(tool, args), run.after(tool, args, output)) == (None, None)
                assert len(trips) == 4 + (tool == "get_order")  # the worker takes its own copy once
            for number in range(10):
                rules.remember(f"Keep out of aisle{tenant}{number}.", when=f"tool:aisle_{number}")
    assert copying[0] == copying[1]


def test_a_reminder_that_has_been_told_costs_nothing_more(opened, relay):
    memory = opened()
    memory.remember("Quote prices in euros.", when="tool:refund", remind=True)
    run = memory.run()
    assert run.before(*REFUND).lessons
    with relay.counting() as trips:
        assert run.before(*REFUND) is None
    assert len(trips) == 2


def test_a_call_that_many_lessons_are_about_takes_no_more_trips_than_one_that_some_are(opened, relay):
    counts = []
    for tenant, lessons in (("acme", 5), ("zenith", 25)):
        memory = opened(tenant)
        for number in range(lessons):
            memory.remember(f"Leave ledger{number} alone.", when="path:books/*.py")
        run = memory.run("Good morning.")
        with relay.counting() as trips:
            assert run.before("write_file", {"path": "books/cart.py", "content": "total = 1\n"}).paused
        counts.append(len(trips))
    assert counts[0] == counts[1]


def test_a_check_sees_the_whole_of_a_long_run_at_no_further_cost(opened, relay, monkeypatch):
    monkeypatch.setattr(runs, "_CALLS_READ_AHEAD", 3)
    run = furnished(opened()).run()
    run.after(*HEALTHY[0])
    for page in range(3):
        run.after("search", {"page": page}, f"page {page}")
    assert run.before(*REFUND) is None
    with relay.counting() as trips:
        assert run.before(*REFUND) is None
    assert len(trips) == 2


def test_what_another_worker_changes_holds_at_the_very_next_step(opened, relay):
    worker, person, stranger = furnished(opened()), opened(), opened("zenith")
    cancel = ("cancel", {"order": "W1"})
    assert worker.run().before(*cancel) is None
    lesson = person.remember("Ask why before you cancel.", when="tool:cancel")
    assert worker.run().before(*cancel).paused
    assert stranger.run().before(*cancel) is None
    person.edit(lesson.id, rule="Offer a voucher before you cancel.")
    assert "voucher" in worker.run().before(*cancel).text
    person.promote(lesson.id, "gate")
    assert worker.run().before(*cancel).denied
    person.demote(lesson.id)
    person.retire(lesson.id)
    with relay.counting() as trips:
        assert worker.run().before(*cancel) is None
    assert len(trips) == 3


def test_a_lesson_that_came_while_the_copy_was_made_goes_when_it_is_retired(opened):
    worker, person = furnished(opened()), opened()
    workspace = worker._workspace
    with workspace.database.transaction("a run", [lesson_copy.STAMP]):
        lesson = person.remember("Ask why before you cancel.", when="tool:cancel")
        assert workspace.index.triggered("tool", {"cancel"}) == [lesson.id]
    person.retire(lesson.id)
    assert worker.run().before("cancel") is None


def test_a_lesson_that_fires_has_its_latest_count(opened):
    worker, person = opened(), opened()
    person.remember("Ask why before you cancel.", when="tool:cancel")
    assert worker.run().before("cancel").lessons[0].occurrences == 1
    person.remember("Ask why before you cancel.", when="tool:cancel")
    assert worker.run().before("cancel").lessons[0].occurrences == 2


@pytest.mark.parametrize(("limit", "value"), [("MOST_LESSONS", 3), ("_AT_ONCE", 3)])
def test_lessons_hold_while_they_are_too_many_to_copy(opened, monkeypatch, limit, value):
    monkeypatch.setattr(lesson_copy, limit, value)
    worker = furnished(opened())
    assert [worker.run().before(*REFUND).paused for _ in range(4)] == [True] * 4
    assert len(worker._workspace.lessons._copy._latest.entries) == (len(worker.list()) if limit == "_AT_ONCE" else 0)


def test_the_copy_answers_as_the_server_does_after_any_changes(opened):
    rng = random.Random(0)
    words = "ledger voucher parcel carrier refund coupon invoice warranty".split()
    person, workspace = opened(), opened()._workspace
    server = Index(workspace.database)
    for number in range(25):
        active = person.list()
        if active and rng.random() < 0.3:
            person.retire(rng.choice(active).id)
        elif active and rng.random() < 0.3:
            person.edit(rng.choice(active).id, when=f"tool:{rng.choice(words)}_{number}")
        else:
            when = [f"command:make {word}" for word in rng.sample(words, rng.randint(0, 2))]
            person.remember(f"Check {' '.join(rng.sample(words, rng.randint(1, 5)))} in aisle{number}.", when=when)
        asked = rng.sample(words, 3)
        questions = {
            "candidates": (["command", "tool"], {"make", *asked}),
            "partly_triggered": ("command", set(asked)),
            "has": ("tool",),
            "counts": (asked,),
            "search": ({word: rng.random() for word in asked}, 4),
            "terms_of": ([lesson.id for lesson in active],),
        }
        with workspace.database.transaction("a run", [lesson_copy.STAMP]):
            assert workspace.lessons._copy.current()
            for name, given in questions.items():
                assert getattr(workspace.index, name)(*given) == getattr(server, name)(*given), name


def test_a_transaction_reads_its_own_writes_and_loses_them_all_if_one_fails(opened):
    database = opened()._workspace.database
    read, insert = ("SELECT name FROM synced_with",), "INSERT INTO synced_with (name) VALUES (?)"
    with ExitStack() as transaction:
        transaction.enter_context(database.session(1))
        transaction.enter_context(database.transaction("a run", [read]))
        assert database.rows(*read) == []
        database.write(insert, "100% 'quoted'; --")
        assert database.rows(*read) == [("100% 'quoted'; --",)]
        database.write(insert, "twice")
        database.write(insert, "twice")
        with pytest.raises(StoreError, match="duplicate"):
            transaction.close()
    assert database.rows(*read) == []
