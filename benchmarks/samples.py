"""A small input in each format that hardwon reads, for the fuzzer to start from and for the limits to enlarge."""

import gzip
import json
import lzma

ERROR, CORRECTION = "npm ERR! code ERESOLVE", "No, never use npm in this repo. We use pnpm."
NPM = {"command": "cd web && npm install zod"}
PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-a\n+b\n*** Add File: b.lock\n+c\n*** End Patch"


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def text(words):
    return {"type": "text", "text": words}


def event(name, **fields):
    return {"hook_event_name": name, "session_id": "s", "cwd": "."} | fields


def opencode_event(name, **fields):
    return {"hook_event_name": name, "run": "s", "session": "s", "directory": "."} | fields


def failure(host, output, args=NPM):
    """The host's report that a shell command failed."""
    call = {"tool_name": "Bash", "tool_input": args, "tool_use_id": "c1"}
    match host:
        case "claude-code":
            return event("PostToolUseFailure", **call, error=f"Exit code 1\n{output}")
        case "codex":
            return event("PostToolUse", **call, tool_response=output, transcript_path="rollout.jsonl")
        case "gemini":
            response = {"llmContent": f"Output: {output}\nExit Code: 1\nProcess Group PGID: 7"}
            return event("AfterTool", tool_name="run_shell_command", tool_input=args, tool_response=response)
        case "cursor":
            return event("postToolUse", **call, tool_output=json.dumps({"exitCode": 1, "stderr": output}))
    given, made = {"tool": "bash", "callID": "c1", "args": args}, {"output": output, "metadata": {"exit": 1}}
    return opencode_event("tool.execute.after", input=given, output=made)


def chat(output=ERROR, args=NPM):
    def call(id, args):
        function = {"name": "bash", "arguments": json.dumps(args)}
        return {"role": "assistant", "content": "Trying.", "tool_calls": [{"id": id, "function": function}]}

    return [
        *[{"role": "user", "content": "Add zod."}, call("c1", args)],
        {"role": "tool", "tool_call_id": "c1", "content": output, "exit_code": 1},
        *[call("c2", {"command": "pnpm add zod"}), {"role": "tool", "tool_call_id": "c2", "content": "3 passed"}],
        *[{"role": "assistant", "content": "Done."}, {"role": "user", "content": CORRECTION}],
    ]


def codex_row(type, **payload):
    return {"type": "response_item", "payload": {"type": type} | payload}


def claude_row(type, *content, **fields):
    return {"type": type, "sessionId": "s", "message": {"id": "m", "content": list(content)}} | fields


_RAN = {"type": "CommandExecution", "id": "c1", "command": ["sh", "-c", "npm i"], "status": "failed", "exit_code": 1}
_CHANGED = {"type": "FileChange", "id": "c2", "changes": {"a.py": {"type": "update"}}, "status": "completed"}
ROLLOUT = jsonl(
    {"type": "session_meta", "payload": {"id": "s", "source": "cli"}},
    codex_row("user_message", message=CORRECTION),
    codex_row("function_call", name="exec_command", call_id="c1", arguments='{"cmd": "npm i"}'),
    codex_row("item_completed", item=_RAN),
    codex_row("function_call_output", call_id="c1", output=f"Exit code: 1\nOutput:\n{ERROR}"),
    codex_row("custom_tool_call", name="apply_patch", call_id="c2", input=PATCH),
    codex_row("item_completed", item=_CHANGED),
    codex_row("custom_tool_call_output", call_id="c2", output="apply_patch verification failed"),
)
_USE = {"type": "tool_use", "id": "c1", "name": "Bash", "input": NPM}
_RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": f"Exit code 1\n{ERROR}", "is_error": True}
_PART = {"type": "tool", "tool": "bash", "callID": "c1", "state": {"status": "error", "input": NPM, "error": ERROR}}
_RESPONSE = {"functionResponse": {"response": {"output": f"Output: {ERROR}\nExit Code: 1"}}}
_GEMINI_CALL = {"id": "c1", "name": "run_shell_command", "args": NPM, "status": "success", "result": [_RESPONSE]}
_TOOL = {"name": "bash", "parameters": {"type": "object", "required": ["command"]}}
_MINI = [
    {"role": "assistant", "content": "THOUGHT\n```bash\nnpm i\n```"},
    {"role": "user", "content": f"<returncode>1</returncode>\n<output>\n{ERROR}</output>", "extra": {"returncode": 1}},
]

# The rows after "opencode" are put in its database.
TRANSCRIPTS = [
    jsonl(*chat()),
    json.dumps(chat(), indent=1).encode(),
    gzip.compress(jsonl(*chat()), mtime=0),
    lzma.compress(jsonl(*chat())),
    jsonl({"runs": [{"id": "r", "messages": chat(), "tools": [{"type": "function", "function": _TOOL}]}]}),
    jsonl({"object": "response", "output": [{"type": "function_call", "name": "ls", "arguments": "{}"}]}),
    jsonl({"trajectory_format": "mini-swe-agent-1", "messages": _MINI * 2}),
    jsonl(claude_row("assistant", _USE), claude_row("user", _RESULT), claude_row("user", text(CORRECTION))),
    ROLLOUT,
    jsonl(
        {"sessionId": "s", "projectHash": "h"},
        {"id": "1", "type": "gemini", "content": "Trying.", "toolCalls": [_GEMINI_CALL]},
        {"id": "2", "type": "user", "content": [text(CORRECTION)]},
    ),
    jsonl(*({"role": role, "message": {"content": [text(CORRECTION), _USE]}} for role in ("assistant", "user"))),
    jsonl("opencode", {"role": "assistant", "finish": "stop"}, _PART, {"role": "user"}, text(CORRECTION)),
]

