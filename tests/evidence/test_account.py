"""Each figure means one thing, and is the same in `status`, `show`, `review` and the report."""

import json
import random
import time
from collections import Counter
from datetime import UTC, datetime

import pytest
from contract.stories import ERROR, NPM, recover, write_backlog
from support import Host, cli, commit, git
from transcripts.samples import jsonl

from hardwon import Memory
from hardwon.api.memory import AgentMemory
from hardwon.evidence import account
from hardwon.evidence.trend import compare

DAY = 86_400
FIGURES = ("prevented", "broken", "went_ahead")
PNPM = {"when": "command:npm install", "breaks": "npm install zod", "allows": "pnpm add zod"}


@pytest.fixture
def clock(monkeypatch):
    """Starts at noon, a hundred days ago, and moves a little at each look."""
    now = [time.mktime((*time.localtime(time.time() - 100 * DAY)[:3], 12, 0, 0, 0, 0, -1))]

    def look():
        now[0] += 0.001
        return now[0]

    monkeypatch.setattr(time, "time", look)
    return now


def figures(memory, lesson):
    """The lesson's runs by outcome, less the zeros. With one lesson, they must be the same everywhere."""
    report = memory.report()
    sources = memory.evidence(lesson.id), memory.status(), report["totals"], report["lessons"][0]
    (agreed,) = {tuple(source[name] for name in FIGURES) for source in sources}
    return {name: count for name, count in zip(FIGURES, agreed, strict=True) if count}


def insist(run, tool, args):
    assert run.before(tool, args).paused
    assert not run.before(tool, args)
    run.after(tool, args, "done", ok=True)


def overruled(memory, lesson):
    return [each.text for each in account.overruled_calls(memory._workspace, lesson.id)]


def write_session(folder, name, at, fails):
    """A transcript of Claude Code's, with one call."""
    use = {"type": "tool_use", "id": f"call {name}", "name": "Bash", "input": {"command": "sh check.sh"}}
    output = f"Exit code 1\n{ERROR}" if fails else "fine"
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": output, "is_error": fails}
    common = {"sessionId": name, "timestamp": datetime.fromtimestamp(at, UTC).isoformat()}
    said = [("user", f"Check {name}"), ("assistant", [use]), ("user", [result])]
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.jsonl").write_text(
        jsonl(
            common | {"type": role, "uuid": f"{name} {place}", "message": {"role": role, "content": content}}
            for place, (role, content) in enumerate(said)
        )
    )


def check(memory, name, fails):
    with memory.run("Check it", id=name) as run:
        run.after("bash", {"command": "sh check.sh"}, ERROR if fails else "fine", ok=not fails)


def test_clean_edits_under_a_wide_trigger_are_not_broken_and_get_no_gate(memory):
    lesson = memory.remember("Never use `any`.", when="path:**/*.ts")
    for _ in range(3):
        with memory.run() as run:
            insist(run, "edit", {"path": "a.ts", "old_string": "1", "new_string": "2"})
    assert (figures(memory, lesson), memory.status()["repeated"]) == ({"went_ahead": 3}, 0)
    (waiting,) = memory.review()
    assert ("broken" in waiting.why, "gate" in waiting.why, "hardwon edit" in waiting.why) == (False, False, True)
    assert overruled(memory, lesson) == ["edit a.ts"] * 3


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ({}, {"went_ahead": 3}),
        (
            {"only": "branch:main", "breaks": json.dumps({"command": "git commit", "branch": "main"})}
            | {"allows": json.dumps({"command": "git commit", "branch": "fix"})},
            {"prevented": 3},
        ),
    ],
)
def test_branching_and_then_committing_is_not_ignoring_the_rule(memory, terms, expected):
    lesson = memory.remember("Never commit on main.", when="command:git commit", **terms)
    for number in range(3):
        git("checkout", "-q", "main")
        host = Host()
        assert host.before("git commit -m Fix").denied
        git("checkout", "-qb", f"fix-{number}")
        host.after(f"git checkout -b fix-{number}", "Switched")
        assert not host.before("git commit -m Fix").denied
        host.after("git commit -m Fix", "1 file changed")
    assert (figures(memory, lesson), memory.status()["repeated"]) == (expected, 0)
    assert not any("ignored" in each.why or "broken" in each.why for each in memory.review())


