"""`cel:` conditions in live runs and in recordings."""

import json
from dataclasses import dataclass

import pytest
from pydantic import BaseModel
from support import Host, cli, cli_json, everything_written

from hardwon import InvalidInputError, Memory

SHIPPED = "cel:latest('get_order', {'id': args.id}).exists(o, o.status != 'pending')"
LARGE = "cel:args.amount > 500"
CARD = "card-canary-7781"


@pytest.fixture
def team(repo, store):
    with Memory(store) as memory:
        yield memory


def only_pending(memory):
    def example(status):
        looked_up = {"tool": "get_order", "args": {"id": "A"}, "result": {"status": status}}
        return {"tool": "cancel", "args": {"id": "A"}, "calls": [looked_up]}

    examples = {"breaks": [example("shipped")], "allows": [example("pending")]}
    return memory.remember("Cancel only pending orders.", when=["tool:cancel"], only=[SHIPPED], **examples)


def large_refunds(memory):
    return memory.remember("Refund at most 500.", when=["tool:refund"], only=[LARGE])


def test_a_check_reads_earlier_results_also_in_another_worker(team, store):
    lesson = only_pending(team)
    with team.run("Cancel my orders", id="r") as run:
        run.after("get_order", {"id": "B"}, "Error: try again")
        run.after("get_order", {"id": "B"}, {"status": "shipped"})
        run.after("get_order", {"id": "C"}, {"status": "pending"})
        for number in range(40):  # more than a run's state holds
            run.after("search", {"page": number}, f"page {number}")
    with Memory(store) as other, other.run(id="r") as run:
        assert run.before("cancel", {"id": "C"}) is None
        assert run.before("cancel", {"id": "B"}).paused
    assert team.evidence(lesson.id)["prevented"] == 1


def test_only_what_a_check_reads_is_stored(memory, repo):
    only_pending(memory)
    with memory.run(f"My card is {CARD}") as run:
        run.after("get_order", {"id": "B"}, {"status": "mislaid", "card": CARD})
    assert b"mislaid" in everything_written(repo)
    assert CARD.encode() not in everything_written(repo)


def test_a_secret_is_not_stored_and_still_compares_equal(memory, repo):
    secret, other = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8", "ghp_" + "z9Y8x7W6v5" * 3 + "u4T3s2"
    unissued = "cel:!latest('prepare').exists(p, p.token == args.token)"
    lesson = memory.remember("Use the issued token.", when=["tool:confirm"], only=[unissued])
    memory.promote(lesson.id, "gate")
    with memory.run() as run:
        run.after("prepare", {}, {"token": secret})
        assert run.before("confirm", {"token": secret}) is None
        assert run.before("confirm", {"token": other}).denied
    assert secret.encode() not in everything_written(repo)


def test_the_context_and_the_latest_prompt_are_seen(team):
    exception = "cel:context.role == 'lead' || prompt.contains('override')"
    team.promote(team.remember("Do not close accounts.", when=["tool:close"], unless=[exception]).id, "gate")
    context = {"role": "clerk", "session": object()}
    with team.run("An override applies", context=context) as run:
        assert run.before("close", {}) is None
        run.said("Now the other one")
        assert run.before("close", {}).denied
        context["role"] = "lead"
        assert run.before("close", {}) is None


def test_a_context_must_be_a_mapping(memory):
    with pytest.raises(InvalidInputError, match="mapping"):
        memory.run(context="gold")


def test_a_check_that_fails_lets_the_call_through_and_is_counted(team, caplog):
    lesson = large_refunds(team)
    for _ in range(2):
        with team.run() as run:
            assert run.before("refund", {"sum": 900}) is None
            assert run.before("refund", {"sum": 901}) is None
    reason = "there is no field `amount`"
    assert [each.message for each in caplog.records] == [f"Lesson {lesson.id} could not be checked: {reason}."] * 2
    assert team.evidence(lesson.id)["unchecked"] == team.status()["unchecked"] == 2
    assert team.status()["unchecked_because"] == [{"id": lesson.id, "reason": reason, "runs": 2}]
    team.edit(lesson.id, only=["cel:args.sum > 500"])
    assert team.status()["unchecked"] == 0


