"""For the Claude Agent SDK: `query(prompt=..., options=with_hardwon(options))`.

The SDK drives Claude Code, so its hooks' payloads and answers are those of that host.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from hardwon.api.memory import Memory
from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Step
from hardwon.frameworks.episode import MemoryProvider, needs_extra, off_loop, shielded
from hardwon.hosts.claude_code import events

with needs_extra("claude-agent-sdk"):
    from claude_agent_sdk import ClaudeAgentOptions, HookMatcher

__all__ = ["with_hardwon"]

# The SDK's types omit some of these, but it passes any name on.
_EVENTS = (
    *("UserPromptSubmit", "UserPromptExpansion", "SubagentStart", "PreCompact"),
    *("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop"),
)


def with_hardwon(options: ClaudeAgentOptions | None = None, memory: Memory | None = None) -> ClaudeAgentOptions:
    """A copy of the options with hardwon's hooks after your own. The default memory is that of their `cwd`."""
    options = ClaudeAgentOptions() if options is None else options
    if not isinstance(options, ClaudeAgentOptions):
        raise InvalidInputError(f"`with_hardwon` takes ClaudeAgentOptions first, not {type(options).__name__}.")
    hooks: dict[Any, list[HookMatcher]] = dict(options.hooks or {})
    ours = _Matcher(hooks=[partial(_hook, MemoryProvider(memory, options.cwd))])
    for event in _EVENTS:
        hooks[event] = [*(each for each in hooks.get(event, []) if not isinstance(each, _Matcher)), ours]
    return replace(options, hooks=hooks)


class _Matcher(HookMatcher):
    """Marks our hooks, so that options that pass through twice do not get them twice."""


async def _hook(provider: MemoryProvider, payload: Any, _call: str | None, _context: object) -> Any:
    with shielded():
        return await off_loop(_respond, provider, payload)
    return {}


def _respond(provider: MemoryProvider, payload: dict[str, Any]) -> dict[str, Any]:
    event = events.read(payload)
    if event.name == "PreCompact":  # the host's own sign of a compaction, SessionStart, never reaches a callback
        event = event._replace(steps=[Step("compaction", agent=payload.get("agent_id", ""))], mute=True)
    if not event.steps:
        return {}
    episode = provider.episode(event.run, events.TOOLS)
    return events.reply(event, episode.answer(event.steps, event.mute, event.folder))
