"""With `refuse_repeats`, a call that is known to give nothing new is turned back before it runs."""

import json
import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Host

from hardwon import Memory
from hardwon.core.step import Step
from hardwon.frameworks.episode import MemoryProvider
from hardwon.guard import repeats
from hardwon.state.call import CallRecord
from hardwon.state.run_state import GuardState

TEST = ("bash", {"command": "pytest"}, "1 failed")
LOG = ("bash", {"command": "cat build.log"}, "step 3 of 7")
EDIT = ("edit_file", {"path": "cart.py", "text": "x"}, "Updated.")
CLICK = ("click", {"button": "Next"}, "Clicked.")
EAST, WEST = (("go", {"to": way}, f"The {way} wing.") for way in ("east", "west"))


@pytest.fixture
def memory(repo):
    with Memory(settings={"refuse_repeats": True}) as memory:
        yield memory


def turned_back(run, *calls):
    """Make the calls as an obedient loop would, and say which did not run."""
    refused = []
    for number, (tool, args, output) in enumerate(calls):
        if (advice := run.before(tool, args)) and (advice.denied or advice.paused):
            refused.append(number)
        else:
            run.after(tool, args, output)
    return refused


@pytest.mark.parametrize(
    ("calls", "refused"),
    [
        ([TEST] * 3, [2]),
        ([EAST, WEST, EAST, WEST], [3]),
        ([EAST, WEST, LOG, EAST, WEST, LOG], [5]),
        ([TEST, TEST, LOG, TEST], []),
        ([LOG, TEST, TEST, LOG, TEST], [4]),
        ([TEST, EDIT] * 4, []),
        ([call for page in "123" for call in (CLICK, ("snapshot", {}, f"Page {page}"))], []),
        ([CLICK, ("snapshot", {}, "Page 1")] * 2 + [CLICK], [4]),
        ([call for id in "123" for call in (("next_ticket", {}, f"Ticket {id}"), ("ack", {}, "ok"))], []),
        ([("retrieve_batch", {"id": 7}, '{"status": "in_progress"}')] * 5, []),
        ([TEST, ("bash", {"command": "./reseed"}, "")] * 4, []),
        ([LOG, ("bash", {"command": "sleep 5"}, "slept")] * 4, []),
        ([("get_job", {"id": 7}, '{"status": "pending"}')] * 5, []),
        ([("get_order", {"id": 7}, RuntimeError("503 Service Unavailable"))] * 5, []),
        ([("get_order", {"id": 7}, TimeoutError("timed out"))] * 5, []),
        ([("get_order", {"id": 7}, ConnectionResetError("Connection reset by peer"))] * 5, []),
        ([("get_order", {"id": 7}, ConnectionRefusedError(111, "Connection refused"))] * 5, []),
        ([("refund", {"id": 7}, RuntimeError("database is locked"))] * 5, []),
        ([("bash", {"command": "git add ."}, "fatal: Unable to create '.git/index.lock': File exists.")] * 5, []),
        ([("get_order", {"id": 7}, LookupError("No such order"))] * 3, [2]),
        ([("bash", {"command": "npm ci"}, "error: package-lock.json is out of date")] * 3, [2]),
        ([("game", {"command": "open door"}, "The door is locked.")] * 3, [2]),
        ([("scroll", {"direction": "down"}, "Done")] * 5, []),
        ([("bash", {"command": "./bench"}, f"took 1.{number}s") for number in range(5)], []),
        ([("add_note", {"description": text}, "Saved") for text in "abcd"], []),
        ([("bash", {"command": "ls", "description": text}, "a.py") for text in "abc"], [2]),
    ],
)
def test_only_a_circle_is_turned_back(memory, calls, refused):
    assert turned_back(memory.run("Fix the cart"), *calls) == refused


@pytest.mark.parametrize(
    ("settings", "alarms"), [({}, []), ({"refuse_repeats": True, "guard": "shadow"}, [False])], ids=["off", "shadow"]
)
def test_nothing_is_turned_back_by_default_or_in_the_shadow(repo, settings, alarms):
    with Memory(settings=settings) as memory:
        run = memory.run("Fix the cart")
        assert turned_back(run, TEST, TEST) == []
        assert run.before(*TEST[:2]) is None
        assert [alarm.delivered for alarm in memory.alarms()] == alarms


def test_a_call_that_is_insisted_on_runs_and_is_then_left_alone(memory):
    assert turned_back(memory.run("Watch the build"), *[LOG] * 8) == [2, 3]


@pytest.mark.parametrize(
    "between",
    [
        lambda host: host.prompt("Try it again now"),
        lambda host: host.start("compact"),
        lambda host: host.send("Stop", last_assistant_message="It is still at step 3."),
        lambda host: host.before(tool="Write", file_path="a.py", content="x"),
    ],
    ids=["turn", "compaction", "stop", "open call"],
)
def test_a_coding_agent_may_look_again(repo, between):
    (repo / "hardwon.toml").write_text("refuse_repeats = true\n")
    stuck, fair = Host(), Host()
    for host in (stuck, fair) * 2:
        assert not host.before("cat build.log").denied
        host.after("cat build.log", "step 3 of 7")
    between(fair)
    assert (stuck.before("cat build.log").denied, fair.before("cat build.log").denied) == (True, False)


def test_nothing_is_known_while_work_goes_on_in_the_background(memory):
    build = ("bash", {"command": "make", "run_in_background": True}, "Command running in background with ID: b1")
    assert turned_back(memory.run("Build it"), build, *[LOG] * 4) == []


def test_a_denial_brings_the_lessons_for_a_loop_and_is_on_record(memory):
    lesson = memory.remember("Read the first failure.", when=["diagnosis:looping"])
    episode = MemoryProvider(memory).episode("one")
    for call in "ab":
        assert episode.before(*TEST[:2], call) == ""
        episode.after(*TEST, call=call)
    assert lesson.rule in episode.before(*TEST[:2], "c")
    assert [(each.label, "`pytest`" in each.evidence) for each in memory.alarms()] == [("repetition_or_looping", True)]


def test_an_audit_shows_what_would_have_been_turned_back(memory, tmp_path):
    messages = [{"role": "user", "content": "Find the exit"}]
    for number, (tool, args, output) in enumerate([EAST, WEST] * 2):
        call = {"id": str(number), "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
        messages += [{"role": "assistant", "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": str(number), "content": output}]
    (log := tmp_path / "runs.jsonl").write_text(json.dumps({"messages": messages}))
    assert [(each.step, "west" in each.evidence) for each in memory.audit(log).runs[0].alarms] == [(3, True)]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), max_size=40))
def test_any_call_runs_by_the_third_try_and_a_first_one_at_once(calls):
    state = GuardState()
    for number, (tool, output) in enumerate(calls):
        tries = next(n for n in range(1, 100) if not repeats.refusal(state, Step("action", tool=tool)))
        assert tries <= (3 if tool in dict(calls[:number]) else 1)
        repeats.note(state, Step("result", output, tool), CallRecord(number, tool, output_id=1), window=30)


def test_no_recorded_call_that_would_be_turned_back_gave_anything_new(shared):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/guard.py"))
    path = shared / "data/runs/intercode/runs.jsonl.xz"
    _, refused, gave_news, alarmed_without, alarmed = benchmark["refusals"]([path], benchmark["outcomes"](path))
    assert (refused > 200, gave_news, alarmed) == (True, 0, alarmed_without)
