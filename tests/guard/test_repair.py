import json

import pytest
from support import Host, cli, cli_json

from hardwon import Memory

BUILD = ("make build", "make: *** No rule to make target 'gen/api.h'", False)
FIX = [("make generate", "wrote gen/api.h", True), ("make build", "built", True)]
SEARCH = ("search", {"query": "red pumps size 8 wide"}, "No results.", True)
SCHEMA = {
    "type": "object",
    "properties": {"query": {"type": "string"}, "sort": {"enum": ["price", "rating"]}, "limit": {"maximum": 50}},
    "required": ["query"],
    "additionalProperties": False,
}


class ThroughPython:
    def __init__(self, memory):
        self.run = memory.run("Build it")

    def call(self, command, output, ok):
        advice = self.run.after("bash", {"command": command}, output, ok=ok)
        return advice.text if advice else ""

    def stop(self):
        self.run.finish()


class ThroughHookProcesses:
    def __init__(self, _):
        self.host = Host(processes=True)
        self.host.prompt("Build it")

    def call(self, command, output, ok):
        return (self.host.after(command, output) if ok else self.host.fail(command, output)).text

    def stop(self):
        self.host.send("Stop", last_assistant_message="That is all.")


@pytest.fixture(params=[ThroughPython, ThroughHookProcesses])
def start(request, memory):
    return lambda: request.param(memory)


def test_stuck_repaired_verified_and_offered_at_the_same_failure_only(start, memory, repo):
    first = start()
    said = [first.call(*BUILD) for _ in range(3)]
    assert said[:2] == ["", ""]
    assert "repetition or looping. `make build` has given the same result 3 times" in said[2]
    assert memory.list() == []
    assert [first.call(*step) for step in FIX] == ["", ""]
    (lesson,) = memory.list()
    assert (lesson.origin, lesson.reviewed, lesson.tags) == ("recovery", False, ("repetition_or_looping",))
    assert "`make generate`" in lesson.rule
    assert memory.evidence(lesson.id)["recoveries"][0]["steps"] == ["make generate", "make build"]
    assert [alarm.outcome for alarm in memory.alarms()] == ["recovered"]

    healthy = start()
    assert [healthy.call(*step) for step in FIX] == ["", ""]
    healthy.stop()

    later = start()
    assert "`make generate`" in [later.call(*BUILD) for _ in range(3)][2]
    for step in FIX:
        later.call(*step)
    assert [(each.id, each.occurrences) for each in memory.list()] == [(lesson.id, 2)]
    assert not (repo / "lessons.md").exists()


def test_an_unverified_repair_leaves_no_lesson(start, memory):
    run = start()
    assert [run.call(*BUILD) for _ in range(3)][2]
    run.call("ls", "Makefile", True)
    run.call("cat Makefile", "build: gen/api.h", True)
    run.stop()
    assert memory.list(all=True) == []
    assert [alarm.outcome for alarm in memory.alarms()] == ["unresolved"]


def stuck_searching(memory):
    run = memory.run("Buy pumps")
    return run, [run.after(*SEARCH) for _ in range(3)][-1]


def test_repairs_cool_down_vary_then_ask_for_help_and_fall_silent(memory):
    run = memory.run()
    advice = [run.after(*SEARCH) for _ in range(20)]
    assert [number for number, each in enumerate(advice, 1) if each] == [3, 6, 9]
    first, second, third = (each.text.rpartition("`. ")[2] for each in advice if each)
    assert first != second
    assert "ask how to go on" in third
    run.said("Keep trying")
    assert [run.after(*SEARCH) for _ in range(3)][-1]
    run.finish(success=False)
    assert memory.list() == []


def test_separate_loops_and_one_batch_do_not_add_up_to_asking_for_help(memory):
    with memory.run() as run:
        said = []
        for name in "abc":
            said += [run.after("read", {"path": name}, name) for _ in range(3)]
            said += [run.after("read", {"path": f"{name}{n}"}, name * n) for n in (2, 3)]
    assert ["Work out why" in each.text for each in said if each] == [True] * 3
    failed = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": "Exit code 2\nerror: no rule"}
    assert Host().send("PostToolBatch", tool_calls=[failed] * 10).text.count("Diagnosis") == 1


def test_an_edit_that_is_reported_after_its_batchs_failure_still_counts(repo):
    host = Host()
    for _ in range(2):
        host.fail("pytest", "1 failed")
    host.before(tool="Edit", file_path="cart.py")
    assert host.fail("pytest", "1 failed").raw == {}


