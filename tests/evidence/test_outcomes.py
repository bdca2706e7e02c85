import logging
import time
from pathlib import Path

import pytest
from support import Host, cli, cli_json

from hardwon import InvalidInputError
from hardwon.api.memory import AgentMemory
from hardwon.frameworks.episode import MemoryProvider
from hardwon.store.evidence import Outcome

NO_DB = "psql: error: could not connect to server"
JUNIT = """<?xml version="1.0"?><testsuites><testsuite>
<testcase classname="tests.test_api" name="test_health"/>
<testcase classname="tests.test_css" name="test_tailwind_build"><skipped type="pytest.xfail"/></testcase>
<testcase classname="tests.test_migrations" name="test_upgrade"><failure message="no such column"/></testcase>
</testsuite></testsuites>"""


def outcomes(memory, lesson):
    return {verdict: count for verdict, count in memory.evidence(lesson.id)["outcomes"].items() if count}


def play(run, *calls):
    """Each is a command with its output and whether it worked, or the path of a file that is edited."""
    for call in calls:
        if isinstance(call, str):
            run.after("edit", {"path": call, "text": str(len(calls))}, "Edited.", True)
        else:
            run.after("bash", {"command": call[0]}, *call[1:])


@pytest.fixture
def css_and_db(memory):
    """Both are shown for a task about the profile, and each has its own files."""
    css = memory.remember("Use Tailwind classes.", when=["prompt:profile", "path:**/*css*"], remind=True)
    return css, memory.remember("Give columns a default.", when=["prompt:profile", "path:**/*migrations*"], remind=True)


@pytest.fixture
def prices(memory):
    return memory.remember("Keep prices in Decimal.", when=["prompt:price", "path:cart.*"], remind=True)


def mined(memory):
    """The lesson that two runs teach, which got past the error with `make db`."""
    for _ in range(2):
        with memory.run() as run:
            play(run, ("psql", f"{NO_DB}: try make db", False), ("make db", "started", True), ("psql", "ready", True))
    (lesson,) = memory.list()
    return lesson


def test_hook_processes_record_an_outcome_with_no_manual_call(prices):
    host = Host(processes=True)
    assert "Decimal" in host.prompt("Fix the price rounding").text
    host.fail("pytest", "1 failed")
    host.after(tool="Edit", file_path="cart.py", new_string="Decimal(total)", output="Updated.")
    host.after("pytest", "4 passed")
    host.send("Stop", last_assistant_message="Fixed.")
    shown = cli_json("show", prices.id)
    assert [(each["outcome"], each["source"]) for each in shown["showings"]] == [("helped", "check")]
    assert shown["strength"] > 0.6


@pytest.mark.parametrize(
    ("calls", "verdict"),
    [
        ([("make db", "started", True), ("psql", "ready", True)], "helped"),
        ([("make db", "started", True), ("psql", NO_DB, False)], "misled"),
        ([("make db", "make: *** No rule to make target 'db'", False)], "unknown"),
        ([("psql", NO_DB, False)], "ignored"),
        ([("service postgresql start", "", True), ("psql", "ready", True)], "helped"),
        ([("psql", "ready", True)], "unknown"),
        ([("make db", "error: 503 Service Unavailable", False)], "unknown"),
        ([], "unknown"),
    ],
)
def test_an_error_lesson_answers_for_the_recovery(memory, calls, verdict):
    lesson = memory.remember("Start it with `make db`.", when="error:could not connect to server")
    with memory.run() as run:
        play(run, ("psql", NO_DB, False), *calls)
    assert outcomes(memory, lesson) == {verdict: 1}


