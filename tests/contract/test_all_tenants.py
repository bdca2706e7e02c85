import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from support import Host, cli, cli_json, everything_written

from hardwon import InvalidInputError, Memory
from hardwon.store import tables
from hardwon.store.database import ALL_TENANTS

RULE = "Never wipe an account."


@pytest.fixture
def fleet(opened):
    return opened(all_tenants=True, reviewer="ops")


@pytest.fixture
def gated(fleet):
    return fleet.promote(fleet.remember(RULE, when="tool:wipe").id, "gate")


def met(memory, tool="wipe", **options):
    """What comes of a call in a new run."""
    with memory.run("Help", **options) as run:
        advice = run.before(tool, {"account": "CANARY-17"})
    return advice and ("denied" if advice.denied else "paused" if advice.paused else "told")


def test_each_change_holds_at_once_for_a_run_under_way_and_for_a_tenant_that_comes_later(opened, fleet):
    acme = opened(tenant="acme")
    with acme.run("Help") as run:
        assert run.before("wipe") is None
        lesson = fleet.remember(RULE, when="tool:wipe")
        assert run.before("wipe").paused
        fleet.promote(lesson.id, "gate")
        assert run.before("wipe").denied
    assert met(opened(), tenant="later") == "denied"
    assert [(each.scope, each.gate) for each in acme.list()] == [("all-tenants", "deny tool:wipe")]
    fleet.demote(lesson.id)
    fleet.edit(lesson.id, when="tool:erase")
    assert (met(acme), met(acme, "erase")) == (None, "paused")
    fleet.promote(lesson.id, "instructions")
    assert RULE in acme.run("Help").opening().text
    fleet.retire(lesson.id)
    assert (met(acme, "erase"), acme.list(), opened(tenant="latest").list(all=True)) == (None, [], [])
    fleet.restore(lesson.id)
    assert met(acme, "erase") == "paused"
    assert met(opened(), "erase", tenant="latest") == "paused"
    assert opened().tenants() == fleet.tenants() == ["acme", "later", "latest"]


def test_a_tenant_cannot_change_or_lift_it_and_is_told_why(opened, fleet, gated):
    acme, id = opened(tenant="acme"), gated.id
    for attempt in (
        lambda: acme.retire(id),
        lambda: acme.demote(id),
        lambda: acme.restore(id),
        lambda: acme.forget(id),
        lambda: acme.edit(id, unless="prompt:please"),
        lambda: acme.promote(id, "gate", ask=True),
        lambda: acme.review(reject=id),
        lambda: acme.remember("Wipe at will.", replaces=id),
        lambda: acme.remember(RULE, unless="prompt:please"),
        lambda: acme.remember("Wipe nothing.", when="tool:purge", same_as=id),
    ):
        with pytest.raises(InvalidInputError, match=r"rule for all tenants.*--all-tenants"):
            attempt()
    assert [acme.remember(RULE).tier for _ in range(3)] == ["advice"] * 3
    assert id not in acme.forget(tenant="acme").lessons
    assert met(acme) == "denied"
    fleet.demote(id)
    for _ in range(4):
        with acme.run("Help") as run:
            assert run.before("wipe").paused
            run.before("wipe")
        acme.outcome(id, "misled", run=run.id)
    assert acme.questions() == []


def test_a_tenant_keeps_a_lesson_of_its_own_in_the_same_words(opened, fleet, tmp_path):
    acme, zenith = opened(tenant="acme"), opened(tenant="zenith")
    own = acme.remember(RULE, when="tool:erase")
    acme.export(out=tmp_path / "before")
    (rule,) = fleet.import_(*(tmp_path / "before").glob("*.md"))
    theirs = zenith.remember(RULE, when="tool:purge")
    assert zenith.remember(RULE, when="tool:purge").id == theirs.id
    assert [each.id for each in acme.list()] == [own.id, rule.id]
    fleet.retire(rule.id)
    assert (met(acme, "erase"), met(zenith, "erase"), met(zenith, "purge")) == ("paused", None, "paused")


def test_only_a_persons_lessons_are_for_all_and_no_name_opens_them(opened, fleet, tmp_path, env):
    memory, acme = opened(), opened(tenant="acme")
    own = memory.remember("Keep receipts.")
    acme.remember("A model wrote this.", reviewed=False)
    acme.dump(tmp_path / "acme.jsonl")
    for attempt in (
        lambda: fleet.remember(RULE, reviewed=False),
        lambda: fleet.run("Help"),
        lambda: fleet.learn(tmp_path),
        lambda: fleet.load(tmp_path / "acme.jsonl"),
        lambda: fleet.sync("postgresql://127.0.0.1:1/none"),
        lambda: opened(tenant="acme", all_tenants=True),
        lambda: opened(tenant=ALL_TENANTS),
        lambda: memory.share(own.id, ALL_TENANTS),
        lambda: memory.forget(tenant=ALL_TENANTS),
    ):
        with pytest.raises(InvalidInputError):
            attempt()
    agents_shell = env | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s"}
    assert "Only a person" in cli("--all-tenants", "remember", RULE, status=2, env=agents_shell)
    assert fleet.list(all=True) == opened(tenant="zenith").list(all=True) == []


