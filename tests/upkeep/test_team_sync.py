"""Laptops and the team's server."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
from contract.stories import ERROR, NPM, busy_week, chores, recover
from support import Host, cli, cli_json, everything_written, git

from hardwon import InvalidInputError, Memory
from hardwon.store import tables
from hardwon.store.evidence import Outcome

NOTHING = ((0, 0, 0), (0, 0, 0))


@pytest.fixture
def url(postgres, monkeypatch):
    monkeypatch.setenv("HARDWON_SERVER", url := postgres.new_database())
    return url


@pytest.fixture
def laptop(url, tmp_path):
    names = itertools.count()

    def make(**settings):
        git("init", "-q", root := tmp_path / f"laptop{next(names)}")
        return stack.enter_context(Memory(root=root, settings=settings))

    with ExitStack() as stack:
        yield make


@pytest.fixture
def server(url):
    with Memory(url) as memory:
        yield memory


def shared_state(memory):
    return {
        lesson.id: (
            lesson.content(),
            lesson.occurrences,
            memory.evidence(lesson.id)["outcomes"],
            memory.effect(lesson.id),
        )
        for lesson in memory.list(all=True)
    }


def test_a_lesson_from_the_fleet_pauses_a_hook_which_never_uses_the_server(repo, url, server, monkeypatch):
    server.remember("Use pnpm here.", when="command:npm install")
    monkeypatch.setenv("HARDWON_STORE", url)
    assert not Host().before("npm install").denied
    monkeypatch.delenv("HARDWON_STORE")
    assert cli_json("sync")["received"]["lessons"] == 1
    assert Host().before("npm install").denied
    assert git("status", "--porcelain") == ""
    assert "Sent 0 lessons and 0 records" in cli("sync")


def test_no_transcript_is_sent(laptop, url):
    ours = laptop()
    lesson = ours.remember("Use pnpm here.", when="prompt:chore", quote="use pnpm, you zanzibar")
    ours.remember("Never call me zanzibar.", user=True)
    with ours.run("Do the zanzibar chore") as run:
        for _ in range(4):
            run.after("bash", {"command": "feed zanzibar"}, "error: zanzibar is not hungry", ok=False)
        run.said("No, never feed zanzibar before noon.")
        run.said("No, never wake zanzibar.")
    ours.review(reject=ours.review()[0].id)
    assert ours.sync().sent.lessons == 1
    with psycopg.connect(url) as connection:
        sent = str([connection.execute(f"TABLE hardwon_data.{name}").fetchall() for name in tables.columns()])
    assert (lesson.id in sent, "zanzibar" in sent) == (True, False)


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_changes_and_syncs_ends_the_same_everywhere(laptop, server, seed):
    chance, laptops = random.Random(seed), [laptop(holdout=0.5) for _ in range(3)]
    for turn in range(40):
        memory = chance.choice([*laptops, server])
        known, move = memory.list(all=True), chance.randrange(7)
        if move == 0 or not known:
            memory.remember(f"Sweep room r{chance.randrange(4)}.", when="prompt:chore", reviewed=chance.random() < 0.5)
        elif move == 1:
            chance.choice([memory.retire, memory.restore])(chance.choice(known).id)
        elif move == 2:
            memory.outcome(chance.choice(known).id, chance.choice(["helped", "misled"]), context="one place")
        elif move == 3:
            chores(memory, f"turn {turn}", 2, lambda shown: chance.random() < 0.5)
        elif memory is not server:
            memory.sync()
    for memory in laptops * 2:
        memory.sync()
    assert [memory.sync() for memory in laptops] == [NOTHING] * 3
    assert [shared_state(memory) for memory in laptops] == [shared_state(server)] * 3


def test_laptops_syncing_at_once_count_everything_once(laptop, server):
    laptops = [laptop() for _ in range(4)]
    for number, memory in enumerate(laptops):
        lesson = memory.remember("Sweep first.", when="prompt:chore", reviewed=False)
        chores(memory, f"laptop {number}", 5, bool)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Memory.sync, laptops))
    assert (server.evidence(lesson.id)["outcomes"]["helped"], server.show(lesson.id).occurrences) == (20, 4)


def test_a_row_that_is_numbered_first_and_committed_last_still_arrives(laptop, server, url):
    ours, lesson = laptop(), server.remember("Sweep first.")
    with Memory(url) as slow, slow._workspace.database.transaction("its own run"):
        slow._workspace.evidence.add_outcome(Outcome(lesson.id, "slow run", "helped", "report", []))
        with ThreadPoolExecutor(1) as elsewhere:
            elsewhere.submit(server.outcome, lesson.id, "helped", context="quick").result()
            elsewhere.submit(ours.sync).result()
        assert ours.evidence(lesson.id)["outcomes"]["helped"] == 1
    ours.sync()
    assert ours.evidence(lesson.id)["outcomes"]["helped"] == 2


def test_pooled_trials_retire_a_harmful_lesson_on_every_laptop(laptop):
    laptops = [laptop(holdout=0.5) for _ in range(6)]
    for number, memory in enumerate(laptops):
        lesson = memory.remember("Sweep first.", when="prompt:chore", reviewed=False)
        chores(memory, f"laptop {number}", 4, lambda shown: not shown)
    assert {memory.show(lesson.id).status for memory in laptops} == {"active"}
    for memory in laptops * 2:
        memory.sync()
    assert {memory.show(lesson.id).status for memory in laptops} == {"retired"}


def test_a_fresh_clone_does_not_revive_what_the_team_retired_and_its_file_follows(laptop, server, tmp_path):
    first, clone = laptop(), laptop()
    lesson = first.remember("Use pnpm here.", when="command:npm install")
    first.sync()
    server.retire(lesson.id)
    file = tmp_path / "laptop1/lessons.md"
    file.write_text((tmp_path / "laptop0/lessons.md").read_text())
    clone.sync()
    assert (server.list(), clone.list(), "**Status:** retired" in file.read_text()) == ([], [], True)


def test_a_rewording_reaches_the_other_laptops_entry(laptop, tmp_path):
    first, second = laptop(), laptop()
    for memory in (first, second):
        memory.remember("Use pnpm here.")
    file = tmp_path / "laptop0/lessons.md"
    file.write_text(file.read_text().replace("pnpm here", "pnpm 9 here"))
    first.sync()
    second.sync()
    assert "pnpm 9 here" in (tmp_path / "laptop1/lessons.md").read_text()
    assert [second.sync(), first.sync()][0] == NOTHING


def test_an_erasure_spreads_and_nothing_brings_it_back(laptop, server, tmp_path):
    first, second = laptop(), laptop()
    lesson = first.remember("Ask zanzibar first.", when="prompt:chore")
    kept = first.remember("Sweep first.", when="prompt:chore")
    chores(first, "run", 2, bool)
    for run in ("run 0", "run 1"):
        first.outcome(lesson.id, "helped", run=run)
        first.outcome(kept.id, "helped", run=run)
    first.sync()
    second.sync()
    server.forget(lesson.id)
    second.forget(run="run 0")
    for memory in (second, first, second):
        memory.sync()
    assert b"zanzibar" not in everything_written(tmp_path)
    assert [memory.evidence(kept.id)["outcomes"]["helped"] for memory in (first, second, server)] == [1] * 3


def test_gates_stay_behind_and_tenants_stay_apart(laptop, url):
    ours, theirs, stranger = laptop(), laptop(server_tenant="web"), laptop()
    busy_week(ours)
    ours.sync(tenant="web")
    assert stranger.sync() == NOTHING
    theirs.sync()
    advice = theirs.run().before(*NPM)
    assert (advice.paused, advice.denied) == (True, False)


def commit(root):
    git("-C", root, "add", "lessons.md")
    git("-C", root, "commit", "-q", "-m", "Lessons")


def test_putting_the_file_back_with_git_undoes_no_change_but_an_edit_does(laptop, server, tmp_path):
    ours, root = laptop(), tmp_path / "laptop0"
    lesson = ours.remember("Use pnpm here.")
    commit(root)
    ours.sync()
    server.retire(lesson.id)
    ours.sync()
    git("-C", root, "stash")
    ours.sync()
    assert (server.list(), ours.list()) == ([], [])
    commit(root)
    file = root / "lessons.md"
    file.write_text("".join(line for line in file.read_text().splitlines(True) if "**Status:**" not in line))
    ours.sync()
    assert [each.id for each in server.list()] == [lesson.id]


def test_a_worktree_or_branch_that_is_behind_does_not_send_its_old_wording(laptop, server, tmp_path):
    ours, root = laptop(), tmp_path / "laptop0"
    lesson = ours.remember("Use yarn here.")
    commit(root)
    git("-C", root, "branch", "old")
    git("-C", root, "worktree", "add", "-q", tmp_path / "behind")
    with Memory(root=tmp_path / "behind") as behind:
        behind.list()
        (root / "lessons.md").write_text((root / "lessons.md").read_text().replace("yarn here", "pnpm here"))
        ours.sync()
        behind.sync()
    assert server.show(lesson.id).rule == "Use pnpm here."
    commit(root)
    git("-C", root, "checkout", "-q", "old")
    ours.sync()
    assert (server.show(lesson.id).rule, ours.show(lesson.id).rule) == ("Use pnpm here.",) * 2


def test_erasing_what_was_never_shared_spares_the_teams_lesson_with_the_same_words(laptop, server):
    ours, rules = laptop(), ["No, never deploy on Fridays.", "Answer in French."]
    theirs = [server.remember(rule).id for rule in rules]
    ours.run(id="private").said(rules[0])
    erased = ours.forget(run="private").lessons + ours.forget(ours.remember(rules[1], user=True).id).lessons
    assert erased == theirs
    ours.sync()
    assert [each.id for each in server.list()] == [each.id for each in ours.list()] == theirs


@pytest.mark.parametrize("accepted", [False, True])
def test_a_runs_lesson_goes_with_it_unless_a_teammate_has_accepted_it(laptop, server, accepted):
    ours = laptop()
    recover(ours, "private")
    ours.run(id="other").after("bash", {"command": "sh check.sh"}, ERROR, ok=False)
    ours.sync()
    (lesson,) = server.list()
    server.review(accept=[lesson.id] * accepted)
    assert ours.forget(run="private").lessons == [lesson.id]
    ours.sync()
    assert (len(server.list()), len(ours.list()), ours.sync()) == (accepted, accepted, NOTHING)
    if accepted:
        server.forget(lesson.id)
        ours.sync()
        assert (server.list(all=True), ours.list(all=True)) == ([], [])


def test_an_erasure_that_is_received_reaches_the_copy_of_the_gates(laptop, server, tmp_path):
    ours = laptop()
    lesson = ours.remember("Ask zanzibar first.", when="command:npm install")
    ours.promote(lesson.id, "gate")
    ours.sync()
    server.forget(lesson.id)
    ours.sync()
    assert b"zanzibar" not in everything_written(tmp_path)


def test_a_laptop_does_not_carry_one_tenants_lessons_to_another(repo, url, server):
    with Memory(url, tenant="acme") as acme:
        acme.remember("Ask zanzibar first.")
    cli("sync", "--tenant", "acme")
    for other in ([], ["--tenant", "globex"]):
        assert "belong to 'acme'" in cli("sync", *other, status=2)
    assert "not empty" in cli("sync", "--tenant", "", status=2)
    assert (server.list(), server.tenants()) == ([], ["acme"])
    assert cli_json("sync", "--tenant", "globex", "--switch")["sent"]["lessons"] == 1


def test_a_tenants_own_store_syncs_with_that_tenant(laptop, server):
    acme = laptop(tenant="acme", server_tenant="web")
    acme.remember("Ask zanzibar first.")
    with pytest.raises(InvalidInputError, match="belong to 'acme'"):
        acme.sync(tenant="web")
    acme.sync()
    assert server.tenants() == ["acme"]


PUSH = {"when": "command:git push", "only": "args:--force", "breaks": "git push --force", "allows": "git push"}


def test_a_check_travels_whole_and_an_unusable_copy_does_not_replace_it(laptop, server, tmp_path):
    ours, theirs = laptop(), laptop()
    lesson = ours.remember("Never force.", **PUSH)
    ours.sync()
    theirs.sync()
    assert theirs.show(lesson.id).content() == server.show(lesson.id).content() == lesson.content()
    path = tmp_path / "laptop0/lessons.md"
    path.write_text(mistyped := path.read_text().replace("only args", "onyl args"))
    assert (ours.sync(), ours.show(lesson.id).when, path.read_text()) == (NOTHING, (), mistyped)
    assert server.show(lesson.id).content() == lesson.content()


def test_an_earlier_release_retires_a_check_without_erasing_it(laptop, server, url, tmp_path):
    ours = laptop()
    lesson = ours.remember("Never force.", **PUSH)
    ours.sync()
    server.retire(lesson.id)
    with psycopg.connect(url) as connection:  # as that release stores it
        connection.execute("UPDATE hardwon_data.versions SET content = (content::jsonb - 'check' - 'implied')::text")
    ours.sync()
    assert ours.show(lesson.id).content() == server.show(lesson.id).content()
    assert server.show(lesson.id).content() == lesson._replace(status="retired").content()
    assert "only args:--force" in (tmp_path / "laptop0/lessons.md").read_text()


def test_a_store_with_a_tenant_follows_server_tenant_once_a_sync_has_named_it(repo, postgres, caplog):
    url = postgres.new_database()
    with Memory(tenant="acme", settings={"server_tenant": "team"}) as laptop, Memory(url, tenant="team") as team:
        laptop.remember("Use pnpm here.")
        laptop.sync(url)
        assert team.list() == []
        assert "sync --tenant team --switch" in caplog.text
        laptop.sync(url, tenant="team", switch=True)
        laptop.remember("Quote prices in euros.")
        laptop.sync(url)
        assert len(team.list()) == 2
