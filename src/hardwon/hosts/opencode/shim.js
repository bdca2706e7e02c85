// Written by `hardwon init`, which rewrites it. `hardwon uninstall` removes it.
// It only forwards OpenCode's events to `hardwon hook opencode`, and does what the answers say.
import { execFile } from "node:child_process"

const HOOK = ["hardwon", "hook", "opencode"]
const SERVER = ["hardwon", "mcp"]
const TIMEOUT_MS = 10_000
// `opencode run` exits when the agent stops, and shows no toasts.
const HEADLESS = process.argv.slice(2).includes("run") && !process.argv.includes("--mini")

/** The answer, or null if there is none: a failure must never reach OpenCode. */
function ask(cwd, payload) {
  return new Promise((resolve) => {
    const [program, ...words] = HOOK
    const options = { cwd, timeout: TIMEOUT_MS, killSignal: "SIGKILL", windowsHide: true }
    const child = execFile(program, words, options, (error, stdout) => resolve(error ? "null" : stdout || "{}"))
    child.stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
    .then(JSON.parse)
    .catch(() => null)
}

/** The parts of a message that advice can follow: a person's words, or the results of calls. */
function readByTheModel({ info, parts }) {
  return parts.filter((part) => part.type === (info.role === "user" ? "text" : "tool") && !part.ignored)
}

/** Add to what the model reads of a tool's result or of a person's message. */
function annotate(part, text) {
  const holder = part.state ?? part
  const key = ["error", "output", "text"].find((name) => typeof holder[name] === "string")
  if (key) holder[key] += `\n\n${text}`
}

export const Hardwon = async ({ client, directory }) => {
  if (!(await ask(directory, {}))) return {} // the package is gone
  const sessions = new Map()

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, { queue: Promise.resolve(), open: new Set(), missed: [], notes: new Map() })
    return sessions.get(id)
  }

  /** A subagent has a session of its own, and belongs to its parent's run. */
  function runOf(id) {
    const parent = async () => (await client.session.get({ path: { id } })).data.parentID
    return (session(id).run ??= parent().then((found) => (found ? runOf(found) : id), () => id))
  }

  function tell(message) {
    if (HEADLESS) console.error(message)
    else client.tui.showToast({ body: { message, variant: "info", duration: 10_000 } }).catch(() => {})
  }

  /** One event at a time for each session, in the order in which they happened. */
  function forward(id, name, fields) {
    const send = async () => {
      const common = { hook_event_name: name, directory, run: await runOf(id), session: id }
      const answer = (await ask(directory, { ...common, ...fields })) ?? {}
      if (answer.notice) tell(answer.notice)
      return answer
    }
    return (session(id).queue = session(id).queue.then(send).catch(() => ({})))
  }

  async function stopped(id) {
    const { message, text } = session(id).last ?? {}
    session(id).last = undefined
    if (!message) return
    const { context } = await forward(id, "session.idle", { message, text, headless: HEADLESS })
    if (!context) return
    const { agent, providerID, modelID, variant } = message
    const parts = [{ type: "text", text: context, synthetic: true }]
    await client.session.promptAsync({ path: { id }, body: { agent, model: { providerID, modelID }, variant, parts } })
  }

  const handlers = {
    async config(config) {
      config.mcp ??= {}
      config.mcp.hardwon ??= { type: "local", command: SERVER }
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = await runOf(sessionID)
    },

    async "command.execute.before"(input) {
      session(input.sessionID).command = input
    },

    async "chat.message"(input, output) {
      const state = session(input.sessionID)
      const fields = { input, output, command: state.command, missed: state.missed.splice(0) }
      state.command = undefined
      const { context } = await forward(input.sessionID, "chat.message", fields)
      if (!context || !output.parts.length) return
      const { id, sessionID, messageID } = output.parts.at(-1) // parts are stored in the order of their ids
      output.parts.push({ id: `${id}h`, sessionID, messageID, type: "text", text: context, synthetic: true })
    },

    async "tool.execute.before"(input, output) {
      session(input.sessionID).open.add(input.callID)
      return forward(input.sessionID, "tool.execute.before", { input, output })
    },

    async "tool.execute.after"(input, output) {
      session(input.sessionID).open.delete(input.callID)
      const { context } = await forward(input.sessionID, "tool.execute.after", { input, output })
      if (context && output.content) output.content.push({ type: "text", text: context })
      else if (context) annotate(output, context)
    },

    // The last chance before each model request. What is added here is not stored, so it is added each time.
    async "experimental.chat.messages.transform"(_, { messages }) {
      const id = messages.at(-1).info.sessionID
      const { missed, notes } = session(id)
      const parts = messages.flatMap(readByTheModel)
      if (missed.length && parts.length) {
        const { context } = await forward(id, "request", { missed: missed.splice(0) })
        if (context) notes.set(parts.at(-1).id, context)
      }
      for (const part of parts) if (notes.has(part.id)) annotate(part, notes.get(part.id))
    },

    // OpenCode does not wait for this handler, so what needs an answer is kept for one that it does wait for.
    async event({ event }) {
      const { sessionID, info, part } = event.properties
      // A fork announces the old session's calls again, so only a call that was seen to start can fail.
      const failed = part?.state?.status === "error" && session(sessionID).open.delete(part.callID)
      if (failed || ["session.created", "session.compacted"].includes(event.type)) {
        session(sessionID).missed.push(event)
      } else if (event.type === "message.updated" && info.role === "assistant") {
        const { last } = session(sessionID)
        session(sessionID).last = { message: info, text: last?.message.id === info.id ? last.text : "" }
      } else if (part?.type === "text" && session(sessionID).last?.message.id === part.messageID) {
        session(sessionID).last.text = part.text
      } else if (event.type === "session.idle") await stopped(sessionID)
      else if (event.type === "session.deleted") sessions.delete(sessionID)
    },

    dispose: () => Promise.all([...sessions.values()].map(({ queue }) => queue)),
  }

  const shielded = (handler) => async (input, output) => {
    const answer = await handler(input, output).catch(() => {})
    if (answer?.deny) throw new Error(answer.deny) // which is how a call is turned back
  }
  return Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, shielded(handler)]))
}