@pytest.mark.parametrize(
    ("calls", "verdict"),
    [
        ([("make db", "started", True), ("psql", "ready", True)], "helped"),
        ([("make db", "started", True), ("psql", f"{NO_DB}: try make db", False)], "misled"),
        ([("make db", "make: *** No rule to make target 'db'", False)], "misled"),
        ([("service postgresql start", "", True), ("psql", "ready", True)], "ignored"),
        ([("service postgresql start", "", True), ("psql", f"{NO_DB}: try make db", False)], "ignored"),
    ],
)
def test_a_mined_lesson_answers_only_for_its_recorded_fix(memory, calls, verdict):
    lesson = mined(memory)
    with memory.run() as run:
        play(run, ("psql", f"{NO_DB}: try make db", False), *calls)
    assert memory.evidence(lesson.id)["showings"][-1]["outcome"] == verdict


def test_a_lesson_that_only_shares_words_with_an_error_gets_no_verdict(memory):
    lesson = memory.remember("When psql could not connect to the server, start it with `make db`.")
    for success in (True, False):
        with memory.run() as run:
            assert run.after("bash", {"command": "psql"}, NO_DB, False).lessons[0].id == lesson.id
            play(run, ("make db", "started", True), ("psql", "ready" if success else NO_DB, success))
            run.finish(success=success)
    assert outcomes(memory, lesson) == {"unknown": 2}


@pytest.mark.parametrize("is_late", [False, True])
def test_an_errors_lesson_followed_in_20_runs_that_all_failed_has_not_helped(memory, is_late):
    lesson = memory.remember("Start it with `make db`.", when="error:could not connect to server", reviewed=False)
    for _ in range(20):
        with memory.run() as run:
            play(run, ("psql", NO_DB, False), ("make db", "started", True), ("psql", "ready", True))
            run.finish(success=None if is_late else False)
        memory.outcome(run=run.id, success=False)
    assert outcomes(memory, lesson) == {"unknown": 20}
    memory.outcome(run=run.id, success=True)
    assert outcomes(memory, lesson) == {"helped": 1, "unknown": 19}


@pytest.mark.parametrize(
    ("calls", "verdict"),
    [
        ([("ls", "", True), ("pnpm add zod", "added", True)], "helped"),
        ([("pnpm add zd", "error: no such package", False), ("pnpm add zod", "added", True)], "helped"),
        ([("npm install zod", "added", True)], "ignored"),
        ([("pnpm add zod", "pnpm: command not found", False), ("npm install zod", "added", True)], "misled"),
        ([("pnpm --version", "9", True), ("npm install zod", "added", True)], "ignored"),
        ([("pnpm add zd", "error: no such package", False)], "unknown"),
        ([("pnpm add zod", "added", True), ("npm install zod", "added", True)], "unknown"),
        ([("ls", "", True)], "unknown"),
    ],
)
def test_a_pause_answers_for_what_the_agent_did_next(memory, calls, verdict):
    lesson = memory.remember("Use pnpm, not npm.", when="command:npm install")
    with memory.run() as run:
        assert run.before("bash", {"command": "npm install zod"}).paused
        play(run, *calls)
    assert outcomes(memory, lesson) == {verdict: 1}


@pytest.mark.parametrize(("unless", "verdict"), [(["ran:make host-check"], "helped"), ([], "unknown")])
def test_doing_the_step_and_then_the_paused_action_is_not_ignoring(memory, unless, verdict):
    lesson = memory.remember("Run `make host-check` before a deploy.", when="command:make deploy", unless=unless)
    with memory.run() as run:
        assert run.before("bash", {"command": "make deploy"}).paused
        play(run, ("make host-check", "fine", True))
        assert run.before("bash", {"command": "make deploy"}) is None
        play(run, ("make deploy", "done", True))
    assert outcomes(memory, lesson) == {verdict: 1}


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({"when": "path:**/*.ts"}, "unknown"),
        (
            {
                "when": "adds:: any",
                "breaks": [{"path": "a.ts", "adds": "let a: any"}],
                "allows": [{"path": "a.ts", "adds": "let a: string"}],
            },
            "ignored",
        ),
    ],
)
def test_only_a_check_can_say_that_an_edit_ignored_its_rule(memory, fields, verdict):
    lesson, edit = memory.remember("Never use `any`.", **fields), {"file_path": "b.ts", "content": "let b: any"}
    with memory.run() as run:
        assert run.before("Write", edit).paused
        assert run.before("Write", edit) is None
        run.after("Write", edit, "Written.", True)
    assert outcomes(memory, lesson) == {verdict: 1}