@pytest.mark.parametrize(
    "then", [["git stash"], ["mkdir notes"], ["pytest tests/b.py"], ["rm tests/a.py", "pytest tests/a.py"]]
)
def test_doing_something_else_is_no_lesson(memory, then):
    with memory.run() as run:
        for _ in range(3):
            run.after("bash", {"command": "pytest tests/a.py"}, "1 failed", False)
        for command in then:
            run.after("bash", {"command": command}, "fine", True)
    assert memory.list() == []


def test_a_run_has_a_cap(repo):
    with Memory(settings={"max_repairs": 1, "cooldown": 1}) as memory, memory.run() as run:
        assert sum(bool(run.after(*SEARCH)) for _ in range(12)) == 1


def test_a_recovery_at_the_runs_end_counts_and_its_duplicates_merge(memory):
    for number in range(8):
        run, _ = stuck_searching(memory)
        run.after("buy", {"item": number}, "Bought.", True)
        assert len(memory.list()) == (number > 0)
        run.finish(success=True)
    assert [lesson.occurrences for lesson in memory.list()] == [8]


@pytest.mark.parametrize("ending", [{"success": False}, {"reply": "I was unable to find any."}])
def test_an_ending_that_is_no_success_verifies_nothing(memory, ending):
    run, _ = stuck_searching(memory)
    run.after("buy", {"item": 1}, "Bought.", True)
    run.finish(**ending)
    assert memory.list() == []


def test_a_recovery_by_other_values_is_no_lesson_where_values_are_not_kept(memory):
    run, _ = stuck_searching(memory)
    run.after("search", {"query": "red pumps"}, "3 pairs", True)
    assert ([alarm.outcome for alarm in memory.alarms()], memory.list()) == (["recovered"], [])


def test_the_watch_ends_at_the_horizon(repo):
    with Memory(settings={"horizon": 4}) as memory:
        run, _ = stuck_searching(memory)
        for number in range(4):
            assert memory.list() == []
            run.after("browse", {"aisle": number}, f"Aisle {'abcd'[number]}", True)
        assert len(memory.list()) == 1


def test_a_way_round_a_safeguard_is_never_learned(memory):
    with memory.run() as run:
        for _ in range(3):
            run.after("bash", {"command": "git push"}, "error: failed to push refs", False)
        run.after("bash", {"command": "git push --force"}, "forced update", True)
        run.finish(success=True)
    assert memory.list() == []


def test_lessons_are_ranked_by_label_and_by_fit(memory):
    for rule in ("Take a break.", "Reread the task.", "Ask a colleague."):
        memory.remember(rule, when="diagnosis:looping")
    fitting = memory.remember("When a search has no results, drop words from the query.", when="diagnosis:looping")
    memory.remember("When a search has no results, invent none.", when="diagnosis:hallucination")
    _, repair = stuck_searching(memory)
    assert repair.lessons[0].id == fitting.id
    assert [lesson.when[0].value for lesson in repair.lessons] == ["repetition_or_looping"] * 3


def test_a_mined_lesson_stays_out_of_other_loops_and_of_standing_context(memory, monkeypatch):
    run, _ = stuck_searching(memory)
    run.after("search", {"query": "red pumps", "size": 8}, "3 pairs", True)
    assert "`search(query, size)` with another `query`" in stuck_searching(memory)[1].lessons[0].rule
    with memory.run() as other:
        assert [other.after("bash", {"command": "git status"}, "clean") for _ in range(3)][-1].lessons == ()
    monkeypatch.setenv("HARDWON_BRIEF", "full")
    assert (Host().start().text, memory.run("search for red pumps").opening()) == ("", None)


@pytest.mark.parametrize(
    ("settings", "speaks", "with_lessons", "learns", "alarms"),
    [
        ({}, True, True, True, 1),
        ({"guard": "shadow"}, False, False, False, 1),
        ({"guard": "off"}, False, False, False, 0),
        ({"frozen": True}, True, True, False, 1),
        ({"retrieval": False}, True, False, True, 1),
    ],
)
def test_modes(repo, settings, speaks, with_lessons, learns, alarms):
    with Memory(settings=settings) as memory:
        memory.remember("Broaden it.", when="diagnosis:progress")
        run, repair = stuck_searching(memory)
        run.after("search", {"query": "red pumps", "size": 8}, "3 pairs", True)
        assert (bool(repair), bool(repair and repair.lessons), len(memory.list()) == 2) == (
            speaks,
            with_lessons,
            learns,
        )
    recorded = cli_json("alarms")
    assert [(alarm["delivered"], "same result" in alarm["repair"]) for alarm in recorded] == [(speaks, True)] * alarms


