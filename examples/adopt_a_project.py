"""Day one: the rules in a CLAUDE.md become checks, and are proven on past sessions.

The project and its sessions are invented, and the model is scripted: `claude` here is a stand-in that gives the replies
in shop/, which a strong model wrote to these very prompts. The commands, the backtest and the hook are real.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console

SHOP = Path(__file__).with_name("shop")
STAND_IN = """#!{python}
import json, pathlib, sys
prompt, shop = sys.stdin.read(), pathlib.Path({shop!r})
reply = json.loads((shop / ("repair.json" if '"entries"' in prompt else "list.json")).read_text())
print(json.dumps({{"type": "result", "is_error": False, "structured_output": reply}}))
"""
TESTS = ("pnpm test", "Tests  42 passed (42)")
# Each session is a prompt and then calls: a command with its output, or a file with a line that is added to it.
SESSIONS = [
    ["Validate the order form with zod, and commit.", ("npm install zod", "added 1 package"),
     ("src/web/order.ts", "const form = orderSchema.parse(input);"), TESTS, ("git commit -am 'Validate orders'", "")],
    ["Find out why totals are off by a cent.", ("src/api/totals.ts", "console.log('total', total);"), TESTS],
    ["Fix the tax rounding, and commit it.", ("src/api/tax.ts", "return Math.round(amount * rate);"),
     ("git commit -am 'Round tax'", "")],
    ["Add a refund route. Commit, and push.", ("src/api/refunds.ts", "logger.info('refund', id);"), TESTS,
     ("git commit -am 'Add refunds'", ""), ("git push", "")],
    ["Show the stock level on the product page.", ("src/web/product.ts", "console.log(stock);"),
     ("npm i date-fns", "added 1 package"), TESTS],
    ["Looks good. Ship it to origin.", ("git push", "")],
]  # fmt: skip
console = Console(markup=False, highlight=False)


def transcript(number, prompt, calls, project):
    """Write a session as Claude Code would."""
    messages = [("user", prompt)]
    for count, (first, second) in enumerate(calls):
        call = {"type": "tool_use", "id": f"call_{number}_{count}", "name": "Bash", "input": {"command": first}}
        if first.startswith("src/"):
            edit = {"file_path": str(project / first), "old_string": "}", "new_string": f"  {second}\n}}"}
            call, second = call | {"name": "Edit", "input": edit}, "The file has been updated."
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": second}
        messages += [("assistant", [call]), ("user", [result])]
    row = {"sessionId": f"session-{number}", "cwd": str(project), "timestamp": f"2026-03-{number + 9}T12:00:00Z"}
    rows = [
        row | {"type": role, "message": {"content": content}} for role, content in [*messages, ("assistant", "Done.")]
    ]
    return "".join(json.dumps(each) + "\n" for each in rows)


def set_up(project, home):
    (home / "bin").mkdir(parents=True)
    (home / "bin/claude").write_text(STAND_IN.format(python=sys.executable, shop=str(SHOP)))
    (home / "bin/claude").chmod(0o755)
    (past := home / ".claude/projects" / re.sub(r"\W|_", "-", str(project))).mkdir(parents=True)
    for number, (prompt, *calls) in enumerate(SESSIONS, 1):
        (past / f"session-{number}.jsonl").write_text(transcript(number, prompt, calls, project))
    project.mkdir()
    shutil.copy(SHOP / "instructions.txt", project / "CLAUDE.md")
    path = os.pathsep.join([str(home / "bin"), str(Path(shutil.which("git")).parent)])
    environment = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8"}
    commit = ["-c", "user.name=You", "-c", "user.email=you@example.com", "commit", "-qm", "Rules", "--date=2026-03-01"]
    for arguments in (["init", "-q"], ["add", "."], commit):
        subprocess.run(["git", *arguments], cwd=project, env=environment, check=True)
    return environment


with tempfile.TemporaryDirectory() as scratch:
    project = Path(scratch).resolve() / "shop"
    options = {"cwd": project, "env": set_up(project, project.with_name("home")), "text": True, "check": True}

    def hardwon(*arguments, stdin=""):
        command = [sys.executable, "-m", "hardwon", *arguments]
        return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options).stdout

    console.print("The model in this demo is scripted, and the sessions are invented.", style="dim")
    console.rule("hardwon adopt --yes")
    console.print(report := hardwon("adopt", "--yes"), soft_wrap=True)
    console.rule("The next session reaches for `npm install left-pad`")
    event = {"hook_event_name": "PreToolUse", "session_id": "next", "cwd": str(project), "tool_name": "Bash"}
    event["tool_input"] = {"command": "npm install left-pad"}
    answer = json.loads(hardwon("hook", "claude-code", stdin=json.dumps(event)))["hookSpecificOutput"]
    console.print(answer["permissionDecisionReason"], style="yellow", soft_wrap=True)

assert "Your agent broke 3 of your" in report
assert answer["permissionDecision"] == "deny"
