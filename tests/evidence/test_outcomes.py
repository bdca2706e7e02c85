import time

import pytest
from support import Host, cli, cli_json

from hardwon import InvalidInputError
from hardwon.api.memory import AgentMemory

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
    css = memory.remember("Use Tailwind classes, and no inline CSS.", when="prompt:profile")
    return css, memory.remember("Give new columns a default in Alembic migrations.", when="prompt:profile")


def test_hook_processes_record_an_outcome_with_no_manual_call(memory):
    lesson = memory.remember("Keep prices in Decimal.", when="prompt:price")
    host = Host(processes=True)
    assert "Decimal" in host.prompt("Fix the price rounding").text
    host.fail("pytest", "1 failed")
    host.after(tool="Edit", file_path="cart.py", new_string="Decimal(total)", output="Updated.")
    host.after("pytest", "4 passed")
    host.send("Stop", last_assistant_message="Fixed.")
    shown = cli_json("show", lesson.id)
    assert [(each["outcome"], each["source"]) for each in shown["showings"]] == [("helped", "check")]
    assert shown["strength"] > 0.6


@pytest.mark.parametrize(
    ("calls", "verdict"),
    [
        ([("make db", "started", True), ("psql", "ready", True)], "helped"),
        ([("make db", "started", True), ("psql", NO_DB, False)], "misled"),
        ([("make db", "make: *** No rule to make target 'db'", False)], "misled"),
        ([("psql", NO_DB, False)], "ignored"),
        ([("service postgresql start", "", True), ("psql", "ready", True)], "ignored"),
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
        ([("ls", "", True), ("pnpm add zod", "added", True)], "helped"),
        ([("pnpm add zd", "error: no such package", False), ("pnpm add zod", "added", True)], "helped"),
        ([("npm install zod", "added", True)], "ignored"),
        ([("pnpm add zod", "pnpm: command not found", False), ("npm install zod", "added", True)], "misled"),
        ([("pnpm --version", "9", True), ("npm install zod", "added", True)], "ignored"),
        ([("pnpm add zd", "error: no such package", False)], "unknown"),
        ([("yarn add zod", "added", True)], "unknown"),
        ([("ls", "", True)], "unknown"),
    ],
)
def test_a_pause_answers_for_what_the_agent_did_next(memory, calls, verdict):
    lesson = memory.remember("Use pnpm, not npm.", when="command:npm install")
    with memory.run() as run:
        assert run.before("bash", {"command": "npm install zod"}).paused
        play(run, *calls)
    assert outcomes(memory, lesson) == {verdict: 1}


def test_doing_the_step_and_then_the_paused_action_is_following(memory):
    lesson = memory.remember("Run `make host-check` before a deploy.", when="command:make deploy")
    with memory.run() as run:
        run.before("bash", {"command": "make deploy"})
        play(run, ("make host-check", "fine", True), ("make deploy", "done", True))
    assert outcomes(memory, lesson) == {"helped": 1}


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
def test_piped_checks_are_judged_by_their_text(memory, command, failing, passing):
    lesson = memory.remember("Keep prices in Decimal.", when="prompt:price")
    for output in (passing, f"in Decimal rounding\n{failing}"):
        with memory.run("Fix the price") as run:
            play(run, "cart.py", (f"{command} 2>&1 | tail", output, True))
    assert [showing["outcome"] for showing in memory.evidence(lesson.id)["showings"]] == ["helped", "misled"]


@pytest.mark.parametrize("success", [None, False])
def test_a_failed_migration_leaves_the_css_lesson_alone(memory, css_and_db, success):
    with memory.run("Add a bio to the profile") as run:
        play(run, ("python manage.py migrate", "OperationalError: cannot add a NOT NULL column", False), "0002.sql")
        run.finish(success=success)
    assert [outcomes(memory, lesson) for lesson in css_and_db] == [{"unknown": 1}, {"misled": 1}]
    assert [memory.evidence(lesson.id)["strength"] < 0.6 for lesson in css_and_db] == [False, True]


