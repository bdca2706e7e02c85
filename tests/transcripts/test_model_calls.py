"""Logs with a record for each model call, and what real agents do between one call and the next."""

import json
import random

import pytest
from transcripts.samples import assistant, bash, chat, jsonl, kinds, only, read, steps_of, tool, user

LONG = [*chat(), user("Again."), assistant(None, bash("pytest -x", "c2")), tool("1 failed", "c2"), assistant("No.")]
TOOLS = [{"name": "bash"}]


def calls_of(messages, window=99):
    """What each model call was sent, and what it answered."""
    replies = (at for at, message in enumerate(messages) if message["role"] == "assistant")
    return [(messages[max(0, at - window) : at], messages[at]) for at in replies]


def row(asked, answer, **fields):
    response = {"object": "chat.completion", "choices": [{"message": answer}]}
    return {"model": "m", "messages": asked, "response": response, **fields}


def traced(asked, answer, system="Help.", tools=TOOLS):
    """A model call in the one trace that these tests use."""
    inputs = {"messages": [{"role": "system", "content": system}, *asked], "tools": tools}
    return {"run_type": "llm", "trace_id": "t", "inputs": inputs, "outputs": answer}


@pytest.mark.parametrize(
    "records",
    [
        [row(*call, id=f"request-{number}") for number, call in enumerate(calls_of(LONG))],
        [{"messages": [*asked, answer]} for asked, answer in calls_of(LONG)],
        [row([*asked, answer], answer) for asked, answer in calls_of(LONG)],
        [{"model": "m", "messages": asked, "response": answer["content"]} for asked, answer in calls_of(LONG)[1::2]],
        [each for call in calls_of(LONG) for each in ({"model": "m", "messages": call[0]}, row(*call)["response"])],
        [{"body": {"messages": call[0]}, "response": {"body": row(*call)["response"]}} for call in calls_of(LONG)],
        [row(*call, session_id="s") for call in calls_of(LONG, window=3)],
        [row(*call, metadata={"thread_id": "s"}) for call in calls_of(LONG, window=1)],
        [traced(*call) for call in calls_of(LONG) for _ in "twice"],
        [traced(call[0], answer) for call in calls_of(LONG) for answer in (None, call[1])],
        [
            row(call[0], answer) if answer else {"model": "m", "messages": call[0], "error": "429"}
            for call in calls_of(LONG)
            for answer in (None, None, call[1])
        ],
        [traced(*call, system=f"It is {number} o'clock.") for number, call in enumerate(calls_of(LONG, window=1))],
    ],
    ids=[
        *("an id for each request", "growing history", "logged after the answer", "answers as text", "two lines each"),
        *("batch", "a window", "only what is new", "traced twice", "retried in a trace", "retried", "changing prompt"),
    ],
)
def test_the_calls_of_a_conversation_are_one_run(tmp_path, records):
    assert steps_of(tmp_path, *records) == steps_of(tmp_path, {"messages": LONG})


def test_calls_that_were_exported_twice_count_once(tmp_path):
    rows = [row(*call) for call in calls_of(LONG)]
    for number, each in enumerate(rows):
        each["response"]["id"] = f"chatcmpl-{number:029}"
    assert steps_of(tmp_path, *rows, *rows) == steps_of(tmp_path, {"messages": LONG})


def test_columns_that_a_database_wrote_as_text_are_read(tmp_path):
    columns = {"messages": LONG, "tools": TOOLS, "metadata": {"plan": "gold"}}
    as_text = {name: json.dumps(value) for name, value in columns.items()}
    assert steps_of(tmp_path, as_text) == steps_of(tmp_path, columns)


@pytest.mark.parametrize("missing", ["None", "null", "undefined"])
def test_a_missing_session_id_joins_no_customers(tmp_path, missing):
    rows = (row([user(name)], assistant("Hello."), session_id=missing) for name in "ab")
    assert len(read(tmp_path, jsonl(rows))[0]) == 2


def test_requests_alone_are_one_run_that_lacks_only_the_last_reply(tmp_path):
    requests = ({"id": number, "model": "m", "messages": asked} for number, (asked, _) in enumerate(calls_of(LONG)))
    assert steps_of(tmp_path, *requests) == steps_of(tmp_path, {"messages": LONG[:-1]})


@pytest.mark.parametrize("seed", range(20))
def test_shuffled_conversations_that_open_alike_stay_apart(tmp_path, seed):
    chance = random.Random(seed)

    def conversation(name):
        messages = [user("Hi"), assistant("Hello."), user(name), assistant("OK")]
        for _ in range(chance.randrange(4)):
            work = [assistant(None, bash("ls")), tool("a")] * chance.randrange(3)
            messages += [user("yes"), *work, assistant("OK")]
        return messages

    conversations = [conversation(name) for name in "abcd"]
    records = [row(*call) for messages in conversations for call in calls_of(messages)]
    chance.shuffle(records)
    runs, problems = read(tmp_path, jsonl(records))
    found = sorted((run.steps for run in runs), key=lambda steps: only("turn", steps)[1].text)
    assert (found, problems) == ([steps_of(tmp_path, {"messages": messages}) for messages in conversations], [])