def test_a_check_that_is_broken_in_every_run_is_first_on_the_report(memory, tmp_path):
    lesson = memory.remember("Use pnpm.", **PNPM)
    for _ in range(28):
        with memory.run() as run:
            insist(run, *NPM)
    report = memory.report(tmp_path / "page.html")
    assert (figures(memory, lesson), report["totals"]["repeated"]) == ({"broken": 28}, 28)
    first = (tmp_path / "page.html").read_text().partition("</h1>")[2].partition("</a>")[0]
    assert "A check was broken in 28 of 28 live runs." in first
    assert [(each["why"][:24], [c.split()[1] for c in each["commands"]]) for each in report["decisions"]] == [
        ("it was broken in 28 runs", ["edit", "promote"])
    ]
    assert "in 28 runs, the agent did what a check forbids" in " ".join(cli("status").split())
    memory.edit(lesson.id, unless="command:npm install -g")
    assert not any("gate" in each.why for each in memory.review())


def test_a_flat_quarter_stays_flat_when_clean_runs_are_pruned(repo, clock, tmp_path):
    with Memory(":memory:") as memory:
        for day in range(60):
            for number in range(4):
                check(memory, f"run {day} {number}", fails=number == 0)
            clock[0] += DAY
        report = memory.report(tmp_path / "page.html")
        assert memory._workspace.database.value("SELECT count(*) FROM runs") < 130
    (series,) = report["repeats"]
    assert (series["runs"], series["halves"], series["trend"]["verdict"]) == (240, [29 / 120, 0.25], "unclear")
    assert [(day["runs"], day["repeated"]) for day in report["days"]] == [(4, 0)] + [(4, 1)] * 59
    assert "no clear change" in (tmp_path / "page.html").read_text()


def test_adding_a_trigger_with_same_as_is_not_a_repeat(memory):
    lesson = memory.remember("Use pnpm.")
    for trigger in ("command:npm install", "command:yarn add"):
        again = memory.remember("Use pnpm.", same_as=lesson.id, when=trigger)
        assert f"hardwon edit {lesson.id}" in again.why
    assert (len(again.when), again.occurrences, again.tier, memory.status()["repeats"]) == (2, 1, "advice", 0)


def test_filing_again_by_hand_escalates_and_is_no_run(memory):
    lesson = [memory.remember("Use tabs.") for _ in range(3)][-1]
    status, report, evidence = memory.status(), memory.report(), memory.evidence(lesson.id)
    assert (lesson.occurrences, lesson.tier) == (3, "instructions")
    assert (status["runs"], status["repeated"], report["repeats"], report["days"]) == (0, 0, [], [])
    assert evidence["claims"]["failed"]["evidence"] == "by a person, 3 times outside any run"


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_near_duplicate_that_is_folded_in_brings_its_occurrence(memory, by_hand):
    def corrected(rule):
        host = Host()
        host.prompt(f"No. {rule}")
        with AgentMemory(host.session) as agent:
            return agent.remember(rule, quote=rule)

    rule, reworded = "Always keep prices in cents as integers.", "Never hold any money amount in a float."
    lesson, duplicate, _ = corrected(rule), corrected(reworded), corrected(rule)
    assert duplicate.id != lesson.id
    folded = memory.remember(reworded, same_as=lesson.id) if by_hand else None
    if not by_hand:
        with AgentMemory(memory.evidence(duplicate.id)["seen"][0]["run"]) as agent:
            folded = agent.remember(reworded, same_as=lesson.id, quote=reworded)
    assert (folded.occurrences, folded.tier, memory.status()["repeated"]) == (3, "instructions", 2)
    assert memory.evidence(lesson.id)["came_up"] == {"runs": 3, "recorded": 0, "filed": 0}