@pytest.mark.parametrize(
    ("task", "edited"),
    [("Add a bio to the profile", "tests/test_db.py"), ("Write a failing test for the profile", "db.py")],
)
def test_a_test_meant_to_fail_harms_none(memory, css_and_db, task, edited):
    with memory.run(task) as run:
        play(run, edited, ("pytest tests/test_migrations.py", "alembic tailwind\n1 failed", False))
    assert [outcomes(memory, lesson) for lesson in css_and_db] == [{"unknown": 1}] * 2


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("No, never use moment, it is banned.", "misled"),
        ("No, I told you to use moment!", "ignored"),
        ("No, don't use moment-timezone --legacy, it is huge.", "helped"),
        ("No, never make the header blue.", "helped"),
    ],
)
def test_a_correction_has_the_last_word_if_it_bears_on_the_lesson(memory, words, verdict):
    lesson = memory.remember("Use moment for dates.", when="prompt:date")
    with memory.run("Show the date") as run:
        play(run, "clock.js", ("npm test", "3 passed", True))
        run.finish()
        run.said(words)
    assert outcomes(memory, lesson) == {verdict: 1}


def test_a_failure_from_breaking_a_lesson_is_not_its_fault(memory):
    old = memory.remember("Use requests for HTTP calls.", when="prompt:download")
    new = memory.remember("requests is banned; use httpx.", when="prompt:download")
    for _ in range(3):
        with memory.run("Download the feed") as run:
            play(run, "feed.py", ("make lint", "error: feed.py: requests is banned", False))
            run.finish(success=False)
    assert outcomes(memory, new) == {"ignored": 3}
    assert [lesson.id for lesson in memory.recall("Download the feed")] == [new.id]
    assert old.id in [lesson.id for lesson in memory.review() if "kept quiet" in lesson.why]
    memory.review(accept=old.id)
    assert [lesson.id for lesson in memory.recall("Download the feed")] == [new.id, old.id]


def test_a_task_that_takes_two_turns_is_judged_by_its_last_check(memory):
    lesson = memory.remember("Keep prices in Decimal.", when="prompt:price")
    with memory.run("Fix the price") as run:
        play(run, "cart.py", ("go test", "--- FAIL: TestDecimalTotal\nFAIL", False))
        run.finish()
        assert outcomes(memory, lesson) == {"misled": 1}
        run.said("Keep going")
        play(run, "cart.py", ("go test", "ok", True))
        run.finish()
    assert outcomes(memory, lesson) == {"helped": 1}


def test_a_late_result_overrules_and_counts_once(memory, css_and_db):
    with memory.run("Add a bio to the profile", id="r1") as run:
        run.finish(success=True)
    for _ in range(2):
        cli("outcome", "--run", "r1", "failure", "--context", "The migration broke production")
    assert [outcomes(memory, lesson) for lesson in css_and_db] == [{"helped": 1}, {"misled": 1}]
    assert "No run has the id" in cli("outcome", "--run", "r2", "success", status=2)


def test_a_junit_report_blames_what_bears_on_it_once(memory, css_and_db, tmp_path):
    (tmp_path / "report.xml").write_text(JUNIT)
    for expected in ([{"id": css_and_db[1].id, "verdict": "misled", "source": "result"}], []):
        memory.run("Add a bio to the profile").finish()
        assert cli_json("outcome", "--junit", tmp_path / "report.xml") == expected
    assert [outcomes(memory, lesson) for lesson in css_and_db] == [{"unknown": 2}, {"misled": 1, "unknown": 1}]


def test_a_junit_failure_with_a_stock_message_is_read_from_its_body(memory, css_and_db, tmp_path):
    body = "=== RUN   TestUp\n    up_test.go:9: the database migration left no such column\n--- FAIL: TestUp (0.00s)"
    case = f'<testcase classname="x" name="TestUp"><failure message="Failed" type="">{body}</failure></testcase>'
    (tmp_path / "report.xml").write_text(f"<testsuite>{case}</testsuite>")
    memory.run("Add a bio to the profile").finish()
    blamed = cli_json("outcome", "--junit", tmp_path / "report.xml")
    assert blamed == [{"id": css_and_db[1].id, "verdict": "misled", "source": "result"}]


@pytest.mark.parametrize(("text", "message"), [("<a", "not JUnit XML"), ("<testsuite/>", "no test that ran")])
def test_a_bad_report_is_refused(memory, tmp_path, text, message):
    (tmp_path / "report.xml").write_text(text)
    with pytest.raises(InvalidInputError, match=message):
        memory.outcome(junit=tmp_path / "report.xml")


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