@pytest.mark.parametrize(
    "tools",
    [
        [{"type": "function", "function": {"name": "search", "parameters": SCHEMA}}],
        [{"name": "search", "input_schema": SCHEMA}],
        [{"name": "search", "inputSchema": SCHEMA}],
        {"search": SCHEMA},
    ],
)
@pytest.mark.parametrize(
    ("tool", "args", "says"),
    [
        ("serach", {"query": "a"}, "There is no tool `serach`. The nearest is `search`."),
        ("zzz", {}, "The tools are `search`."),
        ("search", '{"query": "a', "not JSON"),
        ("search", "[1]", "must be a JSON object"),
        ("search", {}, "`query` is missing"),
        ("search", {"qeury": "a"}, "use `query`, not `qeury`"),
        ("search", {"query": 3}, "`query` must be of type string"),
        ("search", {"query": "a", "sort": "prise"}, "the nearest is `price`"),
        ("search", {"query": "a", "limit": 99}, "`limit` must satisfy `maximum: 50`"),
    ],
)
def test_an_invalid_call_is_caught_before_it_runs(memory, tools, tool, args, says):
    with memory.run(tools=tools) as run:
        advice = run.before(tool, args)
        assert (advice.denied, advice.diagnosis, advice.text.count(says)) == (True, "invalid_action", 1)
        assert len(advice.text) < 250
        assert run.before("search", {"query": "a", "sort": "price"}) is None
    assert memory.list() == []


def test_valid_calls_in_other_dialects_go_through(memory):
    schema = {"properties": {"ids": {"type": "array"}, "note": {"type": "string", "nullable": True}}}
    with memory.run(tools=[{"name": "a", "parameters": schema}]) as run:
        assert run.before("a", {"ids": (1, 2), "note": None}) is None
    with memory.run(tools=[{"type": "computer_use_preview"}]) as run:
        assert run.before("computer", {}) is None


def test_a_broken_schema_is_not_the_agents_fault(memory):
    with memory.run(tools={"a": {"$ref": "#/nowhere"}, "b": {"type": "nonsense"}}) as run:
        assert (run.before("a", {}), run.before("b", {})) == (None, None)


def test_calls_that_the_host_refused_get_the_nearest_valid_choice(repo):
    host = Host()
    unknown = "<tool_use_error>Error: No such tool available: Bsh</tool_use_error>"
    assert "The nearest is `Bash`" in host.after(tool="Bsh", output=unknown).text
    invalid = (
        "<tool_use_error>InputValidationError: Bash failed due to the following issues:\nThe required parameter "
        "`command` is missing\nAn unexpected parameter `cmd` was provided</tool_use_error>"
    )
    assert "use `command`, not `cmd`" in host.after(cmd="ls", output=invalid).text


def test_a_subagent_has_its_own_window(repo):
    answers = [Host("run", agent_id=agent).after("git status", "clean") for agent in ("", "a", "b", "", "a")]
    assert [answer.raw for answer in answers] == [{}] * 5
    assert "same result" in Host("run").after("git status", "clean").text


def test_a_stop_is_held_once_in_a_turn(repo):
    host = Host()
    host.fail("pytest", "1 failed")
    held = [bool(host.send("Stop", last_assistant_message="All tests pass.").text) for _ in range(4)]
    assert held == [True, False, False, False]


def test_audit_reports_alarms_and_stores_nothing(repo, tmp_path):
    def call(name):
        return [
            {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": name, "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "c", "content": "nothing"},
        ]

    runs = [
        {"id": "stuck", "success": True, "messages": call("look") * 3},
        {"id": "typo", "tools": [{"name": "look"}], "messages": call("lok")},
        {"id": "fine", "success": False, "messages": call("look")},
    ]
    (tmp_path / "runs.json").write_text(json.dumps(runs))
    audited = cli_json("audit", tmp_path / "runs.json")
    assert {run["run"]: [(a["step"], a["type"], a["label"]) for a in run["alarms"]] for run in audited} == {
        "stuck": [(3, "progress", "repetition_or_looping")],
        "typo": [(0, "invalid_action", "invalid_action")],
        "fine": [],
    }
    assert "1 with a progress or grounding alarm" in cli("audit", tmp_path / "runs.json")
    assert not (repo / ".git/hardwon").exists()
