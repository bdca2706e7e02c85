"""Logs of Pydantic AI, Inspect and Harbor."""

import json
import shutil
import tempfile
from typing import Any

from conversations import MODEL, ToolError, serve, write


def pydantic_ai(scripts, out):
    from pydantic_ai import Agent, InstrumentationSettings, ModelRetry, Tool
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from telemetry import Telemetry

    def tool(script, name, description, parameters):
        def run(**arguments):
            try:
                return script.call(name, arguments)
            except ToolError as error:
                raise ModelRetry(str(error)) from None

        return Tool.from_schema(run, name, description, parameters)

    telemetry = Telemetry()
    Agent.instrument_all(InstrumentationSettings(tracer_provider=telemetry.tracers))
    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=serve()[0], api_key="none"))
    rows = []
    for script in scripts:
        tools = [tool(script, **each["function"]) for each in script.tools]
        agent = Agent(model, instructions=script.system, tools=tools, retries=9)
        history = []
        for words in script.play():
            with telemetry.turn(script):
                result = agent.run_sync(words, message_history=history, conversation_id=script.id)
            history = result.all_messages()
        rows.append(json.loads(result.all_messages_json()))
    write(out / "pydantic-ai.jsonl", rows)
    telemetry.write_otlp(out / "genai-pydantic-ai.otlp.jsonl")


def inspect(scripts, out):
    import inspect_ai
    from inspect_ai import dataset, model, scorer, solver, tool

    by_id = {script.id: script for script in scripts}

    def definition(script, name, description, parameters):
        async def run(**kwargs: Any):
            try:
                return script.call(name, kwargs)
            except ToolError as error:
                raise tool.ToolError(str(error)) from None

        properties = {key: each | {"description": key} for key, each in parameters["properties"].items()}
        return tool.ToolDef(run, name, description, tool.ToolParams(properties=properties), max_output=10**6)

    def reply(*_):
        message = playing[0].replies.pop(0)
        calls = [
            tool.ToolCall(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
            for call in message.get("tool_calls", [])
        ]
        output = model.ModelOutput.from_message(
            model.ChatMessageAssistant(content=message["content"] or "", tool_calls=calls or None)
        )
        output.usage = model.ModelUsage()
        return output

    playing = []

    @solver.solver
    def converse():
        async def solve(state, generate):
            script = by_id[state.metadata["conversation"]]
            playing[:] = [script]
            state.tools = [definition(script, **each["function"]).as_tool() for each in script.tools]
            state.messages = [model.ChatMessageSystem(content=script.system)]
            for words in script.play():
                state.messages.append(model.ChatMessageUser(content=words))
                state = await generate(state)
            return state

        return solve

    @scorer.scorer(metrics=[scorer.accuracy()])
    def success():
        async def score(state, target):
            return scorer.Score(value=scorer.CORRECT if playing[0].success else scorer.INCORRECT)

        return score

    samples = [
        dataset.Sample(
            id=number, input=script.messages[1]["content"], metadata=script.metadata | {"conversation": script.id}
        )
        for number, script in enumerate(scripts, 1)
    ]
    for format in ("eval", "json"):
        with tempfile.TemporaryDirectory() as folder:
            (log,) = inspect_ai.eval(
                inspect_ai.Task(samples, solver=converse(), scorer=success(), name="shop"),
                model.get_model(f"mockllm/{MODEL}", custom_outputs=reply),
                log_dir=folder,
                log_format=format,
                max_samples=1,
                display="none",
            )
            assert log.status == "success", log.error
            shutil.copy(log.location, out / f"inspect.{format}")


def atif(scripts, out):
    from harbor.models.trajectories import Trajectory

    rows = []
    for script in scripts:
        steps = []
        for message in script.messages:
            if message["role"] == "tool":
                result = {"source_call_id": message["tool_call_id"], "content": message["content"]}
                steps[-1].setdefault("observation", {"results": []})["results"].append(result)
                continue
            calls = [
                {
                    "tool_call_id": call["id"],
                    "function_name": call["function"]["name"],
                    "arguments": json.loads(call["function"]["arguments"]),
                }
                for call in message.get("tool_calls", [])
            ]
            source = message["role"].replace("assistant", "agent")
            steps.append(
                {
                    "step_id": len(steps) + 1,
                    "source": source,
                    "message": message["content"] or "",
                    "tool_calls": calls or None,
                }
            )
        agent = {"name": "shop", "version": "1", "model_name": MODEL, "tool_definitions": script.tools}
        extra = script.metadata | {"success": script.success}
        rows.append(Trajectory(session_id=script.id, agent=agent, steps=steps, extra=extra).to_json_dict())
    write(out / "atif.jsonl", rows)
