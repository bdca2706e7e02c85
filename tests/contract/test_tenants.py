"""Tenants, erasure and backups, on each engine."""

import asyncio
import gzip
import json
import os
import sys

import psycopg
import pytest
from contract.stories import NPM, account, busy_week, recover, write_backlog
from mcp import Client, StdioServerParameters, stdio_client
from support import cli, cli_json, everything_written

from hardwon import InvalidInputError, Memory, StoreError, UnknownLessonError
from hardwon.frameworks.episode import MemoryProvider
from hardwon.store import tables

CANARY = "zanzibarwalrus"


@pytest.fixture
def stored(store, tmp_path):
    """Every byte on disk and, on a server, every row of every tenant."""

    def read():
        found = everything_written(tmp_path).decode(errors="replace")
        if "://" in store:
            with psycopg.connect(store) as server:
                found += str([server.execute(f"TABLE hardwon_data.{name}").fetchall() for name in tables.columns()])
        return found

    return read


@pytest.mark.parametrize("reader", ["globex", "ACME", None])
def test_one_tenants_canary_is_never_seen_by_another(opened, repo, tmp_path, reader):
    lesson = busy_week(opened(tenant="acme"), CANARY)
    other = opened(tenant=reader)
    assert other.run(id="feeding").before(*NPM) is None
    assert other.recall(f"deploy {CANARY} on Mondays") == []
    for reach in (other.show, other.retire, other.evidence, other.forget):
        with pytest.raises(UnknownLessonError):
            reach(lesson.id)
    busy_week(other)
    other.export(out=tmp_path / "out")
    assert CANARY not in str(account(other))
    assert CANARY.encode() not in everything_written(tmp_path / "out")
    assert not any(CANARY in path.read_text() for path in repo.glob("*.md"))
    if reader:
        other.dump(tmp_path / "dump")
        assert CANARY not in (tmp_path / "dump").read_text()
        assert other.tenants() == [reader]


def test_nor_through_mcp(opened, env):
    lesson = opened(tenant="acme").remember(f"Feed the {CANARY} at noon.", when="prompt:feeding")

    async def answers(tenant):
        variables = os.environ | env | {"HARDWON_TENANT": tenant}
        server = StdioServerParameters(command=sys.executable, args=["-m", "hardwon", "mcp"], env=variables)
        async with Client(stdio_client(server)) as client:
            calls = (("recall", {"text": "feeding"}), ("show", {"id": lesson.id}))
            return [CANARY in str((await client.call_tool(*call)).content) for call in calls]

    assert (asyncio.run(answers("acme")), asyncio.run(answers("globex"))) == ([True, True], [False, False])


def test_an_empty_tenant_is_a_mistake_and_not_the_whole_store(opened, env):
    with pytest.raises(InvalidInputError, match="not empty"):
        opened(tenant="")
    assert "needs a name" in cli("--tenant", "", "list", env=env, status=2)


def test_a_lesson_crosses_to_another_tenant_only_by_review_on_both_sides(opened):
    acme, globex = opened(tenant="acme"), opened(tenant="globex")
    lesson = acme.remember("Use pnpm here.", when="command:npm install", reviewed=False)
    with pytest.raises(InvalidInputError, match="Accept it first"):
        acme.share(lesson.id, "globex")
    acme.remember("Use pnpm here.", quote=f"Use pnpm, says {CANARY}")
    acme.share(lesson.id, "globex")
    assert globex.recall("npm install", on="command") == []
    (offered,) = globex.review()
    globex.review(accept=offered.id)
    assert globex.run().before(*NPM).paused
    assert CANARY not in str(account(globex))


def test_a_forgotten_tenant_leaves_nothing_and_takes_nothing_else(opened, stored):
    busy_week(opened(tenant=f"{CANARY} inc"), CANARY)
    busy_week(neighbour := opened(tenant="globex"))
    before = account(neighbour)
    with pytest.raises(InvalidInputError, match="only itself"):
        neighbour.forget(tenant=f"{CANARY} inc")
    assert CANARY in stored()
    assert opened().forget(tenant=f"{CANARY} inc").lessons
    assert CANARY not in stored()
    assert (account(neighbour), opened().tenants()) == (before, ["globex"])


def test_a_forgotten_lesson_leaves_nothing_in_the_store_or_the_files(memory, stored, env):
    kept = memory.remember("Deploy on Mondays.")
    lesson = memory.remember(f"Ask {CANARY} first.", when="command:npm install", quote=f"ask {CANARY}!")
    memory.run(id="r").before(*NPM)
    memory.outcome(lesson.id, "helped")
    memory.promote(lesson.id, "instructions")
    memory.promote(lesson.id, "gate")
    assert "Add --yes" in cli("forget", lesson.id, env=env, status=2)
    assert "Only a person" in cli("forget", lesson.id, "--yes", env=env | {"CLAUDECODE": "1"}, status=2)
    assert CANARY in stored()
    assert cli_json("forget", lesson.id, "--yes", env=env)["lessons"] == [lesson.id]
    assert CANARY not in stored()
    assert memory.list(all=True) == [kept]
    assert memory.run().before(*NPM) is None


