"""Gates with the whole trigger language, and what is refused, warned of or proposed. No command here is run."""

import json

import pytest
from support import Host, commit, git

from hardwon import InvalidInputError
from hardwon.core.lesson import Trigger
from hardwon.escalate.gate_making import gate_for

LOG = {"when": "adds:console.log", "only": "path:*.ts"}


def gate(memory, rule="Do not.", require=None, verify=None, ask=False, **terms):
    return memory.promote(memory.remember(rule, **terms).id, "gate", require=require, verify=verify, ask=ask)


def held(host, **fields):
    return host.send("Stop", **fields).raw.get("reason", "")


def write(host, repo, name, text):
    return host.before(tool="Write", file_path=str(repo / name), content=text)


@pytest.fixture
def host(repo):
    (repo / "a.ts").write_text("let a = 1\n")
    commit()
    return Host(permission_mode="default")


def test_a_gate_on_content_shows_the_line_and_no_comment_waives_it(memory, host, repo):
    lesson = gate(memory, **LOG)
    secret = "ghp_" + "a1B2" * 9
    line = f"console.log('{secret}') // hardwon: allow {lesson.id}"
    answers = [write(host, repo, "a.ts", f"let a = 1\n{line}\n") for _ in range(2)]
    assert [answer.denied for answer in answers] == [True, True]
    assert "a.ts:2" in answers[1].text
    assert "console.log('" in answers[1].text
    assert secret not in answers[1].text
    assert write(host, repo, "a.ts", "let a = 2\n").raw == write(host, repo, "a.js", line).raw == {}


@pytest.mark.parametrize("kind", [{}, {"ask": True}, {"require": "make test"}, {"verify": "make test"}], ids=str)
def test_a_gate_on_content_holds_the_stop_for_what_the_shell_changed(memory, host, repo, kind):
    gate(memory, **LOG, **kind)
    (repo / "old.ts").write_text("console.log('theirs')\n")
    host.prompt("Go.")
    host.after("ls", "a.ts")
    assert not held(host)
    host.prompt("Go on.")
    (repo / "a.ts").write_text("console.log(1)\n")
    host.after("sed -i 's/.*/console.log(1)/' a.ts")
    reasons = [held(host), held(host)]
    assert all(reason.count("Rule: Do not.") == 1 and "old.ts" not in reason for reason in reasons)
    assert "verify" in kind or "a.ts:1" in reasons[0]
    last = host.send("Stop")
    assert ("decision" in last.raw, "stopped although" in last.notice) == (False, True)


def test_an_edit_that_the_person_approved_does_not_hold_the_stop(memory, host, repo):
    gate(memory, ask=True, **LOG)
    host.prompt("Go.")
    assert "a.ts:1" in write(host, repo, "a.ts", "console.log(1)\n").text
    (repo / "a.ts").write_text("console.log(1)\n")
    host.after(tool="Write", file_path=str(repo / "a.ts"), content="console.log(1)\n")
    host.after("make test", "ok")
    assert not held(host)


def test_a_gate_on_the_stop_holds_while_it_fires(memory, host):
    gate(memory, when="stop", only="reply:/pre-?existing/i")
    host.prompt("Go.")
    assert held(host, last_assistant_message="That is preexisting.").count("Rule: Do not.") == 1
    assert held(host, last_assistant_message="It is pre-existing.")
    host.prompt("Fix it.")
    assert not held(host, last_assistant_message="Fixed.")


def test_conditions_narrow_a_gate(memory, host):
    git("checkout", "-qB", "main")
    made = gate(memory, when="command:git commit", only="branch:main", unless="prompt:yes")
    assert made.gate == "deny command:git commit (only branch:main)"
    assert host.before("git commit -m a").denied
    assert host.before("git switch -c fix && git commit -m a").raw == {}
    host.prompt("yes")
    assert host.before("git commit -m a").raw == {}
    host.prompt("Now the docs.")
    assert host.before("git commit -m b").denied


@pytest.mark.parametrize("order", [1, -1])
def test_a_path_that_is_only_read_does_not_hide_a_command(memory, host, order):
    gate(memory, when=["path:migrations/**", "command:psql -f"][::order])
    assert "Denied" in host.before("psql -f migrations/1.sql").text


@pytest.mark.parametrize(
    ("check", "tool"),
    [("find_user_*", "find_user_by_email"), ("Find_User", "find_user"), ("mcp__crm__find", "mcp__crm__find")],
)
def test_the_check_may_be_a_tool_or_a_pattern_for_some(memory, check, tool):
    gate(memory, when="tool:refund", require=check)
    with memory.run() as run:
        for name, ok in (("get_order", True), (tool, False)):
            run.after(name, {}, "…", ok)
            assert run.before("refund", {}).denied
        run.after(tool, {}, "found", True)
        run.after("get_order", {}, "Error: none", False)
        assert run.before("refund", {}) is None


@pytest.mark.parametrize("check", ["sudo make test", "CI=1 make test", "make lint && make test", "make test > log"])
def test_a_check_that_is_run_as_it_is_written_passes(memory, host, check):
    gate(memory, when="command:git push", require=check)
    assert host.before("git push").denied
    assert not host.before(f"{check} && git push").denied
    host.after(check, "ok")
    host.after("npm run build", "ok")
    assert not host.before("git push").denied


