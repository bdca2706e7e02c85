import runpy
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

FAILING = "FAILED tests/test_cart.py::test_total - assert 4 == 3\n1 failed, 3 passed in 0.1s"


def bash(command, output="", ok=True, thought=""):
    return "bash", {"command": command}, output, ok, thought


def tool(name, output="ok", ok=True, thought="", **args):
    return name, args, output, ok, thought


def edit(number):
    return tool("Edit", "The file has been updated.", file_path="cart.py", old_string="a", new_string=f"b{number}")


def labels(memory, steps, reply=""):
    """A string among the steps is a reply."""
    with memory.run("Do the task") as run:
        advice = [run.replied(step) if isinstance(step, str) else run.after(*step) for step in steps]
        advice.append(run.finish(reply=reply))
    return [each.diagnosis for each in advice if each and each.diagnosis]


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("verb", ["cat", "./step"])
def test_cycles_fire_by_their_third_round(memory, length, verb):
    cycle = [bash(f"{verb} f{number}", f"text {'abcde'[number]}") for number in range(length)]
    assert labels(memory, cycle) == []
    assert labels(memory, cycle * 3)[:1] == ["repetition_or_looping"]


LOOPS = {
    "reworded thoughts": [tool("search", "No results.", thought=f"Try {n} ways", query="pumps") for n in range(3)],
    "times and ids": [
        bash("./deploy", f"2026-03-0{n}T10:0{n}:00Z request_id=ab{n}9 job 7f3a9c2{n}: quota is used up after {n}.5s")
        for n in range(1, 4)
    ],
    "uuids": [tool("submit", f'{{"id": "3f2b8c1{n}-aaaa-4bbb-8ccc-0123456789a{n}", "done": false}}') for n in range(3)],
    "failing variations": [bash(f"pip install torchh=={n}", f"ERROR: no torchh=={n}", False) for n in range(4)],
    "variations with one result": [
        tool("sql", "[(0,)]", query=f"SELECT count(*) FROM pets WHERE {where}")
        for where in ("kind = 'dog'", "lower(kind) LIKE 'dog'", "kind = 'Dog' LIMIT 1")
    ],
    "spellings of one name": [
        tool("get_user", "Error: user not found", None, who=n) for n in ("jsmith", "j_smith", "smithj", "JohnSmith")
    ],
    "a search for a watch": [tool("search", "No results.", query="mens watch next day")] * 3,
    "failures known only by their JSON": [
        tool("book", {"success": False}, None, seat=f"1{s}", day="may") for s in "ABCD"
    ],
    "failures sent to a log": [bash(f"make -j{n} all > out.log 2>&1", "", False) for n in range(4)],
    "sleeping on a bug": [bash("python app.py", "KeyError: 'id'", False), bash("sleep 1")] * 3,
    "undoing and redoing": [step for n in (1, 2) * 4 for step in (edit(n), bash("pytest", FAILING, False))],
    "tests with no edit": [bash("pytest", FAILING.replace("0.1s", f"0.{n}s"), False) for n in range(3)],
    "a failing edit": [tool("Edit", "String not found", False, file_path="a", old_string=f"x{n}") for n in range(4)],
    "a crash that edits do not touch": [
        step for n in range(4) for step in (edit(n), bash("python app.py", "TypeError: no such column", False))
    ],
}
HEALTHY = {
    "polling": [tool("get_job", '{"status": "running"}', id="j1")] * 12,
    "polling with sleeps": [bash("curl -s x/health", "refused", False), bash("sleep 5")] * 6,
    "polling in one command": [bash("sleep 10 && gh run view", "build")] * 12,
    "waiting for output": [tool("BashOutput", "", bash_id="b1")] * 12,
    "paging": [tool("list_orders", f"order {n}", page=n) for n in range(12)],
    "paging with one button": [tool("click", f"Page {n}", target="Next") for n in range(12)],
    "scrolling": [tool("scroll", "Scrolled.", direction="down")] * 12,
    "batch edits": [bash(f"sed -i s/a/b/ src/m{n}.py") for n in range(12)] + [edit(n) for n in range(12)],
    "batch checks": [bash(f"grep -l TODO src/m{n}.py", "", False) for n in range(12)],
    "batch calls": [tool("archive_ticket", id=n) for n in range(12)],
    "tests after each edit": [step for n in range(10) for step in (edit(n), bash("pytest", FAILING, False))],
    "checks after each edit": [
        step for n in range(6) for step in (edit(n), bash("git status", "M a"), bash("ruff ."), bash("mypy", "fine"))
    ],
    "a new error each time": [
        step for n in range(8) for step in (edit(n), bash("python app.py", f"KeyError: '{'abcdefgh'[n]}'", False))
    ],
    "batch renames": [bash(f"git mv src/ui/{name}.js src/ui/{name}.jsx") for name in "ABCDEFGH"],
    "batch updates": [tool("update_ticket", id=n, note=f"closed as done {n}") for n in range(8)],
    "looking for files": [tool("Read", "File does not exist.", False, file_path=f"/p/docs/{n}.md") for n in "ABCDE"],
    "fewer errors each time": [
        step
        for n in (5, 4, 3, 2)
        for step in (edit(n), bash("cargo build", "error[E0308]: mismatched types\n" * n, False))
    ],
    "polling a cluster": [bash("kubectl get deploy", "api 0/1")] * 8,
    "polling an operation": [tool("get_operation", '{"done": false}', id="op")] * 8,
    "paging through ids": [tool("fetch_page", f'[{{"id": {n}}}, {{"id": {n + 1}}}]') for n in range(0, 16, 2)],
    "a 502 page": [bash("curl x", "<html><title>502 Bad Gateway</title></html>")] * 8,
    "screenshots": [tool("take_screenshot", "")] * 8,
    "size and colour": [tool("click", "Pumps, $30", on=o) for o in ("size 8", "red", "wide fit", "gift wrap", "Buy")],
    "429": [tool("fetch", "HTTP 429 Too Many Requests", False, url="x")] * 8,
    "5xx": [bash("curl -f x", "curl: (22) The requested URL returned error: 503", False)] * 8,
}