@pytest.mark.parametrize(("on_error", "then"), [("deny", "deny"), ("allow", "allow the call")])
def test_a_gate_says_whether_it_denies_when_its_expression_fails(memory, on_error, then):
    lesson = large_refunds(memory)
    cli("promote", lesson.id, "--to", "gate", "--yes", "--on-error", on_error)
    assert memory.show(lesson.id).gate.endswith(f"if that cannot be evaluated, {then}")
    with memory.run() as run:
        assert run.before("refund", {"amount": 500}) is None
        assert "could not be checked" not in run.before("refund", {"amount": 501}).text
        advice = run.before("refund", {"amount": "900"})
        assert (advice.denied and "could not be checked" in advice.text) if on_error == "deny" else advice is None
    assert "in 1 run, an operation does not take" in " ".join(cli("show", lesson.id).split())
    assert f"{lesson.id} in 1 run" in cli("status")


def test_an_expression_is_not_tried_where_only_the_rules_words_fit(memory):
    memory.remember("Refund damaged parcels up to 500 euros.", when=["tool:refund"], only=[LARGE])
    with memory.run("Please refund my damaged parcels, 500 euros") as run:
        assert run.opening() is None
        run.after("track", {}, "Error: damaged parcels have no refund of 500 euros")
    assert memory.status()["unchecked"] == 0


def test_only_a_gate_with_an_expression_takes_a_rule_for_errors(memory):
    lesson = memory.remember("Do not close accounts.", when=["tool:close"])
    with pytest.raises(InvalidInputError, match="no `cel:` condition"):
        memory.promote(lesson.id, "gate", on_error="allow")
    with pytest.raises(InvalidInputError, match="`deny` or `allow`"):
        memory.promote(large_refunds(memory).id, "gate", on_error="ignore")


def test_a_check_that_is_newer_than_a_call_does_not_guess_what_it_returned(memory):
    with memory.run() as run:
        run.after("get_order", {"id": "B"}, {"status": "shipped"})
        lesson = only_pending(memory)
        assert run.before("cancel", {"id": "B"}) is None
        assert "not kept" in memory.evidence(lesson.id)["unchecked_because"][0]["reason"]
        run.after("get_order", {"id": "B"}, {"status": "shipped"})
        assert run.before("cancel", {"id": "B"}).paused


def test_a_coding_agents_tool_is_checked_in_a_hook(memory):
    large_refunds(memory)
    host = Host()
    assert not host.before(tool="mcp__shop__refund", amount=5).text
    assert "Refund at most 500." in host.before(tool="mcp__shop__refund", amount=900).text


