"""`adopt` on a policy, with the tools and the logs of a support agent. Only the model is scripted."""

import json

import pytest
from support import cli, everything_written

from hardwon import InvalidInputError, Memory
from hardwon.adoption.policy.shapes import shape_of

POLICY = "# Policy\n\n- Cancel an order only if it is not yet shipped.\n"
BY_ID = {"type": "object", "properties": {"id": {"type": "string"}}}
TOOLS = [
    {"name": "get_order", "inputSchema": BY_ID},
    {"name": "cancel", "description": "Cancels.", "inputSchema": BY_ID},
]
STATUSES = ["shipped", "pending", "held"] * 3
TOO_WIDE = "cel:latest('get_order').exists(o, o.status != 'pending')"
RIGHT = "cel:latest('get_order').exists(o, o.status == 'shipped')"


def example(status, **result):
    return {"tool": "cancel", "calls": [{"tool": "get_order", "result": {"status": status, **result}}]}


def check(expression, tool="cancel", **more):
    terms = {"sort": "check", "when": [f"tool:{tool}"], "only": [expression]}
    return terms | {"breaks": [example("shipped") | {"tool": tool}], "allows": [example("pending")]} | more


class Author:
    """Lists one rule, finds a hit true if its order had shipped, and gives each of its revisions in turn."""

    def __init__(self, first, *revisions):
        self.first, self.revisions, self.asked = first, list(revisions), []

    def __call__(self, prompt):
        material = json.loads(prompt.partition("<material>")[2].partition("</material>")[0])
        self.asked.append(material)
        if "entries" not in material:
            return {
                "rules": [{"file": "policy.md", "lines": [3], "rule": "Do not cancel a shipped order."} | self.first]
            }
        (entry,) = material["entries"]
        hits = [{"hit": each["hit"], "broken": "shipped" in str(each)} for each in entry.get("hits", [])]
        return {
            "checks": [{"id": entry["id"], "hits": hits, "revised": self.revisions.pop(0) if self.revisions else None}]
        }


@pytest.fixture
def team(repo, memory):
    (repo / "policy.md").write_text(POLICY)
    (repo / "tools.json").write_text(json.dumps({"tools": TOOLS}), encoding="utf-8-sig")
    rows = []  # every run has the same long ids for its calls, and none is a copy of another
    for number, status in enumerate(STATUSES):
        order = {"status": status, "owner": f"Wilhelmina{'abcdefghi'[number]} 5512{number}"}
        messages = [{"role": "user", "content": f"Cancel order A{number}"}]
        for tool, result in (("get_order", json.dumps(order)), ("cancel", "done")):
            call = {"id": tool * 5, "function": {"name": tool, "arguments": json.dumps({"id": f"A{number}"})}}
            messages += [
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": tool * 5, "content": result},
            ]
        rows.append(json.dumps({"id": f"r{number}", "messages": messages}))
    (repo.parent / "logs.jsonl").write_text("\n".join(rows))
    return memory


def adopt(memory, author, *more, **options):
    return memory.adopt("policy.md", *more, **{"runs": "../logs.jsonl", "yes": True, "model": author} | options)


def test_a_policy_becomes_a_check_that_was_repaired_on_the_logs_and_holds_no_customers_data(team, repo):
    copied = example("held", owner="Wilhelminac 55122")
    author = Author(check(TOO_WIDE), check(RIGHT, allows=[copied]))
    (offer,) = adopt(team, author, tools="tools.json").rules
    listing, repair = author.asked
    assert listing["tools"][0]["result in the logs"]["status"] == "text: held | pending | shipped"
    assert "Wilhelmina" not in str(listing)
    assert "user: Cancel order" in repair["entries"][0]["hits"][0]["conversation"][0]
    assert (offer.decision, sorted(hit.run for hit in offer.hits)) == ("accepted", ["r0", "r3", "r6"])
    assert "held" in team.list()[0].allows[0]
    assert b"Wilhelmina" not in everything_written(repo)
    assert b"55122" not in everything_written(repo)
    with team.run("Cancel it") as run:
        run.after("get_order", {"id": "B"}, {"status": "shipped"})
        assert run.before("cancel", {"id": "B"}).paused


def test_a_customers_data_gets_into_no_expression_reason_or_number(team, repo):
    fitted = check(f"{TOO_WIDE[:-1]} && !(has(o.owner) && o.owner.startsWith('Wilhelminac')))")
    right = check(RIGHT, reason="Wilhelminac's order was only held", allows=[example("held", phone=55122)])
    author = Author(check(TOO_WIDE), fitted, right)
    adopt(team, author, tools=TOOLS)
    assert "from a customer's conversation" in author.asked[2]["entries"][0]["refused"]
    assert str(team.list()[0].only[0]) == RIGHT
    assert [each for each in (b"Wilhelmina", b"55122") if each in everything_written(repo)] == []


def test_a_declared_parameter_is_a_field_however_seldom_it_is_given():
    seen = [(run, {"id": run}) for run in range(5)] + [(5, {"id": 5, "waive": True, "k9x": 1})]
    shape = shape_of(seen, declared={"waive"})
    assert (shape["waive?"], "k9x" in str(shape)) == ("true or false", False)