@pytest.mark.parametrize(("command", "verdict"), [("make docs", "helped"), ("touch other", "unknown")])
def test_a_lesson_that_held_a_stop_helped_only_if_it_no_longer_fires(memory, command, verdict):
    lesson = memory.remember("Build the docs before you stop.", when="stop", unless="ran:make docs")
    with memory.run("Tidy up") as run:
        assert run.finish().denied
        play(run, (command, "done", True))
        assert run.finish(success=True) is None
    assert outcomes(memory, lesson) == {verdict: 1}


def test_a_start_lesson_takes_neither_credit_nor_blame_for_the_run(memory):
    lesson = memory.remember("Keep prices in Decimal.", when="start")
    for success in (True, False):
        with memory.run("Fix the Decimal prices") as run:
            assert run.opening().lessons[0].id == lesson.id
            play(run, "cart.py", ("pytest", "4 passed" if success else "Decimal prices\n1 failed", success))
            assert memory._workspace.runs.load(run.id, "").trials == {}
            run.finish(success=success)
    assert outcomes(memory, lesson) == {"unknown": 2}


def test_a_lesson_in_a_repair_answers_for_the_repair(memory):
    lesson = memory.remember("Loosen the query.", when="diagnosis:looping")
    with memory.run() as run:
        for query, output in [("red pumps size 8", "No results.")] * 3 + [("red pumps", "3 pairs")]:
            run.after("search", {"query": query}, output, True)
    assert outcomes(memory, lesson) == {"helped": 1}


@pytest.mark.parametrize(
    ("command", "failing", "passing"),
    [
        ("pytest", "==== 2 failed, 8 passed in 1.2s ====", "10 passed in 1.2s"),
        ("python -m unittest", "Ran 3 tests in 0.1s\n\nFAILED (failures=1)", "Ran 3 tests in 0.1s\n\nOK"),
        ("npx jest", "Tests:       1 failed, 2 passed, 3 total\nSnapshots:   0 total\nTime: 1 s", "Tests: 3 passed"),
        ("npx vitest run", "      Tests  1 failed | 2 passed (3)\n   Duration  1s", "      Tests  3 passed (3)"),
        ("go test ./...", "--- FAIL: TestA (0.00s)\nFAIL\tshop\t0.1s\nFAIL", "ok  \tshop\t0.1s"),
        ("cargo test", "test result: FAILED. 1 passed; 1 failed; 0 ignored", "test result: ok. 2 passed; 0 failed"),
        ("cargo build", "error: could not compile `shop`", "Finished dev profile"),
    ],
)
def test_piped_checks_are_judged_by_their_text(memory, prices, command, failing, passing):
    for output in (passing, f"at cart.py:3\n{failing}", f"in Decimal prices\n{failing}"):
        with memory.run("Fix the price") as run:
            play(run, "cart.py", (f"{command} 2>&1 | tail", output, True))
    assert [each["outcome"] for each in memory.evidence(prices.id)["showings"]] == ["helped", "misled", "unknown"]


@pytest.mark.parametrize("success", [None, False])
def test_a_failed_migration_leaves_the_css_lesson_alone(memory, css_and_db, success):
    with memory.run("Add a bio to the profile") as run:
        error = 'File "app/migrations.py", line 3\nOperationalError: cannot add a NOT NULL column'
        play(run, "site.css", "app/migrations.py", ("python manage.py migrate", error, False))
        run.finish(success=success)
    assert [outcomes(memory, lesson) for lesson in css_and_db] == [{"unknown": 1}, {"misled": 1}]
    assert [memory.evidence(lesson.id)["strength"] < 0.6 for lesson in css_and_db] == [False, True]