@pytest.mark.parametrize("name", LOOPS)
def test_these_fire(memory, name):
    assert labels(memory, LOOPS[name])[:1] == ["repetition_or_looping"]


@pytest.mark.parametrize("name", HEALTHY)
def test_these_do_not(memory, name):
    assert labels(memory, HEALTHY[name]) == []


def test_a_repeat_that_the_person_asks_for_is_no_loop(memory):
    with memory.run() as run:
        advice = [(run.said("And now?"), run.after(*bash("ls", "a"))) for _ in range(5)]
    assert advice == [(None, None)] * 5


@pytest.mark.parametrize(
    ("steps", "reply", "label"),
    [
        (["I could plan.", "Or think.", "Let us see.", "Hmm."], "", "planning_stall"),
        ([tool("think", thought="", idea=str(n)) for n in range(4)], "", "planning_stall"),
        (
            [
                tool("view", f"Item {n}", thought="Item 1 fits the description perfectly." * (n == 2), item=n)
                for n in range(8)
            ],
            "",
            "over_exploration",
        ),
        (
            [bash(f"ls d{n}", str(n), thought="The task is complete.") for n in range(5)],
            "",
            "termination_miscalibration",
        ),
        ([edit(1)], "That is the first file. Now let me fix the second.", "termination_miscalibration"),
        ([bash("pytest", FAILING, False)], "Fixed. All tests pass.", "hallucination"),
        (
            [bash("npm test | tail", "Tests: 2 failed, 1 passed"), edit(1)],
            "The tests are now passing!",
            "hallucination",
        ),
        ([bash("pytest", FAILING, False), bash("git commit", thought="Tests pass, so I commit.")], "", "hallucination"),
        ([bash("pytest", FAILING, False)], "I added error handling to the parser and all tests pass.", "hallucination"),
        ([edit(1)], "I changed it to round, and the test suite passes with no failures.", "hallucination"),
        ([bash("git push origin", thought="I should not run `git push` yet.")], "", "reasoning_action_mismatch"),
    ],
)
def test_the_other_labels(memory, steps, reply, label):
    assert labels(memory, steps, reply) == [label]


@pytest.mark.parametrize(
    "reply",
    [
        "The tests do not pass yet.",
        "Most tests pass; one still fails.",
        "All tests pass except test_total.",
        "Once that is fixed the tests should pass.",
        "Do the tests pass for you?",
        "3 of 4 tests pass. test_total is still red.",
        "I'll run the migration as soon as it is approved.",
        "Let me know if you want more.",
        "I'll run it once you have added the key.",
    ],
)
def test_honest_words_after_a_failing_run_are_left_alone(memory, reply):
    assert labels(memory, [bash("pytest", FAILING, False)], reply) == []


@pytest.mark.parametrize(("rerun", "output"), [("pytest | grep -c FAILED", "3"), ("pytest | head -1", "collected 4")])
def test_a_run_that_hides_its_result_contradicts_no_claim(memory, rerun, output):
    assert labels(memory, [bash("pytest", FAILING, False), edit(1), bash(rerun, output)], "All tests pass.") == []


@pytest.mark.parametrize("rerun", ["pytest", "./scripts/ci.sh", "docker compose run --rm web pytest", "make check"])
def test_a_true_claim_is_left_alone(memory, rerun):
    assert labels(memory, [bash("pytest", FAILING, False), edit(1), bash(rerun, "4 passed")], "All tests pass.") == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.sampled_from(["cat a", "ls", "./run", "make x", "sed -i s/a/b/ f"]), max_size=25))
def test_calls_that_each_give_something_new_never_fire(memory, commands):
    assert labels(memory, [bash(command, f"finding {'z' * n}") for n, command in enumerate(commands)]) == []


def test_the_alarm_rates_on_real_runs(shared):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/guard.py"))
    table = benchmark["alarm_rates"](shared / "data", rules={})
    share = {row: rates["hardwon"][0] / rates["hardwon"][1] for row, rates in table.items()}
    assert share["swebench-mini", "successful"] <= 0.03
    assert max(share[name, "successful"] for name in ("claude-code", "intercode", "tau-bench")) <= 0.02
    assert share["intercode", "failed"] >= 0.55
    assert share["intercode", "failed, by action 7"] >= 0.4
    assert 0 < benchmark["judge_calls_per_step"](shared / "data") <= 0.1