@pytest.mark.parametrize("way", [{"tools": TOOLS}, {"file": "tools.json"}, {}])
def test_the_tools_may_be_given_in_python_or_among_the_files_or_found_in_the_logs(team, way):
    author = Author(check(RIGHT))
    adopt(team, author, *filter(None, [way.get("file")]), tools=way.get("tools"))
    assert {tool["name"] for tool in author.asked[0]["tools"]} == {"get_order", "cancel"}
    assert team.list()[0].is_check


@pytest.mark.parametrize(
    ("wrong", "refusal"),
    [
        (check(RIGHT, tool="cancel_order"), "no tool `cancel_order`"),
        (check(f"{RIGHT} && !has(args.order)"), "`cancel` has no parameter `order`"),
        (check(f"{RIGHT} || size(latest('find_order')) > 0"), "no tool `find_order`"),
    ],
)
def test_a_tool_or_a_parameter_that_is_not_there_goes_back_to_the_model(team, wrong, refusal):
    author = Author(wrong, check(RIGHT))
    adopt(team, author, tools=TOOLS)
    assert refusal in author.asked[1]["entries"][0]["refused"]
    assert str(team.list()[0].only[0]) == RIGHT


def test_a_check_that_fails_on_the_logs_goes_back_and_is_not_filed_unseen(team):
    examples = {"breaks": [example("", state="shipped")], "allows": [example("", state="pending")]}
    author = Author(check(RIGHT.replace("status", "state"), **examples))
    (offer,) = adopt(team, author, tools=TOOLS).rules
    assert author.asked[1]["entries"][0]["failed"] == ["9 times: there is no field `state`"]
    assert (len(author.asked), offer.is_open, team.list()) == (2, True, [])
    assert "could not be checked 9 times" in offer.cautions[0]


@pytest.mark.parametrize("is_in_the_logs", [False, True])
def test_the_logs_arguments_are_converted_as_an_adapter_converts_them(team, repo, is_in_the_logs):
    tools = [{"name": "cancel", "inputSchema": {"properties": {"fee": {"type": "number", "default": 75}}}}]
    with (repo.parent / "logs.jsonl").open("w") as log:
        for number, args in enumerate([{"fee": "900"}, {"fee": "9"}, {}]):
            call = {"id": "1", "function": {"name": "cancel", "arguments": json.dumps(args)}}
            messages = [{"role": "user", "content": "Cancel"}, {"role": "assistant", "tool_calls": [call]}]
            messages.append({"role": "tool", "tool_call_id": "1", "content": "done"})
            print(json.dumps({"id": f"r{number}", "messages": messages, "tools": tools * is_in_the_logs}), file=log)
    examples = {name: [{"tool": "cancel", "args": {"fee": fee}}] for name, fee in (("breaks", 51), ("allows", 50))}
    if is_in_the_logs:
        team.remember("A fee is at most 50.", when="tool:cancel", only="cel:args.fee > 50")
        (tested,) = team.backtest(repo.parent / "logs.jsonl")
    else:
        (tested,) = adopt(team, Author(check("cel:args.fee > 50", **examples)), tools=tools).rules
    assert sorted(hit.run for hit in tested.hits) == ["r0", "r2"]


def test_the_person_is_told_that_customers_data_would_be_sent(team):
    plans = []
    with pytest.raises(InvalidInputError, match="Nothing was sent"):
        adopt(team, Author({}), tools=TOOLS, yes=False, consent=plans.append)
    assert "your customers' data" in plans[0].sent[-1]


@pytest.mark.parametrize(
    ("text", "message"), [("[{", "is not JSON"), ("[]", "has no tools"), ("[{}]", "needs a `name`")]
)
def test_a_file_that_holds_no_tools_is_refused(team, repo, text, message):
    (repo / "tools.json").write_text(text)
    assert message in cli("adopt", "policy.md", "--tools", "tools.json", status=2)


def test_tools_need_a_policy(team):
    assert "Name the policy" in cli("adopt", "--tools", "tools.json", status=2)


def test_a_shape_keeps_fields_and_forms_and_no_id():
    seen = [
        (run, {"cards": {f"gift_{run}07": {"left": run}}, "user": f"{name}_1{run}", "items": [1, 2.5]})
        for run, name in enumerate(["kim", "lee", "ali"])
    ]
    assert shape_of([*seen, (3, "none")]) == {
        "one of": [
            "text",
            {
                "cards": {"<text like gift_000>": {"left": "whole number"}},
                "user": "text like aaa_00",
                "items": ["fraction or whole number"],
            },
        ]
    }


def test_a_policy_is_adopted_for_all_tenants_in_the_name_of_whoever_approved_it(team):
    with Memory(all_tenants=True) as rules:
        adopt(rules.reviewed_by("compliance"), Author(check(RIGHT)), "tools.json")
        (lesson,) = rules.list()
        assert [each["by"] for each in rules.evidence(lesson.id)["reviews"]] == ["compliance"]
        adopt(rules, Author(check(RIGHT)), "tools.json", again=True)
        assert [each.id for each in rules.list()] == [lesson.id]
    assert team.list() == []
    with team.run(tenant="acme") as run:
        run.after("get_order", {"id": "B1"}, {"status": "shipped"})
        assert run.before("cancel", {"id": "B1"}).paused
