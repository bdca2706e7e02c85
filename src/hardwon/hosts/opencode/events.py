"""What `shim.js` forwards, as steps, and advice as its answers.

A payload holds the arguments of one of OpenCode's plugin handlers, as `input` and `output`. Events that OpenCode does
not wait for come later, under `missed`: with the next message, or with a `request` just before the model is called.
"""

import os
from typing import Any

from hardwon.core.step import Advice, Step, Tools
from hardwon.hosts.event import Event, object_at, objects, text_at
from hardwon.hosts.opencode import parts

TOOLS = Tools({name: {} for name in "bash edit glob grep read skill task todowrite webfetch write".split()})
BEFORE_A_CALL = "tool.execute.before"


def read(payload: dict[str, Any]) -> Event:
    name, run, session, directory = (
        text_at(payload, key) for key in ("hook_event_name", "run", "session", "directory")
    )
    agent = session if session != run else ""
    missed = [step for event in objects(payload.get("missed")) for step in _missed(event)]
    steps = [step._replace(agent=agent) for step in (*missed, *_steps(name, payload, agent))]
    workdir = next((path for step in steps if isinstance(path := step.args.get("workdir"), str)), "")
    folder = os.path.join(directory, workdir) if workdir else directory
    return Event(name, run, steps, folder, directory, mute=name == BEFORE_A_CALL)


def reply(event: Event, advice: Advice) -> dict[str, Any]:
    turns_back = event.name == BEFORE_A_CALL and (advice.paused or advice.denied)
    answer = {"deny" if turns_back else "context": advice.text, "notice": advice.notice}
    return {key: text for key, text in answer.items() if text}


def _steps(name: str, payload: dict[str, Any], agent: str) -> list[Step]:
    given, made = object_at(payload, "input"), object_at(payload, "output")
    match name:
        case "chat.message" if not agent:  # a subagent's prompt is written by its parent
            return _turn(made, object_at(payload, "command"))
        case "tool.execute.before":
            actions = parts.actions(text_at(given, "tool"), object_at(made, "args"), text_at(given, "callID"))
            return actions + parts.skill_of(actions[0])
        case "tool.execute.after" if made:
            blocks = [text_at(block, "text") for block in objects(made.get("content"))]  # an MCP tool's
            state = {"output": "\n".join(blocks), **made, "status": "completed", "input": given.get("args")}
            return parts.results(given | {"state": state})
        case "request":
            return [Step("request")]
        case "session.idle" if not agent and parts.ends_turn(object_at(payload, "message")):
            return [Step("stop", text_at(payload, "text"), ran=not payload.get("headless"))]
    return []


def _turn(message: dict[str, Any], command: dict[str, Any]) -> list[Step]:
    """A person's turn. A typed `/name` arrives as the text of its template or skill, which they did not say."""
    if name := text_at(command, "command"):
        return [Step("turn", f"/{name} {text_at(command, 'arguments')}".strip()), Step("skill", name)]
    words = parts.persons_words(objects(message.get("parts")))
    return [Step("turn", words)] if words else []


def _missed(event: dict[str, Any]) -> list[Step]:
    match text_at(event, "type"):
        case "session.created":
            return [Step("start")]
        case "session.compacted":
            return [Step("compaction")]
        case "message.part.updated":
            return parts.results(object_at(object_at(event, "properties"), "part"))
    return []
