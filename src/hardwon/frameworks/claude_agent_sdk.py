"""For the Claude Agent SDK: `query(prompt=..., options=with_hardwon(options))`.

The SDK drives Claude Code, so its hooks' payloads and answers are those of that host.
"""

from dataclasses import replace
from typing import Any

from hardwon.api.memory import Memory
from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Step
from hardwon.frameworks.episode import Episode, needs_extra, off_loop, shielded
from hardwon.frameworks.requests import ContextChoice, Requests, TenantChoice
from hardwon.hosts.claude_code import events

with needs_extra("claude-agent-sdk"):
    from claude_agent_sdk import (
        CanUseTool,
        ClaudeAgentOptions,
        HookMatcher,
        PermissionResult,
        PermissionResultAllow,
        PermissionResultDeny,
        ToolPermissionContext,
    )

__all__ = ["with_hardwon"]

# The SDK's types omit some of these, but it passes any name on.
_EVENTS = (
    *("UserPromptSubmit", "UserPromptExpansion", "SubagentStart", "PreCompact"),
    *("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop"),
)


def with_hardwon(
    options: ClaudeAgentOptions | None = None,
    memory: Memory | None = None,
    *,
    tenant: TenantChoice = None,
    context: ContextChoice = None,
    ask: bool = True,
) -> ClaudeAgentOptions:
    """A copy of the options with hardwon's hooks after your own. The default memory is that of their `cwd`.

    `tenant` and `context` are values, or functions of a hook's input. A gate that asks goes to the options'
    `can_use_tool` or `permission_prompt_tool_name`. With neither, or with `ask=False`, it denies.
    """
    options = ClaudeAgentOptions() if options is None else options
    if not isinstance(options, ClaudeAgentOptions):
        raise InvalidInputError(f"`with_hardwon` takes ClaudeAgentOptions first, not {type(options).__name__}.")
    can_ask = ask and bool(options.can_use_tool or options.permission_prompt_tool_name)
    sessions = _Sessions(Requests(memory, tenant, context, options.cwd), options.model or "", can_ask)
    hooks: dict[Any, list[HookMatcher]] = dict(options.hooks or {})
    ours = _Matcher(hooks=[sessions.hook])
    for event in _EVENTS:
        hooks[event] = [*(each for each in hooks.get(event, []) if not isinstance(each, _Matcher)), ours]
    own = options.can_use_tool.own if isinstance(options.can_use_tool, _Permission) else options.can_use_tool
    return replace(options, hooks=hooks, can_use_tool=_Permission(own, sessions) if own else None)


class _Matcher(HookMatcher):
    """Marks our hooks, so that options that pass through twice do not get them twice."""


class _Sessions:
    """Answers the hooks of the sessions that use one set of options."""

    def __init__(self, requests: Requests, model: str, can_ask: bool) -> None:
        self._requests = requests
        self._model = model
        self._can_ask = can_ask
        self._asked: dict[str, dict[str, Any]] = {}
        """The hook's input for each call that was put to the person and has not run, by its id."""

    async def hook(self, payload: Any, _call: str | None, _context: object) -> Any:
        with shielded():
            return await off_loop(self._respond, payload)
        return {}

    def approved(self, call: str, changed: dict[str, Any] | None) -> str:
        """The reason for not running a call that the person has approved, perhaps with `changed` arguments."""
        if not (payload := self._asked.get(call)):
            return ""
        event = events.read(payload)
        step = event.steps[0]._replace(approved=True)
        step = step if changed is None else step._replace(args=changed)
        return self._episode(payload, event.run).answer([step], True, event.folder).text

    def _respond(self, payload: dict[str, Any]) -> dict[str, Any]:
        event = events.read(payload)
        if event.name == "PreCompact":  # the host's own sign of a compaction, SessionStart, never reaches a callback
            event = event._replace(steps=[Step("compaction", agent=payload.get("agent_id", ""))], mute=True)
        if not event.steps:
            return {}
        steps = [self._as_it_ended(step, event.name) for step in event.steps]
        can_ask = self._can_ask and "ask" in event.abilities
        advice = self._episode(payload, event.run).answer(steps, event.mute, event.folder, can_ask)
        if advice.question:
            self._asked[steps[0].call] = payload
        return events.reply(event, advice)

    def _as_it_ended(self, step: Step, event: str) -> Step:
        """A call that ran has a hook of its own. One that is first seen in its batch was refused, in any words."""
        was_asked = step.kind == "result" and self._asked.pop(step.call, None) is not None
        return step._replace(ran=False, ok=None, exit_code=None) if was_asked and event == "PostToolBatch" else step

    def _episode(self, payload: dict[str, Any], run: str) -> Episode:
        return self._requests.of(payload, self._model).episode(run, events.TOOLS)


class _Permission:
    """Wraps the application's `can_use_tool`. No hook sees the arguments with which that lets a call run."""

    def __init__(self, own: CanUseTool, sessions: _Sessions) -> None:
        self.own = own
        self._sessions = sessions

    async def __call__(self, tool: str, args: dict[str, Any], context: ToolPermissionContext) -> PermissionResult:
        result = await self.own(tool, args, context)
        with shielded():
            if isinstance(result, PermissionResultAllow) and (
                reason := await off_loop(self._sessions.approved, context.tool_use_id or "", result.updated_input)
            ):
                return PermissionResultDeny(message=reason)
        return result
