"""Logs of the providers' own clients: as plain rows, and through each instrumentation of OpenAI's."""

import json
import os
from contextlib import nullcontext

import anthropic
import openai
from conversations import MODEL, ToolError, serve, write
from telemetry import Telemetry


def converse(scripts, turn=lambda script: nullcontext()):
    """Be the agent, and return a row for each model call."""
    client = openai.OpenAI(base_url=serve()[0], api_key="none")
    rows = []
    for script in scripts:
        history = [script.messages[0]]
        for words in script.play():
            history.append({"role": "user", "content": words})
            with turn(script):
                while history[-1]["role"] != "assistant":
                    request = {"model": MODEL, "messages": [*history], "tools": script.tools}
                    response = client.chat.completions.create(**request)
                    rows.append({"request": request, "response": response.to_dict(), "success": script.success})
                    history.append(response.choices[0].message.to_dict())
                    history += [_result(script, call) for call in history[-1].get("tool_calls", [])]
    return rows


def _result(script, call):
    try:
        content = script.call(call["function"]["name"], json.loads(call["function"]["arguments"]))
    except ToolError as error:
        content = str(error)
    return {"role": "tool", "tool_call_id": call["id"], "content": content}


def chat_completions(scripts, out):
    write(out / "chat-completions.jsonl", converse(scripts))


def _instrumented(scripts, instrumentor, in_turns=True):
    telemetry = Telemetry()
    instrumentor.instrument(tracer_provider=telemetry.tracers, logger_provider=telemetry.loggers, skip_dep_check=True)
    converse(scripts, *[telemetry.turn] * in_turns)
    instrumentor.uninstrument()
    return telemetry


def genai(scripts, out):
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

    content = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
    _instrumented(scripts, OpenAIInstrumentor()).write_otlp(out / "no-content.otlp.jsonl")
    os.environ[content] = "true"
    events = _instrumented(scripts, OpenAIInstrumentor())
    events.write_otlp(out / "genai-events.otlp.jsonl")
    events.write_console(out / "genai-events.console.json")


def genai_latest(scripts, out):
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "span_only"
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

    _instrumented(scripts, OpenAIInstrumentor()).write_otlp(out / "genai.otlp.jsonl")
    _instrumented(scripts, OpenAIInstrumentor(), in_turns=False).write_console(out / "genai-no-session.console.json")


def genai_indexed(scripts, out):
    """Needs OpenLLMetry's instrumentation from before it took up the current convention."""
    from opentelemetry.instrumentation.openai import OpenAIInstrumentor

    _instrumented(scripts, OpenAIInstrumentor()).write_otlp(out / "genai-indexed.otlp.jsonl")


def openinference(scripts, out):
    from openinference.instrumentation.openai import OpenAIInstrumentor

    _instrumented(scripts, OpenAIInstrumentor()).write_otlp(out / "openinference-openai.otlp.jsonl")


def responses(scripts, out):
    """Each request holds only what is new, and names the response before it."""
    rows = []
    for script in scripts:
        new, previous = [], None
        for message in script.messages[1:]:
            if message["role"] == "user":
                new.append(message)
            elif message["role"] == "tool":
                new.append(
                    {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
                )
            else:
                request = {"instructions": script.system, "input": new, "previous_response_id": previous}
                response = _response(script, message, f"resp_{len(rows)}", previous)
                rows.append({"request": request, "response": response.to_dict(), "success": script.success})
                new, previous = [], response.id
    write(out / "responses.jsonl", rows)


def _response(script, message, id, previous):
    text = [{"type": "output_text", "text": message["content"], "annotations": []}]
    said = {"type": "message", "id": f"msg_{id}", "role": "assistant", "status": "completed", "content": text}
    calls = [{"type": "function_call", "call_id": c["id"], **c["function"]} for c in message.get("tool_calls", [])]
    return openai.types.responses.Response.construct(
        id=id,
        object="response",
        created_at=1_760_000_000,
        model=MODEL,
        previous_response_id=previous,
        tools=[{"type": "function", **tool["function"]} for tool in script.tools],
        output=[said] * bool(message["content"]) + calls,
    )


def anthropic_messages(scripts, out):
    rows = []
    for script in scripts:
        tools = [{"name": t["function"]["name"], "input_schema": t["function"]["parameters"]} for t in script.tools]
        history = []
        for message in script.messages[1:]:
            if message["role"] == "assistant":
                response = _anthropic_message(message, f"msg_{len(rows)}")
                request = {"model": MODEL, "system": script.system, "tools": tools, "messages": [*history]}
                rows.append(request | {"response": response, "success": script.success})
                history.append({"role": "assistant", "content": response["content"]})
            elif message["role"] == "user":
                history.append(message)
            else:
                if history[-1]["role"] == "assistant":
                    history.append({"role": "user", "content": []})
                block = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}
                history[-1]["content"].append(block | ({"is_error": True} if message.get("is_error") else {}))
    write(out / "anthropic.jsonl", rows)


def _anthropic_message(message, id):
    content = [{"type": "text", "text": message["content"]}] if message["content"] else []
    for call in message.get("tool_calls", []):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        content.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    usage = {"input_tokens": 1, "output_tokens": 1}
    fields = {"id": id, "type": "message", "role": "assistant", "model": MODEL, "content": content, "usage": usage}
    return anthropic.types.Message.model_validate(fields).model_dump()
