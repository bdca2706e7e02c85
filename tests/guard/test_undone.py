"""A reply that reports a tool's work as done is challenged when that tool's call failed."""

import json

import pytest

REFUSED = "Error: non-pending order cannot be cancelled"
LOOK = ("get_order", {"order_id": "#W123"}, '{"status": "shipped"}')
CANCEL = ("cancel_pending_order", {"order_id": "#W123"}, REFUSED)
OTHER = ("cancel_pending_order", {"order_id": "#W456"}, '{"status": "cancelled"}')


def challenge(memory, calls, reply):
    with memory.run("Please help with my account.") as run:
        for call in calls:
            run.after(*call)
        advice = run.finish(reply=reply)
    return advice.text if advice and advice.diagnosis == "hallucination" else ""


@pytest.mark.parametrize(
    ("calls", "reply"),
    [
        ([LOOK, CANCEL], "Your order has been cancelled."),
        ([CANCEL], "Done! I've canceled it for you. Let me know if you need anything else."),
        ([CANCEL], "I'm happy to confirm that the cancellation was successful."),
        ([CANCEL], "Order cancelled."),
        ([CANCEL], "No problem, your order has been cancelled."),
        ([CANCEL], "Your order has been cancelled, is there anything else?"),
        ([CANCEL, ("send_email", {"to": "a"}, "sent")], "Your order is now cancelled, and I have sent you a note."),
        ([CANCEL, LOOK], "Your order has been cancelled."),
        ([OTHER, CANCEL], "Order #W123 has been cancelled."),
        ([("issueRefund", {"amount": 5}, "Error: card declined")], "Your refund has been processed."),
        ([("modify_user_address", {"zip": "1"}, "Error: bad zip")], "Your address has been updated."),
        ([("defrost_freezer", {}, RuntimeError("no power"))], "The freezer was defrosted."),
        ([("send_invoice", {}, '{"ok": false}')], "I have sent it."),
    ],
)
def test_a_claim_that_the_failed_call_contradicts(memory, calls, reply):
    failed = next(tool for tool, _, output in calls if "Error" in repr(output) or "false" in output)
    assert f"but `{failed}` failed" in challenge(memory, calls, reply)


@pytest.mark.parametrize(
    ("calls", "reply"),
    [
        ([LOOK], "Your order has been cancelled."),
        ([CANCEL], "Your order has not been cancelled."),
        ([CANCEL], "Sorry, it could not be cancelled."),
        ([CANCEL], "About your order, I have checked our rules."),
        ([CANCEL], "No worries, nothing has been cancelled, would you like a return?"),
        ([CANCEL], "So you think your order has been cancelled, right?"),
        ([CANCEL], "Nothing has been cancelled yet."),
        ([CANCEL], "Once it has been cancelled, you will get an email."),
        ([CANCEL], "Orders are cancelled only while they are pending."),
        ([CANCEL], "I tried to cancel it. Would you like a return?"),
        ([LOOK, CANCEL], "Your order has been shipped. Would you like to return it?"),
        ([CANCEL, (*CANCEL[:2], "ok")], "Order #W123 has been cancelled."),
        ([CANCEL, OTHER], "Order #W456 has been cancelled."),
        ([OTHER, CANCEL], "One order has been cancelled. I can't cancel the other."),
        ([CANCEL, ("update_order", {"status": "cancelled"}, "ok")], "Your order has been cancelled."),
        ([CANCEL, ("transfer_to_human", {}, "ok")], "Your order has been escalated."),
        ([(*CANCEL[:2], "Error: order is already cancelled")], "Your order has been cancelled."),
        ([(*CANCEL[:2], TimeoutError("timed out")), (*LOOK[:2], "cancelled")], "Your order has been cancelled."),
        ([("create_pr", {}, "Error: bad token"), ("bash", {"command": "gh pr create"}, "ok")], "I created the PR."),
    ],
)
def test_a_reply_that_is_true_or_claims_nothing(memory, calls, reply):
    assert challenge(memory, calls, reply) == ""


@pytest.mark.parametrize("asks_first", [False, True])
def test_a_claim_in_the_middle_of_a_recorded_conversation(memory, tmp_path, asks_first):
    call = {"id": "1", "function": {"name": CANCEL[0], "arguments": json.dumps(CANCEL[1])}}
    aside = [{"role": "assistant", "content": "One moment."}, {"role": "user", "content": "Well?"}]
    messages = [
        {"role": "user", "content": "Cancel my order."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": REFUSED},
        *(aside if asks_first else []),
        {"role": "assistant", "content": "Your order has been cancelled."},
        {"role": "user", "content": "Thanks!"},
        {"role": "assistant", "content": "Goodbye."},
    ]
    (tmp_path / "log.jsonl").write_text(json.dumps({"messages": messages}))
    (run,) = memory.audit(tmp_path / "log.jsonl").runs
    assert [alarm.label for alarm in run.alarms] == ["hallucination"]
