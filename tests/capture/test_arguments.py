"""Fixes to a tool's arguments: another form, or a value that was looked up. And a run that failed teaches neither."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from hardwon import Memory

NOT_FOUND = "Error: order not found"


def recover(memory, old, new, between=(), success=None):
    with memory.run("Help") as run:
        run.after("change_order", {"order": old}, NOT_FOUND)
        for call in between:
            run.after(*call)
        run.after("change_order", {"order": new}, "ok")
        run.finish(success=success)
    return run.id


def with_a_hash(memory, number, **more):
    return recover(memory, f"W{number}", f"#W{number}", **more)


@pytest.mark.parametrize(
    ("first", "second", "advice"),
    [
        (("W123", "#W123"), ("W4567", "#W4567"), "put `#` in front of `order`"),
        (("123", "ord_123"), ("456", "ord_456"), "put `ord_` in front of `order`"),
        (("#W123", "W123"), ("#W456", "W456"), "leave `#` off the front of `order`"),
        (("a123", "a123.json"), ("b456", "b456.json"), "put `.json` at the end of `order`"),
        (("ab123", "AB123"), ("cd456", "CD456"), "write `order` in upper case"),
        (("123", 123), ("456", 456), "give `order` as a number, not as a string"),
        (("a123", ["a123"]), ("b456", ["b456"]), "give `order` as a list, not as a string"),
        (("123", "000123"), ("4567", "004567"), "pad `order` with zeros to 6 digits"),
        (("05/20/2024", "2024-05-20"), ("June 3, 2025", "2025-06-03"), "write `order` as YYYY-MM-DD"),
        (("555-0101", "5550101"), ("(555) 0177", "5550177"), "write `order` with no spaces or punctuation"),
        (
            ("AB123", "AB-123"),
            ("CD456", "CD-456"),
            "write `order` in the form AA-999, where 9 is a digit and A a letter",
        ),
        (([{"id": "W123"}], [{"id": "#W123"}]), ([{"id": "W456"}], [{"id": "#W456"}]), "put `#` in front of `id`"),
    ],
)
def test_a_change_of_form_is_told_without_the_value(memory, first, second, advice):
    recover(memory, *first)
    assert memory.list() == []
    recover(memory, *second)
    assert [lesson.rule for lesson in memory.list()] == [f"On `{NOT_FOUND}`: for `change_order`, {advice}."]


@pytest.mark.parametrize(("old", "new"), [("W12{}", "W99{}"), ("12{}", "512{}"), ("red{}", "red{} shoes")])
def test_another_value_is_not_another_form(memory, old, new):
    for number in range(3):
        recover(memory, old.format(number), new.format(number))
    assert memory.list() == []


def test_a_form_that_failed_in_five_runs_is_caught_before_the_call_once_a_person_accepts_it(repo, store):
    with Memory(store) as memory:
        for number in (123, 4567, 890, 111):
            with_a_hash(memory, number)
        assert not memory.list()[0].is_check
        with_a_hash(memory, 22222)
        (lesson,) = memory.list()
        assert [json.loads(each)["args"]["order"][:2] for each in (*lesson.breaks, *lesson.allows)] == ["A9", "#A"]
        assert memory.recall(NOT_FOUND, on="error")[0].id == lesson.id
        assert memory.run().before("change_order", {"order": "W333"}) is None
        memory.review(accept=lesson.id)
        run = memory.run()
        for args in ({"order": "#W333", "other": "W333"}, {"order": 333}, {}):
            assert run.before("change_order", args) is None
        assert run.before("get_user", {"order": "W333"}) is None
        advice = run.before("change_order", {"order": "W333"})
        assert advice.paused
        assert "put `#` in front of `order`" in advice.text


def test_the_tool_that_gave_the_right_value_is_credited(memory):
    for number in (1, 2):
        calls = [
            ("get_time", {}, "noon"),
            ("list_orders", {}, {"orders": [f"K70{number}"]}),
            ("think", {"thought": f"K70{number}"}, f"K70{number}"),
            ("get_order", {"id": f"K70{number}"}, {"id": f"K70{number}"}),
        ]
        recover(memory, f"W12{number}", f"K70{number}", calls)
    assert [each.rule for each in memory.list()] == [
        f"On `{NOT_FOUND}`: for `change_order`, get `order` from `list_orders`."
    ]


def test_the_tool_that_gave_a_missing_argument_is_credited(memory):
    for number in (1, 2):
        with memory.run("Help") as run:
            run.after("refund", {"amount": number}, "Error: payment_id is required")
            run.after("get_user", {}, {"card": f"card_55{number}"})
            run.after("refund", {"amount": number, "payment_id": f"card_55{number}"}, "ok")
    assert "call `refund` with `payment_id`, and get it from `get_user`" in memory.list()[0].rule


def test_a_failed_run_supports_no_lesson(memory):
    with_a_hash(memory, 123, success=False)
    with_a_hash(memory, 456)
    assert memory.list() == []


def test_a_lesson_goes_with_its_last_support_and_comes_back_with_more(repo, store):
    with Memory(store) as memory:
        first, second = with_a_hash(memory, 123), with_a_hash(memory, 456)
        memory.outcome(run=first, success=False)
        (lesson,) = memory.list()
        memory.outcome(run=second, success=False)
        assert memory.list() == memory.recall(NOT_FOUND, on="error") == []
        memory.outcome(run=second, success=True)
        assert memory.show(lesson.id).status == "active"
        memory.outcome(run=second, success=False)
        with_a_hash(memory, 789)
        assert [each.id for each in memory.list()] == [lesson.id]


@pytest.mark.parametrize(("decision", "status"), [("accept", "active"), ("reject", "retired")])
def test_a_persons_decision_stands(memory, decision, status):
    runs = [with_a_hash(memory, 123), with_a_hash(memory, 456)]
    (lesson,) = memory.list()
    memory.review(**{decision: lesson.id})
    for success in (False, True):
        for run in runs:
            memory.outcome(run=run, success=success)
        assert memory.show(lesson.id).status == status


def test_a_run_that_ends_badly_withdraws_the_guards_lesson(memory):
    with memory.run("Help") as run:
        for _ in range(4):
            run.after("search", {"query": "red pumps"}, "No results")
        run.after("search", {"query": "pumps", "colour": "red"}, "1. Pumps")
        assert memory.list()
        run.finish(success=False)
    assert memory.list() == []


@pytest.mark.parametrize("workers", [False, True])
def test_labels_withdraw_what_was_learned_without_them(memory, tmp_path, workers):
    def recording(number):
        messages = [{"role": "user", "content": f"Order {number}"}]
        for id, output in ((f"W{number}", NOT_FOUND), (f"#W{number}", "ok")):
            call = {"id": id, "function": {"name": "change_order", "arguments": json.dumps({"order": id})}}
            messages += [{"role": "assistant", "tool_calls": [call]}]
            messages += [{"role": "tool", "tool_call_id": id, "content": output}]
        return json.dumps({"id": f"run {number}", "messages": messages, "solved": False})

    (path := tmp_path / "log.jsonl").write_text("\n".join(map(recording, (123, 456))))
    with ThreadPoolExecutor(1) as pool:
        executor = pool if workers else None
        assert memory.learn(path, executor=executor).lessons
        memory.learn(path, executor=executor, labels="solved")
        assert memory.list() == []
        memory.learn(path, executor=executor)
        assert memory.list() == []
