"""A store that commit 3499b9b wrote, with runs under way, works whole. `released/write.py` shows what went into it."""

import gzip
import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support import Host

from hardwon import Memory
from hardwon.store.workspace import file_stamp

SAVED = Path(__file__).with_name("released")
PRINTED = json.loads(gzip.decompress((SAVED / "printed.json.gz").read_bytes()))
IDS = PRINTED["ids"]
RULES = {name: lesson["rule"] for name, id in IDS.items() for lesson in PRINTED["list"] if lesson["id"] == id}
PAUSING_COMMANDS = [
    ("pip", "pip3 install httpx"),
    ("pip", "pip install httpx"),
    ("npm", "npm run test"),
    ("npm", "npm test"),
    ("compose", "docker-compose down -v"),
    ("flush", "python3 manage.py flush --noinput"),
]


@pytest.fixture(autouse=True)
def just_after_it_was_written(monkeypatch):
    """Or its runs would one day be pruned, and its trials count as abandoned."""
    clock = time.time
    age = clock() - PRINTED["at"]
    monkeypatch.setattr(time, "time", lambda: clock() - age)


@pytest.fixture
def upgraded(repo):
    """The project as an upgrade finds it: the store takes the lessons file for one that it has already read."""
    state = repo / ".git/hardwon"
    (state / "spool").mkdir(parents=True)
    for event in (SAVED / "spool").iterdir():
        (state / "spool" / event.name).write_text(event.read_text().replace(PRINTED["root"], str(repo)))
    shutil.copy(SAVED / "spool.gates", state)
    lessons = shutil.copy(SAVED / "lessons.md", str(repo))
    (state / "store.db").write_bytes(gzip.decompress((SAVED / "store.db.gz").read_bytes()))
    with closing(sqlite3.connect(state / "store.db")) as store, store:
        store.execute("UPDATE files SET path = ?, stamp = ?", (lessons, file_stamp(lessons)))
        store.execute("UPDATE entries SET path = ?", (lessons,))
    yield repo
    assert (repo / "lessons.md").read_bytes() == (SAVED / "lessons.md").read_bytes()


