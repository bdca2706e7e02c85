"""What the report says. Tests that take `store` run on each engine."""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from unittest import mock

import pytest
from contract.stories import ERROR, NPM, busy_week, chores, recover, write_backlog
from support import Host, cli, cli_json

from hardwon import InvalidInputError, Memory
from hardwon.core.lesson import Lesson
from hardwon.report.contents import MAX_LESSONS
from hardwon.report.timelines import MAX_EVENTS

CANARY = "zanzibarwalrus"
DAY = 86_400


@pytest.fixture
def page(tmp_path):
    return tmp_path / "out/report.html"


def kinds(timeline):
    return [event["kind"] for event in timeline["events"]]


@pytest.mark.parametrize("reader", ["globex", None])
def test_it_shows_one_tenant_only(repo, store, page, reader):
    with Memory(store, tenant="acme") as acme, Memory(store, tenant=reader) as other:
        busy_week(acme, CANARY)
        theirs = acme.report(page)
        assert CANARY in page.read_text()
        assert other.report(page)["repeats"] == []
        assert "There is no data yet" in page.read_text()
        busy_week(other)
        ours = other.report(page)
    assert CANARY not in page.read_text() + json.dumps(ours)
    assert "postgresql://" not in page.read_text() + json.dumps(ours)
    assert [ours[name] for name in ("totals", "repeats")] == [theirs[name] for name in ("totals", "repeats")]


def test_the_figures_are_those_of_what_happened(repo, store, page):
    with Memory(store) as memory:
        gated = busy_week(memory)
        paused = memory.remember("Never use `rm -rf`.", when="command:rm -rf")
        with memory.run("Tidy up", id="tidying") as run:
            run.after("bash", {"command": "ls"}, "build", ok=True)
            assert run.before("bash", {"command": "rm -rf build"}).paused
            run.after("bash", {"command": "sh check.sh"}, ERROR, ok=False)
        report, status = memory.report(page, run="tidying"), memory.status()
        for each in report["lessons"]:
            evidence = memory.evidence(each["id"])
            figures = ("claims", "strength", "outcomes", "holdout", "shown", "prevented", "broken", "went_ahead")
            assert [each[name] for name in figures] == [evidence[name] for name in figures]
        calls = {
            each["id"]: [line["call"] for run in each["runs"] for line in run["lines"]] for each in report["lessons"]
        }
        assert calls[paused.id] == ["rm -rf build"]
    assert [(each["error"], each["runs"], each["steps"], each["worked"]) for each in report["mistakes"]] == [
        (ERROR, 4, 4, 3)
    ]
    assert [(each["runs"], each["repeated"]) for each in report["repeats"]] == [(8, 3)]
    blocked = {each["lesson"]: (each["paused"], each["denied"]) for each in report["blocked"]}
    assert blocked == {gated.id: (0, 1), paused.id: (1, 0)}
    assert report["added"]["tokens"]["total"] == status["tokens"] > 0
    assert report["added"]["seconds"]["runs"] == 8
    assert report["repairs"][0]["told"] > 0
    assert kinds(report["timelines"][0]) == ["turn", "call", "paused", "call", "shown"]
    assert "rm -rf" in report["timelines"][0]["events"][2]["why"]
    assert "Too little to tell" in page.read_text()


def test_the_commands_do_what_they_say(repo, store):
    with Memory(store, tenant="o'hara & co", settings={"holdout": 0.5, "holdout_reviewed": True}) as memory:
        harmful = memory.remember("Sweep first.", when="prompt:chore")
        chores(memory, "chore", 40, lambda shown: not shown)
        for number in range(3):
            recover(memory, f"recovery {number}")
        report = memory.report()
        assert [each["move"] for each in report["decisions"]] == ["retire", "promote"]
        effect = next(each["holdout"] for each in report["lessons"] if each["id"] == harmful.id)
        assert effect["low"] <= effect["estimate"] < effect["high"] < 0
        assert "withheld" in {kind for timeline in report["timelines"] for kind in kinds(timeline)}
        for decision in report["decisions"]:
            cli(*shlex.split(decision["commands"][0])[1:], env={"HARDWON_STORE": store} if report["remote"] else {})
        assert [lesson.tier for lesson in memory.list()] == ["instructions"]
        assert memory.report()["decisions"] == []


