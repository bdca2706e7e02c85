"""Harbor's Agent Trajectory Interchange Format, and the result of the trial that a trajectory belongs to."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hardwon.core.step import Step
from hardwon.transcripts.chat import chat_steps, with_subagents
from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects.translation import translated
from hardwon.transcripts.json_stream import MAX_RECORD_CHARS, parse_object
from hardwon.transcripts.skips import Skip
from hardwon.transcripts.traces.span import objects

Row = dict[str, Any]


def recognizes(row: Row) -> bool:
    return string(row, "schema_version").startswith("ATIF") and isinstance(row.get("steps"), list)


def name(row: Row) -> str:
    return string(row, "trajectory_id", "session_id")


def steps(row: Row, skip: Skip) -> Iterator[Step]:
    main, *subagents = (chat_steps(translated(_messages(each, skip), skip), skip) for each in _trajectories(row))
    return with_subagents(main, subagents)


def facts(row: Row, path: Path) -> Row:
    agent, trial = mapping(row.get("agent")), _trial(path)
    return {
        **{key: value for key, value in row.items() if key not in ("steps", "subagent_trajectories")},
        "metadata": row.get("extra"),
        "model": agent.get("model_name"),
        "tools": agent.get("tool_definitions"),
        "task_id": trial.get("task_name"),
        "scores": mapping(trial.get("verifier_result")).get("rewards"),
    }


def _trajectories(row: Row) -> Iterator[Row]:
    yield row
    for subagent in objects(row.get("subagent_trajectories")):
        yield from _trajectories(subagent)


def _messages(trajectory: Row, skip: Skip) -> Iterator[Row]:
    for step in objects(trajectory.get("steps")):
        if step.get("is_copied_context"):
            continue
        role = "assistant" if step.get("source") == "agent" else step.get("source")
        shared = {key: step.get(key) for key in ("timestamp", "tool_calls", "reasoning_content")}
        yield shared | {"role": role, "content": step.get("message")}
        if role != "assistant":
            continue
        calls, results = objects(step.get("tool_calls")), objects(mapping(step.get("observation")).get("results"))
        for result in results:
            if not calls:
                skip("observation", "with no call")
                continue
            # An agent that types several commands into one terminal sees one screen, after the last.
            last = calls[-1].get("tool_call_id") if len(results) < len(calls) else None
            extra = mapping(result.get("extra"))
            flags = {key: extra[key] for key in ("is_error", "exit_code") if key in extra}
            id = result.get("source_call_id") or last
            yield flags | {"role": "tool", "tool_call_id": id, "content": result.get("content")}


def _trial(path: Path) -> Row:
    """Harbor writes `agent/trajectory.json`, and beside that folder the trial's `result.json`."""
    folder = path.absolute().parent
    file = folder.parent / "result.json"
    with suppress(OSError):
        if folder.name == "agent" and file.is_file() and file.stat().st_size <= MAX_RECORD_CHARS:
            return parse_object(file.read_text("utf-8", "replace")) or {}
    return {}