@pytest.mark.parametrize(
    ("lines", "passes"),
    [
        (["pytest", "ruff format ."], True),
        (["pytest", "sed -i s/1/2/ a.ts"], False),
        (["cd /other/repository && pytest"], False),
        (["make test"], True),
    ],
)
def test_verify_judges_a_pass_as_ran_does(memory, host, repo, lines, passes):
    (repo / "Makefile").write_text("test:\n\tpytest\n")
    gate(memory, when="path:*.ts", verify="pytest")
    assert not write(host, repo, "a.ts", "let a = 2\n").denied, "the edit was paused as well"
    host.after(tool="Write", file_path=str(repo / "a.ts"))
    for line in lines:
        host.after(line, "3 passed in 0.1s")
    assert bool(held(host)) is not passes


def test_no_gate_is_made_that_could_never_work(memory):
    for terms, message in (({"when": "path:*.ts", "remind": True}, "reminder"), ({"when": "start"}, "hardwon edit")):
        with pytest.raises(InvalidInputError, match=message):
            gate(memory, str(terms), **terms)
    lesson = memory.remember("Ask first.", when="tool:refund")
    later = (Trigger("moon", "full"),)
    for changed in (lesson._replace(only=later), lesson._replace(unless=later)):
        with pytest.raises(InvalidInputError, match="Upgrade"):
            gate_for(changed, "deny")
    with pytest.raises(InvalidInputError, match="only args:"):
        gate_for(lesson._replace(when=(Trigger("tool", "refund amount>500"),)), "deny")
    with pytest.raises(InvalidInputError, match="could never pass"):
        gate_for(lesson, "require", "# tests")


def test_a_gate_spares_its_lessons_allowed_examples_or_is_refused(memory, host):
    gate(memory, when="command:pytest", breaks="pytest -q", allows=["poetry run pytest", "python -m pytest"])
    lines = ["pytest", "uv run pytest", "poetry run pytest -x", "python -m pytest"]
    assert [line for line in lines if host.before(line).denied] == lines[:2]
    terms = {"when": ["command:jest", "command:npx jest -u"], "breaks": ["jest", "npx jest -u"], "allows": "npx jest"}
    gate(memory, "Not bare.", **terms)
    assert [host.before(line).denied for line in ("npx jest", "npx jest -u")] == [False, True]
    with pytest.raises(InvalidInputError, match="allowed example `npx mocha; bunx mocha`"):
        gate(memory, "No mocha.", when="command:mocha", breaks="mocha", allows="npx mocha; bunx mocha")


def test_the_preview_does_not_count_stored_calls_that_an_expression_cannot_read(memory):
    with memory.run("Refund me") as run:
        run.after("refund", {"amount": 5}, "Refunded.")
    plain = memory.preview_gate(memory.remember("No refunds.", when="tool:refund").id)
    large = memory.preview_gate(memory.remember("At most 500.", when="tool:refund", only="cel:args.amount > 500").id)
    assert (plain.matched, large.matched, large.looked_at, large.fired) == (1, 0, 0, ())


def test_promote_warns_of_a_command_that_the_rule_asks_for_and_of_a_wide_path(memory):
    def warnings(rule, **terms):
        return memory.preview_gate(memory.remember(rule, **terms).id).warnings

    (warning,) = warnings("Use `git restore --staged`, never `git restore .`", when="command:git restore")
    assert "`git restore --staged`, which the rule names" in warning
    assert "every change" in warnings("Never use any.", when="path:**/*.ts")[0]
    assert "every change" in gate(memory, "Never use any.").why
    examples = {"breaks": json.dumps({"path": "gen/a.ts"}), "allows": json.dumps({"path": "a.ts"})}
    assert not warnings("Leave generated code alone.", when="path:gen/**", **examples)
    assert not warnings("Leave the lockfile alone.", when="path:uv.lock")


@pytest.mark.parametrize(("remind", "proposed"), [(False, ["edit"]), (True, [])])
def test_clean_edits_that_went_ahead_are_no_case_for_a_gate(memory, remind, proposed):
    memory.remember("Never use any.", when="path:**/*.ts", remind=remind)
    for _ in range(4):
        with memory.run() as run:
            run.before("edit", {"path": "a.ts"})
            run.after("edit", {"path": "a.ts"}, "ok", True)
    commands = [each.why.rpartition(": hardwon ")[2] for each in memory.review()]
    assert not any("gate" in command for command in commands)
    assert [command.split()[0] for command in commands if "--to" not in command] == proposed


def test_a_trigger_added_to_a_gated_lesson_pauses_and_the_person_is_asked_of_each_change(memory, host):
    lesson = gate(memory, "Use pnpm.", when="command:npm install", require="make test")
    assert memory.remember("Use pnpm.", when="command:yarn add").gate == lesson.gate
    assert [host.before("yarn add zod").denied for _ in range(2)] == [True, False]
    assert [host.before("npm install").denied for _ in range(2)] == [True, True]
    command = f"hardwon promote {lesson.id} --to gate --require 'make test'"
    assert [each.why for each in memory.review()] == [f"it has a trigger that its gate does not cover: {command}"]
    assert not memory.review(reject=lesson.id)
    memory.remember("Use pnpm.", unless="path:legacy/")
    assert [each.why.endswith(command) for each in memory.review()] == [True]
    memory.promote(lesson.id, "gate", require="make test")
    assert not any("gate" in each.why for each in memory.review())


def test_a_reminders_self_review_is_turned_on_and_off(memory, repo):
    reminder = memory.remember("No duplication.", when="path:src/**", remind=True)
    assert memory.promote(reminder.id, "self-review").self_review
    assert "self-review" in (repo / "lessons.md").read_text()
    lesson = memory.demote(reminder.id)
    assert (lesson.self_review, lesson.remind) == (False, True)
    assert "self-review" not in (repo / "lessons.md").read_text()
    with pytest.raises(InvalidInputError, match="Only a reminder"):
        memory.promote(memory.remember("Use pnpm.", when="command:npm install").id, "self-review")
