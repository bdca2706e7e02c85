"""What one more healthy call costs on PostgreSQL in each real framework, with the model request that it brings."""

from importlib import import_module

import pytest
from drivers import Say, Shell

from hardwon import Memory


@pytest.mark.parametrize("framework", ["langchain", "langgraph", "pydantic_ai", "openai_agents", "smolagents"])
def test_a_call_takes_at_most_six_round_trips(framework, repo, postgres, relay, monkeypatch):
    monkeypatch.setenv("HARDWON_STORE", relay.in_front_of(postgres.new_database()))
    with Memory() as memory:
        memory.remember("Say it once.", when="command:echo", only="ran:make hush")
        memory.promote(memory.remember("Test first.", when="command:git push").id, "gate", require="make test")
    driver = import_module(f"drivers.{framework}").Driver(repo, None)

    def round_trips(*words):
        with relay.counting() as trips:
            driver.converse("Good morning.", [*(Shell(f"echo {word}") for word in words), Say("Done.")])
        return len(trips)

    round_trips("connecting")
    assert 0 < round_trips("one", "two", "three") - round_trips("four") <= 2 * 6
