"""A kind of gate is one class and one line in a table."""

from support import Host

from hardwon.core.gate import Gate
from hardwon.core.project import Project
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


def turn_on(repo, lesson, kind):
    workspace = Workspace(Project.around(repo))
    with workspace.database.transaction():
        workspace.gates.turn_on(Gate(lesson.id, kind, "", lesson.rule, lesson.when, (), kind))
    workspace.database.close()


def test_a_new_kind_is_stored_and_enforced(memory, repo, monkeypatch):
    monkeypatch.setitem(KINDS, "once", Once)
    turn_on(repo, memory.remember("Deploy once.", when="command:make deploy"), "once")
    host = Host()
    assert host.before("make deploy").raw == {}
    host.after("make deploy", "done")
    assert "once is enough" in host.before("make deploy").text
    assert Host().before("make deploy").raw == {}


def test_a_kind_from_a_later_release_leaves_its_lesson_the_pause(memory, repo):
    turn_on(repo, memory.remember("Ask before a deploy.", when="command:make deploy"), "ask")
    host = Host()
    assert [host.before("make deploy").denied for _ in range(2)] == [True, False]
    assert host.send("Stop").raw == {}
