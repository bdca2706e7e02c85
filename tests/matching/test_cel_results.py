"""An expression reads the same value from a log's text as from a live run's result."""

import json
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwon import Memory
from hardwon.matching.cel.results import parsed

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=8)
RECORDS = st.dictionaries(st.text(max_size=5), SCALARS | st.lists(SCALARS, max_size=2), max_size=3)


@given(st.lists(RECORDS, min_size=2, max_size=3), st.sampled_from([None, 2]))
def test_pythons_text_and_a_block_for_each_record_give_the_value(records, indent):
    blocks = "\n".join(json.dumps(each, indent=indent) for each in records)
    assert (parsed(str(records)), parsed(str(records[0])), parsed(blocks)) == (records, records[0], records)


@pytest.mark.parametrize(
    "text", ["[INFO] done", "{1, 2}", "[print('x')]", "{'a': b'1'}", "['\\d']", "[1if 1else 2]", "[" * 900, "[\0]"]
)
def test_other_text_stays_text_without_a_warning(text):
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        assert (parsed(text), raised) == (text, [])


def test_a_backtest_reads_the_dict_that_the_openai_agents_sdk_logged(repo):
    items = [{"role": "user", "content": "Cancel it"}]
    for name, output in (("get_order", {"shipped": True}), ("cancel_order", "Cancelled.")):
        items.append({"type": "function_call", "call_id": name, "name": name, "arguments": "{}"})
        items.append({"type": "function_call_output", "call_id": name, "output": str(output)})
    (log := repo / "log.json").write_text(json.dumps(items))
    with Memory() as memory:
        shipped = "cel:latest('get_order').exists(o, o.shipped)"
        memory.promote(memory.remember("Keep shipped orders.", when="tool:cancel_order", only=shipped).id, "gate")
        assert [(len(each.hits), dict(each.failures)) for each in memory.backtest(log)] == [(1, {})]