def assert_holds(now, then):
    """All that was printed then is printed now. Later releases may add fields."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value)
    elif isinstance(then, list):
        for item_now, item_then in zip(now, then, strict=True):
            assert_holds(item_now, item_then)
    else:
        assert now == then


def assert_prints_the_same(memory):
    lessons = memory.list(all=True)
    assert_holds(json.loads(json.dumps([lesson.to_json() for lesson in lessons])), PRINTED["list"])
    shown = [lesson.to_json() | memory.evidence(lesson.id) for lesson in lessons]
    assert_holds(json.loads(json.dumps(shown)), PRINTED["show"])


def test_lessons_and_their_evidence_read_as_they_did(upgraded):
    with Memory() as memory:
        assert_prints_the_same(memory)


@pytest.mark.parametrize(("name", "command"), PAUSING_COMMANDS)
def test_a_command_trigger_pauses_through_the_stored_index(upgraded, name, command):
    answer = Host().before(command)
    assert answer.denied
    assert RULES[name] in answer.text


def test_the_other_kinds_of_trigger_fire_through_the_stored_index(upgraded):
    edit = Host().before(tool="Write", file_path=str(upgraded / "generated/api.py"), content="x")
    assert edit.denied
    assert RULES["path"] in edit.text
    ticket = Host().before(tool="mcp__github__create_issue", title="Slow cart")
    assert ticket.denied
    assert RULES["tool"] in ticket.text
    assert RULES["error"] in Host().fail("sh worker.sh", "Error: connection refused on port 5672").text
    assert RULES["prompt"] in Host().prompt("Add a total to the invoice").text
    assert RULES["skill"] in Host().before(tool="Skill", skill="release").text
    assert RULES["words"] in Host().prompt("Add two checkout banners, and translate them").text
    looping = Host()
    assert any(RULES["diagnosis"] in looping.fail("sh odd.sh", "error: no luck").text for _ in range(5))


def test_exceptions_and_retirements_still_hold(upgraded):
    for command in ("pip3 install --dry-run httpx", "docker-compose up", "make ship", "git push -f scratch"):
        assert not Host().before(command).denied, command
    assert not Host().before(tool="Write", file_path=str(upgraded / "generated/README.md"), content="x").denied
    host = Host()
    host.prompt("Tidy the legacy app")
    assert not host.before("npm run test").denied


def test_a_mined_lesson_is_shown_and_takes_the_next_recovery_as_its_own(upgraded):
    host = Host()
    assert "STAGE=dev" in host.fail("sh smoke.sh", "error: STAGE is not set").text
    host.after("STAGE=dev sh smoke.sh", "done")
    with Memory() as memory:
        mined = [(lesson.id, lesson.occurrences) for lesson in memory.list(all=True) if lesson.origin == "recovery"]
    assert mined == [(IDS["mined"], 3)]


def test_gates_deny_and_remember_how_far_each_run_had_got(upgraded):
    host = Host()
    for _ in range(2):
        assert host.before("git push --force origin main").denied
        assert host.before("make deploy").denied
    assert not Host("linted").before("make deploy").denied
    armed = Host("armed")
    assert "make schema-check" in json.dumps(armed.send("Stop", last_assistant_message="Added.").raw)
    armed.after("make schema-check", "done")
    assert armed.send("Stop", last_assistant_message="Added.").raw == {}


def test_a_spooled_event_is_taken_in(upgraded):
    assert not Host("spooled").before("make deploy").denied
    assert not list((upgraded / ".git/hardwon/spool").iterdir())


@pytest.mark.parametrize("is_replaced_by_a_folder", [False, True])
def test_the_spools_copy_of_the_gates_outlasts_the_store(upgraded, is_replaced_by_a_folder):
    store = upgraded / ".git/hardwon/store.db"
    store.unlink()
    if is_replaced_by_a_folder:
        store.mkdir()
    host = Host()
    for _ in range(2):
        assert host.before("git push -f").denied
        assert host.before("make deploy").denied
    assert not host.before("git push -f scratch").denied


def test_a_run_is_not_paused_twice(upgraded):
    host = Host("paused")
    assert not host.before("pip3 install rich").denied
    host.after("pip3 install rich", "done")
    assert not host.before("pip3 install httpx").denied


def test_a_run_keeps_the_exception_that_its_prompt_made(upgraded):
    assert not Host("exempt").before("npm run test").denied


def test_an_open_trial_is_closed_by_what_the_run_does_next(upgraded):
    host = Host("paused")
    host.after("pip3 install rich", "done")
    host.send("Stop", last_assistant_message="Installed.")
    with Memory() as memory:
        assert [showing["outcome"] for showing in memory.evidence(IDS["pip"])["showings"]] == ["ignored"]


def test_an_unresolved_failure_is_mined_when_the_run_recovers(upgraded):
    Host("failing").after("REGION=eu sh seed.sh", "done")
    assert "REGION=eu" in Host().fail("sh seed.sh", "error: REGION is not set").text


def test_a_failed_test_run_is_still_held_against_a_claim(upgraded):
    answer = Host("red tests").send("Stop", last_assistant_message="All tests pass.")
    assert "`pytest`" in json.dumps(answer.raw)


def test_its_dump_loads_into_either_engine(repo, store):
    def before(run, command):
        return memory.run(id=run).before("Bash", {"command": command})

    with Memory(store) as memory:
        memory.load(SAVED / "dump.jsonl.gz")
        assert_prints_the_same(memory)
        for number, (name, command) in enumerate(PAUSING_COMMANDS):
            advice = before(f"new {number}", command)
            assert advice.paused
            assert RULES[name] in advice.text
        assert before("new", "git push -f").denied
        assert before("new", "make deploy").denied
        assert not before("linted", "make deploy")
        assert not before("paused", "pip3 install rich")
