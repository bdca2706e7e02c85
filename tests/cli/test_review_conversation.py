"""`review` in a real terminal."""

import os
import subprocess
import sys

import pytest
from support import HARDWON, Host, cli, cli_json, commit

pty = pytest.importorskip("pty")


class Terminal:
    def __init__(self, *arguments, **env):
        self._ours, theirs = pty.openpty()
        env = os.environ | {"NO_COLOR": "1", "TERM": "dumb"} | env
        self._process = subprocess.Popen([*HARDWON, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=env)
        os.close(theirs)

    def read(self):
        """Return what is printed up to the next question, or to the end."""
        printed = b""
        while not printed.endswith((b"[q]uit: ", b"[y/N]: ", b"[y/N] ")):
            try:
                chunk = os.read(self._ours, 4096)
            except OSError:  # how Linux says that the other end has closed
                chunk = b""
            if not chunk:
                os.close(self._ours)
                assert self._process.wait() == 0, printed
                break
            printed += chunk
        return printed.decode()

    def answer(self, key):
        os.write(self._ours, f"{key}\n".encode())
        return self.read()


def editor(tmp_path, old, new):
    script = tmp_path / "editor.py"
    change = f"file.write_text(file.read_text().replace({old!r}, {new!r}))"
    script.write_text(f"import pathlib, sys\nfile = pathlib.Path(sys.argv[1])\n{change}")
    return f"{sys.executable} {script}"


@pytest.fixture
def overruled(memory):
    lesson = memory.remember("Never use npm.", when="command:npm", breaks="npm install x", allows="pnpm add x")
    for number in range(3):
        host, command = Host(), f"npm view package{number}"
        host.prompt("Look the package up.")
        host.before(command)
        host.before(command)
        host.after(command, "1.0.0")
        host.send("Stop")
    return lesson


def test_it_goes_through_the_items_and_asks_no_more_about_those_turned_down(memory, repo):
    for rule in ("Sort the imports.", "Squash before merging.", "Prefer small functions."):
        memory.remember(rule, reviewed=False)
    kept, dropped, skipped = (question.lesson for question in memory.questions())
    terminal = Terminal("review")
    first = terminal.read()
    assert f"1/3  {kept.id}  {kept.rule}" in first
    assert "Did it go wrong? Not known: only the agent says so." in first
    assert "History" in terminal.answer("d")
    assert "2/3" not in terminal.answer("what")
    assert "2/3" in terminal.answer("y")
    assert f"Undo: hardwon restore {dropped.id}" in terminal.answer("n")
    assert "1 question left" in terminal.answer("s")
    assert kept.rule in (repo / "lessons.md").read_text()
    assert [lesson.id for lesson in memory.review()] == [skipped.id]
    assert "Decide with" in Terminal("review", "--list").read()
    assert "Decide with" in Terminal("review", CLAUDECODE="1", CLAUDE_CODE_SESSION_ID="s").read()


def test_a_correction_can_be_reworded_before_it_becomes_a_lesson(memory, tmp_path):
    Host().prompt("No, never add packages without asking.")
    terminal = Terminal("review", EDITOR=editor(tmp_path, "No, never", "Never"))
    assert "Make it a lesson?" in terminal.read()
    assert "Edited." in terminal.answer("e")
    assert memory.list() == []
    assert "That was all." in terminal.answer("y")
    assert [(lesson.rule, lesson.reviewed) for lesson in memory.list()] == [
        ("Never add packages without asking.", True)
    ]


def test_going_ahead_shows_the_calls_and_can_end_in_a_gate(memory, overruled):
    terminal = Terminal("review")
    asked = terminal.read()
    assert all(text in asked for text in ("npm view package0", "npm view package2", "narrow the trigger", "[g]ate it"))
    assert "The agent broke it in 3 runs." in asked
    assert "Turn it on?" in terminal.answer("g")
    assert "[g]ate it" in terminal.answer("n")
    assert not memory.show(overruled.id).gate
    terminal.answer("g")
    assert "The gate is on" in terminal.answer("y")
    assert memory.show(overruled.id).gate


def test_going_ahead_can_end_in_a_narrower_trigger(memory, overruled, tmp_path):
    terminal = Terminal("review", EDITOR=editor(tmp_path, "command:npm", "command:npm install"))
    terminal.read()
    assert "That was all." in terminal.answer("e")
    edited = memory.show(overruled.id)
    assert (list(map(str, edited.when)), edited.breaks) == (["command:npm install"], overruled.breaks)


def test_no_to_a_proposal_that_has_gone_does_not_retire_the_lesson(memory, overruled):
    terminal = Terminal("review")
    terminal.read()
    memory.review(reject=overruled.id)
    assert "changed in the meantime" in terminal.answer("n")
    assert memory.show(overruled.id).status == "active"


def test_a_gate_that_is_brought_up_to_date_keeps_its_kind(memory):
    lesson = memory.remember("Test before you push.", when="command:git push")
    memory.promote(lesson.id, "gate", require="pytest")
    memory.edit(lesson.id, when=["command:git push", "command:gh pr create"])
    terminal = Terminal("review")
    assert "Bring its gate up to date?" in terminal.read()
    terminal.answer("y")
    assert "That was all." in terminal.answer("y")
    assert all(text in memory.show(lesson.id).gate for text in ("pytest", "gh pr create"))


def test_a_stale_lesson_is_kept_or_retired(memory, repo):
    for name in ("a.sql", "b.kt"):
        (repo / name).touch()
    kept, retired = memory.remember("Mind the order.", when="path:*.sql"), memory.remember("Log it.", when="path:*.kt")
    commit()
    for name in ("a.sql", "b.kt"):
        (repo / name).unlink()
    terminal = Terminal("review")
    assert "Stale: no file matches *.sql." in terminal.read()
    terminal.answer("n")
    assert "That was all." in terminal.answer("r")
    assert ([lesson.id for lesson in memory.list()], memory.show(retired.id).status) == ([kept.id], "retired")
    assert cli_json("list", "--stale") == []
    assert "Nothing to review." in Terminal("review").read()


def test_show_gives_the_three_claims_as_plain_answers(memory):
    shown = " ".join(cli("show", memory.remember("Use pnpm.").id).split())
    assert "Did it go wrong? A person said so, once." in shown
    assert "Is this the fix? Not tested." in shown
    assert "Does it help? Not tested against runs without it." in shown