def test_one_call_paused_by_two_lessons_is_one_pause(memory):
    lessons = memory.remember("Use pnpm.", **PNPM), memory.remember("Ask before adding a package.", when="command:npm")
    assert len(memory.run().before(*NPM).lessons) == 2
    status = memory.status()
    assert (status["paused"], memory.report()["totals"]["paused"], status["shown"]) == (1, 1, 2)
    assert [memory.evidence(lesson.id)["paused"] for lesson in lessons] == [1, 1]


def test_recorded_and_live_runs_are_never_added_together(memory, tmp_path):
    memory.learn(write_backlog(tmp_path / "runs.jsonl", 10))
    for number in range(30):
        check(memory, f"live {number}", fails=False)
    status, report = memory.status(), memory.report(tmp_path / "page.html")
    assert (status["runs"], status["repeated"], status["repeats"]) == (30, 0, 0)
    assert [(each["recorded"], each["runs"], each["repeated"]) for each in report["repeats"]] == [
        (False, 30, 0),
        (True, 10, 9),
    ]
    assert "<small>0 of 30 live runs repeated a mistake." in (tmp_path / "page.html").read_text()
    assert report["before_and_after"]["verdict"] == "too little"  # they have no dates
    recover(memory, "one more")
    assert [(each["kind"], each["runs"], each["worked"]) for each in memory.report()["mistakes"]] == [
        ("live", 1, 1),
        ("recorded", 10, 10),
    ]
    printed = cli("learn", str(tmp_path / "runs.jsonl"))
    assert "1 live run, 1 step lost; 10 recorded runs, 10 steps lost" in printed
    assert "Worked in 1 live run and 10 recorded runs." in printed


def test_two_fixes_for_one_error_each_have_their_count_and_one_is_proposed(memory):
    for fix in ["STAGE=dev sh check.sh"] * 4 + ["sh check.sh --stage dev"] * 3:
        with memory.run("Check it") as run:
            run.after("bash", {"command": "sh check.sh"}, ERROR, ok=False)
            run.after("bash", {"command": fix}, "fine", ok=True)
    assert {each["recoveries"] for each in memory.report()["lessons"]} == {3, 4}
    assert memory.status()["repeats"] == 6
    (proposed,) = [each for each in memory.review() if "--to instructions" in each.why]
    assert ("STAGE=dev" in proposed.rule, proposed.why.startswith("its fix worked in 4 runs")) == (True, True)
    memory.promote(proposed.id, "instructions")
    assert not any("--to instructions" in each.why for each in memory.review())


def test_before_and_after_go_by_the_recordings_own_dates(repo, store, clock, tmp_path):
    start, logs = clock[0], tmp_path / "logs"
    for number in range(24):  # the files' order is the reverse of time's
        write_session(logs, f"old-{number:02}", start - (number + 1) * DAY, fails=number % 4 != 0)
    write_session(logs, "live-0", start, fails=False)
    write_session(logs, "unhooked", start + DAY, fails=True)
    with Memory(store) as memory:
        for number in range(20):
            check(memory, f"live-{number}", fails=number == 5)
        memory.run("No call is made").finish()
        clock[0] += 40 * DAY
        for _ in range(2):
            memory.learn(logs)
            report = memory.report(tmp_path / "page.html")
            memory.run("It prunes", id="pruning").finish()
        compared = report["before_and_after"]
    assert (report["totals"]["live_runs"], report["totals"]["recorded_runs"]) == (22, 25)
    assert (compared["before"], compared["after"]) == ({"runs": 24, "repeated": 18}, {"runs": 20, "repeated": 1})
    assert (compared["verdict"], "which is a fall" in (tmp_path / "page.html").read_text()) == ("fell", True)
    first_day = time.strftime("%Y-%m-%d", time.localtime(start - 24 * DAY))
    assert [report["days"][0][name] for name in ("day", "runs", "repeated", "broken")] == [first_day, 1, 0, None]