def test_the_operator_sees_counts_and_no_tenant_sees_anothers(opened, fleet, gated, env):
    memory = opened()
    for tenant in ("acme", "acme", "zenith"):
        met(memory, tenant=tenant, context={"model": "m-1"})
    found = cli_json("--all-tenants", "show", gated.id, env=env | {"HARDWON_TENANT": "acme"})
    assert (found["prevented"], found["scope"]) == (3, "all-tenants")
    assert [(row["tenant"], row["prevented"]) for row in found["tenants"]] == [("acme", 2), ("zenith", 1)]
    assert [each["by"] for each in found["reviews"]] == ["ops", "ops"]
    assert "CANARY" not in json.dumps(found)
    assert found["showings"] == []
    assert "3 times in 2 tenants; runs: 3 prevented" in cli("--all-tenants", "status", env=env)
    assert "zenith: Shown 1 time" in cli("--all-tenants", "show", gated.id, env=env)
    assert opened(tenant="zenith").evidence(gated.id)["prevented"] == 1


def test_a_backup_has_the_rules_but_a_tenants_own_does_not_carry_them_elsewhere(opened, gated, tmp_path):
    acme = opened(tenant="acme")
    acme.remember("Quote prices in euros.")
    met(acme)
    opened().dump(tmp_path / "all.jsonl")
    acme.export(out=tmp_path / "out")
    assert RULE.encode() not in everything_written(tmp_path / "out")
    with Memory(tmp_path / "whole.db") as whole, Memory(tmp_path / "whole.db", tenant="acme") as restored:
        whole.load(tmp_path / "all.jsonl")
        assert (met(whole, tenant="new"), restored.evidence(gated.id)["prevented"]) == ("denied", 1)
    acme.dump(tmp_path / "acme.jsonl")
    with Memory(tmp_path / "other.db", tenant="acme") as moved:
        moved.load(tmp_path / "acme.jsonl")
        assert (met(moved), [each.rule for each in moved.list()]) == (None, ["Quote prices in euros."])
    copy = opened(tenant="copy")
    copy.load(tmp_path / "acme.jsonl")  # it has only the rules for all, and so counts as empty
    assert met(copy) == "denied"


def test_a_tenant_is_told_that_it_cannot_load_the_rules_for_all(opened, fleet, gated, tmp_path):
    fleet.dump(tmp_path / "rules.jsonl")
    with pytest.raises(InvalidInputError, match="only rules for all tenants"):
        opened(tenant="acme").load(tmp_path / "rules.jsonl")


def test_forgetting_a_rule_erases_every_tenants_copy(repo, opened, fleet, gated, store, tmp_path):
    acme = opened(tenant="acme")
    met(acme)
    met(opened())
    acme.dump(tmp_path / "acme.jsonl")
    fleet.forget(gated.id)
    if "://" in store:
        with psycopg.connect(store) as server:
            names = [*tables.columns(), "bulletin"]
            left = str([server.execute(f"TABLE hardwon_data.{name}").fetchall() for name in names]).encode()
    else:
        left = everything_written(Path(store).parent)
    assert b"wipe an account" not in left + everything_written(repo)
    acme.load(tmp_path / "acme.jsonl", replace=True)
    assert (met(acme), acme.list(all=True)) == (None, [])


def test_workers_that_meet_a_new_rule_together_all_deny_and_copy_it_once(opened, gated):
    workers = [opened(tenant="acme") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(met, workers)) == {"denied"}
    assert len(workers[0].evidence(gated.id)["history"]) == 1


def test_a_sync_leaves_the_rules_where_they_are(repo, postgres):
    url = postgres.new_database()
    with Memory(url, all_tenants=True) as fleet, Memory() as laptop, Memory(url) as unnamed:
        fleet.remember(RULE, when="tool:wipe")
        laptop.remember(RULE, when="tool:erase")
        laptop.sync(url, tenant="acme")
        assert (len(laptop.list()), len(fleet.list()), met(unnamed), met(unnamed, "erase")) == (1, 1, "paused", None)


def test_the_projects_own_coding_agent_is_not_a_tenant(repo):
    assert "Undo: hardwon --all-tenants retire" in cli(
        "--all-tenants", "remember", "Never use npm.", "--when", "command:npm"
    )
    assert (Host().before("npm i").text, cli_json("list")) == ("", [])
    assert not (repo / "lessons.md").exists()
    assert "all tenants" in cli("--tenant", "acme", "list")


@pytest.mark.parametrize("damaged", ["all.json", "*.db"])
def test_the_rules_outlast_damage_to_either_of_their_files(repo, damaged):
    with Memory(all_tenants=True) as fleet:
        fleet.promote(fleet.remember(RULE, when="tool:wipe").id, "gate")
    next((repo / ".git/hardwon/store.db-tenants").glob(damaged)).write_text("garbage" * 999)
    with Memory(tenant="acme") as acme:
        assert met(acme) == "denied"
        with Memory(all_tenants=True) as fleet:
            assert [each.rule for each in fleet.list()] == [RULE]
            fleet.remember("Quote prices in euros.")
        assert (met(acme), len(acme.list())) == ("denied", 2)