@pytest.mark.parametrize(
    ("task", "edited"),
    [
        ("Add a bio to the profile", "tests/test_migrations.py"),
        ("Write a failing test for the profile", "migrations.py"),
    ],
)
def test_a_test_meant_to_fail_harms_none(memory, css_and_db, task, edited):
    with memory.run(task) as run:
        play(run, edited, ("pytest tests/test_migrations.py", "alembic tailwind\n1 failed", False))
    assert [outcomes(memory, lesson) for lesson in css_and_db] == [{"unknown": 1}] * 2


@pytest.mark.parametrize(
    ("words", "is_flagged"),
    [
        ("No, never use moment, it is banned.", True),
        ("No, I told you to use moment!", False),
        ("No, don't use moment-timezone --legacy, it is huge.", False),
        ("No, never make the header blue.", False),
    ],
)
@pytest.mark.parametrize("reviewed", [True, False])
def test_a_correction_that_seems_to_oppose_a_lesson_flags_it_and_gives_no_verdict(memory, words, is_flagged, reviewed):
    lesson = memory.remember("Use moment for dates.", when="prompt:date", reviewed=reviewed)
    with memory.run("Show the date") as run:
        play(run, "clock.js", ("npm test", "3 passed", True))
        run.finish()
        run.said(words)
    assert (outcomes(memory, lesson), memory.evidence(lesson.id)["strength"]) == ({"unknown": 1}, 0.6)
    assert [each.id for each in memory.review() if "seemed to say the opposite" in each.why] == [lesson.id] * is_flagged
    assert lesson.id not in [each.id for each in memory.review(accept=lesson.id)]


POLICY = {
    "cancel_order": "Cancel an order only while it is pending.",
    "refund": "Refund only to the original payment method.",
    "exchange": "Exchange an item only for one of the same product.",
}


def serve(memory, tool, success):
    """A run that uses one tool, and ends with this result. Returns the lessons that it was told."""
    with memory.run("Help the customer") as run:
        told = run.before(tool, {"order": "W1"})
        run.after(tool, {"order": "W1"}, "done", True)
        run.finish(success=success)
    return [lesson.id for lesson in told.lessons] if told else []


@pytest.mark.parametrize("by_prompt", [False, True])
def test_three_true_policy_rules_are_all_still_shown_after_runs_that_failed(memory, by_prompt):
    rules = [
        memory.remember(rule, when=[f"tool:{tool}", *["prompt:customer"] * by_prompt], remind=True).id
        for tool, rule in POLICY.items()
    ]
    for success in (False, False, True, False, False, False):
        serve(memory, "refund", success)
    assert [memory.run().before(tool, {"order": "W1"}).lessons[0].id for tool in POLICY] == rules
    assert len(memory.recall("Help the customer")) == 3 * by_prompt
    assert [memory.evidence(id)["outcomes"]["misled"] for id in rules] == [0, 5, 0]
    assert [each.id for each in memory.review() if "still shown" in each.why] == [rules[1]]
    memory.review(accept=rules[1])
    serve(memory, "refund", False)
    assert [each.id for each in memory.review() if "still shown" in each.why] == []


def test_results_quiet_a_machines_lesson_where_it_failed_and_no_other(memory):
    blamed, other = (memory.remember(POLICY[tool], when=f"tool:{tool}", reviewed=False) for tool in list(POLICY)[:2])
    told = [serve(memory, "cancel_order", False) for _ in range(4)]
    assert (told[0], told[-1]) == ([blamed.id], [])
    assert serve(memory, "refund", True) == [other.id]


def test_a_result_is_not_shared_out_among_all_that_a_run_was_shown(memory):
    lessons = [memory.remember(rule, when="prompt:customer", reviewed=False) for rule in POLICY.values()]
    for success in (True, False):
        memory.run("Help the customer").finish(success=success)
    assert [outcomes(memory, lesson) for lesson in lessons] == [{"unknown": 2}] * 3


