"""`adopt` with the agent in a session as the model. It proposes, and the person approves in their own terminal."""

from typing import Annotated, Any

from pydantic import Field

from hardwon.mcp.project import memory_for_a_call

_TO_THE_AGENT = """Turn this project's written rules into checks, with hardwon's `adopt` tool.

1. Call `adopt` with no arguments. It answers with a task, which quotes the instruction files and, later, excerpts of past sessions.
2. Do that task from its text alone, and call `adopt` again with the JSON object as `answer`. Go on until it says that it is done.
3. Pass its last message on to me.

Do not file the rules with `remember`, and do not run `hardwon adopt` yourself: approving them is for me."""  # noqa: E501


def adopt_prompt() -> str:
    """Turn the rules in CLAUDE.md and AGENTS.md into checks, tested on past sessions, for you to approve."""
    return _TO_THE_AGENT


def adopt(
    answer: Annotated[dict[str, Any] | str | None, Field(description="Your answer to the task it last gave")] = None,
    page: Annotated[int, Field(description="Which page of a long task to read")] = 1,
) -> str:
    """Only when the user asks to adopt the project's rules: gives the next task in writing checks. Files nothing."""
    with memory_for_a_call() as memory:
        return memory.adopt_in_session(answer, page)
