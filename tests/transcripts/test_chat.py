import json

import pytest
from transcripts.samples import assistant, bash, chat, jsonl, kinds, only, outcome, read, steps_of, tool, user

from hardwon.core.step import Step


def test_a_conversation_becomes_steps(tmp_path):
    action = Step("action", tool="bash", args={"command": "pytest"}, call="c1", reasoning="Trying pytest.")
    assert steps_of(tmp_path, [{"role": "system", "content": "Be brief."}, *chat(), user("Thanks.")]) == [
        Step("start"),
        Step("turn", "Run the tests."),
        action,
        action._replace(kind="result", text="3 passed"),
        Step("reply", "They pass."),
        Step("stop"),
        Step("turn", "Thanks."),
        Step("stop"),
    ]


@pytest.mark.parametrize(
    ("content", "count"),
    [
        (jsonl([{"messages": chat()}, {"traj": chat()}]), 2),
        (json.dumps([{"messages": chat()}, {"messages": chat()}]), 2),
        (json.dumps([chat(), chat()], indent=2), 2),
        (json.dumps({"runs": [{"messages": chat()}] * 2}), 2),
        (jsonl([chat(), chat()]), 2),
        (json.dumps(chat(), indent=1), 1),
        (jsonl(chat()), 1),
        (jsonl({**message, "conversation_id": name} for name in "ab" for message in chat()), 2),
    ],
)
def test_every_layout_gives_the_same_steps(tmp_path, content, count):
    runs, problems = read(tmp_path, content)
    assert problems == []
    assert [run.steps for run in runs] == [steps_of(tmp_path, {"messages": chat()})] * count


def test_verdicts_change_nothing(tmp_path):
    run = {"id": "r", "messages": chat()}
    judged = {**run, "success": False, "reward": 0, "labels": {"error_messages": [2]}}
    assert read(tmp_path, jsonl([judged])) == read(tmp_path, jsonl([run]))


def test_parallel_results_find_their_calls(tmp_path):
    calls = assistant("Both.", bash("ls", "a"), bash("pwd", "b"))
    results = only("result", steps_of(tmp_path, [user("Go"), calls, tool("/shop", "b"), tool("x.py", "a")]))
    assert [(step.command, step.text, step.reasoning) for step in results] == [
        ("pwd", "/shop", "Both."),
        ("ls", "x.py", "Both."),
    ]


def test_a_reused_call_id_is_made_unique(tmp_path):
    messages = [assistant("Lost.", bash("a")), user("Hm"), assistant(None, bash("b")), tool("B")]
    first, second, result = (step for step in steps_of(tmp_path, messages) if step.call)
    assert first.call != second.call == result.call
    assert (result.command, result.reasoning) == ("b", "")


def test_legacy_function_calls(tmp_path):
    call = assistant(None, function_call={"name": "find", "arguments": '{"q": 1}'})
    (result,) = only("result", steps_of(tmp_path, [call, {"role": "function", "name": "find", "content": {"n": 0}}]))
    assert (result.tool, result.args, result.text) == ("find", {"q": 1}, '{"n": 0}')


def test_anthropic_blocks(tmp_path):
    content = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "Listing."},
        {"type": "tool_use", "id": "t", "name": "ls", "input": {"path": "x"}},
    ]
    failure = {"type": "tool_result", "tool_use_id": "t", "is_error": True, "content": [{"type": "text", "text": "no"}]}
    steps = steps_of(tmp_path, [user([{"type": "text", "text": "Go"}]), assistant(content), user([failure])])
    assert kinds(steps) == "start turn action result stop"
    assert (steps[3].path, steps[3].reasoning, steps[3].text, steps[3].ok) == ("x", "Hm.\n\nListing.", "no", False)


def test_responses_api_items(tmp_path):
    call = {"type": "function_call", "id": "fc", "call_id": "c", "name": "sh", "arguments": '{"cmd": "ls"}'}
    reply = {"object": "response", "output": [assistant([{"type": "output_text", "text": "Look."}]), call]}
    steps = steps_of(tmp_path, [user("Go"), reply, {"type": "function_call_output", "call_id": "c", "output": "a"}])
    assert [(step.command, step.reasoning, step.text) for step in only("result", steps)] == [("ls", "Look.", "a")]


@pytest.mark.parametrize("raw", ['{"command": "ls', "[1]", "ls -l"])
def test_arguments_that_are_no_object_are_kept_raw(tmp_path, raw):
    steps = steps_of(tmp_path, [assistant(None, {"id": "c", "function": {"name": "bash", "arguments": raw}})])
    assert steps[1].args == {"_unparsed": raw}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (tool("Error: no seats"), ("Error: no seats", None, None, True)),
        (tool("Error: no seats", status="success"), ("Error: no seats", None, None, True)),
        (tool("no seats", status="error"), ("no seats", False, None, True)),
        (tool("fine", exit_code=0), ("fine", True, 0, True)),
        (tool("Exit code 2\nboom"), ("boom", False, 2, True)),
    ],
)
def test_ok_is_what_the_source_says(tmp_path, message, expected):
    assert outcome(steps_of(tmp_path, [assistant(None, bash("x")), message])[2]) == expected


def test_a_command_that_is_only_suggested_is_a_reply(tmp_path):
    steps = steps_of(tmp_path, [user("How?"), assistant("Try\n```bash\nnpm i\n```"), user("No, we use pnpm.")])
    assert kinds(steps) == "start turn reply stop turn stop"