def test_the_interval_is_that_of_newcombes_worked_example():
    found = compare([True] * 48 + [False] * 32, [True] * 56 + [False] * 14)
    assert (found["change"], found["low"], found["high"], found["verdict"]) == (0.2, 0.0524, 0.3339, "rose")


@pytest.mark.parametrize(
    ("replies", "expected"),
    [(["Fixed."], {"prevented": 1}), (["Sorry!"], {"broken": 1}), ([], {})],
    ids=["put right", "left as it is", "unanswered"],
)
def test_a_held_stop_counts_by_what_the_next_one_shows(memory, replies, expected):
    examples = {"breaks": json.dumps({"reply": "Sorry!"}), "allows": json.dumps({"reply": "Done."})}
    lesson = memory.remember("Never apologize.", when="stop", only="reply:/sorry/i", **examples)
    with memory.run("Fix it") as run:
        assert run.finish(reply="Sorry!").denied
        for reply in replies:
            assert not run.finish(reply=reply)
    assert (figures(memory, lesson), memory.status()["paused"]) == (expected, 1)


@pytest.mark.parametrize(("passes", "expected"), [(True, {"prevented": 1}), (False, {"went_ahead": 1})])
def test_a_gate_that_holds_a_stop_prevents_only_if_its_check_then_passes(memory, passes, expected):
    lesson = memory.remember("Check the schema.", when="path:models.py")
    memory.promote(lesson.id, "gate", verify="make schema")
    with memory.run("Add a field") as run:
        run.before("edit", {"path": "models.py"})
        run.after("edit", {"path": "models.py"}, "done", ok=True)
        assert run.finish().denied
        run.after("bash", {"command": "make schema"}, "fine" if passes else "error: drift", ok=passes)
        assert bool(run.finish()) != passes
        assert not run.finish()
    assert figures(memory, lesson) == expected


@pytest.mark.parametrize(
    ("options", "expected"), [({}, {"prevented": 1}), ({"rewrite": "pnpm add"}, {"prevented": 1}), ({"ask": True}, {})]
)
def test_a_gate_prevents_unless_it_leaves_the_call_to_the_person(memory, options, expected):
    lesson = memory.remember("Use pnpm.", when="command:npm install")
    memory.promote(lesson.id, "gate", **options)
    host = Host(permission_mode="default")
    assert all(host.before("npm install zod").raw for _ in range(2))
    assert figures(memory, lesson) == expected


def test_a_call_that_another_lesson_turns_back_has_broken_nothing(memory):
    lesson = memory.remember("Use pnpm.", **PNPM)
    memory.remember("Never wipe folders.", when="command:rm -rf")
    host = Host()
    assert host.before("npm install zod").denied
    assert host.before("rm -rf build && npm install zod").denied
    assert [memory.evidence(lesson.id)[name] for name in FIGURES] == [1, 0, 0]


def test_our_reason_given_back_as_the_result_is_not_the_call_running(memory):
    lesson, run = memory.remember("Use pnpm.", **PNPM), memory.run()
    run.after(*NPM, run.before(*NPM).text)
    assert figures(memory, lesson) == {"prevented": 1}


def test_a_check_that_may_not_pause_is_still_broken(repo):
    with Memory(settings={"pause": False}) as memory:
        lesson = memory.remember("Use pnpm.", **PNPM)
        assert not memory.run().before(*NPM).paused
        assert figures(memory, lesson) == {"broken": 1}


def test_a_wrong_pause_is_no_longer_broken_once_the_person_allows_that_call(memory):
    lesson = memory.remember("Use pnpm.", **PNPM)
    for command in ("npm install -g pnpm", "npm install zod"):
        with memory.run() as run:
            insist(run, "bash", {"command": command})
    assert figures(memory, lesson) == {"broken": 2}
    memory.edit(lesson.id, unless="command:npm install --global", allows="npm install -g pnpm")
    assert (figures(memory, lesson), memory.status()["repeated"]) == ({"broken": 1, "went_ahead": 1}, 1)