def test_recorded_runs_go_by_order_and_get_no_dates(repo, store, tmp_path, page):
    with Memory(store) as memory:
        memory.learn(write_backlog(tmp_path / "runs.jsonl", 30))
        report = memory.report(page)
        recover(memory, "live")
        assert [(each["dated"], each["runs"]) for each in memory.report(tmp_path / "both.html")["repeats"]] == [
            (True, 1),
            (False, 30),
        ]
    (series,) = report["repeats"]
    assert (series["by"], series["columns"][0]) == ("order", {"from": 1, "runs": 2, "repeated": 1})
    assert {(each["at"], *kinds(each)) for each in report["timelines"]} == {(None, "error", "fix")}
    assert report["added"]["tokens"] is None
    assert "No run has been followed live" in page.read_text()
    assert "touch shelf" not in page.read_text()  # a person's words, which nobody has made a lesson of


@pytest.mark.parametrize(("apart", "width"), [(2, 1), (20, 7), (200, 28)])
def test_live_runs_go_by_date(repo, page, monkeypatch, apart, width):
    start = time.mktime((2024, 3, 1, 12, 0, 0, 0, 0, -1))
    with Memory(settings={"keep_days": 5_000}) as memory:
        for number in range(6):
            monkeypatch.setattr(time, "time", lambda number=number: start + number * apart * DAY)
            recover(memory, f"run {number}")
        (series,) = memory.report(page)["repeats"]
    assert (series["width"], series["columns"][0]) == (width, {"from": "2024-03-01", "runs": 1, "repeated": 0})
    assert sum(column["repeated"] for column in series["columns"]) == series["repeated"] == 5
    assert ">1 Mar<" in page.read_text()


def test_a_correction_given_again_has_come_back_and_a_new_lesson_has_not(memory):
    lesson = [memory.remember(rule) for rule in ("Sign commits.", "Use tabs.", "Use tabs.")][-1]
    report = memory.report()
    assert report["corrections"] == [{"lesson": lesson.id, "runs": 2}]
    assert (report["repeats"], report["totals"]["live_runs"]) == ([], 0)  # filing it is no run


def test_a_long_run_keeps_what_hardwon_did_and_counts_the_rest(memory):
    memory.remember("Use pnpm.", when="command:npm install")
    with memory.run(id="long") as run:
        for number in range(150):
            run.after("bash", {"command": f"./step {number}"}, "z" * number, ok=True)
            if number == 20:
                run.before(*NPM)
    (timeline,) = memory.report()["timelines"]
    assert kinds(timeline)[:7] == ["gap", "call", "call", "paused", "call", "call", "gap"]
    assert len(timeline["events"]) == MAX_EVENTS + 2
    assert sum(event.get("events", 1) for event in timeline["events"]) == sum(timeline["counts"].values())


def test_ten_thousand_lessons_give_a_small_page_that_says_what_it_left_out(repo, page):
    with Memory(tenant="big") as memory:
        used = memory.remember("Use pnpm.", when="command:npm install")
        memory.run().before(*NPM)
        with memory._writing() as workspace:
            for number in range(9_999):
                workspace.lessons.save(Lesson(f"Dust shelf {number}.", f"{number:08x}", reviewed=False), "filed")
        report = memory.report(page)
    assert (len(report["lessons"]), report["lessons"][0]["id"]) == (MAX_LESSONS, used.id)
    assert "9,500 more lessons" in page.read_text()
    assert page.stat().st_size < 1_000_000


