"""LangSmith's runs and feedback, as its client lists them."""

from collections.abc import Iterator
from typing import Any

from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects import payloads
from hardwon.transcripts.json_stream import parse_value
from hardwon.transcripts.skips import Skip
from hardwon.transcripts.traces.span import Span, as_root, as_tool, moment, objects, session_in, with_messages

Row = dict[str, Any]

_REMEDY = "unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS, and export `inputs` and `outputs`"


def recognizes(row: Row) -> bool:
    return ("run_type" in row and ("inputs" in row or "dotted_order" in row)) or _is_feedback(row)


def spans(row: Row, skip: Skip, trace: str = "") -> Iterator[Span]:
    if _is_feedback(row):
        start = moment(row.get("created_at"))
        yield Span("other", string(row, "trace_id", "run_id"), start=start, facts={"feedback": [row]})
        return
    trace = string(row, "trace_id") or trace or string(row, "id")
    yield _run(row, trace, skip)
    for child in objects(row.get("child_runs")):
        yield from spans(child, skip, trace)


def _is_feedback(row: Row) -> bool:
    return "run_id" in row and "key" in row and ("score" in row or "feedback_source" in row)


def _run(row: Row, trace: str, skip: Skip) -> Span:
    extra = mapping(parse_value(row.get("extra")))
    metadata, settings = mapping(extra.get("metadata")), mapping(extra.get("invocation_params"))
    given, returned = parse_value(row.get("inputs")), parse_value(row.get("outputs"))
    facts = {
        # A model's run has a copy of its settings among the metadata.
        "metadata": {key: value for key, value in metadata.items() if key not in settings},
        "feedback": [_summary(*each) for each in mapping(parse_value(row.get("feedback_stats"))).items()],
        "model": string(metadata, "ls_model_name"),
        "prompt_version": string(metadata, "lc_hub_commit_hash"),
        "task_id": string(row, "reference_example_id"),
        "tools": objects(settings.get("tools")) or objects(mapping(given).get("tools")),
    }
    # The run's own `session_id` is its project.
    span = Span("other", trace, string(row, "id"), session_in(metadata), moment(row.get("start_time")), facts=facts)
    span = span._replace(is_root=not row.get("parent_run_id"), has_failed=bool(row.get("error")))
    match row.get("run_type"):
        case "llm":
            span = span._replace(kind="model", remedy=_REMEDY)
            return with_messages(span, payloads.asked(given), payloads.answered(returned), skip)
        case "tool":
            output, error = mapping(returned).get("output", returned), string(row, "error").partition("Traceback")[0]
            failure = error.strip() if row.get("error") else None
            return as_tool(span, string(extra, "tool_call_id"), string(row, "name"), given, output, failure, skip)
    return as_root(span, given, returned)


def _summary(key: str, stats: object) -> Row:
    """Feedback in words has no average, only a count of each word."""
    words = [*mapping(mapping(stats).get("values"))]
    return {"key": key, "score": mapping(stats).get("avg"), "value": words[0] if len(words) == 1 else None}