def test_allowing_a_call_takes_back_every_pause_that_the_narrower_check_would_not_make(memory):
    lesson = memory.remember("Use pnpm.", **PNPM)
    for command in ("cd web && npm i -g pnpm 2>&1 | tail -3", "npm install zod"):
        with memory.run() as run:
            insist(run, "bash", {"command": command})
    for commands in (["npm install -g pnpm"], ["npm install -g pnpm", "npm install zod"]):
        with memory.run() as run:
            assert all(run.before("bash", {"command": command}).paused for command in commands)
    assert figures(memory, lesson) == {"broken": 2, "prevented": 2}
    memory.edit(lesson.id, unless="command:npm install --global")
    assert figures(memory, lesson) == {"broken": 2, "prevented": 2}
    memory.edit(lesson.id, unless="")
    memory.edit(lesson.id, unless="command:npm install --global", allows="npm install -g pnpm")
    assert figures(memory, lesson) == {"broken": 1, "went_ahead": 1, "prevented": 1}
    assert memory.evidence(lesson.id)["outcomes"]["ignored"] == 1


def install_in_runs(memory, count, insists):
    for _ in range(count):
        with memory.run() as run:
            args = {"command": "npm install zod"}
            if run.before("bash", args):
                args = args if insists else {"command": "pnpm add zod"}
                assert not run.before("bash", args)
            run.after("bash", args, "done", ok=True)


def live_trend(memory):
    trend = memory.report()["direction"]
    return trend["verdict"], trend["before"]["runs"] + trend["after"]["runs"], trend["checks_left_out"]


def test_a_trend_compares_only_the_runs_that_could_have_broken_the_check(memory):
    install_in_runs(memory, 25, insists=True)
    lesson = memory.remember("Use pnpm.", **PNPM)
    install_in_runs(memory, 20, insists=True)
    assert live_trend(memory) == ("unclear", 45, 1)
    for _ in range(20):
        memory.run("Just a question").finish()
    assert live_trend(memory) == ("unclear", 45, 1)
    install_in_runs(memory, 20, insists=False)
    memory.edit(lesson.id, rule="Use pnpm, never npm.")
    assert live_trend(memory) == ("fell", 40, 0)
    memory.retire(lesson.id)
    assert live_trend(memory) == ("unclear", 65, 1)


def test_looking_for_another_missing_path_each_time_is_no_repeat(memory):
    for name in ("docs/a.md", "src/b.py", "lib/c.rb"):
        with memory.run() as run:
            run.after("bash", {"command": f"ls {name}"}, f"ls: {name}: No such file or directory", ok=False)
    assert (memory.status()["repeated"], memory.report()["mistakes"]) == (0, [])


@pytest.mark.parametrize(("second", "repeated"), [("docs/a.md", 1), ("src/b.py", 0)])
def test_a_coding_agent_repeats_a_missing_path_only_with_the_same_command(memory, second, repeated):
    for name in ("docs/a.md", second):
        Host().fail(f"ls {name}", f"ls: {name}: No such file or directory")
    assert memory.status()["repeated"] == repeated


@pytest.mark.parametrize("is_paused_first", [True, False])
def test_a_waiver_that_answers_a_pause_is_a_broken_check(memory, is_paused_first):
    examples = {
        name: json.dumps({"path": "a.py", "adds": text}) for name, text in [("breaks", "print(1)"), ("allows", "x")]
    }
    lesson = memory.remember("No prints.", when="adds:print(", **examples)
    waived = {"path": "a.py", "content": "print(1)  # hardwon: allow\n"}
    with memory.run() as run:
        assert not is_paused_first or run.before("write", {"path": "a.py", "content": "print(1)\n"}).paused
        assert not run.before("write", waived)
        run.after("write", waived, "done", ok=True)
    assert figures(memory, lesson) == ({"broken": 1} if is_paused_first else {})
    assert overruled(memory, lesson) == ["a.py:1 adds `print(1) # hardwon: allow`"] * is_paused_first
    assert memory.evidence(lesson.id)["outcomes"]["helped"] == 0