@pytest.mark.parametrize("field", ["id", "trial"])
def test_an_attempt_that_another_merely_begins_like_is_a_run_of_its_own(tmp_path, field):
    assert len(read(tmp_path, jsonl([{field: 1, "messages": chat()}, {field: 2, "messages": LONG}]))[0]) == 2


def test_a_run_keeps_its_key_as_its_calls_come_in(tmp_path):
    records = [row(*call) for call in calls_of(LONG)]
    assert len({read(tmp_path, jsonl(records[:count]))[0][0].key for count in (2, 3, 4)}) == 1


def test_lines_of_conversations_that_take_turns_are_put_together(tmp_path):
    runs, _ = read(tmp_path, jsonl(message | {"conversation_id": name} for message in LONG for name in "ab"))
    assert [run.steps for run in runs] == [steps_of(tmp_path, {"messages": LONG})] * 2


def test_a_routers_and_a_graders_calls_are_nobodys_turns(tmp_path):
    route = traced(LONG[:1], assistant(None, bash("route", "r")), "Route.", [{"name": "route"}])
    grade = traced([*LONG, user("No, never do that. Grade it.")], assistant("Bad."), "Grade.", [])
    (run,), (problem,) = read(tmp_path, jsonl([route, *(traced(*call) for call in calls_of(LONG)), grade]))
    assert run.steps == steps_of(tmp_path, {"messages": LONG})
    assert "2 model calls outside the conversation" in problem


def test_a_subagents_calls_are_its_own_and_its_prompt_is_no_turn(tmp_path):
    delegated = [user("Never guess. List files."), assistant(None, bash("ls", "s1")), tool("a", "s1"), assistant("a")]
    first, *rest = (traced(*call) for call in calls_of(LONG))
    inner = [traced(*call, "List.", [{"name": "ls"}]) for call in calls_of(delegated)]
    steps = steps_of(tmp_path, first, *inner, *rest)
    assert [step for step in steps if not step.agent] == steps_of(tmp_path, {"messages": LONG})
    assert kinds(step for step in steps if step.agent) == "start action result"


@pytest.mark.parametrize(
    ("messages", "said"),
    [
        ([user("Go"), {"role": "model", "parts": [{"text": "Hm"}]}], "1 message of a kind that is not read ('model')"),
        ([user("Go"), assistant([{"toolUse": {"name": "ls"}}] * 2)], "2 parts of a kind that is not read ('toolUse')"),
        ([{"role": "user", "text": "Go"}], "1 message with text in no known field"),
        ([user("Go"), assistant("Hm", action="ls"), tool("a")], "1 result with no call before it"),
        ([user("Go"), assistant(None, {"id": "c", "tool": "ls"})], "1 call whose tool is named in no known field"),
    ],
)
def test_a_log_that_is_half_understood_says_so(tmp_path, messages, said):
    assert read(tmp_path, jsonl([{"messages": messages}]))[1] == [f"{tmp_path / 'log.jsonl'}: {said}"]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"attributes": {"gen_ai.input.messages": '[{"role": "us'}}, "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"),
        ({"attributes": {"llm.request.type": "chat"}, "droppedAttributesCount": 3}, "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"),
        (
            {"attributes": {"openinference.span.kind": "LLM", "input.value": "__REDACTED__"}},
            "OPENINFERENCE_HIDE_INPUTS",
        ),
        ({"attributes": {"http.route": "/health"}}, "1 trace with no model call"),
    ],
)
def test_a_span_that_was_cut_or_hidden_names_the_cause(tmp_path, fields, said):
    runs, problems = read(tmp_path, jsonl([{"traceId": "a", "spanId": "b", **fields}]))
    assert runs == []
    assert said in problems[0]


@pytest.mark.parametrize(
    "denial",
    [
        {"role": "assistant", "parts": [{"type": "tool-pay", "toolCallId": "c", "state": "output-denied"}]},
        {"kind": "request", "parts": [{"part_kind": "tool-return", "tool_name": "pay", "outcome": "denied"}]},
    ],
)
def test_a_call_that_a_person_denied_did_not_run(tmp_path, denial):
    (result,) = only("result", steps_of(tmp_path, [user("Pay."), assistant(None, bash("pay", "c")), denial]))
    assert (result.ran, result.ok) == (False, None)


def test_pydantic_ais_note_on_a_retry_is_no_part_of_the_error(tmp_path):
    part = {"type": "tool_call_response", "id": "c1", "result": "No such order\n\nFix the errors and try again."}
    steps = steps_of(tmp_path, [assistant(None, bash("x")), {"role": "user", "parts": [part]}])
    assert (kinds(steps), steps[2].text) == ("start action result stop", "No such order")


def test_a_tools_data_is_not_taken_for_blocks_of_text(tmp_path):
    data = [{"type": "economy", "price": 5}]
    assert only("result", steps_of(tmp_path, [assistant(None, bash("x")), tool(data)]))[0].text == json.dumps(data)
