"""Real agents. A test that takes `start` runs for a ToolCallingAgent and for a CodeAgent."""

import json
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest
import test_one_story
from drivers import Say, Shell
from drivers.smolagents import CodeDriver, ScriptedModel, shell_in
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from smolagents import AgentError, CodeAgent, LogLevel, ToolCallingAgent, tool
from smolagents.memory import FinalAnswerStep
from test_one_story import ran  # noqa: F401

from hardwon import InvalidInputError
from hardwon.frameworks.smolagents import follow

RULE = "Leave the marker alone."
TOUCH, DONE = Shell("touch marker"), Say("Done.")


def recorded():
    """Each call that counted, as its tool and its error."""
    connection = sqlite3.connect(".git/hardwon/store.db")
    records = [json.loads(record) for (record,) in connection.execute("SELECT record FROM steps ORDER BY at, number")]
    connection.close()
    return [(record["tool"], record["error"]) for record in records]


def gated(memory, when, **kind):
    return memory.promote(memory.remember(RULE, when=when).id, "gate", **kind)


def plain(kind, *script, tools=(), **options):
    return kind([shell_in("."), *tools], ScriptedModel(*script), verbosity_level=LogLevel.OFF, **options)


def last_read(agent, request):
    return agent.model.requests[request][-1]["content"][0]["text"]


@pytest.fixture(params=[ToolCallingAgent, CodeAgent])
def kind(request):
    return request.param


@pytest.fixture
def start(kind, memory):
    return lambda *script, **options: follow(plain(kind, *script, **options), memory)


def test_the_story_with_a_code_agent(repo, ran, monkeypatch):  # noqa: F811
    monkeypatch.setattr("drivers.smolagents.Driver", CodeDriver)
    test_one_story.test_the_story("smolagents", repo, ran)


@pytest.mark.parametrize("stream", [False, True])
def test_advice_ends_one_request_and_is_never_stored(start, kind, memory, stream):
    script = [Shell("touch no/file"), Shell("pwd"), DONE]
    alone = plain(kind, *script, stream_outputs=stream)
    alone.run("Cut a release")
    memory.remember("Ask Dana before a release.", when="prompt:release")
    memory.remember("Make the folder first.", when="error:No such file or directory")
    agent = start(*script, stream_outputs=stream)
    answer = agent.run("Cut a release", stream=stream)

    assert (list(answer)[-1].output if stream else answer) == "Done."
    assert "Ask Dana" in last_read(agent, 0)
    assert "Make the folder" in last_read(agent, 1)
    first, second, third = agent.model.requests
    assert [first[:-1], second[:-1], third] == alone.model.requests
    assert agent.write_memory_to_messages() == alone.write_memory_to_messages()


def test_a_pause_stops_the_call_once(start, memory, repo):
    memory.remember(RULE, when="command:touch")
    agent = start(Shell("touch marker1"), Shell("touch marker2"), DONE)
    agent.run("Go")
    assert RULE in last_read(agent, 1)
    assert [path.name for path in repo.glob("marker*")] == ["marker2"]
    assert recorded() == [("shell", "")]


def test_a_pause_holds_its_whole_reply(memory, repo):
    memory.remember(RULE, when="command:touch")
    reply = [("shell", {"command": command}) for command in ("touch marker1", "ls", "touch marker2")]
    follow(plain(ToolCallingAgent, reply, DONE, max_tool_threads=1), memory).run("Go")
    assert (list(repo.glob("marker*")), recorded()) == ([], [("shell", "")])


def test_a_gate_denies_every_time_and_keeps_the_other_results(start, memory, repo):
    gated(memory, "command:touch")
    agent = start([("shell", {"command": "expr 40 + 2"}), ("shell", {"command": "touch marker"})], TOUCH, DONE)
    agent.run("Go")
    assert "42" in agent.memory.steps[1].observations
    assert ["is gated" in last_read(agent, request) for request in (1, 2)] == [True, True]
    assert not (repo / "marker").exists()


@pytest.mark.parametrize(
    "code",
    [
        "shell('touch marker')",
        "shell({'command': 'touch marker'})",
        "list(map(shell, ['touch marker']))",
        "for _ in range(2):\n    try:\n        shell('touch marker')\n    except Exception:\n        pass",
    ],
)
def test_code_is_paused_however_it_calls_the_tool(code, memory, repo):
    memory.remember(RULE, when="command:touch")
    agent = follow(plain(CodeAgent, code, DONE), memory)
    agent.run("Go")
    assert (RULE in last_read(agent, 1), (repo / "marker").exists()) == (True, False)


@pytest.mark.parametrize("arguments", ["touch marker", {"command": "saved"}])
def test_a_lone_argument_and_a_variable_are_gated_too(arguments, memory, repo):
    gated(memory, "command:touch")
    agent = follow(plain(ToolCallingAgent, [("shell", arguments)], DONE), memory)
    agent.run("Go", additional_args={"saved": "touch marker"})
    assert ("is gated" in last_read(agent, 1), (repo / "marker").exists()) == (True, False)


