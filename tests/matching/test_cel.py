"""`cel:` conditions: what they mean, what is refused, and that cutting a call down changes no answer."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwon import InvalidInputError, Memory
from hardwon.core.lesson import Trigger
from hardwon.core.step import Step
from hardwon.matching.cel import fields, loops
from hardwon.matching.cel.evaluation import Evaluator
from hardwon.matching.cel.fields import EarlierCall, fields_of
from hardwon.matching.cel.filing import problem
from hardwon.matching.history import History

ORDER = {
    "id": "A1",
    "status": "pending",
    "card": "4242",
    "items": [{"sku": "x", "price": 10}, {"sku": "y", "price": 2.5}],
}
CALLS = [
    ("get_order", {"id": "A0"}, "Error: no such order", False),
    ("get_order", {"id": "A1"}, ORDER, True),
    ("get_order", {"id": "A2"}, ORDER | {"id": "A2", "status": "shipped"}, True),
    ("find_user", {"email": "kim@example.com"}, "user_7", True),
]
ARGS = {"id": "A1", "amount": 12.5, "user": "user_7", "skus": ["x", "x"]}
ARGS |= {"field": "status", "wanted": {"card": "4242"}, "position": 1, "end": "ard"}
# Whoever reads this, reads everything.
WHOLE = "calls == []"


class Past(History):
    def __init__(self, calls, expressions):
        super().__init__("Refund it, please")
        self.context = {"plan": "gold"}
        results = [(Step("result", json.dumps(result), tool, args), ok) for tool, args, result, ok in calls]
        self.kept = [EarlierCall(step.tool, ok, fields_of(step, expressions)) for step, ok in results]

    def earlier_calls(self, args):
        return self.kept


def outcome(expression, calls=CALLS, also=()):
    return Evaluator("refund", ARGS, "", Past(calls, (expression, *also))).outcome(expression)


TRUE = [
    "args.amount > 12 && tool == 'refund' && context.plan == 'gold' && prompt.lowerAscii().contains('refund')",
    "size(calls) == 4 && !calls[0].ok && calls[1].result.items[1].price == 2.5",
    "calls.exists(c, c.tool == 'find_user' && c.result == args.user)",
    "calls.exists(c, c.result.status == 'shipped')",  # the first result is text, and has no fields
    "!calls.all(c, c.result.status == 'pending')",
    "calls.all(c, c.tool != 'get_order' || !c.ok || size(c.result.items) == 2)",
    "calls.filter(c, c.ok && c.tool in ['get_order']).map(c, c.result.id) == ['A1', 'A2']",
    "calls.exists(c, c.tool == 'get_order' && false || c.result == 'user_7')",
    "latest('get_order').exists(o, o.id == 'A2')",
    "latest('get_order', {'id': args.id}).exists(o, sum(o.items.map(i, i.price)) == args.amount)",
    "latest('get_order', {'id': 'A0'}) == []",
    "latest(['find_user', 'get_order']) == ['user_7']",
    "results('get_order').map(o, o['status']) == ['pending', 'shipped']",
    "results('get_order').all(o, has(o.card) && !has(o.gift) && type(o.items) == list && o.status.size() == 7)",
    "results('get_order')[0].exists(key, key == 'card')",
    "'card' in latest('get_order')[0] && 'x' in args.skus && 'user_7' in results('find_user') && 'ok' in calls[1]",
    "latest('get_order').exists(o, {'sku': 'x', 'price': 10} in o.items && !('price' in o))",
    "distinct(args.skus) == ['x'] && max([1, 2.5]) == 2.5 && min(3, 2) == 2 && 1e-3 < .5",
    "timestamp('2030-01-02T00:00:00' + 'Z') - timestamp('2030-01-01T00:00:00Z') == duration('24h')",
    """' a, (b '.trim().split(',') == ["a", ' (b'] && args.id.matches(r'^\\w\\d$')""",
    "calls.exists(c, size(c.args) > 0 && c.result != 1 && c.tool == 'find_user')",
    "calls.all(c, c.args.email != '' || c.tool != 'find_user') && size(calls[0]) == 4 && has(calls[0].result)",
    "[results('get_order').filter(o, o.id == args.id)].exists(mine, size(mine) == 1 && mine[0].status == 'pending')",
    "[calls].all(each, [each[1].result].exists(o, has(o.card))) && [latest('get_order')[0].items].map(i, 1) == [1]",
    "[latest('get_order')].filter(found, size(found) == 1)[0][0].card == '4242'",
    "latest('get_order').exists(o, args.field in o && o[args.field] == 'shipped' && !(args.user in o) && has(o.id))",
    "latest('get_order').exists(o, args.wanted.all(name, name in o && o[name] == args.wanted[name]))",
    "latest('get_order').exists(o, args.field in o && size(o) == 4 && o.items[args.position].price == 2.5)",
    "latest('get_order').exists(o, 'c' + args.end in o && o['c' + args.end] != '' && ['id'].all(key, key in o))",
    "args.user in results('find_user') && calls[args.position].result[args.field] == 'pending'",
    "has(args.missing) && args.missing > 1 || true",
]


@pytest.mark.parametrize("expression", TRUE)
def test_an_expression_sees_the_call_and_the_run(expression):
    assert problem(expression) == ""
    assert outcome(expression) is True
    assert outcome(f"!({expression})") is False


VALUES = st.recursive(
    st.sampled_from(["pending", "shipped", "A1", "A2", "user_7", 2.5, 10, None, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*ORDER, "price"]), inner, max_size=4),
    max_leaves=8,
)
ANY_CALL = st.tuples(
    st.sampled_from(["get_order", "find_user", "other"]),
    st.sampled_from([{"id": "A1"}, {"id": "A2"}, {}]),
    VALUES | st.fixed_dictionaries({}, optional={name: st.just(value) | VALUES for name, value in ORDER.items()}),
    st.booleans(),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(ANY_CALL, max_size=4))
def test_keeping_only_what_is_read_changes_no_answer(calls):
    for expression in TRUE:
        assert outcome(expression, calls) == outcome(f"size([calls, args]) == 2 && ({expression})", calls), expression
        assert outcome(expression, calls) == outcome(expression, calls, also=[WHOLE]), expression


def test_the_library_is_handed_only_the_keys_that_the_arguments_ask_for():
    expression = "results('get_order').exists(o, args.field in o && o[args.field] != o.id)"
    call = Past(CALLS, (expression, WHOLE)).kept[1]
    assert call.part_for(expression, "result", {"status", "other"}) == {"id": "A1", "status": "pending"}


@pytest.mark.parametrize(
    ("expression", "kept"),
    [
        ("args.amount > 1", None),
        ("latest('get_order').exists(o, 'x' in o.items[0])", {"result": {"items": [{"sku": "", "price": 0}] * 2}}),
        ("calls.exists(c, c.tool == 'get_order' && c.ok)", None),
        ("[results('get_order')].exists(all, all.exists(o, o.id == ''))", {"result": {"id": "A1"}}),
        ("calls.exists(c, c.tool == 'find_user' && c.result == args.user)", None),
        (
            "latest('get_order', {'id': args.id}).exists(o, o.status == 'x')",
            {"args": {"id": "A1"}, "result": {"status": "pending"}},
        ),
        (
            "latest('get_order').exists(o, size(o.items) > 1 && has(o.card))",
            {"result": {"card": "", "items": [{}, {}]}},
        ),
        (
            "calls.exists(c, c.result.items.exists(i, i.sku == 'z'))",
            {"result": {"items": [{"sku": "x"}, {"sku": "y"}]}},
        ),
    ],
)
def test_only_the_fields_that_are_read_are_kept(expression, kept):
    found = dict(Past(CALLS, (expression,)).kept[1].fields)
    found.pop("kept", None)
    assert (found or None) == kept


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("args.total > 1", "there is no field `total`"),
        ("{'a': 1}[args.user] > 1", "a map has no such key"),
        ("args.user > 1", "a value's type"),
        ("calls.exists(c, c.result.status == 'lost')", "a value's type"),
        ("calls.exists(c, c.result.status == 'lost') == false", "a value's type"),
        ("args.skus[2] == 'x'", "no item"),
        ("int(args.user) > 1", "does not take the value"),
        ("max([]) != 1", "does not take the value"),
        ("args.amount", "neither true nor false"),
    ],
)
def test_a_failure_is_named_and_quotes_no_value(expression, reason, caplog):
    assert reason in outcome(expression)
    assert "user_7" not in outcome(expression)
    assert not caplog.records


def test_a_loop_is_stopped_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr(loops, "SECONDS", 1e-5)
    many = [("other", {}, "", True)] * 2_000
    assert outcome("calls.all(a, calls.all(b, calls.all(c, c.ok)))", many) == "it took too long"


def test_a_result_that_is_too_large_to_keep_fails_only_what_reads_it():
    calls = [("get_order", {}, {"note": "x" * fields.MAX_KEPT}, True)]
    assert "not kept" in outcome("latest('get_order').exists(o, o.note == '')", calls)
    assert outcome("latest('get_order').exists(o, has(o.note))", calls) is True


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("args.amount >", "is not CEL. At character 14"),
        ("args.amount > 1 and true", "is not CEL"),
        ("amount > 1", "no such variable"),
        ("calls.exists(c, true) && c.ok", "uses `c`"),
        ("len(calls) > 1", "calls `len`"),
        ("_in_time()", "no such function"),
        ("calls.exists(c, c.output == '')", "has only tool, args, ok, result"),
        ("latest('get_order').status == ''", "are lists"),
        ("latest() == []", "wrongly"),
        ("args.id.matches('(?=a)')", "no regex"),
        ("timestamp(args.at) > timestamp('2030-01-01')", "no timestamp"),
        ("duration(args.wait) > duration('2d')", "no duration"),
        ("calls.all(a, calls.all(b, calls.all(c, calls.all(d, d.ok))))", "loops 4 deep"),
        ("args.skus" + ".map(a, a + a)" * 21 + " == []", "more than 20 loops"),
        ("(" * 900 + "true" + ")" * 900, "is not CEL"),
        ("true && " * 300 + "true", "at most 2000 characters"),
    ],
)
def test_what_could_not_work_is_refused_when_it_is_filed(memory, expression, message):
    with pytest.raises(InvalidInputError, match=message):
        memory.remember("Keep refunds small.", when=["tool:refund"], only=[f"cel:{expression}"])
    assert memory.list() == []


def test_looking_up_the_latest_result_is_no_loop_to_count():
    assert not problem("latest('a').exists(a, latest('b').exists(b, a.x.all(x, b.y.all(y, y.z.all(z, z == x)))))")


def test_an_expression_goes_only_among_the_conditions(memory):
    with pytest.raises(InvalidInputError, match="when tool:NAME"):
        memory.remember("Keep refunds small.", when=["cel:args.amount > 1"])


def test_examples_are_run_and_one_on_which_it_fails_is_refused(memory):
    terms = {"when": ["tool:refund"], "only": ["cel:latest('get_order').exists(o, o.total > context.limit)"]}
    breach = {"tool": "refund", "calls": [{"tool": "get_order", "result": {"total": 9}}], "context": {"limit": 5}}
    with pytest.raises(InvalidInputError, match=r"fails on the example.*no field `limit`"):
        memory.remember("Stay in the limit.", **terms, breaks=[breach], allows=[breach | {"context": {}}])
    allowed = breach | {"context": {"limit": 9}}
    assert memory.remember("Stay in the limit.", **terms, breaks=[breach], allows=[allowed]).is_check


def test_line_breaks_and_comments_go_but_strings_stay_as_they_are():
    typed = "cel:args.a == 'two  // spaces'  // why\r\n\t&& args.b == \"it's\"\n"
    assert Trigger.parse(typed).value == "args.a == 'two  // spaces' && args.b == \"it's\""


@pytest.mark.parametrize(
    "expression", [*TRUE[-4:], "args.a == '```  · # x' || {tool: 1} == {} ? tool == 'a; cel:b' : true"]
)
def test_an_expression_comes_back_from_the_lessons_file_unchanged(memory, repo, expression):
    lesson = memory.remember("Keep refunds small.", when=["tool:refund"], unless=[f"cel:{expression}"])
    with Memory(repo / "other.db") as other:
        assert other.show(lesson.id).unless == (Trigger("cel", expression),)


@pytest.mark.parametrize("order", ["extension(); import cel", "import cel; extension()"])
def test_an_application_can_use_the_library_too(order):
    code = f"from hardwon.matching.cel.library import extension; {order}; assert cel.evaluate('1 + 1') == 2"
    subprocess.run([sys.executable, "-c", code], check=True)