_BEFORE = {"tool_name": "Bash", "tool_input": NPM, "tool_use_id": "c2"}
_WRITE = {"tool_name": "Write", "tool_input": {"file_path": "b.lock", "content": "c"}}
_OTHER_EVENTS = {
    "claude-code": [
        *[event("SessionStart"), event("UserPromptSubmit", prompt=CORRECTION), event("PreToolUse", **_BEFORE)],
        event("PostToolBatch", tool_calls=[_WRITE | {"tool_response": [text("ok")]}]),
        event("Stop", last_assistant_message="All tests pass."),
    ],
    "codex": [
        *[event("UserPromptSubmit", prompt="Use $deploy"), event("PreToolUse", **_BEFORE)],
        event("PreToolUse", tool_name="apply_patch", tool_input={"command": PATCH}),
        event("Stop", transcript_path="rollout.jsonl"),
    ],
    "gemini": [
        *[event("BeforeAgent", prompt=CORRECTION), event("BeforeTool", **_BEFORE)],
        event("AfterTool", **_WRITE, tool_response={"error": {"type": "io", "message": "Denied"}}),
        event("AfterAgent", prompt_response="Done.", transcript_path="rollout.jsonl"),
    ],
    "cursor": [
        event("beforeSubmitPrompt", prompt=CORRECTION, workspace_roots=["."]),
        *[event("preToolUse", tool_name="Shell", tool_input=json.dumps(NPM)), event("stop", status="completed")],
        event("postToolUseFailure", tool_name="MCP:find", tool_input='{"query": "a"}', error_message=ERROR),
    ],
    "opencode": [
        opencode_event("chat.message", output={"parts": [text(CORRECTION)]}),
        opencode_event("tool.execute.before", input={"tool": "apply_patch"}, output={"args": {"patchText": PATCH}}),
        opencode_event("request", missed=[{"type": "message.part.updated", "properties": {"part": _PART}}]),
        opencode_event("session.idle", message={"finish": "stop"}, text="Done."),
    ],
}
# A host's name, and then a payload on each line.
HOOKS = [jsonl(host, failure(host, ERROR), *events) for host, events in _OTHER_EVENTS.items()]
HOOKS += [jsonl(host, each) for host, events in _OTHER_EVENTS.items() for each in (failure(host, ERROR), *events)]

ENTRIES = [
    b"# Lessons\n\n<!-- hardwon: -->\n\n## [2026-01-02] - npm <!-- 0123abcd -->\n**Mistake:** Ran `npm i` &lt;b>\n"
    b"**Root cause:** Habit\n**Rule:** Use pnpm.\n    ```\n    pnpm add\n    ```\n**When:** command `npm install`, "
    b'path "*.lock"\n**Unless:** prompt: legacy\n**Status:** retired | **Tier:** skill\n'
    b"**Category:** convention | **Tags:** js, ci | **Skill:** deploy <!-- /0123abcd -->\n",
    b"\xef\xbb\xbf<!-- hardwon: -->\r\n<<<<<<< a\r\n### Keys\r\n- Rule: Set password=$PW\r\n=======\r\nWhen: `ls`\r\n",
    # Rule, mistake, cause, topic, skill, tags and triggers, as they are given to `remember`.
    b"Use `pnpm` <a>.\n\n# Always\0Ran npm &amp; yarn\0**Rule:** x\0npm\0deploy\0js,ci\0command:npm `i`\0path:*.lock",
]
LAYOUTS = [
    b"---\nname: notes\n---\n# Lessons\n\n## 2026-01-02: CI\n- Never use npm.\n  - Why: locks\n1. Test first\n",
    b"# Learnings\n\n| Date | Mistake | Rule |\n|---|---|---|\n| 2026-01-02 | Ran npm | Use pnpm<br>always |\n",
    b"## [LRN-1] Paths\n**Problem**: It broke.\n\n**Fix**: Quote them.\n```sh\nls 'a b'\n```\nTags: sh, ci\n> Note\n",
    b"Lessons\n===\n**Git**\nDon't force-push.\n\n<details><summary>More</summary>\n<!-- x -->\n## Format\n\t- a\n",
    "# 教训\n## 一、构建\n问题：用了 npm\n规则：总是用 pnpm。\n• 不要提交密钥\n".encode(),
]
# A trigger, an exception, and then what an agent ran or was told.
TRIGGERS = [
    b"command:npm install\npath:legacy/**\ncd web && sudo -u a X=1 npm i -D 'z d' 2>&1 | tee log > out",
    b'command:git push --force\ncommand:git push -n\nbash -c "git -C a push -f $(ls <<E\nb\nE\n)"; find -exec rm {} +',
    b"path:src/**/*.{py,[t]s}\ntool:Read\nfor f in a; do sed -i s/a/b/ src/a.py; done; eval `cp -t src b.py`",
    b"error:No module named 'a'\nprompt:legacy code\nModuleNotFoundError: No module named 'a' at /b/c.py:12",
    b"tool:mcp__*\ndiagnosis:progress\nmcp__github__create_issue",
]