@pytest.mark.parametrize("order", [1, -1])
def test_a_check_that_one_agent_keeps_and_another_breaks_has_not_helped(memory, order):
    lesson, host = memory.remember("Use pnpm.", **PNPM), Host()
    host.prompt("Add zod")
    subagent = Host(host.session, agent_id="helper")
    for agent, command in [(host, "pnpm add zod"), (subagent, "npm install zod")][::order]:
        assert agent.before("npm install zod").text
        assert not agent.before(command).text
        agent.after(command, "added 1 package")
    host.send("Stop")
    assert figures(memory, lesson) == {"broken": 1}
    assert memory.evidence(lesson.id)["outcomes"] == {"helped": 0, "misled": 0, "ignored": 1, "unknown": 0}


def test_declining_settles_every_move_that_is_due_and_never_retires(memory):
    lesson = memory.remember("Use pnpm.", **PNPM)
    for _ in range(2):
        with memory.run() as run:
            insist(run, "bash", {"command": "npm install zod"})
    assert memory.review()[0].why.startswith("it was broken in 2 runs since it was filed")
    for _ in range(3):
        assert "0 left to review" in cli("review", "--decline", lesson.id)
    assert memory.show(lesson.id).status == "active"
    assert f"Undo: hardwon restore {lesson.id}" in cli("review", "--reject", lesson.id)


def test_an_error_with_no_verified_fix_is_proposed_for_nothing(memory):
    for _ in range(4):
        Host().fail("sh check.sh", ERROR)
    (trap,) = memory.list()
    assert (trap.occurrences, "No fix is verified" in trap.rule) == (4, True)
    assert [each["move"] for each in memory.report()["decisions"] if each["move"] == "promote"] == []
    memory.review(accept=trap.id)
    assert memory.questions() == []


def test_an_allowed_line_excuses_only_its_own_file(memory):
    def adding(path, line="print(1)"):
        return json.dumps({"path": path, "adds": line})

    lesson = memory.remember("No prints.", when="adds:print(", breaks=adding("a.py"), allows=adding("a.py", "x"))
    for path in ("cli.py", "a.py"):
        with memory.run() as run:
            insist(run, "write", {"path": path, "content": "x = 1\nprint(`2`)\n"})
    memory.edit(lesson.id, unless="path:cli.py", allows=adding("cli.py"))
    assert figures(memory, lesson) == {"broken": 1, "went_ahead": 1}


@pytest.mark.parametrize("is_corrected", [False, True])
def test_a_young_history_does_not_rise_because_more_mistakes_become_known(memory, is_corrected):
    """Each of twenty mistakes is made once in the earlier half, and once in the later."""
    for number in range(40):
        name = "abcdefghijklmnopqrst"[number % 20] * 5
        with memory.run("Check it", id=f"run {number}") as run:
            if is_corrected:
                with AgentMemory(run.id) as agent:
                    agent.remember(f"Leave {name} alone.")
            else:
                run.after(
                    "bash", {"command": "sh check.sh"}, f"ModuleNotFoundError: No module named '{name}'", ok=False
                )
    report = memory.report()
    assert (report["repeats"][0]["halves"], report["direction"]["change"]) == ([0, 1], 0)


def test_the_overruled_lines_are_redacted_and_go_with_the_runs_calls(memory, repo, clock):
    examples = {
        name: json.dumps({"path": "a.py", "adds": text}) for name, text in [("breaks", "print(1)"), ("allows", "x")]
    }
    lesson = memory.remember("No prints.", when="adds:print(", **examples)
    commit()
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    with memory.run() as run:
        insist(run, "write", {"path": "a.py", "content": f"x = 1\nprint('{secret}')\n"})
    (text,) = overruled(memory, lesson)
    assert (text.startswith("a.py:2 adds `print("), secret in text) == (True, False)
    clock[0] += 31 * DAY
    memory.run("It prunes")
    assert (overruled(memory, lesson), memory.evidence(lesson.id)["broken"]) == ([], 1)


