"""The calls of tools, whether the model asks for them in JSON or in code."""

import threading
import uuid
from collections.abc import Callable, Mapping
from typing import Any

from smolagents import AgentAudio, AgentImage
from smolagents.memory import ActionStep
from smolagents.utils import AgentToolCallError

from hardwon.api import asking
from hardwon.core.step import Step
from hardwon.frameworks.episode import Episode, shielded
from hardwon.frameworks.requests import Request

FINAL_ANSWER = "final_answer"
_JSON_TYPES = ("string", "boolean", "integer", "number", "array", "object", "null")


class Calls:
    """Reports one agent's calls in its current run."""

    def __init__(self, request: Callable[[], Request], ask: asking.Ask | None) -> None:
        self._request = request
        self._ask = ask
        self._asking = threading.Lock()  # a reply's calls run in threads, and the person takes one at a time
        self.run = uuid.uuid4().hex
        self.subagent = ""
        self.step: ActionStep | None = None
        self.repairs: list[str] = []
        """For the next request, so that smolagents' own exceptions are left as they are."""

    @property
    def episode(self) -> Episode:
        return self._request().episode(self.run, agent=self.subagent)

    def before(self, tool: str, args: Mapping[str, Any]) -> str:
        # With an id, a pause also holds for the other calls of the same reply.
        call = uuid.uuid4().hex
        advice = self.episode.screen(tool, args, call, can_ask=bool(self._ask))
        if not (advice.question and self._ask):
            return advice.text
        with self._asking:
            answer = asking.put(self._ask, Step("action", tool=tool, args=args), advice.question)
        if answer is True:
            return self.episode.before(tool, args, call, approved=True)
        self.episode.turned_back(tool, args, "", call)
        return asking.not_approved(answer)

    def after(self, tool: str, args: Mapping[str, Any], output: object) -> None:
        with shielded():
            reasoning = ""
            if self.step and isinstance(self.step.model_output, str):
                reasoning = self.step.model_output.replace(self.step.code_action or "", "")
            self.episode.after(tool, args, printable(output), reasoning=reasoning)

    def repair(self, tool: str, args: Mapping[str, Any], schemas: Mapping[str, Any]) -> bool:
        """Whether the schemas show what is wrong with a call. Only one that smolagents has refused is held to them."""
        if text := self._request().episode(self.run, schemas, self.subagent).repair(tool, args):
            self.repairs.append(text)
        return bool(text)


def follow_tool_calls(agent: Any, calls: Calls) -> None:
    execute = agent.execute_tool_call

    def execute_tool_call(tool_name: str, arguments: Any) -> Any:
        if tool_name == FINAL_ANSWER:
            return execute(tool_name, arguments)
        tools = {**agent.tools, **agent.managed_agents}
        args = {}
        with shielded():
            args = _as_run(tools.get(tool_name), arguments, agent.state)
        # A result rather than an error, which would lose the results of the reply's other calls.
        if reason := calls.before(tool_name, args):
            return reason
        try:
            output = execute(tool_name, arguments)
        except Exception as error:
            with shielded():
                was_refused = tool_name not in tools or isinstance(error, AgentToolCallError)
                if not (was_refused and calls.repair(tool_name, args, {n: schema(t) for n, t in tools.items()})):
                    calls.after(tool_name, args, error.__cause__ or error)
            raise
        calls.after(tool_name, args, output)
        return output

    agent.execute_tool_call = execute_tool_call


def schema(tool: Any, typed: bool = True) -> dict[str, Any]:
    """The schema that smolagents checks. The one that it shows to models is stricter: there, `any` is a string."""
    properties = {}
    for name, field in tool.inputs.items():
        is_checked = typed and field["type"] in _JSON_TYPES
        properties[name] = {"type": field["type"], "nullable": field.get("nullable")} if is_checked else {}
    required = [name for name, field in tool.inputs.items() if not field.get("nullable")]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def printable(output: object) -> object:
    """Replace an image or a sound with its type's name, because turning it into text writes it to a file."""
    return type(output).__name__ if isinstance(output, AgentImage | AgentAudio) else output


def _as_run(tool: Any, arguments: Any, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments as the tool gets them: a lone value is the first, and a variable's name stands for its value."""
    if not isinstance(arguments, dict):
        return dict(zip(tool.inputs if tool else (), [arguments], strict=False))
    values = {name: variables.get(value) for name, value in arguments.items() if isinstance(value, str)}
    return arguments | {name: value for name, value in values.items() if isinstance(value, str)}