def test_a_persons_lesson_that_an_older_stores_outcomes_quieted_is_shown_and_flagged(memory):
    lesson = memory.remember("Use pnpm.", when="command:npm install")
    for number, source in enumerate(("recovery", "result", "check", "correction")):
        with memory.run() as run:
            assert run.before("bash", {"command": "npm install zod"}).paused
        (trial,) = memory._workspace.evidence.trials(run.id)
        with memory._writing() as workspace:
            workspace.evidence.add_outcome(Outcome(lesson.id, f"old {number}", "misled", source, trial.context))
    assert memory.recall("npm install zod", on="command")
    assert "it may mislead: 4 of its outcomes" in memory.review()[0].why


def test_a_person_can_quiet_their_lesson_lift_that_and_quiet_it_again(memory):
    lesson = memory.remember("Use pnpm.", when="command:npm install")
    for package in ("zod", "yup"):
        memory.outcome(lesson.id, "misled", context=f"npm install {package}")
        assert memory.recall(f"npm install {package}", on="command") == []
        assert "kept quiet" in memory.review()[0].why
        assert memory.review(accept=lesson.id) == []
        assert memory.recall(f"npm install {package}", on="command")


@pytest.mark.parametrize("paused", [[True, False], [True]])
def test_a_failure_from_breaking_a_check_is_not_its_fault(memory, paused):
    lesson = memory.remember("Use pnpm.", when="command:npm install", breaks="npm install x", allows="pnpm add x")
    with memory.run() as run:
        assert [bool(run.before("bash", {"command": "npm install zod"})) for _ in paused] == paused
        play(run, ("npm install zod", "npm error Unsupported URL Type", False))
        run.finish(success=False)
    assert outcomes(memory, lesson) == {"ignored": 1}


def test_a_task_that_takes_two_turns_is_judged_by_its_last_check(memory, prices):
    with memory.run("Fix the price") as run:
        play(run, "cart.go", ("go test", "--- FAIL: TestTotal\n    cart.go:9: off by one\nFAIL", False))
        run.finish()
        assert outcomes(memory, prices) == {"misled": 1}
        run.said("Keep going")
        play(run, "cart.go", ("go test", "ok", True))
        run.finish()
    assert outcomes(memory, prices) == {"helped": 1}


def test_a_late_result_overrules_and_counts_once(memory, css_and_db):
    with memory.run("Add a bio to the profile", id="r1") as run:
        play(run, "site.css", "app/migrations.py")
        run.finish(success=True)
    assert [outcomes(memory, lesson) for lesson in css_and_db] == [{"helped": 1}] * 2
    for _ in range(2):
        cli("outcome", "--run", "r1", "failure", "--context", "Tailwind is fine (it's app/migrations.py that broke).")
    assert [outcomes(memory, lesson) for lesson in css_and_db] == [{"unknown": 1}, {"misled": 1}]
    assert "No run has the id" in cli("outcome", "--run", "r2", "success", status=2)


@pytest.mark.parametrize(("score", "verdict"), [(0.2, "misled"), (0, "misled"), (0.9, "helped"), (1, "helped")])
def test_a_score_is_a_result_everywhere(memory, prices, score, verdict):
    ways = [
        lambda run: run.finish(success=score),
        lambda run: MemoryProvider(memory).episode(run.id).finish(success=score),
        lambda run: (run.finish(), memory.outcome(run=run.id, success=score)),
        lambda run: (run.finish(), cli("outcome", "--run", run.id, str(score))),
    ]
    for report in ways:
        run = memory.run("Fix the price")
        play(run, "cart.py")
        report(run)
    assert outcomes(memory, prices) == {verdict: 4}