def test_a_forgotten_run_takes_what_came_from_it_alone(memory, stored, tmp_path):
    for name in ("first", "second"):
        recover(memory, name)
    with memory.run("Check it", id="private") as run:
        run.after("bash", {"command": "sh check.sh"}, "error: STAGE is not set", ok=False)
        for _ in range(4):
            run.after("bash", {"command": f"feed {CANARY}"}, f"error: the {CANARY} is not hungry", ok=False)
        run.said(f"No, never feed the {CANARY} before noon.")
    assert CANARY in stored()
    assert len(memory.forget(run="private").lessons) == 1
    assert CANARY not in stored()
    assert [(each.origin, each.occurrences) for each in memory.list(all=True)] == [("recovery", 2)]
    with pytest.raises(InvalidInputError, match="No run"):
        memory.forget(run="never was")


def test_learn_does_not_bring_a_forgotten_run_back(memory, tmp_path):
    log = write_backlog(tmp_path / "runs.jsonl", 3)
    (lesson,) = memory.learn(log).lessons
    memory.forget(run=memory.evidence(lesson.id)["seen"][0]["run"])
    again = memory.learn(log)
    assert (again.runs, again.candidates, memory.show(lesson.id).occurrences) == (2, [], 2)


@pytest.mark.parametrize("to", ["sqlite", "postgresql"])
def test_a_dump_moves_a_whole_store_to_either_engine(opened, tmp_path, postgres, to):
    for tenant in (None, "acme"):
        busy_week(opened(tenant=tenant), tenant or "walrus")
    opened().dump(tmp_path / "first.gz")
    (root := tmp_path / "elsewhere").mkdir()
    target = postgres.new_database() if to == "postgresql" else None
    with Memory(target, root=root) as moved, Memory(target, root=root, tenant="acme") as acme:
        moved.load(tmp_path / "first.gz")
        assert (account(moved), account(acme)) == (account(opened()), account(opened(tenant="acme")))
        moved.dump(tmp_path / "second")
        assert gzip.decompress((tmp_path / "first.gz").read_bytes()) == (tmp_path / "second").read_bytes()
        assert acme.run().before(*NPM).denied
        assert acme.recall("deploy acme on Mondays")
        assert acme.remember("Something new.").id in [each.id for each in acme.list()]


def test_load_overwrites_only_when_told_to(memory, tmp_path):
    memory.remember("Sweep first.", reviewed=False)
    memory.dump(tmp_path / "dump")
    memory.remember("Mop afterwards.", reviewed=False)
    with pytest.raises(InvalidInputError, match="--replace"):
        memory.load(tmp_path / "dump")
    assert len(memory.list()) == 2
    memory.load(tmp_path / "dump", replace=True)
    assert len(memory.list()) == 1


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[: text.rindex('{"rows')], "cut short"),
        (lambda text: text[:-200], "not a whole"),
        (lambda text: text.replace('"table": "runs"', '"table": "runs; DROP TABLE lessons"'), "damaged at line"),
        (lambda text: text.replace('\\"rule\\"', '\\"ruin\\"'), "damaged lesson"),
        (lambda text: text.replace('"schema": ', '"schema": 9'), "newer hardwon"),
        (lambda text: json.dumps({"rule": "Sweep."}), "not written by"),
    ],
)
def test_a_bad_dump_changes_nothing(memory, tmp_path, damage, said):
    memory.remember("Sweep first.", reviewed=False)
    memory.dump(path := tmp_path / "dump")
    memory.remember("Mop afterwards.", reviewed=False)
    path.write_text(damage(path.read_text()))
    with pytest.raises((InvalidInputError, StoreError), match=said):
        memory.load(path, replace=True)
    assert len(memory.list()) == 2


def test_a_forgotten_lesson_takes_the_calls_that_filed_it(memory, stored):
    rule = f'Ask "{CANARY}" first.'
    with memory.run(id="r") as run:
        run.after("mcp__hardwon__remember", {"rule": rule}, "Kept.", ok=True)
        run.after("bash", {"command": f"hardwon remember '{rule}'"}, "Kept.", ok=True)
        run.after("bash", {"command": "hardwon remember 'Sweep first.'"}, "Kept.", ok=True)
    memory.forget(memory.remember(rule).id)
    assert (CANARY in stored(), "Sweep first." in stored()) == (False, True)


def test_a_worker_does_not_write_back_a_gate_that_was_erased_since_it_looked(memory, opened, stored):
    lesson = memory.remember(f"Ask {CANARY} first.", when="command:npm install")
    memory.promote(lesson.id, "gate")
    episode = MemoryProvider(opened()).episode("r")
    episode.heard("Go on.")
    memory.forget(lesson.id)
    episode.advice("request 1")
    assert CANARY not in stored()
