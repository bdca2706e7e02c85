"""The description of `remember` is all that a model has to go by."""

import asyncio
import json
import re

import pytest

from hardwon.core.lesson import TRIGGER_KINDS
from hardwon.mcp import server
from hardwon.model import guide
from hardwon.recall.wording import tokens

WORKED = [json.loads(line) for line in guide.REMEMBER.splitlines() if line.startswith("{")]


@pytest.mark.parametrize("arguments", WORKED, ids=lambda arguments: arguments["rule"])
def test_each_worked_example_is_accepted(repo, arguments):
    result = asyncio.run(server.build().call_tool("remember", arguments))
    answer = json.loads(result.content[0].text)
    assert [answer[name] for name in ("when", "only", "unless")] == [
        arguments.get(name, []) for name in ("when", "only", "unless")
    ]
    assert answer["is_check"] == ("breaks" in arguments)
    assert answer["note"].startswith("Kept as unreviewed"), "it should need no other note"


def test_it_is_complete_and_fits_what_hosts_pass_on(repo):
    tool = next(tool for tool in asyncio.run(server.build().list_tools()) if tool.name == "remember")
    parts = [tool.description, *(each.get("description", "") for each in tool.input_schema["properties"].values())]
    assert len(WORKED) >= 6
    assert max(len(part.encode()) for part in parts) < 2_048
    assert tokens("".join(parts)) < 1_250
    named = set(re.findall(r"\b(\w+):", " ".join([guide.WHEN, guide.ONLY, guide.CEL])))
    assert set(TRIGGER_KINDS) - named == {"diagnosis"}