@pytest.mark.parametrize("success", ["failure", "0.9", "", 2, -0.1, float("nan"), 10**400, [True], {"score": 0}])
def test_what_is_neither_a_result_nor_a_score_is_refused(memory, prices, success, caplog):
    run = memory.run("Fix the price")
    play(run, "cart.py")
    with caplog.at_level(logging.WARNING, "hardwon"):
        run.finish(success=success)
    assert "a score from 0 to 1" in caplog.text
    with pytest.raises(InvalidInputError, match="a score from 0 to 1"):
        memory.outcome(run=run.id, success=success)
    assert outcomes(memory, prices) == {"unknown": 1}


def test_a_junit_report_blames_what_bears_on_it_once(memory, css_and_db, tmp_path):
    (tmp_path / "report.xml").write_text(JUNIT)
    for expected in ([{"id": css_and_db[1].id, "verdict": "misled", "source": "result"}], []):
        memory.run("Add a bio to the profile").finish()
        assert cli_json("outcome", "--junit", tmp_path / "report.xml") == expected
    assert [outcomes(memory, lesson) for lesson in css_and_db] == [{"unknown": 2}, {"misled": 1, "unknown": 1}]


@pytest.mark.parametrize(
    ("when", "case", "verdict"),
    [
        (
            "path:db/**",
            '<testcase name="TestUp"><failure message="Failed">db/up.go:9: no</failure></testcase>',
            "misled",
        ),
        ("error:no such column", '<testcase name="a"><error message="no such column: bio"/></testcase>', "misled"),
        ("path:db/**", '<testcase name="a" file="db/up_test.py"/>', "helped"),
        ("path:db/**", '<testcase name="a" classname="db/up.test.ts"/>', "helped"),
        ("path:db/*.py", '<testcase name="a" classname="db.test_up.TestUp"/>', "helped"),
        ("path:db/**", '<testcase name="db columns"><failure message="columns need a default"/></testcase>', "unknown"),
        ("path:db/**", '<testcase name="a" file="web/db.test.ts"/>', "unknown"),
        ("path:db/**", '<testcase file="db/a.py"><error message="503 Service Unavailable"/></testcase>', "unknown"),
    ],
)
def test_a_junit_test_counts_by_its_files_and_its_error(memory, when, case, verdict):
    lesson = memory.remember("Give columns a default.", when=["prompt:profile", when], remind=True)
    Path("report.xml").write_text(f"<testsuite>{case}</testsuite>")
    memory.run("Add a bio to the profile").finish()
    memory.outcome(junit="report.xml")
    assert outcomes(memory, lesson) == {verdict: 1}


@pytest.mark.parametrize(("text", "message"), [("<a", "not JUnit XML"), ("<testsuite/>", "no test that ran")])
def test_a_bad_report_is_refused(memory, tmp_path, text, message):
    (tmp_path / "report.xml").write_text(text)
    with pytest.raises(InvalidInputError, match=message):
        memory.outcome(junit=tmp_path / "report.xml")


@pytest.mark.parametrize(("failing", "misled"), [("src/dates.test.ts", 0), ("src/cart.ts", 1)])
@pytest.mark.parametrize("is_junit", [True, False])
def test_a_glob_that_only_narrows_a_trigger_covers_the_files_that_the_run_wrote(memory, failing, misled, is_junit):
    lesson = memory.remember("Use the logger.", when="adds:console.log", only="path:*.ts")
    with memory.run() as run:
        assert run.before("write", {"path": "src/cart.ts", "content": "console.log(1)\n"}).paused
        run.after("write", {"path": "src/cart.ts", "content": "logger.info(1)\n"}, "done", ok=True)
    Path("report.xml").write_text(f'<testsuite><testcase><failure message="at {failing}:3"/></testcase></testsuite>')
    memory.outcome(**({"junit": "report.xml"} if is_junit else {"run": run.id, "success": False, "context": failing}))
    assert outcomes(memory, lesson).get("misled", 0) == misled