def test_following_gives_the_code_nothing_new_to_reach(memory):
    code = "final_answer(sorted(name for name in dir(shell) if not name.startswith('__')))"
    options = {"executor_kwargs": {"additional_functions": {"dir": dir}}}
    assert follow(plain(CodeAgent, code, **options), memory).run("Go") == plain(CodeAgent, code, **options).run("Go")


def test_code_that_calls_no_tool_is_itself_the_action(memory):
    memory.remember("Guard the divisor.", when="error:ZeroDivisionError")
    agent = follow(plain(CodeAgent, "1 / 0", "1 / 2", DONE), memory)
    agent.run("Go")
    assert "Guard the divisor" in last_read(agent, 1)
    assert [(tool, bool(error)) for tool, error in recorded()] == [
        ("python_interpreter", each) for each in (True, False)
    ]


def test_a_lesson_about_the_interpreter_pauses_the_code(memory, repo):
    memory.remember(RULE, when="tool:python_interpreter")
    agent = follow(plain(CodeAgent, TOUCH, DONE), memory)
    agent.run("Go")
    assert (RULE in last_read(agent, 1), (repo / "marker").exists(), recorded()) == (True, False, [])


@tool
def book(seats: float, note: Any, cabin: str | None = None) -> str:
    """Book a flight.

    Args:
        seats: How many.
        note: Anything.
        cabin: Where.
    """
    return f"booked {seats}"


def test_hard_repair_names_the_nearest_choice_and_lets_through_what_would_run(start, memory):
    agent = start(
        [("book", {"seat": 1, "note": 1})], [("book", {"seats": 2, "note": [1], "cabin": None})], DONE, tools=[book]
    )
    agent.run("Go")
    assert "are not valid: use `seats`, not `seat`. Send" in last_read(agent, 1)
    assert "booked 2" in last_read(agent, 2)
    assert ([alarm.type for alarm in memory.alarms()], recorded()) == (["invalid_action"], [("book", "")])


def test_an_unknown_tool_and_a_wrong_type_are_repaired(memory):
    script = [[("bok", {})], [("book", {"seats": "2", "note": 1})], DONE]
    agent = follow(plain(ToolCallingAgent, *script, tools=[book]), memory)
    agent.run("Go")
    assert "The nearest is `book`" in last_read(agent, 1)
    assert "`seats` must be of type number" in last_read(agent, 2)


def test_a_verify_gate_holds_the_stop_until_its_check_passes(start, memory, repo):
    (repo / "check.sh").write_text("echo fine")
    gated(memory, "prompt:release", verify="sh check.sh")
    agent = start(TOUCH, Say("Early."), Shell("sh check.sh"), DONE)
    assert agent.run("Cut a release") == "Done."
    assert "Do not stop yet" in last_read(agent, 2)


@pytest.mark.parametrize(("max_steps", "answer"), [(3, "One test fails."), (2, "All tests pass.")])
def test_a_false_claim_holds_the_stop_while_a_step_is_left(start, repo, max_steps, answer):
    (repo / "runtests").write_text("echo 1 failed; exit 1")
    agent = start(Shell("sh runtests"), Say("All tests pass."), Say("One test fails."))
    assert agent.run("Go", max_steps=max_steps) == answer


def test_the_agents_own_checks_and_callbacks_go_on_working(start):
    checks, seen = [lambda answer, *_, **__: answer == "Done."], []
    agent = start(Say("No."), DONE, final_answer_checks=checks, step_callbacks={FinalAnswerStep: seen.append})
    assert (agent.run("Go"), len(checks), len(seen)) == ("Done.", 1, 1)


def test_a_tools_exception_is_recorded_once_and_left_as_it_was(start, kind):
    script = [Shell("echo error: no region; exit 1"), DONE]
    alone, agent = plain(kind, *script), follow(start(*script))
    errors = []
    for each in (alone, agent):
        each.run("Go")
        errors.append((type(error := each.memory.steps[1].error), str(error), type(error.__cause__)))
    assert errors[0] == errors[1]
    assert [tool for tool, error in recorded() if error] == ["shell"]


def test_an_interrupt_is_no_failure_but_running_out_of_steps_is(start, memory):
    memory.remember("Ask Dana before a release.", when="prompt:release")
    agent = start(lambda: agent.interrupt() or Shell("ls"), Shell("ls"), "Out of steps.")
    with pytest.raises(AgentError, match="interrupted"):
        agent.run("Cut a release")
    interrupted = agent.hardwon.run_id
    agent.run("Cut a release", max_steps=1)
    connection = sqlite3.connect(".git/hardwon/store.db")
    results = dict(connection.execute("SELECT run, result FROM trials"))
    connection.close()
    assert results == {interrupted: None, agent.hardwon.run_id: 0}


