"""Logs of one LangChain agent: its messages, and what LangSmith, Langfuse and OpenInference record of it."""

import json
from datetime import UTC, datetime

from conversations import MODEL, ToolError, serve, write
from langchain.agents import create_agent
from langchain_core.load import dumpd
from langchain_core.messages import messages_to_dict
from langchain_core.tools import StructuredTool, ToolException
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from telemetry import Telemetry


def _tool(script, definition):
    def run(**arguments):
        try:
            return script.call(definition["name"], arguments)
        except ToolError as error:
            raise ToolException(str(error)) from None

    return StructuredTool(
        name=definition["name"],
        description=definition["description"],
        args_schema=definition["parameters"],
        func=run,
        handle_tool_error=True,
    )


def converse(script, url, callbacks=(), **metadata):
    model = ChatOpenAI(model=MODEL, base_url=url, api_key="none")
    tools = [_tool(script, tool["function"]) for tool in script.tools]
    agent = create_agent(model, tools, system_prompt=script.system, checkpointer=InMemorySaver())
    config = {
        "configurable": {"thread_id": script.id},
        "callbacks": [*callbacks],
        "metadata": script.metadata | metadata,
    }
    for words in script.play():
        state = agent.invoke({"messages": [("user", words)]}, config)
    return state["messages"]


def langchain(scripts, out):
    url = serve()[0]
    runs = [(script, converse(script, url)) for script in scripts]
    for name, dump in (
        ("to-dict", messages_to_dict),
        ("dumpd", dumpd),
        ("model-dump", lambda messages: [each.model_dump() for each in messages]),
    ):
        write(out / f"langchain-{name}.jsonl", (script.row | {"messages": dump(messages)} for script, messages in runs))


def langsmith(scripts, out):
    """The client's own requests, put together into the runs that `list_runs` returns."""
    from langchain_core.tracers import LangChainTracer
    from langsmith import Client, schemas

    url, (endpoint, received) = serve()[0], serve()
    client = Client(api_url=endpoint, api_key="none", auto_batch_tracing=False, omit_traced_runtime_info=True)
    runs = {}
    for script in scripts:
        tracer = LangChainTracer(client=client, project_name="shop")
        converse(script, url, [tracer])
        tracer.wait_for_futures()
        for body in received:
            runs.setdefault(body["id"], {}).update({key: value for key, value in body.items() if value is not None})
        received.clear()
        last_root = [run for run in runs.values() if not run.get("parent_run_id")][-1]
        last_root["feedback_stats"] = {"success": {"n": 1, "avg": float(script.success)}}
    rows = [schemas.Run(**run).model_dump(mode="json", exclude={"attachments"}) for run in runs.values()]
    write(out / "langsmith.jsonl", reversed(rows))
    write(out / "langsmith-roots.jsonl", (row for row in reversed(rows) if not row["parent_run_id"]))


def openinference_langchain(scripts, out):
    from openinference.instrumentation.langchain import LangChainInstrumentor

    telemetry, url = Telemetry(), serve()[0]
    LangChainInstrumentor().instrument(tracer_provider=telemetry.tracers, skip_dep_check=True)
    for script in scripts:
        converse(script, url, success=script.success)
    LangChainInstrumentor().uninstrument()
    telemetry.write_otlp(out / "openinference-langchain.otlp.jsonl")


def langfuse(scripts, out):
    """The SDK's own spans. The server's part, turning those into observations, is done here."""
    from langfuse import Langfuse
    from langfuse.api import ObservationV2
    from langfuse.langchain import CallbackHandler
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    telemetry, url = Telemetry(), serve()[0]
    Langfuse(
        public_key="pk",
        secret_key="sk",
        base_url=url,
        tracer_provider=telemetry.tracers,
        span_exporter=InMemorySpanExporter(),
    )
    for script in scripts:
        converse(script, url, [CallbackHandler()], langfuse_session_id=script.id, success=script.success)
    telemetry.write_otlp(out / "langfuse.otlp.jsonl")
    rows = [json.loads(ObservationV2(**_observation(span)).json()) for span in telemetry.spans]
    success = {script.id: float(script.success) for script in scripts}
    scores = [
        {"id": f"score-{id}", "session_id": id, "name": "solved", "value": value, "data_type": "BOOLEAN"}
        for id, value in success.items()
    ]
    write(out / "langfuse-observations.jsonl", [*rows, *scores])
    roots = [row for row in rows if not row["parentObservationId"]]
    (out / "langfuse-traces.json").write_text(json.dumps([_trace(root, rows, success) for root in roots]))


def _observation(span):
    fields = {key.removeprefix("langfuse.observation."): value for key, value in span.attributes.items()}
    return {
        "id": f"{span.context.span_id:016x}",
        "trace_id": f"{span.context.trace_id:032x}",
        "parent_observation_id": span.parent and f"{span.parent.span_id:016x}",
        "project_id": "shop",
        "session_id": fields.get("session.id"),
        "name": span.name,
        "type": fields["type"].upper(),
        "start_time": datetime.fromtimestamp(span.start_time // 10**6 / 1000, UTC),
        "model": fields.get("model.name"),
        "metadata": {key.removeprefix("metadata."): v for key, v in fields.items() if key.startswith("metadata.")},
        **{key: fields.get(key) for key in ("input", "output", "level", "status_message")},
    }


def _trace(root, rows, success):
    """A trace as the first API gives it, with its inputs and outputs parsed."""

    def parsed(row):
        return row | {key: json.loads(row[key]) for key in ("input", "output") if (row.get(key) or " ")[0] in "[{"}

    own = [parsed(row) for row in rows if row["traceId"] == root["traceId"]]
    for row in own:
        del row["sessionId"]
    score = {"traceId": root["traceId"], "name": "solved", "value": success[root["sessionId"]], "dataType": "BOOLEAN"}
    shared = {key: parsed(root)[key] for key in ("name", "sessionId", "metadata", "input", "output")}
    return {"id": root["traceId"], "timestamp": root["startTime"], **shared, "observations": own, "scores": [score]}
