import getpass
import json

import pytest
from support import cli, cli_json

from hardwon import InvalidInputError, Memory
from hardwon.api.memory import AgentMemory


def reviews(memory, lesson):
    return [(each["by"], each["what"]) for each in memory.evidence(lesson.id)["reviews"]]


def test_each_decision_names_who_made_it_outlasts_a_backup_and_goes_with_its_lesson(opened, tmp_path):
    memory = opened(tenant="acme", reviewer="ops")
    first, second = memory.reviewed_by("first@example.com"), memory.reviewed_by("second@example.com")
    lesson = memory.remember("Never refund twice.", when="tool:refund", reviewed=False)
    assert reviews(memory, lesson) == []
    first.review(reject=lesson.id)
    second.restore(lesson.id)
    first.review(accept=lesson.id)
    second.review(accept=lesson.id)
    first.edit(lesson.id, rule="Never refund an order twice.")
    first.edit(lesson.id, rule="Never refund an order twice.")
    second.promote(lesson.id, "instructions")
    first.promote(lesson.id, "gate", yes=False)
    second.promote(lesson.id, "gate")
    first.demote(lesson.id)
    first.demote(lesson.id)
    memory.retire(lesson.id)
    memory.retire(lesson.id)
    expected = [
        ("first@example.com", "rejected"),
        ("second@example.com", "restored"),
        ("first@example.com", "accepted"),
        ("second@example.com", "accepted"),
        ("first@example.com", "edited"),
        ("second@example.com", "moved to the instructions tier"),
        ("second@example.com", "gate turned on: deny"),
        ("first@example.com", "gate turned off"),
        ("first@example.com", "moved to the advice tier"),
        ("ops", "retired"),
    ]
    assert reviews(memory, lesson) == expected
    memory.dump(tmp_path / "dump.jsonl")
    copy = opened(tenant="copy")
    copy.load(tmp_path / "dump.jsonl")
    assert reviews(copy, lesson) == expected
    memory.forget(lesson.id)
    memory.dump(tmp_path / "dump.jsonl")
    assert "example.com" not in (tmp_path / "dump.jsonl").read_text()


def test_the_reviewer_is_the_flags_or_gits_user_or_the_login_and_an_agent_is_never_a_person(repo, monkeypatch):
    id = cli_json("remember", "Use pnpm here.")["id"]
    cli("--reviewer", "[bold]release bot", "retire", id)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(repo / "none"))
    with Memory() as memory:
        memory.restore(id)
    monkeypatch.setenv("HARDWON_REVIEWER", "somebody")
    with AgentMemory("run") as agent:
        agent.retire(id)
    assert [each["by"] for each in cli_json("show", id)["reviews"]] == [
        "Test",
        "[bold]release bot",
        getpass.getuser(),
        "the agent",
    ]
    shown = cli("show", id)
    assert ("retired ([bold]release bot)" in shown, shown.count("restored")) == (True, 1)


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 201, 7])
def test_a_name_that_is_none_is_refused(repo, name):
    with pytest.raises(InvalidInputError, match="reviewer"):
        Memory(reviewer=name)


def test_a_sync_brings_the_reviews_but_not_a_gates_command(repo, postgres):
    url = postgres.new_database()
    with Memory(reviewer="laptop") as laptop, Memory(url) as server:
        lesson = laptop.remember("Test before you deploy.", when="command:make deploy")
        laptop.promote(lesson.id, "gate", require="make canary")
        for _ in range(2):
            laptop.sync(url)
        assert reviews(server, lesson) == [("laptop", "filed by the operator"), ("laptop", "gate turned on: require")]
        assert "canary" not in json.dumps(server.evidence(lesson.id))