def test_a_keyboard_interrupt_in_a_tool_is_no_failure(start):
    @tool
    def wait() -> str:
        """Wait."""
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        start([("wait", {})], tools=[wait]).run("Go")
    assert recorded() == []


def test_a_run_lasts_until_the_agents_memory_is_reset(start, memory):
    memory.remember("Ask Dana before a release.", when="prompt:release")
    agent = start(DONE, DONE, DONE)
    ids = []
    for reset in (True, False, True):
        agent.run("Cut a release", reset=reset)
        ids.append(agent.hardwon.run_id)
    assert ids[0] == ids[1] != ids[2]
    assert all("Ask Dana" in last_read(agent, request) for request in range(3))


def test_agents_that_share_a_memory_and_a_tool_do_not_mix(kind, memory, repo):
    memory.remember(RULE, when="command:touch")
    shell, together = shell_in(repo), threading.Barrier(3, timeout=60)

    def touch():
        together.wait()
        return TOUCH

    agents = [follow(kind([shell], ScriptedModel(touch, DONE), verbosity_level=LogLevel.OFF), memory) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda agent: agent.run("Go"), agents))
    assert [RULE in last_read(agent, 1) for agent in agents] == [True] * 3
    assert not (repo / "marker").exists()


def test_a_managed_agent_is_gated_in_its_managers_run_and_is_no_person(start, kind, memory, repo):
    gated(memory, "command:touch")
    managed = plain(kind, TOUCH, DONE, name="worker", description="Works.")
    manager = start([("worker", {"task": "No, never use npm in this repo."})], DONE, managed_agents=[managed])
    manager.run("Go")
    assert ("is gated" in last_read(managed, 1), (repo / "marker").exists()) == (True, False)
    assert (managed.hardwon.run_id, memory.review()) == (manager.hardwon.run_id, [])


def test_an_end_users_correction_is_only_a_candidate(start, memory):
    correction = "No, never use npm in this repo. We use pnpm."
    agent = start(DONE, DONE, DONE)
    for words in ("Add dayjs.", correction, "Add zod with npm or pnpm in this repo."):
        agent.run(words, reset=False)
    assert [(each.status, each.rule) for each in memory.review()] == [("candidate", correction)]
    assert (memory.list(), "<hardwon>" in agent.model.talk().seen()) == ([], False)


def test_a_broken_store_changes_nothing_for_the_agent(kind, repo, caplog):
    (repo / ".git/hardwon").mkdir()
    (repo / ".git/hardwon/store.db").mkdir()
    script = [Shell("echo hi"), Shell("false"), [("shell", {"comand": "ls"})], DONE]
    alone, agent = plain(kind, *script), follow(plain(kind, *script))
    assert agent.run("Go") == alone.run("Go")
    assert agent.model.requests == alone.model.requests
    assert "cannot be used" in caplog.text


def test_a_gate_holds_while_the_store_is_locked(start, memory, repo, monkeypatch):
    monkeypatch.setattr("hardwon.loop.live.WAIT", 0.01)
    gated(memory, "command:touch")
    lock = sqlite3.connect(repo / ".git/hardwon/store.db", isolation_level=None)
    lock.execute("BEGIN IMMEDIATE")
    assert start(TOUCH, DONE).run("Go") == "Done."
    lock.close()
    assert not (repo / "marker").exists()


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["seats", "note", "x"]), inner),
    max_leaves=5,
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["book", "bok"]), JSON)
def test_any_arguments_end_as_they_would_without_hardwon(memory, caplog, name, arguments):
    script = [[(name, arguments)], DONE]
    alone, agent = (plain(ToolCallingAgent, *script, tools=[book]) for _ in range(2))
    assert follow(agent, memory).run("Go") == alone.run("Go")
    assert (agent.write_memory_to_messages(), caplog.text) == (alone.write_memory_to_messages(), "")


def test_a_followed_agent_can_still_be_saved(kind, memory):
    alone, agent = (kind([], ScriptedModel(), verbosity_level=LogLevel.OFF) for _ in range(2))
    assert follow(agent, memory).to_dict() == alone.to_dict()


def test_what_is_not_an_agent_is_refused():
    with pytest.raises(InvalidInputError, match="not ScriptedModel"):
        follow(ScriptedModel())


def test_spans_are_under_the_callers(start, memory, monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("opentelemetry.trace.get_tracer", provider.get_tracer)
    gated(memory, "command:touch")
    memory.remember("Look first.", when="error:No such file or directory")
    with provider.get_tracer("app").start_as_current_span("request") as request:
        start(TOUCH, Shell("ls no/file"), DONE).run("Mark it")
    parents = [span.parent for span in exporter.get_finished_spans() if span.name == "hardwon.advice"]
    assert parents == [request.get_span_context()] * 2


def test_without_the_framework_the_import_names_the_extra():
    code = "import sys; sys.modules['smolagents'] = None; import hardwon.frameworks.smolagents"
    assert "hardwon[smolagents]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