def test_time_is_counted_with_the_judges_and_never_causes_a_write(repo, monkeypatch):
    clock = [10**9]

    def judge(prompt):
        clock[0] += 3 * 10**9
        return {"label": "none"}

    def tick():
        clock[0] += 10**6
        return clock[0]

    monkeypatch.setattr(time, "perf_counter_ns", tick)
    with Memory(model=judge, settings={"judge_interval": 3}) as memory:
        run = memory.run("Build it")
        run.after("bash", {"command": "./step"}, "done", ok=True)
        changes = memory._workspace.database.value("SELECT total_changes()")
        run.before("bash", {"command": "ls"})
        assert memory._workspace.database.value("SELECT total_changes()") == changes
        assert memory.report()["added"]["seconds"]["total"] == 0.002
        for number in range(3):
            run.after("bash", {"command": f"./step {number}"}, "z" * number, ok=True)
        assert 3 < memory.report()["added"]["seconds"]["total"] < 3.1


def test_hooks_are_timed_too(memory):
    Host().after("make", "done")
    assert memory.report()["added"]["seconds"]["total"] > 0


def test_the_command_writes_a_page_or_json_and_overwrites_nothing_else(memory, repo, page):
    memory.remember("Use pnpm \u202ehere.")
    assert cli_json("report")["out"] is None
    assert not list(repo.glob("*.html"))
    assert "hardwon-report.html, with 1 lesson" in cli("report")
    assert cli_json("report", "--out", page)["out"] == str(page)
    assert "Use pnpm" in page.read_text()
    assert "\u202e" not in page.read_text()
    lessons = (repo / "lessons.md").read_bytes()
    assert "left alone" in cli("report", "--out", "lessons.md", status=2)
    assert (repo / "lessons.md").read_bytes() == lessons
    for bad in ({"out": repo}, {"out": ""}, {"run": "no such run"}):
        with pytest.raises(InvalidInputError):
            memory.report(**bad)
    assert "No lesson has the id" in cli("report", "--lesson", "nothing", "--json", status=1)
    for _ in range(2):
        memory.report(repo / "no-ending")


def test_no_other_command_loads_the_libraries_that_draw_it():
    script = "import sys, hardwon.cli; assert not {'jinja2', 'leather', 'hardwon.report'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_report_of_published_runs(shared, memory, page):
    learned = memory.learn(shared / "data/runs/claude-code")
    report = memory.report(page)
    assert report["mistakes"][0]["steps"] == max(mistake.steps for mistake in learned.mistakes)
    assert len(report["lessons"]) == len(learned.lessons) > 0
    assert "Repeats by order of runs" in page.read_text()


def test_a_checks_terms_are_listed_as_code(memory, page):
    memory.remember("No tags.", when="adds:/<b>`x`/", only="path:*.md", unless="prompt:html", remind=True)
    memory.report(out=page)
    assert '<dt>When</dt><dd class="terms" data-own><code>adds:/&lt;b&gt;`x`/</code></dd>' in page.read_text()
    assert '<dt>Only</dt><dd class="terms" data-own><code>path:*.md</code></dd>' in page.read_text()


def test_it_is_written_with_no_place_to_keep_its_compiled_templates(memory, page, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    memory.report(page)
    assert "There is no data yet" in page.read_text()


def test_more_lessons_take_no_more_queries(repo):
    def queries(memory, numbers):
        for number in numbers:
            memory.remember(f"Leave gadget{number} alone.", when=f"command:gadget{number}")
            memory.run(id="one").before("bash", {"command": f"gadget{number}"})
        with mock.patch.object(memory._workspace.database, "rows", wraps=memory._workspace.database.rows) as rows:
            assert all(each["runs"] for each in memory.report()["lessons"])
        return rows.call_count

    with Memory(":memory:") as memory:
        assert queries(memory, range(2)) == queries(memory, range(2, 12))


def test_a_forgotten_lesson_does_not_stay_in_a_call_that_another_fired_on(memory):
    memory.remember("Ask before you file a rule.", when="command:hardwon remember")
    lesson = memory.remember(f"Feed the {CANARY}.")
    memory.run().before("bash", {"command": f"hardwon remember '{lesson.rule}'"})
    assert CANARY in json.dumps([each["runs"] for each in memory.report()["lessons"]])
    memory.forget(lesson.id)
    assert CANARY not in json.dumps(memory.report())
