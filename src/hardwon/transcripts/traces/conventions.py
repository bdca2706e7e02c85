"""What a span's attributes mean: OpenTelemetry's GenAI conventions, old and new, OpenInference's and Vercel AI's."""

from collections.abc import Iterator
from typing import Any

from hardwon.transcripts.conversation import mapping, string
from hardwon.transcripts.dialects import payloads
from hardwon.transcripts.dialects.neutral import Message
from hardwon.transcripts.json_stream import parse_value
from hardwon.transcripts.skips import Skip
from hardwon.transcripts.traces import langfuse
from hardwon.transcripts.traces.attributes import Attributes, numbered, under
from hardwon.transcripts.traces.span import Span, as_root, as_tool, objects, session_in, with_messages

_GENAI_REMEDY = (
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT to span_only (for older instrumentations to true, and "
    "export the logs too), or turn on your framework's own setting"
)
_OPENLLMETRY_REMEDY = "set TRACELOOP_TRACE_CONTENT=true"
_OPENINFERENCE_REMEDY = "unset OPENINFERENCE_HIDE_INPUTS and the other OPENINFERENCE_HIDE_ variables"
_VERCEL_REMEDY = "set recordInputs and recordOutputs in experimental_telemetry"
_CUT_SHORT = "that could not be parsed; if it was cut short, raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"

_MODEL_OPERATIONS = ("chat", "text_completion", "generate_content", "completion")
_METADATA = ("metadata", "ai.telemetry.metadata", "traceloop.association.properties", "langsmith.metadata")
# An attribute outside these namespaces is the application's own.
_STANDARD = (
    *("gen_ai.", "llm.", "ai.", "openinference.", "traceloop.", "langsmith.", "langfuse.", "logfire.", "pydantic_ai."),
    *("input.", "output.", "metadata", "operation.", "session.", "telemetry.", "service.", "process.", "host.", "os."),
    *("http.", "url.", "server.", "client.", "network.", "net.", "db.", "code.", "error.", "otel.", "openai."),
    *("final_result", "agent_name", "model_name", "model_request_parameters", "all_messages_events", "events"),
)
_LONGEST_FACT = 200


def read(span: Span, name: str, attributes: Attributes, error: str | None, skip: Skip) -> Span:
    facts = _facts(attributes)
    session = string(attributes, "gen_ai.conversation.id", "session.id", "langfuse.session.id")
    span = span._replace(session=session or session_in(facts["metadata"]), facts=facts, has_failed=error is not None)
    if "langfuse.observation.input" in attributes or "langfuse.observation.output" in attributes:
        return langfuse.of_attributes(span, name, attributes, skip)
    if kind := string(attributes, "openinference.span.kind"):
        return _openinference(span, kind.upper(), name, attributes, error, skip)
    if operation := string(attributes, "ai.operationId"):
        return _vercel(span, operation, attributes, error, skip)
    return _genai(span, attributes, error, skip)


def event(span: Span, name: str, attributes: Attributes, body: object, skip: Skip) -> Iterator[Span]:
    """What an event, on a span or in the logs, adds to that span."""
    if not name.startswith("gen_ai."):
        return
    bare = Span("event", span.trace, span.id, start=span.start)
    fields = mapping(parse_value(body or attributes.get("gen_ai.event.content"))) or attributes
    if name == "gen_ai.evaluation.result":
        scored = under(attributes, "gen_ai.evaluation")
        score = {"name": scored.get("name"), "value": scored.get("score.value", scored.get("score.label"))}
        yield bare._replace(kind="other", facts={"scores": [score]})
    elif name == "gen_ai.choice" or name.endswith(".message"):
        yield with_messages(bare, *_of_events([fields | {"event.name": name}]), skip)
    else:
        yield with_messages(bare, *_genai_messages(attributes, skip), skip)


def _facts(attributes: Attributes) -> dict[str, Any]:
    short = {
        key: value
        for key, value in attributes.items()
        if not isinstance(value, list | dict) and len(str(value)) <= _LONGEST_FACT
    }
    metadata = {key: value for key, value in short.items() if not key.startswith(_STANDARD)}
    for prefix in _METADATA:
        metadata |= mapping(parse_value(attributes.get(prefix))) | under(attributes, prefix)
    return {
        "attributes": short,
        "metadata": metadata,
        "model": string(attributes, "gen_ai.request.model", "llm.model_name", "ai.model.id", "gen_ai.response.model"),
        "prompt_version": string(attributes, "gen_ai.prompt.version", "llm.prompt_template.version"),
    }


def _model(span: Span, tools: list[Message], remedy: str) -> Span:
    return span._replace(kind="model", facts=(span.facts or {}) | {"tools": tools}, remedy=remedy)


def _genai(span: Span, attributes: Attributes, error: str | None, skip: Skip) -> Span:
    operation = string(attributes, "gen_ai.operation.name", "llm.request.type")
    if operation == "execute_tool" or (not operation and "gen_ai.tool.name" in attributes):
        tool = under(attributes, "gen_ai.tool")
        arguments = tool.get("call.arguments", attributes.get("tool_arguments"))
        output = tool.get("call.result", attributes.get("tool_response"))
        return as_tool(span, string(tool, "call.id"), string(tool, "name"), arguments, output, error, skip)
    asked, answered = _genai_messages(attributes, skip)
    if operation not in _MODEL_OPERATIONS and (operation or not asked):
        return as_root(span._replace(is_root=span.is_root or operation == "invoke_agent"), asked, answered)
    functions = [
        each | {"parameters": parse_value(each.get("parameters"))}
        for each in objects(numbered(attributes, "llm.request.functions"))
    ]
    remedy = _OPENLLMETRY_REMEDY if "llm.request.type" in attributes else _GENAI_REMEDY
    span = _model(span, objects(attributes.get("gen_ai.tool.definitions")) or functions, remedy)
    return with_messages(span, asked, answered, skip)


def _genai_messages(attributes: Attributes, skip: Skip) -> tuple[list[Any], list[Any]]:
    if "gen_ai.input.messages" in attributes or "gen_ai.output.messages" in attributes:
        system = [
            {"role": "system", "parts": parts}
            for parts in [objects(attributes.get("gen_ai.system_instructions"))]
            if parts
        ]
        return system + _whole(attributes, "gen_ai.input.messages", skip), _first_choice(
            _whole(attributes, "gen_ai.output.messages", skip)
        )
    if events := objects(attributes.get("events")):
        return _of_events(events)
    asked = numbered(attributes, "gen_ai.prompt") or payloads.asked(attributes.get("gen_ai.prompt"))
    choices = [{"role": "assistant"} | each for each in objects(numbered(attributes, "gen_ai.completion"))]
    return asked, _first_choice(choices) or payloads.answered(attributes.get("gen_ai.completion"))


def _whole(attributes: Attributes, key: str, skip: Skip) -> list[Any]:
    """The list in an attribute that holds one as JSON."""
    value = parse_value(attributes.get(key, []))
    if not isinstance(value, list):
        skip(f"{key} attribute", _CUT_SHORT)
    return value if isinstance(value, list) else []


def _first_choice(outputs: list[Any]) -> list[Any]:
    """Several replies are alternatives, of which an agent goes on with the first. Several calls are not."""
    are_choices = all(mapping(each).get("finish_reason") in ("stop", "length") for each in outputs)
    return outputs[:1] if are_choices else outputs


def _of_events(events: list[Message]) -> tuple[list[Any], list[Any]]:
    """The older convention has an event for each message, and names the role in the event's name."""
    asked, answered = [], []
    for each in events:
        name = string(each, "event.name")
        if name == "gen_ai.choice" and not each.get("index"):
            listed = {"tool_calls": each["tool_calls"]} if "tool_calls" in each else {}
            answered.append({"role": "assistant", "content": None} | listed | mapping(parse_value(each.get("message"))))
        elif name.endswith(".message"):
            role = name.removeprefix("gen_ai.").removesuffix(".message")
            asked.append({"content": None, "tool_call_id": each.get("id"), **each, "role": role})
    return asked, answered


def _openinference(span: Span, kind: str, name: str, attributes: Attributes, error: str | None, skip: Skip) -> Span:
    given, returned = attributes.get("input.value"), attributes.get("output.value")
    if kind == "TOOL":
        id = string(attributes, "tool.id", "tool_call.id", "gen_ai.tool.call.id")
        return as_tool(span, id, string(attributes, "tool.name") or name, given, returned, error, skip)
    if kind != "LLM":
        return as_root(span, given, returned)
    asked, answered = (
        [_openinference_message(mapping(each.get("message"))) for each in objects(numbered(attributes, key))]
        for key in ("llm.input_messages", "llm.output_messages")
    )
    schemas = [mapping(each.get("tool")).get("json_schema") for each in objects(numbered(attributes, "llm.tools"))]
    span = _model(span, objects(schemas), _OPENINFERENCE_REMEDY)
    return with_messages(span, asked or payloads.asked(given), answered or payloads.answered(returned), skip)


def _openinference_message(fields: Message) -> Message:
    contents = [each.get("message_content") for each in objects(fields.get("contents"))]
    calls = [each.get("tool_call") for each in objects(fields.get("tool_calls"))]
    function = {"name": fields.get("function_call_name"), "arguments": fields.get("function_call_arguments_json")}
    role = string(fields, "role")
    return fields | {
        # Each provider's own names for the roles are kept, and Anthropic's results are in the user's.
        "role": "tool" if fields.get("tool_call_id") and not calls else "assistant" if role == "model" else role,
        "content": fields.get("content") or contents or "",
        "tool_calls": calls,
        "function_call": function if function["name"] else None,
    }


def _vercel(span: Span, operation: str, attributes: Attributes, error: str | None, skip: Skip) -> Span:
    if operation == "ai.toolCall":
        tool = under(attributes, operation)
        arguments, output = tool.get("args", tool.get("input")), tool.get("result", tool.get("output"))
        output = parse_value(output, scalars=True) if str(output).startswith('"') else output  # text is JSON too
        return as_tool(span, string(tool, "id"), string(tool, "name"), arguments, output, error, skip)
    if not operation.endswith((".doGenerate", ".doStream")):
        return span
    text = string(attributes, "ai.response.text", "ai.response.object")
    calls = objects(attributes.get("ai.response.toolCalls"))
    reply = {
        "role": "assistant",
        "content": text,
        "tool_calls": calls,
        "reasoning": attributes.get("ai.response.reasoning"),
    }
    span = _model(span, objects(attributes.get("ai.prompt.tools")), _VERCEL_REMEDY)
    return with_messages(span, _whole(attributes, "ai.prompt.messages", skip), [reply] if text or calls else [], skip)