def test_a_backtest_finds_the_hits_and_the_failures(memory, repo):
    pending, large = only_pending(memory), large_refunds(memory)
    messages = [{"role": "user", "content": "Cancel B"}]
    calls = [("get_order", {"id": "B"}, '{"status": "shipped"}'), ("cancel", {"id": "B"}, "ok"), ("refund", {}, "ok")]
    for number, (tool, args, result) in enumerate(calls):
        call = {"id": f"c{number}", "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
        messages += [{"role": "assistant", "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": f"c{number}", "content": result}]
    (repo / "log.jsonl").write_text(json.dumps({"id": "r", "messages": messages}))
    tested = {each["id"]: each for each in cli_json("backtest", "log.jsonl")}
    assert [(hit["run"], hit["step"]) for hit in tested[pending.id]["hits"]] == [("r", 2)]
    assert (tested[large.id]["hits"], tested[large.id]["unchecked"]) == ([], {"there is no field `amount`": 1})
    assert f"{large.id} could not be checked 1 time" in cli("backtest", "log.jsonl")


def gated(memory, **terms):
    memory.promote(memory.remember("Keep to the policy.", when=["tool:refund"], **terms).id, "gate")


@pytest.mark.parametrize(
    "terms",
    [
        {"only": ["cel:calls.exists(c, c.tool == 'refund' && c.ok)"]},
        {"unless": ["cel:size(results('refund')) == 0"]},
        {"only": ["cel:sum(calls.filter(c, c.tool == 'refund' && c.ok).map(c, c.args.amount) + [args.amount]) > 99"]},
    ],
)
def test_a_call_that_is_under_way_counts_towards_a_limit_until_it_fails(memory, repo, terms):
    gated(memory, **terms)
    refund = {"amount": 60.5, "card": CARD}
    with memory.run("Refund both orders") as run:
        assert run.before("refund", refund) is None
        assert CARD.encode() not in everything_written(repo)
        assert run.before("refund", refund).denied
        run.after("refund", refund | {"currency": "EUR"}, "The bank is down.", ok=False)
        assert run.before("refund", {"amount": 60}) is None
        run.said("Leave that one.")  # the application never ran it
        assert run.before("refund", {"amount": 60}) is None


def test_a_call_that_is_under_way_is_not_a_step_that_has_been_taken(memory):
    gated(memory, only=["cel:size(results('verify')) == 0", SHIPPED])
    with memory.run("Refund my order") as run:
        run.after("get_order", {"id": "A"}, {"status": "pending"})
        assert run.before("verify", {}) is None
        assert run.before("refund", {"id": "A"}).denied
        run.after("verify", {}, "Verified.")
        assert run.before("get_order", {"id": "A"}) is None  # its result cannot be read yet, and fails nothing
        assert run.before("refund", {"id": "A"}) is None


def test_the_context_may_hold_the_applications_own_records(memory):
    @dataclass
    class Plan:
        name: str

    class Customer(BaseModel):
        limit: int

    gated(memory, only=["cel:context.plans[0].name != 'gold' && args.amount > context.customer.limit"])
    with memory.run(context={"plans": [Plan("basic")], "customer": Customer(limit=50)}) as run:
        assert run.before("refund", {"amount": 50}) is None
        assert "could not be checked" not in run.before("refund", {"amount": 51}).text


def test_an_agent_with_no_shell_is_told_of_none_and_of_no_tool_of_ours(memory):
    noted = memory.remember("Add a note after a reboot.", when=["tool:modem"])
    memory.promote(noted.id, "gate", verify="add_note")
    memory.remember("Promise nothing.", when=["stop"], only=["reply:guarantee"])
    with memory.run("My line is down") as run:
        run.after("modem", {"command": "reboot"}, "It is up.")
        assert run.said("No, that's wrong. Never call me Bob, always use my surname.") is None
        run.before("modem", {"command": "reboot"})
        run.after("modem", {"command": "reboot"}, "It is up.")
        told = run.finish(reply="I guarantee that it works.").text
    assert "`add_note` must pass" in told
    assert "Then reply again" in told
    assert "foreground" not in told
    assert [each.status for each in memory.review()] == ["candidate"]


def test_a_call_that_was_not_approved_in_the_agents_sdk_did_not_run(memory, tmp_path):
    memory.remember("One refund only.", when=["tool:refund"], only=["cel:size(results('refund')) > 0"])
    items = [{"role": "user", "content": "Refund me"}]
    for id, output in enumerate(["Tool execution was not approved.", "Refunded.", "Refunded."]):
        items.append({"type": "function_call", "call_id": f"c{id}", "name": "refund", "arguments": "{}"})
        items.append({"type": "function_call_output", "call_id": f"c{id}", "output": output})
    (tmp_path / "run.json").write_text(json.dumps(items))
    assert [hit.step for tested in memory.backtest(tmp_path / "run.json") for hit in tested.hits] == [3]