def test_an_earlier_releases_pauses_and_recordings_are_unknown_and_not_zero(repo, released, tmp_path):
    released("remember", "Use pnpm.", "--when", "command:npm install")
    released("learn", write_backlog(tmp_path / "runs.jsonl", 3))
    with Memory() as memory:
        memory.run().before(*NPM)
        memory._workspace.database.write("UPDATE showings SET pause = 0")  # as the migration leaves them
        totals = memory.report()["totals"]
        assert [totals[name] for name in ("unfollowed", "unlisted_runs", "recorded_runs", "paused")] == [1, 3, 0, 1]
        memory.learn(tmp_path / "runs.jsonl")
        assert [memory.report()["totals"][name] for name in ("unlisted_runs", "recorded_runs")] == [0, 3]


def play(memory, dice, name):
    """Make a random run, and return what a plain reading of its calls says of it."""
    calls = ["npm install a", "npm install b", "rm -rf x", "git push --force", "rm -rf y && npm install a", "ls"]
    turned_back, ran, errors = [], [], set()
    with memory.run("Work", id=name) as run:
        for _ in range(dice.randrange(5)):
            command = dice.choice([*calls, "sh one.sh", "sh two.sh"])
            for _ in range(dice.choice([1, 2])):
                advice = run.before("bash", {"command": command})
                if advice and (advice.paused or advice.denied):
                    turned_back.append(command)
                    continue
                ran.append(command)
                error = {"sh one.sh": ERROR, "sh two.sh": "error: REGION is not set"}.get(command)
                run.after("bash", {"command": command}, error or "done", ok=not error)
                errors |= {error} - {None}
                break
    broken = any("npm install" in command for command in ran)
    spared = any("npm install" in command for command in turned_back)
    return {
        "prevented": (spared and not broken) or "git push --force" in turned_back,
        "broken": broken,
        "went_ahead": any("rm -rf" in command for command in ran),
        "pauses": len(turned_back),
        "errors": errors,
    }


def recount(runs):
    days, known = {}, set()
    for run in runs.values():
        repeated = run["broken"] or bool(run["errors"] & known)
        days.setdefault(run["day"], Counter()).update({name: run[name] for name in FIGURES}, runs=1, repeated=repeated)
        known |= run["errors"]
    return {day: dict(counts) for day, counts in days.items()}


@pytest.mark.parametrize("seed", [1, 2])
def test_the_totals_equal_a_plain_recount_before_and_after_pruning(repo, store, clock, tmp_path, seed):
    def assert_agrees(memory):
        report = memory.report()
        names = ("runs", "repeated", *FIGURES)
        assert {day["day"]: {name: day[name] for name in names} for day in report["days"]} == recount(runs)
        totals = report["totals"]
        assert totals["paused"] + totals["denied"] == sum(run["pauses"] for run in runs.values())
        assert all(totals[name] == sum(run[name] for run in runs.values()) > 0 for name in FIGURES)

    def add(name):
        runs[name] = play(memory, dice, name) | {"day": time.strftime("%Y-%m-%d", time.localtime(clock[0]))}

    dice, runs = random.Random(seed), {}
    with Memory(store, tenant="ours", settings={"guard": "off"}) as memory, Memory(store, tenant="copy") as copy:
        memory.remember("Use pnpm.", **PNPM)
        memory.remember("Never wipe folders.", when="command:rm -rf")
        memory.promote(memory.remember("Never force a push.", when="command:git push --force").id, "gate")
        for number in range(18):
            add(f"run {number}")
            clock[0] += dice.choice([0, 0, DAY])
        assert_agrees(memory)
        clock[0] += 35 * DAY
        add("the one that prunes")
        assert memory._workspace.database.value("SELECT count(*) FROM runs") == memory.status()["runs"] == 1
        assert_agrees(memory)
        erased = next(name for name, run in runs.items() if run["errors"])
        memory.forget(run=erased)
        del runs[erased]
        assert_agrees(memory)
        assert copy.report()["days"] == []
        memory.dump(tmp_path / "dump.jsonl")
        copy.load(tmp_path / "dump.jsonl")
        assert_agrees(copy)