@pytest.mark.parametrize(("error", "verdict"), [("503 Service Unavailable", "unknown"), ("wrong total", "misled")])
def test_no_lesson_is_blamed_for_a_reported_outage(memory, error, verdict):
    lesson = memory.remember("Prices are in cents.", when=["prompt:price", "path:cart/**"], remind=True)
    with memory.run("Fix the price") as run:
        pass
    memory.outcome(run=run.id, success=False, context=f"cart/total.ts: {error}")
    assert outcomes(memory, lesson) == {verdict: 1}


def test_declining_dismisses_a_flag_however_often_it_is_run(memory):
    lesson = memory.remember("Prices are in cents.", when="prompt:price")
    memory.outcome(lesson.id, "misled", context="Fix the price")
    assert [each.id for each in memory.review()] == [lesson.id]
    with AgentMemory("run") as agent, pytest.raises(InvalidInputError, match="Only a person"):
        agent.review(decline=lesson.id)
    for _ in range(2):
        assert memory.review(decline=lesson.id) == []
    assert (memory.show(lesson.id).status, memory.show(lesson.id).tier) == ("active", "advice")


def test_an_explicit_report_counts_once(memory):
    lesson = memory.remember("Use pnpm.")
    printed = [cli("outcome", lesson.id, "helped", "--context", "adding zod") for _ in range(2)]
    assert ["helped" in each for each in printed] == [True, False]
    assert outcomes(memory, lesson) == {"helped": 1}
    assert "helped|misled" in cli("outcome", lesson.id, "maybe", status=2)


def test_a_failure_weakens_sharply_and_a_confirmation_strengthens_gently(memory):
    up, down = memory.remember("Use pnpm."), memory.remember("Use uv.")
    memory.outcome(up.id, "helped")
    memory.outcome(down.id, "misled")
    gain, loss = (abs(memory.evidence(lesson.id)["strength"] - 0.6) for lesson in (up, down))
    assert 0 < 3 * gain < loss


def test_advice_to_use_a_banned_library_stops_outranking_its_correction(memory):
    old = memory.remember("Format dates with moment.")
    new = memory.remember("Moment is banned, so format dates and parse timestamps with dayjs.")
    task = "Format dates with moment or whatever we have"
    assert [lesson.id for lesson in memory.recall(task)] == [old.id, new.id]
    memory.outcome(old.id, "misled")
    assert [lesson.id for lesson in memory.recall(task)] == [new.id, old.id]


def test_check_later_pages_goes_quiet_where_the_first_result_fits_and_can_recover(memory):
    lesson = memory.remember("If the search results have no match, check later pages.", when="prompt:search results")
    fits = "Search results for hair extensions: the first item already fits the description"
    alike = "Search results for running shoes: the first item fits the description"
    empty = "Search results for hair extensions: no item fits the description"
    assert all(memory.recall(situation) for situation in (fits, alike, empty))
    memory.outcome(lesson.id, "misled", context=fits)
    assert [bool(memory.run(situation).opening()) for situation in (fits, alike, empty)] == [False, False, True]
    for item in ("boots", "socks"):
        memory.outcome(lesson.id, "helped", context=alike.replace("shoes", item))
    assert memory.recall(alike)
    assert memory.show(lesson.id).status == "active"


def test_a_quiet_lesson_gets_another_chance_in_time(memory, monkeypatch):
    lesson = memory.remember("Use pnpm.", when="command:npm install")
    memory.outcome(lesson.id, "misled", context="npm install zod")
    assert memory.recall("npm install zod", on="command") == []
    later = time.time() + 60 * 86_400
    monkeypatch.setattr("time.time", lambda: later)
    assert memory.recall("npm install zod", on="command")


def test_an_agent_cannot_mute_a_persons_lesson(memory):
    lesson = memory.remember("Use pnpm.", when="command:npm install")
    for number in range(5):
        with AgentMemory(f"run {number}") as agent:
            agent.outcome(lesson.id, "misled", context="npm install zod")
    assert memory.evidence(lesson.id)["strength"] < 0.3
    assert memory.recall("npm install zod", on="command")
