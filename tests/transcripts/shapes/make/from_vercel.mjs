// Logs of Vercel's AI SDK, in three versions: `node from_vercel.mjs SOURCE FOLDER`.
import { readFileSync, writeFileSync } from "node:fs";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { context } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import * as ai4 from "ai4";
import * as ai5 from "ai5";
import * as ai6 from "ai";

const [source, folder] = process.argv.slice(2);
const scripts = readFileSync(source, "utf8").trim().split("\n").map((line) => JSON.parse(line));
const write = (name, rows) => writeFileSync(`${folder}/${name}`, rows.map((row) => JSON.stringify(row) + "\n").join(""));
const inRole = (script, role) => script.messages.filter((message) => message.role === role);
const streamOf = (chunks) => ({ stream: ReadableStream.from(chunks), rawCall: { rawPrompt: null, rawSettings: {} } });
globalThis.AI_SDK_LOG_WARNINGS = false;
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

function model(script, version) {
  const replies = inRole(script, "assistant");
  const doStream = async () => {
    const { content, tool_calls = [] } = replies.shift();
    const finish = { type: "finish", finishReason: tool_calls.length ? "tool-calls" : "stop", usage: {} };
    const calls = tool_calls.map(({ id, function: { name, arguments: input } }) => (
      { type: "tool-call", toolCallType: "function", toolCallId: id, toolName: name, [version === "v1" ? "args" : "input"]: input }
    ));
    const text = version === "v1"
      ? [{ type: "text-delta", textDelta: content }]
      : [{ type: "text-start", id: "t" }, { type: "text-delta", id: "t", delta: content }, { type: "text-end", id: "t" }];
    return streamOf([...(content ? text : []), ...calls, finish]);
  };
  return { specificationVersion: version, provider: "scripted", modelId: "shop-model-1", supportedUrls: {}, doStream };
}

function tools(ai, script) {
  const results = inRole(script, "tool");
  const execute = async (_, { toolCallId }) => {
    const [result] = results.splice(results.findIndex((each) => each.tool_call_id === toolCallId), 1);
    // In version 4, a tool that throws ends the run.
    if (result.is_error && ai !== ai4) throw new Error(result.content);
    return result.content;
  };
  const schemaKey = ai === ai4 ? "parameters" : "inputSchema";
  return Object.fromEntries(script.tools.map(({ function: { name, parameters } }) => (
    [name, ai.tool({ [schemaKey]: ai.jsonSchema(parameters), execute })]
  )));
}

async function converse(ai, script, tracer) {
  const metadata = { ...script.metadata, task_id: script.task_id, sessionId: script.id, success: script.success };
  const settings = {
    model: model(script, ai === ai4 ? "v1" : "v2"),
    tools: tools(ai, script),
    system: script.messages[0].content,
    experimental_telemetry: { isEnabled: true, tracer, metadata },
    ...(ai === ai4 ? { maxSteps: 99 } : { stopWhen: ai.stepCountIs(99) }),
  };
  let [messages, shown] = [[], []];
  for (const { content } of inRole(script, "user")) {
    messages.push({ role: "user", content });
    shown.push({ id: `u${shown.length}`, role: "user", ...(ai === ai4 && { content }), parts: [{ type: "text", text: content }] });
    const result = ai.streamText({ ...settings, messages: [...messages] });
    if (ai === ai4) {
      await result.consumeStream();
      shown = ai.appendResponseMessages({ messages: shown, responseMessages: (await result.response).messages });
    } else {
      let last;
      for await (last of ai.readUIMessageStream({ stream: result.toUIMessageStream({ onError: (e) => e.message }) }));
      shown.push(last);
    }
    messages.push(...(await result.response).messages);
  }
  return { model: { ...script, messages }, ui: { ...script, messages: shown } };
}

for (const [version, ai] of [[4, ai4], [5, ai5], [6, ai6]]) {
  const spans = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] }).getTracer("ai");
  const runs = [];
  for (const script of scripts) runs.push(await converse(ai, script, tracer));
  for (const kind of ["model", "ui"]) write(`vercel-${version}-${kind}.jsonl`, runs.map((run) => run[kind]));
  await new Promise((resolve) => setTimeout(resolve, 100));
  const lines = spans.getFinishedSpans().map((span) => JSON.parse(Buffer.from(JsonTraceSerializer.serializeRequest([span]))));
  write(`vercel-${version}.otlp.jsonl`, lines);
}
