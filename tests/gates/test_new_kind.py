"""A kind of gate is one class and one line in a table."""

import json

import pytest
from support import Host

from hardwon.core.gate import Gate
from hardwon.core.project import Project
from hardwon.escalate.promotion import gate_for
from hardwon.gates.kinds import KINDS, GateKind
from hardwon.store.workspace import Workspace


class Once(GateKind):
    summary = "allow {triggers} once in a run"
    replaces_pause = True
    keeps_progress = True

    def on_action(self, situation):
        return "Denied: once is enough." if self.progress.passed and self.fired(situation, "action") else ""

    def on_result(self, situation, step, record):
        if self.fired(situation, "action"):
            self.note(passed=True)


def turn_on(repo, gate):
    workspace = Workspace(Project.around(repo))
    with workspace.database.transaction():
        workspace.gates.turn_on(gate)
    workspace.database.close()


def test_a_new_kind_is_stored_and_enforced(memory, repo, monkeypatch):
    monkeypatch.setitem(KINDS, "once", Once)
    turn_on(repo, gate_for(memory.remember("Deploy once.", when="command:make deploy"), "once"))
    assert memory.list()[0].gate == "allow command:make deploy once in a run"
    host = Host()
    assert host.before("make deploy").raw == {}
    host.after("make deploy", "done")
    assert "once is enough" in host.before("make deploy").text
    assert Host().before("make deploy").raw == {}


def test_a_kind_from_a_later_release_leaves_its_lesson_the_pause(memory, repo):
    lesson = memory.remember("Ask before a deploy.", when="command:make deploy")
    turn_on(repo, gate_for(lesson, "deny")._replace(kind="ask"))
    host = Host()
    assert [host.before("make deploy").denied for _ in range(2)] == [True, False]
    assert host.send("Stop").raw == {}


@pytest.mark.parametrize(("kind", "form"), [("deny", list), ("require", list), ("verify", list), ("once", dict)])
def test_released_kinds_are_stored_as_earlier_releases_read_them(memory, monkeypatch, kind, form):
    monkeypatch.setitem(KINDS, "once", Once)
    gate = gate_for(memory.remember("Deploy once.", when="command:make deploy", unless="path:demo/"), kind, "make")
    assert type(json.loads(gate.to_json())) is form
    assert Gate.from_json(gate.to_json()) == gate
